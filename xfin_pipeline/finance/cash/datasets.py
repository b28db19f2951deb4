"""The tables of the books, which `books.build_books` fills in every job."""

from xfin_pipeline.catalog.dataset import Dataset, TieOut
from xfin_pipeline.finance.cash.books import CASH_LEDGER, build_books
from xfin_pipeline.finance.cash.items import Method
from xfin_pipeline.finance.cash.kinds import CashKind
from xfin_pipeline.i18n import N_
from xfin_pipeline.stores.warehouse.query import SqlFile
from xfin_pipeline.stores.warehouse.spec import Column, Kind

TIE_OUTS = SqlFile(__package__, "open_items")

SIDE = Column("ledger", Kind.TEXT, "The side.", True, allowed=tuple(CASH_LEDGER))
ENTITY = Column("entity", Kind.TEXT, "Which company of a group.")
CURRENCY = Column("currency", Kind.TEXT, "ISO 4217 code.", required=True)
PARTY = (
    Column("counterparty", Kind.TEXT, "The party, under one name for all of its spellings."),
    Column("counterparty_key", Kind.TEXT, "`party_key` in `reports.parties`."),
)
NUMBERS = (
    Column("doc_id", Kind.TEXT, "The document's or the cash's number.", varied=True),
    Column("invoice_no", Kind.TEXT, "The invoice's number.", varied=True),
)
ITEM = (
    Column("row_id", Kind.TEXT, "The document's first row, or the cash's.", True, varied=True),
    Column("document_key", Kind.TEXT, "The document; null for cash.", varied=True),
    *NUMBERS,
    Column("issue_date", Kind.DATE, "When it was issued, or the cash was paid.", True),
    Column("due_date", Kind.DATE, "The last day to pay it, as stated or by its terms."),
)
IS_INTERNAL = Column("is_internal", Kind.FLAG, "The party is one of our own entities.")
SHORTFALL = Column("shortfall", Kind.TOTAL, "What cash left open, if it looks like a bank charge.")

CASH = Dataset(
    "reports",
    "cash",
    "Each movement of cash once, with its row in the books, its line at the bank, or both.",
    (
        Column("row_id", Kind.TEXT, "The books' row, or else the bank's.", True, varied=True),
        Column("ledger", Kind.TEXT, "In or out.", True, allowed=tuple(CASH_LEDGER.values())),
        ENTITY,
        *PARTY,
        CURRENCY,
        Column("paid_date", Kind.DATE, "The earlier of the two dates.", required=True),
        Column("amount", Kind.TOTAL, "The books' amount, or else the bank's.", required=True),
        Column(
            "kind",
            Kind.TEXT,
            "The first two settle documents.",
            True,
            allowed=tuple(map(str, CashKind)),
        ),
        *NUMBERS,
        Column("applies_to", Kind.TEXT, "The documents that it names.", varied=True),
        Column("memo", Kind.TEXT, "Both sides' memos and remarks.", varied=True),
        Column("own_account", Kind.TEXT, "Our account."),
        *(
            column
            for side, whose in (("book", "the books'"), ("bank", "the bank's"))
            for column in (
                Column(f"{side}_row_id", Kind.TEXT, f"Its row on {whose} side.", varied=True),
                Column(f"{side}_date", Kind.DATE, "That row's date."),
                Column(f"{side}_amount", Kind.TOTAL, "Its part of that row's amount."),
                Column(
                    f"{side}_carried",
                    Kind.TOTAL,
                    "How that row's balance changed besides: the opening balance, or a gap.",
                ),
            )
        ),
        Column(
            "follows_statement_of", Kind.DATE, "On a statement's first line: the last one's end."
        ),
    ),
    key=("row_id",),
    label=N_("Cash"),
    inputs=("ledger.receipts", "ledger.payments", "ledger.employees", "reports.parties"),
    lineage={"amount": "amount", "kind": "memo counterparty", "counterparty": "party"},
    build=build_books,
    tie_outs=(
        TieOut(
            "every_row_counts_once",
            "The movements add up to the receipts and the payments.",
            TIE_OUTS("every_row_counts_once"),
        ),
    ),
)
ITEMS = Dataset(
    "reports",
    "items",
    "Every document, credit note and movement of trade cash, open or not.",
    (
        SIDE,
        ENTITY,
        *PARTY,
        CURRENCY,
        *ITEM,
        Column("amount", Kind.TOTAL, "Positive if it is owed, negative if it pays.", True),
        Column("paid_amount", Kind.TOTAL, "The part that its file shows as paid.", True),
        Column("settled_date", Kind.DATE, "When the ledger or a list of open items closed it."),
        Column("is_cash", Kind.FLAG, "It is in `reports.cash`.", required=True),
        IS_INTERNAL,
    ),
    key=("row_id",),
    inputs=("ledger.receivables", "ledger.payables", "reports.cash"),
    lineage={"amount": "amount", "due_date": "due_date issue_date", "paid_amount": "paid_amount"},
    build=build_books,
)
ALLOCATIONS = Dataset(
    "reports",
    "allocations",
    "What cash and credit notes settled, when, and by which method.",
    (
        SIDE,
        ENTITY,
        CURRENCY,
        *PARTY,
        Column("document_row_id", Kind.TEXT, "The document, or a refund.", True, varied=True),
        Column(
            "source_row_id", Kind.TEXT, "The cash or credit note; null if written off.", varied=True
        ),
        Column("amount", Kind.TOTAL, "Negative where it reverses an earlier allocation.", True),
        Column("applied_on", Kind.DATE, "The day from which it counts.", required=True),
        Column(
            "method", Kind.TEXT, "`oldest_first` is a guess.", True, allowed=tuple(map(str, Method))
        ),
        Column("is_reflected", Kind.FLAG, "The document's `paid_amount` holds it already.", True),
        SHORTFALL,
    ),
    inputs=("reports.items",),
    lineage={"amount": "amount", "applied_on": "issue_date", "method": "doc_id invoice_no amount"},
    build=build_books,
)
ITEM_BALANCES = Dataset(
    "reports",
    "item_balances",
    "What was open of each item, from one change until the next.",
    (
        ITEM[0],
        Column("from_day", Kind.DATE, "The first day at whose end it holds.", required=True),
        Column("until_day", Kind.DATE, "The first on which it does not, or 9999-12-31.", True),
        Column("open_amount", Kind.TOTAL, "What is left; negative for a credit.", required=True),
        SHORTFALL,
    ),
    inputs=("reports.items", "reports.allocations"),
    lineage={"open_amount": "amount paid_amount", "from_day": "issue_date applied_on"},
    build=build_books,
    tie_outs=(
        TieOut(
            "cash_is_accounted_for",
            "Trade cash is allocated plus unapplied, and nothing is over-allocated.",
            TIE_OUTS("cash_is_accounted_for"),
        ),
    ),
)
WORKLIST = Dataset(
    "meta",
    "worklist",
    "The items that are open, or are settled without a proof, as the Cash page shows them.",
    (
        *(ITEM[0], SIDE, ENTITY, *PARTY, CURRENCY, NUMBERS[1], ITEM[-1]),
        *(c for c in CASH.columns if c.name in ("memo", "book_row_id", "bank_row_id")),
        *(
            Column(name, kind, "As `GET /api/cash` gives it.")
            for kind, names in {
                Kind.TEXT: "type status kind number",
                Kind.DATE: "date open_since",
                Kind.TOTAL: "amount open_amount guessed_amount paid_amount",
                Kind.FLAG: "can_settle",
            }.items()
            for name in names.split()
        ),
        Column("free", Kind.TOTAL, "The part of a document that is not proven to be paid."),
    ),
)
BOOKS_SIGNATURE = Dataset(
    "meta",
    "books",
    "Digests of what the books were last built from: of the whole, each party and each account.",
    (
        Column("signature", Kind.TEXT, "The digest.", required=True),
        Column("party_key", Kind.TEXT, "Whose it is; null for the whole."),
    ),
)
