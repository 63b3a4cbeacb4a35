/* Tells people of the start and the end of jobs that they watch, and of failures if they have asked for that.
 */
#pragma once

#include "bot/alert/plan.h"
#include "bot/cluster/slurmdbd.h"

/* qbot_slurmdbd_read_jobs(), or a stand-in for it. It is called outside transactions, at most twice a poll.
 */
typedef gboolean QbotReadJobs(const QbotSnapshot *snapshot, const QbotAccountingQuery *query,
                              QbotJobRecords *records, GError **error);

/* poll_began is the time before Slurm was asked: a job that was watched later may be missing from the
 * snapshot only because it is new. */
gboolean qbot_alert_watches(QbotStore *store, const QbotPoll *poll, gint64 poll_began,
                            QbotReadJobs *read_jobs, GError **error);
