"""Whose a claim is, and who a user is in the ledgers. A staff number belongs to its entity."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from xfin_pipeline.domain.roles import Actor
from xfin_pipeline.domain.words import fold
from xfin_pipeline.i18n import _
from xfin_pipeline.settings import Home
from xfin_pipeline.stores.faults import DamagedWarehouseError
from xfin_pipeline.stores.warehouse.generations import published_path
from xfin_pipeline.stores.warehouse.query import fetch_rows, read_sql
from xfin_pipeline.stores.warehouse.reader import connect_to

NO_ENTITY = "-"  # stands for the company whose rows state no entity, also in people.sql

Condition = tuple[str, dict[str, object]]  # SQL, and its named parameters

# A claim that was submitted here without an entity is no sign of a second company.
_IS_IMPORTED = "entity IS NOT NULL OR source_file NOT LIKE 'BX-%.parquet'"
_KNOWN_AS = "coalesce(employee_id, employee_name)"


def _people(claims: str) -> str:
    return read_sql(__package__, "people").format(claims=claims, is_imported=_IS_IMPORTED)


def _claims_of(names: str) -> str:
    """What to write after FROM for the claims under the numbers or names that a SELECT gives."""
    return f"ledger.claims WHERE {_KNOWN_AS} IN ({names})"


def circle_sql(claims: str) -> str:
    """The rows of circle.sql. `claims` must hold all of `NEAR_CLAIMS`."""
    return read_sql(__package__, "circle").format(people=_people(claims))


PEOPLE = _people("ledger.claims")
NEAR_CLAIMS = _claims_of(
    "SELECT $viewer::VARCHAR UNION ALL SELECT unnest([employee_id, name]) FROM ledger.employees "
    "WHERE $viewer IN (employee_id, manager_id)"
)
_CIRCLE = circle_sql(NEAR_CLAIMS)
# The rows of PEOPLE that are needed to tell who has one of the keys in the list `$keys`.
_NUMBERS = (
    "SELECT unnest([key, regexp_replace(key, '@[^@]*$', '')]) FROM unnest($keys) AS keys (key)"
)
_NAMES = f"SELECT name FROM ledger.employees WHERE employee_id IN ({_NUMBERS})"
PEOPLE_WITH_KEYS = _people(_claims_of(f"{_NUMBERS} UNION ALL {_NAMES}"))


def from_staff_list(column: str) -> str:
    """A join that gives claims `listed_<column>`. Only those who lack their own are looked up."""
    lacking = f"SELECT {_KNOWN_AS} FROM ledger.claims WHERE {column} IS NULL"
    people = _people(_claims_of(f"{lacking} AND EXISTS (FROM ledger.employees)"))
    return f"""LEFT JOIN (
    SELECT (entity, employee_id, employee_name) AS {column}_of,
        {column.removeprefix("employee_")} AS listed_{column}
    FROM ({people}) WHERE is_claimant
) ON {column} IS NULL AND {column}_of IS NOT DISTINCT FROM (entity, employee_id, employee_name)"""


@dataclass(frozen=True)
class Holder:
    """Somebody who has a staff number."""

    key: str  # the number, with the entity added if another entity uses it too
    entity: str
    name: str | None
    is_listed: bool


@dataclass(frozen=True)
class Circle:
    """The people whom a user may be, and the keys of their direct reports."""

    candidates: tuple[Holder, ...] = ()
    reports: frozenset[str] = frozenset()
    rival_entities: tuple[str, ...] = ()  # all that use the number, if it is ambiguous

    @property
    def me(self) -> Holder | None:
        return self.candidates[0] if len(self.candidates) == 1 else None


def claims_where(actor: Actor, flag: str) -> Condition:
    """A condition on `ledger.claims`: that the claimant's row of circle.sql meets `flag`."""
    claimant = "(entity, employee_id, employee_name)"
    chosen = f"SELECT {claimant} FROM ({_CIRCLE}) WHERE is_claimant AND ({flag})"
    viewer: dict[str, object] = {"viewer": actor.employee_id, "viewer_entity": actor.entity}
    return f"coalesce({claimant} IN ({chosen}), false)", viewer


def staff_where(flag: str) -> str:
    """Like `claims_where`, with its parameters, but on `ledger.employees`."""
    chosen = f"SELECT (firm, number) FROM ({_CIRCLE}) WHERE {flag}"
    return f"(coalesce(entity, '{NO_ENTITY}'), employee_id) IN ({chosen})"


def circle_of(home: Home, employee_id: str | None, entity: str | None) -> Circle:
    """Who has `employee_id` in `entity`, by the published warehouse."""
    path = published_path(home)
    if path is None or employee_id is None:
        return Circle()
    return _read_circle(path, path.stat().st_mtime_ns, employee_id, entity)


def ambiguity(home: Home, actor: Actor) -> str | None:
    """If the user's staff number fits several people: that, and how to settle it."""
    with suppress(DamagedWarehouseError):  # users are managed without the warehouse too
        if entities := circle_of(home, actor.employee_id, actor.entity).rival_entities:
            return _(
                "The staff number {number} is used in several entities ({entities}), so no claims "
                "count as {name}'s or their team's. An admin settles it on the Users page, or with "
                "`xfin users change {name} --entity ENTITY`.",
                number=actor.employee_id,
                entities=", ".join(entities),
                name=actor.name,
            )
    return None


def entity_to_store(home: Home, employee_id: str, typed: str | None) -> str | None:
    """`typed` as the ledgers spell it; or else the one entity that has this number now."""
    with suppress(DamagedWarehouseError):
        circle = circle_of(home, employee_id, None)
        if typed:
            return next(
                (h.entity for h in circle.candidates if fold(h.entity) == fold(typed)), typed
            )
        # Claims that state no entity may yet get a staff list that does.
        if circle.me and (circle.me.is_listed or circle.me.entity != NO_ENTITY):
            return circle.me.entity
    return typed or None


def shared_numbers(home: Home) -> set[str]:
    """The staff numbers that several entities use."""
    with suppress(DamagedWarehouseError):
        if path := published_path(home):
            with connect_to(path) as db:
                rows = fetch_rows(db, f"SELECT number FROM ({PEOPLE}) WHERE person_key <> number")
            return {row["number"] for row in rows}
    return set()


@lru_cache(maxsize=1024)
def _read_circle(generation: Path, _written_at: int, number: str, entity: str | None) -> Circle:
    with connect_to(generation) as db:
        rows = fetch_rows(
            db,
            f"SELECT * FROM ({_CIRCLE}) WHERE is_candidate OR is_report OR manager_id = $viewer "
            "ORDER BY firm, is_claimant DESC, name",
            {"viewer": number, "viewer_entity": entity},
        )
    candidates = {
        row["firm"]: Holder(row["person_key"], row["firm"], row["name"], row["is_listed"])
        for row in rows
        if row["is_candidate"]
    }
    rivals = candidates or dict.fromkeys(row["firm"] for row in rows)
    return Circle(
        tuple(candidates.values()),
        frozenset(row["person_key"] for row in rows if row["is_report"]),
        tuple(rivals) if any(row["is_ambiguous"] for row in rows) else (),
    )
