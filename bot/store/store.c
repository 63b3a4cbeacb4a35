/* Opens the store's file: private, locked against a second daemon, and checked before it is touched. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bot/store/connection.h"

#define IN_MEMORY ":memory:"

enum {
    PRIVATE_MODE = 0600, /* it holds webhook URLs */
    BUSY_WAIT_MS = 5000,
};

gboolean
qbot_store_damaged(const char *path, const char *symptom, GError **error)
{
    return qbot_fail(error, QBOT_ERROR_FAILED,
                     "the store %s is damaged (%s); qbot has left it as it is. Restore a backup, or move it "
                     "and its -wal file away to start with an empty store",
                     path, symptom);
}

gboolean
qbot_store_fail(sqlite3 *db, const char *path, GError **error)
{
    const char *said = sqlite3_errmsg(db);

    switch (sqlite3_errcode(db)) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return qbot_store_damaged(path, said, error);
    case SQLITE_FULL:
        return qbot_fail(error, QBOT_ERROR_FAILED,
                         "cannot write to the store %s: the disk is full. What it holds is safe; free some "
                         "space",
                         path);
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
        return qbot_fail(error, QBOT_ERROR_FAILED,
                         "cannot use the store %s: %s. Check that its disk is not full or over quota, and "
                         "that user %s may write to it and its folder",
                         path, said, g_get_user_name());
    case SQLITE_BUSY:
        return qbot_fail(error, QBOT_ERROR_FAILED, "another program is writing to the store %s", path);
    default:
        return qbot_fail(error, QBOT_ERROR_FAILED, "the store %s: %s", path, said);
    }
}

static void
finalize_statement(gpointer statement)
{
    sqlite3_finalize(statement);
}

static QbotStore *
store_new(const char *path)
{
    QbotStore *store = g_new0(QbotStore, 1);
    pthread_mutexattr_t attributes;

    store->path = g_strdup(path);
    store->lock_fd = -1;
    store->statements = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, finalize_statement);
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&store->mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
    return store;
}

void
qbot_store_close(QbotStore *store)
{
    if (store == NULL)
        return;
    g_hash_table_unref(store->statements);
    sqlite3_close(store->db);
    /* Last, because closing any descriptor of a file drops SQLite's locks on it. */
    if (store->lock_fd >= 0)
        close(store->lock_fd);
    pthread_mutex_destroy(&store->mutex);
    g_free(store->path);
    g_free(store);
}

static goffset
size_of(const char *path, const char *suffix)
{
    g_autofree char *name = g_strconcat(path, suffix, NULL);
    struct stat status;

    return stat(name, &status) == 0 ? status.st_size : 0;
}

/* The lock is on the file itself, so every path to it meets the same lock. SQLite never locks byte 0. */
static gboolean
lock_file(QbotStore *store, GError **error)
{
    struct flock first_byte = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1};

    /* SQLite would take this for a new store, and delete the log. */
    if (size_of(store->path, "") == 0 && size_of(store->path, "-wal") > 0)
        return qbot_store_damaged(store->path, "it is empty or missing, but its -wal file is not", error);

    store->lock_fd = open(store->path, O_RDWR | O_CREAT | O_CLOEXEC, PRIVATE_MODE);
    if (store->lock_fd < 0)
        return qbot_fail(error, QBOT_ERROR_FAILED,
                         "cannot open the store %s: %s. [store] path must name a file, in a folder that "
                         "user %s may write to",
                         store->path, g_strerror(errno), g_get_user_name());
    if (fcntl(store->lock_fd, F_OFD_SETLK, &first_byte) == 0)
        return TRUE;
    if (errno == EAGAIN || errno == EACCES)
        return qbot_fail(error, QBOT_ERROR_FAILED,
                         "the store %s is in use: another qbot daemon is already running on it", store->path);
    return qbot_fail(error, QBOT_ERROR_FAILED, "cannot lock the store %s: %s", store->path,
                     g_strerror(errno));
}

/* A restored backup is often world-readable. */
static gboolean
make_private(const char *path, GError **error)
{
    static const char *const suffixes[] = {"", "-wal", "-shm"};

    for (gsize i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *name = g_strconcat(path, suffixes[i], NULL);

        if (chmod(name, PRIVATE_MODE) != 0 && errno != ENOENT)
            return qbot_fail(error, QBOT_ERROR_FAILED,
                             "cannot make %s private: %s. It must belong to user %s", name, g_strerror(errno),
                             g_get_user_name());
    }
    return TRUE;
}

static gboolean
connect_to(const char *name, int flags, sqlite3 **db, const char *path, GError **error)
{
    if (sqlite3_open_v2(name, db, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return qbot_store_fail(*db, path, error);
    sqlite3_busy_timeout(*db, BUSY_WAIT_MS);
    return TRUE;
}

static gboolean
prepare_for_use(QbotStore *store, GError **error)
{
    int version = 0;

    /* A file that is refused must stay byte for byte as it was found. */
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, size_of(store->path, "-wal") > 0, NULL);
    if (!qbot_store_inspect(store->db, store->path, &version, error))
        return FALSE;
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);

    if (store->lock_fd >= 0 && !make_private(store->path, error))
        return FALSE;
    if (sqlite3_exec(store->db,
                     "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
                     "PRAGMA journal_size_limit = 4194304; PRAGMA secure_delete = FAST;"
                     "PRAGMA temp_store = MEMORY; PRAGMA cache_size = -512",
                     NULL, NULL, NULL) != SQLITE_OK)
        return qbot_store_fail(store->db, store->path, error);
    return qbot_store_migrate(store->db, store->path, version, error);
}

QbotStore *
qbot_store_open(const char *path, GError **error)
{
    g_autoptr(QbotStore) store = store_new(path);

    if (!g_str_equal(path, IN_MEMORY) && !lock_file(store, error))
        return NULL;
    if (!connect_to(path, SQLITE_OPEN_READWRITE, &store->db, path, error) || !prepare_for_use(store, error))
        return NULL;
    return g_steal_pointer(&store);
}

static gboolean
copy_file(QbotStore *store, GError **error)
{
    g_autofree char *escaped = g_uri_escape_string(store->path, NULL, FALSE);
    g_autofree char *log = g_strconcat(store->path, "-wal", NULL);
    /* Without a -wal file, no daemon is writing. "immutable" then keeps SQLite from making one and leaving it
     * behind. */
    g_autofree char *uri =
        g_strconcat("file:", escaped, g_file_test(log, G_FILE_TEST_EXISTS) ? "" : "?immutable=1", NULL);
    sqlite3 *source = NULL;
    gboolean copied = connect_to(uri, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, &source, store->path, error);

    if (copied) {
        sqlite3_backup *backup = sqlite3_backup_init(store->db, "main", source, "main");

        if (backup != NULL)
            sqlite3_backup_step(backup, -1);
        if (backup == NULL || sqlite3_backup_finish(backup) != SQLITE_OK)
            copied = qbot_store_fail(store->db, store->path, error);
    }
    sqlite3_close(source);
    return copied;
}

QbotStore *
qbot_store_open_copy(const char *path, GError **error)
{
    g_autoptr(QbotStore) store = store_new(path);

    if (access(path, R_OK) != 0 && errno != ENOENT) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_DENIED,
                    "cannot read the store %s: %s. Run this as root or as the daemon's user", path,
                    g_strerror(errno));
        return NULL;
    }
    if (!connect_to(IN_MEMORY, SQLITE_OPEN_READWRITE, &store->db, path, error))
        return NULL;
    if (size_of(path, "") > 0 && !copy_file(store, error))
        return NULL;
    return prepare_for_use(store, error) ? g_steal_pointer(&store) : NULL;
}
