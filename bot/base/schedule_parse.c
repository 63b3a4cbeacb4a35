/* Times, days and zones as people type them. */
#include "bot/base/duration.h"
#include "bot/base/schedule.h"

#include <stdio.h>
#include <string.h>

enum {
    MAX_TEXT = 200,
    DEFAULT_MINUTE = 8 * 60,
};

/* Returns the text in lower case, with single spaces and plain dashes, or "" if it is too long or not UTF-8.
 */
static char *
tidy(const char *text)
{
    if (strlen(text) > MAX_TEXT || !g_utf8_validate(text, -1, NULL))
        return g_strdup("");

    GString *result = g_string_new(NULL);

    for (; *text != '\0'; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);

        if (g_unichar_type(character) == G_UNICODE_DASH_PUNCTUATION || character == 0x2212)
            g_string_append_c(result, '-');
        else if (!g_unichar_isspace(character) && character != ',')
            g_string_append_unichar(result, g_unichar_tolower(character));
        else if (result->len > 0 && result->str[result->len - 1] != ' ')
            g_string_append_c(result, ' ');
    }
    return g_strchomp(g_string_free(result, FALSE));
}

/* Returns: (transfer full) (nullable): the whole match, then each of up to eight groups, or "" for it. */
static GStrv
match(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_DOLLAR_ENDONLY, 0, NULL);
    g_autoptr(GMatchInfo) info = NULL;

    if (!g_regex_match(regex, text, 0, &info))
        return NULL;

    GStrv groups = g_new0(char *, 10);

    for (int i = 0; i < 9; i++)
        groups[i] = i < g_match_info_get_match_count(info) ? g_match_info_fetch(info, i) : g_strdup("");
    return groups;
}

static int
number(const char *digits)
{
    return (int)g_ascii_strtoll(digits, NULL, 10);
}

gboolean
qbot_means_off(const char *text)
{
    static const char *const words[] = {"off", "no", "none", "never", "false", "disable", "disabled", NULL};
    g_autofree char *word = tidy(text);

    return g_strv_contains(words, word);
}

/* "8", "08:30", "8.30", "0830", "8h30", "8:30 p.m.", "noon". */
static gboolean
parse_clock(const char *text, int *minute)
{
    if (g_str_equal(text, "noon") || g_str_equal(text, "midday") || g_str_equal(text, "midnight")) {
        *minute = g_str_equal(text, "midnight") ? 0 : 12 * 60;
        return TRUE;
    }

    g_auto(GStrv) parts =
        match("^([0-9]{1,2})(?:h|[:.h]?([0-5][0-9])(?::00)?)?(?: ?([ap])\\.?m\\.?)?$", text);

    if (parts == NULL)
        return FALSE;

    int hour = number(parts[1]);

    if (*parts[3] != '\0') {
        if (hour < 1 || hour > 12)
            return FALSE;
        hour = hour % 12 + (*parts[3] == 'p' ? 12 : 0);
    }

    int total = hour * 60 + number(parts[2]);

    *minute = total % (24 * 60);
    return total <= 24 * 60;
}

/* "mo", "tues", "Fridays". Returns 1 for Monday, or 0. */
static int
parse_weekday(const char *word)
{
    static const char *const names[] = {"mondays", "tuesdays",  "wednesdays", "thursdays",
                                        "fridays", "saturdays", "sundays"};

    for (int i = 0; i < 7 && strlen(word) >= 2; i++) {
        if (g_str_has_prefix(names[i], word))
            return i + 1;
    }
    return g_str_equal(word, "weds") ? 3 : 0;
}

/* Sorts the words, in any order, into how often, which day and what time. */
static gboolean
read_schedule(const char *text, QbotSchedule *schedule)
{
    static const char *const fillers[] = {"every", "each", "on", "at", "@", NULL};
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    g_autoptr(GString) clock = g_string_new(NULL);
    gboolean daily = FALSE;
    gboolean weekly = FALSE;
    int weekday = 0;

    for (char **word = words; *word != NULL; word++) {
        if (g_str_equal(*word, "daily") || g_str_equal(*word, "day") || g_str_equal(*word, "everyday"))
            daily = TRUE;
        else if (g_str_equal(*word, "weekly") || g_str_equal(*word, "week"))
            weekly = TRUE;
        else if (weekday == 0 && parse_weekday(*word) != 0)
            weekday = parse_weekday(*word);
        else if (!g_strv_contains(fillers, *word))
            g_string_append_printf(clock, "%s%s", clock->len > 0 ? " " : "", *word);
    }
    weekly = weekly || weekday != 0;
    *schedule = (QbotSchedule){.kind = weekly ? QBOT_SCHEDULE_WEEKLY : QBOT_SCHEDULE_DAILY,
                               .weekday = weekly ? MAX(weekday, 1) : 0,
                               .minute = DEFAULT_MINUTE};
    return daily != weekly && (clock->len == 0 || parse_clock(clock->str, &schedule->minute));
}

gboolean
qbot_schedule_parse(const char *text, QbotSchedule *schedule, GError **error)
{
    g_autofree char *clean = tidy(text);
    QbotSchedule result = {.kind = QBOT_SCHEDULE_OFF};

    if (!qbot_means_off(clean) && !read_schedule(clean, &result))
        return qbot_fail(error, QBOT_ERROR_USAGE,
                         "\"%s\" is not a schedule. For example: daily 08:00, weekly mon 08:00, or off",
                         clean);
    *schedule = result;
    return TRUE;
}

gboolean
qbot_quiet_hours_parse(const char *text, QbotQuietHours *hours, GError **error)
{
    g_autofree char *clean = tidy(text);
    g_auto(GStrv) ends =
        match("^(?:from )?(?|(.+?)(?: ?- ?| (?:to|until|till) |\\.\\.)(.+)|([^ ]+) ([^ ]+))$", clean);
    QbotQuietHours result = {0, 0};

    if (qbot_means_off(clean)) {
        *hours = result;
        return TRUE;
    }
    if (ends == NULL || !parse_clock(ends[1], &result.from) || !parse_clock(ends[2], &result.until))
        return qbot_fail(error, QBOT_ERROR_USAGE,
                         "\"%s\" is not a span of hours. For example: 22:00-07:00, 10pm-7am, or off", clean);
    if (result.from == result.until)
        return qbot_fail(error, QBOT_ERROR_USAGE,
                         "quiet hours cannot end when they begin. For example: 22:00-07:00, or off");
    *hours = result;
    return TRUE;
}

/* Returns the entry of the folder that has this name in any letter case, or NULL. */
static char *
find_entry(const char *folder, const char *name)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    const char *entry = NULL;

    while (entries != NULL && (entry = g_dir_read_name(entries)) != NULL) {
        if (g_ascii_strcasecmp(entry, name) == 0)
            break;
    }
    return g_strdup(entry);
}

/* Only names that the zone folder lists are ever opened, so a name cannot lead out of it. */
static GTimeZone *
find_zone(const char *name)
{
    const char *root = g_getenv("TZDIR") != NULL ? g_getenv("TZDIR") : "/usr/share/zoneinfo";
    g_auto(GStrv) steps = g_strsplit(name, "/", -1);
    g_autoptr(GString) path = g_string_new(root);

    for (char **step = steps; *step != NULL; step++) {
        g_autofree char *entry = find_entry(path->str, *step);

        if (entry == NULL)
            return NULL;
        g_string_append_printf(path, "/%s", entry);
    }
    if (!g_file_test(path->str, G_FILE_TEST_IS_REGULAR))
        return NULL;
    return g_time_zone_new_identifier(path->str + strlen(root) + 1);
}

/* "auckland", "new york". */
static GTimeZone *
find_city(const char *city)
{
    static const char *const regions[] = {"Europe",  "America", "Asia",     "Australia", "Africa",
                                          "Pacific", "Indian",  "Atlantic", "Antarctica"};
    GTimeZone *zone = NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(regions) && zone == NULL; i++) {
        g_autofree char *name = g_strconcat(regions[i], "/", city, NULL);

        zone = find_zone(name);
    }
    return zone;
}

/* "UTC+2" is east of Greenwich, as people mean it; POSIX would put it west. */
static GTimeZone *
find_offset(const char *text)
{
    g_auto(GStrv) parts = match("^(?:utc|gmt)? ?([+-]) ?(0?[0-9]|1[0-4])(?::?([0-5][0-9]))?$", text);

    if (parts == NULL)
        return NULL;

    g_autofree char *name = g_strdup_printf("%s%02d:%02d", parts[1], number(parts[2]), number(parts[3]));

    return g_time_zone_new_identifier(name);
}

GTimeZone *
qbot_zone_parse(const char *text, GError **error)
{
    /* The zone folder has these, but without the summer time that those who type them expect. */
    static const char *const misleading[] = {"est", "mst", NULL};
    g_autofree char *clean = tidy(text);
    g_autofree char *name = g_strdelimit(g_strdup(clean), " ", '_');
    GTimeZone *zone =
        g_str_equal(name, "utc") || g_str_equal(name, "z") ? g_time_zone_new_utc() : find_offset(clean);

    /* The zone folder also holds tables such as zone.tab, which are not zones. */
    if (zone == NULL && strchr(name, '.') == NULL && !g_str_equal(name, "leapseconds") &&
        !g_strv_contains(misleading, name)) {
        zone = find_zone(name);
        if (zone == NULL)
            zone = find_city(name);
    }
    if (zone == NULL)
        g_set_error(
            error, QBOT_ERROR, QBOT_ERROR_USAGE,
            "\"%s\" does not name one time zone. For example: Europe/Berlin, America/New_York, UTC, or "
            "+05:30",
            clean);
    return zone;
}

/* "2027-01-05 14:00", "2027-01-05". */
static gboolean
read_date(const char *text, GTimeZone *zone, gint64 *time)
{
    g_auto(GStrv) parts = match("^([0-9]{4})[-/]([0-9]{1,2})[-/]([0-9]{1,2})(?:(?:t| at | )(.+))?$", text);
    int minute = 0;

    if (parts == NULL || (*parts[4] != '\0' && !parse_clock(parts[4], &minute)))
        return FALSE;

    g_autoptr(GDateTime) day =
        g_date_time_new_utc(number(parts[1]), number(parts[2]), number(parts[3]), 0, 0, 0);

    if (day == NULL)
        return FALSE;
    if (minute == 0 && g_str_has_prefix(parts[4], "24"))
        minute = 24 * 60;
    *time = qbot_time_from_clock(g_date_time_to_unix(day) + minute * QBOT_MINUTE, zone);
    return TRUE;
}

static gboolean
read_rfc3339(const char *text, GTimeZone *zone, gint64 *time)
{
    g_autofree char *upper = g_ascii_strup(text, -1);
    g_autoptr(GDateTime) moment = g_date_time_new_from_iso8601(upper, zone);

    if (moment != NULL)
        *time = g_date_time_to_unix(moment);
    return moment != NULL;
}

/* "now", "now+2h", "in 2 hours". */
static gboolean
read_delay(const char *text, gint64 now, gint64 *time)
{
    g_auto(GStrv) parts = match("^(?:now|(?:now ?\\+ ?|\\+ ?|in )(.+))$", text);
    gint64 delay = 0;

    if (parts == NULL || (*parts[1] != '\0' && !qbot_duration_parse(parts[1], &delay, NULL)))
        return FALSE;
    *time = now + delay;
    return TRUE;
}

/* "14:00", "tomorrow 9am", "fri 17:00". */
static gboolean
read_next(const char *text, GTimeZone *zone, gint64 now, gint64 *time)
{
    g_auto(GStrv) parts = match("^(?:([a-z]+) )?(?:at )?(.+)$", text);
    QbotSchedule schedule = {.kind = QBOT_SCHEDULE_DAILY};

    if (parts == NULL || !parse_clock(parts[2], &schedule.minute))
        return FALSE;
    if (g_str_equal(parts[1], "today") || g_str_equal(parts[1], "tomorrow")) {
        gint64 day = qbot_time_day(now, zone) + g_str_equal(parts[1], "tomorrow");

        *time = qbot_time_from_clock(day * QBOT_DAY + schedule.minute * QBOT_MINUTE, zone);
        return TRUE;
    }
    if (*parts[1] != '\0' && !g_str_equal(parts[1], "at")) {
        schedule.kind = QBOT_SCHEDULE_WEEKLY;
        schedule.weekday = parse_weekday(parts[1]);
        if (schedule.weekday == 0)
            return FALSE;
    }
    *time = qbot_schedule_next(&schedule, zone, now);
    return TRUE;
}

gboolean
qbot_time_parse(const char *text, GTimeZone *zone, gint64 now, gint64 *time, GError **error)
{
    g_autofree char *clean = tidy(text);

    if (read_delay(clean, now, time) || read_date(clean, zone, time) || read_rfc3339(clean, zone, time) ||
        read_next(clean, zone, now, time))
        return TRUE;
    return qbot_fail(
        error, QBOT_ERROR_USAGE,
        "\"%s\" is not a time. For example: 14:00, \"tomorrow 9am\", \"2027-01-05 14:00\", or now+2h", clean);
}
