/* Maintenance notices. */
#include "bot/message/compose_parts.h"

#include "bot/base/schedule.h"
#include "bot/base/text.h"
#include "bot/message/quantity.h"

#include <string.h>

#define JOBS_LISTED 10
#define COMMANDS_LISTED 20
#define NAME_LENGTH 40
#define REMARK_LENGTH 300

static void
set_time(json_t *values, const char *name, gint64 time, const QbotComposer *composer)
{
    json_object_set_new(values, name, qbot_compose_string(qbot_time_format(time, composer->voice.zone)));
}

static guint64
count_tasks(const GArray *misses, guint from, guint end)
{
    guint64 tasks = 0;

    for (guint i = from; i < end; i++)
        tasks += g_array_index(misses, QbotMiss, i).job->tasks;
    return tasks;
}

static void
describe_reservation(json_t *values, const QbotReservation *reservation, gboolean all_nodes)
{
    json_object_set_new(values, "comment",
                        qbot_compose_string(qbot_text_line(reservation->comment, REMARK_LENGTH)));
    json_object_set_new(values, "nodes",
                        qbot_compose_string(qbot_text_line(reservation->node_list, REMARK_LENGTH)));
    json_object_set_new(values, "some_nodes", qbot_compose_count(all_nodes ? 0 : reservation->node_count));
    if (reservation->period != 0)
        json_object_set_new(values, "period", qbot_compose_string(qbot_say_duration(reservation->period)));
}

static json_t *
describe(const QbotComposer *composer, const QbotWindow *window)
{
    json_t *values = json_pack("{s:o, s:o, s:b, s:b, s:b, s:o, s:o}", "reservation",
                               qbot_compose_string(qbot_text_line(window->name, REMARK_LENGTH)), "length",
                               qbot_compose_string(qbot_say_duration(window->end - window->start)),
                               "called_off", window->news == QBOT_NEWS_CALLED_OFF, "moved",
                               window->news == QBOT_NEWS_MOVED, "under_way", window->under_way, "delayed",
                               qbot_compose_count(count_tasks(window->misses, 0, window->misses->len)),
                               "held_up", qbot_compose_count(window->waiting_tasks));

    set_time(values, "start", window->start, composer);
    set_time(values, "end", window->end, composer);
    if (window->news == QBOT_NEWS_MOVED) {
        set_time(values, "old_start", window->old_start, composer);
        set_time(values, "old_end", window->old_end, composer);
        json_object_set_new(values, "same_start", json_boolean(window->start == window->old_start));
    }
    if (window->reservation != NULL)
        describe_reservation(values, window->reservation, window->all_nodes);
    return values;
}

/* Where the records of one array, which lie together, end. */
static guint
end_of_family(const GArray *misses, guint first)
{
    guint end = first;

    while (end < misses->len && g_array_index(misses, QbotMiss, end).job->family ==
                                    g_array_index(misses, QbotMiss, first).job->family)
        end++;
    return end;
}

static json_t *
describe_job(const QbotJob *job, guint64 tasks)
{
    return json_pack("{s:I, s:o, s:o, s:o}", "job", (json_int_t)job->family, "name",
                     qbot_compose_string(qbot_text_line(job->name, NAME_LENGTH)), "tasks",
                     qbot_compose_count(tasks > 1 ? tasks : 0), "time_limit",
                     job->time_limit == QBOT_UNLIMITED || job->time_limit <= 0
                         ? json_false()
                         : qbot_compose_string(qbot_say_duration(job->time_limit)));
}

/* Returns how many of the misses it has listed. */
static guint
list_jobs(const QbotComposer *composer, QbotSection *section, const GArray *misses)
{
    json_t *jobs = json_array();
    guint listed = 0;

    while (listed < misses->len && json_array_size(jobs) < JOBS_LISTED) {
        guint end = end_of_family(misses, listed);

        json_array_append_new(jobs, describe_job(g_array_index(misses, QbotMiss, listed).job,
                                                 count_tasks(misses, listed, end)));
        listed = end;
    }
    qbot_compose_block(composer->voice.templates, section, QBOT_BLOCK_TEXT, "maintenance/delayed",
                       json_pack("{s:o, s:o, s:o}", "jobs", jobs, "delayed",
                                 qbot_compose_count(count_tasks(misses, 0, misses->len)), "more",
                                 qbot_compose_count(count_tasks(misses, listed, misses->len))));
    return listed;
}

/* A command for each job, since only the reader knows which of them can do with less time. */
static void
offer_shorter_limits(const QbotComposer *composer, QbotSection *section, const GArray *misses, guint listed)
{
    g_autoptr(GString) commands = g_string_new(NULL);
    gint64 shortest = QBOT_UNLIMITED;
    guint count = 0;

    for (guint i = 0; i < listed && count < COMMANDS_LISTED; i++) {
        const QbotMiss *miss = &g_array_index(misses, QbotMiss, i);

        if (miss->fitting_time == 0)
            continue;

        /* The label spares an array's running tasks. */
        g_autofree char *label = qbot_job_label(miss->job);
        g_autofree char *word = strchr(label, '[') != NULL ? g_shell_quote(label) : g_strdup(label);
        g_autofree char *limit = qbot_slurm_time(miss->fitting_time);

        g_string_append_printf(commands, "%sscontrol update JobId=%s TimeLimit=%s", count++ > 0 ? "\n" : "",
                               word, limit);
        shortest = MIN(shortest, miss->fitting_time);
    }
    if (count == 0)
        return;
    qbot_compose_block(composer->voice.templates, section, QBOT_BLOCK_TEXT, "maintenance/shorten",
                       json_pack("{s:o, s:b}", "time_limit", qbot_compose_string(qbot_say_duration(shortest)),
                                 "one", count == 1));
    qbot_section_add(section, QBOT_BLOCK_COMMANDS, commands->str);
}

void
qbot_compose_window(const QbotComposer *composer, QbotMessage *message, const QbotWindow *window,
                    gboolean with_title, guint remaining)
{
    const QbotTemplates *templates = composer->voice.templates;
    json_t *values = describe(composer, window);
    g_autofree char *title =
        with_title ? qbot_templates_render(templates, "maintenance/title", values) : NULL;
    g_autofree char *if_cut =
        remaining > 0 ? qbot_compose_text(templates, "maintenance/rest", qbot_compose_count(remaining))
                      : NULL;
    QbotSection *section = qbot_message_add_section(
        message, window->news == QBOT_NEWS_CALLED_OFF ? QBOT_TONE_GOOD : QBOT_TONE_WARNING, title, if_cut);

    qbot_compose_block(templates, section, QBOT_BLOCK_TEXT, "maintenance/window", values);
    if (window->misses->len > 0)
        offer_shorter_limits(composer, section, window->misses, list_jobs(composer, section, window->misses));
}

QbotMessage *
qbot_compose_notice(const QbotComposer *composer, const QbotContents *contents)
{
    const GArray *windows = contents->windows;
    QbotMessage *message =
        qbot_compose_start(composer->voice.templates, "maintenance",
                           json_pack("{s:s?, s:o, s:o}", "cluster", composer->survey->snapshot->cluster_name,
                                     "window", describe(composer, &g_array_index(windows, QbotWindow, 0)),
                                     "more", qbot_compose_count(windows->len - 1)));

    for (guint i = 0; i < windows->len; i++)
        qbot_compose_window(composer, message, &g_array_index(windows, QbotWindow, i), windows->len > 1,
                            i > 0 ? windows->len - i : 0);
    return message;
}
