"""What merging a pull adds: the source says which rows it replaces, so nothing is guessed.

The temporary table `earlier_pulls` has the imports of the same source, and `retired` those of their
rows that this pull replaces or removes. Their other rows are still at the source, and stay.
"""

from pathlib import Path

from xfin_pipeline.domain.errors import ConflictError
from xfin_pipeline.i18n import _
from xfin_pipeline.ingest.databases.mirror import retired_rows_sql
from xfin_pipeline.ingest.plan import ReadPlan
from xfin_pipeline.ingest.questions import ask
from xfin_pipeline.ingest.report import Outcome
from xfin_pipeline.ingest.targets import ledgers_of
from xfin_pipeline.stores.warehouse.query import Db, fetch_value

_MANY_ROWS = 10
_PULLS = "FROM meta.imports WHERE source_file = ? AND ledger = ?"


def find_pulled_rows(db: Db, plan: ReadPlan, path: Path) -> None:
    """Fill `earlier_pulls` and `retired`, which are empty for a file, and `retired_rejections`."""
    db.execute(
        "CREATE OR REPLACE TEMP TABLE earlier_pulls (import_id TEXT); CREATE OR REPLACE TEMP TABLE "
        "retired (ledger TEXT, row_position BIGINT, import_id TEXT, row_id TEXT)"
    )
    if not plan.pull:
        return
    db.execute(
        f"INSERT INTO earlier_pulls SELECT import_id {_PULLS}", [plan.pull.file_name, plan.target]
    )
    is_retired = "import_id IN (FROM earlier_pulls)"
    if plan.pull.follows:
        is_retired += f" AND (import_id, source_row) IN ({retired_rows_sql([path])})"
    rejections = f"FROM ledger.rejected_rows WHERE {is_retired}"
    db.execute(f"CREATE OR REPLACE TEMP TABLE retired_rejections AS {rejections}")
    for ledger in ledgers_of(plan.target):
        rows = f"SELECT '{ledger}', rowid, import_id, row_id FROM stored.{ledger}_with_rowid"
        db.execute(f"INSERT INTO retired {rows} WHERE {is_retired}")


def count_pulled_rows(db: Db, plan: ReadPlan) -> int:
    """How many rows the ledgers have from the source's earlier pulls."""
    query = "SELECT count(*) FROM ledger.{} SEMI JOIN earlier_pulls USING (import_id)"
    return sum(fetch_value(db, query.format(ledger)) for ledger in ledgers_of(plan.target))


def require_last_pull(db: Db, plan: ReadPlan) -> None:
    """A pull of changes fits only the pull that it was compared with."""
    if plan.pull and plan.pull.follows:
        query = f"SELECT arg_max(import_id, position) {_PULLS}"
        if fetch_value(db, query, [plan.pull.file_name, plan.target]) != plan.pull.follows:
            raise ConflictError(_("The pull before this one was refused or undone. Pull again."))


def ask_if_shrunk(plan: ReadPlan, outcome: Outcome, held: int) -> None:
    """A source that has lost much may be in the middle of a reload, or be the wrong database."""
    lost = min(outcome.rows_removed - outcome.rows_added, held)
    if lost > held / 2 or lost > max(held / 5, _MANY_ROWS):
        text = _(
            "The ledger would lose {lost:,} of the {held:,} rows that it has from this source.",
            lost=lost,
            held=held,
        )
        ask(plan.answers, "shrunk", text, {"accept": _("take them out of the ledger")})
