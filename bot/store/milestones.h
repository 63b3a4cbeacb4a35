/* Times that are kept under a name and belong to no one user, such as when the last report was sent. */
#pragma once

#include "bot/store/store.h"

/* 0 where it was never set. */
gint64 qbot_milestone_get(QbotTransaction *transaction, const char *name);

void qbot_milestone_set(QbotTransaction *transaction, const char *name, gint64 time);
