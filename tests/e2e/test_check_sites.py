"""`qbot check` on a cluster where sbatch's own test, or a fix for each part alone, would mislead."""

import json
from collections.abc import Iterator

import pytest

from harness import lab

pytestmark = pytest.mark.xdist_group("check-sites")

TOPOLOGY = "SwitchName=s1 Nodes=n[1-2]\nSwitchName=s2 Nodes=n3,solo\nSwitchName=top Switches=s[1-2]\n"


@pytest.fixture(scope="module")
def site(host) -> Iterator[lab.Cluster]:
    nodes = [lab.Node(name, "CPUs=4 RealMemory=8000") for name in ("n1", "n2", "n3", "solo")]
    partitions = [
        "PartitionName=batch Nodes=n[1-3] Default=YES DefaultTime=10 MaxTime=60",
        "PartitionName=solo Nodes=solo DefaultTime=10",
    ]
    settings = {"SelectTypeParameters": "CR_CPU", "TopologyPlugin": "topology/tree", **lab.NO_ACCOUNTING}
    with lab.Cluster(nodes, partitions, files={"topology.conf": TOPOLOGY}, **settings) as cluster:
        yield cluster


def check(options: str) -> dict:
    return json.loads(lab.attempt(f"qbot check --json -o /dev/null {options} --wrap true", "ana").stdout)


@pytest.mark.parametrize("options", ["-N3 --switches=1@0:01", "-c 4 --mem-per-cpu=4000"])
def test_a_job_that_only_the_test_fails_is_accepted(site, options):
    answer = check(options)
    assert (answer["submission"], answer["verdict"] != "never") == ("accepted", True), answer["summary"]
    site.ended(0, options)


def test_two_parts_are_not_sent_to_one_node(site):
    fixes = [" ".join(fix["commands"]) for fix in check("-t 90 : -t 90")["fixes"]]
    assert not [command for command in fixes if command.count("solo") > 1]
    assert any(fixes)
