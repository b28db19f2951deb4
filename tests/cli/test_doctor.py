from tests.support.model_server import HttpError, ModelServer
from xfin_pipeline.catalog.publishing import open_writer
from xfin_pipeline.home import change_settings


def troubles(outcome):
    checks = outcome.json["checks"]
    return {c["check"]: c["message"] for c in checks if c["status"] in ("warning", "error")}


def test_a_new_home_is_well(xfin):
    outcome = xfin("doctor", "--json")
    assert (outcome.status, outcome.json["error"], troubles(outcome)) == (0, None, {})


def test_pandera_judges_the_published_ledgers(home, xfin):
    with open_writer(home) as writer:
        writer.db.execute("INSERT INTO stored.claims (row_id, amount) VALUES ('r1', 5)")
        writer.publish()
    assert "null" in troubles(xfin("doctor", "--json"))["warehouse"]


def test_each_misconfiguration_is_named_and_no_secret_is(home, admin, xfin, monkeypatch):
    service = {"name": "tax", "purpose": "ocr", "tool": "read", "command": ["no-such-program"]}
    change_settings(
        home,
        admin,
        daily_cron="at six",
        ocr_provider="eyes",
        model_name="qwen",
        model_api_key="sk-very-secret",
        notify_urls=["pigeon://very-secret"],
        mcp_services=[service],
    )
    monkeypatch.setenv("XFIN_TIME_ZONE", "UTC")
    (home.inbox / "stray.csv").write_text("a")
    (home.warehouse / "xfin.duckdb").write_text("not a database")
    outcome = xfin("doctor", "--json")
    named = {
        "schedules": "at six",
        "ocr": "eyes",
        "model": "model_base_url",
        "notifications": "#1",
        "mcp": "tax",
        "settings": "XFIN_TIME_ZONE",
        "inbox": "stray.csv",
        "warehouse": "xfin rebuild",
    }
    found = troubles(outcome)
    assert {
        check: words in found.get(check, "") for check, words in named.items()
    } == dict.fromkeys(named, True)
    assert outcome.status == 1
    assert "very-secret" not in outcome.out + outcome.err


def test_a_model_that_is_listed_but_does_not_answer_is_broken(home, admin, xfin):
    with ModelServer(HttpError(402, "Insufficient Balance")) as model:
        change_settings(home, admin, model_base_url=model.url, model_name="scripted")
        outcome = xfin("doctor", "--json")
    assert outcome.status == 1
    assert "HTTP 402: Insufficient Balance" in troubles(outcome)["model"]


def test_settings_that_cannot_be_read_are_a_diagnosis(home, xfin):
    home.settings_file.write_text('timezone = "Mars/Olympus"')
    outcome = xfin("doctor", "--json")
    assert (outcome.status, "Mars/Olympus" in troubles(outcome)["home"]) == (1, True)


def test_it_is_for_admins(xfin, user):
    assert "admin" in xfin("doctor", "--json", "--as", user("finance").name).json["error"]
