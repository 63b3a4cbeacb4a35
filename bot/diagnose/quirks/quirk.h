/* A quirk is a place where Slurm does something that its manual does not lead one to expect. The other
 * headers of this folder list them, and a rule asks for one by name.
 *
 * Where a quirk names a source file, its function was read in 22.05, 24.11 and 26.05. An "observed" quirk was
 * found by testing on that release and has not been traced in the source, so later releases are assumed to
 * have it. */
#pragma once

#include "bot/cluster/snapshot.h"

#define QBOT_STILL_PRESENT G_MAXINT

typedef struct {
    /* The first release in which the rules no longer allow for it. */
    int gone_in;
    const char *source; /* under src/ in Slurm's source */
    int came_after;     /* the last release without it; 0 if 22.05, the oldest that qbot supports, has it */
} QbotQuirk;

static inline gboolean
qbot_has_quirk(const QbotSettings *settings, QbotQuirk quirk)
{
    return (quirk.came_after == 0 || settings->release > quirk.came_after) &&
           settings->release < quirk.gone_in;
}
