#include "bot/message/reasons.h"

#include <slurm/slurm.h>
#include <string.h>

/* libslurm exports these, but no public header declares them. */
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 5, 0)
const char *slurm_job_state_reason_string(enum job_state_reason code);
#define reason_string slurm_job_state_reason_string
#else
char *slurm_job_reason_string(enum job_state_reason code);
#define reason_string slurm_job_reason_string
#endif

static QbotTemplates *templates;

static const char *
field(const json_t *answer, const char *key)
{
    return json_string_value(json_object_get(answer, key));
}

static void
assert_sentences(const char *text)
{
    g_assert_true(g_str_has_suffix(text, "."));
    g_assert_false(g_ascii_islower(text[0]));
    g_assert_null(strpbrk(text, "{}\n"));
    g_assert_null(strstr(text, "  ")); /* where a part of a composed sentence came out empty */
    g_assert_null(strstr(text, " ."));
}

static void
test_each_has_words_of_its_own(void)
{
    g_auto(GStrv) reasons = qbot_reason_list();
    g_autoptr(GHashTable) texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    g_assert_cmpuint(g_strv_length(reasons), ==, 221);
    for (char **reason = reasons; *reason != NULL; reason++) {
        g_autoptr(json_t) answer = qbot_reason_explain(templates, *reason);

        g_assert_cmpstr(field(answer, "reason"), ==, *reason);
        g_test_message("%s: %s | %s", *reason, field(answer, "text"), field(answer, "advice"));
        assert_sentences(field(answer, "text"));
        assert_sentences(field(answer, "advice"));
        g_assert_true(g_hash_table_add(texts, g_strdup(field(answer, "text"))));
    }
}

static void
test_installed_slurm_has_no_other(void)
{
    g_auto(GStrv) reasons = qbot_reason_list();
    guint known = 0;

    for (int code = 0; code < 1000; code++) {
        const char *reason = reason_string((enum job_state_reason)code);

        /* What Slurm says of a code that it does not use; 24.11 misspells it. */
        if (reason == NULL || g_ascii_isdigit(reason[0]) || g_str_equal(reason, "InvalidReason") ||
            g_str_equal(reason, "InvaildReason"))
            continue;
        if (!g_strv_contains((const char *const *)reasons, reason))
            g_error("Slurm has the reason %s (code %d), which bot/message/reasons.c lacks", reason, code);
        known++;
    }
    g_assert_cmpuint(known, >, 190);
}

static void
test_as_people_paste_them(void)
{
    static const struct {
        const char *typed, *reason, *says;
    } CASES[] = {
        {"priority", "Priority", "ahead"},
        {" (QOSMAXGRESPERUSER)\r\n", "QOSMaxGRESPerUser", "your running jobs would use more GPUs"},
        {"AssocGrpCPUMinutesLimit", "AssocGrpCPUMinutesLimit",
         "CPUs multiplied by time (Slurm: GrpTRESMins)"},
        {"QOSMinMemory", "QOSMinMemory", "less memory"},
        {"QOSMinNode", "QOSMinNode", "fewer nodes"},
        {"MaxLicensePerAccount", "MaxLicensePerAccount",
         "your account's running jobs would use more licences"},
        {"(ReqNodeNotAvail, Reserved for maintenance)", "ReqNodeNotAvail", "maintenance"},
        {"ReqNodeNotAvail,_Reserved_for_maintenance", "ReqNodeNotAvail", "maintenance"},
        {"ReqNodeNotAvail, UnavailableNodes:c[1-2]", "ReqNodeNotAvail", "drained"},
        {"Job's QOS not permitted to use this partition (gpu allows high not normal)", "QOSNotAllowed",
         "QOS"},
        {"(launch failed requeued held)", "JobHeldUser", "could not"},
        {"Nodes required for job are DOWN, DRAINED or reserved for jobs in higher priority partitions",
         "Resources", "healthy"},
        {"BurstBufferOperation: burst_buffer/lua: no such pool", "BurstBufferOperation", "failed"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(json_t) answer = qbot_reason_explain(templates, CASES[i].typed);

        g_assert_cmpstr(field(answer, "reason"), ==, CASES[i].reason);
        g_assert_nonnull(strstr(field(answer, "text"), CASES[i].says));
    }
}

static void
test_unknown(void)
{
    static const char *const WORDS[] = {"",       "()",   "-",         ",",           "4701",
                                        "4701_3", "Prio", "PriorityX", "limits/jobs", "\xff"};

    for (gsize i = 0; i < G_N_ELEMENTS(WORDS); i++)
        g_assert_null(qbot_reason_explain(templates, WORDS[i]));
}

static void
test_why_does_not_send_its_reader_to_why(void)
{
    g_auto(GStrv) reasons = qbot_reason_list();
    g_autofree char *kept = qbot_reason_advice_within_why("Wait. Or `qbot why JOB` says more. Or ask.");

    g_assert_cmpstr(kept, ==, "Wait. Or ask.");
    for (char **reason = reasons; *reason != NULL; reason++) {
        g_autoptr(json_t) answer = qbot_reason_explain(templates, *reason);
        g_autofree char *advice = qbot_reason_advice_within_why(field(answer, "advice"));

        g_assert_null(strstr(advice, "qbot why"));
        if (*advice != '\0')
            assert_sentences(advice);
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autoptr(QbotTemplates) built_in = qbot_templates_load(NULL, NULL);

    templates = built_in;
    g_test_add_func("/reasons/each-has-words-of-its-own", test_each_has_words_of_its_own);
    g_test_add_func("/reasons/installed-slurm-has-no-other", test_installed_slurm_has_no_other);
    g_test_add_func("/reasons/as-people-paste-them", test_as_people_paste_them);
    g_test_add_func("/reasons/why-does-not-send-its-reader-to-why", test_why_does_not_send_its_reader_to_why);
    g_test_add_func("/reasons/unknown", test_unknown);
    return g_test_run();
}
