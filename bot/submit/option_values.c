#include "bot/submit/option_values.h"

#include <string.h>

const char *const qbot_gres_options[] = {"gres",          "gpus", "gpus-per-node", "gpus-per-socket",
                                         "gpus-per-task", NULL};

GArray *
qbot_gres_option_read(const char *option, const char *value)
{
    GArray *items = g_array_new(FALSE, FALSE, sizeof(QbotTresItem));
    g_auto(GStrv) texts = g_strsplit(value, ",", -1);

    for (char **text = texts; *text != NULL; text++) {
        g_autofree char *whole = g_strconcat(g_str_equal(option, "gres") ? "" : "gpu:", *text, NULL);
        const char *at = whole;
        QbotTresItem item;

        if (qbot_tres_next(&at, &item))
            g_array_append_val(items, item);
    }
    return items;
}

char *
qbot_gres_option_write(const char *option, const GArray *items)
{
    GString *value = g_string_new(NULL);

    for (guint i = 0; i < items->len; i++) {
        const QbotTresItem *item = &g_array_index(items, QbotTresItem, i);

        g_string_append(value, i > 0 ? "," : "");
        if (g_str_equal(option, "gres"))
            g_string_append_printf(value, "%s:", item->name);
        g_string_append_printf(value, "%s%s%" G_GINT64_FORMAT, item->model, item->model[0] != '\0' ? ":" : "",
                               item->count);
    }
    return g_string_free(value, FALSE);
}

static void
append_range(GString *list, guint64 first, guint64 count, guint64 step)
{
    if (count == 0)
        return;
    g_string_append_printf(list, "%s%" G_GUINT64_FORMAT, list->len > 0 ? "," : "", first);
    if (count > 1)
        g_string_append_printf(list, "-%" G_GUINT64_FORMAT, first + (count - 1) * step);
    if (count > 1 && step > 1)
        g_string_append_printf(list, ":%" G_GUINT64_FORMAT, step);
}

static guint64
read_index(const char *text, char **end)
{
    guint64 index = g_ascii_strtoull(text, end, 10);

    return MIN(index, G_MAXUINT32);
}

char *
qbot_array_split(const char *list, guint64 most_tasks, guint64 too_high, char **rest)
{
    const char *throttle = list + strcspn(list, "%");
    GString *kept = g_string_new(NULL), *left = g_string_new(NULL);

    for (char *at = (char *)list + (*list == '['); g_ascii_isdigit(*at); at += *at == ',') {
        guint64 first = read_index(at, &at), last = *at == '-' ? read_index(at + 1, &at) : first;
        guint64 step = *at == ':' ? read_index(at + 1, &at) : 1;

        if (last < first || step == 0)
            break;

        guint64 count = (last - first) / step + 1;
        guint64 taken = MIN(MIN(count, most_tasks), first < too_high ? (too_high - 1 - first) / step + 1 : 0);

        append_range(kept, first, taken, step);
        append_range(left, first + taken * step, count - taken, step);
        most_tasks -= taken;
    }
    *rest = g_string_free(left, left->len == 0);
    return g_string_free(g_string_append(kept, kept->len > 0 ? throttle : ""), FALSE);
}
