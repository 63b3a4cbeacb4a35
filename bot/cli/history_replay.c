/* qbot history replay. There may be millions of jobs, so each is printed as it comes, without Jansson. */
#include "bot/base/zone_cache.h"
#include "bot/cli/history.h"
#include "bot/cli/terminal.h"
#include "bot/forecast/calibration.h"
#include "bot/forecast/score.h"

#include <stdio.h>

typedef struct {
    gboolean as_json;
    guint64 printed;
    GString *line;
    QbotZoneCache zone;
    QbotScore score;
} Printer;

static void
append_time(Printer *printer, const char *before, gint64 time)
{
    g_string_append(printer->line, before);
    qbot_zone_cache_append_rfc3339(&printer->zone, printer->line, time);
}

/* The reader lets no character into a label that JSON would have to escape. */
static void
append_json(Printer *printer, const QbotLoggedJob *job, const QbotWaitForecast *forecast, gint64 now)
{
    char end[64];

    g_string_append(printer->line, printer->printed > 0 ? ",\n{\"job\": \"" : "\n{\"job\": \"");
    g_string_append(printer->line, job->label);
    if (forecast == NULL) {
        g_string_append(printer->line, "\", \"forecast\": null}");
        return;
    }
    append_time(printer, "\", \"forecast\": {\"likely\": \"", now + forecast->likely);
    append_time(printer, "\", \"earliest\": \"", now + forecast->earliest);
    append_time(printer, "\", \"latest\": \"", now + forecast->latest);
    g_snprintf(end, sizeof end, "\", \"confidence\": " G_STRINGIFY(QBOT_CONFIDENCE) ", \"basis\": %u}}",
               forecast->basis);
    g_string_append(printer->line, end);
}

#define ROW "%-14s  %-25s  %-25s  %-25s  %s\n"

static void
append_row(Printer *printer, const QbotLoggedJob *job, const QbotWaitForecast *forecast, gint64 now)
{
    g_string_append_printf(printer->line, "%-14s", job->label);
    if (forecast != NULL) {
        append_time(printer, "  ", now + forecast->earliest);
        append_time(printer, "  ", now + forecast->likely);
        append_time(printer, "  ", now + forecast->latest);
    } else {
        g_string_append_printf(printer->line, "  %-79s", "too little history");
    }
    if (job->start != 0)
        append_time(printer, "  ", job->start);
    g_string_append(printer->line, job->start != 0 ? "\n" : "  -\n");
}

static void
print_job(const QbotLoggedJob *job, const QbotWaitForecast *forecast, gpointer data)
{
    Printer *printer = data;

    g_string_truncate(printer->line, 0);
    (printer->as_json ? append_json : append_row)(printer, job, forecast,
                                                  job->eligible + printer->score.after);
    fputs(printer->line->str, stdout);
    printer->printed++;
    qbot_score_add(job, forecast, &printer->score);
}

gboolean
qbot_history_replay(const char *path, gint64 after, gboolean as_json, GError **error)
{
    g_autoptr(QbotJobLog) log = qbot_history_read_export(path, error);
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    g_autoptr(GString) line = g_string_new(NULL);
    Printer printer = {.as_json = as_json, .line = line, .zone = {.zone = zone}, .score = {.after = after}};

    if (log == NULL)
        return FALSE;
    if (as_json)
        printf("{\"version\": 1, \"jobs\": [");
    else
        printf(ROW, "JOB", "EARLIEST", "LIKELY", "LATEST", "STARTED");
    qbot_replay(log, &(QbotReplayQuestion){after, print_job, &printer}, 1);

    g_autoptr(json_t) score = qbot_score_to_json(&printer.score);

    if (as_json) {
        printf("\n], \"score\": ");
        json_dumpf(score, stdout, JSON_REAL_PRECISION(3));
        printf("}\n");
    } else {
        putchar('\n');
        qbot_history_show_score(score);
    }
    return TRUE;
}
