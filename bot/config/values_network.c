/* URLs, hosts and mail addresses. No error quotes a URL: it may hold a password. */
#include "bot/base/mail_address.h"
#include "bot/config/keys.h"

#include <string.h>

static gboolean
is_host(const char *text)
{
    return g_hostname_is_ip_address(text) ||
           g_regex_match_simple("^[a-z0-9_-]+(\\.[a-z0-9_-]+)*\\.?$", text, G_REGEX_CASELESS, 0);
}

static gboolean
parse_url(const QbotKey *key, const char *text, gpointer field, GError **error)
{
    g_autoptr(GUri) uri = g_uri_parse(text, G_URI_FLAGS_ENCODED, NULL);

    if (uri == NULL || g_uri_get_host(uri) == NULL || !is_host(g_uri_get_host(uri)) ||
        g_uri_get_port(uri) == 0 || g_uri_get_query(uri) != NULL || g_uri_get_fragment(uri) != NULL ||
        strchr(text, ' ') != NULL)
        return qbot_fail(error, QBOT_ERROR_CONFIG, "must be a URL like %s",
                         key->fallback != NULL ? key->fallback : "https://hpc.example.edu/qbot");
    if (!g_strv_contains(key->words, g_uri_get_scheme(uri)))
        return qbot_fail(error, QBOT_ERROR_CONFIG, "must start with %s://%s%s%s", key->words[0],
                         key->words[1] != NULL ? " or " : "", key->words[1] != NULL ? key->words[1] : "",
                         key->words[1] != NULL ? "://" : "");
    if (g_uri_get_userinfo(uri) != NULL)
        return qbot_fail(error, QBOT_ERROR_CONFIG, "must hold no login, since every user can read this file");

    char *url = *(char **)field = g_uri_to_string(uri);
    for (char *last = strchr(url, '\0') - 1; *last == '/'; last--)
        *last = '\0';
    return TRUE;
}

static gboolean
parse_endpoint(G_GNUC_UNUSED const QbotKey *key, const char *text, gpointer field, GError **error)
{
    g_autofree char *url = g_strconcat("http://", text, NULL);
    g_autofree char *host = NULL;
    int port = 0;

    if (strpbrk(text, "/@?#") != NULL ||
        !g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &host, &port, NULL) || !is_host(host) || port <= 0)
        return qbot_fail(error, QBOT_ERROR_CONFIG,
                         "must be HOST:PORT, as in head1:7817, 0.0.0.0:7817 or [::]:7817");
    *(char **)field = g_strdup(text);
    return TRUE;
}

static gboolean
parse_domain(G_GNUC_UNUSED const QbotKey *key, const char *text, gpointer field, GError **error)
{
    text += *text == '@';
    if (!is_host(text))
        return qbot_fail(error, QBOT_ERROR_CONFIG, "must be one domain, like example.edu");
    *(char **)field = g_ascii_strdown(text, -1);
    return TRUE;
}

static gboolean
parse_hosts(const QbotKey *key, const char *text, gpointer field, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    GStrv hosts = *(GStrv *)field = qbot_value_split(lower);

    for (char **host = hosts; *host != NULL; host++) {
        if (!is_host(*host + (g_str_has_prefix(*host, "*.") ? 2 : 0)))
            return qbot_fail(error, QBOT_ERROR_CONFIG, "must be host names alone, like %s", key->fallback);
    }
    return TRUE;
}

static gboolean
parse_address(G_GNUC_UNUSED const QbotKey *key, const char *text, gpointer field, GError **error)
{
    *(char **)field = g_strdup(text);
    return qbot_mail_address_check(text, error);
}

static gboolean
parse_addresses(G_GNUC_UNUSED const QbotKey *key, const char *text, gpointer field, GError **error)
{
    GStrv addresses = *(GStrv *)field = qbot_value_split(text);

    for (char **address = addresses; *address != NULL; address++) {
        if (!qbot_mail_address_check(*address, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean
parse_mailbox(G_GNUC_UNUSED const QbotKey *key, const char *text, gpointer field, GError **error)
{
    g_autofree char *address = qbot_mailbox_address(text, error);

    *(char **)field = g_strdup(text);
    return address != NULL;
}

const QbotValueKind qbot_value_url = {.parse = parse_url, .free = g_free};
const QbotValueKind qbot_value_endpoint = {.parse = parse_endpoint, .free = g_free};
const QbotValueKind qbot_value_domain = {.parse = parse_domain, .free = g_free};
const QbotValueKind qbot_value_hosts = {
    .parse = parse_hosts, .free = (GDestroyNotify)g_strfreev, .is_list = TRUE};
const QbotValueKind qbot_value_address = {.parse = parse_address, .free = g_free};
const QbotValueKind qbot_value_addresses = {
    .parse = parse_addresses, .free = (GDestroyNotify)g_strfreev, .is_list = TRUE};
const QbotValueKind qbot_value_mailbox = {.parse = parse_mailbox, .free = g_free};
