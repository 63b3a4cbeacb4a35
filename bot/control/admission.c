#include "bot/control/admission.h"

#include "bot/control/rate_limit.h"

struct QbotAdmission {
    pthread_mutex_t lock;
    pthread_cond_t idle;
    GHashTable *by_caller; /* caller → how many of its requests are under way */
    guint admitted;
    guint threads;
    gboolean closed;
    QbotRateLimit rate;
};

typedef struct {
    QbotAdmission *admission;
    GDestroyNotify work;
    gpointer data;
} Task;

QbotAdmission *
qbot_admission_new(void)
{
    QbotAdmission *admission = g_new(QbotAdmission, 1);

    *admission = (QbotAdmission){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .idle = PTHREAD_COND_INITIALIZER,
        .by_caller = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .rate = QBOT_RATE_LIMIT_INIT(QBOT_ADMIT_BURST, G_TIME_SPAN_SECOND / QBOT_ADMIT_PER_SECOND),
    };
    return admission;
}

void
qbot_admission_free(QbotAdmission *admission)
{
    qbot_rate_limit_clear(&admission->rate);
    g_hash_table_unref(admission->by_caller);
    g_free(admission);
}

static guint
admitted_of(const QbotAdmission *admission, const char *caller)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(admission->by_caller, caller));
}

static void
count_request(QbotAdmission *admission, const char *caller, int change)
{
    guint held = admitted_of(admission, caller) + change;

    admission->admitted += change;
    if (held > 0)
        g_hash_table_insert(admission->by_caller, g_strdup(caller), GUINT_TO_POINTER(held));
    else
        g_hash_table_remove(admission->by_caller, caller);
}

gboolean
qbot_admission_acquire(QbotAdmission *admission, const char *caller, QbotCallerKind kind)
{
    guint limit = kind == QBOT_CALLER_UNKNOWN ? QBOT_ADMIT_TOTAL / 2 : QBOT_ADMIT_TOTAL;

    pthread_mutex_lock(&admission->lock);

    gboolean has_room = admission->admitted < limit && admitted_of(admission, caller) < QBOT_ADMIT_EACH &&
                        (kind == QBOT_CALLER_TRUSTED ||
                         qbot_rate_limit_take(&admission->rate, caller, g_get_monotonic_time()) == 0);

    if (has_room)
        count_request(admission, caller, 1);
    pthread_mutex_unlock(&admission->lock);
    return has_room;
}

void
qbot_admission_release(QbotAdmission *admission, const char *caller)
{
    pthread_mutex_lock(&admission->lock);
    count_request(admission, caller, -1);
    pthread_mutex_unlock(&admission->lock);
}

static void *
run_task(void *data)
{
    Task task = *(Task *)data;

    g_free(data);
    /* Whoever started this thread holds the lock until before() has returned. */
    pthread_mutex_lock(&task.admission->lock);
    pthread_mutex_unlock(&task.admission->lock);

    task.work(task.data);

    pthread_mutex_lock(&task.admission->lock);
    task.admission->threads--;
    pthread_cond_signal(&task.admission->idle);
    pthread_mutex_unlock(&task.admission->lock);
    return NULL;
}

gboolean
qbot_admission_start_worker(QbotAdmission *admission, GDestroyNotify before, GDestroyNotify work,
                            gpointer data)
{
    Task *task = g_memdup2(&((Task){admission, work, data}), sizeof(Task));
    pthread_t thread = 0;

    pthread_mutex_lock(&admission->lock);

    gboolean started = !admission->closed && pthread_create(&thread, NULL, run_task, task) == 0;

    if (started) {
        pthread_detach(thread);
        admission->threads++;
        before(data);
    } else {
        g_free(task);
    }
    pthread_mutex_unlock(&admission->lock);
    return started;
}

void
qbot_admission_close(QbotAdmission *admission)
{
    pthread_mutex_lock(&admission->lock);
    admission->closed = TRUE;
    while (admission->threads > 0)
        pthread_cond_wait(&admission->idle, &admission->lock);
    pthread_mutex_unlock(&admission->lock);
}
