"""Slack and Teams, on stand-ins that enforce their published rules."""

import json

from harness import slack, teams
from harness.notifier_driver import COMMAND, message, section
from harness.post import SITE_FLOW
from harness.teams import flow_url
from harness.web_server import Reply

ANA = "ana@example.edu"


def slack_says(error):
    return Reply(200, {"ok": False, "error": error})


def test_slack_looks_a_user_up_once_then_threads_and_edits(driver):
    address = "ana@hpc+lab.example.edu"
    first = driver.send("slack", address=address).receipt
    second = driver.send("slack", address=address, thread=first).receipt
    driver.send("slack", address=address, thread=second)
    assert driver.slack.lookups == [address]
    assert driver.slack.connections == 1
    root, *replies = (kept.raw for kept in driver.received)
    assert [reply["thread_ts"] for reply in replies] == [root["ts"]] * 2
    assert COMMAND in root["text"]
    assert root["blocks"][1]["elements"][1]["type"] == "rich_text_preformatted"

    assert driver.send("slack", message(subject="Cleared"), action="edit", thread=second).result == "delivered"
    [edit] = driver.slack.edits
    assert (edit.raw["ts"], edit.text.splitlines()[0]) == (replies[0]["ts"], "Cleared")
    assert driver.send("slack", action="edit", thread="UANA DANA 1.2 1.2").result == "bad_message"
    assert len(driver.received) == 3


def test_slack_errors_are_sorted(driver):
    driver.send("slack")
    sorting = {
        "retry": ["ratelimited", "internal_error", "fatal_error", "org_login_required", "message_limit_exceeded"],
        "operator": ["invalid_auth", "account_inactive", "missing_scope", "messages_tab_disabled", "restricted_action"],
        "retry_one": ["update_failed", "external_channel_migrating", "brand_new"],
        "refused": ["users_not_found", "user_disabled", "app_access_restricted", "is_archived"],
    }
    for result, errors in sorting.items():
        for error in errors:
            driver.slack.script = [slack_says(error)]
            outcome = driver.send("slack")
            assert (outcome.result, outcome.answer.split(":")[0]) == (result, error)
    driver.send("slack", afresh=True)
    endless = b'{"ok": true, "pad": "' + b"x" * 2_000_000 + b'"}'
    for reply in (Reply(503), Reply(200, {"ok": "true"}), Reply(200, endless), slack_says(f"bad {slack.TOKEN}")):
        driver.slack.script = [reply]
        assert driver.send("slack").result == "retry"
    assert len(driver.received) == 2


def test_slack_falls_back_to_text_and_looks_a_lost_user_up_again(driver):
    driver.send("slack")
    driver.slack.script = [slack_says("invalid_blocks")]
    assert driver.send("slack").result == "delivered"
    text, arguments = driver.about("", "slack")[1]
    assert (COMMAND in text, arguments["blocks"]) == (True, [])
    driver.slack.script = [slack_says("channel_not_found")]
    assert driver.send("slack").result == "delivered"
    assert driver.slack.lookups == [ANA, ANA]


def test_a_slack_error_about_one_message_stays_with_it(driver):
    first = driver.send("slack").receipt
    for error in ("cannot_reply_to_message", "restricted_action_thread_locked"):
        driver.slack.script = [slack_says(error)]
        assert driver.send("slack", thread=first).result == "delivered"
        assert ("thread_ts" in driver.received[-1].raw, bool(driver.received[-1].raw["blocks"])) == (False, True)
    for error in ("block_mismatch", "is_inactive"):
        driver.slack.script = [slack_says(error)] * 2
        assert driver.send("slack", action="edit", thread=first).result == "bad_message"
    assert driver.send("slack", message(section("日" * 2000)), action="edit", thread=first).result == "delivered"


def test_slack_finds_a_crowd_in_the_list_of_members(driver):
    driver.slack.members = [f"U{number}@Example.edu" for number in range(390)]
    for number in range(0, 390, 3):
        assert driver.send("slack", address=f"u{number}@example.edu").result == "delivered"
    assert len(driver.slack.calls["users.list"]) == 2
    assert len(driver.slack.lookups) < 30
    assert [kept.user for kept in driver.received] == [f"u{number}" for number in range(0, 390, 3)]


def test_slack_check_finds_a_stale_token_and_a_missing_scope(driver):
    driver.slack.token = "xoxb-rotated"
    assert "token_file" in driver.check("slack").answer
    driver.write_secret("token", "xoxb-rotated")
    assert driver.check("slack").result == "delivered"
    driver.slack.scopes = "chat:write,users:read"
    outcome = driver.check("slack")
    assert (outcome.result, "users:read.email" in outcome.answer) == ("operator", True)


def test_teams_statuses_depend_on_whose_flow_it_is(driver):
    driver.configure(teams=SITE_FLOW)
    off = {"error": {"code": "WorkflowTriggerIsNotEnabled"}}
    for reply, own, shared in [
        (Reply(200), "delivered", "delivered"),
        (Reply(400, off), "refused", "operator"),
        (Reply(403), "refused", "operator"),
        (Reply(302, b"", {"Location": flow_url("ben")}), "refused", "operator"),
        (Reply(413), "bad_message", "bad_message"),
        (Reply(408), "retry_one", "retry"),
    ]:
        driver.teams.script = [reply, reply]
        assert (driver.send("teams").result, driver.send("teams", address=ANA).result) == (own, shared), reply
    assert driver.received == []


def test_only_the_shared_flow_is_told_the_recipient(driver):
    assert driver.send("teams", address=ANA).result == "refused"
    driver.reconfigure(teams=SITE_FLOW)
    assert driver.check("teams").result == "delivered"
    assert driver.teams.requests == []
    assert "accepted" in driver.send("teams").answer
    driver.send("teams", address=ANA)
    assert [json.loads(request.body).get("recipient") for request in driver.teams.requests] == [None, ANA]
    assert len(driver.about(COMMAND, "teams")) == 2


def test_the_shared_flow_can_be_given_sign_in_names(make_office):
    office = make_office(teams=SITE_FLOW | {"sign_in_domain": "login.example.edu"})
    office.qbot("subscribe teams")
    office.qbot("test")
    assert json.loads(office.teams.requests[-1].body)["recipient"] == "ana@login.example.edu"


def test_a_host_that_is_not_allowed_is_never_called(driver):
    driver.configure(teams=SITE_FLOW)
    driver.write_secret("webhook", flow_url(teams.SITE, "127.0.0.2"))
    for host in ("127.0.0.2", "localhost@127.0.0.2", f"127.0.0.2:{teams.PORT}#localhost"):
        assert driver.send("teams", address=flow_url("ana", host)).result == "refused"
    assert driver.send("teams", address=ANA).result == "operator"
    assert driver.teams.connections == 0


def test_a_flow_that_has_had_its_share_waits_while_others_post(driver):
    assert {driver.send("teams").result for _ in range(teams.MOST_POSTS)} == {"delivered"}
    outcome = driver.send("teams", afresh=True)
    assert (outcome.result, outcome.retry_after > 100) == ("retry_one", True)
    assert driver.send("teams", address=flow_url("ben")).result == "delivered"


def test_a_second_try_goes_on_from_the_part_that_failed(driver):
    long = message(section(" ".join(f"word{number}" for number in range(4000))))
    driver.teams.script = [Reply(202), Reply(503)]
    assert driver.send("teams", long, id="long").result == "retry_one"
    assert driver.send("teams", long, id="long").result == "delivered"
    assert (len(driver.about("word0 ", "teams")), len(driver.about("word3999", "teams"))) == (0, 1)
