/* Takes from the daemon's last poll what a command would otherwise load from the controller. Each entry that
 * rests on the poll gets "as_of". */
#pragma once

#include "bot/cli/job_query.h"

/* Returns: (transfer full) (nullable): the entries for the job that word names, or for all of the owner's if
 * it is NULL. jobs is what Slurm has just shown of them. There are none if the poll no longer holds. */
json_t *qbot_daemon_poll_explain(QbotJobQuery *query, const char *word, guint32 owner,
                                 const QbotJobList *jobs, QbotExplainFlags flags);

/* The same where PrivateData hides from query->survey what the daemon can see. job, which word names, is NULL
 * for all of the caller's jobs. */
json_t *qbot_daemon_poll_explain_hidden(QbotJobQuery *query, const char *word, const QbotJob *job,
                                        QbotExplainFlags flags);

/* Lets query->survey count who is ahead of these jobs. FALSE means that the queue must be loaded instead. */
gboolean qbot_daemon_poll_rank(QbotJobQuery *query, const GPtrArray *jobs);

/* For an entry of query->survey. */
void qbot_daemon_poll_mark(const QbotJobQuery *query, json_t *entry);
