#include "bot/control/json_time.h"
#include "bot/control/protocol.h"
#include "bot/control/routes.h"
#include "bot/store/outbox_upkeep.h"

enum {
    LISTED_BY_DEFAULT = 50,
    MOST_LISTED = 20000,
};

static json_t *
describe_channel(QbotTransaction *transaction, const QbotRequest *request, const QbotNotifier *notifier)
{
    QbotBacklog backlog = qbot_outbox_backlog(transaction, notifier->channel.name, request->now);
    gint64 next_try_in = 0;
    g_autofree char *trouble =
        request->service->channel_trouble(request->service->daemon, notifier, &next_try_in);
    const char *state = trouble != NULL ? "resting" : "working";

    return json_pack("{ss ss ss? so? sI sI}", "channel", notifier->channel.name, "state",
                     qbot_notifier_is_enabled(notifier, request->setup->config) ? state : "off", "trouble",
                     trouble, "next_try",
                     trouble != NULL ? qbot_json_local_time(request->now + next_try_in) : NULL, "queued",
                     (json_int_t)backlog.queued, "failed", (json_int_t)backlog.failed);
}

json_t *
qbot_route_outbox(const QbotRequest *request, GError **error)
{
    json_int_t limit = qbot_json_number(request->body, "limit");
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);
    json_t *channels = json_array();

    QBOT_EACH_NOTIFIER (notifier)
        json_array_append_new(channels, describe_channel(transaction, request, notifier));

    g_autoptr(json_t) answer = json_pack(
        "{si sb so so}", "version", 1, "slurm_answers",
        request->service->knows_queue(request->service->daemon), "channels", channels, "messages",
        qbot_outbox_list(transaction, limit > 0 ? (int)MIN(limit, MOST_LISTED) : LISTED_BY_DEFAULT));

    if (!qbot_transaction_commit(transaction, error))
        return NULL;
    qbot_json_convert_times(json_object_get(answer, "messages"),
                            (const char *[]){"created", "updated", "next_try", NULL});
    return g_steal_pointer(&answer);
}

static gboolean
read_id(const json_t *body, gint64 *id, GError **error)
{
    *id = qbot_json_number(body, "id");
    if (*id > 0)
        return TRUE;
    *id = QBOT_EVERY_DELIVERY;
    return g_strcmp0(qbot_json_text(body, "id"), "all") == 0 ||
           qbot_fail(error, QBOT_ERROR_USAGE, "\"id\" must be the number of a message, or \"all\"");
}

static gboolean
explain_no_change(gint64 id, const char *state, GError **error)
{
    if (state == NULL)
        return qbot_fail(error, QBOT_ERROR_NOT_FOUND,
                         "there is no message %" G_GINT64_FORMAT "; \"qbot outbox\" lists them", id);
    if (g_str_equal(state, "failed"))
        return qbot_fail(error, QBOT_ERROR_CONFLICT,
                         "message %" G_GINT64_FORMAT
                         " is no longer wanted: it was called off, or its reader has left",
                         id);
    return qbot_fail(error, QBOT_ERROR_CONFLICT, "message %" G_GINT64_FORMAT " %s %s", id,
                     g_str_equal(state, "sending") ? "is still" : "was already", state);
}

static json_t *
change(const QbotRequest *request, gboolean retry, GError **error)
{
    gint64 id = 0;

    if (!read_id(request->body, &id, error))
        return NULL;

    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);
    g_autofree char *state = qbot_outbox_state(transaction, id);
    gint64 count = (retry ? qbot_outbox_retry : qbot_outbox_drop)(transaction, id, request->now);

    /* An alert that failed has not been kept up to date, so a poll must check it first. This comes before the
     * commit, or a worker could send the stale alert in between. */
    if (retry && count > 0)
        request->service->poll_again(request->service->daemon);
    if (!qbot_transaction_commit(transaction, error))
        return NULL;
    if (count == 0 && id != QBOT_EVERY_DELIVERY) {
        explain_no_change(id, state, error);
        return NULL;
    }
    if (retry)
        request->service->end_backoff(request->service->daemon);
    g_message("%s asked to %s messages in the outbox: %" G_GINT64_FORMAT, request->caller,
              retry ? "retry" : "drop", count);
    return json_pack("{si sI}", "version", 1, "count", (json_int_t)count);
}

json_t *
qbot_route_outbox_retry(const QbotRequest *request, GError **error)
{
    return change(request, TRUE, error);
}

json_t *
qbot_route_outbox_drop(const QbotRequest *request, GError **error)
{
    return change(request, FALSE, error);
}
