"""Writing a sparse table, which stores a column only once a row needs it.

A ledger has about 35 columns, an export fills about 12, and DuckDB takes half as long to store an
empty column as a full one. So `ledger.claims` is a view of `stored.claims`. It gives null for a
column that is not stored, or else the column that it is `same_as`.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import compress

from duckdb import DuckDBPyConnection

from xfin_pipeline.stores.warehouse.spec import Column, TableSpec


def append_rows(
    db: DuckDBPyConnection,
    spec: TableSpec,
    query: str,
    parameters: Mapping[str, object] | Sequence[object] | None = None,
) -> None:
    """Insert a query's rows into any table, by the names of their columns."""
    if spec.sparse:
        given = {name for name, *_ in db.execute(f"DESCRIBE {query}", parameters).fetchall()}
        while tests := _tests_of_need(spec, given, stored_columns(db, spec)):
            # One row that needs a column ends the search, so only the last one reads all rows.
            search = f"SELECT {', '.join(tests.values())} FROM ({query})"
            search += f" WHERE {' OR '.join(tests.values())} LIMIT 1"
            if not (found := db.execute(search, parameters).fetchall()):
                break
            store_columns(db, spec, list(compress(tests, found[0])))
        kept = [name for name in stored_columns(db, spec) if name in given]
        query = f"SELECT {', '.join(kept)} FROM ({query})"
    db.execute(f"INSERT INTO {spec.stored_name} BY NAME {query}", parameters)


def store_columns(db: DuckDBPyConnection, spec: TableSpec, names: Collection[str]) -> None:
    """Store these columns from now on, so that they can be written. No row's value changes."""
    stored, table = stored_columns(db, spec), spec.stored_name
    added = [column for column in spec.columns if column.name in {*names} - {*stored}]
    for column in added:
        db.execute(f"ALTER TABLE {table} ADD COLUMN {column.ddl()}")
        if column.same_as in stored:
            db.execute(
                f"ALTER TABLE {table} ALTER {column.name} TYPE {column.kind} USING {column.same_as}"
            )
    if added:
        db.execute(spec.views_ddl([*stored, *names]))


def stored_columns(db: DuckDBPyConnection, spec: TableSpec) -> list[str]:
    """The names of the columns that the table has on disk."""
    return db.table(spec.stored_name).columns


def _tests_of_need(
    spec: TableSpec, given: Collection[str], stored: Collection[str]
) -> dict[str, str]:
    """For each column that is not stored, whether a row would then read back otherwise."""

    def value(name: str) -> str:
        return name if name in given else "NULL"

    def is_in_question(column: Column) -> bool:
        return column.name not in stored and (column.name in given or column.same_as in given)

    return {
        column.name: f"{value(column.name)} IS DISTINCT FROM {value(column.same_as)}"
        for column in filter(is_in_question, spec.columns)
    }
