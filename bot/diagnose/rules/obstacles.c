#include "bot/diagnose/rules/obstacles.h"

#include "bot/diagnose/placement/network.h"
#include "bot/diagnose/placement/sharing.h"
#include "bot/diagnose/rules/open_nodes.h"

enum {
    MOST_LISTED = 4
};

static QbotFinding *
note(const QbotRuleContext *c, QbotCause cause)
{
    return qbot_report(c, cause, QBOT_VERDICT_WAITING, NULL);
}

/* The nodes that are in service, as they are now. */
static QbotNodeFilter
as_it_stands(const QbotRuleContext *c)
{
    return (QbotNodeFilter){.in_service = TRUE, .in_use = QBOT_NEED_ALL, .within = c->filter.within};
}

/* The context's request waives the obstacle, so a node suits it if only the obstacle is in the way. */
static QbotFinding *
note_paused(const QbotRuleContext *c, QbotCause cause, QbotNodePause pause)
{
    QbotFinding *finding = note(c, cause);
    QbotNodeFilter filter = as_it_stands(c);
    GString *names = g_string_new(NULL);
    gint64 count = 0;

    QBOT_EACH (const QbotNode, node, c->partition->nodes->nodes) {
        if (node->claims.pause == pause && qbot_node_suits(&c->request, &filter, node) &&
            count++ < MOST_LISTED)
            g_string_append_printf(names, "%s%s", count > 1 ? ", " : "", node->name);
    }
    qbot_fact_text(finding, "nodes", qbot_arena_take(c->details, g_string_free(names, FALSE)));
    qbot_fact_count(finding, "count", count);
    qbot_fact_count(finding, "more", MAX(count - MOST_LISTED, 0));
    return finding;
}

/* It names no user and no label, because those are other people's. */
static QbotFinding *
note_claims(const QbotRuleContext *c)
{
    QbotFinding *finding = note(c, QBOT_CAUSE_NODES_NOT_SHARED);
    QbotNodeFilter filter = as_it_stands(c);
    gboolean by_user = qbot_stays_with_owner(&c->request), by_label = qbot_stays_with_label(&c->request);
    gboolean walled_off = FALSE;

    QBOT_EACH (const QbotNodeGroup, group, c->partition->free_groups) {
        const QbotNodeClaims *claims = &group->sample->claims;

        if (!qbot_node_suits(&c->request, &filter, group->sample))
            continue;
        by_user |= claims->has_owner && claims->owner != c->job->uid;
        by_label |= claims->mcs_label != NULL;
        walled_off |= claims->walled_off;
    }
    qbot_fact_flag(finding, "by_user", by_user);
    qbot_fact_flag(finding, "by_label", by_label);
    qbot_fact_flag(finding, "walled_off", walled_off);
    return finding;
}

static QbotFinding *
note_network(const QbotRuleContext *c, gboolean by_switches)
{
    QbotFinding *finding = note(c, by_switches ? QBOT_CAUSE_WAITS_FOR_SWITCH : QBOT_CAUSE_NODES_APART);
    QbotNodeFilter filter = as_it_stands(c);

    qbot_fact_count(finding, "together", qbot_most_nodes_together(&c->request, &filter, by_switches));
    qbot_fact_flag(finding, "contiguous", qbot_needs_neighbours(&c->request));
    if (by_switches) {
        qbot_fact_count(finding, "switches", c->request.extras->switches);
        qbot_fact_duration(finding, "wait", c->request.extras->switch_wait);
    }
    return finding;
}

static QbotFinding *
note_binding(const QbotRuleContext *c)
{
    QbotFinding *finding = note(c, QBOT_CAUSE_GPU_BINDING);
    QbotJobRequest request = c->request;

    request.waived &= ~QBOT_OBSTACLE_BINDING;
    request.bound = QBOT_PESSIMISTIC;
    qbot_fact_flag(finding, "too_large", !qbot_place(&request, &c->filter).fits);
    return finding;
}

static QbotFinding *
note_cpu_cap(const QbotRuleContext *c)
{
    QbotFinding *finding = note(c, QBOT_CAUSE_PARTITION_CPU_CAP);
    gboolean per_socket = c->partition->max_cpus_per_node == QBOT_UNLIMITED;

    qbot_fact_text(finding, "partition", c->partition->name);
    qbot_fact_amount(finding, "allowed",
                     per_socket ? c->partition->max_cpus_per_socket : c->partition->max_cpus_per_node, "cpu");
    qbot_fact_flag(finding, "per_socket", per_socket);
    return finding;
}

static QbotFinding *
note_with_flag(const QbotRuleContext *c, QbotCause cause, const char *flag)
{
    QbotFinding *finding = note(c, cause);

    qbot_fact_flag(finding, flag, TRUE);
    return finding;
}

static QbotFinding *
note_obstacle(const QbotRuleContext *c, QbotObstacles obstacle)
{
    switch (obstacle) {
    case QBOT_OBSTACLE_COMPLETING:
        return note_paused(c, QBOT_CAUSE_NODES_COMPLETING, QBOT_NODE_COMPLETING);
    case QBOT_OBSTACLE_RESTARTING:
        return note_paused(c, QBOT_CAUSE_NODES_RESTARTING, QBOT_NODE_RESTARTING);
    case QBOT_OBSTACLE_CLAIMED:
        return note_claims(c);
    case QBOT_OBSTACLE_SPLIT_GPUS:
        return note(c, QBOT_CAUSE_GPUS_SPLIT);
    case QBOT_OBSTACLE_SWITCHES:
    case QBOT_OBSTACLE_APART:
        return note_network(c, obstacle == QBOT_OBSTACLE_SWITCHES);
    case QBOT_OBSTACLE_BINDING:
        return note_binding(c);
    case QBOT_OBSTACLE_CPU_CAP:
        return note_cpu_cap(c);
    case QBOT_OBSTACLE_SHARED_CPUS:
        return note_with_flag(c, QBOT_CAUSE_NODES_NOT_SHARED, "oversubscribed");
    default:
        return note_with_flag(c, QBOT_CAUSE_NOT_MODELLED, qbot_what_is_not_modelled(c));
    }
}

/* Slurm shows a CPU as used whether one job has it or all that may, so only memory and GRES can be counted.
 */
static QbotFinding *
note_shared_cpus(const QbotRuleContext *c)
{
    QbotFinding *finding = note(c, QBOT_CAUSE_CPUS_SHARED);
    gboolean short_of_memory = !qbot_fits_now(c, QBOT_NEED_MEMORY);

    qbot_fact_text(finding, "partition", c->partition->name);
    qbot_fact_count(finding, "jobs_per_cpu", c->partition->jobs_per_cpu);
    qbot_fact_flag(finding, "short_of_memory", short_of_memory);
    qbot_fact_flag(finding, "short_of_gres",
                   !short_of_memory && !qbot_fits_now(c, QBOT_NEED_MEMORY | QBOT_NEED_GRES));
    return finding;
}

/* Returns: (nullable): a note on the obstacle whose waiver, with that of those before it, lets the job fit.
 */
static const QbotFinding *
find_obstacle(const QbotRuleContext *c)
{
    QbotRuleContext relaxed = *c;

    relaxed.request.waived = QBOT_OBSTACLE_ALL;
    if (!qbot_fits_now(&relaxed, QBOT_NEED_ALL)) {
        if (c->partition->nodes->unseen > 0)
            return note_with_flag(c, QBOT_CAUSE_NOT_MODELLED, "cloud");
        if (!qbot_shares_cpus(&c->request))
            return NULL;
        /* A node with busy CPUs may have the memory that those with free CPUs lack. */
        return !qbot_fits_now(&relaxed, QBOT_NEED_CPUS) ||
                       qbot_fits_now(&relaxed, QBOT_NEED_MEMORY | QBOT_NEED_GRES)
                   ? note_shared_cpus(&relaxed)
                   : NULL;
    }
    relaxed.request.waived = c->request.waived;
    for (QbotObstacles obstacle = 1; obstacle < QBOT_OBSTACLE_ALL; obstacle <<= 1) {
        relaxed.request.waived |= obstacle;
        if (qbot_fits_now(&relaxed, QBOT_NEED_ALL))
            return note_obstacle(&relaxed, obstacle);
    }
    return NULL;
}

gboolean
qbot_explain_obstacle(const QbotRuleContext *c, QbotFinding *queue)
{
    const QbotFinding *found = find_obstacle(c);

    if (found != NULL)
        qbot_fact_text(queue, "as", qbot_cause_name(found->key.cause));
    return found != NULL;
}
