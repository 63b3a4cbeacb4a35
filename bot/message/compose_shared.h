/* The pieces that alerts, digests and notices share. It is private to bot/message/compose*.c. */
#pragma once

#include "bot/message/compose.h"
#include "bot/message/values.h"

/* Explaining a problem is slow and nobody reads more than this many, so the rest are only counted. */
#define QBOT_PROBLEMS_IN_FULL 10

/* Renders a template, and frees values, which may be NULL. */
char *qbot_compose_text(const QbotTemplates *templates, const char *name, json_t *values);

/* Does the same, and adds the text to the section as a block. */
void qbot_compose_block(const QbotTemplates *templates, QbotSection *section, QbotBlockKind kind,
                        const char *name, json_t *values);

/* Starts a message from the templates FOLDER/subject and FOLDER/footer, which also get `cluster`. It frees
 * values. */
QbotMessage *qbot_compose_start(const QbotTemplates *templates, const char *folder, const char *cluster,
                                json_t *values);

/* Returns new template values that hold the count `more`. */
json_t *qbot_compose_more(guint64 more);

/* Returns the item's explanation, with the value `waited` added. */
json_t *qbot_compose_explain(const QbotComposer *composer, const QbotItem *item);

/* Adds one of an explanation's fixes, with its commands. */
void qbot_compose_fix(QbotSection *section, const json_t *fix);

/* Adds a section with the findings and fixes. remaining counts this problem and those after it, for the
 * sentence that replaces them when a channel runs out of room. It is 0 for a section that must not be cut. */
void qbot_compose_problem(const QbotTemplates *templates, QbotMessage *message, const json_t *explanation,
                          const char *title, guint remaining);

/* Counts the items from `from` up to `end`, and names some of their jobs. Adds nothing if there are none. */
void qbot_compose_rest(const QbotTemplates *templates, QbotSection *section, const GArray *items, guint from,
                       guint end);

/* Returns the values for the template alert/ending. */
json_t *qbot_compose_ending(const QbotComposer *composer, const QbotEnding *ending);

/* Lists the endings, a line for each. */
void qbot_compose_endings(const QbotComposer *composer, QbotSection *section, const GArray *endings);

/* Adds a section about one maintenance. remaining is as for qbot_compose_problem(). */
void qbot_compose_window(const QbotComposer *composer, QbotMessage *message, const QbotWindow *window,
                         gboolean with_title, guint remaining);
