/* What the files bot/message/explain*.c share. */
#pragma once

#include "bot/diagnose/diagnosis.h"
#include "bot/message/explain.h"

/* The rendered template of a cause or of a step of a fix. Its first line is a clause for use in a longer
 * sentence. */
typedef struct {
    char *clause;
    const char *text; /* points into clause */
} QbotClauseAndText;

/* folder ends in a slash, as in "causes/". Line breaks in the text become spaces. */
QbotClauseAndText qbot_clause_render(const QbotRenderContext *context, const char *folder, const char *name,
                                     const json_t *values);
void qbot_clause_clear(QbotClauseAndText *words);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QbotClauseAndText, qbot_clause_clear)

/* Renders a template as one paragraph, so its line breaks become spaces. */
char *qbot_paragraph_render(const QbotRenderContext *context, const char *name, const json_t *values);

/* Returns the id as people write it: "4701", "4701_5" for an array task, or "4701+1" for a hetjob component.
 */
char *qbot_job_name(const QbotSnapshot *snapshot, const QbotJob *job);

/* Returns the "fixes" of an entry. The advice takes its values from findings, which is the entry's
 * "findings". */
json_t *qbot_explain_fixes(const QbotRenderContext *context, const QbotSnapshot *snapshot,
                           const QbotDiagnosis *diagnosis, const json_t *findings, QbotExplainFlags flags);

/* Returns the entry for a job that is not pending, and frees the label. array is NULL unless the entry stands
 * for a whole array. */
json_t *qbot_explain_state(const QbotRenderContext *context, const QbotJob *job, const QbotFamily *array,
                           char *label);

/* Returns only the headline for the first of the jobs. */
char *qbot_explain_headline(const QbotRenderContext *context, const QbotSurvey *survey,
                            const GPtrArray *jobs);

/* Adds "others" and "other_jobs" to the entry. With quote_reason, "others" also gives Slurm's reason. */
void qbot_explain_others(const QbotRenderContext *context, const QbotSurvey *survey,
                         const QbotDiagnosis *diagnosis, gboolean quote_reason, json_t *entry);
