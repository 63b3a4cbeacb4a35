#include "bot/daemon/last_survey.h"

#include <pthread.h>
#include <time.h>

enum {
    /* This must stay well below the time for which `qbot why` waits for the daemon. */
    MOST_SECONDS_TO_WAIT = 1,
    MOST_MS_FOR_READERS = 200,
};

struct QbotLastSurvey {
    pthread_mutex_t mutex;
    pthread_cond_t unpacked;
    QbotSurvey *survey; /* nullable */
    gboolean is_packed;
};

QbotLastSurvey *
qbot_last_survey_new(void)
{
    QbotLastSurvey *last = g_new(QbotLastSurvey, 1);

    *last = (QbotLastSurvey){.mutex = PTHREAD_MUTEX_INITIALIZER, .unpacked = PTHREAD_COND_INITIALIZER};
    return last;
}

void
qbot_last_survey_free(QbotLastSurvey *last)
{
    qbot_survey_unref(last->survey);
    g_free(last);
}

static void
unpack(QbotLastSurvey *last)
{
    if (last->is_packed)
        qbot_survey_unpack(last->survey);
    last->is_packed = FALSE;
    pthread_cond_broadcast(&last->unpacked);
}

static QbotSurvey *
get(QbotLastSurvey *last, gboolean waits)
{
    struct timespec deadline;

    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += MOST_SECONDS_TO_WAIT;
    pthread_mutex_lock(&last->mutex);
    while (waits && last->is_packed) {
        if (pthread_cond_clockwait(&last->unpacked, &last->mutex, CLOCK_MONOTONIC, &deadline) != 0)
            unpack(last);
    }

    QbotSurvey *survey = last->survey != NULL && !last->is_packed ? qbot_survey_ref(last->survey) : NULL;

    pthread_mutex_unlock(&last->mutex);
    return survey;
}

QbotSurvey *
qbot_last_survey_get(QbotLastSurvey *last)
{
    return get(last, TRUE);
}

QbotSurvey *
qbot_last_survey_get_if_ready(QbotLastSurvey *last)
{
    return get(last, FALSE);
}

/* While the mutex is held no thread can get the survey, so the readers that it has soon run out. */
static gboolean
await_readers(const QbotSurvey *survey)
{
    for (int ms = 0; ms < MOST_MS_FOR_READERS && g_atomic_int_get(&survey->references) > 1; ms++)
        g_usleep(G_TIME_SPAN_MILLISECOND);
    return g_atomic_int_get(&survey->references) == 1;
}

void
qbot_last_survey_pack(QbotLastSurvey *last)
{
    pthread_mutex_lock(&last->mutex);
    if (last->survey != NULL && qbot_arena_is_large(last->survey->snapshot->arena) &&
        await_readers(last->survey)) {
        qbot_survey_pack(last->survey);
        last->is_packed = TRUE;
    }
    pthread_mutex_unlock(&last->mutex);
}

void
qbot_last_survey_replace(QbotLastSurvey *last, QbotSurvey *survey)
{
    g_autoptr(QbotSurvey) old = NULL;

    pthread_mutex_lock(&last->mutex);
    if (survey != NULL) {
        old = last->survey;
        last->survey = qbot_survey_ref(survey);
        last->is_packed = FALSE;
    }
    unpack(last);
    pthread_mutex_unlock(&last->mutex);
}
