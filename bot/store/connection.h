/* What store.c, migrate.c and sql.c share. */
#pragma once

#include <pthread.h>
#include <sqlite3.h>

#include "bot/store/store.h"

struct QbotStore {
    char *path;
    int lock_fd; /* -1 for a store in memory */
    sqlite3 *db;
    pthread_mutex_t mutex;  /* held for the length of a transaction */
    GHashTable *statements; /* SQL to a prepared statement that is not in use */
};

/* Turns the last failure of db into an error that names the file, the cause and what to do. Returns FALSE. */
gboolean qbot_store_fail(sqlite3 *db, const char *path, GError **error);

/* Refuses, changing nothing, a database that is damaged, newer or not qbot's. An empty one is version 0. */
gboolean qbot_store_inspect(sqlite3 *db, const char *path, int *version, GError **error);

/* Brings the store from that version to QBOT_STORE_VERSION, all or nothing. */
gboolean qbot_store_migrate(sqlite3 *db, const char *path, int version, GError **error);

/* Sets the error for a file that cannot be trusted. Returns FALSE. */
gboolean qbot_store_damaged(const char *path, const char *symptom, GError **error);
