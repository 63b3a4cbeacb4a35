#include "bot/diagnose/fix/search.h"

#include "bot/diagnose/fix/apply.h"
#include "bot/diagnose/fix/ranges.h"
#include "bot/diagnose/queue/ranking.h"
#include "bot/diagnose/quirks/job_updates.h"
#include "bot/diagnose/rules/access.h"
#include "bot/diagnose/rules/open_nodes.h"
#include "bot/diagnose/rules/reservations.h"

#define WITHOUT_VALUE                                                                                        \
    (QBOT_KEEPING_REQUEST | QBOT_BY(NAMED_NODES) | QBOT_BY(EXCLUDED_NODES) | QBOT_BY(RESERVATION) |          \
     QBOT_BY(FEATURES))
#define EVERY_ADJUSTMENT (~0U)

/* These bound what one search costs, however many partitions, QOS and accounts there are. */
enum {
    MOST_TRIALS = 2000,
    MOST_STEPS = 6
};

typedef struct {
    const QbotFixContext *context;
    const QbotJob *job;
    QbotAction action; /* by which a change would be made */
    QbotArena *arena;
    QbotVerdict blocker; /* the mildest verdict that a change must get rid of */
    int trials_left;
} Search;

typedef struct {
    QbotJob job;
    QbotFindings findings;
    QbotRuleContext c;
} Trial;

static void
judge_trial(const Search *search, Trial *trial)
{
    trial->c = (QbotRuleContext){.job = &trial->job,
                                 .bound = QBOT_PESSIMISTIC,
                                 .action = search->action,
                                 .before = search->action == QBOT_ACTION_UPDATE ? search->job : NULL,
                                 .findings = &trial->findings};
    qbot_queue_judge(search->context->queue, &trial->c);
}

/* Judges a copy of the job with the change. Returns FALSE if the change cannot be made. */
static gboolean
try_change(Search *search, const QbotChange *change, Trial *trial)
{
    if (search->trials_left-- <= 0 ||
        !qbot_change_apply(search->context, change, search->job, search->action, search->arena, &trial->job))
        return FALSE;
    judge_trial(search, trial);
    /* Slurm does not always show whether a job asked for --exclusive. The change must then work
     * either way. */
    if (trial->job.size.maybe_exclusive && qbot_verdict_so_far(&trial->c) < QBOT_VERDICT_BLOCKED) {
        trial->job.size.exclusive = TRUE;
        judge_trial(search, trial);
    }
    /* If some partition of the job's list fails, the fix narrows the list to the best one. Slurm does not
     * allow that if the best one takes no new jobs. */
    if (trial->c.some_partition_fails && !trial->c.partition->accepts &&
        qbot_has_quirk(&search->context->snapshot->settings, QBOT_QUIRK_UPDATE_TESTS_ONE_PARTITION))
        return FALSE;
    return trial->c.partition != NULL || (search->context->snapshot->hidden & QBOT_HIDDEN_PARTITIONS) != 0;
}

gboolean
qbot_change_works(const QbotFixContext *context, const QbotChange *change, const QbotJob *job,
                  QbotVerdict blocker, QbotArena *arena, QbotJob *changed)
{
    Search search = {
        .context = context, .job = job, .action = QBOT_ACTION_UPDATE, .arena = arena, .trials_left = 1};
    Trial trial;

    if (!try_change(&search, change, &trial) || qbot_verdict_so_far(&trial.c) >= blocker)
        return FALSE;
    *changed = trial.job;
    if (trial.c.some_partition_fails)
        changed->partition = trial.c.partition->name;
    return TRUE;
}

/* Whether the change gets rid of the finding with this key. */
static gboolean
clears(Search *search, const QbotChange *change, const QbotFindingKey *key)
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

/* Finds the value nearest to the job's own that clears the finding. It steps away in strides that double
 * until one clears it, and then bisects. */
static gboolean
find_value(Search *search, QbotChange *change, QbotAdjustment adjustment, const QbotRuleContext *c,
           const QbotFindingKey *key)
{
    gint64 *value = &change->values[adjustment], failing = 0, end = 0;

    if (!qbot_adjustment_range(c, adjustment, &failing, &end))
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

/* Adds one adjustment to the change, and returns whether that helps against the finding. */
static gboolean
adjust(Search *search, QbotChange *change, QbotAdjustment adjustment, const Trial *trial,
       const QbotFinding *finding)
{
    change->adjustments |= 1U << adjustment;
    if (adjustment == QBOT_ADJUST_TIME) {
        change->values[adjustment] = finding->fitting_time;
        return finding->fitting_time > 0 && finding->fitting_time < trial->job.time_limit;
    }
    if (WITHOUT_VALUE & (1U << adjustment))
        return QBOT_KEEPING_REQUEST & (1U << adjustment) || clears(search, change, &finding->key);
    return trial->c.partition != NULL && find_value(search, change, adjustment, &trial->c, &finding->key);
}

/* Adds allowed adjustments to the change, each against the worst finding that is left, until the job is no
 * longer stuck. It backtracks where one leads nowhere. */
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
            (trial.findings.items[i].adjustments & allowed) == 0)
            return FALSE;
    }
    for (QbotAdjustment adjustment = 0; steps > 0 && adjustment < QBOT_ADJUST_COUNT; adjustment++) {
        QbotChange next = *change;

        if ((worst->adjustments & allowed & ~(change->adjustments & WITHOUT_VALUE) & (1U << adjustment)) !=
                0 &&
            adjust(search, &next, adjustment, &trial, worst) && repair(search, &next, allowed, steps - 1)) {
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
    const QbotAssociation *first = qbot_snapshot_user(search->context->snapshot, job->uid)->first_association;

    QBOT_EACH (QbotPartition, partition, search->context->destinations) {
        if (may_move_to(job, partition))
            g_ptr_array_add(partitions, partition);
    }
    QBOT_EACH (QbotQos, qos, search->context->qos_choices) {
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
    const QbotSnapshot *snapshot = search->context->snapshot;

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

/* Tries other partitions, QOS and accounts, and lastly reservations. It changes one thing before two, and the
 * account last, because that may spend other money. */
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

QbotChanges
qbot_find_changes(const QbotFixContext *context, const QbotJob *job, QbotAction action, QbotVerdict blocker,
                  QbotArena *arena)
{
    Search search = {.context = context,
                     .job = job,
                     .action = action,
                     .arena = arena,
                     .blocker = blocker,
                     .trials_left = MOST_TRIALS};
    QbotChanges changes = {0};
    QbotChange here = {0}, otherwise = {0};
    gboolean works_here = repair(&search, &here, EVERY_ADJUSTMENT, MOST_STEPS);

    search.trials_left = MOST_TRIALS;
    if (!works_here || !qbot_change_keeps_request(&here))
        changes.count += find_elsewhere(&search, QBOT_KEEPING_REQUEST, &changes.items[0]);
    search.trials_left = MOST_TRIALS;
    if (!works_here) {
        if (changes.count == 0)
            changes.count += find_elsewhere(&search, EVERY_ADJUSTMENT, &changes.items[0]);
        return changes;
    }
    changes.items[changes.count++] = here;

    /* Less time and other nodes are different kinds of loss, so the owner is offered both. */
    guint taken = here.adjustments & (WITHOUT_VALUE | QBOT_BY(TIME)) & ~QBOT_KEEPING_REQUEST;

    if (taken != 0 && repair(&search, &otherwise, ~taken, MOST_STEPS))
        changes.items[changes.count++] = otherwise;
    return changes;
}

static gboolean
starts_at_once(Search *search, const QbotChange *change)
{
    Trial trial;

    return try_change(search, change, &trial) && trial.c.partition != NULL &&
           qbot_findings_worst(&trial.findings)->key.cause == QBOT_CAUSE_QUEUE &&
           qbot_fits_now(&trial.c, QBOT_NEED_ALL) &&
           (change->partition == NULL || qbot_count_ahead(search->context->queue, &trial.c) == 0);
}

static void
add_if_it_starts(Search *search, QbotChanges *changes, QbotChange change)
{
    if (changes->count < QBOT_CHANGES_MOST && starts_at_once(search, &change))
        changes->items[changes->count++] = change;
}

/* A time limit with which the job would fit into what running jobs have left of a limit or a budget, or 0. */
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

QbotChanges
qbot_find_sooner_changes(const QbotFixContext *context, const QbotJob *job, QbotArena *arena)
{
    const QbotSnapshot *snapshot = context->snapshot;
    const QbotPartition *home = qbot_job_status(context->queue, job)->partition;
    Search search = {.context = context,
                     .job = job,
                     .action = QBOT_ACTION_UPDATE,
                     .arena = arena,
                     .trials_left = MOST_TRIALS};
    QbotChanges changes = {0};

    if (home == NULL || job->is_component || starts_at_once(&search, &(QbotChange){0}))
        return changes;

    /* A job that stays in its old partition as well loses nothing if the idle nodes are gone by the time the
     * owner acts. Slurm allows no such list where associations are by partition. */
    gboolean may_keep = home->accepts && job->partitions->len == 1;

    for (const QbotAssociation *own = qbot_snapshot_user(snapshot, job->uid)->first_association; own != NULL;
         own = own->next_of_user)
        may_keep &= own->partition == NULL;
    QBOT_EACH (const QbotPartition, partition, context->destinations) {
        if (changes.count == 0 && partition->free_groups->len > 0 && may_move_to(job, partition))
            add_if_it_starts(&search, &changes,
                             (QbotChange){.partition = partition, .keeps_partition = may_keep});
    }
    if (job->extras->named != NULL)
        add_if_it_starts(&search, &changes, (QbotChange){.adjustments = QBOT_BY(NAMED_NODES)});
    if (job->extras->excluded != NULL)
        add_if_it_starts(&search, &changes, (QbotChange){.adjustments = QBOT_BY(EXCLUDED_NODES)});

    gint64 longest = time_under_limit(&search);

    QBOT_EACH (const QbotReservation, reservation, snapshot->reservations) {
        QbotChange shorter = {.adjustments = QBOT_BY(TIME),
                              .values[QBOT_ADJUST_TIME] =
                                  qbot_time_within(reservation->start - snapshot->now)};

        if (shorter.values[QBOT_ADJUST_TIME] > longest &&
            shorter.values[QBOT_ADJUST_TIME] < job->time_limit && starts_at_once(&search, &shorter))
            longest = shorter.values[QBOT_ADJUST_TIME];
    }
    if (longest > 0)
        add_if_it_starts(&search, &changes,
                         (QbotChange){.adjustments = QBOT_BY(TIME), .values[QBOT_ADJUST_TIME] = longest});
    return changes;
}
