/* Reads an export of sacct from a file, which may be too large to hold as text. */
#include "bot/base/text.h"
#include "bot/cli/history.h"
#include "bot/forecast/sacct.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static gboolean
read_lines(FILE *file, QbotSacctReader *reader, GError **error)
{
    g_autofree char *line = g_malloc(QBOT_SACCT_LONGEST_LINE);

    while (fgets(line, QBOT_SACCT_LONGEST_LINE, file) != NULL) {
        gboolean is_whole = strchr(line, '\n') != NULL || feof(file);

        if (!is_whole && strlen(line) == QBOT_SACCT_LONGEST_LINE - 1)
            return qbot_fail(error, QBOT_ERROR_FAILED, "a line is longer than %d bytes",
                             QBOT_SACCT_LONGEST_LINE);
        if (!is_whole)
            return qbot_fail(
                error, QBOT_ERROR_FAILED,
                "it holds a NUL byte. If it is compressed, unpack it; if it is UTF-16, save it as UTF-8");
        if (!qbot_sacct_read_line(reader, line, error))
            return FALSE;
    }
    if (ferror(file))
        return qbot_fail(error, QBOT_ERROR_FAILED, "%s", g_strerror(errno));
    return qbot_sacct_finish(reader, error);
}

QbotJobLog *
qbot_history_read_export(const char *path, GError **error)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    g_autoptr(QbotJobLog) log = qbot_job_log_new();
    g_autoptr(QbotSacctReader) reader = qbot_sacct_reader_new(log, zone);
    gboolean is_input = g_str_equal(path, "-");
    g_autofree char *shown = qbot_text_line(is_input ? "standard input" : path, 200);
    FILE *file = is_input ? stdin : fopen(path, "re");
    gboolean read = file != NULL ? read_lines(file, reader, error)
                                 : qbot_fail(error, QBOT_ERROR_FAILED, "%s", g_strerror(errno));

    if (file != NULL && !is_input)
        fclose(file);
    if (!read) {
        g_prefix_error(error, "%s: ", shown);
        return NULL;
    }
    qbot_job_log_sort(log);
    return g_steal_pointer(&log);
}
