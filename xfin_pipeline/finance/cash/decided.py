"""People's stored decisions, as they bear on a build of the books. Amounts are cents.

| Topic | Subject | Detail |
| --- | --- | --- |
| `cash` | the cash or credit note | `parts`, each a `DecidedPart`; `cents_held` |
| `write_off` | the document | `day`; `parts`, with one for itself |
| `kind` | the cash, or its party's key | `kind` |
| `party` | a name's key | a `Ruling` |
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from xfin_pipeline.finance.cash.items import Allocation, Method
from xfin_pipeline.stores.warehouse.query import Db, Row, load_table

Decisions = Mapping[str, Mapping[str, Any]]  # details by topic and subject, oldest first


@dataclass
class DecidedPart:
    row_id: str
    cents: int
    paid: int = 0  # what the document's file showed as paid at the time
    reflected: int = 0  # how much of that is this very cash


def load_decisions(db: Db, decisions: Decisions) -> None:
    """Make the temporary tables through which the build's statements see them."""
    applied, kinds = decisions.get("cash", {}), decisions.get("kind", {})
    made = [(topic, *one) for topic, of_topic in decisions.items() for one in of_topic.items()]
    named = (
        (row_id, place, repr((topic, subject, detail)))
        for place, (topic, subject, detail) in enumerate(made)
        for row_id in (subject, *(part["row_id"] for part in detail.get("parts", ())))
    )
    load_table(db, "decided_rows", "row_id TEXT, place INT, decision TEXT", named)
    targets = (
        (row_id, one["parts"][0]["row_id"]) for row_id, one in applied.items() if one["parts"]
    )
    load_table(db, "decided_documents", "row_id TEXT, document_row_id TEXT", targets)
    in_order = ((subject, one["kind"], n) for n, (subject, one) in enumerate(kinds.items()))
    load_table(db, "decided_kinds", "subject TEXT, kind TEXT, place INT", in_order)


class DecidedAllocations:
    """People's allocations, cut down to what the ledgers still allow.

    A decision whose rows are not in the ledgers does nothing until they come back.
    """

    def __init__(self, items: Sequence[Row], decisions: Decisions) -> None:
        self.allocations: list[Allocation] = []
        self._decided: Counter[str] = Counter()
        self._reflected: Counter[str] = Counter()
        self._items: dict[str, list[Row]] = defaultdict(list)
        for item in items:
            self._items[item["known_as"]].append(item)
        for subject, detail in decisions.get("cash", {}).items():
            parts = self._parts(detail)
            for source in self._items[subject]:  # several, if the other side has it in pieces
                if source["row_id"] not in self._decided:
                    self._apply(source, parts)
        for detail in decisions.get("write_off", {}).values():
            for part, document in self._parts(detail):
                self._take(part, document, None, date.fromisoformat(detail["day"]).toordinal())

    def taken(self) -> list[tuple[str, int, int]]:
        """Each item's id, what is decided of it, and how much of its paid amount is explained."""
        return [(key, cents, self._reflected[key]) for key, cents in self._decided.items()]

    def _parts(self, detail: Mapping[str, Any]) -> list[tuple[DecidedPart, Row]]:
        return [
            (DecidedPart(**part), document)
            for part in detail["parts"]
            for document in self._items[part["row_id"]][:1]
            if not document["is_credit"]
        ]

    def _apply(self, source: Row, parts: Sequence[tuple[DecidedPart, Row]]) -> None:
        """All of the source counts as decided, so what no part takes of it is held."""
        left = self._decided[source["row_id"]] = source["left"]
        for part, document in parts:
            if source["is_credit"] and source["account"] == document["account"]:
                left -= self._take(part, document, source["row_id"], source["day"], left)

    def _take(
        self,
        part: DecidedPart,
        document: Row,
        source: str | None,
        day: int,
        most: int | None = None,
    ) -> int:
        row_id, wanted = document["row_id"], part.cents if most is None else min(part.cents, most)
        unexplained = document["paid"] - self._reflected[row_id]
        # What the file has come to show as paid since the decision is taken to be this cash.
        shown = min(wanted, unexplained, part.reflected + max(unexplained - part.paid, 0))
        taken = min(wanted - shown, document["left"] - self._decided[row_id])
        self._reflected[row_id] += shown
        self._decided[row_id] += taken
        part.cents -= shown + taken
        for cents, is_reflected in ((shown if source else 0, True), (taken, False)):
            if cents:
                key = (row_id, source, max(document["day"], day), Method.PERSON, is_reflected)
                self.allocations.append(Allocation(*key, cents))
        return shown + taken
