/* Each listening socket has one thread, which only moves bytes. Routes and calls to munged run on
 * worker threads, so a slow route, a slow caller or a hung munged holds up nobody else. A connection carries
 * one request. */
#include "bot/control/server.h"

#include "bot/control/admission.h"
#include "bot/control/credential.h"
#include "bot/control/idle_connections.h"
#include "bot/control/listen.h"
#include "bot/control/rate_limit.h"
#include "bot/control/router.h"

#include <microhttpd.h>
#include <netdb.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    IDLE_SECONDS = 10,
    HEADER_BYTES = 16 * 1024,
    MAX_PROOFS = 32, /* requests whose credential munged has yet to judge */
    /* This leaves room for connections that are being closed, and keeps two listeners within the usual limit
     * of 1,024 descriptors. */
    MAX_CONNECTIONS = QBOT_MAX_IDLE_CONNECTIONS + QBOT_ADMIT_TOTAL + MAX_PROOFS + 48,
};

typedef struct {
    QbotServer *server;
    gboolean is_tcp;
    struct MHD_Daemon *daemon;
    QbotIdleConnections *idle;
} Listener;

struct QbotServer {
    const QbotService *service;
    QbotAdmission *admission;
    QbotRateLimit log_limit; /* so that a flood of requests is no flood of log lines */
    int proofs;              /* under way; atomic */
    Listener local, remote;
    char *socket_path;
};

typedef struct {
    Listener *listener;
    struct MHD_Connection *handle;
    int fd;
    char *peer;          /* "uid 1001", or a network address; once a credential is read, its uid */
    guint32 uid;         /* NOBODY until it is proved */
    QbotPayload request; /* it has a nonce if it came in a credential, and the answer must go in one */
    gboolean is_admitted;
    QbotReply reply;
    const char *content_type;
} Connection;

#define NOBODY G_MAXUINT32
#define METRICS "GET /metrics"
#define BUSY "you are asking faster than qbot answers. Wait a little, then try again"

static void
log_refusal(const Connection *connection, const char *reason)
{
    if (qbot_rate_limit_take(&connection->listener->server->log_limit, "", g_get_monotonic_time()) == 0)
        g_warning("refused a request from %s: %s", connection->peer, reason);
}

static void
set_caller(Connection *connection, guint32 uid)
{
    g_free(connection->peer);
    connection->peer = g_strdup_printf("uid %u", uid);
    connection->uid = uid;
}

/* The kernel names the caller of a Unix socket. On TCP, SO_PEERCRED also succeeds but means nothing, so it
 * must not be asked there. */
static void
identify_peer(Connection *connection)
{
    struct ucred credentials;
    socklen_t length = sizeof credentials;
    struct sockaddr_storage address;
    socklen_t address_length = sizeof address;
    char host[NI_MAXHOST] = "an unknown peer";

    if (connection->listener->is_tcp &&
        getpeername(connection->fd, (struct sockaddr *)&address, &address_length) == 0)
        getnameinfo((struct sockaddr *)&address, address_length, host, sizeof host, NULL, 0, NI_NUMERICHOST);
    connection->peer = g_strdup(host);
    if (!connection->listener->is_tcp &&
        getsockopt(connection->fd, SOL_SOCKET, SO_PEERCRED, &credentials, &length) == 0)
        set_caller(connection, credentials.uid);
}

/* libmicrohttpd cannot answer before it has a request, so the refusal is written to the socket directly. The
 * library closes the connection once it sees the shutdown. */
static void
close_as_busy(const Connection *connection)
{
    static const char busy[] =
        "HTTP/1.1 429 Too Many Requests\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";

    log_refusal(connection, "too many connections are open and idle");
    send(connection->fd, busy, sizeof busy - 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    shutdown(connection->fd, SHUT_RDWR);
}

static Connection *
connection_begin(Listener *listener, struct MHD_Connection *handle)
{
    Connection *connection = g_new(Connection, 1);

    *connection = (Connection){
        .listener = listener,
        .handle = handle,
        .fd = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        .uid = NOBODY,
        .content_type = "application/json",
    };
    identify_peer(connection);

    const Connection *evicted = qbot_idle_connections_add(listener->idle, connection, connection->peer);

    if (evicted != NULL)
        close_as_busy(evicted);
    return connection;
}

static void
connection_end(Connection *connection)
{
    qbot_idle_connections_remove(connection->listener->idle, connection, connection->peer);
    if (connection->is_admitted)
        qbot_admission_release(connection->listener->server->admission, connection->peer);
    qbot_payload_clear(&connection->request);
    qbot_reply_clear(&connection->reply);
    g_free(connection->peer);
    g_free(connection);
}

static void
on_connection(void *listener, struct MHD_Connection *handle, void **connection,
              enum MHD_ConnectionNotificationCode code)
{
    if (code == MHD_CONNECTION_NOTIFY_STARTED)
        *connection = connection_begin(listener, handle);
    else
        connection_end(*connection);
}

/* Takes reply. */
static void
set_reply(Connection *connection, QbotReply reply)
{
    g_autoptr(GError) error = NULL;

    connection->reply = reply;
    if (connection->request.nonce == NULL)
        return;

    char *credentials =
        qbot_credential_encode_reply(connection->uid, connection->request.nonce, &reply, &error);

    qbot_reply_clear(&reply);
    if (credentials == NULL) {
        log_refusal(connection, error->message);
        connection->reply = qbot_reply_from_error(error);
        return;
    }
    connection->reply = (QbotReply){MHD_HTTP_OK, credentials};
    connection->content_type = "text/plain";
}

static enum MHD_Result
send_reply(const Connection *connection)
{
    struct MHD_Response *response = MHD_create_response_from_buffer(
        strlen(connection->reply.body), connection->reply.body, MHD_RESPMEM_PERSISTENT);

    if (response == NULL)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, connection->content_type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");

    enum MHD_Result result = MHD_queue_response(connection->handle, connection->reply.status, response);

    MHD_destroy_response(response);
    return result;
}

static void
set_refusal(Connection *connection, guint status, const char *code, const char *reason)
{
    log_refusal(connection, status == QBOT_HTTP_BUSY ? "too many requests" : reason);
    set_reply(connection, qbot_reply_refusal(status, code, reason));
}

static enum MHD_Result
refuse(Connection *connection, guint status, const char *code, const char *reason)
{
    set_refusal(connection, status, code, reason);
    return send_reply(connection);
}

static void
suspend(gpointer connection)
{
    MHD_suspend_connection(((Connection *)connection)->handle);
}

/* Runs on a worker thread. The connection may be freed as soon as it is resumed, so that comes last. */
static void
work(gpointer data)
{
    Connection *connection = data;
    const QbotService *service = connection->listener->server->service;

    if (g_str_equal(connection->request.heading, METRICS)) {
        connection->content_type = "text/plain; version=0.0.4; charset=utf-8";
        set_reply(connection, (QbotReply){MHD_HTTP_OK, service->metrics(service->daemon)});
    } else {
        set_reply(connection, qbot_router_answer(service, connection->uid, connection->request.heading,
                                                 connection->request.body));
    }
    MHD_resume_connection(connection->handle);
}

/* From here on, nothing that came outside the credential is read. */
static gboolean
decode_credential(Connection *connection, GError **error)
{
    QbotPayload inner = {0};
    guint32 uid = NOBODY;

    if (!qbot_credential_decode_request(connection->request.body->str, &uid, &inner, error))
        return FALSE;
    qbot_payload_clear(&connection->request);
    connection->request = inner;
    set_caller(connection, uid);
    return TRUE;
}

static QbotCallerKind
kind_of(guint32 uid)
{
    if (uid == NOBODY)
        return QBOT_CALLER_UNKNOWN;
    return uid == 0 || uid == geteuid() ? QBOT_CALLER_TRUSTED : QBOT_CALLER_USER;
}

static gboolean
admit(Connection *connection)
{
    connection->is_admitted = qbot_admission_acquire(connection->listener->server->admission,
                                                     connection->peer, kind_of(connection->uid));
    return connection->is_admitted;
}

/* Runs on a worker thread. */
static void
prove_and_work(gpointer data)
{
    Connection *connection = data;
    g_autoptr(GError) error = NULL;

    if (decode_credential(connection, &error) && !admit(connection))
        set_refusal(connection, QBOT_HTTP_BUSY, "busy", BUSY);
    if (g_error_matches(error, QBOT_ERROR, QBOT_ERROR_UNAVAILABLE))
        set_refusal(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "unavailable", error->message);
    else if (error != NULL)
        set_refusal(connection, MHD_HTTP_UNAUTHORIZED, "unproved", error->message);
    g_atomic_int_add(&connection->listener->server->proofs, -1);
    if (connection->is_admitted)
        work(connection);
    else
        MHD_resume_connection(connection->handle);
}

/* Proofs have a limit of their own. All the users of a login node are one peer until they are proved, and
 * proofs that wait for munged must not use up the room of callers who need none. */
static gboolean
start_proof(Connection *connection)
{
    QbotServer *server = connection->listener->server;

    if (g_atomic_int_add(&server->proofs, 1) < MAX_PROOFS &&
        qbot_admission_start_worker(server->admission, suspend, prove_and_work, connection))
        return TRUE;
    g_atomic_int_add(&server->proofs, -1);
    return FALSE;
}

static enum MHD_Result
on_whole_request(Connection *connection)
{
    QbotAdmission *admission = connection->listener->server->admission;
    gboolean needs_proof = connection->uid == NOBODY && !g_str_equal(connection->request.heading, METRICS);

    /* A connection that was closed to make room has been told that nothing was done, so nothing may be. */
    if (!qbot_idle_connections_remove(connection->listener->idle, connection, connection->peer))
        return MHD_NO;
    if (needs_proof && !g_str_has_prefix(connection->request.heading, "POST "))
        return refuse(connection, MHD_HTTP_UNAUTHORIZED, "unproved",
                      "all but " METRICS " needs a MUNGE credential, by POST");
    if (needs_proof ? start_proof(connection)
                    : admit(connection) && qbot_admission_start_worker(admission, suspend, work, connection))
        return MHD_YES;
    return refuse(connection, QBOT_HTTP_BUSY, "busy", BUSY);
}

static gsize
body_limit(const Connection *connection)
{
    return connection->listener->is_tcp ? QBOT_MAX_ENCODED_REQUEST : QBOT_MAX_REQUEST;
}

static enum MHD_Result
on_headers(Connection *connection, const char *method, const char *path)
{
    const char *length =
        MHD_lookup_connection_value(connection->handle, MHD_HEADER_KIND, MHD_HTTP_HEADER_CONTENT_LENGTH);

    connection->request.heading = g_strdup_printf("%s %s", method, path);
    connection->request.body = g_string_new(NULL);
    if (length != NULL && g_ascii_strtoull(length, NULL, 10) > body_limit(connection))
        return refuse(connection, 413, "too-large", "a request may hold at most 64 KiB");
    return MHD_YES;
}

static enum MHD_Result
on_request(G_GNUC_UNUSED void *unused, struct MHD_Connection *handle, const char *path, const char *method,
           G_GNUC_UNUSED const char *version, const char *data, size_t *size, G_GNUC_UNUSED void **state)
{
    Connection *connection =
        MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;

    if (connection->reply.body != NULL)
        return send_reply(connection);
    if (connection->request.body == NULL)
        return on_headers(connection, method, path);
    if (*size == 0)
        return on_whole_request(connection);
    /* A chunked body gave no length, and libmicrohttpd cannot answer in the middle of one. */
    if (connection->request.body->len + *size > body_limit(connection))
        return MHD_NO;
    g_string_append_len(connection->request.body, data, (gssize)*size);
    *size = 0;
    return MHD_YES;
}

/* Takes fd; -1 stands for an error that is set already. */
static gboolean
listener_start(Listener *listener, int fd, GError **error)
{
    if (fd < 0)
        return FALSE;
    listener->idle = qbot_idle_connections_new();
    /* clang-format off */
    listener->daemon = MHD_start_daemon(
        MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, NULL,
        MHD_OPTION_LISTEN_SOCKET, fd,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, listener,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)HEADER_BYTES,
        MHD_OPTION_END);
    /* clang-format on */
    return listener->daemon != NULL || qbot_fail(error, QBOT_ERROR_FAILED, "cannot start the control server");
}

static void
listener_stop(Listener *listener)
{
    g_clear_pointer(&listener->daemon, MHD_stop_daemon);
    g_clear_pointer(&listener->idle, qbot_idle_connections_free);
}

QbotServer *
qbot_server_start(const QbotService *service, GError **error)
{
    g_autoptr(QbotSetup) setup = service->setup(service->daemon);
    const QbotConfig *config = setup->config;
    g_autoptr(QbotServer) server = g_new(QbotServer, 1);

    *server = (QbotServer){
        .service = service,
        .admission = qbot_admission_new(),
        .log_limit = QBOT_RATE_LIMIT_INIT(20, 10 * G_TIME_SPAN_SECOND),
        .local = {.server = server},
        .remote = {.server = server, .is_tcp = TRUE},
    };
    /* The socket comes last: whoever finds it may take it that the port is open too. */
    if (config->control.listen != NULL &&
        !listener_start(&server->remote, qbot_listen_tcp(config->control.listen, "[control] listen", error),
                        error))
        return NULL;
    if (!listener_start(&server->local, qbot_listen_unix(config->control.socket, error), error))
        return NULL;
    server->socket_path = g_strdup(config->control.socket);
    return g_steal_pointer(&server);
}

void
qbot_server_stop(QbotServer *server)
{
    if (server == NULL)
        return;
    if (server->socket_path != NULL)
        unlink(server->socket_path);
    /* libmicrohttpd must not be stopped while a connection is suspended. */
    qbot_admission_close(server->admission);
    listener_stop(&server->local);
    listener_stop(&server->remote);
    qbot_admission_free(server->admission);
    qbot_rate_limit_clear(&server->log_limit);
    g_free(server->socket_path);
    g_free(server);
}
