#include "bot/daemon/pace.h"

#define FIRST_REST ((gint64)10)
#define LONGEST_REST (15 * QBOT_MINUTE)

/* So many different recipients deferred in a row say more of the service than of them. */
enum {
    DEFERRALS_MEAN_DOWN = 3
};

struct QbotPace {
    gint64 gap_ends;
    GHashTable *lanes;    /* name to the gint64 moment at which it is clear */
    gint64 failures;      /* in a row */
    GHashTable *suspects; /* the users whose messages have failed since the last success */
    gint64 rest_ends;
    gint64 asked_until; /* by Retry-After */
    /* The message that failed, or its recipient, may be to blame. So from probe_at on, a fresh one
     * may cut the rest short, if its turn is before probe_before. */
    gint64 probe_at;
    QbotTurn probe_before;
};

QbotPace *
qbot_pace_new(void)
{
    QbotPace *pace = g_new0(QbotPace, 1);

    pace->lanes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    pace->suspects = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return pace;
}

void
qbot_pace_free(QbotPace *pace)
{
    if (pace == NULL)
        return;
    g_hash_table_unref(pace->lanes);
    g_hash_table_unref(pace->suspects);
    g_free(pace);
}

gint64
qbot_backoff(gint64 failures)
{
    gint64 rest = FIRST_REST;

    while (--failures > 0 && rest < LONGEST_REST)
        rest *= 2;
    return MIN(rest, LONGEST_REST);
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
qbot_pace_earliest(const QbotPace *pace)
{
    return MAX(pace->gap_ends, MAX(pace->asked_until, pace->probe_at));
}

static gboolean
is_fresh(const QbotPace *pace, const QbotTry *try)
{
    return try->first && !g_hash_table_contains(pace->suspects, try->user);
}

gint64
qbot_pace_allows_at(const QbotPace *pace, const QbotTry *try)
{
    const gint64 *lane_clear = try->lane != NULL ? g_hash_table_lookup(pace->lanes, try->lane) : NULL;
    gint64 moment = MAX(qbot_pace_earliest(pace), lane_clear != NULL ? *lane_clear : 0);

    return try->turn < pace->probe_before && is_fresh(pace, try) ? moment : MAX(moment, pace->rest_ends);
}

static gboolean
is_clear(G_GNUC_UNUSED gpointer lane, gpointer clear_at, gpointer now)
{
    return *(gint64 *)clear_at <= *(gint64 *)now;
}

void
qbot_pace_keep_gaps(QbotPace *pace, gint64 channel_until, const char *lane, gint64 lane_until, gint64 now)
{
    pace->gap_ends = channel_until;
    g_hash_table_foreach_remove(pace->lanes, is_clear, &now);
    if (lane != NULL)
        g_hash_table_replace(pace->lanes, g_strdup(lane), g_memdup2(&lane_until, sizeof lane_until));
}

gboolean
qbot_pace_note(QbotPace *pace, const QbotTry *try, const QbotOutcome *outcome, gint64 now)
{
    QbotSendResult result = outcome->result;
    gboolean fresh = is_fresh(pace, try);

    if (result == QBOT_SEND_DELIVERED || result == QBOT_SEND_REFUSED || result == QBOT_SEND_BAD_MESSAGE) {
        qbot_pace_end_rest(pace);
        return FALSE;
    }
    g_hash_table_add(pace->suspects, g_strdup(try->user));
    if (result == QBOT_SEND_RETRY_ONE && (!fresh || g_hash_table_size(pace->suspects) < DEFERRALS_MEAN_DOWN))
        return FALSE;

    pace->rest_ends = now + qbot_retry_delay(++pace->failures, outcome) * G_USEC_PER_SEC;
    pace->asked_until = now + asked_for(outcome) * G_USEC_PER_SEC;
    pace->probe_at = now + FIRST_REST * G_USEC_PER_SEC;
    pace->probe_before = fresh ? try->turn : QBOT_TURN_COUNT;
    return TRUE;
}

gint64
qbot_pace_rest_ends(const QbotPace *pace)
{
    return MAX(pace->rest_ends, pace->asked_until);
}

void
qbot_pace_obey(QbotPace *pace, gint64 until)
{
    pace->asked_until = until;
}

void
qbot_pace_end_rest(QbotPace *pace)
{
    pace->failures = 0;
    g_hash_table_remove_all(pace->suspects);
    pace->rest_ends = 0;
    pace->probe_at = 0;
}

gint64
qbot_lane_gap_ms(const QbotConfig *config, QbotChannel channel, const char *user, const char *address,
                 char **lane)
{
    /* A lookup may be slow, and any address that is the user's alone falls in the same lane as the real one.
     */
    g_autofree char *stand_in = *address == '\0' ? g_strconcat(user, "@site.invalid", NULL) : NULL;
    gint64 gap = qbot_notifier_get(channel)->lane_gap_ms(config, stand_in != NULL ? stand_in : address, lane);

    if (gap <= 0)
        g_clear_pointer(lane, g_free);
    return gap;
}
