/* Turns a diagnosis into one entry of `why --json`. Alerts and the terminal output are made from the same
 * entry. */
#include "bot/base/schedule.h"
#include "bot/base/text.h"
#include "bot/message/explain_forecast.h"
#include "bot/message/explain_shared.h"
#include "bot/message/reasons.h"
#include "bot/message/values.h"

#include <string.h>

enum {
    LONGEST_NAME = 60
};

typedef struct {
    const QbotRenderContext *context;
    const QbotSnapshot *snapshot;
    const QbotDiagnosis *diagnosis;
    json_t *clauses; /* of the findings that decide the verdict */
    gboolean has_forecast;
    gboolean reason_quoted; /* Slurm's reason is quoted in only one sentence */
} Writer;

static void
add_reason_meaning(const Writer *writer, json_t *values, const QbotJob *job)
{
    g_autoptr(json_t) known = qbot_reason_explain(writer->context->templates, job->reason);

    qbot_values_set_text(values, "slurm_text", job->reason_text);
    if (known == NULL)
        return;
    json_object_set(values, "meaning", json_object_get(known, "text"));
    qbot_values_take(values, "advice",
                     qbot_reason_advice_within_why(json_string_value(json_object_get(known, "advice"))));
}

static json_t *
values_of(Writer *writer, const QbotFinding *finding)
{
    const QbotJob *job = finding->job, *lead = writer->diagnosis->job;
    json_t *values = qbot_facts_to_values(&finding->facts, writer->context->zone);

    qbot_values_set_flag(values, "has_forecast", writer->has_forecast);
    qbot_values_set_flag(values, "all_is_well", writer->diagnosis->verdict == QBOT_VERDICT_SCHEDULED);
    if (job != lead || job->is_component)
        qbot_values_take(values, job->family == lead->family ? "part" : "other_job",
                         qbot_job_name(writer->snapshot, job));
    if (!writer->reason_quoted && job->family == lead->family &&
        qbot_cause_has_reason(finding->key.cause, job->reason)) {
        qbot_values_set_text(values, "slurm_reason", job->reason);
        writer->reason_quoted = TRUE;
    }
    if (finding->key.cause == QBOT_CAUSE_OTHER_REASON) {
        add_reason_meaning(writer, values, job);
        writer->reason_quoted = TRUE;
    }
    /* A note that one of the job's partitions is unusable quotes the clause of the cause that rules it out.
     */
    if (json_object_get(values, "as") != NULL) {
        g_auto(QbotClauseAndText) words = qbot_clause_render(
            writer->context, "causes/", json_string_value(json_object_get(values, "as")), values);

        qbot_values_take(values, "because", g_strdup(words.clause));
    }
    return values;
}

/* Two limits of one QOS or account give the same clause, which the summary should have only once. */
static void
add_clause(const Writer *writer, const char *clause)
{
    for (gsize i = 0; i < json_array_size(writer->clauses); i++) {
        if (g_str_equal(json_string_value(json_array_get(writer->clauses, i)), clause))
            return;
    }
    json_array_append_new(writer->clauses, json_string_nocheck(clause));
}

static json_t *
explain_finding(Writer *writer, const QbotFinding *finding)
{
    json_t *entry = json_object(), *values = values_of(writer, finding);
    const char *cause = qbot_cause_name(finding->key.cause);
    g_auto(QbotClauseAndText) words = qbot_clause_render(writer->context, "causes/", cause, values);
    const QbotDiagnosis *diagnosis = writer->diagnosis;
    gboolean is_note = finding->key.cause >= QBOT_CAUSE_FIRST_NOTE;
    QbotVerdict verdict = is_note ? MIN(diagnosis->verdict, QBOT_VERDICT_WAITING) : finding->verdict;

    if (json_array_size(writer->clauses) == 0 || (finding->verdict == diagnosis->verdict && !is_note &&
                                                  finding->job->family == diagnosis->job->family))
        add_clause(writer, words.clause);
    json_object_set_new_nocheck(entry, "cause", json_string_nocheck(cause));
    json_object_set_new_nocheck(entry, "verdict", json_string_nocheck(qbot_verdict_name(verdict)));
    json_object_set_new_nocheck(entry, "text", json_string_nocheck(words.text));
    json_object_set_new_nocheck(entry, "facts", values);
    return entry;
}

/* Returns the id of the whole job or array if all of it is meant, and otherwise that of the one task. */
static char *
entry_label(const QbotSnapshot *snapshot, const QbotDiagnosis *diagnosis)
{
    const QbotJob *job = diagnosis->job;

    return job->is_component || diagnosis->own->len > 1 ? g_strdup_printf("%u", job->family)
                                                        : qbot_job_name(snapshot, job);
}

static void
add_headline(const Writer *writer, json_t *entry)
{
    const QbotDiagnosis *diagnosis = writer->diagnosis;
    QbotCause cause = diagnosis->findings.items[0].key.cause;
    g_autoptr(json_t) values = json_object();
    guint64 tasks = qbot_count_tasks(diagnosis->own);

    json_object_set_nocheck(values, "job", json_object_get(entry, "job"));
    json_object_set_nocheck(values, "name", json_object_get(entry, "name"));
    json_object_set_nocheck(values, "clause", json_array_get(writer->clauses, 0));
    qbot_values_set_count(values, "tasks", tasks > 1 ? tasks : 0);
    qbot_values_set_flag(values,
                         cause >= QBOT_CAUSE_HELD_BY_STAFF && cause <= QBOT_CAUSE_HELD_BY_OWNER
                             ? "held"
                             : qbot_verdict_name(diagnosis->verdict),
                         TRUE);
    qbot_values_take(entry, "headline", qbot_paragraph_render(writer->context, "why/headline", values));
    json_array_remove(writer->clauses, 0);
    json_object_set_nocheck(values, "more_clauses", writer->clauses);
    json_object_set_nocheck(values, "headline", json_object_get(entry, "headline"));
    qbot_values_take(entry, "summary", qbot_paragraph_render(writer->context, "why/summary", values));
}

static json_t *
new_entry(const QbotJob *job, char *label, guint64 tasks)
{
    json_t *entry = json_object();

    qbot_values_take(entry, "job", label);
    qbot_values_take(entry, "name", qbot_text_line(job->name, LONGEST_NAME));
    json_object_set_new_nocheck(entry, "tasks", json_integer((json_int_t)tasks));
    qbot_values_set_text(entry, "state", job->state_name);
    qbot_values_set_text(entry, "slurm_reason", job->reason);
    json_object_set_new_nocheck(entry, "verdict", json_null());
    json_object_set_new_nocheck(entry, "estimated_start", json_null());
    json_object_set_new_nocheck(entry, "forecast", json_null());
    json_object_set_new_nocheck(entry, "forecast_text", json_string_nocheck(""));
    return entry;
}

json_t *
qbot_explain_jobs(const QbotRenderContext *context, const QbotSurvey *survey, const GPtrArray *jobs,
                  QbotExplainFlags flags)
{
    g_autoptr(QbotDiagnosis) diagnosis = qbot_diagnose(survey, jobs, !(flags & QBOT_EXPLAIN_NO_SHELL));
    g_autoptr(json_t) clauses = json_array();
    const QbotStartForecast forecast = qbot_forecast_diagnosed(survey, diagnosis);
    Writer writer = {.context = context,
                     .snapshot = survey->snapshot,
                     .diagnosis = diagnosis,
                     .clauses = clauses,
                     .has_forecast = forecast.result == QBOT_FORECAST_GIVEN};
    json_t *entry =
        new_entry(diagnosis->job, entry_label(survey->snapshot, diagnosis), qbot_count_tasks(diagnosis->own));
    json_t *findings = json_array();

    for (guint i = 0; i < diagnosis->findings.count; i++)
        json_array_append_new(findings, explain_finding(&writer, &diagnosis->findings.items[i]));
    qbot_values_set_text(entry, "verdict", qbot_verdict_name(diagnosis->verdict));
    if (diagnosis->estimated_start > 0)
        qbot_values_take(entry, "estimated_start",
                         qbot_time_rfc3339(diagnosis->estimated_start, context->zone));
    qbot_values_set_text(entry, "problem", qbot_survey_problem_of(survey, diagnosis->job)->key);
    add_headline(&writer, entry);
    qbot_explain_others(context, survey, diagnosis, !writer.reason_quoted, entry);
    json_object_set_new_nocheck(entry, "findings", findings);
    json_object_set_new_nocheck(entry, "fixes",
                                qbot_explain_fixes(context, survey->snapshot, diagnosis, findings, flags));
    qbot_explain_forecast(context, &forecast, survey->snapshot->now, entry);
    return entry;
}

char *
qbot_explain_headline(const QbotRenderContext *context, const QbotSurvey *survey, const GPtrArray *jobs)
{
    g_autoptr(QbotDiagnosis) diagnosis = qbot_diagnose_without_fixes(survey, jobs);
    g_autoptr(json_t) clauses = json_array();
    g_autoptr(json_t) entry = new_entry(diagnosis->job, entry_label(survey->snapshot, diagnosis), 1);
    Writer writer = {
        .context = context, .snapshot = survey->snapshot, .diagnosis = diagnosis, .clauses = clauses};

    json_decref(explain_finding(&writer, &diagnosis->findings.items[0]));
    add_headline(&writer, entry);
    return g_strdup(json_string_value(json_object_get(entry, "headline")));
}

json_t *
qbot_explain_problem(const QbotRenderContext *context, QbotSurvey *survey, const QbotProblem *problem)
{
    return qbot_explain_jobs(context, survey, problem->jobs, QBOT_EXPLAIN_WHOLE_PROBLEM);
}

/* array is nullable. Tasks that slurmctld has forgotten are not counted. */
static void
set_failed_tasks(json_t *values, const QbotFamily *array)
{
    guint64 failed = 0;

    for (const QbotJob *task = array != NULL ? array->first : NULL; task != NULL;
         task = task->next_of_family) {
        if (task->state == QBOT_JOB_ENDED && !task->succeeded &&
            !g_str_equal(task->state_name, "CANCELLED") && failed++ == 0)
            qbot_values_take(values, "failed_task", qbot_job_label(task));
    }
    qbot_values_set_count(values, "failed_tasks", failed);
}

json_t *
qbot_explain_state(const QbotRenderContext *context, const QbotJob *job, const QbotFamily *array, char *label)
{
    json_t *entry = new_entry(job, label, 1);
    g_autoptr(json_t) values = json_copy(entry);
    gboolean running = strcmp(job->state_name, "RUNNING") == 0;

    set_failed_tasks(values, array);
    qbot_values_set_flag(values, "running", running);
    qbot_values_set_flag(values, "booting", job->is_configuring);
    qbot_values_set_flag(values, "ended", job->state == QBOT_JOB_ENDED);
    qbot_values_set_flag(values, "succeeded", job->succeeded);
    qbot_values_set_count(values, "exit_code", (guint64)job->exit_code);
    qbot_values_take(
        values, "time",
        qbot_time_format(job->state == QBOT_JOB_ENDED ? job->end_time : job->start_time, context->zone));
    qbot_values_take(entry, "summary", qbot_paragraph_render(context, "why/not-pending", values));
    json_object_set(entry, "headline", json_object_get(entry, "summary"));
    json_object_set_new(entry, "others", json_string(""));
    json_object_set_new(entry, "other_jobs", json_integer(0));
    json_object_set_new(entry, "findings", json_array());
    json_object_set_new(entry, "fixes", json_array());
    return entry;
}
