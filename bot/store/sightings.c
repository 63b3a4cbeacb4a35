#include "bot/store/sightings.h"

#include <stdlib.h>

static int
compare_job_to_span(const void *job, const void *sighting)
{
    guint32 id = *(const guint32 *)job;
    const QbotSighting *span = sighting;

    return (id > span->last_job) - (id < span->first_job);
}

const QbotSighting *
qbot_sightings_find(const GArray *sightings, guint32 job)
{
    if (sightings->len == 0)
        return NULL;
    return bsearch(&job, sightings->data, sightings->len, sizeof(QbotSighting), compare_job_to_span);
}

static int
compare_by_job(gconstpointer a, gconstpointer b)
{
    guint32 left = ((const QbotSighting *)a)->first_job;
    guint32 right = ((const QbotSighting *)b)->first_job;

    return (left > right) - (left < right);
}

static gboolean
stand_alike(const QbotSighting *a, const QbotSighting *b)
{
    return a->standing == b->standing && a->record == b->record && a->changed_at == b->changed_at;
}

void
qbot_sightings_pack(GArray *sightings)
{
    guint kept = 0;

    g_array_sort(sightings, compare_by_job);
    for (guint i = 0; i < sightings->len; i++) {
        QbotSighting *all = &g_array_index(sightings, QbotSighting, 0);

        if (kept > 0 && stand_alike(&all[kept - 1], &all[i]))
            all[kept - 1].last_job = all[i].last_job;
        else
            all[kept++] = all[i];
    }
    g_array_set_size(sightings, kept);
}

gboolean
qbot_sightings_equal(const GArray *a, const GArray *b)
{
    if (a->len != b->len)
        return FALSE;
    for (guint i = 0; i < a->len; i++) {
        const QbotSighting *left = &g_array_index(a, QbotSighting, i);
        const QbotSighting *right = &g_array_index(b, QbotSighting, i);

        if (left->first_job != right->first_job || left->last_job != right->last_job ||
            !stand_alike(left, right))
            return FALSE;
    }
    return TRUE;
}

char *
qbot_sightings_format(const GArray *sightings)
{
    GString *stored = g_string_new(NULL);

    for (guint i = 0; i < sightings->len; i++) {
        const QbotSighting *sighting = &g_array_index(sightings, QbotSighting, i);
        char numbers[80];
        int length =
            g_snprintf(numbers, sizeof numbers, "%u %u %u %u %" G_GINT64_FORMAT " ", sighting->first_job,
                       sighting->last_job, sighting->standing, sighting->record, sighting->changed_at);

        g_string_append_len(stored, numbers, length);
    }
    return g_string_free(stored, FALSE);
}

static gint64
next_number(const char **stored)
{
    char *end = NULL;
    gint64 number = strtoll(*stored, &end, 10);

    *stored = *end == '\0' ? end : end + 1;
    return number;
}

void
qbot_sightings_parse(GArray *sightings, const char *stored)
{
    while (*stored != '\0') {
        QbotSighting sighting;

        sighting.first_job = (guint32)next_number(&stored);
        sighting.last_job = (guint32)next_number(&stored);
        sighting.standing = (guint32)next_number(&stored);
        sighting.record = (guint32)next_number(&stored);
        sighting.changed_at = next_number(&stored);
        g_array_append_val(sightings, sighting);
    }
}
