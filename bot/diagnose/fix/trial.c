#include "bot/diagnose/fix/trial.h"

#include "bot/diagnose/fix/apply.h"
#include "bot/diagnose/quirks/job_updates.h"

static void
judge_trial(const QbotTrials *trials, QbotTrial *trial)
{
    trial->c = (QbotRuleContext){.job = &trial->job,
                                 .bound = QBOT_PESSIMISTIC,
                                 .action = trials->action,
                                 .before = trials->action == QBOT_ACTION_UPDATE ? trials->job : NULL,
                                 .findings = &trial->findings};
    qbot_queue_judge(trials->context->queue, &trial->c);
}

void
qbot_judge_unchanged(const QbotTrials *trials, QbotTrial *trial)
{
    trial->job = *trials->job;
    judge_trial(trials, trial);
}

gboolean
qbot_try_change(QbotTrials *trials, const QbotChange *change, QbotTrial *trial)
{
    if (trials->left-- <= 0 ||
        !qbot_change_apply(trials->context, change, trials->job, trials->action, trials->arena, &trial->job))
        return FALSE;
    judge_trial(trials, trial);
    /* Slurm does not always show whether a job asked for --exclusive. The change must then work
     * either way. */
    if (trial->job.size.maybe_exclusive && qbot_verdict_so_far(&trial->c) < QBOT_VERDICT_BLOCKED) {
        trial->job.size.exclusive = TRUE;
        judge_trial(trials, trial);
    }
    /* If some partition of the job's list fails, the fix narrows the list to the best one. Slurm does not
     * allow that if the best one takes no new jobs, and a site may forbid it. */
    if (trial->c.some_partition_fails && trials->context->site->never_change & QBOT_CHANGE_PARTITION)
        return FALSE;
    if (trial->c.some_partition_fails && !trial->c.partition->accepts &&
        qbot_has_quirk(&trials->context->snapshot->settings, QBOT_QUIRK_UPDATE_TESTS_ONE_PARTITION))
        return FALSE;
    return trial->c.partition != NULL || (trials->context->snapshot->hidden & QBOT_HIDDEN_PARTITIONS) != 0;
}

gboolean
qbot_change_works(const QbotFixContext *context, const QbotChange *change, const QbotJob *job,
                  QbotVerdict blocker, QbotArena *arena, QbotJob *changed, double *cost)
{
    QbotTrials trials = {
        .context = context, .job = job, .action = QBOT_ACTION_UPDATE, .arena = arena, .left = 1};
    QbotTrial trial;

    if (!qbot_try_change(&trials, change, &trial) || qbot_verdict_so_far(&trial.c) >= blocker)
        return FALSE;
    *changed = trial.job;
    if (trial.c.some_partition_fails)
        changed->partition = trial.c.partition->name;
    if (cost != NULL) {
        QbotTrial unchanged;

        qbot_judge_unchanged(&trials, &unchanged);
        *cost = qbot_harm_of(&unchanged.c, &trial.c).cost;
    }
    return TRUE;
}

gboolean
qbot_may_move_to(const QbotJob *job, const QbotPartition *partition)
{
    gboolean uses_gpus = job->total_gpus > 0;

    for (guint i = 0; i < job->extras->gres_count; i++)
        uses_gpus |= qbot_list_has("shard,mps", job->extras->gres[i].name);
    return !g_ptr_array_find(job->partitions, partition, NULL) && (uses_gpus || !partition->only_gpu_nodes);
}
