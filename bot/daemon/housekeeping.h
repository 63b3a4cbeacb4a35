/* Timed work that goes on whether or not Slurm answers. */
#pragma once

#include "bot/daemon/state.h"

/* Start with all zero. */
typedef struct {
    gint64 last_wall, last_uptime;
    gint64 unapplied_jump;
    gint64 prune_at;     /* an uptime */
    gint64 nodes_polled; /* the time of the poll from which the users of nodes were last stored */
    gboolean recovered;
    char *logged_trouble;
} QbotHousekeeping;

void qbot_housekeeping_clear(QbotHousekeeping *housekeeping);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QbotHousekeeping, qbot_housekeeping_clear)

/* Notices a jump of the clock, stores who uses which nodes, releases scheduled broadcasts, fails messages
 * that are too old, and prunes the store. The first call also queues again what the last daemon was sending,
 * so it must come before the outbox workers start. uptime is seconds on a clock that is never set. A failure
 * is logged, and the next call tries again. */
gboolean qbot_housekeeping_run(QbotHousekeeping *housekeeping, QbotDaemon *daemon, gint64 now, gint64 uptime);
