"""A ledger: a dataset that files are imported into, with its fields and matching keys."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from enum import Enum, StrEnum, auto
from functools import cached_property
from typing import Any, Literal

from xfin_pipeline.catalog.dataset import Dataset
from xfin_pipeline.catalog.words import Vocabulary
from xfin_pipeline.domain.findings import RiskType
from xfin_pipeline.stores.warehouse.spec import Column, Kind

DATE_BOUNDS = (date(1990, 1, 1), date(2100, 12, 31))

_RUINED = r"[0-9]([.,][0-9]+[eE]\+?|[eE]\+)[0-9]+"
_NO_ID = r"(?i)[0\s[:punct:]—]*|无|暂无|待定|n/?a|none|null|nan|tb[acd]|x+|#.*[!?]|#n/a"


class Style(Enum):
    """How a text field is read."""

    NAME = auto()
    IDENTIFIER = auto()  # a spreadsheet may have turned it into 2.611E+19
    WORD = auto()  # one of a vocabulary
    CURRENCY = auto()


@dataclass(frozen=True)
class Field(Column):
    """A column that is read from files."""

    headers: tuple[str, ...] = ()  # the likeliest first, after its own name
    style: Style = Style.NAME
    vocabulary: Vocabulary | None = None
    default: str | None = None
    defaults_to: str | None = None  # another field
    sum_of: tuple[str, ...] = ()  # other fields, for a file that lacks this one
    gathers: bool = False  # reads every column with one of its headers, and takes the first value
    of_document: bool = False  # a document's later lines may leave it blank
    volatile: bool = False  # changes between exports, so it is no part of a row's identity
    evidence: bool = False  # tells what the other fields mean; its cells also stay in `extra`

    @property
    def is_number(self) -> bool:
        return self.kind not in (Kind.TEXT, Kind.DATE)

    @property
    def is_word(self) -> bool:
        return self.style in (Style.WORD, Style.CURRENCY)


@dataclass(frozen=True)
class Key(Column):
    """A column made at import from others, so that checks compare without normalising."""

    sql: str = ""
    source: str | None = None  # the one field that it is made from


class LedgerKind(StrEnum):
    """How exports of a ledger are laid out. It picks the importer's proofs and `headers.toml`."""

    APPROVAL = auto()  # forms that go through approval, with a line an expense
    INVOICES = auto()
    DOCUMENTS = auto()  # bills, which cash settles
    CASH = auto()
    PLAIN = auto()  # a row a line, read as it stands
    LIST = auto()  # a row an id, such as the staff list


@dataclass(frozen=True, kw_only=True)
class Ledger(Dataset):
    """Declare one with `columns.ledger`, in `finance/<subject>/ledgers.py`."""

    sparse: bool = True
    kind: LedgerKind = LedgerKind.PLAIN
    position: int = 100  # in lists that people see
    flow: Literal["in", "out"] | None = None  # which way its money moves
    risk_type: RiskType = RiskType.ABNORMAL_PAYMENT  # of a file that holds its rows twice
    counts_sql: str = "true"  # other rows are in no figure and no check
    day_field: str | None = None  # the day that rules judge a row by, if not `date_field`
    view_name: str | None = None  # what checks call its rows, if not `name`
    id_field: str = ""
    id_sql: str = "NULL::VARCHAR"  # what a document is known by; null if the row has no usable id
    date_field: str | None = None  # a run ignores rows that it dates after its day
    party_fields: tuple[str, ...] = ()
    party_sql: str = "NULL"
    one_of: tuple[str, ...] = ()  # a row needs at least one of these fields
    is_optional: bool = False  # nobody is told that it was not imported
    sheet_names: str | None = None  # a pattern for the names of a workbook's sheets that hold it

    @property
    def has_amount(self) -> bool:
        return "amount" in self.fields

    @cached_property
    def fields(self) -> dict[str, Field]:
        return {column.name: column for column in self.columns if isinstance(column, Field)}

    @property
    def keys(self) -> list[Key]:
        """Those that are made from one field. `document_key` depends on other rows too."""
        return [column for column in self.columns if isinstance(column, Key) and column.source]

    @property
    def needs(self) -> list[tuple[str, ...]]:
        """What a file must provide: one field of each group."""
        groups = [
            tuple(sorted({field.name, field.defaults_to or field.name}))
            for field in self.fields.values()
            if field.required and not field.default
            if not (field.style is Style.CURRENCY and self.has_amount)  # it has the home's
        ]
        return list(dict.fromkeys([*groups, self.one_of] if self.one_of else groups))


def field(
    name: str, kind: Kind, label: str, description: str, headers: str = "", **traits: Any
) -> Field:
    """`headers` are separated by spaces. Letter case, spaces and punctuation in a file's own
    headers do not count, so `invoice_number` matches "Invoice Number"."""
    if kind is Kind.DATE:
        traits["bounds"] = DATE_BOUNDS
    if vocabulary := traits.get("vocabulary"):
        traits |= {"style": Style.WORD, "allowed": tuple(vocabulary.words)}
    return Field(name, kind, description, label=label, headers=tuple(headers.split()), **traits)


def text(name: str, label: str, description: str, headers: str = "", **traits: Any) -> Field:
    return field(name, Kind.TEXT, label, description, headers, **traits)


def identifier(name: str, label: str, description: str, headers: str = "", **traits: Any) -> Field:
    return text(
        name, label, description, headers, **{"style": Style.IDENTIFIER, "varied": True} | traits
    )


def day(name: str, label: str, description: str, headers: str = "", **traits: Any) -> Field:
    return field(name, Kind.DATE, label, description, headers, **traits)


def money(name: str, label: str, description: str, headers: str = "", **traits: Any) -> Field:
    return field(name, Kind.MONEY, label, description, headers, **traits)


def quantity(name: str, label: str, description: str, headers: str = "", **traits: Any) -> Field:
    return field(name, Kind.QUANTITY, label, description, headers, **traits)


def evidence(name: str, kind: Kind, label: str, description: str, **traits: Any) -> Field:
    """A field that is known by the patterns in headers.toml alone."""
    return field(name, kind, label, description, evidence=True, volatile=True, **traits)


def key(name: str, source: str, make_sql: Callable[[str], str]) -> Key:
    description = f"`{source}` for matching; null if it is unusable."
    sql = make_sql(source)
    return Key(name, Kind.TEXT, description, varied=True, same_as=source, sql=sql, source=source)


def ruined_sql(number: str) -> str:
    """Whether a spreadsheet has rounded the identifier, as in 2.611E+19."""
    may_be = f"{number} < ':' AND (contains({number}, 'E') OR contains({number}, 'e'))"
    return f"if({may_be}, regexp_full_match({number}, '{_RUINED}'), false)"


def invoice_key_sql(number: str) -> str:
    """Upper case, without punctuation or leading zeros. Null for a placeholder or ruined number."""
    bare = rf"regexp_replace(upper({number}), '[^\pL0-9]', '', 'g')"
    return (
        f"CASE WHEN regexp_full_match({number}, '[A-Z]*[1-9][0-9]*') THEN {number} "
        f"WHEN regexp_matches({number}, '[1-9]') AND NOT {ruined_sql(number)} "
        rf"THEN regexp_replace({bare}, '(^|[A-Z])0+([0-9])', '\1\2', 'g') END"
    )


def name_key_sql(name: str) -> str:
    """Lower case, without spaces or punctuation."""
    return (
        f"CASE WHEN NOT regexp_matches({name}, '[^a-z0-9一-龥]') THEN nullif({name}, '') "
        rf"WHEN regexp_matches({name}, '[\pL\pN]') "
        rf"THEN regexp_replace(lower({name}), '[^\pL\pN]', '', 'g') END"
    )


def account_key_sql(account: str) -> str:
    """Null for a placeholder, and for a ruined number, which many accounts would share."""
    usable = f"regexp_matches({account}, '[1-9@]') AND NOT {ruined_sql(account)}"
    return f"CASE WHEN {usable} THEN {name_key_sql(account)} END"


def usable_id_sql(document_id: str) -> str:
    """The id, or null for a placeholder or a ruined number."""
    return f"if(regexp_full_match({document_id}, '{_RUINED}|{_NO_ID}'), NULL, {document_id})"
