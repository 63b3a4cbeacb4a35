#include "bot/alert/audience_list.h"

#include <string.h>

#include "bot/alert/audiences.h"
#include "bot/alert/node_users.h"
#include "bot/base/hostlist.h"
#include "bot/base/suggest.h"
#include "bot/base/user.h"
#include "bot/store/audience.h"

#define ALL "all"
#define USER "user:"

typedef struct {
    const char *word;     /* it ends in a colon if a name follows */
    const char *needs[3]; /* what qbot must see of Slurm to know its members */
} Kind;

static const Kind kinds[] = {
    {QBOT_AUDIENCE_SUBSCRIBERS},
    {ALL, {"associations"}},
    {QBOT_AUDIENCE_ACTIVE, {"jobs"}},
    {QBOT_AUDIENCE_PARTITION, {"jobs"}},
    {QBOT_AUDIENCE_ACCOUNT, {"jobs"}},
    {QBOT_AUDIENCE_NODE, {"jobs", "nodes"}},
    {USER},
};

static gboolean
takes_name(const Kind *kind)
{
    return g_str_has_suffix(kind->word, ":");
}

static gboolean
is(const Kind *kind, const char *word)
{
    return g_str_equal(kind->word, word);
}

/* Returns: (nullable). */
static const Kind *
kind_of(const char *audience)
{
    for (const Kind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++)
        if (g_ascii_strncasecmp(audience, kind->word, strlen(kind->word) + !takes_name(kind)) == 0)
            return kind;
    return NULL;
}

/* The names, with commas between, of the list's audiences of one kind. */
static char *
names_of(const GPtrArray *audiences, const char *word)
{
    GString *names = g_string_new(NULL);

    QBOT_EACH (const char, audience, audiences)
        if (g_str_has_prefix(audience, word))
            g_string_append_printf(names, "%s%s", names->len > 0 ? "," : "", audience + strlen(word));
    return g_string_free(names, FALSE);
}

static gboolean
check_visible(GStrv stored, const char *audience, GError **error)
{
    const Kind *kind = kind_of(audience);

    for (gsize i = 0; kind != NULL && kind->needs[i] != NULL; i++) {
        g_autofree char *mark = g_strconcat(QBOT_AUDIENCE_HIDDEN, kind->needs[i], NULL);

        if (g_strv_contains((const char *const *)stored, mark))
            return qbot_fail(error, QBOT_ERROR_CONFLICT,
                             "Slurm's PrivateData hides %s from qbot, so it cannot tell who is in %s. "
                             "\"qbot doctor\" says how to let it see them; --to subscribers works without",
                             kind->needs[i], audience);
    }
    return TRUE;
}

gboolean
qbot_audience_list_check_visible(QbotTransaction *transaction, const char *list, GError **error)
{
    g_autoptr(GPtrArray) audiences = qbot_hostlist_split(list);
    g_auto(GStrv) stored = qbot_audience_names(transaction);

    QBOT_EACH (const char, audience, audiences)
        if (!check_visible(stored, audience, error))
            return FALSE;
    return TRUE;
}

static char *
suggest(const char *typed, GStrv stored)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    g_strv_builder_add(builder, QBOT_AUDIENCE_SUBSCRIBERS);
    for (char **name = stored; *name != NULL; name++)
        if (kind_of(*name) != NULL)
            g_strv_builder_add(builder, *name);

    g_auto(GStrv) choices = g_strv_builder_end(builder);
    g_autofree char *lower = g_ascii_strdown(typed, -1);
    const char *nearest = qbot_suggest(lower, (const char *const *)choices);

    return nearest != NULL ? g_strdup_printf(" Did you mean %s?", nearest) : g_strdup("");
}

/* A partition's name may differ from another's by case alone, so an exact match wins. */
static char *
match_stored(GStrv stored, const char *audience, GError **error)
{
    const char *found = NULL;

    for (char **name = stored; *name != NULL; name++)
        if (g_str_equal(*name, audience) || (found == NULL && g_ascii_strcasecmp(*name, audience) == 0))
            found = *name;
    if (found == NULL) {
        g_autofree char *hint = suggest(audience, stored);

        g_set_error(error, QBOT_ERROR, QBOT_ERROR_NOT_FOUND, "Slurm has shown qbot no %s.%s", audience, hint);
    }
    return g_strdup(found);
}

static gboolean
check_members(QbotTransaction *transaction, const Kind *kind, const char *name, GError **error)
{
    guint32 uid = 0;

    if (is(kind, USER))
        return qbot_user_id(name, &uid) ||
               qbot_fail(error, QBOT_ERROR_NOT_FOUND, "the daemon's host has no user %s", name);
    if (is(kind, QBOT_AUDIENCE_NODE))
        return qbot_node_users_check(transaction, name, error);
    if (!is(kind, ALL))
        return TRUE;

    g_autoptr(GPtrArray) enrolled = qbot_audience_members(transaction, QBOT_AUDIENCE_ENROLLED);

    return enrolled->len > 0 ||
           qbot_fail(error, QBOT_ERROR_CONFLICT,
                     "\"all\" is everyone with an association, and Slurm has shown qbot none: it has no "
                     "slurmdbd, or PrivateData hides them. --to subscribers works without");
}

/* Returns: (transfer full) (nullable): the audience as it is stored. */
static char *
parse_one(QbotTransaction *transaction, GStrv stored, const Kind *kind, const char *name, GError **error)
{
    g_autofree char *audience = g_strconcat(kind->word, name, NULL);

    if (kind->needs[0] != NULL && *stored == NULL) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_UNAVAILABLE,
                    "qbot has yet to hear from Slurm, so it does not know who has jobs. "
                    "--to subscribers works without that");
        return NULL;
    }
    if (!check_visible(stored, audience, error))
        return NULL;
    if (is(kind, QBOT_AUDIENCE_PARTITION) || is(kind, QBOT_AUDIENCE_ACCOUNT))
        return match_stored(stored, audience, error);
    return check_members(transaction, kind, name, error) ? g_steal_pointer(&audience) : NULL;
}

static char *
refuse(const char *typed, GStrv stored, GError **error)
{
    g_autofree char *hint = suggest(typed, stored);

    g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE,
                "\"%s\" is not an audience: use subscribers, all, active, partition:NAME, account:NAME, "
                "user:NAME or node:LIST.%s",
                typed, hint);
    return NULL;
}

char *
qbot_audience_list_parse(QbotTransaction *transaction, const char *typed, GError **error)
{
    g_autoptr(GPtrArray) items = qbot_hostlist_split(typed);
    g_autoptr(GPtrArray) audiences = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) stored = qbot_audience_names(transaction);
    const Kind *kind = NULL;

    QBOT_EACH (char, item, items) {
        /* In "user:ana,ben", a bare name is of the kind before it. */
        gboolean continues = kind != NULL && takes_name(kind) && !kind_of(item) && !strchr(item, ':');

        kind = continues ? kind : kind_of(item);

        const char *name = kind != NULL ? g_strchug(item + (continues ? 0 : strlen(kind->word))) : "";

        if (kind == NULL || (takes_name(kind) && *name == '\0'))
            return refuse(item, stored, error);

        g_autofree char *audience = parse_one(transaction, stored, kind, name, error);

        if (audience == NULL)
            return NULL;
        if (!g_ptr_array_find_with_equal_func(audiences, audience, g_str_equal, NULL))
            g_ptr_array_add(audiences, g_steal_pointer(&audience));
    }
    return audiences->len > 0 ? names_of(audiences, "") : refuse(typed, stored, error);
}

gboolean
qbot_audience_list_is_partial(QbotTransaction *transaction, const QbotConfig *config, const char *list)
{
    g_autoptr(GPtrArray) audiences = qbot_hostlist_split(list);

    if (!config->users.opt_out ||
        !g_ptr_array_find_with_equal_func(audiences, QBOT_AUDIENCE_SUBSCRIBERS, g_str_equal, NULL))
        return FALSE;

    g_autofree char *all = qbot_audience_list_parse(transaction, ALL, NULL);

    return all == NULL && !qbot_audience_list_check_visible(transaction, QBOT_AUDIENCE_ACTIVE, NULL);
}

typedef struct {
    QbotTransaction *transaction;
    QbotPeople *people;
    GHashTable *seen;
    GPtrArray *found; /* QbotPerson */
} Gathering;

static void
add_person(Gathering *gathering, const QbotPerson *person, gboolean even_if_unreachable)
{
    if ((even_if_unreachable || qbot_person_is_reachable(person)) &&
        g_hash_table_add(gathering->seen, person->user))
        g_ptr_array_add(gathering->found, (gpointer)person);
}

/* Takes users. */
static void
add_users(Gathering *gathering, GPtrArray *users, gboolean even_if_unreachable)
{
    QBOT_EACH (const char, user, users)
        add_person(gathering, qbot_people_get(gathering->people, user), even_if_unreachable);
    g_ptr_array_unref(users);
}

static void
add_stored(Gathering *gathering, const char *name, gboolean even_if_unreachable)
{
    add_users(gathering, qbot_audience_members(gathering->transaction, name), even_if_unreachable);
}

static void
add_subscribers(Gathering *gathering)
{
    add_stored(gathering, QBOT_AUDIENCE_ACTIVE, TRUE);

    g_autoptr(GPtrArray) known = qbot_people_list(gathering->people);

    QBOT_EACH (const QbotPerson, person, known)
        add_person(gathering, person, FALSE);
    add_stored(gathering, QBOT_AUDIENCE_ENROLLED, FALSE);
}

GPtrArray *
qbot_audience_list_gather(QbotTransaction *transaction, QbotPeople *people, const char *list)
{
    g_autoptr(GPtrArray) audiences = qbot_hostlist_split(list);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *nodes = names_of(audiences, QBOT_AUDIENCE_NODE);
    Gathering gathering = {transaction, people, seen, g_ptr_array_new()};

    QBOT_EACH (const char, audience, audiences) {
        if (g_str_equal(audience, QBOT_AUDIENCE_SUBSCRIBERS)) {
            add_subscribers(&gathering);
        } else if (g_str_equal(audience, ALL)) {
            add_stored(&gathering, QBOT_AUDIENCE_ACTIVE, TRUE);
            add_stored(&gathering, QBOT_AUDIENCE_ENROLLED, TRUE);
        } else if (g_str_has_prefix(audience, USER)) {
            add_person(&gathering, qbot_people_get(people, audience + strlen(USER)), TRUE);
        } else if (!g_str_has_prefix(audience, QBOT_AUDIENCE_NODE)) {
            add_stored(&gathering, audience, TRUE);
        }
    }
    /* The nodes count as one list, since a partition may lie within several parts together. */
    if (*nodes != '\0')
        add_users(&gathering, qbot_node_users_find(transaction, nodes), TRUE);
    return gathering.found;
}

json_t *
qbot_audience_list_values(const char *list)
{
    g_autoptr(GPtrArray) audiences = qbot_hostlist_split(list);
    const Kind *kind = kind_of(audiences->len > 0 ? audiences->pdata[0] : "");

    QBOT_EACH (const char, audience, audiences)
        kind = kind == kind_of(audience) ? kind : NULL;
    if (kind == NULL)
        return json_pack("{sb}", "several", TRUE);
    /* Readers do not learn who else was picked by name. */
    if (is(kind, USER))
        return json_pack("{sb}", "chosen_users", TRUE);

    g_autofree char *key = g_strndup(kind->word, strcspn(kind->word, ":"));
    g_autofree char *names = names_of(audiences, kind->word);

    return json_pack("{so}", key, takes_name(kind) ? json_string(names) : json_true());
}
