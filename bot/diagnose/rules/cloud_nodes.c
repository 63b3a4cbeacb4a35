#include "bot/diagnose/rules/cloud_nodes.h"

#include "bot/diagnose/finding/adjustment.h"

#include <string.h>

/* The text about DOWN nodes also appears when a busier partition keeps the nodes for its own jobs, but then
 * some of them are in use. */
static gboolean
slurm_finds_nodes_down(const QbotRuleContext *c)
{
    const char *text = c->job->reason_text;

    return text != NULL && qbot_slurm_says(c, "ReqNodeNotAvail,Resources") &&
           (strstr(text, "UnavailableNodes") != NULL ||
            (strstr(text, "DOWN") != NULL && c->partition->load.allocated == 0));
}

void
qbot_check_cloud_nodes(const QbotRuleContext *c)
{
    const QbotNodeSet *named = c->job->extras->named;

    if (c->partition->nodes->unseen == 0 || !slurm_finds_nodes_down(c))
        return;
    if ((named == NULL || named->unseen == 0) &&
        qbot_rule_place(c, &(QbotNodeFilter){.in_service = TRUE, .within = c->filter.within}).fits)
        return;

    QbotFinding *finding =
        qbot_report(c, QBOT_CAUSE_CLOUD_NODES_DOWN, QBOT_VERDICT_BLOCKED, c->partition->name);

    finding->adjustments = QBOT_BY(NAMED_NODES);
    qbot_fact_text(finding, "partition", c->partition->name);
    qbot_fact_count(finding, "restarts", c->job->restarts);
}
