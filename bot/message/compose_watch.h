/* The messages that say that jobs have started, or how they ended. */
#pragma once

#include "bot/message/explain.h"
#include "bot/message/message.h"

typedef struct {
    guint32 id;
    gboolean watched;   /* else it is told only because it failed */
    GPtrArray *records; /* QbotJobRecord, by task; empty where nothing is known of its end */
} QbotEndedJob;

/* jobs holds QbotJob: of each job, the task that started first. */
QbotMessage *qbot_compose_started(const QbotRenderContext *context, const QbotSnapshot *snapshot,
                                  const GPtrArray *jobs);

/* jobs holds QbotEndedJob. Those that ended alike share a section. all_known is as for qbot_explain_result().
 */
QbotMessage *qbot_compose_ended(const QbotRenderContext *context, const QbotSnapshot *snapshot,
                                const GArray *jobs, gboolean all_known);
