/* Follows job_allocate() and _select_nodes_parts() in Slurm's job_mgr.c, and select_nodes() in its
 * node_scheduler.c. */
#include "bot/submit/acceptance.h"

#include "bot/diagnose/rules/open_nodes.h"

#include <string.h>

/* What slurmctld makes of the job in one partition. */
typedef struct {
    gboolean refused_at_once; /* in the first step */
    gboolean over_partition_limit;
    enum {
        QUEUES, /* it has nodes, or Slurm did not get as far as looking */
        PARTITION_FORBIDS,
        NO_NODES,
    } selection;
} Outcome;

QbotJob
qbot_job_in(const QbotPlan *plan, const QbotJob *job, const QbotPartition *partition)
{
    QbotJob there = *job;

    there.partitions = qbot_arena_list(plan->arena);
    there.partition = partition->name;
    g_ptr_array_add(there.partitions, (gpointer)partition);
    if (there.lacks_time)
        there.time_limit = partition->max_time;
    return there;
}

static gboolean
has(const QbotRuleContext *c, QbotCause cause)
{
    return qbot_findings_find(c->findings, cause) != NULL;
}

/* Whether the job is over a limit whose name, as sacctmgr has it, matches one of the patterns. */
static gboolean
breaks_limit(const QbotRuleContext *c, QbotVerdict at_least, const char *settings, const char *resource)
{
    for (const QbotFinding *finding = c->findings->items; finding < c->findings->items + c->findings->count;
         finding++) {
        const QbotFact *setting = qbot_find_fact(&finding->facts, "setting");
        const QbotFact *counted = qbot_find_fact(&finding->facts, "resource");

        if (finding->verdict >= at_least && setting != NULL && counted != NULL &&
            finding->key.cause != QBOT_CAUSE_NO_TIME_LIMIT && qbot_reason_in(setting->text, settings) &&
            (resource == NULL || strcmp(counted->text, resource) == 0))
            return TRUE;
    }
    return FALSE;
}

static gboolean
denies_on_limit(const QbotRuleContext *c)
{
    return (c->qos != NULL && c->qos->denies_on_limit) ||
           (c->partition->qos != NULL && c->partition->qos->denies_on_limit);
}

/* _test_gres_cnt() in gres.c refuses counts that do not go together. */
static gboolean
has_uneven_gres(const QbotJob *job)
{
    for (guint i = 0; i < job->extras->gres_count; i++) {
        const QbotGresRequest *gres = &job->extras->gres[i];

        if (gres->per_job > 0 &&
            (gres->per_job < job->size.min_nodes || gres->per_job % MAX(gres->per_node, 1) != 0 ||
             gres->per_job % MAX(gres->per_task, 1) != 0))
            return TRUE;
    }
    return FALSE;
}

static gboolean
is_refused_at_once(const QbotRuleContext *c)
{
    const QbotFinding *access = qbot_findings_find(c->findings, QBOT_CAUSE_PARTITION_ACCESS);

    return has(c, QBOT_CAUSE_INVALID_ACCOUNT) || has(c, QBOT_CAUSE_INVALID_QOS) || !c->partition->accepts ||
           has(c, QBOT_CAUSE_TOO_FEW_LICENCES) || has_uneven_gres(c->job) ||
           (access != NULL && !qbot_finding_has_fact(access, "by_account") &&
            !qbot_finding_has_fact(access, "by_qos")) ||
           breaks_limit(c, QBOT_VERDICT_NEVER, denies_on_limit(c) ? "*TRES*,*Wall,*Submit*" : "*Submit*",
                        NULL);
}

/* job_limits_check() tests the time and the size only in a partition that starts jobs. */
static gboolean
is_over_partition_limit(const QbotRuleContext *c)
{
    const QbotPartition *partition = c->partition;
    gint64 nodes = partition->nodes->nodes->len + partition->nodes->unseen;
    gint64 cpus = MIN(partition->total_cpus, qbot_multiply(partition->max_cpus_per_node, nodes));

    if (c->snapshot->settings.enforces_partition_limits != QBOT_ENFORCE_NO &&
        has(c, QBOT_CAUSE_PARTITION_ACCESS))
        return TRUE;
    return partition->starts &&
           (has(c, QBOT_CAUSE_PARTITION_TIME_LIMIT) || has(c, QBOT_CAUSE_PARTITION_MAX_NODES) ||
            has(c, QBOT_CAUSE_PARTITION_MIN_NODES) || has(c, QBOT_CAUSE_PARTITION_MEMORY_LIMIT) ||
            c->job->size.min_nodes > nodes || (partition->nodes->unseen == 0 && c->job->size.cpus > cpus));
}

/* _build_node_list() keeps the nodes that pass this first look, and refuses the job if there are none. */
static gboolean
passes_first_look(const QbotRuleContext *c, const QbotNode *node)
{
    const QbotJobRequest *request = &c->request;
    const QbotExtras *extras = request->extras;
    gint64 cpus = request->raised_for_memory && !request->memory.per_cpu && request->node_raised
                      ? qbot_divide_up(request->memory.size, c->partition->max_memory.size)
                      : c->job->size.cpus_per_node;
    gboolean has_features = extras->features == NULL;

    for (guint choice = 0; extras->features != NULL && choice < MAX(extras->features->choices, 1); choice++)
        has_features |= qbot_features_admit(extras->features, node->features, choice);
    return has_features && cpus <= node->cpus && request->memory.size <= node->memory &&
           extras->disk <= node->disk && qbot_node_set_has(c->partition->nodes, node) &&
           !qbot_node_set_has(extras->excluded, node) &&
           qbot_filter_passes(&(QbotNodeFilter){.within = c->filter.within}, node);
}

static gboolean
has_candidates(const QbotRuleContext *c)
{
    const QbotNodeSet *named = c->job->extras->named;
    const GPtrArray *nodes = named != NULL ? named->nodes : c->partition->nodes->nodes;
    guint passing = 0;

    QBOT_EACH (const QbotNode, node, nodes)
        passing += passes_first_look(c, node);
    return named != NULL ? passing == nodes->len : passing > 0 || c->partition->nodes->unseen > 0;
}

/* Whether a node of the set is out of service, or reserved for others while the job would run. */
static gboolean
any_unavailable(const QbotRuleContext *c, const QbotNodeSet *set)
{
    g_autoptr(GPtrArray) in_the_way = qbot_reservations_in_the_way(c);

    for (guint i = 0; set != NULL && i < set->nodes->len; i++) {
        const QbotNode *node = set->nodes->pdata[i];
        gboolean taken = node->out_of_service;

        QBOT_EACH (const QbotReservation, reservation, in_the_way)
            taken |= qbot_node_set_has(reservation->nodes, node);
        if (taken)
            return TRUE;
    }
    return set != NULL && set->unseen > 0;
}

/* job_start_data() tests a job on its --nodelist alone, though the scheduler would add other nodes. */
static gboolean
may_need_more_than_named(const QbotJob *job)
{
    gint64 named = job->extras->named != NULL ? job->extras->named->nodes->len : QBOT_UNLIMITED;
    gboolean can_spread = job->size.tasks > named;

    for (guint i = 0; i < job->extras->gres_count; i++)
        can_spread |= job->extras->gres[i].per_job > named;
    return job->size.min_nodes > named ||
           (can_spread && (job->size.max_nodes == 0 || job->size.max_nodes > named));
}

/* sbatch's test multiplies --mem-per-cpu by the CPUs even where the scheduler does not count memory
 * (job_req_node_filter() in node_scheduler.c). */
static gboolean
test_counts_more_memory(const QbotRuleContext *c)
{
    if (!c->request.memory.per_cpu || c->request.settings->counts_memory)
        return FALSE;
    QBOT_EACH (const QbotNodeGroup, group, c->partition->groups) {
        if (qbot_multiply(c->request.memory.size, c->request.cpus_per_node) > group->sample->memory)
            return TRUE;
    }
    return FALSE;
}

/* The test finds no nodes for some jobs that Slurm accepts and starts. It may fail --mem=0 on busy nodes, and
 * it takes --switches as a demand. */
static gboolean
test_may_fail_it_wrongly(const QbotRuleContext *c)
{
    const QbotJob *job = c->job;

    return (job->size.memory_asked && job->size.memory.size == 0) || job->extras->switches > 0 ||
           test_counts_more_memory(c) || any_unavailable(c, c->partition->nodes) ||
           job->extras->reservation != NULL || may_need_more_than_named(job);
}

static gboolean
lacks_nodes(const QbotRuleContext *c, gboolean test_found_none)
{
    const QbotFinding *reservation = qbot_findings_find(c->findings, QBOT_CAUSE_RESERVATION_UNUSABLE);

    if (qbot_finding_has_fact(reservation, "elsewhere") || has(c, QBOT_CAUSE_NO_NODE_FITS) ||
        has(c, QBOT_CAUSE_TOO_FEW_NODES) || has(c, QBOT_CAUSE_NAMED_NODE_UNFIT) ||
        has(c, QBOT_CAUSE_PARTITION_TOO_SMALL))
        return TRUE;
    /* Otherwise the test's failure is the job's own, whether or not qbot sees why. */
    return test_found_none && !test_may_fail_it_wrongly(c);
}

static int
select_nodes(const QbotRuleContext *c, gboolean held, gboolean test_found_none)
{
    gboolean lifted = c->qos != NULL && c->qos->lifts_max_nodes && c->job->size.max_nodes > 0;

    if (breaks_limit(c, QBOT_VERDICT_WAITING, "MaxJobs*,GrpJobs,MaxWall,GrpWall", NULL))
        return QUEUES;
    if (has(c, QBOT_CAUSE_PARTITION_ACCESS))
        return PARTITION_FORBIDS;
    if (held || has(c, QBOT_CAUSE_RESERVATION_AHEAD))
        return QUEUES;
    if (c->snapshot->hidden & QBOT_HIDDEN_NODES)
        return test_found_none ? NO_NODES : QUEUES;
    if (!has_candidates(c))
        return NO_NODES;
    if (breaks_limit(c, QBOT_VERDICT_NEVER, "GrpTRES,MaxTRES,MaxTRESPerJob,MaxTRESPerUser,MaxTRESPerAccount",
                     "node") &&
        c->job->size.min_nodes > 1)
        return QUEUES;
    if ((!lifted && c->job->size.min_nodes > c->partition->max_nodes) ||
        has(c, QBOT_CAUSE_PARTITION_MIN_NODES))
        return PARTITION_FORBIDS;
    if (any_unavailable(c, c->job->extras->named))
        return QUEUES;
    return lacks_nodes(c, test_found_none) ? NO_NODES : QUEUES;
}

static Outcome
outcome_in(const QbotPlan *plan, const QbotJob *job, const QbotPartition *partition, gboolean held,
           gboolean test_found_none)
{
    QbotJob there = qbot_job_in(plan, job, partition);
    QbotFindings findings;

    /* Slurm looks for nodes as if the job were to start now, by itself, and with its whole time. */
    there.dependency = (QbotDependency){0};
    there.begin_time = 0;
    there.time_min = 0;
    there.is_component = FALSE;

    QbotRuleContext c = qbot_plan_judge(plan, &there, QBOT_OPTIMISTIC, &findings);

    return (Outcome){.refused_at_once = is_refused_at_once(&c),
                     .over_partition_limit = is_over_partition_limit(&c),
                     .selection = select_nodes(&c, held, test_found_none)};
}

static int
compare_tiers(gconstpointer a, gconstpointer b)
{
    return (*(const QbotPartition *const *)b)->tier - (*(const QbotPartition *const *)a)->tier;
}

/* With first_step, this also foresees what Slurm has not been asked. */
static gboolean
is_refused(const QbotPlan *plan, const QbotJob *job, const QbotOptions *options, gboolean first_step,
           gboolean test_found_none)
{
    QbotEnforcement enforcement = plan->snapshot->settings.enforces_partition_limits;
    g_autoptr(GPtrArray) partitions = g_ptr_array_copy(job->partitions, NULL, NULL);
    gboolean queues = FALSE, any_forbids = FALSE, last_forbids = FALSE;

    g_ptr_array_sort(partitions, compare_tiers);
    QBOT_EACH (const QbotPartition, partition, partitions) {
        Outcome outcome =
            outcome_in(plan, job, partition, qbot_option(options, "hold") != NULL, test_found_none);
        /* Of a list, Slurm looks for nodes in a partition even where the job is over its limits. */
        gboolean skipped =
            outcome.over_partition_limit && (partitions->len == 1 || enforcement != QBOT_ENFORCE_NO);

        if (first_step && outcome.refused_at_once)
            return TRUE;
        last_forbids = skipped || outcome.selection == PARTITION_FORBIDS;
        any_forbids |= last_forbids;
        queues |= !skipped && outcome.selection == QUEUES;
    }
    if (partitions->len == 0)
        return test_found_none;
    if (enforcement == QBOT_ENFORCE_ALL && any_forbids)
        return TRUE;
    return !queues && !(last_forbids && enforcement == QBOT_ENFORCE_NO);
}

/* Slurm adds up the components of a heterogeneous job, and tests the sum as it would one job. */
static gboolean
is_refused_as_a_whole(const QbotPlan *plan, const QbotJob *job)
{
    QbotFindings findings;
    QbotRuleContext c = qbot_plan_judge(plan, job, QBOT_OPTIMISTIC, &findings);

    return !plan->snapshot->settings.backfills || (c.partition != NULL && denies_on_limit(&c) &&
                                                   breaks_limit(&c, QBOT_VERDICT_NEVER, "*TRES*", NULL));
}

static gboolean
has_partition_association(const QbotPlan *plan, const QbotJob *job)
{
    QBOT_EACH (const QbotPartition, partition, job->partitions) {
        const QbotAssociation *own = qbot_find_association(plan->snapshot, job->uid, job->account, partition);

        if (own != NULL && own->partition != NULL)
            return TRUE;
    }
    return FALSE;
}

gboolean
qbot_would_refuse(const QbotPlan *plan, const QbotJob *job, const QbotOptions *options)
{
    const QbotPartition *first = job->partitions->len > 0 ? job->partitions->pdata[0] : NULL;

    if (job->partitions->len > 1 && has_partition_association(plan, job))
        return TRUE;
    /* DefaultTime=0 is how a site insists on --time. */
    if (first != NULL && first->has_default_time && first->default_time == 0 &&
        qbot_option(options, "time") == NULL)
        return TRUE;
    return job->time_min > job->time_limit || is_refused(plan, job, options, TRUE, FALSE);
}

gboolean
qbot_sbatch_refuses(const QbotPlan *plan)
{
    const QbotTestOnly *test = plan->attempt->test;
    const char *refusal = test->error != NULL ? qbot_refusal_name(test->error) : NULL;
    gboolean found_none = g_strcmp0(refusal, "no-nodes") == 0;

    if (!test->passed && !found_none && g_strcmp0(refusal, "not-now") != 0)
        return TRUE;
    for (guint i = 0; i < plan->jobs->len; i++) {
        const QbotJob *job = plan->uncorrected->pdata[i];

        /* The test stops at the first component that fails, and does not say which that was. */
        if (is_refused(plan, job, plan->options->pdata[i], i > 0 && !test->passed,
                       found_none && !job->is_component) ||
            (job->is_component && is_refused_as_a_whole(plan, job)))
            return TRUE;
    }
    return FALSE;
}
