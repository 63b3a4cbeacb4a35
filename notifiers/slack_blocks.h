/* A message as the arguments of Slack's chat.postMessage. */
#pragma once

#include "notifiers/fit.h"

/* "blocks", with "text" for the notification. */
json_t *qbot_slack_blocks(const QbotMessage *message);
QbotFits qbot_slack_blocks_fit;

/* "text" alone, for when Slack turns the blocks down. */
json_t *qbot_slack_text(const QbotMessage *message);
QbotFits qbot_slack_text_fits;
/* An edit's text is limited in bytes, not in characters. */
QbotFits qbot_slack_text_fits_edit;
