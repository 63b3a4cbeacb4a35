/* qbot mute and qbot unmute. */
#include "bot/cli/account.h"

static char *
name_job(const json_t *entry)
{
    const char *job = qbot_json_text(entry, "job");

    return g_strcmp0(job, "all") == 0 ? g_strdup("every job") : g_strconcat("job ", job, NULL);
}

gboolean
qbot_cli_mute(const QbotInvocation *invocation, GError **error)
{
    g_autofree char *user = NULL;
    g_autofree char *duration = NULL;
    const GOptionEntry options[] = {
        {"for", 0, 0, G_OPTION_ARG_STRING, &duration, "End the mute after this long, such as 3d", "DURATION"},
        QBOT_OPTION_USER(&user),
        {0},
    };
    g_auto(GStrv) words =
        qbot_cli_parse(invocation, "JOB...|all [--for DURATION]", options, 1, G_MAXUINT, error);

    if (words == NULL)
        return FALSE;

    g_autoptr(json_t) answer = qbot_account_call(
        invocation, "mute", user,
        json_pack("{so ss*}", "jobs", qbot_account_split_jobs(words), "for", duration), error);
    g_autofree char *until =
        answer != NULL ? qbot_account_time(answer, "until", qbot_json_text(answer, "timezone")) : NULL;
    const json_t *jobs = json_object_get(answer, "jobs");

    for (gsize i = 0; i < json_array_size(jobs); i++) {
        const json_t *entry = json_array_get(jobs, i);
        g_autofree char *name = name_job(entry);

        qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "Muted %s%s%s. To undo: qbot unmute %s", name,
                          until != NULL ? " until " : "", until != NULL ? until : "",
                          qbot_json_text(entry, "job"));
        if (qbot_json_flag(entry, "unseen"))
            qbot_terminal_say(
                QBOT_STYLE_YELLOW, 0,
                "Unless it is very new, check the number: qbot has not seen %s among those of %s.", name,
                qbot_json_text(answer, "user"));
    }
    return answer != NULL;
}

gboolean
qbot_cli_unmute(const QbotInvocation *invocation, GError **error)
{
    g_autofree char *user = NULL;
    const GOptionEntry options[] = {QBOT_OPTION_USER(&user), {0}};
    g_auto(GStrv) words = qbot_cli_parse(invocation, "JOB...|all", options, 1, G_MAXUINT, error);

    if (words == NULL)
        return FALSE;

    g_autoptr(json_t) answer = qbot_account_call(
        invocation, "unmute", user, json_pack("{so}", "jobs", qbot_account_split_jobs(words)), error);
    const json_t *jobs = json_object_get(answer, "jobs");

    for (gsize i = 0; i < json_array_size(jobs); i++) {
        g_autofree char *name = name_job(json_array_get(jobs, i));

        qbot_terminal_say(QBOT_STYLE_PLAIN, 0,
                          qbot_json_flag(json_array_get(jobs, i), "was_muted") ? "Unmuted %s."
                                                                               : "There was no mute on %s.",
                          name);
    }
    if (qbot_json_flag(answer, "all_muted"))
        qbot_terminal_say(QBOT_STYLE_YELLOW, 0,
                          "The mute on every job still holds. To end it: qbot unmute all");
    return answer != NULL;
}
