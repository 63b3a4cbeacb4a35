#include "bot/cluster/finish.h"

#include "bot/cluster/node_groups.h"

/* Jobs that started longer ago say little about today's wait. */
#define LATELY (2 * QBOT_DAY)

static int
compare_waits(gconstpointer a, gconstpointer b)
{
    return (*(const gint64 *)a > *(const gint64 *)b) - (*(const gint64 *)a < *(const gint64 *)b);
}

static void
sum_up_jobs(const QbotSnapshot *snapshot)
{
    g_autoptr(GPtrArray) waits = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

    for (guint i = 0; i < snapshot->partitions->len; i++)
        g_ptr_array_add(waits, g_array_new(FALSE, FALSE, sizeof(gint64)));
    QBOT_EACH (const QbotJob, job, snapshot->jobs) {
        /* Slurm gives a start time even to a job that it refused, or that was cancelled in the queue. */
        if (job->run == NULL || job->partitions->len == 0)
            continue;

        QbotPartition *partition = job->partitions->pdata[0];
        QbotLoad *load = &partition->load;
        gint64 wait = job->start_time - job->waiting_since;

        if (job->state == QBOT_JOB_RUNNING && (load->next_end == 0 || job->end_time < load->next_end))
            load->next_end = job->end_time;
        if (wait >= 0 && job->start_time > snapshot->now - LATELY)
            g_array_append_val(waits->pdata[partition->index], wait);
    }
    QBOT_EACH (QbotPartition, partition, snapshot->partitions) {
        GArray *own = waits->pdata[partition->index];

        g_array_sort(own, compare_waits);
        partition->load.started = own->len;
        partition->load.typical_wait = own->len > 0 ? g_array_index(own, gint64, own->len / 2) : 0;
    }
}

static int
compare_ids(gconstpointer a, gconstpointer b)
{
    guint32 first = (*(const QbotJob *const *)a)->id, second = (*(const QbotJob *const *)b)->id;

    return (first > second) - (first < second);
}

static gboolean
is_in_order(const GPtrArray *jobs)
{
    for (guint i = 1; i < jobs->len; i++) {
        if (compare_ids(&jobs->pdata[i - 1], &jobs->pdata[i]) > 0)
            return FALSE;
    }
    return TRUE;
}

static void
join_family(QbotSnapshot *snapshot, QbotJob *job)
{
    QbotFamily *family = g_hash_table_lookup(snapshot->families, GUINT_TO_POINTER(job->family));

    if (family == NULL) {
        family = qbot_arena_new(snapshot->arena, QbotFamily, 1);
        family->tasks = qbot_arena_table(snapshot->arena, NULL, NULL);
        g_hash_table_insert(snapshot->families, GUINT_TO_POINTER(job->family), family);
    }
    job->next_of_family = family->first;
    family->first = job;
    family->records++;
    family->pending_records += job->state == QBOT_JOB_PENDING;
    family->running += job->state == QBOT_JOB_RUNNING;
    if (job->state == QBOT_JOB_ENDED && !job->succeeded)
        family->failed = job;
    if (job->task_list != NULL)
        family->unsplit = job;
    else
        g_hash_table_insert(family->tasks, GUINT_TO_POINTER(job->task), job);
}

void
qbot_snapshot_finish(QbotSnapshot *snapshot)
{
    QbotUser *user = NULL;

    if (!is_in_order(snapshot->jobs))
        g_ptr_array_sort(snapshot->jobs, compare_ids);
    /* Going backwards makes each linked list come out in the order of ids. */
    for (guint i = snapshot->jobs->len; i-- > 0;) {
        QbotJob *job = snapshot->jobs->pdata[i];

        if (user == NULL || user->uid != job->uid)
            user = qbot_snapshot_add_user(snapshot, job->uid);
        if (user->name == NULL)
            user->name = qbot_arena_take(snapshot->arena, g_strdup_printf("%u", job->uid));
        job->index = i;
        job->next_of_user = user->first_job;
        user->first_job = job;
        if (job->is_array || job->is_component)
            join_family(snapshot, job);
    }
    qbot_node_groups_build(snapshot);
    sum_up_jobs(snapshot);
}
