"""Queries that a program wrote, and their workbooks. They pass the same checks as a question."""

import io
from collections.abc import Sequence
from datetime import date
from typing import Any

from xfin_pipeline.access.permissions import require
from xfin_pipeline.agents.user_agent.directory import hidden_topics
from xfin_pipeline.agents.user_agent.figures import answer_queries
from xfin_pipeline.agents.user_agent.query import Query
from xfin_pipeline.agents.user_agent.runner import Runner
from xfin_pipeline.agents.user_agent.turn import Answer, Turn, UnclearError
from xfin_pipeline.agents.user_agent.wording import as_table
from xfin_pipeline.catalog.topics import topics
from xfin_pipeline.domain.dates import as_of_day
from xfin_pipeline.domain.errors import InvalidInputError
from xfin_pipeline.domain.roles import Actor, Permission
from xfin_pipeline.finance.cash.open_items import read_books
from xfin_pipeline.i18n import _
from xfin_pipeline.settings import Home
from xfin_pipeline.stores.spreadsheets import Sheet, write_xlsx

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_ROWS_IN_A_SHEET = 100_000


def describe_datasets(actor: Actor) -> dict[str, Any]:
    """The names that the actor's queries can use, with their labels and fixed values."""
    shown = {"__all__": {"label", "values", "unit"}}
    parts = dict.fromkeys(("attributes", "measures", "days", "subsets"), shown)
    return {
        name: topic.model_dump(include={"label": True, **parts}, exclude_defaults=True)
        for name, topic in topics().items()
        if name not in hidden_topics(actor)
    }


def run_queries(
    home: Home, actor: Actor, queries: Sequence[Query], day: date | None, most_rows: int = 100
) -> Answer:
    """As of `day`, by default today. Raises `InvalidInputError` where the agent would ask back."""
    require(home, actor, Permission.READ_STANDARD, "ask")
    turn = Turn(home, actor, "", as_of_day(day, home.today()))
    try:
        with read_books(home) as db:
            return answer_queries(Runner(turn, db, most_rows), queries)
    except UnclearError as error:
        raise InvalidInputError(str(error)) from None


def workbook(home: Home, actor: Actor, queries: Sequence[Query], day: date | None) -> bytes:
    """The answer with all of its rows, the documents behind it, and how it was read, as XLSX."""
    answer, file = run_queries(home, actor, queries, day, _ROWS_IN_A_SHEET), io.BytesIO()
    tables = {_("Answer"): answer.rows, _("Documents behind it"): answer.details}
    sheets = [Sheet(name, *as_table(rows)) for name, rows in tables.items() if rows]
    words = Sheet(_("In words"), [_("Answer")], [[line] for line in answer.answer.splitlines()])
    write_xlsx(file, [*sheets, words])
    return file.getvalue()
