"""Homes that earlier releases made, by `scripts/keep_home.py`. Each must open whole, for ever.

If this fails after a release, the change needs a migration: do not make the kept home again.
"""

import shutil
import sqlite3
import tarfile
from contextlib import closing

import dagster as dg
import pytest

from scripts.keep_home import DAY, FOLDER, MATERIAL, PASSWORD, SPELLINGS
from tests.support.browser import console_client
from tests.support.kept_home import unopened_first_home
from tests.support.maintenance import query, state_rows
from tests.support.service import client_for
from xfin_pipeline.access.passwords import actor_of_password
from xfin_pipeline.catalog.registry import datasets, ledgers
from xfin_pipeline.home import open_home
from xfin_pipeline.policies.views import editions_by_id
from xfin_pipeline.rules.registry import all_versions, rules_in_force

# Each list, and the id by which one of its items is shown.
SHOWN_BY = {
    "docs": "document_id",
    "findings": "finding_id",
    "imports": "import_id",
    "invoice": "document_id",
    "knowledge": "entry_id",
    "rules": "rule_id",
    "runs": "run_id",
}
ROWS = " UNION ALL ".join(
    f"SELECT row_id, import_id, source_row FROM ledger.{ledger}" for ledger in ledgers()
)
FINDINGS = """
    SELECT finding_id, status, first_seen, amount_at_risk, decided_by, decision_reason, row_id
    FROM risk.findings JOIN risk.finding_rows USING (finding_id)
"""
ARCHIVES = sorted(FOLDER.glob("*.tar.xz"))
FIGURES = "SELECT stat_date, currency, claim_amount FROM reports.daily_statistics"


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name)
def home(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return open_home(tmp_path / "home")


@pytest.fixture
def done(xfin, monkeypatch):
    monkeypatch.delenv("XFIN_LANGUAGE")

    def call(*arguments):
        outcome = xfin(*arguments, "--json")
        assert outcome.status == 0, (arguments, outcome.out)
        return outcome.json

    return call


def test_everything_can_be_read(home, done):
    assert done("audit", "verify")["entries"] == len(done("audit", "list"))
    assert len(state_rows(home, leave_out=())["users"]) == len(done("users", "list")) == 5
    for group, key in SHOWN_BY.items():
        for item in (listed := done(group, "list"))[:2] + listed[-1:]:
            assert done(group, "show", item[key])[key] == item[key]
        assert listed, group
    assert {"confirmed", "dismissed", "open"} == {f["status"] for f in done("findings", "list")}
    assert any(clause["rules"] for clause in done("rules", "coverage"))
    assert [mapping["name"] for mapping in done("imports", "mappings")] == ["petty_cash"]
    assert [problem for problem in done("wiki", "lint") if problem["severity"] == "error"] == []
    assert "550" in done("wiki", "query", "北京住宿费")["answer"]
    assert done("ask", "那上个月呢？", "--date", DAY, "--conversation", "kept")["rows"]


def test_versions_become_editions_and_every_rule_keeps_its_state(tmp_path):
    root = unopened_first_home(tmp_path).root
    with closing(sqlite3.connect(next(root.rglob("state.*")))) as db:
        before = db.execute(
            "SELECT rule_id, version, status, reviewer FROM rule_versions"
        ).fetchall()

    home = open_home(root)

    after = {(one.rule_id, one.version, one.status, one.reviewer) for one in all_versions(home)}
    (edition,) = editions_by_id(home).values()
    assert (after >= set(before), edition.status) == (True, "approved")
    assert {rule.edition_id for rule in rules_in_force(home, DAY)} == {edition.edition_id}


@pytest.mark.parametrize("home", ARCHIVES[1:], ids=lambda archive: archive.name, indirect=True)
def test_its_source_model_and_decisions_on_the_books_are_still_there(home, done):
    assert [source["name"] for source in done("sources", "list")] == ["erp"]
    assert query(home, "SELECT count(*) > 0 FROM custom.spending") == [(True,)]
    bills = "SELECT counterparty, amount FROM reports.items WHERE doc_id LIKE 'ERP-%' ORDER BY 2"
    assert query(home, bills) == [(SPELLINGS[0], 75.5), (SPELLINGS[0], 120)]
    stored = state_rows(home)
    assert len(stored["book_decisions"]) >= 2
    assert len(stored["reading_corrections"]) == 1


def test_the_console_shows_its_day_before_any_run(home):
    page = console_client(home, "admin").get(f"/today?date={DAY}")
    assert (page.status_code, 'class="figures"' in page.text) == (200, True)


def test_every_table_has_the_shape_of_its_spec(home):
    for table in datasets().values():
        stored = [row[:2] for row in query(home, f"DESCRIBE {table.qualified_name}")]
        typed = ", ".join(f'NULL::{c.kind} AS "{c.name}"' for c in table.columns)
        wanted = [row[:2] for row in query(home, f"DESCRIBE SELECT {typed}")]
        assert dict(stored) == dict(wanted), f"{table.qualified_name} changed without a step"


def test_its_password_projects_and_dagster_runs_are_still_there(home, done):
    assert actor_of_password(home, "reviewer", PASSWORD)
    client = client_for(home, "reviewer")
    for status in ("active", "archived"):
        (project,) = client.get(f"/xinzong/projects/list?status={status}").json()["projects"]
        which = {"projectId": project["projectId"]}
        assert (project["everybody"], project["members"]) == (False, [])
        assert "9999" in client.get("/xinzong/chat/history", params=which).text
        (material,) = client.get("/xinzong/materials/list", params=which).json()["materials"]
        which = {"materialId": material["materialId"]}
        file = client.get("/xinzong/materials/download", params=which)
        assert file.text == MATERIAL
    with dg.DagsterInstance.from_config(str(home.dagster)) as instance:
        for run in done("runs", "list", "--task", "daily"):
            assert instance.all_logs(run["dagster_run_id"])[-1].dagster_event.is_job_success


@pytest.mark.heavy
def test_work_goes_on_with_the_same_rows_findings_and_decisions(home, done):
    rows, findings, figures = (set(query(home, sql)) for sql in (ROWS, FINDINGS, FIGURES))
    approved = done("knowledge", "list", "--status", "approved")
    waiting = done("cash", "list")
    assert all((rows, findings, figures, approved, waiting))

    def assert_nothing_changed():
        assert (set(query(home, ROWS)), set(query(home, FIGURES))) == (rows, figures)
        assert set(query(home, FINDINGS)) >= findings  # a later release may have more checks
        assert done("knowledge", "list", "--status", "approved") == approved
        assert done("cash", "list") == waiting

    (again,) = done("import", "claims", home.root / "demo-samples" / "claims.csv")
    assert again["status"] == "unchanged"
    assert done("run", "daily", "--date", DAY)["status"] == "succeeded"
    assert_nothing_changed()

    shutil.rmtree(home.warehouse)
    done("rebuild")
    assert_nothing_changed()
    done("run", "risk_patrol", "--date", DAY)  # the findings are now worked out from the new rows
    assert_nothing_changed()
    assert done("audit", "verify")["ok"]
