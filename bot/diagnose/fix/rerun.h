/* Advice for a pipeline whose step has failed: run that step again, and point the dependency at the new run.
 */
#pragma once

#include "bot/diagnose/fix/commands.h"

/* Adds the command for job, and for those of similar that have the same dependency. The word NEW stands for
 * the id of the new run. Returns how many jobs must be run again; with 0 it adds nothing. */
guint qbot_script_repoint(QbotScript *script, const QbotJob *job, const GPtrArray *similar);
