"""The mail server, Slack and Teams, and a qbot.ini that points at them. No daemon: for that see office.py."""

import os
import pathlib
import shutil
from typing import Any, NamedTuple

from harness import lab, mail_server, mattermost, program, slack, teams
from harness.services import ALL_CHANNELS, Ledger

HOME = lab.ROOT / "qbot"  # the daemon's user owns it
INI = lab.ROOT / "qbot.ini"
CA_FILE = HOME / "cert.pem"
DAEMON_USER = "dee"
SECRET_FILES = {
    "token": slack.TOKEN,
    "mattermost-token": mattermost.TOKEN,
    "password": mail_server.PASSWORD,
    "oauth": mail_server.OAUTH_TOKEN,
    "webhook": teams.flow_url(teams.SITE),
}
SECRETS = (
    slack.TOKEN, mail_server.PASSWORD, mail_server.OAUTH_TOKEN, teams.SIGNATURE[:20], mattermost.TOKEN, program.SECRET,
)  # fmt: skip
CONFIG = {
    "watch": {"interval": "1s", "never_after": "1s", "held_after": "1s", "pending_after": "1h"},
    "users": {"mail_domain": "example.edu"},
    "store": {"path": HOME / "qbot.db"},
    "control": {"socket": HOME / "qbot.sock"},
    "email": {"url": f"smtp://localhost:{mail_server.STARTTLS_PORT}", "from": "qbot@example.edu", "ca_file": CA_FILE},
    "slack": {"token_file": HOME / "token", "api_url": slack.API_URL, "ca_file": CA_FILE},
    "teams": {"allowed_hosts": "localhost", "ca_file": CA_FILE},
}
# Settings for [email], and for [teams].
LOGIN = {"username": mail_server.USERNAME, "password_file": HOME / "password"}
OAUTH = {"username": mail_server.USERNAME, "token_command": f"cat {HOME / 'oauth'}"}
SMTPS = {"url": f"smtps://localhost:{mail_server.SMTPS_PORT}"}
PLAIN = {"url": f"smtp://localhost:{mail_server.PLAIN_PORT}", "ca_file": None}
SITE_FLOW = {"webhook_file": HOME / "webhook"}
# The sections [mattermost] and [command].
MATTERMOST = {"url": mattermost.URL, "token_file": HOME / "mattermost-token", "ca_file": CA_FILE}
PROGRAM = {"run": f"{HOME / 'program'} {CA_FILE}"}


class Message(NamedTuple):
    text: str
    raw: Any  # an EmailMessage, the arguments of the Slack call, or the Teams card


def leaks(text: str) -> list[str]:
    return [secret for secret in SECRETS if secret in text]


class Post(Ledger):
    """Keyword arguments are sections of qbot.ini, laid over CONFIG. None leaves a key or a section out.

    Ledger has `fault`, `received` and `tries`; `servers` are each an attribute too. close() fails
    if qbot broke a rule of any service.
    """

    def __init__(self, **sections: dict | None) -> None:
        HOME.mkdir()
        super().__init__(HOME)
        self.mail, self.slack, self.teams = mail_server.MailServer(self), slack.Slack(self), teams.Teams(self)
        self.mattermost, self.program = mattermost.Mattermost(self), program.Program(self, HOME / "program")
        self.servers = (self.mail, self.slack, self.teams, self.mattermost, self.program)
        self.sections = dict(CONFIG)
        self.configure(**sections)
        self.give(HOME)
        for name, secret in SECRET_FILES.items():
            self.write_secret(name, secret)

    @staticmethod
    def give(path: pathlib.Path) -> None:
        os.chown(path, lab.USERS[DAEMON_USER], lab.USERS[DAEMON_USER])

    def write_secret(self, name: str, secret: str) -> None:
        path = HOME / name
        path.write_text(f"{secret}\n")
        path.chmod(0o600)
        self.give(path)

    def configure(self, **sections: dict | None) -> None:
        """Lays further settings over qbot.ini."""
        for name, keys in sections.items():
            self.sections[name] = None if keys is None else (self.sections.get(name) or {}) | keys
        lines = []
        for name, keys in self.sections.items():
            if keys is not None:
                lines += [f"[{name}]", *(f"{key} = {value}" for key, value in keys.items() if value is not None)]
        INI.write_text("\n".join([*lines, ""]))

    def heal(self) -> None:
        """Ends every fault, and hangs up on the sends that one is holding."""
        self.fault = dict.fromkeys(ALL_CHANNELS)
        for server in self.servers:
            server.hang_up()

    def about(self, word: str, channel: str, user: str = "ana") -> list[Message]:
        """Each message to the user that holds the word; "" gives all."""
        theirs = [kept for kept in self.received if (kept.channel, kept.user) == (channel, user)]
        return [Message(kept.text, kept.raw) for kept in theirs if word in kept.text]

    def close(self) -> None:
        for server in self.servers:
            server.close()
        shutil.rmtree(HOME)
        if self.breaches:
            raise AssertionError(f"qbot broke a service's rules: {sorted(set(self.breaches))}")
