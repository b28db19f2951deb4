"""A claim or a payment request that is being put together, and how it is shown."""

import hashlib
import secrets
from datetime import date
from decimal import Decimal
from enum import StrEnum, auto
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from xfin_pipeline.agents.user_agent.query import Closed
from xfin_pipeline.agents.user_agent.wording import amount_text, sums_of
from xfin_pipeline.domain.money import Money
from xfin_pipeline.i18n import N_, _
from xfin_pipeline.stores.warehouse.query import Row
from xfin_pipeline.text.categories import category_label


class DraftKind(StrEnum):
    CLAIM = auto()
    PAYMENT_REQUEST = auto()

    @property
    def day(self) -> str:
        """The field that a day in a message fills."""
        return "expense_date" if self is DraftKind.CLAIM else "due_date"


class Line(Closed):
    """Named as in `ledger.claims`. A payment request is one line, whose merchant is the payee."""

    category: str | None = None
    amount: Money | None = None
    currency: str | None = None
    expense_date: date | None = None
    due_date: date | None = None
    city: str | None = None
    nights: Decimal | None = None
    days: Decimal | None = None
    persons: Decimal | None = None
    km: Decimal | None = None
    hours: Decimal | None = None
    seat_class: str | None = None
    merchant: str | None = None
    invoice_code: str | None = None
    invoice_no: str | None = None
    description: str | None = None
    invoice_id: str | None = None  # the original that was attached
    invoice_total: Money | None = None

    @property
    def stated(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)


class Draft(BaseModel):
    """All that is sent, and so all that a confirmation is bound to."""

    model_config = ConfigDict(extra="forbid")

    kind: DraftKind
    employee_id: str | None = None
    employee_name: str
    entity: str | None = None
    department: str | None = None
    lines: list[Line] = []

    @property
    def is_claim(self) -> bool:
        return self.kind is DraftKind.CLAIM

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json(exclude_none=True).encode()).hexdigest()

    def ledger_rows(self) -> list[Row]:
        """Its lines, in the fields of `ledger.claims` or `ledger.filings`."""
        author = self.model_dump(exclude={"kind", "lines"}, exclude_none=True)
        renamed = {} if self.is_claim else {"merchant": "counterparty"}
        own = {"invoice_id", "invoice_total"}
        return [
            author | {renamed.get(k, k): v for k, v in line.stated.items() if k not in own}
            for line in self.lines
        ]


class Progress(BaseModel):
    """What a conversation remembers of its draft."""

    draft: Draft
    draft_id: str = Field(default_factory=lambda: secrets.token_hex(8))
    asking: list[str] = []  # the fields that the last answer asked for
    is_submitted: bool = False

    @classmethod
    def recall(cls, memory: dict[str, Any]) -> Self | None:
        return cls.model_validate(memory["draft"]) if memory.get("draft") else None

    def remember(self, memory: dict[str, Any], **changes: object) -> None:
        memory["draft"] = self.model_dump(mode="json") | changes


_PARTS = {
    "expense_date": "{value}",
    "city": "{value}",
    "nights": N_("{value} night(s)"),
    "days": N_("{value} day(s)"),
    "persons": N_("{value} person(s)"),
    "km": N_("{value} km"),
    "hours": N_("{value} hour(s)"),
    "seat_class": "{value}",
    "counterparty": N_("payee {value}"),
    "merchant": N_("merchant {value}"),
    "due_date": N_("to be paid by {value}"),
    "invoice_code": N_("invoice code {value}"),
    "invoice_no": N_("invoice number {value}"),
    "description": N_("purpose: {value}"),
}


def draft_text(draft: Draft) -> list[str]:
    """Nothing for a draft that is still blank."""
    if not any(line.stated.keys() - {"currency"} for line in draft.lines):
        return []
    who = " ".join(filter(None, (draft.employee_name, draft.employee_id, draft.department)))
    heading = N_("Draft claim of {who}:") if draft.is_claim else N_("Draft request by {who}:")
    text = [_(heading, who=who), *lines_text(draft.ledger_rows())]
    if len(draft.lines) > 1 and all(line.amount for line in draft.lines):
        text.append(_("In all: {total}", total=" + ".join(sums_of(draft.ledger_rows()))))
    return text


def lines_text(rows: list[Row]) -> list[str]:
    return [f"{number}. {_line_text(row)}" for number, row in enumerate(rows, start=1)]


def _line_text(row: Row) -> str:
    parts = [row.get("category") and category_label(row["category"]), amount_text(row)]
    for name, wording in _PARTS.items():
        if value := row.get(name):
            shown = f"{value.normalize():f}" if isinstance(value, Decimal) else value
            parts.append(_(wording, value=shown))
    return " · ".join(filter(None, parts)) or "?"
