#include "bot/config/address_map.h"

#include "bot/base/mail_address.h"
#include "bot/base/text.h"

#include <string.h>

#define CELL_SEPARATORS ",;|\t"
#define WORD_SEPARATORS CELL_SEPARATORS " :\"<>"

typedef struct {
    char *address;
    char *fault; /* nullable */
    guint line;
} Entry;

struct QbotAddressMap {
    char *name;
    GHashTable *entries; /* user, in lower case → Entry */
    const Entry *first_fault;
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

/* Without the padding, quotes and Markdown that surround a word. Returns: (transfer full). */
static GPtrArray *
split_words(const char *text)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) pieces = g_strsplit_set(text, WORD_SEPARATORS, -1);

    for (char **piece = pieces; *piece != NULL; piece++) {
        const char *start = *piece + strspn(*piece, "'=`");
        gsize length = strlen(start);

        while (length > 0 && strchr("'=`", start[length - 1]) != NULL)
            length--;
        if (length > 0 && !g_str_has_prefix(start, "#"))
            g_ptr_array_add(words, g_strndup(start, length));
        else if (length > 0)
            break;
    }
    return words;
}

/* A comma between quotes does not divide cells. Returns: (transfer full). */
static GStrv
split_cells(const char *line)
{
    g_autofree char *copy = g_strdup(line);
    gboolean quoted = FALSE;

    for (char *at = copy; *at != '\0'; at++) {
        quoted = quoted != (*at == '"');
        if (quoted && strchr(CELL_SEPARATORS, *at) != NULL)
            *at = ' ';
    }
    return g_strsplit_set(copy, CELL_SEPARATORS, -1);
}

/* The column that a heading calls the user's, or -1. */
static int
find_user_column(const char *line)
{
    static const char *const titles[] = {"user", "username", "login", "loginname", "userid", NULL};
    g_auto(GStrv) cells = split_cells(line);

    for (int i = 0; cells[i] != NULL; i++) {
        g_autoptr(GString) letters = g_string_new(NULL);

        for (const char *at = cells[i]; *at != '\0'; at++) {
            if (g_ascii_isalnum(*at))
                g_string_append_c(letters, g_ascii_tolower(*at));
        }
        if (g_strv_contains(titles, letters->str))
            return i;
    }
    return -1;
}

/* The words of a line, the user's name first. */
static GPtrArray *
read_words(const char *line, int user_column)
{
    g_auto(GStrv) cells = split_cells(line);

    if (user_column > 0 && (guint)user_column < g_strv_length(cells)) {
        char *user = cells[user_column];

        cells[user_column] = cells[0];
        cells[0] = user;
    }

    g_autofree char *ordered = g_strjoinv(" ", cells);
    char *sign = strchr(ordered, '=');

    /* An address may itself hold "=", so the sign separates name from address only within the first word. */
    if (sign != NULL && (gsize)(sign - ordered) < strcspn(ordered, "@ "))
        *sign = ' ';
    return split_words(ordered);
}

static void
note_fault(QbotAddressMap *map, Entry *entry, guint line, const char *what)
{
    g_autofree char *safe = qbot_text_line(what, 300);

    if (entry->fault == NULL)
        entry->fault = g_strdup_printf("%s:%u: %s", map->name, line, safe);
    if (map->first_fault == NULL)
        map->first_fault = entry;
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
add_line(QbotAddressMap *map, const GPtrArray *words, guint line)
{
    const char *first = g_ptr_array_index(words, 0);
    gboolean has_address = FALSE;

    for (guint i = 1; i < words->len; i++) {
        const char *word = g_ptr_array_index(words, i);

        if (strchr(word, '@') != NULL) {
            add_address(map, first, word, line);
            has_address = TRUE;
        }
    }
    if (has_address || words->len < 2)
        return;

    const char *second = g_ptr_array_index(words, 1);

    if (strchr(first, '@') != NULL && words->len == 2)
        add_address(map, second, first, line);
    else if (strchr(first, '@') != NULL)
        note_fault(map, find_or_add(map, second, line), line,
                   "the user's name must come first, or be headed \"user\"");
    /* Other lines with no address are titles, headings or totals, or rows whose cell says "none". */
    else if (words->len == 2 && strchr(second, '.') != NULL)
        add_address(map, first, second, line);
}

QbotAddressMap *
qbot_address_map_parse(const char *contents, const char *name)
{
    QbotAddressMap *map = g_new0(QbotAddressMap, 1);
    g_autoptr(GString) text = g_string_new(contents);
    int user_column = 0;

    map->name = g_strdup(name);
    map->entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, entry_free);
    /* Spreadsheets pad with no-break spaces. */
    for (char *at = text->str; (at = strstr(at, "\u00a0")) != NULL;)
        at[0] = at[1] = ' ';

    g_auto(GStrv) lines = g_strsplit(text->str, strchr(text->str, '\n') != NULL ? "\n" : "\r", -1);

    for (guint i = 0; lines[i] != NULL; i++) {
        const char *line = g_strchomp(lines[i]);
        char lead = line[strspn(line, " \t")];
        int headed = map->addresses == 0 && strchr(line, '@') == NULL ? find_user_column(line) : -1;
        g_autoptr(GPtrArray) words = read_words(line, user_column);

        if (headed >= 0)
            user_column = headed;
        else if (words->len > 0 && lead != '#' && (lead != ';' || user_column > 0))
            add_line(map, words, i + 1);
    }
    return map;
}

void
qbot_address_map_free(QbotAddressMap *map)
{
    if (map == NULL)
        return;
    g_hash_table_unref(map->entries);
    g_free(map->name);
    g_free(map);
}

gboolean
qbot_address_map_find(const QbotAddressMap *map, const char *user, char **address, GError **error)
{
    g_autofree char *key = g_ascii_strdown(user, -1);
    const Entry *entry = g_hash_table_lookup(map->entries, key);

    if (entry != NULL && entry->fault != NULL)
        return qbot_fail(error, QBOT_ERROR_FAILED, "%s", entry->fault);
    *address = entry != NULL ? g_strdup(entry->address) : NULL;
    return TRUE;
}

gboolean
qbot_address_map_check(const QbotAddressMap *map, guint *count, GError **error)
{
    if (map->first_fault != NULL)
        return qbot_fail(error, QBOT_ERROR_FAILED, "%s", map->first_fault->fault);
    if (map->addresses == 0)
        return qbot_fail(error, QBOT_ERROR_FAILED, "%s holds no address", map->name);
    *count = map->addresses;
    return TRUE;
}
