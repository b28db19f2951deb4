"""What a conversation keeps of its last answer, for the message that follows."""

from datetime import date
from typing import Any

from pydantic import BaseModel, ValidationError

from xfin_pipeline.agents.user_agent.query import CALENDAR_UNITS, Filter, Query, Question
from xfin_pipeline.catalog.topics import topics
from xfin_pipeline.stores.warehouse.query import Row
from xfin_pipeline.text.periods import whole

_MOST_NAMED = 20


class Context(BaseModel):
    question: Question | None = None
    found: Question | None = None  # the same, narrowed to its document or to what came out on top
    whom: str = ""  # what 他 or "they" means
    was_unanswered: bool = False  # so a follow-up to it would drop what was not read

    @classmethod
    def recall(cls, memory: dict[str, Any]) -> "Context":
        try:
            context = cls.model_validate(memory)
        except ValidationError:  # an earlier release wrote it with other fields
            return cls()
        queries = context.question.queries if context.question else ()
        return context if all(query.dataset in topics() for query in queries) else cls()

    @classmethod
    def after(cls, question: Question, rows: list[Row], currency: str) -> "Context":
        """Of the top ones in several currencies, those in `currency` are meant."""
        context = cls(question=question, found=question if question.documents else None)
        if rows and len(question.queries) == 1 and question.queries[0].limit:
            rows = [row for row in rows if row.get("currency") == currency] or rows
            context.found = _narrowed(question.queries[0], rows)
        for field in ("party", "person"):
            asked = {name for query in question.queries for name in query.values_of(field)}
            names = asked or {row.get(field) or "" for row in rows}
            context.whom = names.pop() if len(names) == 1 and all(names) else context.whom
        return context


def _narrowed(ranking: Query, rows: list[Row]) -> Question | None:
    name, *others = ranking.group_by or ["document"]
    values = tuple(dict.fromkeys(row.get(name) or "" for row in rows))
    if others or not all(values) or len(values) > (_MOST_NAMED if ranking.group_by else 1):
        return None
    query = ranking.but(group_by=(), having=(), order=None, limit=None, only_last=False)
    if name == "month":
        months = tuple(whole("month", date.fromisoformat(f"{one}-01")) for one in values)
        return Question(queries=(query.but(periods=months),))
    if name in ("document", *CALENDAR_UNITS):
        return Question(documents=values) if name == "document" else None
    kept = (one for one in query.filters if one.field != name)
    return Question(queries=(query.but(filters=(*kept, Filter(field=name, values=values))),))
