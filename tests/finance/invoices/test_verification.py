from datetime import timedelta

import pytest
from sqlalchemy import update

from tests.support.mcp_service import HANG, running_service, with_service_down
from tests.support.patrol import DAY, invoice, load, rule
from tests.support.rows import scratch_warehouse
from xfin_pipeline.domain.dates import utc_now
from xfin_pipeline.domain.roles import HERMES
from xfin_pipeline.finance.invoices import verification
from xfin_pipeline.rules.evaluator import evaluate
from xfin_pipeline.stores.run_log import RunLog
from xfin_pipeline.stores.runs import get_run
from xfin_pipeline.stores.state.session import transaction
from xfin_pipeline.stores.state.tables.services import VerificationRecord

PURPOSE = "invoice_verification"
GOOD, FORGED, ODD = "00110001", "00110002", "00110003"
ANSWERS = {GOOD: {"status": "valid"}, FORGED: {"status": "not_found"}, ODD: {"status": "probably"}}


@pytest.fixture(scope="module")
def service():
    with running_service() as running:
        yield running


@pytest.fixture
def db():
    with scratch_warehouse() as warehouse:
        load(warehouse, [invoice(number) for number in ANSWERS])
        yield warehouse


@pytest.fixture
def working(home, service):
    return service.register(home, PURPOSE, lambda a: ANSWERS.get(a["invoice_no"], ANSWERS[FORGED]))


def verify(home, db, day=DAY, **options):
    log = RunLog.create(home, HERMES, "risk_patrol", source="test", context={"date": day})
    return verification.verify_invoices(log, db, **options), get_run(home, log.run_id)


def patrol(home, db):
    evaluation = evaluate(db, [rule("failed-verification")], DAY, home.settings)
    return [finding.object_id for finding in evaluation.top()], evaluation.checks[0]


def numbers_asked(service):
    asked, service.asked = service.asked, []
    return sorted(request["invoice_no"] for request in asked)


def test_a_failure_is_a_finding_and_only_the_unanswered_are_asked_again(working, db, service):
    counts, run = verify(working, db)
    assert counts == {"valid": 1, "not_found": 1, "not_verified": 1}
    assert "1 passed, 1 failed, 1 not verified" in run.result_json["summary_parts"][0]
    assert sorted(bool(call.error) for call in run.tool_calls) == [False, False, True]
    found, outcome = patrol(working, db)
    assert (found, outcome.rows_checked, outcome.rows_not_checkable) == ([FORGED], 2, 1)
    assert numbers_asked(service) == [GOOD, FORGED, ODD]

    assert verify(working, db)[0] == counts
    assert numbers_asked(service) == [ODD]

    db.execute("UPDATE stored.invoices SET amount = 900 WHERE invoice_no = ?", [GOOD])
    verify(working, db)
    assert numbers_asked(service) == [GOOD, ODD]


def test_a_service_that_is_down_means_not_verified(home, working, db):
    counts, run = verify(with_service_down(home, PURPOSE), db)
    assert counts == {"not_verified": 3}
    assert "0 passed, 0 failed, 3 not verified" in run.result_json["summary_parts"][0]
    assert "could not be reached" in run.tool_calls[0].error
    assert patrol(home, db)[1].rows_checked == 0
    assert verify(working, db)[0]["valid"] == 1


def test_a_service_that_hangs_is_given_up_and_the_rest_go_first_next_time(home, db, service):
    load(db, [invoice("00110004", issue_date="2026-01-05")])

    def hang(_asked):
        silent.settings.mcp_services[0].timeout_seconds = 0.2  # from the next call on
        return HANG

    silent = service.register(home, PURPOSE, hang, timeout_seconds=2)
    counts, run = verify(silent, db)
    assert (counts, len(run.tool_calls)) == ({"not_verified": 4}, 3)
    verify(service.register(home, PURPOSE, lambda _: ANSWERS[GOOD]), db)
    assert service.asked[0]["invoice_no"] == "00110004"


def test_silence_or_a_removed_service_clears_no_finding(home, working, db, service):
    verify(working, db)
    verify(service.register(home, PURPOSE, lambda _: ValueError("no quota")), db, again=True)
    assert numbers_asked(service) == [GOOD, FORGED, ODD]
    assert patrol(home, db)[0] == [FORGED]
    verify(home, db)
    assert patrol(home, db)[0] == [FORGED]


def test_an_invoice_is_asked_about_whole_and_only_if_it_matters(working, db, service):
    db.execute("DELETE FROM stored.invoices")
    lines = [invoice(GOOD, 106, net_amount=100), invoice(GOOD, 53, net_amount=50)]
    others = [{"direction": "out"}, {"status": "void"}, {"issue_date": "2026-07-01"}]
    load(db, [*lines, *(invoice(ODD, **fields) for fields in others)])
    assert verify(working, db)[0] == {"valid": 1}
    whole = {"invoice_no": GOOD, "net_amount": "150.00", "amount": "159.00", "currency": "CNY"}
    assert service.asked == [whole | {"issue_date": "2026-03-02"}]


def test_a_new_invoice_that_was_not_found_is_asked_about_once_a_day(working, db, service):
    today = working.today()
    db.execute("DELETE FROM stored.invoices WHERE invoice_no <> ?", [FORGED])
    load(db, [invoice("00119999", issue_date=today - timedelta(1))])
    for _twice in range(2):
        verify(working, db, today)
    assert numbers_asked(service) == [FORGED, "00119999"]
    with transaction(working) as session:
        session.execute(update(VerificationRecord).values(asked_at=utc_now() - timedelta(1)))
    verify(working, db, today)
    assert numbers_asked(service) == ["00119999"]


def test_a_valid_invoice_is_asked_about_again_less_often_as_it_ages(home, db, service):
    """Each case is the invoice's age in days, and the days since it was last asked about."""
    due = [(10, 7), (90, 30), (400, 90), (1200, 365)]
    not_due = [(10, 6), (89, 29), (400, 89), (1200, 364), (1900, 400)]
    cases = {f"0012000{n}": case for n, case in enumerate([*due, *not_due])}
    today = home.today()
    db.execute("DELETE FROM stored.invoices")
    load(db, [invoice(no, issue_date=today - timedelta(age)) for no, (age, _) in cases.items()])
    verify(service.register(home, PURPOSE, lambda _: {"status": "valid"}), db, today)
    keys = db.execute("SELECT invoice_no, request_key FROM ledger.invoice_verifications").fetchall()
    with transaction(home) as session:
        for number, key in keys:
            asked_at = utc_now() - timedelta(cases[number][1])
            session.get_one(VerificationRecord, key).asked_at = asked_at
    since = service.register(home, PURPOSE, lambda _: {"status": "reversed"})
    assert verify(since, db, today)[0] == {"reversed": len(due), "valid": len(not_due)}
    assert [cases[number] for number in numbers_asked(service)] == due


def test_what_is_past_the_limit_of_a_run_is_not_verified(working, db, service, monkeypatch):
    monkeypatch.setattr(verification, "MOST_A_RUN", 1)
    assert verify(working, db)[0]["not_verified"] >= 2
    assert len(service.asked) == 1


def test_without_a_service_the_check_is_skipped(home, db):
    counts, run = verify(home, db)
    assert (counts, run.result_json) == ({}, {})
    assert patrol(home, db)[1].skipped
