"""Running rules on a connection. Nothing but temporary tables is written."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import cache, partial
from itertools import filterfalse

from xfin_pipeline.connectors.sql.sandbox import Sandbox
from xfin_pipeline.i18n import _
from xfin_pipeline.rules.evaluator.caps import run_caps
from xfin_pipeline.rules.evaluator.coverage import Coverage
from xfin_pipeline.rules.evaluator.doubling import doubling_rules, find_doubled_rows
from xfin_pipeline.rules.evaluator.gather import gather, load_rates
from xfin_pipeline.rules.evaluator.results import (
    CheckOutcome,
    Evaluation,
    load_temporary,
    with_totals,
)
from xfin_pipeline.rules.evaluator.sql_checks import run_sql_check
from xfin_pipeline.rules.evaluator.statement import statements_of
from xfin_pipeline.rules.evaluator.views import CANDIDATES, Scope, ViewReader, load_candidates
from xfin_pipeline.rules.templates.amount_cap import AmountCap
from xfin_pipeline.rules.templates.base import CheckSkippedError, Context, RuleToRun
from xfin_pipeline.rules.templates.doubled_export import DoubledExport
from xfin_pipeline.rules.templates.sql_check import SqlCheck
from xfin_pipeline.settings import Settings
from xfin_pipeline.stores.warehouse.engine import DUCKDB, Engine
from xfin_pipeline.stores.warehouse.query import Db, has_rows

Progress = Callable[[int, int, str], None]


class Evaluator:
    """Runs rules as of a day. Its runs share what they learn, so the ledgers must stay as they are.

    `active` is every active rule: some checks look at the others. With `candidates`, rows for
    `ledger.claims`, only the claims that bear on them are checked. With a `scope`, the caller has
    filled `doubled_rows`.
    """

    def __init__(
        self,
        db: Db,
        as_of: date,
        settings: Settings,
        active: Sequence[RuleToRun] = (),
        candidates: Sequence[Mapping[str, object]] = (),
        engine: Engine = DUCKDB,
        scope: Scope | None = None,
    ) -> None:
        self.as_of, self.settings, self.active = as_of, settings, active
        self._db, self._engine, self._scope = db, engine, scope
        self._reader: ViewReader | None = None
        self._sandbox = Sandbox(db, settings)
        self._doubling: dict[str, DoubledExport] = {}
        self._stand_ins = {"claims": CANDIDATES} if candidates else {}
        load_rates(db, as_of, settings.currency)
        if candidates:
            load_candidates(db, candidates)
            self._scope = Scope(find_doubled_rows(db, {}, as_of), self._stand_ins)

    def run(self, rules: Sequence[RuleToRun], progress: Progress | None = None) -> Evaluation:
        """Each of `rules` takes the place of the active rule with its id."""
        by_id = {rule.rule_id: rule for rule in (*self.active, *rules)}
        peers = [version for rule in by_id.values() for version in rule.versions]
        templates = [version.template for version in peers]
        reader = self._reader_under(doubling_rules(by_id.values()))
        context = Context(self.as_of, self.settings, templates, reader.look_up)
        evaluation = Evaluation.empty(self._db, self.as_of)
        caps = [rule for rule in rules if isinstance(rule.template, AmountCap)]
        coverage = Coverage(reader)
        counts = coverage.counts
        has_rows_in = cache(partial(has_rows, self._db))
        for done, rule in enumerate(rules, start=1):
            template, check = rule.template, rule.template.check()
            outcome = CheckOutcome(rule.rule_id, rule.version, template.check_name, template.title)
            # Not the scope's part, which may be empty while a doubled export's finding stands.
            own_table = self._stand_ins.get(check.ledger, f"ledger.{check.ledger}")
            try:
                if isinstance(template, SqlCheck):
                    counts[rule.rule_id] = run_sql_check(evaluation, rule, context, self._sandbox)
                elif empty := next(filterfalse(has_rows_in, (own_table, *check.needs)), None):
                    raise CheckSkippedError(_("{table} is empty.", table=empty))
                elif not isinstance(template, AmountCap):
                    _run(evaluation, rule, context, reader, coverage)
                elif rule.rule_id not in counts:
                    counts |= run_caps(evaluation, caps, peers, context, reader)
            except CheckSkippedError as skip:
                outcome = replace(outcome, skipped=str(skip))
            evaluation.checks.append(outcome)
            if progress:
                progress(done, len(rules), rule.rule_id)
        coverage.count()
        checks = [_counted(outcome, counts[outcome.rule_id]) for outcome in evaluation.checks]
        evaluation.checks[:] = with_totals(self._db, checks, evaluation.findings_table)
        return evaluation

    def close(self) -> None:
        """Frees what the runs shared. Their findings stay."""
        self._sandbox.close()
        if self._reader:
            self._reader.close()
            self._reader = None

    def _reader_under(self, doubling: dict[str, DoubledExport]) -> ViewReader:
        """Without a scope, these rules decide which rows the checks see."""
        if self._reader is None or doubling != self._doubling:
            self.close()
            scope = self._scope or Scope(find_doubled_rows(self._db, doubling, self.as_of))
            self._reader = ViewReader(self._db, self._engine, scope.views(), self.as_of)
            self._doubling = doubling
        return self._reader


def evaluate(
    db: Db,
    rules: Sequence[RuleToRun],
    as_of: date,
    settings: Settings,
    *,
    active: Sequence[RuleToRun] | None = None,
    candidates: Sequence[Mapping[str, object]] = (),
    progress: Progress | None = None,
    engine: Engine = DUCKDB,
    scope: Scope | None = None,
) -> Evaluation:
    """One run of an `Evaluator`."""
    evaluator = Evaluator(db, as_of, settings, active or (), candidates, engine, scope)
    evaluation = evaluator.run(rules, progress)
    evaluator.close()
    return evaluation


def _run(
    evaluation: Evaluation,
    rule: RuleToRun,
    context: Context,
    reader: ViewReader,
    coverage: Coverage,
) -> None:
    """Add the rule's findings to `evaluation`, and its rows to `coverage`."""
    passes = [(v, template) for v in rule.versions for template in v.template.passes(context)]
    for version, template in passes:
        statements = statements_of(template, context, reader.views)
        for name, table in statements.tables.items():
            load_temporary(evaluation.db, name, table)
        coverage.add(rule.rule_id, statements)
        gather(evaluation, {0: version}, reader.delegate(statements.hits))


def _counted(outcome: CheckOutcome, counts: Counter[str]) -> CheckOutcome:
    if outcome.skipped:
        return outcome
    checked, not_checkable = counts["rows_checked"], counts["rows_not_checkable"]
    return replace(outcome, rows_checked=checked, rows_not_checkable=not_checkable)
