#include "bot/diagnose/cures.h"

#include "bot/diagnose/access.h"
#include "bot/diagnose/memo.h"
#include "bot/diagnose/reservations.h"

#define WHOLE (QBOT_BY(RELEASE) | QBOT_BY(FAILED_DEPENDENCIES))
#define SWITCHES                                                                                             \
    (WHOLE | QBOT_BY(NAMED_NODES) | QBOT_BY(EXCLUDED_NODES) | QBOT_BY(RESERVATION) | QBOT_BY(FEATURES))
#define EVERY_LEVER (~0U)

/* What one search may cost, whatever the number of partitions, QOS and accounts. */
enum {
    MOST_TRIALS = 2000,
    MOST_STEPS = 6
};

typedef struct {
    const QbotDiagnoser *diagnoser;
    const QbotJob *job;
    QbotArena *arena;
    QbotVerdict blocker;
    int trials_left;
} Search;

typedef struct {
    QbotJob job;
    QbotFindings findings;
    QbotCase c;
} Trial;

gboolean
qbot_change_is_whole(const QbotChange *change)
{
    return (change->levers & ~WHOLE) == 0;
}

static void
judge_trial(const Search *search, Trial *trial)
{
    trial->c = (QbotCase){.snapshot = search->diagnoser->snapshot,
                          .job = &trial->job,
                          .original = search->job,
                          .memo = qbot_memo_borrow(search->diagnoser->memos),
                          .findings = &trial->findings};
    qbot_judge(&trial->c);
    qbot_memo_return(search->diagnoser->memos, g_steal_pointer(&trial->c.memo));
}

static gboolean
try_change(Search *search, const QbotChange *change, Trial *trial)
{
    if (search->trials_left-- <= 0 ||
        !qbot_change_apply(search->diagnoser, change, search->job, search->arena, &trial->job))
        return FALSE;
    judge_trial(search, trial);
    /* If it may or may not take whole nodes, the change must hold both ways. */
    if (trial->job.size.maybe_exclusive && qbot_case_verdict(&trial->c) < QBOT_VERDICT_BLOCKED) {
        trial->job.size.exclusive = TRUE;
        judge_trial(search, trial);
    }
    /* Slurm tests an update against any one partition of the list, and refuses it if that one fails. So a fix
     * narrows the list, which it cannot do to a partition that is draining. */
    if (trial->c.some_partition_fails && !trial->c.partition->accepts)
        return FALSE;
    return trial->c.partition != NULL || (search->diagnoser->snapshot->hidden & QBOT_HIDDEN_PARTITIONS) != 0;
}

gboolean
qbot_change_cures(const QbotDiagnoser *diagnoser, const QbotChange *change, const QbotJob *job,
                  QbotVerdict blocker, QbotArena *arena, QbotJob *changed)
{
    Search search = {.diagnoser = diagnoser, .job = job, .arena = arena, .trials_left = 1};
    Trial trial;

    if (!try_change(&search, change, &trial) || qbot_case_verdict(&trial.c) >= blocker)
        return FALSE;
    *changed = trial.job;
    if (trial.c.some_partition_fails)
        changed->partition = trial.c.partition->name;
    return TRUE;
}

static gboolean
clears(Search *search, const QbotChange *change, const QbotKey *key)
{
    Trial trial;

    if (!try_change(search, change, &trial))
        return FALSE;
    for (guint i = 0; i < trial.findings.count; i++) {
        if (trial.findings.items[i].verdict >= search->blocker &&
            qbot_key_equal(&trial.findings.items[i].key, key))
            return FALSE;
    }
    return TRUE;
}

/* The value nearest to the job's own that clears the finding: in strides that double, and then by halves. */
static gboolean
find_value(Search *search, QbotChange *change, QbotLever lever, const QbotCase *c, const QbotKey *key)
{
    gint64 *value = &change->values[lever], failing = 0, end = 0;

    if (!qbot_lever_range(c, lever, &failing, &end))
        return FALSE;
    for (gint64 stride = 1 + ABS(end - failing) / 4096;; stride *= 2) {
        *value = end > failing ? MIN(failing + stride, end) : MAX(failing - stride, end);
        if (clears(search, change, key))
            break;
        if (*value == end)
            return FALSE;
        failing = *value;
    }

    gint64 clearing = *value;

    while (ABS(clearing - failing) > 1) {
        *value = failing + (clearing - failing) / 2;
        *(clears(search, change, key) ? &clearing : &failing) = *value;
    }
    *value = clearing;
    return TRUE;
}

static gboolean
pull(Search *search, QbotChange *change, QbotLever lever, const Trial *trial, const QbotFinding *finding)
{
    change->levers |= 1U << lever;
    if (lever == QBOT_LEVER_TIME) {
        change->values[lever] = finding->fitting_time;
        return finding->fitting_time > 0 && finding->fitting_time < trial->job.time_limit;
    }
    if (SWITCHES & (1U << lever))
        return WHOLE & (1U << lever) || clears(search, change, &finding->key);
    return trial->c.partition != NULL && find_value(search, change, lever, &trial->c, &finding->key);
}

/* Adds to the change, one blocker at a time, until none is left. */
static gboolean
repair(Search *search, QbotChange *change, guint allowed,
       int steps) // NOLINT(misc-no-recursion): steps bounds it
{
    Trial trial;

    if (!try_change(search, change, &trial))
        return FALSE;

    const QbotFinding *worst = qbot_findings_worst(&trial.findings);

    if (worst->verdict < search->blocker)
        return TRUE;
    for (guint i = 0; i < trial.findings.count; i++) {
        if (trial.findings.items[i].verdict >= search->blocker &&
            (trial.findings.items[i].levers & allowed) == 0)
            return FALSE;
    }
    for (QbotLever lever = 0; steps > 0 && lever < QBOT_LEVER_COUNT; lever++) {
        QbotChange next = *change;

        if ((worst->levers & allowed & ~(change->levers & SWITCHES) & (1U << lever)) != 0 &&
            pull(search, &next, lever, &trial, worst) && repair(search, &next, allowed, steps - 1)) {
            *change = next;
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean
may_move_to(const QbotJob *job, const QbotPartition *partition)
{
    return !g_ptr_array_find(job->partitions, partition, NULL) &&
           (job->total_gpus > 0 || !partition->only_gpu_nodes);
}

static void
list_options(const Search *search, GPtrArray *partitions, GPtrArray *qos_list, GPtrArray *accounts)
{
    const QbotJob *job = search->job;
    const QbotAssociation *first =
        qbot_snapshot_user(search->diagnoser->snapshot, job->uid)->first_association;

    QBOT_EACH (QbotPartition, partition, search->diagnoser->destinations) {
        if (may_move_to(job, partition))
            g_ptr_array_add(partitions, partition);
    }
    QBOT_EACH (QbotQos, qos, search->diagnoser->qos_choices) {
        const QbotAssociation *own = first;

        while (own != NULL && !qbot_association_has_qos(own, qos))
            own = own->next_of_user;
        if (own != NULL && !g_ptr_array_find(job->qos, qos, NULL))
            g_ptr_array_add(qos_list, qos);
    }
    for (const QbotAssociation *own = first; own != NULL; own = own->next_of_user) {
        if ((own->account != job->account || job->association == NULL) &&
            !g_ptr_array_find(accounts, own->account, NULL))
            g_ptr_array_add(accounts, (gpointer)own->account);
    }
}

static gboolean
find_reservation(Search *search, guint allowed, QbotChange *found)
{
    const QbotSnapshot *snapshot = search->diagnoser->snapshot;

    QBOT_EACH (const QbotReservation, reservation, snapshot->reservations) {
        *found = (QbotChange){.reservation = reservation};
        if (!reservation->maintenance && reservation->start <= snapshot->now &&
            !qbot_list_has(search->job->extras->reservation, reservation->name) &&
            qbot_reservation_admits(snapshot, reservation, search->job, FALSE) &&
            repair(search, found, allowed, MOST_STEPS))
            return TRUE;
    }
    return FALSE;
}

/* Another partition, QOS or account: one of them before two, and an account, which may mean money, last. */
static gboolean
find_elsewhere(Search *search, guint allowed, QbotChange *found)
{
    enum {
        PARTITION = 1,
        QOS = 2,
        ACCOUNT = 4
    };
    static const guint ways[] = {QOS,           PARTITION,           PARTITION | QOS,          ACCOUNT,
                                 ACCOUNT | QOS, ACCOUNT | PARTITION, ACCOUNT | PARTITION | QOS};
    g_autoptr(GPtrArray) partitions = g_ptr_array_new();
    g_autoptr(GPtrArray) qos = g_ptr_array_new();
    g_autoptr(GPtrArray) accounts = g_ptr_array_new();

    list_options(search, partitions, qos, accounts);
    for (const guint *way = ways; way < ways + G_N_ELEMENTS(ways); way++) {
        guint p_count = *way & PARTITION ? partitions->len : 1, q_count = *way & QOS ? qos->len : 1;
        guint total = p_count * q_count * (*way & ACCOUNT ? accounts->len : 1);

        for (guint i = 0; i < total && search->trials_left > 0; i++) {
            *found = (QbotChange){
                .partition = *way & PARTITION ? partitions->pdata[i % p_count] : NULL,
                .qos = *way & QOS ? qos->pdata[i / p_count % q_count] : NULL,
                .account = *way & ACCOUNT ? accounts->pdata[i / p_count / q_count] : NULL,
            };
            if (repair(search, found, allowed, MOST_STEPS))
                return TRUE;
        }
    }
    return find_reservation(search, allowed, found);
}

QbotCures
qbot_find_cures(const QbotDiagnoser *diagnoser, const QbotJob *job, QbotVerdict blocker, QbotArena *arena)
{
    Search search = {
        .diagnoser = diagnoser, .job = job, .arena = arena, .blocker = blocker, .trials_left = MOST_TRIALS};
    QbotCures cures = {0};
    QbotChange here = {0}, otherwise = {0};
    gboolean cured_here = repair(&search, &here, EVERY_LEVER, MOST_STEPS);

    search.trials_left = MOST_TRIALS;
    if (!cured_here || !qbot_change_is_whole(&here))
        cures.count += find_elsewhere(&search, WHOLE, &cures.items[0]);
    search.trials_left = MOST_TRIALS;
    if (!cured_here) {
        if (cures.count == 0)
            cures.count += find_elsewhere(&search, EVERY_LEVER, &cures.items[0]);
        return cures;
    }
    cures.items[cures.count++] = here;

    /* Less time and other nodes are different kinds of sacrifice, so the owner gets the choice. */
    guint taken = here.levers & (SWITCHES | QBOT_BY(TIME)) & ~WHOLE;

    if (taken != 0 && repair(&search, &otherwise, ~taken, MOST_STEPS))
        cures.items[cures.count++] = otherwise;
    return cures;
}

static gboolean
starts_at_once(Search *search, const QbotChange *change)
{
    Trial trial;

    return try_change(search, change, &trial) && trial.c.partition != NULL &&
           qbot_findings_worst(&trial.findings)->key.cause == QBOT_CAUSE_QUEUE &&
           qbot_fits_now(&trial.c, QBOT_NEED_ALL) &&
           (change->partition == NULL || qbot_queue_ahead(search->diagnoser, &trial.c) == 0);
}

static void
add_if_it_starts(Search *search, QbotCures *cures, QbotChange change)
{
    if (cures->count < QBOT_CURES_MOST && starts_at_once(search, &change))
        cures->items[cures->count++] = change;
}

/* The time at which the job would fit what running jobs have left of a limit or budget; else 0. */
static gint64
time_under_limit(Search *search)
{
    Trial trial;

    if (!try_change(search, &(QbotChange){0}, &trial))
        return 0;

    const QbotFinding *worst = qbot_findings_worst(&trial.findings);

    return worst->verdict == QBOT_VERDICT_WAITING && worst->fitting_time >= 5 * QBOT_MINUTE
               ? worst->fitting_time
               : 0;
}

QbotCures
qbot_find_shortcuts(const QbotDiagnoser *diagnoser, const QbotJob *job, QbotArena *arena)
{
    const QbotSnapshot *snapshot = diagnoser->snapshot;
    const QbotPartition *home = qbot_standing(diagnoser, job)->partition;
    Search search = {.diagnoser = diagnoser, .job = job, .arena = arena, .trials_left = MOST_TRIALS};
    QbotCures cures = {0};

    if (home == NULL || job->is_component || starts_at_once(&search, &(QbotChange){0}))
        return cures;

    /* Staying in the old one too costs nothing if the idle nodes are gone by the time the owner acts. */
    gboolean may_keep = home->accepts && job->partitions->len == 1;

    for (const QbotAssociation *own = qbot_snapshot_user(snapshot, job->uid)->first_association; own != NULL;
         own = own->next_of_user)
        may_keep &= own->partition == NULL;
    QBOT_EACH (const QbotPartition, partition, diagnoser->destinations) {
        if (cures.count == 0 && partition->free_groups->len > 0 && may_move_to(job, partition))
            add_if_it_starts(&search, &cures,
                             (QbotChange){.partition = partition, .keeps_partition = may_keep});
    }
    if (job->extras->named != NULL)
        add_if_it_starts(&search, &cures, (QbotChange){.levers = QBOT_BY(NAMED_NODES)});
    if (job->extras->excluded != NULL)
        add_if_it_starts(&search, &cures, (QbotChange){.levers = QBOT_BY(EXCLUDED_NODES)});

    gint64 longest = time_under_limit(&search);

    QBOT_EACH (const QbotReservation, reservation, snapshot->reservations) {
        QbotChange shorter = {.levers = QBOT_BY(TIME),
                              .values[QBOT_LEVER_TIME] =
                                  qbot_time_within(reservation->start - snapshot->now)};

        if (shorter.values[QBOT_LEVER_TIME] > longest && shorter.values[QBOT_LEVER_TIME] < job->time_limit &&
            starts_at_once(&search, &shorter))
            longest = shorter.values[QBOT_LEVER_TIME];
    }
    if (longest > 0)
        add_if_it_starts(&search, &cures,
                         (QbotChange){.levers = QBOT_BY(TIME), .values[QBOT_LEVER_TIME] = longest});
    return cures;
}
