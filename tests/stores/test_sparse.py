"""A sparse table reads back what was written, whichever columns it has stored."""

import random

import duckdb
import pytest

from xfin_pipeline.stores.warehouse.query import fetch_rows, insert_rows
from xfin_pipeline.stores.warehouse.sparse import store_columns, stored_columns
from xfin_pipeline.stores.warehouse.spec import Column, Kind, TableSpec

BILLS = TableSpec(
    "ledger",
    "bills",
    "Bills.",
    (
        Column("vendor_key", Kind.TEXT, "For matching.", same_as="vendor"),
        Column("number", Kind.COUNT, "Its number.", required=True),
        Column("vendor", Kind.TEXT, "Who sent it.", varied=True),
        Column("memo", Kind.TEXT, "What it is for."),
    ),
    sparse=True,
)


@pytest.fixture
def db():
    with duckdb.connect() as connection:
        connection.execute(BILLS.ddl())
        yield connection


def test_a_column_is_stored_only_once_a_row_needs_it(db):
    insert_rows(db, BILLS, [{"number": 1, "vendor": "acme", "vendor_key": "acme", "memo": None}])
    assert stored_columns(db, BILLS) == ["number", "vendor"]
    insert_rows(db, BILLS, [{"number": 2, "vendor": "Acme Ltd", "vendor_key": "acmeltd"}])
    assert stored_columns(db, BILLS) == ["number", "vendor", "vendor_key"]
    assert db.execute("FROM ledger.bills ORDER BY number").fetchall() == [
        ("acme", 1, "acme", None),
        ("acmeltd", 2, "Acme Ltd", None),
    ]


def test_its_columns_keep_their_order_types_and_comments(db):
    described = "SELECT column_name, data_type, comment FROM duckdb_columns() "
    described += "WHERE schema_name = 'ledger' ORDER BY column_index"
    expected = [(c.name, c.kind.value, c.description) for c in BILLS.columns]
    assert db.execute(described).fetchall() == expected
    store_columns(db, BILLS, ["memo", "vendor"])
    assert db.execute(described).fetchall() == expected


def test_a_rollback_takes_back_the_new_columns_too(db):
    insert_rows(db, BILLS, [{"number": 1, "vendor": "acme", "vendor_key": "acme"}])
    before = db.execute("FROM ledger.bills").fetchall()
    db.begin()
    insert_rows(db, BILLS, [{"number": 2, "vendor": "-", "memo": "rent"}])
    db.rollback()
    assert db.execute("FROM ledger.bills").fetchall() == before


@pytest.mark.parametrize("seed", range(12))
def test_any_rows_read_back_as_written(db, seed):
    draw, written = random.Random(seed), []

    def seldom(*texts):
        return draw.choice(texts) if draw.random() < 0.15 else None

    for batch in range(6):
        rows = []
        for number in range(batch * 3, batch * 3 + draw.randint(1, 3)):
            vendor = seldom("acme", "")
            key = draw.choice([None, "other", ""]) if draw.random() < 0.1 else vendor
            rows.append(
                {"number": number, "vendor": vendor, "vendor_key": key, "memo": seldom("x")}
            )
        insert_rows(db, BILLS, rows)
        written += rows
        assert fetch_rows(db, "FROM ledger.bills ORDER BY number") == written
