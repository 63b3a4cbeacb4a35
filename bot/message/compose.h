/* Lays explanations out as alerts, digests, maintenance notices and the staff's report. */
#pragma once

#include "bot/message/explain.h"
#include "bot/message/message.h"

typedef struct {
    QbotVoice voice;
    QbotSurvey *survey;
    gint64 now;
} QbotComposer;

/* A problem to speak of. */
typedef struct {
    QbotProblem problem; /* a copy, with only the jobs that the reader is to hear of */
    gint64 waited;       /* by its first job */
    gboolean told_before;
    gboolean last_reminder;
} QbotItem;

/* What became of the job that stood for a problem. The store keeps these numbers. */
typedef enum {
    QBOT_FATE_STARTED = 0,
    QBOT_FATE_LEFT = 1,    /* finished or cancelled */
    QBOT_FATE_FREED = 2,   /* still pending, with a better verdict */
    QBOT_FATE_CHANGED = 3, /* still stuck, for another cause */
} QbotFate;

/* A problem that is over. */
typedef struct {
    guint32 job;
    const char *name;
    gint64 tasks;
    QbotFate fate;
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
    gint64 old_start, old_end;          /* where it has moved */
    const QbotReservation *reservation; /* NULL once it is called off */
    GArray *misses;                     /* QbotMiss, by job */
    guint64 waiting_tasks;              /* that it holds up, while it is under way */
} QbotWindow;

/* The alert that one explanation, such as qbot_explain_sample() gives, would make. */
QbotMessage *qbot_compose_preview(const QbotVoice *voice, const char *cluster, const json_t *explanation);

/* items holds QbotItem, worst first, and endings QbotEnding. Where every item was told before, the message
 * reads as a reminder. With endings (nullable) it is the edit of an alert, and items may be empty. */
QbotMessage *qbot_compose_alert(const QbotComposer *composer, const GArray *items, const GArray *endings);

/* windows holds QbotWindow. One of the three arrays must hold something. */
QbotMessage *qbot_compose_digest(const QbotComposer *composer, const GArray *items, const GArray *endings,
                                 const GArray *windows);

QbotMessage *qbot_compose_notice(const QbotComposer *composer, const GArray *windows);

/* report is what `qbot report --json` prints. */
QbotMessage *qbot_compose_report(const QbotTemplates *templates, const json_t *report);
