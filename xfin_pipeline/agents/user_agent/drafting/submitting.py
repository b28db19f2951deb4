"""Spending a confirmation, which sends the draft to the workflow system or imports it."""

import re
import secrets
import uuid
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel
from sqlalchemy import update
from sqlalchemy.orm import Session

from xfin_pipeline.access import audit
from xfin_pipeline.access.permissions import refuse, require
from xfin_pipeline.agents.orchestrator.routing import open_run
from xfin_pipeline.agents.user_agent.directory import Directory
from xfin_pipeline.agents.user_agent.drafting import submissions
from xfin_pipeline.agents.user_agent.drafting.author import drafting_entity
from xfin_pipeline.agents.user_agent.drafting.draft import Draft
from xfin_pipeline.agents.user_agent.drafting.recognition import Act
from xfin_pipeline.agents.user_agent.drafting.submissions import Delivery, Submission
from xfin_pipeline.catalog.registry import ledgers
from xfin_pipeline.domain.dates import utc_now
from xfin_pipeline.domain.errors import ConflictError, InvalidInputError, UnavailableError
from xfin_pipeline.domain.roles import HERMES, Actor, Permission
from xfin_pipeline.i18n import _, use_language
from xfin_pipeline.ingest.plan import ImportOptions
from xfin_pipeline.ingest.requests import request_import
from xfin_pipeline.lazy import parquet, pyarrow
from xfin_pipeline.settings import Home
from xfin_pipeline.stores.run_log import RunLog
from xfin_pipeline.stores.state.session import after_transaction, transaction
from xfin_pipeline.stores.state.tables.conversations import ConfirmationRecord, SubmissionRecord
from xfin_pipeline.stores.state.tables.invoices import DocumentAsset
from xfin_pipeline.text.categories import category_label

_INSIDE_TOTAL = re.compile(r"(?=计)|(?<=to)(?=tal)", re.IGNORECASE)
_UNWRAPPED_AT_IMPORT = re.compile(r"""="|['`]\d""")
_CONFIRM = "draft.confirm"
_UNSETTLED = (Delivery.FAILED, Delivery.UNKNOWN)


class NewTwinError(ConflictError):
    """Nothing was submitted. Now that the user is warned, the same confirmation will work."""


class UnsentError(UnavailableError):
    """The workflow system did not take it, or may not have. The confirmation can be given again."""


class Receipt(BaseModel):
    run_id: str
    answer: str
    submission: Submission


def confirm_draft(home: Home, actor: Actor, token: str, *, source: str) -> Receipt:
    """Outside a conversation."""
    log = open_run(home, actor, "confirm", source, Act.CONFIRM.ontology(), {})
    with log.running():
        log.stage("submit")
        submission = submit(home, actor, submissions.hash_of(token), log)
        log.report(submission.summary())
    return Receipt(run_id=log.run_id, answer=submission.summary(), submission=submission)


def submit(home: Home, actor: Actor, token_hash: str, log: RunLog) -> Submission:
    """Raises unless the draft was submitted by this call."""
    require(home, actor, Permission.OWN_CLAIMS, _CONFIRM)
    with transaction(home) as session:
        confirmation = _usable(home, actor, session, token_hash)
        # What was submitted while this draft waited, as from another window.
        twins = submissions.find_twins(home, Draft(**confirmation.draft), confirmation.checked_at)
        twins = [twin for twin in twins if twin.submission_id != confirmation.submission_id]
        confirmation.checked_at = utc_now()
        if not twins:
            record, was_unknown = _record_for(home, session, confirmation)
            facts = {"digest": record.digest, "run_id": log.run_id}
            audit.record(home, actor, _CONFIRM, record.submission_id, **facts)
            if not home.settings.workflow_url:
                return _conclude(home, actor, record.submission_id, Delivery.RECORDED)
    if twins:
        warnings = [submissions.twin_warning(home, actor, twin) for twin in twins]
        advice = _("Nothing was submitted. Confirm again to submit it all the same.")
        raise NewTwinError(" ".join([*warnings, advice]))
    return _send(home, actor, record, log, was_unknown=was_unknown)


def _usable(home: Home, actor: Actor, session: Session, token_hash: str) -> ConfirmationRecord:
    confirmation = session.get(ConfirmationRecord, token_hash)
    # Another's token is refused like an unknown one, and stays good for its owner.
    if confirmation is None or confirmation.user_name != actor.name:
        refuse(home, actor, _CONFIRM, _("That is not a confirmation of yours."))
    draft, entity = Draft(**confirmation.draft), drafting_entity(actor, Directory(home, actor))
    if (draft.employee_id, draft.entity) != (actor.employee_id, entity):
        refuse(home, actor, _CONFIRM, _("Your staff number or entity has changed. Draft it again."))
    begun = submissions.submission_of(home, confirmation.draft_id)
    if confirmation.revoked_at:
        problem = _("That draft was changed or cancelled, so its confirmation no longer holds.")
    elif begun and begun.delivery not in _UNSETTLED:
        problem = _(submissions.ALREADY_CONFIRMED, id=begun.submission_id)
    elif confirmation.expires_at <= utc_now():
        problem = _("That confirmation has expired. Ask for the draft again.")
    else:
        return confirmation
    after_transaction(home, lambda: audit.record(home, actor, "refused", _CONFIRM, reason=problem))
    raise ConflictError(problem)


def _record_for(
    home: Home, session: Session, confirmation: ConfirmationRecord
) -> tuple[SubmissionRecord, bool]:
    """With whether it may have arrived before. A failed draft, even typed anew, keeps its key."""
    same = {"user_name": confirmation.user_name, "digest": confirmation.digest}
    earlier = [s for s in submissions.load_submissions(home, **same) if s.delivery in _UNSETTLED]
    if earlier:
        record = session.get_one(SubmissionRecord, earlier[0].submission_id)
    else:
        prefix, today = "BX" if Draft(**confirmation.draft).is_claim else "FK", home.today()
        record = SubmissionRecord(**same, draft=confirmation.draft, submitted_date=today)
        record.submission_id = f"{prefix}-{today:%Y%m%d}-{secrets.token_hex(4).upper()}"
        record.idempotency_key = str(uuid.uuid4())
    record.status, record.changed_at, record.error = Delivery.SENDING, utc_now(), None
    session.add(record)
    standing = update(ConfirmationRecord).filter_by(draft_id=confirmation.draft_id, revoked_at=None)
    session.execute(standing.values(submission_id=record.submission_id))
    return record, any(one.delivery is Delivery.UNKNOWN for one in earlier[:1])


def _send(
    home: Home, actor: Actor, record: SubmissionRecord, log: RunLog, *, was_unknown: bool
) -> Submission:
    from xfin_pipeline.connectors.workflow import WorkflowError, send_to_workflow

    number, key = record.submission_id, record.idempotency_key
    document = {"id": number, "submitted_by": actor.name, "submitted_date": record.submitted_date}
    try:
        with log.tool_call("workflow", {"id": number, "idempotency_key": key}) as call:
            call.result = reference = send_to_workflow(home.settings, document | record.draft, key)
    except WorkflowError as error:
        delivery = Delivery.UNKNOWN if was_unknown or error.may_have_arrived else Delivery.FAILED
        failed = _conclude(home, actor, number, delivery, error=str(error))
        if failed.is_delivered:  # a retry overtook this very slow attempt
            return failed
        advice = _("Confirm again to retry. It will not be doubled.")
        raise UnsentError(failed.summary(advice)) from None
    return _conclude(home, actor, number, Delivery.SENT, reference=reference)


def _conclude(
    home: Home, actor: Actor, number: str, delivery: Delivery, **outcome: str | None
) -> Submission:
    with transaction(home) as session:
        record = session.get_one(SubmissionRecord, number)
        if record.status != Delivery.SENT:
            record.status = delivery
            record.reference, record.error = outcome.get("reference"), outcome.get("error")
        (submission,) = submissions.load_submissions(home, submission_id=number)
        if delivery is Delivery.RECORDED:
            record.import_id = submission.import_id = _request_entry(home, submission)
        if delivery not in _UNSETTLED:
            _link_invoices(home, actor, session, submission)
        named = {"delivery", "import_id", "reference"}
        facts = submission.model_dump(include=named, exclude_none=True)
        action = "draft.fail" if delivery in _UNSETTLED else "draft.submit"
        audit.record(home, actor, action, number, **facts)
    return submission


def _link_invoices(home: Home, actor: Actor, session: Session, submission: Submission) -> None:
    """So that an approver finds the originals under the document's number."""
    for document_id in {line.invoice_id for line in submission.draft.lines if line.invoice_id}:
        document = session.get_one(DocumentAsset, document_id)
        if document.claim_id is None:
            document.claim_id = submission.reference or submission.submission_id
            audit.record(home, actor, "invoice.link", document_id, claim=document.claim_id)


def _request_entry(home: Home, submission: Submission) -> str:
    """The import's id. It joins the caller's transaction, so that neither is recorded alone."""
    ledger, rows = "claims" if submission.draft.is_claim else "filings", submission.rows()
    with use_language(home.settings.language):
        for row in rows:
            kind = {"filing_type": _("payment request")}
            row |= {"category": category_label(row["category"])} if ledger == "claims" else kind
    cells = {name: [_cell(one.get(name)) for one in rows] for row in rows for name in row}
    fields = {name: name for name in cells if name in ledgers()[ledger].fields}
    options = ImportOptions(mapping=fields, date_order="ymd", decimal_mark="point")
    with TemporaryDirectory(dir=home.scratch, prefix="submission-") as folder:
        # Not CSV: there is no encoding to guess, and no spreadsheet opens it to run a formula.
        path = Path(folder) / f"{submission.submission_id}.parquet"
        parquet.write_table(pyarrow.table(cells), path)
        # The author may not import. Their confirmation is audited, and names this import.
        report = request_import(home, HERMES, ledger, path, options)
    if report.import_id is None:
        raise InvalidInputError(report.summary())
    return report.import_id


def _cell(value: object) -> str | None:
    """Written so that the import, which tidies spreadsheets' cells, gives back `value`."""
    if value is None:
        return None
    # A purpose of 合计 must not pass for a row of totals. The import drops a zero-width space.
    text = _INSIDE_TOTAL.sub("\N{ZERO WIDTH SPACE}", str(value))
    return f'="{text}"' if _UNWRAPPED_AT_IMPORT.match(text) else text
