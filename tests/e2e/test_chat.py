"""Slack and Teams, on stand-ins that enforce their published rules."""

import json

from harness import slack, teams
from harness.courier import COMMAND, message, section
from harness.post import SITE_FLOW
from harness.teams import flow_url
from harness.web_server import Reply

ANA = "ana@example.edu"


def slack_says(error):
    return Reply(200, {"ok": False, "error": error})


def test_slack_looks_a_user_up_once_then_threads_and_edits(courier):
    address = "ana@hpc+lab.example.edu"
    first = courier.send("slack", address=address).receipt
    second = courier.send("slack", address=address, thread=first).receipt
    courier.send("slack", address=address, thread=second)
    assert courier.slack.lookups == [address]
    assert courier.slack.connections == 1
    root, *replies = (kept.raw for kept in courier.received)
    assert [reply["thread_ts"] for reply in replies] == [root["ts"]] * 2
    assert COMMAND in root["text"]
    assert root["blocks"][1]["elements"][1]["type"] == "rich_text_preformatted"

    assert courier.send("slack", message(subject="Cleared"), action="edit", thread=second).result == "delivered"
    [edit] = courier.slack.edits
    assert (edit.raw["ts"], edit.text.splitlines()[0]) == (replies[0]["ts"], "Cleared")
    assert courier.send("slack", action="edit", thread="UANA DANA 1.2 1.2").result == "bad_message"
    assert len(courier.received) == 3


def test_slack_errors_are_sorted(courier):
    courier.send("slack")
    sorting = {
        "retry": ["ratelimited", "internal_error", "fatal_error", "org_login_required", "message_limit_exceeded"],
        "operator": ["invalid_auth", "account_inactive", "missing_scope", "messages_tab_disabled", "brand_new"],
        "refused": ["users_not_found", "user_disabled", "app_access_restricted", "is_archived"],
    }
    for result, errors in sorting.items():
        for error in errors:
            courier.slack.script = [slack_says(error)]
            outcome = courier.send("slack")
            assert (outcome.result, outcome.answer.split(":")[0]) == (result, error)
    endless = b'{"ok": true, "pad": "' + b"x" * 2_000_000 + b'"}'
    for reply in (Reply(503), Reply(200, {"ok": "true"}), Reply(200, endless), slack_says(f"bad {slack.TOKEN}")):
        courier.slack.script = [reply]
        assert courier.send("slack").result == "retry"
    assert len(courier.received) == 1


def test_slack_falls_back_to_text_and_looks_a_lost_user_up_again(courier):
    courier.send("slack")
    courier.slack.script = [slack_says("invalid_blocks")]
    assert courier.send("slack").result == "delivered"
    text, arguments = courier.about("", "slack")[1]
    assert (COMMAND in text, arguments["blocks"]) == (True, [])
    courier.slack.script = [slack_says("channel_not_found")]
    assert courier.send("slack").result == "delivered"
    assert courier.slack.lookups == [ANA, ANA]


def test_slack_check_finds_a_stale_token_and_a_missing_scope(courier):
    courier.slack.token = "xoxb-rotated"
    assert "token_file" in courier.check("slack").answer
    courier.write_secret("token", "xoxb-rotated")
    assert courier.check("slack").result == "delivered"
    courier.slack.scopes = "chat:write,users:read"
    outcome = courier.check("slack")
    assert (outcome.result, "users:read.email" in outcome.answer) == ("operator", True)


def test_teams_statuses_depend_on_whose_flow_it_is(courier):
    courier.configure(teams=SITE_FLOW)
    off = {"error": {"code": "WorkflowTriggerIsNotEnabled"}}
    for reply, own, shared in [
        (Reply(200), "delivered", "delivered"),
        (Reply(400, off), "refused", "operator"),
        (Reply(403), "refused", "operator"),
        (Reply(302, b"", {"Location": flow_url("ben")}), "refused", "operator"),
        (Reply(413), "bad_message", "bad_message"),
        (Reply(408), "retry_one", "retry"),
    ]:
        courier.teams.script = [reply, reply]
        assert (courier.send("teams").result, courier.send("teams", address=ANA).result) == (own, shared), reply
    assert courier.received == []


def test_only_the_shared_flow_is_told_the_recipient(courier):
    assert courier.send("teams", address=ANA).result == "refused"
    courier.reconfigure(teams=SITE_FLOW)
    assert courier.check("teams").result == "delivered"
    assert courier.teams.requests == []
    assert "accepted" in courier.send("teams").answer
    courier.send("teams", address=ANA)
    assert [json.loads(request.body).get("recipient") for request in courier.teams.requests] == [None, ANA]
    assert len(courier.about(COMMAND, "teams")) == 2


def test_a_host_that_is_not_allowed_is_never_called(courier):
    courier.configure(teams=SITE_FLOW)
    courier.write_secret("webhook", flow_url(teams.SITE, "127.0.0.2"))
    for host in ("127.0.0.2", "localhost@127.0.0.2", f"127.0.0.2:{teams.PORT}#localhost"):
        assert courier.send("teams", address=flow_url("ana", host)).result == "refused"
    assert courier.send("teams", address=ANA).result == "operator"
    assert courier.teams.connections == 0


def test_a_flow_that_has_had_its_share_waits_while_others_post(courier):
    assert {courier.send("teams").result for _ in range(teams.MOST_POSTS)} == {"delivered"}
    outcome = courier.send("teams", afresh=True)
    assert (outcome.result, outcome.retry_after > 100) == ("retry_one", True)
    assert courier.send("teams", address=flow_url("ben")).result == "delivered"


def test_a_second_try_goes_on_from_the_part_that_failed(courier):
    long = message(section(" ".join(f"word{number}" for number in range(4000))))
    courier.teams.script = [Reply(202), Reply(503)]
    assert courier.send("teams", long, id="long").result == "retry_one"
    assert courier.send("teams", long, id="long").result == "delivered"
    assert (len(courier.about("word0 ", "teams")), len(courier.about("word3999", "teams"))) == (0, 1)
