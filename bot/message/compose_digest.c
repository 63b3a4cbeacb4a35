/* A digest: what needs the reader, what waits and why, maintenance, and what has cleared. */
#include "bot/message/compose_shared.h"

#define WAITS_IN_FULL 20

static guint
count_needing_the_reader(const GArray *items)
{
    guint count = 0;

    while (count < items->len && g_array_index(items, QbotItem, count).problem.verdict == QBOT_VERDICT_NEVER)
        count++;
    return count;
}

static guint64
count_tasks(const GArray *items, guint from, guint end)
{
    guint64 tasks = 0;

    for (guint i = from; i < end; i++)
        tasks += g_array_index(items, QbotItem, i).problem.tasks;
    return tasks;
}

static QbotSection *
add_titled(const QbotComposer *composer, QbotMessage *message, QbotTone tone, const char *template)
{
    g_autofree char *title = qbot_compose_text(composer->context.templates, template, NULL);

    return qbot_message_add_section(message, tone, title, NULL);
}

static void
add_needs(const QbotComposer *composer, QbotMessage *message, const GArray *items, guint end)
{
    const QbotTemplates *templates = composer->context.templates;
    guint in_full = MIN(end, QBOT_PROBLEMS_IN_FULL);

    for (guint i = 0; i < in_full; i++) {
        g_autoptr(json_t) explanation = qbot_compose_explain(composer, &g_array_index(items, QbotItem, i));
        g_autofree char *title = qbot_templates_render(templates, "digest/needs-you", explanation);

        qbot_compose_problem(templates, message, explanation, title, 0);
    }
    if (in_full < end)
        qbot_compose_rest(templates, qbot_message_add_section(message, QBOT_TONE_BAD, NULL, NULL), items,
                          in_full, end);
}

/* Each problem has a titled section of its own, so that the reader sees where one ends and the next begins.
 */
static void
add_waits(const QbotComposer *composer, QbotMessage *message, const GArray *items, guint from)
{
    const QbotTemplates *templates = composer->context.templates;
    guint in_full = MIN(items->len, from + WAITS_IN_FULL);

    for (guint i = from; i < in_full; i++) {
        g_autoptr(json_t) explanation = qbot_compose_explain(composer, &g_array_index(items, QbotItem, i));
        g_autofree char *title = qbot_templates_render(templates, "digest/wait-title", explanation);
        QbotSection *section = qbot_message_add_section(message, QBOT_TONE_NEUTRAL, title, NULL);
        const json_t *best = json_array_get(json_object_get(explanation, "fixes"), 0);

        qbot_compose_block(templates, section, QBOT_BLOCK_TEXT, "digest/wait", json_incref(explanation));
        if (json_array_size(json_object_get(best, "commands")) > 0 &&
            g_strcmp0(json_string_value(json_object_get(best, "effect")), "cancels") != 0)
            qbot_compose_fix(section, best);
    }
    if (in_full < items->len)
        qbot_compose_rest(templates, qbot_message_add_section(message, QBOT_TONE_NEUTRAL, NULL, NULL), items,
                          in_full, items->len);
}

static QbotMessage *
start_digest(const QbotComposer *composer, const QbotContents *contents, guint needs)
{
    const GArray *items = contents->items;
    json_t *values = json_object();

    qbot_values_set_count(values, "needs_you", count_tasks(items, 0, needs));
    qbot_values_set_count(values, "waiting", count_tasks(items, needs, items->len));
    qbot_values_set_count(values, "cleared", contents->endings->len);
    qbot_values_set_count(values, "maintenance", contents->windows->len);
    qbot_values_set_flag(values, "has_jobs", items->len > 0);
    qbot_values_set_flag(values, "only_maintenance", items->len + contents->endings->len == 0);
    return qbot_compose_start(composer->context.templates, "digest", composer->survey->snapshot->cluster_name,
                              values);
}

QbotMessage *
qbot_compose_digest(const QbotComposer *composer, const QbotContents *contents)
{
    const GArray *items = contents->items;
    guint needs = count_needing_the_reader(items);
    QbotMessage *message = start_digest(composer, contents, needs);

    add_needs(composer, message, items, needs);
    if (needs < items->len)
        add_waits(composer, message, items, needs);
    for (guint i = 0; i < contents->windows->len; i++)
        qbot_compose_window(composer, message, &g_array_index(contents->windows, QbotWindow, i), TRUE, 0);
    if (contents->endings->len > 0)
        qbot_compose_endings(composer, add_titled(composer, message, QBOT_TONE_GOOD, "digest/cleared"),
                             contents->endings);
    return message;
}
