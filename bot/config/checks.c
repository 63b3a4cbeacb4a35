/* The checks that concern more than one key. */
#include "bot/config/channel.h"

gboolean
qbot_loader_enforce(const QbotLoader *loader, const QbotConfigRule *rules, gsize count, GError **error)
{
    for (const QbotConfigRule *rule = rules; rule < rules + count; rule++) {
        if (!rule->broken)
            continue;

        int line = qbot_loader_line(loader, rule->section, rule->key);

        return qbot_fail(error, QBOT_ERROR_CONFIG, "%s:%d: [%s] %s: %s", loader->file,
                         line != 0 ? line : qbot_loader_line(loader, rule->section, ""), rule->section,
                         rule->key, rule->complaint);
    }
    return TRUE;
}

gboolean
qbot_loader_finish(const QbotLoader *loader, GError **error)
{
    const QbotConfig *config = loader->config;
    gboolean addresses = config->users.mail_domain != NULL || config->users.address_map != NULL ||
                         config->users.address_command != NULL;
    const QbotConfigRule rules[] = {
        {config->users.opt_out && !addresses, "users", "policy",
         "opt-out needs people's addresses; set mail_domain, address_map or address_command"},
        {config->web.url != NULL && config->web.listen == NULL, "web", "listen",
         "is missing; give the HOST:PORT to which your proxy passes requests, such as 127.0.0.1:7818"},
        {config->web.listen != NULL && config->web.url == NULL, "web", "url",
         "is missing; give the address that readers' browsers use, such as https://hpc.example.edu/qbot"},
        {config->web.listen != NULL && g_strcmp0(config->web.listen, config->control.listen) == 0, "web",
         "listen", "must differ from [control] listen"},
    };

    if (!qbot_loader_enforce(loader, rules, G_N_ELEMENTS(rules), error))
        return FALSE;
    QBOT_EACH (QbotChannelConfig, section, config->channels) {
        const QbotChannel *channel = section->channel;

        section->enabled = qbot_loader_line(loader, channel->name, "") != 0;
        if (channel->check_options != NULL && !channel->check_options(loader, section->options, error))
            return FALSE;
    }
    return TRUE;
}
