/* How the jobs that a node already runs keep another job from its free CPUs. */
#pragma once

#include "bot/diagnose/placement/request.h"

/* Whether the node is closed to the job for now, however much of it is free. */
gboolean qbot_is_kept_from(const QbotJobRequest *request, const QbotNode *node);

/* Whether the job shares nodes only with its owner's jobs, or only with those of its security label. */
gboolean qbot_stays_with_owner(const QbotJobRequest *request);
gboolean qbot_stays_with_label(const QbotJobRequest *request);

/* For --gres-flags=enforce-binding: the CPUs on the sockets of the job's GRES, or QBOT_UNLIMITED where those
 * are not bound. With only_free, those that are sure to be free. */
gint64 qbot_cpus_beside_gres(const QbotJobRequest *request, const QbotNode *node, gboolean only_free);
