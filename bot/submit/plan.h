/* A submission set against the cluster: what the files that judge it and find its fixes work from. */
#pragma once

#include "bot/diagnose/fix/update.h"
#include "bot/diagnose/rules/context.h"
#include "bot/diagnose/survey.h"
#include "bot/submit/attempt.h"

typedef struct {
    guint component;
    const char *name;
    const char *value; /* NULL takes the option away */
    QbotStep *step;    /* nullable: how to word it, where no other step does */
    double kept;       /* the share of its request that this leaves the job, as in QbotHarm */
} QbotOptionChange;

typedef struct {
    QbotArena *arena;
    const QbotAttempt *attempt;
    const QbotSubmitter *submitter;
    QbotSnapshot *snapshot;
    const QbotSurvey *survey; /* once the jobs are in the snapshot */

    GPtrArray *options;     /* QbotOptions for each component, with the corrections made */
    GPtrArray *jobs;        /* QbotJob, likewise */
    GPtrArray *uncorrected; /* QbotJob: as sbatch would send them */
    GPtrArray *corrections; /* QbotOptionChange: of names that the cluster does not have */
    gboolean guessed;       /* a correction is not what the writer meant, but only something that exists */
    gboolean hopeless;      /* something is wrong that no correction mends */
    gboolean routed;        /* the site has chosen the partition */
    gboolean overruled;     /* and the job had asked for another */
} QbotPlan;

QbotOptionChange *qbot_option_change(QbotArena *arena, GPtrArray *changes, guint component, const char *name,
                                     const char *value);

/* Gives the change a step, whose template is check/steps/NAME or else fixes/NAME. */
QbotStep *qbot_change_step(QbotArena *arena, QbotOptionChange *change, const char *name);

/* The component's options after those of the changes that are for it. */
QbotOptions *qbot_plan_options(const QbotPlan *plan, guint component, const GPtrArray *changes);
QbotJob *qbot_plan_job(const QbotPlan *plan, guint component, const GPtrArray *changes);

/* Runs every rule on a planned job. */
QbotRuleContext qbot_plan_judge(const QbotPlan *plan, const QbotJob *job, QbotBound bound,
                                QbotFindings *findings);

/* Returns: (nullable): the fact of that name, unless it is a false flag or no text. */
const QbotFact *qbot_find_fact(const QbotFacts *facts, const char *name);

/* finding is nullable. */
static inline gboolean
qbot_finding_has_fact(const QbotFinding *finding, const char *name)
{
    return finding != NULL && qbot_find_fact(&finding->facts, name) != NULL;
}
