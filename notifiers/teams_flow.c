#include "notifiers/teams_flow.h"

#include "notifiers/transfer.h"

#include <pthread.h>
#include <string.h>

#define LONGEST_URL 2048

typedef struct {
    gint64 time;
    char *flow;
} RecentPost;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GQueue recent_posts = G_QUEUE_INIT; /* RecentPost, oldest first */

char *
qbot_flow_host(const char *url)
{
    g_autoptr(CURLU) parsed = curl_url();

    if (curl_url_set(parsed, CURLUPART_URL, url, 0) != CURLUE_OK)
        return NULL;

    g_autofree char *host = qbot_url_part(parsed, CURLUPART_HOST);
    g_autofree char *user = qbot_url_part(parsed, CURLUPART_USER);

    if (host == NULL || user != NULL ||
        host[strspn(host, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-.")] != '\0')
        return NULL;
    return g_ascii_strdown(host, (gssize)strlen(host) - g_str_has_suffix(host, "."));
}

static gboolean
is_plain_https(const char *url)
{
    for (const char *at = url; *at != '\0'; at++)
        if (!g_ascii_isgraph(*at) || *at == '\\')
            return FALSE;
    return strlen(url) <= LONGEST_URL && g_ascii_strncasecmp(url, "https://", strlen("https://")) == 0;
}

static gboolean
is_allowed(const QbotConfig *config, const char *host)
{
    for (GStrv allowed = qbot_teams_options(config)->allowed_hosts; *allowed != NULL; allowed++) {
        g_autofree char *pattern = g_ascii_strdown(*allowed, -1);

        if (g_pattern_match_simple(pattern, host))
            return TRUE;
    }
    return FALSE;
}

gboolean
qbot_flow_check(const QbotConfig *config, const char *url, GError **error)
{
    g_autofree char *host = is_plain_https(url) ? qbot_flow_host(url) : NULL;

    if (host == NULL)
        return qbot_fail(
            error, QBOT_ERROR_USAGE,
            "that is not a flow's URL: copy all of it, from https:// on, out of Teams Workflows");
    if (is_allowed(config, host))
        return TRUE;
    if (g_str_has_suffix(host, ".webhook.office.com"))
        return qbot_fail(
            error, QBOT_ERROR_USAGE,
            "Microsoft has retired the connectors at webhook.office.com: make a flow in Teams Workflows");

    g_autofree char *allowed = g_strjoinv(", ", qbot_teams_options(config)->allowed_hosts);

    return qbot_fail(error, QBOT_ERROR_USAGE, "%s is not among this site's allowed_hosts for Teams (%s)",
                     host, allowed);
}

char *
qbot_flow_name(const char *url)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, url, -1);
}

static void
forget_old_posts(gint64 now)
{
    RecentPost *oldest;

    while ((oldest = g_queue_peek_head(&recent_posts)) != NULL && now - oldest->time > QBOT_FLOW_WINDOW) {
        g_queue_pop_head(&recent_posts);
        g_free(oldest->flow);
        g_free(oldest);
    }
}

gint64
qbot_flow_wait(const char *url, gint64 now)
{
    g_autofree char *flow = qbot_flow_name(url);
    gint64 wait = 0;
    int count = 0;

    pthread_mutex_lock(&lock);
    forget_old_posts(now);
    for (const GList *link = recent_posts.tail; link != NULL; link = link->prev) {
        const RecentPost *post = link->data;

        if (strcmp(post->flow, flow) == 0 && ++count == QBOT_FLOW_POSTS)
            wait = post->time + QBOT_FLOW_WINDOW + 1 - now;
    }
    pthread_mutex_unlock(&lock);
    return wait;
}

void
qbot_flow_note_post(const char *url, gint64 now)
{
    RecentPost *post = g_new0(RecentPost, 1);

    *post = (RecentPost){.time = now, .flow = qbot_flow_name(url)};
    pthread_mutex_lock(&lock);
    g_queue_push_tail(&recent_posts, post);
    pthread_mutex_unlock(&lock);
}
