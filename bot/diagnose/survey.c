#include "bot/base/parallel.h"
#include "bot/diagnose/diagnoser.h"
#include "bot/diagnose/memo.h"
#include "bot/diagnose/reservations.h"

enum {
    JOBS_A_BATCH = 4000
};

static void
judge_job(const QbotDiagnoser *diagnoser, const QbotJob *job, GHashTable *memo)
{
    QbotFindings findings;
    QbotCase c = {.snapshot = diagnoser->snapshot, .job = job, .memo = memo, .findings = &findings};

    qbot_judge(&c);

    const QbotFinding *worst = qbot_findings_worst(&findings);
    const QbotFinding *maintenance = qbot_findings_find(&findings, QBOT_CAUSE_MAINTENANCE);

    *qbot_standing(diagnoser, job) = (QbotStanding){
        .key = worst->key,
        .own_verdict = worst->verdict,
        .verdict = worst->verdict,
        .in_maintenance =
            worst->verdict == QBOT_VERDICT_BLOCKED && maintenance != NULL && maintenance->under_way,
        .has_dependency = job->dependency.count > 0,
        .partition = c.partition,
        .groups = c.groups,
        .root = job,
    };
}

static void
judge_batch(guint batch, gpointer data)
{
    const QbotDiagnoser *diagnoser = data;
    const GPtrArray *jobs = diagnoser->snapshot->jobs;
    GHashTable *memo = qbot_memo_borrow(diagnoser->memos);

    for (guint i = batch * JOBS_A_BATCH; i < MIN((batch + 1) * JOBS_A_BATCH, jobs->len); i++) {
        if (((const QbotJob *)jobs->pdata[i])->state == QBOT_JOB_PENDING)
            judge_job(diagnoser, jobs->pdata[i], memo);
    }
    qbot_memo_return(diagnoser->memos, memo);
}

/* A job that is stuck behind someone else's is a problem of its own owner's, and says no more of the other.
 */
static QbotKey
key_of(const QbotDiagnoser *diagnoser, const QbotJob *job)
{
    const QbotStanding *standing = qbot_standing(diagnoser, job),
                       *root = qbot_standing(diagnoser, standing->root);

    if (root->own_verdict != root->verdict)
        return (QbotKey){.cause = QBOT_CAUSE_DEPENDENCY_STUCK, .detail = root->behind->family};
    return root->key;
}

static const char *
spell_key(QbotArena *arena, const QbotKey *key)
{
    char detail[16] = "";

    if (key->detail != 0)
        g_snprintf(detail, sizeof detail, ":%u", key->detail);
    return qbot_arena_take(arena, g_strconcat(qbot_cause_name(key->cause), ":",
                                              key->subject != NULL ? key->subject : "", detail, NULL));
}

typedef struct {
    QbotProblem problem;
    QbotKey key;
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
join_problem(QbotSurvey *survey, GHashTable *groups, const QbotJob *job)
{
    QbotDiagnoser *diagnoser = survey->diagnoser;
    QbotStanding *standing = qbot_standing(diagnoser, job);
    Group wanted = {.problem = {.uid = job->uid, .verdict = standing->verdict},
                    .key = key_of(diagnoser, job)};
    Group *group = g_hash_table_lookup(groups, &wanted);

    if (group == NULL) {
        group = qbot_arena_copy(diagnoser->arena, &wanted, sizeof wanted);
        group->problem.user = qbot_snapshot_user_name(survey->snapshot, job->uid);
        group->problem.key = spell_key(diagnoser->arena, &group->key);
        group->problem.cause = qbot_cause_name(group->key.cause);
        group->problem.own_hold = group->key.cause == QBOT_CAUSE_HELD_BY_OWNER;
        group->problem.in_maintenance = standing->in_maintenance;
        group->problem.jobs = qbot_arena_list(diagnoser->arena);
        g_hash_table_add(groups, group);
        g_ptr_array_add(survey->problems, &group->problem);
    }
    g_ptr_array_add(group->problem.jobs, (gpointer)job);
    group->problem.tasks += job->is_component && job->task > 0 ? 0 : job->tasks;
    standing->problem = &group->problem;
}

static int
compare_problems(gconstpointer a, gconstpointer b)
{
    const QbotProblem *first = *(const QbotProblem *const *)a, *second = *(const QbotProblem *const *)b;

    if (first->uid != second->uid)
        return first->uid < second->uid ? -1 : 1;
    if (first->verdict != second->verdict)
        return first->verdict > second->verdict ? -1 : 1;
    /* A hold of one's own is the least of surprises. The sort is stable, which keeps the order of ids. */
    return first->own_hold - second->own_hold;
}

static void
group_jobs(QbotSurvey *survey)
{
    g_autoptr(GHashTable) groups = g_hash_table_new(hash_group, same_group);

    /* The jobs that have the trouble come before those that wait on them. */
    for (gboolean followers = FALSE; followers <= TRUE; followers++) {
        for (guint i = 0; i < survey->snapshot->jobs->len; i++) {
            const QbotJob *job = survey->snapshot->jobs->pdata[i],
                          *root = survey->diagnoser->standings[i].root;

            if (root != NULL && (root != job) == followers)
                join_problem(survey, groups, job);
        }
    }
    g_ptr_array_sort(survey->problems, compare_problems);
}

QbotSurvey *
qbot_survey_new(QbotSnapshot *snapshot, const char *const *never_suggest)
{
    QbotSurvey *survey = g_new0(QbotSurvey, 1);
    QbotArena *arena = snapshot->arena;
    QbotDiagnoser *diagnoser = qbot_arena_new(arena, QbotDiagnoser, 1);

    *survey = (QbotSurvey){
        .snapshot = snapshot, .problems = qbot_arena_list(arena), .diagnoser = diagnoser, .references = 1};
    *diagnoser = (QbotDiagnoser){.snapshot = snapshot,
                                 .arena = arena,
                                 .memos = g_async_queue_new_full((GDestroyNotify)g_hash_table_unref),
                                 .standings = qbot_arena_new(arena, QbotStanding, snapshot->jobs->len)};
    qbot_parallel_for(snapshot->jobs->len / JOBS_A_BATCH + 1, 1, judge_batch, diagnoser);
    qbot_chains_resolve(diagnoser);
    qbot_queue_build(diagnoser);
    qbot_destinations_build(diagnoser, never_suggest);
    group_jobs(survey);
    return survey;
}

QbotSurvey *
qbot_survey_ref(QbotSurvey *survey)
{
    g_atomic_int_inc(&survey->references);
    return survey;
}

void
qbot_survey_unref(QbotSurvey *survey)
{
    if (survey == NULL || !g_atomic_int_dec_and_test(&survey->references))
        return;
    g_async_queue_unref(survey->diagnoser->memos);
    qbot_snapshot_free(survey->snapshot);
    g_free(survey);
}

const QbotProblem *
qbot_survey_problem_of(const QbotSurvey *survey, const QbotJob *job)
{
    return qbot_standing(survey->diagnoser, job)->problem;
}

gboolean
qbot_survey_misses(QbotSurvey *survey, const QbotJob *job, const QbotReservation *reservation,
                   gint64 *fitting_time)
{
    const QbotSnapshot *snapshot = survey->snapshot;
    gint64 earliest = MAX(snapshot->now, job->begin_time);
    QbotCase c = {.snapshot = snapshot, .job = job};
    QbotView spared = {.barred = &reservation, .barred_count = 1};
    gboolean runs_at_all = FALSE, runs_anyway = FALSE;

    if (!qbot_reservation_overlaps(reservation, earliest, qbot_least_time(&c)) ||
        qbot_list_has(job->extras->reservation, reservation->name))
        return FALSE;
    c.memo = qbot_memo_borrow(survey->diagnoser->memos);
    QBOT_EACH (const QbotPartition, partition, job->partitions) {
        c.shape = qbot_shape_of(snapshot, job, partition, job->qos->len > 0 ? job->qos->pdata[0] : NULL);
        runs_anyway |= qbot_case_place(&c, &spared).fits;
        runs_at_all |= qbot_case_place(&c, &(QbotView){0}).fits;
    }
    qbot_memo_return(survey->diagnoser->memos, c.memo);
    /* A shorter time is no help to a job that something else stops. */
    *fitting_time = job->is_cron || qbot_standing(survey->diagnoser, job)->verdict == QBOT_VERDICT_NEVER
                        ? 0
                        : qbot_time_within(reservation->start - earliest);
    if (*fitting_time < job->time_min)
        *fitting_time = 0;
    return runs_at_all && !runs_anyway;
}
