"""A suggested opinion on a claim, with its evidence. It decides and changes nothing."""

from collections.abc import Iterator

from xfin_pipeline.access.permissions import refuse, require
from xfin_pipeline.access.row_rules import own_claims, reports_claims, row_access
from xfin_pipeline.access.staff import NO_ENTITY, ambiguity, circle_of
from xfin_pipeline.agents.user_agent.documents import cited
from xfin_pipeline.agents.user_agent.drafting.checking import SQL, caps_on, unstated
from xfin_pipeline.agents.user_agent.drafting.draft import Line, lines_text
from xfin_pipeline.agents.user_agent.drafting.submissions import submitted_claim
from xfin_pipeline.agents.user_agent.parsing.marks import SAID
from xfin_pipeline.agents.user_agent.turn import Answer, Turn, UnclearError
from xfin_pipeline.agents.user_agent.wording import column_label, sums_of
from xfin_pipeline.catalog.columns import DROPPED
from xfin_pipeline.domain.findings import Finding, Level, RiskType
from xfin_pipeline.domain.money import ZERO, format_money
from xfin_pipeline.domain.roles import Permission
from xfin_pipeline.domain.words import fold
from xfin_pipeline.finance.cash.open_items import read_books
from xfin_pipeline.finance.invoices.documents import IN_USE, load_documents
from xfin_pipeline.i18n import _
from xfin_pipeline.rules.evaluator import evaluate
from xfin_pipeline.rules.evaluator.results import CheckOutcome
from xfin_pipeline.rules.findings.overlay import current_findings
from xfin_pipeline.rules.findings.wording import rows_named_in, worded_for_claim
from xfin_pipeline.rules.registry import active_rules
from xfin_pipeline.rules.templates.registry import translated_title
from xfin_pipeline.stores.state.tables.invoices import DocumentAsset
from xfin_pipeline.stores.warehouse.query import Db, Row, fetch_rows, fetch_value
from xfin_pipeline.stores.warehouse.reader import has_warehouse

_ATTEMPT = "claim.opinion"


def suggest_opinion(turn: Turn) -> Answer:
    """On a manager's direct reports' claims, or for finance on anybody's. Never on one's own."""
    home, actor = turn.home, turn.actor
    require(home, actor, Permission.SEE_REPORTS_CLAIMS, _ATTEMPT)
    numbers = {number.upper() for number in SAID["document_number"].findall(fold(turn.text))}
    if len(numbers) != 1:
        raise UnclearError(_("On which claim do you want an opinion? Give me one claim's number."))
    number, (theirs, viewer) = numbers.pop(), reports_claims(actor)
    theirs = f"NOT {own_claims(actor)[0]}" if actor.may(Permission.SEE_LEDGERS) else theirs
    sql, values = SQL("claim", theirs=theirs), viewer | {"number": number, "as_of": turn.as_of}
    if has_warehouse(home):
        with read_books(home) as db:
            if lines := fetch_rows(db, sql, values):
                return _opinion(turn, db, lines).but(sql=sql, parameters=values)
    waiting = submitted_claim(home, actor, number)
    if waiting and waiting.user_name != actor.name:
        advice = _("I can suggest an opinion once it is among the ledger's claims.")
        return Answer(answer=waiting.summary(advice))
    reason = _("{claim} is not a claim that you may approve.", claim=number)
    return refuse(home, actor, _ATTEMPT, ambiguity(home, actor) or reason)


def _opinion(turn: Turn, db: Db, lines: list[Row]) -> Answer:
    if len({(line["entity"], line["employee_id"] or line["employee_name"]) for line in lines}) > 1:
        raise UnclearError(_("Several claims share that number, so I cannot tell which you mean."))
    first, ids = lines[0], [line["row_id"] for line in lines]
    originals = load_documents(turn.home, IN_USE, DocumentAsset.claim_id == first["claim_id"])
    if fetch_value(db, SQL("claimants"), [first["claim_id"]]) > 1:
        # An original names only the claim's number, which somebody else's claim has too.
        numbers = {line["invoice_no"] for line in lines} - {None}
        originals = [d for d in originals if numbers & {i.invoice_number for i in d.invoices}]
    handed_in = [document.document_id for document in originals]
    invoices = fetch_rows(db, SQL("invoices"), {"lines": ids, "originals": handed_in})
    findings, checks = _findings(turn, db, lines, [*ids, *(row["row_id"] for row in invoices)])
    points, citations = cited(turn.home, findings)
    claimant = circle_of(turn.home, first["employee_id"], first["entity"] or NO_ENTITY).me
    who = first["employee_name"] or (claimant and claimant.name) or first["employee_id"]
    facts = {"claim": first["claim_id"], "who": who, "total": " + ".join(sums_of(lines))}
    advice = _suggestion(first["status"], findings)
    text = [_("Suggested opinion on {claim} ({who}, {total}): {advice}", advice=advice, **facts)]
    text += lines_text(lines)
    text += [f"- {point} {f.suggested_action}" for point, f in zip(points, findings, strict=True)]
    gaps = list(_not_checked(turn, lines, {row["line"] for row in invoices}, checks))
    for document in originals:
        file, trusted = document.original_name, [i for i in document.invoices if not i.needs_review]
        gaps += [] if trusted else [_("{file}: not read yet, or not with confidence.", file=file)]
        for one in trusted:
            read = {"number": one.invoice_number, "total": format_money(one.total or ZERO)}
            text.append(_("Original {file}: invoice {number}, total {total}.", file=file, **read))
    gaps += [] if originals else [_("No invoice original was handed in, so none was compared.")]
    text.append(_("Rules applied: {count}. Not checked:", count=sum(not c.skipped for c in checks)))
    text += [*(f"- {gap}" for gap in gaps), _("This is only a suggestion. The decision is yours.")]
    rows = [{k: v for k, v in line.items() if v is not None and k != "row_id"} for line in lines]
    return Answer(answer="\n".join(text), rows=rows, citations=citations)


def _findings(
    turn: Turn, db: Db, lines: list[Row], row_ids: list[str]
) -> tuple[list[Finding], list[CheckOutcome]]:
    """What the rules find now, since no patrol may have seen the claim, and what a patrol left."""
    active, found, checks = active_rules(turn.home), dict[str, Row](), []
    settings = turn.home.settings
    # Withdrawn copies count in no check, but narrow the search to the lines that bear on these.
    probes = [line | {"row_id": "probe", "status": "withdrawn"} for line in lines]
    for kind, candidates in (("claim", probes), ("invoice", [])):
        rules = [rule for rule in active if rule.template.check().object_type == kind]
        run = evaluate(db, rules, turn.as_of, settings, active=active, candidates=candidates)
        found |= {row["finding_id"]: row for row in run.ranked_rows(with_rows=row_ids)}
        checks += run.checks
    for row in fetch_rows(db, SQL("stored", findings=current_findings(turn.home, db)), [row_ids]):
        found.setdefault(row["finding_id"], row)
        if row["status"] == "dismissed":
            del found[row["finding_id"]]
    named = (row_id for row in found.values() for row_id in rows_named_in(row))
    may_see = row_access(db, turn.actor, named)
    is_shown = may_see and (lambda row_id: row_id in row_ids or may_see(row_id))
    claimed = sum((line["amount"] for line in lines), ZERO)
    return [worded_for_claim(row, is_shown, claimed) for row in found.values()], checks


def _suggestion(status: str | None, findings: list[Finding]) -> str:
    if status in DROPPED:
        return _("none is needed, since it was rejected or withdrawn.")
    serious = {finding.risk_type for finding in findings if finding.level is not Level.LOW}
    if serious == {RiskType.OVER_LIMIT}:
        advice = _("approve it only up to the limit, unless an exception was granted.")
    elif serious:
        advice = _("hold it until the points below are cleared up.")
    elif findings:
        advice = _("look at the minor points below before you approve it.")
    else:
        advice = _("it can be approved, as far as it was checked. The rules find nothing.")
    is_done = status in ("approved", "paid")
    return f"{advice} {_('It is approved or paid already.')}" if is_done else advice


def _not_checked(
    turn: Turn, lines: list[Row], with_invoice: set[str], checks: list[CheckOutcome]
) -> Iterator[str]:
    for number, row in enumerate(lines, start=1):
        line = Line(**{name: row[name] for name in Line.model_fields if name in row})
        caps, gaps = caps_on(turn.home, line), []
        if missing := _(", ").join(map(column_label, sorted(unstated(line, caps)))):
            gaps.append(_("Its limit depends on what it does not state: {names}.", names=missing))
        gaps += [] if caps else [_("No limit in force covers it.")]
        gaps += [] if row["row_id"] in with_invoice else [_("No invoice on file matches it.")]
        yield from [_("Line {number}: {text}", number=number, text=" ".join(gaps))] if gaps else []
    if skipped := _(", ").join(translated_title(one.title) for one in checks if one.skipped):
        yield _("These rules lack their data or settings: {titles}.", titles=skipped)
