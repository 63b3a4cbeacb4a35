#include "bot/control/account.h"

#include "bot/alert/mutes.h"
#include "bot/base/text.h"
#include "bot/config/site_address.h"

const QbotNotifier *
qbot_request_channel(const QbotRequest *request, GError **error)
{
    const char *name = qbot_json_text(request->body, "channel");

    return qbot_notifier_find(name != NULL ? name : "", error);
}

char *
qbot_request_show_address(const QbotRequest *request, const QbotNotifier *notifier, const char *stored)
{
    if (*stored == '\0')
        return notifier->default_address(request->setup->config, request->user, QBOT_ADDRESS_SECONDS, NULL);
    return notifier->show_address(stored);
}

static char *
render(const QbotRequest *request, const char *name, const char *part, const json_t *values)
{
    g_autofree char *path = g_strconcat("account/", name, "/", part, NULL);

    return qbot_templates_render(request->setup->templates, path, values);
}

QbotMessage *
qbot_request_compose(const QbotRequest *request, const char *name, json_t *values)
{
    g_autoptr(QbotSurvey) survey = request->service->survey(request->service->daemon);
    g_autofree char *cluster = qbot_text_line(survey != NULL ? survey->snapshot->cluster_name : NULL, 60);

    json_object_update_new(values, json_pack("{ss ss ss sb ss?}", "cluster", cluster, "user", request->user,
                                             "caller", request->caller, "by_staff",
                                             !g_str_equal(request->user, request->caller), "support",
                                             request->setup->config->site.support));

    g_autofree char *subject = g_strdelimit(render(request, name, "subject", values), "\r\n", ' ');
    g_autofree char *text = render(request, name, "text", values);
    g_autofree char *command = render(request, name, "command", values);
    g_autofree char *footer = render(request, name, "footer", values);
    QbotMessage *message = qbot_message_new(subject, footer);
    QbotSection *section = qbot_message_add_section(message, QBOT_TONE_NEUTRAL, NULL, NULL);

    qbot_section_add(section, QBOT_BLOCK_TEXT, text);
    qbot_section_add(section, QBOT_BLOCK_COMMANDS, command);
    return message;
}

GHashTable *
qbot_request_own_jobs(const QbotRequest *request)
{
    g_autoptr(QbotSurvey) survey = request->service->survey(request->service->daemon);

    if (survey == NULL || (survey->snapshot->hidden & QBOT_HIDDEN_JOBS))
        return NULL;

    GHashTable *jobs = g_hash_table_new(NULL, NULL);

    QBOT_EACH (const QbotJob, job, survey->snapshot->jobs) {
        if (job->uid != request->uid)
            continue;
        g_hash_table_insert(jobs, GUINT_TO_POINTER(job->id), GUINT_TO_POINTER(job->family));
        g_hash_table_insert(jobs, GUINT_TO_POINTER(job->family), GUINT_TO_POINTER(job->family));
    }
    return jobs;
}

gboolean
qbot_mute_is_obsolete(const QbotMute *mute, GHashTable *own_jobs, gint64 now)
{
    /* A recent mute may be for a job that no poll has seen yet, so it is kept for a day. */
    return mute->job != 0 && own_jobs != NULL && mute->created < now - QBOT_DAY &&
           !g_hash_table_contains(own_jobs, GUINT_TO_POINTER(mute->job));
}

gboolean
qbot_request_has_muted_problem(const QbotRequest *request, const QbotMute *mute)
{
    g_autoptr(QbotSurvey) survey =
        mute->whole_problem ? request->service->survey(request->service->daemon) : NULL;

    if (survey == NULL)
        return FALSE;
    QBOT_EACH (const QbotProblem, problem, survey->problems) {
        if (problem->uid == request->uid && qbot_mute_is_for_problem(mute, problem))
            return TRUE;
    }
    return FALSE;
}

json_t *
qbot_json_muted_job(guint32 job)
{
    return job != 0 ? json_sprintf("%u", job) : json_string("all");
}
