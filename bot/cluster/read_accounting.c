/* QOS and associations, from the controller's own cache. */
#include "bot/cluster/reader.h"

#include <math.h>

#if !SLURM_AT_LEAST(24, 5)
#define tres_run_secs tres_run_mins /* which already held seconds */
#endif

/* Collects one holder's limits. */
typedef struct {
    GArray *limits;
    guint tres_count;
} Collector;

static void
add_limit(Collector *collector, QbotLimitKind kind, uint32_t value)
{
    QbotLimit limit = {.kind = kind, .tres = QBOT_TRES_NONE, .value = value};

    if (value < NO_VAL)
        g_array_append_val(collector->limits, limit);
}

static void
add_limits(Collector *collector, QbotLimitKind kind, const uint64_t *values)
{
    for (guint i = 0; values != NULL && i < collector->tres_count; i++) {
        QbotLimit limit = {.kind = kind, .tres = (int)i, .value = (gint64)values[i]};

        if (values[i] <= G_MAXINT64)
            g_array_append_val(collector->limits, limit);
    }
}

static QbotLimits
take_limits(QbotArena *arena, Collector *collector)
{
    QbotLimits limits = {
        .items = qbot_arena_copy(arena, collector->limits->data, collector->limits->len * sizeof(QbotLimit)),
        .count = collector->limits->len,
    };

    g_array_set_size(collector->limits, 0);
    return limits;
}

/* Most people have nothing running, so an array is made only for its first count that is not zero. */
static void
set_count(QbotSnapshot *snapshot, gint64 **counts, guint tres, gint64 count)
{
    if (count == 0)
        return;
    if (*counts == NULL)
        *counts = qbot_arena_new(snapshot->arena, gint64, snapshot->tres->len);
    (*counts)[tres] = count;
}

static const gint64 *
read_counts(QbotSnapshot *snapshot, const uint64_t *values, guint64 divisor)
{
    gint64 *counts = NULL;

    for (guint i = 0; values != NULL && i < snapshot->tres->len; i++)
        set_count(snapshot, &counts, i, values[i] <= G_MAXINT64 ? (gint64)(values[i] / divisor) : 0);
    return counts;
}

static const gint64 *
read_spent(QbotSnapshot *snapshot, const long double *seconds)
{
    gint64 *minutes = NULL;

    for (guint i = 0; seconds != NULL && i < snapshot->tres->len; i++)
        set_count(snapshot, &minutes, i, (gint64)CLAMP(seconds[i] / 60, 0, 1e18L));
    return minutes;
}

static GHashTable *
read_shares(QbotSnapshot *snapshot, struct xlist *list, gboolean by_account)
{
    g_autoptr(GPtrArray) shares = qbot_slurm_items(list);
    GHashTable *table = by_account ? qbot_arena_table(snapshot->arena, g_str_hash, g_str_equal)
                                   : qbot_arena_table(snapshot->arena, NULL, NULL);

    QBOT_EACH (const slurmdb_used_limits_t, share, shares) {
        QbotUsage *usage = qbot_arena_new(snapshot->arena, QbotUsage, 1);
        const char *account = qbot_arena_intern(snapshot->arena, share->acct);

        *usage = (QbotUsage){.running = share->jobs,
                             .submitted = share->submit_jobs,
                             .tres = read_counts(snapshot, share->tres, 1),
                             .run_minutes = read_counts(snapshot, share->tres_run_secs, 60)};
        if (!by_account || account != NULL)
            g_hash_table_insert(table, by_account ? (gpointer)account : GUINT_TO_POINTER(share->uid), usage);
    }
    return table;
}

static void
collect_qos_limits(Collector *collector, const slurmdb_qos_rec_t *record)
{
    add_limit(collector, QBOT_LIMIT_WALL, record->max_wall_pj);
    add_limits(collector, QBOT_LIMIT_PER_JOB, record->max_tres_pj_ctld);
    add_limits(collector, QBOT_LIMIT_PER_NODE, record->max_tres_pn_ctld);
    add_limits(collector, QBOT_LIMIT_MINUTES_PER_JOB, record->max_tres_mins_pj_ctld);
    add_limits(collector, QBOT_LIMIT_LEAST_PER_JOB, record->min_tres_pj_ctld);
    add_limit(collector, QBOT_LIMIT_USER_JOBS, record->max_jobs_pu);
    add_limit(collector, QBOT_LIMIT_ACCOUNT_JOBS, record->max_jobs_pa);
    add_limit(collector, QBOT_LIMIT_GROUP_JOBS, record->grp_jobs);
    add_limits(collector, QBOT_LIMIT_USER_TRES, record->max_tres_pu_ctld);
    add_limits(collector, QBOT_LIMIT_ACCOUNT_TRES, record->max_tres_pa_ctld);
    add_limits(collector, QBOT_LIMIT_GROUP_TRES, record->grp_tres_ctld);
    if (SLURM_AT_LEAST(24, 5)) {
        add_limits(collector, QBOT_LIMIT_USER_RUN_MINUTES, record->max_tres_run_mins_pu_ctld);
        add_limits(collector, QBOT_LIMIT_ACCOUNT_RUN_MINUTES, record->max_tres_run_mins_pa_ctld);
    }
    add_limits(collector, QBOT_LIMIT_GROUP_RUN_MINUTES, record->grp_tres_run_mins_ctld);
    add_limits(collector, QBOT_LIMIT_GROUP_MINUTES, record->grp_tres_mins_ctld);
    add_limit(collector, QBOT_LIMIT_GROUP_WALL, record->grp_wall);
    add_limit(collector, QBOT_LIMIT_USER_SUBMITTED, record->max_submit_jobs_pu);
    add_limit(collector, QBOT_LIMIT_ACCOUNT_SUBMITTED, record->max_submit_jobs_pa);
    add_limit(collector, QBOT_LIMIT_GROUP_SUBMITTED, record->grp_submit_jobs);
}

/* Slurm keeps "unset" in a double as NO_VAL or INFINITE. */
static double
factor_or(double value, double otherwise)
{
    return value >= 0 && value < (double)NO_VAL - 1 ? value : otherwise;
}

static QbotQos *
read_qos(QbotSnapshot *snapshot, Collector *collector, const slurmdb_qos_rec_t *record)
{
    QbotQos *qos = qbot_arena_new(snapshot->arena, QbotQos, 1);
    const slurmdb_qos_usage_t *usage = record->usage;

    collect_qos_limits(collector, record);
    *qos = (QbotQos){
        .id = record->id,
        .name = qbot_arena_intern(snapshot->arena, record->name),
        .limits = take_limits(snapshot->arena, collector),
        .lifts_time = (record->flags & QOS_FLAG_PART_TIME_LIMIT) != 0,
        .lifts_min_nodes = (record->flags & QOS_FLAG_PART_MIN_NODE) != 0,
        .lifts_max_nodes = (record->flags & QOS_FLAG_PART_MAX_NODE) != 0,
        .overrides_partition = (record->flags & QOS_FLAG_OVER_PART_QOS) != 0,
        .needs_reservation = (record->flags & QOS_FLAG_REQ_RESV) != 0,
        .denies_on_limit = (record->flags & QOS_FLAG_DENY_LIMIT) != 0,
        .never_decays = (record->flags & QOS_FLAG_NO_DECAY) != 0,
        .scales_time = (record->flags & QOS_FLAG_USAGE_FACTOR_SAFE) != 0,
        .usage_factor = factor_or(record->usage_factor, 1),
        .limit_factor = factor_or(record->limit_factor, 0),
        .usage_threshold =
            record->flags & QOS_FLAG_ENFORCE_USAGE_THRES ? factor_or(record->usage_thres, 0) : 0,
    };
    if (usage == NULL)
        return qos;
    qos->priority = usage->norm_priority;
    qos->usage = (QbotUsage){.running = usage->grp_used_jobs,
                             .submitted = usage->grp_used_submit_jobs,
                             .wall_spent = (gint64)(usage->grp_used_wall / 60),
                             .tres = read_counts(snapshot, usage->grp_used_tres, 1),
                             .run_minutes = read_counts(snapshot, usage->grp_used_tres_run_secs, 60),
                             .spent_minutes = read_spent(snapshot, usage->usage_tres_raw)};
    qos->user_usage = read_shares(snapshot, usage->user_limit_list, FALSE);
    qos->account_usage = read_shares(snapshot, usage->acct_limit_list, TRUE);
    return qos;
}

static void
collect_association_limits(Collector *collector, const slurmdb_assoc_rec_t *record)
{
    /* A user's association arrives with the Max limits of its accounts filled in, and Slurm never checks an
     * account's own. */
    if (record->user != NULL) {
        add_limit(collector, QBOT_LIMIT_WALL, record->max_wall_pj);
        add_limits(collector, QBOT_LIMIT_PER_JOB, record->max_tres_ctld);
        add_limits(collector, QBOT_LIMIT_PER_NODE, record->max_tres_pn_ctld);
        add_limits(collector, QBOT_LIMIT_MINUTES_PER_JOB, record->max_tres_mins_ctld);
        add_limit(collector, QBOT_LIMIT_USER_JOBS, record->max_jobs);
        add_limit(collector, QBOT_LIMIT_USER_SUBMITTED, record->max_submit_jobs);
    }
    add_limit(collector, QBOT_LIMIT_GROUP_JOBS, record->grp_jobs);
    add_limits(collector, QBOT_LIMIT_GROUP_TRES, record->grp_tres_ctld);
    add_limits(collector, QBOT_LIMIT_GROUP_RUN_MINUTES, record->grp_tres_run_mins_ctld);
    add_limits(collector, QBOT_LIMIT_GROUP_MINUTES, record->grp_tres_mins_ctld);
    add_limit(collector, QBOT_LIMIT_GROUP_WALL, record->grp_wall);
    add_limit(collector, QBOT_LIMIT_GROUP_SUBMITTED, record->grp_submit_jobs);
}

/* The fair-share factor, from 0 to 1, or -1 if it is unknown. Only the Fair Tree algorithm sends it ready
 * made. */
static double
fair_share_of(const slurm_conf_t *conf, const slurmdb_assoc_usage_t *usage)
{
    if (conf->priority_flags & PRIORITY_FLAGS_FAIR_TREE)
        return usage->fs_factor > 0 && usage->fs_factor <= 1 ? usage->fs_factor : -1;
    if (factor_or((double)usage->usage_efctv, -1) < 0 || factor_or(usage->shares_norm, 0) <= 0)
        return -1;
    return pow(2, -(double)usage->usage_efctv / usage->shares_norm / MAX(conf->fs_dampening_factor, 1));
}

static void
read_allowed_qos(QbotArena *arena, QbotAssociation *association, struct xlist *list)
{
    g_autoptr(GPtrArray) texts = qbot_slurm_items(list);
    guint32 *ids = qbot_arena_new(arena, guint32, texts->len);

    QBOT_EACH (const char, text, texts)
        ids[association->qos_count++] = (guint32)g_ascii_strtoull(text, NULL, 10);
    association->qos_ids = ids;
}

static QbotAssociation *
read_association(QbotReader *reader, Collector *collector, const slurmdb_assoc_rec_t *record)
{
    QbotSnapshot *snapshot = reader->snapshot;
    QbotAssociation *association = qbot_arena_new(snapshot->arena, QbotAssociation, 1);
    const slurmdb_assoc_usage_t *usage = record->usage;

    collect_association_limits(collector, record);
    *association = (QbotAssociation){
        .id = record->id,
        .account = qbot_arena_intern(snapshot->arena, record->acct),
        .user = qbot_arena_intern(snapshot->arena, record->user),
        .partition = qbot_arena_intern(snapshot->arena, record->partition),
        .uid = record->uid,
        .default_qos_id = record->def_qos_id < NO_VAL ? record->def_qos_id : 0,
        .is_default = record->is_def == 1,
        .limits = take_limits(snapshot->arena, collector),
        .fair_share = usage != NULL ? fair_share_of(reader->replies->conf, usage) : -1,
    };
    if (usage != NULL && association->limits.count > 0)
        association->usage =
            (QbotUsage){.running = usage->used_jobs,
                        .submitted = usage->used_submit_jobs,
                        .wall_spent = (gint64)(usage->grp_used_wall / 60),
                        .tres = read_counts(snapshot, usage->grp_used_tres, 1),
                        .run_minutes = read_counts(snapshot, usage->grp_used_tres_run_secs, 60),
                        .spent_minutes = read_spent(snapshot, usage->usage_tres_raw)};
    if (association->user != NULL && record->uid != NO_VAL) {
        QbotUser *user = qbot_snapshot_add_user(snapshot, record->uid);

        read_allowed_qos(snapshot->arena, association, record->qos_list);
        association->next_of_user = user->first_association;
        user->first_association = association;
    }
    return association;
}

void
qbot_read_accounting(QbotReader *reader)
{
    const assoc_mgr_info_msg_t *reply = reader->replies->accounting;
    QbotSnapshot *snapshot = reader->snapshot;

    if (reply == NULL || reply->tres_cnt < QBOT_TRES_FIXED)
        return;
    for (guint i = QBOT_TRES_FIXED; i < MIN(reply->tres_cnt, (guint)QBOT_TRES_MOST); i++)
        g_ptr_array_add(snapshot->tres,
                        (gpointer)qbot_arena_take(snapshot->arena, g_strdup(reply->tres_names[i])));

    g_autoptr(GArray) limits = g_array_new(FALSE, FALSE, sizeof(QbotLimit));
    g_autoptr(GPtrArray) qos_records = qbot_slurm_items(reply->qos_list);
    g_autoptr(GPtrArray) records = qbot_slurm_items(reply->assoc_list);
    Collector collector = {.limits = limits, .tres_count = snapshot->tres->len};

    QBOT_EACH (const slurmdb_qos_rec_t, record, qos_records) {
        QbotQos *qos = read_qos(snapshot, &collector, record);

        if (qos->name != NULL)
            g_ptr_array_add(snapshot->qos, qos);
    }
    QBOT_EACH (const slurmdb_assoc_rec_t, record, records)
        g_hash_table_insert(reader->associations, GUINT_TO_POINTER(record->id),
                            read_association(reader, &collector, record));
    QBOT_EACH (const slurmdb_assoc_rec_t, record, records) {
        QbotAssociation *association =
            g_hash_table_lookup(reader->associations, GUINT_TO_POINTER(record->id));

        if (record->parent_id != record->id)
            association->parent =
                g_hash_table_lookup(reader->associations, GUINT_TO_POINTER(record->parent_id));
    }
}
