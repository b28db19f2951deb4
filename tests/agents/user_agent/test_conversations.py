import io
import shutil

import pytest

from tests.support.asking import DAY, ask, everything_in
from tests.support.model_server import HttpError, ModelServer
from tests.support.service import client_for
from xfin_pipeline.access.users import actor_named
from xfin_pipeline.agents.user_agent.compiler import Compiler, Scope
from xfin_pipeline.agents.user_agent.query import Query
from xfin_pipeline.agents.user_agent.turn import remember
from xfin_pipeline.home import create_home
from xfin_pipeline.stores.runs import get_run
from xfin_pipeline.stores.warehouse.query import fetch_rows
from xfin_pipeline.stores.warehouse.reader import read_warehouse

UNUSUAL = "销售部这个月一共造了多少银子"
MARCH = {"start": "2026-03-01", "end": "2026-03-31"}
OF_SALES = {"dataset": "claims", "filters": [{"field": "department", "values": ["销售部"]}]}
AS_MEANT = {"queries": [OF_SALES | {"periods": [MARCH]}]}
OVER_777 = {"periods": [MARCH], "bounds": [{"measure": "amount", "op": ">", "value": "777"}]}


@pytest.fixture
def home(company, tmp_path):
    shutil.copytree(company.root, tmp_path / "home", symlinks=True)
    return create_home(tmp_path / "home")


def amounts(reply):
    return [str(row["amount"]) for row in reply.rows]


def test_follow_ups_keep_the_context(home):
    steps = [
        ("本月研发部报销了多少", ["3100.00"]),
        ("那上个月呢", ["1508.50"]),
        ("销售部呢", ["3386.00"]),
        ("其中住宿费多少", ["1000.00"]),
        ("都是谁报的", ["1000.00"]),
        ("上个月报销总额，不含住宿费", ["2700.50"]),
        ("那本月呢", ["4286.20"]),
        ("那餐费呢", ["88.80"]),
        ("哪些客户逾期了", ["95000.00", "60000.00"]),
        ("逾期的应收有多少", ["155000.00"]),
        ("and payables?", ["4500.00"]),
        ("示例欠我们多少", []),
        ("西岭", ["85000.00"]),
    ]
    assert [(text, amounts(ask(home, "finance", text, "c"))) for text, _ in steps] == steps
    why = [ask(home, "finance", t, "c") for t in ("BX-1009 的状态", "为什么被标记")][1]
    assert "BX-1003" in why.answer
    assert "350.00" in [ask(home, "E001", t, "c") for t in ("北京住宿标准", "那成都呢")][1].answer
    assert [ask(home, "finance", t, "c") for t in ("北京住宿标准", "哪些客户逾期了")][1].rows


def test_a_limit_is_given_once_what_no_limit_mentions_is_left_out(home):
    asked, answered = (ask(home, "E001", text, "c") for text in ("旺季北京住宿标准", "1"))
    assert ("500" in asked.answer, "500.00" in answered.answer) == (False, True)


def test_a_grouping_alone_regroups_the_last_question(home):
    texts = ("How much did my team claim this month?", "break it down by person")
    (query,) = [ask(home, "E003", text, "c") for text in texts][1].queries
    assert (query.dataset, query.group_by) == ("claims", ("person",))


def test_each_company_has_its_own_top_one(company):
    (query,) = ask(company, "finance", "smallest claim for each company").queries
    assert query.top_of_each == ("entity",)


def test_context_is_neither_shared_nor_taken_from_a_half_read_question(home):
    ask(home, "finance", "本月研发部报销了多少", "c")
    assert ask(home, "reviewer", "那上个月呢", "c").status == "needs_input"
    ask(home, "finance", "本月火星上的报销", "c")
    assert ask(home, "finance", "那上个月呢", "c").status == "needs_input"


def test_a_question_remembered_by_another_release_is_no_context(home):
    remember(home, actor_named(home, "finance"), "c", {"question": {"former_field": True}})
    assert amounts(ask(home, "finance", "今天报销了多少", "c")) == ["2121.40"]


def test_the_query_layer_holds_access_even_without_the_refusal(company):
    everyone = Query(dataset="claims", group_by=("person",))
    statement = Compiler(everyone, Scope(actor_named(company, "E001"), DAY)).groups(None)
    with read_warehouse(company) as db:
        assert [row["person"] for row in fetch_rows(db, *statement)] == ["王一"]


def test_an_approver_sees_a_duplicate_without_the_other_departments_claim(home, user):
    user("approver", "lead", "E003")
    assert "BX-1003" in ask(home, "lead", "BX-1009 为什么被标记").answer
    assert "PM-0" not in everything_in(ask(home, "lead", "有哪些风险"))


def test_a_model_fills_the_schema_when_the_parser_cannot(home):
    with ModelServer(AS_MEANT) as model:
        home = model.configure(home)
        assert ask(home, "finance", "今天报销了多少").engine == "builtin"
        reply = ask(home, "finance", UNUSUAL)
        assert ask(home, "E001", "这个月一共造了多少银子").status == "refused"
    assert (reply.engine, amounts(reply), len(model.requests)) == ("model", ["3197.20"], 2)
    assert [call.tool for call in get_run(home, reply.run_id).tool_calls] == ["model"]


@pytest.mark.parametrize(
    "model_reply",
    [
        HttpError(500),
        "It is 9,999.",
        AS_MEANT | {"sql": "SELECT 1"},
        {"queries": [OF_SALES | OVER_777]},
        {"queries": [OF_SALES]},
    ],
)
def test_a_bad_reply_of_the_model_is_never_an_answer(home, model_reply):
    with ModelServer(model_reply) as model:
        reply = ask(model.configure(home), "finance", UNUSUAL)
    assert (reply.status, reply.engine, reply.rows) == ("needs_input", "builtin", [])
    assert reply.engine_reason


def test_ask_chat_and_the_route(home, xfin, monkeypatch):
    asked = xfin("ask", "今天报销了多少钱？", "--date", DAY, "--json").json
    assert (asked["selected_agent"], asked["ontology"]["domain"]) == ("user_agent", "reimbursement")
    assert asked["rows"] == [{"currency": "CNY", "count": 2, "amount": "2121.40"}]

    monkeypatch.setattr(
        "sys.stdin", io.StringIO("claims by department today\n\nand yesterday?\nexit\n")
    )
    assert "88.80" in xfin("chat", "--date", DAY).out

    client, body = client_for(home, "finance"), {"date": str(DAY), "conversation_id": "mine"}
    client.post("/api/ask", json=body | {"text": "本月销售部报销"})
    assert (
        client.post("/api/ask", json=body | {"text": "那上个月呢"}).json()["rows"][0]["amount"]
        == "3386.00"
    )
    assert client.post("/api/ask", json={"text": "x" * 1001}).status_code == 413
    assert client.post("/api/ask", json={"text": " "}).status_code == 422
