/* Every pending job of a snapshot, diagnosed and grouped into problems. Any thread may read it. */
#pragma once

#include "bot/cluster/snapshot.h"
#include "bot/diagnose/cause.h"

/* One owner's jobs with one root cause and one verdict. */
typedef struct {
    guint32 uid;
    const char *user; /* the owner's name; the uid in digits where it has none */
    /* The root cause, as in "partition-time-limit:batch". The same from poll to poll, whatever Slurm's
     * reason does; an owner has one problem for each key and verdict. */
    const char *key;
    const char *cause; /* as in `why --json` */
    QbotVerdict verdict;
    gboolean own_hold;       /* the owner's own hold, and nothing else */
    gboolean in_maintenance; /* maintenance that is under way keeps it from starting */
    GPtrArray *jobs;         /* const QbotJob, never empty; the one to explain comes first */
    guint64 tasks;           /* the jobs, with every task of an array counted */
} QbotProblem;

typedef struct {
    QbotSnapshot *snapshot;
    GPtrArray *problems; /* QbotProblem: owner by owner, and each owner's worst first */
    struct QbotDiagnoser *diagnoser;
    int references;
} QbotSurvey;

/* Takes the snapshot. never_suggest is copied. */
QbotSurvey *qbot_survey_new(QbotSnapshot *snapshot, const char *const *never_suggest);
QbotSurvey *qbot_survey_ref(QbotSurvey *survey);
void qbot_survey_unref(QbotSurvey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotSurvey, qbot_survey_unref)

/* Returns: (nullable): NULL for a job that is not pending. */
const QbotProblem *qbot_survey_problem_of(const QbotSurvey *survey, const QbotJob *job);

/* Whether the pending job needs nodes of this reservation, which lies ahead, and cannot end before it. If so,
 * *fitting_time is a time limit that would, with a margin; 0 where none is worth trying. */
gboolean qbot_survey_misses(QbotSurvey *survey, const QbotJob *job, const QbotReservation *reservation,
                            gint64 *fitting_time);
