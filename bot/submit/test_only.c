#include "bot/submit/test_only.h"

#include "bot/base/command.h"
#include "bot/base/text.h"

#include <string.h>
#include <sys/wait.h>

enum {
    PATIENCE_SECONDS = 60,
    MOST_OUTPUT_BYTES = 4 << 20 /* it repeats the command of --wrap */
};

typedef struct {
    QbotArena *arena;
    QbotTestOnly *test;
    QbotOptions *options; /* nullable: the list that is being read */
    GString *messages;    /* what is not known to be Slurm's own */
} Parser;

static gboolean
skip_prefix(char **line, const char *prefix)
{
    gboolean found = g_str_has_prefix(*line, prefix);

    *line += found ? strlen(prefix) : 0;
    return found;
}

static gboolean
matches_any(const char *line, const char *const *patterns)
{
    while (*patterns != NULL && !g_pattern_match_simple(*patterns, line))
        patterns++;
    return *patterns != NULL;
}

/* What -v makes sbatch say about itself. */
static gboolean
is_chatter(const char *line)
{
    static const char *const patterns[] = {
        "* loaded",
        "* loaded with argument *",
        "debug*: *",
        "Try \"sbatch --help\"*",
        "Setting --cpu-bind=*",
        "Number of tasks implicitly set*",
        "Following options are mutually exclusive*",
        "Configured SelectTypeParameters*",
        "Ignoring *",
        "  Preempts: *",
        "*\"packjob\" component separator*",
        "Change from #SLURM to #SBATCH*",
        NULL,
    };

    return matches_any(line, patterns);
}

/* slurmctld sends these in the same way as it sends a job_submit plugin's message. */
static gboolean
is_slurms_detail(const char *line)
{
    static const char *const patterns[] = {
        "invalid partition specified: *",
        "* can not be satisfied",
        "Problem using reservation",
        "Required nodes outside of the reservation",
        "rebooting of nodes is only allowed for admins",
        NULL,
    };
    gboolean one_word = line[strspn(line, G_CSET_A_2_Z G_CSET_a_2_z)] == '\0';

    return matches_any(line, patterns) ||
           (one_word && matches_any(line, (const char *const[]){"QOS*", "Assoc*", "Max*Per*", NULL}));
}

static void
read_option(const Parser *parser, const char *line)
{
    const char *colon = strstr(line, ": ");

    if (colon == NULL)
        return;

    g_autofree char *name = g_strchomp(g_strndup(line, (gsize)(colon - line)));
    const char *value = g_str_equal(colon + 2, "(null)") ? NULL : qbot_arena_intern(parser->arena, colon + 2);

    if (value != NULL && *name != '\0')
        g_hash_table_insert(parser->options, (gpointer)qbot_arena_intern(parser->arena, name),
                            (gpointer)value);
}

/* "Job 4701 to start at 1798507384 using 1 processors on nodes c1 in partition batch" */
static void
read_start(const Parser *parser, const char *line)
{
    const char *partition = g_strrstr(line, " in partition ");

    parser->test->start = g_ascii_strtoll(strstr(line, " to start at ") + strlen(" to start at "), NULL, 10);
    if (partition != NULL)
        parser->test->partition = qbot_arena_intern(parser->arena, partition + strlen(" in partition "));
}

static void
read_message(Parser *parser, char *line)
{
    QbotTestOnly *test = parser->test;

    if (!skip_prefix(&line, "error: "))
        skip_prefix(&line, "fatal: ");
    /* The components of a heterogeneous job each repeat the site's message, after their number. */
    if (test->components->len > 1 && g_ascii_isdigit(line[0]) && line[1] == ':' && line[2] == ' ')
        line += 3;
    if (skip_prefix(&line, "allocation failure: ")) {
        test->error = qbot_arena_intern(parser->arena, line);
        test->asked_controller = TRUE;
    } else if (g_pattern_match_simple("Job * to start at * processors on *", line)) {
        read_start(parser, line);
    } else if (g_pattern_match_simple("*arning: can't run * processes on * nodes*", line)) {
        test->nodes_cut = TRUE;
    } else if (g_str_equal(line, "cli_filter plugin terminated with error")) {
        test->site_refused = TRUE;
    } else if (is_slurms_detail(line)) {
        test->detail = qbot_arena_intern(parser->arena, line);
    } else if (!is_chatter(line) && parser->messages->len < 2000 &&
               strstr(parser->messages->str, line) == NULL) {
        skip_prefix(&line, "lua: ");
        g_string_append_printf(parser->messages, "%s%s", parser->messages->len > 0 ? " " : "",
                               g_strstrip(line));
    }
}

static void
read_line(Parser *parser, char *line)
{
    /* getopt names the program as it was called, which a site's wrapper does by its whole path. */
    char *prefix = strstr(line, "sbatch: ");
    gboolean own = prefix != NULL && (prefix == line || (line[0] == '/' && prefix[-1] == '/'));

    line = own ? prefix + strlen("sbatch: ") : line;
    if (own && g_str_equal(line, "defined options")) {
        parser->options = qbot_arena_table(parser->arena, g_str_hash, g_str_equal);
    } else if (parser->options == NULL) {
        read_message(parser, line);
    } else if (own && g_str_equal(line, "end of defined options")) {
        g_ptr_array_add(parser->test->components, g_steal_pointer(&parser->options));
    } else if (own) {
        read_option(parser, line);
    }
}

QbotTestOnly *
qbot_test_only_parse(QbotArena *arena, const char *errors, gboolean passed)
{
    g_auto(GStrv) lines = g_strsplit(errors, "\n", -1);
    g_autoptr(GString) messages = g_string_new(NULL);
    QbotTestOnly *test = qbot_arena_new(arena, QbotTestOnly, 1);
    Parser parser = {.arena = arena, .test = test, .messages = messages};

    *test =
        (QbotTestOnly){.components = qbot_arena_list(arena), .passed = passed, .asked_controller = passed};
    for (char **line = lines; *line != NULL; line++)
        read_line(&parser, *line);
    if (test->asked_controller || test->site_refused)
        test->site_message = qbot_arena_intern(arena, messages->str);
    else
        test->error = messages->len > 0 ? qbot_arena_intern(arena, messages->str) : "sbatch gives no reason";
    return test;
}

/* sbatch refuses -Q beside -v, and more than one -v would bury the options in debugging. */
static void
add_options(GStrvBuilder *words, const QbotOptionLine *line)
{
    QBOT_EACH_OPTION (use, line) {
        const char *word = line->words->pdata[use.first];
        g_autoptr(GString) kept = g_string_new(word);

        if (use.is_option && word[1] != '-') {
            for (gsize i = use.value != NULL && use.count == 1 ? (gsize)(use.value - word) : kept->len;
                 i-- > 1;) {
                if (word[i] == 'Q' || word[i] == 'v')
                    g_string_erase(kept, (gssize)i, 1);
            }
        }
        if (use.is_option && (kept->len == 1 || (word[1] == '-' && (qbot_option_is(&use, "quiet") ||
                                                                    qbot_option_is(&use, "verbose")))))
            continue;
        g_strv_builder_add(words, kept->str);
        if (use.count > 1)
            g_strv_builder_add(words, line->words->pdata[use.first + 1]);
    }
}

static GStrv
build_arguments(const QbotSubmission *submission, gboolean on_input)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    g_strv_builder_add(words, "sbatch");
    g_strv_builder_add(words, "-v");
    QBOT_EACH (const QbotOptionLine, line, submission->command_line) {
        if (line->component > 0)
            g_strv_builder_add(words, ":");
        /* It comes first, where no option of the user's can take it for a value. */
        g_strv_builder_add(words, "--test-only");
        add_options(words, line);
    }
    for (guint i = 0; i < submission->script_words->len && !on_input; i++) {
        const char *word = submission->script_words->pdata[i];

        if (i == 0 && word[0] == '-')
            g_strv_builder_add(words, "--");
        g_strv_builder_add(words, word);
    }
    return g_strv_builder_end(words);
}

static gboolean
check_answer(const QbotTestOnly *test, int wait_status, GError **error)
{
    g_autofree char *said = qbot_text_line(test->error, 200);

    if (!WIFEXITED(wait_status))
        return qbot_command_check_status("sbatch", wait_status, error);
    if (test->passed && test->components->len == 0)
        return qbot_fail(error, QBOT_ERROR_USAGE,
                         "with those options sbatch only prints help, and submits no job");
    if (test->asked_controller && test->error != NULL && qbot_refusal_is_outage(test->error))
        return qbot_fail(error, QBOT_ERROR_UNAVAILABLE, "sbatch got no answer from Slurm: %s", said);
    return TRUE;
}

QbotTestOnly *
qbot_test_only_run(const QbotSubmission *submission, gboolean edited, GError **error)
{
    gboolean on_input =
        submission->source != QBOT_SCRIPT_WRAPPED && (edited || submission->source != QBOT_SCRIPT_NAMED);
    const char *text = on_input && edited ? qbot_submission_text(submission) : NULL;
    g_auto(GStrv) arguments = build_arguments(submission, on_input);
    g_auto(GStrv) environment = g_environ_unsetenv(
        g_environ_setenv(g_get_environ(), "SLURM_TIME_FORMAT", "%s", TRUE), "SBATCH_DEBUG");
    g_auto(QbotCommandResult) result = {0};
    QbotCommandLine command = {.argv = arguments,
                               .environment = environment,
                               .input = text != NULL ? text : submission->bytes,
                               .input_length = text != NULL ? strlen(text)
                                               : on_input   ? submission->length
                                                            : 0,
                               .seconds = PATIENCE_SECONDS,
                               .most_bytes = MOST_OUTPUT_BYTES};

    if (!qbot_command_run(&command, &result, error))
        return NULL;

    QbotTestOnly *test = qbot_test_only_parse(submission->arena, result.errors->str, result.wait_status == 0);

    return check_answer(test, result.wait_status, error) ? test : NULL;
}
