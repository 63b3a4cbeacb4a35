/* The nodes that are open to a job: those that are in service and not reserved for others. */
#pragma once

#include "bot/diagnose/rules/context.h"

/* Returns: (transfer container): the reservations whose nodes the job could not use if it started now. */
GPtrArray *qbot_reservations_in_the_way(const QbotRuleContext *c);

/* Places the job on the open nodes. in_use is as in QbotNodeFilter. */
QbotPlacement qbot_place_on_open_nodes(const QbotRuleContext *c, QbotNeeds in_use);

/* The most open nodes that Slurm might give the request, which may be another hetjob component's. */
gint64 qbot_most_open_nodes(const QbotRuleContext *c, const QbotJobRequest *request);

/* Whether open nodes are free for the job now, where running jobs hold only the resources in in_use. */
gboolean qbot_fits_now(const QbotRuleContext *c, QbotNeeds in_use);

/* Returns: (nullable): a name for what the job needs and placement cannot test. Such a job never fits now. */
const char *qbot_what_is_not_modelled(const QbotRuleContext *c);

/* How long the nodes must be free of reservations for Slurm to start the job. */
gint64 qbot_gap_needed(const QbotRuleContext *c);

/* Whether the job's --deadline stops Slurm from shortening it to fit before a reservation. */
gboolean qbot_deadline_keeps_it_long(const QbotRuleContext *c);
