#include "bot/forecast/replay.h"
#include "bot/forecast/sacct.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static void
check_forecast(const QbotLoggedJob *job, const QbotWaitForecast *forecast, gpointer data G_GNUC_UNUSED)
{
    /* A label goes into JSON as it is. */
    g_assert_null(strpbrk(job->label, "\"\\\n"));
    g_assert_true(forecast == NULL || (0 <= forecast->earliest && forecast->earliest <= forecast->likely &&
                                       forecast->likely <= forecast->latest));
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_string(data, size);
    g_autoptr(GTimeZone) zone = g_time_zone_new_offset(3600);
    g_autoptr(QbotJobLog) log = qbot_job_log_new();
    g_autoptr(GError) error = NULL;

    if (!fuzz_outcome(qbot_sacct_read_text(log, zone, text, &error), &error))
        return 0;
    for (guint i = 0; i < log->jobs->len; i++) {
        QbotLoggedJob *job = qbot_job_log_at(log, i);

        g_assert_true(job->eligible > 0 && job->tasks > 0);
        g_assert_true(job->start == 0 || job->start >= job->eligible);
        g_assert_true(job->end == 0 || job->end >= MAX(job->start, job->eligible));
        /* Learning from a large array would take most of the fuzzer's time. */
        job->tasks = MIN(job->tasks, 3);
    }
    qbot_job_log_sort(log);
    qbot_replay(log, &(QbotReplayQuestion){QBOT_MINUTE, check_forecast, NULL}, 1);
    return 0;
}
