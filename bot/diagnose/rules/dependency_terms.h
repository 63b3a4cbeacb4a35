/* The terms of a dependency, held against the snapshot. */
#pragma once

#include "bot/cluster/snapshot.h"

typedef struct {
    const QbotJob *record;    /* nullable: the one record that the term waits for */
    const QbotFamily *family; /* nullable: or else every record of this array */
} QbotTarget;

QbotTarget qbot_term_target(const QbotSnapshot *snapshot, const QbotJob *job, const QbotTerm *term);

/* Whether the term can never be met, because of how its job ended. Slurm does not test a held job's terms. */
gboolean qbot_term_has_failed(const QbotSnapshot *snapshot, const QbotJob *job, const QbotTerm *term);

/* "4701", or "4701_3". */
const char *qbot_term_label(QbotArena *arena, const QbotTerm *term);
