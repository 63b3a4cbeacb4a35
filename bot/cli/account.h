/* What the commands that show or change a person's subscriptions and settings share. */
#pragma once

#include "bot/cli/cli.h"
#include "bot/cli/terminal.h"
#include "bot/control/protocol.h"

#define QBOT_OPTION_USER(variable)                                                                           \
    {                                                                                                        \
        "user", 'u', 0, G_OPTION_ARG_STRING, (variable), "Act for this user (staff only)", "NAME"            \
    }
#define QBOT_OPTION_JSON(variable)                                                                           \
    {                                                                                                        \
        "json", 0, 0, G_OPTION_ARG_NONE, (variable), "Print JSON", NULL                                      \
    }

/* Calls the daemon, and frees body. user is what --user gave, or NULL. */
json_t *qbot_account_call(const QbotInvocation *invocation, const char *route, const char *user, json_t *body,
                          GError **error);

gboolean qbot_json_flag(const json_t *object, const char *key);

/* Returns the object's RFC 3339 time as people read it, in the named zone, or NULL if it has none. */
char *qbot_account_time(const json_t *object, const char *key, const char *zone_name);

/* Returns the value of one key of the answer's "settings". */
const char *qbot_account_setting(const json_t *answer, const char *key);

/* Returns a phrase that says what the present value of that setting means. */
char *qbot_account_explain_setting(const json_t *answer, const char *key);

/* Prints a warning if the answer says that the site is in trial mode. */
void qbot_account_note_trial(const json_t *answer);

/* Returns: (transfer full): an array of the jobs that were typed. Like Slurm's commands, it takes "1,2" and
 * "1 2". */
json_t *qbot_account_split_jobs(GStrv words);

/* "4701, 4702, and 3 more", from an array of ids. */
char *qbot_account_list_jobs(const json_t *jobs, gsize most);
