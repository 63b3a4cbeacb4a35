"""`qbot fix`: it shows the fixes, asks, runs one as the caller, and says how the job stands."""

import re

import pytest

from diagnosis.actor import why
from diagnosis.terminal import on_terminal
from harness import lab

pytestmark = pytest.mark.xdist_group("fix")


@pytest.fixture(scope="module")
def slurm(host):
    with lab.Cluster(**lab.NO_ACCOUNTING) as cluster:
        cluster.running("-N4 --exclusive")
        yield cluster


def test_yes_runs_the_best_fix(slurm):
    job = slurm.submit("-H -t 3-0")
    text = lab.sh(f"qbot fix {job} --yes", "ana")
    assert slurm.field(job, "%P %l") == "long 3-00:00:00"
    assert "Held" not in slurm.field(job, "%r")
    assert "Partition=long" in text
    assert re.search("wait|turn|queue", text.split("scontrol release")[-1])


def test_pick_runs_another(slurm):
    job = slurm.submit("-t 3-0")
    last = len(why(job, "ana")[0]["fixes"])
    assert "cancel" in lab.sh(f"qbot fix {job} --pick {last} --yes", "ana").lower()
    assert slurm.field(job, "%T") == "CANCELLED"


def test_it_asks_first(slurm):
    job = slurm.submit("-t 3-0")
    for typed in ("n\n", "\n\n", "\x04"):
        _, shown = on_terminal(f"qbot fix {job}", typed=typed)
        assert "Partition=long" in shown
        assert slurm.field(job, "%P %T") == "batch PENDING", repr(typed)
    status, _ = on_terminal(f"qbot fix {job}", typed="1\ny\n")
    assert (status, slurm.field(job, "%P")) == (0, "long")


def test_nothing_changes_without_consent_or_with_a_bad_pick(slurm):
    job = slurm.submit("-t 3-0")
    for options in ("", "--pick 99 --yes", "--pick 0 --yes", "--pick x --yes"):
        done = lab.attempt(f"qbot fix {job} {options}", "ana")
        assert done.returncode in (1, 2), options
        assert done.stderr
    assert slurm.field(job, "%P %T") == "batch PENDING"


def test_yes_alone_never_cancels(slurm):
    job = slurm.submit("-H")
    lab.sh(f"scontrol hold {job}")
    done = lab.attempt(f"qbot fix {job} --yes", "ana")
    assert re.search("staff|support", done.stdout + done.stderr)
    assert slurm.field(job, "%T %r") == "PENDING JobHeldAdmin"


def test_another_users_job_is_left_alone(slurm):
    job = slurm.submit("-t 3-0", "ben")
    done = lab.attempt(f"qbot fix {job} --yes", "ana")
    assert (done.returncode, slurm.field(job, "%P")) == (1, "batch")
    assert job in done.stderr


def test_a_refusal_is_passed_on(slurm, scratch):
    job = slurm.submit("-t 3-0")
    (scratch / "scontrol").write_text("#!/bin/sh\necho 'the site forbids that' >&2\nexit 1\n")
    (scratch / "scontrol").chmod(0o755)
    done = lab.attempt(f"PATH={scratch}:$PATH qbot fix {job} --yes", "ana")
    assert done.returncode == 1
    assert "the site forbids that" in done.stderr


def test_live_dependencies_are_kept(slurm):
    first, second = slurm.submit("-H"), slurm.submit("-N4")
    array = slurm.submit("-a 1-2")
    job = slurm.submit(f"-d afterok:{first}:{second}:{array}")
    lab.sh(f"scancel {first}", "ana")
    lab.expect(lambda: "failed" in slurm.field(job, "%E"), "the dependency did not fail")
    lab.sh(f"qbot fix {job} --pick 1 --yes", "ana")
    assert re.findall(r"\d+", slurm.field(job, "%E")) == [second, array]
