#include "bot/forecast/calibration.h"

#define CHECK_EVERY (5 * QBOT_MINUTE)

/* Jobs of one burst miss together, and feedback comes late, so the aim is just above the promise. */
#define MISSES_AIMED_AT 0.19F
#define STEP 0.004F

/* The jobs of a burst are really one case, of which the predictors have seen few. So the interval widens with
 * the logarithm of the owner's jobs ahead. */
#define MARGIN_IN_BURST 0.1F

#define LONGEST 9.5F /* about 46 days */

typedef struct {
    QbotSample *sample;
    gint64 time;
    float earliest, latest;
    gint64 latest_at;
    gboolean has_waited;
} Interval;

static void
clear_interval(gpointer interval)
{
    g_rc_box_release(((Interval *)interval)->sample);
}

void
qbot_calibration_init(QbotCalibration *calibration)
{
    *calibration = (QbotCalibration){.open = g_array_new(FALSE, FALSE, sizeof(Interval))};
    g_array_set_clear_func(calibration->open, clear_interval);
}

void
qbot_calibration_clear(QbotCalibration *calibration)
{
    g_array_unref(calibration->open);
}

QbotQuantiles
qbot_calibration_apply(const QbotCalibration *calibration, const QbotFeatureVector *features,
                       QbotQuantiles predicted)
{
    float likely = fminf(predicted.at[QBOT_LIKELY], LONGEST);
    float margin = calibration->margins[features->named.has_waited > 0];

    if (predicted.at[QBOT_LATEST] > 0)
        margin += MARGIN_IN_BURST * features->named.groups[QBOT_GROUP_OWNER].ahead;
    return (QbotQuantiles){{
        fmaxf(fminf(predicted.at[QBOT_EARLIEST] - margin, likely), 0),
        likely,
        fminf(fmaxf(fmaxf(predicted.at[QBOT_LATEST] + margin, likely), 0), LONGEST),
    }};
}

void
qbot_calibration_watch(QbotCalibration *calibration, const QbotExample *example, QbotQuantiles given)
{
    Interval interval = {
        .sample = g_rc_box_acquire(example->sample),
        .time = example->time,
        .earliest = given.at[QBOT_EARLIEST],
        .latest = given.at[QBOT_LATEST],
        .latest_at = example->time + 1 + (gint64)((float)QBOT_SHORTEST_WAIT * expf(given.at[QBOT_LATEST])),
        .has_waited = example->features.named.has_waited > 0,
    };

    g_array_append_val(calibration->open, interval);
}

QbotIntervalResult
qbot_interval_judge(float earliest, float latest, float wait)
{
    if (wait <= 0 && latest <= 0)
        return QBOT_INTERVAL_TRIVIAL;
    return wait >= earliest && wait <= latest ? QBOT_INTERVAL_HELD : QBOT_INTERVAL_MISSED;
}

static void
learn_from(QbotCalibration *calibration, const Interval *interval, gint64 now)
{
    float wait = qbot_log_wait(qbot_sample_wait_after(interval->sample, interval->time, now));
    QbotIntervalResult result = qbot_interval_judge(interval->earliest, interval->latest, wait);
    float *margin = &calibration->margins[interval->has_waited];

    /* A job that was cancelled in good time might yet have started inside its interval. */
    if (result == QBOT_INTERVAL_TRIVIAL || (!interval->sample->started && wait <= interval->latest))
        return;

    /* The first steps are larger, so that a short history is calibrated too. */
    float step = STEP + 2 / (200 + (float)calibration->judged[interval->has_waited]++);

    *margin +=
        step * sqrtf(interval->sample->weight) * ((float)(result == QBOT_INTERVAL_MISSED) - MISSES_AIMED_AT);
    *margin = CLAMP(*margin, -1, 2);
}

void
qbot_calibration_update(QbotCalibration *calibration, gint64 now)
{
    if (now - calibration->checked_at < CHECK_EVERY)
        return;
    calibration->checked_at = now;
    for (guint i = calibration->open->len; i-- > 0;) {
        const Interval *interval = &g_array_index(calibration->open, Interval, i);

        if (interval->sample->waiter == NULL || now > interval->latest_at) {
            learn_from(calibration, interval, now);
            g_array_remove_index_fast(calibration->open, i);
        }
    }
}
