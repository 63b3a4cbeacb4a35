#include "bot/alert/watches.h"

#include "bot/alert/letter_batch.h"
#include "bot/alert/watch_pass.h"
#include "bot/store/milestones.h"

#define CHECKED "failures-checked"

/* After a longer outage, older failures are no longer news. */
#define LONGEST_CATCH_UP (7 * QBOT_DAY)

gboolean
qbot_job_is_unfinished(const QbotSnapshot *snapshot, guint32 id)
{
    const QbotFamily *family = qbot_snapshot_family(snapshot, id);
    const QbotJob *job = qbot_snapshot_job(snapshot, id);

    if (family != NULL)
        return family->pending_records + family->running > 0;
    return job != NULL && job->state != QBOT_JOB_ENDED;
}

gboolean
qbot_watch_may_speak(const QbotWatchPass *pass, const QbotPerson *person)
{
    return qbot_quiet_hours_end(&person->quiet_hours, person->zone, pass->poll->now) <= pass->poll->now;
}

gint64
qbot_watch_post(const QbotWatchPass *pass, QbotTransaction *transaction, const QbotPerson *person,
                QbotLetterKind kind, const QbotMessage *message)
{
    QbotLetter letter = {.kind = kind, .user = person->user, .to = person->destinations, .message = message};

    return qbot_poll_post(pass->poll, transaction, &letter);
}

static void
pass_clear(QbotWatchPass *pass)
{
    g_clear_pointer(&pass->of_failures, g_hash_table_unref);
    g_clear_pointer(&pass->watches, g_ptr_array_unref);
    g_clear_pointer(&pass->people, qbot_people_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QbotWatchPass, pass_clear)

/* A watch ends without a word if the id turns out to be someone else's, or if its owner has left.
 */
static gboolean
is_void(const QbotWatchPass *pass, const QbotWatch *watch)
{
    const QbotPerson *person = qbot_people_get(pass->people, watch->user);
    const QbotJob *job = qbot_snapshot_first_record(pass->snapshot, watch->job);

    if (watch->job == QBOT_WATCH_FAILURES)
        return FALSE;
    return !qbot_person_is_reachable(person) || (job != NULL && job->uid != watch->uid);
}

static void
load_watches(QbotWatchPass *pass, QbotTransaction *transaction)
{
    pass->people = qbot_people_load(transaction, pass->poll->config);
    for (guint i = pass->watches->len; i-- > 0;) {
        QbotWatch *watch = pass->watches->pdata[i];

        if (is_void(pass, watch)) {
            qbot_watches_remove(transaction, watch);
            g_ptr_array_remove_index(pass->watches, i);
        } else if (watch->job == QBOT_WATCH_FAILURES) {
            g_hash_table_insert(pass->of_failures, GUINT_TO_POINTER(watch->uid), watch);
        }
    }
}

/* Nobody is told of what failed before they asked, so slurmdbd need not be searched that far back. */
static gint64
failures_wanted_since(const QbotWatchPass *pass)
{
    gint64 since = pass->poll_began;

    QBOT_EACH (const QbotWatch, watch, pass->watches) {
        if (watch->job == QBOT_WATCH_FAILURES)
            since = MIN(since, watch->created);
    }
    return since;
}

/* slurmctld forgets a job MinJobAge after its end, so a failure can come and go between two polls. */
static gboolean
may_have_missed_failures(const QbotWatchPass *pass)
{
    const QbotSettings *settings = &pass->snapshot->settings;

    return g_hash_table_size(pass->of_failures) > 0 && settings->keeps_accounting &&
           settings->min_job_age > 0 && pass->snapshot->now - pass->last_checked >= settings->min_job_age;
}

static gboolean
catch_up(QbotStore *store, const QbotWatchPass *pass, QbotReadJobs *read_jobs, GError **error)
{
    QbotAccountingQuery query = {
        .failed_since = MAX(pass->last_checked - QBOT_WATCH_OVERLAP, pass->poll->now - LONGEST_CATCH_UP)};
    g_autoptr(QbotJobRecords) records = qbot_job_records_new();

    if (!read_jobs(pass->snapshot, &query, records, NULL))
        return TRUE;

    g_autoptr(QbotTransaction) transaction = qbot_store_begin(store);

    QBOT_EACH (const QbotJobRecord, record, qbot_job_records_all(records))
        qbot_watch_note_failure(pass, transaction, record);
    qbot_milestone_set(transaction, CHECKED, pass->poll_began);
    return qbot_transaction_commit(transaction, error);
}

static gboolean
tell_ends(QbotStore *store, const QbotWatchPass *pass, const GArray *due, QbotReadJobs *read_jobs,
          GError **error)
{
    g_autoptr(QbotJobRecords) accounted = qbot_job_records_new();
    g_autofree guint32 *ids = g_new(guint32, due->len);

    for (guint i = 0; i < due->len; i++)
        ids[i] = g_array_index(due, QbotDueEnd, i).job;

    gboolean answered =
        read_jobs(pass->snapshot, &(QbotAccountingQuery){.ids = ids, .id_count = due->len}, accounted, NULL);
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(store);

    qbot_watch_tell_ends(pass, transaction, due, answered ? accounted : NULL);
    return qbot_transaction_commit(transaction, error);
}

gboolean
qbot_alert_watches(QbotStore *store, const QbotPoll *poll, gint64 poll_began, QbotReadJobs *read_jobs,
                   GError **error)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(store);
    g_auto(QbotWatchPass) pass = {.poll = poll,
                                  .snapshot = poll->survey->snapshot,
                                  .poll_began = poll_began,
                                  .last_checked = MIN(qbot_milestone_get(transaction, CHECKED), poll_began),
                                  .watches = qbot_watches_load(transaction, NULL),
                                  .of_failures = g_hash_table_new(NULL, NULL)};

    pass.last_checked = MAX(pass.last_checked, failures_wanted_since(&pass));
    /* What was told must be remembered for as long as a look for missed failures could find it again. */
    qbot_job_ends_prune(transaction, CLAMP(pass.last_checked - QBOT_WATCH_OVERLAP,
                                           poll->now - LONGEST_CATCH_UP, poll->now - QBOT_DAY));
    /* A job that PrivateData hides would seem to have left the queue. */
    if (pass.watches->len == 0 || pass.snapshot->hidden & QBOT_HIDDEN_JOBS)
        return qbot_transaction_commit(transaction, error);
    load_watches(&pass, transaction);
    qbot_watch_note_ends(&pass, transaction);
    qbot_watch_tell_starts(&pass, transaction);

    gboolean behind = may_have_missed_failures(&pass);
    g_autoptr(GArray) due = qbot_watch_list_due(&pass, transaction);

    if (!behind)
        qbot_milestone_set(transaction, CHECKED, poll_began);
    return qbot_transaction_commit(transaction, error) &&
           (due->len == 0 || tell_ends(store, &pass, due, read_jobs, error)) &&
           (!behind || catch_up(store, &pass, read_jobs, error));
}
