/* Makes a message fit a channel's limits. */
#pragma once

#include "notifiers/notifier.h"

typedef gboolean QbotFits(const QbotMessage *message);

/* A copy with as many whole sections as fit, and the next one's if_cut in place of the rest. Where no cut
 * is enough, it is the shortest that the sections allow. */
QbotMessage *qbot_fit_by_cutting(const QbotMessage *message, QbotFits *fits);

/* Returns: (transfer full) (nullable): that copy as one page or, if it is still too long, spread over several
 * QbotMessage. NULL if one command is longer than a page, or the pages would be too many. */
GPtrArray *qbot_fit_to_pages(const QbotMessage *message, QbotFits *fits);

/* Pieces of at most max_chars that make up the text again. They end at a line or a word where they can. */
GStrv qbot_fit_split(const char *text, glong max_chars);

/* Remembers how far each message of several pages got, so that its next try repeats none. Any number of
 * threads may use it at once. */
typedef struct QbotPager QbotPager;

QbotPager *qbot_pager_new(void);
void qbot_pager_free(QbotPager *pager);

typedef QbotOutcome QbotSendPage(const QbotMessage *page, gpointer data);

/* Sends the pages in order until one fails. The receipt is the first page's. */
QbotOutcome qbot_pager_send(QbotPager *pager, const char *id, const QbotMessage *message, QbotFits *fits,
                            QbotSendPage *send, gpointer data);
