#include "bot/store/audience.h"

#include "bot/store/sql.h"

#define TIME_PRECISION (5 * QBOT_MINUTE)

/* Deletes the stored rows that are no longer true, and returns how many others there are. */
static guint
delete_gone(QbotTransaction *transaction, QbotAudiences *audiences, gboolean *changed)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(transaction, "SELECT name, user FROM audience", "");
    guint kept = 0;

    while (qbot_rows_next(rows)) {
        const char *name = qbot_rows_text(rows, 0);
        const char *user = qbot_rows_text(rows, 1);
        GHashTable *members = g_hash_table_lookup(audiences, name);

        if (members != NULL && (*user == '\0' || g_hash_table_contains(members, user))) {
            kept++;
            continue;
        }
        qbot_sql_run(transaction, "DELETE FROM audience WHERE name = ? AND user = ?", "ss", name, user);
        *changed = TRUE;
    }
    return kept;
}

static void
insert(QbotTransaction *transaction, const char *name, const char *user)
{
    qbot_sql_run(transaction, "INSERT OR IGNORE INTO audience (name, user) VALUES (?, ?)", "ss", name, user);
}

static void
insert_audience(gpointer name, gpointer members, gpointer transaction)
{
    GHashTableIter each;
    gpointer user = NULL;

    insert(transaction, name, "");
    for (g_hash_table_iter_init(&each, members); g_hash_table_iter_next(&each, &user, NULL);)
        insert(transaction, name, user);
}

static void
count_rows(G_GNUC_UNUSED gpointer name, gpointer members, gpointer count)
{
    *(guint *)count += 1 + g_hash_table_size(members);
}

void
qbot_audience_save(QbotTransaction *transaction, QbotAudiences *audiences, const char *cluster, gint64 now)
{
    gboolean changed = FALSE;
    guint wanted = 0;

    g_hash_table_foreach(audiences, count_rows, &wanted);
    if (delete_gone(transaction, audiences, &changed) != wanted) {
        g_hash_table_foreach(audiences, insert_audience, transaction);
        changed = TRUE;
    }

    g_autofree char *old_cluster = NULL;
    gint64 age = now - qbot_audience_known_at(transaction, &old_cluster);

    if (changed || age < 0 || age >= TIME_PRECISION || g_strcmp0(cluster, old_cluster) != 0)
        qbot_sql_run(transaction, "REPLACE INTO audience_poll (id, cluster, time) VALUES (1, ?, ?)", "si",
                     cluster, now);
}

GPtrArray *
qbot_audience_members(QbotTransaction *transaction, const char *name)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction, "SELECT user FROM audience WHERE name = ? AND user != '' ORDER BY user", "s", name);
    GPtrArray *users = g_ptr_array_new_with_free_func(g_free);

    while (qbot_rows_next(rows))
        g_ptr_array_add(users, g_strdup(qbot_rows_text(rows, 0)));
    return users;
}

GStrv
qbot_audience_names(QbotTransaction *transaction)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(transaction, "SELECT name FROM audience WHERE user = ''", "");
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();

    while (qbot_rows_next(rows))
        g_strv_builder_add(names, qbot_rows_text(rows, 0));
    return g_strv_builder_end(names);
}

gint64
qbot_audience_known_at(QbotTransaction *transaction, char **cluster)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(transaction, "SELECT time, cluster FROM audience_poll", "");
    gboolean known = qbot_rows_next(rows);

    *cluster = known ? g_strdup(qbot_rows_text(rows, 1)) : NULL;
    return known ? qbot_rows_int(rows, 0) : 0;
}

void
qbot_audience_save_nodes(QbotTransaction *transaction, const json_t *nodes, gint64 now)
{
    g_autofree char *text = json_dumps(nodes, JSON_COMPACT);

    qbot_sql_run(transaction,
                 "INSERT INTO node_users (id, json, time) VALUES (1, ?1, ?2) ON CONFLICT (id)"
                 " DO UPDATE SET json = ?1, time = ?2 WHERE json != ?1 OR abs(?2 - time) >= ?3",
                 "sii", text != NULL ? text : "", now, TIME_PRECISION);
}

json_t *
qbot_audience_load_nodes(QbotTransaction *transaction)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(transaction, "SELECT json FROM node_users", "");

    return qbot_rows_next(rows) ? json_loads(qbot_rows_text(rows, 0), 0, NULL) : NULL;
}

gint64
qbot_audience_nodes_known_at(QbotTransaction *transaction)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(transaction, "SELECT time FROM node_users", "");

    return qbot_rows_next(rows) ? qbot_rows_int(rows, 0) : 0;
}
