/* Counts who is ahead of a job, among the jobs that wait only for their turn. */
#pragma once

#include "bot/diagnose/queue/queue.h"

/* Call this once the verdicts are final. */
void qbot_ranking_build(QbotQueue *queue);

/* How many jobs and array tasks outrank the context's job and could use the same nodes. */
guint64 qbot_count_ahead(const QbotQueue *queue, const QbotRuleContext *c);
