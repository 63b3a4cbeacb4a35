#include "bot/alert/plan.h"

#include "bot/alert/recipient.h"
#include "bot/alert/report.h"
#include "bot/store/trial.h"

static GHashTable *
list_drafted(GHashTable *alert_states)
{
    GHashTable *letters = g_hash_table_new(g_int64_hash, g_int64_equal);
    GHashTableIter iterator;
    gpointer alert_state = NULL;

    g_hash_table_iter_init(&iterator, alert_states);
    while (g_hash_table_iter_next(&iterator, NULL, &alert_state)) {
        QBOT_EACH (QbotDraft, draft, ((QbotAlertState *)alert_state)->drafts)
            g_hash_table_add(letters, &draft->letter);
    }
    return letters;
}

/* Returns the ids of the letters in the outbox. One that failed, and that staff have since retried, has lost
 * its draft and gets a new one here. */
static GHashTable *
list_unsent(QbotTransaction *transaction, GHashTable *alert_states)
{
    GHashTable *unsent = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autoptr(GHashTable) drafted = list_drafted(alert_states);

    for (QbotLetterKind kind = QBOT_LETTER_ALERT; kind <= QBOT_LETTER_NOTICE; kind++) {
        g_autoptr(GArray) letters = qbot_outbox_list_unsent(transaction, kind);

        for (guint i = 0; i < letters->len; i++) {
            const gint64 *letter = &g_array_index(letters, gint64, i);

            g_hash_table_add(unsent, g_memdup2(letter, sizeof *letter));
            if (!g_hash_table_contains(drafted, letter))
                qbot_alert_states_reopen_draft(transaction, alert_states, *letter, kind);
        }
    }
    return unsent;
}

static GHashTable *
index_users(const QbotSnapshot *snapshot)
{
    GHashTable *by_name = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTableIter iterator;
    gpointer value = NULL;

    g_hash_table_iter_init(&iterator, snapshot->users);
    while (g_hash_table_iter_next(&iterator, NULL, &value)) {
        const QbotUser *user = value;

        if (user->first_job != NULL)
            g_hash_table_insert(by_name, (gpointer)user->name, value);
    }
    return by_name;
}

static QbotRecipient
recipient_new(const QbotPoll *poll, QbotTransaction *transaction, GHashTable *alert_states)
{
    GPtrArray *maintenance = qbot_maintenance_list(poll->survey->snapshot);

    return (QbotRecipient){
        .poll = poll,
        .now = poll->now,
        .transaction = transaction,
        .batch = qbot_letter_batch_new(poll),
        .users = index_users(poll->survey->snapshot),
        .running = g_array_new(FALSE, FALSE, sizeof(QbotSeenJobs)),
        .pauses = qbot_pauses_load(transaction, poll->now),
        .unsent = list_unsent(transaction, alert_states),
        .maintenance = maintenance,
        .reopened_at = qbot_maintenance_reopened_at(transaction, poll, maintenance),
        .entries = g_array_new(FALSE, FALSE, sizeof(QbotTrackedJob)),
        .problems = g_array_new(FALSE, FALSE, sizeof(QbotTrackedProblem)),
    };
}

static void
recipient_clear(QbotRecipient *recipient)
{
    qbot_letter_batch_free(recipient->batch);
    g_hash_table_unref(recipient->users);
    g_array_unref(recipient->running);
    g_ptr_array_unref(recipient->pauses);
    g_hash_table_unref(recipient->unsent);
    g_ptr_array_unref(recipient->maintenance);
    g_array_unref(recipient->entries);
    g_array_unref(recipient->problems);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QbotRecipient, recipient_clear)

/* Nothing is remembered of someone who cannot be reached, so they hear of every problem once they can be. */
static void
forget(QbotRecipient *recipient)
{
    QBOT_EACH (QbotDraft, draft, recipient->alert_state->drafts)
        qbot_recipient_withdraw(recipient, draft);
    qbot_alert_state_drop(recipient->alert_state);
}

static void
plan_messages(QbotRecipient *recipient, QbotProblem *const *problems, guint count)
{
    const QbotPerson *person = recipient->person;
    gint64 quiet_until = qbot_quiet_hours_end(&person->quiet_hours, person->zone, recipient->now);
    /* When Slurm's PrivateData setting hides jobs from qbot they have not left the queue, so their state is
     * kept. */
    gboolean jobs_visible = count > 0 || !(recipient->poll->survey->snapshot->hidden & QBOT_HIDDEN_JOBS);

    recipient->quiet_until = quiet_until > recipient->now ? quiet_until : 0;
    qbot_recipient_close_drafts(recipient);
    qbot_recipient_observe(recipient, problems, count);
    qbot_recipient_observe_running(recipient);
    if (jobs_visible)
        qbot_recipient_track(recipient);
    qbot_recipient_alert(recipient);
    qbot_recipient_edit(recipient);
    qbot_recipient_notify(recipient);
    qbot_recipient_digest(recipient);
    if (recipient->poll->show != NULL)
        return;
    if (jobs_visible)
        qbot_recipient_remember(recipient);
    qbot_recipient_prune(recipient);
}

static void
plan_for_person(QbotRecipient *recipient, QbotPeople *people, QbotAlertState *alert_state,
                QbotProblem *const *problems, guint count)
{
    if (alert_state->processed)
        return;
    alert_state->processed = TRUE;
    recipient->alert_state = alert_state;
    recipient->person = qbot_people_get(people, alert_state->user);
    if (qbot_person_is_reachable(recipient->person))
        plan_messages(recipient, problems, count);
    else
        forget(recipient);
}

static void
plan_for_owners(QbotRecipient *recipient, QbotPeople *people, GHashTable *alert_states)
{
    const GPtrArray *all = recipient->poll->survey->problems;
    QbotProblem *const *problems = (QbotProblem *const *)all->pdata;

    for (guint first = 0, end = 0; first < all->len; first = end) {
        while (end < all->len && problems[end]->uid == problems[first]->uid)
            end++;
        plan_for_person(recipient, people, qbot_alert_states_get(alert_states, problems[first]->user),
                        problems + first, end - first);
    }
}

/* People with no pending jobs may still be due a notice, a digest or an edit. Under `policy = opt-out`, qbot
 * may know of a person only because they have a running job. */
static void
plan_for_the_rest(QbotRecipient *recipient, QbotPeople *people, GHashTable *alert_states)
{
    g_autoptr(GPtrArray) known = qbot_people_list(people);
    GHashTableIter iterator;
    gpointer value = NULL;

    QBOT_EACH (const QbotPerson, person, known)
        qbot_alert_states_get(alert_states, person->user);
    if (recipient->poll->config->users.opt_out) {
        g_hash_table_iter_init(&iterator, recipient->users);
        while (g_hash_table_iter_next(&iterator, &value, NULL))
            qbot_alert_states_get(alert_states, value);
    }
    g_hash_table_iter_init(&iterator, alert_states);
    while (g_hash_table_iter_next(&iterator, NULL, &value))
        plan_for_person(recipient, people, value, NULL, 0);
}

gboolean
qbot_alert_plan(QbotStore *store, const QbotPoll *poll, GError **error)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(store);

    qbot_trial_update(transaction, poll->config->trial.to != NULL, poll->now);

    g_autoptr(QbotPeople) people = qbot_people_load(transaction, poll->config);
    g_autoptr(GHashTable) alert_states = qbot_alert_states_load(transaction);
    g_auto(QbotRecipient) recipient = recipient_new(poll, transaction, alert_states);

    plan_for_owners(&recipient, people, alert_states);
    plan_for_the_rest(&recipient, people, alert_states);
    qbot_letter_batch_post(recipient.batch, transaction);
    if (poll->show == NULL)
        qbot_alert_states_save(transaction, alert_states);
    qbot_report_mail(poll, transaction, people, recipient.pauses);
    qbot_people_prune(transaction, poll->now);
    return qbot_transaction_commit(transaction, error);
}
