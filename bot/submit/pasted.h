/* The characters that web pages and word processors put in the place of those that were typed. */
#pragma once

#include "bot/base/base.h"

typedef enum {
    QBOT_PASTED_DASH = 1 << 0,
    QBOT_PASTED_QUOTES = 1 << 1,
    QBOT_PASTED_SPACE = 1 << 2, /* a no-break space, or one of no width */
} QbotPasted;

/* The options in text with plain characters; *found gains the kinds that were replaced. A comment, and
 * whatever is in straight quotes, stay as they are. */
char *qbot_unpaste(const char *text, QbotPasted *found);
