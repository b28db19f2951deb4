"""Answers in words: their figures, and how the question was read, so that a misreading shows."""

from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal

from pydantic import BaseModel

from xfin_pipeline.agents.user_agent.query import Bound, Filter, Query
from xfin_pipeline.catalog.topics import Part, shared, topics
from xfin_pipeline.domain.money import ZERO, format_money
from xfin_pipeline.domain.roles import Actor, Permission
from xfin_pipeline.i18n import N_, _
from xfin_pipeline.reports.statistics import DAILY_MEASURES
from xfin_pipeline.rules.templates.registry import translated_title
from xfin_pipeline.stores.warehouse.query import Row
from xfin_pipeline.text.categories import category_label
from xfin_pipeline.text.periods import Period

NAMED_IN_A_SENTENCE = 12
LIMITS_ONLY = N_(
    "Only lines that a limit in force covers, and that state what it needs, are checked."
)
_CITED = {"rule_id", "version", "title", "article", "quote"}
_CITED |= {"document_id", "document_name", "clause_id"}
_DAILY = {measure.name: measure.label for measure in DAILY_MEASURES}
_UNITS = {"document": N_("document"), "person": N_("head"), "day": N_("day"), "month": N_("month")}
_FILTERS = {
    "in": "{field} = {values}",
    "not_in": "{field} ≠ {values}",
    "is": "{field}",
    "is_not": N_("not {field}"),
    "contains": N_("{field} contains “{values}”"),
    "lacks": N_("{field} does not contain “{values}”"),
    "blank": N_("{field} is blank"),
    "reports_to": N_("the direct reports of {values}"),
}
_SUPERLATIVES = {
    "date": (N_("the earliest"), N_("the latest")),
    "count": (N_("the fewest"), N_("the most")),
    "amount": (N_("the smallest"), N_("the largest")),
    "change": (N_("the largest fall"), N_("the largest rise")),
    "other": (N_("the lowest {what}"), N_("the highest {what}")),
}


def _parts_named(name: str) -> list[Part]:
    return [topic.parts[name] for topic in topics().values() if name in topic.parts]


def column_label(name: str) -> str:
    """What people call a column of an answer."""
    label = shared()["parts"].get(name, {}).get("label") or _DAILY.get(name)
    return _(label or next((part.label for part in _parts_named(name)), name))


def shown_value(column: str, value: object) -> object:
    """A value as it shows in a table: fixed words are translated, and figures stay figures."""
    if not isinstance(value, str):
        return value
    labels = (getattr(part, "values", {}).get(value) for part in _parts_named(column))
    label = next(filter(None, labels), None)
    return _(label) if label else category_label(value) if column == "category" else value


def as_table(rows: Sequence[Row]) -> tuple[list[str], list[list[object]]]:
    """The headers and the cells of an answer's rows."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    return [*map(column_label, names)], [[shown_value(n, r.get(n)) for n in names] for r in rows]


def value_label(column: str, value: object) -> str:
    return _("not stated") if value is None else str(shown_value(column, value))


def figure_text(measure: Part | None, value: object, currency: str | None) -> str:
    if not isinstance(value, Decimal):
        return str(value)
    has_unit = getattr(measure, "unit", None)
    return f"{value.normalize():,f}" if has_unit else format_money(value, currency)


def amount_text(row: Row) -> str:
    return format_money(row["amount"], row.get("currency")) if row.get("amount") is not None else ""


def sums_of(rows: Sequence[Row]) -> list[str]:
    """What their amounts come to in each currency."""
    totals: dict[str, Decimal] = {}
    for row in filter(amount_text, rows):
        totals[row["currency"]] = totals.get(row["currency"], ZERO) + row["amount"]
    return [format_money(total, currency) for currency, total in totals.items()]


def together(rows: Sequence[Row], label: str = "") -> list[str]:
    """A sentence with their sums, if there is anything to add."""
    sums = sums_of(rows)
    return [sentence(label or _("Together"), sums)] if 0 < len(sums) < len(rows) else []


def period_label(query: Query, as_of: date) -> str:
    return " / ".join(_period_text(query, period, as_of) for period in query.periods or [None])


def _period_text(query: Query, period: Period | None, as_of: date) -> str:
    first, last = (period.start, period.end) if period else (None, as_of)
    if not (query.day and query.day.looks_ahead):
        last = min(last, as_of)
    if query.is_balance or (not period and query.amount and query.amount.is_balance):
        return _("at the end of {day}", day=last)
    when = _("from {first} to {last}", first=first, last=last)
    if first in (None, last):
        when = _("on {day}", day=last) if first else _("up to {day}", day=last)
    return f"{_(query.day.label)} {when}" if query.day and query.date and period else when


def heading_of(query: Query, when: str) -> str:
    """Such as: Receivables (overdue, at the end of 2026-03-16), the largest."""
    details = _(", ").join([*(text.rpartition(" = ")[2] for text in _filter_texts(query)), when])
    heading = _("{name} ({details})", name=_(query.topic.label), details=details)
    return _(", ").join([heading, *_rank(query)])


def sentence(heading: str, items: Sequence[str]) -> str:
    if not items:
        return _("{heading}: nothing matches.", heading=heading)
    shown = [*items[:NAMED_IN_A_SENTENCE], *(["…"] if len(items) > NAMED_IN_A_SENTENCE else [])]
    return _("{heading}: {figures}.", heading=heading, figures=_("; ").join(shown))


def citation(rule: BaseModel) -> Row:
    """A version of a rule, and the clause behind it."""
    cited = rule.model_dump(include=_CITED, exclude_none=True)
    name = f"{translated_title(cited['title'])} ({cited['rule_id']} v{cited['version']})"
    place = (name, cited.get("document_name"), cited.get("article"))
    return cited | {"source": " · ".join(filter(None, place))}


def yes_or_no(verdicts: set[bool]) -> str:
    """Of all the documents that were asked about."""
    if len(verdicts) > 1:
        return _("Not all of them.")
    return "".join(_("Yes.") if is_so else _("No.") for is_so in verdicts)


def said(query: Query, heading: str, rows: Sequence[Row]) -> str:
    return sentence(heading, [_row_text(query, row) for row in rows[: NAMED_IN_A_SENTENCE + 1]])


def _row_text(query: Query, row: Row) -> str:
    """A total, a group or a document: what names it, and then its figures."""
    is_document, named = "count" not in row, [*query.top_of_each, *query.group_by]
    if is_document:
        named += ["document", "account", "date", "person", "party", "risk_type", "status"]
        named += [*query.columns, *(() if query.amount else row)]
    shown = [n for n in dict.fromkeys(named) if row.get(n) or (n in row and not is_document)]
    reason = f"({row['reason'].rstrip('.。')})" if row.get("reason") else ""
    figures = _(", ").join(_figures(query, {k: v for k, v in row.items() if v is not None}))
    return " ".join([*(value_label(name, row[name]) for name in shown), figures, reason]).strip()


def _figures(query: Query, row: Row) -> Iterator[str]:
    currency, total = row.get("currency"), amount_text(row)
    others = [m for m in query.topic.measures.values() if m.name in row and not m.is_amount]
    for measure in others:
        is_peak = measure.aggregate == "max" and row.get("count", 1) > 1
        figure = figure_text(measure, row[measure.name], currency)
        yield f"{_(measure.label)} {_('up to {figure}', figure=figure) if is_peak else figure}"
    if "average" in row:
        figure = figure_text(next(iter(query.figures), None), row["average"], currency)
        per = _(_UNITS.get(str(query.average_per), "")) or column_label(str(query.average_per))
        yield _("on average {figure} per {unit}", figure=figure, unit=per.lower())
    if total and query.amount and (others or "average" in row):
        total = f"{_(query.amount.label)} {total}"
    if "count" in row and total:
        yield _("{total} (count: {count})", total=total, count=row["count"])
    elif total or "count" in row:
        yield total or _("{count} in all", count=row["count"])
    extras = ("heads", *(("people", "parties", "spans", "due_date", "earlier") if total else ()))
    yield from (f"{column_label(n)} {figure_text(None, row[n], None)}" for n in extras if n in row)
    if "change" in row:
        yield f"{column_label('change')} {row['change']:+,f}"
    if "share" in row:
        yield f"{row['share']}%"


def difference_text(first: str, second: str, one: Decimal, other: Decimal, currency: str) -> str:
    values = {"first": first, "second": second, "amount": format_money(abs(one - other), currency)}
    text = _("The first ({first}) is {amount} lower than the second ({second}).", **values)
    if one > other:
        text = _("The first ({first}) is {amount} higher than the second ({second}).", **values)
    share = f" ({(one - other) / other:+.1%})" if other > 0 else ""
    return _("The two are equal.") if one == other else text + share


def reading_of(query: Query, actor: Actor, as_of: date) -> str:
    """Every condition that the answer's SQL holds."""
    when = period_label(query, as_of)
    if query.day and not (query.date or query.is_balance):
        when = f"{_(query.day.label)} {when}"
    parts = [_(query.topic.label), when, *_filter_texts(query)]
    parts += [_("each document's {bound}", bound=_bound_text(one)) for one in query.bounds]
    parts += [_("in total, {bound}", bound=_bound_text(one)) for one in query.having]
    if groups := dict.fromkeys([*query.top_of_each, *query.group_by]):
        how = N_("each {names} with no such row") if query.has_none else N_("by {names}")
        parts.append(_(how, names=_(", ").join(map(column_label, groups))))
    parts += [_("line by line")] * query.by_line
    if query.amount and query.amount.name != "amount":
        parts.append(_(query.amount.label))
    if "person" in query.topic.parts:
        parts += _scope(query, actor)
    parts += [*_rank(query), *(_(default.label) for default in query.defaults)]
    if query.amount and not query.values_of("currency"):
        parts.append(_("each currency by itself"))
    return _("How I read it: {parts}.", parts=_("; ").join(parts))


def _rank(query: Query) -> Iterator[str]:
    if query.order and query.limit:
        ends = _SUPERLATIVES.get(query.order.by, _SUPERLATIVES["other"])
        rank = _(ends[query.order.descending], what=column_label(query.order.by).lower())
        several = N_("number {count} from {rank}") if query.only_last else N_("{rank} {count}")
        yield rank if query.limit == 1 else _(several, rank=rank, count=query.limit)


def _filter_texts(query: Query) -> Iterator[str]:
    own = Filter(field="person", values=(query.whose or "?",))
    for one in (one for one in query.filters if one.op != "any" and one != own):
        values = " / ".join(value_label(one.field, value) for value in one.values)
        yield _(_FILTERS[one.op], field=_(query.topic.parts[one.field].label), values=values)


def _bound_text(bound: Bound) -> str:
    return f"{column_label(bound.measure).lower()} {bound.op} {bound.value:,f}"


def _scope(query: Query, actor: Actor) -> Iterator[str]:
    if query.whose == "my_team":
        yield _("only your direct reports")
    elif query.whose == "my_team_and_me":
        yield _("only you and your direct reports")
    elif query.whose == "mine" or not actor.may(Permission.SEE_REPORTS_CLAIMS):
        yield _("only your own")
    elif not actor.may(Permission.SEE_LEDGERS):
        yield _("only what you may see as an approver")
