/* Small text files that people edit by hand. */
#pragma once

#include "bot/base/base.h"

/* Returns the file's text without a byte order mark. A file that cannot be read, is over max_bytes, or holds
 * a NUL byte (as UTF-16 does) is a QBOT_ERROR_CONFIG. No error quotes the contents. */
char *qbot_file_read(const char *path, gsize max_bytes, GError **error);
