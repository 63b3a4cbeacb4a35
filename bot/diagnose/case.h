/* What a rule is given, and the rules. Each reads its case and adds findings; nothing else. */
#pragma once

#include "bot/diagnose/finding.h"
#include "bot/diagnose/placement.h"

typedef struct {
    const QbotSnapshot *snapshot;
    const QbotJob *job;
    /* Where job is a changed copy, the real one. A fix must be sure, so doubt then counts against the job;
     * otherwise it counts for it, because a wrong "never" gets good work cancelled. */
    const QbotJob *original;
    QbotArena *details; /* nullable: where to keep the facts that take work, if they are wanted */
    GHashTable *memo;   /* nullable: see memo.h */
    QbotFindings *findings;
    gint64 earliest; /* when the job could start, as far as it is up to the job */

    /* For the rules that look at one partition and one QOS at a time. */
    const QbotPartition *partition;
    const QbotQos *qos; /* nullable */
    QbotShape shape;
    QbotView view;                 /* the nodes that are open to it */
    gboolean made_exclusive;       /* by another partition of its list */
    gboolean some_partition_fails; /* of the job's list */
    guint64 groups;                /* those of them that would do, as in QbotPlacement */
} QbotCase;

QbotFinding *qbot_report(const QbotCase *c, QbotCause cause, QbotVerdict verdict, const char *subject);

/* Whether Slurm's reason is one of these patterns, and was given for this very partition and QOS. */
gboolean qbot_slurm_says(const QbotCase *c, const char *patterns);

/* The shortest that Slurm may make the job, with --time-min. It does not for a heterogeneous one. */
gint64 qbot_least_time(const QbotCase *c);

/* On the nodes that are in service and not set aside for others. */
QbotPlacement qbot_place_on_open_nodes(const QbotCase *c, QbotNeeds taken);

/* How many of those the shape, which may be another part's, could take. */
gint64 qbot_most_open_nodes(const QbotCase *c, const QbotShape *shape);

/* Whether nodes for the job are free now, counting only the needs in taken as used up. */
gboolean qbot_fits_now(const QbotCase *c, QbotNeeds taken);

/* Whether the view has nodes for this part of a heterogeneous job beside those for the earlier parts. */
gboolean qbot_parts_leave_nodes(const QbotCase *c, const QbotView *view);

/* Reports the reservation, if only its nodes would keep the job, times factor, within a limit on a TRES. */
gboolean qbot_check_limit_needs_reserved_nodes(const QbotCase *c, const QbotLimit *limit, gint64 factor);

/* Of the job alone. */
void qbot_check_holds(QbotCase *c);
void qbot_check_timing(QbotCase *c);
void qbot_check_dependency(QbotCase *c);
void qbot_check_licences(QbotCase *c);

/* Of the job in one partition, in this order. */
void qbot_check_access(QbotCase *c);
void qbot_check_partition(QbotCase *c);
void qbot_check_own_reservation(QbotCase *c);
gboolean qbot_check_fit(QbotCase *c); /* whether the nodes exist at all */
void qbot_check_parts(QbotCase *c);
void qbot_check_availability(QbotCase *c);
void qbot_check_limits(QbotCase *c);
