#include "bot/cluster/snapshot.h"

QbotSnapshot *
qbot_snapshot_new(gint64 now)
{
    static const char *const fixed_tres[QBOT_TRES_FIXED] = {"cpu", "mem", "energy", "node", "billing"};
    QbotArena *arena = qbot_arena_create();
    QbotSnapshot *snapshot = qbot_arena_new(arena, QbotSnapshot, 1);

    *snapshot = (QbotSnapshot){
        .arena = arena,
        .now = now,
        .tres = qbot_arena_list(arena),
        .jobs = qbot_arena_list(arena),
        .nodes = qbot_arena_list(arena),
        .partitions = qbot_arena_list(arena),
        .reservations = qbot_arena_list(arena),
        .licences = qbot_arena_list(arena),
        .qos = qbot_arena_list(arena),
        .node_sets = qbot_arena_list(arena),
        .users = qbot_arena_table(arena, NULL, NULL),
        .families = qbot_arena_table(arena, NULL, NULL),
    };
    for (guint i = 0; i < QBOT_TRES_FIXED; i++)
        g_ptr_array_add(snapshot->tres, (gpointer)fixed_tres[i]);
    return snapshot;
}

void
qbot_snapshot_free(QbotSnapshot *snapshot)
{
    if (snapshot != NULL)
        qbot_arena_free(snapshot->arena);
}

QbotUser *
qbot_snapshot_add_user(QbotSnapshot *snapshot, guint32 uid)
{
    QbotUser *user = g_hash_table_lookup(snapshot->users, GUINT_TO_POINTER(uid));

    if (user == NULL) {
        user = qbot_arena_new(snapshot->arena, QbotUser, 1);
        user->uid = uid;
        g_hash_table_insert(snapshot->users, GUINT_TO_POINTER(uid), user);
    }
    return user;
}

QbotNodeSet *
qbot_snapshot_add_node_set(QbotSnapshot *snapshot, const char *text, GPtrArray *nodes)
{
    QbotNodeSet *set = qbot_arena_new(snapshot->arena, QbotNodeSet, 1);
    guint8 *members = qbot_arena_alloc(snapshot->arena, snapshot->nodes->len / 8 + 1);

    QBOT_EACH (const QbotNode, node, nodes)
        members[node->index / 8] |= 1U << (node->index % 8);
    *set =
        (QbotNodeSet){.text = qbot_arena_intern(snapshot->arena, text), .nodes = nodes, .members = members};
    g_ptr_array_add(snapshot->node_sets, set);
    return set;
}

const QbotUser *
qbot_snapshot_user(const QbotSnapshot *snapshot, guint32 uid)
{
    return g_hash_table_lookup(snapshot->users, GUINT_TO_POINTER(uid));
}

const char *
qbot_snapshot_user_name(const QbotSnapshot *snapshot, guint32 uid)
{
    const QbotUser *user = qbot_snapshot_user(snapshot, uid);

    return user != NULL ? user->name : NULL;
}

const QbotFamily *
qbot_snapshot_family(const QbotSnapshot *snapshot, guint32 id)
{
    return g_hash_table_lookup(snapshot->families, GUINT_TO_POINTER(id));
}

const QbotJob *
qbot_first_of_family(const QbotSnapshot *snapshot, const QbotJob *job)
{
    const QbotFamily *family = qbot_snapshot_family(snapshot, job->family);

    return family != NULL ? family->first : job;
}

const QbotJob *
qbot_snapshot_first_record(const QbotSnapshot *snapshot, guint32 id)
{
    const QbotFamily *family = qbot_snapshot_family(snapshot, id);

    return family != NULL ? family->first : qbot_snapshot_job(snapshot, id);
}

const QbotJob *
qbot_snapshot_job(const QbotSnapshot *snapshot, guint32 id)
{
    guint low = 0, high = snapshot->jobs->len;

    if (high == 0)
        return NULL;

    /* Ids rise by at least one a job, so the first and the last narrow the search. */
    guint32 first = ((const QbotJob *)snapshot->jobs->pdata[0])->id;
    guint32 last = ((const QbotJob *)snapshot->jobs->pdata[high - 1])->id;

    if (id < first || id > last)
        return NULL;
    low = high - 1 - MIN(last - id, high - 1);
    high = MIN(id - first, high - 1) + 1;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        const QbotJob *job = snapshot->jobs->pdata[middle];

        if (job->id == id)
            return job;
        if (job->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

const QbotJob *
qbot_snapshot_task(const QbotSnapshot *snapshot, guint32 family, guint32 task)
{
    const QbotFamily *known = qbot_snapshot_family(snapshot, family);
    const QbotJob *job = known != NULL ? g_hash_table_lookup(known->tasks, GUINT_TO_POINTER(task)) : NULL;

    if (job == NULL && known != NULL && known->unsplit != NULL &&
        qbot_task_list_has(known->unsplit->task_list, task))
        return known->unsplit;
    return job;
}

const QbotPartition *
qbot_snapshot_partition(const QbotSnapshot *snapshot, const char *name)
{
    QBOT_EACH (const QbotPartition, partition, snapshot->partitions) {
        if (g_strcmp0(partition->name, name) == 0)
            return partition;
    }
    return NULL;
}

const QbotReservation *
qbot_snapshot_reservation(const QbotSnapshot *snapshot, const char *name)
{
    QBOT_EACH (const QbotReservation, reservation, snapshot->reservations) {
        if (g_strcmp0(reservation->name, name) == 0)
            return reservation;
    }
    return NULL;
}

const QbotQos *
qbot_snapshot_qos(const QbotSnapshot *snapshot, const char *name)
{
    QBOT_EACH (const QbotQos, qos, snapshot->qos) {
        if (name != NULL && g_ascii_strcasecmp(qos->name, name) == 0)
            return qos;
    }
    return NULL;
}

int
qbot_snapshot_tres(const QbotSnapshot *snapshot, const char *kind, const char *name, const char *model)
{
    g_autofree char *wanted = g_strconcat(kind, "/", name, model != NULL ? ":" : NULL, model, NULL);

    for (guint i = QBOT_TRES_FIXED; i < snapshot->tres->len; i++) {
        if (g_ascii_strcasecmp(snapshot->tres->pdata[i], wanted) == 0)
            return (int)i;
    }
    return QBOT_TRES_NONE;
}

gboolean
qbot_partition_has_member(const QbotSnapshot *snapshot, const QbotPartition *partition, const QbotJob *job)
{
    char group[16];

    g_snprintf(group, sizeof group, "#%u", job->gid);
    return job->uid == 0 || g_hash_table_contains(partition->group_members, group) ||
           g_hash_table_contains(partition->group_members, qbot_snapshot_user_name(snapshot, job->uid));
}

guint32
qbot_snapshot_fingerprint(const QbotSnapshot *snapshot, guint32 uid)
{
    const QbotUser *user = qbot_snapshot_user(snapshot, uid);
    guint32 hash = 0;

    for (const QbotJob *job = user != NULL ? user->first_job : NULL; job != NULL; job = job->next_of_user) {
        if (job->state == QBOT_JOB_PENDING)
            hash = (hash * 31 + job->id) * 31 + qbot_job_fingerprint(job);
    }
    return hash;
}

static gboolean
agree(guint32 a, guint32 b)
{
    return a == 0 || b == 0 || a == b;
}

gboolean
qbot_checksums_agree(const QbotChecksums *a, const QbotChecksums *b)
{
    return agree(a->nodes, b->nodes) && agree(a->partitions, b->partitions) &&
           agree(a->reservations, b->reservations);
}

char *
qbot_hidden_describe(QbotHidden hidden)
{
    static const char *const values[] = {"jobs", "usage", "reservations", "nodes", "partitions"};
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < G_N_ELEMENTS(values); i++) {
        if (hidden & (1U << i))
            g_string_append_printf(text, "%s%s", text->len > 0 ? ", " : "", values[i]);
    }
    return g_string_free(text, FALSE);
}
