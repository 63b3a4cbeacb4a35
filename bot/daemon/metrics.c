#include "bot/daemon/metrics.h"

#include "bot/store/outbox_upkeep.h"

static const char *const outcome_names[QBOT_SEND_RESULT_COUNT] = {
    [QBOT_SEND_DELIVERED] = "delivered", [QBOT_SEND_RETRY] = "retry",
    [QBOT_SEND_RETRY_ONE] = "deferred",  [QBOT_SEND_REFUSED] = "refused",
    [QBOT_SEND_BAD_MESSAGE] = "failed",  [QBOT_SEND_OPERATOR] = "operator",
};

typedef struct {
    GString *text;
    const char *name; /* of the family being written */
} Page;

static void
family(Page *page, const char *name, const char *help)
{
    page->name = name;
    g_string_append_printf(page->text, "# HELP qbot_%s %s\n# TYPE qbot_%s %s\n", name, help, name,
                           g_str_has_suffix(name, "_total") ? "counter" : "gauge");
}

static void
sample(Page *page, const char *labels, double value)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];

    g_string_append_printf(page->text, "qbot_%s%s %s\n", page->name, labels,
                           g_ascii_formatd(number, sizeof number, "%.15g", value));
}

static void
single(Page *page, const char *name, const char *help, double value)
{
    family(page, name, help);
    sample(page, "", value);
}

/* more is "", or further labels that start with a comma. */
static void
channel_sample(Page *page, const QbotNotifier *notifier, const char *more, double value)
{
    g_autofree char *labels = g_strdup_printf("{channel=\"%s\"%s}", notifier->channel.name, more);

    sample(page, labels, value);
}

static void
write_polls(Page *page, const QbotLocked *locked)
{
    const QbotPollState *poll = &locked->poll;
    gint64 age = g_get_monotonic_time() - (poll->last_good != 0 ? poll->last_good : locked->started);

    family(page, "polls_total", "Polls of Slurm, by result.");
    sample(page, "{result=\"good\"}", (double)poll->good);
    sample(page, "{result=\"failed\"}", (double)poll->failed);
    single(page, "poll_duration_seconds", "How long the last good poll took.",
           (double)poll->last_took / G_USEC_PER_SEC);
    single(page, "poll_age_seconds", "Time since the last good poll, or since the start if there was none.",
           (double)age / G_USEC_PER_SEC);
    single(page, "poll_interval_seconds", "The configured time between polls.",
           (double)locked->setup->config->watch.interval);
    single(page, "poll_gap_seconds", "The time between polls now, which is longer while qbot backs off.",
           (double)qbot_locked_poll_gap(locked) / G_USEC_PER_SEC);
    single(page, "controller_wait_seconds_total", "Time that good polls have waited for slurmctld.",
           (double)poll->controller_wait / G_USEC_PER_SEC);
}

static const QbotChannelState *
state_of(const QbotLocked *locked, const QbotNotifier *notifier)
{
    return g_hash_table_lookup(locked->channels, notifier);
}

static void
write_channels(Page *page, const QbotLocked *locked)
{
    family(page, "channel_up", "0 while a channel that is on rests because its service fails.");
    QBOT_EACH_NOTIFIER (notifier)
        if (qbot_notifier_is_enabled(notifier, locked->setup->config))
            channel_sample(page, notifier, "", state_of(locked, notifier)->trouble == NULL);

    family(page, "sends_total", "Tries to send a message, by channel and outcome.");
    QBOT_EACH_NOTIFIER (notifier) {
        for (int result = 0; result < QBOT_SEND_RESULT_COUNT; result++) {
            g_autofree char *outcome = g_strdup_printf(",outcome=\"%s\"", outcome_names[result]);

            channel_sample(page, notifier, outcome, (double)state_of(locked, notifier)->outcomes[result]);
        }
    }
}

static void
write_state(Page *page, QbotDaemon *daemon)
{
    g_autoptr(QbotLocked) locked = qbot_daemon_lock(daemon);

    family(page, "build_info", "The version of qbot.");
    sample(page, "{version=\"" QBOT_VERSION "\"}", 1);
    single(page, "reload_failed", "1 if the last reload was refused.", locked->reload_failed);
    single(page, "trial_mode", "1 while every message goes to the trial's mailbox.",
           locked->setup->config->trial.to != NULL);
    write_polls(page, locked);
    write_channels(page, locked);
    if (locked->poll.job_metrics != NULL)
        g_string_append(page->text, locked->poll.job_metrics);
}

static gboolean
write_tally(gpointer key, gpointer tasks, gpointer page)
{
    const QbotProblem *problem = key;
    g_autofree char *labels =
        g_strdup_printf("{verdict=\"%s\",cause=\"%s\"}", qbot_verdict_name(problem->verdict), problem->cause);

    sample(page, labels, *(double *)tasks);
    return FALSE;
}

static int
by_labels(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
    const QbotProblem *first = a, *second = b;

    return first->verdict != second->verdict ? (int)first->verdict - (int)second->verdict
                                             : strcmp(first->cause, second->cause);
}

static void
write_jobs(Page *page, const QbotSurvey *survey)
{
    g_autoptr(GTree) tallies = g_tree_new_full(by_labels, NULL, NULL, g_free);

    QBOT_EACH (QbotProblem, problem, survey->problems) {
        double *tasks = g_tree_lookup(tallies, problem);

        if (tasks == NULL) {
            tasks = g_new0(double, 1);
            g_tree_insert(tallies, problem, tasks);
        }
        *tasks += (double)problem->tasks;
    }
    family(page, "pending_jobs", "Pending jobs at the last good poll, counting each task of an array.");
    g_tree_foreach(tallies, write_tally, page);
    single(page, "slurm_data_hidden", "1 if PrivateData hides something from qbot.",
           survey->snapshot->hidden != 0);
}

void
qbot_metrics_note_survey(QbotDaemon *daemon, const QbotSurvey *survey)
{
    Page page = {.text = g_string_new(NULL)};

    write_jobs(&page, survey);

    g_autoptr(QbotLocked) locked = qbot_daemon_lock(daemon);

    g_free(locked->poll.job_metrics);
    locked->poll.job_metrics = g_string_free(page.text, FALSE);
}

static void
write_outbox(Page *page, QbotDaemon *daemon)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(daemon->store);
    g_autoptr(GHashTable) backlogs = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    QBOT_EACH_NOTIFIER (notifier) {
        QbotBacklog backlog = qbot_outbox_backlog(transaction, notifier->channel.name, qbot_now());

        g_hash_table_insert(backlogs, (gpointer)notifier, g_memdup2(&backlog, sizeof backlog));
    }
    /* If the store cannot be read these metrics are left out, since zeros would look healthy. */
    if (!qbot_transaction_commit(transaction, NULL))
        return;

    family(page, "outbox_messages", "Messages in the outbox, by channel and state.");
    QBOT_EACH_NOTIFIER (notifier) {
        const QbotBacklog *backlog = g_hash_table_lookup(backlogs, notifier);

        channel_sample(page, notifier, ",state=\"queued\"", (double)backlog->queued);
        channel_sample(page, notifier, ",state=\"failed\"", (double)backlog->failed);
    }
    family(page, "outbox_age_seconds", "How long the oldest queued message has been due.");
    QBOT_EACH_NOTIFIER (notifier) {
        const QbotBacklog *backlog = g_hash_table_lookup(backlogs, notifier);

        channel_sample(page, notifier, "", (double)backlog->longest_wait);
    }
}

char *
qbot_daemon_metrics(QbotDaemon *daemon)
{
    Page page = {.text = g_string_new(NULL)};

    write_state(&page, daemon);
    write_outbox(&page, daemon);
    return g_string_free(page.text, FALSE);
}
