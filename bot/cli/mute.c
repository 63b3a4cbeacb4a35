/* qbot mute and qbot unmute. */
#include "bot/cli/account.h"
#include "bot/message/quantity.h"

static char *
name_job(const json_t *entry)
{
    const char *job = qbot_json_text(entry, "job");

    return g_strcmp0(job, "all") == 0 ? g_strdup("every job") : g_strconcat("job ", job, NULL);
}

static void
print_coverage(const json_t *entry, gboolean whole_problem)
{
    gint64 count = qbot_json_number(entry, whole_problem ? "others" : "others_unmuted");
    g_autofree char *others = qbot_say_count(count);

    if (qbot_json_flag(entry, "array"))
        qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "That covers every task of the array.");
    if (count == 0)
        return;
    if (whole_problem)
        qbot_terminal_say(
            QBOT_STYLE_PLAIN, 0,
            "That also covers %s other %s the same problem, but not jobs that you submit later.", others,
            count == 1 ? "job that has" : "jobs that have");
    else
        qbot_terminal_say(
            QBOT_STYLE_YELLOW, 0,
            "You will still hear about %s other %s the same problem. To mute %s too: qbot mute %s --all",
            others, count == 1 ? "job that has" : "jobs that have", count == 1 ? "it" : "them",
            qbot_json_text(entry, "job"));
}

gboolean
qbot_cli_mute(const QbotInvocation *invocation, GError **error)
{
    g_autofree char *user = NULL;
    g_autofree char *duration = NULL;
    gboolean whole_problem = FALSE;
    const GOptionEntry options[] = {
        {"all", 0, 0, G_OPTION_ARG_NONE, &whole_problem, "Also mute my other jobs that have the same problem",
         NULL},
        {"for", 0, 0, G_OPTION_ARG_STRING, &duration, "End the mute after this long, such as 3d", "DURATION"},
        QBOT_OPTION_USER(&user),
        {0},
    };
    g_auto(GStrv) words =
        qbot_cli_parse(invocation, "JOB...|all [--all] [--for DURATION]", options, 1, G_MAXUINT, error);

    if (words == NULL)
        return FALSE;

    g_autoptr(json_t) answer =
        qbot_account_call(invocation, "mute", user,
                          json_pack("{so ss* sb}", "jobs", qbot_account_split_jobs(words), "for", duration,
                                    "whole_problem", whole_problem),
                          error);
    g_autofree char *until =
        answer != NULL ? qbot_account_time(answer, "until", qbot_json_text(answer, "timezone")) : NULL;
    const json_t *jobs = json_object_get(answer, "jobs");

    for (gsize i = 0; i < json_array_size(jobs); i++) {
        const json_t *entry = json_array_get(jobs, i);
        g_autofree char *name = name_job(entry);

        qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "Muted %s%s%s. To undo: qbot unmute %s", name,
                          until != NULL ? " until " : "", until != NULL ? until : "",
                          qbot_json_text(entry, "job"));
        print_coverage(entry, whole_problem);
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
        const json_t *entry = json_array_get(jobs, i);
        const char *other = qbot_json_text(entry, "covered_by");
        g_autofree char *name = name_job(entry);

        if (other != NULL)
            qbot_terminal_say(QBOT_STYLE_YELLOW, 0,
                              "The mute of job %s and its problem still covers %s. To end it: qbot unmute %s",
                              other, name, other);
        else
            qbot_terminal_say(QBOT_STYLE_PLAIN, 0,
                              qbot_json_flag(entry, "was_muted") ? "Unmuted %s." : "There was no mute on %s.",
                              name);
    }
    if (qbot_json_flag(answer, "all_muted"))
        qbot_terminal_say(QBOT_STYLE_YELLOW, 0,
                          "The mute on every job still holds. To end it: qbot unmute all");
    return answer != NULL;
}
