/* The values that templates/mail/ is given; docs/templates.md lists them. */
#include "notifiers/mail.h"

#include "bot/base/text.h"

#define PREVIEW_CHARS 140

static json_t *
list_lines(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    json_t *list = json_array();

    for (GStrv line = lines; *line != NULL; line++)
        json_array_append_new(list, json_pack("{ss sb}", "line", *line, "last", line[1] == NULL));
    return list;
}

/* Every flag is set, or a section would take the message's. */
static json_t *
tone_flags(QbotTone tone)
{
    json_t *flags = json_object();

    for (QbotTone each = QBOT_TONE_NEUTRAL; each <= QBOT_TONE_GOOD; each++)
        json_object_set_new(flags, qbot_tone_name(each), json_boolean(each == tone));
    return flags;
}

static json_t *
describe_section(const QbotMessage *message, const QbotSection *section)
{
    const char *heading = qbot_message_heading(message, section);
    json_t *blocks = json_array();

    QBOT_EACH (const QbotBlock, block, section->blocks)
        json_array_append_new(blocks,
                              json_pack("{sb sb sb so}", "is_text", block->kind == QBOT_BLOCK_TEXT,
                                        "is_commands", block->kind == QBOT_BLOCK_COMMANDS, "is_note",
                                        block->kind == QBOT_BLOCK_NOTE, "lines", list_lines(block->text)));
    return json_pack("{ss? sb so so}", "title", heading, "first", section == message->sections->pdata[0],
                     "tone", tone_flags(section->tone), "blocks", blocks);
}

/* What an inbox shows beside the subject. */
static char *
preview_of(const QbotMessage *message)
{
    QBOT_EACH (const QbotSection, section, message->sections)
        QBOT_EACH (const QbotBlock, block, section->blocks)
            if (block->kind == QBOT_BLOCK_TEXT)
                return qbot_text_line(block->text, PREVIEW_CHARS);
    return g_strdup("");
}

char *
qbot_mail_html(const QbotTemplates *templates, const QbotMessage *message)
{
    const char *subject = message->subject;
    const char *tag_end = subject[0] == '[' ? strstr(subject, "] ") : NULL;
    g_autofree char *cluster = tag_end != NULL ? g_strndup(subject + 1, tag_end - subject - 1) : NULL;
    g_autofree char *preview = preview_of(message);
    json_t *sections = json_array();

    QBOT_EACH (const QbotSection, section, message->sections)
        json_array_append_new(sections, describe_section(message, section));

    g_autoptr(json_t) values =
        json_pack("{ss ss? ss ss so so so?}", "subject", subject, "tag", cluster, "headline",
                  tag_end != NULL ? tag_end + strlen("] ") : subject, "preview", preview, "tone",
                  tone_flags(qbot_message_subject_tone(message)), "sections", sections, "footer",
                  message->footer != NULL ? json_pack("{so}", "lines", list_lines(message->footer)) : NULL);

    json_object_update_new(values,
                           json_pack("{ss* ss*}", "link", message->link, "link_label", message->link_label));
    return qbot_templates_render(templates, "mail/message.html", values);
}
