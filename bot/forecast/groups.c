#include "bot/forecast/groups.h"

#include <math.h>

#define RATE_LIFETIME (2 * QBOT_HOUR)
#define PEAK_LIFETIME (60 * QBOT_DAY)
#define LONGEST_LIMIT (30 * QBOT_DAY)

/* How far one job moves a mean. An owner's waits change faster than everyone's. */
#define OWN_WAIT_WEIGHT 0.2F
#define WAIT_WEIGHT 0.05F
#define SHARE_WEIGHT 0.1F

/* All the jobs of this, the narrowest kind of group, are in the same wider ones. So none of those is pruned
 * before it. */
typedef struct {
    QbotGroup group;
    QbotGroup *all[QBOT_GROUP_COUNT];
} OwnAlikeGroup;

float
qbot_log_duration(double seconds)
{
    return logf(1 + (float)CLAMP(seconds, 0, (double)LONGEST_LIMIT) / 300);
}

double
qbot_fading_at(const QbotFading *total, gint64 now, gint64 lifetime)
{
    float lifetimes = (float)(now - total->time) / (float)lifetime;

    return lifetimes <= 0 ? total->value : lifetimes > 50 ? 0 : total->value * expf(-lifetimes);
}

double
qbot_group_starts_a_second(const QbotGroup *group, gint64 now)
{
    return qbot_fading_at(&group->starts, now, RATE_LIFETIME) / (double)RATE_LIFETIME;
}

double
qbot_group_peak_cpus(const QbotGroup *group, gint64 now)
{
    return qbot_fading_at(&group->peak_cpus, now, PEAK_LIFETIME);
}

const QbotWaiter *
qbot_group_first_waiter(const QbotGroup *group, QbotGroupKind kind)
{
    const QbotListPlace *places = qbot_waiting_list_first(&group->waiting) - kind;

    return (const QbotWaiter *)((const char *)places - G_STRUCT_OFFSET(QbotWaiter, places));
}

static void
free_group(gpointer group)
{
    qbot_waiting_list_clear(&((QbotGroup *)group)->waiting);
    g_free(group);
}

GHashTable *
qbot_groups_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, free_group, NULL);
}

static guint32
time_limit_of(const QbotLoggedJob *job)
{
    return job->time_limit == 0 ? LONGEST_LIMIT : CLAMP(job->time_limit, QBOT_MINUTE, LONGEST_LIMIT);
}

/* A step of FNV-1a. */
static guint64
mix(guint64 hash, guint64 value)
{
    return (hash ^ value) * G_GUINT64_CONSTANT(1099511628211);
}

static guint64
mix_text(guint64 hash, const char *text)
{
    for (; *text != '\0'; text++)
        hash = mix(hash, (guchar)*text);
    return mix(hash, 0);
}

/* Sizes and time limits are alike within a factor of two for one owner, and of four between owners. */
static void
make_keys(const QbotLoggedJob *job, guint64 *keys)
{
    const guint64 seed = G_GUINT64_CONSTANT(14695981039346656037);
    guint size = g_bit_storage(job->cpus), length = g_bit_storage(time_limit_of(job) / QBOT_MINUTE);
    guint gpus = job->gpus > 0 ? g_bit_storage(job->gpus) : 0;
    guint64 partition = mix_text(mix(seed, QBOT_GROUP_PARTITION), job->partition);
    guint64 owner = mix_text(mix(seed, QBOT_GROUP_OWNER), job->user);

    keys[QBOT_GROUP_OWN_ALIKE] = mix(mix(mix(mix(owner, partition), size), length), gpus);
    keys[QBOT_GROUP_OWNER] = owner;
    keys[QBOT_GROUP_ALIKE] = mix(mix(mix(partition, (size + 1) / 2), length / 2), (gpus + 1) / 2);
    keys[QBOT_GROUP_PARTITION] = partition;
    keys[QBOT_GROUP_CLUSTER] = seed;
}

static QbotGroup *
find_or_add_one(GHashTable *groups, const guint64 *keys, QbotGroupKind kind)
{
    QbotGroup *group = g_hash_table_lookup(groups, &keys[kind]);

    if (group == NULL) {
        group = g_malloc0(kind == QBOT_GROUP_OWN_ALIKE ? sizeof(OwnAlikeGroup)
                          : kind == QBOT_GROUP_ALIKE   ? sizeof(QbotAlikeGroup)
                                                       : sizeof(QbotGroup));
        group->key = keys[kind];
        g_hash_table_add(groups, group);
    }
    return group;
}

static QbotGroup *const *
find_or_add(GHashTable *groups, const QbotLoggedJob *job, gint64 now)
{
    guint64 keys[QBOT_GROUP_COUNT];

    make_keys(job, keys);

    OwnAlikeGroup *own = (OwnAlikeGroup *)find_or_add_one(groups, keys, QBOT_GROUP_OWN_ALIKE);

    for (QbotGroupKind kind = 0; kind < QBOT_GROUP_COUNT; kind++) {
        if (own->all[kind] == NULL)
            own->all[kind] = find_or_add_one(groups, keys, kind);
        own->all[kind]->last_used = now;
    }
    return own->all;
}

static QbotWaiter
unlisted_waiter(const QbotLoggedJob *job)
{
    return (QbotWaiter){.eligible = job->eligible,
                        .cpus = MAX(job->cpus, 1),
                        .gpus = job->gpus,
                        .time_limit = time_limit_of(job)};
}

void
qbot_groups_add(GHashTable *groups, const QbotLoggedJob *job, gint64 now, QbotWaiter *waiter)
{
    *waiter = unlisted_waiter(job);
    waiter->tasks = MAX(job->tasks, 1);
    waiter->groups = find_or_add(groups, job, now);
    for (guint i = 0; i < QBOT_GROUP_COUNT; i++) {
        QbotGroup *group = waiter->groups[i];

        waiter->ahead_at_first[i] = group->waiting.tasks;
        qbot_waiting_list_add(&group->waiting, &waiter->places[i], waiter->tasks);
        group->waiting_cpus += (double)waiter->tasks * waiter->cpus;
        group->waiting_work += (double)waiter->tasks * waiter->cpus * waiter->time_limit;
    }
}

void
qbot_groups_peek(GHashTable *groups, const QbotLoggedJob *job, QbotGroup *found[QBOT_GROUP_COUNT],
                 QbotWaiter *waiter)
{
    static const QbotGroup empty;
    guint64 keys[QBOT_GROUP_COUNT];

    *waiter = unlisted_waiter(job);
    waiter->groups = found;
    make_keys(job, keys);
    for (guint i = 0; i < QBOT_GROUP_COUNT; i++) {
        QbotGroup *group = g_hash_table_lookup(groups, &keys[i]);

        found[i] = group != NULL ? group : (QbotGroup *)&empty;
        waiter->ahead_at_first[i] = waiter->groups[i]->waiting.tasks;
    }
}

void
qbot_waiter_remove_tasks(QbotWaiter *waiter, guint32 tasks)
{
    waiter->tasks -= tasks;
    for (guint i = 0; i < QBOT_GROUP_COUNT && tasks > 0; i++) {
        QbotGroup *group = waiter->groups[i];

        qbot_waiting_list_remove(&group->waiting, &waiter->places[i], tasks);
        group->waiting_cpus -= (double)tasks * waiter->cpus;
        group->waiting_work -= (double)tasks * waiter->cpus * waiter->time_limit;
    }
}

static void
count_running(QbotGroup *group, const QbotLoggedJob *job, int sign)
{
    double cpus = sign * (double)MAX(job->cpus, 1);

    group->running += sign;
    group->running_cpus += cpus;
    group->start_sum += sign * (double)job->start;
    group->limit_end_sum += cpus * ((double)job->start + time_limit_of(job));
}

/* The first few values make a plain mean, so that it owes nothing to the zero that it began from. */
static void
update_mean(float *mean, float value, guint64 count, float weight)
{
    *mean += (value - *mean) * MAX(1 / (float)count, weight);
}

void
qbot_groups_start(GHashTable *groups, const QbotLoggedJob *job, gint64 now)
{
    QbotGroup *const *found = find_or_add(groups, job, now);
    guint32 wait = job->start - MIN(job->eligible, job->start);
    float log_wait = qbot_log_duration(wait);

    for (guint i = 0; i < QBOT_GROUP_COUNT; i++) {
        QbotGroup *group = found[i];

        count_running(group, job, 1);
        group->peak_cpus = (QbotFading){fmax(group->running_cpus, qbot_group_peak_cpus(group, now)), now};
        group->starts = (QbotFading){qbot_fading_at(&group->starts, now, RATE_LIFETIME) + 1, now};
        if (i == QBOT_GROUP_ALIKE)
            ((QbotAlikeGroup *)group)->recent_waits[group->started % QBOT_RECENT_WAITS] = wait;
        group->started++;
        update_mean(&group->mean_log_wait, log_wait, group->started,
                    i <= QBOT_GROUP_OWNER ? OWN_WAIT_WEIGHT : WAIT_WEIGHT);
    }
}

void
qbot_groups_end(GHashTable *groups, const QbotLoggedJob *job, gint64 now)
{
    QbotGroup *const *found = find_or_add(groups, job, now);
    float run_time = (float)MAX(now - job->start, 30);
    float log_share = logf(fminf(run_time / (float)time_limit_of(job), 1));

    for (guint i = 0; i < QBOT_GROUP_COUNT; i++) {
        count_running(found[i], job, -1);
        update_mean(&found[i]->mean_log_share, log_share, ++found[i]->ended, SHARE_WEIGHT);
    }
}

static gboolean
is_unused(gpointer key, gpointer value G_GNUC_UNUSED, gpointer since)
{
    const QbotGroup *group = key;

    return group->waiting.tasks == 0 && group->running == 0 && group->last_used < *(const gint64 *)since;
}

void
qbot_groups_prune(GHashTable *groups, gint64 unused_since)
{
    g_hash_table_foreach_remove(groups, is_unused, &unused_since);
}
