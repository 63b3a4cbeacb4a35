/* Finds the name to offer in a "did you mean" message. */
#pragma once

#include "bot/base/base.h"

/* Returns: (nullable): the entry of the NULL-terminated names that word is most likely a mistyping of. */
const char *qbot_suggest(const char *word, const char *const *names);
