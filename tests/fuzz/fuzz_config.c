#include "bot/config/config.h"
#include "notifiers/email.h"
#include "notifiers/notifier.h"
#include "tests/fuzz/fuzz.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(QbotConfig) config =
        qbot_config_parse((const char *)data, size, "/qbot.ini", qbot_channels, &error);

    g_assert_true(config != NULL || g_str_has_prefix(error->message, "/qbot.ini:"));
    if (fuzz_outcome(config != NULL, &error)) {
        g_assert_cmpint(config->watch.interval, >, 0);
        g_assert_cmpint(qbot_config_pending_after(config, "gpu"), >=, 0);
        g_assert_true(qbot_email_options(config)->username == NULL || qbot_email_options(config)->tls);
    }
    return 0;
}
