/* Puts a diagnosis into words, as entries of `why --json`. docs/json.md describes their fields. */
#pragma once

#include "bot/config/config.h"
#include "bot/diagnose/survey.h"
#include "bot/message/templates.h"

typedef struct {
    const QbotConfig *config;
    const QbotTemplates *templates;
    GTimeZone *zone; /* the reader's */
} QbotRenderContext;

/* Returns the entry for the problem's first job, with fixes that cover all of its jobs. Every string in it is
 * safe to show. The problem may be a copy that holds only some of the jobs. */
json_t *qbot_explain_problem(const QbotRenderContext *context, QbotSurvey *survey,
                             const QbotProblem *problem);

/* Returns such an entry for a made-up job with this cause. For an unknown cause, the error lists them all. */
json_t *qbot_explain_sample(const QbotRenderContext *context, const char *cause, GError **error);

typedef enum {
    QBOT_EXPLAIN_WHOLE_PROBLEM = 1 << 0, /* the fixes cover every job with the same root cause */
    QBOT_EXPLAIN_NO_SHELL = 1 << 1,      /* the commands need no shell, however long that makes them */
    QBOT_EXPLAIN_GROUPED = 1 << 2,       /* for an owner: an entry for each problem, not each job */
} QbotExplainFlags;

/* jobs is as for qbot_diagnose(). */
json_t *qbot_explain_jobs(const QbotRenderContext *context, const QbotSurvey *survey, const GPtrArray *jobs,
                          QbotExplainFlags flags);

/* Returns: (nullable): the job record to explain for this id. For an array, that is the task with the worst
 * verdict. */
const QbotJob *qbot_explain_find(const QbotSurvey *survey, const QbotJobId *id);

/* Returns the entry for a job in any state, or NULL if the snapshot has no such job. */
json_t *qbot_explain_id(const QbotRenderContext *context, const QbotSurvey *survey, const QbotJobId *id,
                        QbotExplainFlags flags);

/* Returns an array of entries for all of the owner's pending jobs, worst first. */
json_t *qbot_explain_owner(const QbotRenderContext *context, const QbotSurvey *survey, guint32 uid,
                           QbotExplainFlags flags);
