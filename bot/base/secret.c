#include "bot/base/secret.h"

#include "bot/base/file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_SECRET_BYTES ((gsize)16 * 1024)

static gboolean
check_value(const char *value, const char *path, GError **error)
{
    if (*value == '\0')
        return qbot_fail(error, QBOT_ERROR_CONFIG, "%s is empty", path);
    /* A line break would end the header or command that carries the secret. */
    if (strpbrk(value, "\r\n") != NULL)
        return qbot_fail(error, QBOT_ERROR_CONFIG, "%s has several lines; it must hold the secret alone",
                         path);
    return TRUE;
}

char *
qbot_secret_read(const char *path, GError **error)
{
    g_autofree char *value = qbot_file_read(path, MAX_SECRET_BYTES, error);

    if (value == NULL || !check_value(g_strstrip(value), path, error))
        return NULL;
    return g_steal_pointer(&value);
}

gboolean
qbot_secret_check_mode(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    struct stat file;
    struct stat parent;

    if (stat(path, &file) != 0 || stat(folder, &parent) != 0)
        return qbot_fail(error, QBOT_ERROR_CONFIG, "cannot read %s: %s", path, g_strerror(errno));
    if (file.st_mode & (S_IROTH | S_IWOTH | S_IWGRP))
        return qbot_fail(error, QBOT_ERROR_CONFIG, "other users can %s %s (mode %03o); run: chmod %s %s",
                         file.st_mode & S_IROTH ? "read" : "change", path, file.st_mode & 0777,
                         file.st_uid == geteuid() ? "600" : "640", path);
    if (geteuid() != 0 && file.st_uid != 0 && file.st_uid != geteuid())
        return qbot_fail(error, QBOT_ERROR_CONFIG, "%s belongs to another user; run: chown root %s", path,
                         path);
    if ((parent.st_mode & S_IWOTH) && !(parent.st_mode & S_ISVTX))
        return qbot_fail(error, QBOT_ERROR_CONFIG, "other users can replace %s; run: chmod o-w %s", path,
                         folder);
    return TRUE;
}
