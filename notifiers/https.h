/* One JSON request: HTTPS only, no redirects, a deadline, and a cap on the reply. */
#pragma once

#include "notifiers/transfer.h"

typedef struct {
    const char *url;
    const char *method;  /* nullable: POST if there is a body, else GET */
    const char *ca_file; /* nullable */
    const char *token;   /* nullable: a bearer token */
    const json_t *body;  /* nullable */
    gint64 deadline;
} QbotHttpsRequest;

typedef struct {
    long status;
    gint64 retry_after; /* seconds, or 0 */
    json_t *body;       /* NULL unless it is JSON */
    char *scopes;       /* nullable: the X-OAuth-Scopes header */
} QbotHttpsReply;

void qbot_https_reply_clear(QbotHttpsReply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QbotHttpsReply, qbot_https_reply_clear)

/* Keeps connections open between requests. Any number of threads may use it at once. */
typedef struct QbotHttps QbotHttps;

QbotHttps *qbot_https_new(void);
void qbot_https_free(QbotHttps *https);

/* TRUE if any reply came. */
gboolean qbot_https_call(QbotHttps *https, const QbotHttpsRequest *request, QbotHttpsReply *reply,
                         QbotOutcome *failure);

/* Connects and checks the certificate, but asks nothing. */
gboolean qbot_https_reach(const QbotHttpsRequest *request, QbotOutcome *failure);

/* Returns: (nullable): the value if it is one short word, such as an id or an error's code. A service's
 * longer texts are never repeated, since they may quote the token or the URL. */
const char *qbot_https_word(const json_t *value);
