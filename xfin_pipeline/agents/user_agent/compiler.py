"""From a query to SQL, under the asker's row rules. All that a person typed is a parameter."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from xfin_pipeline.access.row_rules import visible_rows
from xfin_pipeline.agents.user_agent.query import Bound, Filter, Query
from xfin_pipeline.catalog.registry import datasets
from xfin_pipeline.catalog.topics import Attribute, Default, Measure, Part
from xfin_pipeline.domain.roles import Actor, Permission

Statement = tuple[str, dict[str, object]]  # SQL, and its named parameters

DATASET = re.compile(r"\{(\w+\.\w+)\}")
HEADS = {"person": "people", "party": "parties"}  # what a count of an attribute's values is called
_CALENDAR = {
    "day": "strftime({}, '%Y-%m-%d')",
    "week": "strftime({}, '%G-W%V')",
    "month": "strftime({}, '%Y-%m')",
    "quarter": "concat(year({0}), '-Q', quarter({0}))",
    "year": "strftime({}, '%Y')",
}


@dataclass(frozen=True)
class Scope:
    """What a query's SQL needs beside the query."""

    actor: Actor
    as_of: date
    keys: dict[Filter, list[str]] = field(default_factory=dict)  # what a filter's names stand for
    view: Callable[[str], str] = str  # what to read for a dataset, given its name

    def statement(self, sql: str, parameters: Mapping[str, object]) -> Statement:
        """With the visible rows in place of each dataset, and only the parameters that it uses."""
        values = {"as_of": self.as_of, **parameters}
        for name in set(DATASET.findall(sql)):
            rows, viewer = visible_rows(self.actor, datasets()[name].row_rule, self.view(name))
            sql, values = sql.replace(f"{{{name}}}", rows), values | viewer
        return sql, {name: values[name] for name in re.findall(r"\$(\w+)", sql)}


class Compiler:
    """The statements of a query that has at most one period."""

    def __init__(self, query: Query, scope: Scope) -> None:
        self._query, self._period, self._scope = query, next(iter(query.periods), None), scope
        self._topic, self._amount = query.topic, query.amount
        self._currency = ["currency"] if self._amount else []
        self._last = min([scope.as_of, *(period.end for period in query.periods)])
        self._parameters: dict[str, object] = {"as_of": self._last} if query.is_balance else {}
        self._joins: dict[str, None] = {}
        # Nights and their price are those of one stay, not of all that a claim holds.
        is_by_line = any(m.per or (m.unit and m.aggregate == "sum") for m in query.figures)
        self._document = "row_id" if is_by_line or query.by_line else self._topic.document

    def totals(self) -> Statement:
        """One row a currency."""
        by = "GROUP BY currency ORDER BY currency" if self._amount else "HAVING count(*) > 0"
        columns = [*self._currency, *self._figures()]
        if heads := self._query.count_of:  # the same person may have several currencies
            columns.append(f"(SELECT count(DISTINCT {self._key(heads)}) FROM chosen) AS all_heads")
        return self._finished(self._chosen(f"SELECT {', '.join(columns)} FROM chosen {by}"))

    def groups(self, limit: int | None) -> Statement:
        query, hidden = self._query, {name: f"key_{name}" for name in self._query.group_by}
        keys = ", ".join(hidden.values())
        total = self._measure("amount" if self._amount else "count")
        columns = [f'{self._key(n)} AS key_{n}, min({self._text(n)}) AS "{n}"' for n in hidden]
        columns += [*self._currency, *self._figures()]
        # A count is of all currencies together.
        columns.append(f"sum({self._measure('count')}) OVER (PARTITION BY {keys}) AS all_count")
        if query.with_share:
            whole = f"sum({total}) OVER (PARTITION BY {', '.join(self._currency) or 'true'})"
            columns.append(f"{_per(f'100 * {total}', whole)} AS share")
        having = self._bounds(query.having, _column)
        if query.limit or query.having:  # what names nobody is not the top one
            having += [f"{key} IS NOT NULL" for key in hidden.values()]
        by, first = ", ".join([keys, *self._currency]), query.group_by[0]
        natural = "currency, amount DESC" if self._amount else "count DESC"
        if first == "bucket":
            natural = f"list_position({list(self._topic.attributes[first].values)}, bucket)"
        elif first in _CALENDAR or len(hidden) > 1:
            natural = f'"{first}", {natural}'
        grouped = f"SELECT {', '.join(columns)} FROM chosen GROUP BY {by}"
        select = f"SELECT * EXCLUDE (all_count, {keys}) FROM ({grouped}) WHERE {_all(having)}"
        return self._finished(self._chosen(f"{select} {self._ranked(natural, limit)}"))

    def documents(self, limit: int | None) -> Statement:
        query, topic, day = self._query, self._topic, self._query.day
        names = [*query.top_of_each, *topic.listed, *query.columns]
        names += [measure.name for measure in query.figures]
        columns = {f"key_{name}": self._key(name) for name in query.top_of_each}
        by = ", ".join([self._document, *columns, *self._currency])
        star = f"* EXCLUDE ({', '.join(columns)})" if columns else "*"
        columns |= {name: self._of_document(name) for name in names}
        if day:
            columns["date"] = f"min({self._use(day)})"
        if query.asks:
            of_a_line = topic.parts[query.asks[0].field].via != "{}"  # one flagged line is enough
            columns["is_so"] = f"bool_{'or' if of_a_line else 'and'}({self._asked()})"
        if self._amount:
            columns |= {"currency": "currency", "amount": self._measure("amount")}
        is_dated = day and not (query.is_balance or topic.view or query.bounds)
        natural = "date DESC" if is_dated else "currency, amount DESC" if self._amount else "1"
        # Somebody's own list also shows what was rejected.
        is_own = query.whose == "mine" or not self._scope.actor.may(Permission.SEE_REPORTS_CLAIMS)
        is_plain = query.as_list and not (query.bounds or query.order or query.asks)
        shows_all = is_plain and (is_own or query.values_of("person"))
        defaults = [one for one in query.defaults if one.in_own_lists or not shows_all]
        select = ", ".join(f'{sql} AS "{name}"' for name, sql in columns.items())
        select = f"SELECT {star} FROM (SELECT {select} FROM chosen GROUP BY {by})"
        return self._finished(self._chosen(f"{select} {self._ranked(natural, limit)}", defaults))

    def absent(self, among: Query) -> Statement:
        """The values that `among` has, and this query has not."""
        (name,), others = self._query.group_by, Compiler(among, self._scope)
        others._parameters = self._parameters
        having = self._bounds(self._query.having, self._measure)
        present = f"SELECT {self._key(name)} AS member FROM chosen GROUP BY 1 HAVING {_all(having)}"
        members = f"SELECT {others._key(name)} AS member, min({others._text(name)}) AS its_name"
        members = others._chosen(f"{members} FROM chosen WHERE member IS NOT NULL GROUP BY 1")
        absent = f"({members}) ANTI JOIN ({self._chosen(present)}) USING (member)"
        return self._finished(f'SELECT its_name AS "{name}" FROM {absent} ORDER BY 1')

    def lines(self, numbers: Sequence[str], *, in_full: bool) -> Statement:
        """The rows that bear one of these numbers: with every part, or cheaply, their ids alone."""
        topic, bound = self._topic, ", ".join(map(self._bind, numbers))
        columns = ["row_id", f"CAST({topic.document} AS VARCHAR) AS document_key"]
        columns.append(f"{self._asked() if self._query.asks else 'NULL'} AS is_so")
        for part in (*topic.attributes.values(), *topic.measures.values(), *topic.days.values()):
            per = part.per if isinstance(part, Measure) else ""
            if in_full:
                sql = _per(part.sql, per) if per else self._use(part)
                columns.append(f'{sql} AS "{part.name}"')
        numbered = [a.sql for a in topic.attributes.values() if a.holds == "numbers"]
        sought = " OR ".join(f"upper({column}) IN ({bound})" for column in numbered)
        where = _all([f"({sought})", *self._within()])
        order = "source_row" if topic.rows.startswith("{ledger.") else "row_id"
        rows = f"{self._rows()} WHERE {where} ORDER BY 2, {order} LIMIT 500"
        return self._finished(f"SELECT {', '.join(columns)} FROM {rows}")

    def states(self, part: Part) -> Statement:
        """Whether any row states `part`; null if there are no rows."""
        column = self._use(part)
        stated = getattr(part, "where", "") or f"{column} IS NOT NULL"
        return self._finished(f"SELECT bool_or(({stated}) IS TRUE) FROM {self._rows()}")

    def _finished(self, sql: str) -> Statement:
        return self._scope.statement(sql, self._parameters)

    def _rows(self) -> str:
        return "\n".join(filter(None, [self._topic.rows, *self._joins]))

    def _chosen(self, select: str, defaults: list[Default] | None = None) -> str:
        query, needed = self._query, (*self._query.figures, self._amount)
        conditions = [*map(self._condition, query.filters), *self._within()]
        conditions += [one.where for one in needed if one and one.where and self._use(one)]
        conditions += [one.sql for one in (query.defaults if defaults is None else defaults)]
        window = f" OVER (PARTITION BY {', '.join([self._document, *self._currency])})"
        bounds = self._bounds(query.bounds, lambda name: self._measure(name, window))
        where = _all(conditions) + (f"\nQUALIFY {_all(bounds)}" if bounds else "")
        return f"WITH chosen AS (\nSELECT * FROM {self._rows()}\nWHERE {where}\n)\n{select}"

    def _bind(self, value: object) -> str:
        self._parameters[name := f"p{len(self._parameters)}"] = value
        return f"${name}"

    def _use(self, part: Part) -> str:
        self._joins[part.join] = None
        return part.sql

    def _within(self) -> list[str]:
        """No row dated after the day asked about is seen, whatever the period."""
        period, day = self._period, self._query.day
        conditions = [f"{one.sql} <= $as_of" for one in list(self._topic.days.values())[:1]]
        if day and period and not self._query.is_balance:
            conditions.append(f"{self._use(day)} <= {self._bind(period.end)}")
            conditions += [f"{day.sql} >= {self._bind(period.start)}"] if period.start else []
        return conditions

    def _asked(self) -> str:
        return f"({_all(map(self._condition, self._query.asks))}) IS TRUE"

    def _condition(self, chosen: Filter) -> str:
        part, keys = self._topic.parts[chosen.field], ""
        if chosen.op in ("any", "blank"):
            return "true" if chosen.op == "any" else f"{self._use(part)} IS NULL"
        if chosen.op in ("contains", "lacks"):
            sought = [self._bind(value.lower()) for value in chosen.values]
            test = " OR ".join(f"contains(lower({self._use(part)}), {one})" for one in sought)
            return f"({test}) IS {'NOT TRUE' if chosen.op == 'lacks' else 'TRUE'}"
        if chosen.op in ("is", "is_not") and chosen in self._scope.keys:  # its rows are known
            rows = self._bind(self._scope.keys[chosen])
            return f"{'NOT ' * (chosen.op == 'is_not')}list_contains({rows}::VARCHAR[], row_id)"
        test = self._key(part.name) if part.via == "{}" else getattr(part, "key", "") or part.sql
        if isinstance(part, Attribute):
            keys = f"{self._bind(self._scope.keys.get(chosen, list(chosen.values)))}::VARCHAR[]"
            test = f"{'upper' * (part.holds == 'numbers')}({test}) IN (SELECT unnest({keys}))"
        denial = " IS NOT TRUE" if chosen.op in ("not_in", "is_not") else ""
        return f"({part.via.replace('$keys', keys).replace('{}', f'({test})')}){denial}"

    def _bounds(self, bounds: Iterable[Bound], figure: Callable[[str], str]) -> list[str]:
        return [f"{figure(self._alias(b.measure))} {b.op} {self._bind(b.value)}" for b in bounds]

    def _alias(self, name: str) -> str:
        return "amount" if getattr(self._topic.parts.get(name), "is_amount", False) else name

    def _text(self, name: str) -> str:
        if name in _CALENDAR and (day := self._query.day):
            return _CALENDAR[name].format(self._use(day))
        return self._use(self._topic.parts[name])

    def _key(self, name: str) -> str:
        attribute = self._topic.attributes.get(name)
        if attribute and attribute.key:
            self._joins[attribute.key_join or attribute.join] = None
        return (attribute and attribute.key) or self._text(name)

    def _of_document(self, name: str) -> str:
        if name in self._topic.measures:
            return self._measure(name)
        text = self._text(name)
        if name in self._topic.attributes and name not in ("document", "person", "department"):
            return f"string_agg(DISTINCT {text}, ' / ' ORDER BY {text})"
        return f"min({text})"

    def _measure(self, name: str, window: str = "") -> str:
        if name == "count":
            return f"count(DISTINCT {self._topic.document})".replace("DISTINCT row_id", "*")
        measure = (name == "amount" and self._amount) or self._topic.measures[name]
        figure = f"{measure.aggregate}({self._use(measure)}){window}"
        return _per(figure, f"sum({measure.per}){window}") if measure.per else figure

    def _figures(self) -> list[str]:
        query, per = self._query, self._query.average_per
        names = ["count", *["amount"] * bool(self._amount), *(one.name for one in query.figures)]
        figures = {name: self._measure(name) for name in names}
        counted = {query.count_of if query.group_by else None, per} - {None, "document"}
        for name in counted - {*query.group_by, *_CALENDAR}:
            figures[HEADS.get(str(name), "heads")] = f"count(DISTINCT {self._key(str(name))})"
        if per and (averaged := next(iter(query.figures), self._amount)):
            divisor = figures["count"] if per == "document" else f"count(DISTINCT {self._key(per)})"
            if per in _CALENDAR and query.day:  # an empty month counts too, once the ledger began
                start, column = self._period and self._period.start, self._use(query.day)
                first = f"(SELECT min({column}) FROM {self._rows() if start else 'chosen'})"
                days = (f"greatest({self._bind(start)}::DATE, {first})", self._bind(self._last))
                ends = (f"date_trunc('{per}', {day}::DATE)" for day in days)
                figures["spans"] = divisor = f"(date_diff('{per}', {', '.join(ends)}) + 1)"
            figures["average"] = _per(f"sum({averaged.sql})", divisor)
        return [f'{sql} AS "{name}"' for name, sql in figures.items()]

    def _ranked(self, order: str, limit: int | None) -> str:
        """Amounts in different currencies are never ranked against each other. Ties all stay."""
        query, top = self._query, ""
        if query.order:
            by = self._alias(query.order.by)
            has_unit = by in ("count", "date") or getattr(self._topic.parts.get(by), "unit", None)
            within = [f"key_{name}" for name in query.top_of_each]
            within += [] if has_unit else self._currency
            ranking = f"{_column(by)} {'DESC' if query.order.descending else 'ASC'} NULLS LAST"
            order = ", ".join([*within, ranking])
            if query.limit:
                window = f"PARTITION BY {', '.join(within) or 'true'} ORDER BY {ranking}"
                rank, test = ("dense_rank", "=") if query.only_last else ("rank", "<=")
                top = f"QUALIFY {rank}() OVER ({window}) {test} {self._bind(query.limit)} "
        return f"{top}ORDER BY {order}, 1, 2" + (f" LIMIT {limit}" if limit else "")


def _all(conditions: Iterable[str]) -> str:
    return " AND ".join(conditions) or "true"


def _column(figure: str) -> str:
    return "all_count" if figure == "count" else f'"{figure}"'


def _per(total: str, divisor: str) -> str:
    """To the cent, rounded half up: dividing a decimal would give a double."""
    hundredths = f"nullif(CAST({divisor} * 100 AS HUGEINT), 0)"
    cents = f"(CAST(abs({total}) * 20000 AS HUGEINT) + {hundredths}) // (2 * {hundredths})"
    return f"CAST(sign({total}) * ({cents}) AS DECIMAL(30, 0)) * 0.01"
