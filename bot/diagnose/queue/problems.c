#include "bot/diagnose/queue/problems.h"

/* A job takes the key of its root. If that root is stuck behind someone else's job, the key names that job
 * but not what is wrong with it. */
static QbotFindingKey
key_of(const QbotQueue *queue, const QbotJob *job)
{
    const QbotJobStatus *status = qbot_job_status(queue, job), *root = qbot_job_status(queue, status->root);

    if (root->own_verdict != root->verdict)
        return (QbotFindingKey){.cause = QBOT_CAUSE_DEPENDENCY_STUCK, .detail = root->behind->family};
    return root->key;
}

/* The store holds this text, so its form must not change. */
static const char *
spell_key(QbotArena *arena, const QbotFindingKey *key)
{
    char detail[16] = "";

    if (key->detail != 0)
        g_snprintf(detail, sizeof detail, ":%u", key->detail);
    return qbot_arena_take(arena, g_strconcat(qbot_cause_name(key->cause), ":",
                                              key->subject != NULL ? key->subject : "", detail, NULL));
}

typedef struct {
    QbotProblem problem;
    QbotFindingKey key;
} Group;

static guint
hash_group(gconstpointer data)
{
    const Group *group = data;

    return g_direct_hash(group->key.subject) + group->key.detail * 2654435761U + group->key.cause * 31 +
           group->problem.uid * 40503U;
}

static gboolean
same_group(gconstpointer a, gconstpointer b)
{
    const Group *first = a, *second = b;

    return first->problem.uid == second->problem.uid && first->problem.verdict == second->problem.verdict &&
           qbot_key_equal(&first->key, &second->key);
}

static void
join_problem(QbotQueue *queue, GPtrArray *problems, GHashTable *groups, const QbotJob *job)
{
    QbotJobStatus *status = qbot_job_status(queue, job);
    Group wanted = {.problem = {.uid = job->uid, .verdict = status->verdict}, .key = key_of(queue, job)};
    Group *group = g_hash_table_lookup(groups, &wanted);

    if (group == NULL) {
        group = qbot_arena_copy(queue->arena, &wanted, sizeof wanted);
        group->problem.user = qbot_snapshot_user_name(queue->snapshot, job->uid);
        group->problem.key = spell_key(queue->arena, &group->key);
        group->problem.cause = qbot_cause_name(group->key.cause);
        group->problem.own_hold = group->key.cause == QBOT_CAUSE_HELD_BY_OWNER;
        group->problem.in_maintenance = status->in_maintenance;
        group->problem.jobs = qbot_arena_list(queue->arena);
        g_hash_table_add(groups, group);
        g_ptr_array_add(problems, &group->problem);
    }
    g_ptr_array_add(group->problem.jobs, (gpointer)job);
    group->problem.tasks += job->is_component && job->task > 0 ? 0 : job->tasks;
    status->problem = &group->problem;
}

static int
compare_problems(gconstpointer a, gconstpointer b)
{
    const QbotProblem *first = *(const QbotProblem *const *)a, *second = *(const QbotProblem *const *)b;

    if (first->uid != second->uid)
        return first->uid < second->uid ? -1 : 1;
    if (first->verdict != second->verdict)
        return first->verdict > second->verdict ? -1 : 1;
    /* The owner knows of their own holds, so those come last. The sort is stable, and so keeps the order of
     * ids. */
    return first->own_hold - second->own_hold;
}

GPtrArray *
qbot_group_into_problems(QbotQueue *queue)
{
    GPtrArray *problems = qbot_arena_list(queue->arena);
    g_autoptr(GHashTable) groups = g_hash_table_new(hash_group, same_group);

    /* Jobs that are stuck themselves go in before those that wait on them, so that each problem starts with a
     * job to explain. */
    for (gboolean dependents = FALSE; dependents <= TRUE; dependents++) {
        for (guint i = 0; i < queue->snapshot->jobs->len; i++) {
            const QbotJob *job = queue->snapshot->jobs->pdata[i], *root = queue->statuses[i].root;

            if (root != NULL && (root != job) == dependents)
                join_problem(queue, problems, groups, job);
        }
    }
    g_ptr_array_sort(problems, compare_problems);
    return problems;
}

guint64
qbot_count_tasks(const GPtrArray *jobs)
{
    guint64 count = 0;
    guint32 last_whole = 0;

    QBOT_EACH (const QbotJob, job, jobs) {
        if (!job->is_component || job->family != last_whole)
            count += job->tasks;
        last_whole = job->family;
    }
    return count;
}
