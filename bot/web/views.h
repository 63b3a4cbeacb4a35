/* The values of the parts of a page; docs/templates.md lists them. It is private to bot/web/. */
#pragma once

#include "bot/alert/overview.h"
#include "bot/message/compose.h"

/* problem_view.c */

json_t *qbot_view_problem(const QbotComposer *composer, const QbotItem *item, const QbotMuting *muting);
json_t *qbot_view_maintenance(const QbotComposer *composer, const QbotWindow *window);

/* chain_view.c: returns NULL unless the problem is one of jobs that are stuck behind another. explanation is
 * the problem's. */
json_t *qbot_view_chain(const QbotSurvey *survey, const QbotProblem *problem, const json_t *explanation);

/* load_view.c: how full each of these QbotPartition is. uid is the reader's. */
json_t *qbot_view_loads(const QbotSnapshot *snapshot, const GPtrArray *partitions, guint32 uid);

/* settings_view.c: mutes holds the person's QbotMute. */
json_t *qbot_view_settings(const QbotPerson *person, const GArray *mutes, gint64 now);
