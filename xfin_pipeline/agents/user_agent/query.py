"""What a message asks, as a closed schema. The parser fills it, and so may a model or a program."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from xfin_pipeline.catalog.topics import Day, Default, Measure, Topic, topics
from xfin_pipeline.text.periods import Period

Kind = Literal["query", "explain", "policy", "overview", "decide", "run_task", "other"]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Names = Annotated[tuple[Name, ...], Field(max_length=4)]
Test = Literal["in", "not_in", "is", "is_not", "contains", "lacks", "blank", "any", "reports_to"]
PERSONAL = ("mine", "my_team", "my_team_and_me")
CALENDAR_UNITS = ("day", "week", "month", "quarter", "year")


class Closed(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Filter(Closed):
    """A subset takes `is` and `is_not`. An attribute takes the rest."""

    field: Name
    op: Test = "in"
    values: tuple[Name, ...] = Field((), max_length=100)


class Bound(Closed):
    measure: Name = Field(description="A measure, `amount`, or for groups `count` or `average`.")
    op: Literal[">", ">=", "<", "<=", "="]
    value: Decimal = Field(ge=0, max_digits=18, decimal_places=2)


class Order(Closed):
    by: Name = Field(description="A measure, `amount`, `count`, `average`, `date` or `change`.")
    descending: bool = True


class Query(Closed):
    """One question about one dataset. Every answer has a count and an amount, by currency."""

    dataset: Name
    whose: Literal["mine", "my_team", "my_team_and_me", "my_department", "everyone"] | None = None
    filters: tuple[Filter, ...] = Field((), max_length=30, description="All must hold.")
    bounds: tuple[Bound, ...] = Field((), max_length=10, description="On each document.")
    periods: tuple[Period, ...] = Field((), max_length=24, description="A balance is at their end.")
    date: Name | None = Field(None, description="Which date the periods apply to.")
    group_by: Names = Field((), description="Attributes, or day, week, month, quarter or year.")
    measures: Names = ()
    average_per: Name | None = Field(None, description="`document`, or what can be grouped by.")
    count_of: Name | None = Field(None, description="Count this attribute's values too.")
    having: tuple[Bound, ...] = Field((), max_length=10, description="On each group.")
    has_none: bool = Field(False, description="The values of `group_by` with no such rows.")
    as_list: bool = Field(False, description="List the documents.")
    by_line: bool = Field(False, description="List and bound lines, not whole documents.")
    columns: Names = Field((), description="More attributes to list.")
    order: Order | None = None
    limit: int | None = Field(None, ge=1, le=1000, description="With `order`. Ties all stay.")
    only_last: bool = Field(False, description="Only the place `limit`, as in the second largest.")
    top_of_each: Names = Field((), description="The limit applies within each value of these.")
    with_share: bool = Field(False, description="Each group's share of the total.")
    share_of: tuple[Filter, ...] | None = Field(None, description="The whole, for a share of it.")
    compare: bool = Field(False, description="Give the difference of two periods or groups.")
    converted: bool = Field(False, description="Add a total in the home's currency.")
    asks: tuple[Filter, ...] = Field((), description="Say whether all that is listed meets them.")
    whether: Literal["any", "none"] | None = Field(None, description="Say yes or no.")

    @property
    def topic(self) -> Topic:
        return topics()[self.dataset]

    @property
    def amount(self) -> Measure | None:
        """The measure that is the answer's `amount`. A list of staff has none."""
        measures, subsets = self.topic.measures, {f.field for f in self.filters if f.op == "is"}
        implied = [one.measure for one in self.topic.subsets.values() if one.name in subsets]
        dated = [self.day.measure] if self.date and self.day else []
        meant = (measures.get(name) for name in (*self.measures, *implied, *dated, *measures))
        return next((measure for measure in meant if measure and measure.is_amount), None)

    @property
    def figures(self) -> list[Measure]:
        """The measures beside the amount that it shows, bounds or ranks by."""
        bounded = [bound.measure for bound in (*self.bounds, *self.having)]
        names = dict.fromkeys([*self.measures, *bounded, self.order.by if self.order else ""])
        return [m for name in names if (m := self.topic.measures.get(name)) and not m.is_amount]

    @property
    def day(self) -> Day | None:
        return self.topic.days.get(self.date or "") or next(iter(self.topic.days.values()), None)

    @property
    def is_balance(self) -> bool:
        """Whether a period means how things stood at its end."""
        return self.date is None and self.amount is not None and self.amount.is_balance

    @property
    def trend(self) -> str:
        """The unit of time at each end of which a balance is wanted, if any."""
        return next((n for n in self.group_by if n in CALENDAR_UNITS and self.is_balance), "")

    @property
    def is_change(self) -> bool:
        """Whether it compares each group's amount in two periods."""
        return bool(self.compare and len(self.periods) == 2 and self.group_by and self.amount)

    @property
    def defaults(self) -> list[Default]:
        """The topic's default conditions that the query does not lift."""
        used = {one.field for one in self.filters if one.op in ("in", "is", "any")}
        used |= {n for n, one in self.topic.attributes.items() if one.values and n in self.group_by}
        used |= {*self.measures, self.amount.name if self.amount else ""}
        kept = [default for default in self.topic.defaults if used.isdisjoint(default.unless)]
        is_latest = self.limit and self.order == Order(by="date")  # even if it was rejected
        return [default for default in kept if default.in_own_lists or not is_latest]

    def values_of(self, field: str) -> list[str]:
        return [v for f in self.filters if (f.field, f.op) == (field, "in") for v in f.values]

    def misfits(self) -> Iterator[str]:
        """What it names that its dataset lacks, and its fields that do not go together."""
        topic, groups = self.topic, self.group_by
        figures = {*topic.measures, *["amount"] * bool(self.amount)}
        splits = {*topic.attributes, *CALENDAR_UNITS * bool(topic.days)}
        of_groups = {*figures, "count", *["average"] * bool(self.average_per and not self.has_none)}
        orders = {*of_groups, *["change"] * self.is_change} if groups else {*figures, "date"}
        for one in (*self.filters, *self.asks, *(self.share_of or ())):
            fields = topic.subsets if one.op in ("is", "is_not") else topic.attributes
            lacks_values = one.op in ("in", "not_in", "contains", "lacks") and not one.values
            if one.field not in (["person"] if one.op == "reports_to" else fields) or lacks_values:
                yield one.field
        for names, allowed in (
            ([bound.measure for bound in self.bounds], figures),
            ([bound.measure for bound in self.having], of_groups),
            (self.measures, figures),
            (groups, topic.attributes if self.has_none else splits),
            ((*self.columns, self.count_of), topic.attributes),
            (self.top_of_each, groups or splits),
            ([self.date], topic.days),
            ([self.average_per], {"document", *splits} if self.amount else ()),
            ([self.order.by] if self.order else [], orders if topic.days else orders - {"date"}),
        ):
            yield from (name for name in names if name and name not in allowed)
        needs = {
            "periods": topic.days,
            "limit": self.order,
            "only_last": self.limit and not self.compare,
            "asks": self.as_list and not groups,
            "top_of_each": self.limit and {*groups} != {*self.top_of_each},
            "has_none": len(groups) == 1,
            "having": groups or self.whether,
            "converted": self.amount,
        }
        yield from (name for name, needed in needs.items() if getattr(self, name) and not needed)


class Question(Closed):
    """`explain` is why something was flagged, `policy` what the rules allow, `overview` the daily
    figures, `decide` a wish to approve, pay or change a rule, and `other` not about finance."""

    kind: Kind = "query"
    queries: tuple[Query, ...] = Field((), max_length=4)
    documents: tuple[Name, ...] = Field((), description="Numbers to look up or explain.")
    not_understood: tuple[str, ...] = Field((), description="The parts that no field can hold.")
    instead: tuple[str, ...] = Field((), description="Plainer messages that it may have meant.")

    @property
    def is_understood(self) -> bool:
        return self.kind != "other" and not self.not_understood
