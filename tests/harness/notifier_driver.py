"""Sends through the notifiers with no daemon and no Slurm, by way of tests/drivers/notifier_driver.c."""

import base64
import itertools
import json
import os
import shutil
import subprocess
from typing import NamedTuple

from harness import lab
from harness.post import DAEMON_USER, INI, Post, leaks
from harness.teams import flow_url

PROGRAM = lab.ROOT / "bin/notifier_driver"
COMMAND = "scontrol update JobId=4701 Partition=long"


class Outcome(NamedTuple):
    result: str
    retry_after: int
    answer: str
    receipt: str | None


def section(text: str, commands: str = "", **fields: str) -> dict:
    return {"blocks": [{"kind": "text", "text": text}, {"kind": "commands", "text": commands}], **fields}


def message(*sections: dict, subject: str = "[lab] Job 4701 will never start") -> dict:
    return {"subject": subject, "sections": sections or [section("Move it:", COMMAND)], "footer": "Leave: unsubscribe"}


class NotifierDriver(Post):
    """It runs as the daemon's user. A secret in an answer or on stderr fails the test."""

    def __init__(self, **sections: dict | None) -> None:
        super().__init__(**sections)
        if not PROGRAM.exists():
            build = (lab.CHECKOUT / os.environ.get("QBOT", "build/qbot")).parent
            shutil.copy(build / "tests/drivers/notifier_driver", PROGRAM)
        self.ids = itertools.count(1)
        self.environment: dict[str, str] = {}
        self.process: subprocess.Popen | None = None

    def ask(self, **request: object) -> Outcome:
        if self.process is None:
            identity = lab.identity(DAEMON_USER)
            identity["env"] |= self.environment
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            self.process = subprocess.Popen([PROGRAM, INI], text=True, **pipes, **identity)
        print(json.dumps(request), file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        if not line or leaks(line):
            raise AssertionError(line or self.process.stderr.read())
        return Outcome(**json.loads(line))

    def send(self, channel: str, content: dict | bytes | None = None, **fields: object) -> Outcome:
        """Fields are address, user, id, thread, link, action="edit", and afresh=True for a sender with no memory."""
        if isinstance(content, bytes):
            fields["raw"] = base64.b64encode(content).decode()
        else:
            fields["message"] = json.dumps(content or message())
        address = flow_url("ana") if channel == "teams" else "ana@example.edu"
        usual = {"action": "send", "address": address, "user": "ana", "id": f"letter.{next(self.ids)}"}
        return self.ask(channel=channel, **usual | fields)

    def check(self, channel: str) -> Outcome:
        return self.ask(channel=channel, action="check")

    def reconfigure(self, **sections: dict | None) -> None:
        self.stop()
        self.configure(**sections)

    def stop(self) -> None:
        if process := self.process:
            self.process = None
            _, complaints = process.communicate(timeout=60)
            if process.returncode or leaks(complaints) or "CRITICAL" in complaints:
                raise AssertionError(f"driver exited {process.returncode}: {complaints}")

    def close(self) -> None:
        self.heal()
        try:
            self.stop()
        finally:
            super().close()
