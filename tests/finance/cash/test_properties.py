"""What holds of any books. `FUZZ_SEED` and `FUZZ_FACTOR` give another search, or a longer one."""

import random
from datetime import timedelta

import pytest

from tests.support.books import EXPORTS, add_export, breaks, build, close, march
from tests.support.fuzzing import FACTOR, SEED
from tests.support.maintenance import query
from tests.support.rows import scratch_warehouse
from tests.support.tangles import DAYS, tangled_rows
from xfin_pipeline.finance.cash.books import BUILT, Facts, store_books
from xfin_pipeline.reports.ageing import store_ageing

DAY = DAYS[3]
SEEDS = [f"{SEED}:{number}" for number in range(2 * FACTOR)]
OVER_ALLOCATED = """
FROM reports.item_balances JOIN reports.items USING (row_id)
WHERE open_amount / (amount - paid_amount) NOT BETWEEN 0 AND 1
"""


def numbered(rows):
    return [
        (name, row | {"row_id": f"r{n}", "source_row": n}) for n, (name, row) in enumerate(rows)
    ]


def with_statement(rows, chance):
    """The bank has half of the cash too, about the same day."""
    return rows + [
        (name, row | {"import_id": "bank", "paid_date": row["paid_date"] + timedelta(late)})
        for name, row in rows
        if "paid_date" in row and (late := chance.randint(-1, 4)) < 2
    ]


def any_decisions(rows, chance):
    """Many no longer fit the ledgers, as happens after later imports."""

    def some(*ledgers):
        return chance.choice([row["row_id"] for name, row in rows if name in ledgers])

    def part(ledger):
        amounts = {name: chance.choice([0, 500, 1000]) for name in ("paid", "reflected")}
        return {"row_id": some(ledger), "cents": chance.choice([1, 2500, 10**6]), **amounts}

    sides = [("receipts", "receivables"), ("payments", "payables")] * 40
    return {
        "cash": {
            some(cash, documents): {"parts": [part(documents) for _ in range(chance.randint(0, 3))]}
            for cash, documents in sides
        },
        "write_off": {
            one["row_id"]: {"parts": [one], "day": str(chance.choice(DAYS))}
            for one in (part(documents) for _cash, documents in sides[:20])
        },
        "kind": {
            some(cash): {"kind": chance.choice(["loan", "customer"])} for cash, _ in sides[:9]
        },
        "party": {"west": {"same_as": "acme"}},
    }


def tables_of(db):
    """Once it is clear that everything ties out, and nothing is over-allocated on any day."""
    store_ageing(db, DAY)
    assert breaks(db, DAY) == {}
    assert db.execute(OVER_ALLOCATED).fetchall() == []
    return [db.execute(f"FROM reports.{t} ORDER BY ALL").fetchall() for t in ("open_items", *BUILT)]


def built(rows, decisions=None):
    with scratch_warehouse() as db:
        build(db, rows, decisions)
        return tables_of(db)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_later_cash_changes_an_earlier_day(seed):
    rows = numbered(tangled_rows(seed))
    earlier = [(name, row) for name, row in rows if row.get("paid_date", DAY) <= DAY]
    assert built(earlier)[0] == built(rows)[0]


@pytest.mark.parametrize("seed", SEEDS)
def test_decisions_tie_out_in_any_order_of_rows_and_on_top_of_earlier_books(seed):
    chance = random.Random(seed)
    rows = numbered(with_statement(tangled_rows(seed), chance))
    decisions = any_decisions(rows, chance)
    whole = built(rows, decisions)
    with scratch_warehouse() as db:
        build(db, chance.sample(rows, len(rows)), decisions | {"write_off": {}})
        imports = db.execute("FROM import_facts").fetchall()
        store_books(db, Facts(imports, decisions))
        assert tables_of(db) == whole


def test_the_order_of_imports_changes_nothing(home):
    files = [(ledger, ledger, text) for ledger, text in EXPORTS.items() if ledger != "receivables"]
    header, *lines = EXPORTS["receivables"].splitlines(keepends=True)
    files += [("receivables", f"part{n}", "".join([header, *lines[n::2]])) for n in range(2)]
    random.Random(SEED).shuffle(files)
    for number, (ledger, name, text) in enumerate(files):
        add_export(home, ledger, text, name)
        if number % 3 == 2:
            close(home)
    for table in (*BUILT, "ageing", "entity_statistics", "bank_reconciliation"):
        rows = f"FROM reports.{table} ORDER BY ALL"
        assert query(home, rows) == query(march.original, rows), table


@pytest.mark.parametrize(
    ("damage", "check"),
    {
        "UPDATE reports.ageing SET open_amount = open_amount + 1": "buckets_add_up",
        "UPDATE stored.receivables SET amount = amount + 1": "balance_rolls_forward",
        "UPDATE reports.allocations SET amount = amount + 1": "cash_is_accounted_for",
        "UPDATE reports.cash SET book_amount = 0": "every_row_counts_once",
    }.items(),
)
def test_each_tie_out_notices_damage(damage, check):
    both = {"counterparty": "Acme", "amount": 5}
    with scratch_warehouse() as db:
        build(
            db,
            [
                ("receivables", both | {"issue_date": DAY, "amount": 9}),
                ("receipts", both | {"paid_date": DAY}),
            ],
        )
        store_ageing(db, DAY)
        db.execute(damage)
        assert check in breaks(db, DAY)
