/* The full explanation of one job, or of several with one root cause. It holds facts, and leaves the words to
 * bot/message/. */
#pragma once

#include "bot/diagnose/fix/offers.h"
#include "bot/diagnose/fix/update.h"
#include "bot/diagnose/survey.h"

typedef struct {
    QbotArena *arena;
    const QbotJob *job;
    QbotVerdict verdict;
    gint64 estimated_start; /* 0 is none */
    QbotFindings findings;  /* worst first */
    GPtrArray *fixes;       /* QbotFix, best first */
    GPtrArray *own;         /* QbotJob: those asked about that are of the job's array or hetjob */
    GPtrArray *similar;     /* the others asked about that have the same cause themselves */
    GPtrArray *dependents;  /* the owner's jobs that wait on any of these, and so are stuck too */
} QbotDiagnosis;

/* jobs holds pending jobs of one owner: first the one to explain, and then any that the fixes should cover
 * too. for_shell is as in QbotScript. */
QbotDiagnosis *qbot_diagnose(const QbotSurvey *survey, const GPtrArray *jobs, gboolean for_shell);

/* Does the same, but skips the search for fixes, which is the slow part. */
QbotDiagnosis *qbot_diagnose_without_fixes(const QbotSurvey *survey, const GPtrArray *jobs);

void qbot_diagnosis_free(QbotDiagnosis *diagnosis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotDiagnosis, qbot_diagnosis_free)

typedef enum {
    /* How much of the cluster to load. A narrower scope costs the controller less. */
    QBOT_SCOPE_JOB,        /* one job, and its owner's limits */
    QBOT_SCOPE_OWNER,      /* the owner's own jobs and limits */
    QBOT_SCOPE_QUEUE,      /* everyone's jobs too, to count those ahead */
    QBOT_SCOPE_EVERYTHING, /* and their limits, to judge one that it waits on */
} QbotScope;

/* Whether any job in a snapshot of one owner depends on a job that the snapshot lacks. */
gboolean qbot_waits_on_others(const QbotSnapshot *snapshot);

/* Whether none of the owner's other jobs bears on this one, in a survey that has only the job. */
gboolean qbot_stands_alone(const QbotSurvey *survey, const QbotJob *job);

/* The scope that it takes to explain this job. */
QbotScope qbot_scope_needed(const QbotSurvey *survey, const QbotJob *job, gboolean waits_on_others);
