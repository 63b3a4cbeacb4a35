/* What every rule is given. A rule reads this and adds findings. It does no I/O, reads no clock and writes no
 * prose, and it runs on several threads at once, so it changes nothing that jobs share. */
#pragma once

#include "bot/diagnose/finding/finding.h"
#include "bot/diagnose/placement/cache.h"
#include "bot/diagnose/rules/action.h"

typedef struct {
    /* The caller of qbot_judge() sets these. */
    const QbotSnapshot *snapshot;
    const QbotJob *job;
    QbotBound bound;
    QbotAction action;
    const QbotJob *before;     /* for QBOT_ACTION_UPDATE alone: the job as it is queued */
    QbotArena *details;        /* nullable: set where the facts that are costly to gather are wanted too */
    QbotPlacementCache *cache; /* nullable */
    QbotFindings *findings;

    /* The job cannot start before this, because of its begin time or its own reservation. */
    gint64 earliest;

    /* qbot_judge() sets these for each pair of a partition and a QOS that the job names. */
    const QbotPartition *partition;
    const QbotQos *qos; /* nullable */
    QbotJobRequest request;
    QbotNodeFilter filter;         /* which of the partition's nodes the job may use */
    guint64 groups;                /* the groups of those that could hold it, as in QbotPlacement */
    gboolean made_exclusive;       /* it takes whole nodes, although Slurm does not show that */
    gboolean some_partition_fails; /* it is stuck in at least one partition of its list */
} QbotRuleContext;

/* Adds a finding, to which the rule then adds its facts. subject is as in QbotFindingKey. */
QbotFinding *qbot_report(const QbotRuleContext *c, QbotCause cause, QbotVerdict verdict, const char *subject);

/* Whether Slurm's reason matches one of these patterns, and is sure to have been given for this very
 * partition and QOS. */
gboolean qbot_slurm_says(const QbotRuleContext *c, const char *patterns);

/* The shortest time limit with which Slurm may start the job. With --time-min that is less than the job's
 * own. */
gint64 qbot_least_time(const QbotRuleContext *c);

/* The worst verdict among the findings that have been reported. */
QbotVerdict qbot_verdict_so_far(const QbotRuleContext *c);

/* These call qbot_place() and qbot_allocate() for the context's request, through its cache. */
QbotPlacement qbot_rule_place(const QbotRuleContext *c, const QbotNodeFilter *filter);
void qbot_rule_allocate(const QbotRuleContext *c, const QbotNodeFilter *filter, gboolean per_node,
                        QbotAllocation *allocation);
