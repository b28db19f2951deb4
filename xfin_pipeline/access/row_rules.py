"""Which rows an actor may see, as SQL."""

from collections.abc import Callable, Iterable

from xfin_pipeline.access.staff import (
    NEAR_CLAIMS,
    NO_ENTITY,
    Condition,
    circle_sql,
    claims_where,
    staff_where,
)
from xfin_pipeline.domain.roles import Actor, Permission, RowRule
from xfin_pipeline.domain.serialization import to_json
from xfin_pipeline.stores.warehouse.memo import once_a_generation
from xfin_pipeline.stores.warehouse.query import Db, SqlFile

_AS_SEEN = SqlFile(__package__, "as_seen")


def may_see_some(actor: Actor, rule: RowRule) -> bool:
    """Whether a dataset with this rule can hold any row for the actor."""
    needed = {
        RowRule.FINANCE_ONLY: Permission.SEE_LEDGERS,
        RowRule.BY_FINDING: Permission.SEE_REPORTS_CLAIMS,
    }
    return rule not in needed or actor.may(needed[rule])


def visible_rows(actor: Actor, rule: RowRule, table: str) -> Condition:
    """What to write after FROM for the rows of `table` that `rule` lets the actor see."""
    if actor.may(Permission.SEE_LEDGERS):
        return table, {}
    condition, viewer = visible_claims(actor)
    if not may_see_some(actor, rule):
        condition = "false"
    elif rule is RowRule.BY_FINDING:
        return findings_as_seen(actor, table), viewer
    elif rule is RowRule.BY_EMPLOYEE:
        condition = staff_where(_circle_flag(actor))
    return f"(SELECT * FROM {table} WHERE {condition})", viewer


def own_claims(actor: Actor) -> Condition:
    """A condition on claims that may be the actor's, for four-eyes checks. It grants no access."""
    is_of_unknown_entity = f"number = $viewer AND firm = '{NO_ENTITY}' AND NOT is_listed"
    return claims_where(actor, f"is_candidate OR ({is_of_unknown_entity})")


def reports_claims(actor: Actor) -> Condition:
    """A condition on the claims of the people whom the actor manages directly."""
    return claims_where(actor, "is_report")


def visible_claims(actor: Actor) -> Condition:
    """A condition on the claims that the actor may see."""
    if actor.may(Permission.SEE_LEDGERS):
        return "true", {}
    return claims_where(actor, _circle_flag(actor))


def _circle_flag(actor: Actor) -> str:
    return "is_own OR is_report" if actor.may(Permission.SEE_REPORTS_CLAIMS) else "is_own"


def findings_as_seen(actor: Actor, findings: str, lines: str = "", of_lines: str = "true") -> str:
    """Those of `findings` that the actor may see.

    Without `lines` from `finding_lines`, it takes the parameters of `visible_claims`.
    `of_lines` narrows the lines that give an approver access.
    """
    if actor.may(Permission.SEE_LEDGERS):
        return findings
    lines = lines or f"({_lines_sql(actor)})"
    return f"(\n{_AS_SEEN('findings', findings=findings, lines=lines, of_lines=of_lines)})"


def finding_lines(db: Db, actor: Actor) -> str:
    """The name of a view of the stored findings' claim lines that an approver sees."""
    db.register("finding_lines", _finding_lines(db, actor))
    return "finding_lines"


@once_a_generation
def _finding_lines(db: Db, actor: Actor) -> object:
    return db.sql(_lines_sql(actor), params=visible_claims(actor)[1]).to_arrow_table()


def _lines_sql(actor: Actor) -> str:
    circle, is_visible = circle_sql("near_claims"), _circle_flag(actor)
    return _AS_SEEN("lines", near_claims=NEAR_CLAIMS, circle=circle, is_visible=is_visible)


def row_access(
    db: Db, actor: Actor, row_ids: Iterable[str], lines: str = ""
) -> Callable[[str], bool] | None:
    """Tells which of `row_ids` the actor may see. None if they may see every ledger.

    For the rows of stored findings, `lines` from `finding_lines` saves a scan of the claims.
    """
    if actor.may(Permission.SEE_LEDGERS):
        return None
    condition, parameters = ("true", {}) if lines else visible_claims(actor)
    visible = db.execute(
        f"SELECT row_id FROM {lines or 'ledger.claims'} "
        f"WHERE row_id IN (SELECT unnest(json_transform($ids, '[\"VARCHAR\"]'))) AND {condition}",
        {**parameters, "ids": to_json(list(row_ids))},
    ).fetchall()
    return {row_id for (row_id,) in visible}.__contains__
