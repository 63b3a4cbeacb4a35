#include "bot/diagnose/rules/access.h"

#include "bot/diagnose/finding/adjustment.h"
#include "bot/diagnose/quirks/job_states.h"

#include <string.h>

gboolean
qbot_association_has_qos(const QbotAssociation *association, const QbotQos *qos)
{
    for (guint i = 0; i < association->qos_count; i++) {
        if (association->qos_ids[i] == qos->id)
            return TRUE;
    }
    return FALSE;
}

/* From 23.02, a partition that lists an account also means the accounts below it. */
static gboolean
lists_account(const QbotRuleContext *c, const char *list)
{
    const QbotAssociation *level = c->snapshot->settings.accounts_inherit ? c->job->association : NULL;

    for (; level != NULL; level = level->parent) {
        if (qbot_list_has(list, level->account))
            return TRUE;
    }
    return qbot_list_has(list, c->job->account);
}

static QbotFinding *
report_closed(const QbotRuleContext *c, const char *why, const char *allowed)
{
    QbotFinding *finding =
        qbot_report(c, QBOT_CAUSE_PARTITION_ACCESS, QBOT_VERDICT_NEVER, c->partition->name);

    qbot_fact_text(finding, "partition", c->partition->name);
    qbot_fact_flag(finding, why, TRUE);
    qbot_fact_text(finding, "allowed", allowed);
    qbot_fact_flag(finding, "unconfirmed",
                   !qbot_cause_has_reason(QBOT_CAUSE_PARTITION_ACCESS, c->job->reason));
    return finding;
}

/* The controller may see Unix groups, host names and hidden parent accounts differently from this host. So
 * qbot trusts its own view only if Slurm's reason agrees, or if Slurm has yet to see the job in this
 * partition. */
static gboolean
may_go_by_own_view(const QbotRuleContext *c)
{
    if (c->action == QBOT_ACTION_SUBMIT ||
        (c->action == QBOT_ACTION_UPDATE && !g_ptr_array_find(c->before->partitions, c->partition, NULL)))
        return TRUE;
    return qbot_reason_in(c->job->reason, "PartitionConfig,AccountNotAllowed");
}

/* Whether Slurm's reason is of no help in deciding AllowGroups. Slurm has not tested a job that is held or
 * not yet due, and for a job with several partitions the reason may be any one's. */
static gboolean
cannot_confirm_groups(const QbotRuleContext *c)
{
    return qbot_reason_in(c->job->reason, "JobHeld*,Dependency*,BeginTime") ||
           (c->job->partitions->len > 1 && g_hash_table_size(c->partition->group_members) > 0);
}

/* Slurm ignores a partition's Deny list if the matching Allow list is set. */
static void
check_lists(const QbotRuleContext *c)
{
    const QbotPartition *partition = c->partition;
    const QbotJob *job = c->job;
    const char *qos = c->qos != NULL ? c->qos->name : job->qos_name;
    gboolean parents_hidden =
        c->snapshot->settings.accounts_inherit && c->snapshot->hidden & QBOT_HIDDEN_LIMITS;

    if (partition->allow_accounts != NULL
            ? !lists_account(c, partition->allow_accounts) && (!parents_hidden || may_go_by_own_view(c))
            : lists_account(c, partition->deny_accounts))
        qbot_fact_text(report_closed(c, "by_account", partition->allow_accounts), "account", job->account);
    if (partition->allow_qos != NULL ? !qbot_list_has(partition->allow_qos, qos)
                                     : qbot_list_has(partition->deny_qos, qos))
        qbot_fact_text(report_closed(c, "by_qos", partition->allow_qos), "qos", qos);
    if (partition->allow_groups != NULL && !qbot_partition_has_member(c->snapshot, partition, job) &&
        (may_go_by_own_view(c) || cannot_confirm_groups(c)))
        report_closed(c, "by_group", partition->allow_groups);
    if (partition->submit_hosts != NULL && !qbot_list_has(partition->submit_hosts, job->submit_host) &&
        may_go_by_own_view(c))
        qbot_fact_text(report_closed(c, "by_host", partition->submit_hosts), "host", job->submit_host);
    if (partition->root_only && job->uid != 0)
        report_closed(c, "root_only", NULL);
    if (partition->needs_reservation && job->extras->reservation == NULL)
        report_closed(c, "needs_reservation", NULL);
}

static void
check_qos(const QbotRuleContext *c)
{
    const QbotJob *job = c->job;
    gboolean lost = job->association != NULL && c->qos != NULL && c->snapshot->settings.enforces_qos &&
                    !qbot_association_has_qos(job->association, c->qos);
    gboolean unreserved = c->action == QBOT_ACTION_SUBMIT && c->qos != NULL && c->qos->needs_reservation &&
                          job->extras->reservation == NULL;

    /* Staff can give a job a QOS that its owner may not use. A job that waits for Resources has passed that
     * test. And where the QOS is not in the snapshot, only Slurm's reason can show that it is invalid. */
    if (!unreserved &&
        (lost ? qbot_slurm_says(c, "Resources") : c->qos != NULL || !qbot_slurm_says(c, "InvalidQOS")))
        return;

    QbotFinding *finding = qbot_report(c, QBOT_CAUSE_INVALID_QOS, QBOT_VERDICT_NEVER, job->qos_name);

    qbot_fact_text(finding, "qos", job->qos_name);
    qbot_fact_text(finding, "account", job->account);
    qbot_fact_flag(finding, "needs_reservation", unreserved && !lost);
    qbot_fact_flag(finding, "unconfirmed", strcmp(job->reason, "InvalidQOS") != 0);
}

/* Reports a job that is still marked invalid although its owner has the account and the QOS again. */
static void
check_stale_refusal(const QbotRuleContext *c)
{
    gboolean qos = strcmp(c->job->reason, "InvalidQOS") == 0;
    QbotCause cause = qos ? QBOT_CAUSE_INVALID_QOS : QBOT_CAUSE_INVALID_ACCOUNT;

    if ((!qos && strcmp(c->job->reason, "InvalidAccount") != 0) ||
        !qbot_has_quirk(&c->snapshot->settings, QBOT_QUIRK_INVALID_IS_NOT_RETESTED) ||
        qbot_findings_find(c->findings, cause) != NULL)
        return;

    QbotFinding *finding = qbot_report(c, QBOT_CAUSE_ACCESS_RESTORED, QBOT_VERDICT_NEVER, NULL);

    finding->adjustments = QBOT_BY(RELEASE);
    qbot_fact_text(finding, qos ? "qos" : "account", qos ? c->job->qos_name : c->job->account);
}

static void
check_fair_share(const QbotRuleContext *c)
{
    const QbotJob *job = c->job;

    if (c->qos == NULL || c->qos->usage_threshold == 0)
        return;

    double share = job->association != NULL ? job->association->fair_share : -1;
    gboolean enters_qos =
        c->action == QBOT_ACTION_SUBMIT || (c->action == QBOT_ACTION_UPDATE && c->before->qos != job->qos);
    gboolean seems_too_low = share < 0 ? c->bound == QBOT_PESSIMISTIC : share < c->qos->usage_threshold;

    /* Slurm works out the fair share anew for this test, and may differ from the figure that it sent. So that
     * figure is used only where Slurm has yet to test the job in this QOS. */
    if (enters_qos ? !seems_too_low : strcmp(job->reason, "QOSUsageThreshold") != 0)
        return;
    qbot_fact_text(qbot_report(c, QBOT_CAUSE_FAIR_SHARE_TOO_LOW, QBOT_VERDICT_BLOCKED, c->qos->name), "qos",
                   c->qos->name);
}

/* An association is the record that lets a user run jobs under an account. */
static gboolean
lacks_association(const QbotRuleContext *c)
{
    gboolean enforced = c->snapshot->settings.enforces_associations;

    if (c->job->association != NULL)
        return FALSE;
    if (c->action == QBOT_ACTION_SUBMIT)
        return enforced && !(c->snapshot->hidden & QBOT_HIDDEN_LIMITS);
    if (c->action == QBOT_ACTION_UPDATE)
        return enforced && strcmp(c->before->reason, "InvalidAccount") == 0;
    return strcmp(c->job->reason, "InvalidAccount") == 0;
}

void
qbot_check_access(QbotRuleContext *c)
{
    const QbotJob *job = c->job;

    if (lacks_association(c))
        qbot_fact_text(qbot_report(c, QBOT_CAUSE_INVALID_ACCOUNT, QBOT_VERDICT_NEVER, job->account),
                       "account", job->account);
    check_qos(c);
    check_stale_refusal(c);
    check_lists(c);
    check_fair_share(c);
}
