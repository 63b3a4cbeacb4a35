/* Follows _job_create() in Slurm's src/slurmctld/job_mgr.c. */
#include "bot/cluster/planned.h"

#include "bot/base/user.h"

#include <string.h>

/* Above any id that Slurm gives out, so that the job sorts last and no dependency names it. */
#define FIRST_ID (G_MAXUINT32 - 100000)

void
qbot_snapshot_add_submitter(QbotSnapshot *snapshot, const QbotSubmitter *submitter)
{
    const char *name = qbot_arena_intern(snapshot->arena, submitter->name);

    qbot_snapshot_add_user(snapshot, submitter->uid)->name = name;
    QBOT_EACH (const QbotPartition, partition, snapshot->partitions) {
        g_auto(GStrv) groups =
            g_strsplit(partition->allow_groups != NULL ? partition->allow_groups : "", ",", -1);

        for (char **group = groups; *group != NULL; group++) {
            if (qbot_user_is_in_group(name, *group))
                g_hash_table_add(partition->group_members, (gpointer)name);
        }
    }
}

const QbotPartition *
qbot_default_partition(const QbotSnapshot *snapshot, const QbotOptions *options)
{
    const char *name = qbot_option(options, "reservation");
    const QbotReservation *reservation = name != NULL ? qbot_snapshot_reservation(snapshot, name) : NULL;

    if (reservation != NULL && reservation->partition != NULL)
        return qbot_snapshot_partition(snapshot, reservation->partition);
    QBOT_EACH (const QbotPartition, partition, snapshot->partitions) {
        if (partition->is_default)
            return partition;
    }
    return NULL;
}

const QbotAssociation *
qbot_find_association(const QbotSnapshot *snapshot, guint32 uid, const char *account,
                      const QbotPartition *partition)
{
    const QbotUser *user = qbot_snapshot_user(snapshot, uid);
    const QbotAssociation *first = user != NULL ? user->first_association : NULL, *general = NULL;

    for (const QbotAssociation *own = first; own != NULL && account == NULL; own = own->next_of_user)
        account = own->is_default ? own->account : NULL;
    for (const QbotAssociation *own = first; own != NULL && account != NULL; own = own->next_of_user) {
        if (g_ascii_strcasecmp(own->account, account) != 0)
            continue;
        if (own->partition == NULL)
            general = own;
        else if (partition != NULL && g_ascii_strcasecmp(own->partition, partition->name) == 0)
            return own;
    }
    return general;
}

const QbotQos *
qbot_default_qos(const QbotSnapshot *snapshot, const QbotAssociation *association)
{
    guint32 id = association != NULL ? association->default_qos_id : 0;

    if (id == 0 && association != NULL && association->qos_count == 1)
        id = association->qos_ids[0];
    QBOT_EACH (const QbotQos, qos, snapshot->qos) {
        if (qos->id == id)
            return qos;
    }
    return qbot_snapshot_qos(snapshot, "normal");
}

/* A partition that takes no jobs hands them to its Alternate. */
static const QbotPartition *
follow_alternates(const QbotSnapshot *snapshot, const QbotPartition *asked)
{
    const QbotPartition *partition = asked;

    for (guint steps = 0; partition != NULL && !partition->accepts && steps < snapshot->partitions->len;
         steps++)
        partition = qbot_snapshot_partition(snapshot, partition->alternate);
    return partition != NULL && partition->accepts ? partition : asked;
}

static void
choose_partitions(const QbotSnapshot *snapshot, const QbotOptions *options, QbotJob *job)
{
    const QbotPartition *fallback = qbot_default_partition(snapshot, options);
    const char *list = qbot_option(options, "partition");
    g_auto(GStrv) names = g_strsplit(list != NULL ? list : fallback != NULL ? fallback->name : "", ",", -1);
    g_autoptr(GString) kept = g_string_new(NULL);
    gboolean any_open = FALSE;

    job->partitions = qbot_arena_list(snapshot->arena);
    for (char **name = names; *name != NULL; name++) {
        const QbotPartition *partition =
            follow_alternates(snapshot, qbot_snapshot_partition(snapshot, *name));

        if (partition != NULL && !g_ptr_array_find(job->partitions, partition, NULL))
            g_ptr_array_add(job->partitions, (gpointer)partition);
        any_open |= partition != NULL && partition->accepts;
    }
    /* Slurm drops the closed partitions of a list. */
    for (guint i = job->partitions->len; any_open && i-- > 0;) {
        if (!((const QbotPartition *)job->partitions->pdata[i])->accepts)
            g_ptr_array_remove_index(job->partitions, i);
    }
    QBOT_EACH (const QbotPartition, partition, job->partitions)
        g_string_append_printf(kept, "%s%s", kept->len > 0 ? "," : "", partition->name);
    job->partition = qbot_arena_intern(snapshot->arena, kept->len > 0 ? kept->str : list);
    job->partition = job->partition != NULL ? job->partition : "";
}

static void
choose_account(const QbotSnapshot *snapshot, const QbotOptions *options, QbotJob *job)
{
    const QbotPartition *partition = job->partitions->len > 0 ? job->partitions->pdata[0] : NULL;
    const char *account = qbot_option(options, "account"), *list = qbot_option(options, "qos");
    g_autofree char *lower = account != NULL ? g_ascii_strdown(account, -1) : NULL;

    job->association = qbot_find_association(snapshot, job->uid, account, partition);
    if (job->association == NULL && !snapshot->settings.enforces_associations)
        job->association = qbot_find_association(snapshot, job->uid, NULL, partition);
    job->account =
        job->association != NULL ? job->association->account : qbot_arena_intern(snapshot->arena, lower);

    const QbotQos *fallback = qbot_default_qos(snapshot, job->association);
    g_auto(GStrv) names = g_strsplit(list != NULL ? list : fallback != NULL ? fallback->name : "", ",", -1);

    job->qos = qbot_arena_list(snapshot->arena);
    for (char **name = names; *name != NULL; name++) {
        if (qbot_snapshot_qos(snapshot, *name) != NULL)
            g_ptr_array_add(job->qos, (gpointer)qbot_snapshot_qos(snapshot, *name));
    }
    job->qos_name = job->qos->len == 1 ? ((const QbotQos *)job->qos->pdata[0])->name
                                       : qbot_arena_intern(snapshot->arena, list);
}

static gint64
next_number(const char **at)
{
    char *end = NULL;
    guint64 number = g_ascii_strtoull(*at, &end, 10);

    *at = end + (*end != '\0');
    return (gint64)MIN(number, G_MAXINT32);
}

gint64
qbot_slurm_seconds(const char *text)
{
    if (text == NULL || !g_ascii_isdigit(*text))
        return text != NULL ? QBOT_UNLIMITED : 0;

    gint64 seconds = strchr(text, '-') != NULL ? next_number(&text) * QBOT_DAY : 0;

    seconds += next_number(&text) * QBOT_HOUR;
    seconds += next_number(&text) * QBOT_MINUTE;
    return seconds + next_number(&text);
}

static gboolean
find_limit(const QbotLimits *limits, QbotLimitKind kind, gint64 *seconds)
{
    for (guint i = 0; i < limits->count; i++) {
        if (limits->items[i].kind == kind && limits->items[i].value > 0) {
            *seconds = MIN(*seconds, limits->items[i].value * QBOT_MINUTE);
            return TRUE;
        }
    }
    return FALSE;
}

/* A job with no time gets that of MaxWall or GrpWall, where one applies (_set_time_limit() in acct_policy.c).
 */
static gint64
time_from_limits(const QbotJob *job, const QbotPartition *partition)
{
    static const QbotLimitKind kinds[] = {QBOT_LIMIT_WALL, QBOT_LIMIT_GROUP_WALL};
    const QbotQos *own = job->qos->len > 0 ? job->qos->pdata[0] : NULL;
    gboolean own_first = own != NULL && own->overrides_partition;
    const QbotQos *order[] = {own_first ? own : partition->qos, own_first ? partition->qos : own};
    gint64 seconds = QBOT_UNLIMITED;

    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if ((order[0] != NULL && find_limit(&order[0]->limits, kinds[i], &seconds)) ||
            (order[1] != NULL && find_limit(&order[1]->limits, kinds[i], &seconds)))
            continue;
        for (const QbotAssociation *level = job->association; level != NULL; level = level->parent)
            find_limit(&level->limits, kinds[i], &seconds);
    }
    return seconds;
}

static void
choose_time(const QbotSnapshot *snapshot, const QbotOptions *options, QbotJob *job)
{
    const QbotPartition *partition = job->partitions->len > 0 ? job->partitions->pdata[0] : NULL;
    gint64 begin = qbot_option_number(options, "begin");

    job->begin_time = begin > snapshot->now ? begin : 0;
    job->time_min = qbot_slurm_seconds(qbot_option(options, "time-min"));
    job->time_limit = qbot_slurm_seconds(qbot_option(options, "time"));
    job->deadline = qbot_option_number(options, "deadline");
    if (job->time_limit > 0)
        return;
    /* With a deadline and no time, Slurm lets the job have whatever is left. */
    if (job->deadline > 0 && job->time_min == 0 && (partition == NULL || !partition->has_default_time))
        job->time_min = QBOT_MINUTE;
    job->time_limit = QBOT_UNLIMITED;
    if (partition == NULL)
        return;
    if (partition->has_default_time && partition->default_time > 0) {
        job->time_limit = partition->default_time;
        return;
    }
    if (snapshot->settings.enforces_limits)
        job->time_limit = time_from_limits(job, partition);
    job->lacks_time = job->time_limit == QBOT_UNLIMITED;
    if (job->lacks_time)
        job->time_limit = partition->max_time;
}

static void
read_array(const QbotSnapshot *snapshot, const QbotOptions *options, QbotJob *job)
{
    const char *text = qbot_option(options, "array");

    if (text == NULL || job->is_component)
        return;

    GString *list = g_string_new_len(text, (gssize)strcspn(text, "%"));

    g_string_replace(list, "[", "", 0);
    g_string_replace(list, "]", "", 0);
    job->is_array = TRUE;
    job->task_list = qbot_arena_take(snapshot->arena, g_string_free(list, FALSE));
    job->tasks = MAX(qbot_task_list_count(job->task_list), 1);
    if (strchr(text, '%') != NULL)
        job->throttle = (guint32)MIN(g_ascii_strtoull(strchr(text, '%') + 1, NULL, 10), (guint64)G_MAXINT32);
}

QbotJob *
qbot_planned_job(QbotSnapshot *snapshot, const QbotSubmitter *submitter, const QbotOptions *options,
                 guint component, guint components)
{
    QbotJob *job = qbot_arena_new(snapshot->arena, QbotJob, 1);
    const char *name = qbot_arena_intern(snapshot->arena, qbot_option(options, "job-name"));
    const QbotJob *listed = qbot_snapshot_job(snapshot, FIRST_ID + component);

    *job = (QbotJob){
        .id = FIRST_ID + component,
        .family = FIRST_ID,
        .index = listed != NULL ? listed->index : 0,
        .uid = submitter->uid,
        .gid = submitter->gid,
        .tasks = 1,
        .task = components > 1 ? component : QBOT_NO_TASK,
        .is_component = components > 1,
        .is_planned = TRUE,
        .state = QBOT_JOB_PENDING,
        .state_name = "PENDING",
        .reason = "None",
        .name = name != NULL ? name : "",
        .submit_host = qbot_arena_intern(snapshot->arena, submitter->host),
        .submit_time = snapshot->now,
        .waiting_since = snapshot->now,
        /* Slurm works out a priority only for a real job. The least puts it behind all that wait. */
        .priority = 1,
        .extras = qbot_planned_extras(snapshot, options),
    };
    choose_partitions(snapshot, options, job);
    choose_account(snapshot, options, job);
    choose_time(snapshot, options, job);
    read_array(snapshot, options, job);
    qbot_planned_size(options, job);
    job->dependency = qbot_unmet_terms(
        snapshot, job, qbot_planned_terms(snapshot->arena, qbot_option(options, "dependency")));
    return job;
}

void
qbot_snapshot_add_planned(QbotSnapshot *snapshot, const GPtrArray *components)
{
    const QbotJob *first = components->pdata[0];
    const QbotJob **last = &qbot_snapshot_add_user(snapshot, first->uid)->first_job;
    QbotFamily *family = qbot_arena_new(snapshot->arena, QbotFamily, 1);

    *family = (QbotFamily){.first = first,
                           .unsplit = first->is_array ? first : NULL,
                           .records = components->len,
                           .pending_records = components->len,
                           .tasks = qbot_arena_table(snapshot->arena, NULL, NULL)};
    while (*last != NULL)
        last = &((QbotJob *)*last)->next_of_user;
    *last = first;
    for (guint i = 0; i < components->len; i++) {
        QbotJob *job = components->pdata[i];

        job->index = snapshot->jobs->len;
        job->next_of_user = job->next_of_family = i + 1 < components->len ? components->pdata[i + 1] : NULL;
        g_ptr_array_add(snapshot->jobs, job);
        if (job->is_component)
            g_hash_table_insert(family->tasks, GUINT_TO_POINTER(job->task), job);
    }
    if (first->is_array || first->is_component)
        g_hash_table_insert(snapshot->families, GUINT_TO_POINTER(first->family), family);
}
