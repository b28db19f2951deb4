"""Imports that 0.1.0 made: their records and rows are in tests/homes/0.1.0-imports.json."""

import json
from datetime import timedelta

import pytest

from tests.support.shared import REPOSITORY
from xfin_pipeline.domain.dates import utc_now
from xfin_pipeline.ingest.records import get_import
from xfin_pipeline.ingest.requests import request_rereads
from xfin_pipeline.ingest.rereading import outdated_imports
from xfin_pipeline.stores.originals import store_bytes
from xfin_pipeline.stores.state.session import transaction
from xfin_pipeline.stores.state.tables.imports import ImportRecord

STORED = json.loads((REPOSITORY / "tests/homes/0.1.0-imports.json").read_text("utf-8"))
CONTENT = {record["file_name"]: record["content"] for record in STORED["imports"]}
ROWS = " UNION ALL ".join(
    f"SELECT '{ledger}', row_id, source_file, amount::TEXT FROM ledger.{ledger}"
    for ledger in ("claims", "filings", "receivables", "payables", "receipts", "payments")
)


@pytest.fixture
def old(books):
    """The books after a rebuild. Each import's id is its file's name."""
    with transaction(books.home) as session:
        for hours, stored in enumerate(STORED["imports"]):
            facts = {name: value for name, value in stored.items() if name != "content"}
            original = store_bytes(books.home, stored["content"].encode())
            facts |= {"import_id": stored["file_name"], "storage_key": original.storage_key}
            made = utc_now() + timedelta(hours=hours)
            session.add(ImportRecord(**facts, status="loaded", actor="admin", created_at=made))
    books.sync()
    return books


def rows(books):
    return sorted(map(list, books.rows(ROWS)))


def test_they_stay_as_stored_until_they_are_read_again_and_then_keep_their_ids(old, admin):
    assert rows(old) == STORED["rows"]
    outdated = [one.import_id for one in outdated_imports(old.home)]
    assert outdated == ["gross.csv", "bank.csv", "2026.csv", "claims.csv"]

    requests = request_rereads(old.home, admin, outdated, {})
    old.sync()
    assert outdated_imports(old.home) == []
    assert get_import(old.home, admin, "bank.csv").status == "reread"
    now = rows(old)
    assert sorted(float(row[3]) for row in now) == [9, 25, 30, 70, 120, 500, 800]
    gone = {row[1] for row in STORED["rows"]} - {row[1] for row in now}
    assert [row[3] for row in STORED["rows"] if row[1] in gone] == ["50.00"]

    old.writer.close()  # nothing was published, so this is a rebuild
    old.sync()
    assert rows(old) == now
    for request in requests:
        old.undo(request)
    assert rows(old) == STORED["rows"]


def test_a_new_export_that_overlaps_them_doubles_nothing(old):
    later = old.load("bank", CONTENT["bank.csv"] + "2026-03-04,5,,950,丙\n")
    assert (later.rows_added, later.rows_updated) == (1, 2)
    options = {"mapping": {"amount": "Cost"}, "constants": {"entity": "松林（北京）"}}
    old.load("claims", CONTENT["claims.csv"].replace("审批中", "已付款"), **options)
    assert old.rows("SELECT entity, status FROM ledger.claims") == [("松林(北京)", "paid")]


def test_importing_the_same_file_reads_it_again_only_if_that_changes_something(old):
    assert old.load("filings", CONTENT["plain.csv"]).status == "unchanged"
    old.load("receivables", CONTENT["gross.csv"])
    assert old.rows("SELECT amount FROM ledger.receivables") == [(120,)]
