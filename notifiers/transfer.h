/* libcurl, set up once for every protocol that qbot speaks. */
#pragma once

#include "notifiers/notifier.h"

#include <curl/curl.h>

typedef struct curl_slist QbotCurlList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotCurlList, curl_slist_free_all)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)

/* Returns: (transfer full) (nullable): a part of a parsed URL. */
char *qbot_url_part(CURLU *url, CURLUPart part);

/* The value of g_get_monotonic_time() so many seconds from now. */
gint64 qbot_deadline_in(gint64 seconds);

/* At least 1, since to libcurl 0 is no limit. */
long qbot_milliseconds_until(gint64 deadline);

/* Forgets the last transfer's options, but keeps its connection. ca_file may be NULL. */
void qbot_transfer_begin(CURL *curl, const char *url, const char *ca_file, gint64 deadline);

/* Runs the transfer. Where it fails, *failure says why, without the URL's path: a fault of TLS or of the
 * configuration is the operator's, and anything else a retry. */
gboolean qbot_transfer_run(CURL *curl, QbotOutcome *failure);
