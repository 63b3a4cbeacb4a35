/* What a chat service calls the people whom qbot has looked up. Any thread may use it. An entry lasts for a
 * day, because an address may pass to someone else. Keys are compared without regard to case. */
#pragma once

#include "bot/base/base.h"

typedef struct QbotIdCache QbotIdCache;

QbotIdCache *qbot_id_cache_new(void);
void qbot_id_cache_free(QbotIdCache *cache);

/* Returns: (transfer full) (nullable). */
char *qbot_id_cache_get(QbotIdCache *cache, const char *key);

/* An id of NULL forgets the key. */
void qbot_id_cache_set(QbotIdCache *cache, const char *key, const char *id);
