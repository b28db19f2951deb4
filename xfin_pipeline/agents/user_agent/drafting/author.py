"""A draft is always in the name of the user who makes it."""

from xfin_pipeline.access.permissions import refuse
from xfin_pipeline.access.staff import NO_ENTITY, ambiguity
from xfin_pipeline.agents.user_agent.directory import Directory
from xfin_pipeline.agents.user_agent.drafting.details import SAID
from xfin_pipeline.agents.user_agent.drafting.draft import Draft, DraftKind
from xfin_pipeline.agents.user_agent.turn import Turn, UnclearError
from xfin_pipeline.domain.roles import Actor, Permission
from xfin_pipeline.domain.words import fold
from xfin_pipeline.i18n import _


def new_draft(turn: Turn, kind: DraftKind) -> Draft:
    actor, directory = turn.actor, turn.directory
    if kind is DraftKind.CLAIM and not (actor.employee_id or actor.may(Permission.SEE_LEDGERS)):
        raise UnclearError(_("You have no staff number to claim under. Ask an admin to set it."))
    if problem := ambiguity(turn.home, actor):
        raise UnclearError(problem)
    known = directory.asker
    departments = {person.department for person in known}
    return Draft(
        kind=kind,
        employee_id=actor.employee_id,
        employee_name=known[0].name if known else actor.name,
        entity=drafting_entity(actor, directory),
        # Of somebody who moved, the staff list says where they are now when the claim is read.
        department=departments.pop() if len(departments) == 1 else None,
    )


def drafting_entity(actor: Actor, directory: Directory) -> str | None:
    """The entity that the actor's drafts state. The checks compare claims within one entity."""
    me = directory.circle.me
    entity = me.entity if me else actor.entity or NO_ENTITY
    if me and me.key == actor.employee_id:  # nobody else has the number
        known = directory.asker
        if not any(person.claims_entity for person in known):
            known = [person for rows in directory.people.values() for person in rows]
        stated = {person.claims_entity for person in known if person.claims_entity}
        # The staff list and the claims need not both state entities.
        if len(stated) == 1 and NO_ENTITY in (entity, *stated):
            (entity,) = stated
    return None if entity == NO_ENTITY else entity


def require_own_name(turn: Turn, text: str, draft: Draft) -> None:
    """Drafting it quietly in the asker's name instead would pay the wrong person."""
    if _names_another(text, draft, turn.directory):
        reason = _("I draft only in your own name. Everybody submits their own claims.")
        refuse(turn.home, turn.actor, "draft.write", reason)


def _names_another(text: str, draft: Draft, directory: Directory) -> bool:
    own = {fold(name) for name in (draft.employee_name, draft.employee_id) if name}
    for found in SAID["claimant"].finditer(text):
        who = found[str(found.lastgroup)].strip()
        is_payee = found["helped"] and not draft.is_claim and found[0][0] in "给为"
        if not (is_payee or who in own or SAID["oneself"].fullmatch(who)):
            return True
    if not draft.is_claim:
        return False
    own_key = directory.circle.me.key if directory.circle.me else None
    for mark in directory.find_names(text):
        before = text[: mark.start]
        attribute, (words,) = mark.value
        is_another = attribute == "person" and own_key not in directory.meanings("person", words)
        owns = SAID["owns"].match(text, mark.end) or before.endswith("for ")
        if is_another and owns and not SAID["in_company"].search(before):
            return True
    return bool(SAID["a_colleague"].search(text))
