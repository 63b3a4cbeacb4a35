#include "bot/store/dossier.h"

#include <stdlib.h>

static void
free_record(gpointer data)
{
    QbotRecord *record = data;

    g_free(record->key);
    g_free(record->job_name);
    g_free(record);
}

static void
free_notice(gpointer data)
{
    QbotNotice *notice = data;

    g_free(notice->reservation);
    g_free(notice);
}

static void
free_dossier(gpointer data)
{
    QbotDossier *dossier = data;

    g_free(dossier->user);
    g_array_unref(dossier->sightings);
    g_ptr_array_unref(dossier->records);
    g_ptr_array_unref(dossier->notices);
    g_ptr_array_unref(dossier->drafts);
    g_free(dossier);
}

GHashTable *
qbot_dossiers_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_dossier);
}

QbotDossier *
qbot_dossiers_get(GHashTable *dossiers, const char *user)
{
    QbotDossier *dossier = g_hash_table_lookup(dossiers, user);

    if (dossier != NULL)
        return dossier;
    dossier = g_new0(QbotDossier, 1);
    dossier->user = g_strdup(user);
    dossier->sightings = g_array_new(FALSE, FALSE, sizeof(QbotSighting));
    dossier->records = g_ptr_array_new_with_free_func(free_record);
    dossier->notices = g_ptr_array_new_with_free_func(free_notice);
    dossier->drafts = g_ptr_array_new_with_free_func(g_free);
    g_hash_table_insert(dossiers, dossier->user, dossier);
    return dossier;
}

QbotRecord *
qbot_dossier_add_record(QbotDossier *dossier)
{
    GPtrArray *records = dossier->records;
    const QbotRecord *last = records->len > 0 ? records->pdata[records->len - 1] : NULL;
    QbotRecord *record = g_new0(QbotRecord, 1);

    record->state = QBOT_ROW_CHANGED;
    record->id = last != NULL ? last->id + 1 : 1;
    g_ptr_array_add(records, record);
    return record;
}

QbotNotice *
qbot_dossier_add_notice(QbotDossier *dossier, const char *reservation)
{
    QbotNotice *notice = g_new0(QbotNotice, 1);

    notice->state = QBOT_ROW_CHANGED;
    notice->reservation = g_strdup(reservation);
    g_ptr_array_add(dossier->notices, notice);
    return notice;
}

QbotDraft *
qbot_dossier_add_draft(QbotDossier *dossier)
{
    QbotDraft *draft = g_new0(QbotDraft, 1);

    draft->state = QBOT_ROW_CHANGED;
    g_ptr_array_add(dossier->drafts, draft);
    return draft;
}

static int
compare_id_to_record(const void *id, const void *element)
{
    guint32 wanted = *(const guint32 *)id;
    const QbotRecord *record = *(QbotRecord *const *)element;

    return (wanted > record->id) - (wanted < record->id);
}

QbotRecord *
qbot_dossier_find_record(const QbotDossier *dossier, guint32 id)
{
    const GPtrArray *records = dossier->records;

    if (id == 0 || records->len == 0)
        return NULL;

    QbotRecord **found = bsearch(&id, records->pdata, records->len, sizeof(gpointer), compare_id_to_record);

    return found != NULL ? *found : NULL;
}

void
qbot_dossier_drop(QbotDossier *dossier)
{
    if (dossier->sightings->len > 0 || dossier->burst_clock != 0 || dossier->digest_at != 0)
        dossier->state = QBOT_ROW_DROPPED;
    QBOT_EACH (QbotRecord, record, dossier->records)
        record->state = QBOT_ROW_DROPPED;
    QBOT_EACH (QbotNotice, notice, dossier->notices)
        notice->state = QBOT_ROW_DROPPED;
    QBOT_EACH (QbotDraft, draft, dossier->drafts)
        draft->state = QBOT_ROW_DROPPED;
}
