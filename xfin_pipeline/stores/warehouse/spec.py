"""One spec a table. The DDL, the pandera schema, asset checks and the dictionary come from it."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    """What a column holds. The value is its DuckDB type."""

    TEXT = "VARCHAR"
    DATE = "DATE"
    TIME = "TIMESTAMPTZ"
    MONEY = "DECIMAL(18, 2)"
    TOTAL = "DECIMAL(38, 2)"  # a sum of money
    QUANTITY = "DECIMAL(12, 2)"
    RATE = "DECIMAL(18, 8)"
    COUNT = "BIGINT"
    RATIO = "DOUBLE"
    FLAG = "BOOLEAN"
    JSON = "JSON"


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    description: str
    required: bool = False
    allowed: tuple[str, ...] = ()
    bounds: tuple[object, object] | None = None  # both inclusive
    label: str = ""  # what people call it, marked with `N_`
    varied: bool = False  # text of many values: trying a dictionary would double a load's cost
    few: bool = False  # text of few values: only a dictionary is worth trying
    random: bool = False  # compressing would halve it, but double the cost of a load and a search
    same_as: str = ""  # a column that it often equals; a sparse table then stores only that

    def ddl(self) -> str:
        method = "fsst" if self.varied else "dictionary" if self.few or self.allowed else ""
        method = "uncompressed" if self.random else method
        return f'"{self.name}" {self.kind}' + (method and f" USING COMPRESSION {method}")


@dataclass(frozen=True)
class TableSpec:
    schema: str
    name: str
    description: str
    columns: tuple[Column, ...]
    key: tuple[str, ...] = ()
    kept: bool = False  # it cannot be worked out again, so `history` keeps a copy
    view: str = ""  # a SELECT of its rows, if they are not stored
    sparse: bool = False  # it stores only the columns in use: see sparse.py

    @property
    def qualified_name(self) -> str:
        return f"{self.schema}.{self.name}"

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def stored_name(self) -> str:
        """The table to update and delete from."""
        return f"stored.{self.name}" if self.sparse else self.qualified_name

    @property
    def with_rowid(self) -> str:
        """A view of a sparse table with all its columns, and the `rowid` of `stored_name`."""
        return f"{self.stored_name}_with_rowid"

    def ddl(self) -> str:
        """The key is not declared: its index would double the cost of a load. Checks hold it."""
        schemas = f"CREATE SCHEMA IF NOT EXISTS {self.schema};\n"
        if self.view:
            create = f"CREATE OR REPLACE VIEW {self.qualified_name} AS {self.view}\n"
            return f"{schemas}{create};\n{self._comments('VIEW')}"
        stored = [c for c in self.columns if not self.sparse or (c.required and not c.same_as)]
        create = f"CREATE TABLE {self.stored_name} ({', '.join(c.ddl() for c in stored)});\n"
        if not self.sparse:
            return schemas + create + self._comments("TABLE")
        views = self.views_ddl([column.name for column in stored])
        return f"CREATE SCHEMA IF NOT EXISTS stored;\n{schemas}{create}{views}"

    def views_ddl(self, stored: Collection[str]) -> str:
        """The two views of a sparse table that has the columns `stored`."""

        def value(column: Column) -> str:
            names = (name for name in (column.name, column.same_as) if name in stored)
            return next(map(sql_name, names), f"NULL::{column.kind}")

        values = ", ".join(f'{value(column)} AS "{column.name}"' for column in self.columns)
        rows = f"{values} FROM {self.stored_name}"
        return (
            f"CREATE OR REPLACE VIEW {self.with_rowid} AS SELECT rowid, {rows};\n"
            f"CREATE OR REPLACE VIEW {self.qualified_name} AS SELECT {rows};\n"
            f"{self._comments('VIEW')}"
        )

    def _comments(self, kind: str) -> str:
        described = {f"{kind} {self.qualified_name}": self.description} | {
            f'COLUMN {self.qualified_name}."{c.name}"': c.description for c in self.columns
        }
        return ";\n".join(f"COMMENT ON {it} IS {sql_text(text)}" for it, text in described.items())


def sql_text(text: str) -> str:
    """A string literal, for the few statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"


def sql_name(name: str, *, qualified: bool = False) -> str:
    """A quoted identifier. A `qualified` one has its schema before the first dot."""
    parts = name.split(".", 1) if qualified else [name]
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)
