/* The first line is the command line, split at spaces, and the rest is the script. */
#include "bot/submit/mistakes.h"
#include "bot/submit/sbatch_line.h"
#include "bot/submit/warnings.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

/* A directive that is written out again must be split into the same words. */
static void
check_round_trip(QbotArena *arena, const QbotOptionLine *line)
{
    const QbotOptionLine *again =
        qbot_directive_split(arena, qbot_directive_format(arena, line) + strlen("#SBATCH"), 1);

    g_assert_cmpuint(again->words->len, ==, line->words->len);
    for (guint i = 0; i < line->words->len; i++)
        g_assert_cmpstr(again->words->pdata[i], ==, line->words->pdata[i]);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *feed = memchr(data, '\n', size);
    gsize head = feed != NULL ? (gsize)(feed + 1 - data) : 0;
    g_autofree char *first = g_strchomp(fuzz_string(data, head));
    g_auto(GStrv) arguments = g_strsplit(first, " ", -1);
    g_autoptr(QbotArena) arena = qbot_arena_create();
    QbotSubmission *submission = qbot_submission_new(arena, (const char *const *)arguments);
    GPtrArray *remarks = qbot_arena_list(arena), *changes = qbot_arena_list(arena);

    submission->source = size % 2 ? QBOT_SCRIPT_NAMED : QBOT_SCRIPT_PIPED;
    submission->path = size % 2 ? "job.sh" : NULL;
    submission->is_editable = TRUE;
    qbot_submission_set_script(submission, (const char *)data + head, size - head);
    QBOT_EACH (const QbotOptionLine, line, submission->directives)
        check_round_trip(arena, line);
    qbot_correct_mistakes(submission, NULL, remarks);
    qbot_warn_of_lines(submission, remarks);

    QbotAttempt attempt = {
        .typed = submission,
        .tested = qbot_correct_mistakes(submission, "'--foo' --time --ntasks", qbot_arena_list(arena))};

    qbot_option_change(arena, changes, attempt.tested->components - 1, "partition", "long");
    qbot_option_change(arena, changes, 0, "exclusive", NULL);

    QbotSbatchLine line = qbot_sbatch_line(&attempt, changes, qbot_arena_list(arena));

    QBOT_EACH (const char, command, line.commands)
        g_assert_true(g_shell_parse_argv(command, NULL, NULL, NULL) && strchr(command, '\n') == NULL);
    return 0;
}
