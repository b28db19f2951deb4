"""Change sets: the ledger rows that differ since a step last ran.

Whatever writes a ledger records the rows that enter and leave it. A step such as the patrol reads
the changes after its cursor, works out what they reach, and advances the cursor. With no cursor,
as after `xfin rebuild`, it makes a full pass.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from importlib.metadata import version

from xfin_pipeline.catalog.ledger import Ledger
from xfin_pipeline.catalog.registry import SOURCE_ROOT, ledgers
from xfin_pipeline.domain.serialization import to_json
from xfin_pipeline.stores.warehouse.query import Db, SqlFile, fetch_rows, fetch_value, has_rows
from xfin_pipeline.stores.warehouse.spec import sql_text

MOST_CHANGES = 200_000  # listing more would cost more than a full pass saves

_SQL = SqlFile(__package__, "changes")


@dataclass(frozen=True)
class ChangeSet:
    """A ledger that is in neither `tables` nor `rewritten` is as the step last saw it."""

    # Temporary tables with the ledger's columns and `sign`: -1 for an old row, 1 for a new one.
    tables: Mapping[str, str] = field(default_factory=dict)
    rewritten: frozenset[str] = frozenset()  # ledgers whose changes are not known row by row
    notes: Mapping[str, str] = field(default_factory=dict)  # as the step left them

    def touches(self, names: Iterable[str]) -> bool:
        return any(name in self.tables or name in self.rewritten for name in names)


def dated_ledgers() -> dict[str, Ledger]:
    """Those whose changes are recorded. A list, such as the staff's, is small enough to hash."""
    return {name: ledger for name, ledger in ledgers().items() if ledger.date_field}


def digest(*facts: object) -> str:
    """For a cursor's notes."""
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


@cache
def release() -> str:
    """A digest of the code that is installed, which changes more often than its version does."""
    return digest(sorted(_files_in(SOURCE_ROOT)), version("holidays"))  # it has the working days


@contextmanager
def recording(db: Db, ledger: str, condition: str) -> Iterator[None]:
    """Around a write that touches only rows that meet `condition`, before it and after."""
    _record_rows(db, ledger, condition, -1)
    yield
    _record_rows(db, ledger, condition, 1)


def record_import(db: Db, import_id: str, its_ledgers: Iterable[str], sign: int) -> None:
    """Record an import's work: with 1 once it is applied, with -1 before it is rolled back."""
    for ledger in (name for name in its_ledgers if _is_recorded(db, name)):
        condition = f"import_id = {sql_text(import_id)}"
        replaced = _SQL("replaced", ledger=ledger, import_id=sql_text(import_id))
        if has_rows(db, f"({replaced})"):
            _record(db, ledger, replaced, sign)
            if "settled_date" in ledgers()[ledger].column_names:  # which is set in place
                condition += f" OR row_id IN (SELECT row_id FROM ({replaced}))"
                # Searched apart, or every column of every row would be read.
                search = f"SELECT rowid FROM {ledgers()[ledger].with_rowid} WHERE {condition}"
                condition = f"rowid IN ({search})"
        _record_rows(db, ledger, condition, sign)


def changes_since(db: Db, step: str, as_of: date = date.max) -> ChangeSet:
    """How the ledgers as of `as_of` differ from those that `step` last read."""
    cursors = fetch_rows(db, "FROM meta.cursors WHERE step = ? AND release = ?", [step, release()])
    if not cursors:
        return ChangeSet(rewritten=frozenset(dated_ledgers()))
    cursor = cursors[0]
    unread = {
        name: rest for name, *rest in db.execute(_SQL("unread"), [cursor["number"]]).fetchall()
    }
    counts_then, tables, rewritten = json.loads(cursor["row_counts"]), {}, set()
    days = {"since": cursor["as_of"], "as_of": as_of}
    for name, count in _row_counts(db).items():
        growth, is_unlisted = unread.get(name, (0, False))
        between = _SQL("between_days", ledger=name, date=ledgers()[name].date_field)
        may_cross = count and as_of != cursor["as_of"]
        crossing = fetch_value(db, f"SELECT count(*) FROM ({between})", days) if may_cross else 0
        between += "" if crossing else " LIMIT 0"
        # The count proves the record: a write that bypassed it leads to a full pass.
        if is_unlisted or crossing > MOST_CHANGES or counts_then.get(name, 0) + growth != count:
            rewritten.add(name)
        elif (crossing or name in unread) and fetch_value(
            db, _changed_rows_sql(ledgers()[name], between), {"number": cursor["number"], **days}
        ):
            tables[name] = f"changed_{name}"
    return ChangeSet(tables, frozenset(rewritten), json.loads(cursor["notes"]))


def advance_cursor(
    db: Db, step: str, as_of: date = date.max, notes: Mapping[str, str] | None = None
) -> None:
    """Note that the step's result now holds for the ledgers as they are."""
    number = fetch_value(db, "SELECT coalesce(max(number), 0) FROM meta.cursors")
    db.execute("DELETE FROM meta.cursors WHERE step = ?", [step])
    facts = {"row_counts": to_json(_row_counts(db)), "notes": to_json(notes or {})}
    db.execute(
        _SQL("advance"),
        {"step": step, "number": number, "as_of": as_of, "release": release()} | facts,
    )


def drop_cursors(db: Db) -> None:
    """Have every step make a full pass."""
    db.execute("DELETE FROM meta.cursors")


def restamp(db: Db, table: str, *facts: object) -> bool:
    """Whether `table` was made from other facts. If so, the caller must make it again."""
    stamp = [table, digest(release(), facts)]
    if fetch_value(db, "SELECT (?, ?) IN (SELECT (name, stamp) FROM meta.stamps)", stamp):
        return False
    db.execute("DELETE FROM meta.stamps WHERE name = ?", [table])
    db.execute("INSERT INTO meta.stamps VALUES (?, ?)", stamp)
    return True


def prune_changes(db: Db) -> None:
    """Delete the changes that every step has read, and those that cancel out."""
    if has_rows(db, "meta.changes"):
        db.execute(_SQL("prune", most=5 * MOST_CHANGES))


def _is_recorded(db: Db, ledger: str) -> bool:
    return ledger in dated_ledgers() and has_rows(db, "meta.cursors")


def _record_rows(db: Db, ledger: str, condition: str, sign: int) -> None:
    if _is_recorded(db, ledger):
        as_text = ", ".join(f"'{n}', {n}::VARCHAR" for n in ledgers()[ledger].column_names)
        _record(
            db,
            ledger,
            _SQL("rows_where", ledger=ledger, as_text=as_text, condition=condition),
            sign,
        )


def _record(db: Db, ledger: str, rows: str, sign: int) -> None:
    if fetch_value(db, f"SELECT count(*) FROM ({rows})") > MOST_CHANGES:
        rows = "SELECT 0 AS sign, NULL AS content"
    db.execute(_SQL("record", ledger=ledger, rows=rows, sign=sign))


def _changed_rows_sql(ledger: Ledger, between_days: str) -> str:
    shape = to_json({column.name: "VARCHAR" for column in ledger.columns})
    typed = ", ".join(f"cells.{c.name}::{c.kind} AS {c.name}" for c in ledger.columns)
    names = {"ledger": ledger.name, "date": ledger.date_field}
    return _SQL("changed_rows", **names, shape=shape, typed=typed, between_days=between_days)


def _row_counts(db: Db) -> dict[str, int]:
    counts = " UNION ALL ".join(_SQL("row_counts", ledger=name) for name in dated_ledgers())
    return dict(db.execute(counts).fetchall())


def _files_in(folder: os.PathLike[str]) -> Iterator[tuple[str, int, int]]:
    for entry in os.scandir(folder):
        if entry.is_file():
            yield entry.name, entry.stat().st_size, entry.stat().st_mtime_ns
        elif entry.is_dir() and entry.name != "__pycache__":
            yield from _files_in(entry)
