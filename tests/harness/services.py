"""What the mail server and the stand-ins share: their certificates, their faults, and a record of what came."""

import pathlib
import ssl
import subprocess
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

CHANNELS = ("email", "slack", "teams")
# These are on only where a test gives their section: MATTERMOST or PROGRAM, from post.py.
ALL_CHANNELS = (*CHANNELS, "mattermost", "command")
DRIP_SECONDS = 0.2


class Received(NamedTuple):
    channel: str
    user: str
    text: str
    raw: Any  # an EmailMessage, the arguments of the Slack call, or the Teams card
    time: float


def strings(value: object) -> list[str]:
    """Every string in a JSON value."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in strings(item)]
    return [value] if isinstance(value, str) else []


def objects(value: object) -> Iterator[dict]:
    """Every object in a JSON value."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from objects(item)


def make_certificate(path: pathlib.Path, names: str) -> None:
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "2",
         "-subj", f"/CN={path.stem}", "-addext", f"subjectAltName={names}",
         "-keyout", path.with_suffix(".key"), "-out", path],
        check=True, capture_output=True,
    )  # fmt: skip


class Ledger:
    """fault[CHANNEL], or fault[CHANNEL, USER] for one reader, is None or one of:

    busy               451, or 429 with a Retry-After of 3 seconds
    refuse             no such mailbox, user or flow
    reject             the message itself is turned down
    swallow            the message is kept, but no answer comes
    hang, drip         no answer, or one that never ends
    down, rubbish      the connection is dropped, or the answer is not of the protocol
    bad_login          the password, token or signature is turned down
    wrong_certificate  a trusted certificate, but another host's

    In mail, only the first four can be set for one reader.
    """

    def __init__(self, folder: pathlib.Path) -> None:
        self.fault: dict[str | tuple[str, str], str | None] = dict.fromkeys(ALL_CHANNELS)
        self.received: list[Received] = []
        self.tries: dict[str, list[float]] = {channel: [] for channel in ALL_CHANNELS}
        self.server_names: list[str | None] = []
        # Breaches of a service's rules, which the real one would punish.
        self.breaches: list[str] = []
        self.right, self.wrong = folder / "localhost.pem", folder / "elsewhere.pem"
        make_certificate(self.right, "DNS:localhost,DNS:relay.example.edu,IP:127.0.0.2,IP:::1")
        make_certificate(self.wrong, "DNS:elsewhere.example.edu")
        self.ca_file = folder / "cert.pem"
        self.ca_file.write_text(self.right.read_text() + self.wrong.read_text())

    def fault_for(self, channel: str, user: str) -> str | None:
        return self.fault.get((channel, user)) or self.fault[channel]

    def note_try(self, channel: str) -> None:
        self.tries[channel].append(time.monotonic())

    def keep(self, channel: str, user: str, text: str, raw: object) -> None:
        self.received.append(Received(channel, user, text, raw, time.monotonic()))

    def tls(self, channel: str) -> ssl.SSLContext:
        right, wrong = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        right.load_cert_chain(self.right, self.right.with_suffix(".key"))
        wrong.load_cert_chain(self.wrong, self.wrong.with_suffix(".key"))

        def choose(connection: ssl.SSLObject, name: str | None, _context: ssl.SSLContext) -> None:
            self.server_names.append(name)
            if self.fault[channel] == "wrong_certificate":
                self.note_try(channel)
                connection.context = wrong

        right.sni_callback = choose
        return right
