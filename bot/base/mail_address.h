/* Mail addresses that are safe in an SMTP command and in a header. Errors are QBOT_ERROR_USAGE. */
#pragma once

#include "bot/base/base.h"

/* A bare address, as in "ana@example.edu". */
gboolean qbot_mail_address_check(const char *address, GError **error);

/* Returns: (transfer full) (nullable): the address in "Name <address>", or a bare one. */
char *qbot_mailbox_address(const char *mailbox, GError **error);

/* Returns: (transfer full): the name in "Name <address>", unquoted; "" if there is none. */
char *qbot_mailbox_name(const char *mailbox);
