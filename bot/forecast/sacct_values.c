#include "bot/forecast/sacct_values.h"

#include <math.h>
#include <string.h>

#define DIGITS "0123456789"

/* Unix seconds before this, in 1973, are more likely some other number. */
#define EARLIEST_TIME 100000000

static gboolean
is_one_of(const char *text, const char *const *words)
{
    for (; !g_ascii_isdigit(*text) && *words != NULL; words++) {
        if (g_ascii_strcasecmp(text, *words) == 0)
            return TRUE;
    }
    return FALSE;
}

/* Returns -1 unless a number of at most ten digits starts at *at. */
static gint64
take_number(const char **at)
{
    const char *start = *at;
    gint64 number = 0;

    for (; g_ascii_isdigit(**at) && *at - start < 10; ++*at)
        number = number * 10 + (**at - '0');
    return *at > start ? number : -1;
}

static gint64
take_after(const char **at, const char *separators)
{
    if (**at == '\0' || strchr(separators, **at) == NULL)
        return -1;
    ++*at;
    return take_number(at);
}

/* An export has millions of times, and GDateTime would take most of a replay's time to read them. Returns -1
 * for any but sacct's own form. */
static gint64
parse_local_time(const char *at, QbotZoneCache *zone)
{
    gint64 year = take_number(&at), month = take_after(&at, "-"), day = take_after(&at, "-");
    gint64 hour = take_after(&at, "Tt "), minute = take_after(&at, ":");
    gint64 second = *at != '\0' ? take_after(&at, ":") : 0;
    const gint64 epoch = 719163; /* 1 January 1970, as GDate counts days */
    GDate date;

    if (*at != '\0' || (guint64)year > 9999 || (guint64)month > 12 || (guint64)day > 31 ||
        (guint64)hour > 23 || (guint64)minute > 59 || (guint64)second > 60 ||
        !g_date_valid_dmy((GDateDay)day, (GDateMonth)month, (GDateYear)year))
        return -1;
    g_date_clear(&date, 1);
    g_date_set_dmy(&date, (GDateDay)day, (GDateMonth)month, (GDateYear)year);
    return qbot_zone_cache_from_clock(zone, (g_date_get_julian(&date) - epoch) * QBOT_DAY + hour * QBOT_HOUR +
                                                minute * QBOT_MINUTE + second);
}

gboolean
qbot_sacct_parse_time(const char *text, QbotZoneCache *zone, guint32 *time)
{
    static const char *const unset[] = {"", "Unknown", "None", "N/A", NULL};
    const char *end = text;
    gint64 seconds = take_number(&end);

    *time = 0;
    if (is_one_of(text, unset))
        return TRUE;
    if (*end != '\0')
        seconds = parse_local_time(text, zone);
    if (seconds < 0 && g_utf8_validate(text, -1, NULL)) {
        g_autoptr(GDateTime) parsed = g_date_time_new_from_iso8601(text, zone->zone);

        seconds = parsed != NULL ? g_date_time_to_unix(parsed) : -1;
    }
    /* Slurm's own marks for a time that is not set can show through as 1970 or 2106. */
    if (seconds == 0 || (seconds >= G_MAXUINT32 - 1 && seconds <= G_MAXUINT32))
        return TRUE;
    *time = (guint32)seconds;
    return seconds >= EARLIEST_TIME && seconds < G_MAXUINT32;
}

gboolean
qbot_sacct_parse_time_limit(const char *text, guint32 *seconds)
{
    static const char *const unset[] = {
        "", "UNLIMITED", "INFINITE", "Partition_Limit", "INVALID", "NOT_SET", "Unknown", "None", NULL};
    gint64 parts[3] = {take_number(&text), 0, 0}, days = 0;
    gboolean has_days = *text == '-';
    guint count = 1;

    *seconds = 0;
    if (parts[0] < 0)
        return is_one_of(text, unset);
    if (has_days) {
        days = parts[0];
        parts[0] = take_after(&text, "-");
    }
    for (; *text == ':' && count < G_N_ELEMENTS(parts); count++)
        parts[count] = take_after(&text, ":");
    if (*text != '\0' || parts[0] < 0 || parts[1] < 0 || parts[2] < 0)
        return FALSE;

    /* As in sbatch, one or two numbers begin with minutes unless days come before them. */
    gint64 total = has_days || count == 3
                       ? days * QBOT_DAY + parts[0] * QBOT_HOUR + parts[1] * QBOT_MINUTE + parts[2]
                       : parts[0] * QBOT_MINUTE + parts[1];

    *seconds = (guint32)MIN(total, G_MAXUINT32);
    return TRUE;
}

gboolean
qbot_sacct_parse_count(const char *text, guint32 *count)
{
    char *unit = NULL;

    *count = 0;
    if (!g_ascii_isdigit(*text))
        return *text == '\0';

    double number = g_ascii_strtod(text, &unit);
    double factor = g_ascii_toupper(*unit) == 'K' ? 1024 : g_ascii_toupper(*unit) == 'M' ? 1024 * 1024 : 1;

    if (unit != text + strspn(text, DIGITS ".") || unit[factor > 1] != '\0' || number * factor > G_MAXINT32 ||
        (factor == 1 && number != floor(number)))
        return FALSE;
    *count = (guint32)llround(number * factor);
    return TRUE;
}
