#include "bot/diagnose/rules/size_facts.h"

/* Returns: (nullable): a node with threads or whole sockets that the job may get, or any such if none suits
 * it. */
static const QbotNode *
likely_node(const QbotRuleContext *c)
{
    QBOT_EACH (const QbotNodeGroup, group, c->partition->groups) {
        const QbotNode *node = group->sample;
        gboolean suits = c->groups == 0 || c->groups & (G_GUINT64_CONSTANT(1) << (node->group % 64));

        if (suits && (qbot_cpu_unit(&c->request, node) > 1 || node->threads_per_core > 1))
            return node;
    }
    return NULL;
}

void
qbot_describe_threads(const QbotRuleContext *c, QbotFinding *finding)
{
    const QbotNode *node = likely_node(c);

    if (node == NULL)
        return;

    gint64 unit = qbot_cpu_unit(&c->request, node);
    gboolean leaves_threads = qbot_threads_used(&c->request, node) < node->threads_per_core;

    if (!leaves_threads && c->request.cpus_per_node % unit == 0 && c->request.cpus % unit == 0)
        return;
    if (c->request.settings->unit == QBOT_UNIT_SOCKET)
        qbot_fact_amount(finding, "socket_cpus", unit, "cpu");
    if (node->threads_per_core > 1 && (leaves_threads || c->request.settings->unit == QBOT_UNIT_CORE)) {
        qbot_fact_count(finding, "threads", node->threads_per_core);
        qbot_fact_flag(finding, "one_thread", leaves_threads);
    }
}

gboolean
qbot_describe_per_gpu(const QbotRuleContext *c, QbotFinding *finding, gboolean cpus, gboolean memory)
{
    for (guint i = 0; i < c->request.extras->gres_count; i++) {
        const QbotGresRequest *gres = &c->request.extras->gres[i];
        gint64 cpus_each = cpus && gres->tasks_each == 0 ? qbot_cpus_per_gres(&c->request, gres) : 0;
        gint64 memory_each = memory ? qbot_memory_per_gres(&c->request, gres) : 0;

        if (!g_str_equal(gres->name, "gpu"))
            continue;
        if (gres->tasks_each > 0) {
            qbot_fact_count(finding, "tasks_per_gpu", gres->tasks_each);
            qbot_fact_count(finding, "tasks", c->request.tasks);
        }
        if (cpus_each > 0)
            qbot_fact_amount(finding, gres->cpus_each > 0 ? "cpus_per_gpu" : "default_cpus_per_gpu",
                             cpus_each, "cpu");
        if (memory_each > 0)
            qbot_fact_amount(finding, gres->memory_each > 0 ? "memory_per_gpu" : "default_memory_per_gpu",
                             memory_each, "mem");
        return cpus_each > 0;
    }
    return FALSE;
}
