#include "bot/alert/mutes.h"

#include <string.h>

/* Seconds by which the controller's clock may be ahead of the daemon's. */
#define CLOCK_SKEW 5

gboolean
qbot_mute_is_for_problem(const QbotMute *mute, const QbotProblem *problem)
{
    return mute->whole_problem && strncmp(mute->problem, problem->key, sizeof mute->problem - 1) == 0;
}

const QbotMute *
qbot_mute_of_problem(const QbotPerson *person, const QbotProblem *problem, gint64 now)
{
    const QbotMute *latest = NULL;
    GHashTableIter iterator;
    gpointer value = NULL;

    if (person->mutes == NULL)
        return NULL;
    g_hash_table_iter_init(&iterator, person->mutes);
    while (g_hash_table_iter_next(&iterator, NULL, &value)) {
        const QbotMute *mute = value;

        if (now < mute->until && qbot_mute_is_for_problem(mute, problem) &&
            (latest == NULL || mute->created > latest->created))
            latest = mute;
    }
    return latest;
}

/* A mute does not cover a job that was submitted after it, even one that reuses the id. Slurm renews the
 * submit time of a job that it requeues, so the time says nothing about such a job. */
static gboolean
is_in_time_for(const QbotMute *mute, const QbotJob *job)
{
    return mute != NULL && (job->submit_time <= mute->created + CLOCK_SKEW || job->restarts > 0);
}

const QbotMute *
qbot_mute_of_job(const QbotPerson *person, const QbotJob *job, const QbotMute *of_problem, guint32 told_with,
                 gint64 now)
{
    if (person->mutes == NULL)
        return NULL;

    const QbotMute *of_all = qbot_person_mute(person, 0, now);
    const QbotMute *of_named = qbot_person_mute(person, told_with, now);
    const QbotMute *mutes[] = {qbot_person_mute(person, job->family, now),
                               qbot_person_mute(person, job->id, now), of_problem,
                               of_named != NULL && of_named->whole_problem ? of_named : NULL};

    for (guint i = 0; of_all == NULL && i < G_N_ELEMENTS(mutes); i++) {
        if (is_in_time_for(mutes[i], job))
            return mutes[i];
    }
    return of_all;
}
