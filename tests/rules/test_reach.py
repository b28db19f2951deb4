"""Each check's reach holds all that a changed row bears on.

The books have many branches that share no key, and each gets one change. So one patrol tries
that many changes. Rules run only beside those of the same reach, since a wider one would hide a
gap. TEST_SEEDS=40 tries more seeds than the usual one.
"""

import os
import random
from collections import defaultdict
from dataclasses import replace
from datetime import date
from functools import cache

import pytest

from tests.support.patrol import load, reading, rule
from tests.support.random_books import POLICY, RandomBooks, policy_rule
from tests.support.rows import add_rows, memory_warehouse
from xfin_pipeline.catalog.changes import drop_cursors, recording
from xfin_pipeline.catalog.registry import ledgers
from xfin_pipeline.rules import incremental, patrol
from xfin_pipeline.rules.evaluator import reach
from xfin_pipeline.rules.templates.registry import built_in_rules

DAY = date(2026, 4, 30)
ROWS = {"employees": 3, "claims": 16, "invoices": 5, "payables": 6, "payments": 8}
TUNED = {
    "near-duplicate-claim": {"habit_from": 2},
    "paid-twice": {"habit_from": 2},
    "split-purchase": {"within_days": 5, "near_percent": 50},
}


def rules_by_reach():
    groups = defaultdict(list)
    built_in = (rule(name, **TUNED.get(name, {})) for name in built_in_rules())
    for one in (*built_in, *map(policy_rule, POLICY)):
        is_tried = one.template.check().ledger in ROWS and not one.rule_id.startswith("doubled")
        if is_tried and (its_reach := one.template.reach([])):
            groups[its_reach].append(one)
    return {rules[-1].rule_id: rules for rules in groups.values()}


GROUPS = rules_by_reach()
GROUPS["split-purchase"] += [policy_rule("item")]  # the limit that it goes by


def stored_row(books, ledger, row_id):
    row = {name: value for name, value in books.row(ledger).items() if value != ""}
    extra = {"remark": row.pop("remark")} if "remark" in row else None
    row |= {"row_id": row_id, "import_id": f"I{books.branch}", "extra": extra}
    return {name: value for name, value in row.items() if name in ledgers()[ledger].column_names}


@cache
def books_and_changes(seed):
    """A warehouse, the rows to put into each ledger, and the ids of those to take out first."""
    chance, rows, new, gone = random.Random(seed), [], defaultdict(list), []
    for books in (RandomBooks(chance, branch) for branch in range(100, 300)):
        made = {
            ledger: [stored_row(books, ledger, f"{ledger}{books.branch}-{n}") for n in range(count)]
            for ledger, count in ROWS.items()
        }
        rows += [(ledger, row) for ledger in made for row in made[ledger]]
        rows.append(reading(f"{books.branch}.pdf", f"C{books.branch}-1", books.number() or "77"))
        for kinds in (["claims", "claims", "invoices"], ["payables", "payments"]):
            ledger, event = chance.choice(kinds), chance.choice(["add", "remove", "edit", "move"])
            old, row = chance.choice(made[ledger]), stored_row(books, ledger, f"new{len(gone)}")
            if ledger == "invoices" and old["amount"] < 0:  # red ones are read whole
                continue
            if event == "edit":
                row = old | {name: row[name] for name in chance.sample(sorted(row), 3)}
            if event != "add":
                row["row_id"] = old["row_id"]
            new[ledger] += [row] * (event != "remove")
            gone.append(row["row_id"])
    db = memory_warehouse()
    load(db, rows)
    verdicts = "SELECT row_id, amount, 'void' AS status FROM ledger.invoices WHERE amount > 300"
    db.execute(f"INSERT INTO ledger.invoice_verifications BY NAME {verdicts}")
    return db, new, gone


@pytest.mark.heavy
@pytest.mark.parametrize("seed", range(int(os.environ.get("TEST_SEEDS", "1"))))
@pytest.mark.parametrize("group", GROUPS)
def test_a_full_pass_finds_what_was_found_within_reach(home, monkeypatch, group, seed):
    monkeypatch.setattr(reach, "FEWEST_ROWS", 0)
    monkeypatch.setattr(reach, "LARGEST_SHARE", 1)
    monkeypatch.setattr(patrol, "active_rules", lambda _home: GROUPS[group])
    home = replace(home, settings=home.settings.model_copy(update={"company_names": ["North Co"]}))
    warehouse, new, gone = books_and_changes(seed)
    evaluate, in_full = incremental.evaluate, []

    def watched(db, rules, *arguments, scope, **options):
        in_full[:] = [] if scope.tables else [one.rule_id for one in rules]
        return evaluate(db, rules, *arguments, scope=scope, **options)

    def patrolled():
        checks = patrol.run_patrol(home, db, DAY).checks
        live = "FROM risk.findings WHERE cleared_on IS NULL"
        return checks, *(
            set(db.execute(sql).fetchall()) for sql in (live, "FROM risk.finding_rows")
        )

    monkeypatch.setattr(incremental, "evaluate", watched)
    with warehouse.cursor() as db:
        db.begin()
        earlier = patrolled()
        db.execute("CREATE TEMP TABLE changing AS SELECT unnest(?)", [gone])
        for ledger, rows in new.items():
            with recording(db, ledger, "row_id IN (FROM changing)"):
                db.execute(f"DELETE FROM stored.{ledger} WHERE row_id IN (FROM changing)")
                add_rows(db, ledger, *rows)
        within_reach = patrolled()
        assert in_full == []
        assert within_reach[1] != earlier[1]
        drop_cursors(db)
        assert within_reach == patrolled()
