/* A request to the web page and its answer, as plain values. No I/O: a fuzzer can call all of it. */
#pragma once

#include "bot/base/link.h"

enum {
    QBOT_WEB_MAX_BODY = 4 * 1024,
    QBOT_WEB_MAX_HEADERS = 32 * 1024, /* a browser also sends the cookies of the whole domain */
};

typedef struct {
    const char *method;
    const char *path;         /* as it was sent, with its percent signs */
    const char *done;         /* nullable: the query's "done", which names the change that led here */
    const char *content_type; /* nullable */
    const char *body;
    gsize body_length;
} QbotWebRequest;

typedef struct {
    guint status;
    char *html;     /* nullable */
    char *policy;   /* nullable: the Content-Security-Policy that the HTML needs */
    char *location; /* nullable */
    gint64 retry_after;
} QbotWebResponse;

void qbot_web_response_clear(QbotWebResponse *response);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QbotWebResponse, qbot_web_response_clear)

/* Reads the link of a request's path. url is [web] url, whose own path a proxy may pass on or strip. */
gboolean qbot_web_find_link(const char *path, const char *url, const QbotLinkKey *key, QbotLink *link);

/* Returns: (transfer full): the fields of a form in either encoding, by name, as UTF-8 without surrounding
 * blanks. A body that is no form has no fields. It needs g_mime_init(), which qbot_notifiers_init() calls. */
GHashTable *qbot_web_parse_form(const QbotWebRequest *request);
