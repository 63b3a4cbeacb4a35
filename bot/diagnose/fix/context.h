/* What the search for fixes works from: the queue, and the partitions and QOS that it may suggest. */
#pragma once

#include "bot/config/site.h"
#include "bot/diagnose/queue/queue.h"

typedef struct QbotFixContext {
    const QbotSnapshot *snapshot;
    const QbotQueue *queue;
    const QbotSite *site;     /* a copy of its rules for fixes, and nothing else */
    GPtrArray *destinations;  /* QbotPartition, in the order in which to try them */
    GPtrArray *qos_choices;   /* QbotQos */
    GHashTable *lists_of_one; /* QbotPartition or QbotQos → a list of just that one, for a job that moves */
} QbotFixContext;

/* The queue's arena owns the result. site may be NULL. */
const QbotFixContext *qbot_fix_context_new(const QbotQueue *queue, const QbotSite *site);
