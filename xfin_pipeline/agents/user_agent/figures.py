"""The answer to queries: their figures in sentences, the rows behind them, and a chart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from operator import eq, ge, gt, le, lt

from xfin_pipeline.agents.hermes.patrol_status import Outcome, patrol_status
from xfin_pipeline.agents.user_agent import wording
from xfin_pipeline.agents.user_agent.checking import own_limits, tables_of
from xfin_pipeline.agents.user_agent.compiler import HEADS
from xfin_pipeline.agents.user_agent.query import Query
from xfin_pipeline.agents.user_agent.runner import LONGEST_TREND, Runner
from xfin_pipeline.agents.user_agent.turn import Answer, Chart, Turn, UnclearError
from xfin_pipeline.catalog.conversion import rates_on
from xfin_pipeline.catalog.not_imported import describe_not_imported
from xfin_pipeline.catalog.topics import topics
from xfin_pipeline.domain.money import ZERO, format_money
from xfin_pipeline.i18n import _, join_sentences
from xfin_pipeline.stores.warehouse.query import Row

_HOLDS = {">": gt, ">=": ge, "<": lt, "<=": le, "=": eq}


@dataclass
class _Result:
    """Of one query in one period, unless its rows compare periods."""

    query: Query
    when: str
    rows: list[Row] = field(default_factory=list)
    totals: list[Row] = field(default_factory=list)
    details: list[Row] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)


def answer_queries(runner: Runner, queries: Sequence[Query]) -> Answer:
    """Its text ends with how each query was read."""
    turn, most, results, lines, readings = runner.turn, runner.most_rows, list[_Result](), [], []
    for query in map(runner.checked, queries):
        caveat, has_figures = _caveat(turn, query)
        if has_figures:
            parts = [query.but(periods=(one,)) for one in query.periods]
            is_one = query.trend or query.is_change or not parts
            results += (some := [_result(runner, one) for one in ([query] if is_one else parts)])
            lines += [*(line for one in some for line in one.lines), *_across(query, some)]
            readings.append(wording.reading_of(query, turn.actor, turn.as_of))
        lines.append(caveat if has_figures else f"{_('There are no figures.')} {caveat}")
    if len(queries) == len(results) == 2 and queries[0].compare:
        lines += _differences(queries[0], [(_(r.query.topic.label), r.totals) for r in results])
    if any(len(result.rows) > most for result in results):
        lines.append(_("Only the first {count} rows are given.", count=most))
    rows, details = (_labelled(results, part, most) for part in ("rows", "details"))
    text = "\n".join(dict.fromkeys(filter(None, [*lines, *readings])))
    chart = _chart(results[0].query, rows) if len(queries) == 1 and results else None
    answer = Answer(answer=text, rows=rows, details=details, chart=chart, queries=[*queries])
    return runner.with_sql(answer)


def _caveat(turn: Turn, query: Query) -> tuple[str, bool]:
    """What was not imported or not checked, and whether anything is left to answer from."""
    if missing := [name for name in query.topic.ledgers if name in turn.directory.not_imported]:
        return describe_not_imported(missing), turn.directory.has_rows(query.topic)
    if "risk.findings" not in tables_of(turn.actor, query):
        return _(wording.LIMITS_ONLY) if own_limits(turn.actor, query) else "", True
    patrol = patrol_status(turn.home, turn.actor)
    return "" if patrol.status is Outcome.CHECKED else patrol.message, bool(patrol.patrolled_on)


def _result(runner: Runner, query: Query) -> _Result:
    result = _Result(query, wording.period_label(query, runner.turn.as_of))
    heading = wording.heading_of(query, result.when)
    spans_periods = query.trend or query.is_change
    is_unadded = spans_periods or query.has_none or query.topic.apart in query.group_by
    if is_unadded or query.limit or (query.having and query.group_by):  # no total of all rows
        rows = result.rows = runner.rows(query)
        found = {"heading": heading, "count": len({(*map(r.get, query.group_by),) for r in rows})}
        if query.has_none:
            heading = _("{heading}, {count} with none", **found)
        elif query.having:
            heading = _("{heading}, {count} found", **found)
        result.lines = [wording.said(query, heading, rows)]
        if not (is_unadded or query.top_of_each or len(rows) > runner.most_rows):
            result.lines += wording.together(rows)
        result.lines += () if is_unadded else _without_any(runner, query)
    else:
        _total(runner, result, heading)
    if query.has_none or not (result.rows or result.totals):
        runner.require_stated(query)
    verdicts = {row.pop("is_so") for row in result.rows if "is_so" in row}
    if query.whether and not spans_periods:
        verdicts = {_holds(query, result) == (query.whether == "any")}
    result.lines[0] = join_sentences([wording.yes_or_no(verdicts), result.lines[0]])
    return result


def _total(runner: Runner, result: _Result, heading: str) -> None:
    query = result.query
    result.rows = result.totals = totals = runner.totals(query)
    count, heads = sum(row["count"] for row in totals), [r.pop("all_heads", 0) for r in totals]
    texts = [wording.said(query, heading, totals)]
    if query.amount and not totals:
        currency = next(iter(query.values_of("currency")), runner.turn.home.settings.currency)
        texts = [_("{heading}: none, so 0.00 {currency}.", heading=heading, currency=currency)]
    elif len(totals) > 1:
        texts.append(_("In all currencies, the count is {count}.", count=count))
    if query.count_of:
        name = wording.column_label(HEADS.get(query.count_of, "heads"))
        texts.insert(0, wording.sentence(name, [str(sum(heads[:1]))]))
    for note in (_shares, _beside, _converted):
        texts += note(runner, query, {row.get("currency", ""): row for row in totals})
    result.lines = [join_sentences(texts)]
    is_listed = (query.as_list or query.topic.reword) and not query.group_by
    if is_listed or query.group_by:
        result.rows = runner.rows(query)
    elif totals and (breakdown := _breakdown(query)):
        kinds = query.but(group_by=(breakdown,), count_of=None)
        if len(rows := runner.rows(kinds)) > len(totals):
            result.lines.append(wording.said(kinds, _("Of which"), rows))
    if not is_listed and 0 < count <= runner.most_rows:
        result.details = runner.rows(query.but(group_by=(), order=None, columns=query.group_by))
    shown = result.details if result.rows is totals else result.rows
    if shown and (result.rows is not totals or count <= wording.NAMED_IN_A_SENTENCE):
        result.lines.append(wording.said(query, _("In detail"), shown))


def _without_any(runner: Runner, query: Query) -> Iterator[str]:
    """Whoever has the least may be somebody who has none."""
    is_least = query.order and not query.order.descending and query.limit and not query.having
    is_of_staff = query.group_by in (("person",), ("department",))
    if is_least and is_of_staff and (rows := runner.rows(query.but(has_none=True))):
        yield wording.said(query, _("With none at all"), rows)


def _shares(runner: Runner, query: Query, totals: dict[str, Row]) -> Iterator[str]:
    whole = query.but(bounds=(), filters=query.share_of)
    for row in runner.totals(whole) if query.share_of is not None else ():
        part = totals.get(row.get("currency", ""), {"amount": ZERO, "count": 0})
        if row.get("amount", ZERO) > 0:
            share, total = part["amount"] / row["amount"], wording.amount_text(row)
            yield _("That is {share} of {whole}.", share=f"{share:.2%}", whole=total)
        share = part["count"] / row["count"]
        yield _("By count, {share} of {whole}.", share=f"{share:.2%}", whole=row["count"])


def _beside(runner: Runner, query: Query, totals: dict[str, Row]) -> Iterator[str]:
    """A balance, less the cash that settles none of its documents."""
    other = topics().get(query.topic.beside)
    filters = tuple(one for one in query.filters if one.field != "open")
    is_whole = query.is_balance and not (query.bounds or query.figures)
    if other and is_whole and all(one.field in other.parts for one in filters):
        for row in runner.totals(Query(dataset=other.name, filters=filters, periods=query.periods)):
            rest = totals.get(row["currency"], {}).get("amount", ZERO) - row["amount"]
            less, net = wording.amount_text(row), format_money(rest, row["currency"])
            yield _("Less {cash} of unapplied cash, the balance is {net}.", cash=less, net=net)


def _converted(runner: Runner, query: Query, totals: dict[str, Row]) -> Iterator[str]:
    if query.converted:
        home = runner.turn.home.settings.currency
        day = min([runner.turn.as_of, *(one.end for one in query.periods if query.is_balance)])
        rates = rates_on(runner.db, day, home)
        for currency in sorted(totals.keys() - rates.keys()):
            raise UnclearError(_("No rate was imported for {currency}.", currency=currency))
        total = format_money(sum((r["amount"] * rates[c] for c, r in totals.items()), ZERO), home)
        yield _("Converted at the rates of {day}: {total}.", day=day, total=total)


def _breakdown(query: Query) -> str:
    """What a total is of, if that could surprise: the kinds of cash, or pending among unpaid."""
    subsets = [query.topic.subsets[one.field] for one in query.filters if one.op == "is"]
    names = [query.topic.breakdown, *(one.breakdown for one in subsets)]
    chosen = any(query.values_of(name) for name in ("party", *names))
    return "status" if len(query.values_of("status")) > 1 else "" if chosen else max(names)


def _holds(query: Query, result: _Result) -> bool:
    if query.group_by or not query.having:
        return bool(result.totals or result.rows)
    count = {"count": sum(row["count"] for row in result.totals)}
    return any(
        all(_HOLDS[b.op](row.get(b.measure, row.get("amount", 0)), b.value) for b in query.having)
        for row in [row | count for row in result.totals or [{}]]
    )


def _across(query: Query, results: list[_Result]) -> Iterator[str]:
    """The sum of periods that share no day, and the difference of two periods or groups."""
    periods = sorted(query.periods, key=lambda period: period.end)
    are_apart = all(b.start and a.end < b.start for a, b in pairwise(periods))
    if len(results) > 1 and are_apart and not (query.compare or query.is_balance):
        yield from wording.together([row for result in results for row in result.totals])
    sides = [(result.when, result.totals) for result in results]
    if query.compare and len(query.group_by) == 1 and len(periods) < 2:
        (name,), rows = query.group_by, results[0].rows
        values = {row[name]: wording.value_label(name, row[name]) for row in rows}
        sides = [(text, [r for r in rows if r[name] == value]) for value, text in values.items()]
    yield from _differences(query, sides) if len(sides) == 2 else ()


def _differences(query: Query, sides: list[tuple[str, list[Row]]]) -> Iterator[str]:
    money = (measure.name for measure in query.figures if not measure.unit)
    figure = "average" if query.average_per else next(money, "amount")
    (first, ones), (second, others) = sides
    for code in sorted({row["currency"] for row in (*ones, *others) if "amount" in row}):
        own = ([row for row in rows if row["currency"] == code] for rows in (ones, others))
        one, other = (rows[0][figure] if rows else ZERO for rows in own)
        yield wording.difference_text(first, second, one, other, code)


def _labelled(results: list[_Result], part: str, most: int) -> list[Row]:
    """The rows of all results, each with what tells it from the others'."""
    queries, rows = {result.query.but(periods=()) for result in results}, []
    is_one_topic = len({query.dataset for query in queries}) == 1
    for result in results:
        own = {"period": result.when} if len(results) > len(queries) else {}
        heading = wording.heading_of(result.query, result.when)
        name = heading if is_one_topic else _(result.query.topic.label)
        own = {"subject": name} | own if len(queries) > 1 else own
        rows += [own | row for row in getattr(result, part)[:most]]
    return rows


def _chart(query: Query, rows: list[Row]) -> Chart | None:
    """Bars, for groups or periods. Of several currencies, the one with the most rows."""
    first, currencies = next(iter(rows), {}), [row.get("currency") for row in rows]
    names = [name for name in ("period", *query.group_by) if name in first]
    preferred = [query.order.by if query.order else "", "average", *query.measures, "amount"]
    figure = next((name for name in preferred if name in first), "count")
    currency = max(currencies, key=currencies.count, default=None)
    bars = [r for r in rows if r.get("currency") == currency and r.get(figure) is not None]
    if not (names and 1 < len(bars) <= LONGEST_TREND):
        return None
    is_money = figure != "count" and not getattr(query.topic.parts.get(figure), "unit", None)
    title = [_(query.topic.label), wording.column_label(figure), *[str(currency)] * is_money]
    labels = [" ".join(wording.value_label(name, row[name]) for name in names) for row in bars]
    return Chart(title=" · ".join(title), labels=labels, values=[row[figure] for row in bars])
