/* The list of channels, in the order in which they are shown. */
#include "notifiers/notifier.h"

/* X(name) stands for qbot_name_notifier, which notifiers/name.c defines. */
#define CHANNELS(X) X(email) X(slack) X(teams) X(mattermost) X(command)

#define DECLARE(name) extern const QbotNotifier qbot_##name##_notifier;
#define ROW(name) &qbot_##name##_notifier.channel,

CHANNELS(DECLARE)

const QbotChannel *const qbot_channels[] = {CHANNELS(ROW) NULL};

const QbotNotifier *const qbot_mail_notifier = &qbot_email_notifier;
