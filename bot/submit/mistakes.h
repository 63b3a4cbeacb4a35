/* Mistakes in how a script or its options are written, and the same submission without them. */
#pragma once

#include "bot/submit/remark.h"
#include "bot/submit/submission.h"

/* Adds a QbotRemark to mistakes for each that it finds, and returns a copy in which all are corrected that
 * can be. complaint is what sbatch said if it could not read the submission, and else NULL. With it qbot also
 * guesses at options that it does not know, which could otherwise be a site's own. */
QbotSubmission *qbot_correct_mistakes(const QbotSubmission *submission, const char *complaint,
                                      GPtrArray *mistakes);

/* The part of that which is about the words of one line. Returns whether it changed them. */
gboolean qbot_correct_options(QbotArena *arena, QbotOptionLine *line, const char *complaint,
                              GPtrArray *mistakes);

/* Returns: (transfer full) (nullable): the value with ~ and $NAME replaced as a shell would, and Slurm's own
 * variables by the patterns that stand for them in a file's name. NULL where one of them is not set. */
char *qbot_expand_variables(const char *value);
