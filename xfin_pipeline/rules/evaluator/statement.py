"""A rule as portable SQL statements, with its values apart."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple, Self

from xfin_pipeline.catalog.ledger import DATE_BOUNDS
from xfin_pipeline.rules.templates.base import Context, ParameterTable, Template

_IN_EFFECT = "day BETWEEN $effective_from AND $effective_to"


def reads(sql: str, table: str) -> bool:
    return bool(re.search(rf"(?i)(FROM|JOIN)\s+{table}\b", sql))


class Statement(NamedTuple):
    sql: str
    parameters: Mapping[str, object]

    @classmethod
    def using(cls, sql: str, available: Mapping[str, object]) -> Self:
        """DuckDB refuses a parameter that the statement does not name."""
        named = set(re.findall(r"\$(\w+)", sql))
        return cls(sql, {name: value for name, value in available.items() if name in named})

    @classmethod
    def over(cls, views: Mapping[str, str], select: str, available: Mapping[str, object]) -> Self:
        """`select`, with the views that it needs in front."""
        body, steps = f"SELECT * FROM (\n{select}\n) AS result", list[str]()
        for name, sql in reversed(list(views.items())):
            if any(reads(text, name) for text in (body, *steps)):
                # Inlined, each use of a view scans only the columns that it needs.
                steps.insert(0, f"{name} AS NOT MATERIALIZED (\n{sql}\n)")
        prelude = "WITH " + ",\n".join(steps) if steps else ""
        return cls.using(f"{prelude}\n{body}", available)


@dataclass(frozen=True)
class CheckStatements:
    hits: Statement  # the columns that templates/base.py lists
    source: str  # what it selects from
    in_scope: str  # two conditions on those rows
    checkable: str
    values: Mapping[str, object]
    tables: Mapping[str, ParameterTable]


def parameters_of(template: Template, as_of: date) -> dict[str, object]:
    return template.scalar_fields() | {
        "as_of": as_of,
        "effective_from": template.effective_from or DATE_BOUNDS[0],
        "effective_to": template.effective_to or DATE_BOUNDS[1],
    }


def statements_of(
    template: Template, context: Context, views: Mapping[str, str]
) -> CheckStatements:
    check, inputs = template.check(), template.inputs(context)
    values = {**parameters_of(template, context.as_of), **inputs.parameters}
    source = f"(\n{check.source}\n) AS source" if check.source else check.ledger
    in_scope = f"{_IN_EFFECT} AND ({check.scope})"
    views = {
        **views,
        "in_scope": f"SELECT * FROM {source} WHERE {in_scope}",
        "checked": f"SELECT * FROM in_scope WHERE {check.checkable}",
    }
    select = f"SELECT * FROM (\n{template.sql()}\n) AS hits WHERE {_IN_EFFECT}"
    hits = Statement.over(views, select, values)
    return CheckStatements(hits, source, in_scope, check.checkable, values, inputs.tables)
