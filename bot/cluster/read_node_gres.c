/* A node's GPUs and other generic resources. Slurm lists them as "gpu:a100:4(S:0-1),shard:a100:8", and their
 * use as "gpu:a100:1(IDX:2),shard:a100:3(2/2,1/2,-/2,0/2)". */
#include "bot/cluster/reader.h"
#include "bot/cluster/tres.h"

#include <string.h>

/* Shards and MPS are parts of a GPU. */
static gboolean
is_part_of_gpu(const QbotGres *gres)
{
    return g_str_equal(gres->name, "shard") || g_str_equal(gres->name, "mps");
}

/* Reads a list such as "0-1,3", which has the form of a list of array tasks. */
static guint64
read_sockets(const char *list, gint64 sockets)
{
    guint64 members = 0;

    for (guint32 member = 0; member < MIN(sockets, 64); member++)
        members |= (guint64)qbot_task_list_has(list, member) << member;
    return members;
}

static gboolean
is_gpu_for(const QbotGres *gres, const QbotGres *parts)
{
    return g_str_equal(gres->name, "gpu") && (parts->model == NULL || parts->model == gres->model);
}

/* Reads "2/2,1/2,-/2,0/2", which is what each GPU has in use and in all, with "-" where a job has the whole
 * GPU. Returns how many GPUs have parts in use. */
static gint64
read_use_by_gpu(QbotGres *parts, const char *list)
{
    gint64 split = 0;

    parts->on_one_gpu = parts->free_on_one_gpu = 0;
    for (char *end = NULL; *list != ')' && *list != '\0'; list = end + (*end == ',')) {
        const char *slash = strchr(list, '/');

        if (slash == NULL)
            break;

        gint64 total = g_ascii_strtoll(slash + 1, &end, 10);
        gint64 used = *list == '-' ? 0 : g_ascii_strtoll(list, NULL, 10);

        split += used > 0;
        parts->on_one_gpu = MAX(parts->on_one_gpu, total);
        parts->free_on_one_gpu = MAX(parts->free_on_one_gpu, *list == '-' ? 0 : total - used);
    }
    return split;
}

/* Before 23.11, Slurm shows only which GPUs have parts in use. The parts are then taken to be shared out
 * evenly, and to be free only on GPUs that nobody uses. */
static gint64
guess_use_by_gpu(QbotGres *parts, const GArray *all, const QbotTresItem *use)
{
    gint64 gpus = 0, whole = 0, split = use->count;

    for (guint i = 0; i < all->len; i++) {
        const QbotGres *gres = &g_array_index(all, QbotGres, i);

        gpus += is_gpu_for(gres, parts) ? gres->count : 0;
        whole += is_gpu_for(gres, parts) ? gres->used : 0;
    }
    if (gpus == 0 || use->detail == NULL)
        return 0;
    parts->on_one_gpu = (parts->count + gpus - 1) / gpus;
    parts->free_on_one_gpu = whole + split < gpus ? parts->count / gpus : 0;
    parts->used = MIN(split * parts->on_one_gpu, parts->count);
    return split;
}

/* A GPU is handed out either whole or in parts, so each use takes from the other. */
static void
share_gpus(QbotGres *parts, GArray *all, const QbotTresItem *use)
{
    gboolean by_gpu = use->detail != NULL && !g_str_has_prefix(use->detail, "IDX:");
    gint64 split = by_gpu ? read_use_by_gpu(parts, use->detail) : guess_use_by_gpu(parts, all, use);

    for (guint i = 0; i < all->len; i++) {
        QbotGres *gres = &g_array_index(all, QbotGres, i);

        if (!is_gpu_for(gres, parts))
            continue;
        gres->split = MIN(split, gres->count - gres->used);
        split -= gres->split;
        parts->used = MIN(parts->used + gres->used * parts->on_one_gpu, parts->count);
    }
}

/* Parts are read after whole GPUs, because their use depends on that of the GPUs. */
static void
read_use(GArray *all, const char *list, gboolean of_parts)
{
    for (QbotTresItem item; qbot_tres_next(&list, &item);) {
        /* One model can be listed once for each socket. */
        for (guint i = 0; i < all->len; i++) {
            QbotGres *gres = &g_array_index(all, QbotGres, i);

            if (is_part_of_gpu(gres) != of_parts || !g_str_equal(gres->name, item.name) ||
                !g_str_equal(gres->model != NULL ? gres->model : "", item.model))
                continue;
            gres->used = MIN(item.count, gres->count);
            if (of_parts)
                share_gpus(gres, all, &item);
            item.count -= MIN(item.count, gres->count);
        }
    }
}

void
qbot_read_node_gres(QbotSnapshot *snapshot, QbotNode *node, const node_info_t *info)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(QbotGres));
    gboolean has_parts = FALSE;
    QbotTresItem item;

    for (const char *list = info->gres; qbot_tres_next(&list, &item);) {
        QbotGres gres = {.name = qbot_arena_intern(snapshot->arena, item.name),
                         .model = qbot_arena_intern(snapshot->arena, item.model),
                         .count = item.count};

        if (gres.name == NULL)
            continue;
        if (item.detail != NULL && g_str_has_prefix(item.detail, "S:"))
            gres.sockets = read_sockets(item.detail + strlen("S:"), node->sockets);
        gres.tres = qbot_snapshot_tres(snapshot, "gres", gres.name, NULL);
        gres.model_tres =
            gres.model ? qbot_snapshot_tres(snapshot, "gres", gres.name, gres.model) : QBOT_TRES_NONE;
        has_parts |= is_part_of_gpu(&gres);
        g_array_append_val(all, gres);
    }
    read_use(all, info->gres_used, FALSE);
    if (has_parts)
        read_use(all, info->gres_used, TRUE);
    node->gres = qbot_arena_copy(snapshot->arena, all->data, all->len * sizeof(QbotGres));
    node->gres_count = all->len;
}
