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

QbotUnit
qbot_read_unit(uint16_t parameters)
{
    return parameters & CR_SOCKET ? QBOT_UNIT_SOCKET : parameters & CR_CPU ? QBOT_UNIT_CPU : QBOT_UNIT_CORE;
}

static gboolean
mentions(const char *list, const char *word)
{
    return list != NULL && strcasestr(list, word) != NULL;
}

static QbotMcsSelect
mcs_select_of(const char *parameters)
{
    if (mentions(parameters, "noselect"))
        return QBOT_MCS_NEVER;
    return mentions(parameters, "select") && !mentions(parameters, "ondemandselect") ? QBOT_MCS_ALWAYS
                                                                                     : QBOT_MCS_ON_DEMAND;
}

/* Slurm waits until the credential of the job's last run has expired. */
static gint64
requeue_pause_of(const slurm_conf_t *conf)
{
    return qbot_read_parameter(conf->sched_params, "requeue_delay=",
                               qbot_read_parameter(conf->authinfo, "cred_expire=", 2 * QBOT_MINUTE));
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
        .unit = g_strcmp0(conf->select_type, "select/linear") == 0 ? QBOT_UNIT_NODE
                                                                   : qbot_read_unit(conf->select_type_param),
        .counts_memory = (conf->select_type_param & CR_MEMORY) != 0,
        .one_task_per_core = (conf->select_type_param & CR_ONE_TASK_PER_CORE) != 0,
        .bills_largest =
            (conf->priority_flags & (PRIORITY_FLAGS_MAX_TRES | PRIORITY_FLAGS_MAX_TRES_GRES)) != 0,
        .bills_gres_apart = (conf->priority_flags & PRIORITY_FLAGS_MAX_TRES_GRES) != 0,
        .spreads_shards = (conf->select_type_param & MULTIPLE_SHARING_GRES_PJ) != 0,
        .topology_optional = mentions(conf->topology_param, "TopoOptional"),
        .mcs_select = mcs_select_of(conf->mcs_plugin_params),
        .requeue_pause = requeue_pause_of(conf),
        .accounts_inherit =
            release >= QBOT_RELEASE(23, 2) && (conf->accounting_storage_enforce & ENFORCE_ASSOCIATIONS) != 0,
        .gres_prefix = SLURM_AT_LEAST(23, 11) ? "gres/" : "gres:",
        .enforces_partition_limits = conf->enforce_part_limits == PARTITION_ENFORCE_ALL   ? QBOT_ENFORCE_ALL
                                     : conf->enforce_part_limits == PARTITION_ENFORCE_ANY ? QBOT_ENFORCE_ANY
                                                                                          : QBOT_ENFORCE_NO,
        .max_array_size = conf->max_array_sz,
        .max_array_tasks = qbot_read_parameter(conf->sched_params, "max_array_tasks=", conf->max_array_sz),
        .has_submit_plugin = conf->job_submit_plugins != NULL && *conf->job_submit_plugins != '\0',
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
