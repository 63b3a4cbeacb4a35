#include "bot/cluster/job_records.h"

#include <string.h>

struct QbotJobRecords {
    QbotArena *arena;
    GPtrArray *all;
    GHashTable *by_id;     /* QbotJobRecord */
    GHashTable *by_family; /* GPtrArray of QbotJobRecord */
};

QbotJobRecords *
qbot_job_records_new(void)
{
    QbotJobRecords *records = g_new(QbotJobRecords, 1);
    QbotArena *arena = qbot_arena_create();

    *records = (QbotJobRecords){.arena = arena,
                                .all = qbot_arena_list(arena),
                                .by_id = qbot_arena_table(arena, NULL, NULL),
                                .by_family = qbot_arena_table(arena, NULL, NULL)};
    return records;
}

void
qbot_job_records_free(QbotJobRecords *records)
{
    if (records != NULL)
        qbot_arena_free(records->arena);
    g_free(records);
}

static void
add_usage(QbotJobRecord *known, const QbotJobRecord *record)
{
    /* A record that ended at another time is of an earlier run, or of an earlier job with the same id. */
    if (record->cpus == 0 || record->uid != known->uid || record->end_time != known->end_time)
        return;
    known->cancelled_by = record->cancelled_by;
    known->memory_used = record->memory_used;
    known->memory_asked = record->memory_asked > 0 ? record->memory_asked : known->memory_asked;
    known->several_tasks = record->several_tasks;
    known->step_out_of_memory = record->step_out_of_memory;
    known->cpus = record->cpus;
    known->cpu_seconds = record->cpu_seconds;
}

/* A job that is requeued runs again under the same id, and only its last run says how it ended. */
static gboolean
is_later_run(const QbotJobRecord *record, const QbotJobRecord *known)
{
    return record->state == QBOT_JOB_ENDED && known->state == QBOT_JOB_ENDED && record->uid == known->uid &&
           record->family == known->family && record->submit_time > known->submit_time &&
           record->end_time > known->end_time;
}

static void
copy_record(QbotArena *arena, QbotJobRecord *copy, const QbotJobRecord *record)
{
    const char **texts[] = {&copy->name,   &copy->state_name, &copy->partition,
                            &copy->reason, &copy->nodes,      &copy->log};

    *copy = *record;
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = qbot_arena_intern(arena, *texts[i]);
}

void
qbot_job_records_add(QbotJobRecords *records, const QbotJobRecord *record)
{
    QbotArena *arena = records->arena;
    QbotJobRecord *known = g_hash_table_lookup(records->by_id, GUINT_TO_POINTER(record->id));
    GPtrArray *family = g_hash_table_lookup(records->by_family, GUINT_TO_POINTER(record->family));

    if (known != NULL) {
        if (is_later_run(record, known))
            copy_record(arena, known, record);
        else
            add_usage(known, record);
        return;
    }
    /* Job ids are used again, so accounting may hold someone else's job under the same id. */
    if (family != NULL && ((const QbotJobRecord *)family->pdata[0])->uid != record->uid)
        return;
    if (family == NULL) {
        family = qbot_arena_list(arena);
        g_hash_table_insert(records->by_family, GUINT_TO_POINTER(record->family), family);
    }

    QbotJobRecord *copy = qbot_arena_new(arena, QbotJobRecord, 1);

    copy_record(arena, copy, record);
    g_hash_table_insert(records->by_id, GUINT_TO_POINTER(copy->id), copy);
    g_ptr_array_add(family, copy);
    g_ptr_array_add(records->all, copy);
}

QbotJobRecord
qbot_job_record_of(const QbotJob *job)
{
    return (QbotJobRecord){
        .id = job->id,
        .family = job->family,
        .task = job->task,
        .uid = job->uid,
        .tasks = job->tasks,
        .is_array = job->is_array,
        .state = job->state,
        .name = job->name,
        .state_name = job->state_name,
        .partition = job->partition,
        .reason = job->reason,
        .nodes = job->run != NULL ? job->run->nodes : NULL,
        .exit_code = job->exit_code,
        .exit_signal = job->exit_signal,
        .log_not_opened = job->run != NULL && job->run->unopened_log != NULL,
        .log = job->run != NULL ? job->run->unopened_log : NULL,
        .submit_time = job->submit_time,
        .start_time = job->start_time,
        .end_time = job->end_time,
        .time_limit = job->time_limit,
        .memory_asked = job->run != NULL ? job->run->memory : 0,
        .cancelled_by = QBOT_UNKNOWN_USER,
    };
}

void
qbot_job_records_add_listed(QbotJobRecords *records, const QbotSnapshot *snapshot, guint32 id)
{
    const QbotFamily *family = qbot_snapshot_family(snapshot, id);

    for (const QbotJob *job = family != NULL ? family->first : qbot_snapshot_job(snapshot, id); job != NULL;
         job = family != NULL ? job->next_of_family : NULL) {
        QbotJobRecord record = qbot_job_record_of(job);

        qbot_job_records_add(records, &record);
    }
}

static int
by_task(gconstpointer a, gconstpointer b)
{
    const QbotJobRecord *first = *(const QbotJobRecord *const *)a, *second = *(const QbotJobRecord *const *)b;

    return (first->task > second->task) - (first->task < second->task);
}

GPtrArray *
qbot_job_records_select(const QbotJobRecords *records, const QbotJobId *id)
{
    const GPtrArray *family = g_hash_table_lookup(records->by_family, GUINT_TO_POINTER(id->job));
    QbotJobRecord *alone = g_hash_table_lookup(records->by_id, GUINT_TO_POINTER(id->job));
    GPtrArray *selected = g_ptr_array_new();

    if (family == NULL) {
        if (alone != NULL && id->task == QBOT_NO_TASK)
            g_ptr_array_add(selected, alone);
        return selected;
    }
    QBOT_EACH (QbotJobRecord, record, family) {
        if (id->task == QBOT_NO_TASK || id->task == record->task)
            g_ptr_array_add(selected, record);
    }
    g_ptr_array_sort(selected, by_task);
    return selected;
}

const GPtrArray *
qbot_job_records_all(const QbotJobRecords *records)
{
    return records->all;
}

gboolean
qbot_job_record_failed(const QbotJobRecord *record)
{
    return record->state == QBOT_JOB_ENDED && strcmp(record->state_name, "COMPLETED") != 0 &&
           strcmp(record->state_name, "CANCELLED") != 0;
}
