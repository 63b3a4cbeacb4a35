/* What the alerts remember of one person between polls. Everyone's state is read in four queries and changed
 * in memory, and only the rows that changed are written back. */
#pragma once

#include "bot/config/config.h"
#include "bot/store/outbox.h"
#include "bot/store/seen_jobs.h"

/* Tells qbot_alert_states_save() what to do with a row. Code that changes a field must also set this. */
typedef enum {
    QBOT_ROW_SAME,
    QBOT_ROW_CHANGED,
    QBOT_ROW_DROPPED,
} QbotRowState;

/* A problem that has passed its threshold or was listed in a digest. It lasts while a pending job refers to
 * it. */
typedef struct {
    QbotRowState state;
    guint32 id; /* unique among this person's records */
    char *key;
    int verdict;
    guint32 job; /* the job that messages name */
    char *job_name;
    gint64 tasks;
    gint64 told_at; /* of the latest alert or reminder; 0 while it is untold */
    int reminders;
    gint64 first_letter, last_letter;
    gint64 ended_at; /* 0 while it lasts */
    int resolution;  /* a QbotResolution */
    /* The remaining fields describe the current poll, and are not stored. */
    gboolean has_jobs;
    gboolean left_jobs_stuck; /* some of its jobs now have another problem that is no better */
    gboolean just_named, just_told, just_ended;
    gint64 gathered_for; /* the letter that still describes it */
} QbotRecord;

/* What the person was last told of a maintenance reservation. */
typedef struct {
    QbotRowState state;
    char *reservation;
    int kind; /* a QbotNoticeKind */
    gint64 start, end, old_start, old_end;
    gint64 mark; /* the shortest time in `announce` that needs no further notice */
    gint64 letter;
    gboolean is_first; /* no earlier letter mentioned this reservation */
} QbotNotice;

/* A letter that some channel has yet to send, and that each poll must therefore keep up to date. */
typedef struct {
    QbotRowState state;
    gint64 letter;
    QbotLetterKind kind;
    gint64 fingerprint; /* from qbot_contents_fingerprint() */
    gint64 worded_at;
    gint64 held_until;
    gint64 covers_from; /* a digest lists what cleared after this */
} QbotDraft;

typedef struct {
    QbotRowState state; /* of the person's own row, which holds the next five fields */
    char *user;
    GArray *seen_jobs;    /* QbotSeenJobs */
    gint64 newest_submit; /* the latest submit time among those jobs */
    gint64 burst_clock;   /* when the whole burst will have been earned back */
    gint64 digest_at;
    GPtrArray *records; /* QbotRecord, by id */
    GPtrArray *notices; /* QbotNotice */
    GPtrArray *drafts;  /* QbotDraft */
    gboolean processed; /* this poll has already planned their messages */
} QbotAlertState;

/* Both return (transfer full) a table of QbotAlertState by user name. */
GHashTable *qbot_alert_states_new(void);
GHashTable *qbot_alert_states_load(QbotTransaction *transaction);

/* The same, but with one user's seen jobs and records only. It is for reading, and must not be saved. */
GHashTable *qbot_alert_states_load_problems_of(QbotTransaction *transaction, const char *user);

/* Returns the user's state, and adds an empty one if there is none. */
QbotAlertState *qbot_alert_states_get(GHashTable *alert_states, const char *user);

/* Adds a draft for a letter that is back in the outbox, so that the poll rewrites it. */
void qbot_alert_states_reopen_draft(QbotTransaction *transaction, GHashTable *alert_states, gint64 letter,
                                    QbotLetterKind kind);

/* Keeps unsent letters in the outbox until the next poll has checked them. Call it after a change that may
 * silence them, such as a mute. A NULL user means everyone. */
void qbot_drafts_hold(QbotTransaction *transaction, const QbotConfig *config, const char *user, gint64 now);

/* Each adds a blank row, marked as changed. */
QbotRecord *qbot_alert_state_add_record(QbotAlertState *alert_state);
QbotNotice *qbot_alert_state_add_notice(QbotAlertState *alert_state, const char *reservation);
QbotDraft *qbot_alert_state_add_draft(QbotAlertState *alert_state);

/* Returns: (nullable): the record with this id. */
QbotRecord *qbot_alert_state_find_record(const QbotAlertState *alert_state, guint32 id);

/* Marks every row as dropped. */
void qbot_alert_state_drop(QbotAlertState *alert_state);

void qbot_alert_states_save(QbotTransaction *transaction, GHashTable *alert_states);
