/* Which jobs a person's mutes cover. */
#pragma once

#include "bot/diagnose/survey.h"
#include "bot/store/people.h"

/* Returns whether the mute was made for the whole of this problem. */
gboolean qbot_mute_is_for_problem(const QbotMute *mute, const QbotProblem *problem);

/* Returns: (nullable): the person's latest mute of this whole problem. */
const QbotMute *qbot_mute_of_problem(const QbotPerson *person, const QbotProblem *problem, gint64 now);

/* Returns: (nullable): a mute that silences the job. of_problem is what qbot_mute_of_problem() gave for its
 * problem, and told_with is the job that the last message about it named, or 0. */
const QbotMute *qbot_mute_of_job(const QbotPerson *person, const QbotJob *job, const QbotMute *of_problem,
                                 guint32 told_with, gint64 now);
