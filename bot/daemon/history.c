#include "bot/daemon/history.h"

#include <pthread.h>

#include "bot/alert/stuck_log.h"
#include "bot/forecast/tracker.h"
#include "bot/store/past_jobs.h"

/* A forecaster's clock cannot go back, so it is replaced if the system's goes back by more than this. */
#define LARGEST_STEP_BACK (10 * QBOT_MINUTE)

struct QbotHistory {
    QbotForecastSource source; /* first, so that a pointer to it is one to the history */
    QbotStore *store;

    pthread_rwlock_t tracker_lock;
    QbotTracker *tracker; /* NULL before the first poll */

    /* This guards the rest, and is held while the tracker changes. It is taken before the other lock and
     * before a transaction. */
    pthread_mutex_t update_lock;
    QbotJobLog *unsaved;
    QbotStuckLog *stuck; /* nullable */
    gint64 polled_at;
};

static QbotForecastResult
predict(QbotForecastSource *source, const QbotLoggedJob *job, gint64 now, QbotWaitForecast *forecast)
{
    QbotHistory *history = (QbotHistory *)source;

    pthread_rwlock_rdlock(&history->tracker_lock);

    QbotForecastResult result = qbot_tracker_predict(history->tracker, job, now, forecast);

    pthread_rwlock_unlock(&history->tracker_lock);
    return result;
}

static gboolean
is_overdue(QbotForecastSource *source, guint32 job, gint64 now)
{
    QbotHistory *history = (QbotHistory *)source;

    pthread_rwlock_rdlock(&history->tracker_lock);

    gboolean overdue = qbot_tracker_is_overdue(history->tracker, job, now);

    pthread_rwlock_unlock(&history->tracker_lock);
    return overdue;
}

QbotHistory *
qbot_history_new(QbotStore *store)
{
    QbotHistory *history = g_new(QbotHistory, 1);

    *history = (QbotHistory){
        .source = {.predict = predict, .is_overdue = is_overdue},
        .store = store,
        .tracker_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
        .update_lock = PTHREAD_MUTEX_INITIALIZER,
        .unsaved = qbot_job_log_new(),
    };
    return history;
}

void
qbot_history_free(QbotHistory *history)
{
    if (history == NULL)
        return;
    qbot_tracker_free(history->tracker);
    qbot_stuck_log_free(history->stuck);
    qbot_job_log_free(history->unsaved);
    g_free(history);
}

/* Learning takes seconds, during which the old tracker still answers. */
static gboolean
replace_tracker(QbotHistory *history, const QbotSurvey *survey, GError **error)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(history->store);
    g_autoptr(QbotJobLog) past =
        qbot_past_jobs_load(transaction, survey->snapshot->now - QBOT_HISTORY_DAYS * QBOT_DAY);

    if (!qbot_transaction_commit(transaction, error))
        return FALSE;

    QbotTracker *tracker = qbot_tracker_new();
    G_GNUC_UNUSED g_autoptr(QbotTracker) old = history->tracker;

    qbot_tracker_update(tracker, survey, past, history->unsaved);
    pthread_rwlock_wrlock(&history->tracker_lock);
    history->tracker = tracker;
    pthread_rwlock_unlock(&history->tracker_lock);
    return TRUE;
}

static gboolean
track(QbotHistory *history, const QbotSurvey *survey, GError **error)
{
    if (history->tracker == NULL || survey->snapshot->now < history->polled_at - LARGEST_STEP_BACK)
        return replace_tracker(history, survey, error);
    pthread_rwlock_wrlock(&history->tracker_lock);
    qbot_tracker_update(history->tracker, survey, NULL, history->unsaved);
    pthread_rwlock_unlock(&history->tracker_lock);
    return TRUE;
}

static gboolean
save(QbotHistory *history, const QbotSurvey *survey, GError **error)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(history->store);

    if (history->stuck == NULL)
        history->stuck = qbot_stuck_log_load(transaction);
    qbot_stuck_log_update(history->stuck, transaction, survey);
    qbot_past_jobs_save(transaction, history->unsaved);

    gboolean saved = qbot_transaction_commit(transaction, error);

    if (!saved)
        g_clear_pointer(&history->stuck, qbot_stuck_log_free);
    if (saved || history->unsaved->jobs->len > QBOT_HISTORY_JOBS) {
        qbot_job_log_free(history->unsaved);
        history->unsaved = qbot_job_log_new();
    }
    return saved;
}

gboolean
qbot_history_update(QbotHistory *history, QbotSurvey *survey, GError **error)
{
    /* Jobs that PrivateData hides have not left the queue, and those that show are no picture of it. */
    if (survey->snapshot->hidden & QBOT_HIDDEN_JOBS)
        return TRUE;
    pthread_mutex_lock(&history->update_lock);

    gboolean tracked = track(history, survey, error), saved = tracked && save(history, survey, error);

    if (tracked) {
        history->polled_at = survey->snapshot->now;
        survey->forecasts = &history->source;
    }
    pthread_mutex_unlock(&history->update_lock);
    return saved;
}

gboolean
qbot_history_preview(QbotHistory *history, QbotSurvey *survey, GError **error)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(history->store);
    gboolean is_empty = qbot_past_jobs_oldest(transaction) == 0;

    return qbot_transaction_commit(transaction, error) &&
           (is_empty || qbot_history_update(history, survey, error));
}

gboolean
qbot_history_relearn(const QbotSurvey *survey, GError **error)
{
    QbotHistory *history = (QbotHistory *)survey->forecasts;

    if (history == NULL)
        return TRUE;
    pthread_mutex_lock(&history->update_lock);

    gboolean learnt = replace_tracker(history, survey, error);

    pthread_mutex_unlock(&history->update_lock);
    return learnt;
}
