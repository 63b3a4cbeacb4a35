"""A strict stand-in for Slack's Web API. The user of ana@anywhere has the id UANA and the conversation DANA."""

import collections
import html
import itertools
import json
import math
import re
import time
import urllib.parse
from collections.abc import Iterator

from harness.services import Ledger, Received, objects, strings
from harness.web_server import Reply, Request, WebServer

PORT = 8443
API_URL = f"https://localhost:{PORT}/api"
TOKEN = "xoxb-lab-5d21"
SCOPES = "chat:write,users:read,users:read.email"
PER_MINUTE = {"users.lookupByEmail": 50, "users.list": 20, "chat.update": 50}
MOST_BLOCKS, MOST_CONTEXT, LONGEST_TEXT, LONGEST_HEADER, LONGEST_FALLBACK = 50, 10, 3000, 150, 4000


def block_breaches(blocks: list) -> list[str]:
    parts = list(objects(blocks))

    def of_type(kind: str) -> list[dict]:
        return [part for part in parts if part.get("type") == kind]

    rules = {
        "too many blocks": len(blocks) > MOST_BLOCKS,
        "a text is too long": any(len(text) > LONGEST_TEXT for text in strings(blocks)),
        "a text is empty": any(part.get("text") == "" or part.get("elements") == [] for part in parts),
        "a header is too long": any(len(part["text"]["text"]) > LONGEST_HEADER for part in of_type("header")),
        "a context is too long": any(len(part["elements"]) > MOST_CONTEXT for part in of_type("context")),
        "mrkdwn cannot keep a job's name literal": of_type("mrkdwn"),
        "plain_text reads :emoji:": any(part.get("emoji") is not False for part in of_type("plain_text")),
    }
    return [rule for rule, is_broken in rules.items() if is_broken]


def text_breaches(method: str, arguments: dict) -> list[str]:
    text = arguments["text"]
    is_inert = all(arguments.get(flag) is False for flag in ("mrkdwn", "unfurl_links", "unfurl_media"))
    rules = {
        "the text is too long": len(text.encode() if method == "chat.update" else text) > LONGEST_FALLBACK,
        "an edit is searched for names": method == "chat.update" and arguments.get("parse") != "none",
        "the text is not escaped": re.search(r"[<>]|&(?!amp;|lt;|gt;)", text),
        "the text may be formatted or unfurled": method == "chat.postMessage" and not is_inert,
    }
    return [rule for rule, is_broken in rules.items() if is_broken]


def paragraphs(blocks: list | None) -> Iterator[str]:
    for part in objects(blocks):
        if part.get("type") == "plain_text":
            yield part["text"]
        elif part.get("type") in ("rich_text_section", "rich_text_preformatted"):
            yield "".join(element.get("text", "") for element in part["elements"])


def failure(error: str) -> dict:
    return {"ok": False, "error": error}


class Slack(WebServer):
    """A kept message's raw is the call's arguments, with its "ts". Edits go to `edits`, not to the ledger."""

    channel, port = "slack", PORT
    rubbish = Reply(200, b"\xff<html>not Slack</html>")

    def __init__(self, ledger: Ledger) -> None:
        self.token, self.scopes = TOKEN, SCOPES
        self.per_minute = dict(PER_MINUTE)
        self.lookups: list[str] = []
        self.members: list[str] = []  # the addresses that users.list gives
        self.calls: dict[str, list[float]] = collections.defaultdict(list)
        self.edits: list[Received] = []
        self.posted: set[tuple[str, str]] = set()
        self.stamps = itertools.count(1)
        super().__init__(ledger)

    @staticmethod
    def arguments_of(request: Request) -> dict:
        if "json" in request.headers.get("Content-Type", "") and not request.url.path.endswith("lookupByEmail"):
            return json.loads(request.body or "{}")
        return dict(urllib.parse.parse_qsl(f"{request.url.query}&{request.body.decode()}"))

    def reader_of(self, request: Request) -> str:
        arguments = self.arguments_of(request)
        return (arguments.get("email", "").split("@")[0] or arguments.get("channel", "")[1:]).lower()

    def serve(self, request: Request, fault: str | None) -> Reply:
        method, arguments = request.url.path.removeprefix("/api/"), self.arguments_of(request)
        self.calls[method].append(now := time.monotonic())
        if sum(now - then < 60 for then in self.calls[method]) > self.per_minute.get(method, math.inf):
            self.breach(f"too many calls of {method}")
        if request.headers.get("Authorization") != f"Bearer {self.token}" or fault == "bad_login":
            answer = failure("invalid_auth")
        elif method == "auth.test":
            answer = {"ok": True, "team": "Lab", "user": "qbot"}
        elif method == "users.lookupByEmail":
            answer = self.look_up(arguments.get("email", ""), fault)
        elif method == "users.list":
            answer = self.list_members(int(arguments.get("cursor", "0=")[:-1]), int(arguments["limit"]))
        elif method in ("chat.postMessage", "chat.update"):
            answer = self.refusal(method, arguments, fault) or self.accept(method, arguments)
        else:
            answer = failure("unknown_method")
        return Reply(200, answer, {"X-OAuth-Scopes": self.scopes})

    def look_up(self, address: str, fault: str | None) -> dict:
        self.lookups.append(address)
        if fault == "refuse" or not re.fullmatch(r"\S+@\S+", address):
            return failure("users_not_found")
        return {"ok": True, "user": {"id": "U" + address.split("@")[0].upper()}}

    def list_members(self, start: int, limit: int) -> dict:
        page = self.members[start : start + limit]
        members = [{"id": "U" + address.split("@")[0].upper(), "profile": {"email": address}} for address in page]
        cursor = f"{start + limit}=" if self.members[start + limit :] else ""
        return {"ok": True, "members": members, "response_metadata": {"next_cursor": cursor}}

    def refusal(self, method: str, arguments: dict, fault: str | None) -> dict | None:
        target = arguments.get("channel", "")
        if fault == "refuse" or not target.startswith("D" if method == "chat.update" else ("D", "U")):
            return failure("channel_not_found")
        if fault == "reject":
            return failure("invalid_arguments")
        if not arguments.get("text"):
            return failure("no_text")
        if method == "chat.update" and (target, arguments.get("ts")) not in self.posted:
            return failure("message_not_found")
        for rule in text_breaches(method, arguments) + (invalid := block_breaches(arguments.get("blocks", []))):
            self.breach(rule)
        return failure("invalid_blocks") if invalid else None

    def accept(self, method: str, arguments: dict) -> dict:
        user, conversation = arguments["channel"][1:].lower(), "D" + arguments["channel"][1:]
        text = "\n".join(paragraphs(arguments.get("blocks"))) or html.unescape(arguments["text"])
        if method == "chat.update":
            self.edits.append(Received("slack", user, text, arguments, self.ledger.tries["slack"][-1]))
        else:
            arguments["ts"] = f"1700000000.{next(self.stamps):06}"
            self.posted.add((conversation, arguments["ts"]))
            self.ledger.keep("slack", user, text, arguments)
        return {"ok": True, "channel": conversation, "ts": arguments["ts"]}
