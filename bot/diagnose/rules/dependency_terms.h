/* What each term of a dependency, such as "afterok:4701", refers to, and whether it can still be met. */
#pragma once

#include "bot/cluster/snapshot.h"

typedef struct {
    const QbotJob *record;    /* nullable: the one record that the term waits for */
    const QbotFamily *family; /* nullable: or else every record of this array */
} QbotTarget;

QbotTarget qbot_term_target(const QbotSnapshot *snapshot, const QbotJob *job, const QbotTerm *term);

/* Whether the term can never be met, because of how its job ended. Slurm marks such terms, but not while the
 * job that has them is held, so this looks for itself. */
gboolean qbot_term_has_failed(const QbotSnapshot *snapshot, const QbotJob *job, const QbotTerm *term);

/* The job that the term names, as in "4701" or "4701_3". */
const char *qbot_term_label(QbotArena *arena, const QbotTerm *term);

/* Whether Slurm has marked the term as failed, but its job has been requeued since and may yet meet it. */
gboolean qbot_term_has_new_chance(const QbotSnapshot *snapshot, const QbotJob *job, const QbotTerm *term);
