/* The jobs that must all be put right before one job can start. */
#pragma once

#include "bot/diagnose/queue/queue.h"

typedef enum {
    QBOT_ROOTS_FOUND,
    QBOT_ROOTS_ALSO_BLOCKED, /* even then it would wait on a job that is blocked */
    QBOT_ROOTS_OUT_OF_REACH, /* one is someone else's, or is meant to fail */
} QbotRoots;

/* Adds to roots the job's parts and, with upstream, the jobs that it waits on, wherever they have troubles of
 * their own. Without upstream, any of its parts that has a dependency is among them. */
QbotRoots qbot_find_roots(const QbotQueue *queue, const QbotJob *job, gboolean upstream, GPtrArray *roots);
