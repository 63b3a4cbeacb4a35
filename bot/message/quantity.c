#include "bot/message/quantity.h"

#include <string.h>

static void
append_count(GString *text, gint64 count)
{
    char digits[24];
    int length = g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, count);

    for (int i = 0; i < length; i++) {
        if (count >= 10000 && i > 0 && (length - i) % 3 == 0)
            g_string_append_c(text, ',');
        g_string_append_c(text, digits[i]);
    }
}

static GString *
append_counted(GString *text, gint64 count, const char *noun)
{
    append_count(text, count);
    return g_string_append(g_string_append(g_string_append_c(text, ' '), noun), count == 1 ? "" : "s");
}

char *
qbot_say_count(gint64 count)
{
    GString *text = g_string_new(NULL);

    append_count(text, count);
    return g_string_free(text, FALSE);
}

static char *
say_units(gint64 seconds, int most)
{
    static const struct {
        gint64 size;
        const char *name;
    } units[] = {{QBOT_DAY, "day"}, {QBOT_HOUR, "hour"}, {QBOT_MINUTE, "minute"}};
    GString *text = g_string_new(seconds == QBOT_UNLIMITED ? "unlimited time" : NULL);

    if (seconds < QBOT_MINUTE)
        append_counted(text, MAX(seconds, 0), "second");
    for (guint i = 0; seconds != QBOT_UNLIMITED && i < G_N_ELEMENTS(units) && most > 0; i++) {
        if (seconds >= units[i].size)
            append_counted(g_string_append(text, text->len > 0 ? " " : ""), seconds / units[i].size,
                           units[i].name);
        most -= text->len > 0;
        seconds %= units[i].size;
    }
    return g_string_free(text, FALSE);
}

char *
qbot_say_duration(gint64 seconds)
{
    return say_units(seconds, 2);
}

char *
qbot_say_time_limit(gint64 seconds)
{
    return say_units(seconds, 3);
}

/* "gres/gpu:a100" is an "a100 GPU". */
static char *
noun_for(const char *resource)
{
    const char *name = strchr(resource, '/') != NULL ? strchr(resource, '/') + 1 : resource;

    if (g_str_has_prefix(resource, "license/"))
        return g_strconcat(name, " licence", NULL);
    if (g_str_has_prefix(name, "gpu:"))
        return g_strconcat(name + strlen("gpu:"), " GPU", NULL);
    if (strcmp(name, "cpu") == 0 || strcmp(name, "gpu") == 0)
        return g_ascii_strup(name, -1);
    if (strcmp(name, "shard") == 0)
        return g_strdup("GPU shard");
    if (strcmp(name, "node") == 0 || strcmp(name, "job") == 0 || strcmp(name, "task") == 0)
        return g_strdup(name);
    return g_strconcat(name, " unit", NULL);
}

char *
qbot_say_amount(gint64 amount, const char *resource)
{
    /* Sizes are given in the unit that the user most likely typed, and are never rounded. */
    if (strcmp(resource, "mem") == 0 || strcmp(resource, "disk") == 0)
        return amount > 0 && amount % 1024 == 0 ? g_strdup_printf("%" G_GINT64_FORMAT " GB", amount / 1024)
                                                : g_strdup_printf("%" G_GINT64_FORMAT " MB", amount);

    g_autofree char *noun = noun_for(resource);

    return g_string_free(append_counted(g_string_new(NULL), amount, noun), FALSE);
}

char *
qbot_say_resource_minutes(gint64 minutes, const char *resource)
{
    gboolean memory = strcmp(resource, "mem") == 0,
             long_span = minutes >= QBOT_MINUTE * 1000 * (memory ? 1024 : 1);
    g_autofree char *noun = memory ? g_strdup(long_span ? "GB" : "MB") : noun_for(resource);
    g_autofree char *unit = g_strconcat(noun, long_span ? "-hour" : "-minute", NULL);

    if (minutes == QBOT_UNLIMITED)
        return g_strconcat("unlimited ", unit, "s", NULL);
    if (long_span)
        minutes /= memory ? 60 * 1024 : 60;
    return g_string_free(append_counted(g_string_new(NULL), minutes, unit), FALSE);
}
