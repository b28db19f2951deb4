"""Working out the change set between the staged rows and a ledger.

A row replaces another only if it is the same document. The result is three temporary tables:

    new_documents  where each new document of several lines starts, which numbers its lines
    upserts        the line number and the change of the staged rows that this does not cover
    outgoing       the ledger's rows that are updated, removed or settled
"""

import json
import re
from collections.abc import Callable, Sequence
from functools import partial

from xfin_pipeline.catalog.ledger import Ledger, LedgerKind
from xfin_pipeline.catalog.words import plain_word
from xfin_pipeline.domain.errors import InvalidInputError
from xfin_pipeline.i18n import _
from xfin_pipeline.ingest.plan import ReadPlan
from xfin_pipeline.ingest.questions import ask
from xfin_pipeline.ingest.sql import listed, text_list
from xfin_pipeline.ingest.staging.staged import (
    VOID_KINDS,
    first_row,
    row_name,
    staged_columns,
)
from xfin_pipeline.stores.warehouse.query import Db, SqlFile, fetch_rows, has_rows
from xfin_pipeline.stores.warehouse.spec import Kind, sql_text

_sql = SqlFile(__package__, "matching")

_KNOWN_ROWS = "known_rows"
_RUNNING_NUMBERS = {"序号", "行号", "no", "row", "index", "column1", "unnamed0", ""}
_OF_THE_EXPORT = re.compile("导出|打印|更新|修改|账龄|逾期|export|print|updated|modified|days|age$")


def match_rows(
    db: Db, plan: ReadPlan, spec: Ledger, superseded: Sequence[str], *, asks: bool
) -> None:
    """Fill the change set. `superseded` are earlier imports of the same file."""
    sql = partial(
        _sql,
        ledger=spec.name,
        traits=_traits_sql(plan, spec),
        document_id=spec.id_sql,
        document_key="document_key" if "document_key" in spec.column_names else "NULL::VARCHAR",
        pages=f"SELECT import_id FROM meta.imports WHERE storage_key IN {text_list(plan.pages)}",
    )
    _define_view(db, "incoming", spec, "kind = 'data'")
    db.execute(sql("define_held_rows"))
    is_empty = not has_rows(db, "held")
    has_bills = spec.kind is LedgerKind.DOCUMENTS and "invoice_no" in staged_columns(db)
    if plan.edition > 1 and has_bills and not is_empty:
        _adopt_corrected_rows(db, sql)
    db.execute(sql("start_change_set"))
    has_known_rows = not is_empty and _locate_known_rows(db, sql, "incoming")
    is_new = "identity NOT IN (SELECT identity FROM located)" if has_known_rows else "true"
    db.execute(sql("find_new_documents", is_new=is_new, day=spec.date_field or "NULL"))
    if has_rows(db, "new_documents WHERE first_row IS NULL"):
        db.execute(sql("number_scattered_lines", tells_years_apart=plan.edition > 1))
    if has_known_rows and plan.edition > 1 and not (plan.pages or plan.pull):
        db.execute(sql("pair_repeated_documents"))
    gone = []
    if has_known_rows and has_rows(db, "located"):
        db.execute(sql("fetch_known_rows"))
        if plan.edition == 1:
            db.execute(sql("first_edition_replaced_rows"))
            other = "is_another_document"
            db.execute(sql("pair_known_lines", pairing=other, is_other=other))
        else:
            _pair_documents(db, plan, spec, sql, asks=asks and not superseded)
        db.execute(sql("add_updated_rows"))
        gone.append(sql("dropped_lines"))
    if superseded:
        gone.append(f"FROM held WHERE import_id IN {text_list(superseded)}")
    if not is_empty:
        gone += _voided_rows(db, plan, spec, sql)
    for rows in gone:
        db.execute(sql("add_outgoing", rows=rows, change="removed"))
    if plan.pull:
        db.execute(sql("follow_source"))
    if plan.snapshot:
        db.execute(sql("add_outgoing", rows=_settled_rows(db, plan, sql), change="settled"))


def _locate(db: Db, sql: Callable[..., str], key: str, keys: str) -> bool:
    """Fill `located` with the ledger's rows whose `key` is among `keys`. False if none is."""
    db.execute(sql("locate_rows", key=key, keys=keys))
    return has_rows(db, "located")


def _adopt_corrected_rows(db: Db, sql: Callable[..., str]) -> None:
    if _locate(db, sql, "invoice_key", "SELECT invoice_key FROM incoming WHERE NOT has_id"):
        db.execute(sql("adopt_corrected_rows"))


def _locate_known_rows(db: Db, sql: Callable[..., str], view: str) -> bool:
    return _locate(db, sql, "substring(row_id, 1, 16)", f"SELECT stem(identity) FROM {view}")


def _voided_rows(db: Db, plan: ReadPlan, spec: Ledger, sql: Callable[..., str]) -> list[str]:
    """Queries for the rows that this file shows as cancelled or reversed, and their dependants."""
    if plan.edition == 1:
        return [sql("first_edition_closed_rows")] if plan.has("state") else []
    if not first_row(db, is_void := f"kind IN {VOID_KINDS}"):
        return []
    _define_view(db, "void_rows", spec, is_void)
    queries = []
    if _locate_known_rows(db, sql, "void_rows"):
        db.execute(sql("fetch_known_rows"))
        queries.append(sql("closed_rows", is_statement=plan.is_statement))
    if spec.kind is LedgerKind.DOCUMENTS:
        queries.append(sql("voided_invoices"))
    if spec.kind is LedgerKind.CASH and "fee" in staged_columns(db):
        queries.append(sql("orphaned_fees", day=spec.date_field))
    if plan.is_statement and "doc_id" in staged_columns(db):
        queries.append(sql("orphaned_refunds"))
    return queries


def _define_view(db: Db, name: str, spec: Ledger, where: str) -> None:
    """Some of the staged rows, with all of the ledger's fields and keys."""
    present = staged_columns(db)
    absent = [f"NULL::{c.kind} AS {c.name}" for c in spec.fields.values() if c.name not in present]
    keys = [f"{k.sql if k.source in present else 'NULL::VARCHAR'} AS {k.name}" for k in spec.keys]
    rows = f"SELECT *, {listed(absent)} FROM staged WHERE {where} AND ledger = '{spec.name}'"
    db.execute(f"CREATE OR REPLACE TEMP VIEW {name} AS SELECT *, {listed(keys)} FROM ({rows})")


def _traits_sql(plan: ReadPlan, spec: Ledger) -> str:
    """What is compared between a file's row and the ledger's. These hashes are never stored."""
    fields = spec.fields
    stable = [name for name, target in fields.items() if not target.volatile]
    of_line = [n for n in stable if fields[n].kind is not Kind.MONEY and not fields[n].of_document]
    # Accounts are masked in many ways, but all show their last digits.
    digits = "right(regexp_replace(own_account, '[^0-9]', '', 'g'), 4)"
    account = f"if(strlen({digits}) = 4, {digits}, plain_word(own_account))"
    traits = {
        "day": spec.date_field or "NULL::DATE",
        "party": f"({spec.party_sql})::VARCHAR",
        "account": account if "own_account" in fields else "NULL::VARCHAR",
        "clock": "time_of_day" if "time_of_day" in fields else "NULL::VARCHAR",
        "money": "amount" if spec.has_amount else "0",
        "number": spec.id_field or "NULL::VARCHAR",
        "shape": f"hash({listed(of_line) or 0})",
        "content": f"hash({listed(stable)})",
        "everything": f"hash({listed(fields)}, {_stable_extra_sql(plan)})",
        "remarks": _stable_extra_sql(plan, only_remarks=True),
    }
    return listed(f"{sql} AS {name}" for name, sql in traits.items())


def _stable_extra_sql(plan: ReadPlan, *, only_remarks: bool = False) -> str:
    """`extra` without the columns that change from export to export."""
    volatile: dict[str, None] = {}
    for sheet in plan.sheets:
        # A memo is read, but it still tells two rows apart that are otherwise equal.
        read = [columns for name, columns in sheet.columns.items() if name != "memo"]
        for column, header in enumerate(sheet.headers):
            is_no_remark = _OF_THE_EXPORT.search(plain_word(header)) or [column] in read
            if plain_word(header) in _RUNNING_NUMBERS or (only_remarks and is_no_remark):
                volatile[header] = None
    if not volatile:
        return "extra::VARCHAR"
    patched = f"json_merge_patch(extra::JSON, {sql_text(json.dumps(volatile))})"
    return f"nullif({patched}::VARCHAR, '{{}}')"


def _pair_documents(
    db: Db, plan: ReadPlan, spec: Ledger, sql: Callable[..., str], *, asks: bool
) -> None:
    # A claim's lines may have different days. Another day makes another invoice or payment.
    period = "year(day)" if spec.kind is LedgerKind.APPROVAL else "day"
    answer = plan.answers.get(_KNOWN_ROWS)

    def pair(*, tells_remarks_apart: bool) -> None:
        query = sql(
            "match_documents",
            period=period,
            within_a_year=_within_a_year_sql(plan),
            is_cash=spec.kind is LedgerKind.CASH,
            has_lines=spec.kind is not LedgerKind.LIST,
            tells_remarks_apart=tells_remarks_apart,
        )
        db.execute(query)
        replacing = "'same', 'unsure'" if answer == "replace" else "'same'"
        db.execute(sql("find_replaced_rows", replacing=replacing, period=period))
        db.execute("DELETE FROM upserts WHERE source_row IN (SELECT source_row FROM arriving)")
        db.execute(sql("pair_known_lines", pairing="document", is_other="new.is_other"))

    pair(tells_remarks_apart=False)
    unsure = "SELECT first_row, number FROM verdicts WHERE verdict = 'unsure' ORDER BY ALL LIMIT 1"
    for row, number in db.execute(unsure).fetchall() if asks else ():
        text = _(
            "Row {row} has the number {number} of a document in the ledger, but differs from it. "
            "It may correct that document, continue it, or be another.",
            row=row_name(plan, row),
            number=number,
        )
        _ask_about_known_rows(plan, text)
    lacks = "incoming.invoice_key IS NULL" if "invoice_no" in spec.fields else "true"
    (seen,) = fetch_rows(db, sql("count_lookalike_rows", lacks_invoice_no=lacks))
    # Where other rows are found as they were, the exports overlap, and these have been edited.
    if seen["conflicting"] and seen["conflicting"] == seen["paired"]:
        if asks and not seen["is_page"]:
            text = _(
                "Row {row} has no id, and equals a row in the ledger but for a column that is not "
                "read. It may correct that row, or be another.",
                row=row_name(plan, seen["example"]),
            )
            _ask_about_known_rows(plan, text)
        if answer == "add" or seen["is_page"]:
            pair(tells_remarks_apart=True)


def _within_a_year_sql(plan: ReadPlan) -> str:
    """The verdict on a short number and the same party, on another day of the same year."""
    if plan.is_statement:
        return "'other'"
    if plan.spec.kind is LedgerKind.CASH:  # vouchers are numbered anew each month
        return "CASE WHEN gap >= 28 THEN 'other' WHEN is_other_total THEN 'unsure' ELSE 'same' END"
    if plan.spec.kind is LedgerKind.DOCUMENTS:
        return "if(gap >= 28, 'unsure', 'same')"
    return "if(gap >= 28 AND is_other_total, 'unsure', 'same')"


def _ask_about_known_rows(plan: ReadPlan, text: str) -> None:
    choices = {"replace": _("such rows replace the ledger's"), "add": _("keep both")}
    ask(plan.answers, _KNOWN_ROWS, text, choices)


def _settled_rows(db: Db, plan: ReadPlan, sql: Callable[..., str]) -> str:
    if row := first_row(db, "kind = 'rejected' AND NOT has_id"):
        raise InvalidInputError(
            _(
                "Row {row} cannot be read and has no document number, so --snapshot would settle "
                "its document wrongly. Mend that row; --dry-run without --snapshot says how.",
                row=row_name(plan, row),
            )
        )
    entities = sql_text(plan.constants.get("entity", ""))
    if "entity" in plan.columns:
        entities = "SELECT coalesce(entity, '') FROM incoming"
    return sql("settled_rows", snapshot=plan.snapshot, entities=entities)
