#include "bot/diagnose/rules/limits/budgets.h"

#include <math.h>

typedef struct {
    /* claimed is what running jobs will still spend if they use all their time. left is the limit
     * less spent. */
    gint64 needed, spent, claimed, left;
} Budget;

/* When the usage that counts as spent will have fallen to target, by decay or by a reset. 0 means never. */
static gint64
refill_time(const QbotLimitCheck *l, gint64 spent, gint64 target)
{
    const QbotSnapshot *snapshot = l->c->snapshot;
    gint64 reset = snapshot->settings.next_reset;

    if (snapshot->settings.half_life == 0 || (l->qos != NULL && l->qos->never_decays))
        return reset;

    double halvings = log2((double)(spent + 1) / (double)(target + 1));
    gint64 decayed = snapshot->now + (gint64)(halvings * (double)snapshot->settings.half_life);

    return reset > 0 ? MIN(reset, decayed) : decayed;
}

/* Keeps back a fiftieth, because others go on spending while the message waits to be read. */
static gint64
with_margin(gint64 left)
{
    return left - qbot_divide_up(left, 50);
}

/* A fix that shrinks a job to fit the budget must not take all that is left. */
static gboolean
needs_margin(const QbotRuleContext *c)
{
    if (c->bound == QBOT_OPTIMISTIC || !c->snapshot->settings.safe_budgets)
        return FALSE;
    return c->action != QBOT_ACTION_UPDATE || c->job->size.cpus != c->before->size.cpus ||
           c->job->size.memory.size != c->before->size.memory.size ||
           c->job->extras->gres != c->before->extras->gres;
}

static QbotFinding *
report(const QbotLimitCheck *l, const Budget *budget, QbotCause cause, QbotVerdict verdict)
{
    QbotFinding *finding = qbot_limit_report(l, cause, verdict);

    qbot_limit_fact(l, finding, "needed",
                    l->c->job->time_limit == QBOT_UNLIMITED ? QBOT_UNLIMITED
                                                            : qbot_multiply(l->amount, l->minutes));
    qbot_limit_fact(l, finding, "left", budget->left);
    qbot_limit_fact(l, finding, "claimed", budget->claimed);
    qbot_fact_flag(finding, "any_claimed", budget->claimed > 0);
    qbot_fact_flag(finding, "empty", budget->left == 0);
    if (!l->c->snapshot->settings.safe_budgets || budget->left == 0)
        finding->adjustments = 0;
    else
        qbot_limit_offer_time(l, finding,
                              with_margin(budget->left) - budget->claimed -
                                  (l->limit.tres == QBOT_TRES_NONE ? 0 : l->others_minutes));
    return finding;
}

void
qbot_check_budget(const QbotLimitCheck *l)
{
    const QbotRuleContext *c = l->c;
    gboolean wall = l->limit.kind == QBOT_LIMIT_GROUP_WALL;
    gboolean free_of_charge = !wall && c->qos != NULL && c->qos->usage_factor == 0;

    Budget budget = {
        /* Without AccountingStorageEnforce=safe, any job may start while anything is left. */
        .needed = c->snapshot->settings.safe_budgets
                      ? qbot_add(qbot_multiply(l->amount, l->minutes), wall ? 0 : l->others_minutes)
                      : 1,
        .spent = wall ? l->usage->wall_spent : qbot_limit_used(l, l->usage->spent_minutes),
        .claimed =
            wall || !c->snapshot->settings.safe_budgets ? 0 : qbot_limit_used(l, l->usage->run_minutes),
    };

    if (l->amount == 0 || (l->minutes == 0 && !wall))
        return;
    if (free_of_charge)
        budget.spent = budget.claimed = 0;
    budget.left = MAX(l->limit.value - budget.spent, 0);

    if (budget.needed > l->limit.value) {
        report(l, &budget, QBOT_CAUSE_BUDGET_TOO_SMALL, QBOT_VERDICT_NEVER);
    } else if (budget.needed > (needs_margin(c) ? with_margin(budget.left) : budget.left)) {
        gint64 refills = refill_time(l, budget.spent, l->limit.value - budget.needed);
        QbotFinding *finding = report(l, &budget, QBOT_CAUSE_BUDGET_SPENT,
                                      refills > 0 ? QBOT_VERDICT_BLOCKED : QBOT_VERDICT_NEVER);

        finding->until = refills;
        if (refills > 0)
            qbot_fact_time(finding, refills == c->snapshot->settings.next_reset ? "resets" : "decays",
                           refills);
    } else if (budget.needed > budget.left - budget.claimed) {
        report(l, &budget, QBOT_CAUSE_BUDGET_CLAIMED, QBOT_VERDICT_WAITING);
    }
}
