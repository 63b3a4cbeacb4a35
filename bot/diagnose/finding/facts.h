/* The values that a finding hands to its template. Strings are not copied, so they must outlive
 * the finding. */
#pragma once

#include "bot/base/base.h"

typedef enum {
    QBOT_FACT_TEXT,
    QBOT_FACT_FLAG,
    QBOT_FACT_COUNT,
    QBOT_FACT_DURATION,
    QBOT_FACT_TIME,
    QBOT_FACT_AMOUNT,  /* of the resource that text names: a TRES, or "job" */
    QBOT_FACT_MINUTES, /* that resource times minutes */
} QbotFactKind;

typedef struct {
    const char *name;
    QbotFactKind kind;
    gint64 number;
    const char *text;
} QbotFact;

enum {
    QBOT_FACTS_MOST = 44
};

typedef struct {
    guint count;
    QbotFact items[QBOT_FACTS_MOST];
} QbotFacts;

static inline void
qbot_fact(QbotFacts *facts, const char *name, QbotFactKind kind, gint64 number, const char *text)
{
    g_return_if_fail(facts->count < QBOT_FACTS_MOST);
    facts->items[facts->count++] = (QbotFact){.name = name, .kind = kind, .number = number, .text = text};
}

/* holder points to any struct with a member called facts. A template sees neither a NULL text nor a false
 * flag. */
#define qbot_fact_text(holder, name, text) qbot_fact(&(holder)->facts, name, QBOT_FACT_TEXT, 0, text)
#define qbot_fact_flag(holder, name, flag) qbot_fact(&(holder)->facts, name, QBOT_FACT_FLAG, flag, NULL)
#define qbot_fact_count(holder, name, count) qbot_fact(&(holder)->facts, name, QBOT_FACT_COUNT, count, NULL)
#define qbot_fact_duration(holder, name, span)                                                               \
    qbot_fact(&(holder)->facts, name, QBOT_FACT_DURATION, span, NULL)
#define qbot_fact_time(holder, name, time) qbot_fact(&(holder)->facts, name, QBOT_FACT_TIME, time, NULL)
#define qbot_fact_amount(holder, name, amount, of)                                                           \
    qbot_fact(&(holder)->facts, name, QBOT_FACT_AMOUNT, amount, of)
