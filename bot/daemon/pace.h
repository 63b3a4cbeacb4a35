/* When a courier may send: the service's rates, and rests while it is down. Times are moments, as arguments.
 */
#pragma once

#include "bot/store/outbox.h"

typedef struct QbotPace QbotPace;

QbotPace *qbot_pace_new(void);
void qbot_pace_free(QbotPace *pace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotPace, qbot_pace_free)

/* Seconds to wait after so many failures in a row: 10 at first, doubling to 15 minutes. */
gint64 qbot_backoff(gint64 failures);

/* The same, but never less than the service asked for, up to a day. */
gint64 qbot_retry_delay(gint64 failures, const QbotOutcome *outcome);

/* One try of a delivery. */
typedef struct {
    const char *user;
    const char *lane; /* nullable */
    QbotTurn turn;
    gboolean first;
} QbotTry;

/* Nothing at all may go before this. */
gint64 qbot_pace_earliest(const QbotPace *pace);

/* This try may not go before this. */
gint64 qbot_pace_allows_at(const QbotPace *pace, const QbotTry *try);

/* Keeps the whole channel, and that lane, clear until these moments. */
void qbot_pace_keep_gaps(QbotPace *pace, gint64 channel_until, const char *lane, gint64 lane_until,
                         gint64 now);

/* Returns whether the outcome shows the channel to be down. */
gboolean qbot_pace_note(QbotPace *pace, const QbotTry *try, const QbotOutcome *outcome, gint64 now);

gint64 qbot_pace_rest_ends(const QbotPace *pace);

/* The service has asked, before this run of qbot, that nothing go until that moment. */
void qbot_pace_obey(QbotPace *pace, gint64 until);

/* Ends a rest of qbot's own choosing; one that the service asked for stays. */
void qbot_pace_end_rest(QbotPace *pace);

/* As the notifier's lane_gap_ms(), but address may be "", and *lane is NULL where there is no gap. */
gint64 qbot_lane_gap_ms(const QbotConfig *config, QbotChannel channel, const char *user, const char *address,
                        char **lane);
