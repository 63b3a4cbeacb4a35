#include "bot/base/cluster_option.h"

#include "bot/base/text.h"

#include <string.h>

/* A program's name counts only before an argument, so that "squeue shows" stays a sentence. "{{" begins a
 * value in a template. */
#define COMMAND                                                                                              \
    "\\b(?:scontrol(?= (?:update|release|show|hold)\\b)|(?:scancel|squeue|sacct|sinfo|sshare|sprio)(?= "     \
    "(?:[-$0-9]|\\{\\{\\w))"                                                                                 \
    "|qbot (?:why|fix|check|(?:un)?(?:watch|mute|subscribe)|confirm|set|status|revoke|report|test"           \
    "|doctor|outbox|broadcast|pause|resume|history)\\b)(?! -M )"

static struct {
    char *name, *replacement;
    GRegex *command;
} option;

gboolean
qbot_names_several_clusters(const char *name)
{
    return name != NULL && (strchr(name, ',') != NULL || g_ascii_strcasecmp(name, "all") == 0);
}

gboolean
qbot_cluster_option_set(const char *name, const char *source, GError **error)
{
    g_autofree char *shown = qbot_text_line(name, 60);

    if (qbot_names_several_clusters(name))
        return qbot_fail(
            error, QBOT_ERROR_USAGE,
            "%s names several clusters (%s), and qbot asks one at a time. Choose one with -M NAME", source,
            shown);
    if (!g_regex_match_simple("^\\w[\\w.-]*$", name, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0) ||
        !g_str_is_ascii(name))
        return qbot_fail(error, QBOT_ERROR_USAGE, "%s needs the name of a cluster, and \"%s\" is not one",
                         source, shown);
    g_free(option.name);
    g_free(option.replacement);
    /* Slurm keeps the names of clusters in lower case. */
    option.name = g_ascii_strdown(name, -1);
    option.replacement = g_strconcat("\\0 -M ", option.name, NULL);
    if (option.command == NULL)
        option.command = g_regex_new(COMMAND, G_REGEX_RAW, 0, NULL);
    return TRUE;
}

const char *
qbot_cluster_option(void)
{
    return option.name;
}

char *
qbot_cluster_option_insert(const char *text)
{
    return option.name != NULL ? g_regex_replace(option.command, text, -1, 0, option.replacement, 0, NULL)
                               : g_strdup(text);
}
