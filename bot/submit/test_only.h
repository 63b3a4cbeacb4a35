/* Runs `sbatch -v --test-only`, which submits nothing, and reads what it prints. */
#pragma once

#include "bot/cluster/planned.h"
#include "bot/submit/submission.h"

typedef struct {
    /* QbotOptions for each component of the job, merged from the script, the environment and the command
     * line. It is empty if sbatch could not read them. */
    GPtrArray *components;
    gboolean passed;
    gboolean asked_controller;
    const char *error;        /* nullable: why it did not pass, in Slurm's words */
    const char *detail;       /* nullable: what slurmctld added to that */
    const char *site_message; /* nullable: what the site's job_submit or cli_filter plugin said */
    gboolean site_refused;    /* the site's cli_filter stopped it */
    gboolean nodes_cut;       /* sbatch lowered the number of nodes to that of tasks */
    const char *partition;    /* nullable: where Slurm would run it */
    gint64 start;             /* when, by Slurm's estimate; else 0 */
} QbotTestOnly;

/* The call takes the controller's write locks, so make it only for a person who has asked. */
QbotTestOnly *qbot_test_only_run(const QbotSubmission *submission, gboolean edited, GError **error);

/* errors is what sbatch wrote to standard error. */
QbotTestOnly *qbot_test_only_parse(QbotArena *arena, const char *errors, gboolean passed);
