"""Cash and documents as people work on them: what waits for a decision, and what was decided."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import RowMapping, select

from xfin_pipeline.access.permissions import require
from xfin_pipeline.catalog.conversion import rates_on, reference_rates
from xfin_pipeline.domain.errors import InvalidInputError, NotFoundError
from xfin_pipeline.domain.money import CENT, Money
from xfin_pipeline.domain.roles import Actor, Permission
from xfin_pipeline.domain.version_tags import Tagged
from xfin_pipeline.finance.cash.kinds import CashKind
from xfin_pipeline.finance.cash.open_items import read_books
from xfin_pipeline.finance.cash.postings import ENTRIES
from xfin_pipeline.finance.cash.suggestions import Candidate, Part, Suggestion, suggest
from xfin_pipeline.finance.parties.listing import similar_parties
from xfin_pipeline.i18n import N_, _
from xfin_pipeline.settings import Home
from xfin_pipeline.stores.state.session import reading
from xfin_pipeline.stores.state.tables.books import BookDecision
from xfin_pipeline.stores.warehouse.memo import once_a_generation
from xfin_pipeline.stores.warehouse.query import (
    Db,
    Row,
    SqlFile,
    fetch_rows,
    fetch_value,
    load_table,
)
from xfin_pipeline.stores.warehouse.reader import has_warehouse

View = Literal["waiting", "decided", "all"]
STATUSES = {
    "unapplied": N_("Unapplied"),
    "guessed": N_("Guessed"),
    "short": N_("Bank charge?"),
    "held": N_("Held"),
    "applied": N_("Applied by a person"),
    "written_off": N_("Written off"),
    "not_trade": N_("Not trade"),
    "open": N_("Not settled"),
    "settled": N_("Settled"),
}
TYPES = {
    "receipt": N_("Receipt"),
    "payment": N_("Payment"),
    "credit_note": N_("Credit note"),
    "document": N_("Invoice"),
}

_SQL = SqlFile(__package__, "worklist")
_MOST_CANDIDATES = 200
_SUGGESTED_AT_ONCE = 500
_ROW_IDS = ("row_id", "book_row_id", "bank_row_id")
# The columns by which a person names an entry, and those by which a decision does.
_NAMES = {"items": ("row_id", "doc_id", "invoice_no"), "cash": (*_ROW_IDS, "doc_id")}
_SUBJECTS = {"items": ("row_id",), "cash": (*_ROW_IDS, "counterparty_key")}
_PARTS = (
    "of_row TEXT, row_id TEXT, method TEXT, is_reflected BOOLEAN, applied_on DATE, "
    "amount DECIMAL(38, 2), number TEXT, counterparty TEXT, counterparty_key TEXT, entity TEXT, "
    "date DATE, due_date DATE, is_candidate BOOLEAN"
)
_ASKED = (
    "of_row TEXT, ledger TEXT, entity TEXT, currency TEXT, is_cash BOOLEAN, "
    "loose DECIMAL(38, 2), parties TEXT[]"
)


class Decision(BaseModel):
    topic: str
    subject: str
    detail: dict[str, Any]
    note: str | None
    decided_by: str
    decided_at: dt.datetime


class Entry(Tagged):
    """A movement of cash, a credit note or a document, as of the last run and later decisions."""

    row_id: str
    type: str
    status: str
    ledger: str | None = Field(description="The side; null for cash that is not trade.")
    entity: str | None
    counterparty: str | None
    counterparty_key: str | None
    currency: str
    date: dt.date
    due_date: dt.date | None
    number: str | None
    invoice_no: str | None
    memo: str | None
    kind: CashKind | None
    amount: Money
    open_amount: Money = Field(description="What is unapplied of cash, or open of a document.")
    guessed_amount: Money = Field(description="What was applied oldest first.")
    paid_amount: Money | None = Field(description="What its file shows as paid.")
    open_since: dt.date | None
    can_settle: bool
    row_ids: list[str] = Field(description="Its rows in the ledgers.")
    decisions: list[Decision]
    allocations: list[Part]
    suggestions: list[Suggestion]

    @property
    def name(self) -> str:
        return self.number or self.row_id

    @property
    def is_waiting(self) -> bool:
        return self.status in ("unapplied", "guessed", "short", "held")

    @property
    def loose_amount(self) -> Money:
        """What no proof accounts for."""
        return self.open_amount + self.guessed_amount

    def state(self) -> dict[str, object]:
        deciders = " ".join(f"{one.decided_by} {one.decided_at:%F %T.%f}" for one in self.decisions)
        return {_("Amount"): self.amount, _("Decision"): deciders}


class EntryDetail(Entry):
    candidates: list[Candidate]
    sources: list[str] = Field(description="Each of its rows, as `file:row`.")


class CashFilter(BaseModel):
    view: View = "waiting"
    entity: str | None = None
    kind: CashKind | None = None
    search: str = ""


@dataclass(frozen=True)
class CashPage:
    total: int
    entries: list[Entry]
    entities: list[str]  # all that there are to choose from


class Worklist:
    """The published books, with the decisions that no run has applied yet."""

    def __init__(self, home: Home, db: Db) -> None:
        self.home, self.db = home, db
        query = select(BookDecision.__table__).where(BookDecision.topic != "party")
        with reading(home) as session:
            stored = session.execute(query.order_by("topic")).mappings().all()
        self.decisions: dict[str, list[Decision]] = {}  # by subject
        for row in stored:
            self.decisions.setdefault(row["subject"], []).append(Decision(**row))
        statuses = [(row["topic"], row["subject"], _status_after(row)) for row in stored]
        load_table(db, "decided", "topic TEXT, subject TEXT, status TEXT", statuses)
        load_table(db, "parts", _PARTS, ())

    def page(self, where: CashFilter, limit: int | None, offset: int) -> tuple[list[Entry], int]:
        """Some entries of a view, and how many it has."""
        values = where.model_dump(exclude={"view"}) | {"limit": limit, "offset": offset}
        if where.view == "waiting":
            currency = self.home.settings.currency
            rates = reference_rates(currency) | rates_on(self.db, self.home.today(), currency)
            values |= {"currencies": list(rates), "rates": list(map(float, rates.values()))}
            statement, rows = "waiting", _SQL("decided", entries=self._waiting_or_held())
        elif where.view == "decided":
            entries = self._entries_sql(self._ids_having(_SUBJECTS, self.decisions))
            statement, rows = "newest", f"FROM ({entries}) WHERE subjects[1] IS NOT NULL"
        else:
            statement, rows = "newest", _SQL("all_cash")
        found = fetch_rows(self.db, _SQL(statement, rows=rows, matches=_SQL("matches")), values)
        total = found[0]["total"] if found else 0
        if where.view == "all":
            return self._with_ids([row["row_id"] for row in found]), total
        return self._entries(found), total

    def named(self, *names: str) -> list[Entry]:
        """Everything that has one of `names` as its row's id or its number, oldest first."""
        found = self._with_ids(self._ids_having(_NAMES, names))
        return sorted(found, key=lambda one: (one.date, one.due_date or dt.date.max, one.row_id))

    def one(self, name: str) -> Entry:
        """Raises unless exactly one entry has this id or number."""
        is_listed = fetch_value(self.db, "SELECT true FROM meta.worklist WHERE row_id = ?", [name])
        found = self._with_ids([name]) if is_listed else self.named(name)
        found = [one for one in found if one.row_id == name] or found
        if not found:
            raise NotFoundError(_("The books have no {name}.", name=name))
        if len(found) > 1:
            ids = _(", ").join(one.row_id for one in found[:10])
            raise InvalidInputError(_("{name} could be any of {ids}.", name=name, ids=ids))
        return found[0]

    def taken_by_people(self, subjects: Sequence[str] | None = None) -> Counter[str]:
        """The cents of each document that the decisions on `subjects`, or on anything, take."""
        taken: Counter[str] = Counter()
        for subject in self.decisions if subjects is None else subjects:
            for one in self.decisions.get(subject, ()):
                for part in one.detail.get("parts", ()):
                    taken[part["row_id"]] += part["cents"]
        return taken

    def candidates(self, entries: Sequence[Entry], search: str = "") -> dict[str, list[Candidate]]:
        """For each entry's id, the documents that it might settle. Also sets its suggestions."""
        found: dict[str, list[Candidate]] = defaultdict(list)
        if not (entries := [one for one in entries if one.can_settle]):
            return found
        similar = similar_parties(self.home, self.db)
        parties = [
            [one.counterparty_key, *similar.get(one.counterparty_key or "", ())] for one in entries
        ]
        asked = (
            (e.row_id, e.ledger, e.entity, e.currency, e.kind is not None, e.loose_amount, keys)
            for e, keys in zip(entries, parties, strict=True)
        )
        load_table(self.db, "asked", _ASKED, asked)
        sql = _SQL("candidates", most=_MOST_CANDIDATES)
        for row in fetch_rows(self.db, sql, {"search": search}):
            found[row["of_row"]].append(Candidate(**row))
        taken = self.taken_by_people()
        for one, keys in zip(entries, parties, strict=True):
            own = self.taken_by_people(one.row_ids)
            for document in found[one.row_id]:
                if cents := taken[document.row_id] - own[document.row_id]:
                    document.amount -= cents * CENT
            documents = found[one.row_id] = [d for d in found[one.row_id] if d.amount > 0]
            if one.loose_amount and one.is_waiting:
                one.suggestions = suggest(one.loose_amount, one.allocations, documents, keys)
        return found

    def _with_ids(self, ids: Sequence[str]) -> list[Entry]:
        rows = {row["row_id"]: row for row in fetch_rows(self.db, self._entries_sql(ids))}
        return self._entries([rows[row_id] for row_id in ids])

    def _entries(self, rows: Sequence[Row]) -> list[Entry]:
        """Rows of `_entries_sql`, with their decisions and allocations."""
        parts = defaultdict(list)
        shown = ((row["row_id"], row["counterparty_key"]) for row in rows)
        load_table(self.db, "shown", "row_id TEXT, party_key TEXT", shown)
        for part in fetch_rows(self.db, _SQL("parts")):
            parts[part["of_row"]].append(Part(**part))
        return [
            Entry(
                **row,
                row_ids=list(dict.fromkeys(filter(None, map(row.get, _ROW_IDS)))),
                decisions=[one for key in row["subjects"] for one in self.decisions.get(key, ())],
                allocations=parts[row["row_id"]],
                suggestions=[],
            )
            for row in rows
        ]

    def _entries_sql(self, ids: Sequence[str]) -> str:
        return _SQL("decided", entries=self._entries_table(ids))

    def _waiting_or_held(self) -> str:
        """A hold on cash that the last run applied makes it wait again."""
        waiting = "FROM meta.worklist WHERE status IN ('unapplied', 'guessed', 'short')"
        held = f"SELECT subject FROM decided WHERE status = 'held' EXCEPT SELECT row_id {waiting}"
        if subjects := [subject for (subject,) in self.db.execute(held).fetchall()]:
            waiting += f" UNION FROM {self._entries_table(self._ids_having(_SUBJECTS, subjects))}"
        return f"({waiting})"

    def _entries_table(self, ids: Sequence[str]) -> str:
        """Those that `meta.worklist` has are read from there, which is several times quicker."""
        load_table(self.db, "ids", "row_id TEXT", zip(ids))
        if fetch_value(self.db, _SQL("listed")):
            others = ENTRIES("entries", items="reports.items", ids="others")
            self.db.execute(f"INSERT INTO entries BY NAME {others}")
        return "entries"

    def _ids_having(self, columns: Mapping[str, Sequence[str]], texts: Iterable[str]) -> list[str]:
        load_table(self.db, "texts", "text TEXT", zip(texts))
        selects = (
            f"SELECT row_id FROM reports.{table} SEMI JOIN texts ON text = {column}"
            for table, names in columns.items()
            for column in names
        )
        return [row_id for (row_id,) in self.db.execute(" UNION ".join(selects)).fetchall()]


@once_a_generation
def _entities(db: Db) -> list[str]:
    return [name for (name,) in db.execute(_SQL("entities")).fetchall()]


def list_cash(
    home: Home, actor: Actor, where: CashFilter, limit: int | None, offset: int = 0
) -> CashPage:
    """What waits comes largest first, by converted amount. The other views are newest first."""
    require(home, actor, Permission.SEE_LEDGERS, "cash.list")
    if not has_warehouse(home):
        return CashPage(0, [], [])
    with read_books(home) as db:
        books = Worklist(home, db)
        entries, total = books.page(where, limit, offset)
        waiting = [one for one in entries if one.is_waiting]
        for start in range(0, len(waiting), _SUGGESTED_AT_ONCE):
            books.candidates(waiting[start : start + _SUGGESTED_AT_ONCE])
        return CashPage(total, entries, _entities(db))


def get_entry(home: Home, actor: Actor, name: str) -> Entry:
    """One entry, by its row's id or its number, without suggestions."""
    require(home, actor, Permission.SEE_LEDGERS, "cash.show")
    with read_books(home) as db:
        return Worklist(home, db).one(name)


def show_entry(home: Home, actor: Actor, name: str, search: str = "") -> EntryDetail:
    """One entry, by its row's id or its number. `search` finds other documents for it to settle."""
    require(home, actor, Permission.SEE_LEDGERS, "cash.show")
    with read_books(home) as db:
        books = Worklist(home, db)
        entry = books.one(name)
        candidates = books.candidates([entry], search)[entry.row_id]
        places = db.execute(_SQL("places"), {"rows": entry.row_ids}).fetchall()
    return EntryDetail(**dict(entry), candidates=candidates, sources=[one for (one,) in places])


def _status_after(decision: RowMapping) -> str:
    if decision["topic"] == "kind":
        return "trade" if CashKind(decision["detail"]["kind"]).is_trade else "not_trade"
    if decision["topic"] == "write_off":
        return "written_off"
    return "held" if decision["detail"]["cents_held"] else "applied"
