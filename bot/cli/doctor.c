/* qbot doctor: asks the daemon to check the installation, or checks it here if no daemon is running. */
#include "bot/doctor/doctor.h"

#include "bot/base/cluster_option.h"
#include "bot/base/text.h"
#include "bot/cli/account.h"
#include "bot/control/client.h"
#include "notifiers/notifier.h"

#include <stdio.h>

enum {
    INDENT = 24
};

static void
print_text(const char *text)
{
    g_autofree char *safe = qbot_text_paragraphs(text, 4000);
    int width = qbot_terminal_width();
    g_autofree char *wrapped = qbot_text_wrap(safe, INDENT, width >= 2 * INDENT ? width : 0);

    printf("%s\n", g_strchug(wrapped));
}

static void
print_report(const json_t *report)
{
    const json_t *checks = json_object_get(report, "checks");
    guint failures = 0;

    for (gsize i = 0; i < json_array_size(checks); i++) {
        const json_t *check = json_array_get(checks, i);
        const char *state = qbot_json_text(check, "state");
        const char *advice = qbot_json_text(check, "cure");
        gboolean failed = g_strcmp0(state, "failed") == 0;
        QbotStyle style = g_strcmp0(state, "ok") == 0 ? QBOT_STYLE_GREEN : QBOT_STYLE_YELLOW;

        printf("%s%-9s%s%-15s", qbot_terminal_style(failed ? QBOT_STYLE_RED : style),
               failed ? "FAILED" : state, qbot_terminal_style(QBOT_STYLE_PLAIN),
               qbot_json_text(check, "check"));
        print_text(qbot_json_text(check, "text"));
        if (advice != NULL) {
            g_autofree char *with_cluster = qbot_cluster_option_insert(advice);

            printf("%*s", INDENT, "Cure: ");
            print_text(with_cluster);
        }
        failures += failed;
    }
    if (failures > 0)
        printf("\n%u %s failed.\n", failures, failures == 1 ? "check" : "checks");
    else
        printf("\nNo check failed.\n");
}

/* A bad configuration gives both a report and an error. */
static json_t *
run_checks(const QbotInvocation *invocation, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(QbotConfig) config = qbot_config_load(invocation->config_path, qbot_channels, &problem);
    json_t *report = config != NULL ? qbot_client_call(config, "doctor", NULL, &problem) : NULL;

    if (g_error_matches(problem, QBOT_ERROR, QBOT_ERROR_UNAVAILABLE))
        return qbot_doctor_alone(config, problem);
    if (g_error_matches(problem, QBOT_ERROR, QBOT_ERROR_CONFIG))
        report = qbot_doctor_bad_config(problem);
    if (problem != NULL)
        g_propagate_error(error, g_steal_pointer(&problem));
    return report;
}

gboolean
qbot_cli_doctor(const QbotInvocation *invocation, GError **error)
{
    gboolean as_json = FALSE;
    const GOptionEntry options[] = {QBOT_OPTION_JSON(&as_json), {0}};
    g_auto(GStrv) words = qbot_cli_parse(invocation, "[--json]", options, 0, 0, error);
    g_autoptr(json_t) report = words != NULL ? run_checks(invocation, error) : NULL;

    if (report == NULL)
        return FALSE;
    if (as_json)
        qbot_terminal_json(report);
    else
        print_report(report);
    return qbot_json_flag(report, "ok");
}
