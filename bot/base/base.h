/* What every part needs: GLib, Jansson, and qbot's error domain. */
#pragma once

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

#define QBOT_ERROR (g_quark_from_static_string("qbot-error"))

/* The code decides the exit status and the HTTP status; the message is for a person. */
typedef enum {
    QBOT_ERROR_FAILED,      /* exit 1 */
    QBOT_ERROR_USAGE,       /* exit 2 */
    QBOT_ERROR_CONFIG,      /* exit 78 */
    QBOT_ERROR_DENIED,      /* exit 1 */
    QBOT_ERROR_NOT_FOUND,   /* exit 1 */
    QBOT_ERROR_UNAVAILABLE, /* exit 1: the daemon or Slurm does not answer */
    QBOT_ERROR_CONFLICT,    /* exit 1: a sound request that cannot be met as things stand */
} QbotErrorCode;

/* Sets the error and is FALSE, so that a failure is one statement: return qbot_fail(...). */
#define qbot_fail(error, code, ...) (g_set_error((error), QBOT_ERROR, (code), __VA_ARGS__), FALSE)

/* Walks a GPtrArray: QBOT_EACH (const QbotJob, job, snapshot->jobs) { ... }. break and continue work. */
#define QBOT_EACH(Type, item, array)                                                                         \
    for (Type **item##_at = (Type **)(array)->pdata, *item = NULL;                                           \
         item##_at != NULL && item##_at < (Type **)(array)->pdata + (array)->len && (item = *item##_at, 1);  \
         item##_at++)

/* Times are Unix seconds and durations are seconds, both gint64. */
#define QBOT_MINUTE ((gint64)60)
#define QBOT_HOUR (60 * QBOT_MINUTE)
#define QBOT_DAY (24 * QBOT_HOUR)

/* As a limit this means that there is none, and as a time it means never. */
#define QBOT_UNLIMITED G_MAXINT64
