/* Whether the links in messages lead to this daemon, and do so in private. */
#include "bot/doctor/checks.h"
#include "bot/store/links.h"

#include <curl/curl.h>
#include <gio/gio.h>
#include <string.h>

enum {
    TIMEOUT_SECONDS = 5
};

static gboolean
is_encrypted_or_local(const char *url)
{
    g_autofree char *host = NULL;

    g_uri_split_network(url, G_URI_FLAGS_ENCODED, NULL, &host, NULL, NULL);

    g_autoptr(GInetAddress) address = g_inet_address_new_from_string(host);

    return g_str_has_prefix(url, "https:") || (address != NULL ? g_inet_address_get_is_loopback(address)
                                                               : g_ascii_strcasecmp(host, "localhost") == 0);
}

static size_t
look_for_policy(char *header, size_t size, size_t count, void *found)
{
    *(gboolean *)found |= g_strstr_len(header, (gssize)(size * count), "style-src 'sha256-") != NULL;
    return size * count;
}

/* Returns: (transfer full) (nullable): what is wrong. Only a daemon with the same key answers 403 to an
 * expired link; any other says 404. The page's own policy tells that from a proxy's 403. */
static char *
follow(const char *expired_link)
{
    CURL *curl = curl_easy_init();
    gboolean has_policy = FALSE;
    long status = 0;

    curl_easy_setopt(curl, CURLOPT_URL, expired_link);
    curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)TIMEOUT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, look_for_policy);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, &has_policy);

    CURLcode result = curl_easy_perform(curl);

    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_cleanup(curl);
    if (result != CURLE_OK)
        return g_strdup(curl_easy_strerror(result));
    if (status == 403 && has_policy)
        return NULL;
    if (has_policy)
        return g_strdup(
            "a qbot answers, but does not know the link: the path is changed, or it is another daemon");
    return g_strdup_printf("the answer, HTTP %ld, is not qbot's, or has lost qbot's headers", status);
}

static void
check_way_in(QbotDoctor *doctor)
{
    const QbotConfig *config = doctor->config;
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(doctor->service->store);
    /* A link made in 1970 opens nothing, wherever it ends up. */
    g_autofree char *link = qbot_links_make(transaction, config, QBOT_LINK_PAGE, "doctor", 0);
    g_autofree char *trouble =
        qbot_transaction_commit(transaction, NULL) ? follow(link) : g_strdup("the store cannot be read");

    if (trouble == NULL) {
        qbot_doctor_note(doctor, "web", QBOT_CHECK_OK, "%s leads to this daemon", config->web.url);
        return;
    }
    /* A daemon's host often cannot reach the site's public addresses, so this need not be a fault. */
    qbot_doctor_note(doctor, "web", QBOT_CHECK_WARNING, "from this host, %s does not lead to this daemon: %s",
                     config->web.url, trouble);
    qbot_doctor_advise(
        doctor,
        "Open the link of \"qbot status\" in a browser. If that fails too, see that your proxy passes "
        "[web] url on to %s",
        config->web.listen);
}

void
qbot_doctor_check_web(QbotDoctor *doctor)
{
    const char *url = doctor->config->web.url;

    if (url == NULL)
        return;
    if (!is_encrypted_or_local(url)) {
        qbot_doctor_note(doctor, "web", QBOT_CHECK_WARNING,
                         "%s is not HTTPS, so links can be read on their way, and mail providers ignore the "
                         "one-click unsubscribe",
                         url);
        qbot_doctor_advise(doctor,
                           "Put an HTTPS proxy in front of qbot, and give its address as [web] url in %s",
                           qbot_doctor_config_file(doctor));
    }
    if (doctor->service != NULL) {
        check_way_in(doctor);
        return;
    }
    qbot_doctor_note(doctor, "web", QBOT_CHECK_WARNING, "%s can be tried only while the daemon runs", url);
    qbot_doctor_advise(doctor, "Start the daemon, and run this again");
}
