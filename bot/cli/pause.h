/* What `report` shares with `pause` and `resume`. */
#pragma once

#include "bot/base/base.h"

/* An answer's RFC 3339 time, as people read it. */
char *qbot_cli_local_time(const char *rfc3339);

/* A line for each of the answer's pauses. */
void qbot_cli_print_pauses(const json_t *answer);
