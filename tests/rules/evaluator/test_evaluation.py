from dataclasses import replace
from decimal import Decimal

import pytest
import sqlglot
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.patrol import DAY, NUMBER, claim, payment, rule, run_rules
from xfin_pipeline.catalog.registry import ledgers
from xfin_pipeline.domain.errors import InvalidInputError
from xfin_pipeline.domain.money import format_money
from xfin_pipeline.i18n import use_language
from xfin_pipeline.rules.evaluator.statement import statements_of
from xfin_pipeline.rules.evaluator.views import Scope
from xfin_pipeline.rules.templates.base import Context, RuleToRun
from xfin_pipeline.rules.templates.registry import built_in_rules, parse_template
from xfin_pipeline.settings import Settings

PAIR = [payment("P1"), payment("P2")]
ONE_OF_EACH = {template.template: template for template in built_in_rules().values()}


def test_a_check_whose_ledger_is_empty_is_skipped():
    _findings, checks = run_rules(
        [rule("paid-twice"), rule("self-approval"), rule("overpaid")], PAIR
    )
    assert [check.skipped for check in checks] == [
        None,
        "ledger.claims is empty.",
        "ledger.payables is empty.",
    ]


def test_rows_that_lack_what_a_check_needs_are_counted():
    rows = [*PAIR, payment("P3", invoice_no="无"), payment("P4", paid_date="2026-07-01")]
    _findings, (outcome,) = run_rules([rule("paid-twice")], rows)
    assert (outcome.rows_checked, outcome.rows_not_checkable) == (2, 1)
    assert (outcome.findings, outcome.amount_at_risk) == (1, {"CNY": 100})


def test_an_id_outlasts_the_version_the_day_and_the_rows():
    rows = [claim(c, invoice_no="00412345") for c in "AB"]
    (before,), _checks = run_rules([rule("duplicate-claim")], rows)
    rows += [claim("C", invoice_no="412345", merchant=None, submitted_date="2026-07-01")]
    later = replace(rule("duplicate-claim"), version=2)
    (after,), _checks = run_rules([later], rows, as_of=DAY.replace(month=7))
    assert (after.finding_id, after.row_count) == (before.finding_id, 3)


def test_entities_and_currencies_have_findings_of_their_own():
    apart = ({}, {"entity": "B"}, {"currency": "USD"})
    rows = [payment(c, **fields) for fields in apart for c in "PQ"]
    findings, _checks = run_rules([rule("paid-twice")], rows)
    assert len({finding.finding_id for finding in findings}) == 3


@pytest.mark.parametrize(("last_day", "count"), [("2026-03-09", 0), ("2026-03-10", 1)])
def test_a_rule_is_in_effect_through_its_last_day(last_day, count):
    findings, _checks = run_rules([rule("paid-twice", effective_to=last_day)], PAIR)
    assert len(findings) == count


def test_exceptions_lower_or_leave_out_and_stay_text():
    reason = "'); DROP TABLE ledger.payments; -- {amount} $as_of"
    exceptions = [
        {"counterparty": "ACME", "reason": reason},
        {"counterparty": "O'Neil & Co", "effect": "exclude", "reason": "Rent"},
    ]
    vendors = ("Acme", "o'neil co", "Other")
    rows = [payment(c, counterparty=vendor) for vendor in vendors for c in "PQ"]
    rows += [payment(c, 100_000, invoice_no="5") for c in "RS"]
    findings, _checks = run_rules([rule("paid-twice", exceptions=exceptions)], rows)
    assert [(f.counterparty, f.level) for f in findings] == [
        ("Acme", "high"),
        ("Other", "medium"),
        ("Acme", "low"),
    ]
    assert findings[-1].mitigation.endswith(reason)


def test_an_exception_that_names_both_needs_both():
    both = {"employee": "E1", "counterparty": "hotel", "effect": "exclude", "reason": "Contract"}
    tuned = rule("near-duplicate-claim", exceptions=[both, {"employee": "E3", "reason": "Driver"}])
    rows = [claim(c, employee_id=e) for e in ("E1", "E2", "E3") for c in "AB"]
    rows += [claim(c, 200, merchant="Taxi") for c in "AB"]
    findings, _checks = run_rules([tuned], rows)
    assert [(f.employee, f.counterparty, f.level) for f in findings] == [
        ("E1", "Taxi", "medium"),
        ("E2", "Hotel", "medium"),
        ("E3", "Hotel", "low"),
    ]


def test_a_reason_names_the_first_few_documents():
    rows = [claim(c, invoice_no=NUMBER) for c in "ABCDEFG"]
    (finding,), _checks = run_rules([rule("duplicate-claim")], rows)
    assert finding.reason.endswith("7 times, in A, B, C, D, E….")
    assert finding.object_id == "G"


@settings(max_examples=4)
@given(st.sets(st.integers(1, 10**18 - 1), min_size=5, max_size=20))
def test_money_in_a_reason_is_exact(cents):
    amounts = [Decimal(number).scaleb(-2) for number in cents]
    rows = [claim(str(amount), amount, approver="E1") for amount in amounts] * 2
    findings, _checks = run_rules([rule("near-duplicate-claim")], rows)
    assert {finding.amount_at_risk for finding in findings} == set(amounts)
    assert all(format_money(f.amount_at_risk, "CNY") in f.reason for f in findings)


@pytest.mark.parametrize("template", ONE_OF_EACH.values(), ids=ONE_OF_EACH)
def test_every_check_transpiles_to_spark(template):
    cap = parse_template({"template": "amount_cap_v1", "title": "Cap", "limits": [{"amount": 1}]})
    line = dict.fromkeys(("written", "category", "city", "grade", "currency"), "")
    line |= {"first_day": DAY, "last_day": DAY}
    context = Context(DAY, Settings(company_names=["Us"]), [cap], lambda _sql: [line])
    views = Scope(doubled=ledgers()).views()
    for one_pass in template.passes(context):
        tree = sqlglot.parse_one(statements_of(one_pass, context, views).hits.sql, "duckdb")
        # A function that sqlglot does not know would reach Spark under DuckDB's name.
        unknown = {call.name for call in tree.find_all(sqlglot.exp.Anonymous)}
        assert unknown <= {"hash", "octet_length"}
        assert "QUALIFY" not in tree.sql("spark", unsupported_level=sqlglot.ErrorLevel.RAISE)


def test_the_largest_amount_that_a_ledger_holds_stops_no_check():
    most = Decimal("9999999999999999.99")
    cap = {"template": "amount_cap_v1", "title": "Cap", "limits": [{"amount": 1}]}
    caps = [RuleToRun(per, 1, parse_template(cap | {"per": per})) for per in ("item", "day")]
    rules = [*caps, rule("split-purchase"), rule("far-above-history-payments")]
    findings, _checks = run_rules(rules, [claim("A", most, days=30), *[payment("P", most)] * 2])
    assert {f.rule_id: f.amount_at_risk for f in findings} == {"item": most - 1, "day": most - 30}


@pytest.mark.parametrize("template", ONE_OF_EACH.values(), ids=ONE_OF_EACH)
def test_a_template_is_closed_and_describes_itself_in_chinese(template):
    as_json = template.model_dump(mode="json")
    assert parse_template(as_json) == template
    with pytest.raises(InvalidInputError, match="sql: the template has no such field"):
        parse_template(as_json | {"sql": "SELECT 1"})
    with use_language("zh"):
        assert not any(text.isascii() for text in vars(template.describe()).values())
