#include "bot/diagnose/queue/ranking.h"

#include "bot/diagnose/queue/ranked_list.h"

#include <stdlib.h>

static guint64
rank_of(const QbotJob *job)
{
    return qbot_rank(job->priority, job->id);
}

static guint
hash_list(gconstpointer list)
{
    const QbotWantedNodes *wanted = &((const QbotRankedList *)list)->wanted;

    return g_int64_hash(&wanted->groups) * 31 + wanted->partition->index + g_direct_hash(wanted->only) +
           g_direct_hash(wanted->excluded);
}

static gboolean
same_list(gconstpointer a, gconstpointer b)
{
    const QbotWantedNodes *one = &((const QbotRankedList *)a)->wanted,
                          *other = &((const QbotRankedList *)b)->wanted;

    return one->partition == other->partition && one->groups == other->groups &&
           one->reservation == other->reservation && one->only == other->only &&
           one->excluded == other->excluded;
}

QbotWantedNodes
qbot_nodes_wanted_by(const QbotJob *job, const QbotPartition *partition, guint64 groups)
{
    const QbotExtras *extras = job->extras;
    QbotWantedNodes wanted = {.partition = partition,
                              .groups = groups,
                              .reservation = extras->reservation,
                              .excluded = extras->excluded};

    gint64 most_nodes =
        job->size.max_nodes > 0 ? job->size.max_nodes : MIN(job->size.tasks, partition->max_nodes);

    if (extras->named != NULL && most_nodes <= (gint64)extras->named->nodes->len)
        wanted.only = extras->named;
    return wanted;
}

static gboolean
may_take(const QbotWantedNodes *wanted, const QbotNode *node)
{
    if (wanted->only != NULL)
        return qbot_node_set_has(wanted->only, node);
    return (wanted->groups >> (node->group % 64) & 1) != 0 && !qbot_node_set_has(wanted->excluded, node) &&
           qbot_node_set_has(wanted->partition->nodes, node);
}

static gboolean
want_a_node_in_common(const QbotQueue *queue, const QbotWantedNodes *one, const QbotWantedNodes *other)
{
    /* A reservation's nodes are for its own jobs alone, and those use no others. */
    if (one->reservation != other->reservation || (one->groups & other->groups) == 0 ||
        !queue->shares_nodes[one->partition->index * queue->snapshot->partitions->len +
                             other->partition->index])
        return FALSE;
    if (one->only == NULL && other->only == NULL && one->excluded == NULL && other->excluded == NULL)
        return TRUE;

    const QbotNodeSet *candidates = one->only != NULL     ? one->only
                                    : other->only != NULL ? other->only
                                                          : one->partition->nodes;

    QBOT_EACH (const QbotNode, node, candidates->nodes) {
        if (may_take(one, node) && may_take(other, node))
            return TRUE;
    }
    return FALSE;
}

static int
compare_entries(const void *a, const void *b)
{
    return (((const QbotRankedEntry *)a)->rank > ((const QbotRankedEntry *)b)->rank) -
           (((const QbotRankedEntry *)a)->rank < ((const QbotRankedEntry *)b)->rank);
}

static gboolean
waits_its_turn(const QbotJobStatus *status)
{
    return status->verdict == QBOT_VERDICT_WAITING && status->key.cause == QBOT_CAUSE_QUEUE &&
           status->partition != NULL;
}

/* A hetjob is one job that waits for several sets of nodes, so it is in no list and is counted apart. */
static gboolean
is_in_line(const QbotQueue *queue, guint index)
{
    return waits_its_turn(&queue->statuses[index]) &&
           !((const QbotJob *)queue->snapshot->jobs->pdata[index])->is_component;
}

static void
collect_hetjob(G_GNUC_UNUSED gpointer id, gpointer family, gpointer queue)
{
    const QbotJob *component = ((const QbotFamily *)family)->first;

    while (component != NULL && component->is_component && waits_its_turn(qbot_job_status(queue, component)))
        component = component->next_of_family;
    if (component == NULL)
        g_ptr_array_add(((QbotQueue *)queue)->ranked_hetjobs, family);
}

/* Jobs with neighbouring ids are mostly alike, so the last job's list is tried first. */
static QbotRankedList *
list_of(QbotQueue *queue, GHashTable *lists, QbotRankedList *last, const QbotJob *job)
{
    const QbotJobStatus *status = qbot_job_status(queue, job);
    QbotRankedList wanted = {.wanted = qbot_nodes_wanted_by(job, status->partition, status->groups)};
    QbotRankedList *list =
        last != NULL && same_list(last, &wanted) ? last : g_hash_table_lookup(lists, &wanted);

    if (list == NULL) {
        list = qbot_arena_copy(queue->arena, &wanted, sizeof wanted);
        g_hash_table_add(lists, list);
        g_ptr_array_add(queue->ranked_lists, list);
    }
    return list;
}

static void
find_shared_nodes(QbotQueue *queue)
{
    const GPtrArray *partitions = queue->snapshot->partitions;

    queue->shares_nodes = qbot_arena_alloc(queue->arena, (gsize)partitions->len * partitions->len);
    QBOT_EACH (const QbotPartition, one, partitions) {
        QBOT_EACH (const QbotPartition, other, partitions) {
            QBOT_EACH (const QbotNodeGroup, group, one->groups)
                queue->shares_nodes[one->index * partitions->len + other->index] |=
                    qbot_node_set_has(other->nodes, group->sample);
        }
    }
}

void
qbot_ranking_build(QbotQueue *queue)
{
    g_autoptr(GHashTable) lists = g_hash_table_new(hash_list, same_list);
    const GPtrArray *jobs = queue->snapshot->jobs;
    QbotRankedList *last = NULL;

    queue->ranked_lists = qbot_arena_list(queue->arena);
    queue->ranked_hetjobs = qbot_arena_list(queue->arena);
    g_hash_table_foreach(queue->snapshot->families, collect_hetjob, queue);
    find_shared_nodes(queue);
    for (guint i = 0; i < jobs->len; i++) {
        if (is_in_line(queue, i)) {
            last = list_of(queue, lists, last, jobs->pdata[i]);
            last->count++;
        }
    }
    QBOT_EACH (QbotRankedList, list, queue->ranked_lists) {
        list->entries = qbot_arena_new(queue->arena, QbotRankedEntry, list->count);
        list->count = 0;
    }
    for (guint i = 0; i < jobs->len; i++) {
        const QbotJob *job = jobs->pdata[i];

        if (!is_in_line(queue, i))
            continue;
        last = list_of(queue, lists, last, job);
        last->entries[last->count++] = (QbotRankedEntry){
            .rank = rank_of(job), .tasks = job->throttle > 0 ? MIN(job->tasks, job->throttle) : job->tasks};
    }
    QBOT_EACH (QbotRankedList, list, queue->ranked_lists) {
        qsort(list->entries, list->count, sizeof(QbotRankedEntry), compare_entries);
        for (guint i = 1; i < list->count; i++)
            list->entries[i].tasks += list->entries[i - 1].tasks;
    }
}

guint64
qbot_count_before(const QbotRankedList *list, guint64 rank)
{
    guint low = 0, high = list->count;

    while (low < high) {
        guint middle = low + (high - low) / 2;

        if (list->entries[middle].rank < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? list->entries[low - 1].tasks : 0;
}

/* The rank below which jobs that want those nodes go before the context's job. Every job in a partition with
 * a higher PriorityTier goes first, whatever its own priority. */
static guint64
rank_to_beat(const QbotQueue *queue, const QbotRuleContext *c, const QbotWantedNodes *own,
             const QbotWantedNodes *wanted)
{
    if (wanted->partition->tier < c->partition->tier || !want_a_node_in_common(queue, own, wanted))
        return 0;
    return wanted->partition->tier > c->partition->tier ? G_MAXUINT64 : rank_of(c->job);
}

static gboolean
is_ahead(const QbotQueue *queue, const QbotRuleContext *c, const QbotWantedNodes *own,
         const QbotFamily *hetjob)
{
    for (const QbotJob *component = hetjob->first; component != NULL; component = component->next_of_family) {
        const QbotJobStatus *status = qbot_job_status(queue, component);
        QbotWantedNodes wanted = qbot_nodes_wanted_by(component, status->partition, status->groups);

        if (component->family != c->job->family && rank_of(component) < rank_to_beat(queue, c, own, &wanted))
            return TRUE;
    }
    return FALSE;
}

guint64
qbot_count_ahead(const QbotQueue *queue, const QbotRuleContext *c)
{
    const QbotWantedNodes own = qbot_nodes_wanted_by(c->job, c->partition, c->groups);
    guint64 ahead = 0;

    QBOT_EACH (const QbotRankedList, list, queue->ranked_lists)
        ahead += qbot_count_before(list, rank_to_beat(queue, c, &own, &list->wanted));
    QBOT_EACH (const QbotFamily, hetjob, queue->ranked_hetjobs)
        ahead += is_ahead(queue, c, &own, hetjob);
    return ahead;
}
