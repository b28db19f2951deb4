"""A SELECT's round trip: its tables out as Parquet, its text through sqlglot, its rows back."""

import hashlib
import re
import secrets
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

import sqlglot
from sqlglot import exp
from sqlglot.optimizer.scope import traverse_scope

from xfin_pipeline.domain.errors import UnavailableError
from xfin_pipeline.i18n import _
from xfin_pipeline.settings import Home
from xfin_pipeline.stores.files import work_folder
from xfin_pipeline.stores.spark.session import Session
from xfin_pipeline.stores.warehouse.engine import Engine, Values
from xfin_pipeline.stores.warehouse.query import Db
from xfin_pipeline.stores.warehouse.spec import sql_text

_TAKE_A_PATTERN = (exp.RegexpLike, exp.RegexpExtract, exp.RegexpReplace)
_ASCII_WORD_EDGE = r"(?:(?<=\w)(?!\w)|(?<!\w)(?=\w))"


def for_spark(sql: str, parameters: Values, view_of: Callable[[str], str]) -> tuple[str, Values]:
    """Translate DuckDB's SQL to Spark's. `view_of` names the view that stands for each table.

    A `$parameter` becomes a `:parameter`, so values are still bound and never become SQL.
    """
    tree, values = sqlglot.parse_one(sql, "duckdb"), dict(parameters)
    for step in tree.find_all(exp.CTE):
        step.set("materialized", None)
    for table in _tables(tree):
        view = view_of(exp.table_name(table, "duckdb"))
        table.replace(exp.table_(view, alias=table.alias_or_name))
    for call in tree.find_all(exp.Anonymous):
        if call.name == "hash":  # Spark's has 32 bits, which a large ledger would fill
            call.set("this", "xxhash64")
    for pattern in [call.expression for call in tree.find_all(*_TAKE_A_PATTERN)]:
        if isinstance(pattern, exp.Placeholder):
            values[pattern.name] = _for_java(str(parameters[pattern.name]))
        elif pattern.is_string:
            pattern.set("this", _for_java(pattern.name))
    return tree.sql("spark", comments=False, unsupported_level=sqlglot.ErrorLevel.RAISE), values


def spark_type(duckdb_type: str) -> str:
    """Translate a DuckDB type to Spark's."""
    return exp.DataType.build(duckdb_type, "duckdb").sql("spark")


def _tables(tree: exp.Expr) -> list[exp.Table]:
    """Those that are no step of a WITH."""
    return [
        table
        for scope in traverse_scope(tree)
        for table in scope.tables
        if table.db or table.name not in scope.cte_sources
    ]


def _for_java(pattern: str) -> str:
    r"""To Java 17 a Chinese character is a letter, so `\bipad` would miss 购买ipad."""
    return re.sub(r"\\.", lambda m: _ASCII_WORD_EDGE if m[0] == r"\b" else m[0], pattern)


# DuckDB would write a HUGEINT, which is any sum of integers, as a double.
_WRITTEN_AS = {"HUGEINT": "DECIMAL(38, 0)", "JSON": "VARCHAR"}


# In these, a column that only `*` stands for can change the rows.
_COMPARES_WHOLE_ROWS = re.compile(r"(?i)DISTINCT\s+(\w+\.)?\*|\b(UNION|EXCEPT|INTERSECT)\b")
_BYTES_A_PARTITION = 32 << 20  # of Parquet, so several times as much in a shuffle


class Exports:
    """A table of a schema never changes: an asset reads it only after its own asset has run.

    It is written with the columns that its first query names, since the figures need few, and
    whole if a later query needs more. A temporary table is written again whenever it has changed.
    """

    def __init__(self, session: Session, folder: Path) -> None:
        self._session = session
        self._folder = folder
        self._views: dict[tuple[object, ...], tuple[str, Collection[str]]] = {}
        self.largest_bytes = 0

    def view_of(self, db: Db, named: Collection[str], table: str) -> str:
        """A view with at least the table's columns that are `named`; with none, it has all."""
        columns = {
            name: _WRITTEN_AS.get(kind, kind)
            for name, kind, *_rest in db.execute(f"DESCRIBE {table}").fetchall()
        }
        digest = f"SELECT count(*), sum(hash(whole_row)) FROM {table} AS whole_row"
        content = () if "." in table else db.execute(digest).fetchall()
        key = (table, *columns.items(), *content)
        needed = {name: kind for name, kind in columns.items() if name in named} or columns
        view, written = self._views.get(key, ("", ()))
        if needed.keys() - written:
            chosen = columns if view else needed
            self._views[key] = self._write(db, table, chosen), chosen.keys()
        return self._views[key][0]

    def _write(self, db: Db, table: str, columns: dict[str, str]) -> str:
        view = f"table_{secrets.token_hex(6)}"
        file = self._folder / f"{view}.parquet"
        casts = ", ".join(f'CAST("{name}" AS {kind}) AS "{name}"' for name, kind in columns.items())
        db.execute(f"COPY (SELECT {casts} FROM {table}) TO {sql_text(str(file))} (FORMAT parquet)")
        self.largest_bytes = max(self.largest_bytes, file.stat().st_size)
        schema = ", ".join(f"`{name}` {spark_type(kind)}" for name, kind in columns.items())
        self._session.add_view(view, file, schema)
        return view


_RESULT = "spark_result"


class SparkEngine(Engine):
    name = "spark"

    def __init__(self, session: Session, folder: Path) -> None:
        self._session = session
        self._exports = Exports(session, folder)

    def delegate(self, db: Db, sql: str, parameters: Values) -> tuple[str, Values]:
        # The rows take the columns and types that DuckDB would have given them.
        empty = f"SELECT * FROM (\n{sql}\n) LIMIT 0"
        db.execute(f"CREATE OR REPLACE TEMP TABLE {_RESULT} AS {empty}", parameters)
        columns = db.table(_RESULT).columns
        named = () if _COMPARES_WHOLE_ROWS.search(sql) else {*re.findall(r"\w+", sql), *columns}
        query = for_spark(sql, parameters, partial(self._exports.view_of, db, named))
        rows = self._session.select(*query, self._exports.largest_bytes // _BYTES_A_PARTITION)
        db.from_arrow(rows.select(columns)).insert_into(_RESULT)
        return f"SELECT * FROM {_RESULT}", {}


@contextmanager
def running_spark(home: Home) -> Iterator[SparkEngine]:
    """A Spark session, with a folder for the tables that are exported to it."""
    shared = home.settings.spark_folder
    parent = home.root / shared.expanduser() if shared else home.scratch
    folder = parent / f"spark-{hashlib.sha256(bytes(home.root)).hexdigest()[:12]}"
    with ExitStack() as stack:
        try:
            stack.enter_context(work_folder(folder, 0o777))  # the workers' account reads it
        except OSError as error:
            raise UnavailableError(
                _("Spark's files cannot go into {path}: {cause}", path=parent, cause=error.strerror)
            ) from None
        yield SparkEngine(stack.enter_context(closing(Session(home.settings))), folder)
