/* Mistakes in the script as a whole. Those within a line's words are in option_mistakes.c. */
#include "bot/submit/mistakes.h"

#include "bot/base/suggest.h"
#include "bot/base/text.h"
#include "bot/submit/pasted.h"

#include <string.h>

typedef struct {
    QbotSubmission *copy;
    QbotArena *arena;
    const char *complaint;
    GPtrArray *mistakes;
} Corrector;

static QbotRemark *
report(const Corrector *corrector, const char *name, guint line, gboolean fatal)
{
    QbotRemark *mistake = qbot_remark(corrector->arena, corrector->mistakes, name, line);

    mistake->fatal = fatal;
    return mistake;
}

static const char *
skip_blanks(const char *text)
{
    return text + strspn(text, " \t\r\v\f");
}

/* FALSE where there is no text to work on. */
static gboolean
check_bytes(const Corrector *corrector)
{
    const QbotSubmission *copy = corrector->copy;

    if (memchr(copy->bytes, '\0', copy->length) != NULL) {
        gboolean wide = copy->length > 4 &&
                        (memcmp(copy->bytes, "\xff\xfe", 2) == 0 || memcmp(copy->bytes, "\xfe\xff", 2) == 0 ||
                         memcmp(copy->bytes, "#\0!\0", 4) == 0);

        qbot_fact_flag(report(corrector, "not-text", 0, TRUE), "utf16", wide);
        return FALSE;
    }
    if (copy->bytes[strspn(copy->bytes, " \t\r\n\v\f")] != '\0')
        return TRUE;
    report(corrector, "empty-script", 0, TRUE);
    return FALSE;
}

static void
correct_line_ends(const Corrector *corrector)
{
    QbotSubmission *copy = corrector->copy;

    if (strstr(copy->bytes, "\r\n") == NULL) {
        if (strstr(copy->lines->pdata[0], "\r#") != NULL ||
            (copy->lines->len == 1 && strchr(copy->bytes, '\r')))
            report(corrector, "mac-line-ends", 1, FALSE);
        return;
    }
    for (guint i = 0; i < copy->lines->len; i++) {
        const char *text = copy->lines->pdata[i];
        gsize length = strlen(text);

        while (length > 0 && text[length - 1] == '\r')
            length--;
        if (text[length] == '\0')
            continue;
        if (!copy->converted)
            report(corrector, "windows-line-ends", i + 1, TRUE);
        copy->converted = TRUE;
        copy->lines->pdata[i] = (gpointer)qbot_arena_take(corrector->arena, g_strndup(text, length));
    }
}

/* Under the wrong interpreter the job would be accepted, and then fail as it starts. */
static const char *
usual_first_line(const char *path)
{
    static const char *const by_ending[][2] = {
        {".py", "#!/usr/bin/env python3"}, {".R", "#!/usr/bin/env Rscript"}, {".pl", "#!/usr/bin/env perl"},
        {".jl", "#!/usr/bin/env julia"},   {".csh", "#!/bin/csh"},           {".zsh", "#!/bin/zsh"},
    };

    for (gsize i = 0; path != NULL && i < G_N_ELEMENTS(by_ending); i++) {
        if (g_str_has_suffix(path, by_ending[i][0]))
            return by_ending[i][1];
    }
    return "#!/bin/bash";
}

static void
correct_first_line(const Corrector *corrector)
{
    QbotSubmission *copy = corrector->copy;
    const char *typed = copy->lines->pdata[0], *unmarked = qbot_text_skip_bom(typed);
    guint blank = 0;

    if (unmarked != typed)
        report(corrector, "byte-order-mark", 1, TRUE);
    copy->lines->pdata[0] = (gpointer)unmarked;
    if (g_str_has_prefix(unmarked, "#!"))
        return;
    while (blank + 1 < copy->lines->len && *skip_blanks(copy->lines->pdata[blank]) == '\0')
        blank++;

    const char *first = skip_blanks(copy->lines->pdata[blank]);
    gboolean late = g_str_has_prefix(first, "#!");

    qbot_fact_flag(report(corrector, "no-interpreter", 1, TRUE), "late", late);
    /* "!/bin/zsh", "#/bin/zsh" and "# !/bin/zsh" still say which program was meant. */
    if (!late && g_regex_match_simple("^(!#?/|# !/|#/(usr/)?bin/)", first, G_REGEX_RAW, 0)) {
        first = qbot_arena_take(corrector->arena, g_strconcat("#!", strchr(first, '/'), NULL));
    } else if (!late) {
        copy->added_line = usual_first_line(copy->path);
        return;
    }
    copy->lines->pdata[blank] = (gpointer)first;
    while (blank > 0)
        copy->lines->pdata[--blank] = NULL;
}

/* Returns: (nullable): what follows the marker, if the line is a directive or was meant as one. */
static const char *
find_options(const char *text, const char **mistake)
{
    const char *marker = skip_blanks(text), *name = marker + (*marker == '#');
    g_autofree char *word = g_strndup(name, strspn(name, G_CSET_A_2_Z G_CSET_a_2_z));
    const char *rest = name + strlen(word);

    if (g_str_has_prefix(text, "#SBATCH"))
        return text + strlen("#SBATCH");
    if (*skip_blanks(rest) != '-' || strlen(word) < strlen("BATCH"))
        return NULL;
    if (*marker != '#')
        *mistake = g_str_equal(word, "SBATCH") ? "misspelt-marker" : NULL;
    else if (g_str_equal(word, "SBATCH"))
        *mistake = "indented-directive";
    /* "#sbatch -p gpu job.sh" is a note of how to submit it. */
    else if (qbot_suggest(word, (const char *const[]){"sbatch", NULL}) != NULL && strlen(word) <= 6 &&
             strstr(rest, ".s") == NULL)
        *mistake = "misspelt-marker";
    return *mistake != NULL ? rest : NULL;
}

static void
report_pasted(const Corrector *corrector, QbotPasted pasted, guint line)
{
    if (pasted & QBOT_PASTED_DASH)
        report(corrector, "long-dash", line, TRUE);
    if (pasted & QBOT_PASTED_SPACE)
        report(corrector, "no-break-space", line, TRUE);
    if (pasted & QBOT_PASTED_QUOTES)
        report(corrector, "curly-quotes", line, TRUE);
}

static void
add_correction(const Corrector *corrector, guint first_mistake, const char *text)
{
    if (corrector->mistakes->len > first_mistake)
        qbot_fact_text((QbotRemark *)corrector->mistakes->pdata[corrector->mistakes->len - 1], "corrected",
                       text);
}

static void
correct_directive(const Corrector *corrector, guint index, const char *options, const char *marker_mistake)
{
    gpointer *slot = &corrector->copy->lines->pdata[index];
    guint first_mistake = corrector->mistakes->len;
    QbotPasted pasted = 0;
    const char *plain = qbot_arena_take(corrector->arena, qbot_unpaste(options, &pasted));
    QbotOptionLine *line = qbot_directive_split(corrector->arena, plain != NULL ? plain : "", index + 1);

    if (marker_mistake != NULL)
        report(corrector, marker_mistake, index + 1, FALSE);
    report_pasted(corrector, pasted, index + 1);
    if (line->open_quote) {
        report(corrector, "open-quote", index + 1, TRUE);
        return;
    }
    if (!qbot_correct_options(corrector->arena, line, corrector->complaint, corrector->mistakes) &&
        marker_mistake == NULL && pasted == 0)
        return;
    *slot = line->words->len > 0 ? (gpointer)qbot_directive_format(corrector->arena, line) : NULL;
    line->comment = NULL;
    if (*slot != NULL)
        add_correction(corrector, first_mistake, qbot_directive_format(corrector->arena, line));
}

/* A line of no-break spaces looks empty, but for sbatch it is the first command. */
static const char *
without_pasted_indent(const char *text)
{
    while (g_utf8_validate(text, -1, NULL) && *text != '\0' && g_unichar_isspace(g_utf8_get_char(text)))
        text = g_utf8_next_char(text);
    return text;
}

static void
correct_header(const Corrector *corrector)
{
    GPtrArray *lines = corrector->copy->lines;

    for (guint i = 0; i < lines->len; i++) {
        const char *text = lines->pdata[i] != NULL ? lines->pdata[i] : "", *mistake = NULL;
        const char *start = strlen(text) < 1000 ? without_pasted_indent(text) : skip_blanks(text);

        if (start != skip_blanks(text) && (*start == '\0' || *start == '#')) {
            report(corrector, "no-break-space", i + 1, FALSE);
            lines->pdata[i] = (gpointer)(text = start);
        }

        const char *options = find_options(text, &mistake);

        if (options != NULL)
            correct_directive(corrector, i, options, mistake);
        else if (*start != '\0' && *start != '#')
            break;
    }
}

static void
correct_command_line(const Corrector *corrector)
{
    QBOT_EACH (QbotOptionLine, line, corrector->copy->command_line) {
        QbotPasted pasted = 0;

        for (guint i = 0; i < line->words->len; i++) {
            const char *word = line->words->pdata[i];

            /* A word with spaces was put in quotes, as the command of --wrap is, and is meant as it stands.
             */
            if (corrector->complaint == NULL || strpbrk(word, " \n") != NULL)
                continue;

            g_autofree char *plain = g_strstrip(qbot_unpaste(word, &pasted));

            line->words->pdata[i] = qbot_arena_copy(corrector->arena, plain, strlen(plain) + 1);
        }
        report_pasted(corrector, pasted, 0);
        qbot_correct_options(corrector->arena, line, corrector->complaint, corrector->mistakes);
    }
}

static void
remove_option(const Corrector *corrector, const QbotOptionUse *use)
{
    guint number = use->line->number;
    QbotOptionLine *line = (QbotOptionLine *)use->line;

    qbot_option_line_replace(line, use->first, use->count, NULL);
    if (number > 0)
        corrector->copy->lines->pdata[number - 1] =
            line->words->len > 0 ? (gpointer)qbot_directive_format(corrector->arena, line) : NULL;
}

/* The command line is kept rather than the script, and --mem, which states the total, rather than the others.
 */
static void
correct_memory_options(const Corrector *corrector, guint component)
{
    static const char *const names[] = {"mem", "mem-per-cpu", "mem-per-gpu"};
    const char *kept = NULL;

    for (guint i = 0; i < 2 * G_N_ELEMENTS(names); i++) {
        const char *name = names[i % G_N_ELEMENTS(names)];
        QbotOptionUse use = i < G_N_ELEMENTS(names)
                                ? qbot_submission_on_command_line(corrector->copy, component, name)
                                : qbot_submission_in_script(corrector->copy, component, name);

        if (use.count == 0 || kept == name)
            continue;
        if (kept == NULL) {
            kept = name;
            continue;
        }

        QbotRemark *mistake = report(corrector, "two-memory-options", use.line->number, TRUE);

        qbot_fact_text(mistake, "option", name);
        qbot_fact_text(mistake, "other", kept);
        remove_option(corrector, &use);
    }
}

QbotSubmission *
qbot_correct_mistakes(const QbotSubmission *submission, const char *complaint, GPtrArray *mistakes)
{
    Corrector corrector = {.copy = qbot_submission_copy(submission),
                           .arena = submission->arena,
                           .complaint = complaint,
                           .mistakes = mistakes};

    if (submission->source != QBOT_SCRIPT_WRAPPED && check_bytes(&corrector)) {
        correct_line_ends(&corrector);
        correct_first_line(&corrector);
        correct_header(&corrector);
    }
    correct_command_line(&corrector);
    qbot_submission_index(corrector.copy);
    for (guint i = 0; complaint != NULL && i < MIN(corrector.copy->components, (guint)QBOT_REMARKS_MOST); i++)
        correct_memory_options(&corrector, i);
    return corrector.copy;
}
