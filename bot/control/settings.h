/* The keys of `qbot set`, between their typed form and a QbotPerson. */
#pragma once

#include "bot/store/people.h"

/* The key's own spelling: "Pending-After" gives "pending_after". The error suggests what was meant. */
const char *qbot_setting_find(const char *typed, GError **error);

/* key is one that qbot_setting_find() gave. The value "default" hands it back to the site. */
gboolean qbot_setting_change(QbotPerson *person, const char *key, const char *value, gint64 now,
                             GError **error);

/* {KEY: {value, default}} for every key; value is as `qbot set` takes it. */
json_t *qbot_settings_to_json(const QbotPerson *person, const QbotConfig *config);
