#include "bot/submit/attempt.h"

#include "bot/submit/mistakes.h"

#include <string.h>

/* sbatch names only the first thing that it cannot read, and some corrections need it to have been named. */
enum {
    MOST_ROUNDS = 4
};

gboolean
qbot_attempt_has_options(const QbotAttempt *attempt)
{
    return attempt->test->components->len >=
           (attempt->test->asked_controller ? 1 : attempt->tested->components);
}

static gboolean
same_words(const GPtrArray *first, const GPtrArray *second)
{
    for (guint i = 0; i < first->len && first->len == second->len; i++) {
        if (g_strcmp0(first->pdata[i], second->pdata[i]) != 0)
            return FALSE;
    }
    return first->len == second->len;
}

static gboolean
differs(const QbotSubmission *first, const QbotSubmission *second)
{
    for (guint i = 0; i < first->command_line->len; i++) {
        if (!same_words(((const QbotOptionLine *)first->command_line->pdata[i])->words,
                        ((const QbotOptionLine *)second->command_line->pdata[i])->words))
            return TRUE;
    }
    return first->added_line != second->added_line || !same_words(first->lines, second->lines);
}

/* What could not be corrected is found again in each round. */
static void
add_new(GPtrArray *all, const GPtrArray *found)
{
    guint known = all->len;

    QBOT_EACH (QbotRemark, mistake, found) {
        gboolean is_new = all->len < QBOT_REMARKS_MOST;

        for (guint i = 0; i < known; i++) {
            const QbotRemark *old = all->pdata[i];

            is_new &= old->line != mistake->line || strcmp(old->name, mistake->name) != 0;
        }
        if (is_new)
            g_ptr_array_add(all, mistake);
    }
}

gboolean
qbot_attempt_run(QbotAttempt *attempt, const QbotSubmission *submission, GError **error)
{
    *attempt = (QbotAttempt){.typed = submission,
                             .tested = submission,
                             .test = qbot_test_only_run(submission, FALSE, error),
                             .mistakes = qbot_arena_list(submission->arena)};
    if (attempt->test == NULL)
        return FALSE;
    if (attempt->test->components->len > 0 && qbot_attempt_has_options(attempt)) {
        qbot_correct_mistakes(submission, NULL, attempt->mistakes);
        return TRUE;
    }
    attempt->complaint = attempt->test->error;
    for (int round = 0;
         round < MOST_ROUNDS && attempt->test->error != NULL && !qbot_attempt_has_options(attempt); round++) {
        GPtrArray *found = qbot_arena_list(submission->arena);
        const QbotSubmission *corrected = qbot_correct_mistakes(attempt->tested, attempt->test->error, found);

        add_new(attempt->mistakes, found);
        if (!differs(attempt->tested, corrected))
            break;
        attempt->tested = corrected;
        attempt->test = qbot_test_only_run(corrected, TRUE, error);
        if (attempt->test == NULL)
            return FALSE;
    }
    return TRUE;
}
