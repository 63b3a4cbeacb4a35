"""packaging/cli_filter.lua in the real sbatch. tests/bench/submission.py measures what it costs."""

import os
import pathlib
import re
import shutil
from collections.abc import Iterator

import pytest

from harness import lab

pytestmark = pytest.mark.xdist_group("cli_filter")

HOPELESS = "-o /dev/null -t 3-0 --wrap true"


@pytest.fixture(scope="module")
def site(host) -> Iterator[lab.Cluster]:
    script = (lab.CHECKOUT / "packaging/cli_filter.lua").read_text()
    # A loaded test machine, or a sanitizer, is slower than a login node.
    files = {"cli_filter.lua": script.replace("PATIENCE = 0.8", 'PATIENCE = os.getenv("PATIENCE") or 60')}
    with lab.Cluster(**lab.NO_ACCOUNTING, CliFilterPlugins="lua", files=files) as cluster:
        yield cluster


@pytest.fixture
def run(site, scratch):
    """Runs a command as someone for whom the filter has not yet looked at a job. qbot may be a stand-in."""

    def as_ana(command, qbot=None):
        if qbot is not None:
            (scratch / "qbot").write_text(f"#!/bin/sh\necho >>{scratch}/calls\n{qbot}\n")
            (scratch / "qbot").chmod(0o755)
        return lab.attempt(f"export XDG_RUNTIME_DIR={scratch} PATH={scratch}:$PATH; {command}", "ana")

    return as_ana


def submitted(done):
    assert done.returncode == 0
    return re.fullmatch(r"(?:Submitted batch job )?(\d+)\n", done.stdout).group(1)


def test_a_job_that_can_never_run_is_told_of_on_standard_error(site, run):
    done = run(f"sbatch --parsable {HOPELESS}")
    job = submitted(done)
    headline, _, command = done.stderr.splitlines()
    assert headline == f'qbot: Job {job} "wrap" will never start: it asks for more time than batch allows.'
    assert site.field(job, "%P %l") == "batch 3-00:00:00"
    lab.sh(command, "ana")
    lab.expect(lambda: site.started(job), "the fix did not start the job")


@pytest.mark.parametrize("options", ["", "--hold", "--begin=tomorrow", "-n1 : -n1", "--array=1-2"])
def test_a_sound_job_hears_nothing(run, options):
    done = run(f"sbatch -o /dev/null {options} --wrap true")
    assert submitted(done)
    assert done.stderr == ""


@pytest.mark.parametrize("qbot", ["echo oops; echo oops >&2; exit 1", "kill -SEGV $$", "echo oops; exit 3", "yes"])
def test_a_broken_qbot_is_silent(run, qbot):
    done = run(f"sbatch {HOPELESS}", qbot)
    assert submitted(done)
    assert done.stderr == ""


def test_a_missing_qbot_is_silent(run):
    done = run(f"PATH=/nowhere $(command -v sbatch) {HOPELESS}")
    assert submitted(done)
    assert done.stderr == ""


def test_a_hanging_qbot_is_stopped_and_soon_left_alone(run, scratch):
    done = run(f"for n in 1 2 3 4 5 6; do PATIENCE=0.5 sbatch -c $n {HOPELESS}; done", "trap '' TERM; sleep 1000")
    assert (done.stdout.count("Submitted"), done.stderr) == (6, "")
    assert len((scratch / "calls").read_text()) <= 4
    lab.expect(lambda: "sleep 1000" not in lab.sh("ps -u ana -o args= || true"), "the stand-in was left running")


def test_a_loop_is_looked_at_only_at_first_and_hides_no_other_job(run, scratch):
    run("for n in $(seq 30); do sbatch -H -J run$n --wrap true; done", "exit 0")
    assert len((scratch / "calls").read_text()) == 5
    (scratch / "qbot").unlink()
    assert "will never start" in run(f"sbatch {HOPELESS}").stderr


def test_other_commands_are_left_alone(run, scratch):
    assert run("srun true && salloc true && sbatch --test-only --wrap true", "exit 0").returncode == 0
    assert not (scratch / "calls").exists()


OWN_FILTER = """
function slurm_cli_setup_defaults(options) options["comment"] = "own" return slurm.SUCCESS end
function slurm_cli_pre_submit(options) options["job-name"] = "renamed" return slurm.SUCCESS end
function slurm_cli_post_submit() io.stderr:write("own words\\n") return slurm.SUCCESS end
"""


def test_the_manuals_way_keeps_a_sites_own_filter(site, run, scratch):
    installed = pathlib.Path(os.environ["SLURM_CONF"]).with_name("cli_filter.lua")
    ours = shutil.copy(installed, scratch)
    chain = re.search(r"```lua\n(.*?)```", (lab.CHECKOUT / "docs/cli-filter.md").read_text(), re.S).group(1)
    installed.write_text(OWN_FILTER + chain.replace("/usr/share/qbot/cli_filter.lua", ours))
    try:
        done = run(f"sbatch {HOPELESS}")
    finally:
        shutil.copy(ours, installed)
    assert site.field(submitted(done), "%j %k") == "renamed own"
    assert "will never start" in done.stderr
    assert done.stderr.endswith("own words\n")
