/* qbot why: explains jobs, or one of Slurm's reasons. */
#include "bot/base/suggest.h"
#include "bot/base/text.h"
#include "bot/cli/job_query.h"
#include "bot/cli/terminal.h"
#include "bot/control/json_time.h"
#include "bot/control/protocol.h"
#include "bot/message/quantity.h"
#include "bot/message/reasons.h"

#include <stdio.h>

enum {
    /* For more jobs than this, it is cheaper to read all of their owner's than to ask about each. */
    MOST_ASKED_SINGLY = 4,
    YOUNGEST_POLL_TO_NOTE = 5, /* seconds */
};

static gboolean
fail_unknown_reason(const char *word, GError **error)
{
    g_auto(GStrv) reasons = qbot_reason_list();
    g_autofree char *shown = qbot_text_line(word, 60);
    const char *near = qbot_suggest(word, (const char *const *)reasons);

    return qbot_fail(
        error, QBOT_ERROR_USAGE, "\"%s\" is neither a job id, such as 4701, nor one of Slurm's reasons%s%s%s",
        shown, near != NULL ? "; did you mean " : "", near != NULL ? near : "", near != NULL ? "?" : "");
}

/* The shell may have split "ReqNodeNotAvail, Reserved for maintenance" into several words. */
static gboolean
explain_reason(const QbotJobQuery *query, GStrv words, gboolean as_json, GError **error)
{
    g_autofree char *phrase = g_strjoinv(" ", words);
    g_autoptr(json_t) answer = qbot_reason_explain(query->templates, phrase);

    if (answer == NULL)
        return fail_unknown_reason(phrase, error);
    if (as_json) {
        json_object_set_new(answer, "version", json_integer(1));
        qbot_terminal_json(answer);
        return TRUE;
    }
    qbot_terminal_say(QBOT_STYLE_BOLD, 0, "%s", qbot_json_text(answer, "reason"));
    qbot_terminal_say(QBOT_STYLE_PLAIN, 2, "%s", qbot_json_text(answer, "text"));
    qbot_terminal_say(QBOT_STYLE_PLAIN, 2, "%s", qbot_json_text(answer, "advice"));
    return TRUE;
}

/* A job that is not there does not keep the others from being explained; its error comes last. */
static json_t *
explain_jobs(QbotJobQuery *query, GStrv words, GError **error)
{
    g_autoptr(json_t) entries = json_array();
    QbotJobId id;

    for (char **word = words; *word != NULL; word++) {
        if (!qbot_job_query_parse_id(*word, &id, error))
            return NULL;
    }
    for (char **word = words; *word != NULL; word++) {
        g_autoptr(GError) failure = NULL;
        json_t *entry = qbot_job_query_one(query, *word, 0, &failure);
        gboolean slurm_is_down = g_error_matches(failure, QBOT_ERROR, QBOT_ERROR_UNAVAILABLE);

        if (entry != NULL)
            json_array_append_new(entries, entry);
        else if (*error == NULL)
            *error = g_steal_pointer(&failure);
        if (slurm_is_down)
            break;
    }
    return json_array_size(entries) > 0 ? g_steal_pointer(&entries) : NULL;
}

static void
note_age_of_poll(const QbotJobQuery *query, const json_t *entries)
{
    gint64 now = g_get_real_time() / G_USEC_PER_SEC, oldest = now;

    for (gsize i = 0; i < json_array_size(entries); i++) {
        gint64 as_of = qbot_json_read_time(json_array_get(entries, i), "as_of");

        oldest = as_of > 0 ? MIN(oldest, as_of) : oldest;
    }
    if (now - oldest < YOUNGEST_POLL_TO_NOTE)
        return;

    g_autofree char *age = qbot_say_duration(now - oldest);

    putchar('\n');
    qbot_show_note(query, "as-of", json_pack("{s:s}", "age", age));
}

static void
show_entries(const QbotJobQuery *query, const json_t *entries, gboolean grouped)
{
    const json_t *entry = NULL, *fixable = NULL;
    gsize i = 0;

    if (json_array_size(entries) == 0)
        qbot_show_note(query, "nothing-pending", NULL);
    json_array_foreach (entries, i, entry) {
        if (i > 0)
            putchar('\n');
        if (qbot_show_entry(entry) > 0 && fixable == NULL)
            fixable = entry;
    }
    note_age_of_poll(query, entries);
    if (fixable != NULL) {
        putchar('\n');
        qbot_show_note(query, "how-to-fix",
                       json_pack("{s:O, s:b}", "job", json_object_get(fixable, "job"), "grouped", grouped));
    }
}

/* Job ids may come as "4701,4702", the way squeue takes them. */
static GStrv
split_ids(GStrv words)
{
    g_autofree char *joined = g_strjoinv(",", words);

    return g_regex_split_simple(",+(?![^[]*\\])", joined, 0, 0);
}

gboolean
qbot_cli_why(const QbotInvocation *invocation, GError **error)
{
    gboolean as_json = FALSE;
    g_autofree char *user = NULL;
    const GOptionEntry options[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
        {"user", 'u', 0, G_OPTION_ARG_STRING, &user, "Staff: all of this user's pending jobs", "NAME"},
        {0},
    };
    g_auto(GStrv) words = qbot_cli_parse(invocation, "[JOB... | REASON]", options, 0, G_MAXUINT, error);
    g_auto(QbotJobQuery) query = {0};

    if (words == NULL || !qbot_job_query_open(&query, invocation, error))
        return FALSE;
    if (words[0] != NULL && !g_ascii_isdigit(words[0][0]))
        return explain_reason(&query, words, as_json, error);

    g_auto(GStrv) ids = split_ids(words);

    query.accepts_poll = g_strv_length(ids) <= MOST_ASKED_SINGLY;

    g_autoptr(json_t) entries =
        words[0] != NULL ? explain_jobs(&query, ids, error)
                         : qbot_job_query_owner(&query, user, as_json ? 0 : QBOT_EXPLAIN_GROUPED, error);

    if (entries == NULL)
        return FALSE;
    if (as_json) {
        g_autoptr(json_t) answer = json_pack("{s:i, s:O}", "version", 1, "jobs", entries);

        qbot_terminal_json(answer);
    } else {
        show_entries(&query, entries, words[0] == NULL);
    }
    return *error == NULL;
}
