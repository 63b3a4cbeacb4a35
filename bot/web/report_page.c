/* `qbot report` as a page, for staff. */
#include "bot/control/router.h"
#include "bot/message/values.h"
#include "bot/web/views.h"
#include "bot/web/visit.h"

enum {
    MAX_ROWS = 100
};

static gint64
jobs_of(const json_t *row)
{
    return json_integer_value(json_object_get(row, "jobs"));
}

/* Each row that has jobs, with a bar of its share of the total. */
static json_t *
describe_table(const json_t *report, const char *list)
{
    gint64 total = jobs_of(json_object_get(report, "total"));
    json_t *rows = json_array(), *row = NULL;
    guint64 more = 0;
    size_t i = 0;

    json_array_foreach (json_object_get(report, list), i, row) {
        more += jobs_of(row) > 0 && json_array_size(rows) == MAX_ROWS;
        if (jobs_of(row) == 0 || json_array_size(rows) == MAX_ROWS)
            continue;

        json_t *words = qbot_compose_report_row(row);

        json_object_set_new(words, "percent", json_integer(MAX(100 * jobs_of(row) / total, 1)));
        json_array_append_new(rows, words);
    }

    json_t *table = json_pack("{so sb}", "rows", rows, "has_rows", json_array_size(rows) > 0);

    qbot_values_set_count(table, "more", more);
    return table;
}

static json_t *
count_verdicts(const json_t *report)
{
    json_t *counts = json_object(), *row = NULL;
    size_t i = 0;

    json_array_foreach (json_object_get(report, "verdicts"), i, row)
        qbot_values_set_count(counts, json_string_value(json_object_get(row, "verdict")),
                              (guint64)jobs_of(row));
    return counts;
}

QbotWebResponse
qbot_web_show_report(const QbotVisit *visit)
{
    static const char *const lists[] = {"causes", "partitions", "ages", "unreachable"};

    /* The link's maker may have been taken off [users] staff since. */
    if (!qbot_router_is_staff(visit->setup->config, visit->uid, visit->link.user))
        return qbot_web_notice(visit, 403, "revoked");

    g_autoptr(json_t) report = qbot_web_call(visit, qbot_route_report, json_object(), NULL);
    g_autoptr(QbotSurvey) survey = visit->service->survey(visit->service->daemon);
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();

    if (report == NULL || survey == NULL)
        return qbot_web_notice(visit, 503, "unavailable");

    json_t *values = qbot_web_describe_poll(visit, survey, zone);

    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
        json_object_set_new(values, lists[i], describe_table(report, lists[i]));
    qbot_values_set_text(values, "user", visit->link.user);
    qbot_values_take(values, "link_expires", qbot_time_format(visit->link.expires, zone));
    json_object_set(values, "pauses", json_object_get(report, "pauses"));
    json_object_set_new(values, "counts", count_verdicts(report));
    json_object_set_new(values, "loads",
                        qbot_view_loads(survey->snapshot, survey->snapshot->partitions, G_MAXUINT32));
    return qbot_web_render(visit, 200, "report", values);
}
