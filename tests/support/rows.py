"""Ledger rows put straight into a warehouse, for tests of what reads them."""

import itertools
from contextlib import contextmanager
from functools import cache

import duckdb

from xfin_pipeline.catalog.ledger import Key
from xfin_pipeline.catalog.registry import datasets, ledgers
from xfin_pipeline.domain.serialization import to_json
from xfin_pipeline.stores.warehouse.sparse import append_rows

_serial = itertools.count(1)


def memory_warehouse():
    db = duckdb.connect()
    db.execute(";".join(table.ddl() for table in datasets().values()))
    return db


_shared_warehouse = cache(memory_warehouse)


@contextmanager
def scratch_warehouse():
    """Empty tables at no cost: one database serves all tests, in transactions that never commit."""
    with _shared_warehouse().cursor() as db:
        db.begin()
        yield db


def add_rows(db, ledger, *rows):
    """Each row is a dict of the fields that matter to the test."""
    spec = ledgers()[ledger]
    complete = []
    for row in rows:
        assert set(row) <= set(spec.column_names), set(row) - set(spec.column_names)
        number = next(_serial)
        defaults = {
            "row_id": f"row-{number:06d}",
            "import_id": "test",
            "source_file": f"{ledger}.csv",
            "source_row": number + 1,
            "currency": "CNY",
            "direction": "in",
            "submitted_date": row.get("expense_date"),
            "expense_date": row.get("submitted_date"),
        }
        complete.append(defaults | row)
    # With their keys, as an import writes them, so that only the columns in use are stored.
    shape = to_json([dict.fromkeys(spec.column_names, "VARCHAR") | {"extra": "JSON"}])
    query = f"SELECT unnest(json_transform(?, '{shape}'), max_depth := 2)"
    if keys := [f"{key.sql} AS {key.name}" for key in spec.columns if isinstance(key, Key)]:
        query = f"SELECT * REPLACE ({', '.join(keys)}) FROM ({query})"
    append_rows(db, spec, query, [to_json(complete)])
