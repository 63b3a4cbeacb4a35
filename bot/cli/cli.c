#include "bot/cli/cli.h"

#include "bot/base/suggest.h"
#include "bot/cli/choose_cluster.h"
#include "bot/cli/commands.h"
#include "bot/cli/terminal.h"
#include "bot/cluster/cluster.h"
#include "bot/control/client.h"
#include "notifiers/notifier.h"

#include <errno.h>
#include <string.h>
#include <sysexits.h>

/* An error of this domain is not printed, and its code is the exit status. */
#define QUIET_EXIT (g_quark_from_static_string("qbot-quiet-exit"))

enum {
    EXIT_USAGE = 2
};

static gboolean
is_one_of(const char *word, const char *short_form, const char *long_form)
{
    return g_str_equal(word, short_form) || g_str_equal(word, long_form);
}

/* Removes -c FILE and -M CLUSTER, wherever they stand. The file's name keeps its bytes, and the other words
 * are made valid UTF-8. But all that follows `check` is for sbatch, which has a -c of its own, and stays as
 * it is. */
static GStrv
split_off_common(char **arguments, const char **config_path, const char **cluster, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    gboolean options_ended = FALSE, has_command = FALSE, for_sbatch = FALSE;

    for (; *arguments != NULL; arguments++) {
        const char *word = *arguments;

        options_ended = options_ended || g_str_equal(word, "--");
        if (for_sbatch) {
            g_strv_builder_add(words, word);
        } else if (!options_ended && is_one_of(word, "-c", "--config")) {
            *config_path = *++arguments;
            if (*config_path == NULL) {
                g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE, "%s needs the name of a file", word);
                return NULL;
            }
        } else if (!options_ended && g_str_has_prefix(word, "--config=")) {
            *config_path = word + strlen("--config=");
        } else if (!options_ended && qbot_is_cluster_option(word)) {
            *cluster = qbot_take_cluster_option(&arguments);
        } else {
            g_autofree char *valid = g_utf8_make_valid(word, -1);

            g_strv_builder_add(words, valid);
            for_sbatch = !has_command && g_ascii_strcasecmp(word, "check") == 0;
            has_command = TRUE;
        }
    }
    return g_strv_builder_end(words);
}

static gboolean
run_command(const char *config_path, GStrv words, GError **error)
{
    const QbotCommandInfo *command = qbot_commands_find(words[0], error);

    return command != NULL && command->run(&(QbotInvocation){config_path, words}, error);
}

static gboolean
run(char **arguments, GError **error)
{
    const char *config_path = NULL, *cluster = NULL;
    g_auto(GStrv) words = split_off_common(arguments, &config_path, &cluster, error);

    if (words == NULL)
        return FALSE;
    if (words[0] == NULL) {
        qbot_commands_print_overview(stderr);
        return qbot_fail(error, QBOT_ERROR_USAGE, "name a command");
    }
    if (is_one_of(words[0], "-V", "--version") || g_str_equal(words[0], "version")) {
        printf("qbot %s, built for Slurm %s\n", QBOT_VERSION, qbot_cluster_built_for());
        return TRUE;
    }
    if (is_one_of(words[0], "-h", "--help") || g_str_equal(words[0], "help")) {
        if (words[1] != NULL && words[1][0] != '-' && !g_str_equal(words[1], "help"))
            return run_command(config_path, (char *[]){words[1], "--help", NULL}, error);
        qbot_commands_print_overview(stdout);
        return TRUE;
    }
    if (words[0][0] == '-')
        return qbot_fail(error, QBOT_ERROR_USAGE,
                         "the command comes first, then %.40s. \"qbot help\" lists them.", words[0]);
    if (!qbot_choose_cluster(words[0], cluster, error))
        return FALSE;

    g_autofree char *own_config = config_path == NULL ? qbot_config_of_cluster() : NULL;

    return run_command(own_config != NULL ? own_config : config_path, words, error);
}

gboolean
qbot_cli_exit(int status, GError **error)
{
    g_set_error_literal(error, QUIET_EXIT, status, "the answer has been printed");
    return FALSE;
}

static int
report(const GError *error)
{
    if (error == NULL)
        return EXIT_FAILURE;
    if (error->domain == QUIET_EXIT)
        return error->code;
    qbot_terminal_complain(error->message);
    if (g_error_matches(error, QBOT_ERROR, QBOT_ERROR_USAGE))
        return EXIT_USAGE;
    return g_error_matches(error, QBOT_ERROR, QBOT_ERROR_CONFIG) ? EX_CONFIG : EXIT_FAILURE;
}

int
qbot_cli_main(char **arguments)
{
    g_autoptr(GError) error = NULL;
    gboolean succeeded = run(arguments, &error);
    /* A write that failed earlier has left only the stream's flag, and no errno. */
    int write_error = fflush(stdout) != 0 ? errno : ferror(stdout) ? EIO : 0;
    int status = succeeded ? EXIT_SUCCESS : report(error);

    if (write_error == 0)
        return status;
    fprintf(stderr, "qbot: cannot write the output: %s\n", g_strerror(write_error));
    return status == EXIT_SUCCESS ? EXIT_FAILURE : status;
}

/* GOption converts string arguments from the locale, and so fails on "é" in the C locale. It leaves file
 * names alone, so each string option is declared as a file name. */
static GArray *
copy_without_recoding(const GOptionEntry *options)
{
    GArray *copies = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));

    for (; options != NULL && options->long_name != NULL; options++) {
        GOptionEntry copy = *options;

        if (copy.arg == G_OPTION_ARG_STRING)
            copy.arg = G_OPTION_ARG_FILENAME;
        else if (copy.arg == G_OPTION_ARG_STRING_ARRAY)
            copy.arg = G_OPTION_ARG_FILENAME_ARRAY;
        g_array_append_val(copies, copy);
    }
    return copies;
}

static gboolean
refuse_option(const char *word, const GArray *options, GError **error)
{
    g_autofree const char **names = g_new0(const char *, options->len + 1);
    g_autofree char *given = g_strndup(word, MIN(strcspn(word, "="), 40));

    for (guint i = 0; i < options->len; i++)
        names[i] = g_array_index(options, GOptionEntry, i).long_name;

    const char *meant = qbot_suggest(given + strspn(given, "-"), names);

    if (meant != NULL)
        return qbot_fail(error, QBOT_ERROR_USAGE, "there is no option %s. Did you mean --%s?", given, meant);
    return qbot_fail(error, QBOT_ERROR_USAGE, "there is no option %s", given);
}

/* "-" stands for standard input, and "-05:00" is a time zone. */
static gboolean
looks_like_option(const char *word)
{
    return word[0] == '-' && word[1 + strspn(word + 1, "0123456789:")] != '\0';
}

/* Returns: (transfer full) (nullable): the words that are not options. */
static GStrv
take_options(GStrv words, const GArray *options, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    for (; *words != NULL && !g_str_equal(*words, "--"); words++)
        g_strv_builder_add(builder, *words);

    g_auto(GStrv) left = g_strv_builder_end(builder);

    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_ignore_unknown_options(context, TRUE);
    g_option_context_add_main_entries(context, (const GOptionEntry *)options->data, NULL);
    if (!g_option_context_parse_strv(context, &left, error))
        return NULL;
    for (char **word = left + 1; *word != NULL; word++) {
        if (looks_like_option(*word)) {
            refuse_option(*word, options, error);
            return NULL;
        }
        g_strv_builder_add(builder, *word);
    }
    while (*words != NULL && *++words != NULL)
        g_strv_builder_add(builder, *words);
    return g_strv_builder_end(builder);
}

static gboolean
check_count(GStrv words, guint min, guint max, GError **error)
{
    guint count = g_strv_length(words);

    if (count < min)
        return qbot_fail(error, QBOT_ERROR_USAGE, "something is missing");
    if (count > max)
        return qbot_fail(error, QBOT_ERROR_USAGE, "\"%.40s\" is one word too many", words[max]);
    return TRUE;
}

GStrv
qbot_cli_parse(const QbotInvocation *invocation, const char *usage, const GOptionEntry *options, guint min,
               guint max, GError **error)
{
    const QbotCommandInfo *command = qbot_commands_find(invocation->words[0], error);
    gboolean wants_help = FALSE;
    GOptionEntry help = {"help", 'h', .arg = G_OPTION_ARG_NONE, .arg_data = &wants_help};
    g_autoptr(GArray) entries = copy_without_recoding(options);
    g_autoptr(GError) problem = NULL;

    if (command == NULL)
        return NULL;
    g_array_append_val(entries, help);

    g_auto(GStrv) words = take_options(invocation->words, entries, &problem);

    if (words != NULL && wants_help) {
        qbot_commands_print_help(command, usage, options);
        qbot_cli_exit(EXIT_SUCCESS, error);
        return NULL;
    }
    if (words != NULL && check_count(words, min, max, &problem))
        return g_steal_pointer(&words);
    g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE, "%s\nUsage: qbot %s %s\n\"qbot help %s\" tells more.",
                problem->message, command->name, usage, command->name);
    return NULL;
}

json_t *
qbot_cli_call(const QbotInvocation *invocation, const char *route, const json_t *body, GError **error)
{
    g_autoptr(QbotConfig) config = qbot_config_load(invocation->config_path, qbot_channels, error);

    return config != NULL ? qbot_client_call(config, route, body, error) : NULL;
}
