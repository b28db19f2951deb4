"""What holds of any books. `FUZZ_SEED` and `FUZZ_FACTOR` give another search, or a longer one."""

import random
from datetime import timedelta

import pytest

from tests.support.books import EXPORTS, add_export, breaks, build, close, march
from tests.support.fuzzing import FACTOR, SEED
from tests.support.maintenance import query
from tests.support.rows import add_rows, scratch_warehouse
from tests.support.tangles import DAYS, tangled_rows
from xfin_pipeline.finance.cash.books import BUILT, CASH_LEDGER, Facts, store_books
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
    return [db.execute(f"FROM {t} ORDER BY ALL").fetchall() for t in ("reports.open_items", *BUILT)]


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


class ChangingBooks:
    """Many small parties, and a change of each kind that the books rest on."""

    def __init__(self, db, seed):
        self.db, self.chance = db, random.Random(seed)
        rows = [(name, self.spread(row)) for name, row in tangled_rows(seed)[400:]]
        rows = numbered(with_statement(self.chance.sample(rows, 360), self.chance))
        self.rows, self.spare = rows[60:], rows[:60]
        self.undecided = any_decisions(self.rows, self.chance)
        self.decisions = {topic: {} for topic in self.undecided}
        for _ in range(20):
            self.decides()
        build(db, self.rows, self.decisions)
        db.execute("INSERT INTO meta.imports VALUES ('test', 3, 'payables', '', '')")
        self.imports = [*db.execute("FROM import_facts").fetchall(), ("test", DAY, None, False)]
        self.company_names = []

    def spread(self, row):
        pick, number = self.chance.choice, self.chance.randrange(12)
        row |= {"counterparty": f"{pick(['Acme', 'ACME', 'West'])} {number}"}
        if "paid_date" not in row:
            if row["issue_date"] > DAYS[0]:
                row |= {"import_id": "later", "paid_amount": None}
            return row | {"doc_id": f"D{self.chance.randrange(200)}"}
        return row | {
            "counterparty": pick([None, "Stranger", *[row["counterparty"]] * 8]),
            "applies_to": pick([None, f"D{self.chance.randrange(200)}"]),
            "memo": pick([None, None, None, "loan", f"from west {number}"]),
            "own_account": pick([None, "70010001"]),
            "bank_account": pick([None, None, "70010002"]),
            "balance": pick([None, 1000, 2000]),
        }

    def update(self, ledgers, change):
        ledger, row = self.chance.choice([one for one in self.rows if one[0] in ledgers])
        self.db.execute(f"UPDATE stored.{ledger} SET {change} WHERE row_id = ?", [row["row_id"]])

    def adds_a_row(self):
        add_rows(self.db, *self.spare.pop())

    def loses_a_row(self):
        ledger, row = self.rows.pop(self.chance.randrange(len(self.rows)))
        self.db.execute(f"DELETE FROM stored.{ledger} WHERE row_id = ?", [row["row_id"]])

    def corrects_an_amount(self):
        self.update((*CASH_LEDGER, *CASH_LEDGER.values()), "amount = amount + 50")

    def renames_a_party(self):
        self.update(CASH_LEDGER, "counterparty = 'Stranger', counterparty_key = 'stranger'")

    def shows_what_was_paid_until_a_later_day(self):
        self.update(CASH_LEDGER, "paid_amount = 1, entity = NULL, import_id = 'later'")

    def begins_earlier(self):
        self.update(CASH_LEDGER, "entity = NULL, issue_date = issue_date - 100")

    def opens_an_account(self):
        self.update(CASH_LEDGER.values(), "own_account = '70010002'")

    def lists_open_items(self):
        self.imports[-1] = ("test", DAY, self.chance.choice(DAYS), False)

    def was_imported_on_another_day(self):
        self.imports[-1] = ("test", self.chance.choice(DAYS), None, False)

    def hires_a_stranger(self):
        add_rows(self.db, "employees", {"employee_id": "E1", "name": "Stranger"})

    def takes_over_a_party(self):
        self.company_names.append(f"Acme {self.chance.randrange(12)}")

    def decides(self):
        topic = self.chance.choice(["cash", "cash", "write_off", "kind"])
        subject = self.chance.choice(list(self.undecided[topic]))
        self.decisions[topic][subject] = self.undecided[topic][subject]

    def decides_on_parties(self):
        one, other, third = self.chance.sample(range(12), 3)
        self.decisions["party"][f"west{one}"] = {"same_as": f"acme{other}"}
        self.decisions["kind"][f"acme{third}"] = {"kind": "loan"}

    def undoes_a_decision(self):
        of_topic = self.chance.choice([some for some in self.decisions.values() if some])
        del of_topic[self.chance.choice(list(of_topic))]

    def stored(self):
        store_books(self.db, Facts(self.imports, self.decisions, self.company_names))
        return {table: self.db.execute(f"FROM {table} ORDER BY ALL").fetchall() for table in BUILT}


@pytest.mark.heavy
@pytest.mark.parametrize("seed", SEEDS[::2])
def test_after_any_change_the_books_are_as_if_built_anew(seed):
    with scratch_warehouse() as db:
        books = ChangingBooks(db, seed)
        changes = [books.adds_a_row, books.loses_a_row, books.decides, books.undoes_a_decision] * 2
        changes += [books.corrects_an_amount, books.renames_a_party, books.decides_on_parties]
        changes += [books.shows_what_was_paid_until_a_later_day, books.begins_earlier]
        changes += [books.lists_open_items, books.was_imported_on_another_day]
        changes += [books.opens_an_account, books.hires_a_stranger, books.takes_over_a_party]
        books.stored()
        for change in books.chance.sample(changes, len(changes)):
            change()
            stored = books.stored()
            db.execute("DELETE FROM meta.books")
            for table, rows in books.stored().items():
                assert stored[table] == rows, (change.__name__, table)


def test_a_change_makes_only_its_own_party_again():
    def bill(party, day=DAY):
        return {"counterparty": party, "issue_date": day, "amount": 9, "paid_amount": 1}

    with scratch_warehouse() as db:
        cash = {"counterparty": "West", "paid_date": DAY, "amount": 5}
        build(db, [("payables", bill("Acme")), ("payables", bill("West")), ("payments", cash)])
        for table in ("cash", "items", "allocations"):
            db.execute(f"UPDATE reports.{table} SET counterparty = 'as it was'")
        add_rows(db, "payables", bill("Acme", DAYS[-1]))
        store_books(db, Facts())
        for table, names in {"cash": [], "items": ["Acme"], "allocations": []}.items():
            stored = db.execute(f"SELECT DISTINCT counterparty FROM reports.{table} ORDER BY ALL")
            assert [name for (name,) in stored.fetchall()] == [*names, "as it was"]


def test_a_missing_cent_that_turns_up_closes_the_gap_on_another_partys_line():
    def line(party, day, amount, balance, statement):
        row = {"counterparty": party, "paid_date": DAY + timedelta(day), "amount": amount}
        return row | {"balance": balance, "import_id": statement, "source_row": day}

    gaps = "SELECT bank_carried::TEXT FROM reports.cash WHERE counterparty = 'West'"
    with scratch_warehouse() as db:
        lines = [line("Acme", 1, 100, 900, "bank"), line("West", 3, 50, "849.99", "bank2")]
        build(db, [("payments", one) for one in lines])
        assert db.execute(gaps).fetchall() == [("-0.01",)]
        add_rows(db, "payments", line("Acme", 1, "0.01", "899.99", "bank") | {"source_row": 2})
        store_books(db, Facts(db.execute("FROM import_facts").fetchall()))
        assert db.execute(gaps).fetchall() == [("0.00",)]


def test_the_order_of_imports_changes_nothing(home):
    files = [(ledger, ledger, text) for ledger, text in EXPORTS.items() if ledger != "receivables"]
    header, *lines = EXPORTS["receivables"].splitlines(keepends=True)
    files += [("receivables", f"part{n}", "".join([header, *lines[n::2]])) for n in range(2)]
    random.Random(SEED).shuffle(files)
    for number, (ledger, name, text) in enumerate(files):
        add_export(home, ledger, text, name)
        if number % 3 == 2:
            close(home)
    figures = (f"reports.{name}" for name in ("ageing", "entity_statistics", "bank_reconciliation"))
    for table in {*BUILT, *figures} - {"meta.books"}:
        rows = f"FROM {table} ORDER BY ALL"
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
