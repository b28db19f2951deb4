"""What a follow-up keeps of the last question and of its answer, on the trading company."""

import pytest

from tests.support.trading_company import ask

# The messages of one conversation, the columns to look at, and those cells of the last answer.
CONVERSATIONS = """
销售部5月的住宿费 >> 那4月呢 | amount | 2100.00
江涛的住宿费 >> 一共住了几晚 | nights | 6.00
江涛的住宿费 >> 税额多少 | tax | 140.00
北京平均每晚多少 >> 餐费呢 | amount | 100.00
who claimed the most >> how much did she claim in May | amount | 620.00
who claimed the most >> how much of that was in May | amount | 620.00
who claimed the most >> what about April? | person | 江涛
Who owes us the most? >> how much of that is overdue? | amount | 31300.00
Who owes us the most? >> how many invoices? | count | 2
Who owes us the most? >> and who do we owe the most? | party | 磐石钢材有限公司
哪个部门报销最多 >> 其中培训费多少 | amount |
哪个部门报销最多 >> 最少的呢 | department | 研发部
哪个月报销最多 >> 有几张 | count | 4
最早的一张报销单 >> 住了几晚 | document nights | K-1 2.00, K-1 None
R-1 逾期几天 >> 还有多少没收 | open_amount | 20000.00
苍松机械欠多少 >> 磐石钢材呢 | amount | 21000.00
What does 苍松机械 owe? >> how much has it paid? | amount | 30000.00
6月收了多少 >> 付了多少 | amount | 6250.00
最大的一笔付款 >> 收款呢 | document | C-1
住宿超标的有几笔 >> 付了几笔 | amount |
pending claims >> any duplicates? | amount | 3000.00
报销超过两次的人 >> 不到两次的呢 | person | 秦川, 高远
"""


@pytest.mark.parametrize("case", CONVERSATIONS.strip().splitlines())
def test_the_last_answer(trader, case):
    texts, columns, cells = map(str.strip, case.split("|"))
    reply = ask(trader, "books", *texts.split(" >> "))
    rows = [" ".join(str(row.get(name)) for name in columns.split()) for row in reply.rows]
    assert (reply.status, ", ".join(rows)) == ("answered", cells)


def test_a_follow_up_to_what_was_not_understood_is_asked_about(trader):
    assert ask(trader, "books", "火星分部的报销", "那住宿费呢").status == "needs_input"
    assert ask(trader, "books", "火星分部的报销", "销售部的住宿费").status == "answered"


@pytest.mark.parametrize(
    ("text", "said"), [("我呢", "500.00"), ("住两晚呢", "1,300.00"), ("成都呢", "650.00")]
)
def test_a_follow_up_on_the_policy(trader, text, said):
    assert said in ask(trader, "staff", "经理去北京住宿能报多少", text).answer
