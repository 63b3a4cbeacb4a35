"""Mail on a real SMTP server: TLS, logins, and what each reply leads to."""

import contextlib
import socket
import ssl
import threading

import pytest

from harness import lab, mail_server
from harness.notifier_driver import COMMAND
from harness.post import HOME, LOGIN, OAUTH, PLAIN, SMTPS

BOTH_SCHEMES = pytest.mark.parametrize("relay", [{}, SMTPS], ids=["starttls", "smtps"])


def send_alone(driver, **fields):
    return driver.send("email", afresh=True, **fields)


@contextlib.contextmanager
def scripted_relay(driver, replies):
    """A relay that answers each command from the table, and hangs up at the first that is not in it."""

    def serve():
        connection, _ = listener.accept()
        with connection, connection.makefile("rb") as lines:
            connection.sendall(replies["greeting"].encode() + b"\r\n")
            while line := lines.readline():
                verb = line[:4].decode()
                if verb == "DATA":
                    connection.sendall(b"354 go on\r\n")
                    while lines.readline() not in (b".\r\n", b""):
                        pass
                if verb not in replies:
                    return
                connection.sendall(replies[verb].encode() + b"\r\n")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        driver.reconfigure(email=PLAIN | {"url": f"smtp://localhost:{listener.getsockname()[1]}"})
        yield


@pytest.mark.parametrize(
    "relay", [PLAIN, {}, LOGIN, OAUTH, SMTPS | LOGIN, SMTPS | OAUTH],
    ids=["plain", "starttls", "login", "oauth", "smtps-login", "smtps-oauth"],
)  # fmt: skip
def test_each_kind_of_relay_passes_the_check_and_takes_a_mail(driver, relay):
    driver.mail.needs_login = "username" in relay
    driver.configure(email=relay)
    assert driver.check("email").result == "delivered"
    assert driver.received == []
    assert driver.send("email")[:3] == ("delivered", 0, "250 2.0.0 queued")
    [(text, mail)] = driver.about("", "email")
    assert f"Move it:\n    {COMMAND}\n" in text
    assert COMMAND in mail.get_body("html").get_content()
    assert ("XOAUTH2" in driver.mail.logins) == ("token_command" in relay)


def test_headers_keep_robots_quiet_and_reminders_in_the_thread(driver):
    people = {"from": '"Büro, HPC" <hpc@example.edu>', "reply_to": "help@example.edu"}
    driver.configure(email=people | {"unsubscribe_to": "research-computing-service-desk@example.edu"})
    receipt = None
    for name in ("first", "second", "third"):
        receipt = driver.send("email", id=name, thread=receipt).receipt
    first, _, third = (kept.raw for kept in driver.received)
    assert first["Message-ID"] == "<first@example.edu>"
    assert (first["From"].addresses[0].display_name, first.envelope.mail_from) == ("Büro, HPC", "hpc@example.edu")
    assert (first["Reply-To"], first["Auto-Submitted"]) == ("help@example.edu", "auto-generated")
    assert b"\r\nList-Unsubscribe: <mailto:research-computing-service-desk@example.edu?" in first.envelope.content
    assert first["In-Reply-To"] is None
    assert third["In-Reply-To"] == "<second@example.edu>"
    assert third["References"] == "<first@example.edu> <second@example.edu>"


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_starttls_neither_crashes_on_the_second_mail_nor_stalls_on_tickets(driver, version):
    driver.mail.tls.minimum_version = driver.mail.tls.maximum_version = version
    assert {send_alone(driver).result for _ in range(25)} == {"delivered"}
    assert driver.server_names == ["localhost"] * 25


REPLIES = [
    ("MAIL", "451 4.3.0 later", "retry"),
    ("MAIL", "550 5.1.0 unknown sender", "operator"),
    ("MAIL", "550 5.7.30 Basic authentication is not supported", "operator"),
    ("RCPT", "451 try again later", "retry"),
    ("RCPT", "450 4.2.0 greylisted", "retry_one"),
    ("RCPT", "452 4.2.2 mailbox full", "retry_one"),
    ("RCPT", "550 no such mailbox", "refused"),
    ("RCPT", "550 5.1.1 <sender@example.edu>: User unknown in relay recipient table", "refused"),
    ("RCPT", "554 5.7.1 Relay access denied", "operator"),
    ("RCPT", "550 relay not permitted", "operator"),
    ("RCPT", "550 5.1.0 Sender address rejected", "operator"),
    ("RCPT", "530 log in first", "operator"),
    ("DATA", "432 4.3.2 too many connections", "retry"),
    ("DATA", "552 5.3.4 too big", "bad_message"),
    ("DATA", "554 5.2.252 SendAsDenied", "operator"),
]
QUOTA_REPLIES = [
    ("DATA", "554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException"),
    ("DATA", "550 5.4.5 Daily user sending limit exceeded"),
    ("RCPT", "550 5.7.1 Daily SMTP relay limit exceeded"),
]


@BOTH_SCHEMES
def test_each_reply_is_sorted_and_quoted(driver, relay):
    driver.configure(email=relay)
    for step, reply, result in REPLIES:
        driver.mail.replies = {step: reply}
        outcome = send_alone(driver)
        assert (outcome.result, outcome.answer[: len(reply)]) == (result, reply)
    for step, reply in QUOTA_REPLIES:
        driver.mail.replies = {step: reply}
        assert send_alone(driver)[:3] == ("retry", 3600, reply)
    for step in ("MAIL", "RCPT", "DATA"):
        driver.mail.replies = {step: "drop"}
        assert send_alone(driver).result == "retry", step
    driver.mail.replies = {}
    assert driver.send("email").result == "delivered", "an earlier error lingers"


def test_only_the_answer_to_the_content_makes_a_mail_delivered(driver):
    replies = {"greeting": "220 hi", "EHLO": "250-hi\r\n250-PIPELINING\r\n250 CHUNKING"}
    replies |= dict.fromkeys(("MAIL", "RCPT"), "250 ok")
    with scripted_relay(driver, replies):
        assert driver.send("email").result == "retry"
    # This one hangs up right after its last 250, so QUIT meets a closed socket.
    with scripted_relay(driver, replies | {"DATA": "250 queued"}):
        assert driver.send("email").result == "delivered"


def test_the_greeting_gives_a_qualified_name(driver):
    host = socket.gethostname()
    for path, name in {"": host if "." in host else "example.edu", "/head.example.org": "head.example.org"}.items():
        driver.reconfigure(email={"url": f"smtp://localhost:{mail_server.STARTTLS_PORT}{path}"})
        assert driver.send("email").result == "delivered"
        assert driver.mail.connections[-1].session.host_name == name


def test_sending_opens_no_port_that_another_user_could_reach(driver):
    driver.configure(email={"timeout": "20s"})
    driver.check("email")
    driver.fault["email", "ana"] = "swallow"
    sending = threading.Thread(target=send_alone, args=[driver])
    sending.start()
    lab.expect(lambda: driver.received, "the mail did not come")
    sockets = [line for line in lab.sh("ss -tanp").splitlines() if f"pid={driver.process.pid}," in line]
    driver.heal()
    sending.join()
    assert [line.split()[4].rpartition(":")[2] for line in sockets] == [str(mail_server.STARTTLS_PORT)]


def test_a_refused_greeting_is_for_the_operator(driver):
    with scripted_relay(driver, {"greeting": "554-go\r\n554 away", "QUIT": "221 bye"}):
        outcome = driver.send("email")
    assert (outcome.result, outcome.answer[:11]) == ("operator", "554 go away")


@pytest.mark.parametrize("relay", [LOGIN, SMTPS | LOGIN, OAUTH], ids=["starttls", "smtps", "oauth"])
def test_a_bad_login_is_named_and_a_rotated_secret_is_picked_up(driver, relay):
    driver.configure(email=relay)
    driver.mail.needs_login = True
    driver.mail.password = driver.mail.oauth_token = "rotated"
    for outcome in (driver.send("email"), driver.check("email")):
        assert (outcome.result, outcome.answer[:3]) == ("operator", "535")
    for name in ("password", "oauth"):
        driver.write_secret(name, "rotated")
    assert driver.send("email").result == "delivered"


@pytest.mark.parametrize("withheld", [[], ["PLAIN", "LOGIN"]], ids=["wrong-password", "no-shared-mechanism"])
def test_a_mail_that_went_despite_a_bad_login_counts_and_warns(driver, withheld):
    driver.configure(email=LOGIN)
    driver.mail.withheld_logins = withheld
    driver.mail.password = "another"
    for outcome in (driver.send("email"), driver.send("email")):
        assert outcome.result == "delivered"
        assert "without logging in" in outcome.answer


def test_an_unreadable_home_does_not_stop_starttls(driver, scratch):
    scratch.chmod(0o700)
    driver.environment["HOME"] = str(scratch)
    assert driver.send("email").result == "delivered"


@pytest.mark.parametrize("url", [f"smtp://%s:{mail_server.STARTTLS_PORT}", f"smtps://%s:{mail_server.SMTPS_PORT}"])
def test_the_certificate_must_be_that_of_the_configured_host(driver, url):
    for host, result in {"127.0.0.2": "delivered", "[::1]": "delivered", "127.0.0.1": "operator"}.items():
        driver.reconfigure(email={"url": url % host})
        assert driver.send("email").result == result, host
    for ca_file in (driver.wrong, HOME / "absent.pem"):
        driver.reconfigure(email={"url": url % "localhost", "ca_file": ca_file})
        outcome = driver.send("email")
        assert (outcome.result, "ca_file" in outcome.answer) == ("operator", True)
    assert len(driver.received) == 2


@pytest.mark.parametrize("relay", [LOGIN, OAUTH], ids=["login", "oauth"])
def test_nothing_goes_to_a_relay_without_starttls(driver, relay):
    driver.configure(email=relay | {"url": PLAIN["url"]})
    outcome = driver.send("email")
    assert (outcome.result, "STARTTLS" in outcome.answer) == ("operator", True)
    assert (driver.mail.logins, driver.tries["email"]) == ([], [])


def test_a_connection_that_never_opens_times_out(driver):
    with socket.create_server(("127.0.0.1", 0), backlog=0) as full, socket.create_connection(full.getsockname()):
        driver.configure(email={"url": f"smtp://127.0.0.1:{full.getsockname()[1]}", "timeout": "1s"})
        outcome = driver.send("email")
    assert (outcome.result, "time" in outcome.answer.lower()) == ("retry", True)


@pytest.mark.parametrize(("relay", "logins"), [(LOGIN, 1), (SMTPS | LOGIN, 1), (OAUTH, 1)])
def test_a_run_of_mails_shares_a_login(driver, relay, logins):
    driver.configure(email=relay)
    for number in range(30):
        assert driver.send("email", address=f"u{number}@example.edu").result == "delivered"
    assert len(driver.mail.logins) == len(driver.mail.connections) == logins
    assert [kept.user for kept in driver.received] == [f"u{number}" for number in range(30)]


@BOTH_SCHEMES
def test_a_run_outlives_its_connections_and_repeats_nothing(driver, relay):
    driver.configure(email=relay)
    driver.mail.mails_a_connection = 3
    driver.fault["email", "u9"] = "refuse"
    for number in range(16):
        outcome = driver.send("email", address=f"u{number}@example.edu")
        assert outcome.result == ("refused" if number == 9 else "delivered"), outcome
        if number == 6:
            driver.mail.hang_up()
    assert len(driver.received) == 15


def test_a_mail_that_may_have_gone_in_a_run_is_not_sent_again_at_once(driver):
    driver.send("email")
    driver.mail.replies = {"DATA": "drop"}
    assert driver.send("email").result == "retry"
    assert len(driver.tries["email"]) == 2


def test_an_address_cannot_carry_a_second_command(driver):
    assert driver.send("email", address="ana@example.edu>\r\nRCPT TO:<ben@example.edu").result == "refused"
    assert driver.mail.connections == []
