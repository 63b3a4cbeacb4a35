#include "bot/message/message.h"
#include "notifiers/fit.h"
#include "tests/unit/expect.h"

#include <string.h>

static QbotMessage *
two_problems(void)
{
    QbotMessage *message = qbot_message_new("[lab] Job 1 is stuck", "Leave: qbot unsubscribe");
    QbotSection *first = qbot_message_add_section(message, QBOT_TONE_BAD, "Job 1 is stuck", NULL);
    QbotSection *second = qbot_message_add_section(message, QBOT_TONE_WARNING, "Job 2 waits", "And 1 more.");

    qbot_section_add(first, QBOT_BLOCK_TEXT, "It asks for more time than batch allows.");
    qbot_section_add(first, QBOT_BLOCK_TEXT, "Move it:");
    qbot_section_add(first, QBOT_BLOCK_COMMANDS,
                     "scontrol update JobId=1 Partition=long\nscontrol release 1\n");
    qbot_section_add(first, QBOT_BLOCK_TEXT, "Or cancel it:");
    qbot_section_add(first, QBOT_BLOCK_COMMANDS, "scancel 1");
    qbot_section_add(first, QBOT_BLOCK_TEXT, " \n");
    qbot_section_add(second, QBOT_BLOCK_NOTE, "Nodes are down.");
    return message;
}

static void
test_text_wraps_prose_but_not_commands(void)
{
    g_autoptr(QbotMessage) message = two_problems();

    assert_text(qbot_message_to_text(message, 30), "It asks for more time than\n"
                                                   "batch allows.\n"
                                                   "\n"
                                                   "Move it:\n"
                                                   "    scontrol update JobId=1 Partition=long\n"
                                                   "    scontrol release 1\n"
                                                   "Or cancel it:\n"
                                                   "    scancel 1\n"
                                                   "\n"
                                                   "Job 2 waits\n"
                                                   "-----------\n"
                                                   "Nodes are down.\n"
                                                   "\n"
                                                   "Leave: qbot unsubscribe\n");
}

static void
test_the_stored_form_is_stable(void)
{
    static const char stored[] =
        "{\"subject\":\"S\",\"sections\":[{\"tone\":\"good\",\"title\":\"T\",\"if_cut\":\"C\","
        "\"blocks\":[{\"kind\":\"commands\",\"text\":\"x\"}]}],\"footer\":\"F\"}";
    g_autoptr(QbotMessage) message = qbot_message_parse(stored, NULL);
    g_autoptr(GError) error = NULL;

    assert_text(qbot_message_serialize(message), stored);
    g_assert_null(qbot_message_parse("{\"subject\":7}", &error));
    assert_complaint(&error, QBOT_ERROR_FAILED, "the stored message is damaged: *");
}

static gboolean
fits_200_bytes(const QbotMessage *message)
{
    g_autofree char *text = qbot_message_to_text(message, 0);

    return strlen(text) <= 200;
}

static void
test_a_section_that_does_not_fit_is_counted(void)
{
    g_autoptr(QbotMessage) message = two_problems();
    g_autoptr(GPtrArray) pages = qbot_fit_to_pages(message, fits_200_bytes);
    g_autofree char *text = qbot_message_to_text(pages->pdata[0], 0);

    g_assert_cmpuint(pages->len, ==, 1);
    g_assert_true(g_str_has_suffix(text, "    scancel 1\n\nAnd 1 more.\n\nLeave: qbot unsubscribe\n"));
}

static void
test_a_command_longer_than_a_page_is_not_cut(void)
{
    g_autoptr(QbotMessage) message = two_problems();
    g_autofree char *command = g_strnfill(300, 'x');

    qbot_section_add(message->sections->pdata[0], QBOT_BLOCK_COMMANDS, command);
    g_assert_null(qbot_fit_to_pages(message, fits_200_bytes));
}

static void
test_text_splits_at_lines_then_words_then_characters(void)
{
    g_auto(GStrv) pieces = qbot_fit_split("aaaaa\nb cccc ééééééééé", 8);

    assert_text(g_strjoinv("|", pieces), "aaaaa\n|b cccc |éééééééé|é");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/message/text-wraps-prose-but-not-commands", test_text_wraps_prose_but_not_commands);
    g_test_add_func("/message/the-stored-form-is-stable", test_the_stored_form_is_stable);
    g_test_add_func("/message/a-section-that-does-not-fit-is-counted",
                    test_a_section_that_does_not_fit_is_counted);
    g_test_add_func("/message/a-long-command-is-not-cut", test_a_command_longer_than_a_page_is_not_cut);
    g_test_add_func("/message/text-splits", test_text_splits_at_lines_then_words_then_characters);
    return g_test_run();
}
