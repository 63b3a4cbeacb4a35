/* Named moments that concern the whole cluster. */
#pragma once

#include "bot/store/store.h"

/* 0 where it was never set. */
gint64 qbot_milestone_get(QbotTransaction *transaction, const char *name);

void qbot_milestone_set(QbotTransaction *transaction, const char *name, gint64 time);
