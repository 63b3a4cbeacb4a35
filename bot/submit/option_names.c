#include "bot/submit/option_names.h"

#include "bot/base/suggest.h"

#include <string.h>

/* Those of Slurm 22.05 to 26.05 together. */
static const QbotOptionName options[] = {
    {"account", 'A', "SBATCH_ACCOUNT"},
    {"acctg-freq", 0, "SBATCH_ACCTG_FREQ"},
    {"array", 'a', "SBATCH_ARRAY_INX"},
    {"batch", 0, "SBATCH_BATCH"},
    {"bb", 0, "SBATCH_BURST_BUFFER"},
    {"bbf"},
    {"begin", 'b'},
    {"chdir", 'D'},
    {"cluster-constraint", 0, "SBATCH_CLUSTER_CONSTRAINT"},
    {"clusters", 'M', "SBATCH_CLUSTERS"},
    {"comment"},
    {"consolidate-segments", 0, "SBATCH_CONSOLIDATE_SEGMENTS", QBOT_VALUE_NONE},
    {"constraint", 'C', "SBATCH_CONSTRAINT"},
    {"container", 0, "SBATCH_CONTAINER"},
    {"container-id", 0, "SBATCH_CONTAINER_ID"},
    {"container-type", 0, "SBATCH_CONTAINER_TYPE"},
    {"context"},
    {"contiguous", 0, NULL, QBOT_VALUE_NONE},
    {"core-spec", 'S', "SBATCH_CORE_SPEC"},
    {"cores-per-socket"},
    {"cpu-freq", 0, "SBATCH_CPU_FREQ_REQ"},
    {"cpus-per-gpu", 0, "SBATCH_CPUS_PER_GPU"},
    {"cpus-per-task", 'c'},
    {"deadline"},
    {"delay-boot", 0, "SBATCH_DELAY_BOOT"},
    {"dependency", 'd'},
    {"distribution", 'm', "SBATCH_DISTRIBUTION"},
    {"error", 'e', "SBATCH_ERROR"},
    {"exclude", 'x'},
    {"exclusive", 0, "SBATCH_EXCLUSIVE", QBOT_VALUE_ATTACHED},
    {"export", 0, "SBATCH_EXPORT"},
    {"export-file"},
    {"external", 0, NULL, QBOT_VALUE_NONE},
    {"extra"},
    {"extra-node-info", 'B'},
    {"get-user-env", 0, "SBATCH_GET_USER_ENV", QBOT_VALUE_ATTACHED},
    {"gid"},
    {"gpu-bind", 0, "SBATCH_GPU_BIND"},
    {"gpu-freq", 0, "SBATCH_GPU_FREQ"},
    {"gpus", 'G', "SBATCH_GPUS"},
    {"gpus-per-node", 0, "SBATCH_GPUS_PER_NODE"},
    {"gpus-per-socket", 0, "SBATCH_GPUS_PER_SOCKET"},
    {"gpus-per-task", 0, "SBATCH_GPUS_PER_TASK"},
    {"gres", 0, "SBATCH_GRES"},
    {"gres-flags", 0, "SBATCH_GRES_FLAGS"},
    {"help", 'h', NULL, QBOT_VALUE_NONE},
    {"hint", 0, "SBATCH_HINT"},
    {"hold", 'H', NULL, QBOT_VALUE_NONE},
    {"ignore-pbs", 0, "SBATCH_IGNORE_PBS", QBOT_VALUE_NONE},
    {"input", 'i', "SBATCH_INPUT"},
    {"job-name", 'J', "SBATCH_JOB_NAME"},
    {"kill-on-invalid-dep"},
    {"licenses", 'L'},
    {"mail-type"},
    {"mail-user"},
    {"mcs-label"},
    {"mem", 0, "SBATCH_MEM_PER_NODE"},
    {"mem-bind", 0, "SBATCH_MEM_BIND"},
    {"mem-per-cpu", 0, "SBATCH_MEM_PER_CPU"},
    {"mem-per-gpu", 0, "SBATCH_MEM_PER_GPU"},
    {"mem-update"},
    {"mincpus"},
    {"network", 0, "SBATCH_NETWORK"},
    {"nice", 0, NULL, QBOT_VALUE_ATTACHED},
    {"no-kill", 'k', "SBATCH_NO_KILL", QBOT_VALUE_ATTACHED},
    {"no-requeue", 0, "SBATCH_NO_REQUEUE", QBOT_VALUE_NONE},
    {"nodefile", 'F'},
    {"nodelist", 'w'},
    {"nodes", 'N'},
    {"ntasks", 'n'},
    {"ntasks-per-core"},
    {"ntasks-per-gpu"},
    {"ntasks-per-node"},
    {"ntasks-per-socket"},
    {"ntasks-per-tres"},
    {"oom-kill-step", 0, NULL, QBOT_VALUE_ATTACHED},
    {"open-mode", 0, "SBATCH_OPEN_MODE"},
    {"output", 'o', "SBATCH_OUTPUT"},
    {"overcommit", 'O', "SBATCH_OVERCOMMIT", QBOT_VALUE_NONE},
    {"oversubscribe", 's', NULL, QBOT_VALUE_NONE},
    {"parsable", 0, NULL, QBOT_VALUE_NONE},
    {"partition", 'p', "SBATCH_PARTITION"},
    {"power", 0, "SBATCH_POWER"},
    {"prefer"},
    {"priority"},
    {"profile", 0, "SBATCH_PROFILE"},
    {"propagate", 0, NULL, QBOT_VALUE_ATTACHED},
    {"qos", 'q', "SBATCH_QOS"},
    {"quiet", 'Q', NULL, QBOT_VALUE_NONE},
    {"reboot", 0, NULL, QBOT_VALUE_NONE},
    {"requeue", 0, "SBATCH_REQUEUE", QBOT_VALUE_ATTACHED},
    {"reservation", 0, "SBATCH_RESERVATION"},
    {"resources"},
    {"resv-ports", 0, NULL, QBOT_VALUE_ATTACHED},
    {"segment", 0, "SBATCH_SEGMENT_SIZE"},
    {"signal", 0, "SBATCH_SIGNAL"},
    {"sockets-per-node"},
    {"spread-job", 0, "SBATCH_SPREAD_JOB", QBOT_VALUE_NONE},
    {"spread-segments", 0, "SBATCH_SPREAD_SEGMENTS", QBOT_VALUE_NONE},
    {"stepmgr", 0, NULL, QBOT_VALUE_NONE},
    {"switches"},
    {"test-only", 0, NULL, QBOT_VALUE_NONE},
    {"thread-spec", 0, "SBATCH_THREAD_SPEC"},
    {"threads-per-core", 0, "SBATCH_THREADS_PER_CORE"},
    {"time", 't', "SBATCH_TIMELIMIT"},
    {"time-min"},
    {"tmp"},
    {"tres-bind", 0, "SBATCH_TRES_BIND"},
    {"tres-per-task", 0, "SBATCH_TRES_PER_TASK"},
    {"uid"},
    {"usage", 0, NULL, QBOT_VALUE_NONE},
    {"use-min-nodes", 0, "SBATCH_USE_MIN_NODES", QBOT_VALUE_NONE},
    {"verbose", 'v', NULL, QBOT_VALUE_NONE},
    {"version", 'V', NULL, QBOT_VALUE_NONE},
    {"wait", 'W', "SBATCH_WAIT", QBOT_VALUE_NONE},
    {"wait-all-nodes", 0, "SBATCH_WAIT_ALL_NODES"},
    {"wckey", 0, "SBATCH_WCKEY"},
    {"wrap"},
};

/* Older names, those of other schedulers, and what people guess. */
static const char *const other_names[][2] = {
    {"workdir", "chdir"},       {"work-dir", "chdir"},
    {"share", "oversubscribe"}, {"memory", "mem"},
    {"walltime", "time"},       {"wall-time", "time"},
    {"time-limit", "time"},     {"timelimit", "time"},
    {"queue", "partition"},     {"name", "job-name"},
    {"cpus", "cpus-per-task"},  {"cpu", "cpus-per-task"},
    {"ncpus", "cpus-per-task"}, {"gpu", "gpus"},
    {"node", "nodes"},          {"nnodes", "nodes"},
    {"ntask", "ntasks"},        {"email", "mail-user"},
    {"project", "account"},     {"licences", "licenses"},
    {"licence", "licenses"},    {"constraints", "constraint"},
};

const QbotOptionName *
qbot_option_named(const char *name)
{
    const QbotOptionName *found = NULL;
    guint matches = 0;

    /* sbatch still takes this older name, and any start of it. */
    if (strlen(name) >= 2 && g_str_has_prefix("tasks-per-node", name))
        name = "ntasks-per-node";
    for (const QbotOptionName *option = options; option < options + G_N_ELEMENTS(options); option++) {
        if (g_str_equal(option->name, name))
            return option;
        if (g_str_has_prefix(option->name, name)) {
            found = option;
            matches++;
        }
    }
    return matches == 1 ? found : g_str_equal(name, "cluster") ? qbot_option_lettered('M') : NULL;
}

const QbotOptionName *
qbot_option_lettered(char letter)
{
    for (const QbotOptionName *option = options; option < options + G_N_ELEMENTS(options); option++) {
        if (letter != '\0' && option->letter == letter)
            return option;
    }
    return NULL;
}

const QbotOptionName *
qbot_option_respelt(const char *name)
{
    g_autofree char *plain = g_strdelimit(g_ascii_strdown(name, -1), "_", '-');

    if (strlen(name) == 1)
        return qbot_option_lettered(name[0]);
    for (gsize i = 0; i < G_N_ELEMENTS(other_names); i++) {
        if (g_str_equal(other_names[i][0], plain))
            return qbot_option_named(other_names[i][1]);
    }
    return qbot_option_named(plain);
}

const QbotOptionName *
qbot_option_near(const char *name)
{
    const char *names[G_N_ELEMENTS(options) + 1] = {NULL};

    for (gsize i = 0; i < G_N_ELEMENTS(options); i++)
        names[i] = options[i].name;

    const char *meant = qbot_suggest(name, names);

    return meant != NULL ? qbot_option_named(meant) : NULL;
}
