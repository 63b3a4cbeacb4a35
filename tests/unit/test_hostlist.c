#include "bot/base/hostlist.h"
#include "tests/unit/expect.h"

static char *
expand(const char *list, GError **error)
{
    g_autoptr(GPtrArray) names = qbot_hostlist_expand(list, error);

    if (names == NULL)
        return NULL;
    g_ptr_array_add(names, NULL);
    return g_strjoinv(" ", (GStrv)names->pdata);
}

static void
test_forms(void)
{
    assert_text(expand("c1", NULL), "c1");
    assert_text(expand("c[1-3,7],login", NULL), "c1 c2 c3 c7 login");
    assert_text(expand("c[08-10],d[9-10]", NULL), "c08 c09 c10 d9 d10");
    assert_text(expand("r[1-2]n[1,3]-ib", NULL), "r1n1-ib r1n3-ib r2n1-ib r2n3-ib");
    assert_text(expand(" a,,b c\r\nd,", NULL), "a b c d");
    assert_text(expand("", NULL), "");
}

static void
test_mistakes(void)
{
    static const char *const bad[] = {"c[",       "c[]",   "c[1",           "c1]",    "c[3-1]",
                                      "c[1-]",    "c[-1]", "c[a]",          "c[[1]]", "c[1,,2]",
                                      "c[1-2-3]", "c*",    "c[12345678901]"};
    g_autoptr(GError) error = NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_assert_null(expand(bad[i], &error));
        assert_complaint(&error, QBOT_ERROR_USAGE, "write the nodes as Slurm does*");
    }
    g_assert_null(expand("c[1-999999999]n[1-999999999]", &error));
    assert_complaint(&error, QBOT_ERROR_USAGE, "that names more than*");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/hostlist/forms", test_forms);
    g_test_add_func("/hostlist/mistakes", test_mistakes);
    return g_test_run();
}
