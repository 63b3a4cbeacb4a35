/* Opens the listening sockets. Each returns a descriptor, or -1. */
#pragma once

#include "bot/base/base.h"

/* Anyone may connect. A socket file that a dead daemon left behind is replaced. */
int qbot_listen_unix(const char *path, GError **error);

/* address is HOST:PORT. key names its place in qbot.ini, for the error. */
int qbot_listen_tcp(const char *address, const char *key, GError **error);
