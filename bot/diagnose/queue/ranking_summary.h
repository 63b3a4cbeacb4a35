/* Carries the count of jobs ahead from a queue that has all jobs to one that has only an owner's. */
#pragma once

#include "bot/diagnose/queue/queue.h"

enum {
    QBOT_MOST_RANKED = 2000 /* so many jobs fit in one request */
};

/* Names the jobs for which a summary is wanted, as pairs of an id and a priority. */
json_t *qbot_ranking_request(const GPtrArray *jobs);

/* Says how many jobs outrank each of those, and how each partition's jobs fare. It names no job, and is NULL
 * where it would be too large. */
json_t *qbot_ranking_summarise(const QbotQueue *queue, const json_t *request);

/* Replaces the queue's own ranking. The counts are then right for the jobs of the request, and no others. */
void qbot_ranking_adopt(QbotQueue *queue, const json_t *request, const json_t *summary);
