/* All that is remembered of one person between polls. Everyone's is read in four queries, changed in memory,
 * and only what changed is written back. */
#pragma once

#include "bot/store/outbox.h"
#include "bot/store/sightings.h"

/* What saving is to do with a row. Whoever changes a field says so here. */
typedef enum {
    QBOT_ROW_SAME,
    QBOT_ROW_CHANGED,
    QBOT_ROW_DROPPED,
} QbotRowState;

/* A problem that has passed its threshold, or was in a digest. It lasts while a sighting names it. */
typedef struct {
    QbotRowState state;
    guint32 id; /* among this person's */
    char *key;
    int verdict;
    guint32 job; /* the one that messages name */
    char *job_name;
    gint64 tasks;
    gint64 told_at; /* of the latest alert or reminder; 0 while it is untold */
    int reminders;
    gint64 first_letter, last_letter;
    gint64 ended_at; /* 0 while it lasts */
    int fate;
    /* What this poll found. These are not stored. */
    gboolean has_jobs;
    gboolean left_jobs_stuck; /* some left it for a problem that is no better */
    gboolean just_named, just_told, just_ended;
    gint64 gathered_for; /* the letter that still speaks of it */
} QbotRecord;

/* What the person was last told of a maintenance reservation. */
typedef struct {
    QbotRowState state;
    char *reservation;
    int news;
    gint64 start, end, old_start, old_end;
    gint64 mark; /* the shortest `announce` mark that is dealt with */
    gint64 letter;
    gboolean is_first; /* no earlier letter spoke of it */
} QbotNotice;

/* A letter that has to be kept true, as some channel has yet to send it. */
typedef struct {
    QbotRowState state;
    gint64 letter;
    QbotLetterKind kind;
    gint64 fingerprint; /* of what it speaks of */
    gint64 worded_at;
    gint64 held_until;
    gint64 covers_from; /* a digest lists what cleared after this */
} QbotDraft;

typedef struct {
    QbotRowState state; /* of the next five fields */
    char *user;
    GArray *sightings;    /* QbotSighting */
    gint64 newest_submit; /* among the jobs sighted */
    gint64 burst_clock;   /* when the whole burst will have been earned back */
    gint64 digest_at;
    GPtrArray *records; /* QbotRecord, by id */
    GPtrArray *notices; /* QbotNotice */
    GPtrArray *drafts;  /* QbotDraft */
    gboolean attended;  /* in this poll */
} QbotAlertState;

/* Both return (transfer full) a table of QbotAlertState by user name. */
GHashTable *qbot_alert_states_new(void);
GHashTable *qbot_alert_states_load(QbotTransaction *transaction);

/* Adds an empty one where the user has none. */
QbotAlertState *qbot_alert_states_get(GHashTable *alert_states, const char *user);

/* Gives the letter's reader a draft of it that is due to be reworded. */
void qbot_alert_states_reopen_draft(QbotTransaction *transaction, GHashTable *alert_states, gint64 letter,
                                    QbotLetterKind kind);

/* For a change that may silence letters, such as a mute: keeps them in the outbox until the next poll has
 * been through them. user NULL is everyone. */
void qbot_drafts_hold(QbotTransaction *transaction, const QbotConfig *config, const char *user, gint64 now);

/* Each adds a blank row, marked as changed. */
QbotRecord *qbot_alert_state_add_record(QbotAlertState *alert_state);
QbotNotice *qbot_alert_state_add_notice(QbotAlertState *alert_state, const char *reservation);
QbotDraft *qbot_alert_state_add_draft(QbotAlertState *alert_state);

/* Returns: (nullable). */
QbotRecord *qbot_alert_state_find_record(const QbotAlertState *alert_state, guint32 id);

/* Marks every row as dropped. */
void qbot_alert_state_drop(QbotAlertState *alert_state);

void qbot_alert_states_save(QbotTransaction *transaction, GHashTable *alert_states);
