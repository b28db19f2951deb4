"""The warehouse's format version, and the steps that lead from each version to the next.

A step is a query. So one step serves the writer, which stores its rows; a reader of an earlier
generation, which sees them through a view; and the kept history, which may be earlier too.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import duckdb

from xfin_pipeline.settings import Home
from xfin_pipeline.stores.faults import DamagedWarehouseError
from xfin_pipeline.stores.state.migrate import newer_home_error
from xfin_pipeline.stores.warehouse.query import Db, fetch_value
from xfin_pipeline.stores.warehouse.sparse import append_rows
from xfin_pipeline.stores.warehouse.spec import Column, Kind, TableSpec


@dataclass(frozen=True)
class Step:
    name: str
    table: str  # with its schema
    query: str  # its rows in the new shape, from `{earlier}`; for a new table, its empty columns


def new_table(table: str, **columns: str) -> Step:
    """The step that adds `table`. Each keyword is a `Kind`, with the names of its columns."""
    nulls = (
        f"NULL::{Kind[kind.upper()]} AS {name}"
        for kind, names in columns.items()
        for name in names.split()
    )
    return Step(table.partition(".")[2], table, f"SELECT {', '.join(nulls)} LIMIT 0")


# Only ever append: a warehouse of version N has had the first N - 1 steps.
STEPS: list[Step] = [
    Step(
        "finding_rows_have_amounts",
        "risk.finding_rows",
        "SELECT *, NULL::DECIMAL(38, 2) AS amount_seen FROM {earlier}",
    ),
    Step(
        "figures_name_missing_ledgers",
        "reports.daily_statistics",
        "SELECT *, NULL::JSON AS not_imported FROM {earlier}",
    ),
    Step(
        "readings_name_what_they_reverse",
        "ledger.invoice_readings",
        "SELECT *, NULL::VARCHAR AS reverses_code, NULL::VARCHAR AS reverses_number FROM {earlier}",
    ),
    Step(
        "invoice_reversals",
        "ledger.invoice_reversals",
        "SELECT * FROM (VALUES ('', '', NULL::DATE, '', '', NULL::DECIMAL(38, 2), '', '', '', '')) "
        "AS reversals (row_id, invoice_no, issue_date, direction, seller_key, amount, currency, "
        "reverses_code, reverses_number, reverses_key) LIMIT 0",
    ),
    *(
        Step(f"{ledger}_have_times", f"ledger.{ledger}", f"SELECT *, {columns} FROM {{earlier}}")
        for ledgers, columns in {
            "claims filings": "NULL::VARCHAR AS time_of_day",
            "receivables payables": "NULL::DECIMAL(18,2) AS paid_amount, NULL::TEXT AS time_of_day",
            "receipts payments": "NULL::VARCHAR AS own_account, NULL::VARCHAR AS time_of_day",
        }.items()
        for ledger in ledgers.split()
    ),
    *(
        Step(
            f"{ledger}_have_memos",
            f"ledger.{ledger}",
            "SELECT *, NULL::TEXT AS memo, NULL::DECIMAL(18, 2) AS balance FROM {earlier}",
        )
        for ledger in ("receipts", "payments")
    ),
    new_table(
        "ledger.rates",
        text="currency row_id import_id source_file entity",
        date="rate_date",
        rate="rate",
        count="source_row",
        json="extra",
    ),
    *(
        Step(name, table, f"SELECT *, {columns} FROM {{earlier}}")
        for name, table, columns in (
            (
                "items_have_marks",
                "reports.open_items",
                "false AS is_internal, NULL::DECIMAL(38, 2) AS shortfall",
            ),
            ("ageing_has_entities", "reports.ageing", "NULL::TEXT AS entity, false AS is_internal"),
            (
                "findings_are_converted",
                "risk.findings",
                "NULL::DECIMAL(38, 2) AS home_amount_at_risk, NULL::TEXT AS rate_source",
            ),
        )
    ),
    new_table("meta.books", text="signature"),
    new_table(
        "reports.parties", text="name name_key core party_key party joined_by", flag="is_internal"
    ),
    new_table(
        "reports.cash",
        text="row_id ledger entity counterparty counterparty_key currency kind doc_id invoice_no "
        "applies_to memo own_account book_row_id bank_row_id",
        date="paid_date book_date bank_date follows_statement_of",
        total="amount book_amount bank_amount book_carried bank_carried",
    ),
    new_table(
        "reports.items",
        text="ledger entity counterparty counterparty_key currency row_id "
        "document_key doc_id invoice_no",
        date="issue_date due_date settled_date",
        total="amount paid_amount",
        flag="is_cash is_internal",
    ),
    new_table(
        "reports.allocations",
        text="ledger entity currency counterparty counterparty_key "
        "document_row_id source_row_id method",
        date="applied_on",
        total="amount shortfall",
        flag="is_reflected",
    ),
    new_table(
        "reports.item_balances",
        text="row_id",
        date="from_day until_day",
        total="open_amount shortfall",
    ),
    new_table(
        "reports.bank_reconciliation",
        text="entity own_account currency",
        date="as_of",
        total="bank_balance book_balance received_in_books_only paid_in_books_only "
        "received_at_bank_only paid_at_bank_only adjusted_balance unexplained",
    ),
    new_table(
        "reports.entity_statistics",
        text="entity currency",
        date="stat_date",
        count="claim_count filing_count",
        total="claim_amount filing_amount receivable_new_amount receivable_overdue_amount "
        "payable_open_amount payable_overdue_amount",
        json="not_imported",
    ),
    new_table(
        "reports.restatements",
        text="figure currency",
        date="restated_on stat_date reported_on",
        total="was is_now",
    ),
    new_table(
        "reports.open_items_history",
        text="ledger entity counterparty counterparty_key currency row_id "
        "document_key doc_id invoice_no bucket",
        date="as_of issue_date due_date",
        total="amount open_amount shortfall",
        count="days_overdue",
        flag="is_internal",
    ),
    new_table("meta.definitions", text="file error signature", time="succeeded_at"),
    new_table(
        "analysis.claims",
        text="claim_id employee_id employee_name department grade category city seat_class "
        "merchant invoice_code invoice_no currency status approver description "
        "time_of_day row_id import_id source_file entity document_key manager_id "
        "manager_name highest_level risk_types finding_ids",
        date="submitted_date expense_date left_date",
        quantity="nights days persons km hours meals",
        money="amount",
        count="source_row finding_count open_finding_count confirmed_finding_count",
        json="extra",
        flag="is_counted is_on_staff_list",
    ),
    new_table(
        "analysis.documents",
        text="ledger entity counterparty counterparty_key currency row_id document_key doc_id "
        "invoice_no cash_row_ids",
        flag="is_internal is_guessed",
        date="issue_date due_date first_paid_date last_paid_date",
        total="amount cash_amount credit_amount written_off_amount otherwise_settled_amount "
        "open_amount",
        count="cash_count",
    ),
    new_table(
        "analysis.daily_figures",
        date="stat_date",
        text="entity currency figure ledger",
        flag="is_balance",
        total="value",
    ),
    *(
        Step(
            f"{schema}_claims_have_miles",
            f"{schema}.claims",
            "SELECT *, NULL::DECIMAL(12, 2) AS miles FROM {earlier}",
        )
        for schema in ("ledger", "analysis")
    ),
    new_table("meta.stamps", text="name stamp"),
    new_table("meta.changes", count="number sign", text="ledger", json="content"),
    new_table(
        "meta.cursors", text="step release", count="number", date="as_of", json="row_counts notes"
    ),
    *(
        Step(f"{ledger}_are_sparse", f"ledger.{ledger}", "FROM {earlier}")
        for ledger in (
            *("claims", "filings", "invoices", "employees", "rates"),
            *("receivables", "payables", "receipts", "payments"),
        )
    ),
    Step("books_have_parties", "meta.books", "SELECT *, NULL::TEXT AS party_key FROM {earlier}"),
    new_table(
        "meta.worklist",
        text="row_id ledger entity counterparty counterparty_key currency invoice_no memo "
        "book_row_id bank_row_id type status kind number",
        date="due_date date open_since",
        total="amount open_amount guessed_amount paid_amount free",
        flag="can_settle",
    ),
]

FORMAT = TableSpec(
    "meta",
    "format",
    "One row: the version of the warehouse's layout.",
    (Column("version", Kind.COUNT, "Rises when a table changes shape.", required=True),),
)


def current_version() -> int:
    return len(STEPS) + 1


def stamp_format(db: Db) -> None:
    db.execute(FORMAT.ddl())
    db.execute("INSERT INTO meta.format VALUES (?)", [current_version()])


def stored_version(home: Home, db: Db) -> int:
    """Refuses a version that is newer than ours."""
    try:
        version = int(fetch_value(db, "SELECT version FROM meta.format"))
    except duckdb.CatalogException as error:  # some other database lies in its place
        raise DamagedWarehouseError from error
    if version > current_version():
        raise newer_home_error(home)
    return version


def stored_tables(db: Db) -> set[str]:
    query = "SELECT schema_name || '.' || table_name FROM duckdb_tables() WHERE NOT temporary"
    return {name for (name,) in db.execute(query).fetchall()}


def changed_since(version: int) -> set[str]:
    return {step.table for step in STEPS[version - 1 :]}


def in_current_shape(table: str, source: str, version: int) -> str:
    """What to select `table` from, given that `source` has its rows as of `version`."""
    for step in STEPS[version - 1 :]:
        if step.table == table:
            source = f"({step.query.replace('{earlier}', source)})"
    return source


def upgrade_tables(db: Db, tables: Iterable[TableSpec], version: int) -> None:
    """Write the changed tables anew from their specs, so that they are as in a new warehouse."""
    changed, present = changed_since(version), stored_tables(db)
    for table in (table for table in tables if table.qualified_name in changed):
        name = table.qualified_name
        for earlier in present & {name, table.stored_name}:
            rows = in_current_shape(name, name, version)
            db.execute(f"CREATE TEMP TABLE upgraded AS FROM {rows}; DROP TABLE {earlier}")
            db.execute(table.ddl())
            append_rows(db, table, "FROM temp.upgraded")
            db.execute("DROP TABLE temp.upgraded")
    db.execute("UPDATE meta.format SET version = ?", [current_version()])
