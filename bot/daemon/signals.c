#include "bot/daemon/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

static int events[2];

static void
keep(int number)
{
    int saved = errno;
    unsigned char event = (unsigned char)number;
    G_GNUC_UNUSED ssize_t written = write(events[1], &event, 1);

    errno = saved;
}

gboolean
qbot_signals_catch(GError **error)
{
    const struct sigaction action = {.sa_handler = keep, .sa_flags = SA_RESTART};

    if (pipe2(events, O_CLOEXEC | O_NONBLOCK) != 0)
        return qbot_fail(error, QBOT_ERROR_FAILED, "cannot make a pipe: %s", g_strerror(errno));
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGHUP, &action, NULL);
    /* A parent may have left it ignored, and then every program that the daemon runs would seem to succeed.
     */
    (void)signal(SIGCHLD, SIG_DFL);
    return TRUE;
}

int
qbot_signals_wait(int milliseconds)
{
    unsigned char event = 0;

    poll(&(struct pollfd){.fd = events[0], .events = POLLIN}, 1, milliseconds);
    return read(events[0], &event, 1) == 1 ? event : 0;
}
