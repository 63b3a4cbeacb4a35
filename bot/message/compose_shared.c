#include "bot/message/compose_shared.h"

#include "bot/base/schedule.h"
#include "bot/message/quantity.h"

#define JOBS_NAMED 20
#define ENDINGS_LISTED 20

char *
qbot_compose_text(const QbotTemplates *templates, const char *name, json_t *values)
{
    g_autoptr(json_t) taken = values != NULL ? values : json_object();

    return qbot_templates_render(templates, name, taken);
}

void
qbot_compose_block(const QbotTemplates *templates, QbotSection *section, QbotBlockKind kind, const char *name,
                   json_t *values)
{
    g_autofree char *text = qbot_compose_text(templates, name, values);

    qbot_section_add(section, kind, text);
}

QbotMessage *
qbot_compose_start(const QbotTemplates *templates, const char *folder, const char *cluster, json_t *values)
{
    qbot_values_set_text(values, "cluster", cluster);

    g_autofree char *subject_name = g_strconcat(folder, "/subject", NULL);
    g_autofree char *footer_name = g_strconcat(folder, "/footer", NULL);
    g_autofree char *subject = qbot_templates_render(templates, subject_name, values);
    g_autofree char *footer = qbot_compose_text(templates, footer_name, values);

    return qbot_message_new(subject, *footer != '\0' ? footer : NULL);
}

json_t *
qbot_compose_more(guint64 more)
{
    json_t *values = json_object();

    qbot_values_set_count(values, "more", more);
    return values;
}

json_t *
qbot_compose_explain(const QbotComposer *composer, const QbotItem *item)
{
    json_t *explanation = qbot_explain_problem(&composer->context, composer->survey, &item->problem);
    gint64 minutes = item->waited / QBOT_MINUTE;

    if (item->waited >= 10 * QBOT_MINUTE)
        qbot_values_take(explanation, "waited", qbot_say_duration(minutes * QBOT_MINUTE));
    return explanation;
}

static QbotTone
tone_of(const json_t *explanation)
{
    const char *verdict = json_string_value(json_object_get(explanation, "verdict"));

    if (g_strcmp0(verdict, qbot_verdict_name(QBOT_VERDICT_NEVER)) == 0)
        return QBOT_TONE_BAD;
    return g_strcmp0(verdict, qbot_verdict_name(QBOT_VERDICT_BLOCKED)) == 0 ? QBOT_TONE_WARNING
                                                                            : QBOT_TONE_NEUTRAL;
}

void
qbot_compose_fix(QbotSection *section, const json_t *fix)
{
    /* Advice has no commands of its own, but may end in some, each on an indented line. */
    g_auto(GStrv) parts = g_strsplit(json_string_value(json_object_get(fix, "text")), "\n    ", -1);
    g_autoptr(GString) commands = g_string_new(NULL);
    json_t *command = NULL;
    size_t i = 0;

    for (guint part = 1; part < g_strv_length(parts); part++)
        g_string_append_printf(commands, "%s\n", parts[part]);
    json_array_foreach (json_object_get(fix, "commands"), i, command) {
        g_string_append(commands, json_string_value(command));
        g_string_append_c(commands, '\n');
    }
    qbot_section_add(section, QBOT_BLOCK_TEXT, parts[0]);
    qbot_section_add(section, QBOT_BLOCK_COMMANDS, commands->str);
}

void
qbot_compose_problem(const QbotTemplates *templates, QbotMessage *message, const json_t *explanation,
                     const char *title, guint remaining)
{
    g_autofree char *if_cut =
        remaining > 0 ? qbot_compose_text(templates, "alert/rest", qbot_compose_more(remaining)) : NULL;
    g_autofree char *numbers = qbot_templates_render(templates, "alert/problem", explanation);
    QbotSection *section = qbot_message_add_section(message, tone_of(explanation), title, if_cut);
    json_t *fix = NULL;
    size_t i = 0;

    qbot_section_add(section, QBOT_BLOCK_TEXT, numbers);
    json_array_foreach (json_object_get(explanation, "fixes"), i, fix)
        qbot_compose_fix(section, fix);
}

void
qbot_compose_rest(const QbotTemplates *templates, QbotSection *section, const GArray *items, guint from,
                  guint end)
{
    if (from >= end)
        return;

    g_autoptr(GString) jobs = g_string_new(NULL);
    json_t *values = qbot_compose_more(end - from);

    for (guint i = from; i < MIN(end, from + JOBS_NAMED); i++) {
        const QbotJob *job = g_array_index(items, QbotItem, i).problem.jobs->pdata[0];

        g_string_append_printf(jobs, "%s%u", i > from ? ", " : "", job->family);
    }
    g_string_append(jobs, end - from > JOBS_NAMED ? ", …" : "");
    json_object_set_new(values, "jobs", json_string(jobs->str));
    qbot_compose_block(templates, section, QBOT_BLOCK_TEXT, "alert/rest", values);
}

json_t *
qbot_compose_ending(const QbotComposer *composer, const QbotEnding *ending)
{
    static const char *const resolutions[] = {
        [QBOT_RESOLUTION_STARTED] = "started",
        [QBOT_RESOLUTION_LEFT] = "left",
        [QBOT_RESOLUTION_FREED] = "freed",
        [QBOT_RESOLUTION_CHANGED] = "changed",
    };
    json_t *values = json_object();

    qbot_values_take(values, "job", g_strdup_printf("%u", ending->job));
    qbot_values_set_text(values, "name", ending->name);
    qbot_values_set_count(values, "others", (guint64)MAX(ending->tasks - 1, 0));
    qbot_values_take(values, "time", qbot_time_format(ending->time, composer->context.zone));
    qbot_values_set_flag(values, resolutions[MIN(ending->resolution, QBOT_RESOLUTION_CHANGED)], TRUE);
    return values;
}

void
qbot_compose_endings(const QbotComposer *composer, QbotSection *section, const GArray *endings)
{
    guint listed = MIN(endings->len, ENDINGS_LISTED);
    json_t *values = qbot_compose_more(endings->len - listed);
    json_t *list = json_array();

    for (guint i = 0; i < listed; i++)
        json_array_append_new(list, qbot_compose_ending(composer, &g_array_index(endings, QbotEnding, i)));
    json_object_set_new(values, "endings", list);
    qbot_compose_block(composer->context.templates, section, QBOT_BLOCK_TEXT, "alert/endings", values);
}
