/* Shares independent pieces of work among the processors. */
#pragma once

#include "bot/base/base.h"

/* Calls work(i, data) for each i below count, in no fixed order, and returns when all are done. Each thread
 * takes batch calls at a time, so a second thread starts only if count is at least twice that. The first
 * batch always runs on the caller's own thread. */
void qbot_parallel_for(guint count, guint batch, void (*work)(guint index, gpointer data), gpointer data);
