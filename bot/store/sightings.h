/* How one owner's pending jobs stood at the last poll. Jobs that follow one another in the owner's queue and
 * stand alike share a sighting, so a sweep of 50,000 takes one. */
#pragma once

#include "bot/base/base.h"

typedef struct {
    guint32 first_job, last_job;
    guint32 standing;  /* a QbotVerdict, or QBOT_STANDING_MAINTENANCE */
    guint32 record;    /* the id of their QbotRecord, or 0 */
    gint64 changed_at; /* when qbot saw the standing change, or 0 */
} QbotSighting;

/* Held up by maintenance that is under way. */
#define QBOT_STANDING_MAINTENANCE 4

/* sightings holds QbotSighting, by job. Returns: (nullable): the one that spans this id. */
const QbotSighting *qbot_sightings_find(const GArray *sightings, guint32 job);

/* Puts them in order, and joins neighbours that stand alike. */
void qbot_sightings_pack(GArray *sightings);

gboolean qbot_sightings_equal(const GArray *a, const GArray *b);

/* The stored form: the five numbers of each sighting in turn, each followed by a space. */
char *qbot_sightings_format(const GArray *sightings);
void qbot_sightings_parse(GArray *sightings, const char *stored);
