import shutil

import pytest

from tests.support.imports import apply_imports
from tests.support.maintenance import query, warehouse_rows
from xfin_pipeline.access import audit
from xfin_pipeline.catalog.publishing import open_writer, publish
from xfin_pipeline.domain.errors import ConflictError
from xfin_pipeline.finance.cash.books import facts_of, store_books
from xfin_pipeline.ingest.sync import sync_imports
from xfin_pipeline.stores.warehouse.generations import published_path

_HEADERS = 3 * 4096
DAMAGE = {
    "emptied": lambda data: b"",
    "overwritten": lambda data: b"rot" * 10_000,
    "cut short": lambda data: data[: len(data) // 3],
    "rotten inside": lambda data: data[:_HEADERS] + b"\x55" * (len(data) - _HEADERS),
}


@pytest.fixture(scope="module")
def before(furnished):
    return warehouse_rows(furnished)


def damage(home, how):
    if how == "deleted":
        shutil.rmtree(home.warehouse)
        return
    for file in home.warehouse.glob("*/**/xfin.duckdb"):
        file.chmod(0o644)
        file.write_bytes(DAMAGE[how](file.read_bytes()))


def rebuild(home):
    """What the job does, without Dagster."""
    with open_writer(home) as writer:
        writer.start_empty()
        sync_imports(home, writer)
        store_books(writer.db, facts_of(home))
        publish(home, writer)


def test_the_command_gives_the_same_rows_findings_decisions_and_past_figures(home, before, xfin):
    assert query(home, "SELECT count(*) FROM risk.findings WHERE status = 'dismissed'") == [(1,)]
    assert query(home, "SELECT count(DISTINCT as_of) FROM reports.ageing") == [(2,)]
    damage(home, "rotten inside")
    outcome = xfin("rebuild", "--json")
    assert (outcome.status, outcome.json["rows"]["ledger.claims"]) == (0, 40)
    assert warehouse_rows(home) == before
    assert audit.list_entries(home)[0].details["task_type"] == "rebuild"


@pytest.mark.parametrize("how", [*DAMAGE, "deleted"])
def test_damage_names_the_remedy(home, xfin, how):
    damage(home, how)
    for command in (["sql", "FROM ledger.claims"], ["findings", "list"]):
        outcome = xfin(*command, "--json")
        assert (outcome.status, "`xfin rebuild`" in outcome.json["error"]) == (1, True)


@pytest.mark.parametrize("how", ["emptied", "deleted"])
def test_the_remedy_works(home, before, how):
    damage(home, how)
    rebuild(home)
    assert warehouse_rows(home) == before


def test_rows_that_no_import_gave_are_gone_afterwards(home, before):
    with open_writer(home) as writer:
        writer.db.execute("UPDATE stored.claims SET amount = 1")
        writer.publish()
    (home.storage / "history" / "risk.findings.parquet").write_text("rot")
    rebuild(home)
    assert warehouse_rows(home) == before


def test_a_damaged_working_file_needs_no_rebuild(home, before):
    (home.warehouse / "working" / "xfin.duckdb").write_text("rot")
    apply_imports(home)
    assert warehouse_rows(home) == before


def test_a_rebuild_that_lacks_an_original_publishes_nothing(home):
    generation = published_path(home)
    shutil.rmtree(home.originals)
    with pytest.raises(ConflictError, match=r"receivables\.csv"):
        rebuild(home)
    assert published_path(home) == generation


def test_history_is_not_given_up_quietly(home):
    damage(home, "deleted")
    (home.storage / "history" / "risk.findings.parquet").write_text("rot")
    with pytest.raises(ConflictError, match=r"risk\.findings\.parquet is damaged"):
        rebuild(home)
