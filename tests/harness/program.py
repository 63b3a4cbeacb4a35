"""A site's program for the command channel. It hands its input to a server here, so it has the usual faults."""

import json
import pathlib

from harness.services import Ledger
from harness.web_server import Reply, Request, WebServer

PORT = 8446
SECRET = "program-secret-51c7"
MEMBERS = {"version", "id", "kind", "user", "tone", "subject", "text", "sections", "footer", "link"}
SCRIPT = f"""#!/usr/bin/python3 -IS
import socket, ssl, sys
print("{SECRET}", file=sys.stderr)
line, context = sys.stdin.buffer.read(), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
context.load_verify_locations(sys.argv[1])
try:
    with context.wrap_socket(socket.create_connection(("localhost", {PORT})), server_hostname="localhost") as server:
        server.sendall(b"POST / HTTP/1.0\\r\\nContent-Length: %d\\r\\n\\r\\n%s" % (len(line), line))
        status = server.makefile("rb").read()[9:12]
except OSError:
    status = b""
print("the service said", status.decode())
sys.exit({{b"202": 0, b"404": 1}}.get(status, 75))
"""


class Program(WebServer):
    """A kept message's raw is the program's input."""

    channel, port = "command", PORT
    rubbish = Reply(502, b"\xff")

    def __init__(self, ledger: Ledger, path: pathlib.Path) -> None:
        path.write_text(SCRIPT)
        path.chmod(0o755)
        super().__init__(ledger)

    def reader_of(self, request: Request) -> str:
        return json.loads(request.body)["user"]

    def serve(self, request: Request, fault: str | None) -> Reply:
        message = json.loads(request.body)
        if request.body.splitlines(keepends=True) != [request.body.rstrip() + b"\n"] or set(message) != MEMBERS:
            self.breach("not one line with the documented members")
        if fault:
            return Reply(404)
        self.ledger.keep(self.channel, message["user"], f"{message['subject']}\n{message['text']}", message)
        return Reply(202)
