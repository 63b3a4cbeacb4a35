"""A strict stand-in for Teams Workflows. Like the real one, it answers 202 to much that it then drops."""

import collections
import json
import time
import urllib.parse

from harness.services import Ledger, objects, strings
from harness.web_server import Reply, Request, WebServer

PORT = 8444
SIGNATURE = "flow-signature-" + "s" * 185
SITE = "site"
MOST_BYTES, MOST_POSTS, WINDOW_SECONDS = 28000, 25, 300
CARD_TYPE = "application/vnd.microsoft.card.adaptive"
ELEMENTS = {"AdaptiveCard", "Container", "RichTextBlock", "TextRun", "Action.OpenUrl"}
FAULTS = {
    "refuse": (404, "WorkflowNotFound"),
    "bad_login": (401, "AuthorizationFailed"),
    "reject": (400, "InvalidRequestContent"),
}


def flow_url(user: str, host: str = "localhost") -> str:
    """A user's own flow, or with SITE the shared one. It is as long as a real URL."""
    return f"https://{host}:{PORT}/workflows/{user}/invoke?api-version=1&sp=%2Ftriggers%2Fmanual%2Frun&sig={SIGNATURE}"


def breaches(request: Request, payload: dict) -> list[str]:
    attachment = payload["attachments"][0]
    card = attachment["content"]
    rules = {
        "the card is too large": len(request.body) > MOST_BYTES,
        "an Authorization header": "Authorization" in request.headers,
        "not a card": (payload["type"], attachment["contentType"]) != ("message", CARD_TYPE),
        "a version above 1.4": float(card["version"]) > 1.4,
        "an element that reads Markdown": {part["type"] for part in objects(card) if "type" in part} - ELEMENTS,
        "a card function": any("{{" in text for text in strings(card)),
    }
    return [rule for rule, is_broken in rules.items() if is_broken]


class Teams(WebServer):
    """A kept message's raw is the card."""

    channel, port = "teams", PORT
    rubbish = Reply(502, b"\xff<html>not Teams</html>")

    def __init__(self, ledger: Ledger) -> None:
        self.posts: dict[str, list[float]] = collections.defaultdict(list)
        super().__init__(ledger)

    @staticmethod
    def flow_of(request: Request) -> str:
        return request.url.path.split("/")[2]

    def reader_of(self, request: Request) -> str:
        flow = self.flow_of(request)
        return json.loads(request.body or "{}").get("recipient", "").split("@")[0] if flow == SITE else flow

    def serve(self, request: Request, fault: str | None) -> Reply:
        if urllib.parse.parse_qs(request.url.query).get("sig") != [SIGNATURE]:
            fault = "bad_login"
        if fault:
            status, code = FAULTS[fault]
            # Azure's errors quote the URL that was called.
            return Reply(status, {"error": {"code": code, "message": f"Failed: {request.url.geturl()}"}})
        if request.method != "POST":
            return Reply(400, {"error": {"code": "TriggerRequestMethodNotValid", "message": "Expected POST."}})
        payload, now, posts = json.loads(request.body), time.monotonic(), self.posts[self.flow_of(request)]
        posts.append(now)
        broken = breaches(request, payload)
        if sum(now - then < WINDOW_SECONDS for then in posts) > MOST_POSTS:
            broken.append("too many posts by one flow")
        for rule in broken:
            self.breach(rule)
        if not broken:
            card = payload["attachments"][0]["content"]
            lines = [part["inlines"] for part in objects(card) if "inlines" in part]
            text = "\n".join("".join(run["text"] for run in runs) for runs in lines)
            self.ledger.keep("teams", self.reader_of(request), text, card)
        return Reply(202)
