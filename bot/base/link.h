/* The signed token at the end of a link to the web page. It holds all that the link says, so the store keeps
 * no link. */
#pragma once

#include "bot/base/base.h"

/* Links carry these numbers, so they never change. */
typedef enum {
    QBOT_LINK_PAGE = 0,   /* a person's jobs and settings */
    QBOT_LINK_LEAVE = 1,  /* stops a person's mail, and shows nothing of theirs */
    QBOT_LINK_REPORT = 2, /* the report for staff */
    QBOT_LINK_KIND_COUNT,
} QbotLinkKind;

enum {
    QBOT_LINK_KEY_BYTES = 32,
    QBOT_LINK_MAX_USER = 255,
};

typedef struct {
    guint8 bytes[QBOT_LINK_KEY_BYTES];
} QbotLinkKey;

typedef struct {
    QbotLinkKind kind;
    gint64 expires;
    guint32 generation; /* how often the person's links had been revoked when this one was made */
    char user[QBOT_LINK_MAX_USER + 1];
} QbotLink;

/* When a link that is made now expires. */
gint64 qbot_link_expiry(QbotLinkKind kind, gint64 now);

/* Returns the link's path below [web] url, such as "/me/TOKEN". */
char *qbot_link_sign(const QbotLink *link, const QbotLinkKey *key);

/* FALSE unless path is exactly what qbot_link_sign() made with this key. The link may have expired. */
gboolean qbot_link_verify(const char *path, const QbotLinkKey *key, QbotLink *link);

/* Returns a copy of the text without any token, or any long piece of one. */
char *qbot_link_redact(const char *text);
