#include "bot/store/people.h"

#include "bot/config/channel.h"
#include "bot/store/settings.h"
#include "bot/store/sql.h"
#include "bot/store/subscriptions.h"

/* The key of a row in the table of settings that is no setting itself. */
#define DIGEST_SET_AT "digest_set_at"

struct QbotPeople {
    GHashTable *stored;    /* name → QbotPerson */
    GHashTable *strangers; /* the same, made on demand */
    GTimeZone *site_zone;
    const QbotConfig *config;
};

static void
person_free(gpointer data)
{
    QbotPerson *person = data;

    for (QbotDestination *to = person->destinations; to->channel != NULL; to++)
        g_free((char *)to->address);
    g_free(person->destinations);
    g_clear_pointer(&person->mutes, g_hash_table_unref);
    g_clear_pointer(&person->chosen_zone, g_time_zone_unref);
    g_free(person->user);
    g_free(person);
}

/* The person's list stays in the order of the channels. A NULL address takes the channel out of it. */
static void
set_address(QbotPerson *person, const QbotConfig *config, const QbotChannel *channel, const char *address)
{
    QbotDestination *old = person->destinations, *from = old;
    QbotDestination *to = person->destinations = g_new0(QbotDestination, config->channels->len + 1);

    QBOT_EACH (const QbotChannelConfig, section, config->channels) {
        const char *name = section->channel->name;
        char *kept = from->channel == name ? (char *)from++->address : NULL;

        if (section->channel == channel) {
            g_free(kept);
            kept = g_strdup(address);
        }
        if (kept != NULL)
            *to++ = (QbotDestination){name, kept};
    }
    g_free(old);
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
        .destinations = g_new0(QbotDestination, 1),
        .site_zone = people->site_zone,
        .zone = people->site_zone,
    };
    for (const QbotSetting *setting = qbot_settings; setting->name != NULL; setting++)
        setting->kind->decode(NULL, G_STRUCT_MEMBER_P(person, setting->offset));
    QBOT_EACH (const QbotChannelConfig, section, people->config->channels) {
        if (people->config->users.opt_out && section->enabled && section->channel->on_by_policy)
            set_address(person, people->config, section->channel, "");
    }
    g_hash_table_insert(table, person->user, person);
    return person;
}

/* A key that this release does not know is left alone: a later release may have written it. */
static void
load_settings(QbotPeople *people, QbotTransaction *transaction, const char *only)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction, "SELECT user, key, value FROM settings WHERE user = ifnull(?, user)", "s", only);

    while (qbot_rows_next(rows)) {
        QbotPerson *person = find_or_add(people, people->stored, qbot_rows_text(rows, 0));
        const char *key = qbot_rows_text(rows, 1);

        if (g_str_equal(key, DIGEST_SET_AT))
            person->digest_set_at = qbot_rows_int(rows, 2);
        for (const QbotSetting *setting = qbot_settings; setting->name != NULL; setting++) {
            if (g_str_equal(key, setting->name))
                setting->kind->decode(qbot_rows_text(rows, 2), G_STRUCT_MEMBER_P(person, setting->offset));
        }
        if (person->chosen_zone != NULL)
            person->zone = person->chosen_zone;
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
        const QbotChannelConfig *section = qbot_config_channel(config, qbot_rows_text(rows, 1));

        if (section == NULL || !section->enabled)
            continue;
        set_address(person, config, section->channel,
                    qbot_rows_int(rows, 3) ? NULL : qbot_rows_text(rows, 2));
        person->unsubscribed |= qbot_rows_text(rows, 2) == NULL;
        person->refused |= qbot_rows_int(rows, 3) != 0;
    }
}

QbotMute
qbot_mute_from_row(QbotRows *rows)
{
    const char *problem = qbot_rows_text(rows, 3);
    QbotMute mute = {.job = (guint32)qbot_rows_int(rows, 0),
                     .created = qbot_rows_int(rows, 1),
                     .until = qbot_rows_int(rows, 2),
                     .whole_problem = problem != NULL};

    g_strlcpy(mute.problem, problem != NULL ? problem : "", sizeof mute.problem);
    return mute;
}

static void
load_mutes(QbotPeople *people, QbotTransaction *transaction, const char *only)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction, "SELECT job, created, until, problem, user FROM mutes WHERE user = ifnull(?, user)", "s",
        only);

    while (qbot_rows_next(rows)) {
        QbotPerson *person = find_or_add(people, people->stored, qbot_rows_text(rows, 4));
        QbotMute mute = qbot_mute_from_row(rows);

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
        .config = config,
    };
    load_settings(people, transaction, user);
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
    return person->destinations[0].channel != NULL;
}

const char *
qbot_person_address(const QbotPerson *person, const char *channel)
{
    for (const QbotDestination *to = person->destinations; to->channel != NULL; to++) {
        if (g_str_equal(to->channel, channel))
            return to->address;
    }
    return NULL;
}

const QbotMute *
qbot_person_mute(const QbotPerson *person, guint32 job, gint64 now)
{
    const QbotMute *mute =
        person->mutes != NULL ? g_hash_table_lookup(person->mutes, GUINT_TO_POINTER(job)) : NULL;

    return mute != NULL && now < mute->until ? mute : NULL;
}

gboolean
qbot_person_mutes(const QbotPerson *person, guint32 job, gint64 now)
{
    return qbot_person_mute(person, 0, now) != NULL || qbot_person_mute(person, job, now) != NULL;
}

void
qbot_people_save(QbotTransaction *transaction, const QbotPerson *person)
{
    qbot_sql_run(transaction, "REPLACE INTO settings VALUES (?, '" DIGEST_SET_AT "', ?)", "si", person->user,
                 person->digest_set_at);
    for (const QbotSetting *setting = qbot_settings; setting->name != NULL; setting++) {
        g_autofree char *value = setting->kind->encode(G_STRUCT_MEMBER_P(person, setting->offset));

        if (value != NULL)
            qbot_sql_run(transaction, "REPLACE INTO settings VALUES (?, ?, ?)", "sss", person->user,
                         setting->name, value);
        else
            qbot_sql_run(transaction, "DELETE FROM settings WHERE user = ? AND key = ?", "ss", person->user,
                         setting->name);
    }
}

void
qbot_people_prune(QbotTransaction *transaction, gint64 now)
{
    qbot_sql_run(transaction, "DELETE FROM mutes WHERE until <= ?", "i", now);
    /* A code whose letter failed is kept, since staff may yet retry that. */
    qbot_sql_run(
        transaction,
        "DELETE FROM codes WHERE sent <= ?1 AND rowid NOT IN (SELECT id FROM open_codes WHERE since > ?1)"
        " AND NOT EXISTS (SELECT 1 FROM delivery WHERE letter = codes.letter AND +state = 'failed' AND NOT "
        "recalled)",
        "i", now - QBOT_CODE_LIFETIME);
}
