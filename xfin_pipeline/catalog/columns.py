"""What ledgers are declared with: the columns and header words that several have in common."""

from typing import Any

from xfin_pipeline.catalog import words
from xfin_pipeline.catalog.ledger import (
    Field,
    Key,
    Ledger,
    Style,
    account_key_sql,
    evidence,
    identifier,
    invoice_key_sql,
    key,
    money,
    name_key_sql,
    text,
    usable_id_sql,
)
from xfin_pipeline.i18n import N_
from xfin_pipeline.stores.warehouse.spec import Column, Kind

FORM_ID = "审批编号 申请编号 审批单编号 审批单号 单据编号 单据号 申请单号 单号 document_number"
SUBMITTED = (
    "提交日期 提交时间 申请日期 申请时间 审批发起时间 发起时间 报销日期 报账日期 单据日期 "
    "submitted submitted_on submitted_at submission_date date_submitted claim_date"
)
DEPARTMENT = "部门 部门名称 所属部门 发起人部门 申请人部门 申请部门 报销部门 dept"
GRADE = "职级 级别 职务级别 职等 job_grade level"
STAFF_NUMBER = (
    "工号 员工工号 员工编号 员工编码 发起人工号 申请人工号 报销人工号 职员编码 "
    "employee_no employee_number staff_id staff_number emp_id"
)
SUPPLIER = (
    "供应商名称 供应商 收款单位 收款方 收款人 supplier_name supplier vendor_name vendor payee"
)
CUSTOMER = "客户名称 客户 付款单位 付款方 付款人 customer_name customer client payer"
EITHER_PARTY = "往来单位 往来单位名称 对方单位 对方户名 对方名称 交易对方 单位名称"
# What a claim adds up to. It serves as the amount only where the file has no other.
DOCUMENT_TOTALS = "总金额 报销总金额 报销总额 总费用金额 费用汇总 合计金额 total_amount total"

DROPPED = ("rejected", "withdrawn")  # a claim or filing is then in no figure and no check
STANDING = f"coalesce(status, '') NOT IN {DROPPED}"

_SOURCE = (
    Column(
        "row_id",
        Kind.TEXT,
        "From the row's identity; survives re-import and rebuild.",
        True,
        random=True,
    ),
    Column("import_id", Kind.TEXT, "The import that last wrote the row.", True, few=True),
    Column("source_file", Kind.TEXT, "The name of the imported file.", True, few=True),
    Column(
        "source_row",
        Kind.COUNT,
        "The row's number, as a spreadsheet shows it.",
        True,
        label=N_("Row in the file"),
    ),
    text(
        "entity",
        N_("Company"),
        "Which company of a group.",
        "主体 公司主体 核算主体 法人主体 所属公司 核算组织 结算组织 账套 legal_entity",
        few=True,
        of_document=True,
    ),
    Column("extra", Kind.JSON, "The columns that were not mapped."),
)
INVOICE_CODE = identifier(
    "invoice_code",
    N_("Invoice code"),
    "The code of an old-style invoice.",
    "发票代码",
    varied=False,
)
TIME_OF_DAY = evidence(
    "time_of_day", Kind.TEXT, N_("Time of day"), "The time beside its date, as HH:MM:SS."
)
APPROVAL_STATUS = text(
    "status",
    N_("Status"),
    "Where it is in approval.",
    "审批状态 当前审批状态 申请状态 单据状态 报销状态 状态 approval_status 审批结果",
    vocabulary=words.APPROVAL,
    gathers=True,
    of_document=True,
    volatile=True,
)


def amount_columns(headers: str, **traits: Any) -> tuple[Field, Field]:
    return (
        money("amount", N_("Amount"), "The amount, with tax.", headers, required=True, **traits),
        text(
            "currency",
            N_("Currency"),
            "ISO 4217 code.",
            "币种 币别 货币 币种名称 交易币种 currency_code ccy",
            required=True,
            style=Style.CURRENCY,
            few=True,
            of_document=True,
        ),
    )


def invoice_columns(*, required: bool = False) -> tuple[Field, Key]:
    return (
        identifier(
            "invoice_no",
            N_("Invoice number"),
            "The invoice's number, as written.",
            "数电发票号码 数电票号码 全电发票号码 发票号码 发票号 发票编号 "
            "invoice_number invoice_num inv_no inv_num invoice",
            required=required,
            gathers=True,
            random=True,
        ),
        key("invoice_key", "invoice_no", invoice_key_sql),
    )


def party_columns(
    name: str, label: str, description: str, headers: str, **traits: Any
) -> tuple[Field, Key]:
    return (
        text(name, label, description, headers, varied=True, **traits),
        key(f"{name}_key", name, name_key_sql),
    )


def account_columns(headers: str) -> tuple[Field, Key]:
    return (
        identifier("bank_account", N_("Bank account"), "The bank account.", headers),
        key("bank_account_key", "bank_account", account_key_sql),
    )


def document_key(document_id: str) -> Key:
    description = (
        f"What counts as one document: `{document_id}`, or the row's id without a usable one. "
        "Another party's document with the same number has that party added."
    )
    return Key(
        "document_key",
        Kind.TEXT,
        description,
        True,
        varied=True,
        same_as=document_id,
        sql=f"coalesce({document_id}, row_id)",
    )


def ledger(name: str, label: str, description: str, *columns: Column, **traits: Any) -> Ledger:
    """A ledger with `columns`, and those that say where each row came from."""
    if "id_field" in traits:
        traits.setdefault("id_sql", usable_id_sql(traits["id_field"]))
    if "counterparty_key" in (column.name for column in columns):
        traits |= {"party_fields": ("counterparty",), "party_sql": "counterparty_key"}
    columns = (*columns, *_SOURCE)
    return Ledger("ledger", name, description, columns, ("row_id",), label=label, **traits)
