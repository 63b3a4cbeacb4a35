/* The keys that belong to no channel. A new one is a member of QbotConfig and a row here; tests then ask
 * for it in etc/qbot.ini and the manuals. */
#include "bot/config/keys.h"

#include "bot/config/channel.h"

#include <string.h>

#define KEY_IN(section_, name_, field, kind_)                                                                \
    .section = #section_, .name = #name_, .offset = offsetof(QbotConfig, section_.field),                    \
    .kind = &qbot_value_##kind_
#define KEY(section, name, kind) KEY_IN(section, name, name, kind)

static const QbotKey keys[] = {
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

    {KEY(web, listen, endpoint)},
    {KEY(web, url, url), .words = {"https", "http"}},

    {KEY(maintenance, announce, marks), .fallback = "7d, 24h, 1h", .min = 1},

    {KEY(site, support, text)},
    {KEY(site, templates, path)},
    {KEY(site, never_suggest, names), .fallback = ""},
    {KEY(site, never_change, change_kinds), .fallback = ""},

    {KEY(trial, to, address)},

    {KEY(report, to, addresses), .fallback = ""},
    {KEY(report, schedule, schedule), .fallback = "weekly mon 08:00"},

    {0},
};

static void
add_fields(QbotConfig *config, const QbotKey *table, const char *section, gpointer base)
{
    for (const QbotKey *key = table; key->name != NULL; key++) {
        QbotField field = {section != NULL ? section : key->section, key,
                           G_STRUCT_MEMBER_P(base, key->offset)};

        g_ptr_array_add(config->fields, g_memdup2(&field, sizeof field));
    }
}

QbotConfig *
qbot_config_new(const QbotChannel *const *channels)
{
    QbotConfig *config = g_new0(QbotConfig, 1);

    config->partition_pending_after = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    config->channels = g_ptr_array_new_with_free_func(g_free);
    config->fields = g_ptr_array_new_with_free_func(g_free);
    add_fields(config, keys, NULL, config);
    for (; *channels != NULL; channels++) {
        QbotChannelConfig section = {.channel = *channels, .options = g_malloc0((*channels)->options_size)};

        add_fields(config, section.channel->keys, section.channel->name, section.options);
        g_ptr_array_add(config->channels, g_memdup2(&section, sizeof section));
    }
    return config;
}

const QbotField *
qbot_config_field(const QbotConfig *config, const char *section, const char *name)
{
    QBOT_EACH (const QbotField, field, config->fields) {
        if (strcmp(field->section, section) == 0 && strcmp(field->key->name, name) == 0)
            return field;
    }
    return NULL;
}
