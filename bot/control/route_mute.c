/* mute and unmute. */
#include "bot/base/duration.h"
#include "bot/control/account.h"
#include "bot/store/alert_state.h"

#include <string.h>

enum {
    MAX_JOBS = 100
};

/* "all" gives 0. Slurm writes an array's task as 4701_3, a hetjob's component as 4701+1 and a step as 4701.0;
 * each of them stands for its whole job here. */
static gboolean
parse_job(const char *text, GHashTable *own_jobs, guint32 *job, GError **error)
{
    g_autofree char *digits = g_strndup(text, strcspn(text, "_+."));
    guint64 id = 0;

    if (g_ascii_strcasecmp(text, "all") != 0 &&
        !g_ascii_string_to_unsigned(digits, 10, 1, G_MAXUINT32, &id, NULL))
        return qbot_fail(error, QBOT_ERROR_USAGE,
                         "\"%.40s\" is not a job. Give its number, such as 4701, or \"all\"", text);

    guint32 family =
        own_jobs != NULL ? GPOINTER_TO_UINT(g_hash_table_lookup(own_jobs, GUINT_TO_POINTER(id))) : 0;

    *job = family != 0 ? family : (guint32)id;
    return TRUE;
}

/* Returns: (transfer full) (nullable): the guint32 ids of the body's "jobs". */
static GArray *
read_jobs(const QbotRequest *request, GHashTable *own_jobs, GError **error)
{
    const json_t *names = json_object_get(request->body, "jobs");
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(guint32));

    if (json_array_size(names) == 0 || json_array_size(names) > MAX_JOBS) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE, "name 1 to %d jobs, or \"all\"", MAX_JOBS);
        return NULL;
    }
    for (gsize i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        guint32 job = 0;

        if (!parse_job(name != NULL ? name : "", own_jobs, &job, error))
            return NULL;
        g_array_append_val(jobs, job);
    }
    return g_steal_pointer(&jobs);
}

static gboolean
read_end(const QbotRequest *request, gint64 *until, GError **error)
{
    const json_t *given = json_object_get(request->body, "for");
    gint64 seconds = 0;

    if (given == NULL || json_is_null(given))
        return TRUE;
    if (!qbot_duration_parse(json_is_string(given) ? json_string_value(given) : "", &seconds, error))
        return FALSE;
    *until = request->now + seconds;
    return seconds > 0 ||
           qbot_fail(error, QBOT_ERROR_USAGE, "a mute must last a while. For example: --for 3d");
}

/* Forgets the mutes of jobs that are gone, and returns how many others there are. */
static guint
sweep(QbotTransaction *transaction, const QbotRequest *request, GHashTable *own_jobs)
{
    g_autoptr(GArray) mutes = qbot_mutes_list(transaction, request->user, request->now);
    guint left = mutes->len;

    for (guint i = 0; i < mutes->len; i++) {
        const QbotMute *mute = &g_array_index(mutes, QbotMute, i);

        if (qbot_mute_is_obsolete(mute, own_jobs, request->now))
            left -= qbot_mutes_remove(transaction, request->user, mute->job, request->now);
    }
    return left;
}

json_t *
qbot_route_mute(const QbotRequest *request, GError **error)
{
    g_autoptr(GHashTable) own_jobs = qbot_request_own_jobs(request);
    g_autoptr(GArray) jobs = read_jobs(request, own_jobs, error);
    gint64 until = QBOT_UNLIMITED;

    if (jobs == NULL || !read_end(request, &until, error))
        return NULL;

    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);
    g_autoptr(QbotPeople) people = qbot_people_load_one(transaction, request->setup->config, request->user);
    GTimeZone *zone = qbot_people_get(people, request->user)->zone;
    g_autoptr(json_t) muted = json_array();
    guint count = sweep(transaction, request, own_jobs);

    for (guint i = 0; i < jobs->len; i++) {
        guint32 job = g_array_index(jobs, guint32, i);
        gboolean unseen =
            job != 0 && own_jobs != NULL && !g_hash_table_contains(own_jobs, GUINT_TO_POINTER(job));

        if (job != 0 && ++count > QBOT_MAX_MUTES) {
            g_set_error(error, QBOT_ERROR, QBOT_ERROR_DENIED,
                        "at most %d jobs can be muted. Try: qbot mute all --for 1d", QBOT_MAX_MUTES);
            return NULL;
        }
        qbot_mutes_add(transaction, request->user, &(QbotMute){job, request->now, until});
        json_array_append_new(muted, json_pack("{so sb}", "job", qbot_json_muted_job(job), "unseen", unseen));
    }
    qbot_drafts_hold(transaction, request->setup->config, request->user, request->now);
    if (!qbot_transaction_commit(transaction, error))
        return NULL;
    return json_pack("{ss sO so ss}", "user", request->user, "jobs", muted, "until",
                     qbot_json_time(until, zone), "timezone", g_time_zone_get_identifier(zone));
}

json_t *
qbot_route_unmute(const QbotRequest *request, GError **error)
{
    g_autoptr(GHashTable) own_jobs = qbot_request_own_jobs(request);
    g_autoptr(GArray) jobs = read_jobs(request, own_jobs, error);

    if (jobs == NULL)
        return NULL;

    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);
    g_autoptr(json_t) unmuted = json_array();

    for (guint i = 0; i < jobs->len; i++) {
        guint32 job = g_array_index(jobs, guint32, i);
        gboolean was_muted = qbot_mutes_remove(transaction, request->user, job, request->now) > 0;

        json_array_append_new(unmuted,
                              json_pack("{so sb}", "job", qbot_json_muted_job(job), "was_muted", was_muted));
    }

    g_autoptr(QbotPeople) people = qbot_people_load_one(transaction, request->setup->config, request->user);

    if (!qbot_transaction_commit(transaction, error))
        return NULL;
    return json_pack("{ss sO sb}", "user", request->user, "jobs", unmuted, "all_muted",
                     qbot_person_mutes(qbot_people_get(people, request->user), 0, request->now));
}
