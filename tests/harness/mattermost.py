"""A strict stand-in for Mattermost's API. The user of ana@anywhere, or named ana, has the id uana."""

import itertools
import json
import re
import time
import urllib.parse

from harness.services import Ledger, Received
from harness.web_server import Reply, Request, WebServer

PORT = 8445
URL = f"https://localhost:{PORT}"
TOKEN = "mattermost-token-9x4k"
BOT = "qbotid"
LONGEST_POST = 16383
PER_SECOND, BURST = 10, 100
LAYOUT = {"heading", "paragraph", "inline", "text", "code_inline", "fence", "softbreak", "hr", "link"}
TONE = re.compile(r"^:(red_circle|large_orange_circle|white_check_mark): ")
# What Mattermost finds in text after it has parsed the Markdown, so that no backslash prevents it.
LIVE = {
    "a mention": r"@\w",
    "a link to a channel": r"~\w",
    "a hashtag": r"#\w",
    "a link": r"\w://|www\.|\w\.[a-z]{2,}|mailto:",
    "an emoji": r":[\w+-]*[a-z_][\w+-]*:|:\d{3,}:|(^|\s)([:;]-?[()\]\[dpsox/|$@]|</?3|x-d)($|\s)",
    "a formula": r"\$",
}


def error(status: int, name: str) -> Reply:
    return Reply(status, {"id": name, "message": f"Failed, with {TOKEN}", "status_code": status})


def read(markdown: str) -> tuple[str, list[str], list[str]]:
    """What a reader sees, the targets of its links, and the rules that it breaks."""
    from markdown_it import MarkdownIt  # noqa: PLC0415 - the demo starts this server, but posts nothing to it

    shown, links, broken = "", [], []
    for block in MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown):
        for token in block.children or [block]:
            if (kind := re.sub("_(open|close)$", "", token.type)) not in LAYOUT:
                broken.append(f"formatting: {kind}")
            text = TONE.sub("", token.content) if kind == "text" else token.content
            if kind == "text":
                broken += [rule for rule, pattern in LIVE.items() if re.search(pattern, text, re.IGNORECASE)]
            if token.type == "link_open":
                links.append(token.attrs["href"])
            if token.type == "heading_open" and token.markup not in ("####", "#####"):
                broken.append("a heading")
            shown += "\n" if token.type in ("softbreak", "heading_close", "paragraph_close") else text
    return shown, links, broken


class Mattermost(WebServer):
    """A kept message's raw is the post, with its "id" and "links". Edits go to `edits`, not to the ledger."""

    channel, port = "mattermost", PORT
    rubbish = Reply(200, b"\xff<html>not Mattermost</html>")

    def __init__(self, ledger: Ledger) -> None:
        self.token = TOKEN
        self.hides_addresses = False
        self.deactivated: set[str] = set()
        self.posts: dict[str, dict] = {}
        self.edits: list[Received] = []
        self.numbers = itertools.count(1)
        self.refilled_at = 0.0
        super().__init__(ledger)

    def reader_of(self, request: Request) -> str:
        found = re.search(r'/(?:email|username)/([^@]+)|"[ud]([^"]+)"\]$|"channel_id":"d([^"]+)"', self.words(request))
        return next(filter(None, found.groups())) if found else ""

    @staticmethod
    def words(request: Request) -> str:
        return request.body.decode() or urllib.parse.unquote(request.url.path)

    def is_over_rate(self) -> bool:
        now = time.monotonic()
        if self.refilled_at - now > BURST / PER_SECOND:
            return True
        self.refilled_at = max(self.refilled_at, now) + 1 / PER_SECOND
        return False

    def serve(self, request: Request, fault: str | None) -> Reply:
        call = f"{request.method} {urllib.parse.unquote(request.url.path)}"
        if self.is_over_rate():
            return Reply(429, b"limit exceeded\n", {"Retry-After": 1})
        if not request.url.path.startswith("/api/v4/"):
            return Reply(200, b"<html>the web app</html>")
        if request.headers.get("Authorization") != f"Bearer {self.token}" or fault == "bad_login":
            return error(401, "api.context.session_expired.app_error")
        for pattern, answer in {
            "GET /api/v4/users/me": lambda: Reply(200, {"id": BOT, "username": "qbot", "is_bot": True}),
            "GET /api/v4/users/(email|username)/(.+)": lambda kind, name: self.look_up(kind, name, fault),
            "POST /api/v4/channels/direct": lambda: self.open_direct(json.loads(request.body)),
            "POST /api/v4/posts": lambda: self.post(json.loads(request.body), fault),
            r"PUT /api/v4/posts/(\w+)/patch": lambda post: self.patch(post, json.loads(request.body)),
        }.items():
            if found := re.fullmatch(pattern, call):
                return answer(*found.groups())
        return error(404, "api.context.404.app_error")

    def look_up(self, kind: str, name: str, fault: str | None) -> Reply:
        if kind == "email" and self.hides_addresses:
            return error(403, "api.user.get_user_by_email.permissions.app_error")
        if fault == "refuse" or ("@" in name) != (kind == "email"):
            return error(404, "app.user.missing_account.const")
        user = name.split("@")[0]
        return Reply(200, {"id": f"u{user}", "username": user, "delete_at": int(user in self.deactivated)})

    @staticmethod
    def open_direct(members: list) -> Reply:
        if len(members) != 2 or BOT not in members:
            return error(403, "api.context.permissions.app_error")
        return Reply(201, {"id": "d" + next(member for member in members if member != BOT)[1:], "type": "D"})

    def show(self, post: dict) -> str | None:
        if len(post["message"]) > LONGEST_POST:
            self.breach("a post is too long")
            return None
        text, post["links"], broken = read(post["message"])
        for rule in broken:
            self.breach(rule)
        return text

    def post(self, post: dict, fault: str | None) -> Reply:
        user, root = post["channel_id"][1:], self.posts.get(post.get("root_id"))
        if fault == "refuse" or user in self.deactivated or not post["channel_id"].startswith("d"):
            return error(403, "api.context.permissions.app_error")
        if "root_id" in post and (not root or "root_id" in root or root["channel_id"] != post["channel_id"]):
            return error(400, "api.post.create_post.root_id.app_error")
        if fault == "reject" or (text := self.show(post)) is None:
            return error(400, "model.post.is_valid.msg.app_error")
        post["id"] = f"post{next(self.numbers)}"
        self.posts[post["id"]] = post
        self.ledger.keep(self.channel, user, text, post)
        return Reply(201, post)

    def patch(self, name: str, change: dict) -> Reply:
        if name not in self.posts:
            return error(403, "api.context.permissions.app_error")
        post = self.posts[name] | change
        self.edits.append(Received(self.channel, post["channel_id"][1:], self.show(post), post, time.monotonic()))
        return Reply(200, post)
