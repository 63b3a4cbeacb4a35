#include "bot/forecast/features.h"

#include <math.h>

typedef struct {
    const QbotWaiter *waiter;
    guint32 tasks_before;
    gint64 now;
    double waited;
} Moment;

/* What the job is likely to run for, going by how much of their limits the group's jobs have used. */
static double
usual_run_time(const QbotWaiter *waiter, const QbotGroup *group)
{
    const QbotGroup *known = group->ended > 0 ? group : waiter->groups[QBOT_GROUP_OWNER];

    return waiter->time_limit * (double)expf(known->mean_log_share);
}

static void
measure_running(const QbotGroup *group, double now, QbotGroupFeatures *features)
{
    if (group->running <= 0)
        return;
    features->running = logf(1 + (float)group->running);
    features->running_for = qbot_log_duration(now - group->start_sum / (double)group->running);
    features->running_until = qbot_log_duration(group->limit_end_sum / group->running_cpus - now);
}

static void
measure_backlog(const Moment *moment, QbotGroupKind kind, double ahead, QbotGroupFeatures *features)
{
    const QbotWaiter *waiter = moment->waiter;
    const QbotGroup *group = waiter->groups[kind];
    /* A job that is on no list is counted as if it had just joined. */
    double joins = waiter->tasks == 0, cpus = waiter->cpus;
    double peak = qbot_group_peak_cpus(group, moment->now);
    double work_ahead = (group->waiting_work + joins * cpus * waiter->time_limit) * (ahead + 1) /
                        fmax(group->waiting.tasks + joins, 1);
    double work_running = fmax(group->limit_end_sum - group->running_cpus * (double)moment->now, 0);
    float room = logf((float)((fmax(peak - group->running_cpus, 0) + 0.5) / cpus));

    features->room = CLAMP(room, -3, 3);
    features->by_limits = qbot_log_duration((work_ahead + work_running) / (peak + cpus));
    if (kind <= QBOT_GROUP_OWNER) {
        double at_once = fmax(fmax((double)group->running, 0.5 * peak / cpus), 1);

        features->backlog = qbot_log_duration(ahead * usual_run_time(waiter, group) / at_once);
    } else {
        features->backlog =
            2 * logf((float)(1 + 4 * fmax(group->waiting_cpus + joins * cpus, 0) / (peak + cpus)));
    }
}

static void
measure_group(const Moment *moment, QbotGroupKind kind, QbotGroupFeatures *features)
{
    const QbotWaiter *waiter = moment->waiter;
    const QbotGroup *group = waiter->groups[kind];
    const QbotWaitingList *list = &group->waiting;
    double others = waiter->tasks > 0 ? qbot_waiting_list_ahead(list, &waiter->places[kind]) : list->tasks;
    double ahead = others + moment->tasks_before;
    double gone = waiter->ahead_at_first[kind] - others + waiter->started;
    double rate = qbot_group_starts_a_second(group, moment->now) + 1.0 / QBOT_DAY;

    features->ahead = logf(1 + (float)ahead);
    features->oldest = qbot_log_duration(
        list->tasks > 0 ? (double)(moment->now - qbot_group_first_waiter(group, kind)->eligible)
                        : moment->waited);
    features->since_start =
        qbot_log_duration((double)(group->started > 0 ? moment->now - group->starts.time : QBOT_DAY));
    features->recent_wait = (group->started > 0 ? group : waiter->groups[QBOT_GROUP_CLUSTER])->mean_log_wait;
    features->by_rate = qbot_log_duration(ahead / rate);
    features->by_progress = qbot_log_duration((ahead + 0.5) * moment->waited / (gone + 0.5));
    measure_running(group, (double)moment->now, features);
    measure_backlog(moment, kind, ahead, features);
}

/* The clock is UTC's. The waves can express any shift, so the site's own hours are learnt. */
static void
measure_time(gint64 now, QbotNamedFeatures *features)
{
    float angle = 2 * (float)G_PI * (float)(now % QBOT_DAY) / (float)QBOT_DAY;
    float sine = sinf(angle), cosine = cosf(angle);
    gint64 weekday = (now / QBOT_DAY + 3) % 7; /* 0 is Monday, since day 0 was a Thursday */

    features->time_of_day[0] = sine;
    features->time_of_day[1] = cosine;
    features->time_of_day[2] = 2 * sine * cosine;
    features->time_of_day[3] = cosine * cosine - sine * sine;
    features->friday = weekday == 4 ? 1 : 0;
    features->weekend = weekday >= 5 ? 1.5F : 0;
}

void
qbot_features_measure(const QbotWaiter *waiter, guint32 tasks_before, gint64 now, QbotFeatureVector *features)
{
    const Moment moment = {waiter, tasks_before, now, (double)MAX(now - waiter->eligible, 0)};

    features->named = (QbotNamedFeatures){
        .cpus = logf((float)waiter->cpus),
        .gpus = 2 * logf(1 + (float)waiter->gpus),
        .time_limit = qbot_log_duration(waiter->time_limit),
        .run_time = qbot_log_duration(usual_run_time(waiter, waiter->groups[QBOT_GROUP_OWN_ALIKE])),
        .waited = qbot_log_duration(moment.waited),
        .has_waited = moment.waited > 0 ? 2 : 0,
    };
    measure_time(now, &features->named);
    for (QbotGroupKind kind = 0; kind < QBOT_GROUP_COUNT; kind++)
        measure_group(&moment, kind, &features->named.groups[kind]);
}
