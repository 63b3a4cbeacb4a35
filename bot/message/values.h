/* Builds the JSON values that a template is rendered with. */
#pragma once

#include "bot/diagnose/finding/facts.h"

/* A fact called NAME gives NAME in words, and beside it the bare value: NAME_seconds (or NAME_unlimited),
 * NAME_time, NAME_count or NAME_minutes. A count gives NAME as a number, and NAME_one where it is 1. */
json_t *qbot_facts_to_values(const QbotFacts *facts, GTimeZone *zone);

/* Sets a value to untrusted text, such as a job name, after making it safe to show. NULL and "" set nothing.
 */
void qbot_values_set_text(json_t *values, const char *name, const char *bytes);

/* Sets a value to text that is already safe to show, and frees the text. */
void qbot_values_take(json_t *values, const char *name, char *text);

/* A false flag is left out. */
void qbot_values_set_flag(json_t *values, const char *name, gboolean flag);

/* Sets NAME to the count, as in "50,000", and sets NAME_one if it is 1. A count of 0 sets nothing. */
void qbot_values_set_count(json_t *values, const char *name, guint64 count);

/* Sets what fixes/price needs to say that a job will be charged this multiple of its present cost. */
void qbot_values_set_cost(json_t *values, double multiple);
