#include "notifiers/transfer.h"

#include "notifiers/common.h"

char *
qbot_url_part(CURLU *url, CURLUPart part)
{
    char *value = NULL;

    curl_url_get(url, part, &value, 0);

    char *copy = g_strdup(value);

    curl_free(value);
    return copy;
}

gint64
qbot_deadline_in(gint64 seconds)
{
    return g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;
}

long
qbot_milliseconds_until(gint64 deadline)
{
    return MAX((deadline - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND + 1, 1);
}

void
qbot_transfer_begin(CURL *curl, const char *url, const char *ca_file, gint64 deadline)
{
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, qbot_milliseconds_until(deadline));
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, qbot_milliseconds_until(deadline));
    curl_easy_setopt(curl, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    if (ca_file != NULL) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
}

static const char *
advice_for(CURLcode code)
{
    switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
        return "check the host's name, and set ca_file if a private authority signed its certificate";
    case CURLE_SSL_CACERT_BADFILE:
        return "ca_file must be a PEM file that the daemon's user can read";
    case CURLE_USE_SSL_FAILED:
        return "turn STARTTLS on at the relay, or set tls = none";
    case CURLE_LOGIN_DENIED:
        return "check username, and that the relay allows this kind of login";
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
        return "check the URL's scheme, host and port";
    default:
        return NULL;
    }
}

gboolean
qbot_transfer_run(CURL *curl, QbotOutcome *failure)
{
    char detail[CURL_ERROR_SIZE] = "";

    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);

    CURLcode code = curl_easy_perform(curl);

    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, NULL);
    if (code == CURLE_OK)
        return TRUE;

    const char *reason = detail[0] != '\0' ? detail : curl_easy_strerror(code);
    const char *advice = advice_for(code);

    if (advice != NULL)
        *failure = qbot_outcome(QBOT_SEND_OPERATOR, "%s: %s", reason, advice);
    else
        *failure = qbot_outcome(QBOT_SEND_RETRY, "%s", reason);
    return FALSE;
}
