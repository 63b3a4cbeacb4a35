#include "bot/daemon/poll_backoff.h"

enum {
    PARTS = 50,
    FEWEST_RECORDS = 2000,
};

void
qbot_poll_backoff_note(QbotPollBackoff *backoff, GTimeSpan wait, guint records)
{
    /* A short wait for a small reply is mostly the network's and MUNGE's time, and not the controller's. */
    gboolean counts = records >= FEWEST_RECORDS || wait >= G_TIME_SPAN_SECOND;

    backoff->costs[backoff->next] = counts ? MAX(wait, 0) : 0;
    backoff->next = (backoff->next + 1) % G_N_ELEMENTS(backoff->costs);
}

/* The least of them counts, so that one poll that met a restart or a scheduling pass holds up no alert. */
GTimeSpan
qbot_poll_backoff_cost(const QbotPollBackoff *backoff)
{
    GTimeSpan least = backoff->costs[0];

    for (guint i = 1; i < G_N_ELEMENTS(backoff->costs); i++)
        least = MIN(least, backoff->costs[i]);
    return least;
}

GTimeSpan
qbot_poll_backoff_gap(const QbotPollBackoff *backoff)
{
    return MIN((PARTS - 1) * qbot_poll_backoff_cost(backoff), QBOT_LONGEST_BACKOFF * G_TIME_SPAN_SECOND);
}
