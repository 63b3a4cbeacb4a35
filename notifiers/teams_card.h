/* A message as an Adaptive Card. */
#pragma once

#include "notifiers/fit.h"

/* What a Workflows trigger takes. recipient, which is for the site's flow, may be NULL. */
json_t *qbot_teams_payload(const QbotMessage *message, const char *recipient);
QbotFits qbot_teams_card_fits;
