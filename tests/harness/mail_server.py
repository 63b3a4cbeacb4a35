"""A real SMTP server (aiosmtpd) on three ports: plain, STARTTLS and TLS from the first byte."""

import asyncio
import base64
import email
import email.policy
import logging
import threading
import warnings

from aiosmtpd.smtp import SMTP, AuthResult, Envelope, Session

from harness.services import DRIP_SECONDS, Ledger

PLAIN_PORT, STARTTLS_PORT, SMTPS_PORT = 2500, 2525, 4650
USERNAME, PASSWORD, OAUTH_TOKEN = "qbot", "mail-password-8f3a", "oauth-token-77c1"
LONGEST_LINE = 998
RECIPIENT_FAULTS = {"busy": "451 4.3.0 try again later", "refuse": "550 5.1.1 no such mailbox"}

logging.getLogger("mail.log").disabled = True
warnings.filterwarnings("ignore", module="aiosmtpd")


class Connection(SMTP):
    async def push(self, status: str | bytes) -> None:
        """Sends a line of the server's, or does what the fault does in its place."""
        ledger = self.event_handler.ledger
        fault = ledger.fault["email"]
        if fault in ("hang", "drip", "down", "rubbish"):
            ledger.note_try("email")
        if fault == "hang":
            await asyncio.Event().wait()
        while fault == "drip":
            await super().push("220-one moment")
            await asyncio.sleep(DRIP_SECONDS)
        if fault == "rubbish":
            await super().push(b"\xff\x1b[2J<html>not a mail server</html>")
        if fault in ("down", "rubbish") or status == "drop":
            self.transport.close()
        else:
            await super().push(status)


class MailServer:
    """replies["MAIL"], ["RCPT"] or ["DATA"] replaces that answer; "drop" hangs up in its place."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.replies: dict[str, str] = {}
        self.needs_login = False
        self.withheld_logins: list[str] = []  # mechanisms that it does not offer
        self.password, self.oauth_token = PASSWORD, OAUTH_TOKEN
        self.mails_a_connection: int | None = None
        self.logins: list[str] = []  # the mechanism of each good one
        self.connections: list[Connection] = []
        self.tls = ledger.tls("email")
        self.loop = asyncio.new_event_loop()
        self.listeners = [self.listen(port) for port in (PLAIN_PORT, STARTTLS_PORT, SMTPS_PORT)]
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self.thread.start()

    def listen(self, port: int) -> asyncio.Server:
        def connect() -> Connection:
            starttls = {"tls_context": self.tls, "require_starttls": True} if port == STARTTLS_PORT else {}
            connection = Connection(
                self, hostname="localhost", loop=self.loop, authenticator=self.check_password,
                auth_require_tls=port != SMTPS_PORT, auth_exclude_mechanism=self.withheld_logins, **starttls,
            )  # fmt: skip
            self.connections.append(connection)
            return connection

        tls = self.tls if port == SMTPS_PORT else None
        return self.loop.run_until_complete(self.loop.create_server(connect, None, port, ssl=tls))

    def hang_up(self) -> None:
        """Drops every open connection, as a relay does to idle ones."""

        async def drop_all() -> None:
            for connection in self.connections:
                if connection.transport and not connection.transport.is_closing():
                    connection.transport.abort()
            await asyncio.sleep(0.01)

        asyncio.run_coroutine_threadsafe(drop_all(), self.loop).result()

    def close(self) -> None:
        for listener in self.listeners:
            self.loop.call_soon_threadsafe(listener.close)
        self.hang_up()
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()

    def judge_login(self, mechanism: str, is_right: bool) -> AuthResult:
        if not is_right or self.ledger.fault["email"] == "bad_login":
            return AuthResult(success=False, handled=False)
        self.logins.append(mechanism)
        return AuthResult(success=True, auth_data=USERNAME)

    def check_password(
        self, _server: SMTP, _session: Session, _envelope: Envelope, mechanism: str, given: tuple[bytes, bytes]
    ) -> AuthResult:
        return self.judge_login(mechanism, tuple(given) == (USERNAME.encode(), self.password.encode()))

    async def auth_XOAUTH2(self, server: SMTP, words: list[str]) -> AuthResult:
        given = base64.b64decode(words[1]) if len(words) > 1 else await server.challenge_auth("")
        return self.judge_login("XOAUTH2", given == f"user={USERNAME}\1auth=Bearer {self.oauth_token}\1\1".encode())

    async def handle_MAIL(
        self, server: SMTP, session: Session, envelope: Envelope, address: str, _options: list[str]
    ) -> str:
        if (self.needs_login and not session.authenticated) or self.ledger.fault["email"] == "bad_login":
            self.ledger.note_try("email")
            return "530 5.7.0 Authentication required"
        server.mails = getattr(server, "mails", 0) + 1
        if self.mails_a_connection and server.mails > self.mails_a_connection:
            return "421 4.4.2 too many messages on this connection"
        if "MAIL" in self.replies:
            return self.replies["MAIL"]
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(
        self, _server: SMTP, _session: Session, envelope: Envelope, address: str, _options: list[str]
    ) -> str:
        self.ledger.note_try("email")
        fault = self.ledger.fault_for("email", address.split("@")[0])
        if refusal := self.replies.get("RCPT") or RECIPIENT_FAULTS.get(fault):
            return refusal
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server: SMTP, _session: Session, envelope: Envelope) -> str:
        user = envelope.rcpt_tos[0].split("@")[0]
        fault = self.ledger.fault_for("email", user)
        if "DATA" in self.replies or fault == "reject":
            return self.replies.get("DATA", "554 5.6.0 message content rejected")
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        mail.envelope = envelope
        self.ledger.breaches += [f"mail: {breach}" for breach in breaches(envelope, mail)]
        text = mail.get_body("plain").get_content().replace("\r\n", "\n")
        self.ledger.keep("email", user, f"{mail['Subject']}\n{text}", mail)
        if fault == "swallow":
            await asyncio.Event().wait()
        return "250 2.0.0 queued"


def breaches(envelope: Envelope, mail: email.message.EmailMessage) -> list[str]:
    lines = envelope.content.split(b"\r\n")
    rules = {
        "more than one recipient": len(envelope.rcpt_tos) > 1,
        "a bare CR or LF": any(b"\r" in line or b"\n" in line for line in lines),
        "a line over 998 bytes": any(len(line) > LONGEST_LINE for line in lines),
        "8-bit bytes": not envelope.content.isascii(),
        "broken MIME": any(part.defects for part in mail.walk()),
    }
    for name in ("From", "To", "Subject", "Date", "Message-ID", "Auto-Submitted"):
        rules[f"not exactly one {name}"] = len(mail.get_all(name, [])) != 1
    return [rule for rule, is_broken in rules.items() if is_broken]
