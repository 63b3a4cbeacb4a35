#include "bot/base/duration.h"

#include "bot/base/text.h"

#include <math.h>
#include <string.h>

/* Small enough that adding a duration to a time, even in microseconds, cannot overflow. */
#define MAX_YEARS 100
#define MAX_SECONDS (QBOT_DAY * 366 * MAX_YEARS)

#define DIGITS "0123456789"
#define BLANKS " \t\r\n"

static const struct {
    gint64 seconds;
    const char *names[6];
} units[] = {
    {7 * QBOT_DAY, {"w", "wk", "wks", "week", "weeks"}},
    {QBOT_DAY, {"d", "day", "days"}},
    {QBOT_HOUR, {"h", "hr", "hrs", "hour", "hours"}},
    {QBOT_MINUTE, {"m", "min", "mins", "minute", "minutes"}},
    {1, {"s", "sec", "secs", "second", "seconds"}},
};

/* Returns 0 if no unit starts at *at. */
static gint64
take_unit(const char **at)
{
    gsize length = strspn(*at, "abcdefghijklmnopqrstuvwxyz");
    g_autofree char *word = g_strndup(*at, length);

    *at += length;
    for (gsize i = 0; i < G_N_ELEMENTS(units); i++) {
        if (g_strv_contains(units[i].names, word))
            return units[i].seconds;
    }
    return 0;
}

/* Returns a negative number if none starts at *at. */
static double
take_number(const char **at)
{
    gsize length = strspn(*at, DIGITS);

    if ((*at)[length] == '.' && g_ascii_isdigit((*at)[length + 1]))
        length += 1 + strspn(*at + length + 1, DIGITS);

    g_autofree char *digits = g_strndup(*at, length);
    *at += length;
    return length > 0 ? g_ascii_strtod(digits, NULL) : -1;
}

/* Returns a negative number if the text is no duration. */
static double
add_parts(const char *at)
{
    gint64 previous = G_MAXINT64;
    double total = 0;

    if (strcmp(at, "0") == 0)
        return 0;
    do {
        double number = take_number(&at);
        at += strspn(at, BLANKS);
        gint64 unit = take_unit(&at);

        /* Units must get smaller, since "1h 1h" is a typing error and "1,5h" must not pass for five hours. */
        if (number < 0 || unit == 0 || unit >= previous)
            return -1;
        total += number * (double)unit;
        previous = unit;
        at += strspn(at, BLANKS ",");
        if (g_str_has_prefix(at, "and "))
            at += strlen("and ");
    } while (*at != '\0');
    return total;
}

gboolean
qbot_duration_parse(const char *text, gint64 *seconds, GError **error)
{
    g_autofree char *lower = g_strstrip(g_ascii_strdown(text, -1));
    double total = add_parts(lower);

    if (total >= 0 && total <= (double)MAX_SECONDS) {
        *seconds = llround(total);
        return TRUE;
    }

    g_autofree char *shown = qbot_text_line(text, 40);
    if (total > 0)
        return qbot_fail(error, QBOT_ERROR_USAGE, "\"%s\" is longer than %d years; write it like 4h or 2d",
                         shown, MAX_YEARS);
    if (*lower != '\0' && lower[strspn(lower, DIGITS ".")] == '\0')
        return qbot_fail(error, QBOT_ERROR_USAGE, "\"%s\" needs a unit; write it like 90s, 15m, 4h or 2d",
                         shown);
    return qbot_fail(error, QBOT_ERROR_USAGE,
                     "\"%s\" is not a duration; write it like 90s, 15m, 4h, 2d or 1h30m", shown);
}

char *
qbot_duration_format(gint64 seconds)
{
    GString *text = g_string_new(seconds > 0 ? "" : "0s");

    /* Weeks are skipped, because clusters give two weeks as "14d". */
    for (gsize i = 1; i < G_N_ELEMENTS(units); i++) {
        if (seconds >= units[i].seconds)
            g_string_append_printf(text, "%" G_GINT64_FORMAT "%s", seconds / units[i].seconds,
                                   units[i].names[0]);
        seconds %= units[i].seconds;
    }
    return g_string_free(text, FALSE);
}
