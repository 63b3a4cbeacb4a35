#include "bot/config/address_rows.h"

#include "bot/config/table.h"

#include <string.h>

/* The earlier of these win, because a comma is common inside a cell and a tab is not. */
#define SEPARATORS "\t|;,"
#define WORD_SEPARATORS SEPARATORS " :\"<>\n"

#define ADVICE "; put the user name first, or head its column \"user\""

/* In each list the more exact titles come first, since a column "User" beside a "Login" holds full names. */
static const char *const user_titles[] = {"username", "loginname", "login",  "unixname",
                                          "netid",    "user",      "userid", NULL};
static const char *const address_titles[] = {"email",       "mail",      "emailaddress",
                                             "mailaddress", "useremail", NULL};
static const char *const person_titles[] = {"firstname",  "givenname", "forename", "lastname",
                                            "familyname", "surname",   "fullname", NULL};

/* Returns the words without the padding, quotes and Markdown around them, up to any comment. */
static GPtrArray *
split_words(const char *text)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) pieces = g_strsplit_set(text, WORD_SEPARATORS, -1);

    for (char **piece = pieces; *piece != NULL && **piece != '#'; piece++) {
        const char *start = *piece + strspn(*piece, "'=`*");
        gsize length = strlen(start);

        while (length > 0 && strchr("'=`*", start[length - 1]) != NULL)
            length--;
        if (length > 0)
            g_ptr_array_add(words, g_strndup(start, length));
    }
    return words;
}

static GStrv
split_cells(const char *text, const QbotAddressColumns *columns)
{
    GStrv cells =
        columns->single_spaces ? g_strsplit(text, " ", -1) : qbot_table_split(text, columns->separator);
    guint kept = 0;

    for (guint i = 0; columns->single_spaces && cells[i] != NULL; i++) {
        char *cell = g_steal_pointer(&cells[i]);

        if (cell[strspn(cell, " ")] != '\0')
            cells[kept++] = cell;
        else
            g_free(cell);
    }
    return cells;
}

static int
find_title(GStrv cells, const char *const *titles)
{
    for (; *titles != NULL; titles++) {
        for (int i = 0; cells[i] != NULL; i++) {
            if (g_str_equal(cells[i], *titles))
                return i;
        }
    }
    return -1;
}

static int
find_first_of_several(GStrv cells)
{
    int first = -1;

    for (int i = 0; cells[i] != NULL; i++) {
        if (strstr(cells[i], "mail") == NULL)
            continue;
        if (first >= 0)
            return first;
        first = i;
    }
    return -1;
}

static void
keep_letters(char *cell)
{
    char *to = cell;

    for (const char *from = cell; *from != '\0' && *from != '('; from++) {
        if (g_ascii_isalnum(*from))
            *to++ = g_ascii_tolower(*from);
    }
    *to = '\0';
}

static QbotAddressColumns
read_titles(const char *text, char separator, gboolean single_spaces)
{
    QbotAddressColumns columns = {.separator = separator, .single_spaces = single_spaces};
    g_auto(GStrv) cells = split_cells(text, &columns);

    for (char **cell = cells; *cell != NULL; cell++) {
        keep_letters(*cell);
        columns.titles += **cell != '\0';
    }
    columns.width = (int)g_strv_length(cells);
    columns.user = find_title(cells, user_titles);
    columns.address = find_title(cells, address_titles);
    columns.first_of_several = columns.address < 0 ? find_first_of_several(cells) : -1;
    columns.starts_with_person = columns.width > 0 && g_strv_contains(person_titles, cells[0]);
    return columns;
}

static gboolean
read_heading(const char *text, QbotAddressColumns *columns, gboolean after_first_address)
{
    static const char separators[] = SEPARATORS "  ";

    for (guint i = 0; i < strlen(separators); i++) {
        QbotAddressColumns found = read_titles(text, separators[i], separators[i + 1] == '\0');
        gboolean has_both = found.user >= 0 && found.address >= 0;
        /* A comment, a title or a row further down can hold one of the titles by chance. */
        gboolean must_have_both = after_first_address || found.single_spaces || *text == '#';

        if (found.width < 2 || (found.single_spaces && (*text == '#' || found.width > 4)) ||
            (must_have_both ? !has_both : found.user < 0 && found.address < 0))
            continue;
        *columns = found;
        return TRUE;
    }
    return FALSE;
}

static gboolean
is_address(const char *word)
{
    return strchr(word, '@') != NULL;
}

/* "Ben" may be a person's name, where "ben" and "BEN" are how user names are written. */
static gboolean
is_capitalised(const char *word)
{
    return g_ascii_isupper(word[0]) && g_ascii_islower(word[1]);
}

static void
add_addresses(QbotAddressRow *row, const GPtrArray *words, guint first)
{
    for (guint i = first; i < words->len; i++) {
        if (is_address(words->pdata[i]))
            g_ptr_array_add(row->addresses, g_strdup(words->pdata[i]));
    }
}

static void
doubt(QbotAddressRow *row, const char *text, const char *why)
{
    g_autoptr(GPtrArray) words = split_words(text);

    row->doubt = why;
    QBOT_EACH (const char, word, words)
        g_ptr_array_add(row->users, g_strdup(word));
}

/* Returns whether the first cell holds several words, as in "ben smith,b@example.edu". */
static gboolean
starts_with_phrase(const char *text)
{
    const char *separator = SEPARATORS;

    while (*separator != '\0' && strchr(text, *separator) == NULL)
        separator++;
    if (*separator == '\0')
        return text[0] == '"' && strcspn(text, " ") < strcspn(text + 1, "\"");

    g_auto(GStrv) cells = qbot_table_split(text, *separator);
    g_autoptr(GPtrArray) words = split_words(cells[0]);

    return words->len > 1 && !is_address(cells[0]) && strchr(cells[0], ':') == NULL;
}

/* Reads a row that no heading explains: a user name, perhaps other words, and an address. */
static void
read_line(QbotAddressRow *row, const char *text, gboolean starts_with_person)
{
    g_autofree char *line = g_strdup(text);
    char *sign = strchr(line, '=');

    /* An address may hold "=", so only one in the first word separates a name from it. */
    if (sign != NULL && (gsize)(sign - line) < strcspn(line, "@ " SEPARATORS))
        *sign = ' ';

    g_autoptr(GPtrArray) words = split_words(line);

    if (words->len < 2)
        return;
    add_addresses(row, words, 1);

    const char *first = words->pdata[0], *second = words->pdata[1];
    gboolean has_other_words = words->len > 1 + row->addresses->len;

    if (row->addresses->len == 0 && words->len == 2 && (is_address(first) || strchr(second, '.') != NULL)) {
        g_ptr_array_add(row->users, g_strdup(is_address(first) ? second : first));
        g_ptr_array_add(row->addresses, g_strdup(is_address(first) ? first : second));
    } else if (row->addresses->len == 0) {
        /* Lines with no address at all are titles or totals, or rows whose cell says "none". */
        if (is_address(first))
            doubt(row, line, "the user's name must come first, or be headed \"user\"");
    } else if (starts_with_person || (has_other_words && (is_capitalised(first) || starts_with_phrase(line) ||
                                                          first[strspn(first, "0123456789")] == '\0'))) {
        doubt(row, line, "the row does not seem to start with a user name" ADVICE);
    } else {
        g_ptr_array_add(row->users, g_strdup(first));
    }
}

/* An unquoted separator in a cell, as in "Smith, Ben", pushes the cells after it to the right. */
static gboolean
is_shifted(GStrv cells, const QbotAddressColumns *columns)
{
    int width = (int)g_strv_length(cells);
    gboolean address_in_place =
        columns->address >= 0 && columns->address < width && is_address(cells[columns->address]);

    if (columns->separator == ' ')
        return width != columns->width && !(address_in_place && columns->user == 0);
    if (address_in_place && columns->user < columns->address)
        return FALSE;
    while (width > 0 && cells[width - 1][strspn(cells[width - 1], " ")] == '\0')
        width--;
    if (width > columns->width || width <= columns->user)
        return TRUE;
    if (columns->address >= 0 && !address_in_place)
        return columns->address + 1 < width && is_address(cells[columns->address + 1]) &&
               cells[columns->address][strspn(cells[columns->address], " ")] != '\0';
    return columns->separator == ',' && columns->user > 0 && cells[columns->user][0] == ' ' &&
           is_capitalised(cells[columns->user] + 1);
}

/* Under "Work email, PI email", a row whose first is empty holds only somebody else's address. */
static gboolean
lacks_first_address(GStrv cells, const QbotAddressColumns *columns)
{
    int first = columns->first_of_several;

    return first >= 0 && first < (int)g_strv_length(cells) && !is_address(cells[first]);
}

static void
read_cells(QbotAddressRow *row, const char *text, const QbotAddressColumns *columns)
{
    g_auto(GStrv) cells = split_cells(text, columns);

    if (is_shifted(cells, columns)) {
        if (is_address(text))
            doubt(row, text,
                  "the cells of this row do not line up with the heading; put quotes around a cell that "
                  "holds the separator");
        return;
    }

    g_autoptr(GPtrArray) user = split_words(cells[columns->user]);

    for (int i = 0; cells[i] != NULL; i++) {
        if (i == columns->user || (columns->address >= 0 && i != columns->address))
            continue;

        g_autoptr(GPtrArray) words = split_words(cells[i]);

        add_addresses(row, words, 0);
        /* This is a mistyped address, which its check will name. */
        if (i == columns->address && words->len == 1 && row->addresses->len == 0 &&
            strchr(words->pdata[0], '.') != NULL)
            g_ptr_array_add(row->addresses, g_strdup(words->pdata[0]));
    }
    if (user->len == 0 || row->addresses->len == 0)
        return;
    if (user->len > 1)
        doubt(row, text, "the user's cell holds more than one word" ADVICE);
    else if (lacks_first_address(cells, columns))
        doubt(row, cells[columns->user],
              "the address may be someone else's; head the column of the users' own addresses \"email\"");
    else
        g_ptr_array_add(row->users, g_strdup(user->pdata[0]));
}

/* People line two columns up with any number of tabs or spaces, and add rows in a style of their own. */
static gboolean
follows_heading(const char *text, const QbotAddressColumns *columns)
{
    if (columns->separator == 0 || columns->user < 0 || strchr(text, columns->separator) == NULL)
        return FALSE;
    return columns->titles > 2 || (columns->separator != ' ' && columns->separator != '\t') ||
           columns->user > 0;
}

void
qbot_address_row_clear(QbotAddressRow *row)
{
    g_ptr_array_unref(row->users);
    g_ptr_array_unref(row->addresses);
}

QbotAddressRow
qbot_address_row_read(const char *text, QbotAddressColumns *columns, gboolean after_first_address)
{
    QbotAddressRow row = {.users = g_ptr_array_new_with_free_func(g_free),
                          .addresses = g_ptr_array_new_with_free_func(g_free)};
    char lead = text[strspn(text, " \t")];

    if ((!is_address(text) && read_heading(text, columns, after_first_address)) || lead == '#' ||
        (lead == ';' && columns->separator != ';'))
        return row;
    if (!follows_heading(text, columns))
        read_line(&row, text, columns->user < 0 && columns->starts_with_person);
    else
        read_cells(&row, text, columns);
    return row;
}
