/* What an entry of `why` says, given a predicted wait. */
#include "bot/base/schedule.h"
#include "bot/forecast/source.h"
#include "bot/message/explain.h"
#include "bot/sample/cluster.h"

#define NOW 1799748000 /* Tuesday 12 January 2027, 10:00 UTC */

typedef struct {
    QbotForecastSource source;
    QbotForecastResult result;
    QbotWaitForecast wait;
    QbotSample sample;
    QbotJob *job;
    json_t *entry;
} Fixture;

static QbotForecastResult
predict(QbotForecastSource *source, const QbotLoggedJob *job G_GNUC_UNUSED, gint64 now G_GNUC_UNUSED,
        QbotWaitForecast *forecast)
{
    *forecast = ((Fixture *)source)->wait;
    return ((Fixture *)source)->result;
}

static void
set_up(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    *f = (Fixture){.source = {predict},
                   .result = QBOT_FORECAST_GIVEN,
                   .wait = {92 * QBOT_MINUTE, 243 * QBOT_MINUTE, 530 * QBOT_MINUTE, 212},
                   .sample = qbot_sample_new(NOW)};
    f->job = qbot_sample_job(&f->sample, f->sample.batch);
    qbot_sample_running(&f->sample, f->sample.batch, "c1,c2,c3,c4");
}

static void
tear_down(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    json_decref(f->entry);
}

static void
assert_sentences(Fixture *f, const char *expected)
{
    g_autoptr(QbotSurvey) survey = qbot_sample_survey(&f->sample);
    g_autoptr(QbotTemplates) templates = qbot_templates_load(NULL, NULL);
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    const QbotRenderContext context = {.config = &(QbotConfig){0}, .templates = templates, .zone = zone};

    survey->forecasts = &f->source;
    f->entry = qbot_explain_id(&context, survey, &(QbotJobId){f->job->id, QBOT_NO_TASK}, 0);
    g_assert_cmpstr(json_string_value(json_object_get(f->entry, "forecast_text")), ==, expected);
    g_assert_cmpint(json_is_object(json_object_get(f->entry, "forecast")), ==,
                    strstr(expected, "probably") != NULL);
}

static void
test_a_waiting_job(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    g_autoptr(json_t) expected = json_pack("{ss ss ss sf si}", "likely", "2027-01-12T14:03:00+00:00",
                                           "earliest", "2027-01-12T11:32:00+00:00", "latest",
                                           "2027-01-12T18:50:00+00:00", "confidence", 0.8, "basis", 212);

    assert_sentences(f, "It will probably start at about 14:00 UTC today. "
                        "8 in 10 such jobs start between 11:30 and 19:00.");
    g_assert_true(json_equal(json_object_get(f->entry, "forecast"), expected));
}

static void
test_days(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    f->wait = (QbotWaitForecast){0, 20 * QBOT_HOUR, 3 * QBOT_DAY, 50};
    assert_sentences(f, "It will probably start at about 06:00 UTC tomorrow. "
                        "8 in 10 such jobs start by 10:00 on Fri 15 Jan.");
}

static void
test_minutes(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    f->wait = (QbotWaitForecast){0, 100, 300, 50};
    assert_sentences(f, "It will probably start within a few minutes.");
}

static void
test_too_little(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    f->result = QBOT_FORECAST_TOO_LITTLE;
    assert_sentences(f, "qbot has seen too few waits like this one to forecast its start.");
}

static void
test_no_daemon(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    f->result = QBOT_FORECAST_NONE;
    assert_sentences(f, "");
}

static void
test_never(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    f->job->time_limit = 3 * QBOT_DAY;
    assert_sentences(f, "");
}

static void
test_held(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    f->job->priority = 0;
    f->job->reason = "JobHeldUser";
    assert_sentences(f, "");
}

static void
test_dependent(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    qbot_sample_depend(&f->sample, f->job, "afterok:4702(unfulfilled)");
    assert_sentences(f, "");
}

static void
test_begin_time(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    f->job->begin_time = NOW + QBOT_DAY;
    f->wait.earliest = 0;
    assert_sentences(f,
                     "If the queue is then as it is now, it will probably start at about 14:00 UTC tomorrow. "
                     "8 in 10 such jobs start between 10:00 and 19:00.");
}

static void
reserve_all(Fixture *f, gint64 in, gint64 length)
{
    QbotReservation *reservation = qbot_sample_reserve(&f->sample, "works", "c1,c2,c3,c4,g1,m1", in, length);

    reservation->maintenance = reservation->all_nodes = TRUE;
}

/* The job could end before it if it started now, but not if it starts when it is likely to. */
static void
test_maintenance_ahead(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    reserve_all(f, 4 * QBOT_HOUR, 20 * QBOT_HOUR);
    assert_sentences(
        f, "It will probably start at about 10:00 UTC tomorrow. 8 in 10 such jobs start between 11:30 "
           "today and 19:00 tomorrow. That allows for maintenance, which it must end before or else "
           "wait out.");
}

static void
test_blocked_by_maintenance(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    reserve_all(f, -QBOT_HOUR, 25 * QBOT_HOUR);
    assert_sentences(f,
                     "If the queue is then as it is now, it will probably start at about 14:00 UTC tomorrow. "
                     "8 in 10 such jobs start between 11:00 and 19:00.");
}

static void
test_slurms_estimate(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    f->job->start_time = NOW + 2 * QBOT_HOUR;
    f->wait.latest = 8 * QBOT_HOUR;
    assert_sentences(f, "It will probably start at about 12:00 UTC today. "
                        "8 in 10 such jobs start between 11:30 and 14:00.");
}

static void
test_time_saved(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    f->job->extras = qbot_sample_extras(&f->sample, f->job);
    ((QbotExtras *)f->job->extras)->named = qbot_sample_nodes(&f->sample, "c1");
    qbot_sample_node(&f->sample, "c2")->cpus_used = 0;
    f->wait = (QbotWaitForecast){0, 243 * QBOT_MINUTE, 9 * QBOT_HOUR, 50};
    assert_sentences(f, "It will probably start at about 14:00 UTC today. 8 in 10 such jobs start by 19:00.");

    const json_t *fix = json_array_get(json_object_get(f->entry, "fixes"), 0);

    g_assert_cmpint(json_integer_value(json_object_get(fix, "sooner_by_seconds")), ==, 243 * QBOT_MINUTE);
    g_assert_true(g_str_has_suffix(json_string_value(json_object_get(fix, "text")),
                                   ". It would probably start about 4 hours sooner."));
}

#define ADD(name, test) g_test_add("/forecast-start/" name, Fixture, NULL, set_up, test, tear_down)

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD("waiting", test_a_waiting_job);
    ADD("days", test_days);
    ADD("minutes", test_minutes);
    ADD("too-little", test_too_little);
    ADD("no-daemon", test_no_daemon);
    ADD("never", test_never);
    ADD("held", test_held);
    ADD("dependent", test_dependent);
    ADD("begin-time", test_begin_time);
    ADD("maintenance-ahead", test_maintenance_ahead);
    ADD("in-maintenance", test_blocked_by_maintenance);
    ADD("estimate", test_slurms_estimate);
    ADD("time-saved", test_time_saved);
    return g_test_run();
}
