#include "bot/control/desk.h"

#include "bot/control/rate.h"

struct QbotDesk {
    pthread_mutex_t lock;
    pthread_cond_t idle;
    GHashTable *places; /* caller → how many it holds */
    guint places_taken;
    guint threads;
    gboolean closed;
    QbotRate rate;
};

typedef struct {
    QbotDesk *desk;
    GDestroyNotify work;
    gpointer data;
} Task;

QbotDesk *
qbot_desk_new(void)
{
    QbotDesk *desk = g_new(QbotDesk, 1);

    *desk = (QbotDesk){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .idle = PTHREAD_COND_INITIALIZER,
        .places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .rate = QBOT_RATE_INIT(QBOT_DESK_BURST, G_TIME_SPAN_SECOND / QBOT_DESK_PER_SECOND),
    };
    return desk;
}

void
qbot_desk_free(QbotDesk *desk)
{
    qbot_rate_clear(&desk->rate);
    g_hash_table_unref(desk->places);
    g_free(desk);
}

static guint
places_of(const QbotDesk *desk, const char *caller)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(desk->places, caller));
}

static void
count_place(QbotDesk *desk, const char *caller, int change)
{
    guint held = places_of(desk, caller) + change;

    desk->places_taken += change;
    if (held > 0)
        g_hash_table_insert(desk->places, g_strdup(caller), GUINT_TO_POINTER(held));
    else
        g_hash_table_remove(desk->places, caller);
}

gboolean
qbot_desk_admit(QbotDesk *desk, const char *caller, QbotCallerKind kind)
{
    guint places = kind == QBOT_CALLER_UNKNOWN ? QBOT_DESK_PLACES / 2 : QBOT_DESK_PLACES;

    pthread_mutex_lock(&desk->lock);

    gboolean admitted =
        desk->places_taken < places && places_of(desk, caller) < QBOT_DESK_PLACES_EACH &&
        (kind == QBOT_CALLER_TRUSTED || qbot_rate_take(&desk->rate, caller, g_get_monotonic_time()) == 0);

    if (admitted)
        count_place(desk, caller, 1);
    pthread_mutex_unlock(&desk->lock);
    return admitted;
}

void
qbot_desk_release(QbotDesk *desk, const char *caller)
{
    pthread_mutex_lock(&desk->lock);
    count_place(desk, caller, -1);
    pthread_mutex_unlock(&desk->lock);
}

static void *
run_task(void *data)
{
    Task task = *(Task *)data;

    g_free(data);
    /* Whoever started this thread holds the lock until before() has returned. */
    pthread_mutex_lock(&task.desk->lock);
    pthread_mutex_unlock(&task.desk->lock);

    task.work(task.data);

    pthread_mutex_lock(&task.desk->lock);
    task.desk->threads--;
    pthread_cond_signal(&task.desk->idle);
    pthread_mutex_unlock(&task.desk->lock);
    return NULL;
}

gboolean
qbot_desk_start(QbotDesk *desk, GDestroyNotify before, GDestroyNotify work, gpointer data)
{
    Task *task = g_memdup2(&((Task){desk, work, data}), sizeof(Task));
    pthread_t thread = 0;

    pthread_mutex_lock(&desk->lock);

    gboolean started = !desk->closed && pthread_create(&thread, NULL, run_task, task) == 0;

    if (started) {
        pthread_detach(thread);
        desk->threads++;
        before(data);
    } else {
        g_free(task);
    }
    pthread_mutex_unlock(&desk->lock);
    return started;
}

void
qbot_desk_close(QbotDesk *desk)
{
    pthread_mutex_lock(&desk->lock);
    desk->closed = TRUE;
    while (desk->threads > 0)
        pthread_cond_wait(&desk->idle, &desk->lock);
    pthread_mutex_unlock(&desk->lock);
}
