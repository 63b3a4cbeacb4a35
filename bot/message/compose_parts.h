/* What alerts, digests and notices have in common. For bot/message/compose*.c alone. */
#pragma once

#include "bot/message/compose.h"
#include "bot/message/facts.h"

/* Wording a problem is the dear part, and nobody reads further. The rest are counted. */
#define QBOT_PROBLEMS_WORDED 10

/* Renders a template. Takes values, which may be NULL. */
char *qbot_compose_text(const QbotTemplates *templates, const char *name, json_t *values);

/* The same, as a block of the section. */
void qbot_compose_block(const QbotTemplates *templates, QbotSection *section, QbotBlockKind kind,
                        const char *name, json_t *values);

/* A message with no sections yet, from the templates FOLDER/subject and FOLDER/footer. Takes values,
 * and adds the cluster's name to them. */
QbotMessage *qbot_compose_start(const QbotTemplates *templates, const char *folder, const char *cluster,
                                json_t *values);

/* New template values that hold the count `more`. */
json_t *qbot_compose_more(guint64 more);

/* The item's explanation, with `waited`. */
json_t *qbot_compose_explain(const QbotComposer *composer, const QbotItem *item);

/* One of an explanation's fixes, with its commands. */
void qbot_compose_fix(QbotSection *section, const json_t *fix);

/* A section of the problem's numbers and fixes. remaining counts it and those after it; 0 if it must stay. */
void qbot_compose_problem(const QbotTemplates *templates, QbotMessage *message, const json_t *explanation,
                          const char *title, guint remaining);

/* Counts the items from `from` up to `end`, and names some of their jobs. Adds nothing if there are none. */
void qbot_compose_rest(const QbotTemplates *templates, QbotSection *section, const GArray *items, guint from,
                       guint end);

/* What the template alert/ending takes. */
json_t *qbot_compose_ending(const QbotComposer *composer, const QbotEnding *ending);

/* Lists the endings, a line for each. */
void qbot_compose_endings(const QbotComposer *composer, QbotSection *section, const GArray *endings);

/* A section on the maintenance. remaining is as for a problem. */
void qbot_compose_window(const QbotComposer *composer, QbotMessage *message, const QbotWindow *window,
                         gboolean with_title, guint remaining);
