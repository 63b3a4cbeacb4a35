/* Who is ahead of whom. Jobs that want the same nodes of one partition share a lane, in order of rank. */
#include "bot/diagnose/diagnoser.h"

#include <stdlib.h>

typedef struct {
    guint64 rank;  /* lower is further ahead */
    guint64 tasks; /* once sorted: up to and including this one */
} Place;

typedef struct {
    const QbotPartition *partition;
    guint64 groups;
    Place *places;
    guint count;
} Lane;

static guint64
rank_of(const QbotJob *job)
{
    return (guint64)(G_MAXUINT32 - job->priority) << 32 | job->id;
}

static guint
hash_lane(gconstpointer lane)
{
    return g_int64_hash(&((const Lane *)lane)->groups) * 31 + ((const Lane *)lane)->partition->index;
}

static gboolean
same_lane(gconstpointer a, gconstpointer b)
{
    return ((const Lane *)a)->partition == ((const Lane *)b)->partition &&
           ((const Lane *)a)->groups == ((const Lane *)b)->groups;
}

static int
compare_places(const void *a, const void *b)
{
    return (((const Place *)a)->rank > ((const Place *)b)->rank) -
           (((const Place *)a)->rank < ((const Place *)b)->rank);
}

static gboolean
is_in_line(const QbotStanding *standing)
{
    return standing->verdict == QBOT_VERDICT_WAITING && standing->key.cause == QBOT_CAUSE_QUEUE &&
           standing->partition != NULL;
}

/* Neighbours in the queue are mostly alike, so the last lane is tried first. */
static Lane *
lane_of(QbotDiagnoser *diagnoser, GHashTable *lanes, Lane *last, const QbotStanding *standing)
{
    Lane wanted = {.partition = standing->partition, .groups = standing->groups};
    Lane *lane = last != NULL && same_lane(last, &wanted) ? last : g_hash_table_lookup(lanes, &wanted);

    if (lane == NULL) {
        lane = qbot_arena_copy(diagnoser->arena, &wanted, sizeof wanted);
        g_hash_table_add(lanes, lane);
        g_ptr_array_add(diagnoser->lanes, lane);
    }
    return lane;
}

static void
find_shared_nodes(QbotDiagnoser *diagnoser)
{
    const GPtrArray *partitions = diagnoser->snapshot->partitions;

    diagnoser->shares_nodes = qbot_arena_alloc(diagnoser->arena, (gsize)partitions->len * partitions->len);
    QBOT_EACH (const QbotPartition, one, partitions) {
        QBOT_EACH (const QbotPartition, other, partitions) {
            QBOT_EACH (const QbotNodeGroup, group, one->groups)
                diagnoser->shares_nodes[one->index * partitions->len + other->index] |=
                    qbot_node_set_has(other->nodes, group->sample);
        }
    }
}

void
qbot_queue_build(QbotDiagnoser *diagnoser)
{
    g_autoptr(GHashTable) lanes = g_hash_table_new(hash_lane, same_lane);
    const GPtrArray *jobs = diagnoser->snapshot->jobs;
    Lane *last = NULL;

    diagnoser->lanes = qbot_arena_list(diagnoser->arena);
    find_shared_nodes(diagnoser);
    for (guint i = 0; i < jobs->len; i++) {
        if (is_in_line(&diagnoser->standings[i])) {
            last = lane_of(diagnoser, lanes, last, &diagnoser->standings[i]);
            last->count++;
        }
    }
    QBOT_EACH (Lane, lane, diagnoser->lanes) {
        lane->places = qbot_arena_new(diagnoser->arena, Place, lane->count);
        lane->count = 0;
    }
    for (guint i = 0; i < jobs->len; i++) {
        const QbotJob *job = jobs->pdata[i];

        if (!is_in_line(&diagnoser->standings[i]))
            continue;
        last = lane_of(diagnoser, lanes, last, &diagnoser->standings[i]);
        last->places[last->count++] = (Place){
            .rank = rank_of(job), .tasks = job->throttle > 0 ? MIN(job->tasks, job->throttle) : job->tasks};
    }
    QBOT_EACH (Lane, lane, diagnoser->lanes) {
        qsort(lane->places, lane->count, sizeof(Place), compare_places);
        for (guint i = 1; i < lane->count; i++)
            lane->places[i].tasks += lane->places[i - 1].tasks;
    }
}

static guint64
count_before(const Lane *lane, guint64 rank)
{
    guint low = 0, high = lane->count;

    while (low < high) {
        guint middle = low + (high - low) / 2;

        if (lane->places[middle].rank < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? lane->places[low - 1].tasks : 0;
}

guint64
qbot_queue_ahead(const QbotDiagnoser *diagnoser, const QbotCase *c)
{
    const guint8 *shares =
        diagnoser->shares_nodes + (gsize)c->partition->index * c->snapshot->partitions->len;
    guint64 ahead = 0;

    QBOT_EACH (const Lane, lane, diagnoser->lanes) {
        /* A partition's tier outranks any job's priority. */
        if ((lane->groups & c->groups) != 0 && shares[lane->partition->index] &&
            lane->partition->tier >= c->partition->tier)
            ahead += count_before(lane,
                                  lane->partition->tier > c->partition->tier ? G_MAXUINT64 : rank_of(c->job));
    }
    return ahead;
}
