#include "bot/store/alert_state.h"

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
free_alert_state(gpointer data)
{
    QbotAlertState *alert_state = data;

    g_free(alert_state->user);
    g_array_unref(alert_state->seen_jobs);
    g_ptr_array_unref(alert_state->records);
    g_ptr_array_unref(alert_state->notices);
    g_ptr_array_unref(alert_state->drafts);
    g_free(alert_state);
}

GHashTable *
qbot_alert_states_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_alert_state);
}

QbotAlertState *
qbot_alert_states_get(GHashTable *alert_states, const char *user)
{
    QbotAlertState *alert_state = g_hash_table_lookup(alert_states, user);

    if (alert_state != NULL)
        return alert_state;
    alert_state = g_new0(QbotAlertState, 1);
    alert_state->user = g_strdup(user);
    alert_state->seen_jobs = g_array_new(FALSE, FALSE, sizeof(QbotSeenJobs));
    alert_state->records = g_ptr_array_new_with_free_func(free_record);
    alert_state->notices = g_ptr_array_new_with_free_func(free_notice);
    alert_state->drafts = g_ptr_array_new_with_free_func(g_free);
    g_hash_table_insert(alert_states, alert_state->user, alert_state);
    return alert_state;
}

QbotRecord *
qbot_alert_state_add_record(QbotAlertState *alert_state)
{
    GPtrArray *records = alert_state->records;
    const QbotRecord *last = records->len > 0 ? records->pdata[records->len - 1] : NULL;
    QbotRecord *record = g_new0(QbotRecord, 1);

    record->state = QBOT_ROW_CHANGED;
    record->id = last != NULL ? last->id + 1 : 1;
    g_ptr_array_add(records, record);
    return record;
}

QbotNotice *
qbot_alert_state_add_notice(QbotAlertState *alert_state, const char *reservation)
{
    QbotNotice *notice = g_new0(QbotNotice, 1);

    notice->state = QBOT_ROW_CHANGED;
    notice->reservation = g_strdup(reservation);
    g_ptr_array_add(alert_state->notices, notice);
    return notice;
}

QbotDraft *
qbot_alert_state_add_draft(QbotAlertState *alert_state)
{
    QbotDraft *draft = g_new0(QbotDraft, 1);

    draft->state = QBOT_ROW_CHANGED;
    g_ptr_array_add(alert_state->drafts, draft);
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
qbot_alert_state_find_record(const QbotAlertState *alert_state, guint32 id)
{
    const GPtrArray *records = alert_state->records;

    if (id == 0 || records->len == 0)
        return NULL;

    QbotRecord **found = bsearch(&id, records->pdata, records->len, sizeof(gpointer), compare_id_to_record);

    return found != NULL ? *found : NULL;
}

void
qbot_alert_state_drop(QbotAlertState *alert_state)
{
    if (alert_state->seen_jobs->len > 0 || alert_state->burst_clock != 0 || alert_state->digest_at != 0)
        alert_state->state = QBOT_ROW_DROPPED;
    QBOT_EACH (QbotRecord, record, alert_state->records)
        record->state = QBOT_ROW_DROPPED;
    QBOT_EACH (QbotNotice, notice, alert_state->notices)
        notice->state = QBOT_ROW_DROPPED;
    QBOT_EACH (QbotDraft, draft, alert_state->drafts)
        draft->state = QBOT_ROW_DROPPED;
}
