#include "bot/message/explain_result.h"

#include "bot/base/schedule.h"
#include "bot/base/text.h"
#include "bot/diagnose/result.h"
#include "bot/message/explain_shared.h"
#include "bot/message/values.h"

enum {
    LONGEST_NAME = 60
};

typedef struct {
    const QbotRenderContext *context;
    json_t *entry;
    json_t *shared; /* the values that every template gets beside its finding's facts */
} Writer;

static char *
label_of(const QbotJobRecord *record)
{
    if (record->task == QBOT_NO_TASK)
        return g_strdup_printf("%u", record->family);
    return g_strdup_printf("%u%c%u", record->family, record->is_array ? '_' : '+', record->task);
}

static void
add_advice(const Writer *writer, const char *cause, const json_t *values)
{
    g_autofree char *name = g_strconcat("results/advice/", cause, NULL);
    g_autofree char *text = qbot_templates_has(writer->context->templates, name)
                                ? qbot_paragraph_render(writer->context, name, values)
                                : NULL;

    if (text != NULL && *g_strstrip(text) != '\0')
        json_array_append_new(json_object_get(writer->entry, "fixes"),
                              json_pack("{ss ss s[]}", "effect", "advice", "text", text, "commands"));
}

static void
add_finding(const Writer *writer, const QbotResultFinding *finding)
{
    json_t *facts = qbot_facts_to_values(&finding->facts, writer->context->zone);
    g_autoptr(json_t) values = json_copy(facts);

    json_object_update_missing(values, writer->shared);

    g_auto(QbotClauseAndText) words = qbot_clause_render(writer->context, "results/", finding->cause, values);

    if (json_object_get(writer->shared, "clause") == NULL)
        qbot_values_set_text(writer->shared, "clause", words.clause);
    json_array_append_new(
        json_object_get(writer->entry, "findings"),
        json_pack("{ss sn ss so}", "cause", finding->cause, "verdict", "text", words.text, "facts", facts));
    add_advice(writer, finding->cause, values);
}

/* Slurm forgets an array's tasks one by one, so the count is sure only until the first could be gone. */
static gboolean
may_lack_tasks(const QbotSnapshot *snapshot, const QbotJobRecord *record)
{
    return snapshot->settings.min_job_age > 0 &&
           snapshot->now - record->submit_time > snapshot->settings.min_job_age;
}

static json_t *
new_entry(const QbotResult *result, guint records)
{
    const QbotJobRecord *record = result->record;
    g_autofree char *label = records > 1 ? g_strdup_printf("%u", record->family) : label_of(record);
    g_autofree char *name = qbot_text_line(record->name, LONGEST_NAME);

    return json_pack("{ss ss sI ss ss sn sn sn ss ss si s[] s[]}", "job", label, "name", name, "tasks",
                     (json_int_t)result->tasks, "state", record->state_name, "slurm_reason",
                     record->reason != NULL ? record->reason : "None", "verdict", "estimated_start",
                     "forecast", "forecast_text", "", "others", "", "other_jobs", 0, "findings", "fixes");
}

static void
add_summary(const Writer *writer, const QbotResult *result)
{
    g_autoptr(json_t) values = json_copy(writer->entry);

    qbot_values_set_flag(values, "ended", TRUE);
    qbot_values_set_flag(values, "succeeded", g_str_equal(result->record->state_name, "COMPLETED"));
    qbot_values_set_count(values, "exit_code", (guint64)result->record->exit_code);
    qbot_values_take(values, "time", qbot_time_format(result->end_time, writer->context->zone));
    qbot_values_take(writer->entry, "end_time", qbot_time_rfc3339(result->end_time, writer->context->zone));
    qbot_values_set_flag(values, "failed", result->failed);
    json_object_set(values, "clause", json_object_get(writer->shared, "clause"));
    qbot_values_take(writer->entry, "summary",
                     qbot_paragraph_render(writer->context, "why/not-pending", values));
    qbot_values_take(writer->entry, "headline",
                     qbot_paragraph_render(writer->context, "results/headline", values));
}

json_t *
qbot_explain_result(const QbotRenderContext *context, const QbotSnapshot *snapshot, const GPtrArray *records,
                    gboolean all_known)
{
    g_autoptr(QbotArena) arena = qbot_arena_create();
    g_autoptr(json_t) shared = json_object();
    QbotResult result;

    qbot_result_find(snapshot, records, arena, &result);

    Writer writer = {.context = context, .entry = new_entry(&result, records->len), .shared = shared};
    gboolean stands_for_all = result.record->tasks == result.tasks || result.record->task == QBOT_NO_TASK;

    json_object_set(shared, "job", json_object_get(writer.entry, "job"));
    qbot_values_set_text(shared, "support", context->config->site.support);
    qbot_values_set_flag(shared, "many", result.tasks > 1);
    qbot_values_set_flag(shared, "partial", !all_known && may_lack_tasks(snapshot, result.record));
    if (records->len > 1 && (!result.record->is_array || !stands_for_all))
        qbot_values_take(shared, "part", label_of(result.record));
    for (guint i = 0; i < result.count; i++) {
        /* "Every task completed" has been said by the count of the tasks. */
        if (result.tasks == 1 || !g_str_equal(result.findings[i].cause, "completed"))
            add_finding(&writer, &result.findings[i]);
    }
    add_summary(&writer, &result);
    return writer.entry;
}
