"""What a message states of each expense, and how that changes a draft's lines."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from itertools import pairwise
from typing import Any

from xfin_pipeline.agents.user_agent.drafting import details
from xfin_pipeline.agents.user_agent.drafting.details import QUANTITIES, SAID
from xfin_pipeline.agents.user_agent.drafting.draft import Draft, DraftKind, Line
from xfin_pipeline.agents.user_agent.turn import UnclearError
from xfin_pipeline.i18n import N_, _
from xfin_pipeline.text.categories import Category
from xfin_pipeline.text.marks import Mark

_WHICH_LINE = N_("Which line do you mean? Say, for example, “change line 2 to 68”.")
_SHARED_BY_LINES = ("expense_date", "city")


@dataclass
class Entry:
    """A value of None was spoken of, but not clearly enough: it is to be asked for."""

    values: dict[str, Any]
    old: dict[str, Any]  # what a correction says was wrong
    line_number: int | None
    remark: str | None


@dataclass
class Statement:
    entries: list[Entry]
    signals: set[str]  # change, add, remove, all
    doubts: list[str]


def read_statement(message: str, today: date, kind: DraftKind, asking: Sequence[str]) -> Statement:
    labelled, typed = details.take_labelled(message)
    folded = (unicodedata.normalize("NFKC", letter).lower().replace("’", "'") for letter in typed)
    text = "".join(a if len(a) == 1 else b for a, b in zip(folded, typed, strict=True))
    marks = _settled(details.find_details(typed, text, today, kind), text, asking)
    old, entries, doubts = _superseded(marks, text), [], list[str]()
    current = [mark for mark in marks if mark not in old]
    for start, end in pairwise(_cuts(current, text, kind)):
        inside = [mark for mark in current if start <= mark.start < end]
        wrong = {m.slot: getattr(m.value, "amount", m.value) for m in old if start <= m.start < end}
        number = next((int(mark.value) for mark in inside if mark.slot == "line"), None)
        remark = " ".join(_remarks(typed, text, marks, start, end)) or None
        values = _values(inside, typed, kind, doubts) | labelled
        entries.append(Entry(values, wrong, number, remark))
    for name in _SHARED_BY_LINES:
        _share(entries, name)
    total = next((mark.value.amount for mark in current if mark.slot == "total"), None)
    if total and total != sum(entry.values.get("amount") or 0 for entry in entries):
        doubts.append(_("The lines do not add up to your total, {total}.", total=total))
    signals = {mark.slot.replace("not", "change") for mark in marks}
    return Statement(entries, signals & {"change", "add", "remove", "all"}, doubts)


def _remarks(typed: str, text: str, marks: list[Mark], start: int, end: int) -> Iterator[str]:
    """The stretches between `start` and `end` that no mark covers, without idle words."""
    taken = [(mark.start, mark.end) for mark in marks if mark.slot != "part"]
    taken += [found.span() for found in SAID["asking"].finditer(text)]
    free = "".join(" +"[not any(a <= at < b for a, b in taken)] for at in range(end))
    for stretch in re.compile(r"\++").finditer(free, start):
        first, last = next(SAID["opening"].finditer(text, *stretch.span())).end(), stretch.end()
        while closing := SAID["closing"].search(text, first, last):
            last = closing.start()
        if not SAID["says_nothing"].fullmatch(text[first:last]):
            yield typed[first:last]


def _settled(marks: list[Mark], text: str, asking: Sequence[str]) -> list[Mark]:
    """Decide what the numbers without a unit are, and whether a total is the only amount."""
    slots = {mark.slot for mark in marks}
    wanted = next((name for name in asking if name in ("amount", *QUANTITIES)), "amount")
    lacks_amount = "amount" not in slots or bool(slots & {"change", "not"})
    wants_day = "expense_date" in asking and "amount" not in asking
    ends_of_kinds = {mark.end for mark in marks if mark.slot == "category"}
    settled = []
    for mark in marks:
        if mark.slot != "number":
            is_alone = mark.slot == "total" and not slots & {"amount", "number"}
            settled.append(replace(mark, slot="amount") if is_alone else mark)
        elif not SAID["stands_alone"].match(text, mark.end):
            continue  # the 3 of 3号楼
        elif wants_day and SAID["month_dot_day"].fullmatch(text):
            settled.append(replace(mark, slot="period", value=None))
        elif wanted != "amount" and not re.search("金额|amount", text):
            count = Decimal(f"{mark.value.amount.normalize():f}")
            settled.append(replace(mark, slot=wanted, value=count))
        elif lacks_amount or mark.start in ends_of_kinds:
            settled.append(replace(mark, slot="amount"))
    return settled


def _superseded(marks: list[Mark], text: str) -> list[Mark]:
    """The 86 of 把86改成68, and of 不是86，是68."""
    old = []
    for at, signal in enumerate(marks):
        if signal.slot == "change":
            old += [m for m in marks[:at] if not SAID["break"].search(text, m.end, signal.start)]
        elif signal.slot == "not":
            old += marks[at + 1 : at + 2]
    return [mark for mark in old if mark.slot in Line.model_fields]


def _cuts(marks: list[Mark], text: str, kind: DraftKind) -> list[int]:
    """Between two amounts, where the second expense begins."""
    amounts = [mark for mark in marks if mark.slot in ("amount", "inexact")]
    if kind is not DraftKind.CLAIM or not amounts:
        return [0, len(text)]
    kinds = [mark.start for mark in marks if mark.slot == "category"]
    names_kind_first = bool(kinds) and kinds[0] < amounts[0].start
    cuts = [0]
    for one, following in pairwise(amounts):
        between = [at for at in kinds if one.end <= at < following.start]
        if not between and "inexact" in (one.slot, following.slot):
            continue  # a rate, and its total
        limit = between[0] if between and names_kind_first else following.start
        breaks = [found.end() for found in SAID["break"].finditer(text, one.end, limit)]
        cuts.append(breaks[-1] if breaks else one.end if names_kind_first else following.start)
    return [*cuts, len(text)]


def _values(marks: list[Mark], typed: str, kind: DraftKind, doubts: list[str]) -> dict[str, Any]:
    stated = {m.slot: [*dict.fromkeys(o.value for o in marks if o.slot == m.slot)] for m in marks}
    if stated.get("category") == [Category.LODGING]:
        if "days" in stated and "nights" not in stated:  # 住了3天 is three nights
            stated["nights"] = stated.pop("days")
        for period in stated.pop("stay", ()):  # and 3月10日到12日 is two, from the 10th
            stated.setdefault(kind.day, [period.start])
            stated.setdefault("nights", [Decimal((period.end - period.start).days)])
    elif set(stated.get("category", ())) == {Category.ENTERTAINMENT, Category.MEAL}:
        stated["category"] = [Category.ENTERTAINMENT]
    vague = {"inexact": "amount", "period": kind.day, "stay": kind.day}
    values: dict[str, Any] = {vague[slot]: None for slot in vague if slot in stated}
    for slot in stated.keys() & Line.model_fields:  # a journey ends at the last city
        values[slot] = stated[slot][-1] if len(stated[slot]) == 1 or slot == "city" else None
    for slot in sorted(slot for slot, value in values.items() if value is None):
        words = [typed[m.start : m.end].strip() for m in marks if vague.get(m.slot, m.slot) == slot]
        doubts.append(_("I need one exact value in place of “{words}”.", words=" / ".join(words)))
    money = values["amount"]._asdict() if values.get("amount") else {}
    return values | {name: value for name, value in money.items() if value}


def _share(entries: list[Entry], name: str) -> None:
    """In 昨天打车86元，午餐45元, both were yesterday."""
    known = [entry.values[name] for entry in entries if entry.values.get(name)]
    last = known[0] if len(known) == 1 else None
    for entry in entries:
        if last and not entry.line_number:
            entry.values.setdefault(name, last)
        last = entry.values.get(name)


def edited_lines(draft: Draft, statement: Statement) -> list[Line]:
    """Raises UnclearError where it cannot tell which line is meant."""
    lines, signals = list(draft.lines), statement.signals
    for entry in statement.entries:
        if not draft.lines or (draft.is_claim and _adds_line(lines, entry, statement)):
            lines.append(_filled(Line(), entry.values, entry.remark))
        elif "remove" in signals and (entry.line_number or entry.values):
            lines.pop(_line_meant(lines, entry.line_number, entry.values))
        else:
            remark = None if "change" in signals else entry.remark
            for at, values in _placed(lines, entry, signals).items():
                lines[at] = _filled(lines[at], values, remark)
    return lines or [Line()]


def _filled(line: Line, values: dict[str, Any], remark: str | None) -> Line:
    description = " ".join(filter(None, (line.description, remark))) or None
    return line.but(**{"description": description} | values)


def _adds_line(lines: Sequence[Line], entry: Entry, statement: Statement) -> bool:
    if statement.signals & {"change", "remove"} or entry.line_number:
        return False
    category, has_amount = entry.values.get("category"), "amount" in entry.values
    if "add" in statement.signals:
        return bool(category or has_amount)
    if len(statement.entries) > 1 and not category:
        return all(line.amount for line in lines)
    unpriced = [line.category for line in lines if not (line.amount and line.category)]
    is_waited_for = None in unpriced or category in unpriced
    return bool(category and has_amount) and not is_waited_for


def _placed(lines: Sequence[Line], entry: Entry, signals: set[str]) -> dict[int, dict[str, Any]]:
    """For each line that the entry is about, the values that it gets."""
    everyone, values = range(len(lines)), entry.values
    if not entry.line_number and (len(lines) == 1 or "all" in signals):
        return dict.fromkeys(everyone, values)
    if entry.line_number or entry.old:
        return {_line_meant(lines, entry.line_number, entry.old): values}
    kind = {"category": values.get("category")}
    if named := [n for n in everyone if kind.items() <= lines[n].stated.items()]:
        waiting = [n for n in named if values.keys() & lines[n].stated.keys() == kind.keys()]
        return {waiting[0] if waiting else _line_meant(lines, None, kind): values}
    placed: dict[int, dict[str, Any]] = {}
    for name, value in sorted(values.items()):
        lacking = [n for n in everyone if name not in lines[n].stated]
        if name == "currency" and placed:
            lacking = [n for n in placed if "amount" in placed[n]]
        elif name in ("nights", "city"):
            lacking = [n for n in lacking if lines[n].category == "lodging"] or lacking
        if name == "description":
            lacking = list(everyone)
        elif not lacking or "change" in signals:
            raise UnclearError(_(_WHICH_LINE))
        for n in lacking if name in (*_SHARED_BY_LINES, "description") else lacking[:1]:
            placed.setdefault(n, {})[name] = value
    return placed


def _line_meant(lines: Sequence[Line], number: int | None, values: dict[str, Any]) -> int:
    """The place of the line with that number, or else of the only one that has those values."""
    if number and number > len(lines):
        raise UnclearError(_("The draft has no line {number}.", number=number))
    fitting = [n for n, line in enumerate(lines) if values.items() <= line.stated.items()]
    if not number and len(fitting) != 1:
        raise UnclearError(_(_WHICH_LINE))
    return number - 1 if number else fitting[0]
