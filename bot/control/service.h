/* What the routes and the doctor may ask of the running daemon. bot/daemon/ lies above them and fills this
 * table in, so they need none of its headers. Any thread may call these functions. */
#pragma once

#include "bot/control/setup.h"
#include "bot/diagnose/survey.h"
#include "bot/store/outbox_delivery.h"
#include "notifiers/notifier.h"

typedef struct QbotDaemon QbotDaemon;

typedef struct {
    QbotDaemon *daemon; /* the first argument of the functions below */
    QbotStore *store;

    /* Returns: (transfer full): the configuration and templates that are in force. */
    QbotSetup *(*setup)(QbotDaemon *daemon);
    /* Returns: (transfer full) (nullable): the diagnosis of the whole queue at the last good poll. */
    QbotSurvey *(*survey)(QbotDaemon *daemon);
    /* Returns: (transfer full) (nullable): why the latest poll failed. */
    char *(*poll_error)(QbotDaemon *daemon);
    /* Whether the latest poll was good, and is recent enough for alerts to leave. */
    gboolean (*knows_queue)(QbotDaemon *daemon);
    /* The seconds between polls: [watch] interval, or more while the daemon backs off. */
    gint64 (*poll_gap)(QbotDaemon *daemon);
    /* Returns: (transfer full) (nullable): the channel's last error, while the channel is down. *next_try_in
     * is then the number of seconds until it is tried again. */
    char *(*channel_trouble)(QbotDaemon *daemon, const QbotNotifier *notifier, gint64 *next_try_in);

    /* Tells the threads that send that the outbox has changed. */
    void (*wake)(QbotDaemon *daemon);
    /* The same, and a channel that is down is tried at once, unless its server has asked for a wait. */
    void (*end_backoff)(QbotDaemon *daemon);
    /* Brings the next poll forward, and holds alerts back until that poll has checked them. */
    void (*poll_again)(QbotDaemon *daemon);
    /* Learns the forecasts afresh from the stored history, which takes some seconds. */
    gboolean (*relearn)(QbotDaemon *daemon, GError **error);
    /* Sends on the calling thread, without the outbox, and records nothing. */
    QbotOutcome (*send_now)(QbotDaemon *daemon, const QbotSetup *setup, const QbotDelivery *delivery);

    /* The text of /metrics, and the answer of `qbot doctor`. */
    char *(*metrics)(QbotDaemon *daemon);
    json_t *(*doctor)(QbotDaemon *daemon, const QbotSetup *setup);
} QbotService;
