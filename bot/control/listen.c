#include "bot/control/listen.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define SOCKET_TYPE (SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK)

/* Leaves the cause of a failure in errno. */
static int
listen_at(const struct sockaddr *address, socklen_t length)
{
    int fd = socket(address->sa_family, SOCKET_TYPE, 0);
    int on = 1;

    if (fd < 0)
        return -1;
    if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 && bind(fd, address, length) == 0 &&
        listen(fd, SOMAXCONN) == 0)
        return fd;

    int cause = errno;

    close(fd);
    errno = cause;
    return -1;
}

static gboolean
remove_if_stale(const struct sockaddr_un *address, GError **error)
{
    const char *path = address->sun_path;
    struct stat file;

    if (lstat(path, &file) != 0)
        return TRUE;
    if (!S_ISSOCK(file.st_mode))
        return qbot_fail(error, QBOT_ERROR_CONFIG, "[control] socket: %s is there already, and is no socket",
                         path);

    int probe = socket(AF_UNIX, SOCKET_TYPE, 0);

    if (probe < 0)
        return qbot_fail(error, QBOT_ERROR_FAILED, "cannot make a socket: %s", g_strerror(errno));

    gboolean is_live =
        connect(probe, (const struct sockaddr *)address, sizeof *address) == 0 || errno == EAGAIN;

    close(probe);
    if (is_live)
        return qbot_fail(error, QBOT_ERROR_FAILED, "another daemon is listening at %s", path);
    if (unlink(path) != 0)
        return qbot_fail(error, QBOT_ERROR_FAILED, "cannot remove the old socket %s: %s", path,
                         g_strerror(errno));
    return TRUE;
}

int
qbot_listen_unix(const char *path, GError **error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    if (g_strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_CONFIG, "[control] socket: %s is longer than %zu bytes",
                    path, sizeof address.sun_path - 1);
        return -1;
    }
    if (!remove_if_stale(&address, error))
        return -1;

    int fd = listen_at((const struct sockaddr *)&address, sizeof address);

    if (fd >= 0 && chmod(path, 0666) == 0)
        return fd;
    g_set_error(
        error, QBOT_ERROR, QBOT_ERROR_FAILED,
        "cannot listen at %s ([control] socket): %s. Its folder must exist, and belong to the daemon's user",
        path, g_strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}

int
qbot_listen_tcp(const char *address, const char *key, GError **error)
{
    const char *colon = strrchr(address, ':');
    g_autofree char *host = g_strndup(address, colon != NULL ? (gsize)(colon - address) : 0);
    struct addrinfo wanted = {.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;

    g_strstrip(g_strdelimit(host, "[]*", ' '));

    int failure =
        getaddrinfo(*host != '\0' ? host : NULL, colon != NULL ? colon + 1 : address, &wanted, &found);
    int fd = -1;

    for (const struct addrinfo *at = found; at != NULL && fd < 0; at = at->ai_next)
        fd = listen_at(at->ai_addr, at->ai_addrlen);
    if (fd < 0)
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_FAILED, "cannot listen at %s (%s): %s", address, key,
                    failure != 0 ? gai_strerror(failure) : g_strerror(errno));
    if (found != NULL)
        freeaddrinfo(found);
    return fd;
}
