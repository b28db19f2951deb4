"""The names that the warehouse knows, and where a message mentions them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import chain, combinations, starmap
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from xfin_pipeline.access.row_rules import may_see_some
from xfin_pipeline.access.staff import PEOPLE, Circle, circle_of
from xfin_pipeline.agents.user_agent.compiler import Scope
from xfin_pipeline.agents.user_agent.parsing.marks import SAID, find_places, vocabulary
from xfin_pipeline.catalog.ledger import DATE_BOUNDS
from xfin_pipeline.catalog.not_imported import not_imported
from xfin_pipeline.catalog.registry import datasets
from xfin_pipeline.catalog.topics import Attribute, Topic, topics
from xfin_pipeline.domain.roles import HERMES, Actor, Permission
from xfin_pipeline.domain.words import bare, fold
from xfin_pipeline.finance.cash.open_items import read_books
from xfin_pipeline.settings import Home
from xfin_pipeline.stores.warehouse.generations import published_path
from xfin_pipeline.text.lexicon import lexicon
from xfin_pipeline.text.marks import GUESSED, Mark, phrases_of, stretches

_latest: dict[Path, "_Generation"] = {}  # of one home
_OF_STAFF = ("person", "department", "grade", "entity")  # known to all, so that they are refused
_SHORTENED = ("party", "entity")
_CANDIDATES_KEPT = 200
# Somebody who moved has a row a department.
_PEOPLE = f"""
SELECT DISTINCT
    person_key, coalesce(name, number), coalesce(line.department, people.department), number, firm,
    CASE WHEN is_claimant THEN coalesce(people.entity, '-') END, coalesce(people.grade, line.grade)
FROM ({PEOPLE}) AS people
LEFT JOIN (SELECT DISTINCT entity, employee_id, employee_name, department, grade FROM ledger.claims)
    AS line ON line.entity IS NOT DISTINCT FROM people.entity
    AND line.employee_id IS NOT DISTINCT FROM people.employee_id
    AND line.employee_name IS NOT DISTINCT FROM people.employee_name
ORDER BY ALL"""


class Person(NamedTuple):
    key: str  # the staff number (E002, or E002@Main if entities share it), or else the name
    name: str
    department: str | None
    number: str | None
    entity: str
    claims_entity: str | None  # what their claims state; None in a row of the staff list
    grade: str | None

    @property
    def label(self) -> str:
        return self.name if self.name == self.key else f"{self.name} ({self.key})"


class Names:
    """The values of one attribute. Of the spellings that share a key, the first stands for all."""

    def __init__(self) -> None:
        self.keys: dict[str, set[str]] = defaultdict(set)  # with the spellings, which may be keys
        self.topics: dict[str, set[str]] = defaultdict(set)
        self.spelt: dict[str, set[str]] = defaultdict(set)  # by folded words
        self._known: dict[str, str] = {}
        self._lines = ""  # one text, which is searched far faster than each name could be

    def add(self, key: str, spelling: str, topic: str = "") -> None:
        name = self._known.get(key) or self._known.get(spelling) or spelling
        self._known[key] = self._known[spelling] = name
        self.keys[name].update((key, spelling))
        self.topics[name].add(topic)
        self.alias(spelling, name)

    def alias(self, words: str, name: str) -> None:
        if len(folded := fold(words)) > 1:  # a bare 1 or x is hardly ever a name
            self.spelt[folded].add(name)

    @cached_property
    def sounds(self) -> dict[str, list[str]]:
        """The pinyin of each Chinese name, a syllable a letter."""
        from pypinyin import lazy_pinyin  # slow to import, and seldom needed

        return {name: lazy_pinyin(name) for name in self.spelt if re.match("[一-鿿]{2}", name)}

    def holds(self, words: str) -> bool:
        """Whether any name has these folded words in it."""
        self._lines = self._lines or "\n".join(["", *self.spelt, ""])
        return words in self._lines

    def meanings(self, words: str, *, shortened: bool) -> tuple[str, ...]:
        """The value that is spelt so, else with `shortened` those whose names hold the words."""
        found = self.spelt.get(words) or (self._containing(words) if shortened else ())
        return tuple(sorted(found))

    def _containing(self, words: str) -> set[str]:
        is_a_name = words[:1].isalnum() and not SAID["no_name"].fullmatch(words)
        if not (is_a_name and self.holds(words)):
            return set()
        literal, lines, names = re.escape(words), self._lines, set[str]()
        # A pattern that starts with \b cannot skip ahead to its letters, and is ten times slower.
        whole = rf"{literal}\b(?<!\w{literal})" if words.isascii() else literal
        for found in re.finditer(whole, lines):
            start = lines.rfind("\n", 0, found.start()) + 1
            names |= self.spelt[lines[start : lines.index("\n", found.end())]]
            if len(names) >= _CANDIDATES_KEPT:
                break
        return names


class _Generation:
    """The names in a published generation. It never changes, so each part is read once."""

    def __init__(self, home: Home, written: object, before: "_Generation | None") -> None:
        self._home, self.written, self._reading = home, written, Lock()
        self.names = lru_cache(maxsize=256)(self._names)
        self.in_full: dict[str, Names] = {}  # by attribute
        self.earlier: dict[str, Names] = (before.in_full or before.earlier) if before else {}
        with read_books(home) as db:
            self.not_imported = frozenset(not_imported(db))

    @cached_property
    def people(self) -> dict[str, list[Person]]:
        people = dict[str, list[Person]]()
        with read_books(self._home) as db:
            for person in starmap(Person, db.execute(_PEOPLE).fetchall()):
                people.setdefault(person.key, []).append(person)
        return people

    def read_in_full(self) -> dict[str, Names]:
        with self._reading:  # a question waits for a reading under way, and does not repeat it
            if not self.in_full:
                named = ["person", *(a.name for t in topics().values() for a in _named(t))]
                self.in_full = {name: self.names(name) for name in named if name != "manager"}
                self.earlier = {}
        return self.in_full

    def _names(self, attribute: str, actor: Actor = HERMES, words: str = "") -> Names:
        """Those in the actor's rows. With `words`, at least those that they could mean."""
        names = Names()
        for person in chain(*self.people.values()) if attribute == "person" else ():
            for spelling in filter(None, (person.key, person.number, person.name)):
                names.alias(spelling, person.key)
        for entry in self._entries(attribute, actor, bare(words)):
            names.add(*entry)
        for name in sorted(names.keys) if attribute in ("department", "grade", "category") else ():
            short = SAID["department_ending"].sub("", fold(name))
            others = {*phrases_of(lexicon("questions")["also_called"].get(short, ""))}
            others |= {short, f"{short}部", f"{short}部门"} if attribute == "department" else set()
            for spelling in others - names.spelt.keys():
                names.alias(spelling, name)
        return names

    def _entries(self, attribute: str, actor: Actor, part: str) -> list[tuple[str, ...]]:
        """Each key with a spelling and a topic. Other spellings count only of names in use."""
        scope, entries = Scope(actor, DATE_BOUNDS[1]), list[tuple[str, ...]]()
        is_read = {t.name for t in topics().values() if not self.not_imported >= set(t.ledgers)}
        is_read = (is_read | {t.name for t in topics().values() if t.view}) - hidden_topics(actor)
        sources = {t: a for t in is_read for a in _named(topics()[t]) if a.name == attribute}
        with read_books(self._home) as db:
            listing = max((one.spellings for one in sources.values()), default="")
            others = db.execute(*scope.statement(listing, {})).fetchall() if listing else []
            merged = {key for key, name in others if part in bare(name)} if part else set()
            sought = {part, *merged, *(bare(name) for key, name in others if key in merged)}
            pattern = {"sought": "|".join(map(re.escape, sought))}
            for name, one in sources.items():
                where = f"WHERE regexp_matches({one.key}, $sought)" if part and one.key else ""
                rows = f"{topics()[name].rows} {one.join} {where}"
                sql = f"SELECT DISTINCT {one.key or one.sql}, {one.sql}, '{name}' FROM {rows}"
                entries += filter(all, db.execute(*scope.statement(sql, pattern)).fetchall())
        used = {word for entry in entries if others for word in entry[:2]}
        keys = {key for key, name in others if key in used or name in used}
        return [*(pair for pair in others if pair[0] in keys), *sorted(entries)]


def _named(topic: Topic) -> list[Attribute]:
    """The attributes whose values are read from its rows."""
    free = [a for a in topic.attributes.values() if a.holds == "names" and not a.values]
    return [a for a in free if a.name not in ("person", "currency") and not (a.join and topic.view)]


class Directory:
    """What one asker can name. Apart from the staff's names, only those in rows that they may see.

    After a publication, a message's names are spotted with those of the generation before, until
    `catch_up`. What a name stands for is always looked up in the newest.
    """

    def __init__(self, home: Home | None = None, actor: Actor = HERMES) -> None:
        self._home, self._actor, self.hidden = home, actor, hidden_topics(actor)
        self._now = _generation_of(home) if home else None
        self._earlier = self._now.earlier if self._now else {}
        self.not_imported = self._now.not_imported if self._now else frozenset()

    def catch_up(self) -> bool:
        """Spot the newest names from now on. Whether that is a change."""
        earlier, self._earlier = self._earlier, {}
        return bool(self._known and earlier)

    @property
    def _known(self) -> dict[str, Names]:
        return (self._earlier or self._now.read_in_full()) if self._now else {}

    @property
    def people(self) -> dict[str, list[Person]]:
        """By key."""
        return self._now.people if self._now else {}

    @cached_property
    def circle(self) -> Circle:
        actor = self._actor
        return circle_of(self._home, actor.employee_id, actor.entity) if self._home else Circle()

    @property
    def asker(self) -> list[Person]:
        """The asker's rows, if the ledgers know who they are."""
        return self.people.get(self.circle.me.key, []) if self.circle.me else []

    def names(self, attribute: str, words: str = "") -> Names:
        """The values of an attribute; with `words`, at least those that they could mean."""
        if self._now is None:
            return Names()
        if self._is_limited(attribute):
            return self._now.names(attribute, self._actor)
        narrowed = (HERMES, words) if words and attribute == "party" else ()  # they can be many
        return self._now.in_full.get(attribute) or self._now.names(attribute, *narrowed)

    def _is_limited(self, attribute: str) -> bool:
        return not (attribute in _OF_STAFF or self._actor.may(Permission.SEE_LEDGERS))

    def _spotted(self, attribute: str) -> Names:
        is_known = attribute in self._known and not self._is_limited(attribute)
        return self._known[attribute] if is_known else self.names(attribute)

    def meanings(self, attribute: str, words: str) -> tuple[str, ...]:
        """The value that is spelt so, else the companies whose names hold the words."""
        return self.names(attribute, words).meanings(fold(words), shortened=attribute in _SHORTENED)

    def topics_with(self, party: str) -> set[str]:
        known = self._spotted("party")
        return set().union(*(known.topics[n] for n in known.meanings(party, shortened=True))) - {""}

    def in_characters(self, pinyin: str) -> str | None:
        """The one name, or part of a company's, that is pronounced so: Lin Xiaowen, Hongtu."""
        words, found = re.findall("[a-z]+", pinyin), set()
        spellings = {"".join(words), "".join(reversed(words))}  # a surname may come last
        for attribute in ("person", *_SHORTENED):
            for name, sounds in self._spotted(attribute).sounds.items():
                is_whole = attribute == "person"
                spans = [(0, len(name))] if is_whole else combinations(range(len(name) + 1), 2)
                if any(spelling in "".join(sounds) for spelling in spellings):
                    parts = {name[a:b]: "".join(sounds[a:b]) for a, b in spans if b > a + 1}
                    found |= {part for part, sound in parts.items() if sound in spellings}
        return found.pop() if len(found) == 1 else None

    def has_rows(self, topic: Topic) -> bool:
        return not topic.ledgers or not self.not_imported.issuperset(topic.ledgers)

    def find_names(self, text: str) -> Iterator[Mark]:
        """A mark holds the words as typed, since they may mean several values."""
        places = {(mark.start, mark.end): mark.value[1][0] for mark in find_places(text)}
        for attribute, names in self._known.items():
            absent_from, shortened = -1, attribute in _SHORTENED
            for start, end in stretches(text):
                words, place = text[start:end], places.get((start, end))
                is_exact, ending = words in names.spelt, SAID["company"].match(text, end)
                doubt = 1 if is_exact else 3
                if attribute == "entity" and place:  # 深圳公司; or 深圳, where it cannot be a city
                    words, doubt = place, 3 if ending else GUESSED
                elif not is_exact:
                    if not shortened or start == absent_from:
                        continue
                    if not names.holds(words):
                        absent_from = start  # so is anything longer
                    is_place = place and any(map(names.holds, (f"\n{words}", f"({words})")))
                    if start == absent_from or words in vocabulary() or is_place:
                        continue
                if self._spotted(attribute).meanings(words, shortened=shortened):
                    end = ending.end() if ending and shortened else end
                    yield Mark(start, end, "name", (attribute, (words,)), doubt)


def _generation_of(home: Home) -> _Generation | None:
    if (path := published_path(home)) is None:
        return None
    written, known = (path, path.stat().st_mtime_ns), _latest.get(home.root)
    if known is None or known.written != written:
        known = _Generation(home, written, known)
        _latest.clear()
        _latest[home.root] = known
    return known


def hidden_topics(actor: Actor) -> frozenset[str]:
    rules = {name: datasets()[topic.dataset].row_rule for name, topic in topics().items()}
    return frozenset(name for name, rule in rules.items() if not may_see_some(actor, rule))
