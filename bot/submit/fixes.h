/* Fixes for a planned job. They come from the search that serves queued jobs, and each is turned into
 * options, read back as a new job, and put through every rule again. */
#pragma once

#include "bot/diagnose/fix/offers.h"
#include "bot/submit/sbatch_line.h"

typedef struct {
    QbotEffect effect;
    QbotHarm harm;
    GPtrArray *changes; /* QbotOptionChange */
    GPtrArray *steps;   /* QbotStep */
    QbotSbatchLine line;
} QbotSubmitFix;

/* Both return QbotSubmitFix, best first, with their lines yet to be filled in. */
GPtrArray *qbot_find_submit_fixes(const QbotPlan *plan);
GPtrArray *qbot_find_sooner_submit_fixes(const QbotPlan *plan);
