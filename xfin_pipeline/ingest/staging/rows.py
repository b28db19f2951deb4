"""Staging one table as its plan says: every row typed, classified, signed and identified."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

import duckdb

from xfin_pipeline.catalog.ledger import LedgerKind
from xfin_pipeline.catalog.words import plain_word
from xfin_pipeline.domain.errors import InvalidInputError
from xfin_pipeline.i18n import _
from xfin_pipeline.ingest.plan import ReadPlan
from xfin_pipeline.ingest.source import SourceRows
from xfin_pipeline.ingest.sql import any_of, clean_text, first_of, listed, text_list
from xfin_pipeline.ingest.staging.fields import FieldSql, fault_sql
from xfin_pipeline.ingest.staging.profile import profile_all, profile_head
from xfin_pipeline.ingest.staging.staged import first_row
from xfin_pipeline.ingest.statements.direction import is_reversal_sql, split_sql
from xfin_pipeline.stores.warehouse.query import Db, SqlFile
from xfin_pipeline.stores.warehouse.spec import Kind, sql_text

_sql = SqlFile(__package__, "staging")

_REMARK = r"(?i)^[#*]|^(注|备注|说明|notes?\b)|：|: |:$"
_SKIPPED = {
    LedgerKind.DOCUMENTS: "WHEN state = 'void' OR doc_type = 'not_billed' THEN 'closed' "
    "WHEN state = 'reversed' AND amount >= 0 AND NOT is_negated THEN 'reversed'",
    LedgerKind.CASH: "WHEN state = 'not_moved' THEN 'closed' "
    "WHEN state IN ('reversed', 'refund') AND amount >= 0 AND NOT is_negated THEN 'reversed'",
}
# Unmapped columns are no part of a row's content, since exports add and change them freely.
# A reference is the exception: two rows with different ones are two transactions.
_REFERENCE = re.compile(
    r"(流水号|单号|凭证号|凭证编号|日志号|reference|ref|transaction(no|num|number|id))$"
)
_BALANCE = re.compile("余额|balance")


def stage_rows(db: Db, plan: ReadPlan, rows: SourceRows) -> ReadPlan:
    """Fill `staged`. Returns the plan with the date order, decimal mark and words that it used."""
    profile = profile_head(db, plan, rows) if rows.is_large else None
    if profile:
        _fill_staged(db, FieldSql(plan, profile), rows)
    if not profile or first_row(db, "has_unread_cell"):
        profile = profile_all(db, plan, rows)
        _fill_staged(db, FieldSql(plan, profile), rows)
    if plan.spec.has_amount and first_row(db, "total_hint IS NOT NULL"):
        party = first_of(filter(plan.has, plan.spec.party_fields))
        db.execute(_sql("mark_subtotals", party=party))
        db.execute(_sql("mark_closing_total", party=party))
    if row := first_row(db, "kind = 'other_table'"):
        raise InvalidInputError(
            _(
                "Row {row} starts another table, with its columns in another order. "
                "Save each table as a file of its own.",
                row=row,
            )
        )
    plan = plan.updated(date_order=profile.date_order, decimal_mark=profile.decimal_mark)
    return plan.with_meaning(words=profile.words)


def _fill_staged(db: Db, fields: FieldSql, rows: SourceRows) -> None:
    plan, spec = fields.plan, fields.plan.spec
    kept = _kept_fields(fields)
    working = ["written", "is_reversal"] if plan.edition > 1 and spec.has_amount else []
    working += ["written_paid"] if plan.has("paid_amount") else []
    query = partial(
        _sql,
        "stage_rows",
        cells=rows.select(plan.cells),
        values=listed(fields.values()),
        joins=" ".join(fields.joins()),
        is_tidy=" AND ".join(f"{cell}_is_tidy" for cell in plan.cells),
        untidy_cells=listed(f"if({cell}_is_tidy, NULL, {cell})" for cell in plan.cells),
        all_cells=listed(plan.cells),
        has_unread_cell=fields.has_unread_cell() if fields.profile.is_partial else "false",
        **_row_tests(fields),
        defaults=listed(fields.defaults()),
        signed=split_sql(db, fields) if plan.is_statement else _signed_sql(fields),
        keys=listed(f"{key.sql} AS {key.name}" for key in spec.keys if key.name in spec.id_sql),
        fault=fault_sql(fields),
        document_id=spec.id_sql,
        content=_content_sql(plan, kept),
        extra=listed(_extra_members(plan)),
        kept=listed([*kept, *working]),
    )
    with _joins_as_written(db):
        db.execute(query(continued="FROM classified"))
        # Filling in continuation lines takes a sort, which only the files that have them pay for.
        if first_row(db, "kind = 'continued'"):
            db.execute(query(continued=_continued_sql(fields)))


@contextmanager
def _joins_as_written(db: Db) -> Iterator[None]:
    """DuckDB takes a stream to have one row, and would put the whole file in a hash table."""
    db.execute("SET disabled_optimizers = 'build_side_probe_side'")
    try:
        yield
    finally:
        with suppress(duckdb.Error):  # after a full disk, it would hide the cause
            db.execute("RESET disabled_optimizers")


def _kept_fields(fields: FieldSql) -> list[str]:
    """The fields that this file can fill. The others would only take up room, as keys would."""
    plan = fields.plan
    given = {*plan.given, "amount", plan.spec.date_field}
    if plan.edition > 1:
        given |= {"paid_amount"} if given & {"state", "balance"} else set()
        given |= {"time_of_day"} if plan.meaning.has_times else set()
        given |= {"flow"} if plan.is_statement or fields.sides("amount") else set()
        given |= {"counterparty", "bank_account", "own_account"} if "payer" in given else set()
    return [name for name, target in plan.spec.fields.items() if name in given or target.required]


def _row_tests(fields: FieldSql) -> dict[str, object]:
    """What tells data from repeated headers, totals, notes and continuation lines."""
    plan, spec = fields.plan, fields.plan.spec
    money, number = fields.mapped(Kind.MONEY), spec.id_field or "NULL::VARCHAR"
    parties = list(filter(plan.has, spec.party_fields))
    # A statement's fees and interest have no party, and in a file without one no row has.
    names_parties = parties and not plan.is_statement
    words = [name for name in fields.mapped(Kind.TEXT, Kind.DATE) if name != "currency"]
    wordless = [f"NOT has_letters(c{column})" for column in plan.unmapped]
    return {
        "has_layout": not plan.pull,  # every row of a database is data
        "is_dated": any_of(f"{name} IS NOT NULL" for name in fields.mapped(Kind.DATE)),
        "is_priced": any_of(f"{name} IS NOT NULL" for name in money),
        "continues_document": _continues_document(fields),
        "has_only_numbers": " AND ".join([fields.is_blank(*words), *wordless]),
        "has_no_party": f"{first_of(parties)} IS NULL" if names_parties else "NOT is_dated",
        "header_keys": text_list(plain_word(label) for labels in plan.labels for label in labels),
        "has_moved_header": _has_moved_header(plan),
        "naming_cells": listed(["c0", number, *parties]),
        "names_document": f"{number} IS NOT NULL AND {first_of(parties)} IS NOT NULL",
        "most_total_words": 3 if money else 1,
        "parties": listed(f"coalesce({name}, chr(0))" for name in parties),
        "is_note": _is_note(fields)
        if money
        else _sql("is_note_in_list", id=number, remark=_REMARK),
    }


def _continues_document(fields: FieldSql) -> str:
    plan, spec = fields.plan, fields.plan.spec
    opening = [name for name in (spec.date_field, *spec.party_fields) if name and plan.has(name)]
    if not (opening and plan.has(spec.id_field) and spec.fields[spec.id_field].of_document):
        return "false"
    return (
        f"({' AND '.join(f'{name} IS NULL' for name in opening)} AND {fields.is_blank(*opening)})"
    )


def _continued_sql(fields: FieldSql) -> str:
    spec = fields.plan.spec
    names = [name for name in fields.plan.columns if spec.fields[name].of_document]
    inherited = listed(
        f"coalesce({name}, if(follows AND {fields.is_blank(name)}, first_line.{name}, NULL)) "
        f"AS {name}"
        for name in names
    )
    return _sql("continue_documents", id=spec.id_field, fields=listed(names), inherited=inherited)


def _is_note(fields: FieldSql) -> str:
    """A row without a date or an amount is a note if it is sparse or reads like one."""
    figures = fields.mapped(Kind.DATE, Kind.MONEY)
    is_data = [
        rf"regexp_full_match(coalesce({fields.cell(name)}, ''), '[^A-Za-z一-龥]*\d[^A-Za-z一-龥]*')"
        for name in fields.mapped(Kind.MONEY)
    ]
    if fields.plan.edition > 1:
        is_data += [f"is_error({fields.cell(name)})" for name in figures]
    return (
        f"NOT {any_of(is_data)} AND (len(texts) = 1 OR regexp_matches(texts[1], '{_REMARK}') "
        f"OR (len(texts) = 2 AND {fields.is_blank(*figures)}))"
    )


def _has_moved_header(plan: ReadPlan) -> str:
    """A later header that has the needed columns in other places starts another table."""
    present, moved = [], []
    for name, (column, *_others) in plan.content_columns.items():
        keys = text_list(map(plain_word, plan.labels[column] if column < len(plan.labels) else []))
        is_present = f"list_has_any(text_keys, {keys})"
        moved.append(f"({is_present} AND coalesce(cell_keys[{column + 1}], '') NOT IN {keys})")
        if plan.spec.fields[name].required:
            present.append(is_present)
    return " AND ".join([*present, any_of(moved)])


def _signed_sql(fields: FieldSql) -> str:
    """A query over `completed` that gives each row its ledger and sign, or skips it."""
    plan, spec, meaning = fields.plan, fields.plan.spec, fields.plan.meaning
    if plan.edition == 1 or not spec.has_amount:
        return f"SELECT *, '{plan.target}' AS ledger FROM completed"
    gross = "amount"
    if "home_amount" in plan.given:  # a foreign amount is often left blank in the home's currency
        gross = f"if(currency = '{plan.currency}' AND coalesce(amount, 0) = 0, home_amount, amount)"
    if meaning.adds_tax:
        gross = f"({gross} + coalesce(tax_amount, 0))::{Kind.MONEY}"
    negated = ["true"] if meaning.flips_signs else []
    if "doc_type" in plan.given:
        document = f"coalesce({spec.id_field or 'NULL'}, source_row::VARCHAR), doc_type, kind"
        negated.append(f"doc_type = 'credit' AND sum(amount) OVER (PARTITION BY {document}) > 0")
    if meaning.credit_side:
        negated.append(f"flow = '{meaning.credit_side}' AND amount > 0")
    return _sql(
        "sign_rows",
        ledger=plan.target,
        gross=gross,
        is_negated=any_of(negated),
        skipped=_SKIPPED.get(spec.kind, ""),
        paid_columns=_sql("paid_columns") if spec.kind is LedgerKind.DOCUMENTS else "",
        paid="paid_amount" if "paid_amount" in plan.given else "NULL",
        is_reversal=is_reversal_sql(plan) if "state" in plan.given else "false",
    )


def _content_sql(plan: ReadPlan, present: list[str]) -> str:
    """What a row without an id is known by. An empty field leaves no trace in it, so adding a
    column to a spec changes no row's id."""
    fields = plan.ledger.fields
    parts = [
        f"'{name}=' || {name}"
        for name in sorted(present)
        if name in fields and not fields[name].volatile
    ]
    for key, column in sorted((plain_word(plan.headers[i]), i) for i in plan.unmapped):
        if _REFERENCE.search(key):
            parts.append(f"plain_word(cell_text(c{column}))")
        elif plan.is_statement and _BALANCE.search(key):
            parts.append(f"try_cast(replace(c{column}, ',', '') AS DECIMAL(18, 2))")
    return f"concat_ws(chr(31), {listed(parts)})"


def _extra_members(plan: ReadPlan) -> list[str]:
    """The members of the JSON object `extra`. One for an empty cell is null, and so left out."""

    def member(name: str, text: str) -> str:
        key = sql_text(json.dumps(name, ensure_ascii=False) + ":")
        return f"{key} || to_json({text})::VARCHAR"

    # Rows are compared by this text, so a statement's state stays last, as stored rows have it.
    last = plan.columns.get("state", []) if plan.is_statement else []
    members = [
        member(plan.headers[at], clean_text(f"c{at}"))
        for at in sorted(plan.unmapped, key=last.__contains__)
    ]
    for name, columns in plan.content_columns.items():
        if plan.spec.fields[name].vocabulary and plan.spec.fields[name].volatile:
            members += [  # an optional word that was not understood
                f"CASE WHEN {name} IS NULL AND NOT is_placeholder(c{at}) "
                f"THEN {member(plan.headers[at], clean_text(f'c{at}'))} END"
                for at in columns
            ]
    return [*members, member(f"column {len(plan.headers) + 1}", "cell_text(surplus)")]
