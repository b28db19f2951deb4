"""Answering a message that starts, changes, confirms or cancels a draft."""

from collections.abc import Sequence

from xfin_pipeline.access import audit
from xfin_pipeline.access.permissions import refuse, require
from xfin_pipeline.agents.user_agent.drafting import checking, submissions
from xfin_pipeline.agents.user_agent.drafting.author import new_draft, require_own_name
from xfin_pipeline.agents.user_agent.drafting.draft import Progress, draft_text
from xfin_pipeline.agents.user_agent.drafting.invoices import with_invoices
from xfin_pipeline.agents.user_agent.drafting.opinion import suggest_opinion
from xfin_pipeline.agents.user_agent.drafting.recognition import Act, Request
from xfin_pipeline.agents.user_agent.drafting.statement import edited_lines
from xfin_pipeline.agents.user_agent.drafting.submissions import Delivery
from xfin_pipeline.agents.user_agent.drafting.submitting import NewTwinError, UnsentError, submit
from xfin_pipeline.agents.user_agent.turn import Answer, ReplyStatus, Turn, UnclearError
from xfin_pipeline.domain.dates import utc_now
from xfin_pipeline.domain.errors import ConflictError
from xfin_pipeline.domain.roles import Permission
from xfin_pipeline.i18n import N_, _
from xfin_pipeline.stores.run_log import RunLog

MOST_LINES = 50
_UNSENT = N_("It is not submitted yet. Say “confirm” by {time}, “cancel”, or what to change.")
_TOO_LATE = N_("It can no longer be changed here.")


def respond(request: Request, log: RunLog) -> Answer:
    turn = request.turn
    require(turn.home, turn.actor, Permission.OWN_CLAIMS, "draft.write")
    if request.act in (Act.CONFIRM, Act.DRAFT):
        return _confirm(request, log) if request.act is Act.CONFIRM else _compose(request, log)
    if request.act in (Act.OPINION, Act.CANCEL):
        return suggest_opinion(turn) if request.act is Act.OPINION else _cancel(turn, request.last)
    if request.token or request.open is None:
        raise UnclearError(_("To submit a draft, say “confirm” and its token, and nothing else."))
    begun = submissions.submission_of(turn.home, request.open.draft_id)
    return Answer(answer=begun.summary()) if begun else _present(turn, request.open)


def awaits_import(answer: Answer) -> bool:
    """Whether the answer is of a submission that the next run will load into the ledger."""
    return any(row.get("delivery") == Delivery.RECORDED for row in answer.rows)


def _compose(request: Request, log: RunLog) -> Answer:
    turn, earlier = request.turn, request.open
    if earlier and not _starts_again(request, earlier):
        # First, so that a correction that is not understood leaves nothing to confirm.
        _reopen(turn, progress := earlier)
    else:
        progress = Progress(draft=new_draft(turn, request.kind))
    draft, statement = progress.draft, request.statement(progress)
    require_own_name(turn, request.words, draft)
    notes = statement.doubts
    lines = with_invoices(turn, log, draft, edited_lines(draft, statement), notes)
    if len(lines) > MOST_LINES:
        raise UnclearError(_("A claim holds at most {count} lines.", count=MOST_LINES))
    draft.lines = [checking.plausible(turn, draft, line, notes) for line in lines]
    if earlier and earlier is not progress:
        begun = submissions.revoke_confirmations(turn.home, earlier.draft_id, is_cancelled=True)
        dropped = _("Your earlier draft was not submitted, and is dropped.")
        notes.insert(0, begun.summary() if begun else dropped)
    return _present(turn, progress, notes)


def _starts_again(request: Request, earlier: Progress) -> bool:
    """A wish that names another expense does, unless it says "also"."""
    begun = submissions.submission_of(request.turn.home, earlier.draft_id)
    if begun and begun.is_delivered:  # by its token, outside this conversation
        return bool(request.wished or request.turn.invoice_ids)
    if request.wished is not earlier.draft.kind:
        return request.wished is not None
    statement = request.statement(earlier)
    subject = "category" if earlier.draft.is_claim else "merchant"
    named = {entry.values.get(subject) for entry in statement.entries} - {None}
    known = {getattr(line, subject) for line in earlier.draft.lines} - {None}
    is_another = not earlier.asking or bool(known and named - known)
    return is_another and not statement.signals & {"add", "change"}


def _reopen(turn: Turn, progress: Progress) -> None:
    if begun := submissions.revoke_confirmations(turn.home, progress.draft_id):
        progress.remember(turn.memory, is_submitted=begun.is_delivered)
        if begun.delivery is Delivery.UNKNOWN:
            raise UnclearError(begun.summary(_("Confirm to send it again unchanged, or cancel.")))
        raise UnclearError(begun.summary(_(_TOO_LATE)))


def _present(turn: Turn, progress: Progress, notes: Sequence[str] = ()) -> Answer:
    """Ask for what is missing, or else check the draft and offer it for confirmation."""
    draft, checked_at = progress.draft, utc_now()
    asking, questions = checking.find_gaps(turn.home, draft)
    progress.remember(turn.memory, asking=asking)
    text, rows = [*dict.fromkeys(notes), *draft_text(draft)], draft.ledger_rows()
    if asking:
        asked, priced = "\n".join([*text, *questions]), any("amount" in row for row in rows)
        return Answer(status=ReplyStatus.NEEDS_INPUT, answer=asked, rows=rows if priced else [])
    warnings, citations = checking.check_draft(turn, draft)
    if warnings:
        text += [_("Before you confirm:"), *(f"- {warning}" for warning in warnings)]
    elif draft.is_claim:
        text.append(_("The active rules and the search for duplicates found nothing."))
    else:
        text.append(_("The search for duplicates found nothing."))
    confirmation = submissions.issue_confirmation(turn, progress, checked_at)
    text.append(_(_UNSENT, time=f"{confirmation['expires_at']:%H:%M}"))
    offer = Answer(answer="\n".join(text), rows=rows, citations=citations)
    return offer.but(status=ReplyStatus.NEEDS_CONFIRMATION, confirmation=confirmation)


def _confirm(request: Request, log: RunLog) -> Answer:
    turn, progress = request.turn, request.last
    if request.token:
        token_hash = submissions.hash_of(request.token[0])
    elif progress is None:
        raise UnclearError(_("No draft is waiting in this conversation. Tell me what to claim."))
    elif (done := submissions.submission_of(turn.home, progress.draft_id)) and done.is_delivered:
        reason = _(submissions.ALREADY_CONFIRMED, id=done.submission_id)
        refuse(turn.home, turn.actor, "draft.confirm", reason)
    elif not (token_hash := submissions.open_confirmation(turn.home, progress)):
        late = _("Its confirmation had lapsed, so please look at the draft again.")
        return _present(turn, progress, [] if progress.asking else [late])
    try:
        submission = submit(turn.home, turn.actor, token_hash, log)
    except (NewTwinError, UnsentError) as error:
        if request.token or not progress:  # they still have it, but a conversation needs a new one
            raise UnclearError(str(error)) from None
        again = submissions.issue_confirmation(turn, progress, utc_now())
        return Answer(status=ReplyStatus.NEEDS_CONFIRMATION, answer=str(error), confirmation=again)
    except ConflictError as error:
        return Answer(status=ReplyStatus.REFUSED, answer=str(error))
    if progress and submissions.submission_of(turn.home, progress.draft_id):
        progress.remember(turn.memory, is_submitted=True)
    rows = [row | {"delivery": submission.delivery} for row in submission.rows()]
    return Answer(answer=submission.summary(), rows=rows)


def _cancel(turn: Turn, progress: Progress | None) -> Answer:
    if progress is None:
        return Answer(answer=_("There is no draft to cancel."))
    begun = submissions.revoke_confirmations(turn.home, progress.draft_id, is_cancelled=True)
    if begun and begun.delivery is not Delivery.UNKNOWN:
        return Answer(status=ReplyStatus.REFUSED, answer=begun.summary(_(_TOO_LATE)))
    audit.record(turn.home, turn.actor, "draft.cancel", progress.draft_id)
    del turn.memory["draft"]
    if begun:
        advice = _("I will not send it again. Look there before you draft it anew.")
        return Answer(answer=begun.summary(advice))
    return Answer(answer=_("The draft is cancelled. Nothing was submitted."))
