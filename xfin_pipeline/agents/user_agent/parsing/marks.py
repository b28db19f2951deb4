"""What the words of a message could mean."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from functools import cache
from typing import Any

from xfin_pipeline.catalog.topics import Attribute, Day, Measure, Subset, Topic, topics
from xfin_pipeline.text.categories import category_names_in, meaning_of
from xfin_pipeline.text.lexicon import lexicon
from xfin_pipeline.text.marks import FILLER, Mark, Patterns, is_whole, phrases_of, stretches
from xfin_pipeline.text.periods import find_periods
from xfin_pipeline.text.places import place_of, places_in
from xfin_pipeline.text.quantities import COUNT, find_quantities

ANY_TOPIC = ""
TOPICAL = ("subject", "hint", "verb")
SAID = Patterns("questions", count=COUNT)
# A department called Data outranks the idle word, and the 高 of 高风险事项 compares nothing.
_DOUBTS = {FILLER: 2, "name": 2, "compare": 3}
_TOPICAL_WORDS = {"topic": "subject", "hints": "hint", "ours": "verb", "theirs": "verb"}
_NO_SLOTS = (
    "patterns",
    "rewordings",
    "own_acts",
    "meant",
    "also_called",
    "sought_for",
    "of_policy",
)
_SLOT_OF = {Attribute: "noun", Measure: "measure", Day: "day", Subset: "subset"}


@cache
def vocabulary() -> dict[str, dict[str, list[tuple[str, Any]]]]:
    """For each phrase, its slots and values in each topic that has it, or in `ANY_TOPIC`."""
    declared: list[tuple[str, str, Any, str]] = [
        (ANY_TOPIC, slot, value, words)
        for slot, values in lexicon("questions").items()
        for value, words in values.items()
        if slot not in _NO_SLOTS
    ]
    declared += [(name, *entry) for name, topic in topics().items() for entry in _words_of(topic)]
    known: dict[str, dict[str, list[tuple[str, Any]]]] = defaultdict(dict)
    for topic, slot, value, words in declared:
        if slot in ("category", "currency"):
            slot, value = "name", (slot, tuple(value.split()))
        for phrase in set(phrases_of(words)):
            known[phrase].setdefault(topic, []).append((slot, value))
    return dict(known)


def _words_of(topic: Topic) -> Iterator[tuple[str, Any, str]]:
    for key, words in topic.words.items():
        name, _dot, value = key.partition(".")
        if value:
            yield "name", (name, (value,)), words
        else:
            yield _TOPICAL_WORDS.get(key) or _SLOT_OF[type(topic.parts[key])], key, words


def find_all(text: str, today: date, names: Iterable[Mark]) -> dict[str, list[Mark]]:
    """Every mark that it could have, by topic. A `name` holds its attribute and its values."""
    found: dict[str, list[Mark]] = defaultdict(list)
    for start, end in stretches(text):
        words = text[start:end]
        meanings = vocabulary().get(words, {})
        if len(words) > 3 and words.endswith("s"):
            meanings = vocabulary().get(words[:-1], {}) | meanings
        for topic, slots in meanings.items():
            doubts = _DOUBTS if topic == ANY_TOPIC and words != "的" else {FILLER: -1}
            found[topic] += [Mark(start, end, *one, doubts.get(one[0], 0)) for one in slots]
    others = [*find_periods(text, today), *find_quantities(text), *find_kinds(text, exactly=True)]
    for one in SAID["document_number"].finditer(text):
        others.append(Mark(*one.span(), "document", one[0].upper(), doubt=4))
    for one in SAID["search"].finditer(text):
        others.append(Mark(*one.span(), "search", one[one.lastindex or 0], doubt=-1))
    found[ANY_TOPIC] += [*others, *find_places(text), *names]
    return found


def find_kinds(text: str, *, exactly: bool = False) -> Iterator[Mark]:
    """Kinds of expense. With `exactly`, a part of a kind, such as flights, keeps its words."""
    for name, kind in category_names_in(text).items():
        for found in re.finditer(re.escape(name) + SAID["category_ending"].pattern, text):
            value = found[0] if exactly and meaning_of(name).kind != kind else kind
            if is_whole(text, found):
                yield Mark(*found.span(), "name", ("category", (value,)), doubt=2)


def find_places(text: str) -> Iterator[Mark]:
    for name in places_in(text):
        for found in re.finditer(rf"{re.escape(name)}[市省]?", text):
            yield Mark(*found.span(), "name", ("city", (place_of(name)[-1],)), doubt=2)
