#include "bot/cluster/tres.h"

#include <string.h>

/* This is far above any cluster's count, and low enough that a product of counts cannot
 * overflow unnoticed. */
#define LARGEST_COUNT 1e15

/* Reads "32" or "1.5G", if that is all of the text from start to end. Memory comes out in MB. */
static gboolean
read_count(const char *start, const char *end, gboolean is_memory, gint64 *count)
{
    static const char units[] = "KMGTP";
    const char *unit_at = start + MIN(strspn(start, "0123456789."), (gsize)(end - start));
    const char *unit = unit_at + 1 == end ? strchr(units, g_ascii_toupper(*unit_at)) : NULL;

    if (unit_at == start || !g_ascii_isdigit(*start) || (unit_at != end && unit == NULL))
        return FALSE;

    double value = unit_at - start == 1 ? *start - '0' : g_ascii_strtod(start, NULL);

    if (unit != NULL) {
        for (const char *step = units; step <= unit; step++)
            value *= 1024;
        value /= is_memory ? 1024.0 * 1024.0 : 1.0;
    }
    *count = (gint64)MIN(value, LARGEST_COUNT);
    return TRUE;
}

static gboolean
skip_prefix(const char **at, const char *prefix)
{
    gsize length = strlen(prefix);

    if (strncmp(*at, prefix, length) != 0 || ((*at)[length] != ':' && (*at)[length] != '/'))
        return FALSE;
    *at += length + 1;
    return TRUE;
}

static void
copy_field(char *to, gsize size, const char *start, const char *end)
{
    gsize length = MIN((gsize)(end - start), size - 1);

    memcpy(to, start, length);
    to[length] = '\0';
}

gboolean
qbot_tres_next(const char **list, QbotTresItem *item)
{
    if (*list == NULL)
        return FALSE;

    const char *at = *list + strspn(*list, ",;|");

    if (*at == '\0')
        return FALSE;
    item->is_gres = skip_prefix(&at, "gres");
    skip_prefix(&at, "license");
    item->model[0] = '\0';
    item->count = 1;
    item->detail = NULL;

    const char *end = at + strcspn(at, ":=,;|(");

    copy_field(item->name, sizeof item->name, at, end);
    while (*end == ':' || *end == '=') {
        at = end + 1;
        end = at + strcspn(at, ":=,;|(");
        /* Only the last field can be the count: a model may be all digits, as in "gpu:3090:2". */
        if ((*end == ':' || *end == '=' ||
             !read_count(at, end, strcmp(item->name, "mem") == 0, &item->count)) &&
            strncmp(at, "no_consume", strlen("no_consume")) != 0)
            copy_field(item->model, sizeof item->model, at, end);
    }
    /* "(S:0,1)" says where the devices sit; "(null)" stands where there is no model. */
    while (*end == '(') {
        item->detail = end + 1;
        end += strcspn(end, ")");
        end += *end != '\0';
        if (*end == ':') {
            at = end + 1;
            end = at + strcspn(at, ",;|(");
            read_count(at, end, FALSE, &item->count);
        }
    }
    *list = end;
    return TRUE;
}

gint64
qbot_tres_count(const char *list, const char *name)
{
    gsize length = strlen(name);

    for (const char *at = list; at != NULL; at = strchr(at, ',')) {
        at += *at == ',';
        if (strncmp(at, name, length) == 0 && at[length] == '=') {
            gint64 count = 0;

            at += length + 1;
            read_count(at, at + strcspn(at, ","), strcmp(name, "mem") == 0, &count);
            return count;
        }
    }
    return 0;
}
