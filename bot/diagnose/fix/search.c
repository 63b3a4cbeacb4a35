#include "bot/diagnose/fix/search.h"

#include "bot/diagnose/fix/ranges.h"
#include "bot/diagnose/fix/trial.h"
#include "bot/diagnose/rules/access.h"
#include "bot/diagnose/rules/reservations.h"

#define WITHOUT_VALUE                                                                                        \
    (QBOT_KEEPING_REQUEST | QBOT_BY(NETWORK) | QBOT_BY(NAMED_NODES) | QBOT_BY(EXCLUDED_NODES) |              \
     QBOT_BY(RESERVATION) | QBOT_BY(FEATURES))
#define EVERY_ADJUSTMENT (~0U)

/* One change holds at most this many adjustments. */
enum {
    MOST_STEPS = 6
};

typedef struct {
    QbotTrials trials;
    QbotVerdict blocker; /* the mildest verdict that a change must get rid of */
    QbotTrial unchanged;
    gboolean only_cuts;     /* what keeps the request whole has been looked for already */
    gboolean only_accounts; /* each change must include another account */
    gboolean found;
    QbotChange best; /* the least harmful that has worked so far */
} Search;

/* Whether the change gets rid of the finding with this key. */
static gboolean
clears(Search *search, const QbotChange *change, const QbotFindingKey *key)
{
    QbotTrial trial;

    if (!qbot_try_change(&search->trials, change, &trial))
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
adjust(Search *search, QbotChange *change, QbotAdjustment adjustment, const QbotTrial *trial,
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

static gboolean
is_settled(const Search *search)
{
    return search->trials.left <= 0 || (search->found && qbot_harm_is_none(&search->best.harm));
}

static void
keep_if_best(Search *search, const QbotChange *change, const QbotTrial *trial)
{
    QbotHarm harm = qbot_harm_of(&search->unchanged.c, &trial->c);

    if ((search->only_cuts && harm.kept >= 1) ||
        (search->found && !qbot_harm_is_less(&harm, &search->best.harm)))
        return;
    search->found = TRUE;
    search->best = *change;
    search->best.harm = harm;
}

/* Further adjustments only take more away, so a change that already cuts deeper than the best is dropped. */
static gboolean
may_become_best(const Search *search, const QbotTrial *trial, guint allowed)
{
    QbotHarm at_best = {.kept = qbot_share_kept(search->trials.job, &trial->job),
                        .cost = 1,
                        .drops_dependency = search->best.harm.drops_dependency};

    for (guint i = 0; i < trial->findings.count; i++) {
        if (trial->findings.items[i].verdict >= search->blocker &&
            (trial->findings.items[i].adjustments & allowed) == 0)
            return FALSE;
    }
    return !search->found || qbot_harm_is_less(&at_best, &search->best.harm);
}

/* Adds allowed adjustments to the change, each against the worst finding that is left, until the job is no
 * longer stuck. It tries each way of doing so, and leaves the least harmful in search->best. */
static void
repair(Search *search, const QbotChange *change, guint allowed, int steps)
{
    QbotTrial trial;

    if (!qbot_try_change(&search->trials, change, &trial))
        return;

    const QbotFinding *worst = qbot_findings_worst(&trial.findings);
    guint untried = worst->adjustments & allowed & ~(change->adjustments & WITHOUT_VALUE);

    if (worst->verdict < search->blocker) {
        keep_if_best(search, change, &trial);
        return;
    }
    if (steps == 0 || !may_become_best(search, &trial, allowed))
        return;
    for (QbotAdjustment adjustment = 0; adjustment < QBOT_ADJUST_COUNT && !is_settled(search); adjustment++) {
        QbotChange next = *change;

        if (untried & (1U << adjustment) && adjust(search, &next, adjustment, &trial, worst))
            repair(search, &next, allowed, steps - 1);
    }
}

static void
list_options(const Search *search, GPtrArray *partitions, GPtrArray *qos_list, GPtrArray *accounts)
{
    const QbotJob *job = search->trials.job;
    const QbotAssociation *first =
        qbot_snapshot_user(search->trials.context->snapshot, job->uid)->first_association;

    QBOT_EACH (QbotPartition, partition, search->trials.context->destinations) {
        if (qbot_may_move_to(job, partition))
            g_ptr_array_add(partitions, partition);
    }
    QBOT_EACH (QbotQos, qos, search->trials.context->qos_choices) {
        const QbotAssociation *own = first;

        while (own != NULL && !qbot_association_has_qos(own, qos))
            own = own->next_of_user;
        if (own != NULL && !g_ptr_array_find(job->qos, qos, NULL))
            g_ptr_array_add(qos_list, qos);
    }
    for (const QbotAssociation *own = first; own != NULL; own = own->next_of_user) {
        if ((own->account != job->account || job->association == NULL) &&
            !g_ptr_array_find(accounts, own->account, NULL) &&
            qbot_site_may_suggest(search->trials.context->site, own->account))
            g_ptr_array_add(accounts, (gpointer)own->account);
    }
}

static void
try_reservations(Search *search, guint allowed)
{
    const QbotSnapshot *snapshot = search->trials.context->snapshot;
    const QbotJob *job = search->trials.job;

    QBOT_EACH (const QbotReservation, reservation, snapshot->reservations) {
        if (!search->found && !reservation->maintenance && reservation->start <= snapshot->now &&
            !qbot_list_has(job->extras->reservation, reservation->name) &&
            qbot_reservation_admits(snapshot, reservation, job, FALSE))
            repair(search, &(QbotChange){.reservation = reservation}, allowed, MOST_STEPS);
    }
}

/* Tries other partitions, QOS and accounts, and lastly reservations. It changes one thing before two, and the
 * account last, because that may spend other money. */
static void
try_elsewhere(Search *search, guint allowed)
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

        if (search->only_accounts && !(*way & ACCOUNT))
            continue;
        if (!search->only_accounts && *way & ACCOUNT && search->found &&
            !search->best.harm.takes_scarce_nodes)
            break;
        for (guint i = 0; i < total && !is_settled(search); i++) {
            QbotChange move = {
                .partition = *way & PARTITION ? partitions->pdata[i % p_count] : NULL,
                .qos = *way & QOS ? qos->pdata[i / p_count % q_count] : NULL,
                .account = *way & ACCOUNT ? accounts->pdata[i / p_count / q_count] : NULL,
            };

            repair(search, &move, allowed, MOST_STEPS);
        }
    }
    try_reservations(search, allowed);
}

/* Starts another search for the same job. It must beat to_beat, unless that is NULL. */
static void
restart(Search *search, const QbotChange *to_beat)
{
    search->trials.left = QBOT_MOST_TRIALS;
    search->found = to_beat != NULL;
    search->best = to_beat != NULL ? *to_beat : (QbotChange){0};
}

/* Offers another place for the whole job. If that costs more, another account may be the cheaper way. */
static void
add_moves(Search *search, QbotChanges *changes)
{
    restart(search, NULL);
    try_elsewhere(search, QBOT_KEEPING_REQUEST);
    if (!search->found)
        return;

    QbotChange move = search->best;

    qbot_changes_insert(changes, &move);
    if (move.harm.cost <= 1 || move.account != NULL)
        return;
    restart(search, &move);
    search->only_accounts = TRUE;
    try_elsewhere(search, QBOT_KEEPING_REQUEST);
    search->only_accounts = FALSE;
    if (search->best.account != NULL)
        qbot_changes_insert(changes, &search->best);
}

/* Offers one cut, the smallest. A job that can stay whole at no cost is not sent elsewhere to be cut. */
static void
add_cut(Search *search, QbotChanges *changes, const QbotChange *cut_here)
{
    restart(search, cut_here);
    search->only_cuts = changes->count > 0;
    if (changes->count == 0 || !qbot_harm_is_none(&changes->items[0].harm))
        try_elsewhere(search, EVERY_ADJUSTMENT);
    if (search->found && (changes->count == 0 || search->best.harm.kept < 1))
        qbot_changes_insert(changes, &search->best);
}

QbotChanges
qbot_find_changes(const QbotFixContext *context, const QbotJob *job, QbotAction action, QbotVerdict blocker,
                  QbotArena *arena)
{
    Search search = {.trials = {.context = context, .job = job, .action = action, .arena = arena},
                     .blocker = blocker};
    QbotChanges changes = {0};

    qbot_judge_unchanged(&search.trials, &search.unchanged);
    restart(&search, NULL);
    repair(&search, &(QbotChange){0}, EVERY_ADJUSTMENT, MOST_STEPS);

    gboolean works_here = search.found;
    QbotChange here = search.best;

    if (works_here && qbot_change_keeps_request(&here)) {
        qbot_changes_insert(&changes, &here);
        return changes;
    }
    add_moves(&search, &changes);
    if (works_here && here.harm.kept >= 1) {
        /* An owner who needs those very nodes may prefer a cut, so that is looked for without this change. */
        qbot_changes_insert(&changes, &here);
        restart(&search, NULL);
        repair(&search, &(QbotChange){0}, ~here.adjustments | QBOT_KEEPING_REQUEST, MOST_STEPS);
        works_here = search.found;
        here = search.best;
    }
    add_cut(&search, &changes, works_here ? &here : NULL);
    /* Scarce nodes are offered only to a job that has no other way to start. */
    while (changes.count > 1 && changes.items[changes.count - 1].harm.takes_scarce_nodes)
        changes.count--;
    return changes;
}
