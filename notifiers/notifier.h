/* What a channel declares. The rest of qbot knows a channel only through this; docs/development.md says
 * how to add one. */
#pragma once

#include "bot/config/channel.h"
#include "bot/message/message.h"
#include "bot/message/templates.h"

typedef struct {
    /* In the channel's own syntax. It may be a secret, as a Teams flow's URL is. */
    const char *address;
    const char *user;       /* the reader's name on the cluster; "" for staff */
    const char *kind;       /* as qbot_letter_kind_name() gives it */
    const char *id;         /* unique, and the same at each try; letters, digits, dots and dashes */
    gint64 created;         /* the mail's Date */
    const char *thread;     /* nullable: the receipt of the message to reply under, or to edit */
    const char *leave_link; /* nullable: a URL at which a POST stops this reader's mail */
} QbotEnvelope;

typedef enum {
    QBOT_SEND_DELIVERED,
    QBOT_SEND_RETRY,       /* the service is down or busy: the whole channel backs off */
    QBOT_SEND_RETRY_ONE,   /* this recipient is deferred: others may still be served */
    QBOT_SEND_REFUSED,     /* this address is suspended until its owner acts */
    QBOT_SEND_BAD_MESSAGE, /* this message fails; the address is fine */
    QBOT_SEND_OPERATOR,    /* staff must fix something; keep the message */
} QbotSendResult;

typedef struct {
    QbotSendResult result;
    gint64 retry_after; /* seconds that the service asked for, or 0 */
    char *answer;       /* what the service said: one line, free of secrets */
    char *receipt;      /* nullable: names the delivered message, for QbotEnvelope.thread */
} QbotOutcome;

/* FALSE where the message is to be tried again. */
gboolean qbot_outcome_is_final(const QbotOutcome *outcome);

void qbot_outcome_clear(QbotOutcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QbotOutcome, qbot_outcome_clear)

/* A connection to a service. It borrows the configuration and templates that opened it. */
typedef struct QbotSender QbotSender;

typedef struct {
    QbotChannel channel; /* its name, and its keys and checks in qbot.ini; it must come first */

    /* For the help and the command line. */
    const char *title;          /* as in a sentence: "Slack" */
    const char *other_names[3]; /* what else people may type for it */
    const char *address_usage;  /* nullable: what may follow `qbot subscribe NAME` */
    const char *examples;       /* lines for `qbot help subscribe` */

    gboolean takes_digests;

    /* Where a user is reached who subscribed without an address. It may take that many seconds, and fails as
     * qbot_site_address() does. */
    char *(*default_address)(const QbotConfig *config, const char *user, gint64 seconds, GError **error);
    /* Nullable. Where this site needs each user to give an address, returns the sentence that says how. */
    const char *(*why_address_is_needed)(const QbotConfig *config);
    /* Is this something that the channel may be sent to? The error never quotes a secret. */
    gboolean (*check_address)(const QbotConfig *config, const char *address, GError **error);
    /* Nullable. TRUE for an address that only its owner can know. Any other is sent a code to confirm it. */
    gboolean (*address_is_secret)(const char *address);
    /* Nullable. TRUE where the address's owner alone reads what is sent there. Only such a message gets the
     * link to their page, which the channel must then show. */
    gboolean (*is_private)(const QbotConfig *config, const char *address);
    /* The address as it may be shown or logged. */
    char *(*show_address)(const char *address);

    /* The least milliseconds between any two sends. */
    gint64 (*channel_gap_ms)(const QbotConfig *config);
    /* Nullable. The least milliseconds between two sends that the service counts against one rate limit.
     * *rate_key (transfer full) names that limit: every user of the site's Teams flow gets the same key. */
    gint64 (*address_gap_ms)(const QbotConfig *config, const char *address, char **rate_key);

    /* How many threads may call send() and edit() on one sender at once. 0 is one. */
    guint sends_at_once;

    /* Does no I/O and cannot fail: trouble shows as the outcome of a send. */
    QbotSender *(*open)(const QbotConfig *config, const QbotTemplates *templates);
    void (*close)(QbotSender *sender);
    QbotOutcome (*send)(QbotSender *sender, const QbotEnvelope *envelope, const QbotMessage *message);
    /* Nullable. Replaces the message envelope->thread, without notifying its reader. */
    QbotOutcome (*edit)(QbotSender *sender, const QbotEnvelope *envelope, const QbotMessage *message);
    /* For `qbot doctor`: a live check that sends nothing to anyone. A failure's answer says what to do. */
    QbotOutcome (*check)(QbotSender *sender);
    /* For `qbot preview`: the bytes that send() would hand to the service. */
    char *(*lay_out)(QbotSender *sender, const QbotEnvelope *envelope, const QbotMessage *message);
    /* Nullable, for `qbot preview --html`. A channel that has it is previewed as plain text unless --raw. */
    char *(*lay_out_html)(const QbotTemplates *templates, const QbotMessage *message);
} QbotNotifier;

/* Every channel, ending with NULL, as qbot_config_load() takes them. The list is in table.c. */
extern const QbotChannel *const qbot_channels[];

/* The channel that takes mail addresses. Trial mode and the staff's report go by it. */
extern const QbotNotifier *const qbot_mail_notifier;

/* QBOT_EACH_NOTIFIER (notifier) { ... } walks them all, enabled or not. */
#define QBOT_EACH_NOTIFIER(item)                                                                             \
    for (const QbotNotifier *item = qbot_notifier_next(NULL); item != NULL; item = qbot_notifier_next(item))
const QbotNotifier *qbot_notifier_next(const QbotNotifier *previous);

/* Call once, before any thread starts: it sets up the libraries. */
void qbot_notifiers_init(void);

/* Returns: (nullable): the notifier of a name that was typed or stored. The error lists the channels. */
const QbotNotifier *qbot_notifier_find(const char *name, GError **error);

gboolean qbot_notifier_is_enabled(const QbotNotifier *notifier, const QbotConfig *config);

/* The channels as a list for a sentence. In pattern, "{name}" and "{title}" stand for each channel's own:
 * "[{name}]" gives "[email], [slack] or [teams]". */
char *qbot_notifiers_list(const char *pattern);

/* As address_gap_ms(), but address may be "" for the user's default one. *rate_key is NULL if there is no
 * gap. */
gint64 qbot_notifier_address_gap_ms(const QbotNotifier *notifier, const QbotConfig *config, const char *user,
                                    const char *address, char **rate_key);
