"""What a draft still lacks, and what a complete one is warned of. A warning stops nothing."""

from collections.abc import Iterator
from datetime import timedelta

from xfin_pipeline.agents.user_agent.directory import Directory
from xfin_pipeline.agents.user_agent.documents import cited
from xfin_pipeline.agents.user_agent.drafting import submissions
from xfin_pipeline.agents.user_agent.drafting.draft import Draft, Line
from xfin_pipeline.agents.user_agent.turn import Turn
from xfin_pipeline.catalog.columns import STANDING
from xfin_pipeline.catalog.ledger import DATE_BOUNDS, invoice_key_sql, name_key_sql
from xfin_pipeline.domain.dates import utc_now
from xfin_pipeline.domain.money import format_money
from xfin_pipeline.domain.roles import Actor, Permission
from xfin_pipeline.finance.invoices.documents import get_document
from xfin_pipeline.i18n import N_, _
from xfin_pipeline.rules.findings.wording import MASK
from xfin_pipeline.rules.precheck import check_draft_claim
from xfin_pipeline.rules.registry import rules_in_force
from xfin_pipeline.rules.templates.amount_cap import AmountCap
from xfin_pipeline.settings import Home
from xfin_pipeline.stores.warehouse.query import Row, SqlFile, fetch_rows, fetch_value
from xfin_pipeline.stores.warehouse.reader import has_warehouse, read_warehouse
from xfin_pipeline.text.categories import category_label, category_of

SQL = SqlFile(__package__, "lookups")
_LATELY = timedelta(days=90)
_TOO_BROAD = ("差旅", "差旅费", "出差", "travel", "transport")
_QUANTITY_OF = {"night": "nights", "person": "persons", "km": "km", "hour": "hours"}
_QUESTIONS = {
    "category": N_("What kind of expense was it (such as lodging, a meal or a taxi)?"),
    "merchant": N_("Who is to be paid?"),
    "amount": N_("What is the total amount?"),
    "expense_date": N_("On which day was it spent?"),
    "city": N_("In which city?"),
    "nights": N_("For how many nights?"),
    "days": N_("For how many days?"),
    "persons": N_("For how many people?"),
    "km": N_("How many kilometres?"),
    "hours": N_("How many hours?"),
}


def plausible(turn: Turn, draft: Draft, line: Line, notes: list[str]) -> Line:
    """A value that cannot stand is taken out, so that it is asked for. `notes` gets the reason."""
    category = None if line.category in _TOO_BROAD else line.category
    category = category and (category_of(category) or category)
    line = line.but(currency=line.currency or turn.home.settings.currency, category=category)
    if line.expense_date and not DATE_BOUNDS[0] <= line.expense_date <= turn.as_of:
        notes.append(_("{day} cannot be the day of this expense.", day=line.expense_date))
        line = line.but(expense_date=None)
    # The names in the ledgers are not for everybody to see.
    is_typed = line.merchant and not (draft.is_claim or line.invoice_total)
    may_complete = is_typed and turn.actor.may(Permission.SEE_LEDGERS)
    parties = turn.directory.meanings("party", str(line.merchant)) if may_complete else ()
    if len(parties) > 1:
        named = {"name": line.merchant, "candidates": " / ".join(parties)}
        notes.append(_("“{name}” could be {candidates}. Which do you mean?", **named))
    return line.but(merchant=None if len(parties) > 1 else next(iter(parties), line.merchant))


def find_gaps(home: Home, draft: Draft) -> tuple[list[str], list[str]]:
    """The fields that its lines lack, and the questions for them."""
    usual = {"amount", *(("category", "expense_date") if draft.is_claim else ["merchant"])}
    fields, questions = list[str](), []
    for number, line in enumerate(draft.lines, start=1):
        missing = (usual - line.stated.keys()) | unstated(line, caps_on(home, line))
        fields += [name for name in _QUESTIONS if name in missing and name not in fields]
        if text := " ".join(_(asked) for name, asked in _QUESTIONS.items() if name in missing):
            numbered = _("Line {number}: {text}", number=number, text=text)
            questions.append(numbered if len(draft.lines) > 1 else text)
    return fields, questions


def caps_on(home: Home, line: Line) -> list[AmountCap]:
    """Those in force on its day, for its kind of expense and its currency."""
    rules = rules_in_force(home, line.expense_date or home.today()) if line.category else []
    caps = [rule.template for rule in rules if isinstance(rule.template, AmountCap)]
    fitting = [cap for cap in caps if cap.category_fit(category_label(line.category))]
    return [cap for cap in fitting if line.currency in [*map(cap.currency_of, cap.limits)]]


def unstated(line: Line, caps: list[AmountCap]) -> set[str]:
    """What the caps are counted by, and the line lacks."""
    needed = {_QUANTITY_OF.get(cap.per, "amount") for cap in caps}
    needed |= {"persons" for cap in caps if cap.per_person}
    needed |= {"days" for cap in caps if cap.per_person and cap.per == "day"}
    needed |= {"city" for cap in caps if any(limit.city for limit in cap.limits)}
    return needed - line.stated.keys()


def check_draft(turn: Turn, draft: Draft) -> tuple[list[str], list[Row]]:
    """The warnings, and the rules that they cite."""
    home, actor, rows = turn.home, turn.actor, draft.ledger_rows() if draft.is_claim else []
    rows = [row | {"category": category_label(row["category"])} for row in rows]
    warnings, citations = cited(home, check_draft_claim(home, actor, rows, home.today()))
    if not draft.is_claim and has_warehouse(home):
        warnings += _like_payments(home, actor, draft.lines[0])
    for twin in submissions.find_twins(home, draft, since=utc_now() - _LATELY):
        if not _is_checked_in_ledger(home, draft, twin):
            warnings.append(submissions.twin_warning(home, actor, twin))
    for line in (line for line in draft.lines if line.invoice_id):
        if (document := get_document(home, actor, str(line.invoice_id))).claim_id:
            facts = {"file": document.original_name, "claim": document.claim_id}
            warnings.append(_("{file} was already handed in for {claim}.", **facts))
        if line.amount and line.invoice_total and line.amount > line.invoice_total:
            total = format_money(line.invoice_total)
            warnings.append(_("The amount is more than its invoice's total, {total}.", total=total))
    return list(dict.fromkeys(warnings)), citations


def _like_payments(home: Home, actor: Actor, line: Line) -> Iterator[str]:
    payee, invoice = name_key_sql("$payee::VARCHAR"), invoice_key_sql("$invoice::VARCHAR")
    sql = SQL("like_payments", payee_key=payee, invoice_key=invoice, standing=STANDING)
    values: dict[str, object]
    values = {"payee": line.merchant, "invoice": line.invoice_no, "since": home.today() - _LATELY}
    values["payees"] = list(Directory(home).meanings("party", str(line.merchant)))
    with read_warehouse(home) as db:
        documents = fetch_rows(db, sql, values | line.model_dump(include={"amount", "currency"}))
    for row in documents:
        named = " ".join(str(part) for part in (row["document"], row["day"]) if part)
        shown = named if actor.may(Permission.SEE_LEDGERS) else MASK
        if row["is_same_invoice"]:
            yield _("Possible duplicate: {document} has the same invoice.", document=shown)
        else:
            yield _("Possible duplicate: {document} has the same payee and amount.", document=shown)


def _is_checked_in_ledger(home: Home, draft: Draft, twin: submissions.Submission) -> bool:
    """Once it is there, the ledger knows better: it may have been rejected since."""
    if not has_warehouse(home) or (draft.is_claim and not twin.draft.is_claim):
        return False
    table, column = ("claims", "claim_id") if twin.draft.is_claim else ("filings", "filing_id")
    sql = f"SELECT count(*) FROM ledger.{table} WHERE {column} IN (?, ?)"
    with read_warehouse(home) as db:
        return bool(fetch_value(db, sql, [twin.submission_id, twin.reference]))
