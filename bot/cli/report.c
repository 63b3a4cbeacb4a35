/* qbot report: prints tables of what is stuck across the cluster. */
#include "bot/base/duration.h"
#include "bot/cli/account.h"
#include "bot/cli/cli.h"
#include "bot/cli/pause.h"
#include "bot/cli/report_period.h"
#include "bot/cli/terminal.h"
#include "bot/control/protocol.h"
#include "bot/message/quantity.h"

#include <stdio.h>

#define ROWS_SHOWN 25

typedef char *Format(const json_t *row, const char *key);

static char *
as_text(const json_t *row, const char *key)
{
    return g_strdup(json_string_value(json_object_get(row, key)));
}

static char *
as_count(const json_t *row, const char *key)
{
    return qbot_say_count(json_integer_value(json_object_get(row, key)));
}

static char *
as_wait(const json_t *row, const char *key)
{
    return qbot_report_say_wait(qbot_json_number(row, key));
}

static char *
as_age(const json_t *row, const char *key)
{
    g_autofree char *from = as_wait(row, key);
    g_autofree char *under = as_wait(row, "under_seconds");

    if (json_is_null(json_object_get(row, "under_seconds")))
        return g_strconcat("over ", from, NULL);
    if (json_integer_value(json_object_get(row, key)) == 0)
        return g_strconcat("under ", under, NULL);
    return g_strconcat(from, " to ", under, NULL);
}

/* Each table shows those of these columns for which its rows have a key. */
static const struct {
    const char *key, *heading;
    Format *format;
} columns[] = {
    {"cause", "CAUSE", as_text},     {"partition", "PARTITION", as_text},
    {"from_seconds", "AGE", as_age}, {"user", "CANNOT BE REACHED", as_text},
    {"verdict", "VERDICT", as_text}, {"why", "WHY", as_text},
    {"jobs", "JOBS", as_count},      {"never", "NEVER", as_count},
    {"users", "USERS", as_count},    {"cpus", "CPUS", as_count},
    {"gpus", "GPUS", as_count},      {"longest_wait_seconds", "LONGEST", as_wait},
};

static GStrv
make_row(const json_t *row, gboolean heading)
{
    GPtrArray *cells = g_ptr_array_new();
    gboolean has_one_verdict = json_object_get(row, "verdict") != NULL;

    for (guint i = 0; i < G_N_ELEMENTS(columns); i++) {
        if (json_object_get(row, columns[i].key) == NULL ||
            (has_one_verdict && g_str_equal(columns[i].key, "never")))
            continue;
        g_ptr_array_add(cells,
                        heading ? g_strdup(columns[i].heading) : columns[i].format(row, columns[i].key));
    }
    g_ptr_array_add(cells, NULL);
    return (GStrv)g_ptr_array_free(cells, FALSE);
}

static void
print_table(const json_t *rows)
{
    g_autoptr(GPtrArray) table = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    json_t *row = NULL;
    size_t i = 0;

    json_array_foreach (rows, i, row) {
        if (json_integer_value(json_object_get(row, "jobs")) == 0 || i >= ROWS_SHOWN)
            continue;
        if (table->len == 0)
            g_ptr_array_add(table, make_row(row, TRUE));
        g_ptr_array_add(table, make_row(row, FALSE));
    }
    if (table->len == 0)
        return;
    printf("\n");
    qbot_terminal_table(table);
    if (json_array_size(rows) > ROWS_SHOWN)
        qbot_terminal_say(QBOT_STYLE_DIM, 0, "And %zu more; --json lists them all.",
                          json_array_size(rows) - ROWS_SHOWN);
    for (i = 0; i < MIN(json_array_size(rows), ROWS_SHOWN); i++) {
        g_auto(GStrv) cells = make_row(json_array_get(rows, i), FALSE);
        const char *verdict = qbot_json_text(json_array_get(rows, i), "verdict");
        g_autofree char *label = g_strjoin(", ", cells[0], verdict, NULL);

        qbot_report_show_job_ids(json_array_get(rows, i), label);
    }
}

static void
print_overdue(const json_t *overdue)
{
    g_autofree char *jobs = as_count(overdue, "jobs"), *longest = as_wait(overdue, "longest_wait_seconds");

    if (qbot_json_number(overdue, "jobs") == 0)
        return;
    qbot_terminal_say(QBOT_STYLE_YELLOW, 0,
                      "Jobs that have waited far longer than their like: %s, for up to %s.%s", jobs, longest,
                      json_object_get(overdue, "job_ids") == NULL ? " --jobs lists them." : "");
    qbot_report_show_job_ids(overdue, "Those jobs");
}

static void
print_summary(const json_t *report)
{
    g_autofree char *time = qbot_account_time(report, "time", NULL);
    g_autoptr(GString) counts = g_string_new(NULL);
    json_t *row = NULL;
    size_t i = 0;

    json_array_foreach (json_object_get(report, "verdicts"), i, row) {
        g_autofree char *jobs = as_count(row, "jobs");

        g_string_append_printf(counts, "%s%s %s", i > 0 ? ", " : "", jobs, qbot_json_text(row, "verdict"));
    }
    qbot_terminal_say(QBOT_STYLE_BOLD, 0, "Pending jobs on %s at %s", qbot_json_text(report, "cluster"),
                      time);
    qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "By verdict: %s.", counts->str);
    if (json_array_size(json_object_get(report, "causes")) == 0)
        qbot_terminal_say(QBOT_STYLE_GREEN, 0, "Nothing is stuck.");
    print_overdue(json_object_get(report, "overdue"));
    if (qbot_json_text(report, "poll_error") != NULL)
        qbot_terminal_say(QBOT_STYLE_RED, 0, "Slurm has not answered since then: %s",
                          qbot_json_text(report, "poll_error"));
    qbot_cli_print_pauses(report);
}

/* Standard output gets the link alone, so that it can be handed to a browser. */
static void
print_link(const json_t *answer)
{
    g_autofree char *expires = qbot_account_time(answer, "link_expires", NULL);

    printf("%s\n", qbot_json_text(answer, "link"));
    fflush(stdout);
    fprintf(stderr, "Anyone who has this link can read the report until %s.\n", expires);
}

static json_t *
ask_for_report(const QbotInvocation *invocation, const char *since, gboolean with_jobs, GError **error)
{
    g_autoptr(json_t) body = json_pack("{s:b}", "jobs", with_jobs);
    gint64 period = 0;

    if (since != NULL && !qbot_duration_parse(since, &period, error))
        return NULL;
    if (since != NULL)
        json_object_set_new(body, "since_seconds", json_integer(period));

    g_autoptr(json_t) report = qbot_cli_call(invocation, "report", body, error);

    if (report == NULL || since == NULL || json_object_get(report, "since") != NULL)
        return g_steal_pointer(&report);
    g_set_error(error, QBOT_ERROR, QBOT_ERROR_UNAVAILABLE,
                "the daemon is an older qbot, which has no --since");
    return NULL;
}

gboolean
qbot_cli_report(const QbotInvocation *invocation, GError **error)
{
    static const char *const lists[] = {"causes", "partitions", "ages", "unreachable"};
    gboolean as_json = FALSE, as_link = FALSE, with_jobs = FALSE;
    g_autofree char *since = NULL;
    const GOptionEntry options[] = {
        {"since", 0, 0, G_OPTION_ARG_STRING, &since, "Look back over this period, such as 7d", "DURATION"},
        {"jobs", 0, 0, G_OPTION_ARG_NONE, &with_jobs, "List the ids of the jobs behind each line", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
        {"link", 0, 0, G_OPTION_ARG_NONE, &as_link, "Print a link to the report as a page, good for an hour",
         NULL},
        {0},
    };
    g_auto(GStrv) words =
        qbot_cli_parse(invocation, "[--since DURATION] [--jobs] [--json] [--link]", options, 0, 0, error);

    if (words == NULL)
        return FALSE;
    if (as_link && (since != NULL || with_jobs))
        return qbot_fail(error, QBOT_ERROR_USAGE, "the page behind --link has neither --since nor --jobs");

    g_autoptr(json_t) report = as_link ? qbot_cli_call(invocation, "report-link", NULL, error)
                                       : ask_for_report(invocation, since, with_jobs, error);

    if (report == NULL)
        return FALSE;
    if (as_json) {
        qbot_terminal_json(report);
        return TRUE;
    }
    if (as_link) {
        print_link(report);
        return TRUE;
    }
    if (since != NULL) {
        qbot_report_show_period(report);
        return TRUE;
    }
    print_summary(report);
    for (guint i = 0; i < G_N_ELEMENTS(lists); i++)
        print_table(json_object_get(report, lists[i]));
    return TRUE;
}
