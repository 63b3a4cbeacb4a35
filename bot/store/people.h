/* Who has opted in or out, where they are reached, and what they prefer. A person is a user name. */
#pragma once

#include "bot/base/schedule.h"
#include "bot/config/config.h"
#include "bot/store/destination.h"
#include "bot/store/store.h"

/* A preference that the person has left to the site. */
#define QBOT_SITE_DEFAULT ((gint64)-1)

typedef struct {
    guint32 job; /* 0 is all */
    gint64 created, until;
    gboolean whole_problem; /* it also covers the other jobs that have the job's problem */
    char problem[128];      /* the start of that problem's key, or "" if it is not known */
} QbotMute;

/* For bot/store/. The row starts with the columns job, created, until and problem. */
struct QbotRows;
QbotMute qbot_mute_from_row(struct QbotRows *rows);

typedef struct {
    char *user;
    /* Where to send now, in the order of the channels. It leaves out a channel that the site has not enabled,
     * and an address that is unconfirmed or was refused. */
    QbotDestination *destinations;
    gboolean unsubscribed, refused; /* on some channel */
    GHashTable *mutes;              /* nullable; read it through qbot_person_mutes() */

    /* The settings. Each has a row in settings.c. */
    gboolean alerts, failures;
    gint64 pending_after; /* or QBOT_SITE_DEFAULT; QBOT_UNLIMITED is off */
    gint64 remind_after;  /* or QBOT_SITE_DEFAULT; QBOT_UNLIMITED is off */
    QbotSchedule digest;
    QbotQuietHours quiet_hours;
    GTimeZone *chosen_zone; /* nullable */

    gint64 digest_set_at; /* no digest is owed for a time before this */
    GTimeZone *site_zone; /* borrowed: the daemon's own */
    GTimeZone *zone;      /* borrowed: the one to use, which is the chosen one if there is one */
} QbotPerson;

/* Everyone's settings, read in a few queries. It borrows the configuration that it was loaded with. */
typedef struct QbotPeople QbotPeople;

QbotPeople *qbot_people_load(QbotTransaction *transaction, const QbotConfig *config);

/* The same, but it knows this user alone. */
QbotPeople *qbot_people_load_one(QbotTransaction *transaction, const QbotConfig *config, const char *user);

void qbot_people_free(QbotPeople *people);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotPeople, qbot_people_free)

/* Never NULL: a stranger gets the site's defaults, with email under policy = opt-out. */
const QbotPerson *qbot_people_get(QbotPeople *people, const char *user);

/* The same person, to change and then pass to qbot_people_save(). */
QbotPerson *qbot_people_edit(QbotPeople *people, const char *user);

/* Returns: (transfer container): those with a stored record, by name. */
GPtrArray *qbot_people_list(QbotPeople *people);

gboolean qbot_person_is_reachable(const QbotPerson *person);

/* Returns: (nullable): the address that the person's destinations have for this channel. */
const char *qbot_person_address(const QbotPerson *person, const char *channel);

/* job is a job's id, or an array's or heterogeneous job's own id; 0 asks whether all are muted. */
gboolean qbot_person_mutes(const QbotPerson *person, guint32 job, gint64 now);

/* Returns: (nullable): the mute in force that names this id. */
const QbotMute *qbot_person_mute(const QbotPerson *person, guint32 job, gint64 now);

/* Suspends the address until its owner acts, and keeps the service's answer for `qbot status`. */
void qbot_people_note_refusal(QbotTransaction *transaction, const char *user, const char *channel,
                              const char *answer, gint64 now);

/* Whether address, as a letter holds it ("" for the site's), is the one that the person has chosen. The
 * refusal of another, such as one that awaits its code or has been replaced, must not be noted. */
gboolean qbot_people_uses_address(QbotTransaction *transaction, const char *user, const char *channel,
                                  const char *address);

/* Stores the settings: everything but the addresses and mutes. */
void qbot_people_save(QbotTransaction *transaction, const QbotPerson *person);

/* Forgets mutes and codes that have run out. */
void qbot_people_prune(QbotTransaction *transaction, gint64 now);
