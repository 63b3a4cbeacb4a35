"""One user of a shared cluster, whose QOS, accounts and partitions no other user can use."""

import itertools
import json
import threading

from harness import lab

ALL_NODES = ",".join(node.name for node in lab.NODES)
_sacctmgr = threading.Lock()  # slurmdbd can deadlock on accounts that are added at the same time
_numbers = itertools.count(100)


def why(words, user, site=""):
    """The entries of `qbot why --json`. `site` holds lines for the [site] section of qbot.ini."""
    config = lab.ROOT / f"site-{user}.ini"
    if site:
        config.write_text(f"[site]\n{site}\n")
    return json.loads(lab.sh(f"qbot {f'-c {config}' if site else ''} why --json {words}", user))["jobs"]


class Actor:
    def __init__(self, cluster, user, stranger=None):
        self.cluster = cluster
        self.user = user
        self.stranger = stranger and Actor(cluster, stranger)

    def sh(self, command):
        done = lab.attempt(command, self.user)
        assert done.returncode == 0, f"`{command}` fails for the owner: {(done.stderr or done.stdout).strip()}"
        return done.stdout.strip()

    def submit(self, options=""):
        """A job that ends as soon as it starts."""
        return self.cluster.submit(options, self.user, "true")

    def running(self, options=""):
        return self.cluster.running(options, self.user)

    def ended(self, exit_code, options=""):
        return self.cluster.ended(exit_code, options, self.user)

    def await_reason(self, job, reason):
        lab.expect(lambda: reason in self.cluster.field(job, "%r"), f"job {job} did not get {reason}")

    def staff(self, *changes):
        with _sacctmgr:
            self.cluster.account(*changes)

    def qos(self, limits=""):
        name = f"qos{next(_numbers)}"
        self.staff(f"add qos {name} {limits}", f"modify user {self.user} set qos+={name}")
        return name

    def account(self, limits="", parent="phys"):
        name = f"group{next(_numbers)}"
        self.staff(f"add account {name} parent={parent} {limits}", f"add user {self.user} account={name}")
        return name

    def partition(self, terms=""):
        name = f"part{next(_numbers)}"
        nodes = "" if "Nodes=c" in terms or "Nodes=g" in terms else "Nodes=c[1-4]"
        lab.sh(f"scontrol create PartitionName={name} AllowGroups={self.user} DefaultTime=60 {nodes} {terms}")
        return name

    def submit_before(self, options, change):
        """Slurm refuses some jobs at submission, but keeps those whose partition changes later."""
        name = self.partition("State=DOWN")
        lab.sh(f"scontrol update PartitionName={name} Nodes={ALL_NODES}")
        job = self.submit(f"-p {name} {options}")
        lab.sh(f"scontrol update PartitionName={name} {change} && scontrol update PartitionName={name} State=UP")
        return job, name

    def submit_before_staff(self, options, *changes):
        job = self.submit(f"-H {options}")
        self.staff(*changes)
        lab.attempt(f"scontrol release {job}", self.user)
        return job
