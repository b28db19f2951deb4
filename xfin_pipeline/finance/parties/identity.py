"""Which names are one party: by spelling, tax id, bank account, or a person's decision."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from xfin_pipeline.catalog.ledger import account_key_sql, name_key_sql
from xfin_pipeline.catalog.registry import datasets
from xfin_pipeline.stores.warehouse.query import Db, Row, SqlFile, replace_rows

SQL = SqlFile(__package__, "parties")

_LEGAL_FORMS = {
    "有限责任公司": "有限公司",
    r"\blimited\b": "ltd",
    r"\bincorporated\b": "inc",
    r"\bcorporation\b": "corp",
    r"\bcompany\b": "co",
    r"^the\b|\band\b": "",
}
_LEGAL_ENDING = re.compile(
    r"(集团|股份|有限|责任|公司|\b(co|ltd|inc|corp|llc|llp|plc|gmbh|ag|sa|bv|kk|pte|pty)\b|\W)+$"
)
_MOST_NAMES_AN_ID = 4  # more share a payment platform's account, or a placeholder


class Spelling(NamedTuple):
    name: str
    name_key: str
    is_ours: bool
    has_documents: bool
    accounts: Sequence[str]
    tax_ids: Sequence[str]


class Ruling(NamedTuple):
    """What people decided about one name. Names are given by their keys."""

    same_as: str | None = None  # the name that it was merged into
    is_apart: bool = False  # it was split off, so no spelling, tax id or account joins it
    unlike: Sequence[str] = ()  # never suggested for it again


def store_parties(db: Db, company_names: Sequence[str], decided: Mapping[str, Any]) -> None:
    """Fill `reports.parties` from the views `bill_rows` and `cash_rows`."""
    sql = SQL("spellings", name_key=name_key_sql("name"), tax_key=account_key_sql("tax_id"))
    spellings = [Spelling(*row) for row in db.execute(sql, [company_names]).fetchall()]
    rulings = {key: Ruling(**detail) for key, detail in decided.items()}
    replace_rows(db, datasets()["reports.parties"], resolve_parties(spellings, rulings))


def plain_name(name: str) -> str:
    """The name without width, case, accents, punctuation, and the spelling of its legal form."""
    return re.sub(r"[\W_]", "", _with_short_forms(name)) or name


def core_name(name: str) -> str:
    """Likewise, and without any legal form. Names that share it are only likely to be one party."""
    return re.sub(r"[\W_]", "", _LEGAL_ENDING.sub("", _with_short_forms(name))) or name


def _with_short_forms(name: str) -> str:
    name = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name[:500])).casefold()
    name = re.sub(r"\.|(?<=[^\x00-\x7f])\s+", "", name)
    for long, short in _LEGAL_FORMS.items():
        name = re.sub(long, short, name)
    return name


def resolve_parties(spellings: Sequence[Spelling], rulings: Mapping[str, Ruling]) -> Iterator[Row]:
    """A row of `reports.parties` for each spelling. A party is named by its first spelling."""
    first: dict[str, int] = {}
    for place, spelling in enumerate(spellings):
        first.setdefault(spelling.name_key, place)
    parents = {key: key for key in first}
    joined_by: dict[str, str] = {}

    def root(key: str) -> str:
        while parents[key] != key:
            key = parents[key]
        return key

    apart = {key for key, ruling in rulings.items() if ruling.is_apart}
    automatic = _links([one for one in spellings if one.name_key not in apart])
    merged = (("person", [one.same_as, key]) for key, one in rulings.items() if one.same_as)
    for reason, keys in (*automatic, *merged):
        roots = list(dict.fromkeys(root(key) for key in keys if key in first))
        if reason != "person":
            roots.sort(key=first.__getitem__)
        for other in roots[1:]:
            parents[other], joined_by[other] = roots[0], reason
    ours = {root(one.name_key) for one in spellings if one.is_ours}
    for one in spellings:
        party_key = root(one.name_key)
        yield {
            "name": one.name,
            "name_key": one.name_key,
            "core": core_name(one.name),
            "party_key": party_key,
            "party": spellings[first[party_key]].name,
            "joined_by": joined_by.get(one.name_key),
            "is_internal": party_key in ours,
        }


def _links(spellings: Sequence[Spelling]) -> Iterator[tuple[str, list[str]]]:
    """Each group of names' keys that belong together, and why."""
    sharing: dict[tuple[str, str], list[Spelling]] = defaultdict(list)
    for one in spellings:
        sharing["spelling", plain_name(one.name)].append(one)
    for one in spellings:
        for mark in [("tax_id", n) for n in one.tax_ids] + [("account", n) for n in one.accounts]:
            sharing[mark].append(one)
    for (reason, _value), names in sharing.items():
        if len(names) < 2 or (reason == "account" and _are_rivals(names)):
            continue
        if (
            reason == "spelling"
            or len({plain_name(one.name) for one in names}) <= _MOST_NAMES_AN_ID
        ):
            yield reason, [one.name_key for one in names]


def _are_rivals(names: Sequence[Spelling]) -> bool:
    """Whether one account under these names is likelier a misdirected payment than one party."""
    booked = {plain_name(one.name) for one in names if one.has_documents}
    has_another_account = any(len(one.accounts) > 1 for one in names)
    tax_ids = {tax_id for one in names for tax_id in one.tax_ids}
    return len(tax_ids) > 1 or (len(booked) > 1 and has_another_account)
