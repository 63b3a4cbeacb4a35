/* What Slurm's accounting would charge for a placement. It counts in TRES (trackable resources): CPUs,
 * memory, nodes, GRES, licences, and billing, which is a weighted sum of the others. */
#pragma once

#include "bot/diagnose/placement/node_capacity.h"

/* Fills amounts, which is indexed by TRES, for the candidates' nodes that are taken. With no candidates it
 * counts the request alone. Where Slurm may or may not round up, upper says to assume that it does. */
void qbot_tres_totals(const QbotSnapshot *snapshot, const QbotJobRequest *request,
                      const QbotCandidate *candidates, guint count, gboolean upper, gint64 *amounts);

/* What these amounts cost in the request's partition. Limits see this rounded down, but usage is charged
 * whole. */
double qbot_billing(const QbotSnapshot *snapshot, const QbotJobRequest *request, const gint64 *amounts);
