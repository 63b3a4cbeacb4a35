/* What `report` shares with `pause` and `resume`. */
#pragma once

#include "bot/base/base.h"

/* Prints a line for each of the answer's "pauses". */
void qbot_cli_print_pauses(const json_t *answer);
