"""What form a clause's answer takes: groups, a list, a ranking, a comparison or a share."""

import re
from datetime import date

from xfin_pipeline.agents.user_agent.parsing.clause import Clause
from xfin_pipeline.agents.user_agent.parsing.conditions import combined
from xfin_pipeline.agents.user_agent.parsing.marks import SAID
from xfin_pipeline.agents.user_agent.query import CALENDAR_UNITS, Filter, Order
from xfin_pipeline.catalog.columns import DROPPED
from xfin_pipeline.text.marks import Mark
from xfin_pipeline.text.periods import Period, a_year_from, preceding, whole

_A_FEW = 5
_ASCENDING = {"smallest", "earliest", "next", "sorted_up", "sorted_early"}


def read_nouns(clause: Clause) -> None:
    """Tell 各部门 from 哪个部门, and both from "the Sales department"."""
    clause.split |= {mark.value: mark for mark in clause.take("group")}
    for mark in clause.find("noun"):
        field = _who(clause) if mark.value == "who" else mark.value
        names = filter(None, (clause.before(mark, "name"), clause.after(mark, "name")))
        is_named, are_named = field in [name.value[0] for name in names], clause.alternatives()
        role = clause.decide("noun", mark, named=is_named, several_named=field in are_named)
        if field and role:
            clause.used.add(mark)
            {"split": clause.split, "asked": clause.asked}.get(role, {})[field] = mark
            if clause.fits("<COUNT|…多少> <@>|<@ COUNT|(多少|几)…>", mark):
                clause.fields["count_of"] = field if field in clause.asked else None
    if clause.find("noun", "who") and clause.asked.keys() & {"manager", "approver"}:
        clause.asked.pop("person", None)  # 我的上级是谁


def _who(clause: Clause) -> str | None:
    """One of those that are named, or else an employee, or else a counterparty."""
    fitting = [*clause.alternatives(), "person", "party"]
    return next((field for field in fitting if field in clause.attributes), None)


def read_average(clause: Clause) -> None:
    """平均每月 is one figure, but 各部门平均 has one for each."""
    for mark in clause.find("average"):
        per = "document" if mark.value == "yes" else mark.value
        rates = [field for field, noun in clause.split.items() if clause.decide("rate", noun)]
        if per == "document" and rates:
            del clause.split[per := rates[-1]]
        is_flow = not clause.is_balance or clause.has("day")
        if per in ("document", *clause.attributes, *(CALENDAR_UNITS if is_flow else ())):
            clause.used.add(mark)
            if not any(clause.measures[name].per for name in clause.fields["measures"]):
                clause.fields["average_per"] = per  # a price is an average already


def read_groups(clause: Clause) -> None:
    """Whether the rows are groups or documents, and how they are ranked."""
    fields, leads = clause.fields, clause.take("rank", "top", "bottom")
    clause.take("list", "when", "progress", "which")
    members = [*clause.asked] or (clause.alternatives() if clause.has("which") else [])
    if len(fields["periods"]) > 1:  # 2月和3月哪个月多
        members = [field for field in members if field not in CALENDAR_UNITS]
    is_of_staff = clause.names("department", "grade") or fields.get("whose") == "my_team"
    if leads and not members and (unnamed := clause.decide("unnamed", of_staff=is_of_staff)):
        members = list(filter(None, [_who(clause) if unnamed == "who" else unnamed]))
    columns = [clause.attributes[name] for name in members if name in clause.attributes]
    facts = {
        "members": members,
        "of_people": members == ["person"],
        "of_each_document": any(one.holds != "names" or one.name == "status" for one in columns),
    }
    lead = leads[0] if leads else None
    if of_documents := clause.decide("ranked" if lead else "listed", lead, **facts):
        fields |= {"as_list": True, "columns": tuple(one.name for one in columns)}
        members = []
    if any(map(fields.get, ("as_list", "has_none", "whether"))) or clause.has("bound", "average"):
        clause.take("single")
    has_sides = clause.alternatives() or len(fields["periods"]) > 1
    is_of_each = clause.fits("<EACH> & !<SPLIT|ASKED|AVERAGE> & !lists_others")
    if is_of_staff and is_of_each and not has_sides:
        clause.split["person"] = clause.find("each")[-1]  # 销售部各报多少
    if fields.get("has_none"):
        fields |= {"group_by": tuple(clause.asked), "as_list": False}
        fields["whether"] = fields.get("whether") if clause.says("all_of_them") else None
        return
    members = [m for m in members if not (clause.split and m == fields.get("count_of"))]
    is_added = leads or members or clause.has("bound", "share") or clause.says("added_up")
    is_apart = not (fields.get("as_list") or (is_added and (clause.split or members)))
    groups = dict.fromkeys([*clause.split, *members, *(clause.alternatives() if is_apart else ())])
    fields["group_by"] = () if of_documents else tuple(groups)
    for number in clause.find("number") if not leads else ():  # 宏图和锐驰两家
        is_a_tally = len(clause.names(*clause.alternatives())) == number.value
        if is_a_tally or clause.decide("known_number", number):
            clause.used.add(number)
    if leads:
        _rank(clause, leads[0])
    if fields.get("limit") and (of_documents or members):
        named = clause.alternatives() if clause.says("各|分别|each") else []
        fields["top_of_each"] = tuple(clause.split or named)


def _rank(clause: Clause, lead: Mark) -> None:
    kinds = {mark.value for mark in clause.find("rank")}
    kinds -= {"sorted"} if len(kinds) > 1 or clause.has("top", "bottom") else set()
    kinds = {"sorted"} if kinds == {"largest", "smallest"} else kinds
    kind = min(kinds, default="smallest" if clause.has("bottom") else "")
    by = _ranked_by(clause, lead)
    is_unranked = by in ("count", "average") and clause.fields.get("as_list")
    if not by or is_unranked or len(kinds) > 1 or (kind == "next" and not clause.fields["periods"]):
        clause.doubt(lead)
        return
    stated = [mark.value for mark in clause.take("top", "bottom", "number")]
    usual = None if "sorted" in kind else _A_FEW if clause.decide("several", lead) else 1
    clause.fields |= {"order": Order(by=by, descending=kind not in _ASCENDING)}
    clause.fields |= {"limit": next(iter(stated), usual)}
    clause.fields["only_last"] = clause.fits("<TOP|BOTTOM …第…|second|third|fourth|fifth>")


def _ranked_by(clause: Clause, lead: Mark) -> str:
    how = clause.decide("ranked_by", lead)
    if how in ("", "date", "count", "average"):
        return how
    # In 最大的一笔逾期几天, the days are only shown.
    is_shown_only = clause.fits("<@ !最贵|最便宜><的>", lead)
    named = [m.value for m in clause.find("measure") if not (is_shown_only and m.start > lead.end)]
    named = [] if how == "amount" and clause.fits("<MEASURE><on|of|for> <@>", lead) else named
    named += clause.earlier.measures if clause.earlier else ()
    named += [n for n, one in clause.measures.items() if how == ("price" if one.per else one.unit)]
    return next(iter(named), how if how == "amount" else "")


def read_comparison(clause: Clause, *, is_paired: bool) -> None:
    """`is_paired` if another clause is the other side."""
    marks = [mark for mark in clause.find("compare") if mark not in clause.used]
    how, fields = {mark.value for mark in marks}, clause.fields
    if not marks:
        return
    periods, groups, order = fields["periods"], fields["group_by"], fields.get("order")
    earlier = clause.earlier.periods if clause.earlier else ()
    with_me = fields.get("whose") == "mine" and clause.names("person")
    has_sides = bool(is_paired or clause.alternatives() or with_me)
    # 对比各部门, or how it changed month by month.
    is_of_groups = how == {"yes"} and clause.says("对比|比较|compar") and not clause.names(*groups)
    has_sides |= bool(groups and not order and (is_of_groups or {*groups} & {*CALENDAR_UNITS}))
    if how & {"previous", "last_year"}:
        (period, *_others) = periods or earlier or [whole("month", clause.today)]
        is_yearly = "last_year" in how
        before = a_year_from(period, -1, clause.today) if is_yearly else preceding(period)
        periods = (period, before)
    elif len(periods) == 1:
        mark = (*clause.find("period"), *marks)[0]
        is_other_side = clause.fits("<…[比和与跟]|(…_)?(than|with|to|vs|on|against)><@>", mark)
        if not has_sides and re.search(r"到|至|\b(?:to|and)\b", clause.words(mark)):
            return  # its two ends may be what is compared
        if is_other_side and not is_paired:
            periods = _both_sides(periods[0], clause.today, earlier)
        elif not (has_sides or clause.names(*groups) or clause.decide("compared")):
            periods = (periods[0], earlier[0] if earlier else preceding(periods[0]))
    if len(periods) == 2 and order:
        if not groups or order.by != "amount":
            return
        fields["order"] = Order(by="change", descending=order.descending != ("down" in how))
    is_which = how < {"up", "down"} and clause.fits("<WHICH> <ASKED>|<ASKED …(哪|谁|which|who)…>")
    if is_which and not (has_sides or len(periods) == 2):
        clause.used.update(marks)  # "which entity has more?" is answered by all of them, in order
    if has_sides or len(periods) == 2:
        clause.used.update(marks)
        fields |= {"periods": periods, "compare": True, "as_list": False}


def _both_sides(period: Period, today: date, earlier: tuple[Period, ...]) -> tuple[Period, Period]:
    """比上个月多多少: the other side is what was asked before, or the period that runs now."""
    if earlier and earlier[0] != period:
        return earlier[0], period
    for unit in CALENDAR_UNITS:
        if period == whole(unit, today, -1):
            return whole(unit, today), period
    is_a_day = period.start == period.end < today
    return (whole("day", today), period) if is_a_day else (period, preceding(period))


def read_share(clause: Clause) -> None:
    """The whole is what follows 占 or "share of". The other filters make the part."""
    groups = clause.fields["group_by"]
    if not clause.has("share") or clause.fields.get("has_none"):
        return
    if groups and not clause.names(*groups):
        clause.fields["with_share"] = bool(clause.take("share"))
        return
    found = SAID["of_the_whole"].search(clause.text)
    first, last = found.span(found.lastindex or 0) if found else (0, 0)
    named = [mark for mark in clause.filters if clause.fits("<@ SUBSET TOPICAL !DENIED>", mark)]
    whole_of = {one for m, one in clause.filters.items() if first <= m.start < last or m in named}
    part = combined(one for one in clause.filters.values() if one not in whole_of)
    if len(part) == 1 or (found and whole_of if part else clause.fields.get("bounds")):
        clause.take("share")
        narrowed = {one for one in whole_of if one.field in [p.field for p in part]}
        clause.filters = {mark: f for mark, f in clause.filters.items() if f not in narrowed}
        lifted = [Filter(field="status", op="any") for one in part if {*one.values} & {*DROPPED}]
        ordered = sorted(whole_of, key=lambda one: (one.field, one.values))
        clause.fields |= {"share_of": combined([*ordered, *lifted]), "as_list": False}
