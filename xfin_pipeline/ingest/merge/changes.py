"""Counting, writing and rolling back an import's change set."""

import json
from collections import Counter
from collections.abc import Sequence
from functools import partial

from xfin_pipeline.catalog.ledger import Ledger, LedgerKind, Style, ruined_sql
from xfin_pipeline.catalog.registry import ledgers
from xfin_pipeline.domain.money import ZERO
from xfin_pipeline.i18n import _
from xfin_pipeline.ingest.datasets import IMPORT_TABLES
from xfin_pipeline.ingest.merge.matching import match_rows
from xfin_pipeline.ingest.merge.pulled import ask_if_shrunk, count_pulled_rows
from xfin_pipeline.ingest.plan import ReadPlan
from xfin_pipeline.ingest.report import Change, Outcome, Rejection, fault_reasons
from xfin_pipeline.ingest.sql import any_of, listed, lookup
from xfin_pipeline.ingest.staging.staged import (
    FEE_OFFSET,
    ROW_NUMBER,
    row_name,
    source_file_sql,
    staged_columns,
)
from xfin_pipeline.ingest.targets import ledgers_of
from xfin_pipeline.stores.warehouse.query import Db, SqlFile, fetch_rows, fetch_value, has_rows
from xfin_pipeline.stores.warehouse.sparse import append_rows, store_columns
from xfin_pipeline.stores.warehouse.spec import sql_text

_sql = SqlFile(__package__, "changes")

_REJECTIONS_SHOWN = 5


def merge_staged(
    db: Db,
    plan: ReadPlan,
    outcome: Outcome,
    superseded: Sequence[str],
    file: str,
    import_id: str | None,
    *,
    asks: bool,
) -> None:
    """Count the changes into `outcome`, and with an `import_id` also write them.

    `superseded` are earlier imports of the same file. With `asks`, a question raises.
    """
    origin = {"file": source_file_sql(plan, file), "row_number": ROW_NUMBER}
    reason = lookup("fault[1]", fault_reasons())
    if plan.pull and plan.has(plan.spec.id_field):  # a database has no row numbers to look for
        reason = f"concat({reason}, ' (' || {plan.spec.id_field} || ')')"
    rejections = _sql("rejections", reason=reason, **origin)
    _count_staged(db, plan, outcome)
    if outcome.rows_rejected:
        first = f"{rejections} ORDER BY staged.source_row LIMIT {_REJECTIONS_SHOWN}"
        outcome.first_rejections = [Rejection(**row) for row in fetch_rows(db, first)]
    origin["import_id"] = sql_text(import_id or "")
    pulled = count_pulled_rows(db, plan) if asks and plan.pull else 0
    for ledger in ledgers_of(plan.target):
        spec = ledgers()[ledger]
        match_rows(db, plan, spec, superseded, asks=asks)
        _count_changes(db, plan, spec, outcome)
        if import_id:
            _write_ledger(db, plan, spec, origin)
    if pulled:
        ask_if_shrunk(plan, outcome, pulled)
    if import_id and plan.pull:
        db.execute(_sql("remove_retired_rejections", **origin))
    if import_id and (outcome.rows_rejected or outcome.rows_skipped):
        db.execute(_sql("write_unloaded_rows", rejections=rejections, **origin))


def roll_back(db: Db, import_id: str, target: str) -> None:
    """Leave its ledgers as they were before it. It must be the latest import of those ledgers."""
    name = sql_text(import_id)
    for ledger in ledgers_of(target):
        spec, sql = ledgers()[ledger], partial(_sql, ledger=ledger, import_id=name)
        db.execute(sql("remove_imported_rows"))
        shape = json.dumps(dict.fromkeys(spec.column_names, "VARCHAR"))
        append_rows(db, spec, sql("replaced_rows", shape=shape))
    db.execute(_sql("restore_rejections", import_id=name))
    for table in IMPORT_TABLES:
        db.execute(f"DELETE FROM {table.qualified_name} WHERE import_id = {name}")


def _count_staged(db: Db, plan: ReadPlan, outcome: Outcome) -> None:
    """Until the rows have been matched with the ledger's, all count as added."""
    fields, has_amount = plan.spec.fields, plan.spec.has_amount
    present = [fields[name] for name in staged_columns(db) if name in fields]
    query = _sql(
        "count_staged_rows",
        currency="currency" if has_amount else "NULL",
        amount="amount" if has_amount else "0",
        is_ruined=any_of(ruined_sql(one.name) for one in present if one.style is Style.IDENTIFIER),
    )
    rows: Counter[str] = Counter()
    ruined = 0
    for kind, ledger, currency, count, total, rounded in db.execute(query).fetchall():
        rows[kind] += count
        ruined += rounded if kind == "data" else 0
        if kind == "data" and has_amount:
            outcome.totals[currency] = outcome.totals.get(currency, ZERO) + total
            outcome.ledger_totals.setdefault(ledger, {})[currency] = total
    outcome.rows_read = rows.total()
    outcome.rows_added, outcome.rows_rejected = rows.pop("data", 0), rows.pop("rejected", 0)
    outcome.rows_skipped, outcome.skipped = rows.total(), dict(rows)
    outcome.warnings += _row_warnings(db, plan, outcome.rows_added, ruined)
    foreign = sorted(outcome.totals.keys() - {sheet.currency for sheet in plan.sheets})
    if foreign and not any(sheet.has("currency") for sheet in plan.sheets):
        text = _("The amounts' signs show {currencies}.", currencies=", ".join(foreign))
        outcome.proofs.append(text)


def _row_warnings(db: Db, plan: ReadPlan, loaded: int, ruined: int) -> list[str]:
    warnings = []
    if not loaded and not plan.is_partial_pull:
        warnings.append(_("No row was loaded from below the header."))
    if ruined:
        warnings.append(
            _(
                "Rows with a number that a spreadsheet has rounded, as in 2.611E+19: {count}. "
                "It is kept, but unusable for matching. Export that column again as text.",
                count=ruined,
            )
        )
    repeats = "SELECT count(*) - count(DISTINCT identity) FROM staged WHERE kind = 'data'"
    if plan.spec.kind is LedgerKind.LIST and (count := fetch_value(db, repeats)):
        warnings.append(_("Rows that repeat an earlier key: {count}. All are kept.", count=count))
    return warnings


def _count_changes(db: Db, plan: ReadPlan, spec: Ledger, outcome: Outcome) -> None:
    upserted = dict(db.execute("SELECT change, count(*) FROM upserts GROUP BY ALL").fetchall())
    outgoing = dict(db.execute("SELECT change, count(*) FROM outgoing GROUP BY ALL").fetchall())
    outcome.rows_updated += upserted.get("updated", 0)
    outcome.rows_unchanged += upserted.get("unchanged", 0)
    outcome.rows_added -= upserted.get("updated", 0) + upserted.get("unchanged", 0)
    outcome.rows_removed += outgoing.get("removed", 0)
    outcome.rows_settled += outgoing.get("settled", 0)
    if "updated" in upserted:
        fields = listed(
            f"{{'field': '{name}', 'before': held.{name}::TEXT, 'after': incoming.{name}::TEXT}}"
            for name in (*spec.fields, "extra")
        )
        query = _sql("list_changes", fields=fields, offset=FEE_OFFSET)
        outcome.changes += [Change(**row) for row in fetch_rows(db, query)]
    query = "SELECT count(*), min(source_row) FROM upserts WHERE is_another_document"
    ((count, row),) = db.execute(f"{query} AND change = 'added'").fetchall()
    if count:
        outcome.proofs.append(
            _(
                "Rows with a known id but another date, party or account, such as row {row}: "
                "{count}. They are other documents.",
                count=count,
                row=row_name(plan, row),
            )
        )


def _write_ledger(db: Db, plan: ReadPlan, spec: Ledger, origin: dict[str, str]) -> None:
    sql = partial(_sql, ledger=spec.name, **origin)
    if (plan.pages or plan.pull) and has_rows(db, "upserts WHERE change = 'unchanged'"):
        db.execute(sql("rewrite_unchanged_rows"))
    if has_rows(db, "outgoing"):
        as_text = listed(f"'{name}', {name}::VARCHAR" for name in spec.column_names)
        db.execute(sql("remove_outgoing_rows", columns=as_text))
        if plan.snapshot:
            store_columns(db, spec, ["settled_date"])
            db.execute(sql("settle_rows", snapshot=plan.snapshot))
    columns = [name for name in staged_columns(db) if name in spec.fields]
    columns += [key.name for key in spec.keys if key.source in columns]
    if "document_key" in spec.column_names:
        columns.append(sql("document_key", id=spec.id_field, party=spec.party_sql))
    append_rows(db, spec, sql("ledger_rows", columns=listed(columns)))
