"""The HTTPS server under the stand-ins for chat services, and the faults that they have in common."""

import contextlib
import http.server
import json
import socket
import threading
import urllib.parse
from email.message import Message
from typing import NamedTuple

from harness.services import DRIP_SECONDS, Ledger

RETRY_AFTER = 3


class Request(NamedTuple):
    method: str
    url: urllib.parse.SplitResult
    headers: Message
    body: bytes


class Reply(NamedTuple):
    status: int
    body: dict | bytes = b""
    headers: dict | None = None


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_: object) -> None:
        pass

    def do_POST(self) -> None:
        server = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, urllib.parse.urlsplit(self.path), self.headers, body)
        server.ledger.note_try(server.channel)
        server.requests.append(request)
        fault = server.ledger.fault_for(server.channel, server.reader_of(request))
        if fault in ("hang", "drip", "swallow", "down", "wrong_certificate"):
            self.fail(fault, request)
        elif fault == "busy":
            self.answer(Reply(429, {"ok": False, "error": "ratelimited"}, {"Retry-After": RETRY_AFTER}))
        elif fault == "rubbish":
            self.answer(server.rubbish)
        else:
            self.answer(server.script.pop(0) if server.script else server.serve(request, fault))

    do_GET = do_PUT = do_POST

    def fail(self, fault: str, request: Request) -> None:
        self.close_connection, hung_up = True, self.server.hung_up
        if fault == "swallow":
            self.server.serve(request, None)
        if fault in ("hang", "swallow"):
            hung_up.wait()
        if fault == "drip":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Wait: ")
            while not hung_up.wait(DRIP_SECONDS):
                self.wfile.write(b".")

    def answer(self, reply: Reply) -> None:
        data = json.dumps(reply.body).encode() if isinstance(reply.body, dict) else reply.body
        self.send_response(reply.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(data), **(reply.headers or {})}
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)


class WebServer(http.server.ThreadingHTTPServer):
    """Replies put in script are given first, in order, whatever is asked."""

    channel: str
    port: int
    rubbish: Reply
    request_queue_size = 64

    def __init__(self, ledger: Ledger) -> None:
        super().__init__(("", self.port), Handler)
        self.ledger = ledger
        self.script: list[Reply] = []
        self.requests: list[Request] = []
        self.connections = 0
        self.hung_up = threading.Event()
        self.tls = ledger.tls(self.channel)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def server_bind(self) -> None:
        """Without the base class's look-up of the host's name, which waits for a DNS that is not there."""
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.bind(self.server_address)

    def finish_request(self, request: socket.socket, client_address: tuple) -> None:
        self.connections += 1
        with contextlib.suppress(OSError), self.tls.wrap_socket(request, server_side=True) as secured:
            super().finish_request(secured, client_address)

    def hang_up(self) -> None:
        held, self.hung_up = self.hung_up, threading.Event()
        held.set()

    def close(self) -> None:
        self.hang_up()
        self.shutdown()
        self.server_close()

    def breach(self, rule: str) -> None:
        self.ledger.breaches.append(f"{self.channel}: {rule}")

    def reader_of(self, request: Request) -> str:
        raise NotImplementedError

    def serve(self, request: Request, fault: str | None) -> Reply:
        raise NotImplementedError
