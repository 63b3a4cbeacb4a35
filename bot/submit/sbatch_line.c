#include "bot/submit/sbatch_line.h"

#include <string.h>

/* Nobody would paste more. */
enum {
    LONGEST_COMMAND = 4000,
    LONGEST_PIPED_SCRIPT = 1200
};

static void
append_quoted(GString *command, const char *word)
{
    if (*word == '\0')
        g_string_append(command, "''");
    else
        qbot_append_quoted(command, word);
}

static void
append_printf(GString *command, const char *text)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    g_auto(GStrv) lines = g_strsplit(trimmed, "\n", -1);

    g_string_append(command, "printf '%s\\n'");
    for (char **line = lines; *line != NULL && command->len <= LONGEST_COMMAND; line++)
        append_quoted(g_string_append_c(command, ' '), *line);
}

/* A command stays on one line, whatever --wrap holds. */
static void
append_lines(GString *command, const char *text)
{
    append_printf(g_string_append(command, "\"$("), text);
    g_string_append(command, ")\"");
}

static void
append_word(GString *command, const char *word)
{
    const char *equals = g_str_has_prefix(word, "--") ? strchr(word, '=') : NULL;

    g_string_append(command, command->len > 0 ? " " : "");
    /* It reads better with only the value in quotes. */
    if (equals != NULL && word + strspn(word, G_CSET_a_2_z "-") == equals) {
        g_string_append_len(command, word, equals + 1 - word);
        word = equals + 1;
    }
    if (strchr(word, '\n') != NULL)
        append_lines(command, word);
    else
        append_quoted(command, word);
}

static void
append_sed_step(GString *command, guint number, char letter, const char *text)
{
    g_autoptr(GString) escaped = g_string_new(text);

    g_string_replace(escaped, "\\", "\\\\", 0);

    g_autofree char *step =
        g_strdup_printf("%u%c%s%s", number, letter, text != NULL ? " " : "", escaped->str);

    append_word(command, "-e");
    append_word(command, step);
}

static gboolean
line_differs(const char *typed, const char *edited, gboolean converted)
{
    gsize length = edited != NULL ? strlen(edited) : 0;

    return edited == NULL || strncmp(typed, edited, length) != 0 ||
           typed[length + (converted ? strspn(typed + length, "\r") : 0)] != '\0';
}

/* Returns: (transfer full) (nullable): the command that makes the edits, if there are any. */
static GString *
sed_command(const QbotSubmission *typed, const QbotSubmission *edited, guint *only_line)
{
    GString *command = g_string_new(typed->is_link ? "sed -i --follow-symlinks" : "sed -i");
    gsize bare = command->len;

    if (edited->converted)
        g_string_append(command, " -e 's/\\r*$//'");
    if (edited->added_line != NULL)
        append_sed_step(command, 1, 'i', edited->added_line);
    for (guint i = 0; i < typed->lines->len; i++) {
        const char *text = edited->lines->pdata[i];

        if (!line_differs(typed->lines->pdata[i], text, edited->converted))
            continue;
        *only_line = command->len == bare ? i + 1 : 0;
        append_sed_step(command, i + 1, text != NULL ? 'c' : 'd', text);
    }
    if (command->len == bare) {
        g_string_free(command, TRUE);
        return NULL;
    }
    if (typed->path[0] == '-')
        append_word(command, "--");
    append_word(command, typed->path);
    return command;
}

/* A script that came through a pipe is gone, so the command has to hold it. */
static gboolean
append_script(GString *command, const QbotSubmission *edited)
{
    append_printf(command, qbot_submission_text(edited));
    g_string_append(command, " |");
    return command->len <= LONGEST_PIPED_SCRIPT;
}

static void
append_options(GString *command, const QbotOptionLine *line)
{
    if (line->component > 0)
        append_word(command, ":");
    QBOT_EACH_OPTION (use, line) {
        for (guint i = 0; i < use.count && !qbot_option_is(&use, "test-only"); i++)
            append_word(command, line->words->pdata[use.first + i]);
    }
}

static void
append_sbatch(GString *command, const QbotSubmission *edited)
{
    gboolean piped = edited->source == QBOT_SCRIPT_PIPED;

    if (edited->unset->len > 0)
        append_word(command, "env");
    QBOT_EACH (const char, variable, edited->unset)
        g_string_append_printf(command, " -u %s", variable);
    append_word(command, "sbatch");
    QBOT_EACH (const QbotOptionLine, line, edited->command_line)
        append_options(command, line);
    for (guint i = 0; i < edited->script_words->len; i++) {
        const char *word = i == 0 && piped ? "/dev/stdin" : edited->script_words->pdata[i];

        if (i == 0 && word[0] == '-')
            append_word(command, "--");
        append_word(command, word);
    }
    if (edited->source == QBOT_SCRIPT_REDIRECTED)
        append_word(g_string_append(command, " <"), edited->path);
}

/* A terminal cannot show control characters, or bytes that are not UTF-8, so that they can be pasted. */
static gboolean
add_command(QbotArena *arena, GPtrArray *commands, const GString *command)
{
    gboolean fit = command->len <= LONGEST_COMMAND && g_utf8_validate(command->str, -1, NULL);

    for (const char *at = command->str; fit && *at != '\0'; at = g_utf8_next_char(at))
        fit = *at == '\t' || g_unichar_isprint(g_utf8_get_char(at));
    g_ptr_array_add(commands, qbot_arena_copy(arena, command->str, command->len + 1));
    return fit;
}

static gboolean
add_commands(QbotSbatchLine *line, const QbotSubmission *typed, const QbotSubmission *edited,
             const GPtrArray *folders)
{
    g_autoptr(GString) sed = typed->path != NULL ? sed_command(typed, edited, &line->edited_line) : NULL;
    g_autoptr(GString) mkdir = g_string_new("mkdir -p");
    g_autoptr(GString) sbatch = g_string_new(NULL);

    line->edits_file = sed != NULL;
    if (sed != NULL && !(typed->is_editable && add_command(typed->arena, line->commands, sed)))
        return FALSE;
    QBOT_EACH (const char, folder, folders)
        append_word(mkdir, folder);
    if (folders->len > 0 && !add_command(typed->arena, line->commands, mkdir))
        return FALSE;
    if (typed->source == QBOT_SCRIPT_PIPED && !append_script(sbatch, edited))
        return FALSE;
    append_sbatch(sbatch, edited);
    return add_command(typed->arena, line->commands, sbatch);
}

/* Whoever makes the edits by hand has the script as the first command left it. */
static void
renumber(const GPtrArray *edits, const QbotSubmission *edited)
{
    QBOT_EACH (QbotRemark, edit, edits) {
        guint above = edited->added_line != NULL;

        for (guint i = 0; i + 1 < edit->line; i++)
            above += edited->lines->pdata[i] != NULL;
        edit->line = edit->line > 0 ? above + 1 : 0;
    }
}

QbotSbatchLine
qbot_sbatch_line(const QbotAttempt *attempt, const GPtrArray *changes, const GPtrArray *folders)
{
    QbotSubmission *edited = qbot_submission_copy(attempt->tested);
    QbotSbatchLine line = {.commands = qbot_arena_list(edited->arena),
                           .edits = qbot_arena_list(edited->arena)};
    g_autoptr(GPtrArray) for_once = g_ptr_array_new();
    gboolean possible = TRUE;

    /* The copy needs directives of its own, since the edits change their words. */
    qbot_submission_index(edited);
    QBOT_EACH (QbotOptionChange, change, changes) {
        QbotChangeMade made = qbot_submission_change(edited, change);

        possible &= made != QBOT_NOT_MADE;
        if (made == QBOT_MADE_FOR_ONCE)
            g_ptr_array_add(for_once, change);
    }
    if (!possible || !add_commands(&line, attempt->typed, edited, folders)) {
        g_ptr_array_set_size(line.commands, 0);
        line.edits_file = FALSE;
    }
    /* An option that the fix has only just put on the command line is one to add to the script. */
    edited->command_line = attempt->tested->command_line;
    if (line.commands->len > 0)
        qbot_describe_edits(edited, for_once, line.edits);
    else
        qbot_describe_edits(attempt->tested, changes, line.edits);
    if (line.edits_file)
        renumber(line.edits, edited);
    return line;
}
