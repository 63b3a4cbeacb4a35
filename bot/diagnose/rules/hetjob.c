#include "bot/diagnose/rules/hetjob.h"

#include "bot/diagnose/rules/open_nodes.h"

static gboolean
shares_nodes(const QbotPartition *partition, const QbotJob *component)
{
    QBOT_EACH (const QbotPartition, other, component->partitions) {
        QBOT_EACH (const QbotNodeGroup, group, other->groups) {
            if (qbot_node_set_has(partition->nodes, group->sample))
                return TRUE;
        }
    }
    return FALSE;
}

static gint64
nodes_for(const QbotRuleContext *c, const QbotJob *component, const QbotPartition *partition)
{
    QbotJobRequest request = qbot_job_request(c->snapshot, component, partition, NULL, QBOT_OPTIMISTIC);
    QbotAllocation allocation;

    qbot_allocate(c->snapshot, &request, &(QbotNodeFilter){0}, FALSE, &allocation);
    return c->bound == QBOT_PESSIMISTIC
               ? MAX(allocation.most[QBOT_TRES_NODE], qbot_most_open_nodes(c, &request))
               : allocation.least[QBOT_TRES_NODE];
}

/* Whether another component takes nodes from this one. Optimistically, only an earlier component that has no
 * other partition does. Pessimistically, so does every component that can reach these nodes, or that the same
 * update may move here. */
static gboolean
competes(const QbotRuleContext *c, const QbotJob *component)
{
    if (component->task == c->job->task || component->partitions->len == 0)
        return FALSE;
    if (c->bound == QBOT_PESSIMISTIC)
        return shares_nodes(c->partition, component) ||
               (c->action == QBOT_ACTION_UPDATE && c->before->partitions != c->job->partitions);
    return component->task < c->job->task && component->partitions->len == 1 &&
           component->partitions->pdata[0] == c->partition;
}

static gboolean
is_among(const QbotNode *node, const QbotPartition *partition, guint64 groups)
{
    return qbot_node_set_has(partition->nodes, node) && (groups >> (node->group % 64) & 1) != 0;
}

/* How many of the nodes that this component could use, which are those in own_groups, an earlier component
 * cannot do without. */
static gint64
nodes_lost_to(const QbotRuleContext *c, const QbotJob *component, const QbotNodeFilter *filter,
              guint64 own_groups)
{
    const QbotPartition *partition = component->partitions->pdata[0];
    QbotJobRequest request = qbot_job_request(c->snapshot, component, partition, NULL, QBOT_OPTIMISTIC);
    QbotPlacement placement = qbot_place(&request, filter);
    gint64 needed = nodes_for(c, component, partition);

    QBOT_EACH (const QbotNodeGroup, group, partition->groups) {
        if (is_among(group->sample, partition, placement.groups) &&
            !is_among(group->sample, c->partition, own_groups))
            needed -= group->count;
    }
    return placement.fits ? MAX(needed, 0) : 0;
}

gboolean
qbot_hetjob_leaves_nodes(const QbotRuleContext *c, const QbotNodeFilter *filter)
{
    if (!c->job->is_component)
        return TRUE;

    guint64 own_groups = qbot_rule_place(c, filter).groups;
    gint64 lost = 0, left = -nodes_for(c, c->job, c->partition);

    QBOT_EACH (const QbotNodeGroup, group, c->partition->groups)
        left += is_among(group->sample, c->partition, own_groups) ? group->count : 0;
    for (const QbotJob *component = qbot_first_of_family(c->snapshot, c->job); component != NULL;
         component = component->next_of_family) {
        if (component->task < c->job->task && component->partitions->len == 1 &&
            g_strcmp0(component->extras->reservation, c->job->extras->reservation) == 0)
            lost += nodes_lost_to(c, component, filter, own_groups);
    }
    return lost == 0 || lost <= left;
}

void
qbot_check_hetjob(QbotRuleContext *c)
{
    if (!c->job->is_component)
        return;

    gint64 own = nodes_for(c, c->job, c->partition), needed = own;
    gint64 total =
        c->bound == QBOT_PESSIMISTIC ? qbot_place_on_open_nodes(c, 0).nodes : c->partition->nodes->nodes->len;

    for (const QbotJob *component = qbot_first_of_family(c->snapshot, c->job); component != NULL;
         component = component->next_of_family)
        needed += competes(c, component) ? nodes_for(c, component, component->partitions->pdata[0]) : 0;
    if (needed == own || needed <= total)
        return;

    QbotFinding *finding =
        qbot_report(c, QBOT_CAUSE_PARTITION_TOO_SMALL, QBOT_VERDICT_NEVER, c->partition->name);

    qbot_fact_text(finding, "partition", c->partition->name);
    qbot_fact_amount(finding, "asked", needed, "node");
    qbot_fact_amount(finding, "total", total, "node");
    qbot_fact_flag(finding, "parts", TRUE);
}
