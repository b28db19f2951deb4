"""Where a message gives a detail of a draft. A mark's slot is mostly the field that it fills."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from typing import NamedTuple

from xfin_pipeline.agents.user_agent.drafting.draft import DraftKind
from xfin_pipeline.agents.user_agent.parsing.marks import SAID as ASKED
from xfin_pipeline.agents.user_agent.parsing.marks import find_kinds, find_places
from xfin_pipeline.domain.money import to_cents
from xfin_pipeline.text import money
from xfin_pipeline.text.categories import Category, category_of
from xfin_pipeline.text.marks import FILLER, Mark, Patterns, cover
from xfin_pipeline.text.periods import find_periods
from xfin_pipeline.text.places import places_in
from xfin_pipeline.text.quantities import COUNT, read_count
from xfin_pipeline.text.seats import seats_in

SAID = Patterns("drafts", count=COUNT)
QUANTITIES = ("nights", "days", "persons", "km", "hours")
_LARGEST = Decimal(10) ** 10


class Sum(NamedTuple):
    amount: Decimal
    currency: str | None


def find_sums(text: str) -> Iterator[Mark]:
    """Slots: `amount`; `number`, which has no unit; `total` and `part` of other amounts; and
    `inexact`, which is rough, a rate, or no amount that could be paid."""
    for found in money.find_sums(text):
        if found.is_spelt and not found.currency and not re.search(".[百千万亿]", found.number):
            continue  # 一笔, 十分
        before = text[: found.start]
        lead = SAID["inexact_before"].search(before)
        trail = SAID["inexact_after"].match(text, found.end)
        amount = Decimal() if found.is_negative or found.is_rough else found.value or Decimal()
        if part := SAID["part_before"].search(before):
            yield Mark(part.start(), found.end, "part")
        elif lead or trail or not (0 < amount < _LARGEST and amount == to_cents(amount)):
            start = lead.start() if lead else found.start - found.is_negative
            yield Mark(start, trail.end() if trail else found.end, "inexact", doubt=5)
        else:
            is_money = found.currency or (found.scale > 1 and not found.is_spelt)
            slot = "amount" if is_money else "number"
            slot = "total" if SAID["total_before"].search(before) else slot
            yield Mark(found.start, found.end, slot, Sum(to_cents(amount), found.currency), doubt=5)


def take_labelled(message: str) -> tuple[dict[str, str], str]:
    """The labelled values as typed, and the rest on one line, without what cannot be shown."""
    typed = "".join(filter(str.isprintable, " ".join(message.replace("\n", ";").split())))
    values, rest, at = {}, "", 0
    while label := SAID["label"].search(typed, at):
        field = str(label.lastgroup)
        ending = SAID["end_of_prose" if field == "description" else "end_of_name"]
        end = next(ending.finditer(typed, label.end())).start()
        if value := typed[label.end() : end].strip():
            values[field] = value
        rest, at = f"{rest}{typed[at : label.start()]};", end
    return values, rest + typed[at:]


def find_details(typed: str, text: str, today: date, kind: DraftKind) -> list[Mark]:
    """`text` is `typed` in lower case and half width, letter for letter."""
    found = [*find_sums(text), *_days(text, today, kind), *_plain(text)]
    if kind is DraftKind.CLAIM:
        return cover(text, [*found, *_kinds_and_places(text), *_shops(typed, text)])[0]
    return cover(text, [*(m for m in found if m.slot not in QUANTITIES), *_payees(typed, text)])[0]


def _plain(text: str) -> Iterator[Mark]:
    """What the lexicon's readers find. The group that matched, if any, is the value."""
    for slot, found in SAID.read(text):
        words = found[found.lastindex] if found.lastindex else ""
        if slot not in (*QUANTITIES, "line"):
            span = found.span("only" if "only" in found.groupdict() else 0)
            yield Mark(*span, slot, words.upper(), doubt=9 * (slot in ("part", "period")))
        elif count := Decimal(words if words[0].isdecimal() else read_count(words)):
            yield Mark(*found.span(), slot, count)


def _days(text: str, today: date, kind: DraftKind) -> Iterator[Mark]:
    for mark in find_periods(text, today):
        words, period = text[mark.start : mark.end], mark.value
        is_deadline = period.start is None and kind is DraftKind.PAYMENT_REQUEST  # 月底前
        if is_deadline or period.start == period.end:
            yield Mark(mark.start, mark.end, kind.day, period.end)
        elif period.start and ASKED["day_to_day"].search(words):
            yield Mark(mark.start, mark.end, "stay", period)
        elif not words.isdecimal():  # 2000 is an amount here
            yield Mark(mark.start, mark.end, "period")
    for found in re.finditer(r"(?<![\d月])(\d\d?)[号日](?![线楼元])", text):
        month = today if int(found[1]) <= today.day else today.replace(day=1) - timedelta(1)
        with suppress(ValueError):
            yield Mark(*found.span(), kind.day, month.replace(day=int(found[1])), doubt=1)


def _kinds_and_places(text: str) -> Iterator[Mark]:
    yield from (Mark(m.start, m.end, "city", m.value[1][0]) for m in find_places(text))
    kinds = [Mark(m.start, m.end, "category", m.value[1][0]) for m in find_kinds(text)]
    # 打车去酒店 is no lodging, and nor is 在酒店吃饭; but "two nights at a hotel" is.
    kinds = [m for m in kinds if not SAID["on_the_way"].search(text, 0, m.start)]
    kinds = [m for m in kinds if not text.startswith("站", m.end)]
    yield from [m for m in kinds if not SAID["at_a_place"].search(text, 0, m.start)] or kinds
    for found in re.finditer(r"(?:请|招待)客户(?:吃饭|用餐)?", text):
        yield Mark(*found.span(), "category", Category.ENTERTAINMENT)
    for found in SAID["other_fee"].finditer(text):
        if category_of(found[0]) is None:
            yield Mark(*found.span(), "category", found[0], doubt=4)
    for seat in seats_in(text):
        if found_seat := re.search(re.escape(seat.name), text):
            yield Mark(*found_seat.span(), "seat_class", seat.name)


def _shops(typed: str, text: str) -> Iterator[Mark]:
    spans = [found.span() for found in SAID["shop"].finditer(text)]
    for start, end in (*spans, *(found.span(1) for found in SAID["en_shop"].finditer(typed))):
        if not places_in(text[start:end]):
            yield Mark(start, end, "merchant", typed[start:end].rstrip("."))


def _payees(typed: str, text: str) -> Iterator[Mark]:
    for found in (*SAID["payee"].finditer(text), *SAID["en_payee"].finditer(typed)):
        start, end = found.span(1)
        if SAID["nobody"].fullmatch(found[1]):
            yield Mark(start, end, FILLER)
        else:
            yield Mark(start, end, "merchant", typed[start:end], doubt=1)
