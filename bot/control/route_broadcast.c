#include "bot/alert/audience_list.h"
#include "bot/alert/broadcast.h"
#include "bot/alert/node_users.h"
#include "bot/alert/sending_time.h"
#include "bot/base/text.h"
#include "bot/control/json_time.h"
#include "bot/control/protocol.h"
#include "bot/control/routes.h"

#define FURTHEST_AHEAD (366 * QBOT_DAY)

enum {
    LISTED = 20,
    LONGEST_AUDIENCE = 10000,
};

/* Returns: (transfer full) (nullable): the field, made safe. One that is too long is refused, never cut. */
static char *
read_words(const json_t *body, const char *key, char *(*clean)(const char *, gsize), glong most,
           GError **error)
{
    const char *given = qbot_json_text(body, key);
    g_autofree char *words = clean(given != NULL ? qbot_text_skip_bom(given) : "", QBOT_MAX_REQUEST);
    glong length = g_utf8_strlen(g_strchomp(words), -1);

    if (length == 0)
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE, "the broadcast's %s is empty", key);
    else if (length > most)
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE,
                    "the broadcast's %s has %ld characters, and %ld is the most that fits every channel", key,
                    length, most);
    else
        return g_steal_pointer(&words);
    return NULL;
}

/* "to" is a string or an array of them. A line break parts two audiences, as a comma does. */
static char *
read_audience(const json_t *to, GError **error)
{
    if (to == NULL || json_is_null(to))
        return g_strdup(QBOT_AUDIENCE_SUBSCRIBERS);

    g_autoptr(GString) list = g_string_new(json_string_value(to));

    for (gsize i = 0; i < json_array_size(to); i++) {
        const char *item = json_string_value(json_array_get(to, i));

        g_string_append_printf(list, "%s%s", i > 0 ? "," : "", item != NULL ? item : "?");
    }
    if (list->len <= LONGEST_AUDIENCE)
        return qbot_text_line(g_strdelimit(list->str, "\r\n", ','), LONGEST_AUDIENCE);
    g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE, "the audiences may take %d characters in all",
                LONGEST_AUDIENCE);
    return NULL;
}

static gboolean
read_time(const QbotRequest *request, gint64 *due, GError **error)
{
    const json_t *given = json_object_get(request->body, "at");
    gint64 at = qbot_json_read_time(request->body, "at");

    *due = request->now;
    if (given == NULL || json_is_null(given))
        return TRUE;
    if (at == 0)
        return qbot_fail(error, QBOT_ERROR_USAGE, "\"at\" must be a time in RFC 3339");
    /* The sender may have spent some minutes reading the preview before saying yes. */
    if (at < request->now - 10 * QBOT_MINUTE)
        return qbot_fail(error, QBOT_ERROR_USAGE,
                         "the broadcast's time has passed; leave --at out to send it now");
    if (at > request->now + FURTHEST_AHEAD)
        return qbot_fail(error, QBOT_ERROR_USAGE, "the broadcast's time is more than a year ahead");
    *due = MAX(at, request->now);
    return TRUE;
}

/* To spare the disk, the stored time is updated only every few minutes, so the last poll's own time is used
 * where there is one. */
static void
add_audience_age(json_t *plan, const QbotRequest *request)
{
    g_autoptr(QbotSurvey) survey = request->service->survey(request->service->daemon);

    gint64 time = survey != NULL ? survey->snapshot->now : qbot_json_number(plan, "audience_time");

    json_object_set_new(plan, "audience_age",
                        time != 0 ? json_integer(MAX(request->now - time, 0)) : json_null());
    json_object_set_new(plan, "slurm_answers",
                        json_boolean(request->service->knows_queue(request->service->daemon)));
    json_object_del(plan, "audience_time");
}

static json_t *
accept_broadcast(const QbotRequest *request, QbotBroadcast broadcast, GError **error)
{
    gboolean dry_run = json_is_true(json_object_get(request->body, "dry_run"));
    gboolean at_once = broadcast.due == request->now;
    g_autoptr(QbotSurvey) survey = request->service->survey(request->service->daemon);
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);

    if (survey != NULL)
        qbot_node_users_remember(transaction, survey->snapshot);

    g_autofree char *audience = qbot_audience_list_parse(transaction, broadcast.audience, error);

    if (audience == NULL)
        return NULL;
    broadcast.audience = audience;
    if (!dry_run)
        qbot_broadcast_add(transaction, &broadcast, request->now);

    g_autoptr(json_t) plan =
        qbot_broadcast_plan(transaction, request->setup->config, request->setup->templates, &broadcast,
                            !dry_run && at_once, request->now);

    if (!qbot_transaction_commit(transaction, error))
        return NULL;
    json_object_set_new(plan, "id", dry_run ? json_null() : json_integer(broadcast.id));
    json_object_set_new(plan, "at", qbot_json_local_time(at_once ? 0 : broadcast.due));
    add_audience_age(plan, request);
    if (!dry_run) {
        g_message("%s %s broadcast %" G_GINT64_FORMAT " to %s: %s", request->caller,
                  at_once ? "sent" : "scheduled", broadcast.id, audience, broadcast.subject);
        request->service->wake(request->service->daemon);
    }
    return g_steal_pointer(&plan);
}

json_t *
qbot_route_broadcast(const QbotRequest *request, GError **error)
{
    const json_t *body = request->body;
    g_autofree char *audience = read_audience(json_object_get(body, "to"), error);
    g_autofree char *subject =
        audience != NULL ? read_words(body, "subject", qbot_text_line, QBOT_BROADCAST_MAX_SUBJECT, error)
                         : NULL;
    g_autofree char *text =
        subject != NULL ? read_words(body, "text", qbot_text_paragraphs, QBOT_BROADCAST_MAX_TEXT, error)
                        : NULL;
    QbotBroadcast broadcast = {
        .sender = request->caller, .audience = audience, .subject = subject, .text = text};

    if (text == NULL || !read_time(request, &broadcast.due, error))
        return NULL;
    return accept_broadcast(request, broadcast, error);
}

static json_t *
list_and_commit(QbotTransaction *transaction, const QbotRequest *request, gint64 id, GError **error)
{
    g_autoptr(json_t) list = qbot_broadcast_list(transaction, id, LISTED);

    for (gsize i = 0; i < json_array_size(list); i++) {
        json_t *entry = json_array_get(list, i);
        gint64 left =
            qbot_broadcast_seconds_left(transaction, request->setup->config, qbot_json_number(entry, "id"));

        json_object_set_new(entry, "seconds_left", json_integer(left));
    }
    if (!qbot_transaction_commit(transaction, error))
        return NULL;
    if (id != 0 && json_array_size(list) == 0) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_NOT_FOUND,
                    "there is no broadcast %" G_GINT64_FORMAT "; \"qbot broadcast list\" shows them", id);
        return NULL;
    }
    qbot_json_convert_times(list, (const char *[]){"created", "due", "cancelled", NULL});
    return json_pack("{si sO}", "version", 1, "broadcasts", list);
}

json_t *
qbot_route_broadcast_list(const QbotRequest *request, GError **error)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);

    return list_and_commit(transaction, request, qbot_json_number(request->body, "id"), error);
}

json_t *
qbot_route_broadcast_cancel(const QbotRequest *request, GError **error)
{
    gint64 id = qbot_json_number(request->body, "id");

    if (id <= 0) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE, "\"id\" must be the number of a broadcast");
        return NULL;
    }

    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);
    gboolean cancelled = qbot_broadcast_cancel(transaction, id, request->caller, request->now);
    g_autoptr(json_t) answer = list_and_commit(transaction, request, id, error);

    if (answer == NULL)
        return NULL;
    if (!cancelled) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_CONFLICT,
                    "nothing of broadcast %" G_GINT64_FORMAT " is left to call off", id);
        return NULL;
    }
    g_message("%s called off broadcast %" G_GINT64_FORMAT, request->caller, id);
    return g_steal_pointer(&answer);
}
