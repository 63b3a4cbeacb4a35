#include "bot/store/people.h"

#include "bot/store/sql.h"
#include "bot/store/subscriptions.h"

struct QbotPeople {
    GHashTable *stored;    /* name → QbotPerson */
    GHashTable *strangers; /* the same, made on demand */
    GTimeZone *site_zone;
    gboolean mails_everyone;
};

static void
person_free(gpointer data)
{
    QbotPerson *person = data;

    for (int channel = 0; channel < QBOT_CHANNEL_COUNT; channel++)
        g_free(person->address[channel]);
    g_clear_pointer(&person->mutes, g_hash_table_unref);
    g_time_zone_unref(person->zone);
    g_free(person->user);
    g_free(person);
}

static QbotPerson *
find_or_add(const QbotPeople *people, GHashTable *table, const char *user)
{
    QbotPerson *person = g_hash_table_lookup(table, user);

    if (person != NULL)
        return person;
    person = g_new(QbotPerson, 1);
    *person = (QbotPerson){
        .user = g_strdup(user),
        .address[QBOT_CHANNEL_EMAIL] = people->mails_everyone ? g_strdup("") : NULL,
        .alerts = TRUE,
        .pending_after = QBOT_SITE_DEFAULT,
        .remind_after = QBOT_SITE_DEFAULT,
        .zone = g_time_zone_ref(people->site_zone),
    };
    g_hash_table_insert(table, person->user, person);
    return person;
}

/* GLib shares a zone for as long as someone holds it, so each is read from disk once. */
static void
set_zone(QbotPerson *person, const char *name)
{
    GTimeZone *zone = name != NULL ? g_time_zone_new_identifier(name) : NULL;

    if (zone == NULL)
        return;
    g_time_zone_unref(person->zone);
    person->zone = zone;
    person->chose_zone = TRUE;
}

static void
load_preferences(QbotPeople *people, QbotTransaction *transaction, const char *only)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction,
        "SELECT user, alerts, ifnull(pending_after, -1), ifnull(remind_after, -1),"
        " ifnull(digest_minute, -1), digest_weekday, digest_set_at, quiet_from, quiet_until, timezone"
        " FROM people WHERE user = ifnull(?, user)",
        "s", only);

    while (qbot_rows_next(rows)) {
        QbotPerson *person = find_or_add(people, people->stored, qbot_rows_text(rows, 0));
        int minute = (int)qbot_rows_int(rows, 4);
        int weekday = (int)CLAMP(qbot_rows_int(rows, 5), 0, 7);

        person->alerts = qbot_rows_int(rows, 1) != 0;
        person->pending_after = qbot_rows_int(rows, 2);
        person->remind_after = qbot_rows_int(rows, 3);
        if (minute >= 0)
            person->digest =
                (QbotSchedule){weekday > 0 ? QBOT_SCHEDULE_WEEKLY : QBOT_SCHEDULE_DAILY, weekday, minute};
        person->digest_set_at = qbot_rows_int(rows, 6);
        person->quiet_hours = (QbotQuietHours){(int)qbot_rows_int(rows, 7), (int)qbot_rows_int(rows, 8)};
        set_zone(person, qbot_rows_text(rows, 9));
    }
}

static void
load_addresses(QbotPeople *people, QbotTransaction *transaction, const QbotConfig *config, const char *only)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(transaction,
                                              "SELECT user, channel, address, refusal NOT NULL"
                                              " FROM subscriptions WHERE user = ifnull(?, user)",
                                              "s", only);

    while (qbot_rows_next(rows)) {
        QbotPerson *person = find_or_add(people, people->stored, qbot_rows_text(rows, 0));
        QbotChannel channel = QBOT_CHANNEL_EMAIL;

        if (!qbot_channel_parse(qbot_rows_text(rows, 1), &channel, NULL) ||
            !qbot_notifier_get(channel)->enabled(config))
            continue;
        g_free(person->address[channel]);
        person->address[channel] = qbot_rows_int(rows, 3) ? NULL : g_strdup(qbot_rows_text(rows, 2));
        person->unsubscribed |= qbot_rows_text(rows, 2) == NULL;
        person->refused |= qbot_rows_int(rows, 3) != 0;
    }
}

static void
load_mutes(QbotPeople *people, QbotTransaction *transaction, const char *only)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction, "SELECT user, job, created, until FROM mutes WHERE user = ifnull(?, user)", "s", only);

    while (qbot_rows_next(rows)) {
        QbotPerson *person = find_or_add(people, people->stored, qbot_rows_text(rows, 0));
        QbotMute mute = {(guint32)qbot_rows_int(rows, 1), qbot_rows_int(rows, 2), qbot_rows_int(rows, 3)};

        if (person->mutes == NULL)
            person->mutes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        g_hash_table_insert(person->mutes, GUINT_TO_POINTER(mute.job), g_memdup2(&mute, sizeof mute));
    }
}

QbotPeople *
qbot_people_load_one(QbotTransaction *transaction, const QbotConfig *config, const char *user)
{
    QbotPeople *people = g_new(QbotPeople, 1);

    *people = (QbotPeople){
        .stored = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, person_free),
        .strangers = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, person_free),
        .site_zone = g_time_zone_new_local(),
        .mails_everyone = config->users.opt_out && config->email.enabled,
    };
    load_preferences(people, transaction, user);
    load_addresses(people, transaction, config, user);
    load_mutes(people, transaction, user);
    return people;
}

QbotPeople *
qbot_people_load(QbotTransaction *transaction, const QbotConfig *config)
{
    return qbot_people_load_one(transaction, config, NULL);
}

void
qbot_people_free(QbotPeople *people)
{
    if (people == NULL)
        return;
    g_hash_table_unref(people->stored);
    g_hash_table_unref(people->strangers);
    g_time_zone_unref(people->site_zone);
    g_free(people);
}

const QbotPerson *
qbot_people_get(QbotPeople *people, const char *user)
{
    const QbotPerson *person = g_hash_table_lookup(people->stored, user);

    return person != NULL ? person : find_or_add(people, people->strangers, user);
}

QbotPerson *
qbot_people_edit(QbotPeople *people, const char *user)
{
    return find_or_add(people, people->stored, user);
}

static int
by_name(gconstpointer a, gconstpointer b)
{
    return g_strcmp0((*(QbotPerson *const *)a)->user, (*(QbotPerson *const *)b)->user);
}

GPtrArray *
qbot_people_list(QbotPeople *people)
{
    GPtrArray *list = g_ptr_array_sized_new(g_hash_table_size(people->stored));
    GHashTableIter iterator;
    gpointer person = NULL;

    g_hash_table_iter_init(&iterator, people->stored);
    while (g_hash_table_iter_next(&iterator, NULL, &person))
        g_ptr_array_add(list, person);
    g_ptr_array_sort(list, by_name);
    return list;
}

gboolean
qbot_person_is_reachable(const QbotPerson *person)
{
    for (int channel = 0; channel < QBOT_CHANNEL_COUNT; channel++) {
        if (person->address[channel] != NULL)
            return TRUE;
    }
    return FALSE;
}

static const QbotMute *
find_mute(const QbotPerson *person, guint32 job, gint64 now)
{
    const QbotMute *mute =
        person->mutes != NULL ? g_hash_table_lookup(person->mutes, GUINT_TO_POINTER(job)) : NULL;

    return mute != NULL && now < mute->until ? mute : NULL;
}

gboolean
qbot_person_mutes(const QbotPerson *person, guint32 job, gint64 now)
{
    return find_mute(person, 0, now) != NULL || find_mute(person, job, now) != NULL;
}

gint64
qbot_person_muted_at(const QbotPerson *person, guint32 job, gint64 now)
{
    const QbotMute *mute = find_mute(person, job, now);

    return mute != NULL ? mute->created : 0;
}

void
qbot_people_save(QbotTransaction *transaction, const QbotPerson *person)
{
    const QbotSchedule *digest = &person->digest;

    qbot_sql_run(
        transaction,
        "REPLACE INTO people (user, alerts, pending_after, remind_after, digest_minute, digest_weekday,"
        " digest_set_at, quiet_from, quiet_until, timezone)"
        " VALUES (?, ?, nullif(?, -1), nullif(?, -1), nullif(?, -1), ?, ?, ?, ?, ?)",
        "siiiiiiiis", person->user, (gint64)person->alerts, person->pending_after, person->remind_after,
        (gint64)(digest->kind == QBOT_SCHEDULE_OFF ? -1 : digest->minute),
        (gint64)(digest->kind == QBOT_SCHEDULE_WEEKLY ? digest->weekday : 0), person->digest_set_at,
        (gint64)person->quiet_hours.from, (gint64)person->quiet_hours.until,
        person->chose_zone ? g_time_zone_get_identifier(person->zone) : NULL);
}

void
qbot_people_prune(QbotTransaction *transaction, gint64 now)
{
    qbot_sql_run(transaction, "DELETE FROM mutes WHERE until <= ?", "i", now);
    qbot_sql_run(transaction, "DELETE FROM codes WHERE sent <= ?", "i", now - QBOT_CODE_LIFETIME);
}
