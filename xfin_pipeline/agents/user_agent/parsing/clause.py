"""A clause as the marks that one topic puts on it, and the rules of grammar.toml applied to it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from typing import Any

from xfin_pipeline.agents.user_agent.parsing.marks import SAID, TOPICAL
from xfin_pipeline.agents.user_agent.query import CALENDAR_UNITS, Filter, Query
from xfin_pipeline.catalog.topics import Topic
from xfin_pipeline.text.lexicon import lexicon
from xfin_pipeline.text.marks import FILLER, GUESSED, Mark

_HARMLESS = (*TOPICAL, "total", "count", "each", "which", "list", "join", "follow_up", "we")


@dataclass
class Clause:
    """One clause, being read as a query of one topic.

    Each step uses the marks that it can place. A mark that no step used is asked about, like a
    word that is not known at all, so no part of a question is dropped.
    """

    text: str
    marks: list[Mark]  # in order; the same words may have several
    filler: list[Mark]
    topic: Topic
    today: date
    earlier: Query | None  # the query of this topic that it follows up
    deciders: list[Mark]  # those who approve other people's claims
    fields: dict[str, Any] = field(default_factory=dict)  # those of a `Query` that it states
    filters: dict[Mark, Filter] = field(default_factory=dict)
    split: dict[str, Mark] = field(default_factory=dict)  # 各部门, "by month"
    asked: dict[str, Mark] = field(default_factory=dict)  # 哪个部门, "who"
    denied: set[Mark] = field(default_factory=set)
    used: set[Mark] = field(default_factory=set)
    doubted: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.attributes, self.measures = self.topic.attributes, self.topic.measures
        self.is_balance = any(measure.is_balance for measure in self.measures.values())
        self._plain = self.text  # without names: the 都 of 成都 does not mean "all"
        for mark in (*self.names("person", "party", "entity", "city"), *self.find("search")):
            self._plain = self._plain.replace(self.words(mark), "_§"[mark.value[0] == "person"])
        self._fixed_tags = cache(lambda mark: " ".join(self._tags(mark)).upper())

    @property
    def unplaced(self) -> list[str]:
        left = [m for m in self.marks if m not in self.used and m.slot not in _HARMLESS]
        return list(dict.fromkeys([*self.doubted, *map(self.words, left)]))

    def find(self, slot: str, *values: object) -> list[Mark]:
        return [m for m in self.marks if m.slot == slot and (not values or m.value in values)]

    def take(self, *slots: str) -> list[Mark]:
        self.used.update(marks := [mark for slot in slots for mark in self.find(slot)])
        return marks

    def has(self, *slots: str) -> bool:
        return any(mark.slot in slots for mark in self.marks)

    def names(self, *attributes: str) -> list[Mark]:
        return [mark for mark in self.find("name") if mark.value[0] in attributes]

    def words(self, first: Mark, last: Mark | None = None) -> str:
        return self.text[first.start : (last or first).end]

    def doubt(self, first: Mark, last: Mark | None = None) -> None:
        self.doubted.append(self.words(first, last))

    def before(self, mark: Mark, *slots: str) -> Mark | None:
        """The mark of one of these slots that comes right before, filler aside."""
        end = max((m.end for m in self.marks if m.end <= mark.start), default=None)
        return next((m for m in self.marks if m.end == end and m.slot in slots), None)

    def after(self, mark: Mark, *slots: str) -> Mark | None:
        start = min((m.start for m in self.marks if m.start >= mark.end), default=None)
        return next((m for m in self.marks if m.start == start and m.slot in slots), None)

    def alternatives(self) -> list[str]:
        """The attributes of which several values are named, as in 销售部和研发部."""
        named: dict[str, dict[int, Any]] = defaultdict(dict)
        for mark in self.find("name"):
            is_added = mark in self.filters and self.filters[mark].op == "any"
            if not (mark in self.denied or is_added or is_broad(mark)):
                named[mark.value[0]][mark.start] = mark.value
        return [name for name, values in named.items() if len(set(values.values())) > 1]

    def says(self, pattern: str) -> bool:
        """`pattern` may be the name of one in the lexicon."""
        return bool(re.search(SAID.written.get(pattern, pattern), self._plain))

    def fits(self, rule: str, focus: Mark | None = None) -> bool:
        """Whether a rule in the notation of grammar.toml holds."""
        return any(self._matches({rule: ""}, focus, {}))

    def decide(self, table: str, focus: Mark | None = None, **facts: object) -> str:
        """The outcome of that table of grammar.toml. `facts` add to what `+name` can test."""
        for outcome, phrases in self._matches(lexicon("grammar")[table], focus, facts):
            if outcome == "?":
                self.doubt(phrases[0], phrases[-1])
            return "" if outcome == "?" else str(outcome)
        return ""

    def doubts(self) -> Iterator[tuple[str, list[str]]]:
        """The words that have competing readings, each with the clause reworded to settle them."""
        facts, is_english = {"alternatives": self.alternatives()}, self.says("[a-z]{3}")
        for texts, phrases in self._matches(lexicon("grammar")["doubts"], None, facts):
            before, after = self.text[: phrases[0].start], self.text[phrases[-1].end :]
            own = [t.format(self.words(phrases[0])) for t in texts if t.isascii() == is_english]
            yield self.words(phrases[0], phrases[-1]), [before + text + after for text in own]

    def _matches(
        self, rules: dict[str, Any], focus: Mark | None, facts: Mapping[str, object]
    ) -> Iterator[tuple[Any, list[Mark]]]:
        """The outcome of each rule that holds, and the phrases that its first part matched."""
        states = {"ASKED": self.asked.values(), "SPLIT": self.split.values(), "@": [focus]}
        changing = states | {"DENIED": self.denied, "USED": self.used}
        tags: dict[int, list[str]] = {}
        phrases = {m.start: m for m in sorted([*self.filler, *self.marks], key=lambda m: m.start)}
        for mark in (*self.filler, *self.marks):
            own = tags.setdefault(mark.start, [re.sub(r"[\s⟦⟧]", "_", self.words(mark))])
            own += [self._fixed_tags(mark), *(t for t, some in changing.items() if mark in some)]
        written = "".join(f"⟦ {' '.join(tags[start])} ⟧" for start in phrases)
        known = {"balance": self.is_balance, **dict(self.topic), **facts}
        known |= {f"earlier_{name}": value for name, value in self.earlier or ()}
        known |= {"amount": self.measures, "person": "person" in self.attributes, **self.fields}

        def holds(condition: str) -> object:
            if condition.startswith("!"):
                return not holds(condition[1:])
            if condition.startswith("+"):
                name, _colon, value = condition[1:].partition(":")
                return known.get(name) in (value, (value,)) if value else known.get(name)
            if re.fullmatch(r"\w*|/.*/", condition):
                return self.says(condition.strip("/"))
            return _compiled(condition).search(written)

        for rule, outcome in rules.items():
            first, *others = rule.split(" & ")
            if (found := holds(first)) and all(map(holds, others)):
                span = found.span() if isinstance(found, re.Match) else (0, len(written))
                start, end = (written.count("⟦", 0, at) for at in span)
                yield outcome, list(phrases.values())[start:end]

    def _tags(self, mark: Mark) -> Iterator[str]:
        slot, value = mark.slot, mark.value
        part = self.topic.parts.get(value) if slot in ("subset", "measure") else None
        name = value[0] if slot == "name" else ""
        yield slot
        if isinstance(value, str) and slot != "search":
            yield f"{slot}:{value}"
        elif name:
            yield from (name, *(f"{name}:{v}" for v in value[1] if self.attributes[name].values))
        elif slot == "period":  # with its length, in days or months
            days = (value.end - (value.start or value.end)).days
            yield f"period:{days if days < 20 else 30 * round(days / 30)}"
        elif slot == "bound":
            yield from (f"bound:{value.unit}", "bound:unit") if value.unit else ()
        tests = {
            "topical": slot in TOPICAL,
            "unit": slot == "noun" and value in CALENDAR_UNITS,
            "state": "status" in (name, getattr(part, "of", "")),
            "of:object_type": getattr(part, "of", "") == "object_type",
            "measure:unit": getattr(part, "unit", None),
            "bound:money": slot == "bound" and value.currency,
            "bound:exact": slot == "bound" and value.limits[0][0] == "=",
            "period:past": slot == "period" and value.end < self.today,
            "us": slot == "we" or name == "entity" or (value == "mine" and not self.topic.denied),
            "guessed": mark.doubt == GUESSED,
            "decider": mark in self.deciders,
        }
        yield from (tag for tag, is_so in tests.items() if is_so)
        if noun := slot != FILLER and self._documents_after(mark):
            yield from ("describes", f"describes:{'several' if noun.endswith('s') else 'one'}")

    def _documents_after(self, mark: Mark) -> str:
        """The English noun for documents that `mark` describes: "the largest hotel claim"."""
        describing = (*TOPICAL, "name", "subset", "single", "number", "noun")
        while (near := self.after(mark, *describing)) and near.start <= mark.end + 1:
            if SAID["countable"].search(self.words(near)):
                return "" if self.after(near, "total") else self.words(near)
            mark = near
        return ""


@cache
def _compiled(condition: str) -> re.Pattern[str]:
    """A pattern over phrases, each of which is written as `⟦ words TAG TAG ⟧`."""

    def translated(found: re.Match[str]) -> str:
        tests = (found[1] or FILLER.upper()).replace("…", r"\S*").split()
        looks = (f"(?{'!' if t[0] == '!' else '='}[^⟧]* (?:{t.lstrip('!')}) )" for t in tests)
        return f"(?:⟦{''.join(looks)}[^⟧]*⟧){'' if found[1] else '*'}"

    filled = re.sub(r"\$\{(\w+)\}", lambda name: lexicon("grammar")["parts"][name[1]], condition)
    return re.compile(re.sub(r"<((?:\?P<\w>|[^<>])*)>| ", translated, filled))


def is_broad(name: Mark) -> bool:
    """In 出差住宿费, the broad word only introduces the narrow one."""
    return len(name.value[1]) > 2
