#include "bot/control/client.h"

#include "bot/base/user.h"
#include "bot/cluster/controller.h"
#include "bot/control/credential.h"
#include "notifiers/transfer.h"

#include <curl/curl.h>
#include <errno.h>
#include <string.h>
#include <sys/random.h>

enum {
    CONNECT_SECONDS = 5,
    ANSWER_SECONDS = 30,
    SLOW_ANSWER_SECONDS = 300,
    TRY_SECONDS = 2,
    BUSY_SECONDS = 10, /* how long a busy daemon is asked again */
};

typedef struct {
    const QbotConfig *config;
    const char *route;
    const char *body;
    gint64 retry_until;
    long seconds; /* for the whole answer */
} Call;

/* These are for the life of one command. */
static gboolean found_busy, found_slow;

static size_t
collect(char *data, size_t size, size_t count, void *answer)
{
    if (((GString *)answer)->len + size * count > QBOT_MAX_ANSWER)
        return 0;
    g_string_append_len(answer, data, (gssize)(size * count));
    return size * count;
}

/* socket_path is NULL for TCP. *reached says whether anything was listening. */
static gboolean
post(const Call *call, const char *socket_path, const char *body, QbotReply *reply, gboolean *reached,
     GError **error)
{
    const char *place = socket_path != NULL ? socket_path : call->config->control.server;
    g_autofree char *url =
        g_strdup_printf("http://%s/v1/%s", socket_path != NULL ? "localhost" : place, call->route);
    g_autoptr(GString) answer = g_string_new(NULL);
    g_autoptr(CURL) curl = curl_easy_init();
    long status = 0;
    long os_error = 0;

    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, socket_path);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, call->seconds);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, answer);

    CURLcode result = curl_easy_perform(curl);

    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(curl, CURLINFO_OS_ERRNO, &os_error);
    *reached = result != CURLE_COULDNT_CONNECT;
    /* The listener's queue is full, or it hung up before it had the whole request. */
    if ((!*reached && os_error == EAGAIN) || result == CURLE_SEND_ERROR)
        status = QBOT_HTTP_BUSY;
    else if (result != CURLE_OK)
        return qbot_fail(error, QBOT_ERROR_UNAVAILABLE, "the qbot daemon does not answer at %s (%s)", place,
                         os_error != 0 ? g_strerror((int)os_error) : curl_easy_strerror(result));
    *reply = (QbotReply){(guint)status, g_string_free(g_steal_pointer(&answer), FALSE)};
    return TRUE;
}

static gboolean
wait_if_busy(const Call *call, QbotReply *reply)
{
    if (reply->status != QBOT_HTTP_BUSY)
        return FALSE;
    if (g_get_monotonic_time() > call->retry_until) {
        found_busy = TRUE;
        return FALSE;
    }
    qbot_reply_clear(reply);
    g_usleep(g_random_int_range(100, 400) * G_TIME_SPAN_MILLISECOND);
    return TRUE;
}

static gboolean
post_until_admitted(const Call *call, const char *socket_path, const char *body, QbotReply *reply,
                    gboolean *reached, GError **error)
{
    do {
        if (!post(call, socket_path, body, reply, reached, error))
            return FALSE;
    } while (wait_if_busy(call, reply));
    return TRUE;
}

/* The uid comes from this host's own settings. Were the server asked, an impostor on its port could name
 * itself. */
static gboolean
find_daemon_uid(const QbotConfig *config, guint32 *uid, GError **error)
{
    const char *name = config->control.daemon_user;
    guint64 number = 0;

    if (qbot_user_id(name, uid))
        return TRUE;
    if (!g_ascii_string_to_unsigned(name, 10, 0, G_MAXUINT32 - 1, &number, NULL))
        return qbot_fail(
            error, QBOT_ERROR_CONFIG,
            "%s: [control] daemon_user: this host has no user \"%s\". Give the name or the uid of the user "
            "that the daemon runs as",
            config->path, name);
    *uid = (guint32)number;
    return TRUE;
}

static char *
make_nonce(GError **error)
{
    guchar bytes[18];

    if (getentropy(bytes, sizeof bytes) == 0)
        return g_base64_encode(bytes, sizeof bytes);
    g_set_error(error, QBOT_ERROR, QBOT_ERROR_FAILED, "no random numbers: %s", g_strerror(errno));
    return NULL;
}

/* Under AuthType=auth/slurm a host may well have no munged, and its users will never have heard of one. */
static char *
prove(const Call *call, guint32 daemon_uid, const char *nonce, const char *target, GError **error)
{
    const char *server = call->config->control.server;
    g_autoptr(GError) problem = NULL;
    char *credential = qbot_credential_encode_request(daemon_uid, nonce, target, call->body, &problem);
    g_autofree char *host = g_strndup(server, strrchr(server, ':') - server);

    if (g_error_matches(problem, QBOT_ERROR, QBOT_ERROR_UNAVAILABLE))
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_UNAVAILABLE,
                    "this host cannot prove to the qbot daemon who you are, because munged does not answer "
                    "here (%s).\n"
                    "If you can log in to %s, run the command there. \"qbot why\" and \"qbot fix\" work here "
                    "as they are.\n"
                    "Staff: run munged on both hosts with one key. It can serve qbot alone where Slurm uses "
                    "auth/slurm; "
                    "see \"Login nodes\" in qbot's operating.md.",
                    problem->message, host);
    else if (problem != NULL)
        g_propagate_error(error, g_steal_pointer(&problem));
    return credential;
}

/* Text outside a credential could be forged, so none of it is shown. After a bare "busy" the same credential
 * is sent again. MUNGE accepts a credential only once, so a forged "busy" cannot make a request happen twice.
 */
static gboolean
ask_with_credential(const Call *call, guint32 daemon_uid, QbotReply *reply, GError **error)
{
    const char *server = call->config->control.server;
    g_autofree char *target = g_strconcat("POST /v1/", call->route, NULL);
    g_autofree char *nonce = make_nonce(error);
    g_autofree char *credential = nonce ? prove(call, daemon_uid, nonce, target, error) : NULL;
    g_auto(QbotReply) outer = {0};
    gboolean reached = FALSE;

    if (credential == NULL || !post_until_admitted(call, NULL, credential, &outer, &reached, error))
        return FALSE;
    if (outer.status == QBOT_HTTP_BUSY)
        return qbot_fail(error, QBOT_ERROR_UNAVAILABLE, "%s is too busy to answer. Try again in a minute",
                         server);
    if (outer.status == 503)
        return qbot_fail(error, QBOT_ERROR_UNAVAILABLE,
                         "%s cannot check who you are just now. Staff should check that munged runs on that "
                         "host, even if Slurm does not use MUNGE",
                         server);
    if (outer.status != 200)
        return qbot_fail(
            error, QBOT_ERROR_UNAVAILABLE,
            "%s did not take the request (HTTP %u). Staff should check that the daemon there runs as %s "
            "([control] daemon_user), that munged runs on both hosts with one key, and that their clocks "
            "agree. The daemon's log says which it is",
            server, outer.status, call->config->control.daemon_user);
    if (qbot_credential_decode_reply(outer.body, daemon_uid, nonce, reply, error))
        return TRUE;
    g_prefix_error(error,
                   "the answer from %s is not believed, as it cannot be shown to come from qbot: ", server);
    return FALSE;
}

static gboolean
ask_server(const Call *call, QbotReply *reply, GError **error)
{
    guint32 daemon_uid = 0;

    if (!find_daemon_uid(call->config, &daemon_uid, error))
        return FALSE;
    do {
        if (!ask_with_credential(call, daemon_uid, reply, error))
            return FALSE;
    } while (wait_if_busy(call, reply));
    return TRUE;
}

static gboolean
ask(const Call *call, QbotReply *reply, GError **error)
{
    const QbotConfig *config = call->config;
    g_autoptr(GError) problem = NULL;
    gboolean reached = FALSE;

    if (post_until_admitted(call, config->control.socket, call->body, reply, &reached, &problem))
        return TRUE;
    if (!reached && config->control.server != NULL)
        return ask_server(call, reply, error);
    if (reached)
        return qbot_fail(error, QBOT_ERROR_UNAVAILABLE, "%s", problem->message);
    return qbot_fail(
        error, QBOT_ERROR_UNAVAILABLE,
        "%s.\nStaff can start it with \"systemctl start qbot\" or, where it runs on another host, name "
        "that host as [control] server in %s.",
        problem->message, config->path != NULL ? config->path : QBOT_CONFIG_DEFAULT_PATH);
}

/* Job ids mean something else on each cluster, so a daemon refuses a request that is for another. */
static char *
write_body(const json_t *body)
{
    g_autoptr(json_t) request = body != NULL ? json_deep_copy(body) : json_object();

    if (qbot_cluster_name() != NULL)
        json_object_set_new(request, "for_cluster", json_string(qbot_cluster_name()));
    return json_dumps(request, JSON_COMPACT);
}

static json_t *
call_within(const QbotConfig *config, const char *route, const json_t *body, long seconds, GError **error)
{
    g_autofree char *text = write_body(body);
    Call call = {config, route, text,
                 g_get_monotonic_time() + MIN(BUSY_SECONDS, seconds) * G_TIME_SPAN_SECOND, seconds};
    g_auto(QbotReply) reply = {0};

    if (text == NULL || strlen(text) > QBOT_MAX_REQUEST) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE,
                    "that is too long: a request may hold %d bytes of text", QBOT_MAX_REQUEST);
        return NULL;
    }
    return ask(&call, &reply, error) ? qbot_reply_read(&reply, error) : NULL;
}

json_t *
qbot_client_call(const QbotConfig *config, const char *route, const json_t *body, GError **error)
{
    /* These routes wait for the channels' services to answer, or replay the history. */
    static const char *const slow_routes[] = {"test", "doctor", "history-import", "history-score", NULL};

    return call_within(config, route, body,
                       g_strv_contains(slow_routes, route) ? SLOW_ANSWER_SECONDS : ANSWER_SECONDS, error);
}

json_t *
qbot_client_try(const QbotConfig *config, const char *route, const json_t *body)
{
    gint64 began = g_get_monotonic_time();
    json_t *answer = found_slow ? NULL : call_within(config, route, body, TRY_SECONDS, NULL);

    /* A millisecond is left for libcurl's rounding. */
    found_slow |= answer == NULL &&
                  g_get_monotonic_time() - began >= (TRY_SECONDS * 1000 - 1) * G_TIME_SPAN_MILLISECOND;
    return answer;
}

gboolean
qbot_client_found_busy(void)
{
    return found_busy || found_slow;
}
