/* qbot fix: shows the fixes, runs the chosen one as the caller, and says how the job stands then. */
#include "bot/base/text.h"
#include "bot/base/user.h"
#include "bot/cli/job_query.h"
#include "bot/cli/terminal.h"
#include "bot/control/protocol.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_TRIES = 3,
    SETTLE_MS = 1500
};

static const json_t *
nth_runnable(const json_t *entry, guint number)
{
    const json_t *fix = NULL;
    gsize i = 0;

    json_array_foreach (json_object_get(entry, "fixes"), i, fix) {
        if (json_array_size(json_object_get(fix, "commands")) > 0 && --number == 0)
            return fix;
    }
    return NULL;
}

static gboolean
is_cancelling(const json_t *fix)
{
    return g_strcmp0(qbot_json_text(fix, "effect"), "cancels") == 0;
}

/* Returns the number chosen, or 0 for none. */
static guint
ask(guint count, guint picked)
{
    g_autofree char *question = picked > 0 || count == 1
                                    ? g_strdup_printf("Run fix %u? [y/N]", MAX(picked, 1))
                                    : g_strdup_printf("Run which fix? [1-%u, or Enter for none]", count);
    g_autofree char *answer = qbot_terminal_ask(question);
    guint64 number = 0;

    if (answer == NULL)
        return 0;
    if (g_ascii_strcasecmp(answer, "y") == 0 || g_ascii_strcasecmp(answer, "yes") == 0)
        return picked > 0 || count == 1 ? MAX(picked, 1) : 0;
    return picked == 0 && g_ascii_string_to_unsigned(answer, 10, 1, count, &number, NULL) ? (guint)number : 0;
}

/* Slurm refuses updates for a moment while it writes the job to the accounting database. */
static gboolean
is_temporary(const char *complaint)
{
    return strstr(complaint, "try again") != NULL || strstr(complaint, "temporarily unavailable") != NULL;
}

/* An update of an array names each task that has ended meanwhile as a failure, and changes the others. */
static gboolean
failed_only_for_ended_tasks(const char *complaint)
{
    return g_regex_match_simple("\\A(\\d+_\\S+: (Job has already finished|No error)\\n)+\\z", complaint, 0,
                                0);
}

static gboolean
run_command(const char *line, GError **error)
{
    g_auto(GStrv) words = NULL;
    g_autofree char *shown = qbot_text_line(line, 200);

    /* The line may have come from the daemon, which must not be able to run other programs as the caller. */
    if (!g_shell_parse_argv(line, NULL, &words, NULL) ||
        (strcmp(words[0], "scontrol") != 0 && strcmp(words[0], "scancel") != 0))
        return qbot_fail(error, QBOT_ERROR_FAILED, "refusing to run: %s", shown);
    qbot_terminal_say(QBOT_STYLE_DIM, 0, "$ %s", shown);
    (void)fflush(stdout);
    for (int tries = 1;; tries++) {
        g_autofree char *complaint = NULL;
        int status = 0;

        if (!g_spawn_sync(NULL, words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, &complaint, &status,
                          error))
            return FALSE;
        if ((WIFEXITED(status) && WEXITSTATUS(status) == 0) || failed_only_for_ended_tasks(complaint))
            return TRUE;
        if (tries == MOST_TRIES || !is_temporary(complaint)) {
            g_autofree char *said = qbot_text_line(g_strstrip(complaint), 400);

            return qbot_fail(error, QBOT_ERROR_FAILED, "Slurm refused that: %s", said);
        }
        g_usleep(G_USEC_PER_SEC);
    }
}

/* scontrol can succeed without curing the job, so the job is diagnosed again. */
static gboolean
show_outcome(QbotJobQuery *query, const char *job, const json_t *fix, GError **error)
{
    g_usleep(SETTLE_MS * G_TIME_SPAN_MILLISECOND);
    g_clear_pointer(&query->survey, qbot_survey_unref);

    g_autoptr(json_t) entry = qbot_job_query_one(query, job, 0, error);

    if (entry == NULL)
        return FALSE;
    putchar('\n');
    if (g_strcmp0(qbot_json_text(entry, "verdict"), "never") != 0) {
        qbot_show_headline(entry);
        return TRUE;
    }
    qbot_show_entry(entry);
    return is_cancelling(fix) || qbot_fail(error, QBOT_ERROR_FAILED, "the job still cannot start");
}

/* Without --pick, --yes runs the first fix only where that is what a support desk would do unasked. */
static gboolean
check_first_is_safe(const json_t *entry, GError **error)
{
    const json_t *first = json_array_get(json_object_get(entry, "fixes"), 0);

    if (is_cancelling(nth_runnable(entry, 1)))
        return qbot_fail(error, QBOT_ERROR_FAILED, "the only command is to cancel; to do that, add --pick 1");
    if (first != nth_runnable(entry, 1))
        return qbot_fail(error, QBOT_ERROR_FAILED,
                         "nothing was changed, because the best course is the advice above. To run a "
                         "numbered fix all the same, add --pick 1");
    if (g_strcmp0(qbot_json_text(first, "rank"), "dependency") == 0)
        return qbot_fail(
            error, QBOT_ERROR_FAILED,
            "nothing was changed, because the first fix drops a dependency. To do that, add --pick 1");
    return TRUE;
}

static void
note_other_owner(const QbotJobQuery *query, const json_t *entry)
{
    g_autofree char *owner = query->job_owner != getuid() ? qbot_user_name(query->job_owner, NULL) : NULL;

    if (query->job_owner == getuid())
        return;
    qbot_show_note(query, "other-owner",
                   json_pack("{s:O, s:s}", "job", json_object_get(entry, "job"), "owner",
                             owner != NULL ? owner : "another user"));
    putchar('\n');
}

static const json_t *
choose(const json_t *entry, guint count, int pick, gboolean yes, GError **error)
{
    if (pick > (int)count) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE, "there is no fix %d; pick from 1 to %u", pick,
                    count);
        return NULL;
    }
    if (yes && pick == 0 && !check_first_is_safe(entry, error))
        return NULL;

    guint number = yes ? (guint)MAX(pick, 1) : ask(count, (guint)pick);

    if (number == 0 && !isatty(STDIN_FILENO) && feof(stdin))
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_FAILED,
                    "nothing was changed; with nobody to ask, give --pick N --yes");
    return number > 0 ? nth_runnable(entry, number) : NULL;
}

/* The commands that were shown may need a shell, as for $(seq …). The same fix is made again without one,
 * from the same snapshot, and that is what runs. */
static gboolean
run_fix(QbotJobQuery *query, const char *job, const json_t *shown, const json_t *fix, QbotExplainFlags flags,
        GError **error)
{
    g_autoptr(json_t) plain = qbot_job_query_one(query, job, flags | QBOT_EXPLAIN_NO_SHELL, error);
    const json_t *same = NULL, *command = NULL;
    gsize i = 0;

    if (plain == NULL)
        return FALSE;
    for (guint number = 1; same == NULL && nth_runnable(shown, number) != NULL; number++)
        same = nth_runnable(shown, number) == fix ? nth_runnable(plain, number) : NULL;
    if (same == NULL || !json_equal(json_object_get(same, "text"), json_object_get(fix, "text")))
        return qbot_fail(error, QBOT_ERROR_FAILED,
                         "the job has changed meanwhile, so nothing was run; try again");
    json_array_foreach (json_object_get(same, "commands"), i, command) {
        if (!run_command(json_string_value(command), error))
            return FALSE;
    }
    return show_outcome(query, job, fix, error);
}

gboolean
qbot_cli_fix(const QbotInvocation *invocation, GError **error)
{
    gboolean yes = FALSE, all = FALSE;
    int pick = G_MININT;
    const GOptionEntry options[] = {
        {"pick", 0, 0, G_OPTION_ARG_INT, &pick, "Run the fix with this number", "N"},
        {"yes", 'y', 0, G_OPTION_ARG_NONE, &yes, "Do not ask; without --pick, run the first if that is safe",
         NULL},
        {"all", 0, 0, G_OPTION_ARG_NONE, &all, "Fix all of my jobs that have the same problem", NULL},
        {0},
    };
    g_auto(GStrv) words = qbot_cli_parse(invocation, "JOB [--pick N] [--yes] [--all]", options, 1, 1, error);
    g_auto(QbotJobQuery) query = {0};
    QbotExplainFlags flags = all ? QBOT_EXPLAIN_WHOLE_PROBLEM : 0;

    if (words != NULL && pick != G_MININT && pick < 1)
        return qbot_fail(error, QBOT_ERROR_USAGE, "--pick takes a fix's number, from 1");
    if (words == NULL || !qbot_job_query_open(&query, invocation, error))
        return FALSE;

    g_autoptr(json_t) entry = qbot_job_query_one(&query, words[0], flags, error);

    if (entry == NULL)
        return FALSE;
    note_other_owner(&query, entry);

    guint count = qbot_show_entry(entry);
    const char *verdict = qbot_json_text(entry, "verdict");

    putchar('\n');
    if (count == 0) {
        qbot_show_note(&query, "no-command", json_pack("{s:b}", "pending", verdict != NULL));
        return g_strcmp0(verdict, "never") != 0 && g_strcmp0(verdict, "blocked") != 0;
    }

    const json_t *fix = choose(entry, count, MAX(pick, 0), yes, error);

    if (fix == NULL && *error == NULL)
        qbot_show_note(&query, "nothing-changed", NULL);
    return fix != NULL ? run_fix(&query, words[0], entry, fix, flags, error) : *error == NULL;
}
