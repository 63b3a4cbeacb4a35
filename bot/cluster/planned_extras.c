/* What a planned job asks for beyond its size. The options are put into the record that slurmctld would send,
 * so that the code which reads real jobs reads them too. */
#include "bot/cluster/planned.h"
#include "bot/cluster/reader.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_HOSTS = 1 << 20,
    DEFAULT_MAX_SWITCH_WAIT = 300
};

GPtrArray *
qbot_host_names(QbotArena *arena, const char *list)
{
    GPtrArray *names = qbot_arena_list(arena);
    struct hostlist *hosts = list != NULL ? slurm_hostlist_create(list) : NULL;

    for (char *name; hosts != NULL && names->len < MOST_HOSTS && (name = slurm_hostlist_shift(hosts)) != NULL;
         free(name))
        g_ptr_array_add(names, qbot_arena_copy(arena, name, strlen(name) + 1));
    if (hosts != NULL)
        slurm_hostlist_destroy(hosts);
    return names;
}

/* The list, or all other nodes, as a node_inx field. */
static int32_t *
node_ranges(const QbotReader *reader, const char *list, gboolean others)
{
    const GPtrArray *nodes = reader->snapshot->nodes;
    GHashTable *named = qbot_arena_table(reader->scratch, g_str_hash, g_str_equal);
    const GPtrArray *names = qbot_host_names(reader->scratch, list);
    int32_t *ranges = qbot_arena_new(reader->scratch, int32_t, 2 * nodes->len + 1), *next = ranges;

    QBOT_EACH (char, name, names)
        g_hash_table_add(named, name);
    QBOT_EACH (const QbotNode, node, nodes) {
        if (g_hash_table_contains(named, node->name) != others) {
            *next++ = (int32_t)node->index;
            *next++ = (int32_t)node->index;
        }
    }
    *next = -1;
    return ranges;
}

static void
fill_nodes(const QbotReader *reader, const QbotOptions *options, slurm_job_info_t *info)
{
    const char *nodes = qbot_option(options, "nodes"), *dash = nodes != NULL ? strchr(nodes, '-') : NULL;
    guint64 most = nodes != NULL ? g_ascii_strtoull(dash != NULL ? dash + 1 : nodes, NULL, 10) : 0;

    info->req_nodes = (char *)qbot_option(options, "nodelist");
    info->exc_nodes = (char *)qbot_option(options, "exclude");
    if (info->exc_nodes != NULL)
        info->exc_node_inx = node_ranges(reader, info->exc_nodes, FALSE);
    if (info->req_nodes == NULL)
        return;
    /* From 23.02, a list of more nodes than the job takes means any of them. */
    if (SLURM_AT_LEAST(23, 2) && most > 0 && qbot_host_names(reader->scratch, info->req_nodes)->len > most) {
        info->exc_nodes = NULL;
        info->exc_node_inx = node_ranges(reader, info->req_nodes, TRUE);
    } else {
        info->req_node_inx = node_ranges(reader, info->req_nodes, FALSE);
    }
}

/* "a100:2,t4:1" as "gres:gpu:a100:2,gres:gpu:t4:1", followed by more, which is the value of --gres or
 * --tres-per-task. */
static char *
gres_list(const QbotReader *reader, const char *gpus, const char *more)
{
    g_auto(GStrv) items = g_strsplit(gpus != NULL ? gpus : "", ",", -1);
    g_auto(GStrv) others = g_strsplit(more != NULL ? more : "", ",", -1);
    g_autoptr(GString) list = g_string_new(NULL);

    for (char **item = items; *item != NULL; item++)
        g_string_append_printf(list, ",gres:gpu:%s", *item);
    /* sbatch prints --gres with the prefix, but a fix writes it without. */
    for (char **item = others; *item != NULL; item++) {
        if (!g_str_has_prefix(*item, "cpu=") && !g_str_has_prefix(*item, "cpu:") &&
            !g_str_has_prefix(*item, "license/"))
            g_string_append_printf(list, ",%s%s", g_str_has_prefix(*item, "gres") ? "" : "gres:", *item);
    }
    return list->len > 0 ? (char *)qbot_arena_intern(reader->scratch, list->str + 1) : NULL;
}

static char *
for_each_gpu(const QbotReader *reader, const QbotOptions *options, const char *name)
{
    gint64 count = qbot_option_number(options, name);

    return count > 0 ? (char *)qbot_arena_take(reader->scratch,
                                               g_strdup_printf("gres:gpu:%" G_GINT64_FORMAT, count))
                     : NULL;
}

static uint16_t
small_number(const QbotOptions *options, const char *name)
{
    return qbot_option(options, name) != NULL ? (uint16_t)MIN(qbot_option_number(options, name), NO_VAL16)
                                              : NO_VAL16;
}

static void
fill_layout(const QbotOptions *options, slurm_job_info_t *info)
{
    const char *hint = qbot_option(options, "hint"), *layout = qbot_option(options, "extra-node-info");
    g_auto(GStrv) counts = g_strsplit(layout != NULL ? layout : "", ":", 3);
    uint16_t *const fields[] = {&info->sockets_per_node, &info->cores_per_socket, &info->threads_per_core};

    info->sockets_per_node = small_number(options, "sockets-per-node");
    info->cores_per_socket = small_number(options, "cores-per-socket");
    info->threads_per_core = small_number(options, "threads-per-core");
    info->ntasks_per_core = small_number(options, "ntasks-per-core");
    info->ntasks_per_socket = small_number(options, "ntasks-per-socket");
    info->ntasks_per_tres = small_number(options, "ntasks-per-gpu");
    for (guint i = 0; counts[i] != NULL; i++) {
        if (g_ascii_isdigit(counts[i][0]))
            *fields[i] = (uint16_t)MIN(g_ascii_strtoull(counts[i], NULL, 10), NO_VAL16);
    }
    if (hint != NULL && g_ascii_strcasecmp(hint, "multithread") != 0)
        info->threads_per_core = 1;
}

/* "2@00:10:00". Slurm holds the wait to max_switch_wait, which few sites change. */
static void
fill_switches(const QbotOptions *options, slurm_job_info_t *info)
{
    const char *text = qbot_option(options, "switches"), *at = text != NULL ? strchr(text, '@') : NULL;

    info->req_switch = (uint32_t)MIN(qbot_option_number(options, "switches"), NO_VAL);
    info->wait4switch =
        (uint32_t)MIN(at != NULL ? qbot_slurm_seconds(at + 1) : QBOT_UNLIMITED, DEFAULT_MAX_SWITCH_WAIT);
}

static void
fill_sharing(const QbotOptions *options, slurm_job_info_t *info)
{
    const char *exclusive = qbot_option(options, "exclusive"), *flags = qbot_option(options, "gres-flags");

    info->shared = g_strcmp0(exclusive, "user") == 0  ? JOB_SHARED_USER
                   : g_strcmp0(exclusive, "mcs") == 0 ? JOB_SHARED_MCS
                   : qbot_option(options, "oversubscribe") != NULL && g_strcmp0(exclusive, "exclusive") != 0
                       ? JOB_SHARED_OK
                       : NO_VAL16;
    info->mcs_label = (char *)qbot_option(options, "mcs-label");
    info->contiguous = qbot_option(options, "contiguous") != NULL;
    info->bitflags = (qbot_option(options, "spread-job") != NULL ? SPREAD_JOB : 0) |
                     (flags != NULL && strstr(flags, "enforce-binding") != NULL ? GRES_ENFORCE_BIND : 0);
}

static void
fill_record(const QbotReader *reader, const QbotOptions *options, slurm_job_info_t *info)
{
    fill_nodes(reader, options, info);
    fill_layout(options, info);
    fill_switches(options, info);
    fill_sharing(options, info);
    info->burst_buffer = (char *)qbot_option(options, "bb");
    info->num_tasks = (uint32_t)MIN(qbot_option_number(options, "ntasks"), NO_VAL);
    info->features = (char *)qbot_option(options, "constraint");
    info->resv_name = (char *)qbot_option(options, "reservation");
    info->licenses = (char *)qbot_option(options, "licenses");
    info->pn_min_tmp_disk = (uint32_t)MIN(qbot_option_number(options, "tmp"), NO_VAL - 1);
    info->tres_per_job = gres_list(reader, qbot_option(options, "gpus"), NULL);
    info->tres_per_node =
        gres_list(reader, qbot_option(options, "gpus-per-node"), qbot_option(options, "gres"));
    info->tres_per_socket = gres_list(reader, qbot_option(options, "gpus-per-socket"), NULL);
    info->tres_per_task =
        gres_list(reader, qbot_option(options, "gpus-per-task"), qbot_option(options, "tres-per-task"));
    info->cpus_per_tres = for_each_gpu(reader, options, "cpus-per-gpu");
    info->mem_per_tres = for_each_gpu(reader, options, "mem-per-gpu");
}

const QbotExtras *
qbot_planned_extras(QbotSnapshot *snapshot, const QbotOptions *options)
{
    g_autoptr(QbotArena) scratch = qbot_arena_create();
    QbotReader reader = {
        .snapshot = snapshot,
        .scratch = scratch,
        .slots = snapshot->nodes,
        .node_sets = qbot_arena_table(scratch, g_str_hash, g_str_equal),
    };
    slurm_job_info_t info = {0};
    guint known_sets = snapshot->node_sets->len;

    fill_record(&reader, options, &info);

    const QbotExtras *extras = qbot_read_extras(&reader, &info);

    /* Finishing the snapshot has done this for the earlier sets. */
    for (guint i = known_sets; i < snapshot->node_sets->len; i++) {
        QbotNodeSet *set = snapshot->node_sets->pdata[i];

        set->by_group = qbot_arena_new(snapshot->arena, gint64, snapshot->group_count);
        QBOT_EACH (const QbotNode, node, set->nodes)
            set->by_group[node->group]++;
    }
    return extras;
}
