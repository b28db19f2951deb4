"""Exporting the published warehouse's tables and views as Parquet files."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from xfin_pipeline.access import audit
from xfin_pipeline.access.permissions import require
from xfin_pipeline.domain.errors import InvalidInputError, NotFoundError
from xfin_pipeline.domain.roles import Actor, Permission
from xfin_pipeline.i18n import _
from xfin_pipeline.settings import Home
from xfin_pipeline.stores.files import replacing
from xfin_pipeline.stores.warehouse.parquet import write_parquet
from xfin_pipeline.stores.warehouse.reader import read_warehouse
from xfin_pipeline.stores.warehouse.spec import sql_name

USUAL_SCHEMAS = ("analysis", "custom")

_COLUMNS = (
    "SELECT schema_name || '.' || table_name, column_name, comment FROM duckdb_columns() "
    "WHERE database_name = current_database() AND NOT internal AND schema_name <> 'stored' "
    "ORDER BY ALL"
)


@dataclass(frozen=True)
class Exported:
    table: str
    file: Path
    rows: int


def export_tables(home: Home, actor: Actor, folder: Path, names: Sequence[str]) -> list[Exported]:
    """Write `<schema>.<name>.parquet` for each table or schema in `names`, from one publication."""
    require(home, actor, Permission.SEE_LEDGERS, "export")
    folder = folder.expanduser().resolve()
    if any(folder.is_relative_to(ours.resolve()) for ours in (home.storage, home.warehouse)):
        raise InvalidInputError(_("Export to a folder outside storage/ and warehouse/."))
    with read_warehouse(home) as db:
        comments: dict[str, dict[str, str]] = defaultdict(dict)
        for table, column, comment in db.execute(_COLUMNS).fetchall():
            comments[table][column] = comment
        tables = [t for name in names or USUAL_SCHEMAS for t in _named(name, list(comments))]
        audit.record(home, actor, "warehouse.export", str(folder), tables=tables)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        exported = []
        for table in dict.fromkeys(tables):
            with replacing(file := folder / f"{table}.parquet") as draft:
                query = f"FROM {sql_name(table, qualified=True)}"
                exported.append(
                    Exported(table, file, write_parquet(db, query, draft, comments[table]))
                )
    return exported


def _named(name: str, tables: Sequence[str]) -> list[str]:
    found = [table for table in tables if name.lower() in (table.lower(), table.partition(".")[0])]
    if not found and name not in USUAL_SCHEMAS:
        raise NotFoundError(
            _(
                "The warehouse has no table or schema {name}. It has {known}.",
                name=name,
                known=", ".join(tables),
            )
        )
    return found
