/* qbot.ini, checked and with defaults filled in. An unset string is NULL; a list is never NULL;
 * a path is absolute. */
#pragma once

#include "bot/config/site.h"

#define QBOT_CONFIG_DEFAULT_PATH "/etc/qbot/qbot.ini"

/* However slow the controller is, the daemon adds no longer a pause than this between polls. */
#define QBOT_LONGEST_BACKOFF (30 * QBOT_MINUTE)

typedef struct QbotChannel QbotChannel; /* channel.h */

/* A channel's section. */
typedef struct {
    const QbotChannel *channel;
    gboolean enabled; /* the file has the section */
    gpointer options; /* the notifier's own struct */
} QbotChannelConfig;

typedef struct {
    char *path; /* NULL where no file was read */
    struct {
        gint64 interval, pending_after, never_after, held_after;
        gint64 remind_after; /* QBOT_UNLIMITED is off */
        int burst;
    } watch;
    GHashTable *partition_pending_after; /* read it through qbot_config_pending_after() */
    struct {
        gboolean opt_out;
        char *mail_domain, *address_map, *address_command;
        GStrv staff;
    } users;
    struct {
        char *path;
    } store;
    struct {
        char *socket, *listen, *server, *daemon_user;
    } control;
    struct {
        char *listen, *url; /* both are set, or neither is */
    } web;
    struct {
        GArray *announce; /* gint64 seconds, longest first; empty is off */
    } maintenance;
    QbotSite site;
    struct {
        char *to; /* every message goes to this mail address instead */
    } trial;
    struct {
        GStrv to;       /* mail addresses */
        char *schedule; /* "daily 08:00" or "weekly mon 08:00" */
    } report;
    GPtrArray *channels; /* a QbotChannelConfig for every channel, enabled or not */
    GPtrArray *fields;   /* a QbotField for every key, those of the channels too */
} QbotConfig;

/* path NULL means $QBOT_CONF, then the default path; only the default path may be absent, and gives the
 * defaults. Errors are QBOT_ERROR_CONFIG and name the file, line and key. Secret files are not opened.
 * channels ends with NULL; pass qbot_channels, from notifiers/notifier.h. */
QbotConfig *qbot_config_load(const char *path, const QbotChannel *const *channels, GError **error);

/* As qbot_config_load(), from the contents of a file called name. */
QbotConfig *qbot_config_parse(const char *contents, gsize length, const char *name,
                              const QbotChannel *const *channels, GError **error);

void qbot_config_free(QbotConfig *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotConfig, qbot_config_free)

/* Returns: (nullable): the section of the channel that has this name. */
const QbotChannelConfig *qbot_config_channel(const QbotConfig *config, const char *name);

/* The partition's own pending_after, else the site's. */
gint64 qbot_config_pending_after(const QbotConfig *config, const char *partition);
