/* How long qbot waits before it sends an alert or a reminder. */
#include "bot/alert/recipient.h"

#include <string.h>

/* Each reminder comes after twice the wait of the one before. */
#define REMINDERS 3

/* A job may list several partitions and starts in the first that has room, so the shortest threshold applies.
 */
static gint64
partition_threshold(const QbotConfig *config, const char *partitions)
{
    if (strchr(partitions, ',') == NULL)
        return qbot_config_pending_after(config, partitions);

    g_auto(GStrv) names = g_strsplit(partitions, ",", -1);
    gint64 shortest = QBOT_UNLIMITED;

    for (char **name = names; *name != NULL; name++)
        shortest = MIN(shortest, qbot_config_pending_after(config, *name));
    return shortest;
}

gint64
qbot_recipient_threshold(const QbotRecipient *recipient, const QbotProblem *problem, const char *partitions)
{
    const QbotConfig *config = recipient->poll->config;

    if (problem->verdict == QBOT_VERDICT_NEVER)
        return problem->own_hold ? config->watch.held_after : config->watch.never_after;
    if (recipient->person->pending_after != QBOT_SITE_DEFAULT)
        return recipient->person->pending_after;
    return partition_threshold(config, partitions);
}

gint64
qbot_recipient_paused_until(const QbotRecipient *recipient, const char *partitions)
{
    if (recipient->pauses->len == 0)
        return 0;

    g_auto(GStrv) names = g_strsplit(partitions, ",", -1);
    gint64 until = 0;

    QBOT_EACH (const QbotPause, pause, recipient->pauses) {
        if (pause->partition == NULL || g_strv_contains((const char *const *)names, pause->partition))
            until = MAX(until, pause->end);
    }
    return until;
}

gint64
qbot_recipient_next_reminder(const QbotRecipient *recipient, const QbotRecord *record)
{
    gint64 first_wait = recipient->person->remind_after != QBOT_SITE_DEFAULT
                            ? recipient->person->remind_after
                            : recipient->poll->config->watch.remind_after;

    if (record->reminders >= REMINDERS || first_wait > QBOT_UNLIMITED >> REMINDERS)
        return QBOT_UNLIMITED;
    return record->told_at + (first_wait << record->reminders);
}

gboolean
qbot_time_is_plausible(gint64 time, gint64 now)
{
    return time <= now + QBOT_DAY;
}
