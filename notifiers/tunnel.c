#include "notifiers/tunnel.h"

#include "notifiers/common.h"
#include "notifiers/transfer.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

struct QbotTunnel {
    CURL *connection; /* owns server */
    int server, listener;
    gint64 deadline;
    char *address;
    pthread_t thread;
    gboolean is_carrying;
};

static gboolean
await(const QbotTunnel *tunnel, struct pollfd *sockets, nfds_t count)
{
    while (g_get_monotonic_time() < tunnel->deadline)
        if (poll(sockets, count, (int)qbot_milliseconds_until(tunnel->deadline)) > 0)
            return TRUE;
    return FALSE;
}

/* FALSE when either side has closed, or the time is up. */
static gboolean
forward(const QbotTunnel *tunnel, int from, int to)
{
    char bytes[16384];
    ssize_t length = recv(from, bytes, sizeof bytes, MSG_DONTWAIT);
    struct pollfd room = {.fd = to, .events = POLLOUT};

    if (length < 0)
        return errno == EAGAIN;
    for (ssize_t done = 0; done < length;) {
        if (!await(tunnel, &room, 1))
            return FALSE;

        ssize_t sent = send(to, bytes + done, length - done, MSG_DONTWAIT | MSG_NOSIGNAL);

        if (sent < 0 && errno != EAGAIN)
            return FALSE;
        done += MAX(sent, 0);
    }
    return length > 0;
}

static gpointer
carry(gpointer data)
{
    const QbotTunnel *tunnel = data;
    struct pollfd arrival = {.fd = tunnel->listener, .events = POLLIN};
    int client = await(tunnel, &arrival, 1) ? accept4(tunnel->listener, NULL, NULL, SOCK_CLOEXEC) : -1;
    struct pollfd ends[] = {{.fd = client, .events = POLLIN}, {.fd = tunnel->server, .events = POLLIN}};

    shutdown(tunnel->listener, SHUT_RDWR);
    if (client < 0)
        return NULL;
    setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    while (await(tunnel, ends, G_N_ELEMENTS(ends)))
        if (!forward(tunnel, tunnel->server, client) || !forward(tunnel, client, tunnel->server))
            break;
    close(client);
    return NULL;
}

/* Asked only to connect, libcurl says nothing to the server, whatever the scheme. */
static gboolean
connect_to_server(QbotTunnel *tunnel, const char *host, const char *port, QbotOutcome *failure)
{
    g_autofree char *url = g_strdup_printf("http://%s:%s", host, port);

    qbot_transfer_begin(tunnel->connection, url, NULL, tunnel->deadline);
    curl_easy_setopt(tunnel->connection, CURLOPT_PROXY, "");
    curl_easy_setopt(tunnel->connection, CURLOPT_CONNECT_ONLY, 1L);
    if (!qbot_transfer_run(tunnel->connection, failure))
        return FALSE;
    curl_easy_getinfo(tunnel->connection, CURLINFO_ACTIVESOCKET, &tunnel->server);
    return TRUE;
}

static gboolean
open_listener(QbotTunnel *tunnel, QbotOutcome *failure)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;

    tunnel->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (tunnel->listener < 0 || bind(tunnel->listener, (struct sockaddr *)&address, size) != 0 ||
        listen(tunnel->listener, 1) != 0 ||
        getsockname(tunnel->listener, (struct sockaddr *)&address, &size) != 0) {
        *failure = qbot_outcome(QBOT_SEND_RETRY, "cannot open a loopback port: %s", g_strerror(errno));
        return FALSE;
    }
    tunnel->address = g_strdup_printf("127.0.0.1:%d", ntohs(address.sin_port));
    return TRUE;
}

QbotTunnel *
qbot_tunnel_open(const char *host, const char *port, gint64 deadline, QbotOutcome *failure)
{
    g_autoptr(QbotTunnel) tunnel = g_new0(QbotTunnel, 1);

    *tunnel = (QbotTunnel){.connection = curl_easy_init(), .listener = -1, .deadline = deadline};
    if (!connect_to_server(tunnel, host, port, failure) || !open_listener(tunnel, failure))
        return NULL;
    tunnel->is_carrying = pthread_create(&tunnel->thread, NULL, carry, tunnel) == 0;
    if (!tunnel->is_carrying) {
        *failure = qbot_outcome(QBOT_SEND_RETRY, "cannot start a thread");
        return NULL;
    }
    return g_steal_pointer(&tunnel);
}

const char *
qbot_tunnel_address(const QbotTunnel *tunnel)
{
    return tunnel->address;
}

void
qbot_tunnel_close(QbotTunnel *tunnel)
{
    if (tunnel->is_carrying) {
        shutdown(tunnel->listener, SHUT_RDWR);
        shutdown(tunnel->server, SHUT_RDWR);
        pthread_join(tunnel->thread, NULL);
    }
    if (tunnel->listener >= 0)
        close(tunnel->listener);
    curl_easy_cleanup(tunnel->connection);
    g_free(tunnel->address);
    g_free(tunnel);
}
