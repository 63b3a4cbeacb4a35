"""`qbot check`, with the real sbatch as the referee. tests/differential/ tries far more jobs."""

import dataclasses
import json
import re
import shutil
from collections.abc import Iterator

import pytest

from harness import lab

pytestmark = pytest.mark.xdist_group("check")

FOLDER = lab.ROOT / "check"
SITE_RULE = """
if job.comment == "secret" then slurm.log_user("name your grant with --comment") return slurm.ERROR end
if job.name == "route" then job.partition = "long" slurm.log_user("sent to long") end
"""


@pytest.fixture(scope="module")
def site(host) -> Iterator[lab.Cluster]:
    partitions = [*lab.PARTITIONS, "PartitionName=old Nodes=c1 State=DRAIN"]
    settings = {"EnforcePartLimits": "ALL", "MaxArraySize": 11, "submit_rule": SITE_RULE}
    with lab.Cluster(partitions=partitions, **settings) as cluster:
        cluster.qos("short", "MaxWall=30")
        cluster.qos("few", "MaxSubmitJobsPerUser=3")
        cluster.qos("small", "MaxTRESPerJob=cpu=8")
        cluster.account("add account chem", "add qos closed")
        yield cluster


@dataclasses.dataclass
class Case:
    lines: str  # between the script's first line and its command
    fate: str = "refused"
    says: str = ""
    fix: str = ""  # the last command of the first fix
    arguments: str = "job.sh"
    before: str = ""  # shell commands, such as an export
    text: str = ""  # the whole script, where its lines will not do

    def run(self, command: str) -> object:
        shutil.rmtree(FOLDER, ignore_errors=True)
        FOLDER.mkdir()
        (FOLDER / "job.sh").write_text(self.text or f"#!/bin/sh\n{self.lines}\ntrue\n", newline="")
        lab.sh(f"chown -R ana {FOLDER}")
        return lab.attempt(f"cd {FOLDER}; {self.before}{command}", "ana")

    def check(self) -> dict:
        done = self.run(f"qbot check --json {self.arguments}")
        assert (done.returncode, done.stderr) == (3 if self.fate in ("refused", "never") else 0, "")
        return json.loads(done.stdout)


def sbatch(options: str) -> str:
    return f"sbatch {options} job.sh".replace("  ", " ")


CASES = {
    "sound": Case('#SBATCH -J "first try"  # a note\n##SBATCH -t 9-0\n#SBATCH -p gpu -G a100:2 --mem=10GB', "ready"),
    "time": Case("#SBATCH --time=3-0", says='3 days.*line 2 to "#SBATCH --time=2-', fix=sbatch("--partition=long")),
    "never": Case("#SBATCH -q short -t 60", "never", "short.*30 minutes", sbatch("--qos=normal")),
    "memory": Case("#SBATCH --mem=200G", says="memory", fix=sbatch("--partition=bigmem")),
    "memory per CPU": Case("#SBATCH --mem-per-cpu=600G", says="--mem-per-cpu="),
    "partition": Case("#SBATCH -p GPU -G 1", says="Did you mean gpu", fix=sbatch("--partition=gpu")),
    "unknown partition": Case("#SBATCH -p compute -t 5-0", says="batch, long", fix=sbatch("--partition=long")),
    "draining": Case("#SBATCH -p old", says="no new jobs", fix=sbatch("--partition=batch")),
    "one of a list": Case("#SBATCH -p batch,long -t 3-0", says="batch allows", fix=sbatch("--partition=long")),
    "account": Case("#SBATCH -A chem", says="Your account is astro", fix=sbatch("--account=astro")),
    "closed QOS": Case("#SBATCH -q closed", says="not open to you", fix=sbatch("--qos=normal")),
    "feature": Case("#SBATCH -C itnel", says="Did you mean intel", fix=sbatch("--constraint=intel")),
    "GPU model": Case("#SBATCH -p gpu --gres=gpu:v100:2", says="a100, t4", fix=sbatch("--gres=gpu:2")),
    "gres": Case("#SBATCH --gres=gpus:1", says="Did you mean gpu", fix=sbatch("--gres=gpu:1 --partition=gpu")),
    "licences": Case("#SBATCH -L matlab:3", says="has 2", fix=sbatch("--licenses=matlab:2")),
    "reservation": Case("#SBATCH --reservation=course", says="no reservation", fix=sbatch("--reservation=''")),
    "dependency": Case("#SBATCH -d afterok:", says="cannot read the dependency"),
    "array index": Case("#SBATCH -a 9-20%2", says=r"10.*\(11-20\)", fix=sbatch("--array='9-10%2'")),
    "submit limit": Case("#SBATCH -q few -a 1-5", says="5 jobs.*3 jobs.*--array=1-3"),
    "tasks per node": Case("#SBATCH -N1 --ntasks-per-node=48", fix=sbatch("--ntasks-per-node=16 --nodes=3")),
    "too few places": Case(
        "#SBATCH -N2 -n16 --ntasks-per-node=4", says="=4 leaves too little room", fix=sbatch("--ntasks-per-node=8")
    ),
    "GPUs for each task": Case("#SBATCH -p gpu --gpus-per-task=1", says="how many tasks", fix=sbatch("--ntasks=1")),
    "memory for each GPU": Case("#SBATCH -p gpu --gres=gpu:2 --mem-per-gpu=600G", says="only .* memory for each GPU"),
    "CPUs for each GPU": Case("#SBATCH -p gpu --gres=gpu:2 --cpus-per-gpu=64", says="only .* CPUs for each GPU"),
    "too few nodes for the tasks": Case("#SBATCH -N1 -n40 --ntasks-per-node=16", fix=sbatch("--nodes=3")),
    "more GPUs than named nodes have": Case("#SBATCH -p gpu -w g1 -G 6", "ready"),
    "comma after gres": Case("#SBATCH -p gpu --gres=gpu:1,", says="cannot read", fix=sbatch("--gres=gpu:1")),
    "more nodes than named": Case("#SBATCH -w c1 -N 2", "ready"),
    "more tasks than named nodes hold": Case("#SBATCH -w c1 -n 20", "ready"),
    "line added above": Case("", text="#SBATCH -t 3-0\ntrue\n", says='change line 2 to "#SBATCH --time'),
    "line deleted above": Case("", text="\n#!/bin/sh\n#SBATCH -t 3-0\ntrue\n", says='change line 2 to "#SBATCH --time'),
    "CPUs for tasks": Case("#SBATCH -c 40", says="--ntasks=40 --cpus-per-task=1"),
    "exclusive": Case("#SBATCH -q small\n#SBATCH --exclusive", "never", "sed -i -e 3d job.sh"),
    "heterogeneous": Case("#SBATCH -n 1\n#SBATCH hetjob\n#SBATCH --mem=200G", says="part 2.*bigmem"),
    "parts on the command line": Case("", arguments="-n1 : -G1 job.sh", fix="sbatch -n1 : -G1 --partition=gpu job.sh"),
    "arguments": Case(
        'echo "$@"', arguments="-Q -c 2 -pGPU job.sh 'a b' -c", fix="sbatch -Q -c 2 --partition=gpu job.sh 'a b' -c"
    ),
    "wrap": Case("", arguments="-t 3-0 --wrap 'true\ntrue'", says="--partition=long"),
    "redirected": Case("#SBATCH -t 3-0", arguments="<job.sh", fix=f"sbatch --partition=long < {FOLDER}/job.sh"),
    "piped": Case("#SBATCH -t 3-0", arguments="", before="cat job.sh | ", says=r"printf .* \| sbatch --partition=long"),
    "environment": Case("#SBATCH -p batch", before="export SBATCH_PARTITION=nope; ", says="unset SBATCH_PARTITION"),
    "site refuses": Case("#SBATCH --comment=secret", says='"name your grant with --comment"'),
    "site routes": Case("#SBATCH -J route -t 3-0", "ready", "partition long.*sent to long"),
    "held": Case("#SBATCH --hold", "scheduled", "--hold"),
    "later": Case("#SBATCH --begin=now+2hours", "scheduled", "--begin"),
    "Windows": Case("", text="\ufeff#!/bin/sh\r\n#SBATCH -t 3-0\r\ntrue\r\n", says="Windows.*3 days"),
    "no interpreter": Case("", text="#SBATCH -n 2\ntrue\n", says="#!/bin/bash", fix="sbatch job.sh"),
    "pasted": Case("#SBATCH \u2013time=2h\n#SBATCH -J\u00a0\u201ca b\u201d", says="dash.*2:00:00.*curly"),
    "slips": Case("#SBATCH --mem = 8G\n#SBATCH --cpus_per_task=2\n#SBATCH --workdir=/tmp", says="--chdir"),
    "two memories": Case("#SBATCH --mem=8G\n#SBATCH --mem-per-cpu=1G", says="both --mem and", fix="sbatch job.sh"),
    "bad value": Case("#SBATCH --mail-type=sometimes", says="line 2.*Invalid --mail-type"),
    "log folder": Case("#SBATCH -t 3-0 -o logs/%j.out", says="--partition=long"),
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_sbatch_agrees_and_each_fix_runs(site, case):
    if case.lines.endswith(",") and lab.slurm_release() >= (24, 11):
        pytest.skip("this Slurm ignores a comma at the end of --gres")
    before = site.requests()
    answer = case.check()
    after = site.requests()
    commands = [fix["commands"] for fix in answer["fixes"] if fix["commands"]]
    texts = [item["text"] for key in ("findings", "warnings", "fixes") for item in answer[key]]
    assert ("refused" if answer["submission"] == "refused" else answer["verdict"]) == case.fate
    assert re.search(case.says, " ".join([answer["summary"], *texts, *(" ".join(each) for each in commands)]))
    assert not case.fix or commands[0][-1] == case.fix
    assert answer["forecast"] is None
    assert after.get("REQUEST_SUBMIT_BATCH_JOB") == before.get("REQUEST_SUBMIT_BATCH_JOB")
    tests = after.get("REQUEST_JOB_WILL_RUN", 0) - before.get("REQUEST_JOB_WILL_RUN", 0)
    assert tests <= 1 + ("hetjob" in case.lines or " : " in case.arguments)

    real = case.run(f"sbatch {case.arguments}")
    assert bool(real.returncode) == (case.fate == "refused"), real.stderr
    lab.sh("scancel --me", "ana")
    for command in commands:
        lab.expect(lambda: not lab.sh("squeue -h -u ana"), "the earlier jobs did not end")
        done = case.run(" && ".join(command).replace("sbatch -Q", "sbatch"))
        assert done.returncode == 0, (command, done.stderr)
        job = done.stdout.split()[-1]
        lab.expect(lambda job=job: site.started(job), f"the job of {command} did not start")


WARNINGS = {
    "set -e\n#SBATCH --mem=200G": (3, "late-directive"),
    "#SBATCH -o $HOME/out": (2, "shell-variable"),
    "#SBATCH -o /dev/null/x": (2, "log-folder"),
    "#SBATCH -n 1\n#SBATCH -D /nowhere": (3, "working-folder"),
    "#SBATCH -a 1-4\n#SBATCH -o out": (3, "shared-log"),
    "#SBATCH -N 2\n#SBATCH -n 1": (2, "fewer-tasks-than-nodes"),
    "#SBATCH -d afterany:12": (2, "unknown-parent"),
    "#SBATCH -output=x": (2, "wrong-dashes"),
}


@pytest.mark.parametrize("lines", WARNINGS)
def test_what_slurm_accepts_is_warned_of_by_line(site, lines):
    answer = Case(lines, "ready").check()
    assert [(warning["line"], warning["kind"]) for warning in answer["warnings"]] == [WARNINGS[lines]]


def test_the_terminal_shows_the_cause_the_fix_and_the_warning(site):
    done = Case("#SBATCH -p GPU -G 1\ntrue\n#SBATCH -t 5").run("qbot check job.sh")
    assert done.stdout == (
        "sbatch would refuse job.sh: there is no partition GPU\n"
        "  Line 2 asks for partition GPU, which this cluster does not have. Did you mean gpu?\n\n"
        '  1. Use --partition=gpu. To keep that, change line 2 to "#SBATCH --partition=gpu -G 1".\n'
        "       sbatch --partition=gpu job.sh\n\n"
        "Warning: Slurm ignores line 4, because it comes after the first command, on line 3."
        " Move every #SBATCH line above that.\n"
    )


def test_a_fix_names_every_line_that_would_keep_it(site):
    text = Case("#SBATCH -c 64").check()["fixes"][-1]["text"]
    assert text.endswith('change line 2 to "#SBATCH --cpus-per-task=1", and add the line "#SBATCH --ntasks=64".')


def test_no_fix_adds_tasks_to_take_away_their_cpus(site):
    fixes = Case("#SBATCH -N2 --ntasks-per-node=16 -c 2").check()["fixes"]
    assert fixes
    assert not [fix for fix in fixes if "48 tasks" in fix["text"]]


def test_a_drained_node_and_a_full_cluster_are_no_refusal(site):
    lab.expect(lambda: not lab.sh("squeue -h"), "the earlier jobs did not end")
    lab.sh("scontrol update NodeName=m1 State=DRAIN Reason=fan")
    blocker = site.running("-N3 --exclusive -t 60")
    try:
        assert "m1" in Case("#SBATCH -p bigmem --mem=200G", "blocked").check()["findings"][0]["text"]
        assert Case("#SBATCH -N 4", "waiting").check()["estimated_start"]
        site.submit("-N 4", "cho")
        assert Case("#SBATCH -t 5", "ready").check()["verdict"] == "ready"
        answer = Case("#SBATCH -t 2-0", "waiting").check()
        assert "1 job waits" in answer["summary"]
        assert "waited 0 seconds" not in json.dumps(answer)
        assert Case(f"#SBATCH -d afterok:{blocker}", "scheduled").check()["verdict"] == "scheduled"
    finally:
        lab.sh(f"scancel -u cho; scancel {blocker}; scontrol update NodeName=m1 State=RESUME")


@pytest.mark.parametrize(
    ("command", "status", "complaint"),
    [
        ("qbot check absent.sh", 1, "cannot read the script absent.sh: No such file"),
        ("qbot check .", 1, "Is a directory"),
        ("qbot check /dev/zero", 1, "larger than 16 MB"),
        ("qbot check --gres=help job.sh", 2, "only prints help"),
        ("qbot -c absent.ini check job.sh", 78, "absent.ini"),
        (f"PATH=/nowhere {lab.QBOT} check job.sh", 1, "sbatch"),
    ],
)
def test_errors_keep_their_statuses(site, command, status, complaint):
    done = Case("").run(command)
    assert (done.returncode, done.stdout) == (status, "")
    assert complaint in done.stderr
