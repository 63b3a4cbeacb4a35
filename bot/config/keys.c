/* A new key is a field in config.h and a row here. Tests then ask for it in etc/qbot.ini and the manuals. */
#include "bot/config/keys.h"

#include <string.h>

#define KEY_IN(section_, name_, field, kind_)                                                                \
    .section = #section_, .name = #name_, .offset = offsetof(QbotConfig, section_.field),                    \
    .kind = &qbot_value_##kind_
#define KEY(section, name, kind) KEY_IN(section, name, name, kind)
#define TIMEOUT(section) KEY(section, timeout, duration), .fallback = "30s", .min = 1, .max = 10 * QBOT_MINUTE

const QbotKey qbot_config_keys[] = {
    {KEY(watch, interval, duration), .fallback = "60s", .min = 1},
    {KEY(watch, pending_after, duration), .fallback = "4h"},
    {KEY(watch, never_after, duration), .fallback = "2m"},
    {KEY(watch, held_after, duration), .fallback = "1h"},
    {KEY(watch, remind_after, duration_or_off), .fallback = "24h", .min = 1},
    {KEY(watch, burst, count), .fallback = "5", .min = 1, .max = 1000000},

    {KEY_IN(users, policy, opt_out, choice), .fallback = "opt-in", .words = {"opt-in", "opt-out"}},
    {KEY(users, mail_domain, domain)},
    {KEY(users, address_map, path)},
    {KEY(users, address_command, command)},
    {KEY(users, staff, names), .fallback = ""},

    {KEY(store, path, path), .fallback = "/var/lib/qbot/qbot.db"},

    {KEY(control, socket, socket), .fallback = "/run/qbot/qbot.sock"},
    {KEY(control, listen, endpoint)},
    {KEY(control, server, endpoint)},
    {KEY(control, daemon_user, name), .fallback = "qbot"},

    {KEY(email, url, url), .fallback = "smtp://localhost:25", .words = {"smtp", "smtps"}},
    {KEY_IN(email, tls, tls_required, choice), .words = {"none", "required"}},
    {KEY(email, from, mailbox)},
    {KEY(email, reply_to, mailbox)},
    {KEY(email, unsubscribe_to, address)},
    {KEY(email, username, text)},
    {KEY(email, password_file, path)},
    {KEY(email, token_command, command)},
    {KEY(email, ca_file, path)},
    {KEY(email, per_minute, count), .fallback = "600", .min = 1, .max = 1000000},
    {TIMEOUT(email)},

    {KEY(slack, token_file, path)},
    {KEY(slack, api_url, url), .fallback = "https://slack.com/api", .words = {"https"}},
    {KEY(slack, ca_file, path)},
    {TIMEOUT(slack)},

    {KEY(teams, webhook_file, path)},
    {KEY(teams, allowed_hosts, hosts), .fallback = "*.api.powerplatform.com, *.logic.azure.com"},
    {KEY(teams, ca_file, path)},
    {TIMEOUT(teams)},

    {KEY(maintenance, announce, marks), .fallback = "7d, 24h, 1h", .min = 1},

    {KEY(site, support, text)},
    {KEY(site, templates, path)},
    {KEY(site, never_suggest, names), .fallback = ""},

    {KEY(trial, to, address)},

    {KEY(report, to, addresses), .fallback = ""},
    {KEY(report, schedule, schedule), .fallback = "weekly mon 08:00"},

    {0},
};

const QbotKey *
qbot_config_key(const char *section, const char *name)
{
    for (const QbotKey *key = qbot_config_keys; key->name != NULL; key++) {
        if (strcmp(key->section, section) == 0 && strcmp(key->name, name) == 0)
            return key;
    }
    return NULL;
}
