/* The difference between a planned job and its changed copy, as options of sbatch. */
#pragma once

#include "bot/submit/plan.h"

/* options are those that gave job. changes gains a QbotOptionChange for each that must be different. */
void qbot_options_between(QbotArena *arena, const QbotOptions *options, const QbotJob *job,
                          const QbotJob *changed, GPtrArray *changes);
