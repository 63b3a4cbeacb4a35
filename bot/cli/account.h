/* What the commands about a person's own record share. */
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

/* Takes body. user is what --user gave, or NULL. */
json_t *qbot_account_call(const QbotInvocation *invocation, const char *route, const char *user, json_t *body,
                          GError **error);

gboolean qbot_json_flag(const json_t *object, const char *key);

/* The object's RFC 3339 time as people read it, in the named zone. NULL where it has none. */
char *qbot_account_time(const json_t *object, const char *key, const char *zone_name);

/* The value of a key of the answer's "settings". */
const char *qbot_account_setting(const json_t *answer, const char *key);

/* What that setting means for the person, as it stands. */
char *qbot_account_explain_setting(const json_t *answer, const char *key);

/* Says so if the answer's "trial" is set. */
void qbot_account_note_trial(const json_t *answer);
