/* What `sbatch -v --test-only` prints, and all that qbot makes of the options in it. */
#include "bot/cluster/finish.h"
#include "bot/sample/cluster.h"
#include "bot/submit/check.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *errors = fuzz_string(data, size);
    g_autoptr(QbotArena) arena = qbot_arena_create();
    const QbotSubmitter submitter = {.uid = QBOT_SAMPLE_UID, .gid = 1000, .name = "ana", .host = "login"};
    const QbotSubmission *submission =
        qbot_submission_new(arena, (const char *const[]){"--wrap", "true", NULL});
    const QbotAttempt attempt = {
        .typed = submission,
        .tested = submission,
        .test = qbot_test_only_parse(arena, errors, strstr(errors, " to start at ") != NULL),
        .mistakes = qbot_arena_list(arena)};

    if (attempt.test->passed && attempt.test->components->len == 0)
        return 0;

    QbotSample sample = qbot_sample_new(1800000000);

    sample.batch->is_default = sample.own->is_default = TRUE;
    sample.snapshot->settings.max_array_size = sample.snapshot->settings.max_array_tasks = 1001;
    qbot_snapshot_finish(sample.snapshot);

    g_autoptr(QbotCheck) check = qbot_check_new(&attempt, &submitter, sample.snapshot, NULL);

    g_assert_cmpuint(check->causes->len, >, 0);
    g_assert_true(!check->refused || check->verdict == QBOT_VERDICT_NEVER);
    return 0;
}
