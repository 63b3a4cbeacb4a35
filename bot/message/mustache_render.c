#include "bot/message/mustache_nodes.h"

#include <string.h>

typedef struct Context {
    const json_t *value;
    const struct Context *outer;
} Context;

typedef struct Indent {
    const QbotNode *partial;
    const struct Indent *outer;
} Indent;

typedef struct {
    const QbotMustacheOptions *options;
    GString *out;
    guint steps;
    GError **error;
} Renderer;

/* Where the renderer is. Each section and partial works on a copy. */
typedef struct {
    const QbotMustache *template;
    const Context *context;
    const Indent *indent;
    guint depth;
} Scope;

static gboolean render_nodes(Renderer *renderer, const Scope *scope, guint from, guint to);

static const json_t *
look_up(const Context *context, char *const *path)
{
    const json_t *value = NULL;

    if (*path == NULL)
        return context->value;
    for (; context != NULL && value == NULL; context = context->outer)
        value = json_object_get(context->value, *path);
    while (*++path != NULL)
        value = json_object_get(value, *path);
    return value;
}

static gboolean
is_true(const json_t *value)
{
    return json_is_true(value) || json_is_object(value) || json_string_length(value) > 0 ||
           json_array_size(value) > 0 || json_number_value(value) != 0;
}

static void
append_escaped(GString *out, const char *text)
{
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};

    for (;;) {
        gsize plain = strcspn(text, special);

        g_string_append_len(out, text, (gssize)plain);
        text += plain;
        if (*text == '\0')
            return;
        g_string_append(out, entities[strchr(special, *text++) - special]);
    }
}

static void
append_value(GString *out, const json_t *value, gboolean escape)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];

    if (json_is_string(value) && escape) {
        append_escaped(out, json_string_value(value));
    } else if (json_is_string(value)) {
        g_string_append(out, json_string_value(value));
    } else if (json_is_integer(value)) {
        g_snprintf(number, sizeof number, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        g_string_append(out, number);
    } else if (json_is_real(value)) {
        g_string_append(out, g_ascii_formatd(number, sizeof number, "%.15g", json_real_value(value)));
    } else if (json_is_boolean(value)) {
        g_string_append(out, json_is_true(value) ? "true" : "false");
    }
}

static void
append_indent(GString *out, const Indent *indent)
{
    if (indent == NULL)
        return;
    append_indent(out, indent->outer);
    g_string_append_len(out, indent->partial->text, (gssize)indent->partial->length);
}

static void
append_text(GString *out, const QbotNode *node, const Indent *indent)
{
    const char *at = node->text;
    const char *last = at + node->length - (node->length > 0);

    if (indent != NULL) {
        const char *line_end = NULL;

        if (node->starts_line)
            append_indent(out, indent);
        while (out->len <= QBOT_MUSTACHE_MAX_OUTPUT && (line_end = memchr(at, '\n', last - at)) != NULL) {
            g_string_append_len(out, at, line_end + 1 - at);
            append_indent(out, indent);
            at = line_end + 1;
        }
    }
    g_string_append_len(out, at, node->text + node->length - at);
}

static gboolean
take_step(Renderer *renderer, const Scope *scope, const QbotNode *node)
{
    if (scope->depth > QBOT_MUSTACHE_MAX_DEPTH)
        return qbot_mustache_fail(
            scope->template, node->line, renderer->error,
            "partials and sections are nested more than %d deep; does one include itself?",
            QBOT_MUSTACHE_MAX_DEPTH);
    if (++renderer->steps > QBOT_MUSTACHE_MAX_STEPS)
        return qbot_mustache_fail(scope->template, node->line, renderer->error,
                                  "rendering takes more than %d steps", QBOT_MUSTACHE_MAX_STEPS);
    if (renderer->out->len > QBOT_MUSTACHE_MAX_OUTPUT)
        return qbot_mustache_fail(scope->template, node->line, renderer->error,
                                  "the text grows beyond %" G_GSIZE_FORMAT " MiB",
                                  QBOT_MUSTACHE_MAX_OUTPUT >> 20);
    return TRUE;
}

static gboolean
render_section(Renderer *renderer, Scope scope, const QbotNode *node, guint first)
{
    const json_t *value = look_up(scope.context, node->path);
    Context context = {.value = value, .outer = scope.context};

    scope.depth++;
    if (node->kind == QBOT_NODE_INVERTED)
        return is_true(value) || render_nodes(renderer, &scope, first, node->next);

    scope.context = &context;
    if (!json_is_array(value))
        return !is_true(value) || render_nodes(renderer, &scope, first, node->next);

    for (gsize i = 0; i < json_array_size(value); i++) {
        context.value = json_array_get(value, i);
        if (!take_step(renderer, &scope, node) || !render_nodes(renderer, &scope, first, node->next))
            return FALSE;
    }
    return TRUE;
}

static gboolean
render_partial(Renderer *renderer, Scope scope, const QbotNode *node)
{
    const QbotMustacheOptions *options = renderer->options;
    Indent indent = {.partial = node, .outer = scope.indent};
    GString *out = renderer->out;
    gsize before = out->len;

    scope.template = options->find_partial(node->name, options->data);
    if (scope.template == NULL)
        return TRUE;
    scope.depth++;
    if (!node->starts_line)
        scope.indent = NULL;
    else if (node->length > 0)
        scope.indent = &indent;

    if (!render_nodes(renderer, &scope, 0, scope.template->nodes->len))
        return FALSE;
    if (options->chomp_inline_partials && !node->starts_line && out->len > before &&
        out->str[out->len - 1] == '\n')
        g_string_truncate(out, out->len - 1);
    return TRUE;
}

static gboolean
render_nodes(Renderer *renderer, const Scope *scope, guint from, guint to)
{
    for (guint i = from; i < to;) {
        const QbotNode *node = &g_array_index(scope->template->nodes, QbotNode, i);
        gboolean done = TRUE;

        if (!take_step(renderer, scope, node))
            return FALSE;
        switch (node->kind) {
        case QBOT_NODE_TEXT:
            append_text(renderer->out, node, scope->indent);
            break;
        case QBOT_NODE_VALUE:
        case QBOT_NODE_RAW_VALUE:
            append_value(renderer->out, look_up(scope->context, node->path),
                         node->kind == QBOT_NODE_VALUE && renderer->options->escape_html);
            break;
        case QBOT_NODE_SECTION:
        case QBOT_NODE_INVERTED:
            done = render_section(renderer, *scope, node, i + 1);
            break;
        case QBOT_NODE_PARTIAL:
            done = render_partial(renderer, *scope, node);
            break;
        }
        if (!done)
            return FALSE;
        i = node->next;
    }
    return TRUE;
}

gboolean
qbot_mustache_render(const QbotMustache *template, const json_t *values, const QbotMustacheOptions *options,
                     GString *out, GError **error)
{
    Renderer renderer = {.options = options, .out = out, .error = error};
    Context context = {.value = values};
    Scope scope = {.template = template, .context = &context};

    return render_nodes(&renderer, &scope, 0, template->nodes->len);
}

gboolean
qbot_mustache_check_partials(const QbotMustache *template, const QbotMustacheOptions *options, GError **error)
{
    for (guint i = 0; i < template->nodes->len; i++) {
        const QbotNode *node = &g_array_index(template->nodes, QbotNode, i);

        if (node->kind == QBOT_NODE_PARTIAL && options->find_partial(node->name, options->data) == NULL)
            return qbot_mustache_fail(template, node->line, error, "there is no template \"%s\" to include",
                                      node->name);
    }
    return TRUE;
}
