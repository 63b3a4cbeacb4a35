#include "bot/alert/audiences.h"

#include <unistd.h>

#include "bot/base/suggest.h"
#include "bot/store/audience.h"

#define ACTIVE "active"
#define PARTITION "partition:"
#define ACCOUNT "account:"
/* Everyone with an association, which is Slurm's record that a user may run jobs in an account. Staff cannot
 * name this audience: under opt-out it is part of "subscribers". */
#define ENROLLED "enrolled"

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

    g_hash_table_add(members_of(audiences, ACTIVE, ""), user);
    for (char **partition = partitions; *partition != NULL; partition++)
        g_hash_table_add(members_of(audiences, PARTITION, *partition), user);
    if (job->account != NULL)
        g_hash_table_add(members_of(audiences, ACCOUNT, job->account), user);
    for (const QbotAssociation *above = job->association; above != NULL; above = above->parent)
        g_hash_table_add(members_of(audiences, ACCOUNT, above->account), user);
}

/* Every account is recorded, so that a broadcast to one with no jobs is not taken for a typing mistake. */
static void
add_enrolled(G_GNUC_UNUSED gpointer uid, gpointer value, gpointer audiences)
{
    const QbotUser *user = value;

    if (user->uid != 0 && user->uid != geteuid() && user->first_association != NULL)
        g_hash_table_add(members_of(audiences, ENROLLED, ""), (gpointer)user->first_association->user);
    for (const QbotAssociation *own = user->first_association; own != NULL; own = own->next_of_user)
        for (const QbotAssociation *above = own->parent; above != NULL; above = above->parent)
            members_of(audiences, ACCOUNT, above->account);
}

static guint
hash_place(gconstpointer data)
{
    const QbotJob *job = data;

    return job->uid * 31 + (job->partition != NULL ? g_str_hash(job->partition) : 0);
}

static gboolean
same_place(gconstpointer a, gconstpointer b)
{
    const QbotJob *one = a;
    const QbotJob *other = b;

    return one->uid == other->uid && g_strcmp0(one->partition, other->partition) == 0 &&
           g_strcmp0(one->account, other->account) == 0;
}

gboolean
qbot_audiences_remember(QbotStore *store, const QbotSnapshot *snapshot, gint64 now, GError **error)
{
    g_autoptr(GHashTable) audiences =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    g_autoptr(GHashTable) seen = g_hash_table_new(hash_place, same_place);

    members_of(audiences, ACTIVE, "");
    g_hash_table_foreach(snapshot->users, add_enrolled, audiences);
    QBOT_EACH (const QbotPartition, partition, snapshot->partitions)
        members_of(audiences, PARTITION, partition->name);
    QBOT_EACH (const QbotJob, job, snapshot->jobs)
        if (job->state != QBOT_JOB_ENDED && g_hash_table_add(seen, (gpointer)job))
            add_owner(audiences, snapshot, job);

    g_autoptr(QbotTransaction) transaction = qbot_store_begin(store);

    qbot_audience_save(transaction, audiences, snapshot->cluster_name, now);
    return qbot_transaction_commit(transaction, error);
}

/* A partition's name may differ from another's by case alone, so an exact match wins. */
static const char *
match(GStrv names, const char *typed)
{
    const char *found = NULL;

    for (char **name = names; *name != NULL; name++)
        if (g_str_equal(*name, typed) || (found == NULL && g_ascii_strcasecmp(*name, typed) == 0))
            found = *name;
    return found;
}

static gboolean
refuse(const char *typed, GStrv names, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(typed, -1);
    const char *nearest = qbot_suggest(lower, (const char *const *)names);
    g_autofree char *hint = nearest != NULL ? g_strdup_printf(" Did you mean %s?", nearest) : g_strdup("");

    if (!g_str_equal(lower, ACTIVE) && !g_str_has_prefix(lower, PARTITION) &&
        !g_str_has_prefix(lower, ACCOUNT))
        return qbot_fail(
            error, QBOT_ERROR_USAGE,
            "\"%s\" is not an audience: use subscribers, active, partition:NAME or account:NAME.%s", typed,
            hint);
    if (*names == NULL)
        return qbot_fail(error, QBOT_ERROR_UNAVAILABLE,
                         "qbot has yet to hear from Slurm, so it does not know who has jobs. "
                         "--to subscribers works without that");
    return qbot_fail(error, QBOT_ERROR_NOT_FOUND, "Slurm has shown qbot no %s.%s", typed, hint);
}

char *
qbot_audiences_find(QbotTransaction *transaction, const char *typed, GError **error)
{
    if (g_ascii_strcasecmp(typed, QBOT_AUDIENCE_SUBSCRIBERS) == 0)
        return g_strdup(QBOT_AUDIENCE_SUBSCRIBERS);

    g_auto(GStrv) names = qbot_audience_names(transaction);
    const char *found = g_ascii_strcasecmp(typed, ENROLLED) != 0 ? match(names, typed) : NULL;

    if (found == NULL)
        refuse(typed, names, error);
    return g_strdup(found);
}

static void
add_person(GPtrArray *audience, GHashTable *seen, const QbotPerson *person, gboolean even_if_unreachable)
{
    if ((even_if_unreachable || qbot_person_is_reachable(person)) && g_hash_table_add(seen, person->user))
        g_ptr_array_add(audience, (gpointer)person);
}

GPtrArray *
qbot_audiences_gather(QbotTransaction *transaction, QbotPeople *people, const char *name)
{
    gboolean everyone = g_str_equal(name, QBOT_AUDIENCE_SUBSCRIBERS);
    g_autoptr(GPtrArray) with_jobs = qbot_audience_members(transaction, everyone ? ACTIVE : name);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *audience = g_ptr_array_new();

    QBOT_EACH (const char, user, with_jobs)
        add_person(audience, seen, qbot_people_get(people, user), TRUE);
    if (!everyone)
        return audience;

    g_autoptr(GPtrArray) known = qbot_people_list(people);
    g_autoptr(GPtrArray) enrolled = qbot_audience_members(transaction, ENROLLED);

    QBOT_EACH (const QbotPerson, person, known)
        add_person(audience, seen, person, FALSE);
    QBOT_EACH (const char, user, enrolled)
        add_person(audience, seen, qbot_people_get(people, user), FALSE);
    return audience;
}
