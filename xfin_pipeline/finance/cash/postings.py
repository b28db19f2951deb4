"""From the items of the parties that a change reached to their allocations and balances."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from xfin_pipeline.catalog.changes import release
from xfin_pipeline.finance.cash.allocation import allocate
from xfin_pipeline.finance.cash.charges import largest_charge
from xfin_pipeline.finance.cash.decided import DecidedAllocations, Decisions
from xfin_pipeline.finance.cash.items import Allocation, Item, Reach
from xfin_pipeline.stores.warehouse.query import Db, SqlFile, fetch_rows, load_table
from xfin_pipeline.stores.warehouse.spec import sql_text

ENTRIES = SqlFile(__package__, "entries")

_SQL = SqlFile(__package__, "postings")
_BATCH = 50_000  # about so many items are in memory at a time, in whole accounts


def store_allocations(db: Db, decisions: Decisions) -> None:
    """Store the allocations and the balances of the table `new_items`."""
    by_people = DecidedAllocations(fetch_rows(db, _SQL("decided_items")), decisions)
    load_table(db, "decided", "row_id TEXT, decided LONG, reflected LONG", by_people.taken())
    accounts = _SQL("accounts", version=sql_text(release()), batch=_BATCH, **Reach.__members__)
    batches = db.execute(accounts).fetchall()
    _insert_allocations(db, by_people.allocations)
    for batch in batches:
        _insert_allocations(db, _allocate_each(db.execute(_SQL("batch"), batch).fetchall()))
    db.execute(_SQL("balances"))


def store_worklist(db: Db, items: str) -> None:
    """Add to `meta.worklist` those of the table `items` that a person may yet decide on."""
    entries = ENTRIES("entries", items=items, ids="unproven")
    db.execute(ENTRIES("store", items=items, entries=entries))


def _allocate_each(rows: Sequence[Sequence[Any]]) -> Iterator[Allocation]:
    for (_account, currency), of_account in groupby(rows, lambda row: row[:2]):
        yield from allocate([Item(*row[2:]) for row in of_account], largest_charge(currency))


def _insert_allocations(db: Db, allocations: Iterable[Allocation]) -> None:
    columns = "document TEXT, source TEXT, day INT, method TEXT, is_reflected BOOL"
    load_table(db, "allocated", f"{columns}, cents LONG, shortfall LONG", allocations)
    db.execute(_SQL("allocations"))
