/* A job that was put back in the queue. Slurm gives it a begin time that its owner never asked for. */
#pragma once

#include "bot/diagnose/rules/context.h"

/* For a job whose begin time lies ahead. Returns whether it has reported that the time is such a one. */
gboolean qbot_check_requeue(const QbotRuleContext *c);
