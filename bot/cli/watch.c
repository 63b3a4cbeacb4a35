/* qbot watch and qbot unwatch: ask for word of a job's start and end, or stop that. */
#include "bot/cli/account.h"
#include "bot/cli/job_query.h"

#include <unistd.h>

enum {
    JOBS_SHOWN = 20
};

static gboolean
has_started(const QbotSnapshot *snapshot, const QbotJob *job)
{
    const QbotFamily *family = qbot_snapshot_family(snapshot, job->family);

    return family != NULL ? family->pending_records < family->records : job->state != QBOT_JOB_PENDING;
}

/* Slurm is asked, because the job may be newer than the daemon's last poll. */
static gboolean
add_job(QbotJobQuery *query, const char *word, json_t *body, gboolean *all_ended, GError **error)
{
    QbotJobId id;

    if (!qbot_job_query_parse_id(word, &id, error))
        return FALSE;
    id.task = QBOT_NO_TASK;

    const QbotJob *job = qbot_job_query_find(query, &id, error);

    if (job == NULL)
        return FALSE;
    if (job->uid != getuid())
        return qbot_fail(error, QBOT_ERROR_DENIED, "job %u is someone else's; you can watch only your own",
                         id.job);
    /* Of an array, an ended task is found only if every task has ended. */
    *all_ended &= job->state == QBOT_JOB_ENDED;
    json_array_append_new(json_object_get(body, "jobs"), json_sprintf("%u", job->family));
    if (has_started(query->survey->snapshot, job))
        json_array_append_new(json_object_get(body, "started"), json_sprintf("%u", job->family));
    return TRUE;
}

gboolean
qbot_cli_watch(const QbotInvocation *invocation, GError **error)
{
    g_auto(GStrv) words = qbot_cli_parse(invocation, "JOB...", NULL, 1, G_MAXUINT, error);
    g_auto(QbotJobQuery) query = {0};

    if (words == NULL || !qbot_job_query_open(&query, invocation, error))
        return FALSE;

    g_autoptr(json_t) typed = qbot_account_split_jobs(words);
    g_autoptr(json_t) body = json_pack("{s[] s[]}", "jobs", "started");
    const json_t *jobs = json_object_get(body, "jobs");
    gboolean all_ended = TRUE;

    for (gsize i = 0; i < json_array_size(typed); i++) {
        if (!add_job(&query, json_string_value(json_array_get(typed, i)), body, &all_ended, error))
            return FALSE;
    }

    g_autoptr(json_t) answer = qbot_account_call(invocation, "watch", NULL, json_incref(body), error);
    g_autofree char *list = qbot_account_list_jobs(jobs, JOBS_SHOWN);
    gboolean one = json_array_size(jobs) == 1;
    gboolean all_started = json_array_size(json_object_get(body, "started")) == json_array_size(jobs);

    if (answer != NULL && all_ended)
        qbot_terminal_say(QBOT_STYLE_PLAIN, 0,
                          "%s %s %s already ended. You will get a message that says how.",
                          one ? "Job" : "Jobs", list, one ? "has" : "have");
    else if (answer != NULL)
        qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "Watching %s %s. You will get a message when %s %s.",
                          one ? "job" : "jobs", list, one ? "it" : "each",
                          all_started ? "ends" : "starts, and one when it ends");
    return answer != NULL;
}

gboolean
qbot_cli_unwatch(const QbotInvocation *invocation, GError **error)
{
    g_autofree char *user = NULL;
    const GOptionEntry options[] = {QBOT_OPTION_USER(&user), {0}};
    g_auto(GStrv) words = qbot_cli_parse(invocation, "JOB...|all", options, 1, G_MAXUINT, error);
    g_autoptr(json_t) answer =
        words != NULL ? qbot_account_call(invocation, "unwatch", user,
                                          json_pack("{so}", "jobs", qbot_account_split_jobs(words)), error)
                      : NULL;
    g_autofree char *list = qbot_account_list_jobs(json_object_get(answer, "jobs"), JOBS_SHOWN);

    if (answer != NULL && *list != '\0')
        qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "No longer watching %s.", list);
    else if (answer != NULL)
        qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "No such job was being watched, so nothing has changed.");
    return answer != NULL;
}
