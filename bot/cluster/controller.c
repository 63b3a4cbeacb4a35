#include "bot/cluster/controller.h"

#include "bot/base/cluster_option.h"
#include "bot/cluster/libslurm.h"

#include <errno.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* libslurm exports its copy of slurm.conf, but no public header declares it. */
extern slurm_conf_t slurm_conf;

static gboolean is_started;
static char *local_name;

/* It holds working_cluster_rec, by which libslurm sends its calls to another cluster. */
static struct xlist *other_cluster;

/* With no file in the usual places libslurm asks the DNS for a controller, and ends the process if there is
 * none. So a child tries first. */
static gboolean
finds_configuration(void)
{
    int status = 0;

    if (access("/etc/slurm/slurm.conf", R_OK) == 0 || access("/run/slurm/conf/slurm.conf", R_OK) == 0)
        return TRUE;
    (void)fflush(NULL);

    pid_t child = fork();

    if (child == 0) {
        close(STDERR_FILENO);
        slurm_init(NULL);
        _exit(0);
    }
    return child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

static gboolean
start_libslurm(GError **error)
{
    const char *named = g_getenv("SLURM_CONF");

    /* libslurm would try such a file for a minute, and then end the process. */
    if (named != NULL && access(named, R_OK) != 0)
        return qbot_fail(error, QBOT_ERROR_UNAVAILABLE,
                         "cannot read Slurm's configuration, %s (SLURM_CONF): %s", named, g_strerror(errno));
    if (named == NULL && !finds_configuration())
        return qbot_fail(error, QBOT_ERROR_UNAVAILABLE,
                         "cannot find Slurm's configuration; run this where squeue works, or set SLURM_CONF");
    /* Without the first, libslurm cuts an array's list of tasks at 64 bytes. The second would cut a switch's
     * nodes. */
    g_setenv("SLURM_BITSTR_LEN", "0", TRUE);
    g_unsetenv("SLURM_TOPO_LEN");
    slurm_init(NULL);
    g_atomic_pointer_set(&local_name, g_strdup(slurm_conf.cluster_name));
    is_started = TRUE;
    return TRUE;
}

static gboolean
find_other_cluster(const char *name, GError **error)
{
    if (g_strcmp0(slurm_conf.accounting_storage_type, "accounting_storage/slurmdbd") != 0)
        return qbot_fail(error, QBOT_ERROR_NOT_FOUND,
                         "this cluster is %s, and without slurmdbd it knows of no other, such as %s",
                         local_name, name);

    g_autofree char *wanted = g_strdup(name);
    struct xlist *found = slurmdb_get_info_cluster(wanted);

    if (found == NULL)
        return qbot_fail(
            error, QBOT_ERROR_UNAVAILABLE,
            "cannot find the controller of a cluster called %s; \"sacctmgr show clusters\" lists those "
            "that Slurm knows",
            name);

    g_autoptr(GPtrArray) clusters = qbot_slurm_items(found);

    working_cluster_rec = clusters->pdata[0];
    g_clear_pointer(&other_cluster, slurm_list_destroy);
    other_cluster = found;
    return TRUE;
}

gboolean
qbot_cluster_init(GError **error)
{
    const char *name = qbot_cluster_option();

    if (!is_started && !start_libslurm(error))
        return FALSE;
    return name == NULL || other_cluster != NULL || g_strcmp0(name, local_name) == 0 ||
           find_other_cluster(name, error);
}

void
qbot_cluster_find_again(void)
{
    if (other_cluster != NULL)
        find_other_cluster(qbot_cluster_option(), NULL);
}

const char *
qbot_cluster_name(void)
{
    return qbot_cluster_option() != NULL ? qbot_cluster_option() : g_atomic_pointer_get(&local_name);
}
