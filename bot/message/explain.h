/* A diagnosis in words. */
#pragma once

#include "bot/config/config.h"
#include "bot/diagnose/survey.h"
#include "bot/message/templates.h"

typedef struct {
    const QbotConfig *config;
    const QbotTemplates *templates;
    GTimeZone *zone; /* the reader's */
} QbotVoice;

/* An entry of `why --json` for the problem's first job, whose fixes cover all of its jobs; it also has
 *   headline  'Job 4701 "train" will never start: it asks for more time than batch allows'
 *   others    "14 more of your jobs wait on it.", or ""
 * Every string is safe to show. The problem may be a copy that holds only some of the jobs. */
json_t *qbot_explain_problem(const QbotVoice *voice, QbotSurvey *survey, const QbotProblem *problem);

/* Such an entry for a made-up job with this cause. The error lists the causes. */
json_t *qbot_explain_sample(const QbotVoice *voice, const char *cause, GError **error);
