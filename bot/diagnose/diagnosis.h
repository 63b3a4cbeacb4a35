/* The whole answer about one job, or about several with one root cause: facts, and no words. */
#pragma once

#include "bot/diagnose/survey.h"
#include "bot/diagnose/update.h"

typedef enum {
    QBOT_EFFECT_UNBLOCKS,
    QBOT_EFFECT_SOONER,
    QBOT_EFFECT_CANCELS,
    QBOT_EFFECT_PARTIAL, /* it cures what is wrong with the job, which then waits for something else to end */
} QbotEffect;

typedef struct {
    QbotEffect effect;
    const QbotJob *job; /* the one that the steps speak of */
    GPtrArray *steps;   /* QbotStep */
    GPtrArray *commands;
    gboolean several;  /* it acts on more jobs than that one */
    guint64 tasks;     /* how many it cancels */
    guint64 followers; /* how many of those only wait on the others */
    guint64 left_out;  /* how many of those asked about it does not help */
    gboolean varies;   /* some get another change than the steps tell of */
} QbotFix;

typedef struct {
    QbotArena *arena;
    const QbotJob *job;
    QbotVerdict verdict;
    gint64 estimated_start; /* 0 is none */
    QbotFindings findings;  /* worst first */
    GPtrArray *fixes;       /* QbotFix, best first */
    GPtrArray *own;         /* QbotJob: those asked about that are of the job's own array, or are its parts */
    GPtrArray *twins;       /* the others asked about that have the same trouble themselves */
    GPtrArray *followers;   /* the owner's jobs that wait on any of these, and so are stuck too */
} QbotDiagnosis;

/* jobs, which are pending and one owner's, holds the one to explain and then any that the fixes should cover
 * too. for_shell is as in QbotScript. */
QbotDiagnosis *qbot_diagnose(const QbotSurvey *survey, const GPtrArray *jobs, gboolean for_shell);

void qbot_diagnosis_free(QbotDiagnosis *diagnosis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotDiagnosis, qbot_diagnosis_free)

/* Arrays count by their tasks, and a heterogeneous job once. */
guint64 qbot_count_tasks(const GPtrArray *jobs);

typedef enum {
    QBOT_SIGHT_OWNER,      /* the owner's own jobs and limits */
    QBOT_SIGHT_QUEUE,      /* everyone's jobs too, to count those ahead */
    QBOT_SIGHT_EVERYTHING, /* and their limits, to judge one that it waits on */
} QbotSight;

/* Whether any job of a snapshot of one owner waits on a job that is not in it. */
gboolean qbot_waits_on_strangers(const QbotSnapshot *snapshot);

/* How much of the cluster the answer needs. */
QbotSight qbot_sight_needed(const QbotSurvey *survey, const QbotJob *job, gboolean waits_on_strangers);

/* For diagnosis.c. */
void qbot_add_fixes(const QbotDiagnoser *diagnoser, QbotDiagnosis *diagnosis, gboolean for_shell);
