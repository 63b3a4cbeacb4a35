"""Fixtures for the end-to-end tests. Run them as root: /usr/bin/python3 -m pytest -n 4

Each pytest worker has network, mount and PID namespaces of its own, so fixed ports and paths under
lab.ROOT are free to use. Its tests run one after another and share lab.ROOT; use `scratch` for files.

    from harness import lab

    @pytest.mark.slurm(PrivateData="jobs")
    @pytest.mark.office(watch={"never_after": "0s"})
    def test_it(cheap_cluster, office):
        job = cheap_cluster.submit("-t 3-0", "ana")
        assert job in lab.sh("qbot why", "ana")

The program under test is $QBOT (default build/qbot). In the lab it is lab.QBOT, and `qbot` on the PATH.
A sanitizer's report from any qbot fails the test that was running.

To share one cluster among a module's tests, give them pytest.mark.xdist_group and a module fixture that
asks for `host` and yields from `with lab.Cluster()`. They must then not use the cluster fixtures below.
"""

import contextlib
import os
import pathlib
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator

import pytest

from harness import host as private_host
from harness import lab


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    if config.option.collectonly or config.option.help or private_host.isolated():
        return
    if os.geteuid() != 0:
        raise pytest.UsageError("the end-to-end tests make namespaces and users of their own: run them as root")
    if not config.getoption("numprocesses", None):
        config.pluginmanager.getplugin("capturemanager").stop_global_capturing()
        lab.isolate()


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes(specs: list) -> None:
    for spec in specs:
        spec.python = shlex.join([*private_host.ENTER, sys.executable])


def marked(request: pytest.FixtureRequest, name: str) -> dict:
    """The keyword arguments of the test's marks, laid over those of its module."""
    marks = reversed(list(request.node.iter_markers(name)))
    return {key: value for mark in marks for key, value in mark.kwargs.items()}


@pytest.fixture(scope="session")
def host() -> None:
    """The users ana, ben, cho, dee and u0000 to u1999, and munged. No Slurm."""
    lab.prepare_host()


@pytest.fixture(autouse=True)
def _no_sanitizer_reports() -> Iterator[None]:
    yield
    if reports := private_host.take_sanitizer_reports():
        pytest.fail(reports, pytrace=False)


@pytest.fixture
def scratch(host: None) -> Iterator[pathlib.Path]:
    """An empty folder in which every user of the lab may write."""
    folder = pathlib.Path(tempfile.mkdtemp(dir=lab.ROOT))
    folder.chmod(0o1777)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def cheap_cluster(host: None, request: pytest.FixtureRequest) -> Iterator[lab.Cluster]:
    """Slurm with no accounting: no QOS, accounts or fair share. Prefer it."""
    with lab.Cluster(**lab.NO_ACCOUNTING | marked(request, "slurm")) as running:
        yield running


@pytest.fixture
def cluster(host: None, request: pytest.FixtureRequest) -> Iterator[lab.Cluster]:
    """Slurm with slurmdbd and MariaDB."""
    with lab.Cluster(**marked(request, "slurm")) as running:
        yield running


@pytest.fixture
def make_office(host: None, request: pytest.FixtureRequest) -> Iterator[Callable]:
    """For a test that must prepare something first: make_office(**sections) starts an Office."""
    from harness.office import Office  # noqa: PLC0415 - tests without an office need none of its packages

    for name in {"cluster", "cheap_cluster"} & set(request.fixturenames):
        request.getfixturevalue(name)  # so that it starts before the office and stops after it
    with contextlib.ExitStack() as stack:
        yield lambda **sections: stack.enter_context(contextlib.closing(Office(**sections)))


@pytest.fixture
def office(request: pytest.FixtureRequest) -> object:
    """A running daemon with its mail server, Slack and Teams, on `cluster` if the test uses that, or else
    on `cheap_cluster`."""
    request.getfixturevalue("cluster" if "cluster" in request.fixturenames else "cheap_cluster")
    return request.getfixturevalue("make_office")(**marked(request, "office"))


@pytest.fixture
def driver(host: None) -> Iterator[object]:
    """The mail server, Slack and Teams, and the notifiers with no daemon around them."""
    from harness.notifier_driver import NotifierDriver

    with contextlib.closing(NotifierDriver()) as running:
        yield running
