/* slurm.conf, as the controller has it. */
#include "bot/cluster/reader.h"

#include <string.h>

/* The bits of AccountingStorageEnforce, which no public header names. */
enum {
    ENFORCE_ASSOCIATIONS = 1,
    ENFORCE_LIMITS = 2,
    ENFORCE_QOS = 8,
    ENFORCE_SAFE = 16
};

#ifndef CR_CPU
#define CR_CPU SELECT_CPU
#define CR_SOCKET SELECT_SOCKET
#define CR_MEMORY SELECT_MEMORY
#define CR_ONE_TASK_PER_CORE SELECT_ONE_TASK_PER_CORE
#endif

gint64
qbot_read_parameter(const char *list, const char *key, gint64 otherwise)
{
    const char *found = list != NULL ? strcasestr(list, key) : NULL;

    return found != NULL && g_ascii_isdigit(found[strlen(key)])
               ? g_ascii_strtoll(found + strlen(key), NULL, 10)
               : otherwise;
}

static gboolean
is_reset_day(uint16_t period, GDateTime *day)
{
    gboolean first = g_date_time_get_day_of_month(day) == 1;

    switch (period) {
    case PRIORITY_RESET_WEEKLY:
        return g_date_time_get_day_of_week(day) == G_DATE_SUNDAY;
    case PRIORITY_RESET_MONTHLY:
        return first;
    case PRIORITY_RESET_QUARTERLY:
        return first && g_date_time_get_month(day) % 3 == 1;
    case PRIORITY_RESET_YEARLY:
        return first && g_date_time_get_month(day) == 1;
    default:
        return TRUE;
    }
}

/* When usage is next reset, or 0. Slurm does that at the controller's midnight, which is taken to be this
 * host's. */
static gint64
next_reset(uint16_t period, gint64 now)
{
    if (period < PRIORITY_RESET_DAILY || period > PRIORITY_RESET_YEARLY)
        return 0;

    g_autoptr(GDateTime) today = g_date_time_new_from_unix_local(now);
    g_autoptr(GDateTime) midnight =
        g_date_time_new_local(g_date_time_get_year(today), g_date_time_get_month(today),
                              g_date_time_get_day_of_month(today), 0, 0, 0);

    for (int days = 1;; days++) {
        g_autoptr(GDateTime) day = g_date_time_add_days(midnight, days);

        if (is_reset_day(period, day))
            return g_date_time_to_unix(day);
    }
}

static QbotUnit
unit_of(const slurm_conf_t *conf)
{
    if (g_strcmp0(conf->select_type, "select/linear") == 0)
        return QBOT_UNIT_NODE;
    if (conf->select_type_param & CR_SOCKET)
        return QBOT_UNIT_SOCKET;
    return conf->select_type_param & CR_CPU ? QBOT_UNIT_CPU : QBOT_UNIT_CORE;
}

/* The version is a text such as "24.11.5". */
static int
release_of(const char *version)
{
    char *end = NULL;
    gint64 year = g_ascii_strtoll(version != NULL ? version : "", &end, 10);

    return (int)QBOT_RELEASE(year, *end == '.' ? g_ascii_strtoll(end + 1, NULL, 10) : 0);
}

void
qbot_read_settings(QbotReader *reader)
{
    const slurm_conf_t *conf = reader->replies->conf;
    QbotSnapshot *snapshot = reader->snapshot;
    gboolean multifactor = g_strcmp0(conf->priority_type, "priority/multifactor") == 0;
    int release = release_of(conf->version);

    snapshot->cluster_name = qbot_arena_intern(snapshot->arena, conf->cluster_name);
    snapshot->slurm_version = qbot_arena_intern(snapshot->arena, conf->version);
    snapshot->settings = (QbotSettings){
        .release = release,
        .keeps_accounting = g_strcmp0(conf->accounting_storage_type, "accounting_storage/slurmdbd") == 0,
        .min_job_age = conf->min_job_age,
        .enforces_associations = (conf->accounting_storage_enforce & ENFORCE_ASSOCIATIONS) != 0,
        .enforces_limits = (conf->accounting_storage_enforce & ENFORCE_LIMITS) != 0,
        .enforces_qos = (conf->accounting_storage_enforce & ENFORCE_QOS) != 0,
        .safe_budgets = (conf->accounting_storage_enforce & ENFORCE_SAFE) != 0,
        .unit = unit_of(conf),
        .counts_memory = (conf->select_type_param & CR_MEMORY) != 0,
        .one_task_per_core = (conf->select_type_param & CR_ONE_TASK_PER_CORE) != 0,
        .bills_largest = (conf->priority_flags & PRIORITY_FLAGS_MAX_TRES) != 0,
        .accounts_inherit =
            release >= QBOT_RELEASE(23, 2) && (conf->accounting_storage_enforce & ENFORCE_ASSOCIATIONS) != 0,
        .gres_prefix = SLURM_AT_LEAST(23, 11) ? "gres/" : "gres:",
        .backfills = g_strcmp0(conf->schedtype, "sched/backfill") == 0,
        .backfill_interval = qbot_read_parameter(conf->sched_params, "bf_interval=", 30),
        .backfill_window = qbot_read_parameter(conf->sched_params, "bf_window=", 1440) * QBOT_MINUTE,
        .backfill_depth = qbot_read_parameter(conf->sched_params, "bf_max_job_test=", 500),
    };
    if (!multifactor)
        return;
    snapshot->settings.half_life = conf->priority_decay_hl;
    snapshot->settings.next_reset = next_reset(conf->priority_reset_period, snapshot->now);
    snapshot->settings.weight_age = conf->priority_weight_age;
    snapshot->settings.weight_fair_share = conf->priority_weight_fs;
    snapshot->settings.weight_qos = conf->priority_weight_qos;
    snapshot->settings.max_age = conf->priority_max_age;
}
