/* What a fix takes from the job's owner. Fixes are offered in this order, the least harmful first. */
#pragma once

#include "bot/diagnose/rules/context.h"

typedef enum {
    QBOT_RANK_WAIT,       /* the job starts by itself */
    QBOT_RANK_WHOLE,      /* the job gets all that it asked for, at no higher cost */
    QBOT_RANK_RERUN,      /* advice to run the failed step of a pipeline again */
    QBOT_RANK_COST,       /* it gets all that it asked for, but that costs more */
    QBOT_RANK_CUT,        /* it gets less time or fewer resources */
    QBOT_RANK_ADVICE,     /* any other advice, such as to ask staff */
    QBOT_RANK_DEPENDENCY, /* it runs without its input */
    QBOT_RANK_CANCEL,
} QbotRank;

typedef struct {
    double kept; /* the share of its request that the job keeps; 1 is all of it */
    double cost; /* of an hour, as a multiple of the present cost; INFINITY where it is free now */
    gboolean drops_dependency;
    gboolean takes_scarce_nodes; /* nodes with GPUs or much memory, which the job does not need */
} QbotHarm;

#define QBOT_NO_HARM ((QbotHarm){.kept = 1, .cost = 1})

/* A fix that only makes a job start sooner must leave it at least this share of its request. */
#define QBOT_LEAST_KEPT_FOR_SOONER 0.5

/* before and after have each been through qbot_judge(): the job as it is, and with the change. */
QbotHarm qbot_harm_of(const QbotRuleContext *before, const QbotRuleContext *after);

double qbot_share_kept(const QbotJob *job, const QbotJob *changed);

/* Whether the partition has such a node free now, so that Slurm might give it to the job. */
gboolean qbot_has_scarce_node_free(const QbotRuleContext *before, const QbotPartition *partition);

/* Makes *sum the worse of the two in each respect. */
void qbot_harm_add(QbotHarm *sum, const QbotHarm *harm);

QbotRank qbot_harm_rank(const QbotHarm *harm);

/* As in the JSON: "whole", "cut" and so on. */
const char *qbot_rank_name(QbotRank rank);

/* Whether a is clearly the lesser harm. Where neither is, the caller keeps the order that it has. */
gboolean qbot_harm_is_less(const QbotHarm *a, const QbotHarm *b);

/* Whether no other change could be better. */
gboolean qbot_harm_is_none(const QbotHarm *harm);
