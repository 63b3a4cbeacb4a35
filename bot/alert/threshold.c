/* How long qbot waits before it speaks, and before it speaks again. */
#include "bot/alert/recipient.h"

#include <string.h>

/* Each comes after twice the wait of the one before. */
#define REMINDERS 3

/* A job takes the first of its partitions to have room, so the shortest usual wait is the one to expect. */
static gint64
usual_wait(const QbotConfig *config, const char *partitions)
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
    const QbotConfig *config = recipient->round->config;

    if (problem->verdict == QBOT_VERDICT_NEVER)
        return problem->own_hold ? config->watch.held_after : config->watch.never_after;
    if (recipient->person->pending_after != QBOT_SITE_DEFAULT)
        return recipient->person->pending_after;
    return usual_wait(config, partitions);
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
                            : recipient->round->config->watch.remind_after;

    if (record->reminders >= REMINDERS || first_wait > QBOT_UNLIMITED >> REMINDERS)
        return QBOT_UNLIMITED;
    return record->told_at + (first_wait << record->reminders);
}

gboolean
qbot_is_believable(gint64 time, gint64 now)
{
    return time <= now + QBOT_DAY;
}
