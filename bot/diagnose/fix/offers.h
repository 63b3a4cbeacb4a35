/* Decides which fixes a job is offered, and in which order. */
#pragma once

#include "bot/diagnose/fix/context.h"
#include "bot/diagnose/fix/harm.h"

typedef enum {
    QBOT_EFFECT_UNBLOCKS,
    QBOT_EFFECT_SOONER,
    QBOT_EFFECT_CANCELS,
    QBOT_EFFECT_PARTIAL, /* it puts the job right, which then waits for something else to end */
    QBOT_EFFECT_RERUN,   /* its commands hold a placeholder for the id of a job that must be run again */
} QbotEffect;

typedef struct {
    QbotEffect effect;
    QbotHarm harm;   /* to the job that the steps speak of */
    QbotHarm others; /* the worst to any job that gets another change */
    QbotHarm worst;  /* of those two, by which it is ranked */
    QbotRank rank;
    const QbotJob *job;  /* the one that the steps speak of */
    GPtrArray *steps;    /* QbotStep */
    GPtrArray *commands; /* const char */
    gboolean several;    /* it acts on more jobs than that one */
    guint64 tasks;       /* how many it cancels, or how many must be run again */
    guint64 dependents;  /* how many of those only wait on the others */
    guint64 left_out;    /* how many of the target's jobs it does not help */
    gboolean varies;     /* some jobs get a different change from that in the steps */
} QbotFix;

/* The jobs to be fixed, and what is known of them. The members are those of QbotDiagnosis. */
typedef struct {
    QbotArena *arena;
    const QbotJob *job;
    QbotVerdict verdict;
    const QbotFindings *findings;
    GPtrArray *own, *similar;
} QbotFixTarget;

/* Returns: (transfer none): QbotFix, best first, in the target's arena. for_shell is as in QbotScript. */
GPtrArray *qbot_plan_fixes(const QbotFixContext *context, const QbotFixTarget *target, gboolean for_shell);
