#include "bot/diagnose/rules/preemption.h"

static void
note_preemption(const QbotRuleContext *c, const QbotPreemption *preemption, const char *kind,
                const char *name)
{
    static const char *const outcomes[] = {[QBOT_PREEMPT_SUSPEND] = "suspended",
                                           [QBOT_PREEMPT_REQUEUE] = "requeued",
                                           [QBOT_PREEMPT_CANCEL] = "cancelled"};

    if (preemption->by == NULL && preemption->of == NULL)
        return;

    QbotFinding *finding = qbot_report(c, QBOT_CAUSE_PREEMPTION, QBOT_VERDICT_WAITING, NULL);

    qbot_fact_text(finding, kind, name);
    qbot_fact_text(finding, "preempted_by", preemption->by);
    qbot_fact_text(finding, "preempts", preemption->of);
    if (preemption->mode != QBOT_PREEMPT_NEVER)
        qbot_fact_flag(finding, outcomes[preemption->mode], TRUE);
}

void
qbot_explain_preemption(const QbotRuleContext *c, gboolean others_ahead)
{
    const QbotPartition *partition = c->partition;

    if (others_ahead && partition->higher_tiers != NULL) {
        QbotFinding *finding = qbot_report(c, QBOT_CAUSE_PRIORITY_TIER, QBOT_VERDICT_WAITING, NULL);

        qbot_fact_text(finding, "partition", partition->name);
        qbot_fact_text(finding, "higher", partition->higher_tiers);
    }
    note_preemption(c, &partition->preemption, "partition", partition->name);
    if (c->qos != NULL)
        note_preemption(c, &c->qos->preemption, "qos", c->qos->name);
}
