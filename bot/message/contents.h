/* The problems, endings and maintenance that one message covers, before any template is rendered. */
#pragma once

#include "bot/diagnose/survey.h"

/* A problem that the message describes. */
typedef struct {
    QbotProblem problem; /* a copy, with only the jobs that the reader is to hear of */
    gint64 waited;       /* how long its first job has waited */
    gboolean told_before;
    gboolean last_reminder;
} QbotItem;

/* How a problem ended, judged by the job that its message named. These numbers are stored, so they must not
 * change. */
typedef enum {
    QBOT_RESOLUTION_STARTED = 0,
    QBOT_RESOLUTION_LEFT = 1,    /* finished or cancelled */
    QBOT_RESOLUTION_FREED = 2,   /* still pending, with a better verdict */
    QBOT_RESOLUTION_CHANGED = 3, /* still stuck, for another cause */
} QbotResolution;

/* A problem that is over. */
typedef struct {
    guint32 job;
    const char *name;
    gint64 tasks;
    QbotResolution resolution;
    gint64 time;
} QbotEnding;

/* What a maintenance notice announces. These numbers are stored, so they must not change. */
typedef enum {
    QBOT_NOTICE_PLANNED = 0,
    QBOT_NOTICE_MOVED = 1,
    QBOT_NOTICE_CALLED_OFF = 2,
} QbotNoticeKind;

/* A job that cannot start before a maintenance. */
typedef struct {
    const QbotJob *job;
    gint64 fitting_time; /* 0 where no time limit would help */
} QbotDelayedJob;

/* A period of maintenance, and its effect on the jobs of one reader. */
typedef struct {
    QbotNoticeKind kind;
    const char *name;
    gint64 start, end;
    gboolean under_way, all_nodes;
    gint64 old_start, old_end;          /* set only for QBOT_NOTICE_MOVED */
    const QbotReservation *reservation; /* NULL once it is called off */
    GArray *delayed;                    /* QbotDelayedJob, by job */
    guint64 waiting_tasks;              /* the jobs that it holds up, once it has begun */
} QbotWindow;

/* It owns each item's list of jobs and each window's list of delayed jobs. */
typedef struct {
    GArray *items;   /* QbotItem, worst first */
    GArray *endings; /* QbotEnding */
    GArray *windows; /* QbotWindow */
} QbotContents;

QbotContents qbot_contents_new(void);
void qbot_contents_clear(QbotContents *contents);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QbotContents, qbot_contents_clear)

/* The returned pointer is valid only until the next window is added. */
QbotWindow *qbot_contents_add_window(QbotContents *contents, const char *name, gint64 start, gint64 end);

gboolean qbot_contents_is_empty(const QbotContents *contents);

/* Returns a hash that changes with the jobs, causes and windows, but not with the passing of time. */
gint64 qbot_contents_fingerprint(const QbotContents *contents);
