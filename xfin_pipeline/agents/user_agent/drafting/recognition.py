"""Whether a message is about a draft, and what it wants done. Patterns match folded text."""

from enum import StrEnum, auto

from xfin_pipeline.agents.user_agent.drafting.details import SAID, take_labelled
from xfin_pipeline.agents.user_agent.drafting.draft import DraftKind, Progress
from xfin_pipeline.agents.user_agent.drafting.statement import Statement, read_statement
from xfin_pipeline.agents.user_agent.drafting.submissions import TOKEN
from xfin_pipeline.agents.user_agent.turn import Turn
from xfin_pipeline.domain.ontology import Domain, Intent, NextStep, Ontology
from xfin_pipeline.domain.words import fold

_SHORT_REPLY = 60
_ENTITIES = {"categories": "category", "cities": "city", "parties": "merchant"}
_ENTITIES |= {"documents": "invoice_no", "amounts": "amount"}


class Act(StrEnum):
    DRAFT = auto()
    CONFIRM = "confirmation"
    CANCEL = "cancellation"
    HESITATE = auto()  # 好的, which may mean yes
    OPINION = "approval_opinion"

    def ontology(self, kind: DraftKind = DraftKind.CLAIM) -> Ontology:
        is_payment = kind is DraftKind.PAYMENT_REQUEST and self is not Act.OPINION
        return Ontology(
            domain=Domain.ACCOUNTS_PAYABLE if is_payment else Domain.REIMBURSEMENT,
            scenario=f"{kind}_draft" if self in (Act.DRAFT, Act.HESITATE) else self.value,
            intent=Intent.SUBMIT if self is Act.CONFIRM else Intent.DRAFT,
            next_step=NextStep.CONFIRM if self in (Act.DRAFT, Act.HESITATE) else NextStep.ANSWER,
        )


class Request:
    """A message, as far as it concerns drafts. If it does not, `act` is None."""

    def __init__(self, turn: Turn) -> None:
        self.turn, self.token = turn, TOKEN.search(fold(turn.text))
        self.last = Progress.recall(turn.memory)
        self.open = self.last if self.last and not self.last.is_submitted else None
        self.words = fold(take_labelled(turn.text)[1]).strip(";, ")  # a purpose may hold any word
        wishes = (kind for kind in reversed(DraftKind) if SAID[f"wishes_{kind}"].search(self.words))
        self.wished = next(wishes, None)
        self.kind = self.wished or (self.open.draft.kind if self.open else DraftKind.CLAIM)
        self.act = self._act(fold(turn.text))

    def entities(self) -> dict[str, list[str]]:
        """What the conversation's draft names, once the message has been worked into it."""
        if self.token or self.act is Act.OPINION or not (now := Progress.recall(self.turn.memory)):
            return {}
        named = {"people": [now.draft.employee_id or now.draft.employee_name]}
        for name, field in _ENTITIES.items():
            named[name] = [str(v) for line in now.draft.lines if (v := getattr(line, field))]
        return {name: values for name, values in named.items() if values}

    def statement(self, progress: Progress) -> Statement:
        """Words that answer a question for a name are that name: 快递, 示例云服务有限公司."""
        turn, asking = self.turn, progress.asking
        statement = read_statement(turn.text, turn.as_of, progress.draft.kind, asking)
        entry = statement.entries[0]
        wanted = next((name for name in asking if f"name_for_{name}" in SAID.written), None)
        says_more = statement.signals or self.wished or entry.values.keys() - {"amount", "currency"}
        if wanted and not says_more and SAID[f"name_for_{wanted}"].fullmatch(entry.remark or ""):
            entry.values[wanted], entry.remark = entry.remark, None
        return statement

    def _act(self, text: str) -> Act | None:
        if _is_all("confirm", TOKEN.sub("", text).replace("xfin ", "")):
            return Act.CONFIRM
        if self.token or _is_all("cancel", text):
            return Act.HESITATE if self.token else Act.CANCEL
        if SAID["opinion"].search(self.words) and SAID["names_a_claim"].search(self.words):
            return Act.OPINION
        polite = SAID["polite"].match(self.words)  # "Could you draft ...?" is no question
        plain = (polite[1] or polite[2] or "" if polite else self.words).removeprefix("can you ")
        asks = SAID["question"].search(plain) and not self.turn.invoice_ids
        if asks or SAID["decision"].search(self.words):
            return None
        if self.turn.invoice_ids or self.wished:
            return Act.DRAFT
        if self.open is None or SAID["ends_as_question"].search(text):
            return None
        if _is_all("vague_yes", text):
            return Act.HESITATE
        return Act.DRAFT if self._continues(self.open, text) else None

    def _continues(self, progress: Progress, text: str) -> bool:
        statement = self.statement(progress)
        fields = {name for entry in statement.entries for name in entry.values}
        if statement.signals & {"change", "remove"}:
            is_about_a_line = any(entry.line_number for entry in statement.entries)
            return bool(fields or is_about_a_line or SAID["the_claimant"].search(text))
        if SAID["of_the_ledgers"].search(self.words):
            return False
        remark = " ".join(entry.remark or "" for entry in statement.entries).strip()
        if fields & {"amount", "description", "invoice_no"} or not (remark or statement.doubts):
            return bool(fields)
        # 上个月 follows up a question, unless a date is wanted; and 今天天气不错 gives no date.
        is_idle = fields == {"expense_date"} and not SAID["of_a_journey"].search(remark)
        return bool(fields & set(progress.asking) and (statement.doubts or not is_idle))


def _is_all(name: str, text: str) -> bool:
    """Only as the whole message: 确认一下金额 and "confirm?" confirm nothing."""
    return len(text) <= _SHORT_REPLY and "?" not in text and bool(SAID[name].fullmatch(text))
