/* Says when a channel may send. It keeps to the service's rate limits, and backs off while the service is
 * down. Times are monotonic microseconds, and are passed in so that tests can simulate them. */
#pragma once

#include "bot/store/outbox.h"
#include "notifiers/notifier.h"

typedef struct QbotThrottle QbotThrottle;

QbotThrottle *qbot_throttle_new(void);
void qbot_throttle_free(QbotThrottle *throttle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotThrottle, qbot_throttle_free)

/* Seconds to wait after so many failures in a row: 10 at first, doubling to 15 minutes. */
gint64 qbot_backoff(gint64 failures);

/* The same, but never less than the service asked for, up to a day. */
gint64 qbot_retry_delay(gint64 failures, const QbotOutcome *outcome);

/* One try of a delivery. */
typedef struct {
    const char *user;
    const char *rate_key; /* nullable; see address_gap_ms in QbotNotifier */
    QbotTurn turn;
    gboolean first;
    gint64 began; /* 0 if it has yet to begin, or ran alone */
} QbotTry;

/* Nothing at all may go before this. */
gint64 qbot_throttle_earliest(const QbotThrottle *throttle);

/* This try may not go before this. */
gint64 qbot_throttle_allows_at(const QbotThrottle *throttle, const QbotTry *try);

/* Holds back every send until channel_until, and those with this rate key until key_until. */
void qbot_throttle_keep_gaps(QbotThrottle *throttle, gint64 channel_until, const char *rate_key,
                             gint64 key_until, gint64 now);

/* Returns whether the outcome shows the channel to be down. */
gboolean qbot_throttle_note(QbotThrottle *throttle, const QbotTry *try, const QbotOutcome *outcome,
                            gint64 now);

gint64 qbot_throttle_backoff_ends(const QbotThrottle *throttle);

/* Holds back every send until then, because the service asked an earlier run of qbot to wait. */
void qbot_throttle_wait_until(QbotThrottle *throttle, gint64 until);

/* Ends qbot's own backoff. A wait that the service asked for stays. */
void qbot_throttle_end_backoff(QbotThrottle *throttle);
