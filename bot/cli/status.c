/* qbot status: shows a person's channels, settings, mutes and latest messages. */
#include "bot/base/cluster_option.h"
#include "bot/base/text.h"
#include "bot/cli/account.h"

#include <stdio.h>

enum {
    JOBS_SHOWN = 20
};

static gboolean
is(const json_t *object, const char *key, const char *value)
{
    return g_strcmp0(qbot_json_text(object, key), value) == 0;
}

static char *
time_of(const json_t *status, const json_t *object, const char *key)
{
    return qbot_account_time(object, key, qbot_account_setting(status, "timezone"));
}

static void
add_row(GPtrArray *rows, const char *first, const char *second, const char *third)
{
    g_ptr_array_add(rows, g_strdupv((char *[]){(char *)first, (char *)second, (char *)third, NULL}));
}

static GPtrArray *
new_table(const char *first, const char *second, const char *third)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);

    add_row(rows, first, second, third);
    return rows;
}

/* The text may hold a command. */
static void
add_hint(GPtrArray *rows, const char *channel, const char *state, const char *text)
{
    g_autofree char *with_cluster = qbot_cluster_option_insert_own(text);

    add_row(rows, channel, state, with_cluster);
}

static void
add_channel(GPtrArray *rows, const json_t *channel)
{
    const char *name = qbot_json_text(channel, "channel");
    const char *address = qbot_json_text(channel, "address");
    const char *answer = qbot_json_text(channel, "answer");
    const char *unconfirmed = qbot_json_text(channel, "unconfirmed");
    g_autoptr(GString) text = g_string_new(address);

    if (is(channel, "state", "unavailable"))
        return;
    if (is(channel, "state", "off"))
        g_string_printf(text, "to turn it on: qbot subscribe %s", name);
    if (qbot_json_flag(channel, "by_policy") && address != NULL)
        g_string_append(text, " (the site mails everyone; to leave: qbot unsubscribe)");
    if (answer != NULL)
        g_string_append_printf(text, "%s%s", text->len > 0 ? ": " : "", answer);
    if (unconfirmed == NULL || !is(channel, "state", "off")) {
        add_hint(rows, name, qbot_json_text(channel, "state"), text->str);
        name = "";
    }
    if (is(channel, "state", "refused"))
        add_hint(rows, "", "", "once that is mended, run \"qbot test\", or subscribe again");
    if (is(channel, "state", "on") && qbot_json_flag(channel, "service_down"))
        add_row(rows, "", "", "the service is not taking messages just now; they are kept");
    if (unconfirmed != NULL) {
        g_string_printf(text, "%s was sent a code: qbot confirm CODE", unconfirmed);
        add_hint(rows, name, "unconfirmed", text->str);
    }
}

static void
print_channels(const json_t *status)
{
    const json_t *channels = json_object_get(status, "channels");
    g_autofree char *heading = g_strconcat("Address of ", qbot_json_text(status, "user"), NULL);
    g_autoptr(GPtrArray) rows = new_table("Channel", "State", heading);

    for (gsize i = 0; i < json_array_size(channels); i++)
        add_channel(rows, json_array_get(channels, i));
    if (rows->len > 1)
        qbot_terminal_table(rows);
    else
        qbot_terminal_say(QBOT_STYLE_YELLOW, 0, "This site has not set up any channel yet.");
}

static void
print_settings(const json_t *status)
{
    g_autofree char *heading = qbot_cluster_option_insert("Meaning (to change: qbot set)");
    g_autoptr(GPtrArray) rows = new_table("Setting", "Value", heading);
    const char *key = NULL;
    const char *partition = NULL;
    json_t *value = NULL;

    json_object_foreach (json_object_get(status, "settings"), key, value) {
        g_autofree char *meaning = qbot_account_explain_setting(status, key);

        add_row(rows, key, qbot_account_setting(status, key), meaning);
        if (!g_str_equal(key, "pending_after"))
            continue;
        json_object_foreach (json_object_get(status, "partition_pending_after"), partition, value) {
            g_autofree char *where = g_strconcat("in partition ", partition, NULL);

            add_row(rows, "", json_string_value(value), where);
        }
    }
    printf("\n");
    qbot_terminal_table(rows);
}

static void
print_mutes(const json_t *status)
{
    const json_t *mutes = json_object_get(status, "mutes");
    g_autoptr(GString) text = g_string_new(NULL);

    if (json_array_size(mutes) == 0)
        return;
    for (gsize i = 0; i < MIN(json_array_size(mutes), JOBS_SHOWN); i++) {
        const json_t *mute = json_array_get(mutes, i);
        g_autofree char *until = time_of(status, mute, "until");

        g_string_append_printf(text, "%s%s", i > 0 ? ", " : "",
                               is(mute, "job", "all") ? "all jobs" : qbot_json_text(mute, "job"));
        if (qbot_json_flag(mute, "whole_problem"))
            g_string_append(text, " and the jobs with its problem");
        if (until != NULL)
            g_string_append_printf(text, " (until %s)", until);
    }
    if (json_array_size(mutes) > JOBS_SHOWN)
        g_string_append_printf(text, ", and %zu more", json_array_size(mutes) - JOBS_SHOWN);
    printf("\n");
    qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "Muted: %s", text->str);
}

static void
print_watches(const json_t *status)
{
    g_autofree char *jobs = qbot_account_list_jobs(json_object_get(status, "watches"), JOBS_SHOWN);

    if (*jobs == '\0')
        return;
    printf("\n");
    qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "Watching: %s", jobs);
}

static void
print_deliveries(const json_t *status)
{
    const json_t *deliveries = json_object_get(status, "deliveries");

    printf("\n");
    qbot_terminal_say(QBOT_STYLE_BOLD, 0,
                      json_array_size(deliveries) > 0 ? "Latest messages" : "No messages yet");
    for (gsize i = 0; i < json_array_size(deliveries); i++) {
        const json_t *delivery = json_array_get(deliveries, i);
        const json_t *previous = i > 0 ? json_array_get(deliveries, i - 1) : NULL;
        const char *subject = qbot_json_text(delivery, "subject");
        const char *answer = qbot_json_text(delivery, "answer");
        g_autofree char *created = time_of(status, delivery, "created");
        g_autofree char *next_try = time_of(status, delivery, "next_try");
        g_autofree char *outlook = next_try != NULL ? g_strconcat(" until ", next_try, NULL) : g_strdup("");
        QbotStyle style = is(delivery, "state", "failed") ? QBOT_STYLE_RED : QBOT_STYLE_YELLOW;

        if (!is(previous, "subject", subject) ||
            !is(previous, "created", qbot_json_text(delivery, "created")))
            qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "%s", subject);
        if (is(delivery, "state", "sent") || is(delivery, "state", "dropped"))
            style = QBOT_STYLE_DIM;
        qbot_terminal_say(style, 4, "%s, %s: %s%s%s%s", created, qbot_json_text(delivery, "channel"),
                          qbot_json_text(delivery, "state"), outlook, answer != NULL ? ": " : "",
                          answer != NULL ? answer : "");
    }
}

static void
print_poll(const json_t *status)
{
    const json_t *poll = json_object_get(status, "poll");
    g_autofree char *last = time_of(status, poll, "last_good");

    printf("\n");
    if (is(poll, "state", "failing"))
        qbot_terminal_say(QBOT_STYLE_YELLOW, 0, "qbot cannot read the queue, so alerts wait: %s",
                          qbot_json_text(poll, "error"));
    else if (is(poll, "state", "blind"))
        qbot_terminal_say(QBOT_STYLE_YELLOW, 0,
                          "Slurm hides jobs from qbot, so alerts are missed. Staff should run: qbot doctor");
    else if (!is(poll, "state", "ok"))
        qbot_terminal_say(QBOT_STYLE_YELLOW, 0, "qbot is waiting for Slurm to answer.");
    if (last != NULL)
        qbot_terminal_say(QBOT_STYLE_DIM, 0, "The queue was last read %s.", last);
}

static void
print_pauses(const json_t *status)
{
    const json_t *pauses = json_object_get(status, "pauses");

    for (gsize i = 0; i < json_array_size(pauses); i++) {
        const char *partition = qbot_json_text(json_array_get(pauses, i), "partition");
        g_autofree char *until = time_of(status, json_array_get(pauses, i), "until");

        qbot_terminal_say(QBOT_STYLE_YELLOW, 0, "Staff have paused alerts%s%s until %s.",
                          partition != NULL ? " for partition " : "", partition != NULL ? partition : "",
                          until != NULL ? until : "further notice");
    }
}

/* The link is printed as it is, since a terminal can open it only if it is on one line. */
static void
print_link(const json_t *status)
{
    g_autofree char *expires = time_of(status, status, "link_expires");
    g_autofree char *link = qbot_text_line(qbot_json_text(status, "link"), G_MAXINT);

    if (*link == '\0')
        return;
    printf("\n");
    qbot_terminal_say(QBOT_STYLE_PLAIN, 0, "Your page, until %s. Keep the link to yourself:", expires);
    printf("%s\n", link);
}

gboolean
qbot_cli_status(const QbotInvocation *invocation, GError **error)
{
    g_autofree char *user = NULL;
    gboolean as_json = FALSE;
    const GOptionEntry options[] = {QBOT_OPTION_JSON(&as_json), QBOT_OPTION_USER(&user), {0}};
    g_auto(GStrv) words = qbot_cli_parse(invocation, "[--json]", options, 0, 0, error);
    g_autoptr(json_t) status =
        words != NULL ? qbot_account_call(invocation, "status", user, json_object(), error) : NULL;

    if (status == NULL)
        return FALSE;
    if (as_json) {
        qbot_terminal_json(status);
        return TRUE;
    }
    print_channels(status);
    print_settings(status);
    print_mutes(status);
    print_watches(status);
    print_deliveries(status);
    print_poll(status);
    print_pauses(status);
    qbot_account_note_trial(status);
    print_link(status);
    return TRUE;
}
