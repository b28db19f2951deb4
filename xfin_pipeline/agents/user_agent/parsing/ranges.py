"""A clause's bounds and periods, and what each of them is of."""

import re
from datetime import timedelta

from xfin_pipeline.agents.user_agent.parsing.clause import Clause
from xfin_pipeline.agents.user_agent.parsing.marks import SAID
from xfin_pipeline.agents.user_agent.query import Bound, Filter
from xfin_pipeline.catalog.ledger import DATE_BOUNDS
from xfin_pipeline.text.marks import Mark
from xfin_pipeline.text.periods import Period, a_year_from, has_year, whole

_OPPOSITE = {">": "<=", ">=": "<", "<": ">=", "<=": ">"}
_LONG_AGO = 240  # days
_SOON = timedelta(days=30)


def read_bounds(clause: Clause) -> None:
    for mark in clause.find("bound"):
        name, limits = _bounded_by(clause, mark), mark.value.limits
        if mark in clause.denied:
            limits = [(_OPPOSITE[op], n) for op, n in limits if op != "=" and len(limits) == 1]
        if not (name and limits):
            continue
        if mark.value.unit == "day" and not clause.says("分布|结构|各|按"):
            clause.asked.pop("bucket", None)  # 账龄90天以上
        if mark.value.currency:
            clause.filters[mark] = Filter(field="currency", values=(mark.value.currency,))
        measure = clause.measures.get(name)
        kind = "bounds" if measure and (measure.per or measure.aggregate == "max") else ""
        kind = "having" if name in ("count", "average") else kind or clause.decide("bound", mark)
        if kind == "each_person":
            kind, clause.asked = "having", {"person": mark}
        bounds = (Bound(measure=name, op=op, value=value) for op, value in limits)
        clause.fields |= {kind: (*clause.fields.get(kind, ()), *bounds)} if kind else {}
        is_of_groups = clause.asked or clause.split or (clause.earlier and clause.earlier.group_by)
        if kind == "bounds" or is_of_groups or clause.fields.get("whether"):
            clause.used.add(mark)


def _bounded_by(clause: Clause, mark: Mark) -> str:
    how, measures = clause.decide("bounded", mark), clause.measures
    if how == "unit":
        return next((name for name, one in measures.items() if one.unit == mark.value.unit), "")
    if how == "beside":
        near = clause.before(mark, "measure") or clause.after(mark, "measure")
        return str(near and near.value)
    earlier = [m.value for m in clause.find("measure") if m.end <= mark.start]
    return [name for name in earlier if not measures[name].unit][-1] if how == "earlier" else how


def read_periods(clause: Clause) -> None:
    days, marks, today = clause.topic.days, clause.find("period"), clause.today
    periods: list[Period] = list(dict.fromkeys(mark.value for mark in marks))
    named = list(dict.fromkeys(mark.value for mark in clause.find("day")))
    subsets = [clause.topic.subsets[one.field] for one in clause.filters.values() if one.op == "is"]
    named = named or [subset.day for subset in subsets if subset.day and marks]
    ahead = [day.name for day in days.values() if day.looks_ahead]
    # A month with no year may be so far back that its next time is meant.
    unstated = [mark for mark in marks if not has_year(clause.words(mark))]
    is_long_ago = any((today - mark.value.end).days > _LONG_AGO for mark in unstated)
    is_later = any((p.start or p.end) > today for p in periods) or clause.has("soon")
    if not named and (is_later or (clause.is_balance and is_long_ago and not clause.says("stood"))):
        named = ahead
    elif len(named) > 1:  # the period goes with the word beside it
        beside = marks and (clause.after(marks[0], "day") or clause.before(marks[0], "day"))
        named = [beside.value] if beside and len(marks) == 1 else named if marks else named[-1:]
    if len(named) < 2:
        clause.take("day")
        clause.fields["date"] = next(iter(named), None)
    is_ahead, is_today = bool(named) and named == ahead, periods == [whole("day", today)]
    if is_ahead:
        periods = _due(clause, [a_year_from(period, is_long_ago) for period in periods])
    elif (
        is_today
        and not named
        and (clause.topic.view or clause.fits("<STATUS:PENDING|SUBSET STATE>"))
    ):
        periods = []  # today's findings, or what waits today, are all that stand today
    elif "month" in clause.split and len(periods) == 1 and clause.says("[近去]|past|last"):
        (period,) = periods  # the last three months, month by month, are whole months
        if period.start and period.start.day > 1 and period.end == today:
            periods = [Period(start=whole("month", period.start, 1).start, end=today)]
    years = {m.value.end.year for m in marks if re.search(r"\d{4}|[去前明]年", clause.words(m))}
    for mark in marks if days else ():
        # A balance stands on that day, but 月初报销了多少 is vague, and so is 去年11月和12月.
        is_vague = mark.value.start and SAID["edge_of_period"].fullmatch(clause.words(mark))
        is_vague = is_vague and not (clause.is_balance and not named)
        is_of_any_year = mark in unstated and years and mark.value.end.year not in years
        is_to_come = (mark.value.start or today) > today and not is_ahead
        if not (is_to_come or is_vague or (is_of_any_year and not clause.has("compare"))):
            clause.used.add(mark)
    clause.fields["periods"] = tuple(periods)


def _due(clause: Clause, periods: list[Period]) -> list[Period]:
    """When things fall due, if the clause says so only loosely."""
    today, is_soon = clause.today, clause.take("soon") or clause.says("coming|will")
    if periods:  # 31日前付款 allows the 31st
        is_deadline = clause.fits("<PERIOD …[日号一二三四五六][之以]?前>")
        return [Period(end=periods[0].end + timedelta(1))] if is_deadline else periods
    if is_soon or clause.find("rank", "next"):
        end = DATE_BOUNDS[1] if clause.find("rank", "next") else today + _SOON
        return [Period(start=today, end=end)]
    is_past = clause.says("到期") and not clause.has("when", "rank", "group", "each")
    return [Period(end=today)] if is_past else []
