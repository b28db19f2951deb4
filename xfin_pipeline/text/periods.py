"""Dates in a question: 上周, 本季度, 3月份, 月底前, "last month", "since 1 March"."""

import re
from calendar import monthrange
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from itertools import product

from pydantic import BaseModel, ConfigDict

from xfin_pipeline.text.lexicon import lexicon
from xfin_pipeline.text.marks import Mark, Patterns, is_whole
from xfin_pipeline.text.quantities import COUNT, read_count


class Period(BaseModel):
    """Both days count."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    start: date | None = None
    end: date


Parts = dict[str, str]  # the named groups that a pattern matched

_SAID = Patterns("periods", count=COUNT)
_UNIT_OF, _STEP_OF = _SAID.words["unit"], {w: int(n) for w, n in _SAID.words["step"].items()}
_MONTHS_IN = {"month": 1, "quarter": 3, "half": 6, "year": 12}
_DAYS_IN = {"day": 1, "week": 7}


def moved(day: date, unit: str, count: int) -> date:
    if unit in _DAYS_IN:
        return day + timedelta(count * _DAYS_IN[unit])
    year, month = divmod(12 * day.year + day.month - 1 + count * _MONTHS_IN[unit], 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def whole(unit: str, day: date, offset: int = 0) -> Period:
    """The `unit` that holds `day`, or the one `offset` later. A week starts on Monday."""
    first = day - timedelta(day.weekday() if unit == "week" else 0)
    if unit in _MONTHS_IN:
        first = date(day.year, day.month - (day.month - 1) % _MONTHS_IN[unit], 1)
    start = moved(first, unit, offset)
    return Period(start=start, end=moved(start, unit, 1) - timedelta(1))


def preceding(period: Period) -> Period:
    """The period of the same kind just before."""
    start = period.start or period.end
    for unit in _MONTHS_IN:
        if whole(unit, start) == period:
            return whole(unit, start, -1)
    return Period(start=start - (period.end - start) - timedelta(1), end=start - timedelta(1))


def a_year_from(period: Period, count: int, until: date = date.max) -> Period:
    """`count` years later. With `until`, only as far as it has come by then."""
    start = period.start and moved(period.start, "year", count)
    return Period(start=start, end=moved(min(period.end, until), "year", count))


def has_year(words: str) -> bool:
    return bool(_SAID["has_year"].search(words))


def find_periods(text: str, today: date) -> list[Mark]:
    """Every reading, overlapping ones too: `marks.cover` picks. `text` is folded."""
    marks = []
    for reader, found in _SAID.read(text):
        parts = {name: words for name, words in found.groupdict().items() if words}
        with suppress(ValueError):  # 2月30日 stays unread, and is asked about
            period = _READERS[reader](parts, today)
            marks += [Mark(*found.span(), "period", period)] if is_whole(text, found) else []
    marks += list(_surrounded(text, marks, today))  # 上月底
    marks += list(_surrounded(text, marks, today))  # 上月底前
    return [*marks, *_ranges(text, marks, today)]


def _number(words: str) -> int:
    known = _SAID.words["month"].get(words) or _SAID.words["ordinal"].get(words)
    return int(known or read_count(words))


def _first_of(month: int, parts: Parts, today: date) -> date:
    """Unstated, the year is this one, unless the month is still far off: then it is the last."""
    stated = parts.get("year") or str(today.year - (month > today.month + 3))
    year = int(stated) if stated.isdecimal() else today.year + _STEP_OF[stated.split()[0]]
    return date(year, month, 1)


def _relative(parts: Parts, today: date) -> Period:
    if "named" in parts:
        unit, step = _SAID.words["named"][parts["named"]].split()
        return whole(unit, today, int(step))
    steps = _STEP_OF[parts["step"]] if "step" in parts else -read_count(parts.get("ago", "0"))
    return whole(_UNIT_OF[parts["unit"]], today, steps)


def _day_or_month(parts: Parts, today: date) -> Period:
    first = _first_of(_number(parts["month"]), parts, today) if "month" in parts else today
    month = whole("month", first, _STEP_OF[parts.get("step", "this")])
    day = "day" in parts and month.end.replace(day=read_count(parts["day"]))
    return whole("day", day) if day else month


def _part_of_year(parts: Parts, today: date) -> Period:
    unit = next(unit for unit in ("quarter", "half", "year") if unit in parts)
    month = 1 if unit == "year" else (_number(parts[unit]) - 1) * _MONTHS_IN[unit] + 1
    return whole(unit, _first_of(month, parts, today))


def _run_of_months(parts: Parts, today: date) -> Period:
    first = _first_of(read_count(parts.get("month", "1")), parts, today)
    if (last := first.replace(month=read_count(parts["last"]))) <= first:
        raise ValueError(parts)
    return Period(start=first, end=whole("month", last).end)


def _weekday(parts: Parts, today: date) -> Period:
    sunday = whole("week", today, _STEP_OF[parts.get("step", "this")]).end
    day = sunday - timedelta(6 - int(_SAID.words["weekday"][parts["day"]]))
    return whole("day", day, -7 if day > today and "step" not in parts else 0)


def _recent(parts: Parts, today: date) -> Period:
    unit, count = _UNIT_OF[parts["unit"]], read_count(parts.get("count", "1"))
    if parts.get("count") == "半":
        unit, count = ("month", 6) if unit == "year" else ("day", {"month": 15}.get(unit, 0))
    if not count:
        raise ValueError(parts)
    if "ahead" in parts:
        return Period(start=today, end=moved(today, unit, count))
    return Period(start=moved(today, unit, -count) + timedelta(1), end=today)


_READERS = {
    read.__name__.lstrip("_"): read
    for read in (_relative, _day_or_month, _part_of_year, _run_of_months, _weekday, _recent)
}


def _surrounded(text: str, marks: list[Mark], today: date) -> Iterator[Mark]:
    for mark, (before, after, *edges) in product(marks, lexicon("periods")["around"]["rows"]):
        opening = next((m for m in re.finditer(before, text) if m.end() == mark.start), None)
        if mark.value.start and opening and (closing := re.compile(after).match(text, mark.end)):
            days = {"first": mark.value.start, "last": mark.value.end, "today": today}
            named = (edge.partition(" ") for edge in edges)
            start, end = (days[n] + timedelta(int(by or 0)) if n else None for n, _gap, by in named)
            yield Mark(opening.start(), closing.end(), "period", Period(start=start, end=end))


def _ranges(text: str, marks: list[Mark], today: date) -> Iterator[Mark]:
    for first in (mark for mark in marks if mark.value.start):
        words = text[first.start : first.end]
        is_bare = _SAID["month_or_day"].search(words) and not has_year(words)
        for last in marks:
            joint, since, until = text[first.end : last.start], first.value, last.value
            is_between = joint == " and " and text[: first.start].endswith("between ")
            if is_between or _SAID["range_join"].fullmatch(joint):
                if is_bare and (is_dated := has_year(text[last.start : last.end])):
                    since = a_year_from(since, until.end.year - since.start.year)
                if is_bare and since.start > until.end:  # 12月20日到1月10日 crosses a year
                    is_past = is_dated or since.start > today
                    since, until = a_year_from(since, -is_past), a_year_from(until, not is_past)
                if since.start <= until.end:
                    period = Period(start=since.start, end=until.end)
                    yield Mark(first.start, last.end, "period", period)
        if day := _SAID["range_end_day"].match(text, first.end):
            with suppress(ValueError):
                since = first.value
                end = since.start.replace(day=read_count(day[1]))
                yield Mark(first.start, day.end(), "period", Period(start=since.start, end=end))
