/* Lays explanations out as alerts, digests, maintenance notices and the staff's report. */
#pragma once

#include "bot/message/contents.h"
#include "bot/message/explain.h"
#include "bot/message/message.h"

typedef struct {
    QbotRenderContext context;
    QbotSurvey *survey;
    gint64 now;
} QbotComposer;

/* The alert that one explanation, such as qbot_explain_sample() gives, would make. */
QbotMessage *qbot_compose_preview(const QbotRenderContext *context, const char *cluster,
                                  const json_t *explanation);

/* Where every item was told before, the message reads as a reminder. With endings it is the edit of an alert,
 * and may have no items. */
QbotMessage *qbot_compose_alert(const QbotComposer *composer, const QbotContents *contents);

QbotMessage *qbot_compose_digest(const QbotComposer *composer, const QbotContents *contents);
QbotMessage *qbot_compose_notice(const QbotComposer *composer, const QbotContents *contents);

/* report is what `qbot report --json` prints. */
QbotMessage *qbot_compose_report(const QbotTemplates *templates, const json_t *report);
