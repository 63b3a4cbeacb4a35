#include "bot/cluster/job.h"

const QbotExtras qbot_no_extras;

char *
qbot_job_label(const QbotJob *job)
{
    if (job->task_list != NULL)
        return g_strdup_printf("%u_[%s]", job->family, job->task_list);
    if (job->task != QBOT_NO_TASK)
        return g_strdup_printf("%u%c%u", job->family, job->is_component ? '+' : '_', job->task);
    return g_strdup_printf("%u", job->id);
}

typedef struct {
    guint64 first, last, step;
} Range;

static gboolean
next_range(const char **list, Range *range)
{
    char *end = NULL;

    if (*list == NULL || !g_ascii_isdigit(**list))
        return FALSE;
    range->first = g_ascii_strtoull(*list, &end, 10);
    range->last = *end == '-' ? g_ascii_strtoull(end + 1, &end, 10) : range->first;
    range->step = *end == ':' ? g_ascii_strtoull(end + 1, &end, 10) : 1;
    *list = end + (*end == ',');
    return range->first <= range->last && range->step > 0;
}

guint32
qbot_task_list_count(const char *list)
{
    guint64 count = 0;

    for (Range range; next_range(&list, &range);)
        count += (range.last - range.first) / range.step + 1;
    return (guint32)count;
}

gboolean
qbot_task_list_has(const char *list, guint32 task)
{
    for (Range range; next_range(&list, &range);) {
        if (task >= range.first && task <= range.last && (task - range.first) % range.step == 0)
            return TRUE;
    }
    return FALSE;
}

char *
qbot_slurm_time(gint64 seconds)
{
    if (seconds == QBOT_UNLIMITED)
        return g_strdup("UNLIMITED");

    int days = (int)(seconds / QBOT_DAY), hours = (int)(seconds % QBOT_DAY / QBOT_HOUR);
    int minutes = (int)(seconds % QBOT_HOUR / QBOT_MINUTE);

    return days > 0 ? g_strdup_printf("%d-%02d:%02d:00", days, hours, minutes)
                    : g_strdup_printf("%d:%02d:00", hours, minutes);
}
