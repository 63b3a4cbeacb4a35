/* A large survey is packed while the next queue is loaded. Whoever asks meanwhile gets the same answers. */
#include "bot/cluster/finish.h"
#include "bot/daemon/last_survey.h"
#include "bot/message/explain.h"
#include "bot/sample/cluster.h"
#include "notifiers/notifier.h"

#include <string.h>

#define NOW ((gint64)1800000000)

enum {
    JOBS = 20000
};

static QbotRenderContext context;

/* The first job is too long, and the site forbids the move that would mend it. */
static QbotSurvey *
large_survey(void)
{
    QbotSample sample = qbot_sample_new(NOW);
    QbotJob *records = qbot_arena_new(sample.snapshot->arena, QbotJob, JOBS);
    QbotSite site = {.never_suggest = (char *[]){"long", NULL}};

    for (guint i = 0; i < JOBS; i++) {
        records[i] = *qbot_sample_job(&sample, sample.batch);
        records[i].time_limit = i == 0 ? 3 * QBOT_DAY : QBOT_HOUR + i;
        sample.snapshot->jobs->pdata[i] = &records[i];
    }
    qbot_snapshot_finish(sample.snapshot);
    return qbot_survey_new(sample.snapshot, &site);
}

static char *
explain_first_and_last(QbotLastSurvey *last)
{
    g_autoptr(QbotSurvey) survey = qbot_last_survey_get(last);
    g_autoptr(json_t) entries = json_array();

    for (guint i = 0; i < JOBS; i += JOBS - 1) {
        QbotJobId id = {.job = QBOT_SAMPLE_FIRST_JOB + i, .task = QBOT_NO_TASK};

        json_array_append_new(entries, qbot_explain_id(&context, survey, &id, QBOT_EXPLAIN_NO_SHELL));
    }
    return json_dumps(entries, 0);
}

static void
replace(QbotLastSurvey *last)
{
    g_autoptr(QbotSurvey) survey = large_survey();

    qbot_last_survey_replace(last, survey);
}

static void
assert_answers(QbotLastSurvey *last, const char *expected)
{
    g_autofree char *answers = explain_first_and_last(last);

    g_assert_cmpstr(answers, ==, expected);
}

static void
test_packing_changes_no_answer(void)
{
    QbotLastSurvey *last = qbot_last_survey_new();

    replace(last);

    g_autofree char *expected = explain_first_and_last(last);

    g_assert_nonnull(strstr(expected, "TimeLimit=2-00:00:00"));
    g_assert_null(strstr(expected, "Partition=long"));

    /* The poll is slow. */
    qbot_last_survey_pack(last);
    g_assert_null(qbot_last_survey_get_if_ready(last));
    assert_answers(last, expected);

    /* The poll fails. */
    qbot_last_survey_pack(last);
    qbot_last_survey_replace(last, NULL);
    assert_answers(last, expected);

    /* The poll succeeds. */
    qbot_last_survey_pack(last);
    replace(last);
    assert_answers(last, expected);
    qbot_last_survey_free(last);
}

static void
test_survey_in_use_is_not_packed(void)
{
    QbotLastSurvey *last = qbot_last_survey_new();
    g_autoptr(QbotSurvey) survey = large_survey();

    qbot_last_survey_replace(last, survey);
    qbot_last_survey_pack(last);

    g_autoptr(QbotSurvey) ready = qbot_last_survey_get_if_ready(last);

    g_assert_true(ready == survey);
    qbot_last_survey_free(last);
}

int
main(int argc, char **argv)
{
    g_autoptr(QbotConfig) config = qbot_config_parse("", 0, "empty", qbot_channels, NULL);
    g_autoptr(QbotTemplates) templates = qbot_templates_load(NULL, NULL);
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();

    context = (QbotRenderContext){.config = config, .templates = templates, .zone = zone};
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/last-survey/packing", test_packing_changes_no_answer);
    g_test_add_func("/last-survey/in-use", test_survey_in_use_is_not_packed);
    return g_test_run();
}
