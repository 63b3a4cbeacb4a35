/* Why a job takes more of a node than its owner typed: whole cores, and what comes with each GPU. */
#pragma once

#include "bot/diagnose/rules/context.h"

/* Adds the facts of terms/threads if the job's CPUs are rounded up to whole cores or sockets. */
void qbot_describe_threads(const QbotRuleContext *c, QbotFinding *finding);

/* Adds the facts of terms/per-gpu. Returns whether CPUs come with each GPU. */
gboolean qbot_describe_per_gpu(const QbotRuleContext *c, QbotFinding *finding, gboolean cpus,
                               gboolean memory);
