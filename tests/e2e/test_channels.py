"""What holds in every channel: faults are sorted, text stays text, and a long message is cut with care."""

import html
import re

import pytest

from harness.notifier_driver import message, section
from harness.post import LOGIN, MATTERMOST, SITE_FLOW, SMTPS
from harness.services import CHANNELS

EVERY_CHANNEL = pytest.mark.parametrize("channel", [*CHANNELS, "mattermost"])
EVERY_PATH = pytest.mark.parametrize(
    ("channel", "relay"), [("email", {}), ("email", SMTPS), ("slack", {}), ("teams", {}), ("mattermost", {})],
    ids=["starttls", "smtps", "slack", "teams", "mattermost"],
)  # fmt: skip
ANA = "ana@example.edu"

LITERAL = [
    "<script>alert(1)</script><img src=x onerror=y> & &amp; \"'",
    "<!channel> <@U123> <https://a.example|b> @here :smile: *bold* `code`",
    "[click](https://a.example) **bold** _it_",
    "{{DATE(2017-02-14T06:08:39Z)}} {{{subject}}} {{> mail/banner.html}}",
    "%n%s%x $(true) ; | \\ =41",
    "=?utf-8?q?Forged?= =?utf-8?b?QQ==?=",
    "naïve 日本語 🧬",
    ".",
]
CLEANED = {
    b"a\xff\xfe\xc3(b\xed\xa0\x80": "a\ufffd\ufffd\ufffd(b",
    b"a\x1b[2J\x07\xe2\x80\xaeb": "a\ufffd[2J\ufffd\ufffdb",
    b"a\r\nBcc: ben@example.edu\r\n\r\n.\r\nQUIT\rb": "a Bcc: ben@example.edu  . QUIT b",
}


@pytest.fixture
def driver(driver):
    driver.configure(mattermost=MATTERMOST)
    return driver


@EVERY_PATH
def test_faults_are_sorted(driver, channel, relay):
    driver.configure(email=LOGIN | relay, teams=SITE_FLOW)
    for fault, result in {
        "busy": "retry",
        "down": "retry",
        "rubbish": "retry",
        "refuse": "operator" if channel == "teams" else "refused",
        "reject": "bad_message",
        "bad_login": "operator",
        "wrong_certificate": "operator",
    }.items():
        driver.fault[channel] = fault
        outcome = driver.send(channel, address=ANA, afresh=True)
        assert outcome.result == result, (fault, outcome)
        assert outcome.retry_after == (3 if fault == "busy" and channel != "email" else 0)
    assert driver.received == []


@EVERY_PATH
def test_a_server_that_hangs_or_drips_is_given_up(driver, channel, relay):
    brief = {"timeout": "1s"}
    driver.configure(email=relay | brief, slack=brief, mattermost=brief, teams=SITE_FLOW | brief)
    for fault in ("hang", "drip", "swallow"):
        driver.fault[channel] = fault
        outcome = driver.send(channel, address=ANA)
        assert (outcome.result, "time" in outcome.answer.lower()) == ("retry", True), (fault, outcome)


@EVERY_CHANNEL
def test_hostile_text_stays_text_and_arrives(driver, channel):
    long = {b"x" * 5000: "x" * 5000, "é".encode() * 2000: "é" * 2000}
    for raw, shown in ({text.encode(): text for text in LITERAL} | CLEANED | long).items():
        assert driver.send(channel, raw).result == "delivered", raw[:80]
        kept = driver.received[-1]
        assert shown in kept.text
        if channel == "email":
            assert kept.raw["Subject"].replace("\u200b", "").startswith(shown[:200])
            assert kept.raw["Bcc"] is None
            page = kept.raw.get_body("html").get_content()
            assert shown in html.unescape(re.sub(r"<[^>]*>", "", page))
    assert {kept.user for kept in driver.received} == {"ana"}


@EVERY_CHANNEL
def test_many_problems_are_cut_by_whole_sections(driver, channel):
    commands = [f"scontrol update JobId={job} Comment={'c' * 150}!" for job in range(400)]
    problems = [
        section("Fix it:", command, title=f"Problem {job}.", if_cut=f"And {400 - job} more.")
        for job, command in enumerate(commands)
    ]
    assert driver.send(channel, message(*problems)).result == "delivered"
    [(text, _)] = driver.about("", channel)
    shown = text.count("Problem ")
    assert 5 < shown < 400
    assert re.findall(r"scontrol.*", text) == commands[:shown]
    assert f"And {400 - shown} more." in text
    assert "Leave: unsubscribe" in text


@EVERY_CHANNEL
def test_a_long_text_is_split_and_a_long_command_is_not(driver, channel):
    words = [f"wörd{number}" for number in range(6000)]
    command = "scancel " + " ".join(map(str, range(4701, 5701)))
    assert driver.send(channel, message(section(" ".join(words), command))).result == "delivered"
    assert re.findall(r"wörd\d+", " ".join(text for text, _ in driver.about("", channel))) == words
    assert driver.about(command, channel)
