#include "bot/diagnose/placement/sharing.h"

#include "bot/diagnose/quirks/node_selection.h"

gboolean
qbot_stays_with_owner(const QbotJobRequest *request)
{
    return request->extras->only_with_owner || request->partition->one_user_per_node;
}

gboolean
qbot_stays_with_label(const QbotJobRequest *request)
{
    QbotMcsSelect select = request->settings->mcs_select;

    return request->extras->mcs_label != NULL &&
           (select == QBOT_MCS_ALWAYS || (select == QBOT_MCS_ON_DEMAND && request->extras->only_with_label));
}

/* A busy node with no owner may run only this owner's jobs, but Slurm does not show that. */
static gboolean
is_claimed(const QbotJobRequest *request, const QbotNode *node)
{
    const QbotNodeClaims *claims = &node->claims;
    gboolean busy = node->cpus_used > 0;

    /* The claims of a job that has ended lapse once its node has cleaned up. */
    if (claims->pause == QBOT_NODE_COMPLETING && !busy)
        return FALSE;
    if (claims->walled_off ||
        (claims->has_owner ? claims->owner != request->uid : busy && qbot_stays_with_owner(request)))
        return TRUE;
    if (!qbot_stays_with_label(request))
        return claims->mcs_label != NULL;
    return claims->mcs_label != NULL ? claims->mcs_label != request->extras->mcs_label : busy;
}

/* A job that shares no CPU stays off a node that runs any job of another partition with OverSubscribe. One
 * that asks to share them stays off a node that runs any job that did not. */
static gboolean
may_differ_in_sharing(const QbotJobRequest *request, const QbotNode *node)
{
    return node->cpus_used > 0 && !request->partition->forces_sharing &&
           (qbot_shares_cpus(request) || node->sharing_partitions > (request->partition->jobs_per_cpu > 1));
}

gboolean
qbot_is_kept_from(const QbotJobRequest *request, const QbotNode *node)
{
    return (node->claims.pause == QBOT_NODE_COMPLETING && qbot_heeds(request, QBOT_OBSTACLE_COMPLETING)) ||
           (node->claims.pause == QBOT_NODE_RESTARTING && qbot_heeds(request, QBOT_OBSTACLE_RESTARTING)) ||
           (is_claimed(request, node) && qbot_heeds(request, QBOT_OBSTACLE_CLAIMED)) ||
           (may_differ_in_sharing(request, node) && qbot_heeds(request, QBOT_OBSTACLE_SHARED_CPUS));
}

/* How many sockets the node's GRES of this kind are bound to, or 0 if any of them is not bound. */
static gint64
count_sockets(const QbotNode *node, const QbotGresRequest *gres)
{
    guint64 sockets = 0;

    for (guint i = 0; i < node->gres_count; i++) {
        if (!qbot_gres_matches(&node->gres[i], gres))
            continue;
        if (node->gres[i].sockets == 0)
            return 0;
        sockets |= node->gres[i].sockets;
    }
    return __builtin_popcountll(sockets);
}

/* How many sockets Slurm goes through before it has the devices. It goes through all of them if the node has
 * too few, or if the job takes the whole node and names no number for each node. */
static gint64
count_sockets_passed(const QbotJobRequest *request, const QbotNode *node, const QbotGresRequest *gres,
                     gint64 devices)
{
    guint64 sockets = 0;
    gint64 present = 0;

    for (guint i = 0; i < node->gres_count; i++) {
        if (qbot_gres_matches(&node->gres[i], gres)) {
            sockets |= node->gres[i].sockets;
            present += node->gres[i].count;
        }
    }
    if (devices == 0 || devices > present || (request->whole_nodes && gres->per_node == 0))
        return node->sockets;
    return g_bit_storage(sockets);
}

/* Slurm shows the sockets of all of a node's GPUs together, and not which cores are in use. At worst each GPU
 * is bound to one socket, and the used CPUs all lie beside the free GPUs. */
gint64
qbot_cpus_beside_gres(const QbotJobRequest *request, const QbotNode *node, gboolean only_free)
{
    gint64 cpus = QBOT_UNLIMITED, on_socket = qbot_divide_up(node->cpus, node->sockets);
    gint64 used = only_free ? node->cpus_used : 0;

    for (guint i = 0; node->sockets > 1 && i < request->extras->gres_count; i++) {
        const QbotGresRequest *gres = &request->extras->gres[i];
        gint64 sockets = count_sockets(node, gres);
        gint64 devices = gres->per_node > 0
                             ? gres->per_node
                             : MAX(gres->per_job, qbot_multiply(gres->per_task, request->tasks));

        if (sockets == 0)
            continue;
        if (devices > 0 && (only_free || request->bound == QBOT_PESSIMISTIC))
            sockets = MIN(sockets, devices);
        else if (!only_free && request->bound == QBOT_OPTIMISTIC &&
                 qbot_has_quirk(request->settings, QBOT_QUIRK_BINDING_KEEPS_SOCKETS_PASSED))
            sockets = count_sockets_passed(request, node, gres, devices);
        cpus = MIN(cpus, used >= on_socket ? 0 : sockets * on_socket - used);
    }
    return cpus;
}
