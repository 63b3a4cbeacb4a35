/* How jobs ran and ended, as slurmctld still lists them and as slurmdbd keeps them. */
#pragma once

#include "bot/cluster/snapshot.h"

#define QBOT_UNKNOWN_USER G_MAXUINT32

/* One job, one task of an array, or one component of a heterogeneous job. */
typedef struct {
    guint32 id, family, task, uid; /* as in QbotJob */
    guint32 tasks;                 /* more than 1 for the tasks of an array that never started */
    gboolean is_array;
    QbotJobState state;
    const char *name, *state_name, *partition;
    const char *reason; /* nullable: Slurm's last reason, which only slurmctld knows */
    const char *nodes;  /* NULL where it never started */
    int exit_code, exit_signal;
    gboolean log_not_opened;
    const char *log; /* nullable: the path that could not be opened */
    gint64 submit_time, start_time, end_time, time_limit;
    gint64 memory_asked; /* MB on each node; 0 is unknown */

    /* Only accounting knows these. */
    guint32 cancelled_by; /* or QBOT_UNKNOWN_USER */
    gint64 memory_used;   /* MB, the peak of its largest task; 0 is unknown */
    gboolean several_tasks, step_out_of_memory;
    gint64 cpus, cpu_seconds;
} QbotJobRecord;

/* The records of any number of jobs. It owns their strings. */
typedef struct QbotJobRecords QbotJobRecords;

QbotJobRecords *qbot_job_records_new(void);
void qbot_job_records_free(QbotJobRecords *records);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotJobRecords, qbot_job_records_free)

/* Copies a record in. Where the job has one already, that one stays, and gains only what accounting knows.
 * So add slurmctld's first: slurmdbd hears of an end a few seconds later. Only a later run replaces it. */
void qbot_job_records_add(QbotJobRecords *records, const QbotJobRecord *record);

QbotJobRecord qbot_job_record_of(const QbotJob *job);

/* Adds every record of the job, array or heterogeneous job that the snapshot lists under this id. */
void qbot_job_records_add_listed(QbotJobRecords *records, const QbotSnapshot *snapshot, guint32 id);

/* Returns: (transfer container): the QbotJobRecord that the id means, by task. */
GPtrArray *qbot_job_records_select(const QbotJobRecords *records, const QbotJobId *id);

/* Returns: (transfer none): every QbotJobRecord. */
const GPtrArray *qbot_job_records_all(const QbotJobRecords *records);

/* Whether it ended in another way than by success or by being cancelled. */
gboolean qbot_job_record_failed(const QbotJobRecord *record);
