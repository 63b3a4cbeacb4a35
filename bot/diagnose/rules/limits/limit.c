#include "bot/diagnose/rules/limits/limit.h"

#include "bot/diagnose/finding/adjustment.h"
#include "bot/diagnose/rules/size_facts.h"

#include <string.h>

static const struct {
    const char *scope;                       /* a flag for the template */
    const char *qos_name, *association_name; /* as sacctmgr has them */
    gboolean in_minutes;
} kinds[] = {
    [QBOT_LIMIT_WALL] = {"per_job", "MaxWall", "MaxWall", FALSE},
    [QBOT_LIMIT_PER_JOB] = {"per_job", "MaxTRESPerJob", "MaxTRES", FALSE},
    [QBOT_LIMIT_PER_NODE] = {"per_node", "MaxTRESPerNode", "MaxTRESPerNode", FALSE},
    [QBOT_LIMIT_MINUTES_PER_JOB] = {"per_job", "MaxTRESMinsPerJob", "MaxTRESMins", TRUE},
    [QBOT_LIMIT_LEAST_PER_JOB] = {"per_job", "MinTRESPerJob", NULL, FALSE},
    [QBOT_LIMIT_USER_JOBS] = {"per_user", "MaxJobsPerUser", "MaxJobs", FALSE},
    [QBOT_LIMIT_ACCOUNT_JOBS] = {"per_account", "MaxJobsPerAccount", NULL, FALSE},
    [QBOT_LIMIT_GROUP_JOBS] = {"shared", "GrpJobs", "GrpJobs", FALSE},
    [QBOT_LIMIT_USER_TRES] = {"per_user", "MaxTRESPerUser", NULL, FALSE},
    [QBOT_LIMIT_ACCOUNT_TRES] = {"per_account", "MaxTRESPerAccount", NULL, FALSE},
    [QBOT_LIMIT_GROUP_TRES] = {"shared", "GrpTRES", "GrpTRES", FALSE},
    [QBOT_LIMIT_USER_RUN_MINUTES] = {"per_user", "MaxTRESRunMinsPerUser", NULL, TRUE},
    [QBOT_LIMIT_ACCOUNT_RUN_MINUTES] = {"per_account", "MaxTRESRunMinsPerAccount", NULL, TRUE},
    [QBOT_LIMIT_GROUP_RUN_MINUTES] = {"shared", "GrpTRESRunMins", "GrpTRESRunMins", TRUE},
    [QBOT_LIMIT_GROUP_MINUTES] = {"shared", "GrpTRESMins", "GrpTRESMins", TRUE},
    [QBOT_LIMIT_GROUP_WALL] = {"shared", "GrpWall", "GrpWall", FALSE},
    [QBOT_LIMIT_USER_SUBMITTED] = {"per_user", "MaxSubmitJobsPerUser", "MaxSubmitJobs", FALSE},
    [QBOT_LIMIT_ACCOUNT_SUBMITTED] = {"per_account", "MaxSubmitJobsPerAccount", NULL, FALSE},
    [QBOT_LIMIT_GROUP_SUBMITTED] = {"shared", "GrpSubmitJobs", "GrpSubmitJobs", FALSE},
};

static const char *
resource_of(const QbotLimitCheck *l)
{
    return l->limit.tres == QBOT_TRES_NONE ? "job" : l->c->snapshot->tres->pdata[l->limit.tres];
}

static guint
adjustments_for(const QbotLimitCheck *l)
{
    switch (l->limit.tres) {
    case QBOT_TRES_NONE:
        return 0;
    case QBOT_TRES_CPU:
        return QBOT_BY_FEWER_CPUS | QBOT_BY(GRES) | (l->c->request.raised_for_memory ? QBOT_BY(MEMORY) : 0);
    case QBOT_TRES_MEMORY:
        return QBOT_BY(MEMORY) | QBOT_BY(GRES) | QBOT_BY_FEWER_NODES;
    case QBOT_TRES_NODE:
        return QBOT_BY(NAMED_NODES) | QBOT_BY_FEWER_NODES | QBOT_BY(TASKS) | QBOT_BY(GRES);
    case QBOT_TRES_BILLING:
        return QBOT_BY_FEWER_CPUS | QBOT_BY(GRES) | QBOT_BY(MEMORY);
    default:
        return g_str_has_prefix(resource_of(l), "license/") ? QBOT_BY(LICENCES)
                                                            : QBOT_BY(GRES) | QBOT_BY_FEWER_NODES;
    }
}

const char *
qbot_limit_reasons(const QbotLimitCheck *l)
{
    switch (l->limit.kind) {
    case QBOT_LIMIT_PER_NODE:
        return l->qos != NULL ? "QOSMax*PerNode" : "AssocMax*PerNode";
    case QBOT_LIMIT_PER_JOB:
    case QBOT_LIMIT_MINUTES_PER_JOB:
        return l->qos != NULL ? "QOSMax*PerJob*" : "AssocMax*PerJob*";
    case QBOT_LIMIT_USER_TRES:
        return "QOSMaxCpuPerUserLimit,QOSMaxMemoryPerUser,QOSMaxGRESPerUser,QOSMaxBillingPerUser";
    case QBOT_LIMIT_ACCOUNT_TRES:
        return "MaxCpuPerAccount,MaxMemoryPerAccount,MaxGRESPerAccount,MaxBillingPerAccount";
    default:
        return l->qos != NULL ? "QOSGrp*" : "AssocGrp*";
    }
}

gint64
qbot_limit_used(const QbotLimitCheck *l, const gint64 *values)
{
    return values != NULL && l->limit.tres != QBOT_TRES_NONE ? values[l->limit.tres] : 0;
}

void
qbot_limit_fact(const QbotLimitCheck *l, QbotFinding *finding, const char *name, gint64 value)
{
    gboolean unlimited = l->c->job->time_limit == QBOT_UNLIMITED && value >= G_MAXINT32;

    if (l->limit.kind == QBOT_LIMIT_WALL || l->limit.kind == QBOT_LIMIT_GROUP_WALL)
        qbot_fact_duration(finding, name, unlimited ? QBOT_UNLIMITED : value * QBOT_MINUTE);
    else if (kinds[l->limit.kind].in_minutes)
        qbot_fact(&finding->facts, name, QBOT_FACT_MINUTES, unlimited ? QBOT_UNLIMITED : value,
                  resource_of(l));
    else
        qbot_fact_amount(finding, name, value, resource_of(l));
}

void
qbot_limit_offer_time(const QbotLimitCheck *l, QbotFinding *finding, gint64 minutes_available)
{
    gint64 minutes = l->amount > 0 ? minutes_available / l->amount : 0;

    if (l->time_factor > 0)
        minutes = (gint64)((double)minutes / l->time_factor);
    if (minutes <= 0)
        return;
    finding->adjustments |= QBOT_BY(TIME);
    finding->fitting_time = qbot_multiply(minutes, QBOT_MINUTE);
    qbot_fact_duration(finding, "fitting", finding->fitting_time);
}

static void
explain_rounding(const QbotLimitCheck *l, QbotFinding *finding)
{
    const QbotJobRequest *request = &l->c->request;
    int tres = l->limit.tres;
    gboolean cpus = tres == QBOT_TRES_CPU || tres == QBOT_TRES_BILLING ||
                    (tres == QBOT_TRES_MEMORY && request->memory.per_cpu);
    gboolean from_gpus = qbot_describe_per_gpu(l->c, finding, cpus && !request->whole_nodes,
                                               tres == QBOT_TRES_MEMORY || tres == QBOT_TRES_BILLING);
    gint64 typed = qbot_multiply(request->cpus, tres == QBOT_TRES_MEMORY ? request->memory.size : 1);

    if (cpus && !from_gpus && !request->whole_nodes && request->settings->unit != QBOT_UNIT_CPU &&
        (tres == QBOT_TRES_BILLING || l->amount > typed))
        qbot_describe_threads(l->c, finding);
}

/* A limit applies to what the job would be given, which can be more than its owner typed. These facts say
 * why. */
static void
explain_amount(const QbotLimitCheck *l, QbotFinding *finding)
{
    const QbotRuleContext *c = l->c;

    if (kinds[l->limit.kind].in_minutes) {
        qbot_fact_amount(finding, "rate", l->amount, resource_of(l));
        qbot_fact_duration(finding, "time", qbot_least_time(c));
    }
    if (l->limit.tres == QBOT_TRES_NONE || l->limit.tres == QBOT_TRES_NODE ||
        g_str_has_prefix(resource_of(l), "license/"))
        return;
    if (c->details != NULL)
        explain_rounding(l, finding);
    if (c->request.whole_nodes)
        qbot_fact_flag(finding,
                       c->made_exclusive && !c->partition->whole_nodes && c->job->partitions->len > 1
                           ? "made_exclusive"
                       : c->partition->whole_nodes ? "whole_nodes"
                                                   : "exclusive",
                       TRUE);
    else if (c->request.raised_for_memory && l->limit.tres != QBOT_TRES_MEMORY)
        qbot_fact_amount(finding, "memory_per_cpu", c->partition->max_memory.size, "mem");
    else if (l->limit.tres == QBOT_TRES_CPU && l->limit.kind != QBOT_LIMIT_PER_NODE &&
             l->amount > c->job->size.cpus)
        qbot_fact_amount(finding, "typed", c->job->size.cpus, "cpu");
}

QbotFinding *
qbot_limit_report(const QbotLimitCheck *l, QbotCause cause, QbotVerdict verdict)
{
    const QbotRuleContext *c = l->c;
    QbotFinding *finding =
        qbot_report(c, cause, verdict, l->qos != NULL ? l->qos->name : l->association->account);
    gboolean personal = l->qos == NULL && l->association->user != NULL;

    /* This number is part of a stored problem key, so its layout must not change. */
    finding->key.detail =
        (guint32)(l->limit.kind << 12 | (l->limit.tres + 1) << 2 | personal << 1 | (l->qos != NULL));
    finding->adjustments = adjustments_for(l);
    qbot_fact_text(finding, l->qos != NULL ? "qos" : "holder_account", finding->key.subject);
    qbot_fact_text(finding, "account", c->job->account);
    if (l->qos != NULL && l->qos != c->qos)
        qbot_fact_text(finding, "partition", c->partition->name);
    qbot_fact_flag(finding, "personal", personal);
    qbot_fact_flag(finding, "parent_account", l->qos == NULL && l->association->account != c->job->account);
    qbot_fact_flag(finding,
                   personal && strcmp(kinds[l->limit.kind].scope, "shared") == 0 ? "per_user"
                                                                                 : kinds[l->limit.kind].scope,
                   TRUE);
    qbot_fact_text(finding, "setting",
                   l->qos != NULL ? kinds[l->limit.kind].qos_name : kinds[l->limit.kind].association_name);
    qbot_fact_text(finding, "resource", resource_of(l));
    qbot_fact_flag(finding, "is_memory",
                   l->limit.tres == QBOT_TRES_MEMORY && !kinds[l->limit.kind].in_minutes);
    qbot_limit_fact(l, finding, "allowed", l->limit.value);
    explain_amount(l, finding);
    /* Staff can exempt a job from a limit and no field shows that, so the wording is more careful unless
     * Slurm's reason agrees. */
    if (c->details != NULL && verdict == QBOT_VERDICT_NEVER)
        qbot_fact_flag(finding, "unconfirmed", !qbot_reason_in(c->job->reason, QBOT_LIMIT_REASONS));
    return finding;
}

gboolean
qbot_limit_counts(const QbotLimitCheck *l, const QbotJob *job)
{
    const QbotPartition *partition = job->partitions->len > 0 ? job->partitions->pdata[0] : NULL;

    if (l->qos != NULL)
        return g_ptr_array_find(job->qos, l->qos, NULL) || (partition != NULL && partition->qos == l->qos);
    for (const QbotAssociation *level = job->association; level != NULL; level = level->parent) {
        if (level == l->association)
            return TRUE;
    }
    return FALSE;
}

static gboolean
any_passes(const QbotSnapshot *snapshot, const QbotLimits *limits, QbotLimitTest *test)
{
    for (guint i = 0; i < limits->count; i++) {
        if (test(snapshot, &limits->items[i]))
            return TRUE;
    }
    return FALSE;
}

gboolean
qbot_job_has_limit(const QbotSnapshot *snapshot, const QbotJob *job, QbotLimitTest *test)
{
    gboolean found = FALSE;

    QBOT_EACH (const QbotQos, qos, job->qos)
        found |= any_passes(snapshot, &qos->limits, test);
    QBOT_EACH (const QbotPartition, partition, job->partitions)
        found |= partition->qos != NULL && any_passes(snapshot, &partition->qos->limits, test);
    for (const QbotAssociation *level = job->association; level != NULL; level = level->parent)
        found |= any_passes(snapshot, &level->limits, test);
    return found;
}
