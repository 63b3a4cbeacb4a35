/* A job can flip between verdicts for days, for example when a node keeps being drained and resumed. If each
 * flip restarted its clock, the owner would never be told. So waiting and blocked share a clock, and a clock
 * that the job has left keeps running for a while in case the job comes back to it. */
#include "bot/alert/job_clocks.h"

#include "bot/diagnose/finding/cause.h"

#include <string.h>

/* A job that has stayed with one clock for this long has really left the other. */
#define SETTLED_AFTER QBOT_HOUR

gboolean
qbot_job_was_requeued(const QbotJob *job)
{
    return job->restarts > 0 && !job->is_cron;
}

/* Returns: (nullable): NULL if no clock runs in this status. */
static gint64 *
running_clock(QbotJobHistory *history)
{
    if (history->status == QBOT_VERDICT_SCHEDULED || history->status == QBOT_STATUS_MAINTENANCE)
        return NULL;
    return history->status == QBOT_VERDICT_NEVER ? &history->never_clock : &history->waiting_clock;
}

static void
stop_other_clocks(QbotJobHistory *history)
{
    const gint64 *running = running_clock(history);

    if (running != &history->waiting_clock)
        history->waiting_clock = QBOT_CLOCK_STOPPED;
    if (running != &history->never_clock)
        history->never_clock = QBOT_CLOCK_STOPPED;
    history->switched_at = 0;
}

static void
change_status(QbotJobHistory *history, const QbotJob *job, gint64 status, gint64 now)
{
    if (history->switched_at != 0 && ABS(now - history->switched_at) >= SETTLED_AFTER)
        stop_other_clocks(history);

    const gint64 *before = running_clock(history);

    history->status = status;

    gint64 *clock = running_clock(history);

    if (clock == before)
        return;
    history->switched_at = now;
    /* An owner who holds a job again has chosen to, and gets the whole of held_after again. */
    if (clock != NULL &&
        (*clock == QBOT_CLOCK_STOPPED || (strcmp(job->reason, "JobHeldUser") == 0 && job->restarts == 0)))
        *clock = now;
}

QbotJobHistory
qbot_job_history_update(const QbotJobHistory *last, const QbotJob *job, gint64 status, gint64 now)
{
    QbotJobHistory history = last != NULL ? *last : (QbotJobHistory){.status = status};

    if (last != NULL)
        change_status(&history, job, status, now);
    else
        stop_other_clocks(&history);
    if (history.queued_at == 0 || !qbot_job_was_requeued(job))
        history.queued_at = job->waiting_since;

    gint64 *clock = running_clock(&history);

    /* A time in the future means that a clock was set back or the controller's is ahead. The wait is then
     * counted from the first poll that saw this. */
    if (clock != NULL && (*clock > now || (*clock == 0 && history.queued_at > now)))
        *clock = now;
    if (history.queued_at > now)
        history.queued_at = 0;
    else if (clock != NULL && *clock <= history.queued_at)
        *clock = 0;
    return history;
}

gint64
qbot_job_history_clock(const QbotJobHistory *history)
{
    return MAX(history->queued_at,
               history->status == QBOT_VERDICT_NEVER ? history->never_clock : history->waiting_clock);
}
