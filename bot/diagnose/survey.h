/* Every pending job of a snapshot, diagnosed and grouped into problems. Any thread may read it. */
#pragma once

#include "bot/config/site.h"
#include "bot/diagnose/queue/problems.h"

typedef struct {
    QbotSnapshot *snapshot;
    GPtrArray *problems; /* QbotProblem: owner by owner, and each owner's worst first */
    struct QbotQueue *queue;
    const struct QbotFixContext *fix_context;
    struct QbotForecastSource *forecasts; /* nullable; its maker may set this before sharing the survey */
    QbotSite packed_site;                 /* the rules for fixes, while it is packed */
    int references;
} QbotSurvey;

/* The survey takes ownership of the snapshot. never_suggest, which may be NULL, need not outlive the call. */
QbotSurvey *qbot_survey_new(QbotSnapshot *snapshot, const QbotSite *site);

/* Gives the same answers more slowly, so that a test can check the caches against it. */
QbotSurvey *qbot_survey_new_without_caches(QbotSnapshot *snapshot, const QbotSite *site);

/* Packing frees most of a large survey's memory: its jobs are packed, and its diagnosis is dropped, to be
 * made again. Between these two calls the survey may only be freed. */
void qbot_survey_pack(QbotSurvey *survey);
void qbot_survey_unpack(QbotSurvey *survey);

QbotSurvey *qbot_survey_ref(QbotSurvey *survey);
void qbot_survey_unref(QbotSurvey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotSurvey, qbot_survey_unref)

/* Returns: (nullable): NULL for a job that is not pending. */
const QbotProblem *qbot_survey_problem_of(const QbotSurvey *survey, const QbotJob *job);

/* Returns: (nullable): the stuck job from which this one has its verdict, through a dependency or as a part
 * of the same heterogeneous job. It may be someone else's. */
const QbotJob *qbot_survey_stuck_behind(const QbotSurvey *survey, const QbotJob *job);

/* Whether the pending job needs nodes of this reservation, which lies ahead, and cannot end before it. If so,
 * *fitting_time is a time limit that would, with a margin; 0 where none is worth trying. */
gboolean qbot_survey_misses(QbotSurvey *survey, const QbotJob *job, const QbotReservation *reservation,
                            gint64 *fitting_time);
