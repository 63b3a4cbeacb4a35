#include "bot/store/links.h"

#include "bot/store/sql.h"

#include <errno.h>
#include <string.h>
#include <sys/random.h>

static gboolean
load_key(QbotTransaction *transaction, QbotLinkKey *key)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(transaction, "SELECT key FROM link_key", "");
    gsize length = 0;
    g_autofree guchar *bytes =
        qbot_rows_next(rows) ? g_base64_decode(qbot_rows_text(rows, 0), &length) : NULL;

    if (bytes == NULL || length != sizeof key->bytes)
        return FALSE;
    memcpy(key->bytes, bytes, length);
    return TRUE;
}

QbotLinkKey
qbot_links_key(QbotTransaction *transaction)
{
    QbotLinkKey key;

    if (load_key(transaction, &key))
        return key;
    if (getentropy(key.bytes, sizeof key.bytes) != 0)
        g_error("no random numbers: %s", g_strerror(errno));

    g_autofree char *text = g_base64_encode(key.bytes, sizeof key.bytes);

    qbot_sql_run(transaction, "INSERT OR REPLACE INTO link_key (rowid, key) VALUES (1, ?)", "s", text);
    return key;
}

static guint32
generation_of(QbotTransaction *transaction, const char *user)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction, "SELECT coalesce(sum(count), 0) FROM link_revocations WHERE user IN (?, '')", "s", user);

    return qbot_rows_next(rows) ? (guint32)qbot_rows_int(rows, 0) : 0;
}

char *
qbot_links_make(QbotTransaction *transaction, const QbotConfig *config, QbotLinkKind kind, const char *user,
                gint64 now)
{
    QbotLink link = {.kind = kind, .expires = qbot_link_expiry(kind, now)};

    if (config->web.url == NULL || g_strlcpy(link.user, user, sizeof link.user) >= sizeof link.user)
        return NULL;
    link.generation = generation_of(transaction, user);

    QbotLinkKey key = qbot_links_key(transaction);
    g_autofree char *path = qbot_link_sign(&link, &key);

    return g_strconcat(config->web.url, path, NULL);
}

gboolean
qbot_links_is_revoked(QbotTransaction *transaction, const QbotLink *link)
{
    return link->generation != generation_of(transaction, link->user);
}

void
qbot_links_revoke(QbotTransaction *transaction, const char *user)
{
    qbot_sql_run(
        transaction,
        "INSERT INTO link_revocations VALUES (?, 1) ON CONFLICT (user) DO UPDATE SET count = count + 1", "s",
        user != NULL ? user : "");
}
