#include "bot/cli/choose_cluster.h"

#include "bot/base/cluster_option.h"
#include "bot/config/config.h"

#include <stdio.h>
#include <string.h>

gboolean
qbot_is_cluster_option(const char *word)
{
    return g_regex_match_simple("^(-M|--clusters?(=|$))", word, G_REGEX_RAW, 0);
}

const char *
qbot_take_cluster_option(char ***arguments)
{
    const char *word = **arguments, *equals = strchr(word, '=');

    if (word[1] == 'M' && word[2] != '\0')
        return word + 2;
    if (equals != NULL)
        return equals + 1;
    return (*arguments)[1] != NULL ? *++*arguments : "";
}

gboolean
qbot_follow_cluster_variable(const char *variable, GError **error)
{
    const char *name = g_getenv(variable);

    return qbot_cluster_option() != NULL || name == NULL || *name == '\0' ||
           qbot_cluster_option_set(name, variable, error);
}

gboolean
qbot_choose_cluster(const char *command, const char *option, GError **error)
{
    /* Only a command about jobs follows the environment, and `check` does so as sbatch does. The daemon must
     * not. */
    static const char *const about_jobs[] = {"why", "fix", "watch", "unwatch", "mute", "unmute", NULL};
    g_autofree char *name = g_ascii_strdown(command, -1);

    if (option != NULL)
        return qbot_cluster_option_set(option, "-M", error);
    if (!g_strv_contains(about_jobs, name))
        return TRUE;
    /* Sites set this to "all" for the sake of squeue. The commands that `fix` runs must not inherit it. */
    if (qbot_names_several_clusters(g_getenv("SLURM_CLUSTERS"))) {
        fputs("qbot: SLURM_CLUSTERS names several clusters, so this host's own is used. To choose: -M NAME\n",
              stderr);
        g_unsetenv("SLURM_CLUSTERS");
    }
    return qbot_follow_cluster_variable("SLURM_CLUSTERS", error);
}

char *
qbot_config_of_cluster(void)
{
    if (qbot_cluster_option() == NULL)
        return NULL;

    const char *named = g_getenv("QBOT_CONF");
    g_autofree char *folder =
        g_path_get_dirname(named != NULL && *named != '\0' ? named : QBOT_CONFIG_DEFAULT_PATH);
    g_autofree char *path = g_strdup_printf("%s/%s.ini", folder, qbot_cluster_option());

    return g_file_test(path, G_FILE_TEST_EXISTS) ? g_steal_pointer(&path) : NULL;
}
