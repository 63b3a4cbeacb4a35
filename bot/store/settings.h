/* The settings of `qbot set`. A new one is a member of QbotPerson and a row in settings.c. */
#pragma once

#include "bot/store/people.h"

typedef struct QbotSetting QbotSetting;

/* How one type of value is typed, shown and stored. field is the setting's member of the person. */
typedef struct {
    /* text is in lower case, and is never "default". */
    gboolean (*parse)(const char *text, gpointer field, GError **error);
    /* In a form that parse() takes. */
    char *(*show)(const QbotSetting *setting, gconstpointer field, const QbotConfig *config);
    /* Returns: (transfer full) (nullable): the text to store, or NULL for the default. Once released, this
     * form never changes. It is not the typed form because every poll reads everybody's settings. */
    char *(*encode)(gconstpointer field);
    /* stored is what encode() gave, so NULL sets the default. */
    void (*decode)(const char *stored, gpointer field);
} QbotSettingKind;

struct QbotSetting {
    const char *name;           /* as it is typed, shown and stored */
    const char *other_names[4]; /* what else people may type for it */
    const QbotSettingKind *kind;
    gsize offset;             /* in QbotPerson */
    gsize site_offset;        /* for a duration: where QbotConfig has the site's default */
    gboolean restarts_digest; /* after a change, no digest is owed for an earlier time */
    /* For `qbot help set`. */
    const char *example, *help;
    /* What `qbot status` says that the value means; when_off may be NULL. "{value}" stands for the value in
     * words, and "{next_digest}" for that time. */
    const char *meaning, *when_off;
};

/* Ends with an empty row. */
extern const QbotSetting qbot_settings[];

/* Returns: (nullable): the setting that was typed, as in "Pending-After". The error suggests what was meant.
 */
const QbotSetting *qbot_setting_find(const char *typed, GError **error);

/* The value "default" hands the setting back to the site. */
gboolean qbot_setting_change(QbotPerson *person, const QbotSetting *setting, const char *value, gint64 now,
                             GError **error);

/* {NAME: {value, default}} for every setting; value is as `qbot set` takes it. */
json_t *qbot_settings_to_json(const QbotPerson *person, const QbotConfig *config);
