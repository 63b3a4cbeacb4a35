#include "bot/daemon/throttle.h"

#define FIRST_BACKOFF ((gint64)10)
#define LONGEST_BACKOFF (15 * QBOT_MINUTE)

/* When this many different recipients are deferred in a row, the service counts as down. */
enum {
    DEFERRALS_MEAN_DOWN = 3
};

struct QbotThrottle {
    gint64 gap_ends;
    GHashTable *rate_keys;    /* rate key → the gint64 time at which it allows another send */
    gint64 failures;          /* in a row */
    GHashTable *failed_users; /* the users whose messages have failed since the last success */
    gint64 backoff_ends;
    gint64 asked_until; /* by Retry-After */
    gint64 judged_at;   /* when a send last showed the service to be up or down */
    /* A failure may be the fault of one message or recipient, and not of the service. So from probe_at on,
     * the first try of another user's message may go despite the backoff, if its turn is before probe_before.
     */
    gint64 probe_at;
    QbotTurn probe_before;
};

QbotThrottle *
qbot_throttle_new(void)
{
    QbotThrottle *throttle = g_new0(QbotThrottle, 1);

    throttle->rate_keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    throttle->failed_users = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return throttle;
}

void
qbot_throttle_free(QbotThrottle *throttle)
{
    if (throttle == NULL)
        return;
    g_hash_table_unref(throttle->rate_keys);
    g_hash_table_unref(throttle->failed_users);
    g_free(throttle);
}

gint64
qbot_backoff(gint64 failures)
{
    gint64 delay = FIRST_BACKOFF;

    while (--failures > 0 && delay < LONGEST_BACKOFF)
        delay *= 2;
    return MIN(delay, LONGEST_BACKOFF);
}

static gint64
asked_for(const QbotOutcome *outcome)
{
    return CLAMP(outcome->retry_after, 0, QBOT_DAY);
}

gint64
qbot_retry_delay(gint64 failures, const QbotOutcome *outcome)
{
    return MAX(qbot_backoff(failures), asked_for(outcome));
}

gint64
qbot_throttle_earliest(const QbotThrottle *throttle)
{
    return MAX(throttle->gap_ends, MAX(throttle->asked_until, throttle->probe_at));
}

static gboolean
is_fresh(const QbotThrottle *throttle, const QbotTry *try)
{
    return try->first && !g_hash_table_contains(throttle->failed_users, try->user);
}

gint64
qbot_throttle_allows_at(const QbotThrottle *throttle, const QbotTry *try)
{
    const gint64 *key_clear =
        try->rate_key != NULL ? g_hash_table_lookup(throttle->rate_keys, try->rate_key) : NULL;
    gint64 allowed_at = MAX(qbot_throttle_earliest(throttle), key_clear != NULL ? *key_clear : 0);

    return try->turn < throttle->probe_before && is_fresh(throttle, try)
               ? allowed_at
               : MAX(allowed_at, throttle->backoff_ends);
}

static gboolean
is_clear(G_GNUC_UNUSED gpointer rate_key, gpointer clear_at, gpointer now)
{
    return *(gint64 *)clear_at <= *(gint64 *)now;
}

void
qbot_throttle_keep_gaps(QbotThrottle *throttle, gint64 channel_until, const char *rate_key, gint64 key_until,
                        gint64 now)
{
    throttle->gap_ends = MAX(throttle->gap_ends, channel_until);
    g_hash_table_foreach_remove(throttle->rate_keys, is_clear, &now);
    if (rate_key != NULL)
        g_hash_table_replace(throttle->rate_keys, g_strdup(rate_key),
                             g_memdup2(&key_until, sizeof key_until));
}

static void
back_off(QbotThrottle *throttle, QbotTurn probe_before, gint64 now)
{
    throttle->backoff_ends = now + qbot_backoff(++throttle->failures) * G_USEC_PER_SEC;
    throttle->probe_at = now + FIRST_BACKOFF * G_USEC_PER_SEC;
    throttle->probe_before = probe_before;
    throttle->judged_at = now;
}

gboolean
qbot_throttle_note(QbotThrottle *throttle, const QbotTry *try, const QbotOutcome *outcome, gint64 now)
{
    gboolean fresh = is_fresh(throttle, try);
    gboolean is_deferral = outcome->result == QBOT_SEND_RETRY_ONE;
    /* What one reader's address asks for binds nobody else. */
    gint64 asked = is_deferral ? 0 : asked_for(outcome);

    if (qbot_outcome_is_final(outcome)) {
        qbot_throttle_end_backoff(throttle);
        throttle->judged_at = now;
        return FALSE;
    }
    throttle->asked_until = MAX(throttle->asked_until, asked > 0 ? now + asked * G_USEC_PER_SEC : 0);
    /* Sends run side by side. One that fails after a later one has ended is old news. */
    if (try->began != 0 && try->began < throttle->judged_at && (asked == 0 || throttle->failures > 0))
        return throttle->failures > 0;
    g_hash_table_add(throttle->failed_users, g_strdup(try->user));
    if (is_deferral && (!fresh || g_hash_table_size(throttle->failed_users) < DEFERRALS_MEAN_DOWN))
        return FALSE;
    back_off(throttle, fresh && !is_deferral ? try->turn : QBOT_TURN_COUNT, now);
    return TRUE;
}

gint64
qbot_throttle_backoff_ends(const QbotThrottle *throttle)
{
    return MAX(throttle->backoff_ends, throttle->asked_until);
}

void
qbot_throttle_wait_until(QbotThrottle *throttle, gint64 until)
{
    throttle->asked_until = until;
}

void
qbot_throttle_end_backoff(QbotThrottle *throttle)
{
    throttle->failures = 0;
    g_hash_table_remove_all(throttle->failed_users);
    throttle->backoff_ends = 0;
    throttle->probe_at = 0;
}
