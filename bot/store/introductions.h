/* Who has had a mail from qbot before. */
#pragma once

#include "bot/store/store.h"

gboolean qbot_introductions_has(QbotTransaction *transaction, const char *user);
void qbot_introductions_add(QbotTransaction *transaction, const char *user);
