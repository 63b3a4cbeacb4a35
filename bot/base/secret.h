/* Tokens, passwords and webhook URLs live in files of their own. */
#pragma once

#include "bot/base/base.h"

/* Returns the file's one value, without a byte order mark or surrounding blanks. No error quotes the
 * contents. */
char *qbot_secret_read(const char *path, GError **error);

/* Fails if other users can read or replace the file. The error gives the command that puts it right. */
gboolean qbot_secret_check_mode(const char *path, GError **error);
