/* What `qbot check` makes of a script's text. tests/e2e/test_check.py has the real sbatch judge the rest. */
#include "bot/submit/mistakes.h"
#include "bot/submit/option_values.h"
#include "bot/submit/sbatch_line.h"
#include "bot/submit/warnings.h"
#include "tests/unit/expect.h"

#include <string.h>

static QbotSubmission *
submission_of(QbotArena *arena, const char *command_line, const char *lines)
{
    g_auto(GStrv) arguments = NULL;
    g_autofree char *text = g_strconcat("#!/bin/sh\n", lines, "\ntrue\n", NULL);

    g_assert_true(g_shell_parse_argv(command_line, NULL, &arguments, NULL));

    QbotSubmission *submission = qbot_submission_new(arena, (const char *const *)arguments);

    submission->source = QBOT_SCRIPT_NAMED;
    submission->path = "job.sh";
    submission->is_editable = TRUE;
    qbot_submission_set_script(submission, text, strlen(text));
    return submission;
}

/* Returns: (transfer full): as in "2:long-dash 3:late-directive". */
static char *
list_remarks(const GPtrArray *remarks)
{
    GString *text = g_string_new(NULL);

    QBOT_EACH (const QbotRemark, remark, remarks)
        g_string_append_printf(text, "%s%u:%s", text->len > 0 ? " " : "", remark->line, remark->name);
    return g_string_free(text, FALSE);
}

static void
test_a_mistake_is_named_and_corrected(void)
{
    static const char *const cases[][3] = {
        {"#SBATCH –time=1–00:00 # 1–2 days", "2:long-dash", "#SBATCH --time=1-00:00  # 1–2 days"},
        {"#SBATCH —N 2 –-mem=8G", "2:long-dash", "#SBATCH -N 2 --mem=8G"},
        {"#SBATCH -J “a – b”", "2:curly-quotes", "#SBATCH -J \"a – b\""},
        {"#SBATCH\u00a0-n\u00a02\u200b", "2:no-break-space", "#SBATCH -n 2"},
        {"\u00a0", "2:no-break-space", ""},
        {"#SBATCH --mem = 8G", "2:equals-sign", "#SBATCH --mem=8G"},
        {"#SBATCH --mem= 8G", "2:equals-sign", "#SBATCH --mem=8G"},
        {"#SBATCH -p=gpu", "2:equals-sign", "#SBATCH --partition=gpu"},
        {"#SBATCH -time=60", "2:wrong-dashes", "#SBATCH --time=60"},
        {"#SBATCH -- nodes=2", "2:wrong-dashes", "#SBATCH --nodes=2"},
        {"#SBATCH --cpus_per_task=2", "2:unknown-option", "#SBATCH --cpus-per-task=2"},
        {"#SBATCH --workdir /tmp", "2:unknown-option", "#SBATCH --chdir /tmp"},
        {"#SBATCH --partiton=gpu", "2:unknown-option", "#SBATCH --partition=gpu"},
        {"#SBATCH --time=1h30m", "2:time-format", "#SBATCH --time=1:30:00"},
        {"#SBATCH -t 2 days", "2:space-in-value 2:time-format", "#SBATCH --time=2-00:00:00"},
        {"#SBATCH --mem=1.5G", "2:memory-format", "#SBATCH --mem=1536M"},
        {"#SBATCH --mem=8GiB", "2:memory-format", "#SBATCH --mem=8G"},
        {"#SBATCH -J my job", "2:space-in-value", "#SBATCH --job-name=\"my job\""},
        {"#SBATCH --mail-type=BEGIN, END", "2:space-in-value", "#SBATCH --mail-type=BEGIN,END"},
        {"#SBATCH -a 1-9 %2", "2:space-in-value", "#SBATCH --array=1-9%2"},
        {"#SBATCH -n 2 --qos", "2:missing-value", "#SBATCH -n 2"},
        {"  #SBATCH -n 2", "2:indented-directive", "#SBATCH -n 2"},
        {"#SBTACH -n 2", "2:misspelt-marker", "#SBATCH -n 2"},
        {"#SBATCH -n 2\r", "2:windows-line-ends", "#SBATCH -n 2"},
        {"#SBATCH --mem-per-cpu=1G -n 2 --mem=8G", "2:two-memory-options", "#SBATCH -n 2 --mem=8G"},
        {"#SBATCH -J Bob's", "2:open-quote", "#SBATCH -J Bob's"},
        {"#SBATCH -n 2 tasks", "2:stray-word", "#SBATCH -n 2 tasks"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(QbotArena) arena = qbot_arena_create();
        GPtrArray *mistakes = qbot_arena_list(arena);
        const QbotSubmission *corrected =
            qbot_correct_mistakes(submission_of(arena, "job.sh", cases[i][0]), "no", mistakes);

        assert_text(list_remarks(mistakes), cases[i][1]);
        g_assert_cmpstr(corrected->lines->pdata[1], ==, cases[i][2]);
    }
}

static void
test_the_first_line_names_the_program_that_was_meant(void)
{
    static const char *const cases[][3] = {
        {"job.sh", "true\n", "#!/bin/bash\ntrue\n"},
        {"job.py", "import os\n", "#!/usr/bin/env python3\nimport os\n"},
        {"job", "!/bin/zsh -l\n", "#!/bin/zsh -l\n"},
        {"job", "\n# !/usr/bin/env Rscript\n", "#!/usr/bin/env Rscript\n"},
        {"job", "#/bin/tcsh\n", "#!/bin/tcsh\n"},
        {"job", "#/home/ana/job\n", "#!/bin/bash\n#/home/ana/job\n"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(QbotArena) arena = qbot_arena_create();
        QbotSubmission *submission = qbot_submission_new(arena, (const char *const[]){cases[i][0], NULL});

        submission->source = QBOT_SCRIPT_NAMED;
        submission->path = cases[i][0];
        qbot_submission_set_script(submission, cases[i][1], strlen(cases[i][1]));
        g_assert_cmpstr(qbot_submission_text(qbot_correct_mistakes(submission, "no", qbot_arena_list(arena))),
                        ==, cases[i][2]);
    }
}

static void
test_only_what_was_not_meant_gets_a_warning(void)
{
    static const char *const cases[][2] = {
        {"set -e\n#SBATCH -n 2\n#SBATCH -t 5", "3:late-directive"},
        {"# SBATCH -n 2", "2:commented-directive"},
        {"#SBATCH -o ~/out", "2:shell-variable"},
        {"#SBATCH -J ${NAME}", "2:shell-variable"},
        {"#SBATCH -t 5\n#SBATCH --time=6", "2:repeated-option"},
        {"#SBATCH --mem=16", "2:memory-unit"},
        {"#SBATCH -t 48:00", "2:time-unit"},
        {"#SBATCH --wckey=a", "2:environment-overrides"},
        {"#SBATCH --wckey=set", ""},
        {"#SBATCH -n 2\n# SBATCH -t 5\n##SBATCH -t 6\n#!SBATCH -t 7", ""},
        {"#SBATCH -n 2  # costs $5 – “cheap”\n#SBATCH --comment='$5 – cheap' -J Bob’s", ""},
        {"#SBATCH --mail-type=BEGIN\n#SBATCH --mail-type=END\n#SBATCH -n 2\n#SBATCH -n 2", ""},
        {"#SBATCH -t 5\n#SBATCH hetjob\n#SBATCH -t 6", ""},
        {"#SBATCH -t 10:00 --mem=500 -pgpu -N1 --mem-bind=local --site-option x", ""},
        {"#sbatch -p gpu job.sh\n# sbatch --array=1-5\n#SBATCH", ""},
        {"cat >inner.sh <<END\n#SBATCH -n 2\nEND", ""},
        {"echo '#!/bin/sh\n#SBATCH -n 2' | sbatch", ""},
    };

    g_setenv("SBATCH_WCKEY", "set", TRUE);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(QbotArena) arena = qbot_arena_create();
        GPtrArray *warnings = qbot_arena_list(arena);
        const QbotSubmission *submission = submission_of(arena, "job.sh", cases[i][0]);

        qbot_correct_mistakes(submission, NULL, warnings);
        qbot_warn_of_lines(submission, warnings);
        assert_text(list_remarks(warnings), cases[i][1]);
    }
}

static void
test_a_change_is_made_where_it_takes_effect(void)
{
    static const struct {
        const char *command_line, *lines, *name, *value, *commands;
    } cases[] = {
        {"-t 5 -Hp a job.sh -t 'x y'", "", "time", "6", "sbatch -Hp a --time=6 job.sh -t 'x y'"},
        {"-Hp a job.sh", "", "partition", "b", "sbatch -Hp a --partition=b job.sh"},
        {"--test-only --par a -- -job", "", "partition", "b", "sbatch --par a --partition=b -- -job"},
        {"-w c1 job.sh", "", "nodelist", NULL, "sbatch job.sh"},
        {"job.sh", "#SBATCH -C a", "constraint", NULL, "sbatch --constraint='' job.sh"},
        {"job.sh", "#SBATCH -n 2 -w c1", "nodelist", NULL,
         "sed -i -e '2c #SBATCH -n 2' job.sh; sbatch job.sh"},
        {"job.sh", "", "exclusive", NULL, "env -u SBATCH_EXCLUSIVE sbatch job.sh"},
        {"job.sh", "#SBATCH -n 1\n#SBATCH hetjob", "time", "6",
         "sed -i -e '2c #SBATCH -n 1 --time=6' job.sh; sbatch job.sh"},
        {"-t 5 job.sh", "#SBATCH -n 1\n#SBATCH hetjob", "time", "6", ""},
        {"-J '$(a)\nb' job.sh", "", "time", "6", "sbatch -J \"$(printf '%s\\n' '$(a)' b)\" --time=6 job.sh"},
        {"-J '\033[2J' job.sh", "", "time", "6", ""},
    };

    g_setenv("SBATCH_EXCLUSIVE", "", TRUE);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(QbotArena) arena = qbot_arena_create();
        const QbotSubmission *submission = submission_of(arena, cases[i].command_line, cases[i].lines);
        GPtrArray *changes = qbot_arena_list(arena);

        qbot_option_change(arena, changes, 0, cases[i].name, cases[i].value);

        QbotSbatchLine line = qbot_sbatch_line(&(QbotAttempt){.typed = submission, .tested = submission},
                                               changes, qbot_arena_list(arena));

        g_ptr_array_add(line.commands, NULL);
        assert_text(g_strjoinv("; ", (char **)line.commands->pdata), cases[i].commands);
    }
}

static void
test_sbatchs_words_are_told_from_the_sites(void)
{
    g_autoptr(QbotArena) arena = qbot_arena_create();
    const QbotTestOnly *test = qbot_test_only_parse(arena,
                                                    "sbatch: defined options\n"
                                                    "sbatch: -------------------- --------------------\n"
                                                    "sbatch: comment             : a: b\n"
                                                    "time                : 5\n"
                                                    "sbatch: end of defined options\n"
                                                    "sbatch: select/linear: init: Linear plugin loaded\n"
                                                    "sbatch: error: See the wiki.\n"
                                                    "sbatch: error: QOSMaxCpuPerJobLimit\n"
                                                    "allocation failure: Job violates policy\n",
                                                    FALSE);

    g_assert_cmpuint(g_hash_table_size(test->components->pdata[0]), ==, 1);
    g_assert_cmpstr(qbot_option(test->components->pdata[0], "comment"), ==, "a: b");
    g_assert_cmpstr(test->site_message, ==, "See the wiki.");
    g_assert_cmpstr(test->detail, ==, "QOSMaxCpuPerJobLimit");
    g_assert_cmpstr(test->error, ==, "Job violates policy");
}

static void
test_an_array_is_split_without_losing_a_task(void)
{
    g_autofree char *rest = NULL, *high = NULL;

    assert_text(qbot_array_split("1,5-15:5,20-30%2", 3, 1000, &rest), "1,5-10:5%2");
    g_assert_cmpstr(rest, ==, "15,20-30");
    assert_text(qbot_array_split("0-2000", 5000, 1001, &high), "0-1000");
    g_assert_cmpstr(high, ==, "1001-2000");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/submit/mistakes", test_a_mistake_is_named_and_corrected);
    g_test_add_func("/submit/first-line", test_the_first_line_names_the_program_that_was_meant);
    g_test_add_func("/submit/warnings", test_only_what_was_not_meant_gets_a_warning);
    g_test_add_func("/submit/changes", test_a_change_is_made_where_it_takes_effect);
    g_test_add_func("/submit/test-only", test_sbatchs_words_are_told_from_the_sites);
    g_test_add_func("/submit/arrays", test_an_array_is_split_without_losing_a_task);
    return g_test_run();
}
