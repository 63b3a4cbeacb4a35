/* The stored form is one JSON object, in which lists of nodes stay as Slurm gave them:
 *
 *     {"nodes": "c1,c2,c3", "on": {"c[1-2]": {"ana": true}},
 *      "waiting": {"batch,long": {"nodes": "c[1-3],c3,", "users": {"ben": true}}}}
 */
#include "bot/alert/node_users.h"

#include "bot/base/hostlist.h"
#include "bot/store/audience.h"

enum {
    JOBS_A_SECOND = 200
};

static json_t *
child(json_t *object, const char *key)
{
    if (json_object_get(object, key) == NULL)
        json_object_set_new_nocheck(object, key, json_object());
    return json_object_get(object, key);
}

static json_t *
waiting_place(json_t *waiting, const QbotJob *job)
{
    json_t *place = child(waiting, job->partition);

    if (json_object_size(place) == 0) {
        g_autoptr(GString) nodes = g_string_new(NULL);

        QBOT_EACH (const QbotPartition, partition, job->partitions)
            if (partition->nodes != NULL && partition->nodes->text != NULL)
                g_string_append_printf(nodes, "%s,", partition->nodes->text);
        json_object_set_new(place, "nodes", json_string(nodes->str));
    }
    return child(place, "users");
}

static void
add_job(json_t *stored, const QbotSnapshot *snapshot, const QbotJob *job)
{
    const char *user = qbot_snapshot_user_name(snapshot, job->uid);
    const char *nodes = job->run != NULL             ? job->run->nodes
                        : job->extras->named != NULL ? job->extras->named->text
                                                     : NULL;

    if (nodes != NULL)
        json_object_set_new(child(child(stored, "on"), nodes), user, json_true());
    if (job->state == QBOT_JOB_PENDING && job->partition != NULL)
        json_object_set_new(waiting_place(child(stored, "waiting"), job), user, json_true());
}

void
qbot_node_users_remember(QbotTransaction *transaction, const QbotSnapshot *snapshot)
{
    g_autoptr(GString) nodes = g_string_new(NULL);

    QBOT_EACH (const QbotNode, node, snapshot->nodes)
        g_string_append_c(g_string_append(nodes, node->name), ',');

    g_autoptr(json_t) stored = json_pack("{ss}", "nodes", nodes->str);

    QBOT_EACH (const QbotJob, job, snapshot->jobs)
        if (job->state != QBOT_JOB_ENDED)
            add_job(stored, snapshot, job);
    qbot_audience_save_nodes(transaction, stored, snapshot->now);
}

gint64
qbot_node_users_interval(const QbotSnapshot *snapshot)
{
    return snapshot->jobs->len / JOBS_A_SECOND;
}

/* Takes names, which may be NULL. */
static GHashTable *
as_set(GPtrArray *names)
{
    GHashTable *set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    if (names == NULL)
        return set;
    QBOT_EACH (const char, name, names)
        g_hash_table_add(set, g_strdup(name));
    g_ptr_array_unref(names);
    return set;
}

static const char *
nodes_of(const json_t *object)
{
    const char *nodes = json_string_value(json_object_get(object, "nodes"));

    return nodes != NULL ? nodes : "";
}

gboolean
qbot_node_users_check(QbotTransaction *transaction, const char *list, GError **error)
{
    g_autoptr(GPtrArray) wanted = qbot_hostlist_expand(list, error);
    g_autoptr(json_t) stored = qbot_audience_load_nodes(transaction);
    g_autoptr(GHashTable) known = as_set(qbot_hostlist_split(nodes_of(stored)));

    if (wanted == NULL) {
        g_prefix_error(error, "node:%s: ", list);
        return FALSE;
    }
    if (stored == NULL)
        return qbot_fail(error, QBOT_ERROR_UNAVAILABLE,
                         "qbot has yet to hear from Slurm, so it does not know who uses which nodes");
    QBOT_EACH (const char, name, wanted)
        if (!g_hash_table_contains(known, name))
            return qbot_fail(error, QBOT_ERROR_NOT_FOUND, "Slurm has shown qbot no node %s", name);
    return TRUE;
}

/* Whether any node of the list is wanted or, with every, whether all are. */
static gboolean
is_wanted(GHashTable *wanted, const char *list, gboolean every)
{
    g_autoptr(GPtrArray) names = qbot_hostlist_expand(list, NULL);

    if (names == NULL || names->len == 0)
        return FALSE;
    QBOT_EACH (const char, name, names)
        if (g_hash_table_contains(wanted, name) != every)
            return !every;
    return every;
}

static void
add_users(GPtrArray *found, json_t *users)
{
    for (void *at = json_object_iter(users); at != NULL; at = json_object_iter_next(users, at))
        g_ptr_array_add(found, g_strdup(json_object_iter_key(at)));
}

GPtrArray *
qbot_node_users_find(QbotTransaction *transaction, const char *list)
{
    g_autoptr(GHashTable) wanted = as_set(qbot_hostlist_expand(list, NULL));
    g_autoptr(json_t) stored = qbot_audience_load_nodes(transaction);
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    const char *key = NULL;
    json_t *value = NULL;

    json_object_foreach (json_object_get(stored, "on"), key, value)
        if (is_wanted(wanted, key, FALSE))
            add_users(found, value);
    json_object_foreach (json_object_get(stored, "waiting"), key, value)
        if (is_wanted(wanted, nodes_of(value), TRUE))
            add_users(found, json_object_get(value, "users"));
    return found;
}
