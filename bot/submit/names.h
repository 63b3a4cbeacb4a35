/* Options that name what the cluster does not have. No queued job can do that, so no rule looks for it. */
#pragma once

#include "bot/submit/plan.h"

/* Adds a QbotRemark to causes for each such name, and corrects the plan's options to ones that exist. */
void qbot_check_names(QbotPlan *plan, GPtrArray *causes);

/* What follows is for the files that check names. */
typedef struct {
    QbotPlan *plan;
    const QbotSnapshot *snapshot;
    guint component;
    QbotOptions *options;
    const char *refusal; /* as from qbot_refusal_name(), or "" */
    gboolean accepted;   /* Slurm has found no fault with the names, and has gone on to look for nodes */
    GPtrArray *causes;
} QbotNameCheck;

/* Reports a name, with the list of those that there are, which may be NULL. Returns: (nullable): in *meant,
 * the one that it is a slip for. */
QbotRemark *qbot_report_name(const QbotNameCheck *check, const char *cause, const char *option,
                             const char *name, GPtrArray *known, const char **meant);

/* Changes an option, and returns the step that words the change. A NULL value takes the option away. */
QbotStep *qbot_correct_option(const QbotNameCheck *check, const char *option, const char *value,
                              const char *step);

/* Changes an option to what was meant. */
void qbot_respell_option(const QbotNameCheck *check, const char *option, const char *value);

void qbot_add_name(GPtrArray *names, const char *name);

/* Returns: (transfer none): the GPU models of the nodes, in their order. */
GPtrArray *qbot_gpu_models(QbotArena *arena, const GPtrArray *nodes);

void qbot_check_resource_names(const QbotNameCheck *check);
void qbot_check_array_and_dependency(const QbotNameCheck *check);
