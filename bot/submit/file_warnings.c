/* Warnings about the files that a job needs as it starts. They take this host's view for that of the nodes.
 */
#include "bot/submit/warnings.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const QbotSubmission *submission;
    const QbotOptions *options; /* of the first component, which runs the script */
    gboolean makes_folders;
    GPtrArray *warnings, *to_make;
} Warner;

static QbotRemark *
warn(const Warner *warner, const char *name, const char *option)
{
    return qbot_remark(warner->submission->arena, warner->warnings, name,
                       qbot_submission_line_of(warner->submission, 0, option));
}

/* sbatch has put the working folder in front, which the reader did not write. */
static const char *
shortened(QbotArena *arena, const char *path)
{
    g_autofree char *current = g_get_current_dir();
    gsize length = strlen(current);

    if (strncmp(path, current, length) == 0 && path[length] == '/' && path[length + 1] != '-')
        path += length + 1;
    return qbot_arena_intern(arena, path);
}

static gboolean
can_be_made(const char *folder)
{
    g_autofree char *above = g_strdup(folder);

    while (access(above, F_OK) != 0 && strchr(above, '/') != NULL && strlen(above) > 1) {
        char *next = g_path_get_dirname(above);

        g_free(above);
        above = next;
    }
    return g_file_test(above, G_FILE_TEST_IS_DIR) && access(above, W_OK | X_OK) == 0;
}

/* Returns: (transfer full): the log's folder, with the patterns filled in that are known already. */
static char *
folder_of(const Warner *warner, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    GString *filled = g_string_new(folder);
    const char *name = qbot_option(warner->options, "job-name");

    g_string_replace(filled, "%u", g_get_user_name(), 0);
    if (name != NULL)
        g_string_replace(filled, "%x", name, 0);
    return g_string_free(filled, FALSE);
}

/* Returns whether it warned. */
static gboolean
check_log_folder(const Warner *warner, const char *option, const char *path)
{
    g_autofree char *folder = folder_of(warner, path);
    gboolean exists = access(folder, F_OK) == 0, has_pattern = strchr(folder, '%') != NULL;
    gboolean is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);

    if (exists ? !is_folder && (access(folder, W_OK | X_OK) == 0 || access(path, W_OK) == 0)
               : (warner->makes_folders && can_be_made(folder)) || strstr(folder, "%x") != NULL)
        return FALSE;

    QbotRemark *warning = warn(warner, "log-folder", option);
    const char *shown = shortened(warner->submission->arena, is_folder ? path : folder);

    qbot_fact_text(warning, "folder", shown);
    qbot_fact_flag(warning, is_folder ? "is_folder" : exists ? "closed" : "missing", TRUE);
    if (!exists && !has_pattern && can_be_made(folder)) {
        qbot_fact_flag(warning, "can_be_made", TRUE);
        g_ptr_array_add(warner->to_make, (gpointer)shown);
    }
    return TRUE;
}

static void
check_logs(const Warner *warner)
{
    static const char *const names[] = {"output", "error"};
    g_autofree char *warned_of = NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *path = qbot_option(warner->options, names[i]);
        g_autofree char *folder = path != NULL ? g_path_get_dirname(path) : NULL;

        /* A path that was meant for a shell has a warning of its own. */
        if (path == NULL || path[0] != '/' || strpbrk(path, "$~`") != NULL ||
            g_strcmp0(folder, warned_of) == 0)
            continue;
        if (check_log_folder(warner, names[i], path)) {
            g_free(warned_of);
            warned_of = g_steal_pointer(&folder);
        }
    }
}

static void
check_shared_log(const Warner *warner)
{
    const char *path = qbot_option(warner->options, "output"), *array = qbot_option(warner->options, "array");

    if (path != NULL && array != NULL && strpbrk(array, "-,") != NULL && !g_str_has_prefix(path, "/dev/") &&
        !g_regex_match_simple("%[0-9]*[ajJb]|\\$|/none$", path, G_REGEX_RAW, 0) &&
        g_strcmp0(qbot_option(warner->options, "open-mode"), "a") != 0)
        qbot_fact_text(warn(warner, "shared-log", "output"), "file",
                       shortened(warner->submission->arena, path));
}

static void
check_working_folder(const Warner *warner)
{
    const char *folder = qbot_option(warner->options, "chdir");

    if (folder != NULL && strpbrk(folder, "$~`") == NULL && !g_file_test(folder, G_FILE_TEST_IS_DIR))
        qbot_fact_text(warn(warner, "working-folder", "chdir"), "folder",
                       shortened(warner->submission->arena, folder));
}

static void
check_interpreter(const Warner *warner)
{
    const QbotSubmission *submission = warner->submission;
    const char *line = submission->lines->len > 0 ? submission->lines->pdata[0] : NULL;

    if (line == NULL || !g_str_has_prefix(line, "#!") || strchr(line, '\r') != NULL)
        return;
    line += 2 + strspn(line + 2, " \t");

    const char *program = qbot_arena_take(submission->arena, g_strndup(line, strcspn(line, " \t")));

    if (program != NULL && access(program, X_OK) != 0)
        qbot_fact_text(qbot_remark(submission->arena, warner->warnings, "missing-interpreter", 1), "program",
                       program);
}

GPtrArray *
qbot_warn_of_files(const QbotSubmission *submission, const QbotTestOnly *test, const char *slurm_version,
                   GPtrArray *warnings)
{
    const Warner warner = {
        .submission = submission,
        .options = test->components->pdata[0],
        /* From 23.02, slurmstepd makes the folders of a log. */
        .makes_folders = slurm_version != NULL && g_ascii_strtoll(slurm_version, NULL, 10) >= 23,
        .warnings = warnings,
        .to_make = qbot_arena_list(submission->arena),
    };

    check_interpreter(&warner);
    check_working_folder(&warner);
    check_logs(&warner);
    check_shared_log(&warner);
    return warner.to_make;
}
