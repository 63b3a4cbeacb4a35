/* A queue is mostly a few shapes of job over and over, so one thread remembers how the last few were placed.
 */
#pragma once

#include "bot/diagnose/case.h"

/* Free it with g_free(). */
QbotMemo *qbot_memo_new(void);

/* qbot_place() for the case's shape and view. */
QbotPlacement qbot_case_place(const QbotCase *c);

/* qbot_allocate() likewise. The result is in *room or in the memo, and lasts until the next call. */
const QbotAllocation *qbot_case_allocate(const QbotCase *c, gboolean per_node, QbotAllocation *room);
