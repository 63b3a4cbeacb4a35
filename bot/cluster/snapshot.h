/* The cluster at one moment, in qbot's own types. Nothing changes it after qbot_snapshot_finish(). */
#pragma once

#include "bot/cluster/job.h"

/* What the setting PrivateData in slurm.conf hides from the caller. */
typedef enum {
    QBOT_HIDDEN_JOBS = 1 << 0,
    QBOT_HIDDEN_LIMITS = 1 << 1,
    QBOT_HIDDEN_RESERVATIONS = 1 << 2,
    QBOT_HIDDEN_NODES = 1 << 3,
    QBOT_HIDDEN_PARTITIONS = 1 << 4,
} QbotHidden;

/* The smallest part of a node that Slurm hands out, by SelectType and SelectTypeParameters. */
typedef enum {
    QBOT_UNIT_CPU,
    QBOT_UNIT_CORE,
    QBOT_UNIT_SOCKET,
    QBOT_UNIT_NODE,
} QbotUnit;

/* EnforcePartLimits: whether sbatch refuses a job that is over the limits of its partitions. */
typedef enum {
    QBOT_ENFORCE_NO,
    QBOT_ENFORCE_ALL, /* the job must suit all of them */
    QBOT_ENFORCE_ANY,
} QbotEnforcement;

/* Slurm's release 24.11 is QBOT_RELEASE(24, 11). */
#define QBOT_RELEASE(year, month) (100 * (year) + (month))

/* How the network decides which nodes a job may be given together. */
typedef enum {
    QBOT_TOPOLOGY_NONE,
    QBOT_TOPOLOGY_TREE,
    QBOT_TOPOLOGY_UNKNOWN, /* blocks, rings, or a tree that could not be read */
} QbotTopology;

/* Which jobs keep their nodes for others of the same security label, by MCSParameters. */
typedef enum {
    QBOT_MCS_ON_DEMAND,
    QBOT_MCS_ALWAYS,
    QBOT_MCS_NEVER,
} QbotMcsSelect;

/* What slurm.conf says. */
typedef struct QbotSettings {
    int release; /* of the controller */
                 /* These are the values associations, limits, qos and safe of AccountingStorageEnforce. */
    gboolean enforces_associations, enforces_limits, enforces_qos, safe_budgets;
    QbotUnit unit;
    /* These are CR_Memory (jobs use memory up), CR_ONE_TASK_PER_CORE and PriorityFlags=MAX_TRES. */
    gboolean counts_memory, one_task_per_core, bills_largest;
    gboolean bills_gres_apart; /* PriorityFlags=MAX_TRES_GRES: GRES are added to the largest of the rest */
    gboolean spreads_shards;   /* MULTIPLE_SHARING_GRES_PJ: a job's shards may lie on several GPUs */
    QbotTopology topology;
    gboolean topology_optional; /* TopoOptional: only jobs with --switches go by it */
    QbotMcsSelect mcs_select;
    gint64 requeue_pause;      /* how long a job that is put back in the queue must wait */
    gboolean accounts_inherit; /* a partition's lists of accounts match their children too */
    const char *gres_prefix;   /* "gres:" or "gres/" */
    QbotEnforcement enforces_partition_limits;
    gint64 max_array_size, max_array_tasks; /* an index must be below the first */
    gboolean has_submit_plugin;             /* the site may refuse or change a job as it is submitted */
    gboolean backfills; /* the backfill scheduler starts short jobs in gaps, and plans starts */
    gint64 backfill_interval, backfill_window, backfill_depth;
    gint64 half_life;  /* of usage; 0 is no decay */
    gint64 next_reset; /* of usage; 0 is none */
    gint64 weight_age, weight_fair_share, weight_qos, max_age;
    gboolean keeps_accounting; /* slurmdbd has a record of past jobs */
    gint64 min_job_age;        /* for how long slurmctld lists a job that has ended; 0 is for ever */
} QbotSettings;

/* What an array or a heterogeneous job has as a whole. */
typedef struct {
    const QbotJob *first;
    const QbotJob *unsplit; /* nullable: the record of the tasks that have none of their own */
    const QbotJob *failed;  /* nullable: the first task that ended badly */
    guint records, pending_records, running;
    GHashTable *tasks; /* task → QbotJob */
} QbotFamily;

typedef struct {
    guint32 uid;
    const char *name;
    const QbotJob *first_job;                 /* nullable */
    const QbotAssociation *first_association; /* nullable */
} QbotUser;

/* Of the controller's replies; 0 where one is not known. bot/cluster/checksum.h says what they cover. */
typedef struct {
    guint32 nodes, partitions, reservations;
} QbotChecksums;

typedef struct {
    QbotArena *arena; /* owns all that follows */
    gint64 now;
    const char *cluster_name;
    const char *slurm_version; /* the controller's */
    QbotHidden hidden;
    QbotHidden hidden_from_users; /* what is hidden from a caller who is not staff */
    QbotChecksums checksums;
    gint64 controller_wait;   /* the microseconds that qbot waited for the controller's replies */
    gboolean one_owner;       /* others' jobs were not asked for */
    gboolean caller_is_staff; /* in Slurm's eyes, as far as is known */
    QbotSettings settings;
    GPtrArray *tres;         /* names, as in "gres/gpu" */
    GPtrArray *jobs;         /* QbotJob, in every state, by id */
    GPtrArray *nodes;        /* QbotNode */
    GPtrArray *partitions;   /* QbotPartition */
    GPtrArray *reservations; /* QbotReservation */
    GPtrArray *licences;     /* QbotLicence */
    GPtrArray *qos;          /* QbotQos */
    GPtrArray *node_sets;    /* QbotNodeSet */
    guint group_count;
    GHashTable *users;    /* uid → QbotUser */
    GHashTable *families; /* id → QbotFamily */
} QbotSnapshot;

/* To build a snapshot, add the TRES, QOS and associations, then the nodes, then whatever names nodes, and
 * then the jobs. End with qbot_snapshot_finish(). */
QbotSnapshot *qbot_snapshot_new(gint64 now);
QbotUser *qbot_snapshot_add_user(QbotSnapshot *snapshot, guint32 uid);
QbotNodeSet *qbot_snapshot_add_node_set(QbotSnapshot *snapshot, const char *text, GPtrArray *nodes);

void qbot_snapshot_free(QbotSnapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotSnapshot, qbot_snapshot_free)

/* Each of these is NULL where the snapshot has none. */
const QbotUser *qbot_snapshot_user(const QbotSnapshot *snapshot, guint32 uid);
const QbotFamily *qbot_snapshot_family(const QbotSnapshot *snapshot, guint32 id);
const QbotJob *qbot_snapshot_job(const QbotSnapshot *snapshot, guint32 id);
const QbotPartition *qbot_snapshot_partition(const QbotSnapshot *snapshot, const char *name);
const QbotReservation *qbot_snapshot_reservation(const QbotSnapshot *snapshot, const char *name);
const QbotQos *qbot_snapshot_qos(const QbotSnapshot *snapshot, const char *name);

/* The first record of the job's array or hetjob. For any other job, or one not yet submitted, the
 * job itself. */
const QbotJob *qbot_first_of_family(const QbotSnapshot *snapshot, const QbotJob *job);

/* Returns: (nullable): the first record of the array or hetjob that has this id, or else the job's own. */
const QbotJob *qbot_snapshot_first_record(const QbotSnapshot *snapshot, guint32 id);

/* The record that holds this task of an array, or this component. */
const QbotJob *qbot_snapshot_task(const QbotSnapshot *snapshot, guint32 family, guint32 task);

/* The index of a TRES such as "gres/gpu:a100", given as ("gres", "gpu", "a100"), or QBOT_TRES_NONE. model may
 * be NULL. */
int qbot_snapshot_tres(const QbotSnapshot *snapshot, const char *kind, const char *name, const char *model);

/* Whether the job's owner is in one of the partition's allow_groups, which must be set. */
gboolean qbot_partition_has_member(const QbotSnapshot *snapshot, const QbotPartition *partition,
                                   const QbotJob *job);

/* The name of any job's owner, or the uid in digits if it has none. */
const char *qbot_snapshot_user_name(const QbotSnapshot *snapshot, guint32 uid);

/* qbot_job_fingerprint() over all of the user's pending jobs. */
guint32 qbot_snapshot_fingerprint(const QbotSnapshot *snapshot, guint32 uid);

/* Whether they are equal in each part that both know. */
gboolean qbot_checksums_agree(const QbotChecksums *a, const QbotChecksums *b);

/* Names the values of PrivateData behind these flags, as in "jobs, reservations". */
char *qbot_hidden_describe(QbotHidden hidden);
