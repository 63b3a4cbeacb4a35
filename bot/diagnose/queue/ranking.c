#include "bot/diagnose/queue/ranking.h"

#include <stdlib.h>

/* One job's position in a RankedList. */
typedef struct {
    guint64 rank;  /* lower is further ahead */
    guint64 tasks; /* once sorted, the sum up to and including this entry */
} Entry;

/* The jobs that wait for the same node groups of one partition, in the order in which Slurm takes them. */
typedef struct {
    const QbotPartition *partition;
    guint64 groups;
    Entry *entries;
    guint count;
} RankedList;

static guint64
rank_of(const QbotJob *job)
{
    return (guint64)(G_MAXUINT32 - job->priority) << 32 | job->id;
}

static guint
hash_list(gconstpointer list)
{
    return g_int64_hash(&((const RankedList *)list)->groups) * 31 +
           ((const RankedList *)list)->partition->index;
}

static gboolean
same_list(gconstpointer a, gconstpointer b)
{
    return ((const RankedList *)a)->partition == ((const RankedList *)b)->partition &&
           ((const RankedList *)a)->groups == ((const RankedList *)b)->groups;
}

static int
compare_entries(const void *a, const void *b)
{
    return (((const Entry *)a)->rank > ((const Entry *)b)->rank) -
           (((const Entry *)a)->rank < ((const Entry *)b)->rank);
}

static gboolean
is_in_line(const QbotJobStatus *status)
{
    return status->verdict == QBOT_VERDICT_WAITING && status->key.cause == QBOT_CAUSE_QUEUE &&
           status->partition != NULL;
}

/* Jobs with neighbouring ids are mostly alike, so the last job's list is tried first. */
static RankedList *
list_of(QbotQueue *queue, GHashTable *lists, RankedList *last, const QbotJobStatus *status)
{
    RankedList wanted = {.partition = status->partition, .groups = status->groups};
    RankedList *list = last != NULL && same_list(last, &wanted) ? last : g_hash_table_lookup(lists, &wanted);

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
    RankedList *last = NULL;

    queue->ranked_lists = qbot_arena_list(queue->arena);
    find_shared_nodes(queue);
    for (guint i = 0; i < jobs->len; i++) {
        if (is_in_line(&queue->statuses[i])) {
            last = list_of(queue, lists, last, &queue->statuses[i]);
            last->count++;
        }
    }
    QBOT_EACH (RankedList, list, queue->ranked_lists) {
        list->entries = qbot_arena_new(queue->arena, Entry, list->count);
        list->count = 0;
    }
    for (guint i = 0; i < jobs->len; i++) {
        const QbotJob *job = jobs->pdata[i];

        if (!is_in_line(&queue->statuses[i]))
            continue;
        last = list_of(queue, lists, last, &queue->statuses[i]);
        last->entries[last->count++] = (Entry){
            .rank = rank_of(job), .tasks = job->throttle > 0 ? MIN(job->tasks, job->throttle) : job->tasks};
    }
    QBOT_EACH (RankedList, list, queue->ranked_lists) {
        qsort(list->entries, list->count, sizeof(Entry), compare_entries);
        for (guint i = 1; i < list->count; i++)
            list->entries[i].tasks += list->entries[i - 1].tasks;
    }
}

static guint64
count_before(const RankedList *list, guint64 rank)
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

guint64
qbot_count_ahead(const QbotQueue *queue, const QbotRuleContext *c)
{
    const guint8 *shares = queue->shares_nodes + (gsize)c->partition->index * c->snapshot->partitions->len;
    guint64 ahead = 0;

    QBOT_EACH (const RankedList, list, queue->ranked_lists) {
        /* Every job in a partition with a higher PriorityTier goes first, whatever its own priority. */
        if ((list->groups & c->groups) != 0 && shares[list->partition->index] &&
            list->partition->tier >= c->partition->tier)
            ahead += count_before(list,
                                  list->partition->tier > c->partition->tier ? G_MAXUINT64 : rank_of(c->job));
    }
    return ahead;
}
