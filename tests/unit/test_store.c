/* The store's file: what is refused, what is private, and what survives. */
#include <glib/gstdio.h>
#include <signal.h>
#include <sqlite3.h>
#include <sys/resource.h>

#include "bot/store/sql.h"
#include "tests/unit/expect.h"
#include "tests/unit/scratch.h"

typedef struct {
    char *path, *log;
} Place;

static void
set_up(Place *place, G_GNUC_UNUSED gconstpointer data)
{
    place->path = g_build_filename(scratch_folder(), "odd name?#%41.db", NULL);
    place->log = g_strconcat(place->path, "-wal", NULL);
}

static void
tear_down(Place *place, G_GNUC_UNUSED gconstpointer data)
{
    g_free(place->path);
    g_free(place->log);
}

static GBytes *
contents_of(const char *path)
{
    char *bytes = NULL;
    gsize length = 0;

    g_assert_true(g_file_get_contents(path, &bytes, &length, NULL));
    return g_bytes_new_take(bytes, length);
}

static void
assert_unchanged(const char *path, GBytes *before)
{
    g_autoptr(GBytes) after = contents_of(path);

    g_assert_true(g_bytes_equal(before, after));
}

static void
run_outside(const char *path, const char *sql)
{
    sqlite3 *db = NULL;

    g_assert_cmpint(sqlite3_open(path, &db), ==, SQLITE_OK);
    g_assert_cmpint(sqlite3_exec(db, sql, NULL, NULL, NULL), ==, SQLITE_OK);
    sqlite3_close(db);
}

static gboolean
add_rows(QbotStore *store, int count, GError **error)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(store);

    while (count-- > 0)
        qbot_sql_run(transaction, "INSERT INTO message (subject, body) VALUES ('s', hex(randomblob(500)))",
                     "");
    return qbot_transaction_commit(transaction, error);
}

static gint64
count_rows(QbotStore *store)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(store);
    g_autoptr(QbotRows) rows = qbot_sql_query(transaction, "SELECT count(*) FROM message", "");

    g_assert_true(qbot_rows_next(rows));
    return qbot_rows_int(rows, 0);
}

static void
make_store(const char *path, int rows)
{
    g_autoptr(QbotStore) store = qbot_store_open(path, NULL);

    g_assert_true(add_rows(store, rows, NULL));
}

static void
assert_refused_untouched(const char *path, const char *pattern)
{
    g_autoptr(GBytes) before = contents_of(path);
    g_autoptr(GError) error = NULL;

    g_assert_null(qbot_store_open(path, &error));
    assert_complaint(&error, QBOT_ERROR_FAILED, pattern);
    g_assert_null(qbot_store_open_copy(path, &error));
    assert_complaint(&error, QBOT_ERROR_FAILED, pattern);
    assert_unchanged(path, before);
}

static void
test_private(Place *place, G_GNUC_UNUSED gconstpointer data)
{
    make_store(place->path, 3);
    g_chmod(place->path, 0644);

    g_autoptr(QbotStore) store = qbot_store_open(place->path, NULL);
    GStatBuf file;
    GStatBuf log;

    g_assert_cmpint(count_rows(store), ==, 3);
    g_assert_true(g_stat(place->path, &file) == 0 && g_stat(place->log, &log) == 0);
    g_assert_cmpint(file.st_mode & 0777, ==, 0600);
    g_assert_cmpint(log.st_mode & 0777, ==, 0600);
}

static void
test_second_daemon(Place *place, G_GNUC_UNUSED gconstpointer data)
{
    g_autofree char *link = g_build_filename(scratch_folder(), "link.db", NULL);
    g_autoptr(QbotStore) first = qbot_store_open(place->path, NULL);
    g_autoptr(GError) error = NULL;

    g_assert_cmpint(symlink(place->path, link), ==, 0);
    g_assert_null(qbot_store_open(link, &error));
    assert_complaint(&error, QBOT_ERROR_FAILED, "*another qbot daemon*");
    g_assert_true(add_rows(first, 1, NULL));
    qbot_store_close(first);
    first = qbot_store_open(link, NULL);
    g_assert_cmpint(count_rows(first), ==, 1);
}

static void
test_newer(Place *place, G_GNUC_UNUSED gconstpointer data)
{
    make_store(place->path, 1);
    run_outside(place->path, "PRAGMA user_version = 99");
    assert_refused_untouched(place->path, "*newer qbot*version 99*");
}

static void
test_foreign(Place *place, G_GNUC_UNUSED gconstpointer data)
{
    run_outside(place->path, "CREATE TABLE recipes (name)");
    assert_refused_untouched(place->path, "*another program's database*");
}

static void
test_damaged(Place *place, G_GNUC_UNUSED gconstpointer data)
{
    make_store(place->path, 200);

    gsize length = 0;
    g_autofree char *bytes = g_bytes_unref_to_data(contents_of(place->path), &length);

    g_assert_true(g_file_set_contents(place->path, bytes, (gssize)length / 2, NULL));
    assert_refused_untouched(place->path, "*is damaged*Restore a backup*");

    for (gsize at = length - 8192; at < length; at++)
        bytes[at] = 'x';
    g_assert_true(g_file_set_contents(place->path, bytes, (gssize)length, NULL));
    assert_refused_untouched(place->path, "*is damaged*");

    g_assert_true(g_file_set_contents(place->path, "[store]\npath = here\n", -1, NULL));
    assert_refused_untouched(place->path, "*is damaged*");
}

static void
test_log_without_file(Place *place, G_GNUC_UNUSED gconstpointer data)
{
    g_autoptr(GError) error = NULL;

    g_assert_true(g_file_set_contents(place->log, "the last transactions", -1, NULL));
    g_assert_null(qbot_store_open(place->path, &error));
    assert_complaint(&error, QBOT_ERROR_FAILED, "*is damaged*-wal*");
    g_assert_true(g_file_test(place->log, G_FILE_TEST_EXISTS));
}

static void
test_cannot_grow(Place *place, G_GNUC_UNUSED gconstpointer data)
{
    g_autoptr(QbotStore) store = qbot_store_open(place->path, NULL);
    g_autoptr(GError) error = NULL;
    struct rlimit before;

    g_assert_true(add_rows(store, 5, NULL));
    (void)signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)512 * 1024, before.rlim_max});
    gboolean added = add_rows(store, 1000, &error);
    setrlimit(RLIMIT_FSIZE, &before);

    g_assert_false(added);
    assert_complaint(&error, QBOT_ERROR_FAILED, "*disk is*full*");
    g_assert_cmpint(count_rows(store), ==, 5);
    g_assert_true(add_rows(store, 1000, NULL));
}

static void
test_no_change_no_write(Place *place, G_GNUC_UNUSED gconstpointer data)
{
    g_autoptr(QbotStore) store = qbot_store_open(place->path, NULL);

    g_assert_true(add_rows(store, 5, NULL));

    g_autoptr(GBytes) before = contents_of(place->log);
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(store);

    qbot_sql_run(transaction, "DELETE FROM message WHERE subject = ?", "s", "no such");
    qbot_sql_run(transaction, "UPDATE message SET subject = ?", "s", "s");
    g_assert_true(qbot_transaction_commit(transaction, NULL));
    assert_unchanged(place->log, before);
}

static void
test_copy(Place *place, G_GNUC_UNUSED gconstpointer data)
{
    qbot_store_close(qbot_store_open_copy(place->path, NULL));
    g_assert_false(g_file_test(place->path, G_FILE_TEST_EXISTS));

    make_store(place->path, 2);

    g_autoptr(QbotStore) at_rest = qbot_store_open_copy(place->path, NULL);

    g_assert_cmpint(count_rows(at_rest), ==, 2);
    g_assert_false(g_file_test(place->log, G_FILE_TEST_EXISTS));

    g_autoptr(QbotStore) live = qbot_store_open(place->path, NULL);

    g_assert_true(add_rows(live, 1, NULL));

    g_autoptr(QbotStore) beside = qbot_store_open_copy(place->path, NULL);

    g_assert_true(add_rows(beside, 10, NULL));
    g_assert_cmpint(count_rows(beside), ==, 13);
    g_assert_cmpint(count_rows(live), ==, 3);
}

static void
test_failure_sticks(void)
{
    g_autoptr(QbotStore) store = qbot_store_open(":memory:", NULL);
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(store);
    g_autoptr(GError) error = NULL;
    const char *insert = "INSERT INTO message (subject, body) VALUES (?, '')";

    g_assert_cmpint(qbot_sql_run(transaction, insert, "s", "first"), ==, 1);
    g_assert_cmpint(qbot_sql_run(transaction, insert, "s", NULL), ==, 0);
    g_assert_cmpint(qbot_sql_run(transaction, insert, "s", "third"), ==, 0);
    g_assert_false(qbot_transaction_commit(transaction, &error));
    assert_complaint(&error, QBOT_ERROR_FAILED, "*NOT NULL*");
    g_assert_cmpint(count_rows(store), ==, 0);
}

static void
test_nested_query(void)
{
    g_autoptr(QbotStore) store = qbot_store_open(":memory:", NULL);
    const char *select = "SELECT id FROM message";
    int pairs = 0;

    g_assert_true(add_rows(store, 3, NULL));

    g_autoptr(QbotTransaction) transaction = qbot_store_begin(store);
    g_autoptr(QbotRows) outer = qbot_sql_query(transaction, select, "");
    g_autoptr(QbotRows) unread = qbot_sql_query(transaction, select, "");

    while (qbot_rows_next(outer)) {
        g_autoptr(QbotRows) inner = qbot_sql_query(transaction, select, "");

        while (qbot_rows_next(inner))
            pairs++;
    }
    g_assert_cmpint(pairs, ==, 9);
    g_assert_true(qbot_transaction_commit(transaction, NULL));
    g_assert_false(qbot_rows_next(unread));
}

static void
add(const char *name, void (*test)(Place *, gconstpointer))
{
    g_test_add(name, Place, NULL, set_up, test, tear_down);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add("/store/is-private", test_private);
    add("/store/locks-out-a-second-daemon", test_second_daemon);
    add("/store/refuses-a-newer-format", test_newer);
    add("/store/refuses-another-program's", test_foreign);
    add("/store/refuses-damage", test_damaged);
    add("/store/keeps-a-log-whose-file-is-gone", test_log_without_file);
    add("/store/survives-a-file-that-cannot-grow", test_cannot_grow);
    add("/store/writes-nothing-where-nothing-changed", test_no_change_no_write);
    add("/store/copy-leaves-the-file-alone", test_copy);
    g_test_add_func("/store/first-failure-sticks", test_failure_sticks);
    g_test_add_func("/store/query-runs-inside-itself", test_nested_query);
    return g_test_run();
}
