#include "bot/cli/report_period.h"

#include "bot/base/duration.h"
#include "bot/cli/account.h"
#include "bot/control/json_time.h"
#include "bot/message/quantity.h"

#include <stdio.h>

enum {
    ROWS_SHOWN = 25,
    BAR_WIDTH = 10,
};

char *
qbot_report_say_wait(gint64 seconds)
{
    gint64 unit = seconds >= QBOT_DAY ? QBOT_HOUR : QBOT_MINUTE;

    return qbot_duration_format(seconds >= unit ? seconds - seconds % unit : seconds);
}

void
qbot_report_show_job_ids(const json_t *row, const char *label)
{
    g_autoptr(GString) ids = g_string_new(NULL);
    const json_t *id = NULL;
    gsize i = 0;

    json_array_foreach (json_object_get(row, "job_ids"), i, id)
        g_string_append_printf(ids, " %s", json_string_value(id));
    if (ids->len > 0)
        qbot_terminal_say(QBOT_STYLE_PLAIN, 2, "%s:%s", label, ids->str);
}

static char *
count_of(const json_t *row, const char *key)
{
    return qbot_say_count(qbot_json_number(row, key));
}

static char *
wait_of(const json_t *row, const char *key)
{
    return json_is_null(json_object_get(row, key)) ? g_strdup("-")
                                                   : qbot_report_say_wait(qbot_json_number(row, key));
}

/* A bar as long as the row's number is against the largest in the table. */
static char *
bar_of(const json_t *rows, const json_t *row, const char *key)
{
    gint64 largest = 1;
    GString *bar = g_string_new(NULL);

    for (gsize i = 0; i < json_array_size(rows); i++)
        largest = MAX(largest, qbot_json_number(json_array_get(rows, i), key));
    for (gint64 i = 0; i < (qbot_json_number(row, key) * BAR_WIDTH + largest - 1) / largest; i++)
        g_string_append(bar, "█");
    return g_string_free(bar, FALSE);
}

/* Slurm's name for a limit says more than the cause does. */
static char *
cause_label(const json_t *row)
{
    const char *reason = qbot_json_text(row, "slurm_reason"), *subject = qbot_json_text(row, "subject");

    return g_strjoin(" ", reason != NULL ? reason : qbot_json_text(row, "cause"), subject, NULL);
}

static GStrv
cause_cells(const json_t *rows, const json_t *row)
{
    char *cells[] = {cause_label(row),
                     count_of(row, "jobs"),
                     bar_of(rows, row, "jobs"),
                     count_of(row, "users"),
                     count_of(row, "told_users"),
                     count_of(row, "mended_after_told"),
                     wait_of(row, "median_mend_seconds"),
                     NULL};

    return g_memdup2(cells, sizeof cells);
}

static GStrv
wait_cells(const json_t *rows, const json_t *row)
{
    char *cells[] = {
        g_strdup(qbot_json_text(row, "partition") != NULL ? qbot_json_text(row, "partition") : "-"),
        count_of(row, "jobs"),
        wait_of(row, "median_wait_seconds"),
        bar_of(rows, row, "median_wait_seconds"),
        wait_of(row, "p90_wait_seconds"),
        wait_of(row, "longest_wait_seconds"),
        NULL};

    return g_memdup2(cells, sizeof cells);
}

static void
show_table(const json_t *rows, const char *headings, GStrv (*cells_of)(const json_t *rows, const json_t *row))
{
    g_autoptr(GPtrArray) table = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    gsize shown = MIN(json_array_size(rows), ROWS_SHOWN);

    g_ptr_array_add(table, g_strsplit(headings, "|", -1));
    for (gsize i = 0; i < shown; i++)
        g_ptr_array_add(table, cells_of(rows, json_array_get(rows, i)));
    putchar('\n');
    qbot_terminal_table(table);
    if (json_array_size(rows) > shown)
        qbot_terminal_say(QBOT_STYLE_DIM, 0, "And %zu more; --json lists them all.",
                          json_array_size(rows) - shown);
    for (gsize i = 0; i < shown; i++)
        qbot_report_show_job_ids(json_array_get(rows, i), ((GStrv)table->pdata[i + 1])[0]);
}

static void
show_totals(const json_t *total)
{
    g_autofree char *jobs = count_of(total, "jobs"), *users = count_of(total, "users");
    g_autofree char *told = count_of(total, "told_users"), *mended = count_of(total, "mended");
    g_autofree char *cancelled = count_of(total, "cancelled"), *cleared = count_of(total, "cleared");
    g_autofree char *still = count_of(total, "still_stuck"), *after = count_of(total, "mended_after_told");
    g_autofree char *median = wait_of(total, "median_mend_seconds");
    gboolean any = qbot_json_number(total, "mended_after_told") > 0;

    qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "Stuck jobs: %s. Their owners: %s. Owners who were told: %s.",
                      jobs, users, told);
    qbot_terminal_say(QBOT_STYLE_PLAIN, 0,
                      "Mended: %s. Cancelled: %s. Cleared by themselves: %s. Still stuck: %s.", mended,
                      cancelled, cleared, still);
    qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "Mended after the owner was told: %s%s%s.", after,
                      any ? ", half of them within " : "", any ? median : "");
}

/* Says so if the records begin well after the period does. */
static void
show_start_of_records(const json_t *report, const char *key, const char *what)
{
    g_autofree char *start = qbot_account_time(report, key, NULL);

    if (qbot_json_read_time(report, key) > qbot_json_read_time(report, "since") + QBOT_HOUR)
        qbot_terminal_say(QBOT_STYLE_DIM, 0, "The record of %s begins only at %s.", what, start);
}

void
qbot_report_show_period(const json_t *report)
{
    g_autofree char *since = qbot_account_time(report, "since", NULL);
    const char *cluster = qbot_json_text(report, "cluster");
    const json_t *causes = json_object_get(report, "causes"), *waits = json_object_get(report, "waits");

    qbot_terminal_say(QBOT_STYLE_BOLD, 0, "Jobs on %s since %s", cluster != NULL ? cluster : "the cluster",
                      since);
    if (json_array_size(causes) > 0) {
        show_totals(json_object_get(report, "total"));
        show_table(causes, "CAUSE|JOBS||USERS|TOLD|MENDED|WITHIN", cause_cells);
    } else {
        qbot_terminal_say(QBOT_STYLE_GREEN, 0, "No job was stuck.");
    }
    show_start_of_records(report, "stuck_since", "stuck jobs");
    if (json_array_size(waits) > 0)
        show_table(waits, "PARTITION|STARTED|MEDIAN WAIT||9 IN 10|LONGEST", wait_cells);
    else
        qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "No job started.");
    show_start_of_records(report, "waits_since", "waits");
}
