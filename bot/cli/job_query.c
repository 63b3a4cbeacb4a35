#include "bot/cli/job_query.h"

#include "bot/base/text.h"
#include "bot/base/user.h"
#include "bot/cli/daemon_forecasts.h"
#include "bot/cli/daemon_poll.h"
#include "bot/control/client.h"
#include "bot/diagnose/queue/ranking_summary.h"
#include "notifiers/notifier.h"
#include <unistd.h>

gboolean
qbot_job_query_open(QbotJobQuery *query, const QbotInvocation *invocation, GError **error)
{
    query->config = qbot_config_load(invocation->config_path, qbot_channels, error);
    if (query->config == NULL)
        return FALSE;

    /* The site's templates need not be on a login node. */
    const char *folder = query->config->site.templates;

    query->templates =
        qbot_templates_load(folder != NULL && access(folder, R_OK | X_OK) == 0 ? folder : NULL, error);
    query->context = (QbotRenderContext){
        .config = query->config, .templates = query->templates, .zone = g_time_zone_new_local()};
    return query->templates != NULL;
}

void
qbot_job_query_clear(QbotJobQuery *query)
{
    g_clear_pointer(&query->survey, qbot_survey_unref);
    g_clear_pointer(&query->forecasts, qbot_daemon_forecasts_free);
    g_clear_pointer(&query->cluster, qbot_cluster_close);
    g_clear_pointer(&query->context.zone, g_time_zone_unref);
    g_clear_pointer(&query->templates, qbot_templates_free);
    g_clear_pointer(&query->config, qbot_config_free);
}

gboolean
qbot_job_query_parse_id(const char *word, QbotJobId *id, GError **error)
{
    if (qbot_job_id_parse(word, id))
        return TRUE;

    g_autofree char *shown = qbot_text_line(word, 40);

    return qbot_fail(error, QBOT_ERROR_USAGE,
                     "\"%s\" is not a job id; those look like 4701, 4701_5 or 4701+1", shown);
}

/* A login node follows the daemon's [site] where it has none of its own. With no daemon there is none. */
const QbotSite *
qbot_job_query_site(QbotJobQuery *query)
{
    if (!query->has_asked_for_site && !qbot_site_is_complete(&query->config->site)) {
        g_autoptr(json_t) answer = qbot_client_try(query->config, "site", NULL);

        qbot_site_fill_in(&query->config->site, answer);
    }
    query->has_asked_for_site = TRUE;
    return &query->config->site;
}

/* Takes the snapshot, which is NULL after a failure. */
static gboolean
survey_snapshot(QbotJobQuery *query, QbotScope scope, QbotSnapshot *snapshot)
{
    if (snapshot == NULL)
        return FALSE;
    g_clear_pointer(&query->survey, qbot_survey_unref);
    query->scope = scope;
    query->has_ranked_all = FALSE;
    query->ranked_at = 0;
    query->survey = qbot_survey_new(snapshot, qbot_job_query_site(query));
    qbot_daemon_forecasts_free(query->forecasts);
    query->forecasts = qbot_daemon_forecasts_attach(query->survey, query->config);
    if (scope <= QBOT_SCOPE_OWNER) {
        query->waits_on_others = qbot_waits_on_others(snapshot);
        query->slurm_staff = snapshot->caller_is_staff;
    }
    return TRUE;
}

static gboolean
survey(QbotJobQuery *query, QbotScope scope, GError **error)
{
    return survey_snapshot(query, scope,
                           scope == QBOT_SCOPE_EVERYTHING
                               ? qbot_cluster_load(error)
                               : qbot_cluster_snapshot(query->cluster, scope == QBOT_SCOPE_QUEUE, error));
}

static gboolean
open_cluster(QbotJobQuery *query, guint32 owner, GError **error)
{
    g_clear_pointer(&query->survey, qbot_survey_unref);
    g_clear_pointer(&query->cluster, qbot_cluster_close);
    query->cluster = qbot_cluster_open(owner, error);
    query->owner = owner;
    return query->cluster != NULL;
}

static gboolean
is_staff(const QbotJobQuery *query)
{
    g_autofree char *me = qbot_user_name(getuid(), NULL);

    for (char **name = query->config->users.staff; me != NULL && *name != NULL; name++) {
        if (**name == '@' ? qbot_user_is_in_group(me, *name + 1) : g_str_equal(me, *name))
            return TRUE;
    }
    return query->slurm_staff;
}

static const QbotJob *
find_surveyed(const QbotJobQuery *query, const QbotJobId *id, GError **error)
{
    const QbotJob *job = qbot_explain_find(query->survey, id);

    if (job == NULL && id->task != QBOT_NO_TASK)
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_NOT_FOUND, "job %u has no task or part %u in the queue",
                    id->job, id->task);
    else if (job == NULL)
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_NOT_FOUND, "job %u has just left the queue", id->job);
    return job;
}

static const QbotJob *
find_known(const QbotJobQuery *query, const QbotJobId *id)
{
    const QbotJob *job = query->survey != NULL ? qbot_explain_find(query->survey, id) : NULL;

    return job != NULL && job->uid == query->owner ? job : NULL;
}

/* Whoever asks about a second job of one owner may well go on to more, so all of them are read then. */
static const QbotJob *
survey_listed(QbotJobQuery *query, const QbotJobId *id, QbotJobList *records, GError **error)
{
    guint32 owner = qbot_job_list_owner(records);
    gboolean surveyed =
        query->survey != NULL && query->owner == owner
            ? survey(query, QBOT_SCOPE_OWNER, error)
            : open_cluster(query, owner, error) &&
                  survey_snapshot(query, QBOT_SCOPE_JOB, qbot_cluster_snapshot_of(query->cluster, records));

    return surveyed ? find_surveyed(query, id, error) : NULL;
}

static QbotJobList *
list_job(const QbotJobId *id, GError **error)
{
    return qbot_cluster_init(error) ? qbot_job_list_of_job(id->job, error) : NULL;
}

const QbotJob *
qbot_job_query_find(QbotJobQuery *query, const QbotJobId *id, GError **error)
{
    const QbotJob *job = find_known(query, id);
    g_autoptr(QbotJobList) records = job == NULL ? list_job(id, error) : NULL;

    return records != NULL ? survey_listed(query, id, records, error) : job;
}

gboolean
qbot_job_query_may_explain(const QbotJobQuery *query, guint32 job, guint32 owner, GError **error)
{
    return owner == getuid() || is_staff(query) ||
           qbot_fail(error, QBOT_ERROR_DENIED, "job %u is someone else's; qbot explains only your own", job);
}

/* slurmdbd may know a job that slurmctld has forgotten. */
static json_t *
explain_unlisted(QbotJobQuery *query, const char *word, const QbotJobId *id, GError *failure, GError **error)
{
    if (failure->code != QBOT_ERROR_NOT_FOUND) {
        g_propagate_error(error, g_error_copy(failure));
        return NULL;
    }
    if (query->survey == NULL &&
        (!open_cluster(query, getuid(), error) || !survey(query, QBOT_SCOPE_OWNER, error)))
        return NULL;
    return qbot_job_query_ended(query, word, id, error);
}

/* The daemon is asked about the job, and about as many of its owner's others as fit: first one of each
 * problem. */
static gboolean
rank_by_poll(QbotJobQuery *query, const QbotJob *job)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();

    if (query->has_ranked_all)
        return TRUE;
    if (job != NULL)
        g_ptr_array_add(jobs, (gpointer)job);
    QBOT_EACH (const QbotProblem, problem, query->survey->problems)
        g_ptr_array_add(jobs, problem->jobs->pdata[0]);
    QBOT_EACH (const QbotProblem, problem, query->survey->problems) {
        for (guint i = 1; i < problem->jobs->len; i++)
            g_ptr_array_add(jobs, problem->jobs->pdata[i]);
    }
    if (!qbot_daemon_poll_rank(query, jobs))
        return FALSE;
    query->has_ranked_all = jobs->len <= QBOT_MOST_RANKED;
    return TRUE;
}

/* job is the one to explain, or NULL for all of the owner's. */
static gboolean
widen(QbotJobQuery *query, QbotScope scope, const QbotJob *job, GError **error)
{
    return scope <= query->scope || (scope == QBOT_SCOPE_QUEUE && rank_by_poll(query, job)) ||
           survey(query, scope, error);
}

/* Loads what else it takes to explain the job, and returns the job as the survey then has it. */
static const QbotJob *
widen_for(QbotJobQuery *query, const QbotJob *job, const QbotJobId *id, QbotExplainFlags flags,
          GError **error)
{
    if (query->scope == QBOT_SCOPE_JOB &&
        (flags & QBOT_EXPLAIN_WHOLE_PROBLEM || !qbot_stands_alone(query->survey, job)))
        job = survey(query, QBOT_SCOPE_OWNER, error) ? find_surveyed(query, id, error) : NULL;
    if (job == NULL || job->state != QBOT_JOB_PENDING)
        return job;
    return widen(query, qbot_scope_needed(query->survey, job, query->waits_on_others), job, error)
               ? find_surveyed(query, id, error)
               : NULL;
}

static json_t *
take_first(json_t *entries)
{
    g_autoptr(json_t) owned = entries;

    return json_incref(json_array_get(owned, 0));
}

/* Slurm's PrivateData setting may hide from this user what the daemon can see. */
static gboolean
daemon_sees_more(const QbotJobQuery *query)
{
    return query->survey->snapshot->hidden != 0 && query->owner == getuid();
}

static json_t *
explain_found(QbotJobQuery *query, const QbotJob *job, const char *word, const QbotJobId *id,
              QbotExplainFlags flags, GError **error)
{
    query->job_owner = job->uid;
    if (!qbot_job_query_may_explain(query, id->job, job->uid, error))
        return NULL;
    job = widen_for(query, job, id, flags, error);
    if (job == NULL)
        return NULL;
    if (job->state == QBOT_JOB_ENDED)
        return qbot_job_query_ended(query, word, id, error);

    json_t *entry = job->state == QBOT_JOB_PENDING && daemon_sees_more(query)
                        ? take_first(qbot_daemon_poll_explain_hidden(query, word, job, flags))
                        : NULL;

    return entry != NULL ? entry : qbot_explain_id(&query->context, query->survey, id, flags);
}

/* word is NULL for all of the owner's jobs. */
static json_t *
explain_by_poll(QbotJobQuery *query, const char *word, guint32 owner, const QbotJobList *jobs,
                QbotExplainFlags flags)
{
    return query->accepts_poll && (owner == getuid() || getuid() == 0 || is_staff(query))
               ? qbot_daemon_poll_explain(query, word, owner, jobs, flags)
               : NULL;
}

static json_t *
explain_one(QbotJobQuery *query, const char *word, const QbotJobId *id, QbotExplainFlags flags,
            GError **error)
{
    g_autoptr(GError) failure = NULL;
    const QbotJob *job = find_known(query, id);
    g_autoptr(QbotJobList) records = job == NULL ? list_job(id, &failure) : NULL;

    if (records != NULL) {
        query->job_owner = qbot_job_list_owner(records);

        json_t *entry = take_first(explain_by_poll(query, word, query->job_owner, records, flags));

        if (entry != NULL)
            return entry;
        job = survey_listed(query, id, records, &failure);
    }
    return job != NULL ? explain_found(query, job, word, id, flags, error)
                       : explain_unlisted(query, word, id, failure, error);
}

json_t *
qbot_job_query_one(QbotJobQuery *query, const char *word, QbotExplainFlags flags, GError **error)
{
    QbotJobId id;
    json_t *entry =
        qbot_job_query_parse_id(word, &id, error) ? explain_one(query, word, &id, flags, error) : NULL;

    if (entry != NULL)
        qbot_daemon_poll_mark(query, entry);
    return entry;
}

static QbotScope
widest_scope_needed(const QbotJobQuery *query)
{
    QbotScope scope = QBOT_SCOPE_OWNER;

    QBOT_EACH (const QbotProblem, problem, query->survey->problems) {
        QbotScope needed = qbot_scope_needed(query->survey, problem->jobs->pdata[0], query->waits_on_others);

        scope = MAX(scope, needed);
    }
    return scope;
}

static json_t *
explain_owner_afresh(QbotJobQuery *query, guint32 uid, QbotJobList *jobs, QbotExplainFlags flags,
                     GError **error)
{
    if (!open_cluster(query, uid, error) ||
        !survey_snapshot(query, QBOT_SCOPE_OWNER, qbot_cluster_snapshot_of(query->cluster, jobs)))
        return NULL;
    if (uid != getuid() && !is_staff(query)) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_DENIED, "only staff may use --user");
        return NULL;
    }
    if (!widen(query, widest_scope_needed(query), NULL, error))
        return NULL;

    json_t *entries =
        daemon_sees_more(query) ? qbot_daemon_poll_explain_hidden(query, NULL, NULL, flags) : NULL;

    if (entries == NULL)
        entries = qbot_explain_owner(&query->context, query->survey, uid, flags);
    for (gsize i = 0; i < json_array_size(entries); i++)
        qbot_daemon_poll_mark(query, json_array_get(entries, i));
    return entries;
}

json_t *
qbot_job_query_owner(QbotJobQuery *query, const char *user, QbotExplainFlags flags, GError **error)
{
    guint32 uid = getuid();

    if (user != NULL && !qbot_user_id(user, &uid)) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_NOT_FOUND, "there is no user called %s", user);
        return NULL;
    }

    g_autoptr(QbotJobList) jobs = qbot_cluster_init(error) ? qbot_job_list_of_owner(uid, error) : NULL;

    if (jobs == NULL)
        return NULL;

    json_t *entries = explain_by_poll(query, NULL, uid, jobs, flags);

    return entries != NULL ? entries : explain_owner_afresh(query, uid, jobs, flags, error);
}
