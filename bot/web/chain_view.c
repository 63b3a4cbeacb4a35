/* The picture of a stuck chain of dependencies. Each step holds the jobs that lie equally far behind the job
 * that is stuck itself, so that a pipeline of thousands is still a few boxes. */
#include "bot/web/views.h"

#include "bot/base/text.h"
#include "bot/message/values.h"

enum {
    MAX_STEPS = 4,
    NAME_LENGTH = 40,
};

/* Returns a table from a job's id to the GPtrArray of records that wait directly on it. Arrays and
 * heterogeneous jobs go by the id of the whole. */
static GHashTable *
index_waiters(const QbotSurvey *survey, const QbotProblem *problem)
{
    GHashTable *waiters = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);

    QBOT_EACH (QbotJob, job, problem->jobs) {
        const QbotJob *ahead = qbot_survey_stuck_behind(survey, job);

        if (ahead == NULL || ahead->family == job->family)
            continue;
        if (!g_hash_table_contains(waiters, GUINT_TO_POINTER(ahead->family)))
            g_hash_table_insert(waiters, GUINT_TO_POINTER(ahead->family), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(waiters, GUINT_TO_POINTER(ahead->family)), job);
    }
    return waiters;
}

/* Returns a record of each job that waits on one of this step, and is not yet in the picture. */
static GPtrArray *
next_step(const GPtrArray *step, GHashTable *waiters, GHashTable *drawn)
{
    GPtrArray *next = g_ptr_array_new();

    QBOT_EACH (const QbotJob, job, step) {
        const GPtrArray *behind = g_hash_table_lookup(waiters, GUINT_TO_POINTER(job->family));

        for (guint i = 0; behind != NULL && i < behind->len; i++) {
            if (g_hash_table_add(drawn, GUINT_TO_POINTER(((const QbotJob *)behind->pdata[i])->family)))
                g_ptr_array_add(next, behind->pdata[i]);
        }
    }
    return next;
}

static json_t *
describe_step(const GPtrArray *step, gboolean is_cause)
{
    const QbotJob *job = step->pdata[0];
    json_t *values = json_pack("{sI sb}", "step_job", (json_int_t)job->family, "is_cause", is_cause);

    qbot_values_take(values, "step_name", qbot_text_line(job->name, NAME_LENGTH));
    qbot_values_set_count(values, "step_more", step->len - 1);
    return values;
}

/* Returns: (nullable): the facts about what the first job waits for in vain. The diagnosis has already left
 * out of them whatever is someone else's. */
static json_t *
find_origin(const json_t *explanation)
{
    json_t *finding = NULL;
    size_t i = 0;

    json_array_foreach (json_object_get(explanation, "findings"), i, finding) {
        const char *cause = json_string_value(json_object_get(finding, "cause"));
        json_t *facts = json_object_get(finding, "facts");

        if (json_object_get(facts, "other_job") == NULL &&
            (g_str_equal(cause, qbot_cause_name(QBOT_CAUSE_DEPENDENCY_FAILED)) ||
             json_is_true(json_object_get(facts, "foreign"))))
            return facts;
    }
    return NULL;
}

json_t *
qbot_view_chain(const QbotSurvey *survey, const QbotProblem *problem, const json_t *explanation)
{
    const QbotJob *first = problem->jobs->pdata[0];
    json_t *origin = find_origin(explanation);
    g_autoptr(GHashTable) waiters = index_waiters(survey, problem);

    if (origin == NULL && !g_hash_table_contains(waiters, GUINT_TO_POINTER(first->family)))
        return NULL;

    g_autoptr(GHashTable) drawn = g_hash_table_new(NULL, NULL);
    GPtrArray *step = g_ptr_array_new();
    json_t *steps = json_array();
    json_t *values = json_pack("{sO? so}", "origin", origin, "steps", steps);
    guint64 further = 0;

    g_ptr_array_add(step, (gpointer)first);
    g_hash_table_add(drawn, GUINT_TO_POINTER(first->family));
    while (step->len > 0) {
        g_autoptr(GPtrArray) done = step;

        if (json_array_size(steps) + (origin != NULL) < MAX_STEPS)
            json_array_append_new(steps, describe_step(done, origin == NULL && json_array_size(steps) == 0));
        else
            further += done->len;
        step = next_step(done, waiters, drawn);
    }
    g_ptr_array_unref(step);
    qbot_values_set_count(values, "further", further);
    return values;
}
