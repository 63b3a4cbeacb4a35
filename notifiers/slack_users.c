#include "notifiers/slack_users.h"

#include "notifiers/common.h"
#include "notifiers/id_cache.h"
#include "notifiers/pace.h"

struct QbotSlackUsers {
    QbotIdCache *ids; /* by mail address */
    QbotPace lookups, pages;
    pthread_mutex_t listing; /* held by the thread that reads a page; it guards what follows */
    char *cursor;            /* nullable: names the next page */
    gint64 list_after;       /* on the monotonic clock */
};

QbotSlackUsers *
qbot_slack_users_new(void)
{
    QbotSlackUsers *users = g_new(QbotSlackUsers, 1);

    *users = (QbotSlackUsers){.ids = qbot_id_cache_new(), .listing = PTHREAD_MUTEX_INITIALIZER};
    qbot_pace_init(&users->lookups, QBOT_SLACK_TIER_3, QBOT_SLACK_BURST);
    qbot_pace_init(&users->pages, QBOT_SLACK_TIER_2, QBOT_SLACK_BURST);
    return users;
}

void
qbot_slack_users_free(QbotSlackUsers *users)
{
    qbot_id_cache_free(users->ids);
    g_free(users->cursor);
    g_free(users);
}

static void
note_members(QbotSlackUsers *users, const json_t *members)
{
    for (gsize i = 0; i < json_array_size(members); i++) {
        const json_t *member = json_array_get(members, i);
        const char *address = json_string_value(json_object_get(json_object_get(member, "profile"), "email"));

        if (address != NULL && !json_is_true(json_object_get(member, "deleted")))
            qbot_id_cache_set(users->ids, address, qbot_https_word(json_object_get(member, "id")));
    }
}

/* The list only saves time, so a failure just puts it off. */
static void
read_page(QbotSlackUsers *users, QbotSlackConnection connection)
{
    g_autofree char *cursor = g_uri_escape_string(users->cursor != NULL ? users->cursor : "", NULL, FALSE);
    g_autofree char *method =
        g_strconcat("users.list?limit=200", *cursor != '\0' ? "&cursor=" : "", cursor, NULL);
    g_auto(QbotHttpsReply) reply = {0};

    qbot_slack_start_clock(&connection);

    g_auto(QbotOutcome) outcome = qbot_slack_call(&connection, method, NULL, &reply);
    const char *next =
        json_string_value(json_object_get(json_object_get(reply.body, "response_metadata"), "next_cursor"));

    if (outcome.result == QBOT_SEND_RETRY) {
        users->list_after = qbot_deadline_in(MAX(outcome.retry_after, QBOT_MINUTE));
        return;
    }
    note_members(users, json_object_get(reply.body, "members"));
    g_free(users->cursor);
    users->cursor = next != NULL && *next != '\0' ? g_strdup(next) : NULL;
    /* Slack's cursors expire, and then the list is begun again. */
    if (users->cursor == NULL && g_strcmp0(qbot_slack_error(&reply), "invalid_cursor") != 0)
        users->list_after = qbot_deadline_in(outcome.result == QBOT_SEND_DELIVERED ? QBOT_DAY : QBOT_HOUR);
}

static void
read_page_if_useful(QbotSlackUsers *users, QbotSlackConnection connection)
{
    gint64 now = g_get_monotonic_time();

    if (qbot_pace_is_free(&users->lookups, now) || pthread_mutex_trylock(&users->listing) != 0)
        return;
    if (now >= users->list_after && qbot_pace_is_free(&users->pages, now)) {
        qbot_pace_book(&users->pages, now);
        read_page(users, connection);
    }
    pthread_mutex_unlock(&users->listing);
}

static char *
look_up(QbotSlackUsers *users, QbotSlackConnection connection, const char *address, QbotOutcome *failure)
{
    g_autofree char *escaped = g_uri_escape_string(address, NULL, FALSE);
    g_autofree char *method = g_strconcat("users.lookupByEmail?email=", escaped, NULL);
    g_auto(QbotHttpsReply) reply = {0};

    qbot_pace_wait(&users->lookups);
    qbot_slack_start_clock(&connection);
    *failure = qbot_slack_call(&connection, method, NULL, &reply);
    if (failure->result != QBOT_SEND_DELIVERED)
        return NULL;
    qbot_outcome_clear(failure);

    const char *id = qbot_https_word(json_object_get(json_object_get(reply.body, "user"), "id"));

    if (id == NULL)
        *failure = qbot_outcome(QBOT_SEND_RETRY, "Slack's answer to a look-up names no user");
    qbot_id_cache_set(users->ids, address, id);
    return g_strdup(id);
}

char *
qbot_slack_users_find(QbotSlackUsers *users, QbotSlackConnection connection, const char *address,
                      gboolean *was_known, QbotOutcome *failure)
{
    char *id = qbot_id_cache_get(users->ids, address);

    *was_known = id != NULL;
    if (id == NULL) {
        read_page_if_useful(users, connection);
        id = qbot_id_cache_get(users->ids, address);
    }
    return id != NULL ? id : look_up(users, connection, address, failure);
}

void
qbot_slack_users_forget(QbotSlackUsers *users, const char *address)
{
    qbot_id_cache_set(users->ids, address, NULL);
}
