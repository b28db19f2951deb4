import shutil
from datetime import timedelta
from functools import partial

import pytest

from tests.support.homes import shared_home
from tests.support.patrol import DAY, payment
from tests.support.patrol import patrol as patrol_with
from xfin_pipeline.catalog.publishing import open_writer, publish
from xfin_pipeline.domain.errors import (
    ConflictError,
    InvalidInputError,
    NotFoundError,
    RefusedError,
)
from xfin_pipeline.domain.roles import HERMES
from xfin_pipeline.rules.findings.coverage import list_checks
from xfin_pipeline.rules.findings.decisions import assign, confirm, dismiss, reopen
from xfin_pipeline.rules.findings.detail import show_finding
from xfin_pipeline.rules.findings.digest import patrol_digest
from xfin_pipeline.rules.findings.listing import FindingFilter, RuleTally, list_findings
from xfin_pipeline.rules.patrol import run_patrol
from xfin_pipeline.stores.warehouse.query import fetch_rows
from xfin_pipeline.stores.warehouse.reader import read_warehouse

patrol = partial(patrol_with, only=["paid-twice"])

ROWS = [
    *(payment(f"P{n}", 20_000, row_id=f"p{n}") for n in (1, 2)),
    *(payment(f"Q{n}", 300, "2026-06-29", invoice_no="77", row_id=f"q{n}") for n in (1, 2)),
]
THIRD = payment("P3", 20_000, "2026-03-30")
REMOVE_Q2 = "DELETE FROM stored.payments WHERE doc_id = 'Q2'"


def day(offset):
    return DAY + timedelta(offset)


@shared_home
def patrolled(home):
    return [finding.finding_id for finding in patrol(home, add=ROWS).findings]


@pytest.fixture
def home(tmp_path):
    return patrolled(tmp_path / "home")


@pytest.fixture
def ids():
    return patrolled.result


def stored(home):
    with read_warehouse(home) as db:
        return fetch_rows(db, "SELECT * FROM risk.findings ORDER BY amount_at_risk DESC")


def listed(home, actor, **where):
    return [f.finding_id for f in list_findings(home, actor, FindingFilter(**where)).findings]


def test_a_decision_shows_at_once_and_reaches_the_warehouse(home, admin, user, ids):
    large, small = ids
    assign(home, admin, ids, user("finance").name)
    (dismissed,) = dismiss(home, admin, [large], "Two deliveries")
    assert (dismissed.status, dismissed.assignee) == ("dismissed", "finance")
    assert listed(home, admin, statuses=["open"], assignee="finance") == [small]
    assert [row["status"] for row in stored(home)] == ["open", "open"]

    digest = patrol(home, day(1))
    assert (digest.count, digest.new_count) == (1, 0)
    assert [row["decision_reason"] for row in stored(home)] == ["Two deliveries", None]
    assert reopen(home, admin, [large])[0].status == "open"
    actions = [event.action for event in show_finding(home, admin, large).history]
    assert actions == ["finding.assign", "finding.dismiss", "finding.reopen"]


def test_decisions_between_publications_add_up(home, admin, ids):
    large, small = ids
    confirm(home, admin, [large])
    dismiss(home, admin, [small], "Two deliveries")
    assert listed(home, admin, statuses=["confirmed"]) == [large]
    reopen(home, admin, [large])
    assert [one.status for one in list_findings(home, admin).findings] == ["open", "dismissed"]
    assert list_findings(home, admin, limit=1, offset=5).total == 2


def test_a_dismissed_finding_reopens_only_when_rows_join(home, admin, ids):
    dismiss(home, admin, ids, "Harmless")
    assert patrol(home, day(1), sql=REMOVE_Q2).cleared_count == 1
    (again,) = patrol(home, day(2), add=[ROWS[-1], THIRD]).findings
    assert (again.finding_id, again.status, again.is_new) == (ids[0], "open", True)
    assert (again.first_seen, again.row_count) == (DAY, 3)
    assert listed(home, admin, statuses=["dismissed"]) == [ids[1]]
    assert dismiss(home, admin, ids[:1], "Still harmless")[0].status == "dismissed"


def test_history_and_decisions_outlast_the_warehouse(home, admin, ids):
    dismiss(home, admin, ids[:1], "Harmless")
    confirm(home, admin, ids[1:])
    patrol(home, day(1), sql=REMOVE_Q2)
    before = stored(home)
    assert [(row["status"], row["last_seen"]) for row in before] == [
        ("dismissed", day(1)),
        ("cleared", DAY),
    ]
    assert listed(home, admin) == ids[:1]
    with pytest.raises(ConflictError, match="has cleared"):
        dismiss(home, admin, ids[1:], "Too late")

    shutil.rmtree(home.warehouse)
    patrol(home, day(1), add=ROWS[:-1])
    assert stored(home) == before
    tallies = {record.outcome.rule_id: record.decisions for record in list_checks(home, admin)}
    assert tallies["paid-twice"] == RuleTally(open=0, confirmed=1, dismissed=1, cleared=1)
    assert [row.source_file for row in show_finding(home, admin, ids[1]).rows] == [
        "payments.csv",
        None,
    ]


def test_an_earlier_patrol_returns_its_findings_and_stores_nothing(home, ids):
    before = stored(home)
    with open_writer(home) as writer:
        assert not run_patrol(home, writer.db, day(-2)).is_stored
        digest = patrol_digest(home, writer.db, day(-2))
        assert patrol_digest(home, writer.db, DAY).count == 2
        publish(home, writer)
    assert [(f.finding_id, f.last_seen) for f in digest.findings] == [(ids[0], day(-2))]
    assert "no stored finding changed" in digest.summary()
    assert stored(home) == before


def test_a_run_that_fails_leaves_no_history(home):
    before = stored(home)
    with open_writer(home) as writer:
        run_patrol(home, writer.db, day(5))
    assert stored(home) == before
    shutil.rmtree(home.warehouse)
    with open_writer(home) as writer:
        publish(home, writer)
    assert stored(home) == before


def test_a_refused_decision_changes_nothing(home, admin, user, ids):
    for actor in (HERMES, user("approver")):
        with pytest.raises(RefusedError):
            confirm(home, actor, ids)
    with pytest.raises(InvalidInputError, match="Give a reason"):
        dismiss(home, admin, ids, " ")
    with pytest.raises(NotFoundError, match="no finding F-0"):
        confirm(home, admin, [*ids, "F-0"])
    with pytest.raises(InvalidInputError, match="does not decide"):
        assign(home, admin, ids, "approver")
    assert listed(home, admin, statuses=["open"]) == ids


def test_lists_are_ranked_filtered_and_paged(home, admin, ids):
    page = list_findings(home, admin, limit=1, offset=1)
    assert (page.total, [f.finding_id for f in page.findings]) == (2, ids[1:])
    assert listed(home, admin, levels=["high"], is_new=True) == ids[:1]
    assert listed(home, admin, min_amount=301, risk_types=["abnormal_payment"]) == ids[:1]
    assert listed(home, admin, search="q1", since=day(-1)) == ids[1:]
    assert listed(home, admin, search="%") == listed(home, admin, is_new=False) == []
