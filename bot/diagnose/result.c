#include "bot/diagnose/result.h"

#include <signal.h>
#include <string.h>

enum {
    SHELL_SIGNAL_BASE = 128, /* a shell exits with this plus the signal that killed its program */
    MOST_RANGES = 20,
    GIGABYTE = 1024,
};

/* The signal that killed the script, or the last program that the script ran; else 0. */
static int
fatal_signal(const QbotJobRecord *record)
{
    int reported = record->exit_code - SHELL_SIGNAL_BASE;

    if (record->exit_signal != 0)
        return record->exit_signal;
    return reported > 0 && reported <= SIGSYS ? reported : 0;
}

/* Without cgroups Slurm kills a job that is over its memory with a plain SIGKILL, and calls it FAILED. */
static gboolean
ran_out_of_memory(const QbotJobRecord *record)
{
    return record->step_out_of_memory || (fatal_signal(record) == SIGKILL && record->memory_asked > 0 &&
                                          record->memory_used > record->memory_asked);
}

const char *
qbot_result_cause(const QbotJobRecord *record)
{
    static const char *const by_state[][2] = {
        {"COMPLETED", "completed"},    {"CANCELLED", "cancelled"},         {"TIMEOUT", "out-of-time"},
        {"NODE_FAIL", "node-failure"}, {"BOOT_FAIL", "node-failure"},      {"PREEMPTED", "preempted"},
        {"DEADLINE", "deadline"},      {"OUT_OF_MEMORY", "out-of-memory"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(by_state); i++) {
        if (strcmp(record->state_name, by_state[i][0]) == 0)
            return by_state[i][1];
    }
    if (record->log_not_opened)
        return "log-not-opened";
    if (record->nodes == NULL)
        return "never-started";
    if (ran_out_of_memory(record))
        return "out-of-memory";
    return record->exit_signal != 0 ? "signal" : "exit-code";
}

static QbotResultFinding *
add_finding(QbotResult *result, const char *cause)
{
    QbotResultFinding *finding = &result->findings[result->count++];

    finding->cause = cause;
    finding->facts.count = 0;
    return finding;
}

static gint64
run_time(const QbotJobRecord *record)
{
    return record->nodes != NULL ? MAX(record->end_time - record->start_time, 0) : 0;
}

static gint64
round_up(gint64 amount, gint64 unit)
{
    return (amount + unit - 1) / unit * unit;
}

static void
suggest_time(QbotResultFinding *finding, gint64 time, QbotArena *arena)
{
    qbot_fact_duration(finding, "next_time", time);
    qbot_fact_text(finding, "next_time_option", qbot_arena_take(arena, qbot_slurm_time(time)));
}

static void
suggest_memory(QbotResultFinding *finding, gint64 memory, QbotArena *arena)
{
    char *option = memory % GIGABYTE == 0 ? g_strdup_printf("%" G_GINT64_FORMAT "G", memory / GIGABYTE)
                                          : g_strdup_printf("%" G_GINT64_FORMAT "M", memory);

    qbot_fact_amount(finding, "next_memory", memory, "mem");
    qbot_fact_text(finding, "next_memory_option", qbot_arena_take(arena, option));
}

/* Nothing says how much more the job needed, so the advice is to double it, as far as the partition allows.
 */
static void
describe_time_limit(QbotResultFinding *finding, const QbotJobRecord *record, const QbotPartition *partition,
                    QbotArena *arena)
{
    /* A job can also be stopped at the end of its reservation or of its budget. */
    if (record->time_limit == QBOT_UNLIMITED || run_time(record) < record->time_limit - 2 * QBOT_MINUTE)
        return;

    gint64 next = MIN(2 * record->time_limit, partition != NULL ? partition->max_time : QBOT_UNLIMITED);

    qbot_fact_duration(finding, "asked", record->time_limit);
    if (next > record->time_limit)
        suggest_time(finding, next, arena);
    else if (partition != NULL)
        qbot_fact_duration(finding, "most", partition->max_time);
}

static void
describe_memory(QbotResultFinding *finding, const QbotJobRecord *record, const QbotPartition *partition,
                QbotArena *arena)
{
    gint64 most =
        partition != NULL && partition->largest_memory > 0 ? partition->largest_memory : QBOT_UNLIMITED;
    gint64 wanted = MAX(2 * record->memory_asked, record->memory_used * 3 / 2);

    if (record->memory_asked == 0)
        return;
    if (partition != NULL && partition->max_memory.size > 0 && !partition->max_memory.per_cpu)
        most = MIN(most, partition->max_memory.size);
    qbot_fact_amount(finding, "asked", record->memory_asked, "mem");
    if (most > MAX(record->memory_asked, record->memory_used))
        suggest_memory(finding, MIN(round_up(wanted, wanted > GIGABYTE ? GIGABYTE : 100), most), arena);
    else
        qbot_fact_amount(finding, "most", most, "mem");
}

static void
describe_status(QbotResultFinding *finding, const QbotJobRecord *record, QbotArena *arena)
{
    int signal = fatal_signal(record);

    qbot_fact_count(finding, "exit_code", record->exit_code);
    qbot_fact_flag(finding, "not_executable", record->exit_code == 126);
    qbot_fact_flag(finding, "not_found", record->exit_code == 127);
    if (signal == 0)
        return;
    qbot_fact_count(finding, "signal", signal);
    if (sigabbrev_np(signal) == NULL)
        return;

    const char *name = qbot_arena_take(arena, g_strconcat("SIG", sigabbrev_np(signal), NULL));

    /* The flag lets a template explain each signal in its own words. */
    qbot_fact_text(finding, "signal_name", name);
    qbot_fact_flag(finding, name, TRUE);
}

static void
describe_cancelling(QbotResultFinding *finding, const QbotJobRecord *record)
{
    gboolean known = record->cancelled_by != QBOT_UNKNOWN_USER;

    qbot_fact_flag(finding, "by_owner", known && record->cancelled_by == record->uid);
    qbot_fact_flag(finding, "by_staff", known && record->cancelled_by != record->uid);
    qbot_fact_flag(finding, "dependency_failed",
                   !known && g_strcmp0(record->reason, "DependencyNeverSatisfied") == 0);
}

static void
describe_end(QbotResult *result, const QbotSnapshot *snapshot, QbotArena *arena)
{
    const QbotJobRecord *record = result->record;
    const QbotPartition *partition =
        record->partition != NULL ? qbot_snapshot_partition(snapshot, record->partition) : NULL;
    const char *cause = qbot_result_cause(record);
    QbotResultFinding *finding = add_finding(result, cause);

    qbot_fact_text(finding, "state", record->state_name);
    qbot_fact_text(finding, "partition", record->partition);
    qbot_fact_text(finding, "nodes", record->nodes);
    qbot_fact_text(finding, "log", record->log);
    if (record->nodes != NULL)
        qbot_fact_duration(finding, "ran", run_time(record));
    if (g_str_equal(cause, "out-of-time"))
        describe_time_limit(finding, record, partition, arena);
    else if (g_str_equal(cause, "out-of-memory"))
        describe_memory(finding, record, partition, arena);
    else if (g_str_equal(cause, "cancelled"))
        describe_cancelling(finding, record);
    else if (g_str_equal(cause, "never-started"))
        qbot_fact_text(finding, "reason", record->reason);
    else if (g_str_equal(cause, "signal") || g_str_equal(cause, "exit-code"))
        describe_status(finding, record, arena);
}

/* A run of a few seconds says little about the next one, and a small request is not worth trimming. */
static void
suggest_less(QbotResultFinding *finding, const QbotJobRecord *record, gint64 longest, gint64 largest,
             QbotArena *arena)
{
    if (longest < QBOT_MINUTE)
        return;
    if (record->time_limit > QBOT_HOUR && longest < record->time_limit / 4)
        suggest_time(finding, round_up(longest * 3 / 2, 15 * QBOT_MINUTE), arena);
    if (largest > 0 && !record->several_tasks && record->memory_asked / 4 > MAX(largest, GIGABYTE))
        suggest_memory(finding, round_up(largest * 3 / 2, GIGABYTE), arena);
}

static void
describe_usage(QbotResult *result, const GPtrArray *records, QbotArena *arena)
{
    const QbotJobRecord *record = result->record;
    gboolean completed = g_str_equal(record->state_name, "COMPLETED");
    gint64 longest = run_time(record), largest = record->memory_used;

    if (record->nodes == NULL || record->log_not_opened)
        return;
    /* Advice to ask for less must hold for every task of an array. */
    QBOT_EACH (const QbotJobRecord, task, records) {
        if (completed && task->is_array && task->state == QBOT_JOB_ENDED) {
            longest = MAX(longest, run_time(task));
            largest = MAX(largest, task->memory_used);
        }
    }

    QbotResultFinding *finding = add_finding(result, "usage");

    qbot_fact_flag(finding, "all_tasks", completed && result->tasks > 1);
    qbot_fact_duration(finding, "time_used", longest);
    if (record->time_limit != QBOT_UNLIMITED)
        qbot_fact_duration(finding, "time_asked", record->time_limit);
    if (largest > 0 && record->memory_asked > 0) {
        qbot_fact_amount(finding, "memory_used", largest, "mem");
        qbot_fact_amount(finding, "memory_asked", record->memory_asked, "mem");
        qbot_fact_flag(finding, "several_tasks", record->several_tasks);
    }
    if (result->tasks == 1 && record->cpus > 1 && record->cpu_seconds > 0 && longest >= QBOT_MINUTE) {
        qbot_fact_amount(finding, "cpus", record->cpus, "cpu");
        qbot_fact_count(finding, "cpu_percent",
                        MIN(100 * record->cpu_seconds / (record->cpus * longest), 100));
    }
    if (completed)
        suggest_less(finding, record, longest, largest, arena);
}

/* "3,7-9", as --array takes it. *whole says whether every failed task had a place in it. */
static char *
list_failed_tasks(const GPtrArray *records, gboolean *whole)
{
    const QbotJobRecord *const *tasks = (const QbotJobRecord *const *)records->pdata;
    GString *list = g_string_new(NULL);
    guint ranges = 0;

    for (guint i = 0; i < records->len; i++) {
        guint32 first = tasks[i]->task;

        if (!qbot_job_record_failed(tasks[i]))
            continue;
        while (i + 1 < records->len && tasks[i + 1]->task == tasks[i]->task + 1 &&
               qbot_job_record_failed(tasks[i + 1]))
            i++;
        if (first == QBOT_NO_TASK || ++ranges > MOST_RANGES) {
            *whole = FALSE;
            break;
        }
        g_string_append_printf(list, "%s%u", list->len > 0 ? "," : "", first);
        if (tasks[i]->task != first)
            g_string_append_printf(list, "-%u", tasks[i]->task);
    }
    return g_string_free(list, FALSE);
}

static void
describe_tasks(QbotResult *result, const GPtrArray *records, QbotArena *arena)
{
    QbotResultFinding *finding = add_finding(result, "array-tasks");
    const char *cause = qbot_result_cause(result->record);
    gint64 failed = 0, completed = 0, cancelled = 0, unfinished = 0, otherwise = 0;
    gboolean whole = TRUE;

    QBOT_EACH (const QbotJobRecord, task, records) {
        gint64 *count = task->state != QBOT_JOB_ENDED                ? &unfinished
                        : qbot_job_record_failed(task)               ? &failed
                        : g_str_equal(task->state_name, "CANCELLED") ? &cancelled
                                                                     : &completed;

        *count += task->tasks;
        otherwise += count == &failed &&
                     (qbot_result_cause(task) != cause || task->exit_code != result->record->exit_code);
    }
    qbot_fact_amount(finding, "tasks", (gint64)result->tasks, "task");
    qbot_fact_count(finding, "failed", failed);
    qbot_fact_count(finding, "completed", completed);
    qbot_fact_count(finding, "cancelled", cancelled);
    qbot_fact_count(finding, "unfinished", unfinished);
    qbot_fact_count(finding, "failed_otherwise", otherwise);
    qbot_fact_text(finding, "failed_tasks", qbot_arena_take(arena, list_failed_tasks(records, &whole)));
    qbot_fact_flag(finding, "list_is_whole", whole);
}

/* A failure says more than a cancelling, and that more than a success. */
static int
interest(const QbotJobRecord *record)
{
    if (record->state != QBOT_JOB_ENDED)
        return 0;
    return qbot_job_record_failed(record) ? 3 : g_str_equal(record->state_name, "CANCELLED") ? 2 : 1;
}

void
qbot_result_find(const QbotSnapshot *snapshot, const GPtrArray *records, QbotArena *arena, QbotResult *result)
{
    result->record = records->pdata[0];
    result->tasks = result->record->is_array ? 0 : 1;
    result->end_time = 0;
    result->count = 0;
    QBOT_EACH (const QbotJobRecord, record, records) {
        if (interest(record) > interest(result->record))
            result->record = record;
        if (record->state == QBOT_JOB_ENDED)
            result->end_time = MAX(result->end_time, record->end_time);
        result->tasks += record->is_array ? record->tasks : 0;
    }
    result->failed = qbot_job_record_failed(result->record);
    if (result->tasks > 1)
        describe_tasks(result, records, arena);
    describe_end(result, snapshot, arena);
    describe_usage(result, records, arena);
}
