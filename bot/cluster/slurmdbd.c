/* This uses libslurm and not sacct, because sacct before 26.05 prints exit code 137 as 9. */
#include "bot/cluster/slurmdbd.h"

#include "bot/cluster/libslurm.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>

enum {
    MOST_SECONDS = 20,
    MEGABYTE = 1 << 20,
    TRES_ID_CPU = 1, /* the database numbers its TRES, and these numbers are fixed */
    TRES_ID_MEMORY = 2,
};

/* The number under an id in a list such as "1=4,2=8000". */
static gint64
tres_value(const char *list, int id)
{
    for (const char *item = list; item != NULL && *item != '\0'; item = strchr(item, ',')) {
        char *end = NULL;

        item += *item == ',';
        if (g_ascii_strtoll(item, &end, 10) == id && *end == '=')
            return CLAMP(g_ascii_strtoll(end + 1, NULL, 10), 0, G_MAXINT64 / 2);
    }
    return 0;
}

static void
read_steps(QbotJobRecord *record, const slurmdb_job_rec_t *job)
{
    g_autoptr(GPtrArray) steps = qbot_slurm_items(job->steps);

    QBOT_EACH (const slurmdb_step_rec_t, step, steps) {
        gint64 bytes = tres_value(step->stats.tres_usage_in_max, TRES_ID_MEMORY);

        record->memory_used = MAX(record->memory_used, (bytes + MEGABYTE - 1) / MEGABYTE);
        record->cpu_seconds += step->tot_cpu_sec < NO_VAL ? (gint64)step->tot_cpu_sec : 0;
        record->several_tasks |= step->ntasks > 1;
        record->step_out_of_memory |= (step->state & JOB_STATE_BASE) == JOB_OOM;
    }
}

static void
read_family(QbotJobRecord *record, const slurmdb_job_rec_t *job)
{
    if (job->het_job_id != 0 && job->het_job_id != NO_VAL) {
        record->family = job->het_job_id;
        record->task = job->het_job_offset;
    } else if (job->array_job_id != 0) {
        record->is_array = TRUE;
        record->family = job->array_job_id;
        record->task = job->array_task_id != NO_VAL ? job->array_task_id : QBOT_NO_TASK;
    }
    /* Tasks that never started share one record, which lists them as a mask in hexadecimal. */
    if (record->task == QBOT_NO_TASK && job->array_task_str != NULL &&
        g_str_has_prefix(job->array_task_str, "0x")) {
        guint32 count = 0;

        for (const char *digit = job->array_task_str + 2; g_ascii_isxdigit(*digit); digit++)
            count += (guint32)__builtin_popcount((guint)g_ascii_xdigit_value(*digit));
        record->tasks = MAX(count, 1);
    }
}

static void
add_record(QbotJobRecords *records, const slurmdb_job_rec_t *job)
{
    uint32_t state = job->state & JOB_STATE_BASE;
    gboolean has_status = job->exitcode < NO_VAL;
    gboolean ran = job->nodes != NULL && strcmp(job->nodes, "None assigned") != 0;
    QbotJobRecord record = {
        .id = job->jobid,
        .family = job->jobid,
        .task = QBOT_NO_TASK,
        .uid = job->uid,
        .tasks = 1,
        .state = qbot_slurm_job_state(state),
        .name = job->jobname,
        .state_name = slurm_job_state_string(state),
        .partition = job->partition,
        .nodes = ran ? job->nodes : NULL,
        .exit_code = has_status && WIFEXITED(job->exitcode) ? WEXITSTATUS(job->exitcode) : 0,
        .exit_signal = has_status && WIFSIGNALED(job->exitcode) ? WTERMSIG(job->exitcode) : 0,
        .log_not_opened = job->exitcode == ESLURMD_IO_ERROR,
        .submit_time = job->submit,
        .start_time = job->start,
        .end_time = job->end,
        .time_limit = qbot_slurm_minutes(job->timelimit),
        .memory_asked = tres_value(job->tres_alloc_str, TRES_ID_MEMORY) / MAX(job->alloc_nodes, 1),
        .cancelled_by = state == JOB_CANCELLED ? job->requid : QBOT_UNKNOWN_USER,
        .cpus = MAX(tres_value(job->tres_alloc_str, TRES_ID_CPU), 1),
    };

    read_family(&record, job);
    read_steps(&record, job);
    qbot_job_records_add(records, &record);
}

/* libslurm waits up to 15 minutes for slurmdbd and takes no timeout, so a thread makes the call. If the
 * caller gives up, the thread carries on, and the next caller finds it here. */
static struct {
    gboolean running;
    pthread_t thread;
    slurmdb_job_cond_t condition;
    struct xlist *jobs; /* NULL after a failure */
    int failure;
} call;

static void *
make_call(void *unused G_GNUC_UNUSED)
{
    void *connection = slurmdb_connection_get(NULL);

    call.jobs = connection != NULL ? slurmdb_jobs_get(connection, &call.condition) : NULL;
    call.failure = errno;
    if (connection != NULL)
        slurmdb_connection_close(&connection);
    return NULL;
}

static gboolean
await_call(int seconds)
{
    struct timespec deadline = {0};

    (void)clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += seconds;
    call.running = call.running && pthread_timedjoin_np(call.thread, NULL, &deadline) != 0;
    return !call.running;
}

static void
clear_call(void)
{
    g_clear_pointer(&call.jobs, slurm_list_destroy);
    g_clear_pointer(&call.condition.cluster_list, slurm_list_destroy);
    g_clear_pointer(&call.condition.step_list, slurm_list_destroy);
    g_clear_pointer(&call.condition.state_list, slurm_list_destroy);
}

static struct xlist *
list_ids(const QbotAccountingQuery *query)
{
    struct xlist *list = slurm_list_create(g_free);

    for (guint i = 0; i < query->id_count; i++) {
        slurm_selected_step_t id = {
            .array_task_id = NO_VAL,
            .het_job_offset = NO_VAL,
            .step_id = {.job_id = query->ids[i], .step_het_comp = NO_VAL, .step_id = NO_VAL}};

        slurm_list_append(list, g_memdup2(&id, sizeof id));
    }
    return list;
}

static struct xlist *
list_failed_states(void)
{
    static const int states[] = {JOB_FAILED,    JOB_TIMEOUT,  JOB_NODE_FAIL, JOB_PREEMPTED,
                                 JOB_BOOT_FAIL, JOB_DEADLINE, JOB_OOM};
    struct xlist *list = slurm_list_create(g_free);

    for (gsize i = 0; i < G_N_ELEMENTS(states); i++)
        slurm_list_append(list, g_strdup_printf("%d", states[i]));
    return list;
}

static void
start_call(const QbotSnapshot *snapshot, const QbotAccountingQuery *query)
{
    clear_call();
    call.condition = (slurmdb_job_cond_t){.cluster_list = slurm_list_create(g_free),
                                          .db_flags = SLURMDB_JOB_FLAG_NOTSET,
                                          .flags = JOBCOND_FLAG_NO_TRUNC,
                                          .usage_end = snapshot->now + QBOT_HOUR};
    slurm_list_append(call.condition.cluster_list, g_strdup(snapshot->cluster_name));
    if (query->id_count > 0) {
        call.condition.step_list = list_ids(query);
    } else {
        call.condition.state_list = list_failed_states();
        call.condition.usage_start = query->failed_since;
    }
    call.failure = pthread_create(&call.thread, NULL, make_call, NULL);
    call.running = call.failure == 0;
}

gboolean
qbot_slurmdbd_read_jobs(const QbotSnapshot *snapshot, const QbotAccountingQuery *query,
                        QbotJobRecords *records, GError **error)
{
    if (!snapshot->settings.keeps_accounting)
        return qbot_fail(error, QBOT_ERROR_NOT_FOUND, "this cluster keeps no record of past jobs");
    if (await_call(0)) {
        start_call(snapshot, query);
        await_call(MOST_SECONDS);
    }
    if (call.running)
        return qbot_fail(error, QBOT_ERROR_UNAVAILABLE, "Slurm's accounting database does not answer");
    if (call.jobs == NULL)
        return qbot_fail(error, QBOT_ERROR_UNAVAILABLE, "Slurm's accounting database does not answer: %s",
                         slurm_strerror(call.failure));

    g_autoptr(GPtrArray) jobs = qbot_slurm_items(call.jobs);

    QBOT_EACH (const slurmdb_job_rec_t, job, jobs)
        add_record(records, job);
    clear_call();
    return TRUE;
}
