/* What a job asks for beyond its size: GPUs, licences, features, particular nodes. */
#include "bot/cluster/reader.h"
#include "bot/cluster/tres.h"

#include <string.h>

/* The fields of a job from which its extras are made. parse_extras() sees nothing else, and its results are
 * cached on the bytes of this struct. The strings are interned, so that an address stands for the text. */
typedef struct QBOT_PACKED {
    const char *features, *reservation, *licences;
    const char *tres_per_node, *tres_per_job, *tres_per_socket, *tres_per_task, *cpus_per_tres, *mem_per_tres;
    const QbotNodeSet *named, *excluded;
    const char *mcs_label;
    gint64 disk;
    guint16 sockets_per_node, cores_per_socket, threads_per_core, tasks_per_core, tasks_per_gpu;
    guint32 tasks; /* only with tasks_per_gpu */
    guint32 switches, switch_wait;
    guint8 contiguous, spread, beside_gres, by_socket, burst_buffer;
    guint8 sharing; /* JOB_SHARED_OK, JOB_SHARED_USER, JOB_SHARED_MCS or 0 */
} Fields;

static guint
hash_fields(gconstpointer fields)
{
    return qbot_hash_struct(fields, sizeof(Fields));
}

static gboolean
same_fields(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(Fields)) == 0;
}

static guint16
asked(uint16_t value)
{
    return value >= NO_VAL16 ? 0 : value;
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

/* --cpus-per-gpu and --mem-per-gpu name no model of GPU, so they apply to every model. Slurm writes the
 * default of the last partition that it tried into the same list, but without the "gres" prefix. */
static gint64
for_each(const char *list, const char *name)
{
    QbotTresItem item;

    while (qbot_tres_next(&list, &item)) {
        if (item.is_gres && strcmp(item.name, name) == 0)
            return item.count;
    }
    return 0;
}

/* --ntasks-per-gpu with no count of GPUs asks for as many as the tasks need, which no list shows. Slurm
 * rounds that down, so too few tasks get no GPU at all. */
static void
apply_tasks_per_gpu(QbotSnapshot *snapshot, GArray *all, const Fields *fields)
{
    QbotGresRequest *gpus = NULL;

    for (guint i = 0; i < all->len; i++) {
        if (strcmp(g_array_index(all, QbotGresRequest, i).name, "gpu") == 0)
            gpus = &g_array_index(all, QbotGresRequest, i);
    }
    if (gpus == NULL && fields->tasks > 0 && fields->tasks < fields->tasks_per_gpu)
        return;
    if (gpus == NULL) {
        gpus = find_or_add(snapshot, all, &(QbotTresItem){.name = "gpu"});
        gpus->per_job = MAX(fields->tasks / fields->tasks_per_gpu, 1);
        gpus->memory_each = for_each(fields->mem_per_tres, "gpu");
    }
    gpus->tasks_each = fields->tasks_per_gpu;
}

static void
read_gres(QbotSnapshot *snapshot, QbotExtras *extras, const Fields *fields)
{
    const struct {
        const char *list;
        glong field;
    } lists[] = {
        {fields->tres_per_node, G_STRUCT_OFFSET(QbotGresRequest, per_node)},
        {fields->tres_per_job, G_STRUCT_OFFSET(QbotGresRequest, per_job)},
        {fields->tres_per_socket, G_STRUCT_OFFSET(QbotGresRequest, per_socket)},
        {fields->tres_per_task, G_STRUCT_OFFSET(QbotGresRequest, per_task)},
    };
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(QbotGresRequest));
    QbotTresItem item;

    for (guint i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (const char *list = lists[i].list; qbot_tres_next(&list, &item);) {
            if (!item.is_gres || item.name[0] == '\0' || item.count == 0 || strcmp(item.name, "none") == 0)
                continue;

            QbotGresRequest *request = find_or_add(snapshot, all, &item);

            G_STRUCT_MEMBER(gint64, request, lists[i].field) = item.count;
            request->cpus_each = for_each(fields->cpus_per_tres, item.name);
            request->memory_each = for_each(fields->mem_per_tres, item.name);
        }
    }
    if (fields->tasks_per_gpu > 0)
        apply_tasks_per_gpu(snapshot, all, fields);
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
parse_extras(QbotSnapshot *snapshot, const Fields *fields)
{
    QbotExtras extras = {
        .features = qbot_features_parse(snapshot->arena, fields->features),
        .named = fields->named,
        .excluded = fields->excluded,
        .reservation = fields->reservation,
        .disk = fields->disk,
        .sockets_per_node = fields->sockets_per_node,
        .cores_per_socket = fields->cores_per_socket,
        .threads_per_core = fields->threads_per_core,
        .tasks_per_core = fields->tasks_per_core,
        .switches = fields->switches,
        .switch_wait = fields->switch_wait,
        .contiguous = fields->contiguous,
        .spread = fields->spread,
        .beside_gres = fields->beside_gres,
        .oversubscribes = fields->sharing == JOB_SHARED_OK,
        .only_with_owner = fields->sharing == JOB_SHARED_USER,
        .only_with_label = fields->sharing == JOB_SHARED_MCS,
        .mcs_label = fields->mcs_label,
        .by_socket = fields->by_socket,
        .burst_buffer = fields->burst_buffer,
    };

    if (fields->tres_per_node || fields->tres_per_job || fields->tres_per_socket || fields->tres_per_task ||
        fields->tasks_per_gpu > 0)
        read_gres(snapshot, &extras, fields);
    if (fields->licences != NULL)
        read_licences(snapshot, &extras, fields->licences);
    return qbot_arena_copy(snapshot->arena, &extras, sizeof extras);
}

/* Most jobs have none of these strings, and the test spares a call for each. */
static const char *
intern(QbotReader *reader, const char *text)
{
    return text != NULL ? qbot_arena_intern(reader->snapshot->arena, text) : NULL;
}

static Fields
fields_of(QbotReader *reader, const slurm_job_info_t *info)
{
    Fields fields = {
        .features = intern(reader, info->features),
        .reservation = intern(reader, info->resv_name),
        .licences = intern(reader, info->licenses),
        .tres_per_node = intern(reader, info->tres_per_node),
        .tres_per_job = intern(reader, info->tres_per_job),
        .tres_per_socket = intern(reader, info->tres_per_socket),
        .tres_per_task = intern(reader, info->tres_per_task),
        .cpus_per_tres = intern(reader, info->cpus_per_tres),
        .mem_per_tres = intern(reader, info->mem_per_tres),
        .named = read_nodes(reader, info->req_nodes, info->req_node_inx),
        .excluded = read_nodes(reader, info->exc_nodes, info->exc_node_inx),
        .disk = info->pn_min_tmp_disk >= NO_VAL ? 0 : info->pn_min_tmp_disk,
        .sockets_per_node = asked(info->sockets_per_node),
        .cores_per_socket = asked(info->cores_per_socket),
        .threads_per_core = asked(info->threads_per_core),
        .tasks_per_core = asked(info->ntasks_per_core),
        .tasks_per_gpu = asked(info->ntasks_per_tres),
        .tasks = asked(info->ntasks_per_tres) > 0 && info->num_tasks < NO_VAL ? info->num_tasks : 0,
        .switches = info->req_switch < NO_VAL ? info->req_switch : 0,
        .switch_wait = info->req_switch > 0 ? info->wait4switch : 0,
        .contiguous = asked(info->contiguous) > 0,
        .spread = (info->bitflags & SPREAD_JOB) != 0,
        .beside_gres = (info->bitflags & GRES_ENFORCE_BIND) != 0,
        .by_socket = asked(info->ntasks_per_socket) > 0,
        .burst_buffer = info->burst_buffer != NULL,
        .sharing = info->shared <= JOB_SHARED_MCS ? (guint8)info->shared : 0,
        .mcs_label = intern(reader, info->mcs_label),
    };

    /* From 23.02, a --nodelist of more nodes than the job takes means "any of these", and Slurm stores that
     * by excluding all the others. */
    if (fields.named == NULL && fields.excluded == NULL && info->req_nodes != NULL) {
        g_autofree char *others = g_strconcat("all but ", info->req_nodes, NULL);

        fields.excluded = read_nodes(reader, others, info->exc_node_inx);
    }
    return fields;
}

/* Jobs that ask for the same extras share one record, so that other caches can compare its address. */
const QbotExtras *
qbot_read_extras(QbotReader *reader, const slurm_job_info_t *info)
{
    static const Fields nothing;
    const Fields fields = fields_of(reader, info);

    if (same_fields(&fields, &nothing))
        return &qbot_no_extras;
    if (reader->extras == NULL)
        reader->extras = qbot_arena_table(reader->scratch, hash_fields, same_fields);

    const QbotExtras *extras = g_hash_table_lookup(reader->extras, &fields);

    if (extras == NULL) {
        extras = parse_extras(reader->snapshot, &fields);
        g_hash_table_insert(reader->extras, qbot_arena_copy(reader->scratch, &fields, sizeof fields),
                            (gpointer)extras);
    }
    return extras;
}
