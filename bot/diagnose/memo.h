/* A queue is mostly a few shapes of job over and over, so their placements are remembered. */
#pragma once

#include "bot/diagnose/case.h"

/* For QbotCase.memo. memos holds those of one snapshot that no thread is using. */
GHashTable *qbot_memo_borrow(GAsyncQueue *memos);
void qbot_memo_return(GAsyncQueue *memos, GHashTable *memo);

/* qbot_place() and qbot_allocate() for the case's shape. */
QbotPlacement qbot_case_place(const QbotCase *c, const QbotView *view);
void qbot_case_allocate(const QbotCase *c, const QbotView *view, gboolean per_node,
                        QbotAllocation *allocation);
