/* Transactions, and the statements that run in them. */
#include "bot/store/sql.h"

#include "bot/store/connection.h"

struct QbotTransaction {
    QbotStore *store; /* NULL once it has ended */
    GError *failure;  /* the first */
    GSList *open_rows;
};

struct QbotRows {
    QbotTransaction *transaction;
    sqlite3_stmt *statement; /* NULL once there is nothing more to read */
};

static void
note_failure(QbotTransaction *transaction)
{
    if (transaction->failure == NULL)
        qbot_store_fail(transaction->store->db, transaction->store->path, &transaction->failure);
}

/* A statement leaves the cache while it is in use, so that a query may run inside a loop over itself. */
static sqlite3_stmt *
take_statement(QbotTransaction *transaction, const char *sql)
{
    QbotStore *store = transaction->store;
    gpointer cached = NULL;
    sqlite3_stmt *fresh = NULL;

    g_assert(store != NULL);
    if (transaction->failure != NULL)
        return NULL;
    if (g_hash_table_steal_extended(store->statements, sql, NULL, &cached))
        return cached;
    if (sqlite3_prepare_v3(store->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &fresh, NULL) != SQLITE_OK)
        note_failure(transaction);
    return fresh;
}

static void
return_statement(QbotStore *store, sqlite3_stmt *statement)
{
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    g_hash_table_replace(store->statements, (gpointer)sqlite3_sql(statement), statement);
}

static void
bind(QbotTransaction *transaction, sqlite3_stmt *statement, const char *types, va_list values)
{
    if ((int)strlen(types) != sqlite3_bind_parameter_count(statement))
        g_error("\"%s\" does not fit the parameters of: %s", types, sqlite3_sql(statement));

    for (int i = 0; types[i] != '\0'; i++) {
        int status = types[i] == 'i' ? sqlite3_bind_int64(statement, i + 1, va_arg(values, gint64))
                                     : sqlite3_bind_text(statement, i + 1, va_arg(values, const char *), -1,
                                                         SQLITE_TRANSIENT);

        if (status != SQLITE_OK)
            note_failure(transaction);
    }
}

/* Whether there is a row to read. */
static gboolean
step(QbotTransaction *transaction, sqlite3_stmt *statement)
{
    int status = transaction->failure == NULL ? sqlite3_step(statement) : SQLITE_DONE;

    if (status != SQLITE_ROW && status != SQLITE_DONE)
        note_failure(transaction);
    return status == SQLITE_ROW;
}

QbotRows *
qbot_sql_query(QbotTransaction *transaction, const char *sql, const char *types, ...)
{
    QbotRows *rows = g_new0(QbotRows, 1);
    va_list values;

    rows->transaction = transaction;
    rows->statement = take_statement(transaction, sql);
    if (rows->statement == NULL)
        return rows;
    va_start(values, types);
    bind(transaction, rows->statement, types, values);
    va_end(values);
    transaction->open_rows = g_slist_prepend(transaction->open_rows, rows);
    return rows;
}

gint64
qbot_sql_run(QbotTransaction *transaction, const char *sql, const char *types, ...)
{
    sqlite3_stmt *statement = take_statement(transaction, sql);
    va_list values;

    if (statement == NULL)
        return 0;
    va_start(values, types);
    bind(transaction, statement, types, values);
    va_end(values);
    step(transaction, statement);
    return_statement(transaction->store, statement);
    return transaction->failure == NULL ? sqlite3_changes(transaction->store->db) : 0;
}

gint64
qbot_sql_last_id(QbotTransaction *transaction)
{
    return sqlite3_last_insert_rowid(transaction->store->db);
}

static void
close_rows(QbotRows *rows)
{
    if (rows->statement == NULL)
        return;
    return_statement(rows->transaction->store, g_steal_pointer(&rows->statement));
    rows->transaction->open_rows = g_slist_remove(rows->transaction->open_rows, rows);
}

gboolean
qbot_rows_next(QbotRows *rows)
{
    if (rows->statement != NULL && !step(rows->transaction, rows->statement))
        close_rows(rows);
    return rows->statement != NULL;
}

gint64
qbot_rows_int(QbotRows *rows, int column)
{
    return sqlite3_column_int64(rows->statement, column);
}

const char *
qbot_rows_text(QbotRows *rows, int column)
{
    return (const char *)sqlite3_column_text(rows->statement, column);
}

json_t *
qbot_rows_to_json(QbotRows *rows)
{
    json_t *list = json_array();

    while (qbot_rows_next(rows)) {
        json_t *row = json_object();

        for (int i = 0; i < sqlite3_column_count(rows->statement); i++) {
            json_t *value = sqlite3_column_type(rows->statement, i) == SQLITE_INTEGER
                                ? json_integer(qbot_rows_int(rows, i))
                                : json_string(qbot_rows_text(rows, i));

            json_object_set_new(row, sqlite3_column_name(rows->statement, i), value ? value : json_null());
        }
        json_array_append_new(list, row);
    }
    return list;
}

void
qbot_rows_free(QbotRows *rows)
{
    if (rows != NULL)
        close_rows(rows);
    g_free(rows);
}

QbotTransaction *
qbot_store_begin(QbotStore *store)
{
    QbotTransaction *transaction = g_new0(QbotTransaction, 1);

    if (pthread_mutex_lock(&store->mutex) != 0)
        g_error("a transaction was begun inside another");
    transaction->store = store;
    /* A plain BEGIN takes no lock yet, so a transaction that changes nothing never writes to the disk. */
    qbot_sql_run(transaction, "BEGIN", "");
    return transaction;
}

/* Rows that are freed at the end of their scope outlive the transaction, and must not touch the store then.
 */
static void
end(QbotTransaction *transaction, gboolean keep)
{
    QbotStore *store = transaction->store;

    while (transaction->open_rows != NULL)
        close_rows(transaction->open_rows->data);
    if (keep)
        qbot_sql_run(transaction, "COMMIT", "");
    if (!sqlite3_get_autocommit(store->db))
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    transaction->store = NULL;
    pthread_mutex_unlock(&store->mutex);
}

gboolean
qbot_transaction_commit(QbotTransaction *transaction, GError **error)
{
    end(transaction, TRUE);
    if (transaction->failure == NULL)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&transaction->failure));
    return FALSE;
}

void
qbot_transaction_free(QbotTransaction *transaction)
{
    if (transaction == NULL)
        return;
    if (transaction->store != NULL)
        end(transaction, FALSE);
    g_clear_error(&transaction->failure);
    g_free(transaction);
}
