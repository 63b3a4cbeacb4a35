#include "bot/message/message.h"

#include "bot/base/text.h"

#include <string.h>

#define COMMAND_INDENT "    "
#define RULE_COLUMNS 72

/* These names are in the store, so they never change. */
static const char *const tone_names[] = {"neutral", "bad", "warning", "good"};
static const char *const kind_names[] = {"text", "commands", "note"};

static char *
clean_line(const char *text)
{
    return text == NULL || *text == '\0' ? NULL : qbot_text_line(text, G_MAXINT);
}

static char *
clean_paragraphs(const char *text)
{
    return text == NULL || *text == '\0' ? NULL : qbot_text_paragraphs(text, G_MAXINT);
}

static void
block_free(gpointer data)
{
    QbotBlock *block = data;

    g_free(block->text);
    g_free(block);
}

static void
section_free(gpointer data)
{
    QbotSection *section = data;

    g_free(section->title);
    g_free(section->if_cut);
    g_ptr_array_unref(section->blocks);
    g_free(section);
}

QbotMessage *
qbot_message_new(const char *subject, const char *footer)
{
    QbotMessage *message = g_new0(QbotMessage, 1);

    message->subject = qbot_text_line(subject, G_MAXINT);
    message->sections = g_ptr_array_new_with_free_func(section_free);
    message->footer = clean_paragraphs(footer);
    return message;
}

void
qbot_message_free(QbotMessage *message)
{
    if (message == NULL)
        return;
    g_free(message->subject);
    g_ptr_array_unref(message->sections);
    g_free(message->footer);
    g_free(message->link);
    g_free(message->link_label);
    g_free(message);
}

QbotMessage *
qbot_message_copy_frame(const QbotMessage *message)
{
    QbotMessage *copy = qbot_message_new(message->subject, message->footer);

    copy->link = g_strdup(message->link);
    copy->link_label = g_strdup(message->link_label);
    return copy;
}

void
qbot_message_set_link(QbotMessage *message, const char *label, const char *url)
{
    g_free(message->link);
    g_free(message->link_label);
    message->link = g_strdup(url);
    message->link_label = qbot_text_line(*label != '\0' ? label : url, G_MAXINT);
}

void
qbot_message_add_to_footer(QbotMessage *message, const char *text)
{
    if (*text == '\0')
        return;

    g_autofree char *old = message->footer;
    g_autofree char *joined = old != NULL ? g_strconcat(old, "\n", text, NULL) : g_strdup(text);

    message->footer = clean_paragraphs(joined);
}

QbotSection *
qbot_message_add_section(QbotMessage *message, QbotTone tone, const char *title, const char *if_cut)
{
    QbotSection *section = g_new0(QbotSection, 1);

    section->tone = tone;
    section->title = clean_line(title);
    section->if_cut = clean_paragraphs(if_cut);
    section->blocks = g_ptr_array_new_with_free_func(block_free);
    g_ptr_array_add(message->sections, section);
    return section;
}

void
qbot_section_add(QbotSection *section, QbotBlockKind kind, const char *text)
{
    g_autofree char *clean = clean_paragraphs(text);

    if (clean == NULL || *g_strchomp(clean) == '\0')
        return;

    QbotBlock *block = g_new0(QbotBlock, 1);

    block->kind = kind;
    block->text = g_steal_pointer(&clean);
    g_ptr_array_add(section->blocks, block);
}

const char *
qbot_tone_name(QbotTone tone)
{
    return tone_names[tone];
}

const char *
qbot_message_heading(const QbotMessage *message, const QbotSection *section)
{
    gboolean is_first = section == g_ptr_array_index(message->sections, 0);

    if (section->title == NULL || (is_first && strstr(message->subject, section->title) != NULL))
        return NULL;
    return section->title;
}

QbotTone
qbot_message_subject_tone(const QbotMessage *message)
{
    return message->sections->len > 0 ? ((const QbotSection *)message->sections->pdata[0])->tone
                                      : QBOT_TONE_NEUTRAL;
}

static json_t *
section_to_json(const QbotSection *section)
{
    json_t *blocks = json_array();

    QBOT_EACH (const QbotBlock, block, section->blocks)
        json_array_append_new(blocks,
                              json_pack("{ss ss}", "kind", kind_names[block->kind], "text", block->text));
    return json_pack("{ss ss* ss* so}", "tone", tone_names[section->tone], "title", section->title, "if_cut",
                     section->if_cut, "blocks", blocks);
}

char *
qbot_message_serialize(const QbotMessage *message)
{
    json_t *sections = json_array();

    QBOT_EACH (const QbotSection, section, message->sections)
        json_array_append_new(sections, section_to_json(section));

    g_autoptr(json_t) stored = json_pack("{ss so ss*}", "subject", message->subject, "sections", sections,
                                         "footer", message->footer);

    return json_dumps(stored, JSON_COMPACT);
}

static const char *
string_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* A name that this release does not know is read as the first in the list, which is the plainest. */
static int
index_of(const char *name, const char *const *names, int count)
{
    for (int i = 0; i < count; i++)
        if (g_strcmp0(name, names[i]) == 0)
            return i;
    return 0;
}

static void
add_stored_section(QbotMessage *message, const json_t *stored)
{
    QbotTone tone = index_of(string_at(stored, "tone"), tone_names, G_N_ELEMENTS(tone_names));
    QbotSection *section =
        qbot_message_add_section(message, tone, string_at(stored, "title"), string_at(stored, "if_cut"));
    size_t i;
    json_t *block;

    json_array_foreach (json_object_get(stored, "blocks"), i, block)
        qbot_section_add(section, index_of(string_at(block, "kind"), kind_names, G_N_ELEMENTS(kind_names)),
                         string_at(block, "text"));
}

QbotMessage *
qbot_message_parse(const char *stored, GError **error)
{
    json_error_t fault;
    g_autoptr(json_t) root = json_loads(stored, 0, &fault);
    const char *subject;
    json_t *sections;

    if (root == NULL ||
        json_unpack_ex(root, &fault, 0, "{ss so}", "subject", &subject, "sections", &sections)) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_FAILED, "the stored message is damaged: %s", fault.text);
        return NULL;
    }

    QbotMessage *message = qbot_message_new(subject, string_at(root, "footer"));
    size_t i;
    json_t *section;

    json_array_foreach (sections, i, section)
        add_stored_section(message, section);
    return message;
}

static void
append_gap(GString *out)
{
    if (out->len > 0)
        g_string_append_c(out, '\n');
}

static void
append_prose(GString *out, const char *text, int width)
{
    g_autofree char *wrapped = width > 0 ? qbot_text_wrap(text, 0, width) : NULL;

    g_string_append(out, wrapped != NULL ? wrapped : text);
    g_string_append_c(out, '\n');
}

static void
append_heading(GString *out, const char *heading, int width)
{
    g_autofree char *rule =
        g_strnfill(MIN(g_utf8_strlen(heading, -1), width > 0 ? width : RULE_COLUMNS), '-');

    append_prose(out, heading, width);
    append_prose(out, rule, 0);
}

static void
append_commands(GString *out, const char *commands)
{
    for (const char *line = commands; *line != '\0'; line += *line == '\n') {
        gsize length = strcspn(line, "\n");

        g_string_append(out, COMMAND_INDENT);
        g_string_append_len(out, line, (gssize)length);
        g_string_append_c(out, '\n');
        line += length;
    }
}

static gboolean
is_commands(const GPtrArray *blocks, guint i)
{
    return i < blocks->len && ((const QbotBlock *)blocks->pdata[i])->kind == QBOT_BLOCK_COMMANDS;
}

static void
append_blocks(GString *out, const GPtrArray *blocks, int width)
{
    for (guint i = 0; i < blocks->len; i++) {
        const QbotBlock *block = blocks->pdata[i];

        if (block->kind == QBOT_BLOCK_COMMANDS) {
            append_commands(out, block->text);
            continue;
        }
        /* A run of fixes, each a sentence and its commands, reads as one paragraph. */
        if (i > 0 && !(is_commands(blocks, i - 1) && is_commands(blocks, i + 1)))
            append_gap(out);
        append_prose(out, block->text, width);
    }
}

char *
qbot_message_to_text(const QbotMessage *message, int width)
{
    GString *out = g_string_sized_new(4096);

    QBOT_EACH (const QbotSection, section, message->sections) {
        const char *heading = qbot_message_heading(message, section);

        if (heading != NULL || section->blocks->len > 0)
            append_gap(out);
        if (heading != NULL)
            append_heading(out, heading, width);
        append_blocks(out, section->blocks, width);
    }
    if (message->link != NULL) {
        append_gap(out);
        g_string_append_printf(out, "%s:\n%s\n", message->link_label, message->link);
    }
    if (message->footer != NULL) {
        append_gap(out);
        append_prose(out, message->footer, width);
    }
    return g_string_free(out, FALSE);
}
