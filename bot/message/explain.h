/* A diagnosis in words. */
#pragma once

#include "bot/config/config.h"
#include "bot/diagnose/survey.h"
#include "bot/message/templates.h"

typedef struct {
    const QbotConfig *config;
    const QbotTemplates *templates;
    GTimeZone *zone; /* the reader's */
} QbotRenderContext;

/* An entry of `why --json` for the problem's first job, whose fixes cover all of its jobs; it also has
 *   headline  'Job 4701 "train" will never start: it asks for more time than batch allows'
 *   others    "14 more of your jobs wait on it.", or ""
 * Every string is safe to show. The problem may be a copy that holds only some of the jobs. */
json_t *qbot_explain_problem(const QbotRenderContext *context, QbotSurvey *survey,
                             const QbotProblem *problem);

/* Such an entry for a made-up job with this cause. The error lists the causes. */
json_t *qbot_explain_sample(const QbotRenderContext *context, const char *cause, GError **error);

typedef enum {
    QBOT_EXPLAIN_WHOLE_PROBLEM = 1 << 0, /* the fixes cover every job with the same root cause */
    QBOT_EXPLAIN_NO_SHELL = 1 << 1,      /* the commands are only words and quotes, however long */
    QBOT_EXPLAIN_GROUPED = 1 << 2,       /* for an owner: an entry for each problem, not each job */
} QbotExplainFlags;

/* jobs is as for qbot_diagnose(). */
json_t *qbot_explain_jobs(const QbotRenderContext *context, const QbotSurvey *survey, const GPtrArray *jobs,
                          QbotExplainFlags flags);

/* Returns: (nullable): the record that the id is most about: of an array, the task that is worst off. */
const QbotJob *qbot_explain_find(const QbotSurvey *survey, const QbotJobId *id);

/* The entry for a job in any state. NULL where the snapshot has no such job. */
json_t *qbot_explain_id(const QbotRenderContext *context, const QbotSurvey *survey, const QbotJobId *id,
                        QbotExplainFlags flags);

/* An array of entries for all of the owner's pending jobs, worst first. */
json_t *qbot_explain_owner(const QbotRenderContext *context, const QbotSurvey *survey, guint32 uid,
                           QbotExplainFlags flags);
