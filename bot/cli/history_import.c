/* qbot history import. The command reads the jobs and hands them to the daemon, which therefore needs no
 * sacct. */
#include "bot/base/cluster_option.h"
#include "bot/base/command.h"
#include "bot/base/text.h"
#include "bot/cli/history.h"
#include "bot/cli/terminal.h"
#include "bot/control/protocol.h"
#include "bot/forecast/sacct.h"
#include "bot/message/quantity.h"
#include "bot/store/past_jobs.h"

#include <string.h>

#define SACCT_SECONDS (10 * QBOT_MINUTE)

enum {
    MOST_BYTES_A_DAY = 1024 * 1024 * 1024,
    NAME_LENGTH = 200,
};

static gboolean
run_sacct(gint64 from, gint64 until, QbotJobLog *log, GError **error)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_utc(from);
    g_autoptr(GDateTime) end = g_date_time_new_from_unix_utc(until);
    g_autofree char *start_option = g_date_time_format(start, "--starttime=%FT%T");
    g_autofree char *end_option = g_date_time_format(end, "--endtime=%FT%T");
    /* In UTC no hour occurs twice. A large array's list of tasks is cut short unless its length is lifted. */
    g_auto(GStrv) environment = g_environ_setenv(
        g_environ_setenv(g_environ_unsetenv(g_get_environ(), "SLURM_TIME_FORMAT"), "TZ", "UTC", TRUE),
        "SLURM_BITSTR_LEN", "0", TRUE);
    char format[] = "--format=" QBOT_SACCT_COLUMNS "," QBOT_SACCT_MORE_COLUMNS;
    g_autofree char *cluster =
        qbot_cluster_option() != NULL ? g_strconcat("--clusters=", qbot_cluster_option(), NULL) : NULL;
    char *argv[] = {"sacct", "--allusers", "--allocations", "--duplicates", "--parsable2", "--noconvert",
                    format,  start_option, end_option,      cluster,        NULL};
    const QbotCommandLine command = {
        .argv = argv, .environment = environment, .seconds = SACCT_SECONDS, .most_bytes = MOST_BYTES_A_DAY};
    g_auto(QbotCommandResult) result = {0};

    if (!qbot_command_run(&command, &result, error))
        return FALSE;
    if (!qbot_command_check_status("sacct", result.wait_status, NULL)) {
        g_autofree char *said = qbot_text_line(g_strstrip(result.errors->str), 300);

        return qbot_fail(error, QBOT_ERROR_UNAVAILABLE, "sacct could not read the jobs from slurmdbd: %s",
                         said);
    }
    if (qbot_sacct_read_text(log, utc, result.output->str, error))
        return TRUE;
    g_prefix_error(error, "the output of sacct: ");
    return FALSE;
}

/* Adds the jobs of the log that stopped waiting in that time, and that a history keeps. */
static void
add_between(QbotJobLog *kept, const QbotJobLog *log, gint64 from, gint64 until)
{
    for (guint i = 0; i < log->jobs->len; i++) {
        const QbotLoggedJob *job = qbot_job_log_at(log, i);

        if (qbot_job_is_history(job) && qbot_wait_ended_at(job) >= from && qbot_wait_ended_at(job) < until)
            qbot_job_log_add(kept, job);
    }
}

/* One day at a time, newest first, so that slurmdbd gets no large query and none that is not needed. */
static gboolean
read_slurmdbd(QbotJobLog *kept, gint64 since, gint64 until, GError **error)
{
    for (; until > since && kept->jobs->len < QBOT_HISTORY_JOBS; until -= QBOT_DAY) {
        g_autoptr(QbotJobLog) day = qbot_job_log_new();
        gint64 from = MAX(until - QBOT_DAY, since);

        if (!run_sacct(from - 1, until, day, error))
            return FALSE;
        add_between(kept, day, from, until);
    }
    return TRUE;
}

static gboolean
read_file(QbotJobLog *kept, const char *path, gint64 since, gint64 until, GError **error)
{
    g_autoptr(QbotJobLog) log = qbot_history_read_export(path, error);

    if (log != NULL)
        add_between(kept, log, since, until);
    return log != NULL;
}

static json_t *
to_row(const QbotLoggedJob *job)
{
    g_autofree char *user = qbot_text_line(job->user, NAME_LENGTH);
    g_autofree char *partition = qbot_text_line(job->partition, NAME_LENGTH);

    return json_pack("[ssIIIIIIII]", user, partition, (json_int_t)job->id, (json_int_t)job->eligible,
                     (json_int_t)job->start, (json_int_t)job->end, (json_int_t)job->time_limit,
                     (json_int_t)job->cpus, (json_int_t)job->gpus, (json_int_t)job->tasks);
}

/* Takes as many jobs from *next onwards as fit in one request. */
static json_t *
take_rows(const QbotJobLog *log, guint *next)
{
    json_t *rows = json_array();

    for (gsize length = 0; *next < log->jobs->len && length < QBOT_MAX_REQUEST - 4096; ++*next) {
        json_t *row = to_row(qbot_job_log_at(log, *next));

        length += json_dumpb(row, NULL, 0, JSON_COMPACT) + 1;
        json_array_append_new(rows, row);
    }
    return rows;
}

static gboolean
send_jobs(const QbotInvocation *invocation, const QbotJobLog *log, guint next, gint64 *added, GError **error)
{
    while (next < log->jobs->len) {
        json_t *rows = take_rows(log, &next);
        g_autoptr(json_t) body = json_pack("{s:o, s:b}", "jobs", rows, "last", next == log->jobs->len);
        g_autoptr(json_t) answer = qbot_cli_call(invocation, "history-import", body, error);

        if (answer == NULL)
            return FALSE;
        *added += qbot_json_number(answer, "added");
    }
    return TRUE;
}

static void
show_result(gint64 read, gint64 added, gint64 period, gboolean as_json)
{
    g_autoptr(json_t) result =
        json_pack("{s:i, s:I, s:I}", "version", 1, "jobs", (json_int_t)read, "added", (json_int_t)added);
    g_autofree char *read_text = qbot_say_count(read), *added_text = qbot_say_count(added);
    g_autofree char *period_text = qbot_say_duration(period);

    if (as_json)
        qbot_terminal_json(result);
    else if (read == 0)
        qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "Found no job that started in the last %s.", period_text);
    else
        qbot_terminal_say(QBOT_STYLE_PLAIN, 0,
                          "Read %s job%s of the last %s; new to the history: %s. To see how well they can be "
                          "forecast, run: qbot history score",
                          read_text, read == 1 ? "" : "s", period_text, added_text);
}

gboolean
qbot_history_import(const QbotInvocation *invocation, const char *path, gint64 period, gboolean as_json,
                    GError **error)
{
    /* This finds out whether the daemon runs and the caller is staff before slurmdbd is troubled. */
    g_autoptr(json_t) allowed = qbot_cli_call(invocation, "history-import", NULL, error);
    g_autoptr(QbotJobLog) log = qbot_job_log_new();
    gint64 until = g_get_real_time() / G_USEC_PER_SEC + 1, added = 0;

    period = period > 0 ? MIN(period, QBOT_HISTORY_DAYS * QBOT_DAY) : QBOT_HISTORY_DAYS * QBOT_DAY;
    if (allowed == NULL || !(path != NULL ? read_file(log, path, until - period, until, error)
                                          : read_slurmdbd(log, until - period, until, error)))
        return FALSE;
    qbot_job_log_sort(log);

    guint count = MIN(log->jobs->len, QBOT_HISTORY_JOBS);

    if (!send_jobs(invocation, log, log->jobs->len - count, &added, error))
        return FALSE;
    show_result(count, added, period, as_json);
    return TRUE;
}
