/* Keeps trial mode from using up anybody's alerts, reminders, digests and notices. */
#pragma once

#include "bot/store/store.h"

/* Call it before each poll reads the alert state. When a trial begins, it copies that state aside. When the
 * trial ends, it puts the copy back and withdraws what the trial has not yet sent. */
void qbot_trial_update(QbotTransaction *transaction, gboolean in_trial, gint64 now);
