/* The one table of functions behind which each channel hides. */
#pragma once

#include "bot/config/config.h"
#include "bot/message/message.h"
#include "bot/message/templates.h"

typedef enum {
    QBOT_CHANNEL_EMAIL,
    QBOT_CHANNEL_SLACK,
    QBOT_CHANNEL_TEAMS,
    QBOT_CHANNEL_COUNT,
} QbotChannel;

typedef struct {
    /* A mail address; for Teams, the user's own flow URL (a secret) or an address for the site's flow. */
    const char *address;
    const char *id;     /* unique, and the same at each try; letters, digits, dots and dashes */
    gint64 created;     /* the mail's Date */
    const char *thread; /* nullable: the receipt of the message to reply under, or to edit */
} QbotEnvelope;

typedef enum {
    QBOT_SEND_DELIVERED,
    QBOT_SEND_RETRY,       /* the service is down or busy: rest the channel */
    QBOT_SEND_RETRY_ONE,   /* this recipient is deferred: others may still be served */
    QBOT_SEND_REFUSED,     /* this address, until its owner acts */
    QBOT_SEND_BAD_MESSAGE, /* this message fails; the address is fine */
    QBOT_SEND_OPERATOR,    /* staff must fix something; keep the message */
} QbotSendResult;

typedef struct {
    QbotSendResult result;
    gint64 retry_after; /* seconds that the service asked for, or 0 */
    char *answer;       /* what the service said: one line, free of secrets */
    char *receipt;      /* nullable: names the delivered message, for QbotEnvelope.thread */
} QbotOutcome;

void qbot_outcome_clear(QbotOutcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QbotOutcome, qbot_outcome_clear)

/* One thread's connection to a service. It borrows the configuration and templates that opened it. */
typedef struct QbotSender QbotSender;

typedef struct {
    const char *name;
    gboolean (*enabled)(const QbotConfig *config);
    /* Is this something that the channel may be sent to? The error never quotes a secret. */
    gboolean (*check_address)(const QbotConfig *config, const char *address, GError **error);
    /* The address as it may be shown or logged. */
    char *(*show_address)(const char *address);
    /* The least milliseconds between two sends: of the whole channel, and to this address's queue at the
     * service, which *lane names (transfer full). Every user of the site's Teams flow shares one lane. */
    gint64 (*channel_gap_ms)(const QbotConfig *config);
    gint64 (*lane_gap_ms)(const QbotConfig *config, const char *address, char **lane);
    /* Does no I/O and cannot fail: trouble shows as an outcome. */
    QbotSender *(*open)(const QbotConfig *config, const QbotTemplates *templates);
    void (*close)(QbotSender *sender);
    QbotOutcome (*send)(QbotSender *sender, const QbotEnvelope *envelope, const QbotMessage *message);
    /* Nullable. Replaces the message envelope->thread without a ping. */
    QbotOutcome (*edit)(QbotSender *sender, const QbotEnvelope *envelope, const QbotMessage *message);
    /* A live check that sends nothing to anyone. A failure's answer names the cure. */
    QbotOutcome (*check)(QbotSender *sender);
    /* The bytes that send() would hand to the service. */
    char *(*lay_out)(QbotSender *sender, const QbotEnvelope *envelope, const QbotMessage *message);
} QbotNotifier;

/* Call once, before any thread starts: it sets up the libraries and the environment. */
void qbot_notifiers_init(void);

const QbotNotifier *qbot_notifier_get(QbotChannel channel);

/* Letter case is ignored. The error lists the channels. */
gboolean qbot_channel_parse(const char *name, QbotChannel *channel, GError **error);
