"""The lab itself: a fault here would make every other test lie."""

import os

from harness import lab


def test_the_host_is_private(host):
    assert os.getpid() < 100
    assert lab.sh("ip -brief link | grep -v DOWN | cut -d' ' -f1") == "lo"
    assert "(61001)" in lab.sh("munge -n | unmunge", "ana")


def test_jobs_run_until_they_are_let_go(cheap_cluster):
    job = cheap_cluster.running("-p gpu --gres gpu:a100:1", "ana")
    assert cheap_cluster.field(job, "%T %N %u") == "RUNNING g1 ana"
    cheap_cluster.let_jobs_finish()
    assert lab.until(lambda: cheap_cluster.field(job, "%T") == "COMPLETED", 60)


def test_limits_reach_the_controller(cluster):
    for n in range(5):
        cluster.qos(f"brief{n}", "MaxWall=1:00:00")
        job = cluster.submit(f"-q brief{n} -t 2:00:00")
    assert lab.until(lambda: cluster.field(job, "%r") == "QOSMaxWallDurationPerJobLimit", 60)
