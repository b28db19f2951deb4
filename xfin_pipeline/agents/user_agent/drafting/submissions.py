"""Confirmation tokens, and the drafts that were submitted with them."""

import hashlib
import re
import secrets
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from enum import StrEnum, auto
from itertools import starmap
from typing import Any

from pydantic import BaseModel
from sqlalchemy import ColumnElement, delete, select, update

from xfin_pipeline.access import audit
from xfin_pipeline.access.staff import circle_of
from xfin_pipeline.access.users import user_record
from xfin_pipeline.agents.user_agent import checking
from xfin_pipeline.agents.user_agent.drafting.draft import Draft, Progress
from xfin_pipeline.agents.user_agent.turn import Turn
from xfin_pipeline.agents.user_agent.wording import sums_of
from xfin_pipeline.domain.dates import utc_now
from xfin_pipeline.domain.roles import Actor, Permission
from xfin_pipeline.domain.words import bare
from xfin_pipeline.i18n import N_, _
from xfin_pipeline.ingest.report import ImportStatus
from xfin_pipeline.rules.findings.wording import MASK
from xfin_pipeline.settings import Home
from xfin_pipeline.stores.state.session import reading, transaction
from xfin_pipeline.stores.state.tables.conversations import ConfirmationRecord, SubmissionRecord
from xfin_pipeline.stores.state.tables.imports import ImportRecord

LONGEST_SENDING = timedelta(minutes=3)  # after this, its process is taken to have died
VALID_FOR = timedelta(minutes=30)
# Loose on purpose: a mistyped token is nearly a token, and must be hidden too.
TOKEN = re.compile(r"cfm_[0-9a-z]*", re.IGNORECASE)
_UNUSED_KEPT_FOR = timedelta(days=30)


class Delivery(StrEnum):
    RECORDED = auto()  # here, with an import for the ledger
    SENT = auto()  # the workflow system took it
    SENDING = auto()
    UNKNOWN = auto()  # no clear answer came: it may have arrived
    FAILED = auto()  # it certainly did not arrive
    UNDONE = auto()  # finance undid its import, or that was refused


ALREADY_CONFIRMED = N_("That was already confirmed, as {id}. Nothing was sent again.")
_SUMMARIES = {
    Delivery.RECORDED: N_("{id} ({total}) was submitted on {day}, and is waiting for approval."),
    Delivery.SENT: N_("{id} ({total}) was submitted to the workflow system on {day}."),
    Delivery.SENDING: N_("{id} ({total}) is being sent to the workflow system."),
    Delivery.UNKNOWN: N_("{id} ({total}) may or may not have reached the workflow system."),
    Delivery.FAILED: N_("{id} ({total}) was not submitted."),
    Delivery.UNDONE: N_(
        "{id} ({total}) was submitted on {day}, but is not in the ledger. Ask finance."
    ),
}


class Submission(BaseModel):
    submission_id: str
    user_name: str
    draft: Draft
    submitted_date: date
    delivery: Delivery
    import_id: str | None
    reference: str | None
    error: str | None

    @property
    def is_delivered(self) -> bool:
        return self.delivery in (Delivery.RECORDED, Delivery.SENT, Delivery.UNDONE)

    def summary(self, advice: str = "") -> str:
        facts = {"total": " + ".join(sums_of(self.draft.ledger_rows())), "day": self.submitted_date}
        there = self.reference and _("Its number there is {reference}.", reference=self.reference)
        where = _(_SUMMARIES[self.delivery], id=self.submission_id, **facts)
        return " ".join(filter(None, [where, self.error, there, advice]))

    def rows(self) -> list[dict[str, Any]]:
        is_pending = self.delivery in (Delivery.RECORDED, Delivery.SENT)
        document = {"claim_id" if self.draft.is_claim else "filing_id": self.submission_id}
        state = {"submitted_date": self.submitted_date, "status": "pending" if is_pending else None}
        return [document | state | row for row in self.draft.ledger_rows()]


def submitted_claim(home: Home, actor: Actor, claim_id: str) -> Submission | None:
    """None alike for an unknown number and for one that the actor may not see."""
    found = load_submissions(home, submission_id=claim_id.upper())
    return found[0] if found and may_see(home, actor, found[0]) else None


def unlisted_claims(turn: Turn, listed: list[dict[str, Any]]) -> list[str]:
    """In words, the asker's claims that are newer than the listed ones, and not in the ledger."""
    numbers = {row.get("document") for row in listed} - {None}
    since = max((row["date"] for row in listed), default=date.min)
    is_newer = SubmissionRecord.submitted_date.between(since, turn.as_of)
    own = reversed(load_submissions(turn.home, is_newer, user_name=turn.actor.name))
    claims = (one for one in own if one.draft.is_claim)
    return [one.summary() for one in claims if not numbers & {one.submission_id, one.reference}]


def may_see(home: Home, actor: Actor, submission: Submission) -> bool:
    if actor.may(Permission.SEE_LEDGERS) or submission.user_name == actor.name:
        return True
    with reading(home) as session:
        author = user_record(session, submission.user_name)
    draft = submission.draft
    entity = author.entity if author.employee_id == draft.employee_id else draft.entity
    claimant = circle_of(home, draft.employee_id, entity).me if draft.is_claim else None
    circle = circle_of(home, actor.employee_id, actor.entity)
    return claimant is not None and checking.may_see(actor, circle, claimant.key)


def load_submissions(home: Home, *where: ColumnElement[bool], **equal: str) -> list[Submission]:
    """Oldest first, whoever asks."""
    query = select(SubmissionRecord, ImportRecord.status).filter_by(**equal).where(*where)
    query = query.outerjoin(ImportRecord, ImportRecord.import_id == SubmissionRecord.import_id)
    with reading(home) as session:
        return [*starmap(_submission, session.execute(query.order_by(SubmissionRecord.changed_at)))]


def _submission(record: SubmissionRecord, import_status: str | None) -> Submission:
    stored = {name: getattr(record, name) for name in Submission.model_fields if name != "delivery"}
    if import_status in (ImportStatus.UNDONE, ImportStatus.REFUSED):
        return Submission(**stored, delivery=Delivery.UNDONE)
    is_lost = record.status == Delivery.SENDING and utc_now() - record.changed_at > LONGEST_SENDING
    return Submission(**stored, delivery=Delivery.UNKNOWN if is_lost else Delivery(record.status))


def hide_tokens(text: str) -> str:
    return TOKEN.sub("cfm_***", text)


def hash_of(token: str) -> str:
    return hashlib.sha256(token.strip().lower().encode(errors="replace")).hexdigest()


def issue_confirmation(turn: Turn, progress: Progress, checked_at: datetime) -> dict[str, Any]:
    """The `confirmation` of an answer. `checked_at` is when the search for duplicates began."""
    token, now = f"cfm_{secrets.token_hex(16)}", utc_now()
    home, actor, draft, draft_id = turn.home, turn.actor, progress.draft, progress.draft_id
    is_unused = ConfirmationRecord.submission_id.is_(None)
    is_old = ConfirmationRecord.expires_at < now - _UNUSED_KEPT_FOR
    with transaction(home) as session:
        session.execute(delete(ConfirmationRecord).where(is_unused, is_old))
        begun = submission_of(home, draft_id)
        record = ConfirmationRecord(
            token_hash=hash_of(token),
            user_name=actor.name,
            draft_id=draft_id,
            draft=draft.model_dump(mode="json", exclude_none=True),
            digest=draft.digest,
            checked_at=checked_at,
            expires_at=now + VALID_FOR,
            submission_id=begun.submission_id if begun else None,
        )
        session.add(record)
        audit.record(home, actor, "draft.offer", draft_id, digest=draft.digest)
    expires_at = record.expires_at.astimezone(home.zone).replace(microsecond=0)
    return {"token": token, "expires_at": expires_at, "draft": record.draft}


def open_confirmation(home: Home, progress: Progress) -> str:
    """The hash of the newest confirmation of the draft exactly as it is now, if there is one."""
    same = {"draft_id": progress.draft_id, "digest": progress.draft.digest}
    query = select(ConfirmationRecord.token_hash).filter_by(**same, revoked_at=None)
    in_time = query.where(ConfirmationRecord.expires_at > utc_now())
    with reading(home) as session:
        return session.scalar(in_time.order_by(ConfirmationRecord.expires_at.desc())) or ""


def submission_of(home: Home, draft_id: str) -> Submission | None:
    """What a confirmation of the draft, as it now is, has set going."""
    used = select(ConfirmationRecord.submission_id).filter_by(draft_id=draft_id, revoked_at=None)
    return next(iter(load_submissions(home, SubmissionRecord.submission_id.in_(used))), None)


def revoke_confirmations(
    home: Home, draft_id: str, *, is_cancelled: bool = False
) -> Submission | None:
    """Unless the draft has left, or may have. Then that submission is returned.

    One that may have left can be cancelled, but not changed: the change would go as a second.
    """
    free = (Delivery.FAILED, Delivery.UNKNOWN) if is_cancelled else (Delivery.FAILED,)
    with transaction(home) as session:
        begun = submission_of(home, draft_id)
        if not begun or begun.delivery in free:
            standing = update(ConfirmationRecord).filter_by(draft_id=draft_id, revoked_at=None)
            session.execute(standing.values(revoked_at=utc_now()))
    return begun if begun and begun.delivery is not Delivery.FAILED else None


def find_twins(home: Home, draft: Draft, since: datetime) -> list[Submission]:
    others = load_submissions(home, SubmissionRecord.changed_at > since)
    gone = (Delivery.FAILED, Delivery.UNDONE)
    return [one for one in others if one.delivery not in gone and _repeats(draft, one.draft)]


def twin_warning(home: Home, actor: Actor, twin: Submission) -> str:
    shown = twin.submission_id if may_see(home, actor, twin) else MASK
    return _("Possible duplicate: {document} has the same invoice or details.", document=shown)


def _repeats(draft: Draft, other: Draft) -> bool:
    """Whether they share an invoice, or else whose, when and how much a line is."""
    is_comparable = draft.kind is other.kind and len({draft.entity, other.entity} - {None}) < 2
    ones, others = (_marks(one, in_full=is_comparable) for one in (draft, other))
    return not set(ones).isdisjoint(others)


def _marks(draft: Draft, *, in_full: bool) -> Iterator[object]:
    claimant = draft.employee_id or draft.employee_name
    for line in draft.lines:
        yield from filter(None, [bare(line.invoice_no or "").lstrip("0")])
        who = claimant if draft.is_claim else bare(line.merchant or "")
        yield from [(who, line.expense_date, line.amount, line.currency)] if in_full else []
