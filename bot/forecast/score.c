#include "bot/forecast/score.h"

#include "bot/forecast/calibration.h"

void
qbot_score_add(const QbotLoggedJob *job, const QbotWaitForecast *forecast, gpointer data)
{
    QbotScore *score = data;

    if (job->eligible < score->since)
        return;
    if (forecast == NULL || job->start == 0) {
        ++*(forecast == NULL ? &score->silent : &score->open);
        return;
    }

    float wait = qbot_log_wait((gint64)job->start - job->eligible - score->after);
    float latest = qbot_log_wait(forecast->latest);
    QbotIntervalResult result = qbot_interval_judge(qbot_log_wait(forecast->earliest), latest, wait);

    if (result == QBOT_INTERVAL_TRIVIAL) {
        score->at_once++;
        return;
    }
    ++*(result == QBOT_INTERVAL_HELD ? &score->inside : wait > latest ? &score->later : &score->earlier);
    score->within_twice += fabsf(qbot_log_wait(forecast->likely) - wait) <= (float)G_LN2;
}

json_t *
qbot_score_to_json(const QbotScore *score)
{
    guint64 judged = score->earlier + score->inside + score->later;

    return json_pack("{s:I, s:I, s:o, s:I, s:I, s:I, s:I, s:I, s:I, s:I}", "after_seconds",
                     (json_int_t)score->after, "judged", (json_int_t)judged, "coverage",
                     judged > 0 ? json_real((double)score->inside / (double)judged) : json_null(), "earlier",
                     (json_int_t)score->earlier, "inside", (json_int_t)score->inside, "later",
                     (json_int_t)score->later, "within_factor_two", (json_int_t)score->within_twice,
                     "at_once", (json_int_t)score->at_once, "not_started", (json_int_t)score->open,
                     "no_forecast", (json_int_t)score->silent);
}
