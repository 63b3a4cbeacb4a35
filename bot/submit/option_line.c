#include "bot/submit/option_line.h"

#include <string.h>

static void
read_long(QbotOptionUse *use, const char *word)
{
    const char *equals = strchr(word, '=');
    g_autofree char *name = g_strndup(word, strcspn(word, "="));

    use->option = qbot_option_named(name);
    use->value = equals != NULL ? equals + 1 : NULL;
}

static void
read_letters(QbotOptionUse *use, const char *letters)
{
    do {
        use->option = qbot_option_lettered(*letters++);
    } while (use->option != NULL && use->option->value == QBOT_VALUE_NONE && *letters != '\0');
    use->value = use->option != NULL && *letters != '\0' ? letters : NULL;
}

QbotOptionUse
qbot_option_at(const QbotOptionLine *line, guint first)
{
    QbotOptionUse use = {.line = line, .first = first};

    if (first >= line->words->len)
        return use;

    const char *word = line->words->pdata[first];

    use.count = 1;
    use.is_option = word[0] == '-' && word[1] != '\0' && !g_str_equal(word, "--");
    if (use.is_option && word[1] == '-')
        read_long(&use, word + 2);
    else if (use.is_option)
        read_letters(&use, word + 1);
    if (use.option != NULL && use.option->value == QBOT_VALUE_REQUIRED && use.value == NULL &&
        first + 1 < line->words->len)
        use.value = line->words->pdata[first + use.count++];
    return use;
}

gboolean
qbot_option_is(const QbotOptionUse *use, const char *name)
{
    return use->option != NULL && g_str_equal(use->option->name, name);
}

/* Returns where the word ends. */
static const char *
read_word(const char *at, GString *word, gboolean *open_quote)
{
    char quote = '\0';

    for (; *at != '\0' && (quote != '\0' || (!g_ascii_isspace(*at) && *at != '#')); at++) {
        if (*at == '\\' && at[1] != '\0' && (quote != '\0' || !g_ascii_isspace(at[1])))
            g_string_append_c(word, *++at);
        else if (quote != '\0' ? *at == quote : *at == '"' || *at == '\'')
            quote = (char)(quote != '\0' ? '\0' : *at);
        else if (*at != '\\')
            g_string_append_c(word, *at);
    }
    *open_quote = quote != '\0';
    return at;
}

QbotOptionLine *
qbot_directive_split(QbotArena *arena, const char *text, guint number)
{
    QbotOptionLine *line = qbot_arena_new(arena, QbotOptionLine, 1);
    g_autoptr(GString) word = g_string_new(NULL);

    *line = (QbotOptionLine){.number = number, .words = qbot_arena_list(arena)};
    for (;;) {
        while (g_ascii_isspace(*text))
            text++;
        if (*text == '\0' || *text == '#')
            break;
        text = read_word(text, g_string_truncate(word, 0), &line->open_quote);
        /* sbatch reads no further than a word that is empty. */
        if (word->len == 0)
            return line;
        g_ptr_array_add(line->words, qbot_arena_copy(arena, word->str, word->len + 1));
    }
    line->comment = *text == '#' ? text : NULL;
    return line;
}

static void
append_word(GString *text, const char *word)
{
    const char *equals = g_str_has_prefix(word, "--") ? strchr(word, '=') : NULL;
    gsize plain = strcspn(word, " \t\r\v\f#\"'\\");

    if (word[plain] == '\0') {
        g_string_append(text, word);
        return;
    }

    const char *value = equals != NULL && equals < word + plain ? equals + 1 : word;

    g_string_append_c(g_string_append_len(text, word, value - word), '"');
    for (; *value != '\0'; value++) {
        if (*value == '"' || *value == '\\')
            g_string_append_c(text, '\\');
        g_string_append_c(text, *value);
    }
    g_string_append_c(text, '"');
}

const char *
qbot_directive_format(QbotArena *arena, const QbotOptionLine *line)
{
    GString *text = g_string_new("#SBATCH");

    QBOT_EACH (const char, word, line->words)
        append_word(g_string_append_c(text, ' '), word);
    if (line->comment != NULL)
        g_string_append_printf(text, "  %s", line->comment);
    return qbot_arena_take(arena, g_string_free(text, FALSE));
}

QbotOptionLine *
qbot_option_line_copy(QbotArena *arena, const QbotOptionLine *line)
{
    QbotOptionLine *copy = qbot_arena_copy(arena, line, sizeof *line);

    copy->words = qbot_arena_list(arena);
    g_ptr_array_extend(copy->words, line->words, NULL, NULL);
    return copy;
}

void
qbot_option_line_replace(QbotOptionLine *line, guint first, guint count, const char *word)
{
    g_ptr_array_remove_range(line->words, first, count);
    if (word != NULL)
        g_ptr_array_insert(line->words, (gint)first, (gpointer)word);
}
