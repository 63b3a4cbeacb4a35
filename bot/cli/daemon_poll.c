#include "bot/cli/daemon_poll.h"

#include "bot/base/cluster_option.h"
#include "bot/base/schedule.h"
#include "bot/base/user.h"
#include "bot/control/client.h"
#include "bot/control/protocol.h"
#include "bot/diagnose/queue/ranking_summary.h"

#include <unistd.h>

static void
set_as_of(const QbotJobQuery *query, json_t *entry, gint64 polled_at)
{
    gboolean rests_on_poll = polled_at != 0 && json_is_string(json_object_get(entry, "verdict"));
    g_autofree char *time = rests_on_poll ? qbot_time_rfc3339(polled_at, query->context.zone) : NULL;

    json_object_set_new(entry, "as_of", time != NULL ? json_string(time) : json_null());
}

void
qbot_daemon_poll_mark(const QbotJobQuery *query, json_t *entry)
{
    gboolean waits = g_strcmp0(qbot_json_text(entry, "verdict"), "waiting") == 0;

    if (json_object_get(entry, "as_of") == NULL)
        set_as_of(query, entry, waits ? query->ranked_at : 0);
}

/* The daemon gives an age and not a time, because its clock may differ from this host's. */
static gint64
polled_at(const json_t *answer)
{
    return g_get_real_time() / G_USEC_PER_SEC - qbot_json_number(answer, "age_seconds");
}

/* Takes body. */
static json_t *
ask_why(QbotJobQuery *query, json_t *body, QbotExplainFlags flags)
{
    g_autoptr(json_t) request = body;

    json_object_update_new(request,
                           json_pack("{sb sb sb ss so}", "all",
                                     (flags & (QBOT_EXPLAIN_WHOLE_PROBLEM | QBOT_EXPLAIN_GROUPED)) != 0,
                                     "grouped", (flags & QBOT_EXPLAIN_GROUPED) != 0, "no_shell",
                                     (flags & QBOT_EXPLAIN_NO_SHELL) != 0, "timezone",
                                     g_time_zone_get_identifier(query->context.zone), "site",
                                     qbot_site_to_json(&query->config->site)));

    json_t *answer = qbot_client_try(query->config, "why", request);

    if (json_is_object(json_object_get(answer, "site"))) {
        qbot_site_fill_in(&query->config->site, json_object_get(answer, "site"));
        query->has_asked_for_site = TRUE;
    }
    return answer;
}

static QbotChecksums
checksums_of(const json_t *answer)
{
    const json_t *sums = json_object_get(answer, "checksums");

    return (QbotChecksums){.nodes = (guint32)qbot_json_number(sums, "nodes"),
                           .partitions = (guint32)qbot_json_number(sums, "partitions"),
                           .reservations = (guint32)qbot_json_number(sums, "reservations")};
}

static void
name_cluster_in(json_t *text)
{
    g_autofree char *named =
        json_is_string(text) ? qbot_cluster_option_insert(json_string_value(text)) : NULL;

    if (named != NULL)
        json_string_set(text, named);
}

/* A daemon that was started without -M words its commands without it. */
static void
name_cluster(json_t *entry)
{
    json_t *item = NULL;
    gsize i = 0;

    name_cluster_in(json_object_get(entry, "others"));
    json_array_foreach (json_object_get(entry, "findings"), i, item)
        name_cluster_in(json_object_get(item, "text"));
    json_array_foreach (json_object_get(entry, "fixes"), i, item) {
        const json_t *commands = json_object_get(item, "commands");

        name_cluster_in(json_object_get(item, "text"));
        for (gsize n = 0; n < json_array_size(commands); n++)
            name_cluster_in(json_array_get(commands, n));
    }
}

/* Returns: (transfer full) (nullable) */
static json_t *
entries_of(const QbotJobQuery *query, const json_t *answer)
{
    json_t *entries = json_object_get(answer, "jobs"), *entry = NULL;
    gsize i = 0;

    json_array_foreach (entries, i, entry) {
        if (!json_is_object(entry))
            return NULL;
        set_as_of(query, entry, polled_at(answer));
        name_cluster(entry);
    }
    return json_is_array(entries) ? json_incref(entries) : NULL;
}

/* Slurm is asked only once, however many jobs are explained. */
static gboolean
cluster_is_as_polled(QbotJobQuery *query, const json_t *answer)
{
    QbotChecksums polled = checksums_of(answer);

    if (!query->has_compared_cluster)
        query->poll_is_outdated = !qbot_cluster_still_matches(&polled);
    query->has_compared_cluster = TRUE;
    return !query->poll_is_outdated;
}

static gboolean
linked_jobs_are_as_polled(const json_t *answer)
{
    const json_t *linked = NULL;
    gsize i = 0;

    json_array_foreach (json_object_get(answer, "linked"), i, linked) {
        g_autoptr(GError) failure = NULL;
        g_autoptr(QbotJobList) records =
            qbot_job_list_of_job((guint32)qbot_json_number(linked, "job"), &failure);

        /* A job that Slurm has forgotten counts as 0, as most do once they have ended. */
        if ((records == NULL && failure->code != QBOT_ERROR_NOT_FOUND) ||
            (records != NULL ? qbot_job_list_checksum(records) : 0) != qbot_json_number(linked, "checksum"))
            return FALSE;
    }
    return TRUE;
}

static json_t *
describe_question(const QbotJobQuery *query, const char *word, guint32 owner, const QbotJobList *jobs)
{
    json_int_t checksum = qbot_job_list_checksum(jobs), templates = qbot_templates_checksum(query->templates);
    json_t *body = word != NULL ? json_pack("{s[{ss sI}]}", "jobs", "job", word, "checksum", checksum)
                                : json_pack("{sI}", "checksum", checksum);
    g_autofree char *user = owner != getuid() ? qbot_user_name(owner, NULL) : NULL;

    if (user != NULL)
        json_object_set_new(body, "user", json_string(user));
    /* A login node that has no templates of its own follows the daemon's. */
    if (templates != 0)
        json_object_set_new(body, "templates", json_integer(templates));
    return body;
}

json_t *
qbot_daemon_poll_explain(QbotJobQuery *query, const char *word, guint32 owner, const QbotJobList *jobs,
                         QbotExplainFlags flags)
{
    if (query->poll_is_outdated)
        return NULL;

    g_autoptr(json_t) answer = ask_why(query, describe_question(query, word, owner, jobs), flags);
    /* A daemon of release 1.0.0 compares no checksums, and gives none. */
    g_autoptr(json_t) entries =
        json_object_get(answer, "checksums") != NULL ? entries_of(query, answer) : NULL;
    gboolean is_pending = json_is_string(json_object_get(json_array_get(entries, 0), "verdict"));

    if (entries == NULL || !linked_jobs_are_as_polled(answer) ||
        (is_pending && !cluster_is_as_polled(query, answer)))
        return NULL;
    return g_steal_pointer(&entries);
}

json_t *
qbot_daemon_poll_explain_hidden(QbotJobQuery *query, const char *word, const QbotJob *job,
                                QbotExplainFlags flags)
{
    const QbotSnapshot *snapshot = query->survey->snapshot;
    json_t *body = json_object();

    if (job != NULL)
        json_object_set_new(
            body, "jobs",
            json_pack("[{ss sI}]", "job", word, "fingerprint", (json_int_t)qbot_job_fingerprint(job)));
    if (job == NULL || job->dependency.count > 0)
        json_object_set_new(body, "fingerprint", json_integer(qbot_snapshot_fingerprint(snapshot, getuid())));

    g_autoptr(json_t) answer = ask_why(query, body, flags);
    QbotChecksums polled = checksums_of(answer);

    return qbot_checksums_agree(&polled, &snapshot->checksums) ? entries_of(query, answer) : NULL;
}

gboolean
qbot_daemon_poll_rank(QbotJobQuery *query, const GPtrArray *jobs)
{
    g_autoptr(json_t) request = qbot_ranking_request(jobs);
    g_autoptr(json_t) body = json_pack("{sO}", "jobs", request);
    g_autoptr(json_t) answer = qbot_client_try(query->config, "ranking", body);
    const json_t *ranking = json_object_get(answer, "ranking");

    /* Whoever asks faster than the daemon answers does without the count, so that the load is not passed on
     * to the controller. */
    if (!json_is_object(ranking))
        return qbot_client_found_busy();
    qbot_ranking_adopt(query->survey->queue, request, ranking);
    query->survey->snapshot->one_owner = FALSE;
    query->ranked_at = polled_at(answer);
    return TRUE;
}
