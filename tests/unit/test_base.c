#include "bot/base/command.h"
#include "bot/base/duration.h"
#include "bot/base/log.h"
#include "bot/base/secret.h"
#include "bot/base/text.h"
#include "tests/unit/expect.h"
#include "tests/unit/scratch.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <string.h>

static void
test_any_bytes_become_one_safe_line(void)
{
    assert_text(qbot_text_line(NULL, 10), "");
    assert_text(qbot_text_line("train", 5), "train");
    assert_text(qbot_text_line("train2", 5), "trai…");
    assert_text(qbot_text_line("größe", 5), "größe");
    assert_text(qbot_text_line("größer", 5), "größ…");
    assert_text(qbot_text_line("a\r\nb\tc\u2028d", 20), "a b c d");
    assert_text(qbot_text_line("\033[2J\x7f\xc2\x9b", 20), "\uFFFD[2J\uFFFD\uFFFD");
    assert_text(qbot_text_line("caf\xe9 \xed\xa0\x80 \xe2\x82", 20),
                "caf\uFFFD \uFFFD\uFFFD\uFFFD \uFFFD\uFFFD");
    assert_text(qbot_text_line("a\u202Eb\u202C", 20), "a\uFFFDb\uFFFD");
    assert_text(qbot_text_paragraphs("a\r\n\r\nb\rc\n", G_MAXSIZE), "a\n\nb\nc\n");
}

static void
test_wrapping_counts_columns_and_keeps_words_whole(void)
{
    assert_text(qbot_text_wrap("one two three four", 2, 9), "  one two\n  three\n  four");
    assert_text(qbot_text_wrap("one  two\n\n  three four\n", 1, 0), " one  two\n\n   three four");
    assert_text(qbot_text_wrap("a unbreakable b", 0, 5), "a\nunbreakable\nb");
    assert_text(qbot_text_wrap("日本 語 ééé é", 0, 6), "日本\n語 ééé\né");
}

static void
test_durations_are_read_as_people_type_them(void)
{
    static const struct {
        const char *typed;
        gint64 seconds;
        const char *written;
    } cases[] = {
        {"0", 0, "0s"},          {"90s", 90, "1m30s"},          {" 2 Hours\r\n", 7200, "2h"},
        {"1.5h", 5400, "1h30m"}, {"1h 30 mins", 5400, "1h30m"}, {"1 day, 2 hrs and 1s", 93601, "1d2h1s"},
        {"2w", 1209600, "14d"},  {".5d", 43200, "12h"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        gint64 seconds = -1;

        g_assert_true(qbot_duration_parse(cases[i].typed, &seconds, NULL));
        g_assert_cmpint(seconds, ==, cases[i].seconds);
        assert_text(qbot_duration_format(seconds), cases[i].written);
    }
}

static void
test_a_doubtful_duration_is_refused_with_an_example(void)
{
    const char *const bad[] = {"",     "soon", "30",    "-1h",     "1h30",     "1,5h",
                               "1:30", "1e3s", "1h 1h", "1 month", "9999999d", "\xff"};
    g_autoptr(GError) error = NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(bad); i++) {
        gint64 seconds = -1;

        g_assert_false(qbot_duration_parse(bad[i], &seconds, &error));
        g_assert_cmpint(seconds, ==, -1);
        assert_complaint(&error, QBOT_ERROR_USAGE, "*write it like*4h*");
    }
}

static char *
write_secret(const char *contents, gssize length, int mode)
{
    char *path = g_build_filename(scratch_folder(), "token", NULL);

    g_assert_true(g_file_set_contents(path, contents, length, NULL));
    g_assert_cmpint(g_chmod(path, mode), ==, 0);
    return path;
}

static void
test_a_secret_is_one_value_and_is_never_quoted(void)
{
    g_autofree char *path = write_secret("\xEF\xBB\xBF xoxb 1\r\n\r\n", -1, 0600);
    g_autoptr(GError) error = NULL;

    assert_text(qbot_secret_read(path, NULL), "xoxb 1");

    g_free(write_secret("xoxb\nmore", -1, 0600));
    assert_text(qbot_secret_read(path, &error), NULL);
    g_assert_null(strstr(error->message, "xoxb"));
    assert_complaint(&error, QBOT_ERROR_CONFIG, "*/token has several lines*");

    g_free(write_secret("\n", -1, 0600));
    assert_text(qbot_secret_read(path, &error), NULL);
    assert_complaint(&error, QBOT_ERROR_CONFIG, "*/token is empty");

    g_free(write_secret("\xFF\xFEx\0o\0", 6, 0600));
    assert_text(qbot_secret_read(path, &error), NULL);
    assert_complaint(&error, QBOT_ERROR_CONFIG, "*UTF-16*");

    g_autofree char *huge = g_strnfill(100000, 'x');
    g_free(write_secret(huge, -1, 0600));
    assert_text(qbot_secret_read(path, &error), NULL);
    assert_complaint(&error, QBOT_ERROR_CONFIG, "*larger than the 16 KiB*");

    g_assert_cmpint(g_unlink(path), ==, 0);
    assert_text(qbot_secret_read(path, &error), NULL);
    assert_complaint(&error, QBOT_ERROR_CONFIG, "cannot read */token: No such file*");
}

static void
test_an_exposed_secret_is_told_its_cure(void)
{
    g_autofree char *path = write_secret("xoxb", -1, 0640);
    g_autoptr(GError) error = NULL;

    g_assert_true(qbot_secret_check_mode(path, NULL));

    g_assert_cmpint(g_chmod(scratch_folder(), 0777), ==, 0);
    g_assert_false(qbot_secret_check_mode(path, &error));
    assert_complaint(&error, QBOT_ERROR_CONFIG, "other users can replace *chmod o-w *");

    g_assert_cmpint(g_chmod(path, 0644), ==, 0);
    g_assert_false(qbot_secret_check_mode(path, &error));
    assert_complaint(&error, QBOT_ERROR_CONFIG, "other users can read *(mode 644); run: chmod 600 *");

    g_assert_cmpint(g_chmod(path, 0660), ==, 0);
    g_assert_false(qbot_secret_check_mode(path, &error));
    assert_complaint(&error, QBOT_ERROR_CONFIG, "other users can change *");
}

static void
test_a_command_gets_its_argument_as_text(void)
{
    assert_text(qbot_command_output("printf ' %s|%s\\n' 'a b'", "$(id); x", 60, NULL), "a b|$(id); x");
    assert_text(qbot_command_output("cat", NULL, 60, NULL), "");
}

static void
test_a_failing_command_is_named_without_its_arguments(void)
{
    static const struct {
        const char *command;
        gint64 seconds;
        int code;
        const char *complaint;
    } cases[] = {
        {"sh -c 'exit 3'", 60, QBOT_ERROR_FAILED, "sh exited with status 3"},
        {"sh -c 'kill -PIPE $$'", 60, QBOT_ERROR_FAILED, "sh was ended by signal 13"},
        {"/nonexistent/lookup", 60, QBOT_ERROR_FAILED, "cannot run /nonexistent/lookup: No such*"},
        {"lookup 'secret", 60, QBOT_ERROR_CONFIG, "the command is empty, or a quote in it is not closed"},
        {"yes", 60, QBOT_ERROR_FAILED, "yes printed more than 64 KiB"},
        {"sh -c 'sleep 600; :'", 1, QBOT_ERROR_UNAVAILABLE, "sh did not finish in 1 s*"},
        {"sh -c 'exec sleep 600 >&-'", 1, QBOT_ERROR_UNAVAILABLE, "sh did not finish in 1 s*"},
    };
    g_autoptr(GError) error = NULL;

    signal(SIGPIPE, SIG_IGN); /* as the daemon does; its children must not inherit that */
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_text(qbot_command_output(cases[i].command, NULL, cases[i].seconds, &error), NULL);
        assert_complaint(&error, cases[i].code, cases[i].complaint);
    }
}

static void
test_an_event_is_one_line(void)
{
    if (g_test_subprocess()) {
        g_log_set_always_fatal(G_LOG_LEVEL_ERROR);
        qbot_log_start();
        g_info("polled");
        g_warning("job \"a\nb\033\" is stuck");
        return;
    }
    g_test_trap_subprocess(NULL, 0, 0);
    g_test_trap_assert_passed();
    g_test_trap_assert_stderr("2*:* polled\n* warning: job \"a b\uFFFD\" is stuck\n");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/text/line", test_any_bytes_become_one_safe_line);
    g_test_add_func("/text/wrap", test_wrapping_counts_columns_and_keeps_words_whole);
    g_test_add_func("/duration/good", test_durations_are_read_as_people_type_them);
    g_test_add_func("/duration/bad", test_a_doubtful_duration_is_refused_with_an_example);
    g_test_add_func("/secret/read", test_a_secret_is_one_value_and_is_never_quoted);
    g_test_add_func("/secret/mode", test_an_exposed_secret_is_told_its_cure);
    g_test_add_func("/command/argument", test_a_command_gets_its_argument_as_text);
    g_test_add_func("/command/failure", test_a_failing_command_is_named_without_its_arguments);
    g_test_add_func("/log/line", test_an_event_is_one_line);
    return g_test_run();
}
