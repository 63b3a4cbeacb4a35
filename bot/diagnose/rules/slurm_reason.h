/* What to make of Slurm's reason when the rules have found nothing in the job's way. Slurm rewrites a reason
 * only when it tries the job, so far down a queue one can outlive its cause by days. */
#pragma once

#include "bot/diagnose/rules/context.h"

/* Reports that the job waits its turn or, if its reason is one that no rule checks, that reason. */
void qbot_report_plain_wait(const QbotRuleContext *c);

/* Adds a note if the reason of a waiting job names a limit that no finding speaks of. Either the reason is
 * old, or Slurm counts the job as larger than qbot does. */
void qbot_note_named_limit(const QbotRuleContext *c);

/* Whether there is such a note, and it leaves open that Slurm is right. */
gboolean qbot_may_be_over_named_limit(const QbotRuleContext *c);
