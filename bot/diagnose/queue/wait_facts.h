/* The facts of an ordinary wait: who is ahead, what is short, why the job ranks low, and when it
 * may start. */
#pragma once

#include "bot/diagnose/queue/queue.h"

/* Adds them to the context's findings. Returns Slurm's estimate of the start if it is credible, or else 0. */
gint64 qbot_describe_wait(const QbotQueue *queue, QbotRuleContext *c);
