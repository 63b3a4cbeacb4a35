#include "bot/diagnose/quirks/missing_time_limit.h"

#include "bot/diagnose/finding/cause.h"

gboolean
qbot_shows_max_time(const QbotJob *job)
{
    QBOT_EACH (const QbotPartition, partition, job->partitions) {
        if (job->time_limit == partition->max_time)
            return job->time_min == 0;
    }
    return FALSE;
}

gboolean
qbot_may_have_no_time(const QbotJob *job)
{
    gboolean lacks_default = FALSE;

    if (job->is_planned)
        return job->lacks_time;
    QBOT_EACH (const QbotPartition, partition, job->partitions)
        lacks_default |= !partition->has_default_time;
    return lacks_default && qbot_shows_max_time(job) &&
           !qbot_reason_in(job->reason, "*Wall*,PartitionTimeLimit");
}
