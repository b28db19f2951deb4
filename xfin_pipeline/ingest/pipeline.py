"""One import from start to end: staging each sheet of its file, and merging the staged rows."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from xfin_pipeline.catalog.registry import ledgers
from xfin_pipeline.domain.errors import InvalidInputError
from xfin_pipeline.ingest.datasets import IMPORT_TABLES
from xfin_pipeline.ingest.files.reader import read_file
from xfin_pipeline.ingest.history import History, position_of
from xfin_pipeline.ingest.inference.resolve import finish_rows, resolve_plan
from xfin_pipeline.ingest.merge.changes import merge_staged
from xfin_pipeline.ingest.merge.pulled import find_pulled_rows, require_last_pull
from xfin_pipeline.ingest.plan import ReadPlan
from xfin_pipeline.ingest.questions import QuestionError
from xfin_pipeline.ingest.report import Outcome
from xfin_pipeline.ingest.sql import define_macros, listed
from xfin_pipeline.ingest.staging.rows import stage_rows
from xfin_pipeline.ingest.staging.staged import union_sheets
from xfin_pipeline.ingest.targets import ledgers_of
from xfin_pipeline.settings import Home
from xfin_pipeline.stores.originals import original_path
from xfin_pipeline.stores.state.tables.imports import ImportRecord
from xfin_pipeline.stores.warehouse.format import changed_since, in_current_shape, stored_tables
from xfin_pipeline.stores.warehouse.query import Db, fetch_value
from xfin_pipeline.stores.warehouse.spec import sql_text


def apply_import(
    db: Db, home: Home, record: ImportRecord, plan: ReadPlan, history: History, *, asks: bool
) -> tuple[ReadPlan, Outcome]:
    """Write the import's rows in one transaction. Returns its plan as it was resolved."""
    path, name = original_path(home, record.storage_key), record.file_name
    # A connection of its own: closing it drops its temporary tables and any open transaction.
    with db.cursor() as session:
        if asks:
            require_last_pull(session, plan)
        plan, outcome = stage_file(session, path, plan, history.old_plans, home.scratch)
        session.begin()
        merge_staged(session, plan, outcome, history.superseded, name, record.import_id, asks=asks)
        facts = (record.import_id, position_of(record), record.ledger, name, record.storage_key)
        row = listed(sql_text(str(fact)) for fact in facts)
        session.execute(f"INSERT INTO meta.imports VALUES ({row})")
        session.commit()
    return plan, outcome


def stage_file(
    db: Db,
    path: Path,
    plan: ReadPlan,
    old_plans: Sequence[ReadPlan] = (),
    scratch: Path | None = None,
) -> tuple[ReadPlan, Outcome]:
    """Fill `staged`. Returns the resolved plan, and an outcome with its proofs and warnings.

    Rows that the ledger knows by one of the `old_plans` keep their ids. Call this outside a
    transaction: a first attempt to read a file may fail.
    """
    has_times = any(s.meaning.has_times or s.meaning.zone is not None for s in plan.sheets)
    define_macros(db, with_times=has_times)
    find_pulled_rows(db, plan, path)
    asks = plan.edition > 1 and not plan.resolved
    sheets, outcome = [], Outcome()
    for number, sheet in enumerate(plan.sheets):
        prefix = f"{sheet.source.sheet}: " if plan.sheets[1:] else ""
        try:
            sheet = read_file(db, sheet, path, scratch, resolve_plan if asks else stage_rows)
            proofs, warnings = finish_rows(db, sheet, asks=asks)
        except QuestionError as error:
            raise QuestionError(f"{prefix}{error}", *error.questions) from None
        outcome.proofs += [prefix + text for text in proofs]
        outcome.warnings += [prefix + text for text in warnings]
        sheets.append(sheet)
        db.execute(f"DROP TABLE IF EXISTS temp.sheet_{number}")
        db.execute(f"ALTER TABLE staged RENAME TO sheet_{number}")
        for old in _as_old_plans(sheet, old_plans, is_reread=bool(plan.replaces)):
            with suppress(InvalidInputError):  # that edition would have refused this file
                read_file(db, old, path, scratch, stage_rows)
                _keep_old_ids(db, plan, f"sheet_{number}")
    plan = plan.updated(resolved=sheets) if asks else plan
    union_sheets(db, plan, asks=asks)
    return plan, outcome


def _as_old_plans(
    sheet: ReadPlan, old_plans: Sequence[ReadPlan], *, is_reread: bool
) -> list[ReadPlan]:
    """How edition 1 would have read this sheet."""
    layout = ("source", "header_row", "row_width", "date_order", "decimal_mark")
    return [
        old.updated(**{name: getattr(sheet, name) for name in layout})
        for old in old_plans
        if old.headers == sheet.headers
        and (not is_reread or old.source.sheet == sheet.source.sheet)
    ]


def _keep_old_ids(db: Db, plan: ReadPlan, table: str) -> None:
    """A row without an id is known by its content, so reading more of it would make it new."""
    for ledger in ledgers_of(plan.target):
        is_known = f"stem(staged.identity) IN (SELECT left(row_id, 16) FROM ledger.{ledger})"
        db.execute(
            f"UPDATE {table} SET identity = staged.identity FROM staged "
            f"WHERE staged.source_row = {table}.source_row AND staged.kind = 'data' "
            f"AND staged.ledger = '{ledger}' AND {table}.ledger = '{ledger}' "
            f"AND {'true' if plan.replaces else is_known}"
        )
    db.execute("DROP TABLE temp.staged")


@contextmanager
def scratch_warehouse(
    home: Home, targets: Iterable[str], published: Path | None = None
) -> Iterator[Db]:
    """A database in memory with the tables that imports into `targets` use: the published ones,
    or else empty ones."""
    names = {name for target in targets for name in ledgers_of(target)}
    with tempfile.TemporaryDirectory(prefix="xfin-preview-") as spill, duckdb.connect() as db:
        db.execute("SET autoinstall_known_extensions = false; SET preserve_insertion_order = false")
        db.execute(f"SET memory_limit = {sql_text(home.settings.memory_limit)}")
        db.execute(f"SET temp_directory = {sql_text(spill)}")
        db.execute("CREATE SCHEMA ledger; CREATE SCHEMA stored; CREATE SCHEMA meta")
        stored, version = set(), 0
        if published:
            db.execute(f"ATTACH {sql_text(str(published))} AS published (READ_ONLY)")
            stored = stored_tables(db)
            version = fetch_value(db, "SELECT version FROM published.meta.format")
        for table in (*(ledgers()[name] for name in names), *IMPORT_TABLES):
            name = table.qualified_name
            if stored.isdisjoint([name, table.stored_name]):
                db.execute(table.ddl())
                continue
            rows = in_current_shape(name, f"published.{name}", version)
            db.execute(f"CREATE VIEW {name} AS FROM {rows}")
            if table.sparse:
                # The merge tells rows by `rowid`, which the rows of an upgrading query lack.
                hashed = f"SELECT (hash(row) >> 1)::BIGINT AS rowid, * FROM {rows} AS row"
                is_earlier = name in changed_since(version)
                rows = hashed if is_earlier else f"FROM published.{table.with_rowid}"
                db.execute(f"CREATE VIEW {table.with_rowid} AS {rows}")
        yield db
