/* Word that a job has ended. Each end is stored when it is seen, and told once its whole job is over. */
#include "bot/alert/watch_pass.h"
#include "bot/message/compose_watch.h"

/* The jobs of a sweep fail one after another, so a message waits for a lull, but not for long. */
#define LULL ((gint64)4)
#define LONGEST_WAIT_FOR_LULL (10 * QBOT_MINUTE)

/* A failure like one that was told waits this long, and [watch] burst counts messages over this time. */
#define FAILURE_GAP QBOT_HOUR

void
qbot_watch_note_failure(const QbotWatchPass *pass, QbotTransaction *transaction, const QbotJobRecord *record)
{
    const QbotWatch *watch = g_hash_table_lookup(pass->of_failures, GUINT_TO_POINTER(record->uid));

    if (watch != NULL && qbot_job_record_failed(record) && record->end_time >= watch->created)
        qbot_job_ends_add(transaction, watch->user, record);
}

static void
note_watched(const QbotWatchPass *pass, QbotTransaction *transaction, const QbotWatch *watch)
{
    g_autoptr(QbotJobRecords) listed = qbot_job_records_new();

    qbot_job_records_add_listed(listed, pass->snapshot, watch->job);
    QBOT_EACH (const QbotJobRecord, record, qbot_job_records_all(listed)) {
        if (record->state == QBOT_JOB_ENDED)
            qbot_job_ends_add(transaction, watch->user, record);
    }
}

void
qbot_watch_note_ends(const QbotWatchPass *pass, QbotTransaction *transaction)
{
    /* Some sites keep ended jobs listed for days. */
    gint64 since = pass->last_checked - QBOT_WATCH_OVERLAP;

    QBOT_EACH (const QbotWatch, watch, pass->watches) {
        if (watch->job != QBOT_WATCH_FAILURES)
            note_watched(pass, transaction, watch);
    }
    if (g_hash_table_size(pass->of_failures) == 0)
        return;
    QBOT_EACH (const QbotJob, job, pass->snapshot->jobs) {
        if (job->state == QBOT_JOB_ENDED && !job->succeeded && job->end_time >= since) {
            QbotJobRecord record = qbot_job_record_of(job);

            qbot_watch_note_failure(pass, transaction, &record);
        }
    }
}

/* The watches of one person, and the untold ends of their jobs. */
typedef struct {
    const QbotPerson *person;
    const QbotWatch *of_failures; /* nullable */
    GHashTable *watched;          /* job → QbotWatch */
    GPtrArray *untold;            /* QbotUntoldJob */
} Owner;

static Owner *
owner_of(const QbotWatchPass *pass, QbotArena *arena, GPtrArray *owners, GHashTable *by_name,
         const char *user)
{
    Owner *owner = g_hash_table_lookup(by_name, user);

    if (owner != NULL)
        return owner;
    owner = qbot_arena_new(arena, Owner, 1);
    *owner = (Owner){.person = qbot_people_get(pass->people, user),
                     .watched = qbot_arena_table(arena, NULL, NULL),
                     .untold = qbot_arena_list(arena)};
    g_hash_table_insert(by_name, (gpointer)user, owner);
    g_ptr_array_add(owners, owner);
    return owner;
}

static gboolean
wants_failure(const QbotWatchPass *pass, const Owner *owner, const QbotUntoldJob *job)
{
    return owner->of_failures != NULL && job->failed && qbot_person_is_reachable(owner->person) &&
           !qbot_person_mutes(owner->person, 0, pass->poll->now) &&
           !qbot_person_mutes(owner->person, job->family, pass->poll->now);
}

static gboolean
is_time_for_failures(const QbotWatchPass *pass, QbotTransaction *transaction, const Owner *owner,
                     const GPtrArray *failed)
{
    gint64 now = pass->poll->now, oldest = now, newest = 0;
    gboolean any_new = FALSE;

    QBOT_EACH (const QbotUntoldJob, job, failed) {
        any_new |= !job->like_a_told_one;
        oldest = MIN(oldest, job->end_time);
        newest = MAX(newest, job->end_time);
    }
    return any_new && (ABS(now - newest) >= LULL || now - oldest >= LONGEST_WAIT_FOR_LULL) &&
           qbot_job_ends_count_messages(transaction, owner->person->user, now - FAILURE_GAP) <
               MAX(pass->poll->config->watch.burst, 1);
}

static void
add_due_failures(const QbotWatchPass *pass, QbotTransaction *transaction, const Owner *owner, GArray *due)
{
    g_autoptr(GPtrArray) failed = g_ptr_array_new();

    QBOT_EACH (QbotUntoldJob, job, owner->untold) {
        if (g_hash_table_contains(owner->watched, GUINT_TO_POINTER(job->family)))
            continue;
        if (!wants_failure(pass, owner, job))
            qbot_job_ends_forget(transaction, job->user, job->family);
        else if (!qbot_job_is_unfinished(pass->snapshot, job->family))
            g_ptr_array_add(failed, job);
    }
    if (!qbot_watch_may_speak(pass, owner->person) || !is_time_for_failures(pass, transaction, owner, failed))
        return;
    QBOT_EACH (const QbotUntoldJob, job, failed) {
        QbotDueEnd end = {.person = owner->person, .job = job->family, .uid = owner->of_failures->uid};

        g_array_append_val(due, end);
    }
}

static void
add_due_watches(const QbotWatchPass *pass, const Owner *owner, GArray *due)
{
    g_autoptr(GList) watches = g_hash_table_get_values(owner->watched);

    for (const GList *item = watches; item != NULL && qbot_watch_may_speak(pass, owner->person);
         item = item->next) {
        const QbotWatch *watch = item->data;
        QbotDueEnd end = {.person = owner->person, .job = watch->job, .uid = watch->uid, .watch = watch};

        if (watch->created < pass->poll_began && !qbot_job_is_unfinished(pass->snapshot, watch->job))
            g_array_append_val(due, end);
    }
}

GArray *
qbot_watch_list_due(const QbotWatchPass *pass, QbotTransaction *transaction)
{
    g_autoptr(GPtrArray) untold = qbot_job_ends_list_untold(transaction, pass->poll->now - FAILURE_GAP);
    g_autoptr(QbotArena) arena = qbot_arena_create();
    GPtrArray *owners = qbot_arena_list(arena);
    GHashTable *by_name = qbot_arena_table(arena, g_str_hash, g_str_equal);
    GArray *due = g_array_new(FALSE, FALSE, sizeof(QbotDueEnd));

    QBOT_EACH (QbotWatch, watch, pass->watches) {
        Owner *owner = owner_of(pass, arena, owners, by_name, watch->user);

        if (watch->job == QBOT_WATCH_FAILURES)
            owner->of_failures = watch;
        else
            g_hash_table_insert(owner->watched, GUINT_TO_POINTER(watch->job), watch);
    }
    QBOT_EACH (QbotUntoldJob, job, untold)
        g_ptr_array_add(owner_of(pass, arena, owners, by_name, job->user)->untold, job);
    QBOT_EACH (const Owner, owner, owners) {
        add_due_watches(pass, owner, due);
        add_due_failures(pass, transaction, owner, due);
    }
    return due;
}

/* What slurmctld lists comes first, then what was stored of it, and accounting fills in the rest. */
static GPtrArray *
gather_records(const QbotWatchPass *pass, QbotTransaction *transaction, const QbotDueEnd *end,
               const QbotJobRecords *accounted, QbotJobRecords *records)
{
    const QbotJobId id = {.job = end->job, .task = QBOT_NO_TASK};
    g_autoptr(GPtrArray) from_accounting =
        accounted != NULL ? qbot_job_records_select(accounted, &id) : g_ptr_array_new();

    qbot_job_records_add_listed(records, pass->snapshot, end->job);
    qbot_job_ends_load(transaction, end->person->user, end->job, records);
    QBOT_EACH (const QbotJobRecord, record, from_accounting) {
        if (record->state != QBOT_JOB_ENDED || record->uid != end->uid)
            continue;
        qbot_job_records_add(records, record);
        /* Once it is stored as told, a later look for missed failures cannot tell it again. */
        if (qbot_job_record_failed(record))
            qbot_job_ends_add(transaction, end->person->user, record);
    }

    GPtrArray *selected = qbot_job_records_select(records, &id);

    if (selected->len > 0 && ((const QbotJobRecord *)selected->pdata[0])->uid != end->uid)
        g_ptr_array_set_size(selected, 0);
    return selected;
}

static void
clear_ended_job(gpointer data)
{
    g_ptr_array_unref(((QbotEndedJob *)data)->records);
}

static gboolean
any_failed(const GPtrArray *records)
{
    QBOT_EACH (const QbotJobRecord, record, records) {
        if (qbot_job_record_failed(record))
            return TRUE;
    }
    return FALSE;
}

static void
tell_person(const QbotWatchPass *pass, QbotTransaction *transaction, const QbotDueEnd *ends, guint count,
            const QbotJobRecords *accounted)
{
    const QbotPoll *poll = pass->poll;
    const QbotPerson *person = ends->person;
    gboolean awaits_accounting = accounted == NULL && pass->snapshot->settings.keeps_accounting;
    g_autoptr(QbotJobRecords) records = qbot_job_records_new();
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(QbotEndedJob));

    g_array_set_clear_func(jobs, clear_ended_job);
    for (const QbotDueEnd *end = ends; end < ends + count; end++) {
        QbotEndedJob job = {.id = end->job,
                            .watched = end->watch != NULL,
                            .records = gather_records(pass, transaction, end, accounted, records)};

        /* Only slurmdbd can say how it ended, so the watch stays until that answers. */
        if (job.records->len == 0 && awaits_accounting && end->watch != NULL) {
            clear_ended_job(&job);
            continue;
        }
        /* A job that failed may have been requeued since, and then have succeeded. */
        if (end->watch == NULL && !any_failed(job.records)) {
            qbot_job_ends_forget(transaction, person->user, end->job);
            clear_ended_job(&job);
            continue;
        }
        g_array_append_val(jobs, job);
        qbot_job_ends_mark_told(transaction, person->user, end->job, poll->now);
        if (end->watch != NULL)
            qbot_watches_remove(transaction, end->watch);
    }
    if (jobs->len == 0)
        return;

    QbotRenderContext context = {.config = poll->config, .templates = poll->templates, .zone = person->zone};
    g_autoptr(QbotMessage) message = qbot_compose_ended(&context, pass->snapshot, jobs, accounted != NULL);

    qbot_watch_post(pass, transaction, person, QBOT_LETTER_ENDED, message);
}

void
qbot_watch_tell_ends(const QbotWatchPass *pass, QbotTransaction *transaction, const GArray *due,
                     const QbotJobRecords *accounted)
{
    const QbotDueEnd *ends = &g_array_index(due, QbotDueEnd, 0);

    for (guint first = 0, end = 0; first < due->len; first = end) {
        while (end < due->len && ends[end].person == ends[first].person)
            end++;
        tell_person(pass, transaction, ends + first, end - first, accounted);
    }
}
