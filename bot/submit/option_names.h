/* The names of sbatch's options. They serve to find where an option was written; sbatch itself says what the
 * values mean. */
#pragma once

#include "bot/base/base.h"

typedef struct {
    const char *name;
    char letter;          /* 0 where it has no short form */
    const char *variable; /* nullable: the environment variable that sets it too */
    enum {
        QBOT_VALUE_REQUIRED,
        QBOT_VALUE_ATTACHED, /* it may have one, but only in the same word */
        QBOT_VALUE_NONE,
    } value;
} QbotOptionName;

/* Both return NULL for an option that qbot does not know, such as one of a site's SPANK plugins. As for
 * sbatch, the start of a name is enough if no other starts the same way. */
const QbotOptionName *qbot_option_named(const char *name);
const QbotOptionName *qbot_option_lettered(char letter);

/* Returns: (nullable): the option that this is surely meant to be, as with "cpus_per_task" or "workdir". */
const QbotOptionName *qbot_option_respelt(const char *name);

/* Returns: (nullable): the option that this is most likely a slip for. */
const QbotOptionName *qbot_option_near(const char *name);
