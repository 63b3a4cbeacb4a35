#include "bot/message/values.h"

#include "bot/base/schedule.h"
#include "bot/base/text.h"
#include "bot/message/quantity.h"

#include <math.h>

enum {
    LONGEST_TEXT = 200
};

void
qbot_values_take(json_t *values, const char *name, char *text)
{
    json_object_set_new_nocheck(values, name, json_string_nocheck(text));
    g_free(text);
}

void
qbot_values_set_text(json_t *values, const char *name, const char *bytes)
{
    if (bytes != NULL && *bytes != '\0')
        qbot_values_take(values, name, qbot_text_line(bytes, LONGEST_TEXT));
}

void
qbot_values_set_flag(json_t *values, const char *name, gboolean flag)
{
    if (flag)
        json_object_set_new_nocheck(values, name, json_true());
}

static void
set_beside(json_t *values, const char *name, const char *suffix, json_t *value)
{
    char key[64];

    g_strlcpy(key, name, sizeof key);
    g_strlcat(key, suffix, sizeof key);
    json_object_set_new_nocheck(values, key, value);
}

void
qbot_values_set_count(json_t *values, const char *name, guint64 count)
{
    if (count > 0)
        qbot_values_take(values, name, qbot_say_count((gint64)count));
    if (count == 1)
        set_beside(values, name, "_one", json_true());
}

static void
set_quantity(json_t *values, const QbotFact *fact, char *words, const char *suffix)
{
    qbot_values_set_text(values, fact->name, words);
    g_free(words);
    if (fact->number == QBOT_UNLIMITED)
        set_beside(values, fact->name, "_unlimited", json_true());
    else
        set_beside(values, fact->name, suffix, json_integer(fact->number));
}

static void
set_time(json_t *values, const QbotFact *fact, GTimeZone *zone)
{
    g_autofree char *exact = qbot_time_rfc3339(fact->number, zone);

    qbot_values_take(values, fact->name, qbot_time_format(fact->number, zone));
    set_beside(values, fact->name, "_time", json_string_nocheck(exact));
}

json_t *
qbot_facts_to_values(const QbotFacts *facts, GTimeZone *zone)
{
    json_t *values = json_object();

    for (const QbotFact *fact = facts->items; fact < facts->items + facts->count; fact++) {
        gint64 number = fact->number;

        switch (fact->kind) {
        case QBOT_FACT_TEXT:
            qbot_values_set_text(values, fact->name, fact->text);
            break;
        case QBOT_FACT_FLAG:
            qbot_values_set_flag(values, fact->name, number != 0);
            break;
        case QBOT_FACT_COUNT:
            json_object_set_new_nocheck(values, fact->name, json_integer(number));
            if (number == 1)
                set_beside(values, fact->name, "_one", json_true());
            break;
        case QBOT_FACT_DURATION:
            set_quantity(values, fact,
                         number % QBOT_MINUTE == 0 ? qbot_say_time_limit(number) : qbot_say_duration(number),
                         "_seconds");
            break;
        case QBOT_FACT_TIME:
            set_time(values, fact, zone);
            break;
        case QBOT_FACT_AMOUNT:
            set_quantity(values, fact, qbot_say_amount(number, fact->text), "_count");
            break;
        case QBOT_FACT_MINUTES:
            set_quantity(values, fact, qbot_say_resource_minutes(number, fact->text), "_minutes");
            break;
        }
    }
    return values;
}

/* "50", "2.5", "1.02": two figures at least, and enough that a higher cost never reads as 1. */
static char *
say_multiple(double multiple)
{
    double scale = multiple >= 10 ? 1 : multiple >= 1.1 ? 10 : 100;
    char digits[G_ASCII_DTOSTR_BUF_SIZE];

    return g_strdup(g_ascii_formatd(digits, sizeof digits, "%.10g", round(multiple * scale) / scale));
}

void
qbot_values_set_cost(json_t *values, double multiple)
{
    if (isinf(multiple))
        qbot_values_set_flag(values, "no_longer_free", TRUE);
    else if (multiple > 1)
        qbot_values_take(values, "cost_multiple", say_multiple(multiple));
}
