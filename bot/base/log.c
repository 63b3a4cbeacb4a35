#include "bot/base/log.h"

#include "bot/base/text.h"

#include <stdio.h>
#include <syslog.h>

#define MAX_LINE_CHARS 4000

typedef struct {
    GLogLevelFlags flags;
    int priority;
    const char *label;
} Level;

static const Level levels[] = {
    {G_LOG_LEVEL_ERROR, LOG_CRIT, "fatal: "},
    {G_LOG_LEVEL_CRITICAL, LOG_ERR, "error: "},
    {G_LOG_LEVEL_WARNING, LOG_WARNING, "warning: "},
    {G_LOG_LEVEL_MESSAGE, LOG_NOTICE, ""},
    {G_LOG_LEVEL_INFO, LOG_INFO, ""},
    {G_LOG_LEVEL_MASK, LOG_DEBUG, "debug: "},
};

static void
write_event(const char *domain, GLogLevelFlags flags, const char *message, G_GNUC_UNUSED gpointer data)
{
    const Level *level = levels;

    while (!(level->flags & flags))
        level++;
    if (level->priority == LOG_DEBUG && g_log_writer_default_would_drop(flags, domain))
        return;

    g_autofree char *line = qbot_text_line(message, MAX_LINE_CHARS);
    if (g_log_writer_is_journald(fileno(stderr))) {
        fprintf(stderr, "<%d>%s\n", level->priority, line);
        return;
    }

    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *stamp = g_date_time_format(now, "%F %T");
    fprintf(stderr, "%s %s%s\n", stamp, level->label, line);
}

void
qbot_log_start(void)
{
    g_log_set_default_handler(write_event, NULL);
}
