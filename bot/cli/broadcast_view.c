#include "bot/cli/broadcast_view.h"

#include <stdio.h>

#include "bot/base/schedule.h"
#include "bot/base/text.h"
#include "bot/cli/terminal.h"
#include "bot/control/json_time.h"
#include "bot/control/protocol.h"
#include "bot/message/quantity.h"

enum {
    BAR_COLUMNS = 20,
    AUDIENCE_COLUMNS = 40,
};

static char *
say_time(const json_t *object, const char *key)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();

    return qbot_time_format(qbot_json_read_time(object, key), zone);
}

static char *
say_people(gint64 count)
{
    g_autofree char *figure = qbot_say_count(count);

    return g_strconcat(figure, count == 1 ? " person" : " people", NULL);
}

static void
show_text(const json_t *broadcast)
{
    g_autofree char *safe = qbot_text_paragraphs(qbot_json_text(broadcast, "text"), QBOT_MAX_REQUEST);
    g_autofree char *wrapped = qbot_text_wrap(safe, 4, qbot_terminal_width());

    qbot_terminal_say(QBOT_STYLE_BOLD, 4, "%s", qbot_json_text(broadcast, "subject"));
    printf("\n%s\n\n", wrapped);
}

static void
show_reach(const json_t *plan)
{
    g_autofree char *reached = say_people(qbot_json_number(plan, "reached"));
    g_autofree char *missed = say_people(qbot_json_number(plan, "not_reached"));
    g_autoptr(GString) channels = g_string_new(NULL);
    const char *channel = NULL;
    const json_t *count = NULL;

    json_object_foreach (json_object_get(plan, "channels"), channel, count) {
        g_autofree char *figure = qbot_say_count(json_integer_value(count));

        g_string_append_printf(channels, "%s%s %s", channels->len > 0 ? ", " : ": ", channel, figure);
    }
    qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "To %s, it reaches %s%s.", qbot_json_text(plan, "audience"),
                      reached, channels->str);
    if (qbot_json_number(plan, "not_reached") > 0)
        qbot_terminal_say(QBOT_STYLE_YELLOW, 0, "Not reached: %s, who %s not opted in or cannot be sent to.",
                          missed, qbot_json_number(plan, "not_reached") == 1 ? "has" : "have");
}

static void
show_audience_age(const json_t *plan)
{
    g_autofree char *age = qbot_say_duration(qbot_json_number(plan, "audience_age"));

    if (json_is_null(json_object_get(plan, "audience_age")))
        qbot_terminal_say(QBOT_STYLE_YELLOW, 0,
                          "qbot has yet to hear from Slurm, so it knows only who subscribed.");
    else if (json_is_true(json_object_get(plan, "slurm_answers")))
        qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "The audience is as Slurm gave it %s ago.", age);
    else
        qbot_terminal_say(QBOT_STYLE_YELLOW, 0,
                          "Slurm is not answering, so this is the audience as last known, %s ago.", age);
}

/* One channel may take hours where the others take minutes, so a long broadcast gives each one's time. */
static void
show_duration(const json_t *plan)
{
    gint64 seconds = qbot_json_number(plan, "seconds");
    g_autofree char *duration = qbot_say_duration(seconds);
    const char *channel = NULL;
    const json_t *takes = NULL;

    qbot_terminal_say(seconds >= QBOT_HOUR ? QBOT_STYLE_YELLOW : QBOT_STYLE_PLAIN, 0,
                      "At the services' rates, sending takes %s%s.%s", seconds > 1 ? "about " : "",
                      seconds > 1 ? duration : "a few seconds",
                      seconds >= QBOT_MINUTE ? " Alerts go ahead of it." : "");
    json_object_foreach (json_object_get(plan, "channel_seconds"), channel, takes) {
        g_autofree char *own = qbot_say_duration(MAX(json_integer_value(takes), 1));

        if (seconds >= QBOT_MINUTE && qbot_json_number(json_object_get(plan, "channels"), channel) > 0)
            qbot_terminal_say(QBOT_STYLE_PLAIN, 4, "%s: %s", channel, own);
    }
}

void
qbot_broadcast_show_plan(const json_t *plan)
{
    show_text(plan);
    if (qbot_json_text(plan, "footer") != NULL) {
        qbot_terminal_say(QBOT_STYLE_DIM, 4, "%s", qbot_json_text(plan, "footer"));
        printf("\n");
    }
    show_reach(plan);
    if (json_is_true(json_object_get(plan, "partial")))
        qbot_terminal_say(QBOT_STYLE_YELLOW, 0,
                          "That is not everyone: Slurm's PrivateData hides the cluster's users from qbot, so "
                          "it knows only those who have used it.");
    show_audience_age(plan);
    if (qbot_json_text(plan, "at") != NULL) {
        g_autofree char *when = say_time(plan, "at");

        qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "It goes on %s, to the audience as it is then.", when);
    }
    if (qbot_json_number(plan, "reached") > 0)
        show_duration(plan);
    if (qbot_json_text(plan, "trial") != NULL)
        qbot_terminal_say(QBOT_STYLE_YELLOW, 0, "Trial mode is on: all of it goes to %s instead.",
                          qbot_json_text(plan, "trial"));
}

static gint64
count_in(const json_t *states, const char *wanted)
{
    if (wanted != NULL)
        return qbot_json_number(states, wanted);
    return qbot_json_number(states, "queued") + qbot_json_number(states, "sent") +
           qbot_json_number(states, "failed") + qbot_json_number(states, "dropped");
}

gint64
qbot_broadcast_count(const json_t *broadcast, const char *state)
{
    const char *channel = NULL;
    const json_t *states = NULL;
    gint64 count = 0;

    json_object_foreach (json_object_get(broadcast, "channels"), channel, states)
        count += count_in(states, state);
    return count;
}

static char *
describe_counts(gint64 sent, gint64 all, gint64 failed)
{
    g_autofree char *sent_figure = qbot_say_count(sent);
    g_autofree char *all_figure = qbot_say_count(all);
    g_autofree char *failed_figure = qbot_say_count(failed);

    return failed > 0 ? g_strdup_printf("%s of %s sent, %s failed", sent_figure, all_figure, failed_figure)
                      : g_strdup_printf("%s of %s sent", sent_figure, all_figure);
}

char *
qbot_broadcast_describe_progress(const json_t *broadcast)
{
    if (json_is_null(json_object_get(broadcast, "reached")))
        return g_strdup("none sent");
    return describe_counts(qbot_broadcast_count(broadcast, "sent"), qbot_broadcast_count(broadcast, NULL),
                           qbot_broadcast_count(broadcast, "failed"));
}

void
qbot_broadcast_show_progress(const json_t *broadcast)
{
    gint64 all = MAX(qbot_broadcast_count(broadcast, NULL), 1);
    int filled = (int)((all - qbot_broadcast_count(broadcast, "queued")) * BAR_COLUMNS / all);
    g_autofree char *bar = g_strnfill(filled, '#');
    g_autofree char *counts = qbot_broadcast_describe_progress(broadcast);
    g_autofree char *left = qbot_say_duration(qbot_json_number(broadcast, "seconds_left"));
    g_autoptr(GString) line = g_string_new(NULL);

    g_string_printf(line, "[%-*s] %s", BAR_COLUMNS, bar, counts);
    if (qbot_json_number(broadcast, "seconds_left") > 0)
        g_string_append_printf(line, ", %s to go", left);

    int columns = qbot_terminal_width() - 1;

    printf("\r%-*.*s", columns, columns, line->str);
    (void)fflush(stdout);
}

void
qbot_broadcast_show_table(const json_t *broadcasts)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);

    if (json_array_size(broadcasts) == 0) {
        printf("There has been no broadcast.\n");
        return;
    }
    g_ptr_array_add(rows, g_strsplit("ID WHEN BY TO STATE PROGRESS SUBJECT", " ", -1));
    for (gsize i = 0; i < json_array_size(broadcasts); i++) {
        const json_t *one = json_array_get(broadcasts, i);
        g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, qbot_json_number(one, "id"));
        g_autofree char *when = say_time(one, "due");
        g_autofree char *progress = qbot_broadcast_describe_progress(one);
        g_autofree char *audience = qbot_text_line(qbot_json_text(one, "audience"), AUDIENCE_COLUMNS);
        const char *cells[] = {id,
                               when,
                               qbot_json_text(one, "sender"),
                               audience,
                               qbot_json_text(one, "state"),
                               progress,
                               qbot_json_text(one, "subject"),
                               NULL};

        g_ptr_array_add(rows, g_strdupv((char **)cells));
    }
    qbot_terminal_table(rows);
}

void
qbot_broadcast_show_one(const json_t *broadcast)
{
    g_autofree char *created = say_time(broadcast, "created");
    g_autofree char *due = say_time(broadcast, "due");
    const char *channel = NULL;
    const json_t *states = NULL;

    show_text(broadcast);
    qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "Broadcast %" G_GINT64_FORMAT " to %s, by %s on %s%s%s: %s.",
                      qbot_json_number(broadcast, "id"), qbot_json_text(broadcast, "audience"),
                      qbot_json_text(broadcast, "sender"), created, g_str_equal(created, due) ? "" : ", for ",
                      g_str_equal(created, due) ? "" : due, qbot_json_text(broadcast, "state"));
    json_object_foreach (json_object_get(broadcast, "channels"), channel, states) {
        g_autofree char *counts = describe_counts(qbot_json_number(states, "sent"), count_in(states, NULL),
                                                  qbot_json_number(states, "failed"));

        qbot_terminal_say(QBOT_STYLE_PLAIN, 4, "%s: %s", channel, counts);
    }
    if (qbot_json_number(broadcast, "not_reached") > 0) {
        g_autofree char *missed = say_people(qbot_json_number(broadcast, "not_reached"));

        qbot_terminal_say(QBOT_STYLE_PLAIN, 4, "not reached: %s", missed);
    }
    if (qbot_json_number(broadcast, "seconds_left") > 0) {
        g_autofree char *left = qbot_say_duration(qbot_json_number(broadcast, "seconds_left"));

        qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "The rest takes about %s.", left);
    }
    if (qbot_json_text(broadcast, "cancelled_by") != NULL) {
        g_autofree char *when = say_time(broadcast, "cancelled");

        qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "Called off by %s on %s.",
                          qbot_json_text(broadcast, "cancelled_by"), when);
    }
}
