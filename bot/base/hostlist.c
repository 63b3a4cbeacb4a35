#include "bot/base/hostlist.h"

#include <string.h>

#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_."

enum {
    LONGEST_NAME = 255,
    MOST_DIGITS = 9,
};

GPtrArray *
qbot_hostlist_split(const char *list)
{
    GPtrArray *items = g_ptr_array_new_with_free_func(g_free);
    gboolean in_brackets = FALSE;

    for (const char *start = list, *at = list;; at++) {
        in_brackets = *at == '[' || (in_brackets && *at != ']');
        if (*at != '\0' && (*at != ',' || in_brackets))
            continue;

        g_autofree char *item = g_strstrip(g_strndup(start, at - start));

        if (*item != '\0')
            g_ptr_array_add(items, g_steal_pointer(&item));
        if (*at == '\0')
            return items;
        start = at + 1;
    }
}

static gboolean
fail_syntax(GError **error)
{
    return qbot_fail(error, QBOT_ERROR_USAGE, "write the nodes as Slurm does, such as c[01-04,07],g1");
}

/* Returns how many digits it read, or 0 if there is no number of a sane size. */
static int
read_number(const char **at, guint64 *number)
{
    gsize digits = strspn(*at, G_CSET_DIGITS);

    *number = g_ascii_strtoull(*at, NULL, 10);
    *at += digits;
    return digits <= MOST_DIGITS ? (int)digits : 0;
}

static gboolean add_names(GPtrArray *names, const char *prefix, const char *pattern, GError **error);

/* at is just inside a bracket, and rest is what follows its partner. The first number of a range sets the
 * width, so that 08-10 keeps its zeros. */
static gboolean
add_ranges(GPtrArray *names, const char *prefix, const char *at, const char *rest, GError **error)
{
    do {
        guint64 low = 0;
        int width = read_number(&at, &low);
        guint64 high = low;

        if (width > 0 && *at == '-') {
            at++;
            width = read_number(&at, &high) > 0 ? width : 0;
        }
        if (width == 0 || high < low || (*at != ',' && *at != ']'))
            return fail_syntax(error);
        for (guint64 number = low; number <= high; number++) {
            g_autofree char *longer = g_strdup_printf("%s%0*" G_GUINT64_FORMAT, prefix, width, number);

            if (!add_names(names, longer, rest, error))
                return FALSE;
        }
    } while (*at++ == ',');
    return TRUE;
}

static gboolean
add_names(GPtrArray *names, const char *prefix, const char *pattern, GError **error)
{
    gsize plain = strspn(pattern, NAME_CHARACTERS);
    const char *close = pattern[plain] == '[' ? strchr(pattern, ']') : NULL;

    if (strlen(prefix) + plain > LONGEST_NAME || (pattern[plain] != '\0' && close == NULL))
        return fail_syntax(error);
    if (names->len >= QBOT_HOSTLIST_MOST)
        return qbot_fail(error, QBOT_ERROR_USAGE, "that names more than %d nodes", QBOT_HOSTLIST_MOST);

    g_autofree char *name = g_strdup_printf("%s%.*s", prefix, (int)plain, pattern);

    if (close != NULL)
        return add_ranges(names, name, pattern + plain + 1, close + 1, error);
    g_ptr_array_add(names, g_steal_pointer(&name));
    return TRUE;
}

GPtrArray *
qbot_hostlist_expand(const char *list, GError **error)
{
    g_autofree char *with_commas = g_strdelimit(g_strdup(list), " \t\r\n", ',');
    g_autoptr(GPtrArray) items = qbot_hostlist_split(with_commas);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    QBOT_EACH (const char, item, items)
        if (!add_names(names, "", item, error))
            return NULL;
    return g_steal_pointer(&names);
}
