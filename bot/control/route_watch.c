/* watch and unwatch. */
#include "bot/control/account.h"
#include "bot/store/watches.h"

/* Returns: (transfer full) (nullable): the guint32 ids of the body's "jobs". A task stands for its array. */
static GArray *
read_jobs(const QbotRequest *request, GError **error)
{
    const json_t *names = json_object_get(request->body, "jobs");
    g_autoptr(GHashTable) own_jobs = qbot_request_own_jobs(request);
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(guint32));

    if (json_array_size(names) == 0 || json_array_size(names) > QBOT_MAX_WATCHES) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE, "name 1 to %d jobs", QBOT_MAX_WATCHES);
        return NULL;
    }
    for (gsize i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        QbotJobId id = {0};

        if (name == NULL || !qbot_job_id_parse(name, &id)) {
            g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE,
                        "\"%.40s\" is not a job. Give its number, such as 4701", name != NULL ? name : "");
            return NULL;
        }

        gpointer family = own_jobs != NULL ? g_hash_table_lookup(own_jobs, GUINT_TO_POINTER(id.job)) : NULL;
        guint32 job = family != NULL ? GPOINTER_TO_UINT(family) : id.job;

        g_array_append_val(jobs, job);
    }
    return g_steal_pointer(&jobs);
}

static gboolean
check_daemon_sees_jobs(const QbotRequest *request, GError **error)
{
    g_autoptr(QbotSurvey) survey = request->service->survey(request->service->daemon);

    return survey == NULL || !(survey->snapshot->hidden & QBOT_HIDDEN_JOBS) ||
           qbot_fail(error, QBOT_ERROR_CONFLICT,
                     "Slurm hides jobs from qbot, so it cannot watch one. Staff should run: qbot doctor");
}

/* The last poll may be older than the start, so the caller says which jobs it has seen running. */
static gboolean
has_started(const QbotRequest *request, gsize index)
{
    const json_t *name = json_array_get(json_object_get(request->body, "jobs"), index);
    const json_t *started = json_object_get(request->body, "started");

    for (gsize i = 0; i < json_array_size(started); i++) {
        if (json_equal(json_array_get(started, i), name))
            return TRUE;
    }
    return FALSE;
}

/* Whose job it is needs no check here: the poll tells a person only of jobs that have their uid. */
json_t *
qbot_route_watch(const QbotRequest *request, GError **error)
{
    g_autoptr(GArray) jobs = check_daemon_sees_jobs(request, error) ? read_jobs(request, error) : NULL;

    if (jobs == NULL)
        return NULL;

    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);
    g_autoptr(QbotPeople) people = qbot_people_load_one(transaction, request->setup->config, request->user);

    if (!qbot_person_is_reachable(qbot_people_get(people, request->user))) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_CONFLICT,
                    "qbot has nowhere to send its messages. First run: qbot subscribe email");
        return NULL;
    }
    for (guint i = 0; i < jobs->len; i++)
        qbot_watches_add(transaction, &(QbotWatch){.user = (char *)request->user,
                                                   .job = g_array_index(jobs, guint32, i),
                                                   .uid = request->uid,
                                                   .created = request->now,
                                                   .started = has_started(request, i)});

    g_autoptr(json_t) watches = qbot_watches_list(transaction, request->user);

    if (json_array_size(watches) > QBOT_MAX_WATCHES) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_DENIED,
                    "at most %d jobs can be watched. Try: qbot set failures on", QBOT_MAX_WATCHES);
        return NULL;
    }
    return qbot_transaction_commit(transaction, error)
               ? json_pack("{ss sO}", "user", request->user, "watches", watches)
               : NULL;
}

static gboolean
has_job(const GArray *jobs, guint32 job)
{
    for (guint i = 0; i < jobs->len; i++) {
        if (g_array_index(jobs, guint32, i) == job)
            return TRUE;
    }
    return FALSE;
}

json_t *
qbot_route_unwatch(const QbotRequest *request, GError **error)
{
    const char *first = json_string_value(json_array_get(json_object_get(request->body, "jobs"), 0));
    gboolean all = first != NULL && g_ascii_strcasecmp(first, "all") == 0;
    g_autoptr(GArray) jobs = all ? NULL : read_jobs(request, error);

    if (!all && jobs == NULL)
        return NULL;

    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);
    g_autoptr(GPtrArray) watches = qbot_watches_load(transaction, request->user);
    g_autoptr(json_t) ended = json_array();

    QBOT_EACH (const QbotWatch, watch, watches) {
        if (watch->job == QBOT_WATCH_FAILURES || !(all || has_job(jobs, watch->job)))
            continue;
        /* With the watch gone, nothing could take word of the start back once the job has ended. */
        if (watch->start_letter != 0)
            qbot_watches_withdraw_start(transaction, watches, watch->start_letter, request->now);
        qbot_watches_remove(transaction, watch);
        json_array_append_new(ended, json_sprintf("%u", watch->job));
    }
    return qbot_transaction_commit(transaction, error)
               ? json_pack("{ss sO}", "user", request->user, "jobs", ended)
               : NULL;
}
