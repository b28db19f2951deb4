"""What can be asked about a dataset, and in which words. The User Agent reads nothing else.

A ledger needs no declaration: `_derived` makes a topic of its columns. To say more, put a
`topics.toml` beside it. The one in this folder describes the format.
"""

import re
import tomllib
from collections.abc import Mapping
from functools import cache, cached_property, reduce
from pkgutil import resolve_name
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ImportString

from xfin_pipeline.catalog.ledger import Ledger, Style
from xfin_pipeline.catalog.registry import SOURCE_ROOT, ledgers
from xfin_pipeline.i18n import N_, _, use_language
from xfin_pipeline.stores.warehouse.spec import Kind

Table = dict[str, Any]


class _Declared(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    label: str


class Part(_Declared):
    """Something of a topic that a question can name."""

    name: str
    sql: str
    join: str = ""  # what its SQL needs after the topic's rows
    via: str = "{}"  # where a condition on it goes; `$keys` is the list of what is sought


class Attribute(Part):
    """Text to filter and group by. Topics that share its name share its values."""

    holds: Literal["names", "numbers", "prose"] = "names"
    values: dict[str, str] = {}  # if they are fixed: their labels, in order
    key: str = ""  # what tells values apart, if their names do not
    key_join: str = ""  # what that needs after the topic's rows
    spellings: str = ""  # a SELECT of each key and its other names
    among: str = ""  # the topic that lists them all, for "who has none"


class Measure(Part):
    """A figure. With no unit it is money, and is never added across currencies."""

    unit: Literal["day", "night", "person", "km", "other"] | None = None
    aggregate: Literal["sum", "max"] = "sum"
    per: str = ""  # for a price: what its total is divided by
    where: str = ""  # the rows that have it
    is_amount: bool = False  # it can be an answer's `amount`
    is_balance: bool = False  # it stands on a day, where others add up over a period


class Day(Part):
    """A date that a period can apply to."""

    measure: str = ""  # the amount that is meant with it, unless a subset says otherwise
    looks_ahead: bool = False  # it may lie in the future


class Subset(Part):
    """A condition that has a name, such as "overdue"."""

    measure: str = ""  # the amount that is meant with it
    of: str = ""  # the attribute that it reads, which a file may lack
    day: str = ""  # the date that a period means with it
    breakdown: str = ""  # as a topic's
    opposite: str = ""  # who has only these has none of those


class Default(_Declared):
    """A condition that holds unless the question chooses or measures by a part in `unless`."""

    sql: str
    unless: tuple[str, ...] = ()
    in_own_lists: bool = True  # if not, somebody's own list also shows what it leaves out


class Topic(_Declared):
    """A dataset as people ask about it. Its first measure and its first day are the defaults."""

    name: str
    dataset: str  # whose row rule says who may ask
    rows: str
    document: str = "row_id"  # rows that share it count once
    attributes: dict[str, Attribute] = {}
    measures: dict[str, Measure] = {}
    days: dict[str, Day] = {}
    subsets: dict[str, Subset] = {}
    words: dict[str, str]
    listed: tuple[str, ...] = ()  # what a list shows
    defaults: tuple[Default, ...] = ()
    ledgers: tuple[str, ...] = ()  # without any of these imported, it has no figures
    flow: Literal["in", "out"] | None = None
    denied: str = ""  # the subset that "not" and its name mean
    beside: str = ""  # a topic that is taken off its balance
    breakdown: str = ""  # an attribute without which its total could mislead
    apart: str = ""  # an attribute whose values are each answered for, unless one is chosen
    only_by_name: bool = False  # a question is not about it unless it names it
    position: int = 100  # of two topics that fit a question equally, the first is meant
    view: ImportString[Any] | None = None  # makes what is read in the dataset's place
    reword: ImportString[Any] | None = None  # completes a list

    @property
    def prose(self) -> str:
        """The attribute in which words are sought, if any."""
        return next((one.name for one in self.attributes.values() if one.holds == "prose"), "")

    @cached_property
    def parts(self) -> Mapping[str, Part]:
        return {**self.attributes, **self.measures, **self.days, **self.subsets}


@cache
def _declared() -> Table:
    files = sorted(SOURCE_ROOT.glob("**/topics.toml"))
    return reduce(_merged, (tomllib.loads(file.read_text("utf-8")) for file in files))


def shared() -> Table:
    """The usual traits and words of the parts with each name, and the texts for `${name}`."""
    return dict(_declared()["shared"])


@cache
def topics() -> Mapping[str, Topic]:
    """Every topic by name: the declared ones, and one for each ledger that has none."""
    tables = {name: dict(table) for name, table in _declared().items() if name != "shared"}
    derived = {name: _derived(ledger) for name, ledger in ledgers().items()}
    found = []
    for name, own in (derived | tables).items():
        if not name.startswith("_"):
            table: Table = reduce(_merged, [*(tables[base] for base in own.pop("like", ())), own])
            table = {"name": name, "rows": f"{{{table['dataset']}}}", **table}
            for kind in ("attributes", "measures", "days", "subsets"):
                for key, part in table.get(kind, {}).items():
                    usual = {"name": key, "sql": key} | shared()["parts"].get(key, {})
                    table[kind] = table[kind] | {key: usual | part}
                    table["words"] = _merged(table["words"], {key: shared()["words"].get(key, "")})
            found.append(Topic(**_filled(table, shared()["text"] | {"topic": name})))
    return {topic.name: topic for topic in sorted(found, key=lambda topic: topic.position)}


def _merged(base: Table, own: Table) -> Table:
    """Tables are merged, and texts add up, as lists of words do."""
    both = [(key, base[key], own[key]) for key in own if key in base]
    joined = {k: _merged(a, b) if isinstance(a, dict) else f"{a}, {b}" for k, a, b in both}
    return base | own | joined


def _filled(value: Any, texts: Mapping[str, str]) -> Any:
    """With each `${name}` replaced by a shared text, and each `${module:name}` by Python's."""

    def text(found: re.Match[str]) -> str:
        name, *arguments = found[1].split()
        named = texts[name] if name in texts else resolve_name(f"xfin_pipeline.{name}")
        return str(named(*arguments) if callable(named) else _filled(named, texts))

    if isinstance(value, dict):
        return {key: _filled(one, texts) for key, one in value.items()}
    if isinstance(value, list):
        return [_filled(one, texts) for one in value]
    return re.sub(r"\$\{([\w.: ]+)\}", text, value) if isinstance(value, str) else value


def _derived(ledger: Ledger) -> Table:
    """A ledger's own names, labels and header words serve as the words of a question."""
    words = {"topic": _words(ledger.name, ledger.label), "hints": "${any_money}"}
    table: Table = {"attributes": {}, "measures": {}, "days": {}}
    for name in sorted(ledger.fields, key=lambda name: name not in ("amount", ledger.date_field)):
        column, kind = ledger.fields[name], "attributes"
        part: Table = {"label": column.label, "sql": name}
        if column.kind is Kind.DATE:
            kind = "days"
        elif column.kind is not Kind.TEXT:
            kind, part["unit"] = "measures", None if column.kind is Kind.MONEY else "other"
        elif column.style is Style.IDENTIFIER:
            name, part["holds"] = "document" if name == ledger.id_field else name, "numbers"
        elif name in ledger.party_fields[:1]:
            name, part["key"] = "party", ledger.party_sql
        if name in ("amount", "currency", "entity") or not column.evidence:
            table[kind][name] = part
            words[name] = "" if name == "amount" else _words(name, column.label, *column.headers)
    counts = [{"label": N_("only the rows that count"), "sql": ledger.counts_sql}]
    return table | {
        "label": ledger.label,
        "dataset": ledger.qualified_name,
        "document": "(entity, document_key)" if "document_key" in ledger.column_names else "row_id",
        "words": words,
        "listed": [name for name in table["attributes"] if name not in ("entity", "currency")],
        "defaults": [] if ledger.counts_sql == "true" else counts,
        "ledgers": [ledger.name],
        "only_by_name": True,
    }


def _words(name: str, label: str, *headers: str) -> str:
    with use_language("zh"):
        phrases = (name, label, _(label), *headers)
    return ", ".join(phrase.lower().replace("_", " ") for phrase in phrases)
