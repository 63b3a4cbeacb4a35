/* Requests and answers inside MUNGE credentials. MUNGE is the service by which a Slurm cluster's hosts trust
 * each other's uids: a credential proves who wrote it, and only the user that it names can decode it. */
#pragma once

#include "bot/control/protocol.h"

char *qbot_credential_encode_request(guint32 daemon_uid, const char *nonce, const char *target,
                                     const char *body, GError **error);
gboolean qbot_credential_decode_request(const char *credential, guint32 *caller, QbotPayload *payload,
                                        GError **error);

/* The result has a credential on each line, because an answer may be larger than one can carry. */
char *qbot_credential_encode_reply(guint32 caller, const char *nonce, const QbotReply *reply, GError **error);

/* Fails unless the daemon's user wrote all of it, in answer to this nonce. */
gboolean qbot_credential_decode_reply(const char *credentials, guint32 daemon_uid, const char *nonce,
                                      QbotReply *reply, GError **error);
