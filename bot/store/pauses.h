/* What `qbot pause` records: periods in which alerts are held back. */
#pragma once

#include "bot/store/store.h"

typedef struct {
    char *partition; /* NULL is the whole cluster */
    char *author;
    gint64 start, end;
} QbotPause;

/* Replaces any pause of the same partition. */
void qbot_pauses_add(QbotTransaction *transaction, const char *partition, const char *author, gint64 start,
                     gint64 end);

/* partition NULL ends every pause. Returns how many were in force. */
gint64 qbot_pauses_end(QbotTransaction *transaction, const char *partition, gint64 now);

/* Returns: (transfer full): the QbotPause in force, the cluster's first. Forgets those that have run out. */
GPtrArray *qbot_pauses_load(QbotTransaction *transaction, gint64 now);

/* An array of {partition, by, until}: partition is null for the whole cluster, and until is RFC 3339. */
json_t *qbot_pauses_to_json(const GPtrArray *pauses);
