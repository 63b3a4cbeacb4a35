#include "bot/alert/audiences.h"

#include <unistd.h>

#include "bot/store/audience.h"

static GHashTable *
members_of(QbotAudiences *audiences, const char *kind, const char *name)
{
    g_autofree char *key = g_strconcat(kind, name, NULL);
    GHashTable *members = g_hash_table_lookup(audiences, key);

    if (members == NULL) {
        members = g_hash_table_new(g_str_hash, g_str_equal);
        g_hash_table_insert(audiences, g_steal_pointer(&key), members);
    }
    return members;
}

static void
add_owner(QbotAudiences *audiences, const QbotSnapshot *snapshot, const QbotJob *job)
{
    gpointer user = (gpointer)qbot_snapshot_user_name(snapshot, job->uid);
    g_auto(GStrv) partitions = g_strsplit(job->partition != NULL ? job->partition : "", ",", -1);

    g_hash_table_add(members_of(audiences, QBOT_AUDIENCE_ACTIVE, ""), user);
    for (char **partition = partitions; *partition != NULL; partition++)
        g_hash_table_add(members_of(audiences, QBOT_AUDIENCE_PARTITION, *partition), user);
    if (job->account != NULL)
        g_hash_table_add(members_of(audiences, QBOT_AUDIENCE_ACCOUNT, job->account), user);
    for (const QbotAssociation *above = job->association; above != NULL; above = above->parent)
        g_hash_table_add(members_of(audiences, QBOT_AUDIENCE_ACCOUNT, above->account), user);
}

/* Every account is recorded, so that a broadcast to one with no jobs is not taken for a typing mistake. */
static void
add_enrolled(G_GNUC_UNUSED gpointer uid, gpointer value, gpointer audiences)
{
    const QbotUser *user = value;

    if (user->uid != 0 && user->uid != geteuid() && user->first_association != NULL)
        g_hash_table_add(members_of(audiences, QBOT_AUDIENCE_ENROLLED, ""),
                         (gpointer)user->first_association->user);
    for (const QbotAssociation *own = user->first_association; own != NULL; own = own->next_of_user)
        for (const QbotAssociation *above = own->parent; above != NULL; above = above->parent)
            members_of(audiences, QBOT_AUDIENCE_ACCOUNT, above->account);
}

static guint
hash_place(gconstpointer data)
{
    const QbotJob *job = data;

    return job->uid * 31 + g_direct_hash(job->partition);
}

/* The snapshot's names are interned. */
static gboolean
same_place(gconstpointer a, gconstpointer b)
{
    const QbotJob *one = a;
    const QbotJob *other = b;

    return one->uid == other->uid && one->partition == other->partition && one->account == other->account;
}

gboolean
qbot_audiences_remember(QbotStore *store, const QbotSnapshot *snapshot, gint64 now, GError **error)
{
    g_autoptr(GHashTable) audiences =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    g_autoptr(GHashTable) seen = g_hash_table_new(hash_place, same_place);
    const QbotJob *last = NULL;

    members_of(audiences, QBOT_AUDIENCE_ACTIVE, "");
    if (snapshot->hidden & QBOT_HIDDEN_JOBS)
        members_of(audiences, QBOT_AUDIENCE_HIDDEN, "jobs");
    if (snapshot->hidden & QBOT_HIDDEN_NODES)
        members_of(audiences, QBOT_AUDIENCE_HIDDEN, "nodes");
    if (snapshot->hidden & QBOT_HIDDEN_LIMITS)
        members_of(audiences, QBOT_AUDIENCE_HIDDEN, "associations");
    g_hash_table_foreach(snapshot->users, add_enrolled, audiences);
    QBOT_EACH (const QbotPartition, partition, snapshot->partitions)
        members_of(audiences, QBOT_AUDIENCE_PARTITION, partition->name);
    QBOT_EACH (const QbotJob, job, snapshot->jobs) {
        if (job->state == QBOT_JOB_ENDED || (last != NULL && same_place(job, last)))
            continue;
        if (g_hash_table_add(seen, (gpointer)job))
            add_owner(audiences, snapshot, job);
        last = job;
    }

    g_autoptr(QbotTransaction) transaction = qbot_store_begin(store);

    qbot_audience_save(transaction, audiences, snapshot->cluster_name, now);
    return qbot_transaction_commit(transaction, error);
}
