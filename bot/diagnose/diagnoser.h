/* What a survey knows beyond its problems. For the files of this folder. */
#pragma once

#include "bot/diagnose/judge.h"
#include "bot/diagnose/survey.h"

/* Where one pending job stands; all zero for any other job. A pass over these is cheaper than over the jobs.
 */
typedef struct {
    QbotKey key; /* its own worst finding */
    QbotVerdict own_verdict;
    QbotVerdict verdict; /* with the jobs that it waits for, and its other parts */
    gboolean in_maintenance, has_dependency;
    const QbotPartition *partition; /* nullable: the best of its list */
    guint64 groups;                 /* of the nodes there that would do */
    const QbotJob *root;            /* the job whose own finding decides the verdict; often itself */
    const QbotJob *behind;          /* nullable: the next job on the way to the root */
    const QbotJob *first_follower, *next_follower; /* the other way round */
    QbotProblem *problem;
} QbotStanding;

typedef struct QbotDiagnoser {
    const QbotSnapshot *snapshot;
    QbotArena *arena;
    GAsyncQueue *memos;       /* see memo.h */
    QbotStanding *standings;  /* by the job's index */
    GHashTable *stuck_arrays; /* QbotFamily → the first of its records that are worst off */
    GHashTable *singletons;   /* the job → the namesake ahead of it that is stuck */
    GPtrArray *lanes;         /* see queue.c */
    guint8 *shares_nodes;     /* partitions × partitions */
    GPtrArray *destinations;  /* QbotPartition: those that may be suggested, the plainest first */
    GPtrArray *qos_choices;   /* QbotQos: likewise */
    GHashTable *lists_of_one; /* QbotPartition or QbotQos → a GPtrArray of just that */
} QbotDiagnoser;

static inline QbotStanding *
qbot_standing(const QbotDiagnoser *diagnoser, const QbotJob *job)
{
    return &diagnoser->standings[job->index];
}

/* chains.c: once each job has its own verdict, passes the bad ones down dependencies and across heterogeneous
 * jobs. */
void qbot_chains_resolve(QbotDiagnoser *diagnoser);

/* Returns: (nullable): a pending job that the term waits for, and whose verdict is level or worse. */
const QbotJob *qbot_term_stuck_on(const QbotDiagnoser *diagnoser, const QbotJob *job, const QbotTerm *term,
                                  QbotVerdict level);

/* The same for the job's whole dependency, with the first such term in *term, which may be NULL. */
const QbotJob *qbot_job_stuck_on(const QbotDiagnoser *diagnoser, const QbotJob *job, QbotVerdict level,
                                 const QbotTerm **term);

/* queue.c: lines up the jobs that wait only for their turn. */
void qbot_queue_build(QbotDiagnoser *diagnoser);

/* How many of them, in tasks, outrank the case's job for the same nodes. */
guint64 qbot_queue_ahead(const QbotDiagnoser *diagnoser, const QbotCase *c);

/* waits.c: fills in the everyday wait. Returns Slurm's estimate of the start where it means something, else
 * 0. */
gint64 qbot_describe_wait(const QbotDiagnoser *diagnoser, QbotCase *c);

/* destinations.c */
void qbot_destinations_build(QbotDiagnoser *diagnoser, const char *const *never_suggest);
