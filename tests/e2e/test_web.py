"""The page behind each message, its links, and one-click unsubscribe. The tests share a cluster and a daemon, and
each has users of its own."""

import concurrent.futures
import contextlib
import html
import json
import re
import socket
import sqlite3
import ssl
import subprocess
import threading
import urllib.request

import pytest

from harness import lab
from harness.office import HOME, Office
from harness.page import FORM, LINK, PORT, WEB, visit
from harness.post import MATTERMOST, SITE_FLOW

pytestmark = pytest.mark.xdist_group("web")

ONE_CLICK = "List-Unsubscribe=One-Click"
MULTIPART = '--b\r\nContent-Disposition: form-data; name="List-Unsubscribe"\r\n\r\nOne-Click\r\n--b--\r\n'
SUPPORT = "hpc-help@example.edu"
INTRODUCTION = "first mail from qbot, a service that the staff of the lab cluster run"


@pytest.fixture(scope="module")
def slurm(host):
    with lab.Cluster(**lab.NO_ACCOUNTING) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def site(slurm):
    sections = {
        "users": {"policy": "opt-out", "staff": "cho"},
        "site": {"support": SUPPORT},
        "email": {"unsubscribe_to": SUPPORT},
    }
    with contextlib.closing(Office(web=WEB, teams=SITE_FLOW, mattermost=MATTERMOST, **sections)) as office:
        yield office
        assert not LINK.search(office.log())


def link_of(site, user):
    return site.json("status", user)["link"]


def told(site, slurm, user, options="-t 3-0"):
    """Submits a job that is stuck, and returns it with its mail's text and the mail."""
    job = slurm.submit(options, user)
    return job, *site.await_message(job, "email", user)


def leave_link(mail):
    return LINK.search("".join(mail["List-Unsubscribe"].split())).group()


def stored():
    with contextlib.closing(sqlite3.connect(f"file:{HOME}/qbot.db?mode=ro", uri=True)) as store:
        return "\n".join(store.iterdump())


def test_a_mail_links_to_its_readers_jobs_and_to_nobody_elses(site, slurm):
    other = slurm.submit("-t 3-0 -J their-secret", "u0001")
    job, text, mail = told(site, slurm, "u0002")
    link = LINK.search(text).group()
    assert f'href="{link}"' in mail.get_body("html").get_content()
    page = visit(link)
    entry = site.json(f"why {job}", "u0002")["jobs"][0]
    for words in [entry["headline"], *(fix["commands"][0] for fix in entry["fixes"] if fix["commands"])]:
        assert words in html.unescape(page.text)
    assert not re.search(f"{other}|u0001|their-secret|u0002@", page.text)
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'; style-src 'sha256-")
    assert (page.headers["Referrer-Policy"], page.headers["Cache-Control"]) == ("no-referrer", "no-store")
    assert "Set-Cookie" not in page.headers

    lab.sh(f"scancel {job}")
    lab.expect(lambda: "None of your jobs is waiting" in visit(link).text, "the page still shows the job")


def test_only_the_first_mail_introduces_qbot_and_each_names_the_support(site, slurm):
    first, second = told(site, slurm, "u0003")[1], told(site, slurm, "u0003", "-H")[1]
    assert INTRODUCTION in first and INTRODUCTION not in second
    assert SUPPORT in first and f"Help: {SUPPORT}" in second


@pytest.mark.parametrize(
    ("user", "form", "kind"),
    [("u0004", ONE_CLICK, FORM), ("u0005", MULTIPART, "multipart/form-data; boundary=b")],
)
def test_one_click_stops_the_mail_and_nothing_else_does(site, slurm, user, form, kind):
    site.subscribe(user, ["slack"])
    job, _, mail = told(site, slurm, user)
    link = leave_link(mail)

    def states():
        return {channel["channel"]: channel["state"] for channel in site.json("status", user)["channels"]}

    assert mail["List-Unsubscribe-Post"] == ONE_CLICK
    assert re.fullmatch(r"<http\S+>,\s+<mailto:\S+>", mail["List-Unsubscribe"].strip())
    assert [visit(f"{link}?{ONE_CLICK}", method=method).status for method in ("GET", "HEAD", "PUT")] == [200, 200, 405]
    assert job not in visit(link).text
    assert [visit(link, wrong).status for wrong in ("", "change=mute&jobs=all")] == [400, 400]
    assert visit(link.replace("/leave/", "/me/")).status == 404
    assert states()["email"] == "on"
    assert [visit(link, form, Content_Type=kind).status for _ in range(2)] == [200, 200]
    assert (states()["email"], states()["slack"]) == ("off", "on")


def test_a_link_changes_only_its_own_persons_mutes_and_settings(site):
    link = link_of(site, "cho")  # of staff, which must give it no more power
    before = site.json("status", "cho")
    assert visit(f"{link}?change=leave&done=leave").status == 200
    for form in ("change=subscribe&channel=email&address=x@example.org", "change=set&key=alerts&value=off", "%"):
        assert visit(link, form).status == 400
    refusal = visit(link, "change=timezone&zone=%3Cb%3EMars")
    assert refusal.status == 400 and "Nothing was changed" in refusal.text and "<b>" not in refusal.text
    assert all(site.json("status", "cho")[part] == before[part] for part in ("channels", "settings", "mutes"))

    assert visit(link, "change=mute&jobs=all&user=u0006").status == 303
    assert [len(site.json("status", user)["mutes"]) for user in ("cho", "u0006")] == [1, 0]
    other = link_of(site, "u0006")
    assert visit(link, "change=revoke&everyone=true").status == 200
    assert (visit(link).status, visit(other).status) == (403, 200)


def test_links_go_only_where_their_person_alone_reads(site):
    site.subscribe("u0007", ["slack", "mattermost", "teams"])  # a flow of their own, which may post to a whole team
    site.qbot("subscribe teams", "u0008")  # the site's flow, which finds its recipient
    site.qbot("subscribe email stranger@example.org", "u0008")
    site.qbot("broadcast --yes --subject Outage 'Back by noon'", "cho")

    def links(channel, user, word="Back by noon"):
        message = site.await_message(word, channel, user)
        whole = message.text + str(message.raw["List-Unsubscribe"]) if channel == "email" else json.dumps(message.raw)
        return set(LINK.findall(re.sub(r'["()]', " ", whole)))

    assert links("teams", "u0007") == links("email", "stranger", "qbot confirm") == set()
    for channel, user in [("slack", "u0007"), ("mattermost", "u0007"), ("teams", "u0008"), ("email", "u0008")]:
        pages = [visit(link).text for link in links(channel, user) if "/me/" in link]
        assert len(pages) == 1 and f">{user}<" in pages[0]
    assert "by email, Slack, Teams and Mattermost." in visit(link_of(site, "u0007")).text
    assert site.json("status --user u0007", "cho")["link"] is None
    assert not LINK.search(stored())


def test_a_relay_that_quotes_a_link_does_not_put_it_on_record(site):
    link = link_of(site, "u0009")
    site.mail.replies["DATA"] = f"554 5.7.1 blocked for its URL {link}"
    try:
        said = site.attempt("test --user u0009", "cho")
    finally:
        site.mail.replies.clear()
    assert "blocked for its URL" in said.stdout + said.stderr
    assert link[-20:] not in said.stdout + said.stderr + site.log()


def test_a_trial_mail_has_no_link(site):
    site.reload(trial={"to": "staff@example.edu"})
    try:
        site.qbot("test", "u0010")
        text, mail = site.await_message("u0010", "email", "staff")
    finally:
        site.reload(trial=None)
    assert not LINK.search(text + mail["List-Unsubscribe"]) and mail["List-Unsubscribe-Post"] is None


def test_a_link_outlives_a_restart_until_it_is_revoked(site):
    link, other = link_of(site, "u0011"), link_of(site, "u0012")
    assert link in site.qbot("status", "u0011").split()
    site.restart(web=None)
    assert not lab.listening(PORT) and link_of(site, "u0011") is None
    assert "[web]" in site.attempt("report --link", "cho").stderr
    site.restart(web=WEB)
    assert visit(link).status == 200

    site.qbot("revoke", "u0011")
    assert [visit(each).status for each in (link, link_of(site, "u0011"), other)] == [403, 200, 200]
    assert "qbot status" in visit(link).text
    assert site.attempt("revoke --everyone", "u0011").returncode == 1
    site.qbot("revoke --everyone", "cho")
    assert [visit(each).status for each in (other, link_of(site, "u0012"))] == [403, 200]


def test_the_report_is_for_those_who_are_still_staff(site, slurm):
    told(site, slurm, "u0013")
    assert site.attempt("report --link", "ana").returncode == 1
    link = site.qbot("report --link", "cho").strip()
    assert "partition-time-limit" in visit(link).text
    site.reload(users={"staff": ""})
    status = visit(link).status
    site.reload(users={"staff": "cho"})
    assert status == 403


def test_the_port_serves_nothing_else_and_keeps_to_its_limits(site):
    link = link_of(site, "u0014")
    for path in ("/", "/metrics", "/v1/status", "/me/", f"{link}/", f"{link}%00", f"{link}/../../metrics", link[:-1]):
        assert (visit(path).status, visit(path, "{}").status) == (404, 404)
    assert {visit(link).status for _ in range(100)} == {200}
    form = "change=mute&jobs=all&padding="
    assert visit(link, form.ljust(4096, "x")).status == 303
    assert visit(link, "", Content_Length="4097").status == 413
    assert visit(link, Cookie="x" * 12_000).status == 200
    with contextlib.suppress(ConnectionError):
        assert visit(link, Cookie="x" * 33_000).status == 431
    with pytest.raises(ConnectionError):
        visit(link, iter([b"x" * 1000] * 5))  # chunked


def test_a_flood_costs_slurm_nothing_and_holds_up_no_alert_command_or_other_reader(site, slurm):
    link, ended, statuses = link_of(site, "u0015"), threading.Event(), set()

    def flood(target):
        while not ended.is_set():
            with contextlib.suppress(ConnectionError):
                statuses.add(visit(target).status)

    with contextlib.ExitStack() as stack:
        for _ in range(300):
            stack.enter_context(socket.create_connection(("127.0.0.1", PORT))).sendall(b"GET /me/")
        threads = stack.enter_context(concurrent.futures.ThreadPoolExecutor())
        stack.callback(ended.set)
        for target in (link, link[:-2]):
            threads.submit(flood, target)
        job, text, _ = told(site, slurm, "u0016")
        assert job in visit(LINK.search(text).group()).text
        assert site.json("status", "u0015")["poll"]["state"] == "ok"
        lab.expect(lambda: statuses == {200, 404, 429}, "the flood was never refused")

    site.restart(watch={"interval": "1h"})
    link = link_of(site, "u0016")
    lab.expect(lambda: job in visit(link).text, "the daemon did not poll")
    before = slurm.requests()
    assert all(job in visit(link).text for _ in range(10))
    after = slurm.requests()
    site.restart(watch={"interval": "1s"})
    assert all(after[name] == before[name] for name in after if name.endswith("_INFO"))


def test_the_manuals_nginx_serves_the_page_and_logs_no_link(site, scratch):
    example = (lab.CHECKOUT / "packaging/nginx.conf").read_text()
    assert example[example.index("# A link is") :] in (lab.CHECKOUT / "docs/web.md").read_text()
    for theirs, ours in {
        "/etc/ssl/certs/hpc.example.edu.pem": site.right,
        "/etc/ssl/private/hpc.example.edu.key": site.right.with_suffix(".key"),
        "/var/log/nginx": scratch,
    }.items():
        example = example.replace(theirs, str(ours))
    folders = "".join(f"{kind}_temp_path {scratch};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    frame = f"daemon off; master_process off; pid {scratch}/pid; events {{}} http {{ access_log {scratch}/all.log;"
    (scratch / "nginx.conf").write_text(f"{frame} {folders}\n{example}\n}}")
    trust = ssl.create_default_context(cafile=site.ca_file)

    def ask(link, form=None):
        try:
            with urllib.request.urlopen(link, form, timeout=60, context=trust) as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as refusal:
            return refusal.code, ""

    site.reload(web={"url": "https://localhost/qbot"})
    with subprocess.Popen(["nginx", "-e", scratch / "error.log", "-c", scratch / "nginx.conf"]) as nginx:
        try:
            lab.expect(lambda: lab.listening(443), "nginx did not start")
            link = link_of(site, "u0017")
            assert link.startswith("https://localhost/qbot/me/")
            assert "The mute is set" in ask(link, b"change=mute&jobs=all")[1]
            assert ask(link, b"x" * 5000)[0] == 413
            site.stop()
            assert ask(link)[0] == 502
        finally:
            nginx.terminate()
    site.configure(web=WEB)
    site.start()
    logs = "".join(log.read_text() for log in scratch.glob("*.log"))
    assert "POST 303" in logs and "GET 502" in logs and link[-20:] not in logs


def test_doctor_follows_the_url(site):
    def findings():
        checks = json.loads(site.attempt("doctor --json", "cho").stdout)["checks"]
        return [json.dumps(check) for check in checks if check["check"] == "web"]

    assert ["leads to this daemon" in finding for finding in findings()] == [True]
    site.reload(web={"url": "http://127.0.0.1:7819"})
    wrong = findings()
    site.reload(web=WEB)
    assert ["does not lead to this daemon" in finding for finding in wrong] == [True]
