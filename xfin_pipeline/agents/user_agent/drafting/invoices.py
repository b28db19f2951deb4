"""The lines of a draft that attached invoices and tickets give."""

from collections.abc import Iterator
from typing import Any

from xfin_pipeline.agents.user_agent.drafting.details import QUANTITIES, SAID
from xfin_pipeline.agents.user_agent.drafting.draft import Draft, DraftKind, Line
from xfin_pipeline.agents.user_agent.drafting.statement import read_statement
from xfin_pipeline.agents.user_agent.turn import Turn, UnclearError
from xfin_pipeline.domain.errors import RefusedError, XfinError
from xfin_pipeline.finance.invoices.documents import InvoiceDocument, document_in_use
from xfin_pipeline.finance.invoices.reading import InvoiceKind, InvoiceReading
from xfin_pipeline.i18n import _
from xfin_pipeline.stores.run_log import RunLog
from xfin_pipeline.text.categories import Category, categories_in
from xfin_pipeline.text.places import place_of, places_in


def with_invoices(
    turn: Turn, log: RunLog, draft: Draft, typed: list[Line], notes: list[str]
) -> list[Line]:
    """An invoice backs the line that it fits, where what was typed stands, or else is a new one.

    What the asker should know of them is added to `notes`.
    """
    invoices = list(_invoice_lines(turn, log, draft, notes))
    is_general = len(typed) == 1 and not (typed[0].amount or typed[0].invoice_id)
    lines = [] if is_general else list(typed)
    for invoice in invoices:
        if any(_is_same_invoice(line, invoice) for line in lines):
            continue
        free = [n for n, line in enumerate(lines) if not line.invoice_id]
        is_the_one = len(typed) == len(invoices) == 1
        if fitting := [n for n in free if is_the_one or lines[n].amount in (None, invoice.amount)]:
            lines[fitting[0]] = invoice.but(**lines[fitting[0]].stated)
        else:
            said = _said_of(invoice, typed[0], is_the_one) if is_general else {}
            lines.append(invoice.but(**said))
    if invoices and len(lines) > 1 and not draft.is_claim:
        raise UnclearError(_("A payment request takes one invoice. Draft one for each."))
    return lines or typed


def _said_of(invoice: Line, said: Line, is_the_one: bool) -> dict[str, Any]:
    """Of 北京出差，住了两晚, the city holds for every invoice, and the nights for the hotel's."""
    kind = said.category or (Category.LODGING if said.nights else None)
    if is_the_one or (kind and invoice.category in (None, kind)):
        return {name: value for name, value in said.stated.items() if name != "currency"}
    shared = said.stated.keys() - {"category", "currency", "seat_class", *QUANTITIES}
    return {name: said.stated[name] for name in shared - invoice.stated.keys()}


def _is_same_invoice(line: Line, invoice: Line) -> bool:
    """The same file again, or its twin in another format."""
    if not (line.invoice_id and invoice.invoice_no):
        return line.invoice_id == invoice.invoice_id
    return (line.invoice_code, line.invoice_no) == (invoice.invoice_code, invoice.invoice_no)


def _invoice_lines(turn: Turn, log: RunLog, draft: Draft, notes: list[str]) -> Iterator[Line]:
    for document_id in dict.fromkeys(turn.invoice_ids):
        try:
            document = document_in_use(turn.home, turn.actor, document_id)
        except XfinError as error:
            raise error if isinstance(error, RefusedError) else UnclearError(str(error)) from None
        blank, file = Line(invoice_id=document_id), document.original_name
        try:
            readings = list(document.invoices) or _read(turn, log, document, notes)
        except XfinError as error:
            notes.append(_("{file} could not be read: {cause}", file=file, cause=error))
            yield blank
            continue
        for one in readings:
            if one.needs_review:
                notes.append(_("{file} is not read with confidence, so I took nothing.", file=file))
                yield blank
            elif one.total is not None and one.total <= 0:
                notes.append(_("{file} is a credit note, with nothing to pay.", file=file))
            else:
                paid = {"amount": one.total, "invoice_total": one.total, "currency": "CNY"}
                named = {"invoice_code": one.invoice_code, "invoice_no": one.invoice_number}
                bought = _expense(turn, one, notes) if draft.is_claim else {}
                yield blank.but(merchant=one.seller, **paid, **named, **bought)


def _read(
    turn: Turn, log: RunLog, document: InvoiceDocument, notes: list[str]
) -> list[InvoiceReading]:
    from xfin_pipeline.finance.invoices.recognition import read_original  # slow to import

    request = {"document_id": document.document_id, "file": document.original_name}
    with log.tool_call("invoice_ocr", request) as call:
        contents = read_original(turn.home, document.storage_key)
        call.result = contents.readings
    lost = (one for one in contents.skipped if one.unreadable)
    notes += [_("{file} could not be read: {cause}", file=f.file, cause=f.reason) for f in lost]
    return contents.readings


def _expense(turn: Turn, reading: InvoiceReading, notes: list[str]) -> dict[str, Any]:
    """What was bought: by the invoice's own lines, or else by its seller's name."""
    printed, seller = reading.particulars or "", reading.seller or ""
    values = read_statement(printed, turn.as_of, DraftKind.CLAIM, ()).entries[0].values
    kinds = [Category.INTERCITY_TRANSPORT] * (reading.kind is not InvoiceKind.VAT)
    kinds = kinds or categories_in(printed) or categories_in(seller)
    kinds = kinds or [Category.LOCAL_TRANSPORT] * bool(SAID["ride"].search(printed + seller))
    expense = {name: values.get(name) for name in ("nights", "city", "seat_class", "expense_date")}
    expense["category"] = kinds[0] if len(kinds) == 1 else None
    if kinds == [Category.LODGING] and len(places := places_in(seller)) == 1:
        expense["city"] = place_of(next(iter(places)))[-1]
        notes.append(_("A hotel's city is taken from the seller's name. Correct it if need be."))
    if not expense["expense_date"]:
        expense["expense_date"] = reading.issue_date
        notes.append(_("An invoice's date of issue is the expense date, unless you give another."))
    return expense
