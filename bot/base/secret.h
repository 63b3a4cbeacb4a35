/* Tokens, passwords and webhook URLs live in files of their own. */
#pragma once

#include "bot/base/base.h"

/* The file's one value, without BOM or surrounding blanks. No error quotes the contents. */
char *qbot_secret_read(const char *path, GError **error);

/* Fails, naming the cure, where other users can read or replace the file. */
gboolean qbot_secret_check_mode(const char *path, GError **error);
