/* Word that a watched job has started. It must never arrive after the job has ended. */
#include "bot/alert/watch_pass.h"
#include "bot/message/compose_watch.h"

/* Returns: (nullable): the task of the job that started first. */
static const QbotJob *
first_started(const QbotSnapshot *snapshot, guint32 id)
{
    const QbotFamily *family = qbot_snapshot_family(snapshot, id);
    const QbotJob *first = NULL;

    for (const QbotJob *job = family != NULL ? family->first : qbot_snapshot_job(snapshot, id); job != NULL;
         job = family != NULL ? job->next_of_family : NULL) {
        /* A job that is being requeued is pending, but shows its nodes until they have been cleaned up. */
        if (job->state != QBOT_JOB_PENDING && job->run != NULL &&
            (first == NULL || job->start_time < first->start_time))
            first = job;
    }
    return first;
}

static void
tell_person(const QbotWatchPass *pass, QbotTransaction *transaction, QbotWatch *const *watches, guint count)
{
    const QbotPoll *poll = pass->poll;
    const QbotPerson *person = qbot_people_get(pass->people, watches[0]->user);
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    g_autoptr(GPtrArray) told = g_ptr_array_new();

    for (guint i = 0; i < count; i++) {
        const QbotJob *job = watches[i]->started ? NULL : first_started(pass->snapshot, watches[i]->job);

        if (job != NULL && qbot_job_is_unfinished(pass->snapshot, watches[i]->job)) {
            g_ptr_array_add(jobs, (gpointer)job);
            g_ptr_array_add(told, watches[i]);
        }
    }
    if (jobs->len == 0 || !qbot_watch_may_speak(pass, person))
        return;

    QbotRenderContext context = {.config = poll->config, .templates = poll->templates, .zone = person->zone};
    g_autoptr(QbotMessage) message = qbot_compose_started(&context, pass->snapshot, jobs);
    gint64 letter = qbot_watch_post(pass, transaction, person, QBOT_LETTER_STARTED, message);

    QBOT_EACH (QbotWatch, watch, told) {
        watch->started = TRUE;
        watch->start_letter = letter;
        qbot_watches_save(transaction, watch);
    }
}

void
qbot_watch_tell_starts(const QbotWatchPass *pass, QbotTransaction *transaction)
{
    QbotWatch *const *watches = (QbotWatch *const *)pass->watches->pdata;

    QBOT_EACH (const QbotWatch, watch, pass->watches) {
        if (watch->start_letter != 0 && !qbot_job_is_unfinished(pass->snapshot, watch->job))
            qbot_watches_withdraw_start(transaction, pass->watches, watch->start_letter, pass->poll->now);
    }
    for (guint first = 0, end = 0; first < pass->watches->len; first = end) {
        while (end < pass->watches->len && g_str_equal(watches[end]->user, watches[first]->user))
            end++;
        tell_person(pass, transaction, watches + first, end - first);
    }
}
