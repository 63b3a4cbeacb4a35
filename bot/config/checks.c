#include "bot/config/loader.h"

#include <gio/gio.h>

/* Points at the key or, where the trouble is that it is missing, at its section. */
static gboolean
refuse(const QbotLoader *loader, const char *section, const char *key, const char *complaint, GError **error)
{
    int line = qbot_loader_line(loader, section, key);

    return qbot_fail(error, QBOT_ERROR_CONFIG, "%s:%d: [%s] %s: %s", loader->file,
                     line != 0 ? line : qbot_loader_line(loader, section, ""), section, key, complaint);
}

static gboolean
is_loopback(const char *url)
{
    g_autofree char *host = NULL;

    g_uri_split_network(url, G_URI_FLAGS_ENCODED, NULL, &host, NULL, NULL);

    g_autoptr(GInetAddress) address = g_inet_address_new_from_string(host);
    return address != NULL ? g_inet_address_get_is_loopback(address)
                           : g_ascii_strcasecmp(host, "localhost") == 0;
}

static void
fill_in(const QbotLoader *loader)
{
    QbotConfig *config = loader->config;

    config->email.enabled = qbot_loader_line(loader, "email", "") != 0;
    config->slack.enabled = qbot_loader_line(loader, "slack", "") != 0;
    config->teams.enabled = qbot_loader_line(loader, "teams", "") != 0;

    /* A stock Postfix or Exim on this host has a self-signed certificate, or none. */
    if (qbot_loader_line(loader, "email", "tls") == 0)
        config->email.tls_required = g_str_has_prefix(config->email.url, "smtps:") ||
                                     config->email.ca_file != NULL || config->email.username != NULL ||
                                     !is_loopback(config->email.url);
    if (config->email.from == NULL && config->users.mail_domain != NULL)
        config->email.from = g_strconcat("qbot@", config->users.mail_domain, NULL);
}

gboolean
qbot_loader_finish(const QbotLoader *loader, GError **error)
{
    fill_in(loader);

    const QbotConfig *config = loader->config;
    gboolean username = config->email.username != NULL;
    gboolean password = config->email.password_file != NULL;
    gboolean token = config->email.token_command != NULL;
    gboolean addresses = config->users.mail_domain != NULL || config->users.address_map != NULL ||
                         config->users.address_command != NULL;
    const struct {
        gboolean broken;
        const char *section, *key, *complaint;
    } rules[] = {
        {config->users.opt_out && !addresses, "users", "policy",
         "opt-out needs people's addresses; set mail_domain, address_map or address_command"},
        {config->email.enabled && config->email.from == NULL, "email", "from",
         "is missing; give the sender's address, or set [users] mail_domain"},
        {!config->email.tls_required && username, "email", "tls",
         "none would send the login of username in the clear; use tls = required"},
        {!config->email.tls_required && g_str_has_prefix(config->email.url, "smtps:"), "email", "tls",
         "none cannot go with an smtps:// url, which is always encrypted"},
        {password && token, "email", "token_command", "cannot go with password_file; keep one of them"},
        {username && !password && !token, "email", "username", "needs password_file or token_command"},
        {password && !username, "email", "password_file", "needs a username"},
        {token && !username, "email", "token_command", "needs a username"},
        {config->slack.enabled && config->slack.token_file == NULL, "slack", "token_file",
         "is missing; name the file that holds the bot token, or remove the section"},
        {config->teams.allowed_hosts[0] == NULL, "teams", "allowed_hosts",
         "is empty, so no flow could be called; remove the line to get the default"},
        {config->trial.to != NULL && !config->email.enabled, "trial", "to", "needs an [email] section"},
        {config->report.to[0] != NULL && !config->email.enabled, "report", "to", "needs an [email] section"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (rules[i].broken)
            return refuse(loader, rules[i].section, rules[i].key, rules[i].complaint, error);
    }
    return TRUE;
}
