#include "bot/diagnose/rules/slurm_reason.h"

#include "bot/diagnose/rules/limits/hierarchy.h"
#include "bot/diagnose/rules/open_nodes.h"

#include <string.h>

/* How each kind of limit is spelt in a reason, with its holder and resource taken for granted. */
static const char *const kind_reasons[] = {
    [QBOT_LIMIT_WALL] = "*MaxWall*",
    [QBOT_LIMIT_PER_JOB] = ("*CpuPerJob*,*NodePerJob*,*MemPerJob,*MemoryPerJob,*GRESPerJob,*LicensePerJob,"
                            "*BillingPerJob"),
    [QBOT_LIMIT_PER_NODE] = "*PerNode",
    [QBOT_LIMIT_MINUTES_PER_JOB] = "*MinutesPerJob*",
    [QBOT_LIMIT_LEAST_PER_JOB] = "QOSMin*",
    [QBOT_LIMIT_USER_JOBS] = "*MaxJobsPerUser*,AssocMaxJobsLimit",
    [QBOT_LIMIT_ACCOUNT_JOBS] = "MaxJobsPerAccount",
    [QBOT_LIMIT_GROUP_JOBS] = "*GrpJobs*",
    [QBOT_LIMIT_USER_TRES] = "QOSMax*PerUser*",
    [QBOT_LIMIT_ACCOUNT_TRES] = "Max*[!s]PerAccount",
    [QBOT_LIMIT_GROUP_TRES] = "*GrpCpuLimit,*GrpMemLimit,*GrpNodeLimit,*GrpGRES,*GrpLicense,*GrpBilling",
    [QBOT_LIMIT_USER_RUN_MINUTES] = "*RunMinsPerUser",
    [QBOT_LIMIT_ACCOUNT_RUN_MINUTES] = "*RunMinsPerAccount",
    [QBOT_LIMIT_GROUP_RUN_MINUTES] = "*Grp*RunMinutes*",
    [QBOT_LIMIT_GROUP_MINUTES] = "*Grp*[!n]Minutes*",
    [QBOT_LIMIT_GROUP_WALL] = "*GrpWall*",
};

/* The resources that qbot counts, as a TRES's name begins and as a reason spells them. */
static const struct {
    const char *tres, *reasons;
} resources[] = {
    {"cpu", "*Cpu*,*CPU*"},   {"mem", "*Mem*"},    {"node", "*[xpn]Node*"},
    {"billing", "*Billing*"}, {"gres/", "*GRES*"}, {"license/", "*License*"},
};

static gboolean
names_kind(const char *reason, QbotLimitKind kind)
{
    return kind < G_N_ELEMENTS(kind_reasons) && qbot_reason_in(reason, kind_reasons[kind]);
}

/* Returns: (nullable): the start of the name of the TRES that the reason speaks of. */
static const char *
resource_named(const char *reason)
{
    for (gsize i = 0; i < G_N_ELEMENTS(resources); i++) {
        if (qbot_reason_in(reason, resources[i].reasons))
            return resources[i].tres;
    }
    return NULL;
}

/* Whether the reason is of a limit that the rules have tested, with the figures that Slurm has. */
static gboolean
is_tested_limit(const QbotRuleContext *c)
{
    const char *reason = c->job->reason;

    if (c->partition == NULL || c->snapshot->hidden & QBOT_HIDDEN_LIMITS ||
        !qbot_reason_in(reason, QBOT_LIMIT_REASONS))
        return FALSE;
    /* To count who is ahead, other people's jobs are loaded without their associations. */
    if (c->job->association == NULL && g_str_has_prefix(reason, "Assoc"))
        return FALSE;
    return resource_named(reason) != NULL || qbot_reason_in(reason, "*MaxJobs*,*GrpJobs*,*Wall*");
}

static gboolean
is_tested(const QbotRuleContext *c)
{
    const char *reason = c->job->reason;

    if (qbot_reason_in(reason, "Priority,None,Resources"))
        return TRUE;
    if (c->partition == NULL || c->snapshot->hidden & (QBOT_HIDDEN_NODES | QBOT_HIDDEN_RESERVATIONS))
        return FALSE;
    /* Each partition of a list writes to the one reason, so it may be that of one which is no use. */
    return qbot_reason_in(reason,
                          "ReqNodeNotAvail,Reservation,BeginTime,Dependency,JobArrayTaskLimit,Licenses,"
                          "PartitionTimeLimit,PartitionDown,PartitionInactive") ||
           c->some_partition_fails || is_tested_limit(c);
}

void
qbot_report_plain_wait(const QbotRuleContext *c)
{
    const char *partition = c->partition != NULL ? c->partition->name : c->job->partition;

    if (c->action == QBOT_ACTION_QUEUED && !is_tested(c)) {
        QbotFinding *finding = qbot_report(c, QBOT_CAUSE_OTHER_REASON, QBOT_VERDICT_WAITING, c->job->reason);

        qbot_fact_text(finding, "reason", c->job->reason);
    } else {
        qbot_fact_text(qbot_report(c, QBOT_CAUSE_QUEUE, QBOT_VERDICT_WAITING, partition), "partition",
                       partition);
    }
}

static gboolean
is_named(const QbotLimitCheck *l)
{
    const char *reason = l->c->job->reason, *resource = resource_named(reason);

    if (g_str_has_prefix(reason, "Assoc") != (l->qos == NULL) || !names_kind(reason, l->limit.kind))
        return FALSE;
    return l->limit.tres == QBOT_TRES_NONE
               ? resource == NULL
               : resource != NULL && g_str_has_prefix(l->c->snapshot->tres->pdata[l->limit.tres], resource);
}

static gboolean
counts_minutes(const QbotLimitCheck *l)
{
    return l->limit.kind == QBOT_LIMIT_WALL || l->limit.kind == QBOT_LIMIT_GROUP_WALL ||
           strstr(kind_reasons[l->limit.kind], "Minutes") != NULL ||
           strstr(kind_reasons[l->limit.kind], "RunMins") != NULL;
}

/* What other jobs have taken of the limit; negative for a limit on each job alone. */
static gint64
used_of(const QbotLimitCheck *l)
{
    switch (l->limit.kind) {
    case QBOT_LIMIT_USER_JOBS:
    case QBOT_LIMIT_ACCOUNT_JOBS:
    case QBOT_LIMIT_GROUP_JOBS:
        return l->usage->running;
    case QBOT_LIMIT_USER_TRES:
    case QBOT_LIMIT_ACCOUNT_TRES:
    case QBOT_LIMIT_GROUP_TRES:
        return qbot_limit_used(l, l->usage->tres);
    case QBOT_LIMIT_USER_RUN_MINUTES:
    case QBOT_LIMIT_ACCOUNT_RUN_MINUTES:
    case QBOT_LIMIT_GROUP_RUN_MINUTES:
        return qbot_limit_used(l, l->usage->run_minutes);
    case QBOT_LIMIT_GROUP_MINUTES:
        return qbot_limit_used(l, l->usage->spent_minutes) + qbot_limit_used(l, l->usage->run_minutes);
    case QBOT_LIMIT_GROUP_WALL:
        return l->usage->wall_spent;
    default:
        return -1;
    }
}

static gint64
asked_of(const QbotLimitCheck *l)
{
    return qbot_multiply(l->amount, counts_minutes(l) ? l->minutes : 1);
}

static gint64
slack_of(const QbotLimitCheck *l)
{
    return l->limit.value - MAX(used_of(l), 0) - MIN(asked_of(l), l->limit.value);
}

/* Several accounts of a chain may have such a limit, and the reason does not say which it means. */
static void
keep_tightest(const QbotLimitCheck *l, gpointer data)
{
    QbotLimitCheck *tightest = data;

    if (is_named(l) && (tightest->c == NULL || slack_of(l) < slack_of(tightest)))
        *tightest = *l;
}

static gboolean
has_finding_on(const QbotLimitCheck *l)
{
    const QbotFindings *findings = l->c->findings;

    QbotFindings scratch = {.count = 0};
    QbotRuleContext aside = *l->c;
    QbotLimitCheck same = *l;

    aside.findings = &scratch;
    same.c = &aside;

    const QbotFindingKey *key = &qbot_limit_report(&same, QBOT_CAUSE_LIMIT_IN_USE, QBOT_VERDICT_WAITING)->key;

    for (guint i = 0; i < findings->count; i++) {
        if (findings->items[i].key.subject == key->subject && findings->items[i].key.detail == key->detail)
            return TRUE;
    }
    return FALSE;
}

void
qbot_note_named_limit(const QbotRuleContext *c)
{
    QbotLimitCheck named = {0};

    if (!is_tested_limit(c) || c->some_partition_fails)
        return;
    qbot_visit_limits(c, keep_tightest, &named);
    if (named.c == NULL) {
        /* With several partitions, the limit may be that of another. */
        if (c->job->partitions->len == 1)
            qbot_fact_flag(qbot_report(c, QBOT_CAUSE_LIMIT_NOT_REACHED, QBOT_VERDICT_WAITING, NULL),
                           "outdated", TRUE);
        return;
    }
    if (has_finding_on(&named))
        return;

    QbotFinding *finding = qbot_limit_report(&named, QBOT_CAUSE_LIMIT_NOT_REACHED, QBOT_VERDICT_WAITING);

    qbot_limit_fact(&named, finding, "asked", asked_of(&named));
    qbot_fact_flag(finding, "minimum", named.limit.kind == QBOT_LIMIT_LEAST_PER_JOB);
    if (used_of(&named) >= 0)
        qbot_limit_fact(&named, finding, "used", used_of(&named));
    /* Jobs and hours cannot be miscounted. What a job would be given can, since Slurm picks the nodes. */
    if (named.limit.tres == QBOT_TRES_NONE)
        qbot_fact_flag(finding, "outdated", TRUE);
    else
        qbot_fact_flag(finding, "nodes_free", qbot_fits_now(c, QBOT_NEED_ALL));
}

gboolean
qbot_may_be_over_named_limit(const QbotRuleContext *c)
{
    const QbotFinding *note = qbot_findings_find(c->findings, QBOT_CAUSE_LIMIT_NOT_REACHED);

    return note != NULL && note->key.subject != NULL && resource_named(c->job->reason) != NULL;
}
