"""The part of the ledgers that a change set reaches, as it was before and as it is after."""

from collections.abc import Collection, Mapping
from datetime import date
from functools import cache

from xfin_pipeline.catalog.changes import ChangeSet
from xfin_pipeline.rules.evaluator.statement import Statement
from xfin_pipeline.rules.evaluator.views import Scope, declared_views
from xfin_pipeline.rules.templates.base import Reach
from xfin_pipeline.stores.warehouse.query import Db, SqlFile, fetch_value, has_rows

# A full pass is cheaper than two passes over more than this share of a ledger, or of a small one.
LARGEST_SHARE = 0.2
FEWEST_ROWS = 50_000

_VIEW_COLUMNS = {"employee", "party_key"}  # other keys are searched in the table, which is faster
_SQL = SqlFile(__package__, "reach")


class Reached:
    """Gathers the unchanged rows that bear on changed ones, in a table `reached_<ledger>` each."""

    def __init__(self, db: Db, changes: ChangeSet, as_of: date, stored: Collection[str]) -> None:
        """`stored` names the views that are tables on `db` already."""
        self._db, self._changes, self._as_of, self._stored = db, changes, as_of, stored
        self._sizes: dict[str, int] = {}
        self._add_rows = cache(self._add_rows_once)  # many rules have the same reach

    def add(self, reach: Reach | None, ledgers: frozenset[str]) -> bool:
        """Add the rows of `ledgers` within `reach`. False if a full pass would be cheaper."""
        if reach is None or not self._changes.rewritten.isdisjoint(ledgers):
            return False
        if sum(map(self._size, ledgers)) < FEWEST_ROWS:
            return False
        if reach.by and not self._add_rows(ledgers, reach.by, reach.days, ""):
            return False
        widens = f"WINDOW alike AS (PARTITION BY {', '.join(reach.by)}) QUALIFY {reach.widened_if}"
        return not reach.widened_by or self._add_rows(ledgers, reach.widened_by, "", widens)

    def store_sides(self) -> tuple[dict[str, str], dict[str, str]]:
        """The table that stands for each ledger before the changes, and after them."""
        sides: dict[int, dict[str, str]] = {-1: {}, 1: {}}
        for name in self._sizes:
            for sign, tables in sides.items():
                tables[name] = f"{name}_{'after' if sign > 0 else 'before'}"
                changed = self._changes.tables.get(
                    name, f"(SELECT *, 0 AS sign FROM reached_{name} LIMIT 0)"
                )
                self._db.execute(
                    _SQL("side", table=tables[name], ledger=name, changed=changed, sign=sign)
                )
            self._db.execute(f"DROP TABLE reached_{name}")
        return sides[-1], sides[1]

    def _size(self, ledger: str) -> int:
        if ledger not in self._sizes:
            self._db.execute(_SQL("start", ledger=ledger))
            self._sizes[ledger] = fetch_value(self._db, f"SELECT count(*) FROM ledger.{ledger}")
        return self._sizes[ledger]

    def _add_rows_once(
        self, ledgers: frozenset[str], by: tuple[str, ...], days: str, widens: str
    ) -> bool:
        """Add the rows that share `by` with a changed row, or with a reached one that `widens`."""
        seeds = {name: table for name, table in self._changes.tables.items() if name in ledgers}
        if widens:
            also = {name: f"UNION ALL BY NAME FROM {table}" for name, table in seeds.items()}
            seeds = {name: f"(FROM reached_{name} {also.get(name, '')})" for name in ledgers}
        keys = ", ".join(f"{sql} AS key_{number}" for number, sql in enumerate(by))
        looking = (f"SELECT {keys}, day FROM {_keyed_view(name)} {widens}" for name in seeds)
        self._execute(
            "reach_keys", _SQL("keys", rows=" UNION ALL ".join(f"({s})" for s in looking)), seeds
        )
        if not has_rows(self._db, "reach_keys"):
            return True
        same = " AND ".join(f"line.key_{n} = reach_keys.key_{n}" for n in range(len(by)))
        if days:
            longest = self._longest(days, ledgers, seeds)
            same += f" AND day BETWEEN first_day - {longest} AND last_day + {longest}"
        for name in (name for name in ledgers if self._sizes[name]):
            likely = f"{by[0]} IN (SELECT key_0 FROM reach_keys)" if len(by) > 1 else "true"
            # Views pass `source_row` on, so it can carry each row's place in its table.
            placed = _SQL("placed", ledger=name)
            view = _keyed_view(name) if days or _VIEW_COLUMNS.intersection(by) else placed
            sql = _SQL(
                "places", keys=keys, day=", day" * bool(days), view=view, likely=likely, same=same
            )
            count = self._execute("reach_places", sql, {name: placed})
            if count > max(LARGEST_SHARE * self._sizes[name], FEWEST_ROWS / 10):
                return False
            self._db.execute(_SQL("fetch", ledger=name))
        return True

    def _longest(self, days: str, ledgers: Collection[str], seeds: Mapping[str, str]) -> int:
        """The old rows count too, since the longest line may be the one that has gone."""
        longest = 0
        for sources, names in (({}, ledgers), (seeds, seeds)):
            for name in names:
                sql = self._over_views(f"SELECT max({days}) FROM {_keyed_view(name)}", sources)
                longest = max(longest, int(fetch_value(self._db, *sql) or 0))
        return longest

    def _execute(self, table: str, select: str, sources: Mapping[str, str]) -> int:
        sql, parameters = self._over_views(select, sources)
        return int(
            fetch_value(self._db, f"CREATE OR REPLACE TEMP TABLE {table} AS {sql}", parameters)
        )

    def _over_views(self, select: str, sources: Mapping[str, str]) -> Statement:
        views = Scope(tables=sources, stored=self._stored).views()
        return Statement.over(views, select, {"as_of": self._as_of})


def _keyed_view(ledger: str) -> str:
    """The view in which a reach's expressions are read."""
    return f"party_{ledger}" if f"party_{ledger}" in declared_views() else ledger
