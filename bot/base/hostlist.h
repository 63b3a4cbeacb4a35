/* Slurm's syntax for lists of hosts, as in "c[01-04,07],r[1-2]n[1-8],login". libslurm's own parser is not
 * used, because it expands any range that it is given, and this one reads what people type. */
#pragma once

#include "bot/base/base.h"

#define QBOT_HOSTLIST_MOST 200000

/* Returns: (transfer full): the items between the commas that are outside brackets, without surrounding
 * blanks. Empty items are left out. */
GPtrArray *qbot_hostlist_split(const char *list);

/* Returns: (transfer full) (nullable): every name in the list. Errors are QBOT_ERROR_USAGE. */
GPtrArray *qbot_hostlist_expand(const char *list, GError **error);
