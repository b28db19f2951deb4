"""From the books' rows and the bank's lines to `reports.cash`, which has each movement once."""

from xfin_pipeline.catalog.ledger import name_key_sql
from xfin_pipeline.finance.cash.pairing import Line, pair_lines
from xfin_pipeline.stores.warehouse.query import Db, SqlFile, load_table, read_sql

_SQL = SqlFile(__package__, "movements")
_KINDS = read_sql(__package__, "kinds")


def find_movements(db: Db) -> None:
    """Make the table `movements`: find each row's party and entity, and pair the two sides."""
    db.execute(_SQL("lines", name_key=name_key_sql("employee.name")))
    lines = db.execute(_SQL("lines_to_pair", with_kinds=_KINDS)).fetchall()
    pairs = pair_lines([Line(*row) for row in lines])
    columns = "book_row_id TEXT, bank_row_id TEXT, book_cents LONG, bank_cents LONG"
    load_table(db, "pairs", columns, pairs)
    db.execute(_SQL("carried"))
    db.execute(_SQL("movements"))


def store_cash(db: Db) -> None:
    """Store the movements of the parties in the table `reached`, each with its kind."""
    db.execute(_SQL("cash", with_kinds=_KINDS))
