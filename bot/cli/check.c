/* qbot check: says what would become of a job, without submitting it. */
#include "bot/base/cluster_option.h"
#include "bot/base/text.h"
#include "bot/base/user.h"
#include "bot/cli/choose_cluster.h"
#include "bot/cli/daemon_forecasts.h"
#include "bot/cli/job_query.h"
#include "bot/cli/terminal.h"
#include "bot/control/protocol.h"
#include "bot/message/explain_check.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    EXIT_WOULD_NOT_RUN = 3
};

static const char usage[] = "[--json] [SBATCH OPTIONS] [SCRIPT [ARGUMENT...]]";

static gboolean
is_own_option(const QbotOptionUse *use)
{
    const char *word = use->line->words->pdata[use->first];

    return g_str_equal(word, "--json") || qbot_option_is(use, "help") || qbot_option_is(use, "usage");
}

/* Returns: (transfer full): "check", and those of the words that are not for sbatch, which the submission
 * loses. */
static GStrv
take_own_words(QbotSubmission *submission)
{
    g_autoptr(GStrvBuilder) own = g_strv_builder_new();
    GPtrArray *after = submission->script_words;
    gboolean any = FALSE;

    g_strv_builder_add(own, "check");
    QBOT_EACH (QbotOptionLine, line, submission->command_line) {
        for (QbotOptionUse use = qbot_option_at(line, 0); use.count > 0;
             use = qbot_option_at(line, use.first + use.count)) {
            if (!is_own_option(&use))
                continue;
            g_strv_builder_add(own, use.option != NULL ? "--help" : line->words->pdata[use.first]);
            qbot_option_line_replace(line, use.first, use.count, NULL);
            use.count = 0;
            any = TRUE;
        }
    }
    /* What follows the script's name is the script's, but nobody means that by "qbot check job.sh --json". */
    if (!any && after->len == 2 && g_str_equal(after->pdata[1], "--json"))
        g_strv_builder_add(own, g_ptr_array_remove_index(after, 1));
    return g_strv_builder_end(own);
}

static QbotCheck *
check_against(QbotJobQuery *query, const QbotAttempt *attempt, const QbotSubmitter *submitter,
              gboolean whole_queue, GError **error)
{
    QbotSnapshot *snapshot = qbot_cluster_snapshot(query->cluster, whole_queue, error);

    return snapshot != NULL ? qbot_check_new(attempt, submitter, snapshot, qbot_job_query_site(query)) : NULL;
}

static json_t *
check_submission(QbotJobQuery *query, const QbotSubmission *submission, GError **error)
{
    g_autofree char *user = qbot_user_name(getuid(), error);
    g_autofree char *host = g_strndup(g_get_host_name(), strcspn(g_get_host_name(), "."));
    const QbotSubmitter submitter = {.uid = getuid(), .gid = getgid(), .name = user, .host = host};
    QbotAttempt attempt;

    if (user == NULL || !qbot_cluster_init(error))
        return NULL;
    query->cluster = qbot_cluster_open(submitter.uid, error);
    if (query->cluster == NULL || !qbot_attempt_run(&attempt, submission, error))
        return NULL;

    /* The owner's own jobs cost the controller far less, and do for a job that could not run. */
    g_autoptr(QbotCheck) check = check_against(query, &attempt, &submitter, FALSE, error);

    if (check != NULL && check->needs_queue && !(check->plan.snapshot->hidden & QBOT_HIDDEN_JOBS)) {
        qbot_check_free(check);
        check = check_against(query, &attempt, &submitter, TRUE, error);
    }
    if (check != NULL && check->survey != NULL)
        query->forecasts = qbot_daemon_forecasts_attach(check->survey, query->config);
    return check != NULL ? qbot_explain_check(&query->context, check) : NULL;
}

static gboolean
is_among(const json_t *warning, const json_t *findings)
{
    const json_t *finding = NULL;
    gsize i = 0;

    json_array_foreach (findings, i, finding) {
        if (json_equal(json_object_get(finding, "text"), json_object_get(warning, "text")))
            return TRUE;
    }
    return FALSE;
}

static void
show_answer(const QbotJobQuery *query, const json_t *answer)
{
    const json_t *warning = NULL;
    gboolean first = TRUE;
    gsize i = 0;

    qbot_show_entry(answer);
    json_array_foreach (json_object_get(answer, "warnings"), i, warning) {
        g_autoptr(json_t) values = json_pack("{s:O}", "text", json_object_get(warning, "text"));
        g_autofree char *text = qbot_templates_render(query->templates, "check/warning", values);

        if (is_among(warning, json_object_get(answer, "findings")))
            continue;
        if (first)
            putchar('\n');
        first = FALSE;
        qbot_terminal_say(QBOT_STYLE_YELLOW, 0, "%s", text);
    }
}

/* For cli_filter.lua. A hold is what the owner or the site asked for, so it is no news. */
static gboolean
tell_if_never(QbotJobQuery *query, const char *job, GError **error)
{
    g_autoptr(json_t) entry = qbot_job_query_one(query, job, 0, error);
    const json_t *finding = json_array_get(json_object_get(entry, "findings"), 0), *fix = NULL;
    gsize i = 0;

    if (entry == NULL)
        return FALSE;
    if (g_strcmp0(qbot_json_text(entry, "verdict"), "never") != 0 ||
        g_str_has_prefix(qbot_json_text(finding, "cause"), "held-by-"))
        return TRUE;
    json_array_foreach (json_object_get(entry, "fixes"), i, fix) {
        if (g_strcmp0(qbot_json_text(fix, "effect"), "unblocks") == 0 &&
            g_strcmp0(qbot_json_text(fix, "rank"), "dependency") != 0) {
            json_object_set(entry, "fix", (json_t *)fix);
            break;
        }
    }

    g_autofree char *text = qbot_templates_render(query->templates, "check/submitted", entry);

    qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "%s", text);
    return qbot_cli_exit(EXIT_WOULD_NOT_RUN, error);
}

/* The order is sbatch's. A name that came from qbot's own -M or from the environment is put on the command
 * line, so that sbatch gets it, and so does whoever pastes a fix. */
static gboolean
choose_cluster(QbotSubmission *submission, GError **error)
{
    QbotOptionUse typed = qbot_submission_on_command_line(submission, 0, "clusters");
    QbotOptionUse in_script = qbot_submission_in_script(submission, 0, "clusters");

    if (typed.value != NULL)
        return qbot_cluster_option_set(typed.value, "-M", error);
    if (!qbot_follow_cluster_variable("SLURM_CLUSTERS", error) ||
        !qbot_follow_cluster_variable("SBATCH_CLUSTERS", error))
        return FALSE;
    if (qbot_cluster_option() == NULL)
        return in_script.value == NULL ||
               qbot_cluster_option_set(in_script.value, "the script's --clusters", error);
    qbot_option_line_replace(
        submission->command_line->pdata[0], 0, 0,
        qbot_arena_take(submission->arena, g_strconcat("--clusters=", qbot_cluster_option(), NULL)));
    return TRUE;
}

static gboolean
open_query(QbotJobQuery *query, const QbotInvocation *invocation, GError **error)
{
    g_autofree char *own_config = invocation->config_path == NULL ? qbot_config_of_cluster() : NULL;

    return qbot_job_query_open(
        query, own_config != NULL ? &(QbotInvocation){.config_path = own_config} : invocation, error);
}

gboolean
qbot_cli_check(const QbotInvocation *invocation, GError **error)
{
    gboolean as_json = FALSE;
    g_autofree char *submitted = NULL;
    const GOptionEntry options[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
        {"submitted", 0, 0, G_OPTION_ARG_STRING, &submitted,
         "For cli_filter.lua: speak only if this job, just submitted, can never run", "JOB"},
        {0},
    };
    g_autoptr(QbotArena) arena = qbot_arena_create();
    QbotSubmission *submission = qbot_submission_new(arena, (const char *const *)invocation->words + 1);
    gboolean is_filter =
        invocation->words[1] != NULL && g_str_has_prefix(invocation->words[1], "--submitted");
    g_auto(GStrv) own = is_filter ? g_strdupv(invocation->words) : take_own_words(submission);
    g_auto(GStrv) others = qbot_cli_parse(&(QbotInvocation){.words = own}, usage, options, 0, 0, error);
    g_auto(QbotJobQuery) query = {0};

    if (others == NULL)
        return FALSE;
    if (submitted != NULL)
        return qbot_follow_cluster_variable("SLURM_CLUSTERS", error) &&
               open_query(&query, invocation, error) && tell_if_never(&query, submitted, error);
    if (!qbot_submission_read_script(submission, error) || !choose_cluster(submission, error) ||
        !open_query(&query, invocation, error))
        return FALSE;

    g_autoptr(json_t) answer = check_submission(&query, submission, error);

    if (answer == NULL)
        return FALSE;
    if (as_json)
        qbot_terminal_json(answer);
    else
        show_answer(&query, answer);
    return g_strcmp0(qbot_json_text(answer, "verdict"), "never") != 0 ||
           qbot_cli_exit(EXIT_WOULD_NOT_RUN, error);
}
