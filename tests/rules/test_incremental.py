"""After any change, the incremental steps store just what a full pass would.

test_reach.py tries each check's reach. Here a rule of each sort goes through real imports, undos
and decisions. TEST_SEEDS=40 tries more seeds than the usual one, and those with every rule.
"""

import csv
import logging
import os
import random
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

import pytest

from tests.support.imports import apply_imports
from tests.support.invoices import DIGITAL, read_now, write_xml
from tests.support.patrol import DAY, claim, invoice, load, payment, rule
from tests.support.random_books import POLICY, RandomBooks, policy_rule
from tests.support.rows import add_rows, scratch_warehouse
from xfin_pipeline.access.users import FIRST_ADMIN
from xfin_pipeline.catalog import changes
from xfin_pipeline.catalog.publishing import open_writer, publish
from xfin_pipeline.catalog.registry import datasets, ledgers
from xfin_pipeline.domain.errors import XfinError
from xfin_pipeline.finance.cash.books import facts_of, store_books
from xfin_pipeline.finance.cash.decisions import correct_kind, hold_cash
from xfin_pipeline.finance.cash.kinds import CashKind
from xfin_pipeline.finance.invoices.intake import add_document
from xfin_pipeline.finance.invoices.ledger_feed import apply_readings
from xfin_pipeline.finance.parties.decisions import merge_parties
from xfin_pipeline.ingest.plan import ImportOptions
from xfin_pipeline.ingest.records import undo_import
from xfin_pipeline.ingest.requests import request_import
from xfin_pipeline.ingest.sync import sync_imports
from xfin_pipeline.reports.ageing import store_ageing
from xfin_pipeline.reports.statistics import store_statistics
from xfin_pipeline.rules import incremental, patrol
from xfin_pipeline.rules.benford import refresh_benford
from xfin_pipeline.rules.evaluator import reach
from xfin_pipeline.rules.findings.decisions import confirm, dismiss
from xfin_pipeline.rules.templates.registry import built_in_rules
from xfin_pipeline.stores.warehouse.reader import read_warehouse

KINDS = {
    "claims": ["claims", "invoices"],
    "trade": ["payables", "payments", "receivables", "receipts"],
}
# Between them they read every table that is read whole, look at other rules, and depend on the day.
RULES = {
    *("doubled-export-claims", "duplicate-claim", "void-invoice-claimed", "split-purchase"),
    *("claim-after-leaving", "item", "month", "signed-item"),
    *("doubled-export-payables", "paid-twice", "employee-account", "two-entities-payables"),
    *("overpaid", "overdue-receivable"),
}
RESULTS = [n for n in datasets() if n.startswith(("risk.", "reports.")) and n != "risk.rules"]
RESULTS += ["meta.worklist"]


def contents(db, tables):
    return {
        name: db.execute(
            f"SELECT COLUMNS(lambda c: c <> 'finished_at') FROM {name} ORDER BY ALL"
        ).fetchall()
        for name in tables
        if not datasets()[name].view
    }


@pytest.fixture(autouse=True)
def reach_in_small_ledgers(monkeypatch):
    monkeypatch.setattr(reach, "FEWEST_ROWS", 0)
    monkeypatch.setattr(reach, "LARGEST_SHARE", 1)


class Company:
    """A home, and the things that may happen to it on a day."""

    def __init__(self, home, folder, kind, seed):
        self.home, self.folder, self.ledgers = home, folder, KINDS[kind]
        self.random = random.Random(seed)
        self.books, self.imports = RandomBooks(self.random), []
        every = [*map(rule, built_in_rules()), *map(policy_rule, POLICY)]
        self.rules = [
            one
            for one in every
            if one.template.check().ledger in self.ledgers and (seed or one.rule_id in RULES)
        ]

    def imports_rows(self, ledger=None, count=4, times=1):
        ledger = ledger or self.random.choice(self.ledgers[:2])
        self.imports_file(ledger, self.books.rows(ledger, count) * times)

    def imports_file(self, ledger, rows):
        path = self.folder / f"{ledger}-{self.random.random()}.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
        is_list = ledger == "payables" and self.random.random() < 0.15
        options = ImportOptions(snapshot=self.books.today if is_list else None)
        self.imports.append(request_import(self.home, FIRST_ADMIN, ledger, path, options).import_id)

    def imports_each_ledger(self):
        for ledger in self.ledgers:
            self.imports_rows(ledger, 3)

    def imports_a_statement(self):
        """Of two payments that the books have too, and of one that they lack."""
        paid = self.books.rows("payments", 3)[:3]
        self.imports_file("payments", paid[1:])
        rows, balance = [], 10**6
        for row in sorted(paid, key=lambda row: row["paid_date"]):
            balance -= (debit := abs(row["amount"]))
            where = {"date": row["paid_date"], "counterparty": row["counterparty"]}
            rows.append(where | {"debit": debit, "credit": "", "balance": balance})
        self.imports_file("bank", rows)

    def imports_a_list(self):
        self.imports_rows(self.random.choice(["employees", "rates"]), 1)

    def imports_a_doubled_file(self):
        self.imports_rows(self.ledgers[0], 11, times=2)

    def undoes_an_import(self):
        undo_import(self.home, FIRST_ADMIN, self.imports.pop(-self.random.choice([1, 1, 2, 3])))

    def reads_an_original(self):
        original = DIGITAL.but(invoice_number=self.books.long_number())
        add_document(self.home, FIRST_ADMIN, write_xml(self.folder / "invoice.xml", original))
        read_now(self.home)

    def changes_a_rule(self):
        old = self.rules.pop(self.random.randrange(len(self.rules)))
        if self.random.random() < 0.7:
            changed = {
                "raised_from": Decimal(100),
                "effective_from": self.books.today - timedelta(20),
            }
            template = old.template.model_copy(update=changed)
            self.rules.append(replace(old, version=old.version + 1, template=template))

    def decides(self):
        with read_warehouse(self.home) as db:
            live = db.execute(
                "SELECT finding_id FROM risk.findings WHERE cleared_on IS NULL ORDER BY 1"
            )
            findings = [one for (one,) in live.fetchall()]
            cash = db.execute(
                "SELECT row_id FROM reports.items WHERE is_cash ORDER BY 1"
            ).fetchall()
        self.random.choice([confirm, dismiss])(
            self.home, FIRST_ADMIN, self.random.sample(findings, 5), "Seen"
        )
        if cash:
            hold_cash(self.home, FIRST_ADMIN, self.random.choice(cash)[0])
            correct_kind(self.home, FIRST_ADMIN, self.random.choice(cash)[0], CashKind.LOAN)
            kept, *others = self.books.vendors[2:]
            merge_parties(self.home, FIRST_ADMIN, kept, [self.random.choice(others)])

    def runs_an_earlier_day(self):
        self.imports_rows()
        apply_imports(self.home)
        with open_writer(self.home) as writer:
            self.run(writer.db, days_back=9)
            publish(self.home, writer)

    def waits(self):
        pass

    def run(self, db, days_back=0):
        day = self.books.today - timedelta(days_back)
        store_books(db, facts_of(self.home))
        store_ageing(db, day)
        store_statistics(db, [day], "CNY")
        refresh_benford(db, day)
        patrol.run_patrol(self.home, db, day)
        return contents(db, RESULTS)


@pytest.mark.heavy
@pytest.mark.parametrize("seed", range(int(os.environ.get("TEST_SEEDS", "1"))))
@pytest.mark.parametrize("kind", KINDS)
def test_every_change_gives_what_a_full_pass_gives(home, tmp_path, monkeypatch, caplog, kind, seed):
    caplog.set_level(logging.INFO, incremental.__name__)
    company = Company(home, tmp_path, kind, seed)
    monkeypatch.setattr(patrol, "active_rules", lambda _home: company.rules)
    for ledger, count in (("employees", 2), *((name, 50) for name in company.ledgers)):
        company.imports_rows(ledger, count)
    events = [company.imports_rows, company.undoes_an_import]
    events += [company.imports_a_list, company.imports_a_doubled_file, company.changes_a_rule]
    events += [company.decides, company.runs_an_earlier_day]
    events += [company.reads_an_original if kind == "claims" else company.imports_a_statement]
    company.random.shuffle(events)
    for event in (company.waits, company.imports_each_ledger, *events):
        try:
            event()
        except XfinError as refusal:  # such as an undo of a file that was refused
            print(refusal)
        company.books.today += timedelta(company.random.choice([0, 1, 1, 3]))
        apply_imports(home)
        with open_writer(home) as writer:
            writer.db.execute("BEGIN; DELETE FROM meta.cursors; DELETE FROM meta.books")
            expected = company.run(writer.db)
            writer.db.rollback()
            stored = company.run(writer.db)
            for table in stored:
                assert stored[table] == expected[table], (event.__name__, table)
            publish(home, writer)
    assert caplog.messages == []  # no rule's reach failed to give its stored findings

    tables = [ledger.qualified_name for ledger in ledgers().values()]
    with open_writer(home) as writer:
        rows = contents(writer.db, tables)
        assert writer.db.execute("FROM meta.changes").fetchall() == []
        writer.start_empty()
        sync_imports(home, writer)
        apply_readings(home, writer.db)
        assert contents(writer.db, tables) == rows
        assert company.run(writer.db) == stored


@pytest.fixture
def patrolled(home, monkeypatch):
    """A patrolled warehouse, and a function that patrols again and tells how each rule ran."""
    rules = [rule("duplicate-claim"), rule("paid-twice"), policy_rule("night"), policy_rule("golf")]
    monkeypatch.setattr(patrol, "active_rules", lambda _home: rules)
    evaluate, runs = incremental.evaluate, {}

    def watched(db, some, *arguments, scope, **options):
        part = scope.tables.get("claims", "ledger.claims")
        size = db.execute(f"SELECT count(*) FROM {part}").fetchone()[0]
        runs.update({one.rule_id: size if scope.tables else "full" for one in some})
        return evaluate(db, some, *arguments, scope=scope, **options)

    def again():
        runs.clear()
        patrol.run_patrol(home, db, DAY)
        return runs

    monkeypatch.setattr(incremental, "evaluate", watched)
    with scratch_warehouse() as db:
        load(db, [payment("P"), *(claim(f"C{n}", invoice_no=f"{5000 + n}") for n in range(30))])
        assert set(again().values()) == {"full"}
        yield db, rules, again


def enter(db, *rows):
    for ledger, row in rows:
        with changes.recording(db, ledger, f"row_id = '{row['row_id']}'"):
            add_rows(db, ledger, row)


def add_claim(db):
    enter(db, claim("New", invoice_no="5007", row_id="new"))


def live(db, columns):
    return db.execute(f"SELECT {columns} FROM risk.findings WHERE cleared_on IS NULL").fetchall()


def test_a_patrol_checks_only_what_a_change_reaches(patrolled):
    db, rules, again = patrolled
    assert again() == {}
    add_claim(db)
    assert again() == {"duplicate-claim": 2, "night": 2, "golf": 2}
    assert db.execute("SELECT rule_id, row_count FROM risk.findings").fetchall() == [
        ("duplicate-claim", 2)
    ]
    rules[3] = replace(policy_rule("golf", items=["spa"]), version=2)
    assert again() == {"golf": "full"}


def test_a_write_that_was_not_recorded_leads_to_a_full_pass(patrolled):
    db, _rules, again = patrolled
    db.execute("DELETE FROM stored.claims WHERE claim_id = 'C1'")
    assert again() == {"duplicate-claim": "full", "night": "full", "golf": "full"}


def test_too_many_changes_to_list_lead_to_a_full_pass(patrolled, monkeypatch):
    db, _rules, again = patrolled
    monkeypatch.setattr(changes, "MOST_CHANGES", 0)
    add_claim(db)
    assert again()["duplicate-claim"] == "full"


def test_a_rule_whose_stored_findings_do_not_come_out_again_runs_in_full(patrolled):
    db, _rules, again = patrolled
    add_claim(db)
    again()
    db.execute("UPDATE risk.findings SET amount_at_risk = 1")
    with changes.recording(db, "claims", "claim_id = 'New'"):
        db.execute("UPDATE stored.claims SET amount = 70 WHERE claim_id = 'New'")
    assert again()["duplicate-claim"] == "full"
    assert db.execute("SELECT amount_at_risk FROM risk.findings").fetchall() == [(70,)]


def test_other_code_makes_a_full_pass(patrolled, monkeypatch, tmp_path):
    _db, _rules, again = patrolled
    monkeypatch.setattr(changes, "SOURCE_ROOT", tmp_path / "code")
    monkeypatch.setattr(changes, "release", changes.release.__wrapped__)
    check = tmp_path / "code/checks/large.sql"
    check.parent.mkdir(parents=True)
    check.write_text("FROM checked")
    before = changes.release()
    check.write_text("FROM checked WHERE amount > 1")
    assert changes.release() != before
    assert set(again().values()) == {"full"}


def test_a_run_of_invoices_goes_on_from_999_to_1000(patrolled):
    db, rules, again = patrolled
    rules[:] = [rule("consecutive-invoices")]
    enter(db, *(claim(n, invoice_no=f"INV-0{n}", merchant="Inn", row_id=n) for n in ("998", "999")))
    again()
    enter(db, claim("New", invoice_no="INV-1000", merchant="Inn", row_id="new"))
    assert again() == {"consecutive-invoices": 3}
    assert ("Inn", 3) in live(db, "counterparty, row_count")


def test_a_doubled_export_stays_found_when_another_import_is_undone(patrolled):
    db, rules, again = patrolled
    rules[:] = [rule("doubled-export-claims")]
    add_rows(db, "claims", *(claim("D", 10 + n, import_id="twice")[1] for n in [*range(10)] * 2))
    again()
    with changes.recording(db, "claims", "claim_id = 'C1'"):
        db.execute("DELETE FROM stored.claims WHERE claim_id = 'C1'")
    assert again() == {"doubled-export-claims": 0}
    assert live(db, "row_count") == [(20,)]


def test_evidence_from_beyond_the_reach_has_its_amount(patrolled):
    db, rules, again = patrolled
    rules[:] = [rule("void-invoice-claimed")]
    red = invoice("12345679", -100, extra={"remark": "对应正数发票号码:12345678"})
    load(db, [invoice("12345678"), red])
    again()
    enter(db, claim("New", invoice_no="12345678", row_id="new"))
    assert again() == {"void-invoice-claimed": 1}
    amounts = db.execute("SELECT amount_seen FROM risk.finding_rows ORDER BY 1").fetchall()
    assert amounts == [(-100,), (100,), (100,)]


def test_evidence_follows_a_red_invoice_whose_lines_change_and_keep_their_total(patrolled):
    db, rules, again = patrolled
    rules[:] = [rule("void-invoice-claimed")]
    remark = {"remark": "对应正数发票号码:12345678"}
    reds = [invoice("12345679", n, row_id=f"red{-n}", extra=remark) for n in (-30, -70)]
    load(db, [*reds, claim("New", invoice_no="12345678")])
    again()
    with changes.recording(db, "invoices", "amount < 0"):
        db.execute("UPDATE stored.invoices SET amount = -100 - amount WHERE amount < 0")
    again()
    seen = "SELECT row_id, amount_seen FROM risk.finding_rows WHERE ledger = 'invoices'"
    assert db.execute(seen).fetchall() == [("red30", -70)]


def test_the_digit_test_can_go_back_to_an_earlier_day():
    with scratch_warehouse() as db:
        load(db, [claim("March"), claim("May", expense_date="2026-05-02")])
        counts = []
        for day in (DAY, DAY - timedelta(90), DAY):
            refresh_benford(db, day)
            counts += db.execute("SELECT DISTINCT n FROM risk.benford").fetchall()
    assert counts == [(2,), (1,), (2,)]
