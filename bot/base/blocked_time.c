#include "bot/base/blocked_time.h"

#include <string.h>
#include <time.h>

/* The file's second number is the nanoseconds that the thread has spent in line for a processor. */
static gint64
time_in_line(void)
{
    g_autofree char *text = NULL;
    const char *second =
        g_file_get_contents("/proc/thread-self/schedstat", &text, NULL, NULL) ? strchr(text, ' ') : NULL;

    return second != NULL ? g_ascii_strtoll(second, NULL, 10) / 1000 : 0;
}

gint64
qbot_blocked_time(void)
{
    gint64 in_line = time_in_line();
    struct timespec running = {0};

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &running);
    return g_get_monotonic_time() - in_line - (running.tv_sec * G_USEC_PER_SEC + running.tv_nsec / 1000);
}
