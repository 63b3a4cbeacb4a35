"""Mattermost, on a stand-in that parses each post as Markdown. test_channels.py has what all channels share."""

import pytest

from harness import lab, mattermost
from harness.mattermost import error
from harness.notifier_driver import COMMAND, message, section
from harness.post import MATTERMOST
from harness.web_server import Reply

MARKUP = [
    "@all @channel @ben (@ben) x@ben ~town-square #urgent",
    "www.evil.example evil.example/x http://evil.example <http://a.example> ![](https://a.example/p.png)",
    "`a ``b`` ``` ~~gone~~ __x__ a_b_c \\* \\ &#64;all $x$ $$y$$",
    ":smile: :+1: :) ;-) :D <3 x-d 1:100:00 ok:)",
    "# big\n- item\n+ item\n* item\n1. one\n2) two\n> quoted\ntitle\n===\ntitle\n---\n***",
    "a | b\n--|--\n1 | 2\n```\nfence\n~~~\n[a]: https://a.example",
]


@pytest.fixture
def driver(driver):
    driver.configure(mattermost=MATTERMOST)
    return driver


def calls(driver):
    found = [request.url.path.removeprefix("/api/v4/") for request in driver.mattermost.requests]
    driver.mattermost.requests.clear()
    return found


def test_a_user_is_looked_up_once_then_posts_thread_and_are_edited(driver):
    address = "ana@hpc+lab.example.edu"
    first = driver.send("mattermost", address=address).receipt
    second = driver.send("mattermost", address=address, thread=first).receipt
    driver.send("mattermost", address=address, thread=second)
    assert calls(driver) == ["users/me", "users/email/ana@hpc%2Blab.example.edu", "channels/direct", *["posts"] * 3]
    assert driver.mattermost.connections == 1
    root, *replies = (kept.raw for kept in driver.received)
    assert [reply["root_id"] for reply in replies] == [root["id"]] * 2
    assert f"Move it:\n\n```\n{COMMAND}\n```" in root["message"]

    assert driver.send("mattermost", message(subject="Cleared"), action="edit", thread=second).result == "delivered"
    [edit] = driver.mattermost.edits
    assert (edit.raw["id"], edit.text.splitlines()[0]) == (replies[0]["id"], "Cleared")

    driver.mattermost.posts.clear()
    assert driver.send("mattermost", action="edit", thread=second).result == "bad_message"
    assert driver.send("mattermost", address=address, thread=first).result == "delivered"
    assert "root_id" not in driver.received[-1].raw


def test_where_addresses_are_hidden_the_users_name_is_tried(driver):
    driver.mattermost.hides_addresses = True
    driver.send("mattermost", address="ben.smith@example.edu", user="ana")
    assert calls(driver)[1:3] == ["users/email/ben.smith@example.edu", "users/username/ana"]
    driver.send("mattermost", address="c@example.edu", user="cho")
    assert calls(driver) == ["users/username/cho", "channels/direct", "posts"]

    driver.reconfigure(mattermost={"find_by_name": "no"})
    assert driver.send("mattermost").result == "refused"
    assert driver.send("mattermost", address="@Ana.Lee").result == "delivered"
    assert driver.send("mattermost", address="@../me").result == "refused"
    assert [kept.user for kept in driver.received] == ["ana", "cho", "ana.lee"]


def test_markup_stays_text_and_only_the_page_is_a_link(driver):
    for text in MARKUP:
        assert driver.send("mattermost", text.encode()).result == "delivered"
        assert driver.received[-1].text.count(text) >= 4, "a paragraph, commands, a note and the footer"
        assert driver.received[-1].raw["links"] == []
    prose = "Job 4701 (train) asks for 1.5 TB, or 50%, and can't start until 14:30."
    driver.send("mattermost", message(section(f"{prose}\n\n    indented")), link="https://a.example/p/(x)_y")
    assert prose in driver.received[-1].raw["message"]
    assert "```" not in driver.received[-1].raw["message"]
    assert driver.received[-1].raw["links"] == ["https://a.example/p/%28x%29_y"]
    assert "(<https://a.example/p/%28x%29_y>)" in driver.received[-1].raw["message"]


def test_the_size_limit_counts_characters_after_escaping(driver):
    driver.send("mattermost", message(section("日" * 16000)))
    assert len(driver.received) == 1
    driver.send("mattermost", message(section(" ".join(["@a"] * 4000))))
    assert [kept.text.count("@a") > 0 for kept in driver.received] == [False, True, True]
    assert sum(kept.text.count("@a") for kept in driver.received) == 4000


def test_errors_are_sorted(driver):
    driver.send("mattermost")
    for reply, result, wait in [
        (Reply(429, b"limit exceeded\n", {"Retry-After": 7}), "retry", 7),
        (error(500, "app.post.save.app_error"), "retry", 0),
        (Reply(201, {}), "retry", 0),
        (Reply(413, b"<html>"), "bad_message", 0),
    ]:
        driver.mattermost.script = [reply]
        assert driver.send("mattermost")[:2] == (result, wait)
    driver.mattermost.deactivated.add("ana")
    assert driver.send("mattermost").result == "refused"
    driver.mattermost.script = [Reply(200, {"id": "uben"}), error(403, "api.context.permissions.app_error")]
    assert driver.send("mattermost", address="@ben").result == "retry_one"


def test_the_check_finds_a_wrong_token_or_url(driver):
    assert driver.check("mattermost").result == "delivered"
    driver.mattermost.token = "rotated"
    assert "token_file" in driver.check("mattermost").answer
    driver.reconfigure(mattermost={"url": f"{mattermost.URL}/team"})
    assert "[mattermost] url" in driver.check("mattermost").answer
    assert driver.received == []


@pytest.mark.office(mattermost=MATTERMOST, watch={"remind_after": "2s"})
def test_an_alert_its_reminder_and_its_end(cheap_cluster, office):
    office.qbot("subscribe mattermost")
    job = cheap_cluster.submit("-t 3-0 -J '@all *x*'")
    alert, reminder = office.await_messages(2, job, "mattermost")[:2]
    assert "@all *x*" in alert.text
    assert f"scontrol update JobId={job}" in alert.text
    assert reminder.raw["root_id"] == alert.raw["id"]
    lab.sh(f"scancel {job}")
    lab.expect(lambda: office.mattermost.edits, "the alert was not edited")

    assert "@NAME" in office.attempt("subscribe mattermost ben.smith", "ben").stderr
    office.qbot("subscribe mattermost @ben.smith", "ben")
    text, _ = office.await_message("qbot confirm", "mattermost", "ben.smith")
    office.qbot(next(line for line in text.splitlines() if line.startswith("qbot confirm"))[len("qbot ") :], "ben")
    assert "@ben.smith" in office.qbot("test", "ben")
