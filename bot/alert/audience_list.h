/* Whom a broadcast is for: one audience, or several with commas between, as in "user:ana,node:c[1,3]". */
#pragma once

#include "bot/store/people.h"

#define QBOT_AUDIENCE_SUBSCRIBERS "subscribers"
#define QBOT_AUDIENCE_NODE "node:"

/* Returns: (transfer full) (nullable): what staff typed, in the form that is stored and that the functions
 * below take. The error lists the kinds, names the nearest partition or account, or says what qbot cannot
 * see. */
char *qbot_audience_list_parse(QbotTransaction *transaction, const char *typed, GError **error);

/* Fails where Slurm hides from qbot who is in one of the audiences. */
gboolean qbot_audience_list_check_visible(QbotTransaction *transaction, const char *list, GError **error);

/* Under opt-out, "subscribers" stands for all who have a job or an association. This is TRUE where it is in
 * the list and qbot can see neither, so that it knows only those who have used it. */
gboolean qbot_audience_list_is_partial(QbotTransaction *transaction, const QbotConfig *config,
                                       const char *list);

/* Returns: (transfer container): each QbotPerson once, with those who cannot be reached. */
GPtrArray *qbot_audience_list_gather(QbotTransaction *transaction, QbotPeople *people, const char *list);

/* For templates: each kind is true, or holds its names. Of several kinds, only "several" is set. */
json_t *qbot_audience_list_values(const char *list);
