#include "bot/diagnose/rules/limits/no_time_limit.h"

#include "bot/diagnose/quirks/limit_checks.h"
#include "bot/diagnose/quirks/missing_time_limit.h"
#include "bot/diagnose/rules/open_nodes.h"

/* A shared limit that Slurm names may merely have been full. But if nodes are free as well, Slurm has tested
 * the job and refused it. */
static gboolean
is_refused_on_free_nodes(const QbotRuleContext *c)
{
    return qbot_slurm_says(c, "*Minutes*") && qbot_fits_now(c, QBOT_NEED_ALL);
}

gboolean
qbot_may_have_lost_its_time(const QbotRuleContext *c)
{
    return qbot_has_quirk(&c->snapshot->settings, QBOT_QUIRK_UNLIMITED_TIME_IS_LOST) &&
           c->job->time_limit == QBOT_UNLIMITED && c->partition->max_time == QBOT_UNLIMITED &&
           c->partition->has_default_time && c->action == QBOT_ACTION_QUEUED && c->job->priority != 0 &&
           !is_refused_on_free_nodes(c);
}

gboolean
qbot_limit_counts_minutes(const QbotSnapshot *snapshot, const QbotLimit *limit)
{
    switch (limit->kind) {
    case QBOT_LIMIT_GROUP_MINUTES:
        return snapshot->settings.safe_budgets;
    case QBOT_LIMIT_MINUTES_PER_JOB:
    case QBOT_LIMIT_USER_RUN_MINUTES:
    case QBOT_LIMIT_ACCOUNT_RUN_MINUTES:
    case QBOT_LIMIT_GROUP_RUN_MINUTES:
        return TRUE;
    default:
        return FALSE;
    }
}

void
qbot_check_no_time_limit(const QbotLimitCheck *l)
{
    const QbotRuleContext *c = l->c;
    const QbotFinding *worst = qbot_findings_worst(c->findings);

    gboolean asked = qbot_may_have_lost_its_time(c);

    /* The pessimistic bound has nothing to find here, because a fix sets the job's time limit. */
    if (c->bound == QBOT_PESSIMISTIC ||
        !qbot_has_quirk(&c->snapshot->settings, QBOT_QUIRK_NO_TIME_LIMIT_IS_ENDLESS) ||
        (!asked && (c->partition->has_default_time || !qbot_may_have_no_time(c->job))) ||
        (worst != NULL && worst->verdict == QBOT_VERDICT_NEVER))
        return;

    /* If Slurm refuses the job although the time that it shows would fit, the job must have no time limit. */
    gboolean refused =
        c->job->is_planned || (!asked && (worst == NULL || worst->verdict == QBOT_VERDICT_SCHEDULED) &&
                               (qbot_slurm_says(c, "*MinutesPerJob*") || is_refused_on_free_nodes(c)));

    if (!refused && c->details == NULL)
        return;

    QbotFinding *finding = refused
                               ? qbot_limit_report(l, QBOT_CAUSE_NO_TIME_LIMIT, QBOT_VERDICT_NEVER)
                               : qbot_limit_report(l, QBOT_CAUSE_MAYBE_NO_TIME_LIMIT, QBOT_VERDICT_SCHEDULED);

    qbot_fact_text(finding, "own_partition", c->partition->name);
    qbot_fact_flag(finding, "asked_for_none", asked);
}
