/* What a placement adds up to in the accounts. */
#pragma once

#include "bot/diagnose/placement.h"

/* Fills amounts, by TRES, for the nodes taken; with no offers, for the request alone. generous rounds up
 * wherever Slurm might. */
void qbot_allocation_add_up(const QbotSnapshot *snapshot, const QbotShape *shape, const QbotOffer *offers,
                            guint count, gboolean generous, gint64 *amounts);
