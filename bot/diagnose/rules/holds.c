#include "bot/diagnose/rules/holds.h"

#include "bot/diagnose/finding/adjustment.h"

#include <string.h>

static gboolean
does_not_fit(const QbotRuleContext *c)
{
    for (guint i = 0; i < c->findings->count; i++) {
        if (qbot_cause_has_reason(c->findings->items[i].key.cause, "BadConstraints"))
            return TRUE;
    }
    return FALSE;
}

static QbotFinding *
report_hold(const QbotRuleContext *c, QbotCause cause, guint adjustments)
{
    QbotFinding *finding = qbot_report(c, cause, QBOT_VERDICT_NEVER, NULL);

    finding->adjustments = adjustments;
    return finding;
}

/* Slurm also shows JobHeldUser for a job that it has requeued and held itself, as after a failed launch. */
static void
report_user_hold(const QbotRuleContext *c)
{
    const QbotJob *job = c->job;

    if (job->restarts == 0 && (job->reason_text == NULL || strstr(job->reason_text, "requeued") == NULL)) {
        report_hold(c, QBOT_CAUSE_HELD_BY_OWNER, QBOT_BY(RELEASE));
        return;
    }

    QbotFinding *finding = report_hold(c, QBOT_CAUSE_HELD_AFTER_REQUEUE, QBOT_BY(RELEASE));

    qbot_fact_text(finding, "note", job->reason_text);
    qbot_fact_flag(finding, "launch_failed",
                   job->reason_text != NULL && strstr(job->reason_text, "failed") != NULL);
    qbot_fact_count(finding, "exit_code", job->exit_code);
}

void
qbot_check_holds(QbotRuleContext *c)
{
    const QbotJob *job = c->job;

    if (job->priority != 0)
        return;
    if (strcmp(job->reason, "JobHeldUser") == 0) {
        report_user_hold(c);
    } else if (strcmp(job->reason, "ReservationDeleted") == 0) {
        report_hold(c, QBOT_CAUSE_HELD_RESERVATION_DELETED, QBOT_BY(RELEASE));
    } else if (strcmp(job->reason, "BadConstraints") == 0) {
        /* Slurm holds a job that fits no node. Any update lifts that hold, so it is worth telling only if the
         * job would now fit. */
        if (!does_not_fit(c))
            report_hold(c, QBOT_CAUSE_HELD_BAD_CONSTRAINTS, QBOT_BY(RELEASE));
    } else if (strcmp(job->reason, "JobHoldMaxRequeue") == 0) {
        qbot_fact_count(report_hold(c, QBOT_CAUSE_HELD_REQUEUE_LIMIT, 0), "tries", job->restarts);
    } else if (strcmp(job->reason, "ReservationInvalid") != 0) {
        gboolean after_failure = qbot_findings_find(c->findings, QBOT_CAUSE_DEPENDENCY_FAILED) != NULL;

        qbot_fact_flag(report_hold(c, QBOT_CAUSE_HELD_BY_STAFF, 0), "after_failure", after_failure);
    }
}
