/* A job as the controller lists it. */
#pragma once

#include "bot/cluster/dependency.h"
#include "bot/cluster/features.h"
#include "bot/cluster/resources.h"

/* These numbers are part of the fingerprint that a command sends to the daemon, so they must not change. */
typedef enum {
    QBOT_JOB_PENDING = 0,
    QBOT_JOB_RUNNING = 1, /* or suspended */
    QBOT_JOB_ENDED = 2,
} QbotJobState;

/* Counts of 0 were not asked for. */
typedef struct {
    const char *name;
    const char *model; /* nullable */
    gint64 per_node, per_job, per_socket, per_task;
    gint64 cpus_each, memory_each;
    int tres, model_tres;
} QbotGresRequest;

typedef struct {
    const char *name;
    gint64 count;
    int tres;
} QbotLicenceRequest;

/* What few jobs ask for. Zero and NULL are "not asked". */
typedef struct {
    const QbotGresRequest *gres;
    guint gres_count;
    const QbotLicenceRequest *licences;
    guint licence_count;
    gboolean any_licence; /* one of them is enough */
    const QbotFeatures *features;
    const QbotNodeSet *named, *excluded;
    const char *reservation; /* a comma list */
    gint64 disk, sockets_per_node, cores_per_socket, threads_per_core, tasks_per_core;
} QbotExtras;

typedef struct {
    gint32 min_nodes;
    gint32 max_nodes; /* 0 leaves it to Slurm */
    gint32 tasks, cpus_per_task, cpus, cpus_per_node;
    gint32 tasks_per_node; /* 0 leaves it to Slurm */
    gboolean tasks_asked;  /* else there is one for each node */
    gboolean memory_asked; /* else it is the partition's default */
    gboolean exclusive;
    gboolean maybe_exclusive; /* in a partition that shares no node, Slurm shows every job so */
    gboolean shown_exclusive;
    gboolean nodes_lost; /* Slurm has overwritten min_nodes with a number that no cluster has */
    gboolean cpus_added; /* Slurm shows, or will show, more CPUs than these, to cover the memory */
    QbotMemory memory;
    gint64 memory_shown; /* differs where Slurm has turned some of it into CPUs */
} QbotSize;

typedef struct QbotJob {
    guint32 id;
    guint32 family; /* the id that people know: the array's, the heterogeneous job's, else its own */
    guint32 uid, gid;
    guint32 tasks; /* how many array tasks this record stands for; else 1 */
    guint32 index; /* in the snapshot */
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
    guint32 priority; /* 0 is held */
    guint32 restarts;
    int exit_code, exit_signal;
    gboolean is_array, is_component, is_cron, succeeded;
    gboolean reason_is_early; /* given at submission, before the scheduler had seen the job */
    gboolean time_given; /* by a fix; of a real job, Slurm does not show whether it has a limit of its own */
    guint32 task;        /* an array's task, a component's number, or QBOT_NO_TASK */
    const char *task_list; /* nullable: "5-99", where the record stands for several tasks */
    guint32 throttle;      /* 0 is none */
    QbotSize size;
    const QbotExtras *extras; /* never NULL */
    QbotDependency dependency;

    /* Filled in by sealing. */
    const struct QbotJob *next_of_family; /* nullable */
    const struct QbotJob *next_of_user;   /* nullable */
} QbotJob;

extern const QbotExtras qbot_no_extras;

/* The id that reaches this record alone: "4701", "4701_5", "4701_[6-99]", "4701+1". */
char *qbot_job_label(const QbotJob *job);

/* Reads a list such as "1-99:2,120". */
guint32 qbot_task_list_count(const char *list);
gboolean qbot_task_list_has(const char *list, guint32 task);

/* Spells out steps, which Slurm prints but scontrol and scancel refuse. */
void qbot_task_list_append(GString *text, const char *list);

/* "2-00:00:00", as scontrol takes it. */
char *qbot_slurm_time(gint64 seconds);

/* A job as people name it. */
typedef struct {
    guint32 job;
    guint32 task; /* or component; QBOT_NO_TASK for all of it */
} QbotJobId;

/* "4701", "4701_5", "4701+1", and an array as squeue shows it, "4701_[5-99%4]". */
gboolean qbot_job_id_parse(const char *text, QbotJobId *id);

/* Changes when the owner or staff change the job, or it starts or ends. */
guint32 qbot_job_fingerprint(const QbotJob *job);
