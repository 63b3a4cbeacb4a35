#include "bot/diagnose/fix/sooner.h"

#include "bot/diagnose/fix/trial.h"
#include "bot/diagnose/queue/ranking.h"
#include "bot/diagnose/rules/open_nodes.h"
#include "bot/diagnose/rules/reservations.h"

typedef struct {
    QbotTrials trials;
    QbotTrial unchanged;
    QbotChanges changes;
} Search;

/* If the job would start at once, this also fills in the change's harm. */
static gboolean
starts_at_once(Search *search, QbotChange *change)
{
    QbotTrial trial;

    if (!qbot_try_change(&search->trials, change, &trial) || trial.c.partition == NULL ||
        qbot_findings_worst(&trial.findings)->key.cause != QBOT_CAUSE_QUEUE ||
        !qbot_fits_now(&trial.c, QBOT_NEED_ALL) ||
        qbot_count_ahead(search->trials.context->queue, &trial.c) > 0)
        return FALSE;
    change->harm = qbot_harm_of(&search->unchanged.c, &trial.c);
    return change->harm.kept >= QBOT_LEAST_KEPT_FOR_SOONER;
}

static void
add_if_it_starts(Search *search, QbotChange change)
{
    if (starts_at_once(search, &change))
        qbot_changes_insert(&search->changes, &change);
}

/* A job that stays in its old partition as well loses nothing if the idle nodes are gone by the time the
 * owner acts. Slurm allows no such list where associations are by partition. */
static gboolean
may_keep_partition(const QbotSnapshot *snapshot, const QbotJob *job, const QbotPartition *home)
{
    for (const QbotAssociation *own = qbot_snapshot_user(snapshot, job->uid)->first_association; own != NULL;
         own = own->next_of_user) {
        if (own->partition != NULL)
            return FALSE;
    }
    return home->accepts && job->partitions->len == 1;
}

/* Adds the cheapest partition that has room. */
static void
add_other_partition(Search *search, const QbotPartition *home)
{
    const QbotFixContext *context = search->trials.context;
    const QbotJob *job = search->trials.job;
    gboolean may_keep = may_keep_partition(context->snapshot, job, home);
    QbotChange best = {0};

    QBOT_EACH (const QbotPartition, partition, context->destinations) {
        QbotChange move = {.partition = partition, .keeps_partition = may_keep};

        if (partition->free_groups->len == 0 || !qbot_may_move_to(job, partition) ||
            qbot_has_scarce_node_free(&search->unchanged.c, partition) || !starts_at_once(search, &move))
            continue;
        if (best.partition == NULL || qbot_harm_is_less(&move.harm, &best.harm))
            best = move;
        if (qbot_harm_is_none(&best.harm))
            break;
    }
    if (best.partition != NULL)
        qbot_changes_insert(&search->changes, &best);
}

static QbotChange
shortened_to(gint64 time)
{
    return (QbotChange){.adjustments = QBOT_BY(TIME), .values[QBOT_ADJUST_TIME] = time};
}

/* A shorter job may fit into what running jobs have left of a limit, or into the gap before a reservation. */
static void
add_shorter_time(Search *search)
{
    const QbotSnapshot *snapshot = search->trials.context->snapshot;
    const QbotFinding *worst = qbot_findings_worst(&search->unchanged.findings);
    gint64 longest = worst->verdict == QBOT_VERDICT_WAITING && worst->fitting_time >= 5 * QBOT_MINUTE
                         ? worst->fitting_time
                         : 0;

    QBOT_EACH (const QbotReservation, reservation, snapshot->reservations) {
        gint64 time = qbot_time_within(reservation->start - snapshot->now);
        QbotChange shorter = shortened_to(time);

        if (time > longest && time < search->trials.job->time_limit && starts_at_once(search, &shorter))
            longest = time;
    }
    if (longest > 0)
        add_if_it_starts(search, shortened_to(longest));
}

QbotChanges
qbot_find_sooner_changes(const QbotFixContext *context, const QbotJob *job, QbotArena *arena)
{
    const QbotPartition *home = qbot_job_status(context->queue, job)->partition;
    Search search = {.trials = {.context = context,
                                .job = job,
                                .action = qbot_changing_action(job),
                                .arena = arena,
                                .left = QBOT_MOST_TRIALS}};

    if (home == NULL || job->is_component)
        return search.changes;
    qbot_judge_unchanged(&search.trials, &search.unchanged);
    if (starts_at_once(&search, &(QbotChange){0}))
        return search.changes;
    add_other_partition(&search, home);
    if (job->extras->contiguous || job->extras->switches > 0)
        add_if_it_starts(&search, (QbotChange){.adjustments = QBOT_BY(NETWORK)});
    if (job->extras->named != NULL)
        add_if_it_starts(&search, (QbotChange){.adjustments = QBOT_BY(NAMED_NODES)});
    if (job->extras->excluded != NULL)
        add_if_it_starts(&search, (QbotChange){.adjustments = QBOT_BY(EXCLUDED_NODES)});
    add_shorter_time(&search);
    return search.changes;
}
