#include "bot/message/contents.h"

static void
clear_item(gpointer item)
{
    g_ptr_array_unref(((QbotItem *)item)->problem.jobs);
}

static void
clear_window(gpointer window)
{
    g_array_unref(((QbotWindow *)window)->delayed);
}

QbotContents
qbot_contents_new(void)
{
    QbotContents contents = {
        .items = g_array_new(FALSE, FALSE, sizeof(QbotItem)),
        .endings = g_array_new(FALSE, FALSE, sizeof(QbotEnding)),
        .windows = g_array_new(FALSE, FALSE, sizeof(QbotWindow)),
    };

    g_array_set_clear_func(contents.items, clear_item);
    g_array_set_clear_func(contents.windows, clear_window);
    return contents;
}

void
qbot_contents_clear(QbotContents *contents)
{
    g_clear_pointer(&contents->items, g_array_unref);
    g_clear_pointer(&contents->endings, g_array_unref);
    g_clear_pointer(&contents->windows, g_array_unref);
}

QbotWindow *
qbot_contents_add_window(QbotContents *contents, const char *name, gint64 start, gint64 end)
{
    QbotWindow window = {.name = name,
                         .start = start,
                         .end = end,
                         .delayed = g_array_new(FALSE, FALSE, sizeof(QbotDelayedJob))};

    g_array_append_val(contents->windows, window);
    return &g_array_index(contents->windows, QbotWindow, contents->windows->len - 1);
}

gboolean
qbot_contents_is_empty(const QbotContents *contents)
{
    return contents->items->len == 0 && contents->endings->len == 0 && contents->windows->len == 0;
}

/* A step of FNV-1a. */
static guint64
mix(guint64 hash, guint64 value)
{
    return (hash ^ value) * G_GUINT64_CONSTANT(1099511628211);
}

static guint64
mix_job(guint64 hash, const QbotJob *job)
{
    return mix(mix(mix(mix(hash, job->id), job->tasks), (guint64)job->time_limit),
               g_str_hash(job->partition));
}

gint64
qbot_contents_fingerprint(const QbotContents *contents)
{
    guint64 hash = mix(1, contents->endings->len);

    for (guint i = 0; i < contents->items->len; i++) {
        const QbotProblem *problem = &g_array_index(contents->items, QbotItem, i).problem;

        hash = mix(mix(hash, g_str_hash(problem->key)), problem->verdict);
        QBOT_EACH (const QbotJob, job, problem->jobs)
            hash = mix_job(hash, job);
    }
    for (guint i = 0; i < contents->windows->len; i++) {
        const QbotWindow *window = &g_array_index(contents->windows, QbotWindow, i);

        hash = mix(mix(mix(hash, (guint64)window->start), (guint64)window->end), window->under_way);
        for (guint j = 0; j < window->delayed->len; j++)
            hash = mix_job(hash, g_array_index(window->delayed, QbotDelayedJob, j).job);
    }
    return (gint64)(hash >> 1);
}
