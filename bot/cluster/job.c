#include "bot/cluster/job.h"

const QbotExtras qbot_no_extras;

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

void
qbot_task_list_append(GString *text, const char *list)
{
    const char *separator = "";

    for (Range range; next_range(&list, &range);) {
        for (guint64 task = range.first; task <= range.last; task += range.step, separator = ",") {
            g_string_append_printf(text, "%s%" G_GUINT64_FORMAT, separator, task);
            if (range.step == 1 && task < range.last) {
                g_string_append_printf(text, "-%" G_GUINT64_FORMAT, range.last);
                task = range.last;
            }
        }
    }
}

char *
qbot_job_label(const QbotJob *job)
{
    if (job->task_list != NULL) {
        GString *text = g_string_new(NULL);

        g_string_append_printf(text, "%u_[", job->family);
        qbot_task_list_append(text, job->task_list);
        return g_string_free(g_string_append_c(text, ']'), FALSE);
    }
    if (job->task != QBOT_NO_TASK)
        return g_strdup_printf("%u%c%u", job->family, job->is_component ? '+' : '_', job->task);
    return g_strdup_printf("%u", job->id);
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

gboolean
qbot_job_id_parse(const char *text, QbotJobId *id)
{
    g_autoptr(GRegex) pattern =
        g_regex_new("^0*([1-9][0-9]{0,9})(?:[_+]([0-9]{1,9})|_\\[[0-9,:%.-]*\\]?|_\\*)?$",
                    G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_regex_match(pattern, text, 0, &match))
        return FALSE;

    g_autofree char *task = g_match_info_fetch(match, 2);
    guint64 job = g_ascii_strtoull(text, NULL, 10);

    id->job = (guint32)job;
    id->task = task != NULL && *task != '\0' ? (guint32)g_ascii_strtoull(task, NULL, 10) : QBOT_NO_TASK;
    return job < QBOT_EVERY_TASK;
}

guint32
qbot_job_fingerprint(const QbotJob *job)
{
    const QbotExtras *extras = job->extras;
    const char *texts[] = {job->partition,
                           job->account,
                           job->qos_name,
                           extras->reservation,
                           extras->features != NULL ? extras->features->text : NULL,
                           extras->named != NULL ? extras->named->text : NULL,
                           extras->excluded != NULL ? extras->excluded->text : NULL};
    const gint64 numbers[] = {job->state,
                              job->submit_time,
                              job->time_limit,
                              job->priority == 0,
                              job->size.cpus,
                              job->size.min_nodes,
                              job->size.max_nodes,
                              job->size.memory.size,
                              job->total_gpus,
                              job->dependency.count,
                              extras->licence_count > 0 ? extras->licences->count : 0};
    guint32 hash = 0;

    for (guint i = 0; i < G_N_ELEMENTS(texts); i++)
        hash = hash * 31 + g_str_hash(texts[i] != NULL ? texts[i] : "");
    for (guint i = 0; i < G_N_ELEMENTS(numbers); i++)
        hash = hash * 31 + g_int64_hash(&numbers[i]);
    return hash;
}
