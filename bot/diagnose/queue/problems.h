/* Groups the pending jobs into problems, so that one message can cover many jobs. */
#pragma once

#include "bot/diagnose/queue/queue.h"

/* One owner's jobs with one root cause and one verdict. */
typedef struct QbotProblem {
    guint32 uid;
    const char *user; /* the owner's name; the uid in digits where it has none */
    /* The root cause, as in "partition-time-limit:batch". It stays the same from poll to poll, whatever
     * Slurm's reason does, and the store holds it. An owner has one problem for each key and verdict. */
    const char *key;
    const char *cause; /* as in `why --json` */
    QbotVerdict verdict;
    gboolean own_hold;       /* the owner's own hold, and nothing else */
    gboolean in_maintenance; /* maintenance that is under way keeps it from starting */
    GPtrArray *jobs;         /* const QbotJob, never empty; the one to explain comes first */
    guint64 tasks;           /* the jobs, with every task of an array counted */
} QbotProblem;

/* Returns: (transfer none): the problems, owner by owner and each owner's worst first. */
GPtrArray *qbot_group_into_problems(QbotQueue *queue);

/* Counts jobs as people do: each task of an array, and a hetjob once. jobs holds QbotJob. */
guint64 qbot_count_tasks(const GPtrArray *jobs);
