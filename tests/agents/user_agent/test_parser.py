from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xfin_pipeline.agents.user_agent.context import Context
from xfin_pipeline.agents.user_agent.directory import Directory
from xfin_pipeline.agents.user_agent.parsing.parser import Parser, plain_text

WEDNESDAY = date(2026, 1, 14)
PERIODS = {
    "上周": "2026-01-05 2026-01-11",
    "上周五": "2026-01-09 2026-01-09",
    "前天": "2026-01-12 2026-01-12",
    "上个月": "2025-12-01 2025-12-31",
    "上上个月": "2025-11-01 2025-11-30",
    "上月5号": "2025-12-05 2025-12-05",
    "12月份": "2025-12-01 2025-12-31",
    "去年2月": "2025-02-01 2025-02-28",
    "上季度": "2025-10-01 2025-12-31",
    "2024年第一季度": "2024-01-01 2024-03-31",
    "去年下半年": "2025-07-01 2025-12-31",
    "2025年": "2025-01-01 2025-12-31",
    "最近三个月": "2025-10-15 2026-01-14",
    "月底前": "None 2026-01-31",
    "1月10日之前": "None 2026-01-09",
    "last quarter": "2025-10-01 2025-12-31",
    "in the past 7 days": "2026-01-08 2026-01-14",
    "in May 2025": "2025-05-01 2025-05-31",
    "from 2025-12-20 to 2026/1/3": "2025-12-20 2026-01-03",
    "by the end of last month": "None 2025-12-31",
}
PIECES = (
    "报销 应收 风险 上个月 2月 30日 99999 0 前 十 万 超过 "
    "最多 各 部门 到 比 环比 同比 以来 底 天 个月 最近 "
    "claims top by since may 1,000 q4 of the end due average 2000年 next 999 years"
)


def parse(text, earlier=None):
    return Parser(WEDNESDAY, Directory(), Context(question=earlier)).parse(plain_text(text))


@pytest.mark.parametrize(("words", "days"), PERIODS.items())
def test_periods(words, days):
    question = parse(f"claims {words}")
    assert (
        [f"{p.start} {p.end}" for p in question.queries[0].periods],
        question.not_understood,
    ) == (
        [days],
        (),
    )


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES.split()) | st.text(max_size=3), max_size=8), st.booleans())
def test_a_word_that_it_does_not_know_is_never_dropped(pieces, spaced):
    question = parse((" " * spaced).join(pieces) + " 鳄鱼 报销")
    if question.kind == "query" and not question.documents:
        assert "鳄鱼" in "".join(question.not_understood)


@pytest.mark.parametrize(
    "text",
    [
        "哪个月没有招待费",
        "which months had claims over 50,000",
        "who has claimed both hotels and entertainment",
        "第一个逾期的客户是谁",
        "谁的单子都付完了",
        "is the latest claim more than 2000",
        "how did claims change from 1 Nov to 15 Nov",
        "how much on trips between Beijing and Shanghai",
        "with dollars converted to yuan, total receivables",
        "are all payables overdue",
        "上周付了多少报销",
        "how many claims were approved in December",
        "哪些供应商从来没有逾期",
        "which department claimed for the most people",
        "哪类费用涨得最快",
        "我一天打车最多花过多少",
        "已付和未付各多少",
        "how much is paid and how much is pending",
        "claims over 800 or rejected",
        "9月的餐费和10月的住宿费",
        "每个季度都有报销的人",
        "how much is still with the company in claims",
        "800元左右的报销",
        "餐费合计800的人",
        "10月还欠供应商多少",
        "下周得付出去多少",
        "哪些客户没逾期也没欠款",
        "which suppliers with open bills have nothing overdue",
        "bills due in the first week of March",
        "培训住宿费多少",
        "我那张单出来了吗",
        "谁报过餐费又报过办公费",
        "还没批就付了的单子",
        "住宿费的税额占比",
        "哪类费用超标最多",
        "没成功的报销",
        "哪些付款查不到单",
        "哪笔款不知道是谁付的",
        "美元余额",
        "哪个月净流出最多",
        "核对的费用",
        "前三个月的报销",
        "没有逾期的应收吧",
        "45天以内的应付",
        "overdue payables in the last 20 days",
        "上个月第二周的付款",
        "几百块的付款",
        "下属里最低的是谁",
        "the most that one supplier is owed",
        "the sum for my reports",
        "sum for each employee in my team",
        "who has only claimed meals",
        "how many of the 4 latest claims were rejected",
        "what percentage of customers are overdue",
        "同时有收款和付款的单位",
        "倒数第三张报销单",
        "上上笔回款",
        "the last claim but one",
        "9月中的回款",
        "各部门平均每人报几次",
        "what did staff at my grade claim in May",
    ],
)
def test_what_only_resembles_a_query_is_asked_about(text):
    assert parse(text).not_understood


@pytest.mark.parametrize(
    ("text", "plainer"),
    [
        ("how much did claims grow from Q3 to Q4", "how much did claims grow, Q4 vs Q3"),
        ("供应商各付了多少", "各供应商付了多少"),
        ("欠得最多的两家供应商各欠多少", "欠得最多的两家供应商欠多少"),
        ("what do I spend the most on", "which category do I spend the most on"),
        ("10万以上的客户回款有几笔", "单笔10万以上的回款有几笔"),
        ("把美元折成人民币，应收总共多少", "应收折成人民币总共多少"),
        ("sort my team by spend", "rank the people in my team by spend"),
        ("which hotels did I use", "我住过哪些酒店"),
        ("两家公司各自付款最多的供应商", "各主体付款最多的供应商"),
        ("报销已付和未付各多少", "已付的报销多少，未付的报销多少"),
        ("谁的报销没被驳回过", "who has no rejected claims"),
        ("不含税的报销金额", "claims net of tax"),
        ("每个部门平均每人报销多少", "各部门人均报销"),
        ("payables that fell due last month", "payables due last month"),
        ("who is owed the most", "who do we owe the most"),
        ("who got paid the most", "who did we pay the most"),
        ("上个月报销涨了多少", "上个月报销环比"),
        ("my most expensive stay", "my most expensive hotel"),
        ("how much were we invoiced last week", "上周新增应付"),
        ("how much do we need to pay employees", "how much do we owe employees"),
        ("供应商逾期没给的钱合计", "供应商逾期的欠款合计"),
        ("上周有几笔供应商付款", "上周给供应商付款几笔"),
        ("哪个月供应商付款最少", "供应商付款最少的月份"),
        ("the two cheapest nights", "每晚最便宜的两笔"),
        ("is nothing overdue from customers?", "overdue from customers"),
        ("最先逾期的应收", "最早到期的逾期应收"),
        ("每个季度的供应商付款", "各季度付给供应商多少"),
        ("最小的一笔客户回款", "最小的一笔回款"),
        ("报销排前五的部门", "报销前五的部门"),
        ("还剩几张报销单没付", "还有几张报销单没付"),
        ("供应商付款哪个季度最少", "哪个季度供应商付款最少"),
        ("挂着未认领的收款", "未认领的收款"),
        ("餐费在报销中占比是多少", "餐费占报销的比例"),
        ("上周收支", "上周收款和付款"),
        ("which customer has the most overdue", "哪个客户逾期金额最大"),
    ],
)
def test_two_wordings_are_read_alike(text, plainer):
    assert parse(text) == parse(plainer)
    assert not parse(text).not_understood


@pytest.mark.parametrize(
    ("text", "in_full"),
    [
        ("谁报得最多", "上周住宿费谁报得最多"),
        ("how many claims was that", "how many hotel claims last week"),
        ("有多少还没付", "上周住宿费有多少还没付"),
        ("按人分开", "上周住宿费按员工"),
        ("各部门报销多少", "各部门报销多少"),
        ("昨天报了多少", "昨天报了多少"),
    ],
)
def test_a_question_with_no_scope_of_its_own_keeps_the_last_one(text, in_full):
    (asked,), (meant,) = parse(text, parse("上周住宿费多少")).queries, parse(in_full).queries
    assert (asked.periods, len(asked.filters)) == (meant.periods, len(meant.filters))


def test_a_follow_up_must_change_something():
    assert parse("付款呢", parse("上周回款多少")).queries[0].dataset == "payments"


def test_what_we_spent_is_answered_from_claims_and_from_payments():
    assert [q.dataset for q in parse("上周花了多少").queries] == ["claims", "payments"]


def test_a_claim_that_was_paid_was_approved_too():
    assert parse("how many claims were approved").queries[0].values_of("status") == [
        "approved",
        "paid",
    ]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("the max a night for hotels in Dalian", "policy"),
        ("the highest hotel rate in Dalian for my level", "policy"),
        ("按我的职级大连酒店最高多少", "policy"),
        ("the max a night that I paid in Dalian", "query"),
        ("大连住宿每晚最高的是哪一笔", "query"),
    ],
)
def test_the_most_that_is_allowed_is_told_from_the_most_that_was_spent(text, kind):
    assert parse(text).kind == kind
