/* What one message about the queue speaks of, before it is put into words. */
#pragma once

#include "bot/diagnose/survey.h"

/* A problem to speak of. */
typedef struct {
    QbotProblem problem; /* a copy, with only the jobs that the reader is to hear of */
    gint64 waited;       /* by its first job */
    gboolean told_before;
    gboolean last_reminder;
} QbotItem;

/* What became of the job that stood for a problem. The store keeps these numbers. */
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

/* The store keeps these numbers. */
typedef enum {
    QBOT_NEWS_PLANNED = 0,
    QBOT_NEWS_MOVED = 1,
    QBOT_NEWS_CALLED_OFF = 2,
} QbotNews;

/* A job that cannot start before a maintenance. */
typedef struct {
    const QbotJob *job;
    gint64 fitting_time; /* 0 where no time limit would help */
} QbotMiss;

/* A maintenance, as it bears on one reader. */
typedef struct {
    QbotNews news;
    const char *name;
    gint64 start, end;
    gboolean under_way, all_nodes;
    gint64 old_start, old_end;          /* where it has moved */
    const QbotReservation *reservation; /* NULL once it is called off */
    GArray *misses;                     /* QbotMiss, by job */
    guint64 waiting_tasks;              /* that it holds up, while it is under way */
} QbotWindow;

/* What one message speaks of. It owns each item's jobs and each window's misses. */
typedef struct {
    GArray *items;   /* QbotItem, worst first */
    GArray *endings; /* QbotEnding */
    GArray *windows; /* QbotWindow */
} QbotContents;

QbotContents qbot_contents_new(void);
void qbot_contents_clear(QbotContents *contents);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QbotContents, qbot_contents_clear)

/* The result is good until the next is added. */
QbotWindow *qbot_contents_add_window(QbotContents *contents, const char *name, gint64 start, gint64 end);

gboolean qbot_contents_is_empty(const QbotContents *contents);

/* Changes with the jobs, causes and windows, but not with the passing of time. */
gint64 qbot_contents_fingerprint(const QbotContents *contents);
