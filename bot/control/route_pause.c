/* pause and resume. Both answer with the pauses that are then in force. */
#include "bot/base/duration.h"
#include "bot/base/text.h"
#include "bot/control/protocol.h"
#include "bot/control/routes.h"
#include "bot/store/alert_state.h"
#include "bot/store/pauses.h"

/* A pause that is forgotten must not switch qbot off for good. */
#define LONGEST_PAUSE (30 * QBOT_DAY)
#define NAME_LENGTH 100

static gboolean
read_length(const json_t *body, gint64 *length, GError **error)
{
    const char *text = qbot_json_text(body, "for");

    if (text == NULL)
        return qbot_fail(error, QBOT_ERROR_USAGE, "say for how long, as in: qbot pause --for 4h");
    if (!qbot_duration_parse(text, length, error))
        return FALSE;
    if (*length < 1 || *length > LONGEST_PAUSE)
        return qbot_fail(error, QBOT_ERROR_USAGE, "a pause lasts from 1s to 30d, as in: qbot pause --for 4h");
    return TRUE;
}

/* Returns: (transfer full) (nullable): the name as Slurm spells it. Before the first good poll there is
 * nothing to check it against, so it is taken as typed. */
static char *
check_partition(const QbotRequest *request, const char *typed, GError **error)
{
    g_autoptr(QbotSurvey) survey = request->service->survey(request->service->daemon);
    g_autofree char *name = g_strstrip(qbot_text_line(typed, NAME_LENGTH));
    g_autoptr(GString) known = g_string_new(NULL);

    if (*name == '\0') {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE, "the partition's name is empty");
        return NULL;
    }
    if (survey == NULL || qbot_snapshot_partition(survey->snapshot, name) != NULL)
        return g_steal_pointer(&name);
    QBOT_EACH (const QbotPartition, partition, survey->snapshot->partitions) {
        if (g_ascii_strcasecmp(partition->name, name) == 0)
            return g_strdup(partition->name);
        g_string_append_printf(known, "%s%s", known->len > 0 ? ", " : "", partition->name);
    }
    g_set_error(error, QBOT_ERROR, QBOT_ERROR_NOT_FOUND, "there is no partition \"%s\"; there are: %s", name,
                known->str);
    return NULL;
}

static json_t *
commit_and_list(const QbotRequest *request, QbotTransaction *transaction, GError **error)
{
    g_autoptr(GPtrArray) pauses = qbot_pauses_load(transaction, request->now);

    if (!qbot_transaction_commit(transaction, error))
        return NULL;
    return json_pack("{s:i, s:o}", "version", 1, "pauses", qbot_pauses_to_json(pauses));
}

json_t *
qbot_route_pause(const QbotRequest *request, GError **error)
{
    const char *typed = qbot_json_text(request->body, "partition");
    g_autofree char *partition = typed != NULL ? check_partition(request, typed, error) : NULL;
    gint64 length = 0;

    if ((typed != NULL && partition == NULL) || !read_length(request->body, &length, error))
        return NULL;

    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);
    g_autofree char *shown = qbot_duration_format(length);

    qbot_pauses_add(transaction, partition, request->caller, request->now, request->now + length);
    qbot_drafts_hold(transaction, request->setup->config, NULL, request->now);

    json_t *answer = commit_and_list(request, transaction, error);

    if (answer != NULL)
        g_message("%s paused alerts for %s in %s", request->caller, shown,
                  partition != NULL ? partition : "the whole cluster");
    return answer;
}

json_t *
qbot_route_resume(const QbotRequest *request, GError **error)
{
    const char *typed = qbot_json_text(request->body, "partition");
    g_autofree char *partition = typed != NULL ? g_strstrip(qbot_text_line(typed, NAME_LENGTH)) : NULL;
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);
    gint64 ended = qbot_pauses_end(transaction, partition, request->now);
    json_t *answer = commit_and_list(request, transaction, error);

    if (answer == NULL)
        return NULL;
    if (ended > 0)
        g_message("%s resumed alerts in %s", request->caller,
                  partition != NULL ? partition : "the whole cluster");
    json_object_set_new(answer, "ended", json_integer(ended));
    return answer;
}
