#include "bot/base/schedule.h"
#include "bot/forecast/sacct.h"
#include "bot/forecast/sacct_values.h"
#include "tests/unit/expect.h"

#define HEADING "JobID|User|Partition|Eligible|Start|End|Timelimit|ReqCPUS|State\n"
#define TEN "2027-01-12T10:00:00"
#define ELEVEN "2027-01-12T11:00:00"
#define NOON "2027-01-12T12:00:00"
#define TEN_OCLOCK 1799748000

/* Returns a line for each job, with its times in minutes after ten, or NULL. */
static char *
read_export(const char *export, GError **error)
{
    g_autofree char *text = g_strdup(export);
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(QbotJobLog) log = qbot_job_log_new();

    if (!qbot_sacct_read_text(log, utc, text, error))
        return NULL;

    GString *lines = g_string_new(NULL);

    for (guint i = 0; i < log->jobs->len; i++) {
        const QbotLoggedJob *job = qbot_job_log_at(log, i);
        const guint32 times[] = {job->eligible, job->start, job->end};

        g_string_append_printf(lines, "%s %s %s", job->label, job->user, job->partition);
        for (guint j = 0; j < G_N_ELEMENTS(times); j++)
            g_string_append_printf(lines, " %d", times[j] != 0 ? (int)(times[j] - TEN_OCLOCK) / 60 : -1);
        g_string_append_printf(lines, " limit=%u cpus=%u gpus=%u tasks=%u\n", job->time_limit, job->cpus,
                               job->gpus, job->tasks);
    }
    return g_string_free(lines, FALSE);
}

static void
test_every_layout_gives_the_same_job(void)
{
    static const char *const exports[] = {
        HEADING "7|ana|batch|" TEN "|" ELEVEN "|" NOON "|02:00:00|16|COMPLETED",
        "\xef\xbb\xbf\r\nJOBID | user|Partition|Eligible|Start|End|Timelimit|ReqCPUS|State|\r\n||||\r\n"
        " 7 |\"ana\"|batch|" TEN "|" ELEVEN "|" NOON "|02:00:00|16|COMPLETED|\r\n\r\n",
        "State|NCPUS|Account|End|Start|Eligible|TimelimitRaw|Partition|User|JobIDRaw\n"
        "FAILED|16|astro|" NOON "|2027-01-12T12:00:00+01:00|1799748000|120|batch|ana|7\n",
        "JobID;User;Partition;Eligible;Start;End;Timelimit;ReqCPUS\n"
        "7;ana;batch;" TEN ";" ELEVEN ";" NOON ";02:00:00;16\n",
        "JobID|JobName|User|Partition|Eligible|Start|End|Timelimit|ReqCPUS\n"
        "7|a|b|ana|batch|" TEN "|" ELEVEN "|" NOON "|02:00:00|16\n",
        HEADING "7|ana|batch|" TEN "|" ELEVEN "|" NOON "|02:00:00|16|COMPLETED\n"
                "7.batch|||" ELEVEN "|" ELEVEN "|" NOON "||16|COMPLETED\n" HEADING "7_1.0|||" ELEVEN
                "|" ELEVEN "|" NOON "||16|COMPLETED\n",
    };

    for (gsize i = 0; i < G_N_ELEMENTS(exports); i++)
        assert_text(read_export(exports[i], NULL),
                    "7 ana batch 0 60 120 limit=7200 cpus=16 gpus=0 tasks=1\n");
}

static void
test_jobs_that_did_not_run(void)
{
    assert_text(read_export(HEADING "1|ana|a,b|" TEN "|Unknown|Unknown|UNLIMITED|1|PENDING\n"
                                    "2|ana|a|" TEN "|None|" NOON "|Partition_Limit|1|CANCELLED by 1000\n"
                                    "3|ana|a|" TEN "|" NOON "|" NOON "|01:00|1|CANCELLED by 1000\n"
                                    "4|ana|a|Unknown|Unknown|Unknown|01:00|1|PENDING\n"
                                    "5|ana|a|" NOON "|None|" TEN "|01:00|1|CANCELLED\n"
                                    "6_[1-9:2,20%4]|ana|a|" TEN "|" NOON "|Unknown|01:00|1|PENDING\n"
                                    "8|ana|a|" TEN "|" ELEVEN "|Unknown|01:00|1|RUNNING\n",
                            NULL),
                "1 ana a,b 0 -1 -1 limit=0 cpus=1 gpus=0 tasks=1\n"
                "2 ana a 0 -1 120 limit=0 cpus=1 gpus=0 tasks=1\n"
                "3 ana a 0 -1 120 limit=60 cpus=1 gpus=0 tasks=1\n"
                "6_[1-9:2,20%4] ana a 0 -1 -1 limit=60 cpus=1 gpus=0 tasks=6\n"
                "8 ana a 0 60 -1 limit=60 cpus=1 gpus=0 tasks=1\n");
}

static void
test_the_order_of_the_rows_does_not_matter(void)
{
    g_autoptr(QbotJobLog) log = qbot_job_log_new();
    const char *const in_order[] = {"11", "9", "10_2", "10_10"};

    for (gsize i = G_N_ELEMENTS(in_order); i-- > 0;)
        qbot_job_log_add(
            log, &(QbotLoggedJob){.label = in_order[i], .user = "ana", .partition = "a", .eligible = i > 0});
    qbot_job_log_sort(log);
    for (guint i = 0; i < G_N_ELEMENTS(in_order); i++)
        g_assert_cmpstr(qbot_job_log_at(log, i)->label, ==, in_order[i]);
}

static void
test_gpus_and_shortened_counts(void)
{
    assert_text(read_export("JobID|User|Partition|Eligible|Start|End|Timelimit|ReqCPUS|ReqTRES\n"
                            "9+1|ana|gpu|" TEN "|" TEN "|" TEN "|1|1.50K|cpu=1536,gres/gpu=4\n",
                            NULL),
                "9+1 ana gpu 0 0 0 limit=60 cpus=1536 gpus=4 tasks=1\n");
}

static void
test_time_limits(void)
{
    static const struct {
        const char *text;
        gint64 seconds;
    } cases[] = {{"30", 1800},        {"30:15", 1815},
                 {"04:00:00", 14400}, {"2-12", 216000},
                 {"2-00:30", 174600}, {"1-00:00:01", 86401},
                 {"INVALID", 0},      {"", 0},
                 {"1:2:3:4", -1},     {"2-", -1},
                 {"soon", -1},        {"-5", -1}};

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        guint32 seconds = 0;
        gint64 read = qbot_sacct_parse_time_limit(cases[i].text, &seconds) ? (gint64)seconds : -1;

        g_assert_cmpint(read, ==, cases[i].seconds);
    }
}

static void
test_errors_name_the_line_and_the_cause(void)
{
    static const char *const cases[][2] = {
        {"", "it is empty. Make the file with: sacct *"},
        {"JobID  User  Partition\n", "line 1: the headings must be separated by \"|\"*"},
        {"JobID|User|Partition|Submit|Start|End\n", "line 1: no column has the heading Eligible*"},
        {"JobID|User|State\r7|ana|FAILED\r", "line 1: the lines end in CR alone*"},
        {HEADING "7.0|ana|a|" TEN "|||1|1|\n", "it has job steps*"},
        {HEADING "\n7|ana|batch\n", "line 3: it has 3 fields where the heading has 9"},
        {HEADING "7|ana|a|01/02/2027 10:00|||1|1|\n", "line 2: Eligible is \"01/02/2027 10:00\", where *"},
        {HEADING "7|ana|a|2027-02-30T10:00:00|||1|1|\n", "line 2: Eligible is *"},
        {HEADING "7|ana|a|" TEN "|||1|1.5|\n", "line 2: ReqCPUS is \"1.5\"*"},
        {HEADING "7\"|ana|a|" TEN "|||1|1|\n", "line 2: JobID is *"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;

        g_assert_null(read_export(cases[i][0], &error));
        assert_complaint(&error, QBOT_ERROR_FAILED, cases[i][1]);
    }
}

static void
test_the_zone_cache_agrees_with_the_zone(void)
{
    g_autoptr(GTimeZone) zone = qbot_zone_parse("America/St_Johns", NULL);
    QbotZoneCache cache = {.zone = zone};

    for (gint64 time = TEN_OCLOCK; time < TEN_OCLOCK + 366 * QBOT_DAY; time += 3001) {
        g_autoptr(GString) text = g_string_new(NULL);

        qbot_zone_cache_append_rfc3339(&cache, text, time);
        assert_text(qbot_time_rfc3339(time, zone), text->str);
        g_assert_cmpint(qbot_zone_cache_from_clock(&cache, time), ==, qbot_time_from_clock(time, zone));
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sacct/layouts", test_every_layout_gives_the_same_job);
    g_test_add_func("/sacct/not-run", test_jobs_that_did_not_run);
    g_test_add_func("/sacct/order", test_the_order_of_the_rows_does_not_matter);
    g_test_add_func("/sacct/counts", test_gpus_and_shortened_counts);
    g_test_add_func("/sacct/time-limits", test_time_limits);
    g_test_add_func("/sacct/errors", test_errors_name_the_line_and_the_cause);
    g_test_add_func("/sacct/zone-cache", test_the_zone_cache_agrees_with_the_zone);
    return g_test_run();
}
