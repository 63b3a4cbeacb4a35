/* One thread moves the bytes and makes the pages. So a flood can take one processor at most, and none of the
 * threads that poll, send or answer commands. A connection carries one request. Nothing here writes to the
 * log, since a request's path is a secret. */
#include "bot/web/server.h"

#include "bot/control/listen.h"
#include "bot/web/router.h"

#include <microhttpd.h>
#include <string.h>
#include <sys/socket.h>

enum {
    IDLE_SECONDS = 10,
    /* With the control server's connections, these leave room for Slurm within 1,024 descriptors. */
    MAX_OPEN = 100,
    MAX_CLOSING = 20,
};

struct QbotWebServer {
    QbotWebRouter *router;
    struct MHD_Daemon *daemon;
    GQueue open; /* Connection, oldest first */
};

typedef struct {
    int fd;
    GString *body; /* NULL until the headers have come */
} Connection;

static const char *const fixed_headers[][2] = {
    {"Cache-Control", "no-store"},
    {"Referrer-Policy", "no-referrer"},
    {"X-Content-Type-Options", "nosniff"},
    {"X-Frame-Options", "DENY"},
    {"X-Robots-Tag", "noindex, nofollow"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Content-Type", "text/html; charset=utf-8"},
    {"Connection", "close"},
};

/* The oldest connection makes room for a new one, so callers that hold theirs open shut nobody out. */
static Connection *
connection_open(QbotWebServer *server, struct MHD_Connection *handle)
{
    Connection *connection = g_new0(Connection, 1);

    connection->fd = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    g_queue_push_tail(&server->open, connection);
    if (server->open.length > MAX_OPEN)
        shutdown(((Connection *)g_queue_pop_head(&server->open))->fd, SHUT_RDWR);
    return connection;
}

static void
connection_close(QbotWebServer *server, Connection *connection)
{
    g_queue_remove(&server->open, connection);
    if (connection->body != NULL)
        g_string_free(connection->body, TRUE);
    g_free(connection);
}

static void
on_connection(void *server, struct MHD_Connection *handle, void **connection,
              enum MHD_ConnectionNotificationCode code)
{
    if (code == MHD_CONNECTION_NOTIFY_STARTED)
        *connection = connection_open(server, handle);
    else
        connection_close(server, *connection);
}

static void
add_headers(struct MHD_Response *reply, const QbotWebResponse *response)
{
    g_autofree char *wait = g_strdup_printf("%" G_GINT64_FORMAT, response->retry_after);

    for (gsize i = 0; i < G_N_ELEMENTS(fixed_headers); i++)
        MHD_add_response_header(reply, fixed_headers[i][0], fixed_headers[i][1]);
    MHD_add_response_header(reply, "Content-Security-Policy",
                            response->policy != NULL ? response->policy : "default-src 'none'");
    if (response->location != NULL)
        MHD_add_response_header(reply, "Location", response->location);
    if (response->retry_after > 0)
        MHD_add_response_header(reply, "Retry-After", wait);
    if (response->status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(reply, "Allow", "GET, HEAD, POST");
}

static enum MHD_Result
send_response(struct MHD_Connection *handle, const QbotWebResponse *response)
{
    char *html = response->html != NULL ? response->html : "";
    struct MHD_Response *reply = MHD_create_response_from_buffer(strlen(html), html, MHD_RESPMEM_MUST_COPY);

    if (reply == NULL)
        return MHD_NO;
    add_headers(reply, response);

    enum MHD_Result result = MHD_queue_response(handle, response->status, reply);

    MHD_destroy_response(reply);
    return result;
}

static enum MHD_Result
on_headers(struct MHD_Connection *handle, Connection *connection)
{
    const char *length = MHD_lookup_connection_value(handle, MHD_HEADER_KIND, "Content-Length");

    connection->body = g_string_new(NULL);
    if (length != NULL && g_ascii_strtoull(length, NULL, 10) > QBOT_WEB_MAX_BODY)
        return send_response(handle,
                             &(QbotWebResponse){.status = 413, .html = "A form may hold at most 4 KiB."});
    return MHD_YES;
}

static enum MHD_Result
on_request(void *data, struct MHD_Connection *handle, const char *path, const char *method,
           G_GNUC_UNUSED const char *version, const char *piece, size_t *size, G_GNUC_UNUSED void **state)
{
    const QbotWebServer *server = data;
    Connection *connection =
        MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;

    if (connection->body == NULL)
        return on_headers(handle, connection);
    /* A chunked body gave no length, and libmicrohttpd cannot answer in the middle of one. */
    if (connection->body->len + *size > QBOT_WEB_MAX_BODY)
        return MHD_NO;
    if (*size > 0) {
        g_string_append_len(connection->body, piece, (gssize)*size);
        *size = 0;
        return MHD_YES;
    }

    const QbotWebRequest request = {
        .method = method,
        .path = path,
        .done = MHD_lookup_connection_value(handle, MHD_GET_ARGUMENT_KIND, "done"),
        .content_type = MHD_lookup_connection_value(handle, MHD_HEADER_KIND, "Content-Type"),
        .body = connection->body->str,
        .body_length = connection->body->len,
    };
    g_auto(QbotWebResponse) response =
        qbot_web_router_answer(server->router, &request, g_get_real_time() / G_USEC_PER_SEC);

    return send_response(handle, &response);
}

/* Decoding would give one link many spellings, and let %00 hide the rest of a path. */
static size_t
leave_escaped(G_GNUC_UNUSED void *data, G_GNUC_UNUSED struct MHD_Connection *handle, char *text)
{
    return strlen(text);
}

QbotWebServer *
qbot_web_server_start(const QbotService *service, GError **error)
{
    g_autoptr(QbotSetup) setup = service->setup(service->daemon);
    QbotWebServer *server = g_new0(QbotWebServer, 1);

    server->router = qbot_web_router_new(service, error);

    int fd = server->router != NULL ? qbot_listen_tcp(setup->config->web.listen, "[web] listen", error) : -1;

    /* clang-format off */
    server->daemon = fd < 0 ? NULL : MHD_start_daemon(
        MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, on_request, server,
        MHD_OPTION_LISTEN_SOCKET, fd,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
        MHD_OPTION_UNESCAPE_CALLBACK, leave_escaped, NULL,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)(MAX_OPEN + MAX_CLOSING),
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)QBOT_WEB_MAX_HEADERS,
        MHD_OPTION_END);
    /* clang-format on */
    if (server->daemon != NULL)
        return server;
    if (fd >= 0)
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_FAILED, "cannot start the web server");
    qbot_web_server_stop(server);
    return NULL;
}

void
qbot_web_server_stop(QbotWebServer *server)
{
    if (server == NULL)
        return;
    g_clear_pointer(&server->daemon, MHD_stop_daemon);
    qbot_web_router_free(server->router);
    g_free(server);
}
