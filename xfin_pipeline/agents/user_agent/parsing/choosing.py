"""Which topic a clause is about: each one reads it, and the one that fits best is meant."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from itertools import chain, pairwise
from typing import Any

from xfin_pipeline.agents.user_agent.directory import Directory
from xfin_pipeline.agents.user_agent.parsing import conditions, ranges, shape
from xfin_pipeline.agents.user_agent.parsing.clause import Clause
from xfin_pipeline.agents.user_agent.parsing.marks import ANY_TOPIC, SAID, TOPICAL, find_all
from xfin_pipeline.agents.user_agent.query import PERSONAL, Filter, Query
from xfin_pipeline.catalog.topics import Topic, topics
from xfin_pipeline.text.marks import FILLER, Mark, cover

_SURNAMES = set("张项于单向曾全元钱")
_WHO = {"person", "department"}
_SHAPE = {"group_by", "as_list", "columns", "order", "limit", "top_of_each", "having", "has_none"}
_SHAPE |= {"by_line", "only_last"}
_ONE_OFF = {"dataset", "whether", "asks", "share_of", "with_share", "count_of"}
_MOST_PHRASES = 80  # in a clause; rules over more would be slow


@dataclass(eq=False)
class Reading:
    query: Query
    unread: list[str]
    evidence: float  # that the clause is about this topic: 1 for a hint, 2 for its name
    clause: Clause
    knows_parties: bool  # those that are named are in this topic, if any
    splits: int  # the phrases of other topics that it skips, or reads in pieces: 提交 as 提 and 交
    instead: list[str] = field(default_factory=list)  # plainer clauses that it may have meant

    @property
    def misfit(self) -> tuple[float, ...]:
        """The reading with the least is meant. A topic that is named may split a phrase."""
        return len(self.unread), self.splits * (self.evidence < 2), -self.evidence, self.splits


class Chooser:
    """Reads clauses on one day, with the names that the asker may see."""

    def __init__(self, today: date, directory: Directory) -> None:
        self._today, self._directory = today, directory
        self.marks = cache(lambda text: find_all(text, today, directory.find_names(text)))
        # A text's marks in any topic, and the words that no topic knows.
        self.cover = cache(lambda text: cover(text, chain(*self.marks(text).values())))

    def best(self, text: str, earlier: Query | None, *, paired: bool = False) -> list[Reading]:
        """The best reading; or two, for 应收和应付 or for what fits two topics alike."""
        said = {name for name, own in self.marks(text).items() for m in own if m.slot == "subject"}
        said |= {earlier.dataset} if earlier else set()
        possible = [t for name, t in topics().items() if name in said or not t.only_by_name]
        readings = [self._read(text, topic, earlier, paired=paired) for topic in possible]
        fitting = [reading for reading in readings if reading.evidence] or readings
        best = min(fitting, key=lambda reading: reading.misfit)
        named = [reading for reading in fitting if reading.evidence >= 2]
        own = [one for one in named if one.query.whose == "mine" and one.clause.has("subject")]
        if best.unread and own and best.query.dataset in self._directory.hidden:
            best = min(own, key=lambda reading: reading.query.dataset in self._directory.hidden)
        elif best.unread and best.query.whose != "mine":  # what they may not see is refused
            hidden = [one for one in named if one.query.dataset in self._directory.hidden]
            best = max([best, *hidden], key=lambda reading: reading.evidence)
        elif named and best.clause.decide("only_a_measure"):
            best = max([best, *named], key=lambda reading: reading.evidence)
        rivals = [r for r in fitting if r is not best and r.evidence and not r.unread]
        rivals = [reading for reading in rivals if reading.splits <= best.splits]
        tied = [r for r in rivals if r.evidence == best.evidence and _are_both_meant(best, r)]
        chosen, is_hinted = [best, *tied[:1]], not earlier and best.evidence < 2
        is_hinted = is_hinted and not best.clause.names("kind", "party")
        if is_hinted and best.query.topic.flow and any(one.query.topic.denied for one in rivals):
            vague = best.clause.find("verb" if tied else "hint")  # 交 or 待付款 may be of a claim
            best.unread += map(best.clause.words, vague)
        if not best.knows_parties and any(rival.knows_parties for rival in rivals):
            best.unread += map(best.clause.words, best.clause.names("party"))  # a shop, or a payee
        for reading in chosen:  # only now, or a doubt would hand the clause to a worse topic
            for words, instead in reading.clause.doubts():
                reading.unread.append(words)
                reading.instead += instead
        for halves in self._halves(text) if not paired else ():
            one, other = (self.best(half, earlier, paired=True)[0] for half in halves)
            to_beat = 0 if best.unread else best.evidence
            if min(one.evidence, other.evidence) > to_beat and not one.unread + other.unread:
                return [one, in_turn(one, other)]
        return chosen

    def _read(self, text: str, topic: Topic, earlier: Query | None, *, paired: bool) -> Reading:
        found, is_same = self.marks(text), earlier is not None and earlier.topic is topic
        possible = [m for m in (*found[topic.name], *found[ANY_TOPIC]) if self._fits(m, topic)]
        chosen, unread = cover(text, possible)
        chosen, unread = ([], [text]) if len(chosen) > _MOST_PHRASES else (chosen, unread)
        filler = [mark for mark in chosen if mark.slot == FILLER]
        for mark in filler:  # the 张 of an unknown 张山 counts nothing
            if (surname := text[mark.start : mark.end]) in _SURNAMES:
                unread = [surname + w if text.startswith(w, mark.end) else w for w in unread]
        places = {(mark.start, mark.end, mark.doubt) for mark in chosen if mark.slot != FILLER}
        meant = dict.fromkeys(m for m in possible if (m.start, m.end, m.doubt) in places)
        marks = sorted((m for m in meant if m.slot != FILLER), key=lambda mark: mark.start)
        splits, needed = 0, ("subject", "subset", *["hint"] * topic.only_by_name)
        for other in self.cover(text)[0]:
            pieces = {m.start for m in chosen if m.start < other.end and other.start < m.end}
            # "Cash out" is not two idle words, and 对不上 no mere negation.
            is_lost = pieces.isdisjoint(m.start for m in marks if m.slot != "not")
            is_split = len(pieces) > 1 and other.slot in ("subject", "subset", "name", "day")
            splits += is_split or (is_lost and other.slot == "hint")
            words = text[other.start : other.end]
            if is_lost and other.slot in needed and words not in "".join(unread):
                unread.append(words)
        covered = {at for mark in chosen for at in range(mark.start, mark.end)}
        loose = (at for at, sign in enumerate(text) if sign in ",、-" and at not in covered)
        filler += [Mark(at, at + 1, FILLER) for at in loose]
        before, deciders = earlier if is_same else None, list(self._deciders(marks))
        clause = Clause(text, marks, filler, topic, self._today, before, deciders)
        _interpret(clause, is_paired=paired)
        lists = {topic.name, getattr(clause.attributes.get("party"), "among", "")}
        parties = [self._directory.topics_with(mark.value[1][0]) for mark in clause.names("party")]
        knows = all(lists & known_to for known_to in parties)
        evidence, unread = self._evidence(clause), unread + clause.unplaced
        evidence += 1.5 * bool(evidence and knows and parties)
        if topic.name in self._directory.hidden and not unread:  # what they may see is likelier
            evidence *= 0.2
        if clause.find("we", "yes") and "findings" in self._directory.hidden and topic.denied:
            clause.fields.setdefault("whose", "everyone")  # an employee's own claims are not "ours"
        stated = {name: v for name, v in clause.fields.items() if v or name == "share_of"}
        stated = _with_earlier(earlier, stated, clause) if earlier else stated
        query = Query(dataset=topic.name, **stated)
        # A mere hint does not change the subject, but a follow-up must change something.
        asks_again = clause.fits("<TOTAL|COUNT|LIST|WHICH> & !<VERB !SUBSET>")
        if earlier and (query != earlier or asks_again):
            is_its_side = evidence > 0 and topic.flow and topic.flow == earlier.topic.flow
            side = (1.2 if earlier.values_of("party") else 0.1) if is_its_side else 0
            is_twin = _are_twins(topic, earlier.topic)  # 那鼎盛钢材呢, of a supplier
            evidence += (1.55 if is_same else 0.2 * is_twin) * knows + side
        return Reading(query, unread, evidence, clause, knows, splits)

    def _fits(self, mark: Mark, topic: Topic) -> bool:
        if mark.slot != "name":
            return True
        attribute, values = mark.value
        if attribute == "party" and "description" in topic.parts:  # 会展 may be a word of one
            return topic.name in self._directory.topics_with(values[0])
        return attribute in topic.parts

    def _deciders(self, marks: list[Mark]) -> Iterator[Mark]:
        """Those who approve claims, where the clause could be about what they decide."""
        is_pending = ("status", ("pending",)) in [mark.value for mark in marks]
        has_state = any(mark.slot == "name" and mark.value[0] == "status" for mark in marks)
        for mark in marks:
            if mark.value == "my_desk" or (mark.value == "mine" and is_pending):
                yield from [mark] * bool(self._directory.circle.reports)
            elif has_state and mark.slot == "name" and mark.value[0] == "person":
                roles, (words,) = ("approver", "manager"), mark.value[1]
                yield from [mark] * any(self._directory.meanings(role, words) for role in roles)

    def _evidence(self, clause: Clause) -> float:
        topic, is_personal = clause.topic, clause.fields.get("whose") in PERSONAL
        fixed = [name for name, attribute in clause.attributes.items() if attribute.values]
        named = clause.names("person", "department", "category", *fixed)
        if not clause.measures and clause.fields.get("whether") and len(named) > 1:
            return 0.6  # "is she in Sales?" is of the staff list
        is_implied = clause.fits("<SUBSET|MEASURE|DAY|NOUN:(CATEGORY|CITY)|BOUND:DAY>")
        is_implied |= bool(topic.denied and (is_personal or clause.decide("of_claims")))
        is_implied = is_implied or any(clause.fits("<@ !NOUN>", mark) for mark in named)
        evidence = max(2 * clause.has("subject"), clause.has("hint"), 0.5 * bool(is_implied))
        if clause.fits("<SPLIT> & !<!SPLIT !EACH !FILLER !FOLLOW_UP !LIST>"):
            evidence = min(evidence, 0.5)  # "by person" only regroups what was asked before
        evidence = max(evidence, _fit_of_verbs(clause))
        if topic.only_by_name and clause.fits("<SUBSET> & <SUBJECT MEASURE> & !<SUBJECT !MEASURE>"):
            evidence = 1.9  # the tax on claims is not of the invoices that were claimed
        if not evidence or (topic.only_by_name and not (clause.has("subject") or clause.earlier)):
            return 0
        evidence += 0.3 * bool(clause.find("noun", "party")) + 2.2 * is_personal
        if clause.fields.get("has_none") and not clause.has("subset"):  # it has not paid at all
            evidence += clause.has("period") or clause.says(r"过|从[未没来]|never|any|nothing")
        return evidence if self._directory.has_rows(topic) else evidence * 0.9

    def _halves(self, text: str) -> Iterator[tuple[str, str]]:
        """ "Overdue receivables and payables" as "overdue receivables" and "overdue payables"."""
        own = chain(*(marks for topic, marks in self.marks(text).items() if topic != ANY_TOPIC))
        marks, runs = [m for m in own if m.slot in (*TOPICAL, "subset", "name")], list[list[Mark]]()
        for mark in cover(text, marks)[0]:
            if runs and text[runs[-1][-1].end : mark.start].strip() in ("", "的"):
                runs[-1].append(mark)
            else:
                runs.append([mark])
        subjects = {(mark.start, mark.end) for mark in marks if mark.slot == "subject"}
        for left, right in pairwise(runs):
            joint = SAID["joint"].fullmatch(text[left[-1].end : right[0].start].strip())
            if not joint or SAID["no_pair"].search(text[: right[0].start]):
                continue
            names = [[(m.start, m.end) in subjects for m in run] for run in (left, right)]
            if names[0][-1] or (any(names[0]) and not any(names[1])):  # the rest is of both
                left = left[-len(right) :]
            elif names[1][-1]:
                right = right[: len(left)]
            gap = " 比 " if joint["versus"] else " "
            first = text[: left[-1].end] + gap + text[right[-1].end :]
            yield first, text[: left[0].start] + gap + text[right[0].start :]


def in_turn(first: Reading, second: Reading) -> Reading:
    """The second of two parts. Unless it names its topic, that must go with the first one's."""
    one, two = first.query.topic, second.query.topic
    are_akin = one.flow and (one.flow == two.flow or _are_twins(one, two))
    if not (one is two or are_akin or second.clause.fits("<SUBJECT>|<NAME !STATE>")):
        second.unread.append(second.clause.text.strip())
    return second


def _are_twins(one: Topic, other: Topic) -> bool:
    """As receivables and payables are: what is asked of one can be asked of the other."""
    return one.attributes.keys() == other.attributes.keys()


def _are_both_meant(best: Reading, tied: Reading) -> bool:
    """Two sides of the books; claims and payments, for "what did we spend?"; or two totals."""
    one, two = best.query.topic, tied.query.topic
    if {one.flow, two.flow} == {"in", "out"}:
        return _are_twins(one, two)
    if one.view and not tied.query.as_list:  # what is at risk, or all that was claimed
        return best.clause.fits("<TOTAL|COUNT> & !<ASKED|SPLIT|RANK> & !+whether")
    is_alike = best.query.but(dataset=two.name) == tied.query
    return best.evidence == 1 and is_alike and bool(tied.query.amount)


def _interpret(clause: Clause, *, is_paired: bool) -> None:
    conditions.choose_names(clause)
    shape.read_nouns(clause)
    conditions.read_negations(clause)
    conditions.read_whose(clause)
    conditions.read_filters(clause)
    conditions.read_whether(clause)
    shape.read_average(clause)
    ranges.read_bounds(clause)
    ranges.read_periods(clause)
    shape.read_groups(clause)
    shape.read_comparison(clause, is_paired=is_paired)
    shape.read_share(clause)
    conditions.check_joins(clause)
    fields = clause.fields
    is_by_amount = fields.get("as_list") and getattr(fields.get("order"), "by", "") == "amount"
    of_a_kind = "<CATEGORY|SEARCH>|<SPLIT NOUN:CATEGORY> & +denied & !of_a_claim"
    fields["by_line"] = is_by_amount and clause.fits(of_a_kind)
    fields["filters"] = conditions.combined(clause.filters.values())
    if clause.measures and not (fields["group_by"] or clause.has("rank", "top", "bound")):
        fields["converted"] = bool(clause.take("convert"))


def _fit_of_verbs(clause: Clause) -> float:
    """ "We owe" cannot be receivables, and "who owes" probably is."""
    fit = 0.0
    for verb in clause.find("verb"):
        doer = clause.decide("doer", verb)
        if doer and not any(m.start == verb.start for m in clause.find("verb", doer)):
            clause.doubt(verb)
        elif "person" not in clause.attributes:
            fit = max(fit, float(clause.decide("verb", verb, doer=doer, side=verb.value) or 0))
    return fit


def _is_state(topic: Topic, chosen: Filter) -> bool | None:
    """None for a filter that is neither on the status nor a subset."""
    subset = topic.subsets.get(chosen.field)
    return subset.of.endswith("status") if subset else chosen.field == "status" or None


def _with_earlier(earlier: Query, stated: dict[str, Any], clause: Clause) -> dict[str, Any]:
    """A follow-up changes the parts that it states, and keeps the rest."""
    kept = {name: value for name, value in earlier if value and name not in _ONE_OFF}
    filters, new = earlier.filters, stated.get("filters", ())
    if not _are_twins(earlier.topic, clause.topic):
        shared = {"whose"} if clause.is_balance or earlier.is_balance else {"whose", "periods"}
        kept = {name: value for name, value in kept.items() if name in shared}
        fitting = {"party", "entity", "currency", *_WHO}
        if earlier.topic.view or clause.topic.view:  # findings, and the rows that have them
            fitting = {*earlier.topic.parts} - {"status", "unpaid"}
        filters = tuple(one for one in filters if one.field in fitting & clause.topic.parts.keys())
    replaced = {one.field for one in new if one.op != "not_in"}
    replaced |= {"party", "kind"} if earlier.topic.flow != clause.topic.flow else set()
    if not clause.find("follow_up", "narrow"):
        if replaced & _WHO or "whose" in stated:  # 那研发部呢, after asking about a person
            replaced |= _WHO
            kept.pop("whose", None)
        # A state replaces a state, and another named condition its like: 超标的, then 付了的.
        sorts = {_is_state(clause.topic, one) for one in new if one.op != "is_not"} - {None}
        replaced |= {one.field for one in filters if _is_state(clause.topic, one) in sorts}
    reshaped = stated.keys() & _SHAPE - {"order", "limit", "having"}
    if earlier.limit and earlier.as_list and not clause.has("each", "rank"):  # 是谁报的
        stated["columns"], reshaped = stated.pop("group_by", ()), set()
        stated["columns"] = tuple(name for name in stated["columns"] if name in clause.attributes)
    if reshaped or clause.says("一共|总共|合计|总额|total|together"):
        kept = {name: value for name, value in kept.items() if name not in _SHAPE}
    if "category" in replaced:  # meals have no nights
        kept["measures"] = [m for m in kept.get("measures", ()) if m not in ("nights", "price")]
    if "periods" in stated:
        kept.pop("compare", None)
    filters = tuple(one for one in filters if one.field not in replaced)
    return kept | stated | {"filters": (*filters, *new)}
