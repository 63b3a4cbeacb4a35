/* What would become of a submission: facts, and no words. */
#pragma once

#include "bot/submit/fixes.h"

typedef struct {
    QbotPlan plan;
    QbotSurvey *survey; /* nullable: owns the snapshot */
    gboolean refused;
    gboolean ready; /* there is room for it now */
    QbotVerdict verdict;
    const QbotJob *job;     /* nullable: the component that decides the verdict */
    gint64 estimated_start; /* Slurm's own; 0 is none */
    gint64 blocked_until;   /* when what blocks it will have passed by itself; else 0 */
    gboolean needs_queue;   /* the answer would be better for a snapshot with everyone's jobs */

    /* Each holds QbotRemark. */
    GPtrArray *causes; /* of the verdict, the first foremost; never empty */
    GPtrArray *notes;  /* these only add to the picture */
    GPtrArray *warnings;

    GPtrArray *fixes; /* QbotSubmitFix, best first */
} QbotCheck;

/* Takes the snapshot, and adds the job to it. site may be NULL. */
QbotCheck *qbot_check_new(const QbotAttempt *attempt, const QbotSubmitter *submitter, QbotSnapshot *snapshot,
                          const QbotSite *site);

void qbot_check_free(QbotCheck *check);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotCheck, qbot_check_free)

/* The steps of that which have files of their own. */

/* Gives the verdict of the rules, and adds their findings to the causes and the notes. */
void qbot_check_diagnose(QbotCheck *check);

/* Makes sure that the causes explain sbatch's refusal. Returns whether qbot understands it. */
gboolean qbot_check_explain_refusal(QbotCheck *check);

/* Adds a rule's finding to a list of remarks. */
QbotRemark *qbot_check_add_finding(const QbotCheck *check, GPtrArray *remarks, const QbotFinding *finding);
