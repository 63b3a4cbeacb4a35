#include "bot/cluster/job_list.h"

#include "bot/cluster/checksum.h"
#include "bot/cluster/replies.h"

#include <errno.h>

static QbotJobList *
fail_to_list(GError **error)
{
    g_set_error(error, QBOT_ERROR, QBOT_ERROR_UNAVAILABLE, "Slurm did not send its jobs: %s",
                slurm_strerror(errno));
    return NULL;
}

QbotJobList *
qbot_job_list_of_job(guint32 job, GError **error)
{
    g_autoptr(job_info_msg_t) reply = NULL;
#if SLURM_AT_LEAST(26, 5)
    slurm_step_id_t id = SLURM_STEP_ID_INITIALIZER;

    id.job_id = job;
#else
    uint32_t id = job;
#endif
    int result = slurm_load_job(&reply, id, SHOW_ALL | SHOW_LOCAL);

    if (result != 0 && errno != ESLURM_INVALID_JOB_ID)
        return fail_to_list(error);
    if (result != 0 || reply == NULL || reply->record_count == 0) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_NOT_FOUND,
                    "Slurm has no job %u; one that ended more than a few minutes ago shows in: sacct -j %u",
                    job, job);
        return NULL;
    }
    return g_steal_pointer(&reply);
}

QbotJobList *
qbot_job_list_of_owner(guint32 uid, GError **error)
{
    g_autoptr(job_info_msg_t) reply = NULL;

    if (slurm_load_job_user(&reply, uid, SHOW_ALL | SHOW_LOCAL) != 0 || reply == NULL)
        return fail_to_list(error);
    return g_steal_pointer(&reply);
}

void
qbot_job_list_free(QbotJobList *list)
{
    qbot_jobs_reply_free(list);
}

guint32
qbot_job_list_owner(const QbotJobList *list)
{
    return list->job_array[0].user_id;
}

guint32
qbot_job_list_checksum(const QbotJobList *list)
{
    gint64 now = g_get_real_time() / G_USEC_PER_SEC;
    guint32 sum = 0;

    for (guint i = 0; i < list->record_count; i++)
        sum += qbot_checksum_job(&list->job_array[i], now);
    return sum;
}
