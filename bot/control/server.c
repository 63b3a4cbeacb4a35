/* Each listener has one thread, which only moves bytes and learns who is calling. Routes run on the desk's
 * threads, so a slow route or a slow caller holds up nobody else. A connection carries one request. */
#include "bot/control/server.h"

#include "bot/control/desk.h"
#include "bot/control/dispatch.h"
#include "bot/control/listen.h"
#include "bot/control/lobby.h"
#include "bot/control/rate.h"
#include "bot/control/seal.h"

#include <microhttpd.h>
#include <netdb.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    IDLE_SECONDS = 10,
    HEADER_BYTES = 16 * 1024,
    /* With room for those that are being closed, and two listeners within 1,024 descriptors. */
    MAX_CONNECTIONS = QBOT_LOBBY_SIZE + QBOT_DESK_PLACES + 80,
};

typedef struct {
    QbotServer *server;
    gboolean is_tcp;
    struct MHD_Daemon *daemon;
    QbotLobby *lobby;
} Listener;

struct QbotServer {
    QbotService *service;
    QbotDesk *desk;
    QbotRate complaints; /* so that a flood of requests is no flood of log lines */
    Listener local, remote;
    char *socket_path;
};

typedef struct {
    Listener *listener;
    struct MHD_Connection *connection;
    int fd;
    char *peer;         /* "uid 1001", or a network address; once a credential is read, its uid */
    guint32 uid;        /* NOBODY until it is proved */
    QbotParcel request; /* it has a nonce if it came in a credential, and the answer must go in one */
    gboolean has_place;
    QbotReply reply;
    const char *content_type;
} Visit;

#define NOBODY G_MAXUINT32
#define METRICS "GET /metrics"
#define BUSY "you are asking faster than qbot answers. Wait a little, then try again"

static void
complain(const Visit *visit, const char *reason)
{
    if (qbot_rate_take(&visit->listener->server->complaints, "", g_get_monotonic_time()) == 0)
        g_warning("refused a request from %s: %s", visit->peer, reason);
}

static void
set_caller(Visit *visit, guint32 uid)
{
    g_free(visit->peer);
    visit->peer = g_strdup_printf("uid %u", uid);
    visit->uid = uid;
}

/* On TCP, SO_PEERCRED succeeds too, and means nothing. */
static void
identify_peer(Visit *visit)
{
    struct ucred credentials;
    socklen_t length = sizeof credentials;
    struct sockaddr_storage address;
    socklen_t address_length = sizeof address;
    char host[NI_MAXHOST] = "an unknown peer";

    if (visit->listener->is_tcp && getpeername(visit->fd, (struct sockaddr *)&address, &address_length) == 0)
        getnameinfo((struct sockaddr *)&address, address_length, host, sizeof host, NULL, 0, NI_NUMERICHOST);
    visit->peer = g_strdup(host);
    if (!visit->listener->is_tcp &&
        getsockopt(visit->fd, SOL_SOCKET, SO_PEERCRED, &credentials, &length) == 0)
        set_caller(visit, credentials.uid);
}

/* libmicrohttpd cannot answer before it has a request, and closes the connection once it sees the shutdown.
 */
static void
turn_out(const Visit *visit)
{
    static const char busy[] =
        "HTTP/1.1 429 Too Many Requests\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";

    complain(visit, "too many connections are open and idle");
    send(visit->fd, busy, sizeof busy - 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    shutdown(visit->fd, SHUT_RDWR);
}

static Visit *
visit_begin(Listener *listener, struct MHD_Connection *connection)
{
    Visit *visit = g_new(Visit, 1);

    *visit = (Visit){
        .listener = listener,
        .connection = connection,
        .fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        .uid = NOBODY,
        .content_type = "application/json",
    };
    identify_peer(visit);

    const Visit *unlucky = qbot_lobby_enter(listener->lobby, visit, visit->peer);

    if (unlucky != NULL)
        turn_out(unlucky);
    return visit;
}

static void
visit_end(Visit *visit)
{
    qbot_lobby_leave(visit->listener->lobby, visit, visit->peer);
    if (visit->has_place)
        qbot_desk_release(visit->listener->server->desk, visit->peer);
    qbot_parcel_clear(&visit->request);
    qbot_reply_clear(&visit->reply);
    g_free(visit->peer);
    g_free(visit);
}

static void
on_connection(void *listener, struct MHD_Connection *connection, void **visit,
              enum MHD_ConnectionNotificationCode code)
{
    if (code == MHD_CONNECTION_NOTIFY_STARTED)
        *visit = visit_begin(listener, connection);
    else
        visit_end(*visit);
}

/* Takes reply. */
static void
set_reply(Visit *visit, QbotReply reply)
{
    g_autoptr(GError) error = NULL;

    visit->reply = reply;
    if (visit->request.nonce == NULL)
        return;

    char *sealed = qbot_seal_reply(visit->uid, visit->request.nonce, &reply, &error);

    qbot_reply_clear(&reply);
    if (sealed == NULL) {
        complain(visit, error->message);
        visit->reply = qbot_reply_from_error(error);
        return;
    }
    visit->reply = (QbotReply){MHD_HTTP_OK, sealed};
    visit->content_type = "text/plain";
}

static enum MHD_Result
send_reply(const Visit *visit)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(visit->reply.body), visit->reply.body, MHD_RESPMEM_PERSISTENT);

    if (response == NULL)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, visit->content_type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");

    enum MHD_Result result = MHD_queue_response(visit->connection, visit->reply.status, response);

    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result
refuse(Visit *visit, guint status, const char *code, const char *reason)
{
    complain(visit, status == QBOT_HTTP_BUSY ? "too many requests" : reason);
    set_reply(visit, qbot_reply_refusal(status, code, reason));
    return send_reply(visit);
}

static void
suspend(gpointer visit)
{
    MHD_suspend_connection(((Visit *)visit)->connection);
}

/* On a thread of the desk's. The visit may be gone as soon as it is resumed. */
static void
work(gpointer data)
{
    Visit *visit = data;
    QbotService *service = visit->listener->server->service;

    if (g_str_equal(visit->request.heading, METRICS)) {
        visit->content_type = "text/plain; version=0.0.4; charset=utf-8";
        set_reply(visit, (QbotReply){MHD_HTTP_OK, qbot_service_metrics(service)});
    } else {
        set_reply(visit, qbot_dispatch(service, visit->uid, visit->request.heading, visit->request.body));
    }
    MHD_resume_connection(visit->connection);
}

/* From here on, nothing that came outside the credential is read. */
static gboolean
open_credential(Visit *visit, GError **error)
{
    QbotParcel inner = {0};
    guint32 uid = NOBODY;

    if (!g_str_has_prefix(visit->request.heading, "POST "))
        return qbot_fail(error, QBOT_ERROR_DENIED, "all but " METRICS " needs a MUNGE credential, by POST");
    if (!qbot_unseal_request(visit->request.body->str, &uid, &inner, error))
        return FALSE;
    qbot_parcel_clear(&visit->request);
    visit->request = inner;
    set_caller(visit, uid);
    return TRUE;
}

static QbotCallerKind
kind_of(guint32 uid)
{
    if (uid == NOBODY)
        return QBOT_CALLER_UNKNOWN;
    return uid == 0 || uid == geteuid() ? QBOT_CALLER_TRUSTED : QBOT_CALLER_USER;
}

static enum MHD_Result
on_whole_request(Visit *visit)
{
    QbotDesk *desk = visit->listener->server->desk;
    gboolean needs_proof = visit->uid == NOBODY && !g_str_equal(visit->request.heading, METRICS);
    g_autoptr(GError) error = NULL;

    /* One that was turned out has been told that nothing was done. */
    if (!qbot_lobby_leave(visit->listener->lobby, visit, visit->peer))
        return MHD_NO;
    if (needs_proof && !open_credential(visit, &error))
        return refuse(visit, MHD_HTTP_UNAUTHORIZED, "unproved", error->message);
    visit->has_place = qbot_desk_admit(desk, visit->peer, kind_of(visit->uid));
    if (!visit->has_place || !qbot_desk_start(desk, suspend, work, visit))
        return refuse(visit, QBOT_HTTP_BUSY, "busy", BUSY);
    return MHD_YES;
}

static gsize
body_limit(const Visit *visit)
{
    return visit->listener->is_tcp ? QBOT_MAX_SEALED_REQUEST : QBOT_MAX_REQUEST;
}

static enum MHD_Result
on_headers(Visit *visit, const char *method, const char *path)
{
    const char *length =
        MHD_lookup_connection_value(visit->connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_CONTENT_LENGTH);

    visit->request.heading = g_strdup_printf("%s %s", method, path);
    visit->request.body = g_string_new(NULL);
    if (length != NULL && g_ascii_strtoull(length, NULL, 10) > body_limit(visit))
        return refuse(visit, 413, "too-large", "a request may hold at most 64 KiB");
    return MHD_YES;
}

static enum MHD_Result
on_request(G_GNUC_UNUSED void *unused, struct MHD_Connection *connection, const char *path,
           const char *method, G_GNUC_UNUSED const char *version, const char *data, size_t *size,
           G_GNUC_UNUSED void **state)
{
    Visit *visit = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;

    if (visit->reply.body != NULL)
        return send_reply(visit);
    if (visit->request.body == NULL)
        return on_headers(visit, method, path);
    if (*size == 0)
        return on_whole_request(visit);
    /* A chunked body gave no length, and libmicrohttpd cannot answer in the middle of one. */
    if (visit->request.body->len + *size > body_limit(visit))
        return MHD_NO;
    g_string_append_len(visit->request.body, data, (gssize)*size);
    *size = 0;
    return MHD_YES;
}

/* Takes fd; -1 stands for an error that is set already. */
static gboolean
listener_start(Listener *listener, int fd, GError **error)
{
    if (fd < 0)
        return FALSE;
    listener->lobby = qbot_lobby_new();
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
    g_clear_pointer(&listener->lobby, qbot_lobby_free);
}

QbotServer *
qbot_server_start(QbotService *service, GError **error)
{
    g_autoptr(QbotSetup) setup = qbot_service_setup(service);
    const QbotConfig *config = setup->config;
    g_autoptr(QbotServer) server = g_new(QbotServer, 1);

    *server = (QbotServer){
        .service = service,
        .desk = qbot_desk_new(),
        .complaints = QBOT_RATE_INIT(20, 10 * G_TIME_SPAN_SECOND),
        .local = {.server = server},
        .remote = {.server = server, .is_tcp = TRUE},
    };
    /* The socket comes last: whoever finds it may take it that the port is open too. */
    if (config->control.listen != NULL &&
        !listener_start(&server->remote, qbot_listen_tcp(config->control.listen, error), error))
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
    qbot_desk_close(server->desk);
    listener_stop(&server->local);
    listener_stop(&server->remote);
    qbot_desk_free(server->desk);
    qbot_rate_clear(&server->complaints);
    g_free(server->socket_path);
    g_free(server);
}
