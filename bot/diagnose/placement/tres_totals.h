/* What a placement adds up to in the accounts. */
#pragma once

#include "bot/diagnose/placement/node_capacity.h"

/* Fills amounts, by TRES, for the nodes taken; with no offers, for the request alone. generous rounds up
 * wherever Slurm might. */
void qbot_tres_totals(const QbotSnapshot *snapshot, const QbotJobRequest *request,
                      const QbotCandidate *candidates, guint count, gboolean upper, gint64 *amounts);
