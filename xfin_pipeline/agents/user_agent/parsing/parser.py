"""From a message to a `Question`: what kind it is, its clauses, and what it follows up."""

import re
from datetime import date

from pydantic import ValidationError

from xfin_pipeline.agents.user_agent.context import Context
from xfin_pipeline.agents.user_agent.directory import Directory
from xfin_pipeline.agents.user_agent.parsing.choosing import Chooser, Reading, in_turn
from xfin_pipeline.agents.user_agent.parsing.conditions import combined, reached
from xfin_pipeline.agents.user_agent.parsing.marks import SAID
from xfin_pipeline.agents.user_agent.query import Filter, Query, Question
from xfin_pipeline.catalog.topics import Topic, topics
from xfin_pipeline.domain.words import fold
from xfin_pipeline.text.lexicon import lexicon
from xfin_pipeline.text.marks import FILLER, Mark, cover

Found = dict[str, list[Mark]]  # by topic
_YES_OR_NO = ("overdue", "partly_paid", "duplicate", "over_limit")  # of one document
_DETAILS = {"name", "bound", "number", "period", "total"}  # of a question about the policy


def plain_text(message: str) -> str:
    """Folded, and reworded into the forms that the vocabulary has."""
    text = fold(message)
    for pattern, plain in lexicon("questions")["rewordings"].items():
        text = re.sub(pattern, plain, text)
    return text


class Parser:
    """Reads messages on one day, with the names that the asker may see, after one question."""

    def __init__(self, today: date, directory: Directory, context: Context | None = None) -> None:
        self._directory, self._chooser = directory, Chooser(today, directory)
        self.cover, self._context = self._chooser.cover, context or Context()

    def parse(self, text: str) -> Question:
        """`text` is `plain_text`. A follow-up changes the earlier question."""
        try:
            return self._parse(text, self._context.question)
        except ValidationError:  # it says more than a query may hold, so it is asked back
            return Question(kind="other")

    def _parse(self, text: str, earlier: Question | None) -> Question:
        decides = SAID["decides"].search(text) and not SAID["asks_only"].search(text)
        if (is_a_task := SAID["runs_task"].search(text)) or decides or SAID["orders"].search(text):
            return Question(kind="run_task" if is_a_task else "decide")
        for pattern, with_name in lexicon("questions")["own_acts"].items():
            if re.search(pattern, text) and (me := self._directory.circle.me) and me.name:
                text = re.sub(pattern, with_name.format(fold(me.name).replace("\\", "")), text)
        marks, unknown = self.cover(plain := SAID["why"].sub(lambda why: " " * len(why[0]), text))
        slots, why = {mark.slot for mark in marks} - {FILLER}, SAID["why"].search(text)
        numbers = tuple(dict.fromkeys(mark.value for mark in marks if mark.slot == "document"))
        found = self._context.found if self._is_of_found(plain) else None
        if (numbers := numbers or (found.documents if found else ())) and "except" not in slots:
            return _about_documents(plain, numbers, self._chooser)
        if why and earlier and earlier.documents and "name" not in slots:
            return earlier.but(kind="explain")
        said = slots - {"follow_up", "whose", "noun", "join"}
        is_a_detail = said - {"total"} and said <= _DETAILS and not unknown
        is_short = SAID["elliptic"].search(text) and said <= {*_DETAILS, "hint", "measure"}
        if earlier and earlier.kind == "policy" and (is_a_detail or is_short):  # 那成都呢
            return earlier
        if not unknown and said - {"period", "we", "total", "which"} == {"overview"}:
            periods = tuple(mark.value for mark in marks if mark.slot == "period")
            return Question(kind="overview", queries=(Query(dataset="claims", periods=periods),))
        question = self._about_figures(plain, found or earlier)
        if why and question.queries[0].topic.view:
            return question.but(kind="explain")
        if _is_of_policy(text, question):
            is_more = earlier and earlier.kind == "policy" and SAID["follows_up"].search(text)
            return earlier if earlier and is_more else Question(kind="policy")
        if why and not {"status", "unpaid"} & {f.field for f in question.queries[0].filters}:
            return question.but(not_understood=(why[0], *question.not_understood))
        return question

    def _is_of_found(self, text: str) -> bool:
        """Whether it asks on about the last answer's document or top ones."""
        found, last = self._context.found, self._context.question
        if not (found and last) or self.cover(text)[1]:
            return False
        reading = self._chooser.best(text, next(iter(last.queries), None))[0]
        is_elsewhere = found.queries and reading.query.dataset != last.queries[0].dataset
        if is_elsewhere or any(reading.clause.names(*query.group_by) for query in last.queries):
            return False
        return bool(reading.clause.decide("of_found", one_document=found.documents))

    def _about_figures(self, text: str, earlier: Question | None) -> Question:
        context = earlier.queries if earlier and earlier.kind in ("query", "explain") else ()
        if context and context[-1].values_of("entity") and SAID["elliptic"].search(text):
            cities = [m for m in self.cover(text)[0] if m.slot == "name" and m.value[0] == "city"]
            for city in cities[:1] if not context[-1].values_of("city") else ():  # 那深圳呢
                text = f"{text[: city.end]}公司{text[city.end :]}"
        first, *later = _clauses(text)
        readings = self._first(first, context)
        kind = "query" if readings[0].evidence else "other"
        for clause in later:
            readings = [*readings[:-1], *self._following(clause, readings[-1])]
        queries = list(dict.fromkeys(reading.query for reading in readings))
        unread = [words for reading in readings for words in reading.unread]
        unread += later[-1:] if len(queries) > 4 else []
        if len(queries) == 1:
            (only,) = queries
            queries = [*_apart(only), *_still_open(text, only), *_wider(only)]
        known = [text[m.start : m.end] for m in self.cover(text)[0] if m.slot != FILLER]
        parts = tuple(dict.fromkeys(next((w for w in known if part in w), part) for part in unread))
        instead = tuple(text.replace(r.clause.text, one) for r in readings for one in r.instead)
        question = Question(kind=kind, queries=tuple(queries[:4]), not_understood=parts)
        return question.but(instead=instead)

    def _first(self, text: str, context: tuple[Query, ...]) -> list[Reading]:
        alone = self._chooser.best(text, None)
        evidence = 0 if context and self._leans_on(context[-1], alone[0]) else alone[0].evidence
        pointing = SAID["pointing"].search(text)
        is_whole = "<哪些…|which…|who(_…)?>|<PERSON>.*<STATE> & /哪些|which|who\\b|多少|几|how m/"
        stands_alone = evidence >= 1 or (evidence and alone[0].clause.fits(is_whole))
        follows = pointing or SAID["follows_up"].search(text) or self._is_of_found(text)
        if context and (follows or not stands_alone):
            followed = context[-1:] if evidence >= 1 else context[:2]
            return [reading for query in followed for reading in self._chooser.best(text, query)]
        is_clear = alone[0].query.group_by or alone[0].clause.fits("<SUBJECT> <,>.*<FOLLOW_UP>")
        if (pointing := pointing or SAID["pronoun"].match(text)) and not is_clear:
            alone[0].unread.append(pointing[0])
        is_bare = evidence < 2 and not (alone[0].clause.has("name", "period", "whose", "we"))
        if self._context.was_unanswered and (follows or is_bare):
            alone[0].evidence = 0
        return alone

    def _leans_on(self, earlier: Query, alone: Reading) -> bool:
        """After 销售部11月报销多少, 谁报得最多 has no scope of its own, and so keeps that one."""
        query, chosen = alone.query, {one.field for one in earlier.filters if one.values}
        own = {one.field for one in query.filters if one.values} - {"status", "kind"}
        widens = {*query.group_by, *query.columns, *query.top_of_each} & chosen
        if own or widens or query.periods or query.whose or alone.clause.says("starts_anew"):
            return False
        following = self._chooser.best(alone.clause.text, earlier)[0].query
        is_alike = following.topic is earlier.topic or "party" in chosen & query.topic.parts.keys()
        return alone.evidence < 2 or (is_alike and not earlier.limit)

    def _following(self, text: str, first: Reading) -> list[Reading]:
        """A later clause of the message, with the one before it unless it takes that one in."""
        readings, one = self._chooser.best(text, first.query), first.query
        other = readings[0].query
        chosen = [{f for f in q.filters if f.field != "open"} for q in (one, other)]
        is_same = (one.dataset, chosen[0], one.periods) == (other.dataset, chosen[1], other.periods)
        if one.limit and not is_same:  # it may be about what the first one will find
            readings[0].unread.append(text.strip())
        if is_same and one.bounds == other.bounds and one.order == other.order:
            kept = other if other.group_by == one.group_by else None if other.group_by else one
            if kept:
                measures = tuple(dict.fromkeys(one.measures + other.measures))
                first.query = kept.but(whether=one.whether, measures=measures)
                first.unread += readings[0].unread
                return [first]
        return [first, in_turn(first, readings[0]), *readings[1:]]


def _is_of_policy(text: str, as_figures: Question) -> bool:
    """What can be read in full as a question of the ledgers nearly always is one."""
    if (is_sure := bool(SAID["surely_policy"].search(text))) or not SAID["of_policy"].search(text):
        return is_sure
    if as_figures.kind == "other" or as_figures.not_understood:
        return not (as_figures.instead or SAID["broke_policy"].search(text))
    query = as_figures.queries[0]  # but 北京住宿每晚多少钱 asks what is allowed
    is_of_rows = bool(query.periods or SAID["of_the_past"].search(text))
    if not any((one.measure, one.op) == ("nights", "=") for one in query.bounds):  # 三晚最多多少
        is_narrowed = query.group_by or query.whose or query.values_of("person")
        is_of_rows = is_of_rows or bool(is_narrowed or (query.as_list and not query.order))
    has_price = any(one.per for one in query.figures) or any(b.op == "=" for b in query.bounds)
    return has_price and bool(query.topic.view or not is_of_rows)


def _about_documents(text: str, numbers: tuple[str, ...], chooser: Chooser) -> Question:
    """The answer is all that is known of them, which settles any known word but those of others."""
    marks, unknown = chooser.cover(text)
    unclear = [text[m.start : m.end] for m in marks if m.slot in ("bound", "rank", "unclear")]
    unclear += SAID["beyond_it"].findall(text)
    is_yes_or_no = SAID["whether"].search(text) and not SAID["asks_what"].search(text)
    is_plain = is_yes_or_no and not any(mark.slot in ("not", "compare", "period") for mark in marks)
    asked = (_asked_of(topic, text, chooser.marks(text)) for topic in topics().values() if is_plain)
    queries = tuple(query for query in asked if len(query.asks) == 1)[:4]
    is_of_findings = any(mark.slot == "subject" for mark in chooser.marks(text)["findings"])
    if is_of_findings or SAID["of_trouble"].search(text):
        return Question(kind="explain", documents=numbers, queries=queries)
    return Question(documents=numbers, queries=queries, not_understood=(*unknown, *unclear))


def _asked_of(topic: Topic, text: str, found: Found) -> Query:
    """What "has it been paid?" asks of a document of this topic."""
    own = cover(text, found[topic.name])[0]
    spans = {(mark.start, mark.end) for mark in own}
    meant = [mark for mark in found[topic.name] if (mark.start, mark.end) in spans]
    states = [m.value[1] for m in meant if m.slot == "name" and m.value[0] == "status"]
    asks = set(map(reached, states))
    asks |= {Filter(field=m.value, op="is") for m in meant if m.value in _YES_OR_NO}
    if "settled" in topic.subsets and not asks and SAID["is_paid"].search(text):
        asks.add(Filter(field="settled", op="is"))
    return Query(dataset=topic.name, asks=tuple(asks))


def _apart(query: Query) -> list[Query]:
    """Invoices received and invoices issued, if the question does not say which."""
    name, chosen = query.topic.apart, {one.field for one in query.filters}
    if not name or {name, "party", *query.topic.subsets} & {*chosen, *query.group_by}:
        return [query]
    sides = [Filter(field=name, values=(value,)) for value in query.topic.attributes[name].values]
    return [query.but(filters=(*query.filters, side)) for side in sides[:: -1 if query.date else 1]]


def _wider(query: Query) -> list[Query]:
    """Some count meals in 差旅费, and some do not; and a memo need not say which tax was paid."""
    kinds, unsought = query.values_of("category"), [f for f in query.filters if f.field != "memo"]
    if {"lodging", "差旅费"} <= set(kinds) and "meal" not in kinds:
        meals = Filter(field="category", values=("meal",))
        return [query.but(filters=combined([*query.filters, meals]))]
    is_one_tax = query.values_of("kind") == ["tax"] and len(unsought) < len(query.filters)
    return [query.but(filters=tuple(unsought))] if is_one_tax else []


def _still_open(text: str, query: Query) -> list[Query]:
    """ "Have we paid X?" also wants to know what is left to pay."""
    among = getattr(query.topic.parts.get("party"), "among", "")
    party = tuple(one for one in query.filters if one.field != "kind")
    is_narrowed = query.periods or query.bounds or query.having or SAID["ever"].search(text)
    is_plain = query.whether and len(party) == 1 and query.values_of("party") and not is_narrowed
    return [Query(dataset=among, filters=party)] if among and is_plain else []


def _clauses(text: str) -> list[str]:
    """Each holds one question. A part that asks nothing belongs to its neighbour."""
    clauses = [""]
    for part in filter(None, SAID["between_clauses"].split(text)):
        if SAID["asking"].search(part) and SAID["asking"].search(clauses[-1]):
            clauses.append(part)
        else:
            clauses[-1] += f",{part}" if clauses[-1] else part
    return clauses if len(clauses) > 1 else [text]
