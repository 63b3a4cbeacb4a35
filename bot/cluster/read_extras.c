/* What a job asks for beyond its size: GPUs, licences, features, particular nodes. */
#include "bot/cluster/libslurm.h"
#include "bot/cluster/tres.h"

#include <string.h>

static gint64
asked(uint16_t value)
{
    return value >= NO_VAL16 ? 0 : value;
}

static gint64
disk_of(const slurm_job_info_t *info)
{
    return info->pn_min_tmp_disk >= NO_VAL ? 0 : info->pn_min_tmp_disk;
}

static QbotGresRequest *
find_or_add(QbotSnapshot *snapshot, GArray *all, const QbotTresItem *item)
{
    QbotGresRequest wanted = {.name = qbot_arena_intern(snapshot->arena, item->name),
                              .model = qbot_arena_intern(snapshot->arena, item->model)};

    for (guint i = 0; i < all->len; i++) {
        QbotGresRequest *known = &g_array_index(all, QbotGresRequest, i);

        if (known->name == wanted.name && known->model == wanted.model)
            return known;
    }
    wanted.tres = qbot_snapshot_tres(snapshot, "gres", wanted.name, NULL);
    wanted.model_tres = wanted.model != NULL ? qbot_snapshot_tres(snapshot, "gres", wanted.name, wanted.model)
                                             : QBOT_TRES_NONE;
    g_array_append_val(all, wanted);
    return &g_array_index(all, QbotGresRequest, all->len - 1);
}

/* --cpus-per-gpu and --mem-per-gpu name no model, and hold for each. */
static gint64
for_each(const char *list, const char *name)
{
    QbotTresItem item;

    while (qbot_tres_next(&list, &item)) {
        if (strcmp(item.name, name) == 0)
            return item.count;
    }
    return 0;
}

static void
read_gres(QbotSnapshot *snapshot, QbotExtras *extras, const slurm_job_info_t *info)
{
    const struct {
        const char *list;
        glong field;
    } shapes[] = {
        {info->tres_per_node, G_STRUCT_OFFSET(QbotGresRequest, per_node)},
        {info->tres_per_job, G_STRUCT_OFFSET(QbotGresRequest, per_job)},
        {info->tres_per_socket, G_STRUCT_OFFSET(QbotGresRequest, per_socket)},
        {info->tres_per_task, G_STRUCT_OFFSET(QbotGresRequest, per_task)},
    };
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(QbotGresRequest));
    QbotTresItem item;

    for (guint i = 0; i < G_N_ELEMENTS(shapes); i++) {
        for (const char *list = shapes[i].list; qbot_tres_next(&list, &item);) {
            if (!item.is_gres || item.name[0] == '\0' || item.count == 0 || strcmp(item.name, "none") == 0)
                continue;

            QbotGresRequest *request = find_or_add(snapshot, all, &item);

            G_STRUCT_MEMBER(gint64, request, shapes[i].field) = item.count;
            request->cpus_each = for_each(info->cpus_per_tres, item.name);
            request->memory_each = for_each(info->mem_per_tres, item.name);
        }
    }
    extras->gres = qbot_arena_copy(snapshot->arena, all->data, all->len * sizeof(QbotGresRequest));
    extras->gres_count = all->len;
}

static void
read_licences(QbotSnapshot *snapshot, QbotExtras *extras, const char *list)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(QbotLicenceRequest));
    QbotTresItem item;

    extras->any_licence = strchr(list, '|') != NULL;
    while (qbot_tres_next(&list, &item)) {
        QbotLicenceRequest request = {.name = qbot_arena_intern(snapshot->arena, item.name),
                                      .count = item.count,
                                      .tres = qbot_snapshot_tres(snapshot, "license", item.name, NULL)};

        if (request.name != NULL)
            g_array_append_val(all, request);
    }
    extras->licences = qbot_arena_copy(snapshot->arena, all->data, all->len * sizeof(QbotLicenceRequest));
    extras->licence_count = all->len;
}

static const QbotNodeSet *
read_nodes(QbotReader *reader, const char *text, const int32_t *ranges)
{
    return text == NULL || *text == '\0' || ranges == NULL || ranges[0] < 0
               ? NULL
               : qbot_read_node_set(reader, text, ranges);
}

static const QbotExtras *
read_anew(QbotReader *reader, const slurm_job_info_t *info)
{
    QbotSnapshot *snapshot = reader->snapshot;
    QbotExtras extras = {0};

    extras.features = qbot_features_parse(snapshot->arena, info->features);
    extras.named = read_nodes(reader, info->req_nodes, info->req_node_inx);
    extras.excluded = read_nodes(reader, info->exc_nodes, info->exc_node_inx);
    /* From 23.02, a --nodelist of more nodes than the job takes means "any of these": the rest are excluded.
     */
    if (extras.named == NULL && extras.excluded == NULL && info->req_nodes != NULL) {
        g_autofree char *others = g_strconcat("all but ", info->req_nodes, NULL);

        extras.excluded = read_nodes(reader, others, info->exc_node_inx);
    }
    extras.reservation = qbot_arena_intern(snapshot->arena, info->resv_name);
    extras.disk = disk_of(info);
    extras.sockets_per_node = asked(info->sockets_per_node);
    extras.cores_per_socket = asked(info->cores_per_socket);
    extras.threads_per_core = asked(info->threads_per_core);
    extras.tasks_per_core = asked(info->ntasks_per_core);
    if (info->tres_per_node || info->tres_per_job || info->tres_per_socket || info->tres_per_task)
        read_gres(snapshot, &extras, info);
    if (info->licenses != NULL)
        read_licences(snapshot, &extras, info->licenses);

    return qbot_arena_copy(snapshot->arena, &extras, sizeof extras);
}

/* Jobs that ask for the same share one record, which saves reading it again and lets the rules see twins. */
const QbotExtras *
qbot_read_extras(QbotReader *reader, const slurm_job_info_t *info)
{
    const char *texts[] = {info->features,      info->req_nodes,       info->exc_nodes,
                           info->resv_name,     info->licenses,        info->tres_per_node,
                           info->tres_per_job,  info->tres_per_socket, info->tres_per_task,
                           info->cpus_per_tres, info->mem_per_tres};
    const gint64 numbers[] = {disk_of(info), asked(info->sockets_per_node), asked(info->cores_per_socket),
                              asked(info->threads_per_core), asked(info->ntasks_per_core)};
    GString *key = g_string_truncate(reader->extras_key, 0);

    for (guint i = 0; i < G_N_ELEMENTS(texts); i++) {
        if (texts[i] != NULL)
            g_string_append(g_string_append_c(g_string_append_c(key, '\n'), (char)('a' + i)), texts[i]);
    }
    for (guint i = 0; i < G_N_ELEMENTS(numbers); i++) {
        if (numbers[i] != 0)
            g_string_append_printf(key, "\n%u %" G_GINT64_FORMAT, i, numbers[i]);
    }
    if (key->len == 0)
        return &qbot_no_extras;

    const QbotExtras *extras = g_hash_table_lookup(reader->extras, key->str);

    if (extras == NULL) {
        extras = read_anew(reader, info);
        g_hash_table_insert(reader->extras, qbot_arena_copy(reader->scratch, key->str, key->len + 1),
                            (gpointer)extras);
    }
    return extras;
}
