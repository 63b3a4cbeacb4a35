/* What must be done as time passes, whether or not Slurm answers. */
#pragma once

#include "bot/daemon/service.h"

/* Start with all zero. */
typedef struct {
    gint64 last_wall, last_uptime;
    gint64 unapplied_jump;
    gint64 prune_at; /* an uptime */
    gboolean recovered;
    char *logged_trouble;
} QbotChores;

void qbot_chores_clear(QbotChores *chores);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QbotChores, qbot_chores_clear)

/* Notices a jump of the clock, releases scheduled broadcasts, fails what is too old, and prunes. The first
 * call, which must precede the couriers, also takes up what the last daemon left. uptime is seconds on a
 * clock that is never set. A failure is logged, and tried again at the next call. */
gboolean qbot_chores_do(QbotChores *chores, QbotService *service, gint64 now, gint64 uptime);
