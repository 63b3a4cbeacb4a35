#include "bot/config/address_map.h"

#include "bot/base/mail_address.h"
#include "bot/base/text.h"
#include "bot/config/address_rows.h"
#include "bot/config/table.h"

#include <string.h>

typedef struct {
    char *address;
    char *fault; /* nullable */
    guint line;
} Entry;

struct QbotAddressMap {
    char *name;
    GHashTable *entries; /* user, in lower case → Entry */
    GHashTable *doubts;  /* a word of a row that could not be read, in lower case → why not */
    char *first_fault;
    guint addresses;
};

static void
entry_free(gpointer data)
{
    Entry *entry = data;

    g_free(entry->address);
    g_free(entry->fault);
    g_free(entry);
}

static void
note_fault(QbotAddressMap *map, Entry *entry, guint line, const char *what)
{
    g_autofree char *safe = qbot_text_line(what, 300);

    if (entry->fault == NULL)
        entry->fault = g_strdup_printf("%s:%u: %s", map->name, line, safe);
    if (map->first_fault == NULL)
        map->first_fault = g_strdup(entry->fault);
}

static Entry *
find_or_add(QbotAddressMap *map, const char *user, guint line)
{
    g_autofree char *key = g_ascii_strdown(user, -1);
    Entry *entry = g_hash_table_lookup(map->entries, key);

    if (entry == NULL) {
        entry = g_new0(Entry, 1);
        entry->line = line;
        g_hash_table_insert(map->entries, g_steal_pointer(&key), entry);
    }
    return entry;
}

static void
add_address(QbotAddressMap *map, const char *user, const char *address, guint line)
{
    Entry *entry = find_or_add(map, user, line);
    g_autoptr(GError) error = NULL;

    if (!qbot_mail_address_check(address, &error)) {
        note_fault(map, entry, line, error->message);
    } else if (entry->address == NULL) {
        entry->address = g_strdup(address);
        map->addresses++;
    } else if (g_ascii_strcasecmp(entry->address, address) != 0) {
        g_autofree char *what =
            g_strdup_printf("%s already has another address, on line %u", user, entry->line);

        note_fault(map, entry, line, what);
    }
}

static void
add_row(QbotAddressMap *map, const QbotAddressRow *row, guint line)
{
    g_autofree char *doubt =
        row->doubt != NULL ? g_strdup_printf("%s:%u: %s", map->name, line, row->doubt) : NULL;

    if (map->first_fault == NULL)
        map->first_fault = g_strdup(doubt);
    QBOT_EACH (const char, user, row->users) {
        if (doubt != NULL) {
            g_hash_table_insert(map->doubts, g_ascii_strdown(user, -1), g_ref_string_new_intern(doubt));
            continue;
        }
        QBOT_EACH (const char, address, row->addresses)
            add_address(map, user, address, line);
    }
}

/* Spreadsheets and word processors put in characters that look like plain ones, or like nothing. */
static char *
make_plain(const char *contents)
{
    static const char *const pairs[][2] = {{"\r\n", "\n"}, {"\r", "\n"},     {"\u00a0", " "}, {"\u200b", ""},
                                           {"\ufeff", ""}, {"\u201c", "\""}, {"\u201d", "\""}};
    GString *text = g_string_sized_new(strlen(contents));

    while (*contents != '\0') {
        gsize i = 0;

        while (i < G_N_ELEMENTS(pairs) && strncmp(contents, pairs[i][0], strlen(pairs[i][0])) != 0)
            i++;
        if (i < G_N_ELEMENTS(pairs)) {
            g_string_append(text, pairs[i][1]);
            contents += strlen(pairs[i][0]);
        } else {
            g_string_append_c(text, *contents++);
        }
    }
    return g_string_free(text, FALSE);
}

QbotAddressMap *
qbot_address_map_parse(const char *contents, const char *name)
{
    QbotAddressMap *map = g_new0(QbotAddressMap, 1);
    g_autofree char *text = make_plain(contents);
    QbotAddressColumns columns = {0};
    guint line = 1;

    map->name = g_strdup(name);
    map->entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, entry_free);
    map->doubts =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ref_string_release);
    for (const char *at = text; *at != '\0';) {
        gsize length = qbot_table_row_length(at);
        g_autofree char *row_text = g_strndup(at, length);
        g_auto(QbotAddressRow) row = qbot_address_row_read(row_text, &columns, map->addresses > 0);

        add_row(map, &row, line);
        for (const char *end = at + length; at <= end && *at != '\0'; at++)
            line += *at == '\n';
    }
    return map;
}

void
qbot_address_map_free(QbotAddressMap *map)
{
    if (map == NULL)
        return;
    g_hash_table_unref(map->entries);
    g_hash_table_unref(map->doubts);
    g_free(map->first_fault);
    g_free(map->name);
    g_free(map);
}

gboolean
qbot_address_map_find(const QbotAddressMap *map, const char *user, char **address, GError **error)
{
    g_autofree char *key = g_ascii_strdown(user, -1);
    const Entry *entry = g_hash_table_lookup(map->entries, key);
    const char *fault = entry != NULL ? entry->fault : g_hash_table_lookup(map->doubts, key);

    if (fault != NULL)
        return qbot_fail(error, QBOT_ERROR_FAILED, "%s", fault);
    *address = entry != NULL ? g_strdup(entry->address) : NULL;
    return TRUE;
}

gboolean
qbot_address_map_check(const QbotAddressMap *map, guint *count, GError **error)
{
    if (map->first_fault != NULL)
        return qbot_fail(error, QBOT_ERROR_FAILED, "%s", map->first_fault);
    if (map->addresses == 0)
        return qbot_fail(error, QBOT_ERROR_FAILED, "%s holds no address", map->name);
    *count = map->addresses;
    return TRUE;
}
