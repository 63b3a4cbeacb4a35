#include "bot/base/command.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEFAULT_OUTPUT_BYTES ((gsize)64 * 1024)

enum {
    STREAMS = 3 /* standard input, output and error, under their usual numbers */
};

typedef struct {
    const QbotCommandLine *command;
    const char *program; /* errors name only this, because the arguments may hold a secret */
    pid_t pid;
    gint64 deadline; /* on the monotonic clock */
    gsize most_bytes;
} Child;

/* GLib's fork() would copy the page tables of a daemon that holds the whole queue, so this uses
 * posix_spawn(). The child leads a process group, so that what it starts can be killed with it. */
static gboolean
start(Child *child, const int *streams, GError **error)
{
    const QbotCommandLine *command = child->command;
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigset_t all;

    posix_spawn_file_actions_init(&files);
    for (int stream = 0; stream < STREAMS; stream++)
        posix_spawn_file_actions_adddup2(&files, streams[stream], stream);
    posix_spawn_file_actions_addclosefrom_np(&files, STREAMS);

    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

    int failure = posix_spawnp(&child->pid, child->program, &files, &attributes, command->argv,
                               command->environment != NULL ? command->environment : environ);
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
                     child->command->seconds);
}

/* Reads what the stream has ready. At its end the descriptor is set to -1, which poll() skips. */
static void
read_ready(struct pollfd *stream, GString *text)
{
    char block[4096];
    gssize length = stream->revents != 0 ? read(stream->fd, block, sizeof block) : -1;

    if (length > 0)
        g_string_append_len(text, block, length);
    if (length == 0)
        stream->fd = -1;
}

/* A program can close its output and then hang, or exit and leave its output open in a child of its own. */
static gboolean
await_exit(const Child *child, int output, int errors, QbotCommandResult *result, GError **error)
{
    struct pollfd streams[] = {{.fd = output, .events = POLLIN}, {.fd = errors, .events = POLLIN}};
    gboolean exited = FALSE;

    while (check_deadline(child, error)) {
        gboolean open = streams[0].fd >= 0 || streams[1].fd >= 0;

        if (poll(streams, G_N_ELEMENTS(streams), exited ? 0 : open ? 50 : 1) > 0) {
            read_ready(&streams[0], result->output);
            read_ready(&streams[1], result->errors);
        } else if (exited) {
            return TRUE;
        }
        exited = exited || waitpid(child->pid, &result->wait_status, WNOHANG) != 0;
        if (MAX(result->output->len, result->errors->len) > child->most_bytes)
            return qbot_fail(error, QBOT_ERROR_FAILED, "%s printed more than %" G_GSIZE_FORMAT " KiB",
                             child->program, child->most_bytes / 1024);
    }
    return FALSE;
}

/* The input is a file in memory and not a pipe, so a program that never reads it cannot block its caller. */
static int
open_input(const QbotCommandLine *command, GError **error)
{
    int file = memfd_create("input", MFD_CLOEXEC);

    if (file >= 0 && pwrite(file, command->input != NULL ? command->input : "", command->input_length, 0) ==
                         (gssize)command->input_length)
        return file;
    g_set_error(error, QBOT_ERROR, QBOT_ERROR_FAILED, "cannot prepare the input of %s: %s", command->argv[0],
                g_strerror(errno));
    if (file >= 0)
        close(file);
    return -1;
}

static void
close_all(const int *descriptors, gsize count)
{
    for (gsize i = 0; i < count; i++) {
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    }
}

gboolean
qbot_command_run(const QbotCommandLine *command, QbotCommandResult *result, GError **error)
{
    Child child = {.command = command,
                   .program = command->argv[0],
                   .deadline = g_get_monotonic_time() + command->seconds * G_USEC_PER_SEC,
                   .most_bytes = command->most_bytes > 0 ? command->most_bytes : DEFAULT_OUTPUT_BYTES};
    int input = open_input(command, error), output[2] = {-1, -1}, errors[2] = {-1, -1};
    gboolean opened = input >= 0 && g_unix_open_pipe(output, FD_CLOEXEC, error) &&
                      g_unix_open_pipe(errors, FD_CLOEXEC, error);
    const int theirs[STREAMS] = {input, output[1], errors[1]}, ours[] = {output[0], errors[0]};
    gboolean started = opened && start(&child, theirs, error);

    *result = (QbotCommandResult){.output = g_string_new(NULL), .errors = g_string_new(NULL)};
    close_all(theirs, STREAMS);

    gboolean finished = started && await_exit(&child, output[0], errors[0], result, error);

    if (started && !finished) {
        kill(-child.pid, SIGKILL);
        waitpid(child.pid, NULL, 0);
    }
    close_all(ours, G_N_ELEMENTS(ours));
    return finished;
}

void
qbot_command_result_clear(QbotCommandResult *result)
{
    if (result->output == NULL)
        return;
    g_string_free(g_steal_pointer(&result->output), TRUE);
    g_string_free(g_steal_pointer(&result->errors), TRUE);
}

gboolean
qbot_command_check_status(const char *program, int wait_status, GError **error)
{
    if (WIFSIGNALED(wait_status))
        return qbot_fail(error, QBOT_ERROR_FAILED, "%s was ended by signal %d", program,
                         WTERMSIG(wait_status));
    if (WEXITSTATUS(wait_status) != 0)
        return qbot_fail(error, QBOT_ERROR_FAILED, "%s exited with status %d", program,
                         WEXITSTATUS(wait_status));
    return TRUE;
}

GStrv
qbot_command_split(const char *command_line, const char *argument, GError **error)
{
    GStrv argv = NULL;
    int count = 0;

    /* GLib's own complaint would quote the whole line. */
    if (!g_shell_parse_argv(command_line, &count, &argv, NULL)) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_CONFIG,
                    "the command is empty, or a quote in it is not closed");
        return NULL;
    }
    argv = g_renew(char *, argv, count + 2);
    argv[count] = g_strdup(argument);
    argv[count + 1] = NULL;
    return argv;
}

char *
qbot_command_output(const char *command_line, const char *argument, gint64 deadline_seconds, GError **error)
{
    g_auto(GStrv) argv = qbot_command_split(command_line, argument, error);
    g_auto(QbotCommandResult) result = {0};

    /* What it writes to standard error may quote a token, so that is dropped. */
    if (argv == NULL ||
        !qbot_command_run(&(QbotCommandLine){.argv = argv, .seconds = deadline_seconds}, &result, error) ||
        !qbot_command_check_status(argv[0], result.wait_status, error))
        return NULL;
    return g_strdup(g_strstrip(result.output->str));
}
