"""A running qbot with a mail server, a Slack and a Teams to talk to, all over TLS on the lab's loopback.

    office.subscribe("ana")
    office.fault["slack"] = "busy"            # the faults are listed in services.py
    text, mail = office.await_message(job, "email")
    office.reload(watch={"burst": 1})

post.py has the settings (CONFIG, LOGIN, SITE_FLOW, ...) and what needs no daemon.
"""

import contextlib
import json
import re
import signal
import subprocess
from collections.abc import Sequence
from typing import Any

from harness import host, lab
from harness.post import DAEMON_USER, HOME, INI, Message, Post, leaks
from harness.services import CHANNELS, strings
from harness.teams import flow_url

__all__ = ["CHANNELS", "HOME", "INI", "Office", "flow_url", "strings"]

LOG = lab.ROOT / "qbot.log"
STOP_SECONDS = 60
CRASH_SIGNS = re.compile(r"Sanitizer|runtime error:|assertion .*failed")


class Office(Post):
    """The daemon runs as dee, who has no privilege in Slurm. Office(started=False) waits for start().

    close() fails the test if the daemon died or does not stop cleanly, or if its log holds a sanitizer's
    report, a failed assertion or a secret. A secret in a command's output fails it at once.
    """

    def __init__(self, *, started: bool = True, **sections: dict | None) -> None:
        super().__init__(**sections)
        self.daemon: subprocess.Popen | None = None
        LOG.write_text("")
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.close)
            if started:
                self.start()
            on_failure.pop_all()

    def start(self, *wrapper: str, **environment: str) -> None:
        """Starts the daemon and waits until it answers. A wrapper, such as prlimit, must exec it."""
        identity = lab.identity(DAEMON_USER)
        identity["env"] |= environment
        with LOG.open("a") as log:
            command = [*wrapper, lab.QBOT, "-c", INI, "run"]
            self.daemon = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **identity)
        ready = lab.until(lambda: self.daemon.poll() is not None or self.attempt("status").returncode == 0, 60, 0.05)
        if not ready or self.daemon.poll() is not None:
            self.crash()
            raise AssertionError(f"the daemon does not answer:\n{self.log()[-2000:]}")

    def stop(self) -> None:
        self.daemon.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.daemon.wait(STOP_SECONDS)
        status = self.daemon.poll()
        self.crash()
        if status != 0:
            # pytest shows only the first failure of a teardown, so a sanitizer's report must be in this one.
            evidence = self.log()[-2000:] + host.take_sanitizer_reports()
            raise AssertionError(f"the daemon's exit status after SIGTERM is {status}:\n{evidence}")

    def crash(self) -> None:
        self.daemon.kill()
        self.daemon.wait()
        self.daemon = None

    def restart(self, **sections: dict | None) -> None:
        self.stop()
        self.configure(**sections)
        self.start()

    def reload(self, **sections: dict | None) -> None:
        """Changes qbot.ini, sends SIGHUP, and waits for the log to say how the reload went."""
        before = len(self.log())
        self.configure(**sections)
        self.daemon.send_signal(signal.SIGHUP)
        lab.expect(lambda: "reload" in self.log()[before:].lower(), "the log says nothing of a reload")

    @staticmethod
    def log() -> str:
        return LOG.read_text(errors="replace")

    def await_log(self, words: str, seconds: float = 60) -> None:
        if not lab.until(lambda: words in self.log(), seconds):
            raise AssertionError(f"no `{words}` in the log:\n{self.log()[-2000:]}")

    @staticmethod
    def attempt(words: str, user: str | None = "ana", config: object = INI) -> subprocess.CompletedProcess:
        """Runs `qbot WORDS` in a shell; the user None is root."""
        done = lab.attempt(f"{lab.QBOT} -c {lab.ROOT / config} {words}", user)
        if leaked := leaks(done.stdout + done.stderr):
            raise AssertionError(f"`qbot {words[:60]}` printed the secret {leaked}")
        return done

    def qbot(self, words: str, user: str | None = "ana", config: object = INI) -> str:
        """What `qbot WORDS` prints. It must succeed."""
        done = self.attempt(words, user, config)
        if done.returncode:
            raise AssertionError(f"`qbot {words[:100]}` exited {done.returncode}: {done.stderr or done.stdout}")
        return done.stdout

    def json(self, words: str, user: str | None = "ana") -> Any:
        return json.loads(self.qbot(f"{words} --json", user))

    def subscribe(self, user: str, channels: Sequence[str] = CHANNELS) -> None:
        for channel in channels:
            self.qbot(f"subscribe teams '{flow_url(user)}'" if channel == "teams" else f"subscribe {channel}", user)

    def await_messages(self, count: int, word: str, channel: str, user: str = "ana", seconds: float = 60) -> list:
        """Waits until the user has at least this many messages that hold the word, and returns them all."""
        if not lab.until(lambda: len(self.about(word, channel, user)) >= count, seconds):
            seen = [(kept.channel, kept.user, kept.text[:100]) for kept in self.received[-10:]]
            raise AssertionError(
                f"{user} did not get {count} {channel} message(s) with `{word}` in {seconds} s\n"
                f"received: {seen}\n{self.log()[-2000:]}"
            )
        return self.about(word, channel, user)

    def await_message(self, word: str, channel: str, user: str = "ana", seconds: float = 60) -> Message:
        return self.await_messages(1, word, channel, user, seconds)[0]

    def close(self) -> None:
        self.heal()
        try:
            if self.daemon is not None:
                self.stop()
        finally:
            super().close()
        if found := leaks(self.log()) + CRASH_SIGNS.findall(self.log()):
            raise AssertionError(f"the daemon's log holds {found}:\n{self.log()[-4000:]}")
