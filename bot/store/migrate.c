/* Recognises a store, and brings it to this release's format. */
#include <gio/gio.h>
#include <stdlib.h>

#include "bot/store/connection.h"

enum {
    APPLICATION_ID = 0x71626f74
}; /* "qbot" */

/* Returns: (transfer full) (nullable): the first value of the first row. */
static char *
ask(sqlite3 *db, const char *path, const char *sql, GError **error)
{
    sqlite3_stmt *statement = NULL;
    char *value = NULL;

    if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL) == SQLITE_OK &&
        sqlite3_step(statement) == SQLITE_ROW)
        value = g_strdup((const char *)sqlite3_column_text(statement, 0));
    else
        qbot_store_fail(db, path, error);
    sqlite3_finalize(statement);
    return value;
}

static gboolean
ask_number(sqlite3 *db, const char *path, const char *sql, int *number, GError **error)
{
    g_autofree char *value = ask(db, path, sql, error);

    if (value != NULL)
        *number = (int)g_ascii_strtoll(value, NULL, 10);
    return value != NULL;
}

gboolean
qbot_store_inspect(sqlite3 *db, const char *path, int *version, GError **error)
{
    int application = 0;
    int tables = 0;

    if (!ask_number(db, path, "PRAGMA application_id", &application, error) ||
        !ask_number(db, path, "PRAGMA user_version", version, error))
        return FALSE;
    if (application == APPLICATION_ID && *version > QBOT_STORE_VERSION)
        return qbot_fail(error, QBOT_ERROR_FAILED,
                         "the store %s was written by a newer qbot: its format is version %d, and this qbot "
                         "knows up to %d. Upgrade qbot, or restore a backup from before the upgrade",
                         path, *version, QBOT_STORE_VERSION);

    if (!ask_number(db, path, "SELECT count(*) FROM sqlite_master", &tables, error))
        return FALSE;
    if (application == 0 && *version == 0 && tables == 0)
        return TRUE;
    if (application != APPLICATION_ID || *version < 1)
        return qbot_fail(error, QBOT_ERROR_FAILED,
                         "%s is another program's database, not a qbot store; qbot has left it as it is. "
                         "Check [store] path",
                         path);

    g_autofree char *verdict = ask(db, path, "PRAGMA integrity_check(1)", error);

    if (verdict == NULL)
        return FALSE;
    return g_str_equal(verdict, "ok") || qbot_store_damaged(path, g_strdelimit(verdict, "\n", ' '), error);
}

static int
by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void
append_version(GString *script, int version)
{
    g_autofree char *folder = g_strdup_printf("/qbot/bot/store/schema/%d/", version);
    g_auto(GStrv) names = g_resources_enumerate_children(folder, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);

    g_assert(names != NULL);
    qsort(names, g_strv_length(names), sizeof *names, by_name);
    for (char **name = names; *name != NULL; name++) {
        g_autofree char *file = g_strconcat(folder, *name, NULL);
        g_autoptr(GBytes) sql = g_resources_lookup_data(file, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);

        g_string_append_printf(script, "%s\n;", (const char *)g_bytes_get_data(sql, NULL));
    }
}

gboolean
qbot_store_migrate(sqlite3 *db, const char *path, int version, GError **error)
{
    if (version == QBOT_STORE_VERSION)
        return TRUE;

    g_autoptr(GString) script = g_string_new("BEGIN IMMEDIATE;");

    while (version < QBOT_STORE_VERSION)
        append_version(script, ++version);
    g_string_append_printf(script, "PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
                           APPLICATION_ID, version);
    /* On failure the caller closes the connection, which rolls back. */
    return sqlite3_exec(db, script->str, NULL, NULL, NULL) == SQLITE_OK || qbot_store_fail(db, path, error);
}
