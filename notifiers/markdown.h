/* A message as Markdown in which only qbot's own layout is live. */
#pragma once

#include "bot/message/message.h"

char *qbot_markdown(const QbotMessage *message);
