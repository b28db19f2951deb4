"""Builds the books from the ledgers: parties, cash, items, allocations and balances.

These tables hold all of history, and follow from the ledgers and people's decisions alone. Whose
each row is, and which two rows are the same cash, is worked out for all rows, since any may bear on
any other. After that no party bears on another, so only the changed parties' rows are made again.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from sqlalchemy import select

from xfin_pipeline.catalog.changes import release
from xfin_pipeline.catalog.dataset import UNCHANGED, BuildContext, Metadata
from xfin_pipeline.catalog.words import plain_word
from xfin_pipeline.finance.cash.decided import Decisions, load_decisions
from xfin_pipeline.finance.cash.movements import find_movements, store_cash
from xfin_pipeline.finance.cash.postings import store_allocations, store_worklist
from xfin_pipeline.finance.cash.terms import read_terms
from xfin_pipeline.finance.parties.identity import store_parties
from xfin_pipeline.ingest.plan import ReadPlan
from xfin_pipeline.settings import Home
from xfin_pipeline.stores.state.session import reading
from xfin_pipeline.stores.state.tables.books import BookDecision
from xfin_pipeline.stores.state.tables.imports import ImportRecord
from xfin_pipeline.stores.warehouse.query import Db, SqlFile, fetch_value, load_table
from xfin_pipeline.stores.warehouse.spec import sql_text

CASH_LEDGER = {"receivables": "receipts", "payables": "payments"}
TRADE_LEDGERS = tuple(f"ledger.{name}" for pair in CASH_LEDGER.items() for name in pair)
BUILT = (
    *(f"reports.{name}" for name in ("parties", "cash", "items", "allocations", "item_balances")),
    *("meta.worklist", "meta.books"),
)

_SQL = SqlFile(__package__, "books")
_ONE_DOCUMENT = (
    "ledger, entity, currency, party_key, document_key, invoice_key, issue_date, due_date, "
    "bills.settled_date"
)
# Columns that imports keep in `extra`, by their headers.
_IN_EXTRA = {
    "memo": "摘要|附言|用途|备注|事由|说明|memo|description|narrati|details|particulars"
    "|purpose|remark|^notes?$|remittance|^(payment|your|customer)?ref(erence)?$"
    "|(源|原|关联|蓝字)(单据?|发票)编?号"
    "|against|applie[ds]to|originalinvoice",
    "serial": "^(交易|银行)?流水号$|^(bank)?transaction(id|no|number)$",
    "entry_type": "^(交易|业务|收付)(类型|种类|名称)$|^(transaction)?type$",
    "terms": "(付款|收款|收付款|支付|结算|信用)(条件|条款|协议)"
    "|^(payment|credit)?terms?(name|code)?$",
    "credit_days": "^(付款|收款|信用)?(账期|帐期|期限)(天数?)?$|信用(天数|期)"
    "|^(credit|terms?|net)days$|^到期日期?$|^due(date)?$",
    "paid_by": "^(付款|收款|结算)方式$",
    "tax_id": "^(客户|供应商|对方|往来单位)?(税号|(纳税人)?识别号|统一社会信用代码)$"
    "|^(customer|supplier|vendor)?(tax|vat)(id|no|number|registrationnum(ber)?)$",
    "balance": "^(交易后|账户|联机)?余额元?$|^(running)?balance$",
}


@dataclass(frozen=True)
class Facts:
    """What the books rest on besides the ledgers."""

    # An import's id and day, the day of the open items that it lists, and whether it is a journal.
    imports: Sequence[tuple[str, date, date | None, bool]] = ()
    decisions: Decisions = field(default_factory=dict)
    company_names: Sequence[str] = ()


def facts_of(home: Home) -> Facts:
    """Read them from the state and the settings."""
    imports = []
    decisions: dict[str, dict[str, Any]] = defaultdict(dict)
    of_trade = ImportRecord.ledger.in_([*CASH_LEDGER, "bank"])
    with reading(home) as session:
        for record in session.scalars(select(ImportRecord).where(of_trade).order_by("position")):
            plan, day = ReadPlan(**record.plan), record.created_at.astimezone(home.zone).date()
            imports.append(
                (record.import_id, day, plan.snapshot, plan.sheets[0].meaning.debit_is_in)
            )
        for one in session.scalars(select(BookDecision).order_by("decided_at", "subject")):
            decisions[one.topic][one.subject] = one.detail
    return Facts(imports, dict(decisions), home.settings.company_names)


def build_books(run: BuildContext) -> Metadata:
    """Build them again if anything that they rest on has changed."""
    db, facts = run.db, facts_of(run.home)
    rows = db.execute(_SQL("fingerprints")).fetchall()
    signature = hashlib.sha256(repr((release(), rows, facts)).encode()).hexdigest()
    if run.log.is_full:
        db.execute("DELETE FROM meta.books")
    elif fetch_value(db, "SELECT ? IN (SELECT signature FROM meta.books)", [signature]):
        return UNCHANGED
    # Python's part of the work needs room too. A failed run closes the connection.
    limit = run.home.settings.memory_limit
    db.execute("SET memory_limit = ?", [re.sub(r"[\d.]+", lambda n: f"{float(n[0]) * 0.6}", limit)])
    store_books(db, facts)
    db.execute("SET memory_limit = ?", [limit])
    db.execute("INSERT INTO meta.books (signature) VALUES (?)", [signature])
    by_method = "SELECT method, count(*) FROM reports.allocations GROUP BY ALL ORDER BY ALL"
    return {"allocations": dict(db.execute(by_method).fetchall())}


def store_books(db: Db, facts: Facts) -> None:
    """Bring the tables in `BUILT` up to date. With nothing in `meta.books`, it starts anew."""
    has_trade = fetch_value(db, _SQL("has_trade"))
    if not (has_trade and fetch_value(db, "SELECT count(party_key) FROM meta.books")):
        db.execute(";".join(f"DELETE FROM {table}" for table in BUILT))
    if not has_trade:
        return
    columns = "import_id TEXT, day DATE, snapshot DATE, is_journal BOOL"
    load_table(db, "import_facts", columns, facts.imports)
    load_decisions(db, facts.decisions)
    bills, cash = _with_extra(db, *CASH_LEDGER), _with_extra(db, *CASH_LEDGER.values())
    db.execute(_SQL("sources", bills=bills, cash=cash))
    store_parties(db, facts.company_names, facts.decisions.get("party", {}))
    _load_terms(db)
    db.execute(_SQL("bills", document=_ONE_DOCUMENT))
    find_movements(db)
    db.execute(_SQL("reached", version=sql_text(release())))
    store_cash(db)
    db.execute(_SQL("items", document=_ONE_DOCUMENT))
    store_allocations(db, facts.decisions)
    store_worklist(db, "new_items")
    db.execute(_SQL("clean_up"))


def _with_extra(db: Db, *ledgers: str) -> str:
    """A SELECT of the ledgers' rows, with a column `extra_<name>` for each of `_IN_EXTRA`."""
    selects = []
    for ledger in ledgers:
        in_use = f"SELECT DISTINCT unnest(json_keys(extra)) FROM ledger.{ledger} ORDER BY ALL"
        headers = [header for (header,) in db.execute(in_use).fetchall()]
        columns = []
        for name, pattern in _IN_EXTRA.items():
            found = (header for header in headers if re.search(pattern, plain_word(header)))
            pointers = ("/" + header.replace("~", "~0").replace("/", "~1") for header in found)
            cells = ", ".join(f"extra ->> {sql_text(pointer)}" for pointer in pointers)
            joined = f"nullif(concat_ws(' ', {cells}), '')" if cells else "NULL::TEXT"
            columns.append(f"{joined} AS extra_{name}")
        selects.append(f"SELECT '{ledger}' AS ledger, *, {', '.join(columns)} FROM ledger.{ledger}")
    return " UNION ALL ".join(selects)


def _load_terms(db: Db) -> None:
    texts = db.execute("SELECT DISTINCT terms FROM bill_rows WHERE due_date IS NULL").fetchall()
    terms = ((text, *read) for (text,) in texts if text and (read := read_terms(text)))
    load_table(db, "read_terms", "terms TEXT, months INT, anchor TEXT, days INT", terms)
