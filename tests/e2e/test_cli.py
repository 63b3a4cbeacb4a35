"""The command line itself: help, mistakes and exit statuses. No daemon."""

import re

import pytest

from harness import lab

pytestmark = pytest.mark.usefixtures("host")


def test_every_command_has_help_that_fits_a_window():
    overview = lab.sh("qbot --help", "ana")
    commands = re.findall(r"^  ([a-z]+)  ", overview, re.M)
    assert {"why", "subscribe", "run", "doctor"} <= set(commands)
    assert lab.sh("qbot help", "ana") == overview
    for command in commands:
        text = lab.sh(f"qbot -c /nonexistent {command} --help", "ana")
        assert text.startswith(f"Usage: qbot {command}")
        assert lab.sh(f"qbot help {command}", "ana") == text
        assert [line for line in text.splitlines()[1:] if len(line) > 80] == []
    assert re.fullmatch(r"qbot \d+\.\d+\.\d+, built for Slurm \S+", lab.sh("qbot --version", "ana"))


@pytest.mark.parametrize(
    ("words", "status", "complaint"),
    [
        ("", 2, "name a command"),
        ("stauts", 2, 'Did you mean "qbot status"?'),
        ("unsub", 2, 'Did you mean "qbot unsubscribe"?'),
        ("4701", 2, 'Did you mean "qbot why 4701"?'),
        ("help xyzzy", 2, '"qbot help" lists them'),
        ("--json status", 2, "the command comes first"),
        ("status --jsno", 2, "Did you mean --json?"),
        ("status me", 2, '"me" is one word too many'),
        ("mute", 2, "Usage: qbot mute JOB"),
        ("mute 1 --for", 2, "--for"),
        ("set alerts", 2, "For example: qbot set"),
        ("subscribe me@example.org", 2, "qbot subscribe email me@example.org"),
        ("subscribe teams - >/dev/null", 2, "standard input"),
        ("status -c", 2, "-c needs the name of a file"),
        ("-c /nonexistent status", 78, "/nonexistent"),
        ("status --config=/nonexistent", 78, "/nonexistent"),
        ("status", 1, "does not answer at /run/qbot/qbot.sock"),
        ("mute 1 --user \"$(printf 'zo\\303\\253\\377')\"", 1, "does not answer"),
        ("\"$(printf 'caf\\303\\251\\377\\033[2J')\"", 2, 'no command "café\ufffd'),
        ("--version >/dev/full", 1, "cannot write the output: No space left"),
    ],
)
def test_a_mistake_is_named(words, status, complaint):
    done = lab.attempt(f"LC_ALL=C qbot {words}", "ana")
    assert (done.returncode, done.stdout) == (status, "")
    assert complaint in done.stderr
    assert "\033" not in done.stderr
