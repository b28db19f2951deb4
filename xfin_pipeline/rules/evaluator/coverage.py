"""Counting the rows that each check covers, in one scan for all checks of the same rows."""

import re
from collections import Counter, defaultdict

from xfin_pipeline.rules.evaluator.statement import CheckStatements, Statement
from xfin_pipeline.rules.evaluator.views import ViewReader


class Coverage:
    """`counts` has each rule's `rows_checked` and `rows_not_checkable`, once `count` has run."""

    def __init__(self, reader: ViewReader) -> None:
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._reader = reader
        self._waiting: dict[str, list[tuple[str, CheckStatements]]] = defaultdict(list)

    def add(self, rule_id: str, check: CheckStatements) -> None:
        """A check whose rows depend on its own tables or parameters is counted at once."""
        if check.tables or "$" in check.source:
            self._count(check.source, [(rule_id, check)])
        else:
            self._waiting[check.source].append((rule_id, check))

    def count(self) -> None:
        """Count the checks that are waiting."""
        while self._waiting:
            self._count(*self._waiting.popitem())

    def _count(self, source: str, checks: list[tuple[str, CheckStatements]]) -> None:
        tests, values = [], dict(checks[0][1].values)
        for number, (_rule_id, check) in enumerate(checks):
            # Each check's parameters get its number, since rules give one name different values.
            values |= {f"{name}_{number}": value for name, value in check.values.items()}
            for test in (check.in_scope, f"{check.in_scope} AND ({check.checkable})"):
                tests.append(re.sub(r"\$\w+", rf"\g<0>_{number}", test))
        counts = (f"count(CASE WHEN {test} THEN 1 END) AS n{at}" for at, test in enumerate(tests))
        select = f"SELECT {', '.join(counts)} FROM {source}"
        found = iter(
            self._reader.fetch(Statement.over(self._reader.views, select, values))[0].values()
        )
        for rule_id, _check in checks:
            in_scope, checked = next(found), next(found)
            self.counts[rule_id].update(rows_checked=checked, rows_not_checkable=in_scope - checked)
