/* Alerts, reminders, and the edits that say that a problem is over. */
#include "bot/message/compose_shared.h"

#include <string.h>

static const char *
headline_of(const json_t *explanation)
{
    return json_string_value(json_object_get(explanation, "headline"));
}

static gboolean
is_reminder(const QbotContents *contents)
{
    for (guint i = 0; i < contents->items->len; i++) {
        if (!g_array_index(contents->items, QbotItem, i).told_before)
            return FALSE;
    }
    return contents->endings->len == 0;
}

static QbotMessage *
start_alert(const QbotTemplates *templates, const char *cluster, const json_t *worst, guint problems,
            gboolean reminder)
{
    json_t *values = qbot_compose_more(problems - 1);
    const char *label = json_string_value(json_object_get(worst, "job"));

    /* A mute covers a whole job array, so the footer leaves out the task in "4701_5". */
    qbot_values_take(values, "job", g_strndup(label, strcspn(label, "_+")));
    qbot_values_set_flag(values, "reminder", reminder);
    json_object_set(values, "problem", (json_t *)worst);
    return qbot_compose_start(templates, "alert", cluster, values);
}

QbotMessage *
qbot_compose_preview(const QbotRenderContext *context, const char *cluster, const json_t *explanation)
{
    QbotMessage *message = start_alert(context->templates, cluster, explanation, 1, FALSE);

    qbot_compose_problem(context->templates, message, explanation, NULL, 0);
    return message;
}

static QbotMessage *
compose_problems(const QbotComposer *composer, const QbotContents *contents)
{
    const QbotTemplates *templates = composer->context.templates;
    const GArray *items = contents->items;
    guint in_full = MIN(items->len, QBOT_PROBLEMS_IN_FULL);
    QbotMessage *message = NULL;

    for (guint i = 0; i < in_full; i++) {
        const QbotItem *item = &g_array_index(items, QbotItem, i);
        g_autoptr(json_t) explanation = qbot_compose_explain(composer, item);
        gboolean reminds = item->told_before && contents->endings->len == 0;

        qbot_values_set_flag(explanation, "reminder", reminds);
        qbot_values_set_flag(explanation, "last_reminder", reminds && item->last_reminder);
        if (i == 0)
            message = start_alert(templates, composer->survey->snapshot->cluster_name, explanation,
                                  items->len, is_reminder(contents));
        qbot_compose_problem(templates, message, explanation,
                             items->len > 1 ? headline_of(explanation) : NULL, i > 0 ? items->len - i : 0);
    }
    if (in_full < items->len) {
        g_autofree char *if_cut =
            qbot_compose_text(templates, "alert/rest", qbot_compose_more(items->len - in_full));

        qbot_compose_rest(templates, qbot_message_add_section(message, QBOT_TONE_NEUTRAL, NULL, if_cut),
                          items, in_full, items->len);
    }
    return message;
}

static gboolean
all_cleared(const GArray *endings)
{
    for (guint i = 0; i < endings->len; i++) {
        if (g_array_index(endings, QbotEnding, i).resolution == QBOT_RESOLUTION_CHANGED)
            return FALSE;
    }
    return TRUE;
}

static QbotMessage *
start_all_over(const QbotComposer *composer, const GArray *endings)
{
    json_t *values = qbot_compose_more(endings->len - 1);

    json_object_set_new(values, "ending",
                        qbot_compose_ending(composer, &g_array_index(endings, QbotEnding, 0)));
    qbot_values_set_flag(values, "cleared", all_cleared(endings));
    return qbot_compose_start(composer->context.templates, "alert/over",
                              composer->survey->snapshot->cluster_name, values);
}

QbotMessage *
qbot_compose_alert(const QbotComposer *composer, const QbotContents *contents)
{
    const GArray *endings = contents->endings;
    QbotMessage *message =
        contents->items->len > 0 ? compose_problems(composer, contents) : start_all_over(composer, endings);

    if (endings->len > 0) {
        QbotTone tone = all_cleared(endings) ? QBOT_TONE_GOOD : QBOT_TONE_NEUTRAL;

        qbot_compose_endings(composer, qbot_message_add_section(message, tone, NULL, NULL), endings);
    }
    return message;
}
