/* Puts what would become of a submission into words. */
#pragma once

#include "bot/message/explain.h"
#include "bot/submit/check.h"

/* The answer of `qbot check --json`. Every string in it is safe to show. */
json_t *qbot_explain_check(const QbotRenderContext *context, const QbotCheck *check);
