/* A job that has not been submitted, as slurmctld would record it. */
#pragma once

#include "bot/cluster/snapshot.h"

/* One component's options as `sbatch -v` prints them: the long name → the value. */
typedef GHashTable QbotOptions;

/* Returns: (nullable): NULL where the option is not set. */
static inline const char *
qbot_option(const QbotOptions *options, const char *name)
{
    return g_hash_table_lookup((GHashTable *)options, name);
}

typedef struct {
    guint32 uid, gid;
    const char *name, *host;
} QbotSubmitter;

/* Adds the submitter to a finished snapshot's users, and to the members of the partitions that their groups
 * open. */
void qbot_snapshot_add_submitter(QbotSnapshot *snapshot, const QbotSubmitter *submitter);

/* Fills in the defaults of the partition and the association. What names something that the snapshot lacks is
 * left out. The job is not added to the snapshot, but the snapshot's arena owns it. */
QbotJob *qbot_planned_job(QbotSnapshot *snapshot, const QbotSubmitter *submitter, const QbotOptions *options,
                          guint component, guint components);

/* Puts the components of a planned job at the end of a finished snapshot that has not been surveyed. */
void qbot_snapshot_add_planned(QbotSnapshot *snapshot, const GPtrArray *components);

/* The parts of qbot_planned_job(). The job's partitions and extras come before its size. */
void qbot_planned_size(const QbotOptions *options, QbotJob *job);
const QbotExtras *qbot_planned_extras(QbotSnapshot *snapshot, const QbotOptions *options);

/* Reads --dependency as people type it, where one type may have several ids. */
QbotDependency qbot_planned_terms(QbotArena *arena, const char *text);

/* Those of the terms that the job would still have to wait for, or that have failed. */
QbotDependency qbot_unmet_terms(const QbotSnapshot *snapshot, const QbotJob *job, QbotDependency terms);

/* These return NULL where there is none. A NULL account is the user's default one. */
const QbotPartition *qbot_default_partition(const QbotSnapshot *snapshot, const QbotOptions *options);
const QbotAssociation *qbot_find_association(const QbotSnapshot *snapshot, guint32 uid, const char *account,
                                             const QbotPartition *partition);
const QbotQos *qbot_default_qos(const QbotSnapshot *snapshot, const QbotAssociation *association);

/* "4G" in MB, and a plain number as it is; 0 where the option is not set. */
gint64 qbot_option_number(const QbotOptions *options, const char *name);

/* Reads "1-02:03:00", "02:03:00" or "UNLIMITED", as sbatch prints them. NULL is 0. */
gint64 qbot_slurm_seconds(const char *text);

/* Returns: (transfer none): the names in a list such as "c[1-4],g1". */
GPtrArray *qbot_host_names(QbotArena *arena, const char *list);

/* Returns: (nullable): a short name for one of Slurm's error messages, such as "account". */
const char *qbot_refusal_name(const char *message);

/* Whether the message says that the controller could not be asked, rather than what it answered. */
gboolean qbot_refusal_is_outage(const char *message);
