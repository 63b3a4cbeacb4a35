/* The strings in which Slurm describes a job. */
#include "bot/cluster/job.h"
#include "bot/cluster/tres.h"
#include "bot/message/quantity.h"
#include "tests/unit/expect.h"

static void
test_dependencies_are_rewritten_without_their_states(void)
{
    static const char *const rows[][2] = {
        {"afterok:12(unfulfilled),afterany:13_*(failed)", "afterok:12,afterany:13"},
        {"after:14+30(unfulfilled)?afternotok:15_3(unfulfilled)", "after:14+30?afternotok:15_3"},
        {"singleton(unfulfilled),aftercorr:7_*(unfulfilled)", "singleton,aftercorr:7"},
        {"afterfuture:9(unfulfilled),afterok:2(failed)", "afterok:2"},
        {",,afterok:(failed),", ""},
    };
    g_autoptr(QbotArena) arena = qbot_arena_create();

    for (guint i = 0; i < G_N_ELEMENTS(rows); i++) {
        QbotDependency dependency = qbot_dependency_parse(arena, rows[i][0]);

        assert_text(qbot_dependency_format(&dependency), rows[i][1]);
    }

    QbotDependency first = qbot_dependency_parse(arena, rows[0][0]);

    g_assert_false(first.any || first.terms[0].failed);
    g_assert_true(first.terms[1].failed && first.terms[1].task == QBOT_EVERY_TASK);
}

static void
test_features_are_read_from_left_to_right(void)
{
    static const struct {
        const char *asked, *offered;
        guint choice;
        gboolean admitted;
    } rows[] = {
        {"a", "b,a", 0, TRUE},       {"a", "ab", 0, FALSE},           {"a", NULL, 0, FALSE},
        {"a&b", "a", 0, FALSE},      {"a,b", "a,b", 0, TRUE},         {"a|b&c", "a", 0, FALSE},
        {"a&b|c", "c", 0, TRUE},     {"a&(b|c)", "c", 0, FALSE},      {"a&(b|c)", "a,c", 0, TRUE},
        {"[a|b]", "b", 0, FALSE},    {"[a|b]", "b", 1, TRUE},         {"x&[a|b]", "b", 1, FALSE},
        {"[a*1&b*2]", "z", 0, TRUE}, {"(a&b)|(c&d)", "c,d", 0, TRUE},
    };
    g_autoptr(QbotArena) arena = qbot_arena_create();

    for (guint i = 0; i < G_N_ELEMENTS(rows); i++) {
        const QbotFeatures *features = qbot_features_parse(arena, rows[i].asked);

        if (qbot_features_admit(features, rows[i].offered, rows[i].choice) != rows[i].admitted)
            g_error("%s on %s", rows[i].asked, rows[i].offered);
    }
    g_assert_cmpint(qbot_features_parse(arena, "[a*1&(b|c)*2]")->terms[1].nodes, ==, 2);
    g_assert_null(qbot_features_parse(arena, ""));
}

static void
test_resources_in_every_spelling(void)
{
    static const char *const rows[][2] = {
        {"gres:gpu:2", "gpu//2 "},
        {"gres/gpu:a100=2,gres/gpu", "gpu/a100/2 gpu//1 "},
        {"gres:gpu:1080ti", "gpu/1080ti/1 "},
        {"gpu:2080:4(S:0,1),scratch:no_consume:1K", "gpu/2080/4 scratch//1024 "},
        {"gpu:(null):3(IDX:0,2-3),mps:0", "gpu//3 mps//0 "},
        {"cpu=8,mem=1.5G,license/x=2", "cpu//8 mem//1536 x//2 "},
        {"matlab:2|ansys@db", "matlab//2 ansys@db//1 "},
    };

    for (guint i = 0; i < G_N_ELEMENTS(rows); i++) {
        GString *seen = g_string_new(NULL);
        QbotTresItem item;

        for (const char *list = rows[i][0]; qbot_tres_next(&list, &item);)
            g_string_append_printf(seen, "%s/%s/%" G_GINT64_FORMAT " ", item.name, item.model, item.count);
        assert_text(g_string_free(seen, FALSE), rows[i][1]);
    }
    g_assert_cmpint(qbot_tres_count("cpu=8,gres/gpu:a100=1,gres/gpu=3", "gres/gpu"), ==, 3);
    g_assert_cmpint(qbot_tres_count("cpu=8", "node"), ==, 0);
}

static void
test_job_ids(void)
{
    static const char *const bad[] = {"",       "0",  "x",      "47x",         "4701_",
                                      "4701_a", "-1", "4701\n", "99999999999", "1 2"};
    QbotJobId id;

    for (guint i = 0; i < G_N_ELEMENTS(bad); i++)
        g_assert_false(qbot_job_id_parse(bad[i], &id));
    g_assert_true(qbot_job_id_parse("4701_5", &id) && id.job == 4701 && id.task == 5);
    g_assert_true(qbot_job_id_parse("4701+0", &id) && id.task == 0);
    g_assert_true(qbot_job_id_parse("4701_[5-99%4]", &id) && id.task == QBOT_NO_TASK);
    g_assert_cmpuint(qbot_task_list_count("1-9:2,20,30-31"), ==, 8);
    g_assert_true(qbot_task_list_has("1-9:2,20", 7));
    g_assert_false(qbot_task_list_has("1-9:2,20", 8));
}

static void
test_amounts_in_words(void)
{
    assert_text(qbot_slurm_time(2 * QBOT_DAY + QBOT_MINUTE), "2-00:01:00");
    assert_text(qbot_say_time_limit(2 * QBOT_DAY + QBOT_MINUTE), "2 days 1 minute");
    assert_text(qbot_say_duration(QBOT_DAY + 2 * QBOT_HOUR + 61), "1 day 2 hours");
    assert_text(qbot_say_count(50000), "50,000");
    assert_text(qbot_say_amount(48000, "mem"), "48000 MB");
    assert_text(qbot_say_amount(49152, "mem"), "48 GB");
    assert_text(qbot_say_amount(1, "gres/gpu:a100"), "1 a100 GPU");
    assert_text(qbot_say_resource_minutes(600, "cpu"), "600 CPU-minutes");
    assert_text(qbot_say_resource_minutes(6000000, "gres/gpu"), "100,000 GPU-hours");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/slurm-text/dependencies", test_dependencies_are_rewritten_without_their_states);
    g_test_add_func("/slurm-text/features", test_features_are_read_from_left_to_right);
    g_test_add_func("/slurm-text/resources", test_resources_in_every_spelling);
    g_test_add_func("/slurm-text/job-ids", test_job_ids);
    g_test_add_func("/slurm-text/amounts", test_amounts_in_words);
    return g_test_run();
}
