/* Partitions. */
#include "bot/cluster/reader.h"

#include <grp.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* "ALL" restricts nothing, so it is read as no list. */
static const char *
read_list(QbotArena *arena, const char *list)
{
    return list == NULL || g_ascii_strcasecmp(list, "ALL") == 0 ? NULL : qbot_arena_intern(arena, list);
}

static const char *
read_hosts(QbotArena *arena, const char *ranges)
{
    struct hostlist *hosts = read_list(arena, ranges) != NULL ? slurm_hostlist_create(ranges) : NULL;

    if (hosts == NULL)
        return NULL;

    GString *list = g_string_new(NULL);

    for (char *host; (host = slurm_hostlist_shift(hosts)) != NULL; free(host))
        g_string_append_printf(list, "%s%s", list->len > 0 ? "," : "", host);
    slurm_hostlist_destroy(hosts);
    return qbot_arena_take(arena, g_string_free(list, FALSE));
}

/* This makes one look-up for each group, because one for each user would load the directory server. */
static GHashTable *
read_members(QbotArena *arena, const char *groups)
{
    enum {
        LARGEST_GROUP = 1 << 22
    };
    GHashTable *members = qbot_arena_table(arena, g_str_hash, g_str_equal);
    g_auto(GStrv) names = g_strsplit(groups, ",", -1);
    g_autofree char *buffer = g_malloc(LARGEST_GROUP);

    for (char **name = names; *name != NULL; name++) {
        struct group storage, *group = NULL;

        if (getgrnam_r(*name, &storage, buffer, LARGEST_GROUP, &group) != 0 || group == NULL)
            continue;
        g_hash_table_add(members, (gpointer)qbot_arena_take(arena, g_strdup_printf("#%u", group->gr_gid)));
        for (char **member = group->gr_mem; *member != NULL; member++)
            g_hash_table_add(members, (gpointer)qbot_arena_take(arena, g_strdup(*member)));
    }
    return members;
}

/* Reads a billing weight. "0.25G" means 0.25 for each gigabyte, and memory is counted in MB. */
static double
read_weight(const char *text, gboolean is_memory)
{
    static const char units[] = "KMGTP";
    char *end = NULL;
    double weight = g_ascii_strtod(text, &end);
    const char *unit = *end != '\0' ? strchr(units, g_ascii_toupper(*end)) : NULL;

    return unit == NULL ? weight : weight / pow(1024, (double)(unit - units) + (is_memory ? -1 : 1));
}

static const double *
read_weights(QbotSnapshot *snapshot, const char *text)
{
    if (text == NULL || *text == '\0')
        return NULL;

    double *weights = qbot_arena_new(snapshot->arena, double, snapshot->tres->len);
    g_auto(GStrv) items = g_strsplit(text, ",", -1);

    for (char **item = items; *item != NULL; item++) {
        g_auto(GStrv) pair = g_strsplit(*item, "=", 2);

        for (guint i = 0; g_strv_length(pair) == 2 && i < snapshot->tres->len; i++) {
            if (g_ascii_strcasecmp(snapshot->tres->pdata[i], pair[0]) == 0)
                weights[i] = read_weight(pair[1], i == QBOT_TRES_MEMORY);
        }
    }
    return weights;
}

static gint64
gpu_default(const slurm_conf_t *conf, const partition_info_t *info, uint16_t type, const char *key)
{
    g_autoptr(GPtrArray) own = qbot_slurm_items(info->job_defaults_list);
    g_autoptr(GPtrArray) cluster = qbot_slurm_items(conf->job_defaults_list);

    g_ptr_array_extend(own, cluster, NULL, NULL);
    QBOT_EACH (const job_defaults_t, item, own) {
        if (item->type == type)
            return qbot_read_parameter(info->job_defaults_str, key, (gint64)item->value);
    }
    return qbot_read_parameter(info->job_defaults_str, key, 0);
}

static QbotMemory
memory_or(uint64_t own, uint64_t cluster)
{
    return qbot_slurm_memory(own != 0 && own < NO_VAL64 ? own : cluster);
}

static gint64
count_or_unlimited(uint32_t count)
{
    return count >= NO_VAL ? QBOT_UNLIMITED : count;
}

/* A partition's SelectTypeParameters replace the cluster's unit and whether memory counts. Slurm ignores them
 * unless the cluster hands out cores or sockets. */
static const QbotSettings *
own_settings(QbotSnapshot *snapshot, uint16_t parameters)
{
    QbotUnit unit = snapshot->settings.unit;

    if (parameters == 0 || (unit != QBOT_UNIT_CORE && unit != QBOT_UNIT_SOCKET))
        return NULL;

    QbotSettings *settings = qbot_arena_copy(snapshot->arena, &snapshot->settings, sizeof *settings);

    settings->unit = qbot_read_unit(parameters);
    settings->counts_memory = (parameters & CR_MEMORY) != 0;
    return settings;
}

static QbotPartition *
read_partition(QbotReader *reader, const partition_info_t *info)
{
    QbotSnapshot *snapshot = reader->snapshot;
    QbotArena *arena = snapshot->arena;
    const slurm_conf_t *conf = reader->replies->conf;
    QbotPartition *partition = qbot_arena_new(arena, QbotPartition, 1);

    *partition = (QbotPartition){
        .name = qbot_arena_intern(arena, info->name),
        .index = snapshot->partitions->len,
        .nodes = qbot_read_node_set(reader, info->nodes, info->node_inx),
        .accepts = (info->state_up & PARTITION_SUBMIT) != 0,
        .starts = (info->state_up & PARTITION_SCHED) != 0,
        .max_time = qbot_slurm_minutes(info->max_time),
        .is_default = (info->flags & PART_FLAG_DEFAULT) != 0,
        .alternate = qbot_arena_intern(arena, info->alternate),
        .default_time = qbot_slurm_minutes(info->default_time),
        .has_default_time = info->default_time != NO_VAL,
        .min_nodes = info->min_nodes >= NO_VAL ? 0 : info->min_nodes,
        .max_nodes = count_or_unlimited(info->max_nodes),
        .max_cpus_per_node = count_or_unlimited(info->max_cpus_per_node),
        .default_memory = memory_or(info->def_mem_per_cpu, conf->def_mem_per_cpu),
        .max_memory = memory_or(info->max_mem_per_cpu, conf->max_mem_per_cpu),
        .default_cpus_per_gpu = gpu_default(conf, info, JOB_DEF_CPU_PER_GPU, "DefCpuPerGPU="),
        .default_memory_per_gpu = gpu_default(conf, info, JOB_DEF_MEM_PER_GPU, "DefMemPerGPU="),
        .whole_nodes = info->max_share == 0 || snapshot->settings.unit == QBOT_UNIT_NODE,
        .root_only = (info->flags & PART_FLAG_ROOT_ONLY) != 0,
        .needs_reservation = (info->flags & PART_FLAG_REQ_RESV) != 0,
        .hidden = (info->flags & PART_FLAG_HIDDEN) != 0,
        .allow_accounts = read_list(arena, info->allow_accounts),
        .deny_accounts = read_list(arena, info->deny_accounts),
        .allow_qos = read_list(arena, info->allow_qos),
        .deny_qos = read_list(arena, info->deny_qos),
        .allow_groups = read_list(arena, info->allow_groups),
        .submit_hosts = read_hosts(arena, info->allow_alloc_nodes),
        .qos = qbot_snapshot_qos(snapshot, info->qos_char),
        .billing_weights = read_weights(snapshot, info->billing_weights_str),
        .tier = info->priority_tier,
        .jobs_per_cpu = info->max_share & ~SHARED_FORCE,
        .forces_sharing = (info->max_share & SHARED_FORCE) != 0,
        .one_user_per_node = (info->flags & PART_FLAG_EXCLUSIVE_USER) != 0,
        .least_loaded = info->flags & PART_FLAG_LLN || conf->select_type_param & CR_LLN,
        .settings = own_settings(snapshot, info->cr_type),
    };
#if SLURM_AT_LEAST(23, 2)
    partition->max_cpus_per_socket = info->max_cpus_per_socket < NO_VAL ? info->max_cpus_per_socket : 0;
#endif
#if SLURM_AT_LEAST(25, 5)
    partition->own_topology = info->topology_name != NULL;
#endif
    if (partition->allow_groups != NULL)
        partition->group_members = read_members(arena, partition->allow_groups);
    return partition;
}

void
qbot_read_partitions(QbotReader *reader)
{
    const partition_info_msg_t *reply = reader->replies->partitions;
    GPtrArray *partitions = reader->snapshot->partitions;

    for (guint i = 0; reply != NULL && i < reply->record_count; i++)
        g_ptr_array_add(partitions, read_partition(reader, &reply->partition_array[i]));
}
