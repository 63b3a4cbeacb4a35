/* Small text files that people edit by hand. */
#pragma once

#include "bot/base/base.h"

/* The file without its BOM. One that cannot be read, is over max_bytes, or holds a NUL byte (as UTF-16 does)
 * is QBOT_ERROR_CONFIG. No error quotes the contents. */
char *qbot_file_read(const char *path, gsize max_bytes, GError **error);
