#include "bot/forecast/forecaster.h"

#include "bot/forecast/calibration.h"
#include "bot/forecast/forest.h"
#include "bot/forecast/network.h"
#include "bot/forecast/timers.h"

enum {
    /* Learning costs far more than predicting. Beyond about this many jobs a day it takes a share of them. */
    SAMPLES_A_DAY = 200,
    /* So many of an owner's jobs in a row all count. Of a longer burst, about the square root does. */
    BURST_LENGTH = 4,
    MOST_TASKS_SAMPLED = 10000,
    /* A job is looked at when it comes, again within a few minutes, and then whenever its wait has grown by
     * this factor. */
    LOOK_FACTOR = 4,

    FEWEST_STARTS = 20,
    FEWEST_AS_LONG = 5,
    WAIT_BINS = 32,

    OVERDUE_FACTOR = 3,
    FEWEST_ALIKE = 10,
};

#define BURST_LIFETIME (6 * QBOT_HOUR)
#define GROUPS_KEPT_FOR (180 * QBOT_DAY)

struct QbotForecaster {
    gint64 now, pruned_at;
    GRand *random;
    GHashTable *groups;
    QbotFading candidates; /* the jobs that would have been samples, were there no limit for a day */
    GArray *looks;         /* timers, each with a reference to a QbotSample */
    QbotExamples examples;
    guint basis[WAIT_BINS]; /* the samples that have started, by their wait */
    QbotNetwork *network;
    QbotForest *forest;
    QbotCalibration calibration;
};

QbotForecaster *
qbot_forecaster_new(void)
{
    QbotForecaster *forecaster = g_new0(QbotForecaster, 1);

    forecaster->random = g_rand_new_with_seed(1);
    forecaster->groups = qbot_groups_new();
    forecaster->looks = qbot_timers_new();
    forecaster->examples.ring = g_new0(QbotExample, QBOT_EXAMPLES_KEPT);
    forecaster->network = qbot_network_new(forecaster->random);
    forecaster->forest = qbot_forest_new();
    qbot_calibration_init(&forecaster->calibration);
    return forecaster;
}

void
qbot_forecaster_free(QbotForecaster *forecaster)
{
    if (forecaster == NULL)
        return;
    for (QbotTimer look; qbot_timers_take(forecaster->looks, QBOT_UNLIMITED, &look);)
        g_rc_box_release(look.data);
    for (guint i = 0; i < MIN(forecaster->examples.added, QBOT_EXAMPLES_KEPT); i++)
        g_rc_box_release(forecaster->examples.ring[i].sample);
    qbot_calibration_clear(&forecaster->calibration);
    qbot_forest_free(forecaster->forest);
    g_free(forecaster->network);
    g_free(forecaster->examples.ring);
    g_array_unref(forecaster->looks);
    g_hash_table_unref(forecaster->groups);
    g_rand_free(forecaster->random);
    g_free(forecaster);
}

/* Each bin is twice as wide as the one before, and the first holds what the scheduler takes to notice a job.
 */
static guint
wait_bin(gint64 wait)
{
    return wait < 30 ? 0 : MIN(g_bit_storage((gulong)(wait / 30)), WAIT_BINS - 1);
}

static guint
count_as_long(const QbotForecaster *forecaster, gint64 wait)
{
    guint count = 0;

    for (guint bin = wait_bin(wait); bin < WAIT_BINS; bin++)
        count += forecaster->basis[bin];
    return count;
}

static void
count_in_basis(QbotForecaster *forecaster, const QbotSample *sample, int change)
{
    if (sample->started && sample->in_basis)
        forecaster->basis[wait_bin(sample->wait_ended_at - sample->eligible)] += change;
}

/* The two predictors err in different ways, so their mean is better than either. */
static QbotQuantiles
predict(const QbotForecaster *forecaster, const QbotFeatureVector *features)
{
    QbotQuantiles mean = qbot_network_predict(forecaster->network, features);
    QbotQuantiles by_forest = qbot_forest_predict(forecaster->forest, features);

    for (guint i = 0; i < QBOT_QUANTILE_COUNT; i++)
        mean.at[i] = (mean.at[i] + by_forest.at[i]) / 2;
    return qbot_calibration_apply(&forecaster->calibration, features, mean);
}

static QbotExample *
reuse_oldest_example(QbotForecaster *forecaster)
{
    QbotExample *example = &forecaster->examples.ring[forecaster->examples.added++ % QBOT_EXAMPLES_KEPT];

    if (example->is_first) {
        count_in_basis(forecaster, example->sample, -1);
        example->sample->in_basis = FALSE;
    }
    g_clear_pointer(&example->sample, g_rc_box_release);
    return example;
}

static void
look_at(QbotForecaster *forecaster, QbotSample *sample, gboolean is_first)
{
    QbotExample *example = reuse_oldest_example(forecaster);
    gint64 now = forecaster->now, waited = MAX(now - sample->eligible, 0);

    *example = (QbotExample){.sample = g_rc_box_acquire(sample), .time = now, .is_first = is_first};
    qbot_features_measure(sample->waiter, sample->task - sample->waiter->started, now, &example->features);

    QbotQuantiles given = predict(forecaster, &example->features);

    example->likely = given.at[QBOT_LIKELY];
    if (count_as_long(forecaster, 0) >= FEWEST_STARTS)
        qbot_calibration_watch(&forecaster->calibration, example, given);
    qbot_network_learn(forecaster->network, &forecaster->examples, now, forecaster->random);
    qbot_forest_learn(forecaster->forest, &forecaster->examples, now, forecaster->random);

    /* The second look comes at a random time, so that the examples cover every length of wait. */
    gint64 delay = (LOOK_FACTOR - 1) * waited;

    if (is_first)
        delay += (gint64)(2 * QBOT_MINUTE * pow(LOOK_FACTOR, g_rand_double(forecaster->random)));
    qbot_timers_add(forecaster->looks,
                    (QbotTimer){now + delay, forecaster->examples.added, g_rc_box_acquire(sample)});
}

void
qbot_forecaster_advance(QbotForecaster *forecaster, gint64 now)
{
    if (now <= forecaster->now)
        return;
    for (QbotTimer look; qbot_timers_take(forecaster->looks, now, &look); g_rc_box_release(look.data)) {
        forecaster->now = look.time;
        if (((QbotSample *)look.data)->waiter != NULL)
            look_at(forecaster, look.data, FALSE);
    }
    forecaster->now = now;
    qbot_calibration_update(&forecaster->calibration, now);
    if (now - forecaster->pruned_at >= QBOT_DAY) {
        qbot_groups_prune(forecaster->groups, now - GROUPS_KEPT_FOR);
        forecaster->pruned_at = now;
    }
}

/* A thousand jobs of one script teach little more than ten, and would crowd out everyone else's. */
static void
consider_sample(QbotForecaster *forecaster, QbotWaiter *waiter, guint32 task)
{
    QbotFading *burst = &waiter->groups[QBOT_GROUP_OWNER]->arrivals, *candidates = &forecaster->candidates;
    gint64 now = forecaster->now;

    *burst = (QbotFading){qbot_fading_at(burst, now, BURST_LIFETIME) + 1, now};

    double weight = fmax(sqrt(burst->value / BURST_LENGTH), 1);

    *candidates = (QbotFading){qbot_fading_at(candidates, now, QBOT_DAY) + 1 / weight, now};
    if (g_rand_double(forecaster->random) * weight * fmax(candidates->value / SAMPLES_A_DAY, 1) >= 1)
        return;

    QbotSample *sample = g_rc_box_new(QbotSample);

    *sample = (QbotSample){.waiter = waiter,
                           .task = task,
                           .eligible = waiter->eligible,
                           .in_basis = TRUE,
                           .weight = (float)weight};
    waiter->samples = g_slist_append(waiter->samples, sample);
    look_at(forecaster, sample, TRUE);
}

QbotWaiter *
qbot_forecaster_arrive(QbotForecaster *forecaster, const QbotLoggedJob *job)
{
    QbotWaiter *waiter = g_new(QbotWaiter, 1);

    qbot_groups_add(forecaster->groups, job, forecaster->now, waiter);
    for (guint32 task = 0; task < MIN(waiter->tasks, MOST_TASKS_SAMPLED); task++)
        consider_sample(forecaster, waiter, task);
    return waiter;
}

/* Ends the wait of the samples among the tasks that the waiter no longer has. */
static void
close_samples(QbotForecaster *forecaster, QbotWaiter *waiter)
{
    for (GSList *link = waiter->samples, *next = NULL; link != NULL; link = next) {
        QbotSample *sample = link->data;

        next = link->next;
        if (sample->task >= waiter->started && sample->task - waiter->started < waiter->tasks)
            continue;
        sample->started = sample->task < waiter->started;
        sample->wait_ended_at = forecaster->now;
        sample->waiter = NULL;
        count_in_basis(forecaster, sample, 1);
        waiter->samples = g_slist_delete_link(waiter->samples, link);
        g_rc_box_release(sample);
    }
}

void
qbot_forecaster_start(QbotForecaster *forecaster, QbotWaiter *waiter, const QbotLoggedJob *job)
{
    qbot_groups_start(forecaster->groups, job, forecaster->now);
    if (waiter == NULL || waiter->tasks == 0)
        return;
    qbot_waiter_remove_tasks(waiter, 1);
    waiter->started++;
    close_samples(forecaster, waiter);
}

void
qbot_forecaster_shrink(QbotForecaster *forecaster, QbotWaiter *waiter, guint32 tasks)
{
    qbot_waiter_remove_tasks(waiter, waiter->tasks - MIN(tasks, waiter->tasks));
    close_samples(forecaster, waiter);
}

void
qbot_forecaster_leave(QbotForecaster *forecaster, QbotWaiter *waiter)
{
    qbot_forecaster_shrink(forecaster, waiter, 0);
    g_free(waiter);
}

void
qbot_forecaster_end(QbotForecaster *forecaster, const QbotLoggedJob *job)
{
    qbot_groups_end(forecaster->groups, job, forecaster->now);
}

static gint64
seconds_of(float log_wait)
{
    return llroundf((float)QBOT_SHORTEST_WAIT * expf(log_wait));
}

gboolean
qbot_forecaster_predict(const QbotForecaster *forecaster, const QbotWaiter *waiter, gint64 now,
                        QbotWaitForecast *forecast)
{
    guint basis = count_as_long(forecaster, now - waiter->eligible);
    QbotFeatureVector features;

    if (basis < FEWEST_AS_LONG || count_as_long(forecaster, 0) < FEWEST_STARTS)
        return FALSE;
    qbot_features_measure(waiter, 0, now, &features);

    QbotQuantiles given = predict(forecaster, &features);

    *forecast = (QbotWaitForecast){
        .earliest = given.at[QBOT_EARLIEST] > 0 ? seconds_of(given.at[QBOT_EARLIEST]) : 0,
        .likely = seconds_of(given.at[QBOT_LIKELY]),
        .latest = seconds_of(given.at[QBOT_LATEST]),
        .basis = basis,
    };
    return TRUE;
}

gboolean
qbot_forecaster_predict_new(const QbotForecaster *forecaster, const QbotLoggedJob *job, gint64 now,
                            QbotWaitForecast *forecast)
{
    QbotGroup *groups[QBOT_GROUP_COUNT];
    QbotWaiter waiter;

    qbot_groups_peek(forecaster->groups, job, groups, &waiter);
    return qbot_forecaster_predict(forecaster, &waiter, now, forecast);
}

/* It must have waited an hour, and several times as long as nine in ten of the like jobs. */
gboolean
qbot_waiter_is_overdue(const QbotWaiter *waiter, gint64 now)
{
    const QbotGroup *alike = waiter->groups[QBOT_GROUP_ALIKE];
    guint known = (guint)MIN(alike->started, QBOT_RECENT_WAITS), comparable = 0;
    gint64 waited = now - waiter->eligible;

    if (waited < QBOT_HOUR || known < FEWEST_ALIKE)
        return FALSE;
    for (guint i = 0; i < known; i++)
        comparable += (gint64)((const QbotAlikeGroup *)alike)->recent_waits[i] * OVERDUE_FACTOR > waited;
    return comparable * 10 <= known;
}
