/* Reservations, held against one job. */
#pragma once

#include "bot/diagnose/rules/context.h"

/* Whether a job that starts then, and runs so long, meets this occurrence. */
gboolean qbot_reservation_overlaps(const QbotReservation *reservation, gint64 start, gint64 duration);

/* Whether the reservation's lists let the job in; doubt, as over Unix groups, gives the answer named. */
gboolean qbot_reservation_admits(const QbotSnapshot *snapshot, const QbotReservation *reservation,
                                 const QbotJob *job, gboolean in_doubt);

/* A round time limit that ends well within the gap; 0 where none is worth trying. */
gint64 qbot_time_within(gint64 gap);

/* Checks the reservation that the job names, and narrows c->filter to its nodes. */
void qbot_check_own_reservation(QbotRuleContext *c);
