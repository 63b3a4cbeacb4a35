/* What the configuration and the store know of a channel. Each notifier declares one, and whoever loads the
 * configuration passes the list, so nothing below notifiers/ names a channel. */
#pragma once

#include "bot/config/keys.h"
#include "bot/config/loader.h"

struct QbotChannel {
    /* The name of its section of qbot.ini, and the name under which the store keeps it. */
    const char *name;
    /* The keys of that section: at least one, and then an empty row. Their offsets are into a struct of
     * options_size bytes, which belongs to the notifier. */
    const QbotKey *keys;
    gsize options_size;
    /* Nullable. Checks the keys against each other once all are read, and fills in the defaults that depend
     * on other keys. It is called even where the section is absent. */
    gboolean (*check_options)(const QbotLoader *loader, gpointer options, GError **error);
    /* Under [users] policy = opt-out, everybody gets this channel until they unsubscribe. */
    gboolean on_by_policy;
};

/* The "timeout" key, for a struct with a gint64 of that name: the longest that one send may take. */
#define QBOT_TIMEOUT_KEY(Options)                                                                            \
    QBOT_KEY(Options, timeout, duration), .fallback = "30s", .min = 1, .max = 10 * QBOT_MINUTE

/* The "per_minute" key, for a struct with an int of that name: the most messages to send in a minute. */
#define QBOT_RATE_KEY(Options, usual)                                                                        \
    QBOT_KEY(Options, per_minute, count), .fallback = (usual), .min = 1, .max = 1000000
