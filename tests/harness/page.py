"""Visits qbot's web page as a plain HTTP client, and lets a browser outside the lab reach it."""

import contextlib
import http.client
import re
import socket
import threading
import urllib.parse
from typing import NamedTuple

PORT = 7818
WEB = {"listen": f"127.0.0.1:{PORT}", "url": f"http://127.0.0.1:{PORT}"}
LINK = re.compile(r"https?://\S+/(?:me|leave|report)/[a-z]{40,}")
FORM = "application/x-www-form-urlencoded"


class Page(NamedTuple):
    status: int
    text: str
    headers: http.client.HTTPMessage


def visit(link: str, form: str | None = None, method: str | None = None, **headers: str) -> Page:
    """Asks the daemon's own port for the link's path; with a form, by POST. It follows no redirect."""
    connection = http.client.HTTPConnection("127.0.0.1", PORT, timeout=60)
    url = urllib.parse.urlsplit(link)
    headers = {"Content-Type": FORM} | {name.replace("_", "-"): value for name, value in headers.items()}
    try:
        path = url.path + (f"?{url.query}" if url.query else "")
        connection.request(method or ("GET" if form is None else "POST"), path, form, headers)
        reply = connection.getresponse()
        return Page(reply.status, reply.read().decode(), reply.headers)
    finally:
        connection.close()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)


def _relay(browser: socket.socket) -> None:
    with browser, contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", PORT)) as daemon:
        threading.Thread(target=_copy, args=(browser, daemon), daemon=True).start()
        _copy(daemon, browser)


def forward(listener: socket.socket) -> None:
    """Passes each connection on to the page, for ever. A socket stays in the network namespace that made it, so
    one that was made outside the lab is a way in."""
    while True:
        threading.Thread(target=_relay, args=(listener.accept()[0],), daemon=True).start()
