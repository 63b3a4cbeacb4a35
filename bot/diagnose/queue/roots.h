/* The jobs that must all be put right before one job can start. */
#pragma once

#include "bot/diagnose/queue/queue.h"

typedef enum {
    QBOT_ROOTS_FOUND,
    QBOT_ROOTS_ALSO_BLOCKED, /* even after they are put right, it would wait on a blocked job */
    QBOT_ROOTS_OUT_OF_REACH, /* one is someone else's, or is meant to fail (afternotok) */
} QbotRoots;

/* Looks at the job, its hetjob's components and, with upstream, all the jobs that they wait on. It adds to
 * roots those that are stuck for a cause of their own. Without upstream it also adds those that have a
 * dependency. */
QbotRoots qbot_find_roots(const QbotQueue *queue, const QbotJob *job, gboolean upstream, GPtrArray *roots);
