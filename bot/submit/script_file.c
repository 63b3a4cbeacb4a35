/* Finds and reads a submission's script. */
#include "bot/base/text.h"
#include "bot/submit/submission.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Slurm takes 4 MB unless a site says otherwise. */
enum {
    MOST_MEGABYTES = 16
};

static gboolean
fail_to_read(const char *name, int number, GError **error)
{
    g_autofree char *shown = qbot_text_line(name, 200);

    return qbot_fail(error, number == ENOENT ? QBOT_ERROR_NOT_FOUND : QBOT_ERROR_FAILED,
                     "cannot read the script %s: %s", shown, g_strerror(number));
}

static gboolean
read_all(QbotSubmission *submission, int descriptor, const char *name, GError **error)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    char block[65536];

    for (ssize_t count; (count = read(descriptor, block, sizeof block)) != 0;) {
        if (count < 0)
            return fail_to_read(name, errno, error);
        if (g_string_append_len(bytes, block, count)->len > (gsize)MOST_MEGABYTES << 20)
            return qbot_fail(error, QBOT_ERROR_FAILED, "that is no batch script: it is larger than %d MB",
                             MOST_MEGABYTES);
    }
    qbot_submission_set_script(submission, bytes->str, bytes->len);
    return TRUE;
}

/* sed -i writes a new file in the same folder. */
static void
note_file(QbotSubmission *submission, QbotScriptSource source, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *folder = g_path_get_dirname(real != NULL ? real : path);

    submission->source = source;
    submission->path = path;
    submission->is_link = g_file_test(path, G_FILE_TEST_IS_SYMLINK);
    submission->is_editable = access(path, W_OK) == 0 && access(folder, W_OK) == 0;
}

static gboolean
read_standard_input(QbotSubmission *submission, GError **error)
{
    g_autofree char *path = g_file_read_link("/proc/self/fd/0", NULL);

    if (isatty(STDIN_FILENO))
        return qbot_fail(error, QBOT_ERROR_USAGE,
                         "name a script, as you would for sbatch: qbot check job.sh\n"
                         "\"qbot help check\" tells more.");
    submission->source = QBOT_SCRIPT_PIPED;
    if (path != NULL && g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(path, R_OK) == 0)
        note_file(submission, QBOT_SCRIPT_REDIRECTED, qbot_arena_intern(submission->arena, path));
    return read_all(submission, STDIN_FILENO, "on standard input", error);
}

/* As sbatch does, this looks in the current folder and then along the PATH. */
static const char *
find_script(QbotArena *arena, const char *name)
{
    g_auto(GStrv) folders = g_strsplit(g_getenv("PATH") != NULL ? g_getenv("PATH") : "", ":", -1);

    if (name[0] == '/' || name[0] == '.' || access(name, F_OK) == 0)
        return name;
    for (char **folder = folders; *folder != NULL; folder++) {
        g_autofree char *path = g_build_filename(*folder, name, NULL);

        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return qbot_arena_intern(arena, path);
    }
    return name;
}

gboolean
qbot_submission_read_script(QbotSubmission *submission, GError **error)
{
    for (guint i = 0; i < submission->command_line->len; i++) {
        if (qbot_submission_on_command_line(submission, i, "wrap").count > 0)
            return TRUE;
    }
    if (submission->script_words->len == 0)
        return read_standard_input(submission, error);

    const char *path = find_script(submission->arena, submission->script_words->pdata[0]);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;

    if (descriptor < 0)
        return fail_to_read(path, errno, error);
    submission->source = QBOT_SCRIPT_PIPED;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && !g_str_equal(path, "/dev/stdin") &&
        !g_str_has_prefix(path, "/dev/fd/"))
        note_file(submission, QBOT_SCRIPT_NAMED, path);

    gboolean done = read_all(submission, descriptor, path, error);

    close(descriptor);
    return done;
}
