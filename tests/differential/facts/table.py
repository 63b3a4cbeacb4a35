"""For each cause and each of its facts, the check: what that fact must be, going by Slurm's own tools.

A check is given a Case and returns the right value. It may return a set of right values, or Between or Holds from
case.py. A quantity is compared by its bare number, and a flag that is set must be true. A fact that has no row here
fails the test.
"""

import json
import re

from differential import dump
from differential.facts import dependencies as parents
from differential.facts import limits, nodes, queue, sites
from differential.facts.case import Between, BothWays, Case, Check, Holds
from differential.facts.request import cpus_of, gives_whole_nodes, in_service, request_of
from harness import lab


def flags(names: str, check: object) -> dict[str, Check]:
    """Rows for several flags of one kind: check is given the case and the flag's name."""
    return {name: lambda c, name=name: check(c, name) for name in names.split()}


def slurm_reason(c: Case) -> set[str]:
    """Some sentences stand for one of several reasons, and stay when the job is held."""
    held = {"JobHeldUser", "JobHeldAdmin"} if c.job["Priority"] == "0" else set()
    return {c.reason} | ({"PartitionConfig", "AccountNotAllowed", "QOSNotAllowed", *held} if "_" in c.reason else set())


def explanation(c: Case, member: str) -> str:
    return json.loads(lab.sh(f"qbot why --json {c.facts['reason']}"))[member]


def is_barred(c: Case, kind: str, name: str) -> bool:
    allow, deny = c.partition.get(f"Allow{kind}"), c.partition.get(f"Deny{kind}", "")
    return name not in allow.split(",") if allow else name in deny.split(",")


def access_list(c: Case) -> str:
    keys = {"by_account": "AllowAccounts", "by_qos": "AllowQos", "by_group": "AllowGroups", "by_host": "AllocNodes"}
    return next(c.partition[key] for flag, key in keys.items() if flag in c.facts)


def memory_over_cap(c: Case) -> Between:
    request = request_of(c)
    sizes = [int(node["RealMemory"]) for node in c.nodes]
    if request.node_memory or request.all_memory:
        return Between.around([request.node_memory] if request.node_memory else sizes)
    most = max(request.cpus, *(cpus_of(node) * request.whole_nodes for node in c.nodes))
    return Between(request.task_cpus, most).times(request.cpu_memory or int(c.dump.config["DefMemPerCPU"]))


def licence(c: Case, key: str) -> int:
    return int(c.dump.licences[c.facts["licence"]][key])


def licences_in(text: str) -> dict[str, int]:
    return {name: int(count or 1) for name, count in re.findall(r"([^,|:]+)(?::(\d+))?", text)}


def licences_reserved(c: Case) -> dict[str, int]:
    held = {name: licences_in(one.get("Licenses", "")) for name, one in c.dump.reservations.items()}
    return {name: counts[c.facts["licence"]] for name, counts in held.items() if c.facts["licence"] in counts}


def repeats_own_facts(c: Case) -> Holds:
    """For a clause made of other facts: it has no number or name with a digit that they do not have."""
    others = " ".join(str(value) for name, value in c.finding["facts"].items() if name != "because")
    return Holds(all(word in others for word in re.findall(r"\w*\d\w*", c.facts["because"])), others)


def in_doubt(c: Case) -> bool:
    return any(finding["cause"] in DOUBTS for finding in c.answer["findings"])


def is_private(c: Case, *kinds: str) -> bool:
    return any(kind in c.dump.config["PrivateData"] for kind in kinds)


COMMON: dict[str, Check] = {
    "slurm_reason": slurm_reason,
    "has_forecast": lambda c: c.answer["forecast"] is not None,
    "all_is_well": lambda c: c.answer["verdict"] == "scheduled",
    "other_job": lambda c: Holds(
        c.job.user == parents.owner(c, c.answer["job"])
        and c.job.family in {name.split("_")[0].split("+")[0] for name in parents.ancestors(c, c.answer["job"])},
        parents.ancestors(c, c.answer["job"]),
    ),
    "part": lambda c: Holds(c.job.family == c.answer["job"] and c.facts["part"].startswith(c.job.family), c.job.label),
}
PARTITION = {"partition": lambda c: c.partition_name}
ACCOUNT = {"account": lambda c: c.job["Account"]}
QOS = {"qos": lambda c: c.job["QOS"]}
OWN_RESERVATION = {"reservation": lambda c: c.job["Reservation"]}
BEGINS = {
    "begins": lambda c: c.job.number("EligibleTime"),
    "until": lambda c: Between(c.job.number("EligibleTime") - c.now.most, c.job.number("EligibleTime") - c.now.least),
}
LICENCE = {
    "licence": lambda c: set(licences_in(c.job["Licenses"])),
    "asked": lambda c: licences_in(c.job["Licenses"])[c.facts["licence"]],
    "total": lambda c: licence(c, "Total"),
}
RESERVED = {
    "reservation": nodes.in_the_way,
    "nodes": lambda c: nodes.reservation(c)["Nodes"],
    "begins": lambda c: nodes.reservation_time(c, "StartTime"),
    "ends": lambda c: nodes.reservation_time(c, "EndTime"),
    "begun": BothWays(lambda c: int(nodes.reservation(c)["StartTime"]) <= c.now.least),
    "asked": limits.shown_times,
    "fitting": nodes.fits_before,
}
ROUNDING = {
    "threads": lambda c: {int(node["ThreadsPerCore"]) for node in c.nodes} - {1},
    "one_thread": lambda c: request_of(c).one_thread or "ONE_TASK_PER_CORE" in request_of(c).select_type,
    "socket_cpus": lambda c: {request_of(c).unit(node) for node in c.nodes if "SOCKET" in request_of(c).select_type},
    "tasks_per_gpu": lambda c: c.job.number("NtasksPerTRES"),
    "tasks": sites.tasks,
    "cpus_per_gpu": lambda c: dump.devices(c.job["CpusPerTres"])["gpu"],
    "memory_per_gpu": lambda c: dump.devices(c.job["MemPerTres"])["gpu"],
    "default_cpus_per_gpu": lambda c: dump.tres(c.partition["JobDefaults"])["DefCpuPerGPU"],
    "default_memory_per_gpu": lambda c: dump.tres(c.partition["JobDefaults"])["DefMemPerGPU"],
}
REQUIREMENTS = {
    **ROUNDING,
    "cpu_cap": lambda c: int(c.partition["MaxCPUsPerNode"]),
    "on_one_gpu": lambda c: {"shard": "shards", "mps": "MPS units"}[nodes.device_named(c)],
    "beside_gpus": sites.binds,
    **PARTITION,
    **OWN_RESERVATION,
    "nodes": lambda c: len(request_of(c).candidates()),
    "cpus": nodes.node_cpus,
    "with_cpus": nodes.with_cpus,
    "largest_cpus": lambda c: Between(
        *(max(getattr(nodes.usable_cpus(c, n), end) for n in request_of(c).candidates()) for end in ("least", "most"))
    ),
    "memory": nodes.node_memory,
    "with_memory": lambda c: nodes.count_with(c, lambda node: int(node["RealMemory"]) >= c.facts["memory"]),
    "largest_memory": lambda c: max(int(node["RealMemory"]) for node in request_of(c).candidates()),
    "gres": nodes.node_devices,
    "with_gres": lambda c: nodes.count_with(c, lambda node: nodes.devices_on(c, node) >= c.facts["gres"]),
    "largest_gres": lambda c: max(nodes.devices_on(c, node) for node in request_of(c).candidates()),
    "gres_in_all": nodes.devices_in_all,
    "gres_per_task": lambda c: request_of(c).per_task[nodes.device_named(c)],
    "task_share": nodes.task_shares,
    "features": lambda c: c.job["Features"],
    "with_features": nodes.with_features,
    "disk": lambda c: dump.amount(c.job["MinTmpDiskNode"]),
    "with_disk": lambda c: nodes.count_with(c, lambda node: int(node["TmpDisk"]) >= c.facts["disk"]),
    "layout": lambda c: c.job["Socks/Node"] != "*" or c.job["ReqB:S:C:T"].split(":")[2] != "*",
    "with_layout": lambda c: nodes.count_with(
        c,
        lambda node: (
            int(node["Sockets"]) >= c.job.number("Socks/Node")
            and int(node["CoresPerSocket"]) >= int(c.job["ReqB:S:C:T"].split(":")[2].replace("*", "0"))
        ),
    ),
    "with_all": nodes.suitable_count,
    "several_needs": lambda c: any(
        f"with_{need}" in c.facts for need in ("memory", "gres", "features", "disk", "layout")
    ),
    "memory_per_cpu": lambda c: request_of(c).memory_cap(),
    "exclusive_capped": lambda c: request_of(c).whole_nodes and c.partition["MaxCPUsPerNode"] != "UNLIMITED",
}
LIMIT = {
    **ROUNDING,
    **ACCOUNT,
    "qos": limits.governing_qos,
    "partition": lambda c: c.partition.get("QoS") == c.facts["qos"] and c.partition_name,
    "holder_account": limits.governing_accounts,
    "personal": lambda c: limits.holder(c)["User"] == c.job.user,
    "parent_account": BothWays(lambda c: c.facts.get("holder_account") not in (None, c.job.get("Account"))),
    "setting": limits.settings_of_holder,
    "resource": limits.resources,
    **flags("per_job per_node per_user per_account shared", lambda c, name: limits.scope(c) == name),
    "is_memory": BothWays(lambda c: c.facts.get("resource") == "mem" and "Mins" not in c.facts["setting"]),
    "allowed": limits.allowed,
    "rate": limits.rate,
    "time": limits.shown_times,
    "fitting": limits.fitting,
    "exclusive": lambda c: c.job.exclusive,
    "whole_nodes": lambda c: gives_whole_nodes(c.partition),
    "made_exclusive": lambda c: any(gives_whole_nodes(c.dump.partitions[p]) for p in c.job.partitions),
    "memory_per_cpu": lambda c: request_of(c).memory_cap(),
    "typed": lambda c: c.job.tres["cpu"],
    "unconfirmed": lambda c: not limits.names_a_limit(c),
    "on_some_nodes": lambda c: len({cpus_of(node) + int(node["RealMemory"]) for node in request_of(c).suitable()}) > 1,
}
EXCESS = LIMIT | {
    "asked": limits.asked,
    "allows_nothing": BothWays(lambda c: limits.allowed(c) == 0 and not c.facts.get("as_placed")),
    "parts": lambda c: "HetJobId" in c.job.show,
    "range": lambda c: request_of(c).max_nodes > request_of(c).min_nodes,
    "as_placed": lambda c: limits.rate(c).least < limits.rate(c).most,
    "by_luck": lambda c: request_of(c).task_cpus > 1 and request_of(c).max_nodes > 1,
}
BUDGET = LIMIT | {
    "needed": limits.asked,
    "left": limits.left,
    "empty": BothWays(lambda c: limits.left(c) == 0),
    "claimed": limits.claimed,
    "any_claimed": BothWays(lambda c: limits.claimed(c) > 0),
    "decays": limits.refill,
    "resets": limits.next_reset,
}
NO_TIME = LIMIT | {
    "own_partition": lambda c: c.partition_name,
    "asked_for_none": lambda c: c.job["TimeLimit"] == "UNLIMITED",
}

REQUEUED = {
    "begins": BEGINS["begins"],
    "restarts": lambda c: c.job.number("Restarts"),
    "on_demand": lambda c: c.dump.config["ResumeProgram"] != "(null)",
    "preemptible": lambda c: any(sites.preemptors(c, name) for name in c.job.partitions),
}
DEADLINE = {
    "deadline": lambda c: c.job.number("Deadline"),
    "needed": lambda c: min(c.job.times),
    "latest": lambda c: c.job.number("Deadline") - c.facts.get("needed", 0),
}
TOGETHER = {"contiguous": BothWays(lambda c: c.job["Contiguous"] == "1"), "together": sites.together}
DOUBTS = ("limit-on-some-nodes", "limit-not-reached", "maybe-no-time-limit", "not-modelled")
UNSEEN_CLAIMS = ("nodes-completing", "nodes-restarting", "nodes-not-shared", "gpus-split", "not-modelled")

TABLE: dict[str, dict[str, Check]] = {
    "queue": {
        **ROUNDING,
        **PARTITION,
        "ahead": queue.ahead,
        "first_in_line": BothWays(lambda c: c.facts.get("ahead") == 0),
        "named": lambda c: c.job["ReqNodeList"],
        "nodes_free": lambda c: queue.may_fit(c, "cpus", "gres", "memory"),
        "several_partitions": BothWays(lambda c: len(c.job.partitions) > 1),
        "starts_soon": lambda c: queue.is_new(c) and c.reason == "None" and c.facts["ahead"] == 0,
        "kept_for_others": lambda c: c.facts["ahead"] > 0 and c.job.get("Reason") != "Resources",
        "waits_for_parts": lambda c: "HetJobId" in c.job.show,
        "slurm_names_limit": limits.names_a_limit,
        "unexplained": lambda c: queue.may_fit(c, "cpus", "gres", "memory"),
        "in_doubt": lambda c: in_doubt(c) or "allowed" in c.facts,
        "allowed": lambda c: {dump.seconds(c.partition["MaxTime"])} if c.job.time > c.facts["allowed"] else set(),
        "obstacle": lambda c: not queue.surely_fits(c, "cpus", "gres", "memory") or c.facts["as"] in UNSEEN_CLAIMS,
        "as": lambda c: {finding["cause"] for finding in c.answer["findings"]},
        "because": repeats_own_facts,
        "free_but_reserved": queue.free_but_reserved,
        "short_of_nodes": lambda c: request_of(c).whole_nodes and not queue.surely_fits(c, "cpus"),
        "short_of_cpus": lambda c: not queue.surely_fits(c, "cpus"),
        "short_of_gres": queue.short_of_gres,
        "short_of_memory": lambda c: (
            queue.may_fit(c, "cpus", "gres") and not queue.surely_fits(c, "cpus", "gres", "memory")
        ),
        "nodes": lambda c: len(c.nodes),
        **flags("allocated idle other", queue.count_nodes),
        "gpus_in_use": queue.gpus_in_use,
        "gpus_used": lambda c: queue.gpus(c, "GresUsed").total(),
        "gpus": lambda c: queue.gpus(c, "Gres").total(),
        "several_models": BothWays(lambda c: "gpus" in c.facts and len(queue.gpus(c, "Gres")) > 1),
        "next_end": queue.next_end,
        "time": lambda c: c.job.time,
        "try_less_time": lambda c: c.job.time > 3600 and c.dump.config["SchedulerType"] == "sched/backfill",
        "try_smaller": lambda c: (
            request_of(c).cpus > 1
            or request_of(c).whole_nodes
            or c.job.get("MinMemoryCPU") != c.dump.config["DefMemPerCPU"]
            or "MinMemoryNode" in c.job.show
        ),
    },
    "low-priority": {
        **QOS,
        "fair_share": lambda c: queue.costs_most(c, "FairShare"),
        "by_qos": lambda c: queue.costs_most(c, "QOS"),
        "age": lambda c: queue.costs_most(c, "Age"),
        "share_percent": lambda c: int(100 * queue.fair_share(c) + 0.5),
    },
    "start-estimate": {
        **PARTITION,
        "estimate": queue.estimate,
        "started": lambda c: len(queue.waits(c)),
        "typical": lambda c: queue.waits(c)[len(queue.waits(c)) // 2],
        "no_backfill": lambda c: c.dump.config["SchedulerType"] != "sched/backfill",
        "too_far_down": queue.too_far_down,
        "too_new": queue.is_new,
        "window": lambda c: 60 * queue.scheduler_setting(c, "bf_window", 1440),
    },
    "priority-tier": PARTITION | {"higher": lambda c: sites.names_some(c, "higher", sites.higher_tiers(c))},
    "preemption": {
        **PARTITION,
        **QOS,
        "preempted_by": lambda c: sites.names_some(c, "preempted_by", sites.preemptors(c, c.partition_name)),
        "preempts": lambda c: sites.names_some(c, "preempts", sites.preemptees(c)),
        **flags("suspended requeued cancelled", lambda c, name: sites.fate(c) == name),
    },
    # Why nodes that look free are not.
    "nodes-completing": sites.paused("COMPLETING"),
    "nodes-restarting": sites.paused("REBOOT|POWERING_DOWN"),
    "nodes-not-shared": {
        "by_user": lambda c: c.job["OverSubscribe"] == "USER" or any("Owner" in node for node in c.nodes),
        "by_label": lambda c: "MCS_label" in c.job.show or any("MCS_label" in node for node in c.nodes),
        "walled_off": lambda c: any("BLOCKED" in node["State"] for node in c.nodes),
        "oversubscribed": lambda c: any(re.match("FORCE|YES", p["OverSubscribe"]) for p in c.dump.partitions.values()),
    },
    "gpus-split": {},
    "gpu-binding": {"too_large": lambda c: sites.binds(c) and sites.outgrows_a_socket(c)},
    "nodes-apart": TOGETHER,
    "waits-for-switch": {
        **TOGETHER,
        "switches": lambda c: c.job.number("Switches"),
        "wait": lambda c: dump.seconds(c.job["Switches"].split("@")[1]),
    },
    "partition-cpu-cap": {
        **PARTITION,
        "allowed": lambda c: int(c.partition["MaxCPUsPerSocket" if "per_socket" in c.facts else "MaxCPUsPerNode"]),
        "per_socket": lambda c: c.partition["MaxCPUsPerSocket"] != "UNLIMITED",
    },
    "cpus-shared": {
        **PARTITION,
        "jobs_per_cpu": lambda c: int(c.partition["OverSubscribe"].split(":")[1]),
        "short_of_memory": lambda c: not sites.fits_on_shared_cpus(c, "memory"),
        "short_of_gres": lambda c: bool(request_of(c).gres) and not sites.fits_on_shared_cpus(c, "memory", "gres"),
    },
    "not-modelled": {
        "cloud": lambda c: int(c.partition["TotalNodes"]) > len(c.nodes),
        "network": lambda c: c.dump.config["TopologyPlugin"] != "topology/none",
        "layered_licence": lambda c: any("Nodes" in c.dump.licences[name] for name in licences_in(c.job["Licenses"])),
        "burst_buffer": lambda c: "BurstBuffer" in c.job.show,
        "by_socket": lambda c: c.job["NtasksPerN:B:S:C"].split(":")[2] != "*",
    },
    "other-reason": {
        "reason": slurm_reason,
        "slurm_text": lambda c: Holds(c.facts["slurm_text"].replace(" ", "_") == c.job["Reason"], c.job["Reason"]),
        "meaning": lambda c: explanation(c, "text"),
        "advice": lambda c: Holds(
            c.facts["advice"][:20] in explanation(c, "advice") and "qbot why" not in c.facts["advice"],
            explanation(c, "advice"),
        ),
    },
    "other-partition": {
        "other_partition": lambda c: c.partition_name,
        "as": lambda c: set(TABLE),
        "because": repeats_own_facts,
    },
    "hidden": {
        "setting": lambda c: Holds(all(is_private(c, kind) for kind in c.facts["setting"].split(", ")), c.dump.config),
        "jobs": lambda c: is_private(c, "jobs"),
        "limits": lambda c: is_private(c, "usage", "users"),
        "reservations": lambda c: is_private(c, "reservations"),
        "machines": lambda c: is_private(c, "nodes", "partitions"),
    },
    # Jobs that wait as they asked to.
    "begins-later": BEGINS,
    "scrontab": BEGINS,
    "requeued": REQUEUED,
    "requeue-loop": REQUEUED,
    "deadline-missed": DEADLINE | {"begins": sites.earliest},
    "deadline": {
        **DEADLINE,
        "at_risk": lambda c: c.answer["verdict"] == "blocked" or queue.estimate(c).most > c.facts["latest"],
    },
    "array-throttle": {
        "allowed": lambda c: c.job.number("ArrayTaskThrottle"),
        "running": lambda c: sum(task.running for task in c.dump.family(c.job.family)),
        "pending": lambda c: sum(len(task.tasks) for task in c.dump.family(c.job.family) if task.pending),
        "ended": lambda c: len(parents.ended_tasks(c)),
        "failed": lambda c: sum(state != "COMPLETED" for state in parents.ended_tasks(c)),
    },
    "reservation-ahead": OWN_RESERVATION | {"begins": RESERVED["begins"]},
    # Dependencies.
    "dependency-alive": {
        "parents": lambda c: Holds(parents.lists_parents(c), c.job["Dependency"]),
        "more": lambda c: max(len(parents.live_terms(c)) - parents.MOST_LISTED, 0),
        "several": BothWays(lambda c: len(parents.live_terms(c)) > 1),
        "any": BothWays(lambda c: "?" in c.job["Dependency"] and len(parents.live_terms(c)) > 1),
        **flags(
            "after afterany afterok afternotok aftercorr singleton",
            lambda c, name: [kind for kind, _, _ in parents.live_terms(c)] == [name],
        ),
        "delay": lambda c: 60 * int(re.search(r"\+(\d+)", c.job["Dependency"]).group(1)),
        "parent_runs": lambda c: parents.only_parent_is(c, "RUNNING"),
        "parent_waits": lambda c: parents.only_parent_is(c, "PENDING"),
    },
    "dependency-failed": {
        "parent": parents.failed_parents,
        "type": lambda c: {kind for kind, parent, _ in parents.failed_terms(c) if parent == c.facts["parent"]},
        "wanted_failure": BothWays(lambda c: c.facts["type"] == "afternotok"),
        "parent_name": lambda c: parents.parent(c)["JobName"],
        "parent_state": lambda c: parents.parent(c)["JobState"],
        "cancelled": lambda c: parents.parent(c)["JobState"] == "CANCELLED",
        "timed_out": lambda c: parents.parent(c)["JobState"] == "TIMEOUT",
        "out_of_memory": lambda c: parents.parent(c)["JobState"] == "OUT_OF_MEMORY",
        "exit_code": lambda c: parents.exit_status(parents.parent(c))[0],
        "signal": lambda c: parents.exit_status(parents.parent(c))[1],
        "failed_task": parents.failed_tasks,
        "more_failed": lambda c: len(parents.failed_terms(c)) - 1,
        "parents": lambda c: c.lists("parents", parents.failed_parents(c), parents.MOST_LISTED),
        "other_parents": lambda c: ",".join(c.facts["parents"].split(", ")[1:]),
        "more": lambda c: max(len(parents.failed_parents(c)) - parents.MOST_LISTED, 0),
        "any": BothWays(lambda c: "?" in c.job["Dependency"] and len(parents.failed_parents(c)) > 1),
    },
    "dependency-requeued": {
        "parent": lambda c: {name for name in parents.failed_parents(c) if c.dump.named(name)[0].number("Restarts")},
        "succeeded": BothWays(lambda c: c.dump.named(c.facts["parent"])[0]["JobState"] == "COMPLETED"),
        "more_failed": lambda c: len(parents.failed_terms(c)) - 1,
    },
    "dependency-stuck": {
        "parent": parents.awaited,
        "singleton": lambda c: c.facts["parent"] in parents.labels(parents.namesakes(c)),
        "foreign": BothWays(lambda c: parents.owner(c, c.facts["parent"]) != c.job.user),
        "root": lambda c: parents.ancestors(c, c.facts["parent"]),
        "root_foreign": lambda c: any(
            parents.owner(c, name) != c.job.user for name in parents.ancestors(c, c.facts["parent"])
        ),
    },
    "singleton-parts": {"more_failed": lambda c: len(parents.failed_terms(c))},
    # Holds.
    "held-by-owner": {},
    "held-bad-constraints": {},
    "held-reservation-deleted": {},
    "held-by-staff": {"after_failure": lambda c: bool(parents.failed_terms(c))},
    "held-requeue-limit": {"tries": lambda c: c.job.number("Restarts")},
    "held-after-requeue": {
        "note": lambda c: c.job["Reason"].replace("_", " "),
        "launch_failed": BothWays(lambda c: "failed" in c.job["Reason"]),
        "exit_code": lambda c: parents.exit_status(c.job)[0],
    },
    # Access.
    "invalid-account": ACCOUNT,
    "invalid-qos": ACCOUNT | QOS | {"unconfirmed": lambda c: c.reason != "InvalidQOS"},
    "access-restored": ACCOUNT | QOS,
    "fair-share-too-low": QOS,
    "partition-access": {
        "on_some_nodes": LIMIT["on_some_nodes"],
        **PARTITION,
        **ACCOUNT,
        **QOS,
        "by_account": lambda c: is_barred(c, "Accounts", c.job["Account"]),
        "by_qos": lambda c: is_barred(c, "Qos", c.job["QOS"]),
        "by_group": lambda c: is_barred(c, "Groups", c.job["GroupId"].split("(")[0]),
        "by_host": lambda c: c.facts["host"] not in dump.hosts(c.partition["AllocNodes"]),
        "host": lambda c: c.job["AllocNode:Sid"].split(":")[0],
        "root_only": lambda c: c.partition["RootOnly"] == "YES",
        "needs_reservation": lambda c: c.partition["ReqResv"] == "YES" and not c.job.get("Reservation"),
        "allowed": access_list,
        "unconfirmed": lambda c: c.reason not in ("PartitionConfig", "AccountNotAllowed", "QOSNotAllowed"),
    },
    # A partition's own limits and state.
    "partition-down": PARTITION | {"inactive": BothWays(lambda c: c.partition["State"] == "INACTIVE")},
    "node-count-lost": PARTITION,
    "partition-time-limit": {
        "on_some_nodes": LIMIT["on_some_nodes"],
        **PARTITION,
        "asked": lambda c: min(c.job.times) if c.facts.get("at_least") else c.job.time,
        "at_least": lambda c: min(c.job.times) < c.job.time,
        "allowed": lambda c: dump.seconds(c.partition["MaxTime"]),
        "unconfirmed": lambda c: c.reason != "PartitionTimeLimit",
    },
    "partition-max-nodes": {
        **PARTITION,
        "asked": lambda c: request_of(c).range_top or request_of(c).min_nodes,
        "allowed": lambda c: int(c.partition["MaxNodes"]),
        "upper_end": lambda c: request_of(c).min_nodes <= int(c.partition["MaxNodes"]),
    },
    "partition-min-nodes": {
        **PARTITION,
        "asked": lambda c: request_of(c).min_nodes,
        "required": lambda c: int(c.partition["MinNodes"]),
    },
    "partition-memory-limit": {
        **PARTITION,
        "asked": memory_over_cap,
        "allowed": lambda c: dump.amount(c.partition["MaxMemPerNode"]),
        "all_memory": lambda c: request_of(c).all_memory,
    },
    # Nodes.
    "partition-too-small": {
        **PARTITION,
        **OWN_RESERVATION,
        "asked": nodes.total_asked,
        "total": nodes.partition_total,
        "parts": lambda c: "HetJobId" in c.job.show,
    },
    "named-node-unfit": {
        **PARTITION,
        **OWN_RESERVATION,
        "node": lambda c: set(request_of(c).named),
        "node_cpus": lambda c: cpus_of(nodes.named_node(c)),
        "node_memory": lambda c: int(nodes.named_node(c)["RealMemory"]),
        "outside": lambda c: nodes.named_node(c) not in c.nodes,
        "excluded": lambda c: c.facts["node"] in dump.hosts(c.job["ExcNodeList"]),
        "unreserved": lambda c: c.facts["node"] not in dump.hosts(nodes.reservation(c)["Nodes"]),
        "too_small": lambda c: nodes.named_node(c) not in request_of(c).suitable(surely=True),
    },
    "no-node-fits": {
        **REQUIREMENTS,
        **flags(
            "lacks_cpus lacks_memory lacks_gres lacks_features lacks_disk lacks_layout",
            lambda c, name: c.facts[name.replace("lacks", "with")] == 0,
        ),
        "lacks_combination": lambda c: not request_of(c).suitable(surely=True),
    },
    "too-few-nodes": {
        **REQUIREMENTS,
        "asked_nodes": nodes.asked_nodes,
        "asked_cpus": nodes.asked_cpus,
        "most_nodes": lambda c: request_of(c).max_nodes,
        "tasks_per_node": lambda c: request_of(c).node_tasks,
        "usable_cpus": nodes.suitable_cpus,
        "excluded": lambda c: c.job["ExcNodeList"],
    },
    "no-nodes-together": {
        **PARTITION,
        **OWN_RESERVATION,
        **TOGETHER,
        "suitable": nodes.suitable_count,
        "named": lambda c: c.job["ReqNodeList"],
    },
    "shards-on-whole-nodes": {"partition": lambda c: gives_whole_nodes(c.partition) and c.partition_name},
    "cloud-nodes-down": PARTITION | {"restarts": REQUEUED["restarts"]},
    "nodes-out-of-service": {
        "failed_to_boot": lambda c: "ResumeTimeout" in nodes.first_missed(c)["line"],
        "contiguous": lambda c: c.job["Contiguous"] == "1",
        "islands": lambda c: not any({n["NodeName"] for n in c.nodes} <= under for under in sites.switches(c, False)),
        **PARTITION,
        "named": BothWays(lambda c: not all(in_service(c.dump.nodes[name]) for name in request_of(c).named)),
        "nodes": nodes.outage_listed,
        "count": lambda c: Between(*(len(nodes.missed_nodes(c, surely=surely)) for surely in (True, False))),
        "more": lambda c: c.facts["count"] - len(c.facts["nodes"].split(", ")),
        "state": nodes.outage_state,
        "note": nodes.outage_note,
        "left": lambda c: nodes.suitable_count(c, in_service),
        "asked_nodes": nodes.asked_nodes,
    },
    # Reservations.
    "maintenance": RESERVED,
    "nodes-reserved": RESERVED,
    "reservation-gap": {
        **RESERVED,
        "gap": nodes.gap,
        "floating": BothWays(lambda c: "TIME_FLOAT" in nodes.reservation(c)["Flags"]),
        "maintenance": BothWays(lambda c: "MAINT" in nodes.reservation(c)["Flags"]),
    },
    "reservation-unusable": {
        **PARTITION,
        **OWN_RESERVATION,
        **QOS,
        "by_qos": lambda c: c.job["QOS"] not in nodes.reservation(c)["QOS"].split(","),
        "by_partition": lambda c: c.partition_name not in nodes.reservation(c)["AllowedPartitions"].split(","),
        "allowed": lambda c: nodes.reservation(c)["QOS" if "by_qos" in c.facts else "AllowedPartitions"],
        "home": sites.homes,
        "gone": lambda c: c.facts["reservation"] not in c.dump.reservations,
        "closed": lambda c: not nodes.admits(c),
        "elsewhere": lambda c: not {n["NodeName"] for n in c.nodes} & set(dump.hosts(nodes.reservation(c)["Nodes"])),
        "ends": RESERVED["ends"],
        "ended": lambda c: int(nodes.reservation(c)["EndTime"]) <= c.now.most,
        "ends_first": lambda c: int(nodes.reservation(c)["EndTime"]) <= c.job.number("EligibleTime"),
    },
    # Licences.
    "too-few-licences": LICENCE,
    "licences-in-use": LICENCE | {"used": lambda c: licence(c, "Used")},
    "licences-reserved": {
        **LICENCE,
        "reservation": lambda c: set(licences_reserved(c)),
        "reserved": lambda c: sum(licences_reserved(c).values()),
        "ends": RESERVED["ends"],
    },
    # Limits of a QOS or an account.
    "limit-exceeded": EXCESS,
    "limit-on-some-nodes": EXCESS,
    "limit-time": LIMIT | {"asked": lambda c: c.job.time, "counted": limits.asked},
    "limit-minimum": {
        **LIMIT,
        "asked": limits.asked,
        "gres": lambda c: c.facts["resource"].removeprefix("gres/"),
        "uncounted": lambda c: not request_of(c).counts_memory,
        "model_unnamed": lambda c: "gpu" in request_of(c).gres,
    },
    "limit-in-use": {
        **LIMIT,
        "asked": limits.asked,
        "used": limits.used,
        "in_doubt": in_doubt,
        "counts_jobs": BothWays(lambda c: "Jobs" in c.facts["setting"]),
        "own": lambda c: len(limits.own_jobs(c)),
        "own_jobs": lambda c: c.lists("own_jobs", (job.label for job in limits.own_jobs(c)), limits.MOST_LISTED),
        "more": lambda c: max(len(limits.own_jobs(c)) - limits.MOST_LISTED, 0),
        "first_end": lambda c: min(job.number("EndTime") for job in limits.own_jobs(c)),
    },
    "limit-not-reached": {
        **LIMIT,
        "asked": limits.asked,
        "used": limits.used,
        "minimum": BothWays(lambda c: c.facts.get("setting") == "MinTRESPerJob"),
        "outdated": lambda c: limits.names_a_limit(c) and "TRES" not in c.facts.get("setting", ""),
        "nodes_free": lambda c: queue.may_fit(c, "cpus", "gres", "memory"),
    },
    "budget-too-small": BUDGET,
    "budget-spent": BUDGET,
    "budget-claimed": BUDGET,
    "no-time-limit": NO_TIME,
    "maybe-no-time-limit": NO_TIME,
}
