"""Applies one account's cash and credit notes to its documents, day by day.

An account is one party on one side, in one entity and currency. Amounts are cents and days are
ordinals. Each day is decided from what was known by then. When later cash shows that a guess was
wrong, the guess is reversed on that later day, so no earlier day changes.
"""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from heapq import heappop, heappush
from itertools import accumulate, groupby
from math import gcd
from operator import attrgetter

from xfin_pipeline.finance.cash import references
from xfin_pipeline.finance.cash.charges import looks_like_charge
from xfin_pipeline.finance.cash.items import Allocation, Item, Method, Reach
from xfin_pipeline.finance.cash.links import CANDIDATES, Entry, Links, Queue
from xfin_pipeline.finance.cash.sums import find_sum

_REVISABLE = 6  # the latest guessed payments, which a later exact match may still move
_CLEARING_DAYS = 25  # how long after its document was marked settled a cheque may clear
_DISTINCT = 1000  # amounts in fewer steps than this add up by chance, as round ones do


def allocate(items: Sequence[Item], largest_charge: int = 0) -> list[Allocation]:
    """`items` are in order of day, then of due date. Equal inputs give equal results."""
    account = _Account(largest_charge, any(item.reference or item.memo for item in items))
    for day, of_day in groupby(items, attrgetter("day")):
        account.post(day, of_day)
    return [
        Allocation(*key, amount, account.shortfalls.get(key[:3], 0))
        for key, amount in account.links.allocated.items()
        if amount
    ]


class _Account:
    def __init__(self, largest_charge: int, has_references: bool) -> None:
        self.links = Links()
        self.shortfalls: dict[tuple[str, str, int], int] = {}
        self._largest_charge, self._has_references = largest_charge, has_references
        self._posted = 0
        self._owed, self._reflected, self._expired = Queue(), Queue(), Queue()
        self._expiring: list[tuple[int, tuple[int, int], Entry]] = []
        self._numbered: dict[str, list[Entry]] = defaultdict(list)
        self._series: set[str] = set()
        self._awaiting: dict[str, list[Entry]] = defaultdict(list)  # credits, by a cited number
        self._credits: dict[int, list[Entry]] = defaultdict(list)  # by their amount
        self._guessing: deque[Entry] = deque()
        self._advances: deque[Entry] = deque()
        self._notes: deque[Entry] = deque()

    def post(self, day: int, items: Iterable[Item]) -> None:
        """Each method is tried for all of the day's credits before the next."""
        self.links.today = day
        while self._expiring and self._expiring[0][0] < day:
            debit = heappop(self._expiring)[2]
            self._reflected.take(debit)
            debit.queue = self._expired
            debit.queue.put(debit)
        entries = [entry for item in items for entry in self._enter(item)]
        sources = [entry for entry in entries if entry.item.amount < 0]
        for debit in (entry for entry in entries if entry.item.amount > 0):
            self._meet_earlier_credits(debit)
        if self._has_references:
            for credit in sources:
                self._by_reference(credit)
        for credit in sources:
            self._by_amount(credit)
        for credit in sources:
            if not self._by_sum(credit) and credit.item.is_cash and not self._cleared_late(credit):
                self._less_a_charge(credit)
        for credit in sources:
            if credit.open:
                self.links.spare.append(credit)
            self._credits[credit.open or -credit.item.amount].append(credit)
        if sources:
            self._revise_guesses()
        self._guess()

    def _enter(self, item: Item) -> list[Entry]:
        left = abs(item.amount) - item.decided
        shown = min(item.paid, left)
        # A credit note that is shown as used explains an equal paid amount, so no cash need.
        for debit in self._reflected.by_amount.get(shown, [])[:1] if item.amount < 0 else ():
            if debit.open == shown:
                self._reflected.take(debit)
                debit.open = debit.unproven = 0
        entries = []
        for amount, is_reflected in ((shown, True), (left - shown, False)):
            if amount <= 0 or (is_reflected and item.amount < 0):
                continue
            self._posted += 1
            is_marked = is_reflected or item.settled is not None
            rank = (item.settled or item.day, self._posted)
            entry = Entry(item, rank, amount, amount, item.reach, is_reflected=is_reflected)
            if item.amount < 0 and is_marked:
                entry.reach = min(entry.reach, Reach.REFLECTED)
            elif item.amount > 0:
                entry.queue = self._reflected if is_marked else self._owed
                entry.queue.put(entry)
                if is_marked and item.reflects_until is not None:
                    heappush(self._expiring, (item.reflects_until, rank, entry))
            entries.append(entry)
        if self._has_references and not item.is_cash:
            for key in _keys_of(item):
                self._numbered[key] += entries
            numbers = filter(None, (item.doc_id, item.invoice_no))
            self._series.update(references.series_of(references.keys_of(n)[0]) for n in numbers)
        return entries

    def _meet_earlier_credits(self, debit: Entry) -> None:
        """An advance finds its document, and a refund what it returns."""
        item = debit.item
        if self._awaiting and not item.is_cash:
            for credit in (one for key in _keys_of(item) for one in self._awaiting.pop(key, ())):
                self.links.prove([credit], [debit], Method.REFERENCE)
        if item.is_cash:
            self._refund(debit)
        for credit in self._credits.get(debit.open, [])[-CANDIDATES:]:
            if credit.open == debit.open and debit.queue in self._queues(credit):
                self.links.prove([credit], [debit], Method.EXACT_AMOUNT)

    def _refund(self, refund: Entry) -> None:
        """It takes unapplied cash first. Cash that bounced opens its documents again."""
        named = self._cited(refund.item)[0] if self._has_references else []
        paid_with = [link.credit for entry in named for link in reversed(entry.links)]
        sources = [entry for entry in named if entry.item.amount < 0] + paid_with
        method = Method.REFERENCE if sources else Method.EXACT_AMOUNT
        sources = sources or self._credits.get(refund.open, [])[:-CANDIDATES:-1]
        sources = [one for one in dict.fromkeys(sources) if one.reach > Reach.REFLECTED]
        self.links.prove([credit for credit in sources if credit.unproven], [refund], method)
        for credit in sources:
            for link in [link for link in credit.links if not link.debit.item.is_cash]:
                if refund.open and (link.debit in named or not named):
                    self.links.reverse(link)
                    self.links.apply(credit, refund, method)
                    self.links.apply(credit, link.debit, link.method)

    def _cited(self, item: Item) -> tuple[list[Entry], list[str]]:
        """The entries that it cites, and the numbers that no document has yet."""
        groups = [[key] for key in references.cited_in_reference(item.reference or "")]
        stated = len(groups)
        groups += references.cited_in_memo(f"{item.reference or ''} ; {item.memo or ''}")
        named: list[Entry] = []
        unknown: list[str] = []
        for place, keys in enumerate(groups):
            known = [key for key in keys if key in self._numbered]
            for key in known[:1] if keys[:1] == known[:1] else known:
                named += self._numbered[key]
            if not known:
                unknown += [k for k in keys[:1] if place < stated or not k.isdigit() or len(k) > 11]
        return [one for one in dict.fromkeys(named) if one.item is not item], unknown

    def _by_reference(self, credit: Entry) -> None:
        if not (credit.item.reference or credit.item.memo):
            return
        named, unknown = self._cited(credit.item)
        debits = [one for one in named if one.item.amount > 0]
        if credit.reach < Reach.NAMED:
            debits = [one for one in debits if one.is_reflected or one.item.settled]
        for debit in debits:
            self.links.reopen_guesses(debit)
        same = [debit for debit in debits if debit.unproven == credit.open]
        notes = [one for one in named if one.item.amount < 0 and one.reach >= Reach.NAMED]
        before = credit.open
        if same and not notes:
            self.links.prove([credit], same[:1], Method.REFERENCE)
        else:
            self.links.prove([*notes, credit], debits, Method.REFERENCE)
        if credit.item.is_cash:
            for debit in debits:
                self._note_charge(debit, credit)
            # What repeats a payment, or is for a document that we lack, must hide no other.
            is_elsewhere = any(references.series_of(key) in self._series for key in unknown)
            if is_elsewhere or (debits and credit.open == before):
                credit.reach = min(credit.reach, Reach.NAMED)
            elif debits:
                credit.reach = min(credit.reach, Reach.ISSUED)
        if credit.open and credit.reach >= Reach.NAMED:
            for key in unknown:
                self._awaiting[key].append(credit)

    def _queues(self, credit: Entry) -> list[Queue]:
        """What the ledger shows as paid goes first, so that no cash is taken off twice."""
        if credit.reach < Reach.EXACT:
            return [self._reflected] if credit.reach == Reach.REFLECTED else []
        return [self._reflected, self._owed] if credit.item.is_cash else [self._owed]

    def _by_amount(self, credit: Entry) -> None:
        for queue in self._queues(credit) if credit.open else ():
            if same := queue.by_amount.get(credit.open):
                self.links.prove([credit], same[:1], Method.EXACT_AMOUNT)
            elif queue is self._reflected:
                self._sum_in(queue, [credit])
            elif rest := [d for d in queue.unfilled[:1] if d.open == credit.open]:
                self.links.apply(credit, rest[0], Method.EXACT_AMOUNT)
            if not credit.open:
                return

    def _by_sum(self, credit: Entry) -> bool:
        """Alone, or together with credit notes and payments whose own use is not proven."""
        if not credit.open or credit.reach < Reach.EXACT:
            return True
        loose = [one for one in self._guessing if one.unproven and one.reach >= Reach.EXACT]
        notes = [one for one in loose if not one.item.is_cash]
        groups = [[], *([notes] if len(notes) > 1 else []), *([one] for one in loose[:-3:-1])]
        return any(self._sum_in(self._owed, [*others, credit]) for others in groups)

    def _sum_in(self, queue: Queue, sources: list[Entry]) -> bool:
        target = sum(credit.unproven for credit in sources)
        debits = queue.candidates(target, max(credit.item.day for credit in sources))
        amounts = tuple(debit.unproven for debit in debits)
        if target // gcd(target, *amounts) < _DISTINCT:
            if len(sources) > 1 or sources[0].open < target:
                return False
            debits = [debit for debit in debits if debit.open]
            for at in (found := find_sum(tuple(debit.open for debit in debits), target)):
                self.links.apply(sources[0], debits[at], Method.EXACT_SUM)
            return bool(found)
        found = find_sum(amounts, target)
        self.links.prove(sources if found else [], [debits[at] for at in found], Method.EXACT_SUM)
        return bool(found)

    def _cleared_late(self, cash: Entry) -> bool:
        """It fits nothing open, but a document that was lately marked settled."""
        for debit in self._expired.by_amount.get(cash.open, [])[-1:]:
            if self.links.today - (debit.item.settled or 0) <= _CLEARING_DAYS:
                self.links.prove([cash], [debit], Method.EXACT_AMOUNT)
        return not cash.open

    def _less_a_charge(self, cash: Entry) -> None:
        """One document, or the oldest ones, less a whole sum that a bank may have kept."""
        debits = self._owed.candidates(cash.open, self.links.today)
        reached = bisect_left(list(accumulate(one.unproven for one in debits)), cash.open)
        for group in filter(None, (*([one] for one in debits), debits[: reached + 1])):
            short = sum(one.unproven for one in group) - cash.open
            last = group[-1]
            if short % 50 == 0 and looks_like_charge(short, last.unproven, self._largest_charge):
                method = Method.EXACT_SUM if group[1:] else Method.EXACT_AMOUNT
                self.links.prove([cash], group, method)
                self._note_charge(last, cash)
                return

    def _revise_guesses(self) -> None:
        """With today's documents accounted for, an earlier payment's sum may now be found."""
        for credit in list(self._guessing):
            if credit.unproven and credit.reach >= Reach.EXACT:
                self._sum_in(self._owed, [credit])

    def _guess(self) -> None:
        """Oldest first. What is left of a credit waits for later documents, if it may."""
        for credit in self.links.spare:
            if credit.reach == Reach.ANY:
                (self._advances if credit.item.is_cash else self._notes).append(credit)
            else:
                self._fill_oldest(credit)
        self.links.spare.clear()
        for waiting in (self._notes, self._advances):
            while waiting and not self._fill_oldest(waiting[0]):
                waiting.popleft()
        guessing = dict.fromkeys(self._guessing)
        self._guessing = deque(one for one in guessing if one.unproven > one.open)
        while len(self._guessing) > _REVISABLE:
            self.links.fix_guesses(self._guessing.popleft())

    def _fill_oldest(self, credit: Entry) -> int:
        """Returns what is left of the credit."""
        for queue in self._queues(credit):
            may_guess = queue is self._reflected or credit.reach >= Reach.ISSUED
            while may_guess and credit.open and queue.unfilled:
                if queue.unfilled[0].item.day > credit.item.day and credit.reach < Reach.ANY:
                    break
                self.links.apply(credit, queue.unfilled[0], Method.OLDEST_FIRST, is_revisable=True)
                self._guessing.append(credit)
        return credit.open

    def _note_charge(self, debit: Entry, cash: Entry) -> None:
        """No guess fills such a shortfall: it waits for a person."""
        is_short = looks_like_charge(debit.unproven, debit.item.amount, self._largest_charge)
        if is_short and debit.queue is self._owed and debit.open == debit.unproven:
            self._owed.take(debit)
            debit.is_charge = True
            self._owed.put(debit)
            self.shortfalls[debit.item.row_id, cash.item.row_id, self.links.today] = debit.open


def _keys_of(item: Item) -> list[str]:
    numbers = filter(None, (item.doc_id, item.invoice_no))
    return list(
        dict.fromkeys(key for number in numbers for key in references.keys_of(number) if key)
    )
