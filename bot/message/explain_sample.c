/* What `qbot preview` explains. */
#include "bot/message/explain.h"
#include "bot/sample/causes.h"

json_t *
qbot_explain_sample(const QbotRenderContext *context, const char *cause, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);

    for (QbotCause each = 0; each < QBOT_CAUSE_COUNT; each++) {
        if (g_str_equal(qbot_cause_name(each), cause)) {
            g_autoptr(QbotSurvey) survey = qbot_sample_with_cause(each, g_get_real_time() / G_USEC_PER_SEC);

            return qbot_explain_id(context, survey,
                                   &(QbotJobId){.job = QBOT_SAMPLE_FIRST_JOB, .task = QBOT_NO_TASK}, 0);
        }
        g_string_append_printf(known, "%s%s", each > 0 ? ", " : "", qbot_cause_name(each));
    }
    g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE, "there is no cause called \"%s\"; the causes are %s",
                cause, known->str);
    return NULL;
}
