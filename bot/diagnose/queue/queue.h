/* The verdict of every pending job, which is what the code that looks at several jobs works from. */
#pragma once

#include "bot/diagnose/rules/context.h"

/* The result for one pending job, and all zero for any other. It is far smaller than the job, so a pass over
 * a large queue reads these. */
typedef struct {
    QbotFindingKey key;      /* of its own worst finding */
    QbotVerdict own_verdict; /* from its own findings alone */
    QbotVerdict verdict;     /* counting also the jobs that it waits for, and its hetjob's other components */
    gboolean in_maintenance, has_dependency;
    const QbotPartition *partition; /* nullable: the best of its list */
    guint64 groups;                 /* the node groups there that could hold it, as in QbotPlacement */
    const QbotJob *root;            /* the job whose own finding decides the verdict; often itself */
    const QbotJob *behind;          /* nullable: the next job on the way to the root */
    const QbotJob *first_dependent, *next_dependent; /* a list of the owner's jobs that are behind this one */
    struct QbotProblem *problem;
} QbotJobStatus;

typedef struct QbotQueue {
    const QbotSnapshot *snapshot;
    QbotArena *arena;
    GAsyncQueue *caches;     /* nullable: the pool of placement caches; without it nothing is cached */
    QbotJobStatus *statuses; /* by the job's index */

    /* chains.c fills these in. */
    GHashTable *stuck_arrays; /* QbotFamily → the first of its records that have the worst verdict */
    GHashTable *singletons;   /* a singleton job → the stuck job of the same name that it waits for */

    /* ranking.c fills these in. */
    GPtrArray *ranked_lists;
    GPtrArray *ranked_hetjobs; /* QbotFamily: those of which every component waits only for its turn */
    guint8 *shares_nodes;      /* for each pair of partitions, whether they have a node in common */
} QbotQueue;

static inline QbotJobStatus *
qbot_job_status(const QbotQueue *queue, const QbotJob *job)
{
    return &queue->statuses[job->index];
}

/* Gives each pending job its own verdict, on several threads. */
void qbot_queue_judge_all(QbotQueue *queue);

/* Calls qbot_judge(), with one of the queue's caches where that is safe. */
void qbot_queue_judge(const QbotQueue *queue, QbotRuleContext *c);
