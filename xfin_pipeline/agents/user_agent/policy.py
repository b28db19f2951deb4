"""Policy questions, answered from approved knowledge and the rules in force."""

import re
from collections.abc import Iterator
from datetime import date
from functools import partial
from typing import Self

from pydantic import BaseModel

from xfin_pipeline.agents.user_agent.checking import may_see, refuse_others_data
from xfin_pipeline.agents.user_agent.parsing.marks import SAID, find_all, find_kinds, find_places
from xfin_pipeline.agents.user_agent.turn import Answer, Turn, UnclearError
from xfin_pipeline.agents.user_agent.wording import citation
from xfin_pipeline.domain.money import ZERO, format_money
from xfin_pipeline.domain.words import fold
from xfin_pipeline.i18n import _
from xfin_pipeline.policies.search import SearchResult, search_knowledge
from xfin_pipeline.policies.wording import search_caveats
from xfin_pipeline.rules.registry import RuleVersion, rules_in_force, upcoming_changes
from xfin_pipeline.rules.templates.amount_cap import PER_WORDS, AmountCap
from xfin_pipeline.rules.templates.cap_choice import CapChooser, Choice
from xfin_pipeline.rules.templates.policy import PolicyTemplate
from xfin_pipeline.text.categories import TRAVEL_KINDS, category_label, category_of, is_in_category
from xfin_pipeline.text.grades import rank_of
from xfin_pipeline.text.lexicon import lexicon
from xfin_pipeline.text.marks import FILLER, Mark, cover, phrases_of, stretches
from xfin_pipeline.text.money import find_sums
from xfin_pipeline.text.periods import find_periods
from xfin_pipeline.text.quantities import read_count
from xfin_pipeline.text.seats import seats_in

_LIMITS_SPELT_OUT = 8
_COUNTS = ("nights", "days")
_SOUGHT_FOR = lexicon("questions")["sought_for"]
_IDLE_WORDS = set(phrases_of(",".join(lexicon("questions")["of_policy"].values())))
# The slots, and the attributes of names, that a limit is chosen by or does not depend on.
_READ = {FILLER, "total", "count", "noun", "each", "which", "single", "whose", "we", "follow_up"}
_READ |= {"join", "including", "soon", "period", "bound", "number", "subject", "hint", "measure"}
_READ |= {"category", "city", "grade", "person"}


class Occasion(BaseModel):
    """What a policy question is about. A follow-up such as 那成都呢 changes a part of it."""

    categories: list[str] = []
    cities: list[str] = []
    grade: str = ""
    is_own: bool = False
    day: date | None = None
    nights: int = 0
    days: int = 0

    @classmethod
    def read(cls, turn: Turn, text: str) -> Self:
        kept = SAID["no_stay"].sub(" ", SAID["left_out"].sub(" ", text))
        left_out = _kinds_in(" ".join(SAID["left_out"].findall(text)))
        left_out += ["lodging"] if SAID["no_stay"].search(text) else []
        kinds = ["entertainment"] if SAID["hosting"].search(kept) else _kinds_in(kept)
        if SAID["stay"].search(kept) and not (kinds or SAID["whole_trip"].search(kept)):
            kinds = ["lodging"]
        elif SAID["trip"].search(kept) and SAID["how_much"].search(text) and not kinds:
            kinds = [*TRAVEL_KINDS, "travel allowance"]
        kinds = [kind for kind in kinds if category_of(kind) not in map(category_of, left_out)]
        places = [m for m in find_places(text) if not text[: m.start].endswith(("从", "from "))]
        stated = {"categories": kinds, "cities": list(dict.fromkeys(m.value[1][0] for m in places))}
        own = {"grade": _grade_named(turn, text), "is_own": bool(SAID["oneself"].search(text))}
        counts, days = {}, {}
        for unit in _COUNTS:
            if found := SAID[unit].search(SAID["a_rate"].sub(" ", SAID["a_week"].sub("7天", text))):
                counts[unit] = read_count(found[found.lastindex or 0])
        for mark in cover(text, find_periods(text, turn.as_of))[0]:
            first, last = mark.value.start or mark.value.end, mark.value.end
            if not re.search(r"^\d+$|[内几多]", words := text[mark.start : mark.end]):
                days["day"] = turn.as_of if first <= turn.as_of <= last else first
                # Asked in March, October's limit is that of a trip to come.
                is_far_back = first.year < turn.as_of.year and (turn.as_of - first).days > 125
                if is_far_back and SAID["month_without_year"].fullmatch(words):
                    days["day"] = first.replace(year=turn.as_of.year)
            if SAID["day_to_day"].search(words):
                counts.setdefault("days", (last - first).days + 1)
        earlier = turn.memory.get("policy", {}) | dict.fromkeys(_COUNTS if counts else (), 0)
        earlier |= {"grade": ""} if own["is_own"] else {}  # 那我呢
        return cls(**earlier | {k: v for k, v in (stated | own | counts | days).items() if v})


def _kinds_in(text: str) -> list[str]:
    """Those that are named, and the 吃住行 that may stand beside them."""
    kinds = [text[mark.start : mark.end] for mark in find_kinds(text)]
    basic = [kind for kind in ("lodging", "meal", "local_transport") if SAID[kind].search(text)]
    is_list = kinds or basic != ["lodging"]  # 住 alone may be a whole trip
    return kinds + [kind for kind in basic if is_list and kind not in [*map(category_of, kinds)]]


def _grade_named(turn: Turn, text: str) -> str:
    """A title, or the grade of a colleague whose claims the asker may see."""
    directory, grades = turn.directory, list[str]()
    for attribute, (words,) in (mark.value for mark in directory.find_names(text)):
        keys = directory.meanings(attribute, words)
        if attribute == "person" and len(keys) == 1:
            if not may_see(turn.actor, directory.circle, keys[0]):
                refuse_others_data(turn)
            return directory.people[keys[0]][0].grade or ""
        grades += keys if attribute == "grade" else ()
    text = SAID["own_manager"].sub("", text)
    titles = [text[a:b] for a, b in stretches(text) if b - a <= 24 and rank_of(text[a:b])]
    titles = [title for title in titles if not SAID["no_title"].search(title)]
    alike = [title for title in titles if rank_of(title) == rank_of(max(titles, key=len))]
    return min(alike, key=len, default=max(grades, key=len, default=""))


def answer_policy(turn: Turn) -> Answer:
    """The limits and rules that bear on the question, and then the clauses."""
    occasion = Occasion.read(turn, text := fold(turn.text))
    turn.memory["policy"] = occasion.model_dump(mode="json", exclude_defaults=True)
    day, kinds = occasion.day or turn.as_of, occasion.categories
    in_force = rules_in_force(turn.home, day)
    checks = {check for check in _SOUGHT_FOR if SAID[check].search(text)}
    checks |= {"travel_class"} if seats_in(SAID["left_out"].sub(" ", text)) else set()
    if SAID["may_claim"].search(text) and not (kinds or checks):
        checks.add("banned_items")
    rules = [rule for rule in in_force if _is_on_topic(rule, text, checks, kinds)]
    used, lines = ([], []) if checks else _limits(turn, occasion, in_force, day)
    found = _clauses(turn, day, kinds, checks)
    unused = _unused(turn, [occasion.grade, *(getattr(r.template, "category", "") for r in used)])
    missing = [words for words in unused if all(words not in fold(hit.body) for hit in found.hits)]
    if used and missing:  # a limit may not hold for 旺季 or for an intern
        asked = _("No limit mentions “{words}”. Shall I leave it out?", words=missing[0])
        raise UnclearError(asked, missing[0], [""])
    used, lines = ([], []) if unused else (used, lines)  # a clause speaks of it, and no rule does
    lines, rules = [*lines, *map(_rule_text, rules)], [*used, *rules]
    for change in upcoming_changes(turn.home, day):
        rule, is_told = change.after or change.before, str(change.starts_on) in str(found.notices)
        if rule and not is_told and (change.before in rules or _covers(rule, kinds)):
            lines.append(_("“{title}” changes on {day}.", title=rule.title, day=change.starts_on))
    lines += [_("Policy, {source}: {quote}", source=h.source, quote=h.excerpt) for h in found.hits]
    if not (rules or found.hits or found.awaiting_review or kinds or checks):
        raise UnclearError(_("I found nothing on this in the policy. Can you put it another way?"))
    found.unmatched = [w for w in found.unmatched if any(w in one or one in w for one in missing)]
    # The caveat comes first: a clause that is merely on the topic is no answer.
    is_covered = rules and not found.unmatched
    lines = [*lines, *found.notices] if is_covered else [*search_caveats(found), *lines]
    cited = {"entry_id", "version", "document_id", "article", "source"}
    citations = [hit.model_dump(include=cited) | {"quote": hit.excerpt} for hit in found.hits]
    text = "\n".join(dict.fromkeys(lines))
    return Answer(answer=text, citations=[*map(citation, rules), *citations])


def _clauses(turn: Turn, day: date, kinds: list[str], checks: set[str]) -> SearchResult:
    """Those that the question's words find, after those on what it asks, such as a deadline."""
    search = partial(search_knowledge, turn.home, turn.actor, as_of=day)
    implied = [] if checks and len(kinds) > 1 else map(category_label, kinds[:3])
    sought = [SAID["hosting"].sub(category_label("entertainment"), turn.text), *implied]
    found = search(" ".join(sought), limit=3)
    check = next((one for one in _SOUGHT_FOR if one in checks), "")
    on_it = search(_SOUGHT_FOR[check]).hits if check else []
    is_held = {hit.entry_id for hit in on_it} & {hit.entry_id for hit in found.hits}
    is_a_guess = check == "banned_items" and not found.hits
    if on_it and not is_held and (check != "banned_items" or found.verdict != "found"):
        found.hits, found.verdict = [*on_it[:2], *found.hits[:1]], "partial"
    for hit in found.hits[:1] if not is_a_guess else ():  # it cannot lack another language's words
        found.unmatched = [w for w in found.unmatched if w.isascii() == hit.body.isascii()]
    return found


def _unused(turn: Turn, names: list[str]) -> list[str]:
    """The words that are neither idle, nor a part of the occasion, nor one of `names`."""
    text, idle = fold(turn.text), _IDLE_WORDS | {fold(name or "") for name in names}
    found = find_all(text, turn.as_of, turn.directory.find_names(text))
    marks = [m for m in (*found[""], *found["claims"]) if m.value not in ("tax", "net")]
    marks = [m for m in marks if (m.value[0] if m.slot == "name" else m.slot) in _READ]
    spans = [(a, b) for a, b in stretches(text) if {text[a:b], text[a:b].removesuffix("s")} & idle]
    spans += [m.span() for name in ("occasion", *_SOUGHT_FOR) for m in SAID[name].finditer(text)]
    spans += [(one.start, one.end) for one in find_sums(text)]
    chosen, unused = cover(text, [*marks, *(Mark(*span, FILLER) for span in spans)])
    halves = [m for m in chosen if m.end == m.start + 1]  # the 季 of 旺季 is known by itself
    halves = [m for m in halves if {text[m.start - 1], text[m.end : m.end + 1]} & {*unused}]
    return cover(text, {*chosen} - {*halves})[1]


def _covers(version: RuleVersion, categories: list[str]) -> bool:
    category = getattr(version.template, "category", None)
    return category is not None and any(is_in_category(name, category) for name in categories)


def _is_on_topic(version: RuleVersion, text: str, checks: set[str], categories: list[str]) -> bool:
    rule = version.template
    if not isinstance(rule, PolicyTemplate) or isinstance(rule, AmountCap):
        return False
    if any(fold(item) in text for item in getattr(rule, "items", ())):
        return True
    if rule.check_name in checks:
        return not categories or rule.category is None or _covers(version, categories)
    return not checks and _covers(version, categories)


def _rule_text(version: RuleVersion) -> str:
    rule = version.template
    table = rule.condition_table() if isinstance(rule, PolicyTemplate) else None
    rows = [" ".join(str(cell) for cell in row if cell) for row in table.rows] if table else []
    text = f"{rule.describe().condition} {_('; ').join(rows[:_LIMITS_SPELT_OUT])}".strip()
    return _("The rule “{title}” flags this: {condition}", title=rule.title, condition=text)


def _limits(
    turn: Turn, occasion: Occasion, in_force: list[RuleVersion], day: date
) -> tuple[list[RuleVersion], list[str]]:
    """The limits that the patrol would choose, with their rules, and what they come to."""
    capped = [(one, cap) for one in in_force if isinstance(cap := one.template, AmountCap)]
    chooser, text = CapChooser([cap for _version, cap in capped]), fold(turn.text)
    own = next((person.grade for person in turn.directory.asker if person.grade), "")
    is_own = occasion.is_own or occasion.nights or occasion.days or SAID["a_sum"].search(text)
    grade = occasion.grade or (own if is_own and not SAID["of_others"].search(text) else "")
    grade = "" if SAID["several_grades"].search(text) else grade
    caps = [cap for cap in chooser.caps if cap.category]
    named = [str(c.category) for c in caps if fold(str(c.category)) in text or c.covers(text)]
    chosen = {
        (choice.position, city, choice.currency): choice
        for name in occasion.categories or named
        for city in occasion.cities or [""]
        for choice in chooser.choose(name, city, grade, day)
    }
    lines = [_limit_text(choice, city, grade) for (_at, city, _code), choice in chosen.items()]
    is_of_one = len(occasion.cities) < 2 and not SAID["several_people"].search(text)
    if is_of_one and not any(choice.is_highest for choice in chosen.values()):
        lines += _allowance(text, occasion, list(chosen.values()))
    used = dict.fromkeys(offer.position for choice in chosen.values() for offer in choice.possible)
    return [capped[position][0] for position in used], lines


def _limit_text(choice: Choice, city: str, grade: str) -> str:
    per, limits = _(PER_WORDS[choice.cap.per]), []
    for offer in choice.possible if choice.is_highest else choice.possible[:1]:
        amount = offer.currency and format_money(offer.amount, choice.currency)
        limit = f"{amount} {per}" if amount else _("no limit")
        case = offer.limit.describe() or _("otherwise")
        limits.append(f"{case} {limit}" if choice.is_highest else limit)
    if len(limits) > _LIMITS_SPELT_OUT:
        limits = [_("it depends on the city and the grade; tell me which")]
    what = " ".join(filter(None, (city, grade, category_label(choice.cap.category))))
    return _("Limit for {what}: {limits}.", what=what, limits=_("; ").join(limits))


def _allowance(text: str, occasion: Occasion, choices: list[Choice]) -> Iterator[str]:
    """What the limits come to, and whether the one sum that is named is within the one limit.

    A trip of three days has two nights, unless its nights are given.
    """
    days = occasion.days or (occasion.nights and occasion.nights + 1)
    counts = {"day": days, "night": occasion.nights or max(days - 1, 0)}
    totals = [(one, one.limit.amount * counts.get(one.cap.per, 0)) for one in choices]
    for choice, total in (pair for pair in totals if pair[1]):
        span = _(f"{{value}} {choice.cap.per}(s)", value=counts[choice.cap.per])
        what, amount = category_label(choice.cap.category), format_money(total, choice.currency)
        yield _("For {span} of {what}: at most {total}.", span=span, what=what, total=amount)
    if len(codes := [one.currency for one, total in totals if total]) > 1 == len(set(codes)):
        yield _("In all: {total}", total=format_money(sum((t for _c, t in totals), ZERO), codes[0]))
    sums = [one for one in find_sums(text) if not SAID["counts_something"].match(text, one.end)]
    sums = [one for one in sums if one.value and (one.currency or one.value > 31)]
    if len(sums) == len(choices) == 1 and sums[0].currency in (None, choices[0].currency):
        (choice, total), spent = totals[0], sums[0].value or ZERO
        is_a_rate = SAID["a_rate"].search(text) or choice.cap.per == "item"
        if most := choice.limit.amount if is_a_rate else total:
            amount, excess = (format_money(n, choice.currency) for n in (spent, spent - most))
            over = _("{amount} is {excess} over the limit.", amount=amount, excess=excess)
            yield over if spent > most else _("{amount} is within the limit.", amount=amount)
