/* Finds the job records to explain for a job id or an owner. */
#include "bot/message/explain_shared.h"

/* Each entry lists the jobs that depend on its job, so the cost grows with the square of their number. Above
 * this many jobs, an owner gets an entry for each problem instead. */
enum {
    MOST_UNGROUPED = 2000
};

static int
urgency(const QbotSurvey *survey, const QbotJob *job)
{
    const QbotProblem *problem = qbot_survey_problem_of(survey, job);

    return problem != NULL ? 2 + (int)problem->verdict : job->state == QBOT_JOB_RUNNING;
}

const QbotJob *
qbot_explain_find(const QbotSurvey *survey, const QbotJobId *id)
{
    const QbotFamily *family = qbot_snapshot_family(survey->snapshot, id->job);
    const QbotJob *worst = NULL;

    if (family == NULL)
        return id->task == QBOT_NO_TASK ? qbot_snapshot_job(survey->snapshot, id->job) : NULL;
    if (id->task != QBOT_NO_TASK)
        return qbot_snapshot_task(survey->snapshot, id->job, id->task);
    for (const QbotJob *record = family->first; record != NULL; record = record->next_of_family) {
        if (worst == NULL || urgency(survey, record) > urgency(survey, worst))
            worst = record;
    }
    return worst;
}

static json_t *
explain_pending(const QbotRenderContext *context, const QbotSurvey *survey, const QbotJob *job,
                gboolean whole_family, QbotExplainFlags flags)
{
    const QbotProblem *problem = qbot_survey_problem_of(survey, job);
    const QbotFamily *family = whole_family ? qbot_snapshot_family(survey->snapshot, job->family) : NULL;
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    json_int_t tasks = 0;

    if (flags & QBOT_EXPLAIN_WHOLE_PROBLEM)
        return qbot_explain_jobs(context, survey, problem->jobs, flags);
    g_ptr_array_add(jobs, (gpointer)job);
    for (const QbotJob *record = family != NULL ? family->first : NULL; record != NULL;
         record = record->next_of_family) {
        if (record != job && (qbot_survey_problem_of(survey, record) == problem ||
                              (record->is_component && record->state == QBOT_JOB_PENDING)))
            g_ptr_array_add(jobs, (gpointer)record);
        tasks += record->state == QBOT_JOB_PENDING ? record->tasks : 0;
    }

    json_t *entry = qbot_explain_jobs(context, survey, jobs, flags);

    if (family != NULL && job->is_array) {
        json_object_set_new(entry, "job", json_sprintf("%u", job->family));
        json_object_set_new(entry, "tasks", json_integer(tasks));
    }
    return entry;
}

json_t *
qbot_explain_id(const QbotRenderContext *context, const QbotSurvey *survey, const QbotJobId *id,
                QbotExplainFlags flags)
{
    const QbotJob *job = qbot_explain_find(survey, id);

    if (job == NULL)
        return NULL;

    gboolean whole = job->is_component || (id->task == QBOT_NO_TASK && id->job == job->family);

    if (job->state != QBOT_JOB_PENDING)
        return qbot_explain_state(
            context, job, whole && job->is_array ? qbot_snapshot_family(survey->snapshot, job->family) : NULL,
            whole ? g_strdup_printf("%u", job->family) : qbot_job_label(job));
    return explain_pending(context, survey, job, whole, flags);
}

static void
add_each_job(json_t *entries, const QbotRenderContext *context, const QbotSurvey *survey,
             const QbotProblem *problem, GHashTable *seen, QbotExplainFlags flags)
{
    QBOT_EACH (const QbotJob, job, problem->jobs) {
        if (g_hash_table_add(seen, GUINT_TO_POINTER(job->family)))
            json_array_append_new(entries, explain_pending(context, survey, job, TRUE, flags));
    }
}

json_t *
qbot_explain_owner(const QbotRenderContext *context, const QbotSurvey *survey, guint32 uid,
                   QbotExplainFlags flags)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    json_t *entries = json_array();
    guint records = 0;

    QBOT_EACH (const QbotProblem, problem, survey->problems)
        records += problem->uid == uid ? problem->jobs->len : 0;
    QBOT_EACH (const QbotProblem, problem, survey->problems) {
        if (problem->uid != uid)
            continue;
        if (flags & QBOT_EXPLAIN_GROUPED || records > MOST_UNGROUPED)
            json_array_append_new(entries, qbot_explain_jobs(context, survey, problem->jobs,
                                                             flags | QBOT_EXPLAIN_WHOLE_PROBLEM));
        else
            add_each_job(entries, context, survey, problem, seen, flags);
    }
    return entries;
}
