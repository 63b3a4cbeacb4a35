#include "bot/diagnose/rules/shards.h"

#include "bot/diagnose/quirks/shards.h"

static gboolean
has_one_shared_gpu(const QbotNode *node, const QbotGresRequest *shards)
{
    for (guint i = 0; i < node->gres_count; i++) {
        if (qbot_gres_matches(&node->gres[i], shards) && node->gres[i].count <= node->gres[i].on_one_gpu)
            return TRUE;
    }
    return FALSE;
}

static gboolean
can_have_whole_node(const QbotRuleContext *c, const QbotGresRequest *shards)
{
    QBOT_EACH (const QbotNodeGroup, group, c->partition->groups) {
        if (has_one_shared_gpu(group->sample, shards))
            return TRUE;
    }
    return c->partition->nodes->unseen > 0;
}

void
qbot_check_shards(const QbotRuleContext *c)
{
    const QbotExtras *extras = c->request.extras;

    if (!c->request.whole_nodes || c->request.settings->spreads_shards ||
        !qbot_has_quirk(c->request.settings, QBOT_QUIRK_WHOLE_NODE_NEEDS_ALL_SHARDS))
        return;
    for (guint i = 0; i < extras->gres_count; i++) {
        if (!g_str_equal(extras->gres[i].name, "shard") || can_have_whole_node(c, &extras->gres[i]))
            continue;

        QbotFinding *finding = qbot_report(c, QBOT_CAUSE_SHARDS_ON_WHOLE_NODES, QBOT_VERDICT_NEVER, NULL);

        qbot_fact_text(finding, "partition", c->partition->whole_nodes ? c->partition->name : NULL);
        return;
    }
}
