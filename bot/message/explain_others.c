/* Says which other jobs an entry stands for. Its numbers are true only of jobs that ask for the same as the
 * one that it explains, so each other kind of job in the problem gets a headline of its own. */
#include "bot/diagnose/fix/commands.h"
#include "bot/message/explain_shared.h"
#include "bot/message/values.h"

#include <string.h>

enum {
    MOST_LISTED = 6,
    MOST_KINDS = 5
};

static gboolean
same_dependency(const QbotDependency *a, const QbotDependency *b)
{
    return a->count == b->count && a->any == b->any &&
           (a->count == 0 || memcmp(a->terms, b->terms, a->count * sizeof *a->terms) == 0);
}

/* The strings and the extras of a snapshot are interned. A component is only part of its job's request. */
static gboolean
asks_for_the_same(const QbotJob *a, const QbotJob *b)
{
    if (a->family == b->family)
        return TRUE;
    return !a->is_component && !b->is_component && a->partition == b->partition && a->account == b->account &&
           a->qos_name == b->qos_name && a->extras == b->extras && a->time_limit == b->time_limit &&
           a->time_min == b->time_min && a->begin_time == b->begin_time && a->throttle == b->throttle &&
           (a->priority == 0) == (b->priority == 0) && same_dependency(&a->dependency, &b->dependency) &&
           // NOLINTNEXTLINE(*-memory-comparison,cert-*): stray padding would only cost a line of the message
           memcmp(&a->size, &b->size, sizeof a->size) == 0;
}

/* Moves from jobs to a new list those that ask for the same as the example. */
static GPtrArray *
take_alike(GPtrArray *jobs, const QbotJob *example, QbotArena *arena)
{
    GPtrArray *alike = qbot_arena_list(arena);
    guint kept = 0;

    QBOT_EACH (QbotJob, job, jobs) {
        if (asks_for_the_same(job, example))
            g_ptr_array_add(alike, job);
        else
            jobs->pdata[kept++] = job;
    }
    g_ptr_array_set_size(jobs, (gint)kept);
    return alike;
}

static void
set_jobs(json_t *values, const char *count_name, const char *list_name, GPtrArray *jobs,
         const QbotSnapshot *snapshot, QbotArena *arena)
{
    qbot_values_set_count(values, count_name, qbot_count_tasks(jobs));
    if (jobs->len > 0)
        qbot_values_set_text(values, list_name, qbot_list_jobs(snapshot, jobs, MOST_LISTED, arena));
}

/* Takes the first kind of job out of jobs, and returns the values of its line. */
static json_t *
describe_kind(const QbotRenderContext *context, const QbotSurvey *survey, GPtrArray *jobs, QbotArena *arena)
{
    const QbotJob *example = jobs->pdata[0];
    GPtrArray *kind = take_alike(jobs, example, arena);
    GPtrArray *own = qbot_arena_list(arena), *alike = qbot_arena_list(arena);
    json_t *values = json_object();

    QBOT_EACH (QbotJob, job, kind)
        g_ptr_array_add(job->family == example->family ? own : alike, job);
    qbot_values_take(values, "headline", qbot_explain_headline(context, survey, own));
    set_jobs(values, "alike", "alike_jobs", alike, survey->snapshot, arena);
    return values;
}

static char *
describe_different(const QbotRenderContext *context, const QbotSurvey *survey, GPtrArray *jobs,
                   QbotArena *arena)
{
    g_autoptr(json_t) values = json_object();
    json_t *kinds = json_array();

    qbot_values_set_count(values, "different", qbot_count_tasks(jobs));
    while (jobs->len > 0 && json_array_size(kinds) < MOST_KINDS)
        json_array_append_new(kinds, describe_kind(context, survey, jobs, arena));
    json_object_set_new(values, "kinds", kinds);
    set_jobs(values, "more", "more_jobs", jobs, survey->snapshot, arena);
    return qbot_templates_render(context->templates, "why/different", values);
}

void
qbot_explain_others(const QbotRenderContext *context, const QbotSurvey *survey,
                    const QbotDiagnosis *diagnosis, gboolean quote_reason, json_t *entry)
{
    const QbotJob *job = diagnosis->job;
    QbotArena *arena = diagnosis->arena;
    g_autoptr(GPtrArray) different = g_ptr_array_copy(diagnosis->similar, NULL, NULL);
    g_autoptr(json_t) values = json_object();

    set_jobs(values, "alike", "alike_jobs", take_alike(different, job, arena), survey->snapshot, arena);
    set_jobs(values, "twins", "twin_jobs", diagnosis->similar, survey->snapshot, arena);
    set_jobs(values, "followers", "follower_jobs", diagnosis->dependents, survey->snapshot, arena);
    qbot_values_set_flag(values, "stuck", diagnosis->verdict >= QBOT_VERDICT_BLOCKED);
    if (quote_reason && strcmp(job->reason, "None") != 0)
        qbot_values_set_text(values, "slurm_reason", job->reason);

    g_autofree char *paragraph = qbot_paragraph_render(context, "why/others", values);
    g_autofree char *lines =
        different->len > 0 ? describe_different(context, survey, different, arena) : NULL;
    guint64 count = qbot_count_tasks(diagnosis->similar) + qbot_count_tasks(diagnosis->dependents);

    qbot_values_take(entry, "others", g_strstrip(g_strjoin("\n", paragraph, lines, NULL)));
    json_object_set_new(entry, "other_jobs", json_integer((json_int_t)count));
}
