/* What Slurm accepts, and the writer did not mean. A warning that is often wrong is worse than none. */
#pragma once

#include "bot/submit/remark.h"
#include "bot/submit/test_only.h"

/* Each adds to warnings, which holds QbotRemark. */

/* Lines that sbatch does not read, or reads otherwise than a shell would. It needs no cluster. */
void qbot_warn_of_lines(const QbotSubmission *submission, GPtrArray *warnings);

/* Files and folders that the job needs as it starts. slurm_version is the controller's. Returns: (nullable):
 * a list of the folders that must be made first. */
GPtrArray *qbot_warn_of_files(const QbotSubmission *submission, const QbotTestOnly *test,
                              const char *slurm_version, GPtrArray *warnings);
