/* Reads and writes the values of options that are lists. */
#pragma once

#include "bot/cluster/tres.h"

/* The options that ask for GPUs. The list ends with NULL. */
extern const char *const qbot_gres_options[];

/* Returns: (transfer full): a QbotTresItem for each item of --gres=gpu:a100:2 or --gpus=a100:2. */
GArray *qbot_gres_option_read(const char *option, const char *value);
char *qbot_gres_option_write(const char *option, const GArray *items);

/* Cuts a list of array tasks, such as "1-500%10", after so many tasks or before the first index that is too
 * high, whichever comes first. *rest, which the caller frees, is NULL if nothing is left. */
char *qbot_array_split(const char *list, guint64 most_tasks, guint64 too_high, char **rest);
