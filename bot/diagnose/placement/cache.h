/* Remembers placements, because a large queue is mostly the same few requests over and over. */
#pragma once

#include "bot/diagnose/placement/placement.h"

/* One thread at a time may use a cache, and it serves one snapshot. */
typedef struct QbotPlacementCache QbotPlacementCache;

GAsyncQueue *qbot_cache_pool_new(void);

/* pool holds the caches that no thread is using. A NULL pool lends a NULL cache, which remembers nothing. */
QbotPlacementCache *qbot_cache_borrow(GAsyncQueue *pool);
void qbot_cache_return(GAsyncQueue *pool, QbotPlacementCache *cache);

/* These give the same answers as qbot_place() and qbot_allocate(). A key holds the request's pointers, so
 * what they point to must live as long as the cache. */
QbotPlacement qbot_cache_place(QbotPlacementCache *cache, const QbotJobRequest *request,
                               const QbotNodeFilter *filter);
void qbot_cache_allocate(QbotPlacementCache *cache, const QbotSnapshot *snapshot,
                         const QbotJobRequest *request, const QbotNodeFilter *filter, gboolean per_node,
                         QbotAllocation *allocation);
