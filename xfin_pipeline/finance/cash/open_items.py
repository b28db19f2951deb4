"""What is open at the end of any day. Every figure, check and answer reads it here."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from xfin_pipeline.catalog.registry import datasets
from xfin_pipeline.finance.cash.books import BUILT, facts_of, store_books
from xfin_pipeline.finance.cash.postings import store_worklist
from xfin_pipeline.settings import Home
from xfin_pipeline.stores.warehouse.query import Db, SqlFile, fetch_value, has_rows
from xfin_pipeline.stores.warehouse.reader import read_warehouse

_SQL = SqlFile(__package__, "open_items")
_upgrading = Lock()


def open_items_sql(as_of: str = "$as_of") -> str:
    """A portable SELECT of both sides' open documents and unapplied cash on one day."""
    return open_items_on(f"SELECT CAST({as_of} AS DATE) AS as_of")


def open_items_on(days: str) -> str:
    """Likewise for each `as_of` that the SELECT `days` gives."""
    return _SQL("aged", rows=_SQL("open", days=days), age=_SQL("age"))


def open_amounts_on(days: str) -> str:
    """Quicker for totals: the same amounts, by side, entity, currency and age alone."""
    return _SQL("summed", days=days, age=_SQL("age"))


def documents_sql(as_of: str = "$as_of") -> str:
    """Every document issued by that day. A settled one has 0 open, and no bucket."""
    return _SQL("aged", rows=_SQL("issued", as_of=f"CAST({as_of} AS DATE)"), age=_SQL("age"))


@contextmanager
def read_books(home: Home) -> Iterator[Db]:
    """`read_warehouse`. For an earlier release's warehouse, it builds the books in memory."""
    with read_warehouse(home) as db:
        if fetch_value(db, "SELECT current_database()") == "memory":
            with _upgrading:
                _build_in_memory(home, db)
        yield db


def _build_in_memory(home: Home, db: Db) -> None:
    """The first release stored no books, and the next no worklist and no party's digest."""
    if fetch_value(db, "SELECT count(party_key) FROM meta.books"):
        return
    has_books = has_rows(db, "meta.books")
    db.begin()
    for table in ("meta.worklist", "meta.books") if has_books else BUILT:
        db.execute(f"DROP VIEW {table}; {datasets()[table].ddl()}")
    if has_books:
        store_worklist(db, "reports.items")
    else:
        store_books(db, facts_of(home))
    db.execute("INSERT INTO meta.books VALUES ('', '')")
    db.commit()
