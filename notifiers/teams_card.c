/* All text is in TextRun, which unlike TextBlock reads no Markdown. Teams shows nothing newer than 1.4. */
#include "notifiers/teams_card.h"

#include <string.h>

/* Teams drops a message of about 28,000 bytes, after it has answered 202. This leaves room for a recipient.
 */
#define MOST_BYTES 23500
/* Teams' clients differ over a line break within a run, so each line is a block, until that costs too much.
 */
#define MOST_SEPARATE_LINES 40

static const char *const tone_colours[] = {
    [QBOT_TONE_NEUTRAL] = NULL,
    [QBOT_TONE_BAD] = "Attention",
    [QBOT_TONE_WARNING] = "Warning",
    [QBOT_TONE_GOOD] = "Good",
};

/* Teams evaluates {{DATE(...)}} even in a TextRun. Ending the run between the two braces prevents that, and
 * adds no character to a command. */
static json_t *
list_runs(const char *text, json_t *style)
{
    json_t *runs = json_array();

    while (*text != '\0') {
        const char *braces = strstr(text, "{{");
        gsize length = braces != NULL ? (gsize)(braces + 1 - text) : strlen(text);
        json_t *run = json_pack("{ss ss%}", "type", "TextRun", "text", text, length);

        json_object_update(run, style);
        json_array_append_new(runs, run);
        text += length;
    }
    return runs;
}

/* Takes the style. spacing is that above the first line. */
static void
add_text(json_t *items, const char *text, json_t *style, const char *spacing)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", MOST_SEPARATE_LINES);

    for (GStrv line = lines; *line != NULL; line++) {
        if (**line == '\0') {
            spacing = "Default";
            continue;
        }
        json_array_append_new(items, json_pack("{ss ss so}", "type", "RichTextBlock", "spacing", spacing,
                                               "inlines", list_runs(*line, style)));
        spacing = "None";
    }
    json_decref(style);
}

static json_t *
bold(QbotTone tone, const char *size)
{
    return json_pack("{ss ss* ss*}", "weight", "Bolder", "size", size, "color", tone_colours[tone]);
}

static json_t *
small_print(void)
{
    return json_pack("{ss sb}", "size", "Small", "isSubtle", TRUE);
}

static void
add_commands(json_t *items, const char *commands)
{
    json_t *lines = json_array();

    add_text(lines, commands, json_pack("{ss}", "fontType", "Monospace"), "None");
    json_array_append_new(items, json_pack("{ss ss ss so}", "type", "Container", "style", "emphasis",
                                           "spacing", "Small", "items", lines));
}

static json_t *
list_items(const QbotSection *section, const char *heading)
{
    json_t *items = json_array();

    if (heading != NULL)
        add_text(items, heading, bold(section->tone, NULL), "Default");
    QBOT_EACH (const QbotBlock, block, section->blocks) {
        if (block->kind == QBOT_BLOCK_COMMANDS)
            add_commands(items, block->text);
        else
            add_text(items, block->text, block->kind == QBOT_BLOCK_NOTE ? small_print() : json_object(),
                     "Default");
    }
    return items;
}

static json_t *
container(json_t *items, gboolean separated)
{
    return json_pack("{ss sb ss so}", "type", "Container", "separator", separated, "spacing", "Medium",
                     "items", items);
}

static json_t *
list_body(const QbotMessage *message)
{
    json_t *body = json_array();

    add_text(body, message->subject, bold(qbot_message_subject_tone(message), "Medium"), "None");
    for (guint i = 0; i < message->sections->len; i++) {
        const QbotSection *section = message->sections->pdata[i];

        json_array_append_new(body,
                              container(list_items(section, qbot_message_heading(message, section)), i > 0));
    }
    if (message->footer != NULL) {
        json_t *items = json_array();

        add_text(items, message->footer, small_print(), "None");
        json_array_append_new(body, container(items, TRUE));
    }
    return body;
}

json_t *
qbot_teams_payload(const QbotMessage *message, const char *recipient)
{
    json_t *card = json_pack("{ss ss ss s{ss} so}", "$schema",
                             "http://adaptivecards.io/schemas/adaptive-card.json", "type", "AdaptiveCard",
                             "version", "1.4", "msteams", "width", "Full", "body", list_body(message));

    if (message->link != NULL)
        json_object_set_new(card, "actions",
                            json_pack("[{ss ss ss}]", "type", "Action.OpenUrl", "title", message->link_label,
                                      "url", message->link));
    return json_pack("{ss ss* s[{ss sn so}]}", "type", "message", "recipient", recipient, "attachments",
                     "contentType", "application/vnd.microsoft.card.adaptive", "contentUrl", "content", card);
}

gboolean
qbot_teams_card_fits(const QbotMessage *message)
{
    g_autoptr(json_t) payload = qbot_teams_payload(message, NULL);

    return json_dumpb(payload, NULL, 0, JSON_COMPACT) <= MOST_BYTES;
}
