#include "bot/control/setup.h"

#include "notifiers/notifier.h"

QbotSetup *
qbot_setup_load(const char *config_path, GError **error)
{
    g_autoptr(QbotSetup) setup = g_new0(QbotSetup, 1);

    setup->references = 1;
    setup->config = qbot_config_load(config_path, qbot_channels, error);
    if (setup->config == NULL)
        return NULL;
    setup->templates = qbot_templates_load(setup->config->site.templates, error);
    return setup->templates != NULL ? g_steal_pointer(&setup) : NULL;
}

QbotSetup *
qbot_setup_ref(QbotSetup *setup)
{
    g_atomic_int_inc(&setup->references);
    return setup;
}

void
qbot_setup_unref(QbotSetup *setup)
{
    if (setup == NULL || !g_atomic_int_dec_and_test(&setup->references))
        return;
    g_clear_pointer(&setup->templates, qbot_templates_free);
    g_clear_pointer(&setup->config, qbot_config_free);
    g_free(setup);
}
