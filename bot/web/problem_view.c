/* Problems and maintenance, in the words that messages have for them. */
#include "bot/web/views.h"

#include "bot/control/routes.h"
#include "bot/message/compose_shared.h"

/* Every flag is set, since a template would otherwise find one of the same name further out. */
static json_t *
list_blocks(const QbotSection *section)
{
    json_t *blocks = json_array();

    QBOT_EACH (const QbotBlock, block, section->blocks)
        json_array_append_new(blocks, json_pack("{ss sb}", "text", block->text, "is_commands",
                                                block->kind == QBOT_BLOCK_COMMANDS));
    return blocks;
}

static void
lay_out_fixes(json_t *fixes)
{
    g_autoptr(QbotMessage) message = qbot_message_new("", NULL);
    json_t *fix = NULL;
    size_t i = 0;

    json_array_foreach (fixes, i, fix) {
        QbotSection *section = qbot_message_add_section(message, QBOT_TONE_NEUTRAL, NULL, NULL);

        qbot_compose_fix(section, fix);
        json_object_set_new(fix, "blocks", list_blocks(section));
    }
}

/* Where there are more ids than one request takes, the button must be pressed again for the rest. */
static void
set_ids(json_t *values, const char *name, const GArray *ids)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < MIN(ids->len, QBOT_MAX_JOBS_TO_MUTE); i++)
        g_string_append_printf(text, "%s%u", i > 0 ? " " : "", g_array_index(ids, guint32, i));
    qbot_values_take(values, name, g_strdup(text->str));
}

json_t *
qbot_view_problem(const QbotComposer *composer, const QbotItem *item, const QbotMuting *muting)
{
    const QbotProblem *problem = &item->problem;
    json_t *values = qbot_compose_explain(composer, item);
    json_t *fixes = json_object_get(values, "fixes");

    lay_out_fixes(fixes);
    qbot_values_set_flag(values, "has_fixes", json_array_size(fixes) > 0);
    qbot_values_set_flag(values, qbot_verdict_name(problem->verdict), TRUE);
    qbot_values_set_count(values, "job_count", problem->tasks);
    json_object_set_new(values, "chain", qbot_view_chain(composer->survey, problem, values));
    qbot_values_set_flag(values, "muted", muting->to_mute->len == 0);
    set_ids(values, "mute_ids", muting->to_mute);
    set_ids(values, "unmute_ids", muting->to_unmute);
    return values;
}

json_t *
qbot_view_maintenance(const QbotComposer *composer, const QbotWindow *window)
{
    g_autoptr(QbotMessage) message = qbot_message_new("", NULL);

    qbot_compose_window(composer, message, window, TRUE, 0);

    const QbotSection *section = message->sections->pdata[0];

    return json_pack("{ss? so}", "title", section->title, "blocks", list_blocks(section));
}
