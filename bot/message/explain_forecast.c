#include "bot/message/explain_forecast.h"

#include "bot/base/schedule.h"
#include "bot/forecast/calibration.h"
#include "bot/message/explain_shared.h"
#include "bot/message/quantity.h"
#include "bot/message/values.h"

#include <string.h>

#define LEAST_SAVING (10 * QBOT_MINUTE)

/* Whether the explanation itself says that the job should start soon. */
static gboolean
starts_soon(const QbotDiagnosis *diagnosis)
{
    const QbotFinding *finding = qbot_findings_find(&diagnosis->findings, QBOT_CAUSE_QUEUE);

    for (guint i = 0; finding != NULL && i < finding->facts.count; i++) {
        if (g_str_equal(finding->facts.items[i].name, "starts_soon"))
            return finding->facts.items[i].number != 0;
    }
    return FALSE;
}

static QbotStartForecast
forecast_start(const QbotSurvey *survey, const QbotDiagnosis *diagnosis, gboolean has_room)
{
    const QbotJob *job = diagnosis->job;
    const QbotStartQuestion question = {
        .snapshot = survey->snapshot,
        .job = job,
        .partition = qbot_job_status(survey->queue, job)->partition,
        .request = qbot_describe_pending(survey, job),
        .findings = &diagnosis->findings,
        .has_room = has_room,
        .slurm_estimate = diagnosis->verdict == QBOT_VERDICT_WAITING ? diagnosis->estimated_start : 0,
    };

    return qbot_forecast_start(survey->forecasts, &question);
}

QbotStartForecast
qbot_forecast_diagnosed(const QbotSurvey *survey, const QbotDiagnosis *diagnosis)
{
    return forecast_start(survey, diagnosis, starts_soon(diagnosis));
}

QbotStartForecast
qbot_forecast_checked(const QbotCheck *check)
{
    if (check->job == NULL || check->verdict == QBOT_VERDICT_NEVER ||
        qbot_option(check->plan.options->pdata[0], "hold") != NULL)
        return (QbotStartForecast){.result = QBOT_FORECAST_NONE};

    g_autoptr(QbotDiagnosis) diagnosis = qbot_diagnose(check->survey, check->plan.jobs, TRUE);

    return forecast_start(check->survey, diagnosis, check->ready);
}

/* The further off a time is, the fewer of its digits mean anything. */
static gint64
precision_for(gint64 seconds)
{
    return seconds < 2 * QBOT_HOUR    ? 5 * QBOT_MINUTE
           : seconds < 12 * QBOT_HOUR ? 15 * QBOT_MINUTE
                                      : QBOT_HOUR;
}

/* Rounds by the reader's clock: down if upwards is 0, to the nearest if it is 1, and up if it is 2. */
static gint64
round_time(gint64 time, gint64 now, GTimeZone *zone, int upwards)
{
    gint64 step = precision_for(time - now);
    gint64 offset =
        g_time_zone_get_offset(zone, g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, time));

    return (time + offset + (step - 1) * upwards / 2) / step * step - offset;
}

/* Gives "clock" as "14:00" and "zone" as "CET", and one of "today", "tomorrow" and "date", as "Tue 5 Jan". */
static json_t *
time_values(gint64 time, gint64 now, GTimeZone *zone)
{
    g_autofree char *text = qbot_time_format(time, zone);
    const char *clock = strchr(text, ':') - 2;
    gint64 days = qbot_time_day(time, zone) - qbot_time_day(now, zone);
    json_t *values = json_object();

    qbot_values_take(values, "clock", g_strndup(clock, strlen("14:00")));
    qbot_values_set_text(values, "zone", clock + strlen("14:00 "));
    qbot_values_set_flag(values, "today", days <= 0);
    qbot_values_set_flag(values, "tomorrow", days == 1);
    if (days > 1)
        qbot_values_take(values, "date", g_strndup(text, (gsize)(clock - 1 - text)));
    return values;
}

static void
set_times(json_t *values, const QbotStartForecast *forecast, gint64 now, GTimeZone *zone)
{
    gint64 earliest = MAX(round_time(forecast->earliest, now, zone, 0), forecast->not_before);
    gint64 likely = MAX(round_time(forecast->likely, now, zone, 1), earliest);
    gint64 latest = MAX(round_time(forecast->latest, now, zone, 2), likely);

    if (forecast->likely > now + QBOT_SHORTEST_WAIT)
        json_object_set_new(values, "likely", time_values(likely, now, zone));
    if (earliest > now && earliest < latest)
        json_object_set_new(values, "earliest", time_values(earliest, now, zone));
    if (forecast->latest > now + QBOT_SHORTEST_WAIT)
        json_object_set_new(values, "latest", time_values(latest, now, zone));
    qbot_values_set_flag(values, "one_day",
                         json_object_get(values, "likely") != NULL &&
                             qbot_time_day(MAX(earliest, now), zone) == qbot_time_day(latest, zone));
}

static json_t *
to_json(const QbotStartForecast *forecast, GTimeZone *zone)
{
    json_t *object = json_object();

    qbot_values_take(object, "likely", qbot_time_rfc3339(forecast->likely, zone));
    qbot_values_take(object, "earliest", qbot_time_rfc3339(forecast->earliest, zone));
    qbot_values_take(object, "latest", qbot_time_rfc3339(forecast->latest, zone));
    json_object_set_new(object, "confidence", json_real(QBOT_CONFIDENCE));
    json_object_set_new(object, "basis", json_integer(forecast->basis));
    return object;
}

static void
add_time_saved(const QbotRenderContext *context, const QbotStartForecast *forecast, gint64 now, json_t *fixes)
{
    gint64 saved = qbot_forecast_time_saved(forecast, now);
    gint64 step = saved >= 2 * QBOT_DAY ? QBOT_DAY : saved >= 2 * QBOT_HOUR ? QBOT_HOUR : 10 * QBOT_MINUTE;
    json_t *fix = NULL;
    gsize i = 0;

    json_array_foreach (saved >= LEAST_SAVING ? fixes : NULL, i, fix) {
        if (g_strcmp0(json_string_value(json_object_get(fix, "effect")), "sooner") != 0)
            continue;

        g_autoptr(json_t) values = json_pack("{s:O}", "fix", json_object_get(fix, "text"));

        qbot_values_take(values, "saved", qbot_say_duration((saved + step / 2) / step * step));
        qbot_values_take(fix, "text", qbot_templates_render(context->templates, "fixes/time-saved", values));
        json_object_set_new(fix, "sooner_by_seconds", json_integer(saved));
    }
}

void
qbot_explain_forecast(const QbotRenderContext *context, const QbotStartForecast *forecast, gint64 now,
                      json_t *entry)
{
    gboolean given = forecast->result == QBOT_FORECAST_GIVEN;
    gboolean waits = g_strcmp0(json_string_value(json_object_get(entry, "verdict")), "waiting") == 0;

    json_object_set_new(entry, "forecast", given ? to_json(forecast, context->zone) : json_null());
    json_object_set_new(entry, "forecast_text", json_string(""));
    if (!given && !(waits && forecast->result == QBOT_FORECAST_TOO_LITTLE))
        return;

    g_autoptr(json_t) values = json_object();

    qbot_values_set_flag(values, "given", given);
    qbot_values_set_flag(values, "array", json_integer_value(json_object_get(entry, "tasks")) > 1);
    qbot_values_set_flag(values, "planned", forecast->is_planned);
    qbot_values_set_flag(values, "joins_later", forecast->not_before != 0);
    qbot_values_set_flag(values, "maintenance", forecast->maintenance);
    if (given)
        set_times(values, forecast, now, context->zone);
    qbot_values_take(entry, "forecast_text", qbot_paragraph_render(context, "why/forecast", values));
    add_time_saved(context, forecast, now, json_object_get(entry, "fixes"));
}
