"""One document, asked by its number: where it stands, and why it was flagged."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from xfin_pipeline.agents.hermes.patrol_status import Outcome, patrol_status
from xfin_pipeline.agents.user_agent import wording
from xfin_pipeline.agents.user_agent.checking import refuse_others_data
from xfin_pipeline.agents.user_agent.compiler import Compiler
from xfin_pipeline.agents.user_agent.query import Query
from xfin_pipeline.agents.user_agent.runner import Runner
from xfin_pipeline.agents.user_agent.turn import Answer, UnclearError
from xfin_pipeline.agents.user_agent.wording import figure_text, sentence, shown_value, together
from xfin_pipeline.catalog.topics import Topic, topics
from xfin_pipeline.domain.findings import Finding, label
from xfin_pipeline.domain.money import format_money
from xfin_pipeline.domain.roles import HERMES, Permission
from xfin_pipeline.i18n import _, join_sentences
from xfin_pipeline.rules.findings.detail import FindingDetail, show_finding
from xfin_pipeline.rules.findings.listing import FindingFilter, select_findings
from xfin_pipeline.rules.precheck import own_excesses
from xfin_pipeline.rules.registry import get_rule
from xfin_pipeline.rules.templates.registry import translated_title
from xfin_pipeline.settings import Home
from xfin_pipeline.stores.warehouse.query import Row, fetch_rows

Lines = dict[str, list[Row]]  # by topic
_FINDING_ID = re.compile(r"F-[0-9A-F]{8,}", re.IGNORECASE)
_EXPLAINED = 5
_OF_ROWS = "SELECT DISTINCT finding_id FROM risk.finding_rows WHERE list_contains($rows, row_id)"
_COLUMN_FROM = {
    "document": ("claim_id", "doc_id", "filing_id", "invoice_no", "employee_id"),
    "date": ("submitted_date", "paid_date", "issue_date"),
    "party": ("employee_name", "counterparty", "seller", "name", "employee_id"),
    "invoice_no": ("invoice_no",),
    "amount": ("amount",),
}


def find_lines(runner: Runner, numbers: Sequence[str], asked: Sequence[Query] = ()) -> Lines:
    """The visible rows that bear one of the numbers, in every topic."""
    turn, found = runner.turn, {}
    spellings = [spelling for number in numbers for spelling in _spellings(number)]
    for topic in topics().values():
        has_numbers = any(one.holds == "numbers" for one in topic.attributes.values())
        is_own = has_numbers and len(topic.ledgers) == 1 and turn.directory.has_rows(topic)
        if numbers and is_own and topic.name not in turn.directory.hidden:
            asks = next((one.asks for one in asked if one.dataset == topic.name), ())
            compiler = Compiler(Query(dataset=topic.name, asks=asks), runner.scope)
            if runner.fetch(compiler.lines(spellings, in_full=False)):
                found[topic.name] = runner.fetch(compiler.lines(spellings, in_full=True))
    return found


def answer_documents(runner: Runner, found: Lines, numbers: Sequence[str]) -> Answer:
    """For those with limited access, an unknown number is refused like another person's."""
    turn, text, rows = runner.turn, list[str](), []
    held = {str(v).upper() for lines in found.values() for line in lines for v in line.values()}
    for number in (number for number in numbers if held.isdisjoint(_spellings(number))):
        if not turn.actor.may(Permission.SEE_LEDGERS):
            refuse_others_data(turn)
        facts = {"day": turn.as_of, "number": number}
        raise UnclearError(_("No document up to {day} has the number {number}.", **facts))
    for topic, lines in ((topics()[name], lines) for name, lines in found.items()):
        for _key, its in groupby(lines, lambda line: (line["document_key"], line.get("currency"))):
            text += _describe(topic, list(its))
        text += together(lines) if len(numbers) > 1 else []
        subject = {"subject": _(topic.label)} if len(found) > 1 else {}
        for line in lines:
            stated = {k: v for k, v in line.items() if k in topic.parts and v is not None}
            rows.append(subject | stated)
    first = next(iter(found.values()), [])
    verdicts = {line["is_so"] for line in first if line.get("is_so") is not None}
    said = "\n".join([wording.yes_or_no(verdicts), *text]).strip()
    return runner.with_sql(Answer(answer=said, rows=rows))


def _spellings(number: str) -> list[str]:
    """People leave out the hyphen in a document's number."""
    return sorted({number.upper(), re.sub(r"^([A-Z]+)(?=\d)", r"\1-", number.upper())})


def _describe(topic: Topic, lines: list[Row]) -> Iterator[str]:
    """What its lines share and add up to, and then each of several lines."""
    first = lines[0]
    amounts = [m.name for m in topic.measures.values() if m.aggregate == "sum" and not m.per]
    amounts = [name for name in amounts if any(line[name] is not None for line in lines)]
    shared = {name: v for name, v in first.items() if all(line[name] == v for line in lines)}
    whole = shared | {name: sum(line[name] or 0 for line in lines) for name in amounts}
    heading = f"{_(topic.label)} {first.get('document') or ''}".strip()
    yield sentence(heading, [_facts(topic, whole)])
    for number, line in enumerate(lines if len(lines) > 1 else (), start=1):
        own = {n: v for n, v in line.items() if n not in shared or n in (*amounts, "currency")}
        yield f"{number}. {_facts(topic, own)}"
    kinds = dict.fromkeys(line.get("category") for line in lines)
    for kind in kinds if 1 < len(kinds) < len(lines) else ():
        its = [line for line in lines if line["category"] == kind]
        yield from together(its, str(shown_value("category", kind or "-")))


def _facts(topic: Topic, row: Row) -> str:
    return _("; ").join(
        f"{_(part.label)} {figure_text(part, shown_value(name, row[name]), row.get('currency'))}"
        for name, part in topic.parts.items()
        if row.get(name) is not None and name not in ("document", "currency")
    )


def explain_documents(runner: Runner, names: Sequence[str], asked: Sequence[Query]) -> Answer:
    """The findings that have these ids, or that hold these documents."""
    ids = [f"F-{name[2:].lower()}" for name in names if _FINDING_ID.fullmatch(name)]
    numbers = [name for name in names if not _FINDING_ID.fullmatch(name)]
    found = find_lines(runner, numbers, asked)
    is_so = True in [line.pop("is_so") for lines in found.values() for line in lines]
    documents = answer_documents(runner, found, numbers)
    rows, turn = [line["row_id"] for lines in found.values() for line in lines], runner.turn
    if not turn.actor.may(Permission.SEE_REPORTS_CLAIMS):  # they see the limits, and no findings
        over = own_excesses(turn.home, runner.db, turn.actor, turn.as_of)
        reasons = dict.fromkeys(over[row].reason for row in rows if row in over)
        said = reasons or [_("No line of it is over a limit."), _(wording.LIMITS_ONLY)]
        return documents.but(answer="\n".join([*said, documents.answer]))
    if rows:
        ids += [row["finding_id"] for row in fetch_rows(runner.db, _OF_ROWS, {"rows": rows})]
    answer = explain(runner, ids, documents)
    return answer.but(answer=join_sentences([_("Yes."), answer.answer])) if is_so else answer


def explain(runner: Runner, ids: Sequence[str], otherwise: Answer) -> Answer:
    """Each finding's rule, its clause, the other rows and what to do."""
    home, actor, only = runner.turn.home, runner.turn.actor, FindingFilter(finding_ids=tuple(ids))
    view = runner.scope.view("risk.findings")
    ranked = select_findings(runner.db, view, actor, only, None).findings if ids else []
    if not ranked:
        patrol, text = patrol_status(home, actor), _("No finding on it is one that you may see.")
        text = text if patrol.status is Outcome.CHECKED else patrol.message
        return otherwise.but(answer=f"{text}\n{otherwise.answer}".strip())
    shown = [show_finding(home, actor, f.finding_id, limit=20) for f in ranked[:_EXPLAINED]]
    paragraphs = list(map(_finding_text, shown))
    if len(ranked) > len(shown):
        paragraphs.append(_("There are {count} more findings.", count=len(ranked) - len(shown)))
    rows = [row for finding in shown for row in _rows_of(finding)]
    citations = [dict(f.rule, finding_id=f.finding_id) | wording.citation(f.rule) for f in shown]
    return runner.with_sql(Answer(answer="\n\n".join(paragraphs), rows=rows, citations=citations))


def cited(home: Home, findings: Sequence[Finding]) -> tuple[list[str], list[Row]]:
    """Each finding in short, and the rule and the clause behind it."""
    texts, citations = [], []
    for finding in findings:
        rule = wording.citation(get_rule(home, HERMES, finding.rule_id, finding.rule_version))
        citations.append(rule)
        basis = (_("Basis: {source}.", **rule), rule.get("quote") and f"“{rule['quote']}”")
        said = (f"[{label(finding.level)}]", finding.reason, finding.mitigation, *basis)
        texts.append(" ".join(filter(None, said)))
    return texts, citations


def _finding_text(finding: FindingDetail) -> str:
    rule = dict(finding.rule) | {"title": translated_title(finding.rule.title)}
    facts = {name: label(getattr(finding, name)) for name in ("risk_type", "level", "status")}
    facts["amount"] = format_money(finding.amount_at_risk, finding.currency)
    facts["reason"] = finding.reason
    first = _("{risk_type} ({level}, {status}), {amount} at risk: {reason}", **facts)
    source = " ".join(filter(None, (rule["document_name"], rule["article"]))) or rule["title"]
    lines = [
        first[0].upper() + first[1:],
        finding.mitigation,
        _("Rule “{title}”, version {version}: {condition}", **rule),
        rule["quote"] and _("Policy, {source}: {quote}", source=source, **rule),
        _("What to do: {action}", action=finding.suggested_action),
    ]
    return "\n".join(filter(None, lines))


def _rows_of(finding: FindingDetail) -> Iterator[Row]:
    for row in (row for row in finding.rows if not row.masked):
        own = {k: next(filter(None, map(row.values.get, v)), None) for k, v in _COLUMN_FROM.items()}
        source = f"{row.source_file}:{row.source_row}"
        yield {"finding_id": finding.finding_id, **own, "source": source}
