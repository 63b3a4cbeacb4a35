/* The simulation's daemon, reader and channels. */
#include "tests/unit/simulation.h"

#include "bot/alert/plan.h"
#include "bot/base/duration.h"
#include "bot/store/outbox_delivery.h"
#include "bot/store/pauses.h"
#include "bot/store/settings.h"
#include "bot/store/sql.h"
#include "bot/store/subscriptions.h"
#include "notifiers/notifier.h"
#include "tests/unit/simulation_queue.h"

#include <string.h>

#define MONDAY G_GINT64_CONSTANT(1805673600)
#define USER "ana"

struct Simulation {
    QbotConfig *config;
    QbotTemplates *templates;
    QbotStore *store;
    Queue *queue;
    gint64 origin; /* jumps move it */
    gboolean down, outage;
};

static const char *const channels[] = {"email", "slack"};

Simulation *
simulation_new(const char *config)
{
    g_autofree char *ini =
        g_strconcat("[users]\nmail_domain = example.edu\n[email]\nfrom = qbot@example.edu\n"
                    "[slack]\ntoken_file = /token\n",
                    config, NULL);
    g_autoptr(GError) error = NULL;
    Simulation *simulation = g_new0(Simulation, 1);

    g_setenv("TZ", "UTC", TRUE);
    simulation->config = qbot_config_parse(ini, strlen(ini), "qbot.ini", qbot_channels, &error);
    g_assert_no_error(error);
    simulation->templates = qbot_templates_load(NULL, &error);
    g_assert_no_error(error);
    simulation->store = qbot_store_open(":memory:", &error);
    g_assert_no_error(error);
    simulation->queue = queue_new();
    simulation->origin = MONDAY;
    simulation_act(simulation, 0, "subscribe");
    return simulation;
}

void
simulation_free(Simulation *simulation)
{
    queue_free(simulation->queue);
    qbot_store_close(simulation->store);
    qbot_templates_free(simulation->templates);
    qbot_config_free(simulation->config);
    g_free(simulation);
}

static void
set(const Simulation *simulation, QbotTransaction *transaction, char **words, gint64 now)
{
    g_autoptr(QbotPeople) people = qbot_people_load(transaction, simulation->config);
    QbotPerson *person = qbot_people_edit(people, USER);
    g_autofree char *value = g_strjoinv(" ", words + 1);

    g_assert_true(qbot_setting_change(person, qbot_setting_find(words[0], NULL), value, now, NULL));
    qbot_people_save(transaction, person);
}

static void
run_command(const Simulation *simulation, char **words, gint64 now)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(simulation->store);

    if (g_str_equal(words[0], "set")) {
        set(simulation, transaction, words + 1, now);
    } else if (g_str_equal(words[0], "mute")) {
        QbotMute mute = {
            .job = (guint32)g_ascii_strtoull(words[1], NULL, 10), .created = now, .until = QBOT_UNLIMITED};

        mute.whole_problem = words[2] != NULL && !g_ascii_isdigit(words[2][0]);
        if (mute.whole_problem)
            g_strlcpy(mute.problem, words[2], sizeof mute.problem);
        else if (words[2] != NULL)
            mute.until = now + simulation_duration(words[2]);
        qbot_mutes_add(transaction, USER, &mute);
    } else if (g_str_equal(words[0], "pause")) {
        qbot_pauses_add(transaction, words[2], "root", now, now + simulation_duration(words[1]));
    } else if (g_str_equal(words[0], "resume")) {
        qbot_pauses_end(transaction, NULL, now);
    } else {
        g_assert_true(g_str_has_suffix(words[0], "subscribe"));
        for (gsize i = 0; i < G_N_ELEMENTS(channels); i++)
            qbot_subscription_set(transaction, USER, channels[i],
                                  g_str_equal(words[0], "subscribe") ? "" : NULL, now);
    }
    g_assert_true(qbot_transaction_commit(transaction, NULL));
}

void
simulation_act(Simulation *simulation, gint64 time, const char *what)
{
    g_auto(GStrv) words = g_strsplit(what, " ", -1);
    gint64 now = simulation->origin + time;

    if (g_str_equal(what, "down") || g_str_equal(what, "up"))
        simulation->down = g_str_equal(what, "down");
    else if (g_str_equal(what, "outage") || g_str_equal(what, "repair"))
        simulation->outage = g_str_equal(what, "outage");
    else if (g_str_equal(what, "trial"))
        simulation->config->trial.to = g_strdup("staff@example.edu");
    else if (g_str_equal(what, "live"))
        g_clear_pointer(&simulation->config->trial.to, g_free);
    else if (g_str_equal(words[0], "jump"))
        simulation->origin += simulation_duration(words[1]);
    else if (!g_str_equal(what, "end") && !queue_act(simulation->queue, words, simulation->origin, now))
        run_command(simulation, words, now);
}

static gboolean
accept_all(G_GNUC_UNUSED const char *user, G_GNUC_UNUSED const char *address, G_GNUC_UNUSED QbotTurn turn,
           G_GNUC_UNUSED gint64 tries, G_GNUC_UNUSED gpointer data)
{
    return TRUE;
}

static char *
transcribe(const QbotDelivery *delivery)
{
    g_autoptr(QbotMessage) message = qbot_message_parse(delivery->body, NULL);
    g_autofree char *text = qbot_message_to_text(message, 0);

    return g_strdup_printf("%s\nunder %s\n%s\n\n%s", qbot_letter_kind_name(delivery->kind),
                           delivery->thread != NULL ? delivery->thread : "nothing", message->subject, text);
}

/* Slack gets a copy of nearly every mail, so of its messages only the edits are kept. */
static void
deliver(const Simulation *simulation, const char *channel, gint64 time, GPtrArray *arrived)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(simulation->store);
    g_autofree char *receipt = qbot_duration_format(time);
    QbotClaim claim = {.channel = channel,
                       .queue_is_known = TRUE,
                       .trial = simulation->config->trial.to != NULL,
                       .accepts = accept_all};
    gint64 now = simulation->origin + time;

    for (QbotDelivery *delivery = NULL; (delivery = qbot_outbox_claim(transaction, &claim, now)) != NULL;) {
        g_assert_false(g_str_equal(delivery->channel, "slack") && delivery->kind == QBOT_LETTER_DIGEST);
        g_assert_false(g_str_equal(delivery->channel, "email") && delivery->kind == QBOT_LETTER_EDIT);
        if (g_str_equal(delivery->channel, "email") || delivery->kind == QBOT_LETTER_EDIT)
            g_ptr_array_add(arrived, transcribe(delivery));
        qbot_outbox_mark_sent(transaction, delivery, NULL, receipt, now);
        qbot_delivery_free(delivery);
    }
    g_assert_true(qbot_transaction_commit(transaction, NULL));
}

GPtrArray *
simulation_poll(Simulation *simulation, gint64 time)
{
    GPtrArray *arrived = g_ptr_array_new_with_free_func(g_free);

    if (simulation->down)
        return arrived;

    g_autoptr(QbotSurvey) survey = queue_survey(simulation->queue, simulation->origin + time);
    g_autoptr(GError) error = NULL;
    QbotPoll poll = {.config = simulation->config,
                     .templates = simulation->templates,
                     .survey = survey,
                     .now = simulation->origin + time};

    qbot_alert_plan(simulation->store, &poll, &error);
    g_assert_no_error(error);
    for (gsize i = 0; i < G_N_ELEMENTS(channels) && !simulation->outage; i++)
        deliver(simulation, channels[i], time, arrived);
    return arrived;
}

gint64
simulation_ask_store(Simulation *simulation, const char *sql)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(simulation->store);
    g_autoptr(QbotRows) rows = qbot_sql_query(transaction, sql, "");

    g_assert_true(qbot_rows_next(rows));
    return qbot_rows_int(rows, 0);
}
