"""One message to the User Agent, its answer, and what is remembered between messages."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from enum import StrEnum, auto
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, PlainSerializer
from sqlalchemy import delete

from xfin_pipeline.agents.user_agent.directory import Directory
from xfin_pipeline.agents.user_agent.query import Query
from xfin_pipeline.domain.dates import utc_now
from xfin_pipeline.domain.roles import Actor
from xfin_pipeline.domain.serialization import to_plain
from xfin_pipeline.settings import Home
from xfin_pipeline.stores.state.session import reading, transaction
from xfin_pipeline.stores.state.tables.conversations import Conversation

_KEPT_FOR = timedelta(days=30)
_Plain = Annotated[dict[str, Any], PlainSerializer(to_plain, dict[str, Any], when_used="json")]


@dataclass(frozen=True)
class Turn:
    home: Home
    actor: Actor
    text: str
    as_of: date
    memory: dict[str, Any] = field(default_factory=dict)  # kept for the rest of the conversation
    invoice_ids: tuple[str, ...] = ()  # the invoice documents attached to the message

    @cached_property
    def directory(self) -> Directory:
        return Directory(self.home, self.actor)


class ReplyStatus(StrEnum):
    ANSWERED = auto()
    NEEDS_INPUT = auto()
    NEEDS_CONFIRMATION = auto()
    REFUSED = auto()


class Choice(BaseModel):
    label: str
    text: str = Field(description="The message to send for it.")


class Chart(BaseModel):
    """One bar a row, in one currency or unit."""

    title: str
    labels: list[str]
    values: list[Decimal]


class Answer(BaseModel):
    status: ReplyStatus = ReplyStatus.ANSWERED
    answer: str
    rows: list[_Plain] = []
    details: list[_Plain] = Field([], description="A total's documents, if at most 100.")
    chart: Chart | None = None
    queries: list[Query] = Field([], description="How the question was read.")
    choices: list[Choice] = Field([], description="With `needs_input`: likely replies.")
    sql: str | None = None
    parameters: _Plain = Field({}, description="The values bound in `sql`.")
    citations: list[_Plain] = []
    confirmation: _Plain | None = Field(None, description="`token`, `expires_at`, `draft`.")

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class UnclearError(Exception):
    """The message cannot be answered as it stands. The text is what to ask back."""

    def __init__(self, text: str, words: str = "", instead: Sequence[str] = ()) -> None:
        """Each of `instead` may stand in the message in place of `words`."""
        super().__init__(text)
        self.words, self.instead = words, instead


def recall(home: Home, actor: Actor, conversation_id: str) -> dict[str, Any]:
    """The id is looked up under the user, so knowing another's id gives nothing."""
    with reading(home) as session:
        conversation = session.get(Conversation, (actor.name, conversation_id))
    return dict(conversation.memory) if conversation else {}


def remember(home: Home, actor: Actor, conversation_id: str, memory: dict[str, Any]) -> None:
    """Store a conversation's memory, and forget those that are 30 days old."""
    with transaction(home) as session:
        session.execute(delete(Conversation).where(Conversation.updated_at < utc_now() - _KEPT_FOR))
        key = {"user_name": actor.name, "conversation_id": conversation_id}
        session.merge(Conversation(**key, memory=to_plain(memory), updated_at=utc_now()))
