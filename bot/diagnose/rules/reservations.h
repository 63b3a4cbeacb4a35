/* Whether a job may use a reservation or runs into one, and the rule for the reservation that it names. */
#pragma once

#include "bot/diagnose/rules/context.h"

/* Whether a job that starts then and runs so long overlaps the reservation's current or next occurrence. */
gboolean qbot_reservation_overlaps(const QbotReservation *reservation, gint64 start, gint64 duration);

/* Whether the reservation's lists of users and accounts let the job in. Where qbot cannot tell, as with a
 * list of Unix groups, the answer is in_doubt. */
gboolean qbot_reservation_admits(const QbotSnapshot *snapshot, const QbotReservation *reservation,
                                 const QbotJob *job, gboolean in_doubt);

/* A round time limit that ends well within the gap before a reservation, or 0 if the gap is too short to be
 * of use. */
gint64 qbot_time_within(gint64 gap);

/* Checks the reservation that the job names, and narrows c->filter to its nodes. */
void qbot_check_own_reservation(QbotRuleContext *c);

/* When waiting for the reservation will be over, or 0 if it is open-ended: Slurm gives those a year. */
gint64 qbot_reservation_ends(const QbotSnapshot *snapshot, const QbotReservation *reservation);
