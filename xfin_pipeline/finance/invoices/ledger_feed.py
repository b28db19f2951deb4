"""Bringing the warehouse up to date with the readings and corrections in the state.

Each call takes back all that readings gave `ledger.invoices`, and gives it again. So the result
depends on today's imports and readings alone, never on the order in which they came.
"""

import json
import re
from collections.abc import Iterator

from xfin_pipeline.catalog.changes import recording
from xfin_pipeline.catalog.ledger import Key
from xfin_pipeline.domain.words import bare
from xfin_pipeline.finance.invoices.datasets import READINGS, REVERSALS
from xfin_pipeline.finance.invoices.documents import IN_USE, CurrentReading, load_documents
from xfin_pipeline.finance.invoices.ledgers import INVOICES
from xfin_pipeline.finance.invoices.reading import Method
from xfin_pipeline.finance.invoices.values import CITES, reversed_invoice
from xfin_pipeline.settings import Home, Settings
from xfin_pipeline.stores.warehouse.query import (
    Db,
    Row,
    SqlFile,
    fetch_rows,
    has_rows,
    replace_rows,
)
from xfin_pipeline.stores.warehouse.sparse import append_rows, store_columns
from xfin_pipeline.stores.warehouse.spec import TableSpec

_sql = SqlFile(__package__, "ledger_feed")

READ_IMPORT_ID = "invoice_ocr"  # in place of an import's id, on the rows that readings add
_CURRENCY = "CNY"  # of every Chinese tax invoice
_METHODS = {"methods": [method.value for method in Method]}
# What a reading may fill in on an imported invoice.
_FILLABLE = (
    *("invoice_code", "seller", "seller_key", "seller_tax_id"),
    *("buyer", "buyer_key", "buyer_tax_id", "net_amount", "tax_amount"),
)
_READ = _sql("rows_with_keys", keys="ledger.invoice_readings")
_RED = _sql("rows_with_keys", keys="ledger.invoices WHERE amount < 0")
_FED = (
    f"rowid IN (SELECT rowid FROM {INVOICES.with_rowid} WHERE import_id = '{READ_IMPORT_ID}' "
    "OR invoice_key IN (SELECT invoice_key FROM ledger.invoice_readings))"
)
_MAY_CITE = re.compile(f"^[^:]*(?:备注|说明|摘要|(?i:remark|note|memo))|{CITES}")


def retract_readings(db: Db) -> None:
    """Leave `ledger.invoices` as the imports alone made it."""
    if not has_rows(db, READINGS.qualified_name):
        return
    with recording(db, "invoices", _FED):
        db.execute("DELETE FROM stored.invoices WHERE import_id = ?", [READ_IMPORT_ID])
        store_columns(db, INVOICES, [*_FILLABLE, "extra"])
        emptied = _each_field("{0} = if('{0}' IN filled.fields, NULL, {0})")
        db.execute(_sql("empty_filled_fields", emptied=emptied, read=_READ))


def apply_readings(home: Home, db: Db) -> None:
    """Refresh the readings, feed `ledger.invoices` from the trusted ones, and link red invoices."""
    retract_readings(db)
    rows = list(_reading_rows(home))
    _fill(db, READINGS, rows)
    if rows:
        db.execute(_sql("choose_best_readings"), _METHODS)
        db.execute(_sql("match_imported_invoices", read=_READ))
        filled = _each_field("{0} = coalesce(imported.{0}, reading.{0})")
        empty = _each_field("if(imported.{0} IS NULL, '{0}', NULL)")
        store_columns(db, INVOICES, [*_FILLABLE, "extra"])
        with recording(db, "invoices", _FED):
            db.execute(_sql("fill_imported_invoices", filled=filled, empty=empty))
            unimported = _sql("unimported_invoices", fillable=_each_field("{0}"))
            append_rows(db, INVOICES, unimported, {"import_id": READ_IMPORT_ID})
        db.execute("DROP TABLE temp.best_readings; DROP TABLE temp.imported_readings")
    link_red_invoices(db)


def link_red_invoices(db: Db) -> None:
    """Fill `ledger.invoice_reversals`, from a red invoice's original or else its imported row."""
    reds = fetch_rows(db, _sql("list_red_invoices", red=_RED), _METHODS)
    for red in reds:
        extras = sorted(red.pop("extras") or [])
        if not red["reverses_number"]:
            cited = reversed_invoice(_remarks_in(extras), red["invoice_no"])
            red |= {"reverses_number": cited.reverses_number, "reverses_code": cited.reverses_code}
    _fill(db, REVERSALS, [red for red in reds if red["reverses_number"]])


def _remarks_in(extras: list[str]) -> str:
    """The unmapped columns that are remarks, or that are about another invoice."""
    cells = (f"{name}:{text}" for extra in extras for name, text in json.loads(extra).items())
    return ";".join(cell for cell in cells if _MAY_CITE.search(cell))


def _fill(db: Db, table: TableSpec, rows: list[Row]) -> None:
    replace_rows(db, table, rows)
    keys = ", ".join(f"{c.name} = {c.sql}" for c in table.columns if isinstance(c, Key))
    db.execute(f"UPDATE {table.qualified_name} SET {keys}")


def _each_field(template: str) -> str:
    return ", ".join(map(template.format, _FILLABLE))


def _reading_rows(home: Home) -> Iterator[Row]:
    for document in load_documents(home, IN_USE):
        for invoice in document.invoices:
            yield {
                **invoice.model_dump(include=set(READINGS.column_names)),
                **document.model_dump(include=set(READINGS.column_names)),
                "row_id": f"{document.document_id}-{invoice.position}",
                "source_file": document.original_name,
                "source_row": invoice.page,
                "invoice_no": invoice.invoice_number,
                "direction": _direction(invoice, home.settings),
                "net_amount": invoice.amount,
                "tax_amount": invoice.tax,
                "amount": invoice.total,
                "currency": _CURRENCY,
                "trusted": not invoice.needs_review,
            }


def _direction(invoice: CurrentReading, settings: Settings) -> str:
    """`out` if we alone are the seller. Case, width, spaces and brackets make no difference."""
    known = set(map(bare, [*settings.company_names, *settings.company_tax_ids])) - {""}

    def ours(*texts: str | None) -> bool:
        return any(bare(text or "") in known for text in texts)

    sold = ours(invoice.seller, invoice.seller_tax_id)
    return "out" if sold and not ours(invoice.buyer, invoice.buyer_tax_id) else "in"
