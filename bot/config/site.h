/* [site]: whom people should ask, and which fixes the site does not want offered. */
#pragma once

#include "bot/base/base.h"

/* The kinds of change that never_change can name. */
typedef enum {
    QBOT_CHANGE_PARTITION = 1 << 0,
    QBOT_CHANGE_QOS = 1 << 1,
    QBOT_CHANGE_ACCOUNT = 1 << 2,
    QBOT_CHANGE_DEPENDENCY = 1 << 3,
    QBOT_CHANGE_TIME = 1 << 4,
    QBOT_CHANGE_SIZE = 1 << 5,
} QbotChangeKind;

typedef struct {
    char *support, *templates;
    GStrv never_suggest; /* partitions, QOS and accounts */
    guint never_change;  /* QbotChangeKind */
} QbotSite;

/* Letter case is ignored. */
gboolean qbot_site_may_suggest(const QbotSite *site, const char *name);

/* Adds one kind, as it is typed, to *kinds. The error lists the kinds. */
gboolean qbot_change_kind_parse(const char *word, guint *kinds, GError **error);

/* What a login node may take over from the daemon: {support, never_suggest, never_change}. */
json_t *qbot_site_to_json(const QbotSite *site);

/* Whether each of those three is set, so that there is nothing to take over. */
gboolean qbot_site_is_complete(const QbotSite *site);

/* Takes from that JSON each key that the site leaves empty. */
void qbot_site_fill_in(QbotSite *site, const json_t *from);
