"""The eight daily figures, for each entity and for the group."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

from pydantic import BaseModel, Field

from xfin_pipeline.catalog.columns import STANDING
from xfin_pipeline.catalog.conversion import Rates
from xfin_pipeline.catalog.dataset import BuildContext, Metadata
from xfin_pipeline.catalog.not_imported import describe_not_imported, not_imported
from xfin_pipeline.catalog.registry import datasets
from xfin_pipeline.domain.money import ZERO, Money, format_money, to_cents
from xfin_pipeline.finance.cash.open_items import open_amounts_on, open_items_on
from xfin_pipeline.i18n import N_, _, join_sentences
from xfin_pipeline.reports.stale_days import take_stale_days
from xfin_pipeline.stores.warehouse.engine import DUCKDB, Engine
from xfin_pipeline.stores.warehouse.query import Db, Row, SqlFile, insert_rows

SQL = SqlFile(__package__, "figures")
FirstDays = dict[tuple[str | None, str], date]  # when each entity and currency first appears

_ROWS = {
    "claims": f"SELECT *, submitted_date AS as_of FROM ledger.claims WHERE {STANDING}",
    "filings": f"SELECT *, submitted_date AS as_of FROM ledger.filings WHERE {STANDING}",
    "receivables": "SELECT *, issue_date AS as_of FROM reports.items "
    "WHERE ledger = 'receivables' AND NOT is_cash",
}


@dataclass(frozen=True)
class Measure:
    """What happened on a day or, with `open_if`, what was open at its end."""

    name: str
    label: str
    ledger: str
    aggregate: str = "sum(amount)"
    open_if: str = ""  # a condition on the open items

    def rows_sql(self, days: str) -> str:
        """Its rows on each `as_of` of the SELECT `days`."""
        if self.open_if:
            items = f"SELECT * FROM ({open_items_on(days)}) AS items"
            return f"{items} WHERE ledger = '{self.ledger}' AND {self.open_if}"
        return f"SELECT * FROM ({_ROWS[self.ledger]}) AS flows WHERE as_of IN ({days})"


def _balance(name: str, label: str, ledger: str, open_if: str) -> Measure:
    return Measure(name, label, ledger, "sum(open_amount)", open_if)


_COUNT, _OVERDUE = "count(DISTINCT document_key)", "days_overdue IS NOT NULL"
DAILY_MEASURES = (
    Measure("claim_count", N_("Claims submitted"), "claims", _COUNT),
    Measure("claim_amount", N_("Amount claimed"), "claims"),
    Measure("filing_count", N_("Filings submitted"), "filings", _COUNT),
    Measure("filing_amount", N_("Amount filed"), "filings"),
    Measure("receivable_new_amount", N_("New receivables"), "receivables"),
    _balance("receivable_overdue_amount", N_("Overdue receivables"), "receivables", _OVERDUE),
    _balance("payable_open_amount", N_("Open payables"), "payables", "bucket <> 'unapplied'"),
    _balance("payable_overdue_amount", N_("Overdue payables"), "payables", _OVERDUE),
)
DAILY_LEDGERS = tuple(dict.fromkeys(measure.ledger for measure in DAILY_MEASURES))

_WORDS = {
    "claims": N_("claims submitted {claim_count}, for {claim_amount}"),
    "filings": N_("filings {filing_count}, for {filing_amount}"),
    "receivables": N_(
        "new receivables {receivable_new_amount}, and {receivable_overdue_amount} is overdue"
    ),
    "payables": N_(
        "open payables {payable_open_amount}, of which {payable_overdue_amount} is overdue"
    ),
}


class DayFigures(BaseModel):
    stat_date: date
    currency: str
    claim_count: int = 0
    claim_amount: Money = ZERO
    filing_count: int = 0
    filing_amount: Money = ZERO
    receivable_new_amount: Money = ZERO
    receivable_overdue_amount: Money = ZERO
    payable_open_amount: Money = ZERO
    payable_overdue_amount: Money = ZERO
    not_imported: list[str] = Field(default=[], description="Their zeros are no figures.")


class Figures:
    """The figures of some days, worked out once for each entity and currency."""

    def __init__(
        self,
        db: Db,
        days: Iterable[date],
        home_currency: str,
        engine: Engine = DUCKDB,
        since: FirstDays | None = None,
    ) -> None:
        self.days, self.home_currency = sorted(days), home_currency
        self.missing = not_imported(db, DAILY_LEDGERS)
        self._values: dict[tuple[date, str | None, str], Counter[str]] = defaultdict(Counter)
        self._since, names = since or _first_days(db), entity_names(db)
        for row in _measured(db, self.days, self.missing, engine):
            entity = row.pop("entity")
            self._values[row.pop("as_of"), names.get(entity, entity), row.pop("currency")].update(
                row
            )

    @property
    def entities(self) -> list[str]:
        """Those that have figures by the last day. The empty name is for rows that state none."""
        return sorted({e or "" for (e, _c), since in self._since.items() if since <= self.days[-1]})

    def of(self, entity: str | None = None) -> list[DayFigures]:
        """An item a day and currency, the home's first, for the group or for one of `entities`."""
        if len(self.missing) == len(DAILY_LEDGERS):
            return []
        figures = []
        for day in self.days:
            totals: dict[str, Counter[str]] = defaultdict(Counter)
            for (one, currency), since in self._since.items():
                if since <= day and entity in (None, one or ""):
                    totals[currency].update(self._values.get((day, one, currency), {}))
            order = sorted(totals, key=lambda code: (code != self.home_currency, code))
            figures += [
                DayFigures(stat_date=day, currency=code, not_imported=self.missing, **totals[code])
                for code in order or [self.home_currency] * (entity is None)
            ]
        return figures


def entity_names(db: Db) -> dict[str | None, str]:
    """The name that each spelling of our entities is shown under."""
    return dict(db.execute("SELECT name, party FROM reports.parties WHERE is_internal").fetchall())


def _first_days(db: Db) -> FirstDays:
    since: FirstDays = {}
    names = entity_names(db)
    for entity, currency, day in db.execute(SQL("in_use")).fetchall():
        key = (names.get(entity, entity), currency)
        since[key] = min(day, since.get(key, day))
    return since


def days_between(first: date, last: date) -> list[date]:
    return [first + timedelta(offset) for offset in range((last - first).days + 1)]


def daily_figures(
    db: Db,
    first: date,
    last: date,
    home_currency: str,
    engine: Engine = DUCKDB,
    entity: str | None = None,
) -> list[DayFigures]:
    """One item a day and currency, the home's currency first; none if nothing was imported."""
    return Figures(db, days_between(first, last), home_currency, engine).of(entity)


def converted(figures: Sequence[DayFigures], rates: Rates, home_currency: str) -> list[DayFigures]:
    """Each day's figures added up in the home's currency. Those without a rate are left out."""
    days: dict[date, DayFigures] = {}
    for one in figures:
        empty = DayFigures(
            stat_date=one.stat_date, currency=home_currency, not_imported=one.not_imported
        )
        total = days.setdefault(one.stat_date, empty)
        for name in (measure.name for measure in DAILY_MEASURES if one.currency in rates):
            value = getattr(one, name)
            value = to_cents(value * rates[one.currency]) if isinstance(value, Decimal) else value
            setattr(total, name, getattr(total, name) + value)
    return list(days.values())


def build_statistics(run: BuildContext) -> Metadata:
    """Store the figures of the run's days, restate the stored days, and report the last."""
    days = days_between(run.first_day, run.as_of)
    figures = store_statistics(run.db, days, run.home.settings.currency, run.engine())
    latest = [day for day in figures if day.stat_date == run.as_of]
    summary = "\n".join(describe_figures(latest))
    run.log.report(summary, statistics=latest)
    return {"summary": summary}


def store_statistics(
    db: Db, days: Sequence[date], home_currency: str, engine: Engine = DUCKDB
) -> list[DayFigures]:
    """Work out `days`, and restate the stored days that changed. Returns the figures of both."""
    db.execute("CREATE OR REPLACE TEMP TABLE stored_statistics AS FROM reports.daily_statistics")
    stored = [day for (day,) in db.execute("SELECT stat_date FROM stored_statistics").fetchall()]
    since, missing = _first_days(db), not_imported(db, DAILY_LEDGERS)
    basis = (
        [sorted(map(str, facts.items())) for facts in (since, entity_names(db))],
        missing,
        home_currency,
    )
    stale = take_stale_days(
        db, "statistics", {*days, *stored}, flows=("claims", "filings"), basis=basis
    )
    figures = Figures(db, {*days, *stale}, home_currency, engine, since)
    of_group = figures.of()
    of_entities = (
        day.model_dump() | {"entity": entity or None}
        for entity in figures.entities
        for day in figures.of(entity)
    )
    for table, rows in {
        "reports.daily_statistics": (day.model_dump() for day in of_group),
        "reports.entity_statistics": of_entities,
    }.items():
        db.execute(f"DELETE FROM {table} WHERE stat_date IN ?::DATE[]", [figures.days])
        insert_rows(db, datasets()[table], rows)
    if stored:
        names = ", ".join(measure.name for measure in DAILY_MEASURES)
        db.execute(SQL("restated", figures=names), {"as_of": days[-1]})
    return of_group


def describe_figures(figures: Sequence[DayFigures]) -> list[str]:
    """A line for each day and currency, and then one on the ledgers that have no figures."""
    if not figures:
        return [join_sentences([_("There are no figures."), describe_not_imported(DAILY_LEDGERS)])]
    missing = describe_not_imported(figures[0].not_imported)
    return [*map(_describe_day, figures), *filter(None, [missing])]


def _describe_day(day: DayFigures) -> str:
    values = {name: format_money(v) if isinstance(v, Decimal) else v for name, v in day}
    parts = (_(text, **values) for ledger, text in _WORDS.items() if ledger not in day.not_imported)
    return _("{stat_date}, in {currency}: {figures}.", figures=_("; ").join(parts), **values)


def days_sql(days: Iterable[date]) -> str:
    """A portable SELECT of `days`, as `as_of`."""
    listed = ", ".join(f"(DATE '{day}')" for day in days)
    return f"SELECT as_of FROM (VALUES {listed}) AS listed (as_of)"


def _measured(
    db: Db, days: Sequence[date], missing: Sequence[str], engine: Engine
) -> Iterator[Row]:
    """Measures of the same rows share a query, and so do all balances."""
    queries: dict[str, list[str]] = defaultdict(list)
    in_range = f"as_of BETWEEN DATE '{days[0]}' AND DATE '{days[-1]}'"  # for the scan to skip by
    for measure in (one for one in DAILY_MEASURES if one.ledger not in missing):
        if measure.open_if:
            rows = f"({open_amounts_on(days_sql(days))}) AS measured"
            counts = f"ledger = '{measure.ledger}' AND {measure.open_if}"
            value = f"sum(CASE WHEN {counts} THEN open_amount ELSE 0 END)"
        else:
            rows = f"({measure.rows_sql(days_sql(days))}) AS measured WHERE {in_range}"
            value = measure.aggregate
        queries[rows].append(f"{value} AS {measure.name}")
    for rows, columns in queries.items():
        keys = "as_of, entity, currency"
        sql = f"SELECT {keys}, {', '.join(columns)} FROM {rows} GROUP BY {keys}"
        yield from engine.fetch_rows(db, sql, {})
