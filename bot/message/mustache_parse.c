#include "bot/base/text.h"
#include "bot/message/mustache_nodes.h"

#include <string.h>

#define MAX_DELIMITER 8
#define BLANKS " \t\r\n"

typedef struct {
    QbotMustache *template;
    const char *at;
    int line; /* of at */
    char open[MAX_DELIMITER + 1], close[MAX_DELIMITER + 1];
    guint sections[QBOT_MUSTACHE_MAX_DEPTH]; /* the indexes of those still open */
    guint depth;
} Parser;

typedef struct {
    char sigil; /* 0 for a plain value */
    int line;
    const char *start, *end; /* with the delimiters */
    const char *content, *content_end;
} Tag;

gboolean
qbot_mustache_fail(const QbotMustache *template, int line, GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *complaint = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *shown = qbot_text_line(complaint, 200);
    return qbot_fail(error, QBOT_ERROR_CONFIG, "%s:%d: %s", template->file, line, shown);
}

static int
line_of(const Parser *parser, const char *place)
{
    int line = parser->line;

    for (const char *at = parser->at; at < place; at++)
        line += *at == '\n';
    return line;
}

static gboolean
starts_line(const Parser *parser, const char *place)
{
    return place == parser->template->source || place[-1] == '\n';
}

static void
add_node(Parser *parser, QbotNode node)
{
    node.next = parser->template->nodes->len + 1;
    g_array_append_val(parser->template->nodes, node);
}

static void
add_text(Parser *parser, const char *from, const char *to)
{
    add_node(parser, (QbotNode){.kind = QBOT_NODE_TEXT,
                                .line = parser->line,
                                .text = from,
                                .length = to - from,
                                .starts_line = starts_line(parser, from)});
}

static gboolean
scan_tag(const Parser *parser, const char *start, Tag *tag, GError **error)
{
    const char *content = start + strlen(parser->open);

    content += strspn(content, " \t");
    *tag = (Tag){.start = start, .end = start, .line = line_of(parser, start)};
    if (*content != '\0' && strchr("#^/>!=&{<$", *content) != NULL)
        tag->sigil = *content++;

    const char *twin = tag->sigil == '{' ? "}" : tag->sigil == '=' ? "=" : "";
    g_autofree char *close = g_strconcat(twin, parser->close, NULL);

    tag->content = content;
    tag->content_end = strstr(content, close);
    if (tag->content_end == NULL)
        return qbot_mustache_fail(parser->template, tag->line, error, "a tag is not closed by %s", close);
    tag->end = tag->content_end + strlen(close);
    return TRUE;
}

/* The Mustache specification removes the whole line of a tag that prints no value and stands alone on it. */
static gboolean
take_whole_line(const Parser *parser, Tag *tag)
{
    const char *start = tag->start;

    if (tag->sigil == 0 || tag->sigil == '&' || tag->sigil == '{')
        return FALSE;
    while (start > parser->at && (start[-1] == ' ' || start[-1] == '\t'))
        start--;

    const char *end = tag->end + strspn(tag->end, " \t\r");
    if (!starts_line(parser, start) || (*end != '\n' && *end != '\0'))
        return FALSE;
    tag->start = start;
    tag->end = end + (*end == '\n');
    return TRUE;
}

static gboolean
set_delimiters(Parser *parser, const Tag *tag, const char *pair, GError **error)
{
    gsize open_length = strcspn(pair, BLANKS);
    const char *close = pair + open_length + strspn(pair + open_length, BLANKS);

    if (*close == '\0' || strpbrk(close, BLANKS) != NULL || MAX(open_length, strlen(close)) > MAX_DELIMITER)
        return qbot_mustache_fail(parser->template, tag->line, error,
                                  "give two delimiters of at most %d bytes, as in {{=<%% %%>=}}",
                                  MAX_DELIMITER);
    g_strlcpy(parser->open, pair, open_length + 1);
    g_strlcpy(parser->close, close, sizeof parser->close);
    return TRUE;
}

static QbotNode *
open_section(const Parser *parser)
{
    return &g_array_index(parser->template->nodes, QbotNode, parser->sections[parser->depth - 1]);
}

static gboolean
close_section(Parser *parser, const Tag *tag, const char *name, GError **error)
{
    if (parser->depth == 0)
        return qbot_mustache_fail(parser->template, tag->line, error, "{{/%s}} closes no section", name);

    QbotNode *section = open_section(parser);
    if (strcmp(section->name, name) != 0)
        return qbot_mustache_fail(parser->template, tag->line, error,
                                  "{{/%s}} comes while section \"%s\" of line %d is still open", name,
                                  section->name, section->line);
    section->next = parser->template->nodes->len;
    parser->depth--;
    return TRUE;
}

static gboolean
add_tag(Parser *parser, const Tag *tag, const char *name, gboolean alone, GError **error)
{
    QbotNode node = {.kind = tag->sigil == 0 ? QBOT_NODE_VALUE : QBOT_NODE_RAW_VALUE, .line = tag->line};

    if (tag->sigil == '!')
        return TRUE;
    if (tag->sigil == '=')
        return set_delimiters(parser, tag, name, error);
    if (tag->sigil == '<' || tag->sigil == '$')
        return qbot_mustache_fail(parser->template, tag->line, error,
                                  "inheritance is not supported; use {{>name}}");
    if (*name == '\0' || strpbrk(name, BLANKS "{}") != NULL)
        return qbot_mustache_fail(parser->template, tag->line, error,
                                  "a tag must hold one name, and be closed by %s; this holds \"%s\"",
                                  parser->close, name);
    if (tag->sigil == '/')
        return close_section(parser, tag, name, error);

    if (tag->sigil == '>') {
        node.kind = QBOT_NODE_PARTIAL;
        node.starts_line = alone;
        node.text = tag->start;
        node.length = alone ? strspn(tag->start, " \t") : 0;
    } else if (tag->sigil == '#' || tag->sigil == '^') {
        if (parser->depth == QBOT_MUSTACHE_MAX_DEPTH)
            return qbot_mustache_fail(parser->template, tag->line, error,
                                      "sections are nested more than %d deep", QBOT_MUSTACHE_MAX_DEPTH);
        node.kind = tag->sigil == '#' ? QBOT_NODE_SECTION : QBOT_NODE_INVERTED;
        parser->sections[parser->depth++] = parser->template->nodes->len;
    }
    node.name = g_strdup(name);
    node.path = g_strsplit(strcmp(name, ".") == 0 ? "" : name, ".", -1);
    add_node(parser, node);
    return TRUE;
}

static gboolean
parse_through_tag(Parser *parser, const char *start, GError **error)
{
    Tag tag;

    if (!scan_tag(parser, start, &tag, error))
        return FALSE;

    gboolean alone = take_whole_line(parser, &tag);
    if (tag.start > parser->at)
        add_text(parser, parser->at, tag.start);
    /* This empty text marks where the indentation goes if the template is included as an indented partial. */
    if (!alone && starts_line(parser, tag.start))
        add_text(parser, tag.start, tag.start);

    g_autofree char *name = g_strstrip(g_strndup(tag.content, tag.content_end - tag.content));
    parser->line = line_of(parser, tag.end);
    parser->at = tag.end;
    return add_tag(parser, &tag, name, alone, error);
}

static gboolean
parse(QbotMustache *template, GError **error)
{
    Parser parser = {.template = template, .at = template->source, .line = 1, .open = "{{", .close = "}}"};
    const char *place = NULL;

    if (!g_utf8_validate(template->source, -1, &place))
        return qbot_mustache_fail(template, line_of(&parser, place), error,
                                  "this is not UTF-8; save it as UTF-8");
    while ((place = strstr(parser.at, parser.open)) != NULL) {
        if (!parse_through_tag(&parser, place, error))
            return FALSE;
    }
    if (*parser.at != '\0')
        add_text(&parser, parser.at, strchr(parser.at, '\0'));

    if (parser.depth == 0)
        return TRUE;
    const QbotNode *section = open_section(&parser);
    return qbot_mustache_fail(template, section->line, error, "section \"%s\" is not closed by {{/%s}}",
                              section->name, section->name);
}

static void
clear_node(gpointer data)
{
    QbotNode *node = data;

    g_free(node->name);
    g_strfreev(node->path);
}

QbotMustache *
qbot_mustache_parse(const char *source, const char *file, GError **error)
{
    g_autoptr(QbotMustache) template = g_new(QbotMustache, 1);

    template->source = g_strdup(source);
    template->file = g_strdup(file);
    template->nodes = g_array_new(FALSE, FALSE, sizeof(QbotNode));
    g_array_set_clear_func(template->nodes, clear_node);
    return parse(template, error) ? g_steal_pointer(&template) : NULL;
}

void
qbot_mustache_free(QbotMustache *template)
{
    if (template == NULL)
        return;
    g_array_unref(template->nodes);
    g_free(template->file);
    g_free(template->source);
    g_free(template);
}
