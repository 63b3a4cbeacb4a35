/* Limits how many requests each caller may have under way, so that nobody can crowd out the rest, and runs
 * each admitted request on a worker thread. */
#pragma once

#include "bot/base/base.h"

enum {
    QBOT_ADMIT_TOTAL = 64, /* requests being worked on, or whose answer is being read */
    QBOT_ADMIT_EACH = 4,
    QBOT_ADMIT_BURST = 100,
    QBOT_ADMIT_PER_SECOND = 10,
};

typedef enum {
    QBOT_CALLER_UNKNOWN, /* a network address with no proved uid; these may use only half of the total */
    QBOT_CALLER_USER,
    QBOT_CALLER_TRUSTED, /* root, or the daemon's own user: no limit of rate */
} QbotCallerKind;

typedef struct QbotAdmission QbotAdmission;

QbotAdmission *qbot_admission_new(void);
void qbot_admission_free(QbotAdmission *admission);

/* Counts a request as under way, until qbot_admission_release(). FALSE means that the caller must wait. */
gboolean qbot_admission_acquire(QbotAdmission *admission, const char *caller, QbotCallerKind kind);
void qbot_admission_release(QbotAdmission *admission, const char *caller);

/* Calls before(data) on this thread and then work(data) on a new one. On failure it calls neither. */
gboolean qbot_admission_start_worker(QbotAdmission *admission, GDestroyNotify before, GDestroyNotify work,
                                     gpointer data);

/* Starts nothing more, and waits for the work that is under way. */
void qbot_admission_close(QbotAdmission *admission);
