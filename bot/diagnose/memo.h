/* A queue is mostly a few shapes of job over and over, so each thread remembers how it placed them. */
#pragma once

#include "bot/diagnose/case.h"

/* For QbotCase.memo. */
GHashTable *qbot_memo_new(void);

/* qbot_place() and qbot_allocate() for the case's shape. */
QbotPlacement qbot_case_place(const QbotCase *c, const QbotView *view);
void qbot_case_allocate(const QbotCase *c, const QbotView *view, gboolean per_node,
                        QbotAllocation *allocation);
