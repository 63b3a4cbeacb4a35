/* A job as the controller lists it. */
#pragma once

#include "bot/base/base.h"

typedef enum {
    QBOT_JOB_PENDING,
    QBOT_JOB_RUNNING, /* or suspended */
    QBOT_JOB_ENDED,
} QbotJobState;

typedef struct {
    guint32 id;
    guint32 family; /* the id that people know: the array's, the heterogeneous job's, else its own */
    guint32 uid;
    guint32 tasks; /* how many array tasks this record stands for; else 1 */
    QbotJobState state;
    const char *name;      /* any bytes */
    const char *partition; /* a comma list while it is pending */
    const char *account;   /* nullable */
    gint64 submit_time;
    gint64 waiting_since; /* when it became eligible; where it is not, when it was submitted */
    gint64 time_limit;
    gint64 total_cpus, total_gpus; /* as asked, for one task of an array */
} QbotJob;

/* "2-00:00:00", as scontrol takes it. */
char *qbot_slurm_time(gint64 seconds);
