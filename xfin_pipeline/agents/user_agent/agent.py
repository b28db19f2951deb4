"""One exchange with the User Agent: read the message, then answer it, ask back or refuse."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from xfin_pipeline.access.permissions import refuse, require
from xfin_pipeline.agents.user_agent import checking, documents
from xfin_pipeline.agents.user_agent.context import Context
from xfin_pipeline.agents.user_agent.drafting import submissions
from xfin_pipeline.agents.user_agent.drafting.recognition import Request
from xfin_pipeline.agents.user_agent.drafting.responding import respond
from xfin_pipeline.agents.user_agent.figures import answer_queries
from xfin_pipeline.agents.user_agent.model_reading import read_with_model
from xfin_pipeline.agents.user_agent.ontology import ontology_of
from xfin_pipeline.agents.user_agent.parsing.marks import SAID
from xfin_pipeline.agents.user_agent.parsing.parser import Parser, plain_text
from xfin_pipeline.agents.user_agent.policy import answer_policy
from xfin_pipeline.agents.user_agent.query import Filter, Order, Query, Question
from xfin_pipeline.agents.user_agent.runner import Runner
from xfin_pipeline.agents.user_agent.turn import Answer, Choice, ReplyStatus, Turn, UnclearError
from xfin_pipeline.catalog.topics import topics
from xfin_pipeline.domain.errors import RefusedError, UnavailableError
from xfin_pipeline.domain.roles import HERMES, Permission
from xfin_pipeline.domain.tasks import BUILTIN_ENGINE
from xfin_pipeline.domain.words import fold
from xfin_pipeline.finance.cash.open_items import read_books
from xfin_pipeline.i18n import N_, _
from xfin_pipeline.reports.statistics import DAILY_MEASURES, daily_figures, describe_figures
from xfin_pipeline.settings import Home
from xfin_pipeline.stores.run_log import RunLog
from xfin_pipeline.stores.warehouse.reader import has_warehouse
from xfin_pipeline.text.categories import meaning_of
from xfin_pipeline.text.lexicon import lexicon
from xfin_pipeline.text.marks import phrases_of

_WHO_DECIDES = N_(
    "I cannot approve, pay, change data or change a rule. The claimant's approver approves a "
    "claim, and finance pays it, both in your approval system. A reviewer approves rules and "
    "knowledge, and finance decides findings, in the console. I can suggest an opinion on a claim."
)
_WHAT_I_CAN_DO = N_(
    "I can answer from the ledgers (“How much did Sales claim last month?”), say where a claim "
    "stands, explain why something was flagged, quote the policy, and draft a claim or a "
    "payment request. What would you like?"
)
_MOST_CHOICES = 8
_MOST_DESCRIPTIONS = 1000


class Exchange:
    def __init__(self, turn: Turn) -> None:
        self.engine = BUILTIN_ENGINE
        self.engine_reason: str | None = None
        self.recordable_text = submissions.hide_tokens(turn.text)
        self._turn = turn = replace(turn, text=_chosen(turn) or turn.text)
        self._request, self._text = Request(turn), plain_text(turn.text)
        self._context = Context.recall(turn.memory)
        if whom := fold(self._context.whom):
            self._text = SAID["pronoun"].sub(lambda _word: f" {whom} ", self._text).strip()
        self._question = Question() if (act := self._request.act) else self._read()
        is_read = self._question.queries and self._question.is_understood
        if not is_read and turn.directory.catch_up() and not act:  # a name may be newly imported
            self._question = self._read()
        self.ontology = act.ontology(self._request.kind) if act else ontology_of(self._question)

    def _read(self) -> Question:
        self._parser = Parser(self._turn.as_of, self._turn.directory, self._context)
        return self._parser.parse(self._text)

    def answer(self, log: RunLog) -> Answer:
        try:
            if not self._request.act:
                return self._answer_question(log)
            answer = respond(self._request, log)
            self.ontology = self.ontology.model_copy(update={"entities": self._request.entities()})
            return answer
        except UnclearError as unclear:
            return self._ask_back(str(unclear), self._with(unclear.words, unclear.instead))
        except RefusedError as refusal:
            # They would tell whose staff number a name has.
            self.ontology = self.ontology.model_copy(update={"entities": {}, "constraints": {}})
            return Answer(status=ReplyStatus.REFUSED, answer=str(refusal))

    def _answer_question(self, log: RunLog) -> Answer:
        turn, question, notes = self._turn, self._with_pinyin(self._question), []
        turn.memory.update(Context(was_unanswered=True).model_dump())
        question = self._as_search(question) or question
        is_of_rows = question.kind in ("query", "explain") and not question.documents
        for query in question.queries if is_of_rows else ():
            checking.check_access(turn, query)
        if not question.is_understood and turn.home.settings.has_model:
            try:
                question, self.engine = read_with_model(turn, log, question), "model"
                notes.append(_("A model read this question. Check how it was read."))
            except UnavailableError as error:
                self.engine_reason = str(error)
        self.ontology = ontology_of(question)
        if not question.is_understood:
            return self._ask_about(question)
        if not (question.kind == "policy" and question is self._context.question):  # no follow-up
            turn.memory.pop("policy", None)
        answer = self._with_part_of_kind(question)
        context = Context.after(question, answer.rows, turn.home.settings.currency)
        turn.memory.update(context.model_dump(mode="json"))
        if question.kind == "query" and SAID["why"].search(self._text):
            notes.append(_("The ledgers hold no reasons, only where things stand."))
        return answer.but(answer="\n".join([*notes, answer.answer]))

    def _with_pinyin(self, question: Question) -> Question:
        """Read again, with Chinese names in place of their unknown Latin spellings."""
        for words in filter(str.isascii, question.not_understood):
            if name := self._turn.directory.in_characters(words):
                self._text = self._text.replace(words, name)
                question = self._parser.parse(self._text)
        return question

    def _as_search(self, question: Question) -> Question | None:
        """The unknown words, sought in the descriptions, if some of the rows have them."""
        text, parts = self._text, question.not_understood
        things = {*phrases_of(lexicon("questions")["filler"]["thing"])}
        unknown = self._parser.cover(text)[1] or [p for p in parts if len(p) == 1 or p in things]
        if len(unknown) == 2 and unknown[0].isascii() and f"({unknown[1]})" in text:
            text = text.replace(unknown.pop(0), "", 1)  # printer toner (硒鼓) is named twice
        if not (parts and unknown) or question.instead or (start := text.find(unknown[0])) < 0:
            return None
        end = text.rfind(unknown[-1]) + len(unknown[-1])
        # The 会 of 年会 is a word by itself, so what is unknown may be only a part of the phrase.
        margins = [(0, 0)] if text[start].isascii() else product(range(4), range(-1, 4))
        phrases = [text[max(start - left, 0) : end + right] for left, right in margins]
        phrases = [one for one in phrases if re.fullmatch("[一-鿿]{2,12}|[ -~]{4,30}", one)]
        shortest = [one for one in phrases if not any(p != one and p in one for p in phrases)]
        described = self._described(*shortest) if phrases else {}
        every = "\n".join(described.values())
        for words in sorted(phrases, key=lambda one: (every.count(one), len(one)), reverse=True):
            if holding := [name for name, texts in described.items() if words in texts]:
                sought = self._parser.parse(text.replace(words, f"“{words}”", 1))
                if sought.is_understood and any(q.dataset in holding for q in sought.queries):
                    return sought
        return None

    def _described(self, *words: str) -> dict[str, str]:
        """By dataset, the visible descriptions and memos that hold any of the words."""
        directory, found = self._turn.directory, {}
        for topic in topics().values() if has_warehouse(self._turn.home) else ():
            if topic.prose and topic.name not in directory.hidden:
                filters = [Filter(field=topic.prose, op="contains", values=words)]
                filters += [Filter(field="status", op="any")] if "status" in topic.parts else []
                query = Query(dataset=topic.name, filters=(*filters,), group_by=(topic.prose,))
                with read_books(self._turn.home) as db:
                    rows = Runner(self._turn, db, _MOST_DESCRIPTIONS).rows(query)
                found[topic.name] = "\n".join(row[topic.prose].lower() for row in rows)
        return found

    def _with_part_of_kind(self, question: Question) -> Answer:
        """Flights that are no category: what is described so, and all of the wider category."""
        try:
            return _answer(self._turn, question)
        except checking.WiderCategoryError as unclear:
            name, (kind, *others, _search) = unclear.words, unclear.instead
            names = phrases_of(lexicon("expenses")["kinds"].get(meaning_of(name).kind, ""))
            # Flights may be described as 机票.
            for sought in [] if others else [[name], [one for one in names if not one.isascii()]]:
                texts = ("".join(f"“{words}”" for words in sought), kind)
                one, wider = (self._parser.parse(self._text.replace(name, t, 1)) for t in texts)
                is_read = one.is_understood and not one.queries[0].values_of("category")
                if sought and is_read and self._described(*sought).get(one.queries[0].dataset):
                    return _answer(self._turn, one.but(queries=one.queries + wider.queries))
            raise

    def _ask_about(self, question: Question) -> Answer:
        text, parts = self._text, question.not_understood
        plainer = [re.sub(a, b, text) for a, b in lexicon("questions")["meant"].items()]
        choices = self._readable({one: one for one in (*question.instead, *plainer) if one != text})
        unknown = [part for part in parts if self._parser.cover(part)[1]]
        is_named = any(mark.slot == "subject" for mark in self._parser.cover(text)[0])
        if not (choices or unknown or is_named) or question.kind == "other":
            usual = [t for t in topics().values() if t.measures and not t.only_by_name]
            usual = [topic for topic in usual if topic.name not in self._turn.directory.hidden]
            choices += self._readable({_(t.label): f"{_(t.label).lower()} {text}" for t in usual})
        if choices or question.kind == "other":
            asked = _("Which do you mean?") if choices else _(_WHAT_I_CAN_DO)
            return self._ask_back(asked, choices)
        fields = [name for query in question.queries[:1] for name in query.topic.attributes]
        choices = self._with(parts[0], checking.similar_names(self._turn, parts[0], fields))
        quoted, without = _(", ").join(f"“{part}”" for part in parts), text
        for part in parts:
            without = without.replace(part, " ", 1)
        for words in unknown[:1]:
            label = _("With “{words}” in the description", words=words)
            choices += self._readable({label: text.replace(words, f"“{words}”", 1)})
        choices += self._readable({_("Without {parts}", parts=quoted): without})
        asked = _("I did not understand {parts}. Can you put it another way?", parts=quoted)
        return self._ask_back(asked, choices)

    def _with(self, words: str, instead: Sequence[str]) -> list[Choice]:
        without = _("Without {parts}", parts=f"“{words}”")
        texts = {w or without: self._text.replace(words, w, 1) for w in instead[:_MOST_CHOICES]}
        return self._readable(texts, "policy") if words in self._text else []

    def _readable(self, texts: dict[str, str], *kinds: str) -> list[Choice]:
        """Only a choice that will be understood is offered: as a query, or one of `kinds`."""
        read = {label: self._parser.parse(text) for label, text in texts.items()}
        good = [k for k, q in read.items() if q.kind in ("query", *kinds) and not q.not_understood]
        return [Choice(label=label, text=" ".join(texts[label].split())) for label in good]

    def _ask_back(self, text: str, choices: list[Choice]) -> Answer:
        if choices:  # one may be a follow-up too, so what came before is kept with them
            earlier = self._context.model_dump(mode="json")
            self._turn.memory["choices"] = [[one.label, one.text, earlier] for one in choices]
        return Answer(status=ReplyStatus.NEEDS_INPUT, answer=text, choices=choices)


def _answer(turn: Turn, question: Question) -> Answer:
    home, actor, numbers = turn.home, turn.actor, question.documents
    if question.kind == "decide":
        refuse(home, actor, "ask.decide", _(_WHO_DECIDES))
    if question.kind == "run_task":
        require(home, actor, Permission.RUN_TASKS, "ask.run_task")
        raise UnclearError(_("Tasks are Hermes's. Start one on its page, or with `xfin run`."))
    if question.kind == "policy":
        return answer_policy(turn)
    is_of_limits = numbers and SAID["of_limits"].search(fold(turn.text))
    if question.kind == "explain" and not (
        is_of_limits or actor.may(Permission.SEE_REPORTS_CLAIMS)
    ):
        checking.refuse_findings(turn)
    # It was confirmed here, and may not have reached the ledger.
    waiting = submissions.submitted_claim(home, actor, numbers[0]) if len(numbers) == 1 else None
    if has_warehouse(home):
        with read_books(home) as db:
            runner = Runner(turn, db)
            if not (waiting and not documents.find_lines(runner, numbers)):
                return _from_ledgers(runner, question)
    if not waiting:
        raise UnclearError(_("No ledger has been imported yet, so there are no figures to give."))
    return Answer(answer=waiting.summary(), rows=waiting.rows())


def _from_ledgers(runner: Runner, question: Question) -> Answer:
    if question.kind == "overview":
        return _overview(runner, question)
    if (numbers := question.documents) and question.kind == "explain":
        return documents.explain_documents(runner, numbers, question.queries)
    if numbers:
        found = documents.find_lines(runner, numbers, question.queries)
        return documents.answer_documents(runner, found, numbers)
    if not question.queries:
        raise UnclearError(_(_WHAT_I_CAN_DO))
    answer = answer_queries(runner, question.queries)
    if question.kind == "explain":
        ids = [row["finding_id"] for row in (*answer.rows, *answer.details) if "finding_id" in row]
        return documents.explain(runner, ids, answer)
    first, waiting = question.queries[0], []
    is_plain = first.as_list and not (first.filters or first.periods)
    is_latest = first.order in (None, Order(by="date"))
    if is_plain and is_latest and (first.dataset, first.whose) == ("claims", "mine"):
        waiting = submissions.unlisted_claims(runner.turn, answer.rows)
    return answer.but(answer="\n".join([*waiting, answer.answer]))


def _overview(runner: Runner, question: Question) -> Answer:
    """The daily report's own figures."""
    turn = runner.turn
    if not turn.actor.may(Permission.SEE_LEDGERS):
        checking.refuse_others_data(turn)
    days = {d for query in question.queries for p in query.periods for d in (p.start, p.end) if d}
    if len(days) > 1 or (day := max(days, default=turn.as_of)) > turn.as_of:
        raise UnclearError(_("The daily figures are of one day. Name a ledger, such as claims."))
    figures, rows = daily_figures(runner.db, day, day, turn.home.settings.currency), []
    for one in figures:
        unknown = {measure.name for measure in DAILY_MEASURES if measure.ledger in one.not_imported}
        rows.append(one.model_dump(exclude={"not_imported", *unknown}))
    return Answer(answer="\n".join(describe_figures(figures)), rows=rows)


def _chosen(turn: Turn) -> str | None:
    """The text of the choice that the message picks, by its number, text or part of its label."""
    typed, choices = fold(turn.text), list(enumerate(turn.memory.pop("choices", []), start=1))
    picked = [one for n, one in choices if typed in (str(n), fold(one[1]))]
    picked = picked or [c for _n, c in choices if typed in fold(c[0]) and " + " not in c[0]]
    if len(picked) != 1 or not (len(typed) > 1 or typed.isdecimal()):
        return None
    _label, text, context = picked[0]
    turn.memory.update(context or {})
    return str(text)


def warm_up(home: Home) -> None:
    """Read the names and the words, so that the next question does not wait for them."""
    turn = Turn(home, HERMES, "上个月各部门 claims over 100", home.today())
    turn.directory.catch_up()
    Exchange(turn)
