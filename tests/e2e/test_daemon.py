"""`qbot run`: its modes, signals, systemd, trial mode and metrics."""

import json
import pathlib
import re
import socket
import subprocess
import urllib.request

import pytest

from harness import lab
from harness.office import CHANNELS, HOME, Office

HERE = pathlib.Path(__file__).parent
PACKAGING = lab.CHECKOUT / "packaging"
AT_ONCE = {"never_after": "0s"}


def files():
    return {path.name: path.read_bytes() for path in HOME.iterdir() if path.is_file()}


@pytest.mark.office(watch=AT_ONCE)
def test_dry_run_and_once(cheap_cluster, office):
    office.subscribe("ana")
    assert "Nobody would be told" in office.qbot("run --dry-run", "dee"), "it works beside the daemon"
    office.stop()
    job, unasked = cheap_cluster.submit("-t 3-0"), cheap_cluster.submit("-t 3-0", "ben")

    before = files()
    shown = office.qbot("run --once --dry-run", "dee")
    assert "To ana (alert, by email, slack, teams)" in shown
    assert f"scontrol update JobId={job}" in shown
    assert unasked not in shown
    assert (files(), office.received) == (before, [])
    assert "cannot read the store" in office.attempt("run --dry-run", "ben").stderr

    for _ in range(2):
        office.qbot("run --once", "dee")
        assert [len(office.about(job, channel)) for channel in CHANNELS] == [1, 1, 1]
    assert "Nobody would be told" in office.qbot("run --dry-run", "dee")


@pytest.mark.office(started=False)
def test_systemd_reload_and_trial(cheap_cluster, office, scratch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("\0qbot-notify")
        systemd.settimeout(60)
        office.start(NOTIFY_SOCKET="@qbot-notify", WATCHDOG_USEC="2000000")
        assert [systemd.recv(100), systemd.recv(100)] == [b"READY=1", b"WATCHDOG=1"]
    office.subscribe("ana")

    office.reload(watch={"intervall": "1s"})
    assert re.search(r"reload failed.*qbot\.ini.*intervall", office.log())
    (scratch / "broadcast").mkdir()
    (scratch / "broadcast/footer.mustache").write_text("{{#unclosed}}")
    office.reload(watch={"intervall": None}, site={"templates": scratch})
    assert re.search(r"reload failed.*footer\.mustache", office.log())
    office.qbot("broadcast --yes --subject s 'with the old setup'", None)
    for channel in CHANNELS:
        office.await_message("qbot unsubscribe", channel)

    (scratch / "broadcast/footer.mustache").write_text("Yours, {{sender}}")
    office.reload(trial={"to": "cho@example.edu"}, store={"path": HOME / "other.db"})
    office.await_log("[store] path takes effect at the next restart")
    office.qbot("broadcast --yes --subject s 'in the trial'", None)
    job = cheap_cluster.submit("-t 3-0")
    for word in ("Yours, root", job):
        subjects = [mail["Subject"] for _, mail in office.await_messages(3, word, "email", "cho")]
        assert sorted(subject.split("]")[0] for subject in subjects) == [f"[trial: ana by {c}" for c in CHANNELS]
    assert len([kept for kept in office.received if kept.user == "ana"]) == 3


@pytest.mark.slurm(PrivateData="jobs,reservations")
@pytest.mark.office(control={"listen": "127.0.0.1:7817"})
def test_metrics_and_the_private_data_warning(cheap_cluster, office: Office, scratch):
    def metrics():
        with urllib.request.urlopen("http://127.0.0.1:7817/metrics", timeout=60) as answer:
            return answer.read().decode()

    office.subscribe("dee", ["email", "slack"])
    office.fault["slack"] = "down"
    cheap_cluster.submit("-t 3-0 -a 1-30", "dee")
    wanted = [
        'qbot_pending_jobs{verdict="never",cause="partition-time-limit"} 30',
        'qbot_sends_total{channel="email",outcome="delivered"} 1',
        'qbot_outbox_messages{channel="slack",state="queued"} 1',
        'qbot_channel_up{channel="slack"} 0',
        "qbot_slurm_data_hidden 1",
    ]
    lab.until(lambda: set(wanted) <= set(metrics().splitlines()), 60)
    page = metrics()
    assert set(wanted) <= set(page.splitlines())
    assert not re.search(r"\bdee\b", page)
    subprocess.run(["promtool", "check", "metrics"], input=page, text=True, check=True)
    assert office.log().count("PrivateData hides jobs, reservations") == 1

    rules, dashboard = PACKAGING / "prometheus/qbot.rules.yml", PACKAGING / "grafana/qbot.dashboard.json"
    named = set(re.findall(r"qbot_\w+", rules.read_text() + dashboard.read_text()))
    served = set(re.findall(r"^qbot_\w+", page, re.MULTILINE))
    assert named <= served
    assert served <= set(re.findall(r"qbot_\w+", (lab.CHECKOUT / "docs/operating.md").read_text()))

    # promtool reads no dashboards, so the panels' queries are handed to it as rules.
    panels = json.loads(dashboard.read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel["targets"]]
    as_rules = [{"record": f"panel{number}", "expr": query} for number, query in enumerate(queries)]
    (scratch / "panels.yml").write_text(json.dumps({"groups": [{"name": "panels", "rules": as_rules}]}))
    subprocess.run(["promtool", "check", "rules", rules, scratch / "panels.yml"], check=True)
    subprocess.run(["promtool", "test", "rules", HERE / "qbot.rules.test.yml"], check=True)
