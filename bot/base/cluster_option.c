#include "bot/base/cluster_option.h"

#include "bot/base/text.h"

#include <string.h>

/* A program's name counts only before an argument, so that "squeue shows" stays a sentence. "{{" begins a
 * value in a template. */
#define SLURM_COMMAND                                                                                        \
    "\\b(?:scontrol(?= (?:update|release|show|hold)\\b)|(?:scancel|squeue|sacct|sinfo|sshare|sprio)(?= "     \
    "(?:[-$0-9]|\\{\\{\\w)))(?! -M )"
#define OWN_COMMAND                                                                                          \
    "\\bqbot (?:why|fix|check|(?:un)?(?:watch|mute|subscribe)|confirm|set|status|revoke|report|test"         \
    "|doctor|outbox|broadcast|pause|resume|history)\\b(?! -M )"
#define OWN_UNIT "\\bsystemctl \\w+ qbot\\b(?!@)"

static struct {
    char *name;
    GRegex *slurm_command, *own_command, *own_unit;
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
    /* Slurm keeps the names of clusters in lower case. */
    option.name = g_ascii_strdown(name, -1);
    if (option.own_command == NULL) {
        option.slurm_command = g_regex_new(SLURM_COMMAND, G_REGEX_RAW, 0, NULL);
        option.own_command = g_regex_new(OWN_COMMAND, G_REGEX_RAW, 0, NULL);
        option.own_unit = g_regex_new(OWN_UNIT, G_REGEX_RAW, 0, NULL);
    }
    return TRUE;
}

const char *
qbot_cluster_option(void)
{
    return option.name;
}

static char *
name_cluster_after(const GRegex *pattern, const char *separator, const char *text)
{
    if (option.name == NULL)
        return g_strdup(text);

    g_autofree char *replacement = g_strconcat("\\0", separator, option.name, NULL);

    return g_regex_replace(pattern, text, -1, 0, replacement, 0, NULL);
}

char *
qbot_cluster_option_insert_own(const char *text)
{
    g_autofree char *named = name_cluster_after(option.own_command, " -M ", text);

    return name_cluster_after(option.own_unit, "@", named);
}

char *
qbot_cluster_option_insert(const char *text)
{
    g_autofree char *named = qbot_cluster_option_insert_own(text);

    return name_cluster_after(option.slurm_command, " -M ", named);
}
