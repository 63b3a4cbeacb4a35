"""Random kills, restarts and outages. QBOT_CHAOS_FAULTS is how many, and QBOT_CHAOS_SEED which."""

import collections
import contextlib
import math
import os
import random
import re
import shutil
import sqlite3
import time

import pytest

from harness import lab, mail_server
from harness.office import HOME
from harness.page import LINK, WEB, visit
from harness.post import MATTERMOST, PROGRAM
from harness.services import ALL_CHANNELS

FAULTS = int(os.environ.get("QBOT_CHAOS_FAULTS", "25"))
SEED = int(os.environ.get("QBOT_CHAOS_SEED", "1"))
READERS = [("ana", "email"), ("ana", "slack"), ("ben", "email"), ("ben", "mattermost"), ("ben", "command")]
TOKEN = re.compile(r"token\d+x")
STARTED = "has started"


def tokens(text):
    """Word of a watched job's start is a message apart from that of its end."""
    return {f"{token} {STARTED}" if STARTED in text else token for token in TOKEN.findall(text)}


class Run:
    """Each broadcast and each job bears a token of its own. A message is (user, channel, token)."""

    def __init__(self, cluster, office, scratch):
        self.cluster, self.office, self.scratch = cluster, office, scratch
        self.random = random.Random(SEED)
        self.crowd = iter(lab.CROWD)
        self.owed = set()
        self.stuck = {}  # job → message
        self.watched = {}  # job → the message about its end
        self.muted = set()  # users, from their pages
        self.cancelled = {}  # message → when
        self.cut_off = collections.Counter()  # how often a message was in mid-send when the daemon ended
        self.faults = collections.Counter()

    def give_work(self, token):
        kind = self.random.random()
        if kind < 0.3:
            self.office.qbot(f"broadcast --yes --to partition:long --subject {token} text", None)
            self.owed |= {(user, channel, token) for user, channel in READERS}
        elif kind < 0.85 and (user := next(self.crowd, None)):
            channel = self.random.choice(ALL_CHANNELS)
            self.office.subscribe(user, [channel])
            if kind < 0.65:
                self.stuck[self.cluster.submit(f"-t 3-0 -J {token}", user)] = (user, channel, token)
            else:
                self.watch_a_job(user, channel, token)
        elif user := next(self.crowd, None):
            self.mute_on_the_page(user)

    def watch_a_job(self, user, channel, token):
        job = self.cluster.submit(f"--begin now+1hour -J {token}", user, f"sleep {self.random.randrange(4)}")
        self.office.qbot(f"watch {job}", user)
        lab.sh(f"scontrol update JobId={job} StartTime=now")
        self.watched[job] = (user, channel, token)
        self.owed.add((user, channel, token))

    def mute_on_the_page(self, user):
        assert visit(self.office.json("status", user)["link"], "change=mute&jobs=all").status == 303
        self.muted.add(user)

    def query(self, sql):
        """Reads a copy of the store, so that it is the daemon that has to recover the files."""
        for path in [*self.scratch.iterdir()]:
            path.unlink()
        for path in HOME.glob("qbot.db*"):
            shutil.copy(path, self.scratch)
        with contextlib.closing(sqlite3.connect(self.scratch / "qbot.db")) as store:
            return store.execute(sql).fetchall()

    def note_what_was_cut_off(self):
        rows = self.query(
            "SELECT user, channel, body FROM delivery d JOIN letter l ON l.id = letter"
            " JOIN message m ON m.id = message WHERE state = 'sending'"
        )
        self.cut_off.update((user, channel, token) for user, channel, text in rows for token in tokens(text))

    def cancel_a_recent_job(self):
        if self.stuck and self.random.random() < 0.4:
            job = self.random.choice(list(self.stuck)[-5:])
            lab.sh(f"scancel {job}")
            self.cancelled[self.stuck.pop(job)] = time.monotonic()

    def cause_fault(self):
        fault = self.random.choice(["kill", "kill", "restart", "outage"])
        self.faults[fault] += 1
        if fault == "outage":
            self.office.fault.update(dict.fromkeys(ALL_CHANNELS))
            self.office.fault[self.random.choice(ALL_CHANNELS)] = self.random.choice(["busy", "down", "rubbish"])
            return
        self.office.crash() if fault == "kill" else self.office.stop()
        self.note_what_was_cut_off()
        self.cancel_a_recent_job()
        self.office.start()

    def arrivals(self):
        found = collections.defaultdict(list)
        for kept in list(self.office.received):
            for token in tokens(kept.text):
                found[kept.user, kept.channel, token].append(kept.time)
        return found

    def lost(self):
        return (self.owed | set(self.stuck.values())) - set(self.arrivals())

    def drain(self):
        self.office.fault.update(dict.fromkeys(ALL_CHANNELS))
        lab.until(lambda: self.office.qbot("outbox retry all", None) and not self.lost(), 60 + FAULTS / 2, step=1)
        lab.expect(lambda: not self.office.json("outbox", None)["messages"], "the outbox did not empty")

    def check_the_page_and_the_history(self):
        links = {kept.user: link for kept in self.office.received for link in LINK.findall(kept.text)}
        assert {visit(link).status for link in list(links.values())[:20]} == {200}
        assert all(self.office.json("status", user)["mutes"] for user in self.muted)
        self.office.stop()
        recorded = self.query("SELECT job FROM past_job WHERE started ORDER BY job")
        assert [str(job) for (job,) in recorded] == list(self.watched)


@pytest.fixture(autouse=True)
def _a_mail_that_is_kept_is_acknowledged(monkeypatch):
    """An outage that began just between the two would repeat the mail, and no sender could help it."""
    push = mail_server.Connection.push

    async def spare_the_acknowledgement(connection, status):
        await (mail_server.SMTP.push if status == "250 2.0.0 queued" else push)(connection, status)

    monkeypatch.setattr(mail_server.Connection, "push", spare_the_acknowledgement)


def test_nothing_is_lost_stale_or_needlessly_repeated(cheap_cluster, make_office, scratch):
    office = make_office(watch={"never_after": "0s"}, mattermost=MATTERMOST, command=PROGRAM, web=WEB)
    # A daemon that starts every second has forgotten its look-ups, which Slack would answer with a wait.
    office.slack.per_minute.clear()
    run = Run(cheap_cluster, office, scratch)
    for user, channel in READERS:
        office.subscribe(user, [channel])
        cheap_cluster.submit("-p long --begin now+30days", user)
    ready = "broadcast --dry-run --to partition:long --subject s text"
    lab.expect(lambda: office.attempt(ready, None).stdout.count("reaches 2 people"), "the readers were not seen")

    for step in range(FAULTS):
        run.give_work(f"token{step}x")
        time.sleep(run.random.choice([0, 0.01, 0.05, 0.2]) * run.random.random())
        run.cause_fault()
    run.drain()

    arrivals = run.arrivals()
    repeats = {message: len(times) - 1 for message, times in arrivals.items() if len(times) > 1}
    # A server may finish with what a killed daemon had already handed over.
    stale = [
        message
        for message, when in run.cancelled.items()
        if sum(arrived > when for arrived in arrivals.get(message, [])) > min(run.cut_off[message], 1)
    ]
    for user, channel, token in run.watched.values():
        start = (user, channel, f"{token} {STARTED}")
        ended = min(arrivals.get((user, channel, token), [math.inf]))
        stale += [start] * (sum(arrived > ended for arrived in arrivals.get(start, [])) > run.cut_off[start])
    print(
        f"seed {SEED}, {dict(run.faults)}: {len(arrivals)} messages arrived, {len(run.lost())} lost;"
        f" {len(run.watched)} jobs watched, {len(run.muted)} mutes on the page;"
        f" {len(run.cancelled)} jobs cancelled, {len(set(run.cancelled) - set(arrivals))} before they were told,"
        f" {len(stale)} stale; {run.cut_off.total()} sends cut off, {sum(repeats.values())} repeats"
    )
    assert not run.lost()
    assert not stale
    assert not {message: count for message, count in repeats.items() if count > run.cut_off[message]}
    run.check_the_page_and_the_history()
