#include "bot/diagnose/queue/ranking_summary.h"

#include "bot/diagnose/queue/ranked_list.h"

/* The most numbers and names in a summary. */
enum {
    LARGEST_SUMMARY = 200000
};

static gint64
number_at(const json_t *array, gsize index)
{
    return json_integer_value(json_array_get(array, index));
}

static guint64
rank_of_pair(const json_t *pair)
{
    return qbot_rank((guint32)number_at(pair, 1), (guint32)number_at(pair, 0));
}

static int
compare_ranks(gconstpointer a, gconstpointer b)
{
    const QbotJob *first = *(const QbotJob *const *)a, *second = *(const QbotJob *const *)b;
    guint64 one = qbot_rank(first->priority, first->id), other = qbot_rank(second->priority, second->id);

    return (one > other) - (one < other);
}

json_t *
qbot_ranking_request(const GPtrArray *jobs)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    json_t *request = json_array();

    for (guint i = 0; i < MIN(jobs->len, (guint)QBOT_MOST_RANKED); i++)
        g_ptr_array_add(sorted, jobs->pdata[i]);
    g_ptr_array_sort(sorted, compare_ranks);
    QBOT_EACH (const QbotJob, job, sorted)
        json_array_append_new(request, json_pack("[I I]", (json_int_t)job->id, (json_int_t)job->priority));
    return request;
}

/* Two snapshots may number their node groups differently, so each is named by one of its nodes. */
static json_t *
name_groups(const QbotWantedNodes *wanted)
{
    json_t *names = json_array();
    guint64 left = wanted->groups;

    QBOT_EACH (const QbotNodeGroup, group, wanted->partition->groups) {
        guint64 bit = G_GUINT64_CONSTANT(1) << (group->sample->group % 64);

        if (left & bit)
            json_array_append_new(names, json_string(group->sample->name));
        left &= ~bit;
    }
    return names;
}

/* A job whose priority has fallen since the poll must not count as being ahead of itself. */
static guint64
count_others_before(const QbotQueue *queue, const QbotRankedList *list, const json_t *pair)
{
    const QbotJob *polled = qbot_snapshot_job(queue->snapshot, (guint32)number_at(pair, 0));
    guint64 rank = rank_of_pair(pair), old = polled != NULL ? qbot_rank(polled->priority, polled->id) : rank;
    guint64 own = old < rank ? qbot_count_before(list, old + 1) - qbot_count_before(list, old) : 0;

    return qbot_count_before(list, rank) - own;
}

static json_t *
name_nodes(const QbotNodeSet *set, gsize *size)
{
    if (set == NULL)
        return json_null();

    json_t *names = json_array();

    QBOT_EACH (const QbotNode, node, set->nodes)
        json_array_append_new(names, json_string(node->name));
    *size += set->nodes->len;
    return names;
}

static void
add_list(const QbotQueue *queue, const QbotRankedList *list, const json_t *request, json_t *lists,
         gsize *size)
{
    const QbotWantedNodes *wanted = &list->wanted;

    *size += json_array_size(request) + 10;
    if (*size > LARGEST_SUMMARY)
        return;

    json_t *before = json_array();

    for (gsize i = 0; i < json_array_size(request); i++)
        json_array_append_new(
            before, json_integer((json_int_t)count_others_before(queue, list, json_array_get(request, i))));
    json_array_append_new(lists, json_pack("{ss so ss? so so so sI}", "partition", wanted->partition->name,
                                           "groups", name_groups(wanted), "reservation", wanted->reservation,
                                           "only", name_nodes(wanted->only, size), "excluded",
                                           name_nodes(wanted->excluded, size), "before", before, "total",
                                           (json_int_t)qbot_count_before(list, G_MAXUINT64)));
}

json_t *
qbot_ranking_summarise(const QbotQueue *queue, const json_t *request)
{
    json_t *lists = json_array(), *loads = json_object();
    gsize size = 0;

    QBOT_EACH (const QbotRankedList, list, queue->ranked_lists)
        add_list(queue, list, request, lists, &size);
    /* A hetjob counts where its first component waits. */
    QBOT_EACH (const QbotFamily, hetjob, queue->ranked_hetjobs) {
        const QbotJob *job = hetjob->first;
        const QbotJobStatus *status = qbot_job_status(queue, job);
        QbotRankedEntry entry = {.rank = qbot_rank(job->priority, job->id), .tasks = 1};

        add_list(queue,
                 &(QbotRankedList){qbot_nodes_wanted_by(job, status->partition, status->groups), &entry, 1},
                 request, lists, &size);
    }
    QBOT_EACH (const QbotPartition, partition, queue->snapshot->partitions) {
        const QbotLoad *load = &partition->load;

        json_object_set_new(loads, partition->name,
                            json_pack("{sI sI sI}", "next_end", (json_int_t)load->next_end, "typical_wait",
                                      (json_int_t)load->typical_wait, "started", (json_int_t)load->started));
    }

    g_autoptr(json_t) summary = json_pack("{so so}", "lists", lists, "partitions", loads);

    return size <= LARGEST_SUMMARY ? g_steal_pointer(&summary) : NULL;
}

/* Returns: (nullable): NULL where names is no list. */
static const QbotNodeSet *
find_nodes(const QbotQueue *queue, GHashTable *nodes, const json_t *names)
{
    GPtrArray *found = qbot_arena_list(queue->arena);

    for (gsize i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));

        if (name != NULL && g_hash_table_contains(nodes, name))
            g_ptr_array_add(found, g_hash_table_lookup(nodes, name));
    }
    return json_is_array(names) ? qbot_snapshot_add_node_set((QbotSnapshot *)queue->snapshot, NULL, found)
                                : NULL;
}

static QbotWantedNodes
read_wanted(const QbotQueue *queue, GHashTable *nodes, const json_t *summary)
{
    const QbotNodeSet *samples = find_nodes(queue, nodes, json_object_get(summary, "groups"));
    QbotWantedNodes wanted = {
        .partition = qbot_snapshot_partition(queue->snapshot,
                                             json_string_value(json_object_get(summary, "partition"))),
        .reservation =
            qbot_arena_intern(queue->arena, json_string_value(json_object_get(summary, "reservation"))),
        .only = find_nodes(queue, nodes, json_object_get(summary, "only")),
        .excluded = find_nodes(queue, nodes, json_object_get(summary, "excluded")),
    };

    for (guint i = 0; samples != NULL && i < samples->nodes->len; i++)
        wanted.groups |= G_GUINT64_CONSTANT(1) << (((const QbotNode *)samples->nodes->pdata[i])->group % 64);
    return wanted;
}

/* One entry, just ahead of each job of the request, stands for all who outrank it. */
static void
adopt_list(QbotQueue *queue, GHashTable *nodes, const json_t *request, const json_t *summary)
{
    guint count = (guint)json_array_size(request);
    QbotRankedList list = {.wanted = read_wanted(queue, nodes, summary),
                           .entries = qbot_arena_new(queue->arena, QbotRankedEntry, count + 1),
                           .count = count + 1};

    for (guint i = 0; i < count; i++)
        list.entries[i] =
            (QbotRankedEntry){.rank = rank_of_pair(json_array_get(request, i)) - 1,
                              .tasks = (guint64)number_at(json_object_get(summary, "before"), i)};
    list.entries[count] = (QbotRankedEntry){
        .rank = G_MAXUINT64 - 1, .tasks = (guint64)json_integer_value(json_object_get(summary, "total"))};
    if (list.wanted.partition != NULL)
        g_ptr_array_add(queue->ranked_lists, qbot_arena_copy(queue->arena, &list, sizeof list));
}

void
qbot_ranking_adopt(QbotQueue *queue, const json_t *request, const json_t *summary)
{
    const json_t *lists = json_object_get(summary, "lists");
    g_autoptr(GHashTable) nodes = g_hash_table_new(g_str_hash, g_str_equal);

    QBOT_EACH (QbotNode, node, queue->snapshot->nodes)
        g_hash_table_insert(nodes, (gpointer)node->name, node);
    g_ptr_array_set_size(queue->ranked_lists, 0);
    g_ptr_array_set_size(queue->ranked_hetjobs, 0);
    for (gsize i = 0; i < json_array_size(lists); i++)
        adopt_list(queue, nodes, request, json_array_get(lists, i));
    QBOT_EACH (QbotPartition, partition, queue->snapshot->partitions) {
        const json_t *load = json_object_get(json_object_get(summary, "partitions"), partition->name);

        partition->load.next_end = json_integer_value(json_object_get(load, "next_end"));
        partition->load.typical_wait = json_integer_value(json_object_get(load, "typical_wait"));
        partition->load.started = json_integer_value(json_object_get(load, "started"));
    }
}
