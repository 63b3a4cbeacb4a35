#include "bot/forecast/source.h"

gboolean
qbot_job_waits_its_turn(const QbotSurvey *survey, const QbotJob *job)
{
    const QbotJobStatus *status = qbot_job_status(survey->queue, job);

    return status->verdict == QBOT_VERDICT_WAITING && !status->has_dependency && job->begin_time == 0;
}

QbotLoggedJob
qbot_describe_request(const QbotSnapshot *snapshot, const QbotJob *job, const QbotPartition *partition)
{
    return (QbotLoggedJob){
        .user = qbot_snapshot_user_name(snapshot, job->uid),
        .partition = partition != NULL ? partition->name : job->partition,
        .id = job->is_planned ? 0 : job->id,
        .eligible = (guint32)CLAMP(job->waiting_since, 1, snapshot->now),
        .time_limit = job->time_limit > 0 && job->time_limit < G_MAXUINT32 ? (guint32)job->time_limit : 0,
        .cpus = (guint32)CLAMP(job->total_cpus, 1, G_MAXINT32),
        .gpus = (guint32)CLAMP(job->total_gpus, 0, G_MAXINT32),
        .tasks = job->throttle > 0 ? MIN(job->tasks, job->throttle) : job->tasks,
    };
}

QbotLoggedJob
qbot_describe_pending(const QbotSurvey *survey, const QbotJob *job)
{
    QbotLoggedJob request =
        qbot_describe_request(survey->snapshot, job, qbot_job_status(survey->queue, job)->partition);

    if (!qbot_job_waits_its_turn(survey, job))
        request.eligible = (guint32)survey->snapshot->now;
    return request;
}
