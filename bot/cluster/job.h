/* A job as the controller lists it. */
#pragma once

#include <stdbool.h>

#include "bot/cluster/dependency.h"
#include "bot/cluster/features.h"
#include "bot/cluster/resources.h"

/* These numbers are part of the fingerprint that a command sends to the daemon, so they must not change. */
typedef enum {
    QBOT_JOB_PENDING = 0,
    QBOT_JOB_RUNNING = 1, /* or suspended */
    QBOT_JOB_ENDED = 2,
} QbotJobState;

/* A request for a generic resource (GRES), such as GPUs. A count of 0 was not asked for. */
typedef struct {
    const char *name;
    const char *model; /* nullable */
    gint64 per_node, per_job, per_socket, per_task;
    gint64 cpus_each, memory_each; /* as in --cpus-per-gpu and --mem-per-gpu */
    gint64 tasks_each;             /* --ntasks-per-gpu */
    int tres, model_tres;
} QbotGresRequest;

typedef struct {
    const char *name;
    gint64 count;
    int tres;
} QbotLicenceRequest;

/* What a job asks for beyond its size. Few jobs ask for any of it, and those that ask for the same share one
 * record. Zero and NULL mean "not asked for". */
typedef struct {
    const QbotGresRequest *gres;
    guint gres_count;
    const QbotLicenceRequest *licences;
    guint licence_count;
    gboolean any_licence; /* one of them is enough */
    const QbotFeatures *features;
    const QbotNodeSet *named, *excluded; /* --nodelist and --exclude */
    const char *reservation;             /* a comma list */
    gint64 disk, sockets_per_node, cores_per_socket, threads_per_core, tasks_per_core;
    gint64 switches, switch_wait; /* --switches: how many leaf switches, and how long it holds out for that */
    gboolean contiguous, spread;  /* --contiguous and --spread-job */
    gboolean beside_gres;         /* --gres-flags=enforce-binding */
    gboolean oversubscribes;      /* it is willing to share CPUs */
    /* With --exclusive=user or --exclusive=mcs, it shares nodes only with its owner's or its label's jobs. */
    gboolean only_with_owner, only_with_label;
    const char *mcs_label;
    gboolean by_socket, burst_buffer; /* --ntasks-per-socket and --bb, which placement does not model */
} QbotExtras;

typedef struct {
    gint32 min_nodes;
    gint32 max_nodes; /* 0 leaves it to Slurm */
    gint32 tasks, cpus_per_task, cpus, cpus_per_node;
    gint32 tasks_per_node; /* 0 leaves it to Slurm */
    bool tasks_asked;      /* else there is one for each node */
    bool cpus_asked;       /* --cpus-per-task, which turns DefCpuPerGPU off */
    bool memory_asked;     /* else it is the partition's default */
    bool exclusive;
    bool maybe_exclusive; /* unknown: a partition of its list shows every job as exclusive */
    bool shown_exclusive; /* what Slurm shows, whatever the cause */
    bool nodes_lost;      /* Slurm has overwritten min_nodes with a number that no cluster has */
    bool cpus_added;      /* Slurm shows, or will show, more CPUs than these, to cover the memory */
    QbotMemory memory;
    gint64 memory_shown; /* differs where Slurm has turned some of it into CPUs */
} QbotSize;

/* What only a job that has started has. */
typedef struct {
    const char *nodes;        /* as in "c[1-4]" */
    gint64 memory;            /* MB on each node, on average; 0 is unknown */
    const char *unopened_log; /* nullable: the path that slurmd could not open, which failed the job */
} QbotRun;

/* One of the controller's job records. The pending tasks of an array may share a record, and a heterogeneous
 * job (a hetjob) has one for each component. The records of one array or hetjob are called a family here.
 * A queue may have 100,000 of these, so their flags are bool, which is a quarter of gboolean's size. */
typedef struct QbotJob {
    guint32 id;
    guint32 family; /* the id that people know: the array's, the heterogeneous job's, else its own */
    guint32 uid, gid;
    guint32 tasks;    /* how many array tasks this record stands for; else 1 */
    guint32 index;    /* in the snapshot */
    guint32 checksum; /* of Slurm's record; bot/cluster/checksum.h says what it covers */
    QbotJobState state;
    const char *name;      /* any bytes */
    const char *partition; /* a comma list while it is pending */
    const char *account;   /* nullable */
    gint64 submit_time;
    gint64 waiting_since; /* when it became eligible; where it is not, when it was submitted */
    gint64 time_limit;
    gint64 total_cpus, total_gpus; /* as asked, for one task of an array */

    const char *state_name;             /* "PENDING", "FAILED" */
    const char *reason;                 /* Slurm's code, as in "Priority" */
    const char *reason_text;            /* nullable: what squeue shows in its place */
    const char *qos_name;               /* nullable; from 24.11, a comma list */
    const char *submit_host;            /* nullable */
    GPtrArray *partitions;              /* QbotPartition: those of its list that the snapshot has */
    GPtrArray *qos;                     /* QbotQos: likewise */
    const QbotAssociation *association; /* nullable */
    gint64 time_min;                    /* 0 is unset */
    gint64 begin_time;                  /* 0 unless it lies ahead */
    gint64 start_time;                  /* while it is pending, an estimate or 0 */
    gint64 end_time;
    gint64 deadline;  /* 0 is none */
    guint32 priority; /* 0 is held */
    guint32 restarts;
    int exit_code, exit_signal;
    bool is_planned; /* it has not been submitted: see planned.h */
    bool lacks_time; /* it is planned with no time limit, and nothing gives it one */
    bool is_array, is_component, is_cron, succeeded;
    bool is_configuring;   /* it counts as running, but its nodes are still booting */
    bool reason_is_early;  /* the reason dates from submission, before any scheduler ran */
    bool time_given;       /* only in a changed copy: the fix sets its time limit */
    guint32 task;          /* an array's task, a component's number, or QBOT_NO_TASK */
    const char *task_list; /* nullable: "5-99", where the record stands for several tasks */
    guint32 throttle;      /* 0 is none */
    QbotSize size;
    const QbotExtras *extras; /* never NULL */
    const QbotRun *run;       /* NULL while it is pending, and if it ended without starting */
    QbotDependency dependency;

    /* qbot_snapshot_finish() fills these in. */
    const struct QbotJob *next_of_family; /* nullable */
    const struct QbotJob *next_of_user;   /* nullable */
} QbotJob;

extern const QbotExtras qbot_no_extras;

/* The id by which Slurm's commands name this record alone: "4701", "4701_5", "4701_[6-99]" or "4701+1". */
char *qbot_job_label(const QbotJob *job);

/* These read a list of array tasks such as "1-99:2,120", where ":2" is a step. */
guint32 qbot_task_list_count(const char *list);
gboolean qbot_task_list_has(const char *list, guint32 task);

/* Appends the list with its steps spelt out, because Slurm prints steps but scontrol and scancel
 * refuse them. */
void qbot_task_list_append(GString *text, const char *list);

/* Formats a time limit as scontrol takes it, as in "2-00:00:00". */
char *qbot_slurm_time(gint64 seconds);

/* A job as people name it. */
typedef struct {
    guint32 job;
    guint32 task; /* or component; QBOT_NO_TASK for all of it */
} QbotJobId;

/* Reads "4701", "4701_5", "4701+1", or an array as squeue shows it, "4701_[5-99%4]". */
gboolean qbot_job_id_parse(const char *text, QbotJobId *id);

/* A hash that changes when the job is updated, starts or ends. With it a command can tell whether the
 * daemon's view of the job is current. */
guint32 qbot_job_fingerprint(const QbotJob *job);
