#include "bot/submit/submission.h"

#include <string.h>

static QbotOptionLine *
add_component(QbotSubmission *submission)
{
    QbotOptionLine *line = qbot_arena_new(submission->arena, QbotOptionLine, 1);

    *line = (QbotOptionLine){.component = submission->command_line->len,
                             .words = qbot_arena_list(submission->arena)};
    g_ptr_array_add(submission->command_line, line);
    return line;
}

/* sbatch would take such a word for the script's name, but whoever pasted it meant an option. */
static gboolean
starts_with_long_dash(const char *word)
{
    gunichar first = g_utf8_get_char_validated(word, -1);

    return g_unichar_validate(first) && first > 0x7f && g_unichar_type(first) == G_UNICODE_DASH_PUNCTUATION;
}

/* Whether the word after an option that qbot does not know is its value, and not the script. */
static gboolean
takes_next_word(const QbotOptionLine *all, const QbotOptionUse *use)
{
    const char *next = use->first + 1 < all->words->len ? all->words->pdata[use->first + 1] : NULL;

    return use->option == NULL && !g_str_equal(all->words->pdata[use->first], "--json") &&
           strchr(all->words->pdata[use->first], '=') == NULL && next != NULL && next[0] != '-' &&
           use->first + 2 < all->words->len && !g_file_test(next, G_FILE_TEST_IS_REGULAR);
}

/* Returns how many of the words are for sbatch itself. */
static guint
sort_options(QbotSubmission *submission, const QbotOptionLine *all)
{
    QbotOptionLine *line = add_component(submission);

    QBOT_EACH_OPTION (use, all) {
        const char *word = all->words->pdata[use.first];

        if (g_str_equal(word, "--"))
            return use.first + 1;
        if (g_str_equal(word, ":")) {
            line = add_component(submission);
            continue;
        }
        if (!use.is_option && !starts_with_long_dash(word))
            return use.first;
        /* In "--mem = 8G" the third word is no script either. */
        if (takes_next_word(all, &use) ||
            (use.count == 2 && g_str_equal(use.value, "=") && use.first + 2 < all->words->len))
            use.count++;
        for (guint i = 0; i < use.count; i++)
            g_ptr_array_add(line->words, all->words->pdata[use.first + i]);
    }
    return all->words->len;
}

QbotSubmission *
qbot_submission_new(QbotArena *arena, const char *const *arguments)
{
    QbotSubmission *submission = qbot_arena_new(arena, QbotSubmission, 1);
    QbotOptionLine all = {.words = qbot_arena_list(arena)};

    *submission = (QbotSubmission){.arena = arena,
                                   .command_line = qbot_arena_list(arena),
                                   .script_words = qbot_arena_list(arena),
                                   .unset = qbot_arena_list(arena),
                                   .lines = qbot_arena_list(arena),
                                   .bytes = ""};
    for (; *arguments != NULL; arguments++)
        g_ptr_array_add(all.words, qbot_arena_copy(arena, *arguments, strlen(*arguments) + 1));
    for (guint i = sort_options(submission, &all); i < all.words->len; i++)
        g_ptr_array_add(submission->script_words, all.words->pdata[i]);
    qbot_submission_index(submission);
    return submission;
}

void
qbot_submission_set_script(QbotSubmission *submission, const char *bytes, gsize length)
{
    char *whole = qbot_arena_alloc(submission->arena, length + 1);
    char *at = qbot_arena_alloc(submission->arena, length + 1);

    submission->bytes = memcpy(whole, bytes, length);
    submission->length = length;
    memcpy(at, bytes, length);
    for (const char *end = at + length; at < end;) {
        char *feed = memchr(at, '\n', (gsize)(end - at));

        g_ptr_array_add(submission->lines, at);
        if (feed == NULL)
            break;
        *feed = '\0';
        at = feed + 1;
    }
    qbot_submission_index(submission);
}

static GPtrArray *
copy_list(QbotArena *arena, GPtrArray *list)
{
    GPtrArray *copy = qbot_arena_list(arena);

    g_ptr_array_extend(copy, list, NULL, NULL);
    return copy;
}

QbotSubmission *
qbot_submission_copy(const QbotSubmission *submission)
{
    QbotArena *arena = submission->arena;
    QbotSubmission *copy = qbot_arena_copy(arena, submission, sizeof *submission);

    copy->lines = copy_list(arena, submission->lines);
    copy->unset = copy_list(arena, submission->unset);
    copy->command_line = qbot_arena_list(arena);
    QBOT_EACH (const QbotOptionLine, line, submission->command_line)
        g_ptr_array_add(copy->command_line, qbot_option_line_copy(arena, line));
    return copy;
}

static gboolean
starts_component(const QbotOptionLine *line)
{
    const char *word = line->words->len > 0 ? line->words->pdata[0] : "";

    return g_ascii_strcasecmp(word, "hetjob") == 0 || g_ascii_strcasecmp(word, "packjob") == 0;
}

void
qbot_submission_index(QbotSubmission *submission)
{
    guint component = 0;

    submission->directives = qbot_arena_list(submission->arena);
    submission->first_command = 0;
    for (guint i = 0; i < submission->lines->len && submission->first_command == 0; i++) {
        const char *text = submission->lines->pdata[i] != NULL ? submission->lines->pdata[i] : "";
        const char *start = text + strspn(text, " \t\r\v\f");

        if (g_str_has_prefix(text, "#SBATCH")) {
            QbotOptionLine *line = qbot_directive_split(submission->arena, text + strlen("#SBATCH"), i + 1);

            component += starts_component(line);
            line->component = component;
            g_ptr_array_add(submission->directives, line);
        } else if (*start != '\0' && *start != '#') {
            submission->first_command = i + 1;
        }
    }
    submission->components = MAX(component + 1, submission->command_line->len);
}

const char *
qbot_submission_text(const QbotSubmission *submission)
{
    GString *text = g_string_new(NULL);

    if (submission->added_line != NULL)
        g_string_append_printf(text, "%s\n", submission->added_line);
    for (guint i = 0; i < submission->lines->len; i++) {
        if (submission->lines->pdata[i] != NULL)
            g_string_append_c(g_string_append(text, submission->lines->pdata[i]), '\n');
    }
    return qbot_arena_take(submission->arena, g_string_free(text, FALSE));
}

static void
find_last(const QbotOptionLine *line, const char *name, QbotOptionUse *found)
{
    QBOT_EACH_OPTION (use, line) {
        if (qbot_option_is(&use, name))
            *found = use;
    }
}

QbotOptionUse
qbot_submission_in_script(const QbotSubmission *submission, guint component, const char *name)
{
    QbotOptionUse found = {0};

    QBOT_EACH (const QbotOptionLine, line, submission->directives) {
        if (line->component == component)
            find_last(line, name, &found);
    }
    return found;
}

QbotOptionUse
qbot_submission_on_command_line(const QbotSubmission *submission, guint component, const char *name)
{
    QbotOptionUse found = {0};

    /* The last run of options holds for all the components that only the script has. */
    find_last(submission->command_line->pdata[MIN(component, submission->command_line->len - 1)], name,
              &found);
    return found;
}

const char *
qbot_submission_in_environment(const QbotSubmission *submission, const char *name)
{
    const QbotOptionName *option = qbot_option_named(name);
    const char *variable = option != NULL ? option->variable : NULL;

    return variable != NULL && g_getenv(variable) != NULL &&
                   !g_ptr_array_find(submission->unset, variable, NULL)
               ? variable
               : NULL;
}

guint
qbot_submission_line_of(const QbotSubmission *submission, guint component, const char *name)
{
    QbotOptionUse use = qbot_submission_in_script(submission, component, name);

    return use.count > 0 && qbot_submission_on_command_line(submission, component, name).count == 0 &&
                   qbot_submission_in_environment(submission, name) == NULL
               ? use.line->number
               : 0;
}
