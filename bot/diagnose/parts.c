/* The parts of a heterogeneous job start together, and backfill plans each on nodes of its own. */
#include "bot/diagnose/memo.h"

static gboolean
shares_nodes(const QbotPartition *partition, const QbotJob *part)
{
    QBOT_EACH (const QbotPartition, other, part->partitions) {
        QBOT_EACH (const QbotNodeGroup, group, other->groups) {
            if (qbot_node_set_has(partition->nodes, group->sample))
                return TRUE;
        }
    }
    return FALSE;
}

static gint64
nodes_for(const QbotCase *c, const QbotJob *part, const QbotPartition *partition)
{
    QbotShape shape = qbot_shape_of(c->snapshot, part, partition, NULL);
    QbotAllocation allocation;

    qbot_allocate(c->snapshot, &shape, &(QbotView){0}, FALSE, &allocation);
    return c->original != NULL ? MAX(allocation.most[QBOT_TRES_NODE], qbot_most_open_nodes(c, &shape))
                               : allocation.least[QBOT_TRES_NODE];
}

/* For a verdict, only the earlier parts that have no other partition count. A fix must hold even if every
 * part that can reach these nodes, or that may be moved too, takes the very ones that this part needs. */
static gboolean
competes(const QbotCase *c, const QbotJob *part)
{
    if (part->task == c->job->task || part->partitions->len == 0)
        return FALSE;
    if (c->original != NULL)
        return shares_nodes(c->partition, part) || c->original->partitions != c->job->partitions;
    return part->task < c->job->task && part->partitions->len == 1 &&
           part->partitions->pdata[0] == c->partition;
}

static gboolean
is_among(const QbotNode *node, const QbotPartition *partition, guint64 groups)
{
    return qbot_node_set_has(partition->nodes, node) && (groups >> (node->group % 64) & 1) != 0;
}

/* How many of the case's own nodes, those in own_groups, an earlier part cannot do without. */
static gint64
nodes_lost_to(const QbotCase *c, const QbotJob *part, const QbotView *view, guint64 own_groups)
{
    const QbotPartition *partition = part->partitions->pdata[0];
    QbotShape shape = qbot_shape_of(c->snapshot, part, partition, NULL);
    QbotPlacement placement = qbot_place(&shape, view);
    gint64 needed = nodes_for(c, part, partition);

    QBOT_EACH (const QbotNodeGroup, group, partition->groups) {
        if (is_among(group->sample, partition, placement.groups) &&
            !is_among(group->sample, c->partition, own_groups))
            needed -= group->count;
    }
    return placement.fits ? MAX(needed, 0) : 0;
}

gboolean
qbot_parts_leave_nodes(const QbotCase *c, const QbotView *view)
{
    if (!c->job->is_component)
        return TRUE;

    guint64 own_groups = qbot_case_place(c, view).groups;
    gint64 lost = 0, left = -nodes_for(c, c->job, c->partition);

    QBOT_EACH (const QbotNodeGroup, group, c->partition->groups)
        left += is_among(group->sample, c->partition, own_groups) ? group->count : 0;
    for (const QbotJob *part = qbot_snapshot_family(c->snapshot, c->job->family)->first; part != NULL;
         part = part->next_of_family) {
        if (part->task < c->job->task && part->partitions->len == 1 &&
            g_strcmp0(part->extras->reservation, c->job->extras->reservation) == 0)
            lost += nodes_lost_to(c, part, view, own_groups);
    }
    return lost == 0 || lost <= left;
}

void
qbot_check_parts(QbotCase *c)
{
    if (!c->job->is_component)
        return;

    gint64 own = nodes_for(c, c->job, c->partition), needed = own;
    gint64 total =
        c->original != NULL ? qbot_place_on_open_nodes(c, 0).nodes : c->partition->nodes->nodes->len;

    for (const QbotJob *part = qbot_snapshot_family(c->snapshot, c->job->family)->first; part != NULL;
         part = part->next_of_family)
        needed += competes(c, part) ? nodes_for(c, part, part->partitions->pdata[0]) : 0;
    if (needed == own || needed <= total)
        return;

    QbotFinding *finding =
        qbot_report(c, QBOT_CAUSE_PARTITION_TOO_SMALL, QBOT_VERDICT_NEVER, c->partition->name);

    qbot_fact_text(finding, "partition", c->partition->name);
    qbot_fact_amount(finding, "asked", needed, "node");
    qbot_fact_amount(finding, "total", total, "node");
    qbot_fact_flag(finding, "parts", TRUE);
}
