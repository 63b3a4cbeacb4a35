/* The types of value that a person's setting may have. */
#pragma once

#include "bot/store/settings.h"

/* A gboolean. The two differ in their default. */
extern const QbotSettingKind qbot_setting_usually_on, qbot_setting_usually_off;

/* A gint64 of seconds, or QBOT_SITE_DEFAULT, or QBOT_UNLIMITED for "off". For an interval, 0 also means off,
 * and "on" means the site's default. */
extern const QbotSettingKind qbot_setting_delay, qbot_setting_interval;

/* A QbotSchedule, and a QbotQuietHours. Both are off by default. */
extern const QbotSettingKind qbot_setting_schedule, qbot_setting_hours;

/* A GTimeZone *, which is NULL for the daemon's own. */
extern const QbotSettingKind qbot_setting_zone;
