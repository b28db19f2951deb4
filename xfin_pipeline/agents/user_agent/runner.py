"""Running one asker's queries, for the rows that an answer is made of."""

from collections.abc import Iterator
from functools import cache

from xfin_pipeline.agents.user_agent.checking import checked, own_limits
from xfin_pipeline.agents.user_agent.compiler import Compiler, Scope, Statement
from xfin_pipeline.agents.user_agent.query import Query
from xfin_pipeline.agents.user_agent.turn import Answer, Turn, UnclearError
from xfin_pipeline.catalog.registry import datasets
from xfin_pipeline.catalog.topics import topics
from xfin_pipeline.domain.money import ZERO
from xfin_pipeline.i18n import _
from xfin_pipeline.rules.precheck import own_excesses
from xfin_pipeline.stores.warehouse.query import Db, Row, fetch_rows, fetch_value
from xfin_pipeline.text.periods import Period, whole

LONGEST_TREND = 36
_USUAL_TREND = 6


class Runner:
    """Checks, compiles and runs queries on one connection."""

    def __init__(self, turn: Turn, db: Db, most_rows: int = 100) -> None:
        self.turn, self.db, self.most_rows = turn, db, most_rows
        self.scope = Scope(turn.actor, turn.as_of, view=cache(self._view))
        self._statements: list[Statement] = []

    def checked(self, query: Query) -> Query:
        """The query as it can be run. Raises `UnclearError` or `RefusedError` if it cannot."""
        turn, query = self.turn, checked(self.turn, query, self.scope.keys)
        for one in own_limits(turn.actor, query):
            self.scope.keys[one] = list(own_excesses(turn.home, self.db, turn.actor, turn.as_of))
        return query

    def totals(self, query: Query) -> list[Row]:
        """One row a currency."""
        return self.fetch(Compiler(query, self.scope).totals())

    def rows(self, query: Query) -> list[Row]:
        """Its groups or documents. Of too many, one more than `most_rows`."""
        compiler, reword = Compiler(query, self.scope), query.topic.reword
        if query.has_none:
            return self.fetch(compiler.absent(self._members(query)))
        if query.trend or query.is_change:
            return list(self._balances(query)) if query.trend else self._changes(query)
        if query.group_by:
            return self.fetch(compiler.groups(None if query.having else self.most_rows + 1))
        rows = self.fetch(compiler.documents(self.most_rows + 1))
        return reword(self.db, self.turn.actor, rows) if reword and rows else rows

    def fetch(self, statement: Statement) -> list[Row]:
        self._statements.append(statement)
        return fetch_rows(self.db, *statement)

    def with_sql(self, answer: Answer) -> Answer:
        """With every statement that was run. Several have their parameters by position."""
        bound = {str(n): values for n, (_sql, values) in enumerate(self._statements, start=1)}
        sql = ";\n\n".join(sql for sql, _values in self._statements) or None
        return answer.but(sql=sql, parameters=bound["1"] if len(bound) == 1 else bound)

    def require_stated(self, query: Query) -> None:
        """An export without statuses does not show that nothing is pending."""
        topic, columns = query.topic, {*datasets()[query.topic.dataset].column_names, "category"}
        chosen = [topic.parts[f.field] for f in query.filters if f.op in ("in", "is", "contains")]
        names = {getattr(one, "of", one.name) for one in chosen} & columns & topic.parts.keys()
        parts = [topic.parts[name] for name in sorted(names)]
        measures = filter(None, (*query.figures, query.amount))
        parts += [one for one in measures if one.where and one.aggregate == "sum"]
        for part in () if topic.view else parts:
            is_stated = fetch_value(self.db, *Compiler(query, self.scope).states(part))
            if is_stated is False or (part is query.amount and not is_stated):
                text = _("“{what}” was not imported, so I cannot tell.", what=_(part.label))
                raise UnclearError(text)

    def _view(self, table: str) -> str:
        views = (topic.view for topic in topics().values() if topic.dataset == table)
        return next((view(self.turn.home, self.db) for view in views if view), table)

    def _members(self, query: Query) -> Query:
        """All who could have such rows: the staff list, say, or else all who have any."""
        among = topics().get(query.topic.attributes[query.group_by[0]].among)
        topic = among if among and self.turn.directory.has_rows(among) else query.topic
        who = {"person", "department", "grade", "party", "entity"} & topic.attributes.keys()
        # A customer whose documents are all settled is still a customer.
        every = [m.name for m in topic.measures.values() if m.is_amount and not m.is_balance]
        filters = tuple(one for one in query.filters if one.field in who)
        return Query(dataset=topic.name, measures=tuple(every[:1]), filters=filters)

    def _balances(self, query: Query) -> Iterator[Row]:
        """How a balance stood at the end of each month, or other unit."""
        if query.order or query.having or len(query.periods) > 1:
            raise UnclearError(_("A balance can be shown month by month, but not ranked so."))
        unit, (period,) = query.trend, query.periods or [Period(end=self.turn.as_of)]
        last = min(period.end, self.turn.as_of)
        ends = [min(whole(unit, last, -n).end, last) for n in range(LONGEST_TREND)]
        for day in sorted(end for end in ends if end >= (period.start or ends[_USUAL_TREND - 1])):
            groups = tuple(name for name in query.group_by if name != unit)
            then = query.but(group_by=groups, periods=(Period(end=day),))
            yield from ({unit: str(day)} | r for r in (self.rows if groups else self.totals)(then))

    def _changes(self, query: Query) -> list[Row]:
        """Each group in the first period, against the second."""
        plain, changes = query.but(order=None, limit=None, top_of_each=()), dict[object, Row]()
        for period, name in zip(query.periods, ("amount", "earlier"), strict=True):
            for row in self.fetch(Compiler(plain.but(periods=(period,)), self.scope).groups(None)):
                blank = row | {"count": 0, "amount": ZERO, "earlier": ZERO}
                one = changes.setdefault((row["currency"], *map(row.get, query.group_by)), blank)
                one |= row if name == "amount" else {name: row["amount"]}
                one["change"] = one["amount"] - one["earlier"]
        sign, top = 1 if query.order and not query.order.descending else -1, list[Row]()
        for row in sorted(changes.values(), key=lambda r: (r["currency"], sign * r["change"])):
            ahead = [one["change"] for one in top if one["currency"] == row["currency"]]
            if not query.limit or len(ahead) < query.limit or row["change"] == ahead[-1]:
                top.append(row)
        return top
