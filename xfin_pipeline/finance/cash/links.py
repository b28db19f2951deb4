"""What is left of an account's items, and the links by which its credits settle its debits."""

from bisect import bisect_left, insort
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import attrgetter

from xfin_pipeline.finance.cash.items import Item, Method, Reach

CANDIDATES = 40  # documents searched beyond those that oldest first would reach


@dataclass(slots=True, eq=False)
class Entry:
    """What is left of an item. `unproven` is `open` plus the guesses that may still move."""

    item: Item
    rank: tuple[int, int]
    open: int
    unproven: int
    reach: int = Reach.ANY
    queue: "Queue | None" = None
    is_reflected: bool = False
    is_charge: bool = False
    links: list["Link"] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Link:
    credit: Entry
    debit: Entry
    amount: int
    method: Method
    is_revisable: bool


_rank = attrgetter("rank")


class Queue:
    """Debits, oldest first. Take one out before its amounts change, and put it back after."""

    def __init__(self) -> None:
        self.unproven: list[Entry] = []
        self.unfilled: list[Entry] = []
        self.by_amount: dict[int, list[Entry]] = defaultdict(list)

    def put(self, debit: Entry) -> None:
        for entries in self._lists_of(debit):
            insort(entries, debit, key=_rank)

    def take(self, debit: Entry) -> None:
        for entries in self._lists_of(debit):
            del entries[bisect_left(entries, debit.rank, key=_rank)]

    def _lists_of(self, debit: Entry) -> Iterator[list[Entry]]:
        if debit.unproven:
            yield self.by_amount[debit.unproven]
            if not debit.is_charge:
                yield self.unproven
        if debit.open and not debit.is_charge:
            yield self.unfilled

    def candidates(self, amount: int, day: int) -> list[Entry]:
        """Those that `amount` would reach oldest first, and a bounded number more."""
        reached = 0
        for debit in self.unproven:
            reached += 1
            amount -= debit.open
            if amount <= 0:
                break
        return [one for one in self.unproven[: reached + CANDIDATES] if one.item.day <= day]


class Links:
    """Makes and reverses links, and keeps what each day's changes add up to."""

    def __init__(self) -> None:
        self.today = 0
        self.allocated: Counter[tuple[str, str, int, Method, bool]] = Counter()
        self.spare: list[Entry] = []  # today's credits to guess with, such as a reversal frees

    def prove(self, sources: list[Entry], debits: list[Entry], method: Method) -> None:
        """Apply `sources` to `debits` in order, and reverse the guesses that are in the way."""
        queue = deque(debit for debit in debits if debit.unproven)
        for credit in sources:
            while credit.unproven and queue:
                debit = queue[0]
                amount = min(credit.unproven, debit.unproven)
                for entry in (credit, debit):
                    for link in entry.links[::-1] if entry.open < amount else ():
                        if link.is_revisable and entry.open < amount:
                            self.reverse(link)
                self.apply(credit, debit, method)
                if not debit.unproven:
                    queue.popleft()

    def reopen_guesses(self, debit: Entry) -> None:
        """A reference outweighs a guess of any age."""
        for link in debit.links:
            if link.method is Method.OLDEST_FIRST and not link.is_revisable:
                link.is_revisable = True
                self._change(link, 0, link.amount)

    def fix_guesses(self, credit: Entry) -> None:
        """Only a reference can move them from now on."""
        for link in credit.links:
            if link.is_revisable:
                link.is_revisable = False
                self._change(link, 0, -link.amount)

    def apply(
        self, credit: Entry, debit: Entry, method: Method, *, is_revisable: bool = False
    ) -> None:
        """Link as much as both have open."""
        if amount := min(credit.open, debit.open):
            link = Link(credit, debit, amount, method, is_revisable)
            credit.links.append(link)
            debit.links.append(link)
            self._change(link, -amount, 0 if is_revisable else -amount)

    def reverse(self, link: Link) -> None:
        """Undo it as of today, so that no earlier day changes."""
        link.credit.links.remove(link)
        link.debit.links.remove(link)
        self._change(link, link.amount, 0 if link.is_revisable else link.amount)
        self.spare.append(link.credit)

    def _change(self, link: Link, open_by: int, unproven_by: int) -> None:
        credit, debit = link.credit, link.debit
        if debit.queue:
            debit.queue.take(debit)
        for entry in (credit, debit):
            entry.open += open_by
            entry.unproven += unproven_by
        if debit.queue:
            debit.queue.put(debit)
        if open_by:
            rows = (debit.item.row_id, credit.item.row_id)
            self.allocated[*rows, self.today, link.method, debit.is_reflected] -= open_by
