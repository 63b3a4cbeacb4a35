#include "bot/base/command.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_OUTPUT_BYTES ((gsize)64 * 1024)

typedef struct {
    const char *program; /* errors name only this: the arguments may hold a secret */
    pid_t pid;
    gint64 seconds;
    gint64 deadline; /* on the monotonic clock */
} Child;

/* posix_spawn() rather than GLib, whose fork() would copy the page tables of a daemon holding the whole
 * queue. The child leads a process group, so that what it starts can be killed with it. */
static gboolean
start(Child *child, char **argv, int output, GError **error)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigset_t all;

    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    /* Its complaints may quote a token, and must not reach the log. */
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

    int failure = posix_spawnp(&child->pid, argv[0], &files, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (failure != 0)
        return qbot_fail(error, QBOT_ERROR_FAILED, "cannot run %s: %s", child->program, g_strerror(failure));
    return TRUE;
}

static gboolean
check_deadline(const Child *child, GError **error)
{
    if (g_get_monotonic_time() < child->deadline)
        return TRUE;
    return qbot_fail(error, QBOT_ERROR_UNAVAILABLE,
                     "%s did not finish in %" G_GINT64_FORMAT " s, and was stopped", child->program,
                     child->seconds);
}

static gboolean
read_to_end(const Child *child, int from, GString *output, GError **error)
{
    while (check_deadline(child, error)) {
        struct pollfd ready = {.fd = from, .events = POLLIN};
        char block[4096];

        if (poll(&ready, 1, 100) <= 0)
            continue;

        gssize length = read(from, block, sizeof block);
        if (length == 0)
            return TRUE;
        if (length > 0)
            g_string_append_len(output, block, length);
        if (output->len > MAX_OUTPUT_BYTES)
            return qbot_fail(error, QBOT_ERROR_FAILED, "%s printed more than %" G_GSIZE_FORMAT " KiB",
                             child->program, MAX_OUTPUT_BYTES / 1024);
    }
    return FALSE;
}

/* A program can close its output and then hang. */
static gboolean
await_exit(const Child *child, int *status, GError **error)
{
    for (gulong pause = 100; waitpid(child->pid, status, WNOHANG) == 0; pause = MIN(2 * pause, 50000)) {
        if (!check_deadline(child, error))
            return FALSE;
        g_usleep(pause);
    }
    return TRUE;
}

static gboolean
finish(const Child *child, int from, GString *output, GError **error)
{
    int status = 0;

    if (!read_to_end(child, from, output, error) || !await_exit(child, &status, error)) {
        kill(-child->pid, SIGKILL);
        waitpid(child->pid, NULL, 0);
        return FALSE;
    }
    if (WIFSIGNALED(status))
        return qbot_fail(error, QBOT_ERROR_FAILED, "%s was ended by signal %d", child->program,
                         WTERMSIG(status));
    if (WEXITSTATUS(status) != 0)
        return qbot_fail(error, QBOT_ERROR_FAILED, "%s exited with status %d", child->program,
                         WEXITSTATUS(status));
    return TRUE;
}

static gboolean
run(const char *command_line, const char *argument, gint64 seconds, GString *output, GError **error)
{
    g_auto(GStrv) argv = NULL;
    int count = 0;
    int ends[2];

    /* GLib's own complaint would quote the whole line. */
    if (!g_shell_parse_argv(command_line, &count, &argv, NULL))
        return qbot_fail(error, QBOT_ERROR_CONFIG, "the command is empty, or a quote in it is not closed");
    argv = g_renew(char *, argv, count + 2);
    argv[count] = g_strdup(argument);
    argv[count + 1] = NULL;

    if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
        return FALSE;

    Child child = {.program = argv[0],
                   .seconds = seconds,
                   .deadline = g_get_monotonic_time() + seconds * G_USEC_PER_SEC};
    gboolean started = start(&child, argv, ends[1], error);
    close(ends[1]);
    gboolean done = started && finish(&child, ends[0], output, error);
    close(ends[0]);
    return done;
}

char *
qbot_command_output(const char *command_line, const char *argument, gint64 deadline_seconds, GError **error)
{
    g_autoptr(GString) output = g_string_new(NULL);

    return run(command_line, argument, deadline_seconds, output, error) ? g_strdup(g_strstrip(output->str))
                                                                        : NULL;
}
