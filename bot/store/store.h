/* The SQLite store. Any thread may use it. */
#pragma once

#include "bot/base/base.h"

/* The format that this release writes: each number is a folder of bot/store/schema/. */
#define QBOT_STORE_VERSION 2

typedef struct QbotStore QbotStore;

/* Creates or migrates the store, and locks out a second daemon. ":memory:" is an empty one. */
QbotStore *qbot_store_open(const char *path, GError **error);

/* A copy in memory, for a dry run: the file, which need not exist, is neither locked nor changed. */
QbotStore *qbot_store_open_copy(const char *path, GError **error);

void qbot_store_close(QbotStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotStore, qbot_store_close)

/* Every read and write happens in a transaction, which has the store to itself. Its first failure sticks:
 * later steps do nothing, reads find nothing, and the commit reports it. So only the commit needs checking.
 * One that is dropped uncommitted is rolled back. Do no slow I/O inside one. */
typedef struct QbotTransaction QbotTransaction;

QbotTransaction *qbot_store_begin(QbotStore *store);

/* Ends the transaction and lets go of the store, whether or not it succeeds. Free it afterwards. */
gboolean qbot_transaction_commit(QbotTransaction *transaction, GError **error) G_GNUC_WARN_UNUSED_RESULT;

void qbot_transaction_free(QbotTransaction *transaction);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotTransaction, qbot_transaction_free)
