"""Who may ask the daemon what, over its socket and from a login node, on a real munged."""

import contextlib
import http.client
import http.server
import json
import os
import pathlib
import re
import select
import signal
import socket
import subprocess
import sys
import threading
import time

import pytest

from harness import host as private_host
from harness import lab
from harness.office import HOME, INI, flow_url

PORT = 7817
LISTEN = {"listen": f"127.0.0.1:{PORT}"}
SOCKET = HOME / "qbot.sock"


@pytest.fixture
def login(host):
    path = lab.ROOT / "login.ini"
    path.write_text(f"[control]\nsocket = /nonexistent/qbot.sock\nserver = 127.0.0.1:{PORT}\ndaemon_user = dee\n")
    return path


def munge(payload, writer, reader="dee", options=""):
    command = ["munge", f"--restrict-uid={lab.USERS[reader]}", *options.split()]
    return subprocess.check_output(command, input=payload.encode(), **lab.identity(writer))


def unmunge(credential, reader):
    done = subprocess.run(["unmunge", "-m", "/dev/null"], input=credential, capture_output=True, **lab.identity(reader))
    return done.stdout.decode() if done.returncode == 0 else None


def request_payload(route, **body):
    return f"qbot request 1\nn0nce\nPOST /v1/{route}\n{json.dumps(body)}"


def ask(method, path, body=None, over="tcp", headers=None):
    """As root."""
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", PORT, timeout=60)) as connection:
        if over == "socket":
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.connect(str(SOCKET))
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        return response.status, response.read()


def alerts(office, user="ana"):
    return office.json("status", user)["settings"]["alerts"]["value"]


def test_nobody_but_staff_acts_for_another(make_office, login):
    office = make_office(control=LISTEN, users={"staff": "cho, @u0001"})
    office.qbot(f"subscribe teams '{flow_url('ana')}'", config=login)
    for config in (INI, login):
        for words in ("status", "test", "set alerts off", "unsubscribe", "subscribe email", "mute all", "confirm 1"):
            done = office.attempt(f"{words} --user ana", "ben", config)
            assert (done.returncode, done.stdout, "only staff" in done.stderr) == (1, "", True)
        assert "only staff" in office.attempt("doctor", "ben", config).stderr
        posing = f"USER=ana LOGNAME=ana SUDO_USER=ana qbot -c {config} status --json"
        assert json.loads(lab.sh(posing, "ben"))["user"] == "ben"
        office.qbot("status --user ben", "ben", config)
        for staff in (None, "dee", "cho", "u0001"):
            status = json.loads(office.qbot("status --user ana --json", staff, config))
            assert (status["user"], status["channels"][2]["state"]) == ("ana", "on")
    assert alerts(office) == "on"
    assert "refused doctor to ben" in office.log()
    assert "refused set for another user to ben" in office.log()

    office.qbot("set alerts off --user ana", "cho", login)
    assert (alerts(office), alerts(office, "cho")) == ("off", "on")
    assert "cho asks for set on behalf of ana" in office.log()
    assert "no user" in office.attempt("status --user nemo", "cho").stderr


def test_only_a_fresh_credential_made_for_qbot_is_taken(make_office, login):
    office = make_office(control=LISTEN)
    request = request_payload("set", key="alerts", value="off")
    expiring = munge(request, "ana", options="--ttl=1")
    made = time.monotonic()

    good = munge(request, "ana")
    status, answer = ask("POST", "/v1/unsubscribe", good)
    assert (status, alerts(office)) == (200, "off")
    assert unmunge(answer, "ben") is None
    assert unmunge(answer, "ana").startswith("qbot answer 1\nn0nce\n1/1 200\n{")
    office.qbot("set alerts on")

    altered = bytearray(munge(request, "ana"))
    altered[120] = ord("B" if altered[120] == ord("A") else "A")
    time.sleep(max(0, made + 2.1 - time.monotonic()))
    for reason, body in [
        ("Replayed", good),
        ("Expired", expiring),
        ("MUNGE", bytes(altered)),
        ("Unauthorized", munge(request, "ana", reader="ben")),
        ("not made for qbot", munge(request.split("\n", 1)[1], "ana")),
        ("not made for qbot", munge(request.replace("request", "answer"), "ana")),
        ("MUNGE", b'{"user": "ana", "key": "alerts", "value": "off"}'),
        ("MUNGE", b""),
    ]:
        status, answer = ask("POST", "/v1/set", body)
        assert (status, reason in answer.decode()) == (401, True), answer
    assert ask("GET", "/v1/status")[0] == 401
    assert ask("POST", "/v1/set", headers={"Content-Length": "100000"})[0] == 413
    answer = ask("POST", "/", munge(request_payload("set", key="alerts", value="off", pad=" " * 66000), "ana"))[1]
    assert "at most 65536 bytes" in unmunge(answer, "ana")
    assert alerts(office) == "on"
    assert "refused a request from 127.0.0.1: MUNGE: Replayed" in office.log()

    login.write_text(login.read_text().replace("dee", "ben"))
    assert "daemon_user" in office.attempt("status", config=login).stderr
    login.write_text(login.read_text().replace("ben", "nemo"))
    assert office.attempt("status", config=login).returncode == 78


def test_limits_metrics_and_a_large_answer(make_office, login):
    partitions = {f"partition p{number:04}{'x' * 110}": {"pending_after": "2h"} for number in range(6000)}
    office = make_office(control=LISTEN, **partitions)
    assert len(json.loads(office.qbot("status --json", config=login))["partition_pending_after"]) == 6000
    for over in ("tcp", "socket"):
        status, text = ask("GET", "/metrics", over=over)
        assert (status, b"# TYPE qbot_" in text) == (200, True)
    for path, body, expected in [
        ("/v1/nothing", "{}", 404),
        ("/", "{}", 404),
        ("/v1/status", "[" * 60000, 400),
        ("/v1/status", '{"user": 7}', 400),
        ("/v1/set", '{"key": [], "value": {}}', 400),
        ("/v1/subscribe", '{"channel": "email", "address": 7}', 400),
        ("/v1/unsubscribe", '{"channel": 7}', 400),
        ("/v1/mute", '{"jobs": [null]}', 400),
        ("/v1/confirm", "{}", 403),
    ]:
        status, text = ask("POST", path, body, "socket")
        assert (status, set(json.loads(text)["error"])) == (expected, {"code", "message"}), text
    assert ask("POST", "/v1/set", over="socket", headers={"Content-Length": "65537"})[0] == 413
    with pytest.raises(ConnectionError):
        ask("POST", "/v1/status", (b" " * 4096 for _ in range(1000)), "socket")
    assert "too long" in office.attempt(f"set timezone {'x' * 70000}").stderr


class Impostor(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        credential = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.seen.append(credential)
        status, body = self.server.answer(credential)
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def test_a_fake_server_learns_nothing_and_is_not_believed(login):
    forged = json.dumps({"user": "forged", "channel": "teams", "address": "x", "state": "on"})

    def encoded(writer, heading="1/1 200", nonce=None):
        """Only the test, being root, can learn the nonce."""

        def answer(credential):
            asked = unmunge(credential, "dee").split("\n")[1]
            return 200, munge(f"qbot answer 1\n{nonce or asked}\n{heading}\n{forged}", writer, "ana").strip()

        return answer

    def subscribe(answer):
        server.seen, server.answer = [], answer
        return lab.attempt(f"qbot -c {login} subscribe teams '{flow_url('ana')}'", "ana")

    with http.server.HTTPServer(("127.0.0.1", PORT), Impostor) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        assert "forged" in subscribe(encoded("dee")).stdout
        for answer in (
            encoded("ben"),
            encoded("dee", nonce="another"),
            encoded("dee", heading="1/2 200"),
            lambda credential: (200, credential),
            lambda _: (200, b""),
            lambda _: (200, forged.encode()),
            lambda _: (403, b'{"error": {"code": "denied", "message": "forged"}}'),
            lambda _: (429 if len(server.seen) < 3 else 500, b""),
        ):
            done = subscribe(answer)
            assert (done.returncode, "forged" in done.stdout + done.stderr) == (1, False), done.stderr
        server.shutdown()
    assert (len(server.seen), len(set(server.seen))) == (3, 1)
    assert [unmunge(server.seen[0], reader) for reader in ("ben", None)] == [None, None]


GREEDY_CLIENT = """
import contextlib, resource, socket, sys, threading, time
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)

def connect(over, words):
    connection = socket.socket(over)
    connection.connect(sys.argv[1] if over == socket.AF_UNIX else ("127.0.0.1", int(sys.argv[2])))
    with contextlib.suppress(OSError):
        connection.sendall(words)
    return connection

def flood(over):
    while True:
        with contextlib.suppress(OSError), connect(over, b"POST /v1/status HTTP/1.0\\r\\n\\r\\n") as connection:
            if b" 429 " in connection.recv(100):
                slowed.set()
        time.sleep(0.002)

slowed = threading.Event()
half = b"POST /v1/set HTTP/1.1\\r\\nHost: x\\r\\nContent-Length: 65000\\r\\n\\r\\n" + b" " * 60000
stalled = [connect(over, half * (n % 2)) for over in (socket.AF_UNIX, socket.AF_INET) for n in range(1000)]
for over in (socket.AF_UNIX, socket.AF_INET):
    threading.Thread(target=flood, args=[over], daemon=True).start()
print("slowed" if slowed.wait(60) else "never slowed", flush=True)
sys.stdin.read()
"""


def test_one_greedy_user_locks_nobody_out(make_office, login):
    office = make_office(control=LISTEN, started=False)
    # A sanitizer reserves terabytes.
    is_plain = b"san_" not in lab.QBOT.read_bytes()
    office.start("prlimit", "--nofile=1024", *(["--data=268435456"] if is_plain else []))
    command = [sys.executable, "-c", GREEDY_CLIENT, SOCKET, str(PORT)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **lab.identity("ben")) as greedy:
        assert greedy.stdout.readline() == b"slowed\n"
        for config in (INI, login) * 5:
            office.qbot("set alerts off", "ana", config)
        assert ask("GET", "/metrics")[0] == 200
        assert greedy.poll() is None
    peak = re.search(r"VmHWM:\s+(\d+)", pathlib.Path(f"/proc/{office.daemon.pid}/status").read_text())
    assert int(peak[1]) < 100_000 or not is_plain
    assert len(office.log().splitlines()) < 100

    many = f"seq 40 | xargs -P 40 -I N qbot -c {INI} mute N"
    lab.sh(many, "cho")
    assert len(office.json("status", "cho")["mutes"]) == 40


def test_the_socket_file_and_a_dead_munged(make_office, login):
    office = make_office(control=LISTEN)
    other = lab.ROOT / "other.ini"
    other.write_text(f"[store]\npath = {HOME}/other.db\n[control]\nsocket = {SOCKET}\n")
    assert "another daemon is listening" in office.attempt("run", "dee", other).stderr
    other.write_text(f"[store]\npath = {HOME}/other.db\n[control]\nsocket = {HOME}/token\n")
    assert "is no socket" in office.attempt("run", "dee", other).stderr
    assert (HOME / "token").exists()

    office.crash()
    assert SOCKET.exists()
    assert "does not answer" in office.attempt("status").stderr
    office.start()

    private_host.stop_munge()
    try:
        complaint = " ".join(office.attempt("status", config=login).stderr.split())
        assert "log in to 127.0.0.1, run the command there" in complaint
        assert "auth/slurm" in complaint
        assert ask("POST", "/v1/status", b"MUNGE:x:")[0] == 503
        office.qbot("status")
    finally:
        private_host.start_munge()
    office.qbot("status", config=login)
    office.stop()
    assert not SOCKET.exists()


def test_a_hung_munged_holds_up_only_those_who_need_it(make_office, login):
    office = make_office(control=LISTEN)
    credentials = [munge(request_payload("status"), "ana") for _ in range(80)]
    munged = int(pathlib.Path("/run/munge/munged.pid").read_text())
    with contextlib.ExitStack() as stack:
        os.kill(munged, signal.SIGSTOP)
        stack.callback(os.kill, munged, signal.SIGCONT)
        callers = [stack.enter_context(socket.create_connection(("127.0.0.1", PORT))) for _ in credentials]
        for caller, body in zip(callers, credentials, strict=True):
            caller.sendall(b"POST / HTTP/1.0\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
        # A listener that waited for munged would get to no caller beyond the limit, and to no scrape.
        assert any(b" 429 " in caller.recv(100) for caller in select.select(callers, [], [], 60)[0])
        assert ask("GET", "/metrics")[0] == 200
        office.qbot("status")
    office.qbot("status", config=login)


def test_a_request_that_cannot_be_met_is_not_the_daemons_fault(office):
    status, body = ask("POST", "/v1/test", json.dumps({"user": "ana"}), over="socket")
    assert (status, json.loads(body)["error"]["code"]) == (409, "conflict")
