#include "bot/cli/job_query.h"

#include "bot/base/text.h"
#include "bot/base/user.h"
#include "bot/control/client.h"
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

static gboolean
survey(QbotJobQuery *query, QbotScope scope, GError **error)
{
    QbotSnapshot *snapshot = scope == QBOT_SCOPE_EVERYTHING
                                 ? qbot_cluster_load(error)
                                 : qbot_cluster_snapshot(query->cluster, scope == QBOT_SCOPE_QUEUE, error);

    if (snapshot == NULL)
        return FALSE;
    g_clear_pointer(&query->survey, qbot_survey_unref);
    query->scope = scope;
    query->survey = qbot_survey_new(snapshot, qbot_job_query_site(query));
    return TRUE;
}

static gboolean
survey_owner(QbotJobQuery *query, guint32 uid, GError **error)
{
    g_clear_pointer(&query->cluster, qbot_cluster_close);
    query->cluster = qbot_cluster_open(uid, error);
    query->owner = uid;
    if (query->cluster == NULL || !survey(query, QBOT_SCOPE_OWNER, error))
        return FALSE;
    query->waits_on_others = qbot_waits_on_others(query->survey->snapshot);
    query->slurm_staff = query->survey->snapshot->caller_is_staff;
    return TRUE;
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

/* Slurm's PrivateData setting may hide from this user what the daemon can see, so the daemon is asked to
 * explain the job. Returns NULL if nothing is hidden or it does not answer. */
static json_t *
ask_daemon(const QbotJobQuery *query, const QbotJob *job, const char *word, QbotExplainFlags flags)
{
    if (query->survey->snapshot->hidden == 0 || job->state != QBOT_JOB_PENDING || job->uid != getuid())
        return NULL;

    g_autoptr(json_t) body = json_pack("{s:[{s:s, s:I}], s:b, s:b, s:s}", "jobs", "job", word, "fingerprint",
                                       (json_int_t)qbot_job_fingerprint(job), "all",
                                       (flags & (QBOT_EXPLAIN_WHOLE_PROBLEM | QBOT_EXPLAIN_GROUPED)) != 0,
                                       "no_shell", (flags & QBOT_EXPLAIN_NO_SHELL) != 0, "timezone",
                                       g_time_zone_get_identifier(query->context.zone));
    g_autoptr(json_t) answer = qbot_client_call(query->config, "why", body, NULL);
    json_t *entry = json_array_get(json_object_get(answer, "jobs"), 0);

    return json_is_object(entry) ? json_incref(entry) : NULL;
}

const QbotJob *
qbot_job_query_find(QbotJobQuery *query, const QbotJobId *id, GError **error)
{
    const QbotJob *job = query->survey != NULL ? qbot_explain_find(query->survey, id) : NULL;
    guint32 owner = 0;

    if (job != NULL && job->uid == query->owner)
        return job;
    if (!qbot_cluster_init(error) || !qbot_cluster_find_owner(id->job, &owner, error) ||
        !survey_owner(query, owner, error))
        return NULL;
    job = qbot_explain_find(query->survey, id);
    if (job == NULL && id->task != QBOT_NO_TASK)
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_NOT_FOUND, "job %u has no task or part %u in the queue",
                    id->job, id->task);
    else if (job == NULL)
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_NOT_FOUND, "job %u has just left the queue", id->job);
    return job;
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
    return query->survey != NULL || survey_owner(query, getuid(), error)
               ? qbot_job_query_ended(query, word, id, error)
               : NULL;
}

json_t *
qbot_job_query_one(QbotJobQuery *query, const char *word, QbotExplainFlags flags, GError **error)
{
    QbotJobId id;
    g_autoptr(GError) failure = NULL;

    if (!qbot_job_query_parse_id(word, &id, error))
        return NULL;

    const QbotJob *job = qbot_job_query_find(query, &id, &failure);

    if (job == NULL)
        return explain_unlisted(query, word, &id, failure, error);
    query->job_owner = job->uid;
    if (!qbot_job_query_may_explain(query, id.job, job->uid, error))
        return NULL;
    if (job->state == QBOT_JOB_ENDED)
        return qbot_job_query_ended(query, word, &id, error);

    QbotScope scope = job->state == QBOT_JOB_PENDING
                          ? qbot_scope_needed(query->survey, job, query->waits_on_others)
                          : QBOT_SCOPE_OWNER;

    if (scope > query->scope &&
        (!survey(query, scope, error) || (job = qbot_job_query_find(query, &id, error)) == NULL))
        return NULL;

    json_t *entry = ask_daemon(query, job, word, flags);

    return entry != NULL ? entry : qbot_explain_id(&query->context, query->survey, &id, flags);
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

/* Does the same for all of the caller's jobs. The fingerprint makes the daemon decline if they have changed
 * since its poll. */
static json_t *
ask_daemon_for_all(const QbotJobQuery *query, guint32 uid, QbotExplainFlags flags)
{
    const QbotSnapshot *snapshot = query->survey->snapshot;

    if (snapshot->hidden == 0 || uid != getuid())
        return NULL;

    g_autoptr(json_t) body = json_pack(
        "{s:I, s:b, s:s}", "fingerprint", (json_int_t)qbot_snapshot_fingerprint(snapshot, uid), "grouped",
        (flags & QBOT_EXPLAIN_GROUPED) != 0, "timezone", g_time_zone_get_identifier(query->context.zone));
    g_autoptr(json_t) answer = qbot_client_call(query->config, "why", body, NULL);

    return json_incref(json_object_get(answer, "jobs"));
}

json_t *
qbot_job_query_owner(QbotJobQuery *query, const char *user, QbotExplainFlags flags, GError **error)
{
    guint32 uid = getuid();

    if (user != NULL && !qbot_user_id(user, &uid)) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_NOT_FOUND, "there is no user called %s", user);
        return NULL;
    }
    if (!qbot_cluster_init(error) || !survey_owner(query, uid, error))
        return NULL;
    if (uid != getuid() && !is_staff(query)) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_DENIED, "only staff may use --user");
        return NULL;
    }
    QbotScope scope = widest_scope_needed(query);

    if (scope > query->scope && !survey(query, scope, error))
        return NULL;

    json_t *entries = ask_daemon_for_all(query, uid, flags);

    return entries != NULL ? entries : qbot_explain_owner(&query->context, query->survey, uid, flags);
}
