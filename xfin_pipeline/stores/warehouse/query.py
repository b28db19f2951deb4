"""Small helpers around a DuckDB connection."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import duckdb

from xfin_pipeline.domain.serialization import to_json
from xfin_pipeline.stores.warehouse.sparse import append_rows
from xfin_pipeline.stores.warehouse.spec import Kind, TableSpec

Db = duckdb.DuckDBPyConnection
Row = dict[str, Any]
Parameters = Mapping[str, object] | Sequence[object] | None


@cache
def read_sql(package: str | None, name: str) -> str:
    """The statement in `<package>/<name>.sql`."""
    assert package is not None
    return (files(package) / f"{name}.sql").read_text(encoding="utf-8")


class SqlFile:
    """The statements of `<package>/<name>.sql`, each under a line such as `-- name: totals`."""

    def __init__(self, package: str | None, name: str) -> None:
        _head, *parts = re.split(r"^-- name: (\w+)\n", read_sql(package, name), flags=re.MULTILINE)
        self._statements = dict(zip(parts[::2], parts[1::2], strict=True))

    def __call__(self, name: str, /, **parts: object) -> str:
        """A statement, with each `${part}` replaced. Parts are SQL, never a user's raw text."""
        return re.sub(r"\$\{(\w+)\}", lambda found: str(parts[found[1]]), self._statements[name])


def fetch_rows(db: Db, sql: str, parameters: Parameters = None) -> list[Row]:
    cursor = db.execute(sql, parameters)
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, values, strict=True)) for values in cursor.fetchall()]


def fetch_value(db: Db, sql: str, parameters: Parameters = None) -> Any:
    rows = db.execute(sql, parameters).fetchall()  # a half-read result keeps the connection busy
    return rows[0][0] if rows else None


def count_rows(db: Db, spec: TableSpec) -> int:
    return int(fetch_value(db, f"SELECT count(*) FROM {spec.qualified_name}"))


def has_rows(db: Db, table: str) -> bool:
    """False too for a table that was declared after this generation was published."""
    try:
        return bool(fetch_value(db, f"SELECT true FROM {table} LIMIT 1"))
    except duckdb.CatalogException:
        return False


def insert_rows(db: Db, spec: TableSpec, rows: Iterable[Mapping[str, object]]) -> None:
    """Append Python rows in one statement. For copies of the state, not for bulk data."""
    if not (rows := list(rows)):
        return
    shape = {c.name: "JSON" if c.kind is Kind.JSON else "VARCHAR" for c in spec.columns}
    query = f"SELECT unnest(json_transform(?, '{to_json([shape])}'), max_depth := 2)"
    append_rows(db, spec, query, [to_json(rows)])


def load_table(db: Db, table: str, columns: str, rows: Iterable[Sequence[object]]) -> None:
    """Make a temporary table of tuples, much faster than `insert_rows` can."""
    db.execute(f"CREATE OR REPLACE TEMP TABLE {table} ({columns})")
    if rows := list(rows):
        cells = ", ".join(f"cells[{n}]" for n in range(1, len(rows[0]) + 1))
        listed = "SELECT unnest(json_transform(?, '[[\"VARCHAR\"]]')) AS cells"
        db.execute(
            f"INSERT INTO {table} SELECT {cells} FROM ({listed})", [json.dumps(rows, default=str)]
        )


def replace_rows(db: Db, spec: TableSpec, rows: Iterable[Mapping[str, object]]) -> None:
    db.execute(f"DELETE FROM {spec.stored_name}")
    insert_rows(db, spec, rows)
