/* What one person does to their own record: channels, the codes that confirm an address, and mutes. */
#pragma once

#include "bot/store/people.h"

#define QBOT_CODE_LIFETIME QBOT_DAY

enum {
    QBOT_CODE_TRIES = 5,
    QBOT_CODES_A_DAY = 5, /* for one user, and to one address */
    QBOT_MAX_MUTES = 1000,
};

typedef struct {
    gboolean chosen;   /* FALSE: the site's policy decides */
    char *address;     /* NULL: not subscribed; "": the site address */
    char *refusal;     /* nullable: the service's answer, while the address is suspended */
    char *unconfirmed; /* nullable: an address that has been sent a code */
} QbotSubscription;

QbotSubscription qbot_subscription_get(QbotTransaction *transaction, const char *user, const char *channel,
                                       gint64 now);
void qbot_subscription_clear(QbotSubscription *subscription);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QbotSubscription, qbot_subscription_clear)

/* address NULL unsubscribes. A refusal is forgotten, and so is a code. What has not left follows the
 * person to the new address, or is dropped. */
void qbot_subscription_set(QbotTransaction *transaction, const char *user, const char *channel,
                           const char *address, gint64 now);

/* Puts a suspended address back in use. */
void qbot_subscription_clear_refusal(QbotTransaction *transaction, const char *user, const char *channel);

/* Records a code in place of the channel's last. FALSE where the user or the address has had a day's worth.
 */
gboolean qbot_code_issue(QbotTransaction *transaction, const char *user, const char *channel,
                         const char *address, const char *code, gint64 now);

/* Names the letter that carries the channel's code. The code's lifetime then runs from when that leaves. */
void qbot_code_set_letter(QbotTransaction *transaction, const char *user, const char *channel, gint64 letter);

typedef enum {
    QBOT_CODE_RIGHT, /* the address is now subscribed on *channel, which the caller frees */
    QBOT_CODE_WRONG,
    QBOT_CODE_WRONG_TOO_OFTEN,
    QBOT_CODE_NONE_AWAITED,
} QbotCodeResult;

/* Commit whatever the result, so that a wrong try counts. */
QbotCodeResult qbot_code_redeem(QbotTransaction *transaction, const char *user, const char *code, gint64 now,
                                char **channel);

/* Returns: (transfer full): the QbotMutes in force, by job. */
GArray *qbot_mutes_list(QbotTransaction *transaction, const char *user, gint64 now);

void qbot_mutes_add(QbotTransaction *transaction, const char *user, const QbotMute *mute);

/* Job 0 removes every mute. Returns how many were in force. */
gint64 qbot_mutes_remove(QbotTransaction *transaction, const char *user, guint32 job, gint64 now);
