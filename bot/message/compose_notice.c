/* Maintenance notices. */
#include "bot/message/compose_shared.h"

#include "bot/base/schedule.h"
#include "bot/base/text.h"
#include "bot/diagnose/fix/commands.h"
#include "bot/message/quantity.h"

#define JOBS_LISTED 10
#define NAME_LENGTH 40

static void
set_time(json_t *values, const char *name, gint64 time, const QbotComposer *composer)
{
    qbot_values_take(values, name, qbot_time_format(time, composer->context.zone));
}

static guint64
count_tasks(const GArray *delayed, guint from, guint end)
{
    guint64 tasks = 0;

    for (guint i = from; i < end; i++)
        tasks += g_array_index(delayed, QbotDelayedJob, i).job->tasks;
    return tasks;
}

static void
describe_reservation(json_t *values, const QbotReservation *reservation, gboolean all_nodes)
{
    qbot_values_set_text(values, "comment", reservation->comment);
    qbot_values_set_text(values, "nodes", reservation->node_list);
    qbot_values_set_count(values, "some_nodes", all_nodes ? 0 : reservation->node_count);
    if (reservation->period != 0)
        qbot_values_take(values, "period", qbot_say_duration(reservation->period));
}

static json_t *
describe(const QbotComposer *composer, const QbotWindow *window)
{
    json_t *values = json_object();

    qbot_values_set_text(values, "reservation", window->name);
    set_time(values, "start", window->start, composer);
    set_time(values, "end", window->end, composer);
    qbot_values_take(values, "length", qbot_say_duration(window->end - window->start));
    qbot_values_set_flag(values, "called_off", window->kind == QBOT_NOTICE_CALLED_OFF);
    qbot_values_set_flag(values, "under_way", window->under_way);
    qbot_values_set_count(values, "delayed", count_tasks(window->delayed, 0, window->delayed->len));
    qbot_values_set_count(values, "held_up", window->waiting_tasks);
    if (window->kind == QBOT_NOTICE_MOVED) {
        qbot_values_set_flag(values, "moved", TRUE);
        qbot_values_set_flag(values, "same_start", window->start == window->old_start);
        set_time(values, "old_start", window->old_start, composer);
        set_time(values, "old_end", window->old_end, composer);
    }
    if (window->reservation != NULL)
        describe_reservation(values, window->reservation, window->all_nodes);
    return values;
}

/* Slurm keeps several records for one job array, which are next to each other here. Returns the index after
 * the last. */
static guint
end_of_family(const GArray *delayed, guint first)
{
    guint end = first;

    while (end < delayed->len && g_array_index(delayed, QbotDelayedJob, end).job->family ==
                                     g_array_index(delayed, QbotDelayedJob, first).job->family)
        end++;
    return end;
}

static json_t *
describe_job(const QbotJob *job, guint64 tasks)
{
    json_t *values = json_object();

    qbot_values_take(values, "job", g_strdup_printf("%u", job->family));
    qbot_values_take(values, "name", qbot_text_line(job->name, NAME_LENGTH));
    qbot_values_set_count(values, "tasks", tasks > 1 && job->is_array ? tasks : 0);
    if (job->time_limit > 0 && job->time_limit != QBOT_UNLIMITED)
        qbot_values_take(values, "time_limit", qbot_say_duration(job->time_limit));
    return values;
}

/* Returns how many entries of delayed it has listed. */
static guint
list_jobs(const QbotComposer *composer, QbotSection *section, const GArray *delayed)
{
    json_t *jobs = json_array();
    guint listed = 0;

    while (listed < delayed->len && json_array_size(jobs) < JOBS_LISTED) {
        guint end = end_of_family(delayed, listed);

        json_array_append_new(jobs, describe_job(g_array_index(delayed, QbotDelayedJob, listed).job,
                                                 count_tasks(delayed, listed, end)));
        listed = end;
    }

    json_t *values = qbot_compose_more(count_tasks(delayed, listed, delayed->len));

    json_object_set_new(values, "jobs", jobs);
    qbot_values_set_count(values, "delayed", count_tasks(delayed, 0, delayed->len));
    qbot_compose_block(composer->context.templates, section, QBOT_BLOCK_TEXT, "maintenance/delayed", values);
    return listed;
}

/* Adds a command that shortens one job or array, and returns its new limit, or QBOT_UNLIMITED if none would
 * help. */
static gint64
shorten_family(QbotScript *script, const GArray *delayed, guint first)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    gint64 limit = QBOT_UNLIMITED;

    for (guint i = first, end = end_of_family(delayed, first); i < end; i++) {
        const QbotDelayedJob *late = &g_array_index(delayed, QbotDelayedJob, i);

        if (late->fitting_time == 0)
            continue;
        g_ptr_array_add(jobs, (gpointer)late->job);
        limit = MIN(limit, late->fitting_time);
    }
    if (jobs->len == 0)
        return limit;

    g_autofree char *time = qbot_slurm_time(limit);
    g_autofree char *keys = g_strconcat("TimeLimit=", time, NULL);

    qbot_script_update(script, jobs, &(QbotUpdate){.keys = keys});
    return limit;
}

/* Each job gets a command of its own, since only the reader knows which of them can do with less time. */
static void
offer_shorter_limits(const QbotComposer *composer, QbotSection *section, const GArray *delayed, guint listed)
{
    g_autoptr(QbotArena) arena = qbot_arena_create();
    QbotScript script = {composer->survey->snapshot, arena, TRUE, qbot_arena_list(arena)};
    gint64 shortest = QBOT_UNLIMITED;

    for (guint first = 0; first < listed; first = end_of_family(delayed, first)) {
        gint64 limit = shorten_family(&script, delayed, first);

        shortest = MIN(shortest, limit);
    }
    if (script.lines->len == 0)
        return;

    json_t *values = json_object();

    qbot_values_take(values, "time_limit", qbot_say_duration(shortest));
    qbot_values_set_flag(values, "one", script.lines->len == 1);
    qbot_compose_block(composer->context.templates, section, QBOT_BLOCK_TEXT, "maintenance/shorten", values);
    g_ptr_array_add(script.lines, NULL);

    g_autofree char *commands = g_strjoinv("\n", (char **)script.lines->pdata);

    qbot_section_add(section, QBOT_BLOCK_COMMANDS, commands);
}

void
qbot_compose_window(const QbotComposer *composer, QbotMessage *message, const QbotWindow *window,
                    gboolean with_title, guint remaining)
{
    const QbotTemplates *templates = composer->context.templates;
    json_t *values = describe(composer, window);
    g_autofree char *title =
        with_title ? qbot_templates_render(templates, "maintenance/title", values) : NULL;
    g_autofree char *if_cut =
        remaining > 0 ? qbot_compose_text(templates, "maintenance/rest", qbot_compose_more(remaining)) : NULL;
    QbotSection *section = qbot_message_add_section(
        message, window->kind == QBOT_NOTICE_CALLED_OFF ? QBOT_TONE_GOOD : QBOT_TONE_WARNING, title, if_cut);

    qbot_compose_block(templates, section, QBOT_BLOCK_TEXT, "maintenance/window", values);
    if (window->delayed->len > 0)
        offer_shorter_limits(composer, section, window->delayed,
                             list_jobs(composer, section, window->delayed));
}

QbotMessage *
qbot_compose_notice(const QbotComposer *composer, const QbotContents *contents)
{
    const GArray *windows = contents->windows;
    json_t *values = qbot_compose_more(windows->len - 1);

    json_object_set_new(values, "window", describe(composer, &g_array_index(windows, QbotWindow, 0)));

    QbotMessage *message = qbot_compose_start(composer->context.templates, "maintenance",
                                              composer->survey->snapshot->cluster_name, values);

    for (guint i = 0; i < windows->len; i++)
        qbot_compose_window(composer, message, &g_array_index(windows, QbotWindow, i), windows->len > 1,
                            i > 0 ? windows->len - i : 0);
    return message;
}
