/* The staff's report, as a mail. */
#include "bot/message/compose_shared.h"

#include "bot/message/quantity.h"

#define ROWS_LISTED 25

json_t *
qbot_compose_report_row(json_t *row)
{
    json_t *words = json_object();
    const char *key = NULL;
    json_t *value = NULL;

    json_object_foreach (row, key, value) {
        gint64 number = json_integer_value(value);

        if (json_is_string(value)) {
            json_object_set(words, key, value);
        } else if (!g_str_has_suffix(key, "_seconds")) {
            qbot_values_set_count(words, key, (guint64)number);
        } else if (number > 0) {
            g_autofree char *name = g_strndup(key, (gsize)(g_strrstr(key, "_") - key));

            qbot_values_take(words, name, qbot_say_duration(number));
        }
    }
    return words;
}

static void
add_list(const QbotTemplates *templates, QbotMessage *message, const json_t *report, const char *list)
{
    const json_t *rows = json_object_get(report, list);
    gsize listed = MIN(json_array_size(rows), ROWS_LISTED);
    g_autofree char *name = g_strconcat("report/", list, NULL);
    g_autofree char *title = qbot_compose_text(templates, "report/title", json_pack("{s:b}", list, TRUE));
    json_t *words = json_array();
    QbotSection *section = qbot_message_add_section(message, QBOT_TONE_NEUTRAL, title, NULL);

    for (gsize i = 0; i < listed; i++)
        json_array_append_new(words, qbot_compose_report_row(json_array_get(rows, i)));
    qbot_compose_block(templates, section, QBOT_BLOCK_TEXT, name, json_pack("{s:o}", "rows", words));
    if (listed < json_array_size(rows))
        qbot_compose_block(templates, section, QBOT_BLOCK_NOTE, "report/rest",
                           qbot_compose_more(json_array_size(rows) - listed));
}

QbotMessage *
qbot_compose_report(const QbotTemplates *templates, const json_t *report)
{
    static const char *const lists[] = {"causes", "partitions", "ages", "unreachable"};
    json_t *overdue = json_object_get(report, "overdue");
    g_autoptr(json_t) total = qbot_compose_report_row(json_object_get(report, "total"));

    json_object_set_new(total, "overdue",
                        json_integer_value(json_object_get(overdue, "jobs")) > 0
                            ? qbot_compose_report_row(overdue)
                            : json_false());
    json_object_set(total, "pauses", json_object_get(report, "pauses"));

    QbotMessage *message = qbot_compose_start(
        templates, "report", json_string_value(json_object_get(report, "cluster")), json_incref(total));

    qbot_compose_block(templates, qbot_message_add_section(message, QBOT_TONE_NEUTRAL, NULL, NULL),
                       QBOT_BLOCK_TEXT, "report/summary", json_incref(total));
    for (guint i = 0; i < G_N_ELEMENTS(lists) && json_object_get(total, "jobs") != NULL; i++) {
        if (json_array_size(json_object_get(report, lists[i])) > 0)
            add_list(templates, message, report, lists[i]);
    }
    return message;
}
