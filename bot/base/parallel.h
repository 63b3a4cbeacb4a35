/* Shares independent pieces of work among the processors. */
#pragma once

#include "bot/base/base.h"

/* Calls work(i, data) for each i below count, in no order, and returns when all are done. A thread takes
 * batch of them at a time, so there is no second thread for fewer than twice that. The caller's own
 * takes the first batch. */
void qbot_parallel_for(guint count, guint batch, void (*work)(guint index, gpointer data), gpointer data);
