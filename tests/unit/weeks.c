/* The simulation's daemon, reader and channels. */
#include "tests/unit/weeks.h"

#include "bot/alert/plan.h"
#include "bot/base/duration.h"
#include "bot/store/outbox_delivery.h"
#include "bot/store/pauses.h"
#include "bot/store/settings.h"
#include "bot/store/sql.h"
#include "bot/store/subscriptions.h"
#include "notifiers/notifier.h"
#include "tests/unit/weeks_queue.h"

#include <string.h>

#define MONDAY G_GINT64_CONSTANT(1805673600)
#define USER "ana"

struct Weeks {
    QbotConfig *config;
    QbotTemplates *templates;
    QbotStore *store;
    Queue *queue;
    gint64 origin; /* jumps move it */
    gboolean down, outage;
};

static const char *const channels[] = {"email", "slack"};

Weeks *
weeks_new(const char *config)
{
    g_autofree char *ini =
        g_strconcat("[users]\nmail_domain = example.edu\n[email]\nfrom = qbot@example.edu\n"
                    "[slack]\ntoken_file = /token\n",
                    config, NULL);
    g_autoptr(GError) error = NULL;
    Weeks *weeks = g_new0(Weeks, 1);

    g_setenv("TZ", "UTC", TRUE);
    weeks->config = qbot_config_parse(ini, strlen(ini), "qbot.ini", qbot_channels, &error);
    g_assert_no_error(error);
    weeks->templates = qbot_templates_load(NULL, &error);
    g_assert_no_error(error);
    weeks->store = qbot_store_open(":memory:", &error);
    g_assert_no_error(error);
    weeks->queue = queue_new();
    weeks->origin = MONDAY;
    weeks_act(weeks, 0, "subscribe");
    return weeks;
}

void
weeks_free(Weeks *weeks)
{
    queue_free(weeks->queue);
    qbot_store_close(weeks->store);
    qbot_templates_free(weeks->templates);
    qbot_config_free(weeks->config);
    g_free(weeks);
}

static void
set(const Weeks *weeks, QbotTransaction *transaction, char **words, gint64 now)
{
    g_autoptr(QbotPeople) people = qbot_people_load(transaction, weeks->config);
    QbotPerson *person = qbot_people_edit(people, USER);
    g_autofree char *value = g_strjoinv(" ", words + 1);

    g_assert_true(qbot_setting_change(person, qbot_setting_find(words[0], NULL), value, now, NULL));
    qbot_people_save(transaction, person);
}

static void
run_command(const Weeks *weeks, char **words, gint64 now)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(weeks->store);

    if (g_str_equal(words[0], "set")) {
        set(weeks, transaction, words + 1, now);
    } else if (g_str_equal(words[0], "mute")) {
        QbotMute mute = {(guint32)g_ascii_strtoull(words[1], NULL, 10), now,
                         words[2] != NULL ? now + weeks_duration(words[2]) : QBOT_UNLIMITED};

        qbot_mutes_add(transaction, USER, &mute);
    } else if (g_str_equal(words[0], "pause")) {
        qbot_pauses_add(transaction, words[2], "root", now, now + weeks_duration(words[1]));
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
weeks_act(Weeks *weeks, gint64 time, const char *what)
{
    g_auto(GStrv) words = g_strsplit(what, " ", -1);
    gint64 now = weeks->origin + time;

    if (g_str_equal(what, "down") || g_str_equal(what, "up"))
        weeks->down = g_str_equal(what, "down");
    else if (g_str_equal(what, "outage") || g_str_equal(what, "repair"))
        weeks->outage = g_str_equal(what, "outage");
    else if (g_str_equal(words[0], "jump"))
        weeks->origin += weeks_duration(words[1]);
    else if (!g_str_equal(what, "end") && !queue_act(weeks->queue, words, weeks->origin, now))
        run_command(weeks, words, now);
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
deliver(const Weeks *weeks, const char *channel, gint64 time, GPtrArray *arrived)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(weeks->store);
    g_autofree char *receipt = qbot_duration_format(time);
    QbotClaim claim = {.channel = channel, .queue_is_known = TRUE, .accepts = accept_all};
    gint64 now = weeks->origin + time;

    for (QbotDelivery *delivery = NULL; (delivery = qbot_outbox_claim(transaction, &claim, now)) != NULL;) {
        g_assert_false(g_str_equal(channel, "slack") && delivery->kind == QBOT_LETTER_DIGEST);
        g_assert_false(g_str_equal(channel, "email") && delivery->kind == QBOT_LETTER_EDIT);
        if (g_str_equal(channel, "email") || delivery->kind == QBOT_LETTER_EDIT)
            g_ptr_array_add(arrived, transcribe(delivery));
        qbot_outbox_mark_sent(transaction, delivery, NULL, receipt, now);
        qbot_delivery_free(delivery);
    }
    g_assert_true(qbot_transaction_commit(transaction, NULL));
}

GPtrArray *
weeks_poll(Weeks *weeks, gint64 time)
{
    GPtrArray *arrived = g_ptr_array_new_with_free_func(g_free);

    if (weeks->down)
        return arrived;

    g_autoptr(QbotSurvey) survey = queue_survey(weeks->queue, weeks->origin + time);
    g_autoptr(GError) error = NULL;
    QbotRound round = {.config = weeks->config,
                       .templates = weeks->templates,
                       .survey = survey,
                       .now = weeks->origin + time};

    qbot_alert_plan(weeks->store, &round, &error);
    g_assert_no_error(error);
    for (gsize i = 0; i < G_N_ELEMENTS(channels) && !weeks->outage; i++)
        deliver(weeks, channels[i], time, arrived);
    return arrived;
}

gint64
weeks_ask_store(Weeks *weeks, const char *sql)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(weeks->store);
    g_autoptr(QbotRows) rows = qbot_sql_query(transaction, sql, "");

    g_assert_true(qbot_rows_next(rows));
    return qbot_rows_int(rows, 0);
}
