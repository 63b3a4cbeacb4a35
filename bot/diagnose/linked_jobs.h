/* The other jobs that an explanation rests on: those that a job waits for, since Slurm takes a while to show
 * on a job that the one before it has ended, and those stuck behind it, since a fix may name them. */
#pragma once

#include "bot/diagnose/survey.h"

/* Returns: (transfer container) (nullable): the first record of each job that is linked, at any remove, to
 * the family that begins with first, or with whole_owner to any job in that list of its owner's. It is NULL
 * if an ordinary user cannot read them all from Slurm in a few small RPCs. */
GPtrArray *qbot_linked_jobs(const QbotSurvey *survey, const QbotJob *first, gboolean whole_owner);
