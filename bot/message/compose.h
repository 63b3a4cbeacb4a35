/* Builds whole messages: alerts, digests, maintenance notices and the report for staff. */
#pragma once

#include "bot/message/contents.h"
#include "bot/message/explain.h"
#include "bot/message/message.h"

typedef struct {
    QbotRenderContext context;
    QbotSurvey *survey;
    gint64 now;
} QbotComposer;

/* Returns the alert for one explanation, such as qbot_explain_sample() gives. */
QbotMessage *qbot_compose_preview(const QbotRenderContext *context, const char *cluster,
                                  const json_t *explanation);

/* If every item was told before, the message is a reminder. If the contents have endings, it is the edited
 * form of an earlier alert, and may have no items. */
QbotMessage *qbot_compose_alert(const QbotComposer *composer, const QbotContents *contents);

QbotMessage *qbot_compose_digest(const QbotComposer *composer, const QbotContents *contents);
QbotMessage *qbot_compose_notice(const QbotComposer *composer, const QbotContents *contents);

/* Returns a digest of made-up jobs, with a section of each kind. */
QbotMessage *qbot_compose_sample_digest(const QbotRenderContext *context, gint64 now);

/* report is what `qbot report --json` prints. */
QbotMessage *qbot_compose_report(const QbotTemplates *templates, const json_t *report);

/* Converts a row of the report to template values. Each number becomes a count, and each NAME_seconds a
 * duration called NAME. */
json_t *qbot_compose_report_row(json_t *row);
