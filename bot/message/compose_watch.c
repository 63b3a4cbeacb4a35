#include "bot/message/compose_watch.h"

#include "bot/base/schedule.h"
#include "bot/base/text.h"
#include "bot/diagnose/result.h"
#include "bot/message/compose_shared.h"
#include "bot/message/explain_result.h"
#include "bot/message/explain_shared.h"
#include "bot/message/quantity.h"

enum {
    LONGEST_NAME = 60,
    MOST_STARTS_LISTED = 30,
    MOST_IDS_LISTED = 20,
};

static json_t *
start_values(const QbotRenderContext *context, const QbotJob *job)
{
    json_t *values = json_object();
    gint64 waited = job->start_time - job->submit_time;

    qbot_values_take(values, "job", g_strdup_printf("%u", job->family));
    qbot_values_take(values, "name", qbot_text_line(job->name, LONGEST_NAME));
    qbot_values_take(values, "time", qbot_time_format(job->start_time, context->zone));
    qbot_values_set_flag(values, "array", job->is_array);
    qbot_values_set_text(values, "nodes", job->is_component ? NULL : job->run->nodes);
    if (waited >= QBOT_MINUTE)
        qbot_values_take(values, "waited", qbot_say_duration(waited));
    if (job->time_limit != QBOT_UNLIMITED)
        qbot_values_take(values, "until", qbot_time_format(job->start_time + job->time_limit, context->zone));
    return values;
}

QbotMessage *
qbot_compose_started(const QbotRenderContext *context, const QbotSnapshot *snapshot, const GPtrArray *jobs)
{
    json_t *first = start_values(context, jobs->pdata[0]);

    qbot_values_set_count(first, "more", jobs->len - 1);

    QbotMessage *message =
        qbot_compose_start(context->templates, "watch/started", snapshot->cluster_name, first);
    QbotSection *section = qbot_message_add_section(message, QBOT_TONE_GOOD, NULL, NULL);

    for (guint i = 0; i < MIN(jobs->len, MOST_STARTS_LISTED); i++) {
        g_autoptr(json_t) values = start_values(context, jobs->pdata[i]);
        g_autofree char *text = qbot_paragraph_render(context, "watch/started/job", values);

        qbot_section_add(section, QBOT_BLOCK_TEXT, text);
    }
    if (jobs->len > MOST_STARTS_LISTED)
        qbot_compose_block(context->templates, section, QBOT_BLOCK_TEXT, "watch/started/rest",
                           qbot_compose_more(jobs->len - MOST_STARTS_LISTED));
    return message;
}

/* Jobs that ended in the same way. */
typedef struct {
    gboolean failed;
    GPtrArray *jobs; /* QbotEndedJob */
} Group;

/* Each array stands alone, because its section names the tasks that failed. */
static char *
group_key(const QbotEndedJob *job)
{
    const QbotJobRecord *record = job->records->len == 1 ? job->records->pdata[0] : NULL;

    if (record == NULL || record->is_array)
        return g_strdup_printf("%u", job->id);
    return g_strdup_printf("%s %d %d %u", qbot_result_cause(record), record->exit_code, record->exit_signal,
                           record->cancelled_by);
}

static int
failures_first(gconstpointer a, gconstpointer b)
{
    return (*(const Group *const *)b)->failed - (*(const Group *const *)a)->failed;
}

static GPtrArray *
group_jobs(const GArray *jobs, QbotArena *arena)
{
    GHashTable *by_key = qbot_arena_table(arena, g_str_hash, g_str_equal);
    GPtrArray *groups = qbot_arena_list(arena);

    for (guint i = 0; i < jobs->len; i++) {
        QbotEndedJob *job = &g_array_index(jobs, QbotEndedJob, i);
        const char *key = qbot_arena_take(arena, group_key(job));
        Group *group = g_hash_table_lookup(by_key, key);

        if (group == NULL) {
            group = qbot_arena_new(arena, Group, 1);
            group->jobs = qbot_arena_list(arena);
            g_hash_table_insert(by_key, (gpointer)key, group);
            g_ptr_array_add(groups, group);
        }
        QBOT_EACH (const QbotJobRecord, record, job->records)
            group->failed |= qbot_job_record_failed(record);
        g_ptr_array_add(group->jobs, job);
    }
    g_ptr_array_sort(groups, failures_first);
    return groups;
}

static char *
list_ids(const GPtrArray *jobs, guint from)
{
    GString *list = g_string_new(NULL);

    for (guint i = from; i < MIN(jobs->len, from + MOST_IDS_LISTED); i++)
        g_string_append_printf(list, "%s%u", i > from ? ", " : "",
                               ((const QbotEndedJob *)jobs->pdata[i])->id);
    return g_string_free(g_string_append(list, jobs->len > from + MOST_IDS_LISTED ? ", …" : ""), FALSE);
}

static json_t *
explain_unknown(const QbotRenderContext *context, guint32 id)
{
    json_t *entry = json_object();

    qbot_values_take(entry, "job", g_strdup_printf("%u", id));

    g_auto(QbotClauseAndText) words = qbot_clause_render(context, "watch/ended/", "unknown", entry);

    json_object_update_new(
        entry, json_pack("{ss s[{ss}]}", "headline", words.clause, "findings", "text", words.text));
    return entry;
}

static json_t *
explain_group(const QbotRenderContext *context, const QbotSnapshot *snapshot, const Group *group,
              gboolean all_known)
{
    const QbotEndedJob *job = group->jobs->pdata[0];
    json_t *entry = job->records->len > 0 ? qbot_explain_result(context, snapshot, job->records, all_known)
                                          : explain_unknown(context, job->id);

    qbot_values_set_count(entry, "alike", group->jobs->len - 1);
    qbot_values_take(entry, "alike_jobs", list_ids(group->jobs, 1));
    return entry;
}

static QbotMessage *
start_ended(const QbotRenderContext *context, const QbotSnapshot *snapshot, const GArray *jobs, json_t *entry)
{
    json_t *values = qbot_compose_more(jobs->len - 1);

    for (guint i = 0; i < jobs->len; i++)
        qbot_values_set_flag(values, g_array_index(jobs, QbotEndedJob, i).watched ? "watched" : "failures",
                             TRUE);
    json_object_update_missing(values, entry);
    return qbot_compose_start(context->templates, "watch/ended", snapshot->cluster_name, values);
}

static void
add_rest(const QbotRenderContext *context, QbotMessage *message, const GPtrArray *groups)
{
    g_autoptr(GPtrArray) rest = g_ptr_array_new();

    for (guint i = QBOT_PROBLEMS_IN_FULL; i < groups->len; i++)
        g_ptr_array_extend(rest, ((const Group *)groups->pdata[i])->jobs, NULL, NULL);
    if (rest->len == 0)
        return;

    json_t *values = qbot_compose_more(rest->len);
    g_autofree char *if_cut = qbot_templates_render(context->templates, "watch/ended/rest", values);

    qbot_values_take(values, "jobs", list_ids(rest, 0));
    qbot_compose_block(context->templates, qbot_message_add_section(message, QBOT_TONE_NEUTRAL, NULL, if_cut),
                       QBOT_BLOCK_TEXT, "watch/ended/rest", values);
}

static void
add_group(const QbotRenderContext *context, QbotMessage *message, const Group *group, json_t *entry,
          guint remaining)
{
    g_autofree char *if_cut =
        message->sections->len > 0
            ? qbot_compose_text(context->templates, "watch/ended/rest", qbot_compose_more(remaining))
            : NULL;
    QbotSection *section =
        qbot_message_add_section(message, group->failed ? QBOT_TONE_BAD : QBOT_TONE_NEUTRAL,
                                 json_string_value(json_object_get(entry, "headline")), if_cut);
    json_t *fix = NULL;
    size_t i = 0;

    qbot_compose_block(context->templates, section, QBOT_BLOCK_TEXT, "watch/ended/job", json_incref(entry));
    json_array_foreach (json_object_get(entry, "fixes"), i, fix)
        qbot_compose_fix(section, fix);
}

QbotMessage *
qbot_compose_ended(const QbotRenderContext *context, const QbotSnapshot *snapshot, const GArray *jobs,
                   gboolean all_known)
{
    g_autoptr(QbotArena) arena = qbot_arena_create();
    GPtrArray *groups = group_jobs(jobs, arena);
    QbotMessage *message = NULL;
    guint remaining = jobs->len;

    for (guint i = 0; i < MIN(groups->len, QBOT_PROBLEMS_IN_FULL); i++) {
        const Group *group = groups->pdata[i];
        g_autoptr(json_t) entry = explain_group(context, snapshot, group, all_known);

        if (message == NULL)
            message = start_ended(context, snapshot, jobs, entry);
        add_group(context, message, group, entry, remaining);
        remaining -= group->jobs->len;
    }
    add_rest(context, message, groups);
    return message;
}
