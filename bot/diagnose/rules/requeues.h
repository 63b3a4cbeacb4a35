/* What a requeue leaves behind: a begin time that nobody asked for, and dependencies that stay failed. */
#pragma once

#include "bot/diagnose/rules/context.h"

/* For a job whose begin time lies ahead. Returns whether it has reported that the time is such a one. */
gboolean qbot_check_requeue(const QbotRuleContext *c);

/* Runs after qbot_check_dependency(), and replaces its finding where the failed job is being run again. */
void qbot_check_requeued_parents(QbotRuleContext *c);
