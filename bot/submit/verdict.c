/* The verdict of the rules on a planned job, and whether there is room for it now. */
#include "bot/diagnose/diagnosis.h"
#include "bot/diagnose/queue/ranking.h"
#include "bot/diagnose/rules/open_nodes.h"
#include "bot/submit/acceptance.h"
#include "bot/submit/check.h"

#include <string.h>

QbotRemark *
qbot_check_add_finding(const QbotCheck *check, GPtrArray *remarks, const QbotFinding *finding)
{
    QbotArena *arena = check->plan.arena;
    const char *name =
        qbot_finding_has_fact(finding, "room") ? "submit-limit" : qbot_cause_name(finding->key.cause);
    QbotRemark *remark = qbot_remark(arena, remarks, name, 0);

    /* The strings of a diagnosis go with it. Staff cannot have exempted a job that does not exist yet. */
    for (const QbotFact *fact = finding->facts.items; fact < finding->facts.items + finding->facts.count;
         fact++) {
        if (strcmp(fact->name, "unconfirmed") != 0)
            qbot_fact(&remark->facts, fact->name, fact->kind, fact->number,
                      qbot_arena_intern(arena, fact->text));
    }
    if (finding->key.cause == QBOT_CAUSE_INVALID_ACCOUNT)
        qbot_fact_text(remark, "partition", finding->job->partition);
    if (!finding->job->is_planned)
        qbot_fact_text(remark, "other_job", qbot_arena_take(arena, qbot_job_label(finding->job)));
    else if (finding->job->is_component)
        qbot_fact_count(remark, "part", finding->job->task + 1);
    return remark;
}

/* sbatch's test has passed the job where the rules would not, so the site's plugin must have changed it, or
 * the controller sees groups and hosts otherwise. */
static gboolean
is_contradicted(const QbotCheck *check, const QbotFinding *finding)
{
    if (!check->plan.attempt->test->passed || !finding->job->is_planned || finding->job->partitions->len > 1)
        return FALSE;
    switch (finding->key.cause) {
    case QBOT_CAUSE_INVALID_ACCOUNT:
    case QBOT_CAUSE_INVALID_QOS:
        return TRUE;
    case QBOT_CAUSE_PARTITION_ACCESS:
        return !qbot_finding_has_fact(finding, "by_account") && !qbot_finding_has_fact(finding, "by_qos");
    case QBOT_CAUSE_NO_NODE_FITS:
    case QBOT_CAUSE_TOO_FEW_NODES:
    case QBOT_CAUSE_NAMED_NODE_UNFIT:
    case QBOT_CAUSE_PARTITION_TOO_SMALL:
        return check->plan.snapshot->settings.has_submit_plugin && !qbot_finding_has_fact(finding, "parts");
    default:
        return qbot_finding_has_fact(finding, "room") && !finding->job->is_component;
    }
}

/* Backfill starts a job past those that wait if it ends before the first of them is due. */
static gboolean
ends_before_others_start(const QbotCheck *check, const QbotRuleContext *c)
{
    const QbotQueue *queue = check->survey->queue;
    gint64 due = QBOT_UNLIMITED;

    QBOT_EACH (const QbotJob, job, c->snapshot->jobs) {
        const QbotJobStatus *status = qbot_job_status(queue, job);

        if (job->state == QBOT_JOB_PENDING && !job->is_planned && status->key.cause == QBOT_CAUSE_QUEUE &&
            (status->groups & c->groups) != 0 && job->start_time > 0)
            due = MIN(due, job->start_time);
    }
    due = due != QBOT_UNLIMITED ? due : c->partition->load.next_end;
    return c->snapshot->settings.backfills && qbot_least_time(c) < due - c->snapshot->now;
}

static gboolean
has_room_in(const QbotCheck *check, const QbotJob *job, const QbotPartition *partition)
{
    const QbotTestOnly *test = check->plan.attempt->test;
    QbotJob there = qbot_job_in(&check->plan, job, partition);
    QbotFindings findings;
    QbotRuleContext c = qbot_plan_judge(&check->plan, &there, QBOT_OPTIMISTIC, &findings);
    /* Slurm also knows of nodes that it would share or clear for the job. */
    gboolean slurm_has_room = test->passed && test->start <= c.snapshot->now;

    if (qbot_findings_worst(&findings)->key.cause != QBOT_CAUSE_QUEUE)
        return FALSE;
    if (c.snapshot->hidden & QBOT_HIDDEN_NODES ||
        (c.snapshot->hidden & QBOT_HIDDEN_RESERVATIONS && !slurm_has_room))
        return slurm_has_room;
    return (qbot_fits_now(&c, QBOT_NEED_ALL) || (slurm_has_room && job->partitions->len == 1)) &&
           (qbot_count_ahead(check->survey->queue, &c) == 0 || ends_before_others_start(check, &c));
}

static gboolean
has_room(const QbotCheck *check)
{
    QBOT_EACH (const QbotJob, job, check->plan.jobs) {
        gboolean found = FALSE;

        QBOT_EACH (const QbotPartition, partition, job->partitions)
            found = found || has_room_in(check, job, partition);
        if (!found)
            return FALSE;
    }
    return TRUE;
}

/* Returns whether any finding decides the verdict. */
static gboolean
add_findings(QbotCheck *check, const QbotDiagnosis *diagnosis)
{
    const QbotFindings *findings = &diagnosis->findings;
    gboolean any = FALSE;

    for (const QbotFinding *finding = findings->items; finding < findings->items + findings->count;
         finding++) {
        gboolean is_note = finding->key.cause >= QBOT_CAUSE_FIRST_NOTE;

        /* Its priority is not known before it is submitted. */
        if (is_contradicted(check, finding) || finding->key.cause == QBOT_CAUSE_LOW_PRIORITY)
            continue;
        if (!is_note && !any)
            check->verdict = finding->verdict;
        qbot_check_add_finding(
            check, is_note || finding->verdict < check->verdict ? check->notes : check->causes, finding);
        any |= !is_note;
    }
    return any;
}

static void
replace_causes(QbotCheck *check, const char *name)
{
    const QbotPartition *partition = qbot_job_status(check->survey->queue, check->job)->partition;
    const char *slurms = check->plan.attempt->test->partition;

    g_ptr_array_set_size(check->causes, 0);
    for (guint i = check->notes->len; i-- > 0;) {
        if (g_str_equal(((const QbotRemark *)check->notes->pdata[i])->name, "start-estimate"))
            g_ptr_array_remove_index(check->notes, i);
    }

    QbotRemark *remark = qbot_remark(check->plan.arena, check->causes, name, 0);

    if (!check->job->is_component)
        qbot_fact_text(remark, "partition",
                       slurms != NULL      ? slurms
                       : partition != NULL ? partition->name
                                           : NULL);
    if (check->job->is_component || partition == NULL || check->plan.snapshot->settings.has_submit_plugin)
        return;
    qbot_fact_duration(remark, "time", check->job->time_limit);
    qbot_fact_flag(remark, "default_time", qbot_option(check->plan.options->pdata[0], "time") == NULL);
}

void
qbot_check_diagnose(QbotCheck *check)
{
    const QbotTestOnly *test = check->plan.attempt->test;
    g_autoptr(QbotDiagnosis) diagnosis = qbot_diagnose(check->survey, check->plan.jobs, TRUE);
    gboolean had_causes = check->causes->len > 0;

    check->job = diagnosis->job;
    check->estimated_start = diagnosis->estimated_start;

    gboolean decided = add_findings(check, diagnosis) && diagnosis->job->partitions->len > 0;

    if (had_causes || check->refused)
        return;
    if (check->verdict == QBOT_VERDICT_BLOCKED)
        check->blocked_until = qbot_blocked_until(&diagnosis->findings);
    if (!decided)
        check->verdict = QBOT_VERDICT_WAITING;
    /* Whoever writes --hold means the job to wait. */
    if (check->verdict <= QBOT_VERDICT_WAITING &&
        qbot_option(check->plan.options->pdata[0], "hold") != NULL) {
        check->verdict = QBOT_VERDICT_SCHEDULED;
        check->estimated_start = 0;
        replace_causes(check, "held-by-owner");
    }
    if (check->verdict != QBOT_VERDICT_WAITING)
        return;
    check->needs_queue = TRUE;
    check->ready = decided ? has_room(check) : test->passed && test->start <= check->plan.snapshot->now;
    if (check->ready || !decided)
        replace_causes(check, check->ready ? "ready" : "queue");
    if (check->ready)
        check->estimated_start = 0;
}
