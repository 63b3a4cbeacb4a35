/* Shares the daemon's attention among callers, and gives each request that it admits a thread. */
#pragma once

#include "bot/base/base.h"

enum {
    QBOT_DESK_PLACES = 64, /* requests being worked on, or whose answer is being read */
    QBOT_DESK_PLACES_EACH = 4,
    QBOT_DESK_BURST = 100,
    QBOT_DESK_PER_SECOND = 10,
};

typedef enum {
    QBOT_CALLER_UNKNOWN, /* a bare network address; these leave half of the places to the others */
    QBOT_CALLER_USER,
    QBOT_CALLER_TRUSTED, /* root, or the daemon's own user: no limit of rate */
} QbotCallerKind;

typedef struct QbotDesk QbotDesk;

QbotDesk *qbot_desk_new(void);
void qbot_desk_free(QbotDesk *desk);

/* Takes a place, which qbot_desk_release() gives back. FALSE where the caller must wait. */
gboolean qbot_desk_admit(QbotDesk *desk, const char *caller, QbotCallerKind kind);
void qbot_desk_release(QbotDesk *desk, const char *caller);

/* Calls before(data) at once and then work(data) on a new thread, or neither. */
gboolean qbot_desk_start(QbotDesk *desk, GDestroyNotify before, GDestroyNotify work, gpointer data);

/* Starts nothing more, and waits for the work that is under way. */
void qbot_desk_close(QbotDesk *desk);
