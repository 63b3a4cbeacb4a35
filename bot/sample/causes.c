#include "bot/sample/causes.h"

#include "bot/sample/sites.h"

#define EVERY_NODE "c1,c2,c3,c4,m1,g1"

static void
set_up_partition(QbotSample *sample, QbotJob *job, QbotCause cause)
{
    switch (cause) {
    case QBOT_CAUSE_PARTITION_ACCESS:
        sample->batch->allow_accounts = "chem";
        break;
    case QBOT_CAUSE_OTHER_PARTITION:
        g_ptr_array_add(job->partitions, sample->longer);
        G_GNUC_FALLTHROUGH;
    case QBOT_CAUSE_PARTITION_TIME_LIMIT:
        job->time_limit = 3 * QBOT_DAY;
        job->reason = "PartitionTimeLimit";
        break;
    case QBOT_CAUSE_PARTITION_MAX_NODES:
        sample->batch->max_nodes = 2;
        qbot_sample_ask_size(job, 3, 3, 1);
        break;
    case QBOT_CAUSE_NODE_COUNT_LOST:
        job->size.nodes_lost = TRUE;
        job->reason = "PartitionNodeLimit";
        break;
    case QBOT_CAUSE_PARTITION_MIN_NODES:
        sample->batch->min_nodes = 2;
        break;
    case QBOT_CAUSE_PARTITION_MEMORY_LIMIT:
        sample->batch->max_memory.size = 32768;
        job->size.memory.size = 49152;
        job->size.memory_asked = TRUE;
        break;
    case QBOT_CAUSE_PARTITION_TOO_SMALL:
        qbot_sample_ask_size(job, 0, 100, 1);
        break;
    case QBOT_CAUSE_PARTITION_DOWN:
        sample->batch->starts = FALSE;
        break;
    default:
        break;
    }
}

static void
set_up_nodes(QbotSample *sample, QbotJob *job, QbotCause cause)
{
    QbotNode *node = qbot_sample_node(sample, "c2");

    switch (cause) {
    case QBOT_CAUSE_NAMED_NODE_UNFIT:
        qbot_sample_extras(sample, job)->named = qbot_sample_nodes(sample, "m1");
        break;
    case QBOT_CAUSE_NO_NODE_FITS:
        job->size.memory.size = 204800;
        job->size.memory_asked = TRUE;
        break;
    case QBOT_CAUSE_TOO_FEW_NODES:
        qbot_sample_ask_size(job, 4, 4, 1);
        qbot_sample_extras(sample, job)->excluded = qbot_sample_nodes(sample, "c1");
        break;
    case QBOT_CAUSE_NODES_OUT_OF_SERVICE:
        node->out_of_service = TRUE;
        node->state = "drained";
        node->reason = "fan failure";
        qbot_sample_extras(sample, job)->named = qbot_sample_nodes(sample, node->name);
        break;
    default:
        break;
    }
}

static void
set_up_reservation(QbotSample *sample, QbotJob *job, QbotCause cause)
{
    const char *name = cause == QBOT_CAUSE_MAINTENANCE ? "firmware" : "course";
    QbotReservation *reservation = NULL;

    if (cause != QBOT_CAUSE_RESERVATION_UNUSABLE)
        reservation = qbot_sample_reserve(sample, name, EVERY_NODE, 5 * QBOT_HOUR, 8 * QBOT_HOUR);
    job->time_limit = 20 * QBOT_HOUR;
    if (reservation == NULL || cause == QBOT_CAUSE_RESERVATION_AHEAD)
        qbot_sample_extras(sample, job)->reservation = name;
    if (reservation == NULL)
        return;
    reservation->all_nodes = TRUE;
    reservation->maintenance = cause == QBOT_CAUSE_MAINTENANCE;
    reservation->users = cause == QBOT_CAUSE_RESERVATION_AHEAD ? sample->own->user : "root";
    reservation->longest_gap = cause == QBOT_CAUSE_RESERVATION_GAP ? 16 * QBOT_HOUR : QBOT_UNLIMITED;
}

static void
set_up_licences(QbotSample *sample, QbotJob *job, QbotCause cause)
{
    qbot_sample_ask_licences(sample, job, cause == QBOT_CAUSE_TOO_FEW_LICENCES ? 3 : 1);
    if (cause == QBOT_CAUSE_LICENCES_RESERVED)
        qbot_sample_reserve(sample, "course", NULL, 0, QBOT_DAY)->licences = "matlab:2";
    sample->matlab->used = cause == QBOT_CAUSE_LICENCES_IN_USE ? 2 : 0;
}

static void
set_up_budget(QbotSample *sample, QbotJob *job, QbotCause cause)
{
    QbotAssociation *account = sample->account;

    qbot_sample_ask_size(job, 1, 1, 16);
    job->time_limit = (cause == QBOT_CAUSE_BUDGET_TOO_SMALL ? 40 : 10) * QBOT_HOUR;
    qbot_sample_limit(sample, &account->limits, QBOT_LIMIT_GROUP_MINUTES, QBOT_TRES_CPU, 30000);
    if (cause == QBOT_CAUSE_BUDGET_SPENT)
        account->usage.spent_minutes = qbot_sample_use(sample, QBOT_TRES_CPU, 27000);
    if (cause == QBOT_CAUSE_BUDGET_CLAIMED)
        account->usage.run_minutes = qbot_sample_use(sample, QBOT_TRES_CPU, 27000);
    sample->snapshot->settings.half_life = 7 * QBOT_DAY;
}

static void
set_up_account(QbotSample *sample, QbotJob *job, QbotCause cause)
{
    QbotLimits *limits = &sample->normal->limits;

    switch (cause) {
    case QBOT_CAUSE_INVALID_ACCOUNT:
        job->account = "chem";
        job->association = NULL;
        job->reason = "InvalidAccount";
        break;
    case QBOT_CAUSE_INVALID_QOS:
        sample->own->qos_ids++;
        sample->own->qos_count--;
        break;
    case QBOT_CAUSE_ACCESS_RESTORED:
        job->reason = "InvalidQOS";
        break;
    case QBOT_CAUSE_LIMIT_TIME:
        qbot_sample_limit(sample, limits, QBOT_LIMIT_WALL, QBOT_TRES_NONE, 30);
        break;
    case QBOT_CAUSE_LIMIT_EXCEEDED:
        qbot_sample_limit(sample, limits, QBOT_LIMIT_USER_TRES, QBOT_TRES_CPU, 32);
        qbot_sample_ask_size(job, 0, 48, 1);
        break;
    case QBOT_CAUSE_LIMIT_NOT_REACHED:
        qbot_sample_limit(sample, limits, QBOT_LIMIT_USER_TRES, QBOT_TRES_CPU, 32);
        job->reason = "QOSMaxCpuPerUserLimit";
        break;
    case QBOT_CAUSE_LIMIT_ON_SOME_NODES:
        qbot_sample_limit(sample, limits, QBOT_LIMIT_PER_JOB, QBOT_TRES_CPU, 32);
        qbot_sample_ask_size(job, 2, 2, 16);
        job->size.max_nodes = 4;
        break;
    case QBOT_CAUSE_NO_TIME_LIMIT:
        job->reason = "QOSMaxCpuMinutesPerJobLimit";
        G_GNUC_FALLTHROUGH;
    case QBOT_CAUSE_MAYBE_NO_TIME_LIMIT:
        qbot_sample_limit(sample, limits, QBOT_LIMIT_MINUTES_PER_JOB, QBOT_TRES_CPU, 60000);
        sample->batch->has_default_time = FALSE;
        job->time_limit = sample->batch->max_time;
        break;
    case QBOT_CAUSE_LIMIT_MINIMUM:
        qbot_sample_limit(sample, limits, QBOT_LIMIT_LEAST_PER_JOB, QBOT_TRES_CPU, 4);
        break;
    case QBOT_CAUSE_LIMIT_IN_USE:
        qbot_sample_limit(sample, &sample->account->limits, QBOT_LIMIT_GROUP_TRES, QBOT_TRES_CPU, 32);
        sample->account->usage.tres = qbot_sample_use(sample, QBOT_TRES_CPU, 32);
        qbot_sample_running(sample, sample->batch, "c1,c2");
        break;
    case QBOT_CAUSE_FAIR_SHARE_TOO_LOW:
        sample->normal->usage_threshold = 0.5;
        job->reason = "QOSUsageThreshold";
        break;
    default:
        break;
    }
}

static void
set_up_hold(QbotJob *job, QbotCause cause)
{
    static const char *const reasons[QBOT_CAUSE_COUNT] = {
        [QBOT_CAUSE_HELD_BY_STAFF] = "JobHeldAdmin",
        [QBOT_CAUSE_HELD_REQUEUE_LIMIT] = "JobHoldMaxRequeue",
        [QBOT_CAUSE_HELD_AFTER_REQUEUE] = "JobHeldUser",
        [QBOT_CAUSE_HELD_RESERVATION_DELETED] = "ReservationDeleted",
        [QBOT_CAUSE_HELD_BAD_CONSTRAINTS] = "BadConstraints",
        [QBOT_CAUSE_HELD_BY_OWNER] = "JobHeldUser",
    };

    if (reasons[cause] == NULL)
        return;
    job->priority = 0;
    job->reason = reasons[cause];
    job->restarts = cause == QBOT_CAUSE_HELD_REQUEUE_LIMIT ? 6 : cause == QBOT_CAUSE_HELD_AFTER_REQUEUE;
}

static void
set_up_dependency(QbotSample *sample, QbotJob *job, QbotCause cause)
{
    QbotJob *parent = cause == QBOT_CAUSE_DEPENDENCY_STUCK ? qbot_sample_job(sample, sample->batch)
                                                           : qbot_sample_running(sample, sample->batch, "c1");

    parent->name = "prepare";
    parent->time_limit = 3 * QBOT_DAY;
    qbot_sample_depend(sample, job, "afterok:4702(unfulfilled)");
    if (cause == QBOT_CAUSE_DEPENDENCY_FAILED) {
        parent->state = QBOT_JOB_ENDED;
        parent->state_name = "FAILED";
        parent->exit_code = 3;
        job->reason = "DependencyNeverSatisfied";
    }
}

static void
set_up_queue(QbotSample *sample, QbotJob *job)
{
    qbot_sample_running(sample, sample->batch, "c1,c2,c3,c4")->uid++;
    for (int i = 0; i < 7; i++) {
        QbotJob *other = qbot_sample_job(sample, sample->batch);

        other->uid++;
        other->priority++;
    }
    job->time_limit = 8 * QBOT_HOUR;
    job->reason = "Priority";
    job->start_time = sample->snapshot->now + 6 * QBOT_HOUR;
    sample->own->fair_share = 0.2;
    sample->snapshot->settings.weight_fair_share = 10000;
}

static void
set_up_throttle(QbotSample *sample, QbotJob *job)
{
    QbotJob *task = qbot_sample_running(sample, sample->batch, "c1");

    task->family = job->family;
    task->task = 1;
    task->is_array = job->is_array = TRUE;
    job->task_list = "2-100";
    job->tasks = 99;
    job->throttle = 1;
}

static void
set_up_hetjob(QbotSample *sample, QbotJob *job)
{
    QbotJob *component = qbot_sample_job(sample, sample->batch);

    component->family = job->family;
    component->is_component = job->is_component = TRUE;
    job->task = 0;
    component->task = 1;
    qbot_sample_depend(sample, component, "singleton(unfulfilled)");
    sample->snapshot->settings.release = QBOT_RELEASE(22, 5);
}

static void
set_up(QbotSample *sample, QbotJob *job, QbotCause cause)
{
    switch (cause) {
    case QBOT_CAUSE_RESERVATION_UNUSABLE:
    case QBOT_CAUSE_RESERVATION_AHEAD:
    case QBOT_CAUSE_RESERVATION_GAP:
    case QBOT_CAUSE_MAINTENANCE:
    case QBOT_CAUSE_NODES_RESERVED:
        set_up_reservation(sample, job, cause);
        break;
    case QBOT_CAUSE_TOO_FEW_LICENCES:
    case QBOT_CAUSE_LICENCES_RESERVED:
    case QBOT_CAUSE_LICENCES_IN_USE:
        set_up_licences(sample, job, cause);
        break;
    case QBOT_CAUSE_BUDGET_TOO_SMALL:
    case QBOT_CAUSE_BUDGET_SPENT:
    case QBOT_CAUSE_BUDGET_CLAIMED:
        set_up_budget(sample, job, cause);
        break;
    case QBOT_CAUSE_DEPENDENCY_FAILED:
    case QBOT_CAUSE_DEPENDENCY_STUCK:
    case QBOT_CAUSE_DEPENDENCY_ALIVE:
        set_up_dependency(sample, job, cause);
        break;
    case QBOT_CAUSE_QUEUE:
    case QBOT_CAUSE_LOW_PRIORITY:
    case QBOT_CAUSE_START_ESTIMATE:
        set_up_queue(sample, job);
        break;
    case QBOT_CAUSE_SCRONTAB:
    case QBOT_CAUSE_BEGINS_LATER:
        job->is_cron = cause == QBOT_CAUSE_SCRONTAB;
        job->begin_time = sample->snapshot->now + 3 * QBOT_HOUR;
        break;
    case QBOT_CAUSE_SINGLETON_PARTS:
        set_up_hetjob(sample, job);
        break;
    case QBOT_CAUSE_ARRAY_THROTTLE:
        set_up_throttle(sample, job);
        break;
    case QBOT_CAUSE_OTHER_REASON:
        job->reason = "BurstBufferStageIn";
        break;
    case QBOT_CAUSE_HIDDEN:
        sample->snapshot->hidden = QBOT_HIDDEN_JOBS | QBOT_HIDDEN_LIMITS;
        break;
    default:
        set_up_partition(sample, job, cause);
        set_up_nodes(sample, job, cause);
        set_up_account(sample, job, cause);
        set_up_hold(job, cause);
        qbot_sample_set_up_site(sample, job, cause);
    }
}

QbotSurvey *
qbot_sample_with_cause(QbotCause cause, gint64 now)
{
    QbotSample sample = qbot_sample_new(now);

    set_up(&sample, qbot_sample_job(&sample, sample.batch), cause);
    return qbot_sample_survey(&sample);
}
