/* What the files that word a diagnosis share. */
#pragma once

#include "bot/diagnose/diagnosis.h"
#include "bot/message/explain.h"

/* A cause's or a step's template: its first line is a clause for a longer sentence, and the rest is text. */
typedef struct {
    char *clause;
    const char *text; /* points into clause */
} QbotWords;

/* folder is as in "causes/". Line breaks in the text are only the template's own, and become spaces. */
QbotWords qbot_words_render(const QbotRenderContext *context, const char *folder, const char *name,
                            const json_t *values);
void qbot_words_clear(QbotWords *words);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QbotWords, qbot_words_clear)

/* One paragraph: line breaks become spaces. */
char *qbot_paragraph_render(const QbotRenderContext *context, const char *name, const json_t *values);

/* What people call the record: "4701", "4701_5", "4701+1". */
char *qbot_job_name(const QbotSnapshot *snapshot, const QbotJob *job);

/* The "fixes" of an entry. findings is its "findings", from which the advice takes its values. */
json_t *qbot_word_fixes(const QbotRenderContext *context, const QbotSnapshot *snapshot,
                        const QbotDiagnosis *diagnosis, const json_t *findings, QbotExplainFlags flags);

/* The entry for a job that is not pending. Takes the label. */
json_t *qbot_explain_state(const QbotRenderContext *context, const QbotJob *job, char *label);
