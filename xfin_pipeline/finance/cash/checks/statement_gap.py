"""A bank statement that does not open with the balance on which the one before it closed."""

from typing import Literal

from pydantic import Field

from xfin_pipeline.domain.findings import RiskType
from xfin_pipeline.i18n import N_
from xfin_pipeline.rules.templates.base import BY_ROW, BuiltIn, Check, Template


class StatementGap(Template):
    built_in = BuiltIn(
        "statement-gap", N_("Gap between bank statements ({ledger})"), ("receipts", "payments")
    )

    template: Literal["statement_gap_v1"] = "statement_gap_v1"
    ledger: Literal["receipts", "payments"] = Field(default="payments", title=N_("Ledger"))

    def check(self) -> Check:
        return Check(
            RiskType.ABNORMAL_PAYMENT,
            self.ledger,
            object_type="account",
            reach=BY_ROW,
            reasons=N_(
                "Between {closed_on} and {day}, the balance of account {account} changed by "
                "{missing} {currency} with no line to show for it."
            ),
            action=N_("Import the statement for the days between."),
            purpose=N_("Find cash that no imported statement shows."),
            covers=N_("Statements with a balance whose first line is in ledger.{ledger}."),
            condition=N_("A statement does not open with the balance on which the last closed."),
        )

    def sql(self) -> str:
        return super().sql().format(ledger=self.ledger)
