"""A decision belongs to the evidence that it was made on."""

import shutil
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scripts.keep_home import DAY as KEPT_DAY
from tests.support.imports import apply_imports, import_file
from tests.support.kept_home import editing_published, unopened_first_home
from tests.support.maintenance import query
from tests.support.patrol import patrol as patrol_with
from tests.support.patrol import payment, receivable
from xfin_pipeline.access.users import FIRST_ADMIN
from xfin_pipeline.home import open_home
from xfin_pipeline.ingest.records import undo_import
from xfin_pipeline.rules.findings import evidence
from xfin_pipeline.rules.findings.decisions import confirm, dismiss, reopen
from xfin_pipeline.rules.findings.listing import FindingFilter, list_findings
from xfin_pipeline.stores.state.tables.findings import FindingVerdict

patrol = partial(patrol_with, only=["paid-twice", "overdue-receivable"])

TWICE = [payment(f"P{n}", 20_000, row_id=f"p{n}") for n in (1, 2)]
THIRD = payment("P3", 20_000, "2026-03-30", row_id="third")
REMOVE_THIRD = "DELETE FROM stored.payments WHERE row_id = 'third'"


def standing(home, finding_id):
    """The status and the reason, on which the listing and the warehouse must agree."""
    (found,) = list_findings(home, FIRST_ADMIN, FindingFilter(finding_ids=[finding_id])).findings
    stored = f"SELECT status, decision_reason FROM risk.findings WHERE finding_id = '{finding_id}'"
    assert query(home, stored) == [(found.status, found.decision_reason)]
    return found.status, found.decision_reason


@pytest.fixture
def dismissed(home, admin):
    (finding,) = patrol(home, add=TWICE).findings
    dismiss(home, admin, [finding.finding_id], "Two deliveries")
    return finding.finding_id


def test_a_dismissal_is_back_when_a_wrong_import_is_undone(home, admin, tmp_path):
    def load(name, *ids):
        rows = "".join(f"{doc_id},Acme,INV-7,2026-03-10,20000\n" for doc_id in ids)
        (tmp_path / name).write_text(f"doc_id,counterparty,invoice_no,paid_date,amount\n{rows}")
        return import_file(home, "payments", tmp_path / name).import_id

    load("right.csv", "P1", "P2")
    (finding,) = patrol(home).findings
    dismiss(home, admin, [finding.finding_id], "Two deliveries")
    wrong = load("wrong.csv", "P3")
    assert [(f.status, f.row_count) for f in patrol(home).findings] == [("open", 3)]
    undo_import(home, admin, wrong)
    apply_imports(home)
    assert patrol(home).count == 0
    assert standing(home, finding.finding_id) == ("dismissed", "Two deliveries")


def test_each_evidence_keeps_its_own_decision_across_a_rebuild(home, admin, dismissed):
    patrol(home, add=[THIRD])
    confirm(home, admin, [dismissed], "The third is wrong")
    shutil.rmtree(home.warehouse)

    patrol(home, add=TWICE)
    assert standing(home, dismissed) == ("dismissed", "Two deliveries")
    patrol(home, add=[THIRD])
    assert standing(home, dismissed) == ("confirmed", "The third is wrong")
    reopen(home, admin, [dismissed])
    patrol(home, sql=REMOVE_THIRD)
    assert standing(home, dismissed) == ("dismissed", "Two deliveries")


def test_a_changed_amount_is_other_evidence(home, admin):
    rows = [receivable(f"R{n}", 60_000) for n in (1, 2)]
    (finding,) = patrol(home, add=rows).findings
    dismiss(home, admin, [finding.finding_id], "Agreed terms")
    change = "UPDATE stored.receivables SET amount = {} WHERE doc_id = 'R1'"
    assert [f.status for f in patrol(home, sql=change.format(600_000)).findings] == ["open"]
    assert patrol(home, sql=change.format(60_000)).count == 0
    assert patrol(home, sql="DELETE FROM stored.receivables WHERE doc_id = 'R2'").count == 0
    assert standing(home, finding.finding_id) == ("dismissed", "Agreed terms")


def test_a_very_large_finding_is_compared_whole(home, admin, monkeypatch):
    monkeypatch.setattr(evidence, "ROWS_KEPT_SINGLY", 1)
    (finding,) = patrol(home, add=TWICE).findings
    dismiss(home, admin, [finding.finding_id], "Two deliveries")
    assert patrol(home, add=[THIRD]).count == 1
    assert patrol(home, sql=REMOVE_THIRD).count == 0


@pytest.mark.parametrize("had_reopened", [False, True])
def test_a_dismissal_of_the_first_release_is_back_too(tmp_path, had_reopened):
    home = unopened_first_home(tmp_path)
    with editing_published(home) as db:
        finding_id, rule_id, reason, ledger, row_id = db.execute(
            "SELECT finding_id, rule_id, decision_reason, ledger, row_id FROM risk.findings "
            "JOIN risk.finding_rows USING (finding_id) WHERE status = 'dismissed' ORDER BY row_id"
        ).fetchone()
        if had_reopened:  # as 0.1.0 left it after a wrong import that has since been undone
            db.execute(
                "UPDATE risk.findings SET status = 'open', revision = revision + 1, "
                f"row_count = row_count + 1 WHERE finding_id = '{finding_id}';"
                f"INSERT INTO risk.finding_rows VALUES ('{finding_id}', '{ledger}', 'wrong')"
            )
    home = open_home(home.root)
    if not had_reopened:
        wrong = (
            f"INSERT INTO stored.{ledger} SELECT * REPLACE ('wrong' AS row_id, 'W-1' AS doc_id) "
            f"FROM stored.{ledger} WHERE row_id = '{row_id}'"
        )
        patrol(home, KEPT_DAY, only=[rule_id], sql=wrong)
        assert standing(home, finding_id)[0] == "open"
    patrol(
        home, KEPT_DAY, only=[rule_id], sql=f"DELETE FROM stored.{ledger} WHERE row_id = 'wrong'"
    )
    assert standing(home, finding_id) == ("dismissed", reason)


EVIDENCE = st.dictionaries(st.sampled_from("abc"), st.sampled_from(["1.00", "2.00"]), min_size=1)
DECISIONS = st.sampled_from(["confirmed", "dismissed", None])


@given(st.lists(st.tuples(EVIDENCE, DECISIONS), min_size=1, max_size=6), EVIDENCE)
def test_the_last_word_on_some_evidence_holds_and_nothing_unseen_is_dismissed(history, other):
    verdicts = [FindingVerdict(evidence=seen, decision=decision) for seen, decision in history]
    for seen, _decision in history:
        last_word = [decision for then, decision in history if then == seen][-1]
        assert evidence.verdict_on(seen, verdicts)[1] == (last_word or "open")
    verdict, status = evidence.verdict_on(other, verdicts)
    assert status != "dismissed" or other.items() <= verdict.evidence.items()
