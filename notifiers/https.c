#include "notifiers/https.h"

#include <pthread.h>
#include <string.h>

#define LONGEST_REPLY ((gsize)1024 * 1024)
#define LONGEST_WORD 80
#define SCOPES_HEADER "X-OAuth-Scopes:"

struct QbotHttps {
    pthread_mutex_t lock;
    GQueue idle; /* CURL, the last used first */
};

QbotHttps *
qbot_https_new(void)
{
    return g_memdup2(&(QbotHttps){PTHREAD_MUTEX_INITIALIZER, G_QUEUE_INIT}, sizeof(QbotHttps));
}

void
qbot_https_free(QbotHttps *https)
{
    g_queue_clear_full(&https->idle, curl_easy_cleanup);
    g_free(https);
}

void
qbot_https_reply_clear(QbotHttpsReply *reply)
{
    g_clear_pointer(&reply->body, json_decref);
    g_clear_pointer(&reply->scopes, g_free);
}

static size_t
take_body(char *bytes, size_t size, size_t count, void *data)
{
    GString *body = data;

    if (body->len + size * count > LONGEST_REPLY)
        return 0;
    g_string_append_len(body, bytes, (gssize)(size * count));
    return size * count;
}

static size_t
take_header(char *bytes, size_t size, size_t count, void *data)
{
    QbotHttpsReply *reply = data;
    g_autofree char *line = g_strndup(bytes, size * count);

    if (reply->scopes == NULL && g_ascii_strncasecmp(line, SCOPES_HEADER, strlen(SCOPES_HEADER)) == 0)
        reply->scopes = g_strdup(line + strlen(SCOPES_HEADER));
    return size * count;
}

static void
begin(CURL *curl, const QbotHttpsRequest *request)
{
    qbot_transfer_begin(curl, request->url, request->ca_file, request->deadline);
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "https");
#else
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS, (long)CURLPROTO_HTTPS);
#endif
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "qbot/" QBOT_VERSION);
}

static QbotCurlList *
list_headers(const QbotHttpsRequest *request)
{
    QbotCurlList *headers = curl_slist_append(NULL, "Expect:");

    if (request->body != NULL)
        headers = curl_slist_append(headers, "Content-Type: application/json; charset=utf-8");
    if (request->token != NULL) {
        g_autofree char *header = g_strconcat("Authorization: Bearer ", request->token, NULL);

        headers = curl_slist_append(headers, header);
    }
    return headers;
}

static gboolean
call(CURL *curl, const QbotHttpsRequest *request, QbotHttpsReply *reply, QbotOutcome *failure)
{
    g_autoptr(QbotCurlList) headers = list_headers(request);
    g_autofree char *sent = request->body != NULL ? json_dumps(request->body, JSON_COMPACT) : NULL;
    g_autoptr(GString) received = g_string_new(NULL);
    curl_off_t retry_after = 0;

    begin(curl, request);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    if (sent != NULL)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, sent);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, received);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, reply);
    if (!qbot_transfer_run(curl, failure))
        return FALSE;

    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply->status);
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after);
    reply->retry_after = CLAMP(retry_after, 0, QBOT_DAY);
    reply->body = json_loadb(received->str, received->len, 0, NULL);
    return TRUE;
}

gboolean
qbot_https_call(QbotHttps *https, const QbotHttpsRequest *request, QbotHttpsReply *reply,
                QbotOutcome *failure)
{
    pthread_mutex_lock(&https->lock);

    CURL *curl = https->idle.length > 0 ? g_queue_pop_head(&https->idle) : curl_easy_init();

    pthread_mutex_unlock(&https->lock);

    gboolean replied = call(curl, request, reply, failure);

    pthread_mutex_lock(&https->lock);
    g_queue_push_head(&https->idle, curl);
    pthread_mutex_unlock(&https->lock);
    return replied;
}

gboolean
qbot_https_reach(const QbotHttpsRequest *request, QbotOutcome *failure)
{
    g_autoptr(CURL) curl = curl_easy_init();

    begin(curl, request);
    curl_easy_setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
    return qbot_transfer_run(curl, failure);
}

const char *
qbot_https_word(const json_t *value)
{
    const char *text = json_string_value(value);
    gsize length = text != NULL ? strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.") : 0;

    return length > 0 && length <= LONGEST_WORD && text[length] == '\0' ? text : NULL;
}
