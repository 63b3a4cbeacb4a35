#include "bot/diagnose/rules/judge.h"

#include "bot/diagnose/quirks/node_selection.h"
#include "bot/diagnose/rules/access.h"
#include "bot/diagnose/rules/availability.h"
#include "bot/diagnose/rules/cloud_nodes.h"
#include "bot/diagnose/rules/deadline.h"
#include "bot/diagnose/rules/dependencies.h"
#include "bot/diagnose/rules/hetjob.h"
#include "bot/diagnose/rules/hidden_exclusive.h"
#include "bot/diagnose/rules/holds.h"
#include "bot/diagnose/rules/licences.h"
#include "bot/diagnose/rules/limits/hierarchy.h"
#include "bot/diagnose/rules/node_fit.h"
#include "bot/diagnose/rules/partition.h"
#include "bot/diagnose/rules/requeues.h"
#include "bot/diagnose/rules/reservations.h"
#include "bot/diagnose/rules/slurm_reason.h"
#include "bot/diagnose/rules/timing.h"

/* Runs the rules that depend on the partition and the QOS. */
static void
check_pair(QbotRuleContext *c, const QbotPartition *partition, const QbotQos *qos)
{
    c->partition = partition;
    c->qos = qos;
    c->request = qbot_job_request(c->snapshot, c->job, partition, qos, c->bound);
    c->request.whole_nodes |= c->made_exclusive;
    if (c->action == QBOT_ACTION_UPDATE)
        qbot_keep_default_gpu_cpus(&c->request, c->before);
    c->filter = (QbotNodeFilter){0};
    c->groups = 0;
    qbot_check_access(c);
    qbot_check_partition(c);
    qbot_check_own_reservation(c);
    if (!(c->snapshot->hidden & QBOT_HIDDEN_NODES) && qbot_check_fit(c)) {
        qbot_check_hetjob(c);
        qbot_check_availability(c);
    }
    qbot_check_cloud_nodes(c);
    qbot_check_limits(c);
}

/* Ranks the outcomes in a job's partitions, lowest best: by verdict, and then by the number of findings. */
static guint
severity(const QbotRuleContext *c)
{
    guint count = 0;

    for (guint i = 0; i < c->findings->count; i++)
        count += c->findings->items[i].key.cause < QBOT_CAUSE_FIRST_NOTE;
    return qbot_verdict_so_far(c) * (QBOT_FINDINGS_MOST + 1) + count;
}

static void
note_other_partitions(QbotRuleContext *c, const QbotFindings *others)
{
    for (guint i = 0; i < others->count; i++) {
        const QbotFinding *other = &others->items[i];
        QbotFinding *note = qbot_report(c, QBOT_CAUSE_OTHER_PARTITION, QBOT_VERDICT_SCHEDULED, NULL);

        /* The note keeps the wording of the finding, but does not decide the verdict. */
        note->facts = other->facts;
        qbot_fact_text(note, "as", qbot_cause_name(other->key.cause));
    }
}

/* Whether a partition that shares no node has made the job take whole nodes in its other partitions too. That
 * happens when Slurm looks for nodes there, which is certain only of the first partition in the list. */
static gboolean
was_made_exclusive(const QbotRuleContext *c)
{
    const QbotJob *job = c->job;
    const QbotPartition *first = job->partitions->pdata[0];
    QbotRuleContext attempt = *c;
    QbotFindings findings;

    if (!qbot_has_quirk(&c->snapshot->settings, QBOT_QUIRK_EXCLUSIVE_STICKS) || !job->size.shown_exclusive ||
        !first->whole_nodes || !first->starts || job->partitions->len < 2 || job->qos->len > 1 ||
        c->action != QBOT_ACTION_QUEUED || job->is_component || job->reason_is_early ||
        !qbot_reason_in(job->reason, "Priority,Resources"))
        return FALSE;
    attempt.findings = &findings;
    findings.count = 0;
    check_pair(&attempt, first, job->qos->len > 0 ? job->qos->pdata[0] : NULL);
    /* Any finding but an exceeded limit would have stopped Slurm before it looked for nodes. */
    for (guint i = 0; i < findings.count; i++) {
        QbotCause cause = findings.items[i].key.cause;

        if (cause != QBOT_CAUSE_LIMIT_EXCEEDED && cause < QBOT_CAUSE_FIRST_NOTE)
            return FALSE;
    }
    return TRUE;
}

/* A job may list several partitions and several QOS. Slurm starts it in whichever pair can take it first, so
 * the best pair decides the verdict. */
static void
check_best_pair(QbotRuleContext *c)
{
    const QbotJob *job = c->job;
    guint qos_count = MAX(job->qos->len, 1), pairs = job->partitions->len * qos_count;
    guint best = 0, least = G_MAXUINT;
    QbotFindings scratch, others;

    others.count = 0;
    c->made_exclusive = was_made_exclusive(c) || qbot_seems_exclusive(c);
    for (guint pair = 0; pairs > 1 && pair < pairs; pair++) {
        QbotRuleContext attempt = *c;

        attempt.findings = &scratch;
        scratch.count = 0;
        check_pair(&attempt, job->partitions->pdata[pair / qos_count],
                   job->qos->len > 0 ? job->qos->pdata[pair % qos_count] : NULL);
        c->some_partition_fails |= qbot_verdict_so_far(&attempt) >= QBOT_VERDICT_BLOCKED;
        if (severity(&attempt) < least) {
            least = severity(&attempt);
            best = pair;
        }
        if (c->details != NULL && qos_count == 1 && qbot_verdict_so_far(&attempt) >= QBOT_VERDICT_BLOCKED) {
            QbotFinding *other = qbot_findings_copy_in(&others, qbot_findings_worst(&scratch));

            other->key.detail = pair;
            qbot_fact_text(other, "other_partition", attempt.partition->name);
        }
    }
    check_pair(c, job->partitions->pdata[best / qos_count],
               job->qos->len > 0 ? job->qos->pdata[best % qos_count] : NULL);
    for (guint i = others.count; i-- > 0;) {
        if (others.items[i].key.detail == best || i >= 3)
            qbot_findings_remove(&others, i);
    }
    note_other_partitions(c, &others);
}

static gboolean
is_scheduled(const QbotFinding *finding)
{
    return finding->verdict == QBOT_VERDICT_SCHEDULED && finding->key.cause < QBOT_CAUSE_FIRST_NOTE;
}

/* For a job that waits as its owner asked, this drops the findings that may have passed when its time comes:
 * whatever is busy now, and whatever is broken now if that time is over an hour away. Returns whether the job
 * is such a one. */
static gboolean
drop_what_can_wait(QbotRuleContext *c)
{
    QbotFindings *findings = c->findings;
    gboolean scheduled = FALSE;

    for (guint i = 0; i < findings->count; i++)
        scheduled |= is_scheduled(&findings->items[i]);
    for (guint i = findings->count; scheduled && i-- > 0;) {
        const QbotFinding *finding = &findings->items[i];
        gboolean dated =
            finding->key.cause == QBOT_CAUSE_MAINTENANCE || finding->key.cause == QBOT_CAUSE_NODES_RESERVED;
        /* The owner runs a fix now, and Slurm refuses to update a job in a partition that is closed. */
        gboolean in_the_way =
            c->action == QBOT_ACTION_UPDATE && finding->key.cause == QBOT_CAUSE_PARTITION_DOWN;

        if (finding->verdict == QBOT_VERDICT_WAITING ||
            (finding->verdict == QBOT_VERDICT_BLOCKED && !dated && !in_the_way &&
             c->earliest > c->snapshot->now + QBOT_HOUR))
            qbot_findings_remove(findings, i);
    }
    return scheduled;
}

void
qbot_judge(QbotRuleContext *c)
{
    c->findings->count = 0;
    c->earliest = MAX(c->snapshot->now, c->job->begin_time);
    c->partition = NULL;
    qbot_check_timing(c);
    qbot_check_dependency(c);
    qbot_check_requeued_parents(c);
    qbot_check_licences(c);
    if (c->job->partitions->len > 0)
        check_best_pair(c);
    qbot_check_holds(c);
    if (!drop_what_can_wait(c) && qbot_verdict_so_far(c) == QBOT_VERDICT_SCHEDULED)
        qbot_report_plain_wait(c);
    qbot_check_deadline(c);
}
