/* Quirks in how Slurm picks a job's nodes, and in what it hands out on them. */
#pragma once

#include "bot/diagnose/quirks/quirk.h"

/* Slurm counts the CPUs of a node that make up no whole task, so a job may start although its tasks do not
 * fit. The source of 22.05 and 23.02.0 does so. That of 23.02.8 and later rounds down to whole tasks, but
 * verdicts give the job the benefit of the doubt in every release. */
static const QbotQuirk QBOT_QUIRK_PARTIAL_TASK_FITS = {
    QBOT_STILL_PRESENT, "plugins/select/cons_common/cons_common.c: _allocate_sc"};

/* For the same reason, a job on several nodes may get fewer CPUs than it asked for, and so pass a limit that
 * it is just over. Tests show this on 22.05 and not on 24.11. The releases in between are untested, so the
 * rules allow for it there too. */
static const QbotQuirk QBOT_QUIRK_FEWER_CPUS_THAN_ASKED = {
    QBOT_RELEASE(24, 11), "plugins/select/cons_common/cons_common.c: _allocate_sc"};

/* CPUs that no task uses, which come from --mincpus or were added to cover memory, are not held to the
 * partition's MaxCPUsPerNode. */
static const QbotQuirk QBOT_QUIRK_SPARE_CPUS_PASS_MAXIMUM = {QBOT_STILL_PRESENT, "observed on 22.05"};

/* With --ntasks-per-core, each CPU that was added to cover memory may need a core to itself. */
static const QbotQuirk QBOT_QUIRK_SPARE_CPUS_NEED_CORES = {QBOT_STILL_PRESENT, "observed on 22.05"};

/* A job with --gpus-per-task and more CPUs than its tasks use may be given GPUs as if each CPU were
 * a task. */
static const QbotQuirk QBOT_QUIRK_SPARE_CPUS_GET_GRES = {QBOT_STILL_PRESENT, "observed on 22.05"};

/* Of the CPUs that Slurm adds to cover memory, it may hand out only as many as make up whole tasks. */
static const QbotQuirk QBOT_QUIRK_ADDED_CPUS_ROUNDED_DOWN = {QBOT_STILL_PRESENT, "observed on 22.05"};

/* Slurm finds no cores for a job with GRES if the node's usable CPUs end in the middle of a core, although
 * the job's own CPUs make up whole cores. */
static const QbotQuirk QBOT_QUIRK_GRES_NEED_WHOLE_CORES = {QBOT_STILL_PRESENT, "observed on 22.05"};

/* With --threads-per-core, Slurm picks too few cores for the CPUs that go with the GRES, and then holds the
 * job. */
static const QbotQuirk QBOT_QUIRK_TOO_FEW_CORES_FOR_GRES = {QBOT_STILL_PRESENT, "observed on 22.05"};

/* For a whole node with --mem-per-cpu, Slurm tests the memory for only the threads that the job uses. It then
 * needs the memory for all of them, fails, and tries no other node. In 22.05 the function's name has no
 * leading underscore. */
static const QbotQuirk QBOT_QUIRK_MEMORY_TESTED_FOR_USED_THREADS = {
    QBOT_STILL_PRESENT, "plugins/select/cons_tres/job_test.c: _can_job_run_on_node"};

/* Once Slurm has looked for nodes in a partition with OverSubscribe=EXCLUSIVE, the job takes whole nodes in
 * all of its partitions. */
static const QbotQuirk QBOT_QUIRK_EXCLUSIVE_STICKS = {QBOT_STILL_PRESENT,
                                                      "slurmctld/node_scheduler.c: _resolve_shared_status"};

/* For a constraint such as "a*2", Slurm picks the nodes with that feature in a step of their own, without
 * regard to what that leaves for the rest of the job. */
static const QbotQuirk QBOT_QUIRK_COUNTED_FEATURES_PLACED_ALONE = {
    QBOT_STILL_PRESENT, "slurmctld/node_scheduler.c: _get_req_features"};

/* The backfill scheduler often finds no nodes for such a constraint. As only backfill shortens a job,
 * --time-min then does not help. */
static const QbotQuirk QBOT_QUIRK_COUNTED_FEATURES_DEFEAT_BACKFILL = {QBOT_STILL_PRESENT,
                                                                      "observed on 22.05"};

/* The backfill scheduler tries a hetjob's component in just one partition of its list. */
static const QbotQuirk QBOT_QUIRK_HETJOB_TRIES_ONE_PARTITION = {QBOT_STILL_PRESENT, "observed on 22.05"};

/* A partition with OverSubscribe=FORCE marks every job as sharing, which hides --exclusive although the job
 * is still given whole nodes. */
static const QbotQuirk QBOT_QUIRK_FORCED_SHARING_HIDES_EXCLUSIVE = {
    QBOT_RELEASE(26, 5), "slurmctld/node_scheduler.c: _resolve_shared_status"};

/* Even without --gres-flags=enforce-binding, Slurm first tries to use only the cores beside a job's GPUs. It
 * may take more nodes for that, and with --gres more GPUs. */
static const QbotQuirk QBOT_QUIRK_BINDING_IS_TRIED_FIRST = {QBOT_STILL_PRESENT, "observed on 22.05"};

/* With preemption on, backfill tries a job of a NoReserve QOS as if it lasted a minute, so it may run into a
 * reservation. */
static const QbotQuirk QBOT_QUIRK_NO_RESERVE_OVERRUNS_RESERVATIONS = {
    QBOT_RELEASE(24, 11), "plugins/sched/backfill/backfill.c: _attempt_backfill"};

/* With --gres-flags=enforce-binding, Slurm takes a node's sockets in turn until it has found the job's GRES,
 * and the job may use the CPUs of all of those, even of one that has no GRES. */
static const QbotQuirk QBOT_QUIRK_BINDING_KEEPS_SOCKETS_PASSED = {
    QBOT_RELEASE(23, 2), "plugins/select/cons_common/gres_select_filter.c: gres_select_filter_sock_core"};

/* For a job with --contiguous, a range of nodes and GRES that are counted for the whole job, Slurm takes the
 * width of the range off the number of neighbours that it looks for. It finds the other nodes anywhere. */
static const QbotQuirk QBOT_QUIRK_RANGE_SHORTENS_THE_ROW = {
    QBOT_STILL_PRESENT, "plugins/topology/common/eval_nodes.c: _eval_nodes_consec"};

/* With --ntasks-per-gpu, each node must have CPUs for the job's tasks divided by its least number of nodes,
 * however many nodes its GPUs take. From 23.02.8 that holds only for a fixed number of nodes. */
static const QbotQuirk QBOT_QUIRK_TASKS_PER_GPU_IGNORE_RANGE = {
    QBOT_RELEASE(23, 2), "plugins/select/cons_tres/job_test.c: _select_cores"};

/* For a range of nodes, Slurm picks as many as it can get and only then counts their switches. Later releases
 * try again with fewer. */
static const QbotQuirk QBOT_QUIRK_SWITCHES_COUNTED_FOR_MOST_NODES = {
    QBOT_RELEASE(23, 2), "plugins/select/cons_tres/job_test.c: _eval_nodes_topo"};

/* Backfill shortens a job with --deadline only so that it ends by then, and not to its --time-min so that it
 * fits before a reservation. */
static const QbotQuirk QBOT_QUIRK_DEADLINE_REPLACES_TIME_MIN = {
    QBOT_STILL_PRESENT, "plugins/sched/backfill/backfill.c: _attempt_backfill"};
