#include "bot/diagnose/finding/cause.h"

#include <fnmatch.h>
#include <string.h>

#define ROW(constant, name, reasons) {name, reasons},

static const struct {
    const char *name, *reasons;
} causes[] = {QBOT_CAUSES(ROW)};

const char *
qbot_verdict_name(QbotVerdict verdict)
{
    static const char *const names[] = {"scheduled", "waiting", "blocked", "never"};

    return names[verdict];
}

const char *
qbot_cause_name(QbotCause cause)
{
    return causes[cause].name;
}

gboolean
qbot_reason_in(const char *reason, const char *patterns)
{
    for (gsize length; *patterns != '\0'; patterns += length + (patterns[length] != '\0')) {
        char pattern[64];

        length = strcspn(patterns, ",");
        if (*patterns != '*' && *patterns != *reason)
            continue;
        *(char *)mempcpy(pattern, patterns, MIN(length, sizeof pattern - 1)) = '\0';
        if (strchr(pattern, '*') != NULL ? fnmatch(pattern, reason, 0) == 0 : strcmp(pattern, reason) == 0)
            return TRUE;
    }
    return FALSE;
}

gboolean
qbot_cause_has_reason(QbotCause cause, const char *reason)
{
    return qbot_reason_in(reason, causes[cause].reasons);
}
