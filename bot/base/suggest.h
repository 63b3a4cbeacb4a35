/* "Did you mean". */
#pragma once

#include "bot/base/base.h"

/* Returns: (nullable): the one of names, a NULL-terminated list, that word is most likely a slip for. */
const char *qbot_suggest(const char *word, const char *const *names);
