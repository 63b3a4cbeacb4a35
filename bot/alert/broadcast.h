/* Turns a broadcast into letters. */
#pragma once

#include "bot/config/config.h"
#include "bot/message/templates.h"
#include "bot/store/broadcast.h"

/* These limits are in characters. A longer text would not fit a Teams card. */
#define QBOT_BROADCAST_MAX_SUBJECT 150
#define QBOT_BROADCAST_MAX_TEXT 6000

/* What sending it now would do: {subject, text, footer, reached, not_reached, channels: {NAME: count},
 * seconds, channel_seconds: {NAME: seconds}, audience_time, partial, trial}. With post it is also put in the
 * outbox, and must have been added. */
json_t *qbot_broadcast_plan(QbotTransaction *transaction, const QbotConfig *config,
                            const QbotTemplates *templates, const QbotBroadcast *broadcast, gboolean post,
                            gint64 now);

/* Posts those whose time has come, to their audience as it is now. Returns whether there were any. */
gboolean qbot_broadcast_release(QbotTransaction *transaction, const QbotConfig *config,
                                const QbotTemplates *templates, gint64 now);
