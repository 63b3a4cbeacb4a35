/* Reads the jobs. This may run 100,000 times in a poll, so what many jobs share is looked up only once. */
#include "bot/base/user.h"
#include "bot/cluster/checksum.h"
#include "bot/cluster/reader.h"
#include "bot/cluster/tres.h"

#include <pwd.h>
#include <string.h>
#include <sys/wait.h>

typedef struct {
    QbotReader *reader;
    GHashTable *partition_lists, *qos_lists; /* interned text → GPtrArray */
    const QbotJob *last; /* neighbours are mostly alike, and comparing is cheaper than looking up */
    gboolean any_groups; /* some partition is for certain groups only */
    GHashTable *checked_users;
    GHashTable *reasons, *states; /* code → text */
} JobReader;

typedef gconstpointer Find(const QbotSnapshot *snapshot, const char *name);

static gconstpointer
find_partition(const QbotSnapshot *snapshot, const char *name)
{
    return qbot_snapshot_partition(snapshot, name);
}

static gconstpointer
find_qos(const QbotSnapshot *snapshot, const char *name)
{
    return qbot_snapshot_qos(snapshot, name);
}

static GPtrArray *
resolve(QbotSnapshot *snapshot, GHashTable *known, const char *list, Find *find)
{
    GPtrArray *found = g_hash_table_lookup(known, list);

    if (found != NULL)
        return found;

    g_auto(GStrv) names = g_strsplit(list != NULL ? list : "", ",", -1);

    found = qbot_arena_list(snapshot->arena);
    for (char **name = names; *name != NULL; name++) {
        gconstpointer item = find(snapshot, *name);

        if (item != NULL)
            g_ptr_array_add(found, (gpointer)item);
    }
    g_hash_table_insert(known, (gpointer)list, found);
    return found;
}

static const char *
intern_like(QbotArena *arena, const char *text, const char *likely)
{
    return text != NULL && likely != NULL && strcmp(text, likely) == 0 && *text != '\0'
               ? likely
               : qbot_arena_intern(arena, text);
}

static void
name_state(JobReader *jobs, QbotJob *job, const slurm_job_info_t *info)
{
    QbotArena *arena = jobs->reader->snapshot->arena;
    uint32_t base = info->job_state & JOB_STATE_BASE;

    job->state = qbot_slurm_job_state(base);
    job->succeeded = base == JOB_COMPLETE;
    job->state_name = g_hash_table_lookup(jobs->states, GUINT_TO_POINTER(base));
    if (job->state_name == NULL) {
        job->state_name = qbot_arena_intern(arena, slurm_job_state_string(base));
        g_hash_table_insert(jobs->states, GUINT_TO_POINTER(base), (gpointer)job->state_name);
    }
    job->reason = g_hash_table_lookup(jobs->reasons, GUINT_TO_POINTER(info->state_reason));
    if (job->reason == NULL) {
        job->reason = qbot_arena_intern(arena, slurm_job_reason_string(info->state_reason));
        g_hash_table_insert(jobs->reasons, GUINT_TO_POINTER(info->state_reason), (gpointer)job->reason);
    }
    job->reason_text = qbot_arena_intern(arena, info->state_desc);
    if (info->exit_code < NO_VAL) {
        job->exit_signal = WIFSIGNALED(info->exit_code) ? WTERMSIG(info->exit_code) : 0;
        job->exit_code = WIFEXITED(info->exit_code) ? WEXITSTATUS(info->exit_code) : 0;
    }
}

static void
read_family(QbotArena *arena, QbotJob *job, const slurm_job_info_t *info)
{
    job->is_array = info->array_job_id != 0;
    job->is_component = info->het_job_id != 0 && info->het_job_id != NO_VAL;
    if (job->is_component) {
        job->family = info->het_job_id;
        job->task = info->het_job_offset;
    } else if (job->is_array) {
        job->family = info->array_job_id;
        job->throttle = info->array_max_tasks;
        if (info->array_task_id != NO_VAL) {
            job->task = info->array_task_id;
        } else if (info->array_task_str != NULL) {
            job->task_list =
                qbot_arena_take(arena, g_strndup(info->array_task_str, strcspn(info->array_task_str, "%")));
            job->tasks = MAX(qbot_task_list_count(job->task_list), 1);
        }
    }
}

static gint64
count_gpus(const QbotJob *job, const char *totals)
{
    gint64 count = qbot_tres_count(totals, "gres/gpu");

    /* Slurm's totals leave GPUs out unless the site has made them a TRES. */
    for (guint i = 0; count == 0 && i < job->extras->gres_count; i++) {
        const QbotGresRequest *gres = &job->extras->gres[i];

        if (strcmp(gres->name, "gpu") == 0)
            count = MAX(MAX(gres->per_job, gres->per_task * job->size.tasks),
                        MAX(gres->per_node, gres->per_socket) * job->size.min_nodes);
    }
    return count;
}

static const QbotRun *
read_run(QbotArena *arena, const slurm_job_info_t *info)
{
    if (info->nodes == NULL || *info->nodes == '\0')
        return NULL;

    QbotRun *run = qbot_arena_new(arena, QbotRun, 1);
    QbotMemory memory = qbot_read_memory(info);
    char log[PATH_MAX] = "";

    run->nodes = qbot_arena_intern(arena, info->nodes);
    run->memory = memory.per_cpu ? memory.size * info->num_cpus / MAX(info->num_nodes, 1) : memory.size;
    if (info->exit_code == ESLURMD_IO_ERROR) {
        slurm_get_job_stdout(log, sizeof log, (job_info_t *)info);
        run->unopened_log = qbot_arena_take(arena, g_strdup(log));
    }
    return run;
}

static void
read_job(JobReader *jobs, QbotJob *job, const slurm_job_info_t *info)
{
    QbotSnapshot *snapshot = jobs->reader->snapshot;
    QbotArena *arena = snapshot->arena;
    const QbotJob *last = jobs->last;
    const char *name = intern_like(arena, info->name, last->name);
    const char *partition = intern_like(arena, info->partition, last->partition);
    gboolean eligible = info->eligible_time > 0 && info->eligible_time <= snapshot->now;

    *job = (QbotJob){
        .id = info->job_id,
        .family = info->job_id,
        .uid = info->user_id,
        .gid = info->group_id,
        .tasks = 1,
        .checksum = qbot_checksum_job(info, snapshot->now),
        .task = QBOT_NO_TASK,
        .name = name != NULL ? name : "",
        .partition = partition != NULL ? partition : "",
        .account = intern_like(arena, info->account, last->account),
        .qos_name = intern_like(arena, info->qos, last->qos_name),
        .submit_host = intern_like(arena, info->alloc_node, last->submit_host),
        .association = g_hash_table_lookup(jobs->reader->associations, GUINT_TO_POINTER(info->assoc_id)),
        .submit_time = info->submit_time,
        .waiting_since = eligible && info->priority != 0 ? info->eligible_time : info->submit_time,
        .begin_time = info->eligible_time > snapshot->now ? info->eligible_time : 0,
        .start_time = info->start_time,
        .end_time = info->end_time,
        .deadline = info->deadline != NO_VAL ? info->deadline : 0,
        .time_limit = qbot_slurm_minutes(info->time_limit),
        .time_min = info->time_min >= NO_VAL ? 0 : qbot_slurm_minutes(info->time_min),
        .priority = info->priority,
        .restarts = info->restart_cnt,
        .reason_is_early = SLURM_AT_LEAST(23, 2) && info->last_sched_eval <= info->submit_time &&
                           snapshot->now < info->submit_time + 5 * QBOT_MINUTE,
        .is_configuring = (info->job_state & JOB_CONFIGURING) != 0,
        .is_cron = (info->bitflags & CRON_JOB) != 0,
        .extras = qbot_read_extras(jobs->reader, info),
        .dependency = qbot_dependency_parse(arena, info->dependency),
    };
    job->partitions = partition != NULL && partition == last->partition
                          ? last->partitions
                          : resolve(snapshot, jobs->partition_lists, partition, find_partition);
    job->qos = last->qos != NULL && job->qos_name == last->qos_name
                   ? last->qos
                   : resolve(snapshot, jobs->qos_lists, job->qos_name, find_qos);
    name_state(jobs, job, info);
    job->run = job->state != QBOT_JOB_PENDING ? read_run(arena, info) : NULL;
    read_family(arena, job, info);
    qbot_read_size(job, info);
    job->total_cpus = job->size.cpus;
    job->total_gpus = job->extras->gres_count > 0 ? count_gpus(job, info->tres_req_str) : 0;
}

/* The associations hold most names already, and a directory server is slow to ask. */
static void
name_owner(QbotSnapshot *snapshot, guint32 uid)
{
    QbotUser *user = qbot_snapshot_add_user(snapshot, uid);
    char buffer[16384];
    struct passwd storage, *entry = NULL;

    if (user->name != NULL)
        return;
    if (user->first_association != NULL)
        user->name = user->first_association->user;
    else if (getpwuid_r(uid, &storage, buffer, sizeof buffer, &entry) == 0 && entry != NULL)
        user->name = qbot_arena_intern(snapshot->arena, entry->pw_name);
    else
        user->name = qbot_arena_take(snapshot->arena, g_strdup_printf("%u", uid));
}

/* Some directory servers list a user's groups but not a group's members. So this asks, once, for the groups
 * of each user who seems to be outside a partition's AllowGroups. */
static void
check_membership(JobReader *jobs, const QbotJob *job)
{
    QbotSnapshot *snapshot = jobs->reader->snapshot;
    const char *user = qbot_snapshot_user_name(snapshot, job->uid);
    gboolean outsider = FALSE;

    QBOT_EACH (const QbotPartition, partition, job->partitions)
        outsider |= user != NULL && partition->allow_groups != NULL &&
                    !qbot_partition_has_member(snapshot, partition, job);
    if (!outsider || !g_hash_table_add(jobs->checked_users, GUINT_TO_POINTER(job->uid)))
        return;
    QBOT_EACH (const QbotPartition, partition, snapshot->partitions) {
        g_auto(GStrv) groups =
            g_strsplit(partition->allow_groups != NULL ? partition->allow_groups : "", ",", -1);

        for (char **group = groups; *group != NULL; group++) {
            if (qbot_user_is_in_group(user, *group))
                g_hash_table_add(partition->group_members, (gpointer)user);
        }
    }
}

static void
add_job(JobReader *jobs, QbotJob *job, const slurm_job_info_t *info)
{
    const QbotReader *reader = jobs->reader;

    read_job(jobs, job, info);
    if (job->uid != jobs->last->uid && (reader->owner == QBOT_EVERYONE || reader->owner == job->uid))
        name_owner(reader->snapshot, job->uid);
    if (job->state == QBOT_JOB_PENDING && jobs->any_groups)
        check_membership(jobs, job);
    g_ptr_array_add(reader->snapshot->jobs, job);
    jobs->last = job;
}

void
qbot_read_jobs(QbotReader *reader, job_info_msg_t *reply)
{
    QbotSnapshot *snapshot = reader->snapshot;
    QbotJob *records = qbot_arena_new(snapshot->arena, QbotJob, reply->record_count);
    g_autoptr(QbotArena) scratch = qbot_arena_create();
    JobReader jobs = {
        .reader = reader,
        .last = &(QbotJob){.uid = QBOT_EVERYONE},
        .partition_lists = qbot_arena_table(scratch, NULL, NULL),
        .qos_lists = qbot_arena_table(scratch, NULL, NULL),
        .reasons = qbot_arena_table(scratch, NULL, NULL),
        .states = qbot_arena_table(scratch, NULL, NULL),
        .checked_users = qbot_arena_table(scratch, NULL, NULL),
    };

    QBOT_EACH (const QbotPartition, partition, snapshot->partitions)
        jobs.any_groups |= partition->allow_groups != NULL;

    for (guint i = 0; i < reply->record_count; i++) {
        /* Another cluster of the federation has taken a job that is revoked. */
        if (!(reply->job_array[i].job_state & JOB_REVOKED))
            add_job(&jobs, &records[i], &reply->job_array[i]);
        qbot_job_record_clear(&reply->job_array[i]);
    }
    reply->record_count = 0;
}
