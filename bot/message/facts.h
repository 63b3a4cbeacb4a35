/* Facts as the values of a template. */
#pragma once

#include "bot/diagnose/finding/facts.h"

/* A fact called NAME gives NAME in words, and beside it the bare value: NAME_seconds (or NAME_unlimited),
 * NAME_time, NAME_count or NAME_minutes. A count gives NAME as a number, and NAME_one where it is 1. */
json_t *qbot_facts_to_values(const QbotFacts *facts, GTimeZone *zone);

/* Sets a value to others' bytes, made safe to show. NULL and "" set nothing. */
void qbot_values_set_text(json_t *values, const char *name, const char *bytes);

/* Sets a value to text, which is safe to show, and frees it. */
void qbot_values_take(json_t *values, const char *name, char *text);

/* A false flag is left out. */
void qbot_values_set_flag(json_t *values, const char *name, gboolean flag);

/* Sets NAME to "50,000" and, where that is so, NAME_one. 0 sets nothing. */
void qbot_values_set_count(json_t *values, const char *name, guint64 count);
