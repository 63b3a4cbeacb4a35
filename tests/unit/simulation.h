/* Runs bot/alert/ through simulated time, on a cluster with the partitions batch (2 days at most) and gpu. */
#pragma once

#include "bot/store/store.h"

/* At a time after Monday 22 March 2027, 00:00 UTC, something happens before that moment's poll:
 *
 *   submit 1 too-long [gpu]   kinds: too-long, too-wide, held, waits, capped, blocked, later, orphan
 *   become 1 waits · start 1 · cancel 1
 *   boot 1 · requeue 1        it gets nodes that must boot; Slurm puts it back, and pauses it for two minutes
 *   reserve NAME FROM LENGTH [daily|weekly|floating|some|plain] · unreserve NAME      FROM is such a time
 *   set KEY VALUE · mute 1|all [FOR|PROBLEM] · subscribe · unsubscribe · pause FOR [PARTITION] · resume
 *   outage · repair           the channels fail, and work again
 *   trial · live              trial mode is on between these, and its messages count as arrived
 *   down · up                 there are no polls between these
 *   hide · show               PrivateData hides the jobs between these
 *   jump -1d                  the clock is set; the table's times go on as before
 *   end                       nothing: the simulation lasts until the last row
 *
 * or a message must arrive after it: "-> alert|Job 1 |!Job 2 " gives its kind, then words that it has or (!)
 * lacks. "under 2m" is among the words of one that replies to, or edits, the message of that time.
 * Any other message fails the test. The jobs are ana's, who has email and Slack. */
typedef struct {
    const char *time;
    const char *what;
} Row;

typedef struct {
    const char *name;
    const char *config; /* lines for qbot.ini */
    const Row *rows;
} Scenario;

#define SCENARIO(name, config, ...)                                                                          \
    {                                                                                                        \
        name, config, (const Row[])                                                                          \
        {                                                                                                    \
            __VA_ARGS__,                                                                                     \
            {                                                                                                \
                0                                                                                            \
            }                                                                                                \
        }                                                                                                    \
    }

void simulation_add_scenarios(const char *path, const Scenario *scenarios, gsize count);

/* The same, a step at a time. */
typedef struct Simulation Simulation;

Simulation *simulation_new(const char *config);
void simulation_free(Simulation *simulation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Simulation, simulation_free)

void simulation_act(Simulation *simulation, gint64 time, const char *what);

/* Polls and delivers. Returns: (transfer full): each message that arrived, as "KIND\nunder TIME\nTEXT". */
GPtrArray *simulation_poll(Simulation *simulation, gint64 time);

/* The one number that the query gives. */
gint64 simulation_ask_store(Simulation *simulation, const char *sql);

/* "1h30m" or "-2d", in seconds. */
gint64 simulation_duration(const char *text);
