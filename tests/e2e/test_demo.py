"""scripts/demo, run as a newcomer would, but on the program under test."""

import os
import pathlib
import shutil
import signal
import subprocess
import tempfile
import urllib.request

import pytest

from harness import lab
from harness.page import LINK


@pytest.fixture
def demo(host, request):
    """The demo mounts over /run, so its folder and the sanitizers' suppressions must lie elsewhere."""
    with tempfile.TemporaryDirectory() as folder:
        environment = {"QBOT": "build/qbot"} | os.environ
        for suppressions in lab.QBOT.parent.glob("*SAN_OPTIONS"):
            copy = shutil.copy(suppressions, folder)
            environment[suppressions.name] = environment[suppressions.name].replace(str(suppressions), copy)
        command = [lab.CHECKOUT / "scripts/demo", *getattr(request, "param", []), folder]
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, env=environment
        ) as process:
            yield process, pathlib.Path(folder)
            process.terminate()


def controllers():
    return lab.attempt("pgrep -x slurmctld").stdout.split()


def test_the_demo_tells_of_three_causes_and_its_fix_starts_a_job(demo):
    process, folder = demo
    output, _ = process.communicate(timeout=300)
    assert process.returncode == 0, output
    assert output.count("│ Subject: [lab] ") == 4
    assert "a command was not found" in output
    assert "ana$ scontrol update JobId=4701 " in output
    assert "Job 4701 is running." in output
    assert "sbatch --partition=long train.sh" in output
    pages = list(folder.glob("*.html"))
    assert len(pages) == 4
    assert all(str(page) in output and "scontrol" in page.read_text() for page in pages)


@pytest.mark.parametrize("demo", [["--stay"]], indirect=True)
def test_it_stays_for_a_browser_outside_and_ctrl_c_leaves_nothing_running(demo):
    process, _ = demo
    before = set(controllers())
    ours = lab.expect(lambda: set(controllers()) - before, "the demo started no slurmctld")
    link = next(line for line in process.stdout if LINK.fullmatch(line.strip())).strip()
    with urllib.request.urlopen(link, timeout=60) as reply:
        assert "scontrol release" in reply.read().decode()
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 128 + signal.SIGINT
    lab.expect(lambda: not ours & set(controllers()), "slurmctld outlived the demo")
