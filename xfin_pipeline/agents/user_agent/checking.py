"""What every query passes before it is compiled, whoever wrote it: its parts, access and names.

The SQL can only reach the asker's rows. Access is checked here as well, so that they are told, and
are not given their own small part of a figure as if it were the whole.
"""

from difflib import get_close_matches
from typing import NoReturn

from xfin_pipeline.access.permissions import refuse
from xfin_pipeline.access.row_rules import may_see_some
from xfin_pipeline.access.staff import Circle, ambiguity, circle_of
from xfin_pipeline.agents.user_agent.compiler import DATASET
from xfin_pipeline.agents.user_agent.directory import Directory
from xfin_pipeline.agents.user_agent.query import PERSONAL, Filter, Query
from xfin_pipeline.agents.user_agent.turn import Turn, UnclearError
from xfin_pipeline.catalog.registry import datasets
from xfin_pipeline.catalog.topics import topics
from xfin_pipeline.domain.roles import Actor, Permission, RowRule
from xfin_pipeline.domain.words import fold
from xfin_pipeline.i18n import _
from xfin_pipeline.text.categories import category_fit, category_of, meaning_of
from xfin_pipeline.text.places import place_fit, place_of, places_of

Keys = dict[Filter, list[str]]
_CANDIDATES_SHOWN = 8


class WiderCategoryError(UnclearError):
    """It offers the categories that may hold the named one, and last a search for its words."""


def checked(turn: Turn, query: Query, keys: Keys) -> Query:
    """The query with the warehouse's own names. What its filters stand for is added to `keys`.

    Raises `UnclearError` to ask back, and `RefusedError` to refuse.
    """
    if query.dataset not in topics():
        raise UnclearError(_("There is no dataset “{name}”.", name=query.dataset))
    if misfit := next(query.misfits(), None):
        subject = _(query.topic.label)
        raise UnclearError(_("{name} cannot be asked by “{what}”.", name=subject, what=misfit))
    query = check_access(turn, query)
    own: Keys = {}
    if query.whose in PERSONAL and "person" in query.topic.parts:
        circle = turn.directory.circle
        people = [circle.me.key] if circle.me and query.whose != "my_team" else []
        people += circle.reports if query.whose != "mine" else ()
        own[Filter(field="person", values=(query.whose,))] = sorted(people)

    def resolved(filters: tuple[Filter, ...]) -> tuple[Filter, ...]:
        found = dict(_resolve(turn, query, one) for one in filters) | own
        keys.update({f: some for f, some in found.items() if f.op not in ("is", "is_not")})
        return tuple(found)

    whole = None if query.share_of is None else resolved(query.share_of)
    return query.but(filters=resolved(query.filters), share_of=whole)


def own_limits(actor: Actor, query: Query) -> list[Filter]:
    """Its conditions that are worked out from the limits, since the actor sees no findings."""
    is_own = query.dataset == "claims" and not actor.may(Permission.SEE_REPORTS_CLAIMS)
    return [one for one in (*query.filters, *query.asks) if is_own and one.field == "over_limit"]


def tables_of(actor: Actor, query: Query) -> set[str]:
    """The datasets whose row rules bear on it."""
    used = {*query.filters, *query.asks, *(query.share_of or ())} - {*own_limits(actor, query)}
    subsets = [one.via for f in used if (one := query.topic.subsets.get(f.field))]
    return {query.topic.dataset, *DATASET.findall(" ".join(subsets))}


def check_access(turn: Turn, query: Query) -> Query:
    """Refuse what is about other people. 我们部门 and 我和某人 come back as plain filters."""
    actor, directory = turn.actor, turn.directory
    for rule in (datasets()[table].row_rule for table in sorted(tables_of(actor, query))):
        if not may_see_some(actor, rule):
            refuse_findings(turn) if rule is RowRule.BY_FINDING else refuse_others_data(turn)
    is_personal = query.whose not in (None, "everyone") or not actor.may(Permission.SEE_LEDGERS)
    if is_personal and (problem := ambiguity(turn.home, actor)):
        raise UnclearError(problem)
    if query.whose == "my_department":
        if not (department := next((one.department for one in directory.asker), None)):
            raise UnclearError(_("I do not know your department. Which is it?"))
        query = _with_filter(query, "department", department)
    if not actor.may(Permission.SEE_LEDGERS) and _reaches_others(actor, query, directory):
        refuse_others_data(turn)
    if query.whose in PERSONAL and "person" in query.topic.parts:
        if actor.employee_id is None:
            raise UnclearError(_("Your user has no staff number. Whose claims do you mean?"))
        if query.whose == "mine" and query.values_of("person") and directory.circle.me:
            return _with_filter(query, "person", directory.circle.me.key)
    return query


def _with_filter(query: Query, field: str, value: str) -> Query:
    others = [one for one in query.filters if (one.field, one.op) != (field, "in")]
    chosen = Filter(field=field, values=(*query.values_of(field), value))
    whole = query.share_of and (*query.share_of, *[chosen] * (field == "department"))
    return query.but(whose=None, filters=(*others, chosen), share_of=whole)


def _reaches_others(actor: Actor, query: Query, directory: Directory) -> bool:
    manages, circle = actor.may(Permission.SEE_REPORTS_CLAIMS), directory.circle
    named = [v for one in query.filters if one.field == "person" for v in one.values]
    for keys in filter(None, (directory.meanings("person", words) for words in named)):
        if not any(may_see(actor, circle, key) for key in keys):
            return True
    if any(one.op == "reports_to" for one in query.filters):
        return True
    if query.whose in ("my_team", "my_team_and_me"):
        return not manages
    # "Except Sales" and "Sales' share" are about everybody else too.
    whole = query.filters if query.share_of is None else query.share_of
    of_the_rest = {one.field for one in query.filters if one.op == "not_in"} - {"person" * manages}
    of_the_rest |= {one.field for one in query.filters if one not in whole}
    of_the_rest |= set(query.group_by) if query.with_share else set()
    is_within = any((one.field, one.op) == ("department", "in") for one in whole)
    if of_the_rest & {"person", "department"} and not is_within:
        return True
    if query.whose == "mine" or query.values_of("person"):
        return False
    if words := query.values_of("department"):
        departments = {name for one in words for name in directory.meanings("department", one)}
        staff = (p for rows in directory.people.values() for p in rows)
        return not all(may_see(actor, circle, p.key) for p in staff if p.department in departments)
    wide = {"department", "entity", *(() if manages else ("person", "grade"))}
    split = {*query.group_by, *query.top_of_each, query.count_of, query.average_per}
    split |= {one.field for one in query.filters}
    return query.whose == "everyone" or bool(wide & split) or not (manages or query.amount)


def may_see(actor: Actor, circle: Circle, person_key: str) -> bool:
    """Whether the actor, whose circle it is, may see that person's claims."""
    manages = actor.may(Permission.SEE_REPORTS_CLAIMS) and person_key in circle.reports
    is_own = circle.me is not None and circle.me.key == person_key
    return manages or is_own or actor.may(Permission.SEE_LEDGERS)


def refuse_others_data(turn: Turn) -> NoReturn:
    reason = _("You may see only your own claims. Finance can tell you more.")
    if turn.actor.may(Permission.SEE_REPORTS_CLAIMS):
        reason = _("You may see only your own and your direct reports' claims. Ask finance.")
    refuse(turn.home, turn.actor, "ask", reason)


def refuse_findings(turn: Turn) -> NoReturn:
    reason = _(
        "Only approvers and finance see findings, so I cannot say whether or why a claim was "
        "flagged. Give your approver or finance its number, and they can see the rule behind "
        "it. I can tell you where your claims stand (“What is the status of my claims?”) and "
        "what the policy allows (“What is the hotel limit?”)."
    )
    refuse(turn.home, turn.actor, "ask", reason)


def _resolve(turn: Turn, query: Query, chosen: Filter) -> tuple[Filter, list[str]]:
    if chosen.op not in ("in", "not_in", "reports_to"):
        return chosen, []
    attribute, field, values = query.topic.attributes[chosen.field], chosen.field, chosen.values
    if attribute.values or attribute.holds != "names" or field == "currency":
        if strange := [v for v in values if attribute.values and v not in attribute.values]:
            raise _not_found(strange[0], [])
        is_code = attribute.holds == "numbers" or field == "currency"
        return chosen, [value.upper() if is_code else value for value in values]
    written = [*turn.directory.names(field).keys] if field in ("category", "city") else []
    if field == "category":
        return chosen, sorted({w for name in values for w in _categories(turn, name, written)})
    if field == "city":
        areas = [place_of(name) for name in values]
        within = [w for w in written if any(place_fit(p, a) for p in places_of(w) for a in areas)]
        return chosen, sorted({*within, *(w for w in written if fold(w) in map(fold, values))})
    names = [_the_one(turn, query, field, words) for words in values]
    if field != "person":
        known = (turn.directory.names(field, words).keys for words in values)
        keys = {key for some, name in zip(known, names, strict=True) for key in some[name]}
        return chosen.but(values=tuple(names)), sorted(keys)
    people = [turn.directory.people[key][0] for key in names]
    if chosen.op == "reports_to":
        names = sorted(k for p in people for k in circle_of(turn.home, p.number, p.entity).reports)
    return chosen.but(values=tuple(person.label for person in people)), names


def _categories(turn: Turn, name: str, written: list[str]) -> list[str]:
    """The ledger's own words for it. 住宿费 also finds 酒店, since both are lodging."""
    meaning = meaning_of(name)
    wanted = str(meaning.kind) if meaning.is_general else name
    found = [w for w in written if category_fit(w, wanted) or category_fit(w, wanted, similar=True)]
    found += turn.directory.meanings("category", name)
    alike = [w for w in written if meaning.root and category_of(w) == meaning.root]
    if found or not alike or (meaning.kind == "local_transport.taxi" and len(alike) == 1):
        return found or alike
    others = " / ".join(alike[:_CANDIDATES_SHOWN])
    # Flights may be among the ledger's intercity transport: neither that nor 0 is right.
    text = _("No category is “{name}”. Do you mean {others}?", name=name, others=others)
    raise WiderCategoryError(text, name, [*alike, f"“{name}”"])


def _the_one(turn: Turn, query: Query, field: str, words: str) -> str:
    directory = turn.directory
    found = list(directory.meanings(field, words))
    if field == "person":
        if not turn.actor.may(Permission.SEE_LEDGERS):
            found = [key for key in found if may_see(turn.actor, directory.circle, key)]
        firms = {e for v in query.values_of("entity") for e in directory.meanings("entity", v)}
        found = [key for key in found if directory.people[key][0].entity in firms] or found
    else:  # of two with that short name, only one may be in the ledger that is asked about
        lists = {query.dataset, query.topic.attributes[field].among or query.dataset}
        known = directory.names(field, words).topics
        found = [name for name in found if known[name] & lists] or found
    if len(found) == 1:
        return found[0]
    if not found:
        raise _not_found(words, similar_names(turn, words, [field]))
    labels = [directory.people[key][0].label if field == "person" else key for key in found]
    shown = " / ".join(labels[:_CANDIDATES_SHOWN])
    text = _("“{name}” could be {candidates}. Which do you mean?", name=words, candidates=shown)
    every = [" + ".join(found)] * (field != "person" and len(found) < _CANDIDATES_SHOWN)
    raise UnclearError(text, words, [*found, *every])


def _not_found(words: str, similar: list[str]) -> UnclearError:
    text = _("I do not find “{name}” in the ledgers. How is it written there?", name=words)
    return UnclearError(text, words, similar)


def similar_names(turn: Turn, words: str, fields: list[str]) -> list[str]:
    """The names that the asker may see, and may have mistyped."""
    directory = turn.directory
    names = [name for field in fields for name in directory.names(field).keys]
    for key, (person, *_others) in directory.people.items() if "person" in fields else ():
        names += [person.name] if may_see(turn.actor, directory.circle, key) else []
    alike = [name for name in names if words[:1] in fold(name) or words[-1:] in fold(name)]
    return get_close_matches(words, alike[:2000], cutoff=0.5)
