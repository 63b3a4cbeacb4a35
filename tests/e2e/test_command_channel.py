"""The command channel, and the example that hands it to Apprise."""

import contextlib
import json
import shutil
import subprocess
import urllib.request

import pytest

from harness import lab
from harness.notifier_driver import COMMAND, message, section
from harness.post import PROGRAM

NTFY = shutil.which("ntfy") or shutil.which(lab.CHECKOUT / "build/ntfy/bin/ntfy")
NTFY_PORT = 8480


def test_the_program_gets_one_line_of_json(driver):
    driver.configure(command=PROGRAM)
    assert driver.send("command", message(section("$(id) 日本\nnext", COMMAND, tone="bad"))).result == "delivered"
    given = driver.received[0].raw
    assert (given["user"], given["tone"], given["link"]) == ("ana", "bad", None)
    assert given["subject"] == "[lab] Job 4701 will never start"
    assert given["text"] == f"$(id) 日本\nnext\n    {COMMAND}\n\nLeave: unsubscribe\n"
    assert given["sections"][0]["blocks"][1] == {"kind": "commands", "text": COMMAND}


def test_how_the_program_ends_decides_the_outcome(driver, scratch):
    for number, (script, result, words) in enumerate([
        ("exit 0", "delivered", "took the message"),
        ("echo full; echo more; exit 75", "retry_one", "status 75: full"),
        ("exit 1", "refused", "status 1"),
        ("kill $$", "retry_one", "signal 15"),
        ("sleep 600", "retry_one", "did not finish in 2 s"),
        ("yes", "retry_one", "printed more than"),
    ]):  # fmt: skip
        (program := scratch / f"program{number}").write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        driver.reconfigure(command={"run": program, "timeout": "2s" if "sleep" in script else None})
        outcome = driver.send("command", message(section("x" * 200_000)))
        assert (outcome.result, words in outcome.answer) == (result, True), outcome

    driver.reconfigure(command={"run": f"touch {scratch}/$USER"})
    assert driver.check("command").result == "delivered"
    assert not list(scratch.glob("*USER")), "the check runs nothing"
    driver.send("command")
    assert (scratch / "$USER").exists(), "no shell reads the line"
    driver.reconfigure(command={"run": scratch / "absent"})
    assert (driver.check("command").result, driver.send("command").result) == ("operator", "operator")


@pytest.mark.parametrize("channel", ["command", "teams"])
def test_readers_whose_sends_hang_delay_nobody_else(make_office, channel):
    office = make_office(command=PROGRAM | {"timeout": "10m"}, teams={"timeout": "10m"})
    stuck, others = list(lab.CROWD)[:5], list(lab.CROWD)[5:8]
    for user in stuck + others:
        office.subscribe(user, [channel])
    office.fault.update({(channel, user): "hang" for user in stuck})
    for text in ("first", "second"):
        office.qbot(f"broadcast --yes --subject News {text}", None)
    for user in others:
        office.await_message("second", channel, user)
    lab.expect(lambda: len(office.tries[channel]) == len(stuck) + 2 * len(others), "one send for each stuck reader")

    office.reload(command={"per_minute": 1200})
    office.fault.update({(channel, user): None for user in stuck})
    office.heal()
    lab.expect(lambda: office.qbot("outbox retry all", None) and len(office.received) == 16, "the rest never came")


def test_a_failure_is_seen_even_if_the_daemons_parent_ignores_sigchld(make_office):
    office = make_office(command={"run": "false"}, started=False)
    office.start("env", "--ignore-signal=CHLD")
    office.qbot("subscribe command")
    assert "exited with status 1" in office.attempt("test").stdout


def test_a_link_goes_only_to_a_program_that_the_site_calls_private(make_office):
    office = make_office(command=PROGRAM, web={"listen": "127.0.0.1:7818", "url": "http://127.0.0.1:7818"})
    assert "takes no address" in office.attempt("subscribe command ben").stderr
    office.qbot("subscribe command")
    office.qbot("broadcast --yes --subject News shared", None)
    assert "7818" not in json.dumps(office.await_message("shared", "command").raw)
    office.reload(command={"private": "yes"})
    office.qbot("broadcast --yes --subject News personal", None)
    assert office.await_message("personal", "command").raw["link"].startswith("http://127.0.0.1:7818/")


@contextlib.contextmanager
def ntfy_server():
    command = [NTFY, "serve", "--config", "/dev/null", "--listen-http", f"127.0.0.1:{NTFY_PORT}"]
    command += ["--visitor-request-limit-exempt-hosts", "127.0.0.1"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            lab.expect(lambda: lab.listening(NTFY_PORT), "ntfy did not start")
            yield
        finally:
            server.kill()


def published(topic):
    with urllib.request.urlopen(f"http://127.0.0.1:{NTFY_PORT}/{topic}/json?poll=1") as reply:
        return [json.loads(line) for line in reply]


@pytest.mark.skipif(NTFY is None, reason="needs ntfy, or micromamba so that scripts/test can fetch it")
def test_the_example_reaches_ntfy_through_apprise(cheap_cluster, make_office, scratch):
    example = shutil.copy(lab.CHECKOUT / "packaging/examples/qbot-apprise", scratch)
    (urls := scratch / "apprise.conf").write_text(
        "".join(f"{user}=ntfy://127.0.0.1:{NTFY_PORT}/to-{user}?mode=private\n" for user in ("ana", "ben"))
    )
    office = make_office(command={"run": f"{example} {urls}"})
    for user in ("ana", "ben", "cho"):
        office.qbot("subscribe command", user)
    assert "not yet set a destination for cho" in " ".join(office.attempt("test", "cho").stdout.split())
    assert json.loads(office.attempt("test --json").stdout)["channels"][0]["result"] == "deferred"

    with ntfy_server():
        job = cheap_cluster.submit("-t 3-0 -J 'naïve $(id)'")
        lab.expect(lambda: published("to-ana"), "no alert came")
        [alert] = published("to-ana")
        assert job in alert["title"]
        assert "naïve $(id)" in alert["title"] + alert["message"]
        assert f"scontrol update JobId={job}" in alert["message"]
        assert published("to-ben") == []

        office.qbot(f"broadcast --yes --to user:ben --subject Long '{'é日 ' * 1990}'", None)
        lab.expect(lambda: any("Leave" in part["message"] for part in published("to-ben")), "it did not all come")
        assert sum(part["message"].count("é日") for part in published("to-ben")) == 1990
