/* Only plain_text and rich_text are used: they are literal, so a job's name cannot be a mention or a link. */
#include "notifiers/slack_blocks.h"

#include "bot/base/text.h"

#define MOST_BLOCKS 50
#define LONGEST_HEADER 150
#define LONGEST_ELEMENT 3000
#define LONGEST_TEXT 4000
/* Slack also refuses blocks that are too long in all, and does not say where that begins. */
#define MOST_BYTES 16000
/* Escaping can turn one character into five. */
#define LONGEST_SUBJECT 500

static const char *const tone_emoji[] = {
    [QBOT_TONE_NEUTRAL] = NULL,
    [QBOT_TONE_BAD] = "red_circle",
    [QBOT_TONE_WARNING] = "large_orange_circle",
    [QBOT_TONE_GOOD] = "white_check_mark",
};

static json_t *
plain_text(const char *text)
{
    return json_pack("{ss ss sb}", "type", "plain_text", "text", text, "emoji", FALSE);
}

static json_t *
group(const char *type, json_t *elements)
{
    return json_pack("{ss so}", "type", type, "elements", elements);
}

/* Slack shows neighbouring elements with nothing between them, so even a command survives the split. */
static json_t *
text_elements(const char *text, gboolean bold)
{
    g_auto(GStrv) pieces = qbot_fit_split(text, LONGEST_ELEMENT);
    json_t *elements = json_array();

    for (GStrv piece = pieces; *piece != NULL; piece++)
        json_array_append_new(elements, json_pack("{ss ss so*}", "type", "text", "text", *piece, "style",
                                                  bold ? json_pack("{sb}", "bold", TRUE) : NULL));
    return elements;
}

/* Returns: (transfer none): the new block's elements. */
static json_t *
add_rich_text(json_t *blocks)
{
    json_t *elements = json_array();

    json_array_append_new(blocks, group("rich_text", elements));
    return elements;
}

static json_t *
title_line(const char *title, QbotTone tone)
{
    json_t *elements = text_elements(title, TRUE);

    if (tone_emoji[tone] != NULL) {
        json_array_insert_new(elements, 0, json_pack("{ss ss}", "type", "emoji", "name", tone_emoji[tone]));
        json_array_insert_new(elements, 1, json_pack("{ss ss}", "type", "text", "text", " "));
    }
    return group("rich_text_section", elements);
}

static void
add_small_print(json_t *blocks, const char *text)
{
    g_auto(GStrv) pieces = qbot_fit_split(text, LONGEST_ELEMENT);

    for (GStrv piece = pieces; *piece != NULL; piece++)
        json_array_append_new(blocks, group("context", json_pack("[o]", plain_text(*piece))));
}

/* Each paragraph opens a block, for the space above it. Commands stay with their sentence. */
static void
add_section(json_t *blocks, const QbotSection *section, const char *heading)
{
    json_t *open = NULL;

    if (heading != NULL)
        json_array_append_new(add_rich_text(blocks), title_line(heading, section->tone));
    QBOT_EACH (const QbotBlock, block, section->blocks) {
        gboolean is_commands = block->kind == QBOT_BLOCK_COMMANDS;

        if (block->kind == QBOT_BLOCK_NOTE) {
            add_small_print(blocks, block->text);
            open = NULL;
            continue;
        }
        if (open == NULL || !is_commands)
            open = add_rich_text(blocks);
        json_array_append_new(open, group(is_commands ? "rich_text_preformatted" : "rich_text_section",
                                          text_elements(block->text, FALSE)));
    }
}

static void
add_subject(json_t *blocks, const char *subject)
{
    if (g_utf8_strlen(subject, -1) > LONGEST_HEADER)
        json_array_append_new(add_rich_text(blocks), title_line(subject, QBOT_TONE_NEUTRAL));
    else if (subject[0] != '\0')
        json_array_append_new(blocks, json_pack("{ss so}", "type", "header", "text", plain_text(subject)));
}

static json_t *
list_blocks(const QbotMessage *message)
{
    json_t *blocks = json_array();

    add_subject(blocks, message->subject);
    for (guint i = 0; i < message->sections->len; i++) {
        const QbotSection *section = message->sections->pdata[i];

        if (i > 0)
            json_array_append_new(blocks, json_pack("{ss}", "type", "divider"));
        add_section(blocks, section, qbot_message_heading(message, section));
    }
    if (message->link != NULL)
        json_array_append_new(
            add_rich_text(blocks),
            group("rich_text_section", json_pack("[{ss ss ss}]", "type", "link", "url", message->link, "text",
                                                 message->link_label)));
    if (message->footer != NULL)
        add_small_print(blocks, message->footer);
    return blocks;
}

/* The subject and a body, with the three characters escaped that would make a mention or a link. */
static GString *
top_level_text(const QbotMessage *message, const char *body)
{
    g_autofree char *subject = qbot_text_line(message->subject, LONGEST_SUBJECT);
    GString *text = g_string_new(subject);

    if (body != NULL)
        g_string_append_printf(text, "\n\n%s", body);
    g_string_replace(text, "&", "&amp;", 0);
    g_string_replace(text, "<", "&lt;", 0);
    g_string_replace(text, ">", "&gt;", 0);
    return text;
}

static GString *
whole_text(const QbotMessage *message)
{
    g_autofree char *body = qbot_message_to_text(message, 0);

    return top_level_text(message, g_strchomp(body));
}

static const char *
first_commands(const QbotMessage *message)
{
    QBOT_EACH (const QbotSection, section, message->sections)
        QBOT_EACH (const QbotBlock, block, section->blocks)
            if (block->kind == QBOT_BLOCK_COMMANDS)
                return block->text;
    return NULL;
}

/* This is all that a screen reader gets, so it says as much as there is room for. */
static GString *
notification(const QbotMessage *message)
{
    g_autoptr(QbotMessage) cut = qbot_fit_by_cutting(message, qbot_slack_text_fits_edit);

    if (qbot_slack_text_fits_edit(cut))
        return whole_text(cut);

    g_autoptr(GString) brief = top_level_text(message, first_commands(message));

    return brief->len <= LONGEST_TEXT ? g_steal_pointer(&brief) : top_level_text(message, NULL);
}

json_t *
qbot_slack_blocks(const QbotMessage *message)
{
    g_autoptr(GString) text = notification(message);

    return json_pack("{ss so}", "text", text->str, "blocks", list_blocks(message));
}

gboolean
qbot_slack_blocks_fit(const QbotMessage *message)
{
    g_autoptr(json_t) blocks = list_blocks(message);

    return json_array_size(blocks) <= MOST_BLOCKS && json_dumpb(blocks, NULL, 0, JSON_COMPACT) <= MOST_BYTES;
}

json_t *
qbot_slack_text(const QbotMessage *message)
{
    g_autoptr(GString) text = whole_text(message);

    /* Without the empty list, an edit would leave the old blocks in place. */
    return json_pack("{ss s[]}", "text", text->str, "blocks");
}

gboolean
qbot_slack_text_fits(const QbotMessage *message)
{
    g_autoptr(GString) text = whole_text(message);

    return g_utf8_strlen(text->str, -1) <= LONGEST_TEXT;
}

gboolean
qbot_slack_text_fits_edit(const QbotMessage *message)
{
    g_autoptr(GString) text = whole_text(message);

    return text->len <= LONGEST_TEXT;
}
