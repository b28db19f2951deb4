"""Which rows a clause is about: its names, negations and states."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

from xfin_pipeline.agents.user_agent.parsing.clause import Clause, is_broad
from xfin_pipeline.agents.user_agent.parsing.marks import SAID, TOPICAL
from xfin_pipeline.agents.user_agent.query import Filter
from xfin_pipeline.catalog.columns import DROPPED
from xfin_pipeline.text.marks import Mark

_CONDITIONS = ("name", "subset", "search", "document")
_SIDES = (*TOPICAL, "subset", "name")


def choose_names(clause: Clause) -> None:
    """A name may be an employee's and an approver's, or an entity's and a customer's."""
    for _start, same in groupby(clause.find("name"), lambda mark: mark.start):
        first, *others = marks = list(same)
        if others:
            after = None if clause.fits("<@><的|s>", first) else clause.after(first, "noun")
            nouns = [noun.value for noun in (clause.before(first, "noun"), after) if noun]
            ranked = [*nouns, clause.decide("company", first), "entity", *clause.attributes]
            chosen = next(field for field in ranked if field in [m.value[0] for m in marks])
            clause.marks = [m for m in clause.marks if m not in marks or m.value[0] == chosen]


def read_negations(clause: Clause) -> None:
    for mark in clause.find("except", "next", "previous"):
        step = clause.after if mark.value == "next" else clause.before
        run: list[Mark] = []
        near = step(mark, *_CONDITIONS)
        while near and (not run or _field(near) == _field(run[0])):
            run.append(near)
            near = step(step(near, "join") or near, *_CONDITIONS)
        clause.denied.update(m for m in clause.marks if m.start in [one.start for one in run])
        if run:
            the_rest = [*clause.find("except", "rest"), *clause.find("whose", "everyone")]
            clause.used.update([mark, *the_rest])
    for mark in clause.find("not"):
        how, near = clause.decide("negation", mark), clause.after(mark, "bound", *_CONDITIONS)
        if how == "next" and near:
            clause.denied.update(m for m in clause.marks if m.start == near.start)
        elif how == "blank" and (noun := clause.after(mark, "noun")):
            clause.filters[noun] = Filter(field=noun.value, op="blank")
        elif how == "unpaid":
            clause.filters[mark] = Filter(field=clause.topic.denied, op="is")
        clause.fields |= {"has_none": True} if how == "none" else {}
        clause.used.update([mark] if how else [])


def read_whose(clause: Clause) -> None:
    said: dict[str, Mark] = {}
    for mark in [m for m in clause.find("whose") if m not in clause.used]:
        clause.used.add(mark)
        owner = clause.fits("<PERSON><的|s>?<@ WHOSE:MY_TEAM>", mark) and clause.before(
            mark, "name"
        )
        is_of_manager = SAID["own_manager"].match(clause.words(mark))
        if owner:
            clause.filters[owner] = Filter(field="person", op="reports_to", values=owner.value[1])
        elif mark.value == "another" or (is_of_manager and clause.topic.denied):
            said["everyone"] = mark  # refused, or else asked about
            clause.doubt(mark)
        elif mark.value == "my_desk":  # what waits for an approver, or an employee's own
            said["my_team" if mark in clause.deciders else "mine"] = mark
        elif not clause.fits("<DEPARTMENT> <@ WHOSE:MY_TEAM>|<PERSON> <@ 自己|本人>", mark):
            said[mark.value] = mark
    if {"mine", "my_team"} <= said.keys():
        clause.used.update(filter(None, [but := clause.before(said["mine"], "except")]))
        if not but and (clause.take("including") or clause.fits("<WHOSE> <JOIN>")):
            said = {"my_team_and_me": said["mine"]}
    if clause.find("we", "company") and not (said or clause.has("name") or clause.says("to_me")):
        said["everyone"] = clause.find("we")[0]
    needs = {"my_team": "person", "my_team_and_me": "person", "my_department": "department"}
    needs |= {"everyone": "", "mine": ""}
    whose = next((one for one in needs if one in said), None)
    if whose and (needs[whose] or "person") in clause.attributes:
        clause.fields["whose"] = whose
    elif whose and needs[whose]:  # but "my payments" are the company's
        clause.doubt(said[whose])


def read_filters(clause: Clause) -> None:
    kinds = [mark for mark in clause.names("category") if mark not in clause.denied]
    is_narrowed = not (all(map(is_broad, kinds)) or clause.has("share"))
    for mark in (mark for mark in clause.marks if mark not in clause.filters):
        is_denied = mark in clause.denied
        if mark in kinds and is_narrowed and is_broad(mark):
            clause.used.add(mark)
        elif mark.slot == "name":
            (field, values), op = mark.value, "not_in" if is_denied else "in"
            clause.filters[mark] = Filter(field=field, op=op, values=values)
        elif mark.slot == "subset":
            clause.filters[mark] = Filter(field=mark.value, op="is_not" if is_denied else "is")
        elif mark.slot == "search" and (prose := clause.topic.prose):
            op = "lacks" if is_denied else "contains"
            clause.filters[mark] = Filter(field=prose, op=op, values=(mark.value,))
            clause.asked.pop(prose, None)
        elif mark.slot == "document" and is_denied and "document" in clause.attributes:
            clause.filters[mark] = Filter(field="document", op="not_in", values=(mark.value,))
    for word in clause.find("including"):  # "including rejected ones"
        added = [m for m in clause.names("status") if m.start >= word.end]
        if (added := [m for m in added if m.value[1][0] in DROPPED]) and not clause.denied:
            rest = tuple(set(DROPPED) - {mark.value[1][0] for mark in added})
            clause.filters |= dict.fromkeys([word, *added], Filter(field="status", op="any"))
            if rest:
                clause.filters[word] = Filter(field="status", op="not_in", values=rest)
    clause.used.update(clause.filters, clause.find("sought") * clause.has("search", "noun"))
    clause.fields["measures"] = tuple(dict.fromkeys(m.value for m in clause.take("measure")))
    _settle_subsets(clause)


def _settle_subsets(clause: Clause) -> None:
    subsets = clause.topic.subsets
    stated = {mark: subsets[one.field] for mark, one in clause.filters.items() if one.op == "is"}
    of_one = {subset: mark for mark, subset in stated.items() if subset.of}
    if len({subset.of for subset in of_one}) < len(of_one):  # they cannot both hold
        clause.doubt(list(of_one.values())[-1])
    is_specific = len(set(stated.values())) > 1 or clause.has("day", "measure", "not")
    is_specific |= clause.says("龄|age?ing|days")
    is_of_members = "party" in clause.asked and not clause.says("发票|单|invoice|bill|document")
    for mark, subset in stated.items():
        if subset.sql == "true" and (is_specific or clause.earlier):
            del clause.filters[mark]  # "overdue invoices" are not also the settled ones
        elif subset.opposite and is_of_members:  # who has paid up has nothing open
            clause.filters[mark] = Filter(field=subset.opposite, op="is")
            clause.fields["has_none"] = not clause.fields.get("has_none")
        elif subset.opposite and clause.says("whether") and not clause.says("says_any"):
            clause.filters[mark] = Filter(field=subset.opposite, op="is")
            clause.fields["whether"] = "none"


def reached(statuses: tuple[str, ...]) -> Filter:
    """A claim that was paid was approved too."""
    return Filter(field="status", values=(*statuses, *["paid"] * (statuses == ("approved",))))


def read_whether(clause: Clause) -> None:
    fields, filters = clause.fields, clause.filters
    states = [mark for mark in filters if clause.fits("<@ STATE !DENIED>", mark)]
    if len(states) == 1 and filters[states[0]].op == "in" and clause.says("was_approved"):
        filters[states[0]] = reached(filters[states[0]].values)
    how = clause.decide("yes_or_no")
    if how == "waiting":
        filters[states[-1]] = Filter(field=clause.topic.denied, op="is")
    elif how == "status":
        asked = [m for m in states if m == states[-1] or clause.after(m, "join", "compare")]
        asks, either = [filters.pop(mark) for mark in asked], clause.find("compare", "yes")
        is_one = len(asks) == 1 and asks[0].values and not either
        fields |= {"as_list": True, "asks": (reached(asks[0].values),) if is_one else ()}
        clause.used.update(either)
    elif how == "flag":
        fields["asks"] = tuple(filters.pop(m) for m in clause.find("subset")[-1:] if m in filters)
    elif how == "everyone":  # whether nobody has not
        clause.asked, clause.split = {"person": clause.marks[0]}, {}
        fields |= {"has_none": True, "whether": "none"}
    elif how == "denial":
        clause.used.update(m for m in clause.find("not") if clause.after(m, *_SIDES))
    elif how:
        fields.setdefault("whether", "any")


def check_joins(clause: Clause) -> None:
    """Filters hold together, so "A or B" of two kinds, or "A's x and B's y", cannot be said."""
    for join in clause.find("join"):
        one, other = clause.before(join, *_SIDES), clause.after(join, *_SIDES)
        if one and other and not clause.text[one.end : join.start].strip(" ,的"):
            own = ([m for m in clause.marks if m.start == side.start] for side in (one, other))
            fields = {next(filter(None, map(_field, marks)), None) for marks in own}
            is_a_state = "status" in fields and clause.words(join) in ("and", "和")
            if fields <= {None, "subset"} or None in fields or (len(fields) > 1 and not is_a_state):
                clause.doubt(one, other)
    varied = [] if clause.has("share") else clause.names(*clause.alternatives())
    varied += clause.find("period") if len(clause.fields["periods"]) > 1 else []
    varied.sort(key=lambda mark: mark.start)
    runs = [field for field, _marks in groupby(map(_field, varied))]
    if len(runs) > len(set(runs)):
        clause.doubt(varied[0], varied[-1])


def _field(mark: Mark) -> str | None:
    is_named = mark.slot in (*_CONDITIONS, "period")
    return mark.value[0] if mark.slot == "name" else mark.slot if is_named else None


def combined(filters: Iterable[Filter]) -> tuple[Filter, ...]:
    """One filter for each field and operator, with all of its values."""
    values: dict[tuple[str, Any], dict[str, None]] = {}
    for one in filters:
        values.setdefault((one.field, one.op), {}).update(dict.fromkeys(one.values))
    return tuple(Filter(field=f, op=op, values=tuple(some)) for (f, op), some in values.items())
