/* Requests and answers inside MUNGE credentials, which prove who wrote them and open for one user only. */
#pragma once

#include "bot/control/protocol.h"

char *qbot_seal_request(guint32 daemon_uid, const char *nonce, const char *target, const char *body,
                        GError **error);
gboolean qbot_unseal_request(const char *credential, guint32 *caller, QbotParcel *parcel, GError **error);

/* A credential on each line: an answer may be larger than MUNGE carries in one. */
char *qbot_seal_reply(guint32 caller, const char *nonce, const QbotReply *reply, GError **error);

/* Fails unless the daemon's user wrote all of it, in answer to this nonce. */
gboolean qbot_unseal_reply(const char *credentials, guint32 daemon_uid, const char *nonce, QbotReply *reply,
                           GError **error);
