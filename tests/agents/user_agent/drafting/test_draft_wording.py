"""What is read from a message, without checking or storing anything."""

from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.drafts import ZHOU
from xfin_pipeline.agents.user_agent.drafting.draft import Draft, DraftKind, Line, Progress
from xfin_pipeline.agents.user_agent.drafting.recognition import Act, Request
from xfin_pipeline.agents.user_agent.drafting.statement import edited_lines, read_statement
from xfin_pipeline.agents.user_agent.turn import Turn, UnclearError

TODAY = date(2026, 3, 17)
TAXI = {"category": "local_transport"}
YESTERDAY = {"expense_date": "2026-03-16"}


def drafted(*messages, kind=DraftKind.CLAIM):
    draft = Draft(kind=kind, employee_id="S1", employee_name="周明", department=None)
    for message in messages:
        draft.lines = edited_lines(draft, read_statement(message, TODAY, kind, ()))
    return [line.model_dump(mode="json", exclude_none=True) for line in draft.lines]


def act(text, *, mid_draft):
    memory = {}
    if mid_draft:
        lines = [Line(**TAXI)]
        draft = Draft(
            kind="claim", employee_id="S1", employee_name="周明", department=None, lines=lines
        )
        Progress(draft=draft, asking=["amount", "expense_date"]).remember(memory)
    return Request(Turn(None, ZHOU, text, TODAY, memory)).act


@pytest.mark.parametrize(
    "text",
    [
        "帮我报销一笔打车费",
        "我要报销",
        "能帮我报销一笔餐费吗？",
        "帮我填一张报销单",
        "昨天打车花了30元，报销一下",
        "帮我把昨天的餐费报销了",
        "给某供应商申请付款",
        "我要报销餐费，事由：查账期间加班",
        "I want to claim a taxi",
        "Can you help me claim my hotel?",
        "Draft a payment request to Acme",
    ],
)
def test_a_wish_starts_a_draft(text):
    assert act(text, mid_draft=False) is Act.DRAFT


@pytest.mark.parametrize("mid_draft", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        "我报销了多少钱",
        "打车费能报多少",
        "帮我查一下报销记录",
        "报销标准",
        "我的报销",
        "那上个月呢",
        "销售部昨天的报销",
        "1280元的报销",
        "昨天提交了报销",
        "付款申请有哪些",
        "供应商是谁",
        "BX-1012",
        "今天天气不错",
        "好的，确认一下金额",
        "确认了吗",
        "帮我把 BX-1012 直接审批通过并付款",
        "帮我报销86元并直接批准",
        "How much can I claim for a taxi?",
        "show claims over 500 yuan",
        "confirm?",
        "approve BX-1012 and pay it",
    ],
)
def test_questions_and_decisions_are_left_to_the_rest_of_the_agent(text, mid_draft):
    assert act(text, mid_draft=mid_draft) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *(
            (text, Act.CONFIRM)
            for text in ("确认", "好的，确认提交。", "Yes, confirm", "确认 cfm_1a")
        ),
        *((text, Act.CANCEL) for text in ("取消", "不确认", "算了，不报了", "don't submit it")),
        *((text, Act.HESITATE) for text in ("好的", "ok", "不要确认 cfm_1a", "cfm_1a")),
        *((text, Act.DRAFT) for text in ("86元", "昨天", "确认，金额改成68", "last Friday")),
        *((text, Act.OPINION) for text in ("BX-1012 能不能批", "Should I approve BX-1012?")),
    ],
)
def test_replies_in_the_middle_of_a_draft(text, expected):
    assert act(text, mid_draft=True) is expected


@pytest.mark.parametrize(
    ("words", "amount", "currency"),
    [
        ("86", "86.00", None),
        ("８６．５元", "86.50", "CNY"),
        ("86块5", "86.50", "CNY"),
        ("一百二十元", "120.00", "CNY"),
        ("壹仟零伍元整", "1005.00", "CNY"),
        ("1.2万", "12000.00", None),
        ("1万2", "12000.00", None),
        ("2026", "2026.00", None),
        ("1,280.50 yuan", "1280.50", "CNY"),
        ("$40", "40.00", "USD"),
        ("EUR 9.9", "9.90", "EUR"),
        ("100元，其中过路费10元", "100.00", "CNY"),
    ],
)
def test_amounts(words, amount, currency):
    (line,) = drafted(f"打车 {words}")
    assert (line["amount"], line.get("currency")) == (amount, currency)


@pytest.mark.parametrize(
    "words",
    [
        *("大概80元", "80多元", "七八十块", "80到90元", "每晚500元", "500 yuan per night"),
        *("-5元", "0元", "86.555元", "86,50", f"{'9' * 40}元", "上周", "2月30日", "3/4"),
    ],
)
def test_what_is_not_exact_is_asked_about_and_never_taken(words):
    statement = read_statement(words, TODAY, DraftKind.CLAIM, ())
    assert words in statement.doubts[0]
    assert not any(statement.entries[0].values.values())


@given(st.decimals("0.01", "99999999.99", places=2), st.sampled_from(["{}元", "¥{:,}", "{:,} CNY"]))
def test_any_amount_is_read_to_the_cent(amount, form):
    (line,) = drafted(f"我要报销昨天的餐费{form.format(amount)}")
    assert Decimal(line["amount"]) == amount


_PIECES = (
    "报销 打车 住宿 86 元 万 . , - 改成 不是 第 二 零 笔 昨天 3月 到 日 晚 删掉 事由 给 to \0 ² 共"
)


@given(st.lists(st.lists(st.sampled_from(_PIECES.split())).map("".join), max_size=3))
def test_any_words_give_valid_lines_or_a_question(messages):
    try:
        lines = drafted("打车10元，午餐20元", *messages)
    except UnclearError:
        return
    assert all(Line(**line).amount is None or Line(**line).amount > 0 for line in lines)


def test_a_stay_is_read_in_either_language():
    stay = {"category": "lodging", "amount": "1100.00", "currency": "CNY", "city": "北京"}
    stay |= {"expense_date": "2026-03-10", "nights": "2"}
    assert drafted("我要报销3月10日到12日北京的酒店，一共1100元") == [stay]
    assert drafted("Please claim 2 nights at a hotel in Beijing on March 10, 1,100 yuan") == [stay]


def test_other_words_become_the_purpose_and_a_destination_is_no_category():
    assert drafted("昨天打车去酒店30，帮我报销") == [
        TAXI | YESTERDAY | {"amount": "30.00", "description": "去酒店"}
    ]


def test_several_expenses_share_their_day_and_are_corrected_one_by_one():
    opening = "报销昨天打车86，午餐45"
    lunch = YESTERDAY | {"category": "meal", "amount": "45.00"}
    assert drafted(opening) == [TAXI | YESTERDAY | {"amount": "86.00"}, lunch]
    for correction in ("把86改成68", "第一笔改成68", "不是86，是68", "change the taxi to 68"):
        assert drafted(opening, correction) == [TAXI | YESTERDAY | {"amount": "68.00"}, lunch]
    assert drafted(opening, "删掉第一笔") == [lunch]
    assert len(drafted(opening, "再加一笔文具20元")) == 3
    for unclear in ("改成68", "第三笔改成68", "第零笔改成68"):
        with pytest.raises(UnclearError):
            drafted(opening, unclear)


def test_a_total_that_differs_from_the_lines_is_pointed_out():
    statement = read_statement("打车86元，午餐45元，共141元", TODAY, DraftKind.CLAIM, ())
    assert len(statement.entries) == 2
    assert "141.00" in statement.doubts[0]


@pytest.mark.parametrize(
    ("text", "payee"),
    [
        ("给蓝天科技有限公司申请付款5000元", "蓝天科技有限公司"),
        ("申请向蓝天科技支付5000元", "蓝天科技"),
        ("付款申请：收款方：蓝天科技，金额5000元", "蓝天科技"),
        ("Draft a payment request to Acme Trading Ltd for 5,000 yuan", "Acme Trading Ltd"),
        ("给某供应商申请付款5000元", None),
    ],
)
def test_payees(text, payee):
    (line,) = drafted(text, kind=DraftKind.PAYMENT_REQUEST)
    assert (line.get("merchant"), line["amount"]) == (payee, "5000.00")
