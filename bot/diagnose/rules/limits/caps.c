#include "bot/diagnose/rules/limits/caps.h"

#include "bot/diagnose/finding/adjustment.h"
#include "bot/diagnose/quirks/limit_checks.h"
#include "bot/diagnose/quirks/node_selection.h"
#include "bot/diagnose/rules/availability.h"
#include "bot/diagnose/rules/open_nodes.h"

#include <string.h>

enum {
    MOST_LISTED = 5
};

/* A plain Resources means that Slurm has found the job within its limits, so staff must have exempted it from
 * any that it seems to be over. */
static gboolean
slurm_let_it_pass(const QbotRuleContext *c)
{
    return c->job->reason_text == NULL && qbot_slurm_says(c, "Resources");
}

static void
check_wall(const QbotLimitCheck *l)
{
    const QbotRuleContext *c = l->c;

    if (l->minutes <= l->limit.value || slurm_let_it_pass(c))
        return;

    QbotFinding *finding = qbot_limit_report(l, QBOT_CAUSE_LIMIT_TIME, QBOT_VERDICT_NEVER);

    qbot_fact_duration(finding, "asked", c->job->time_limit);
    if (l->time_factor != 1)
        qbot_limit_fact(l, finding, "counted", l->minutes);
    qbot_limit_offer_time(l, finding, l->limit.value);
}

static void
check_minimum(const QbotLimitCheck *l)
{
    static const guint adjustments[QBOT_TRES_FIXED] = {
        [QBOT_TRES_CPU] = QBOT_BY(MORE_CPUS),
        [QBOT_TRES_MEMORY] = QBOT_BY(MORE_MEMORY),
        [QBOT_TRES_NODE] = QBOT_BY(MORE_NODES),
        [QBOT_TRES_BILLING] = QBOT_BY(MORE_CPUS),
    };

    gboolean as_typed = l->c->bound == QBOT_PESSIMISTIC && l->limit.tres == QBOT_TRES_CPU &&
                        !l->c->request.whole_nodes &&
                        qbot_has_quirk(&l->c->snapshot->settings, QBOT_QUIRK_ADDED_CPUS_MISS_MINIMUM);
    gint64 amount = as_typed ? MIN(l->amount, l->c->job->size.cpus) : l->amount;
    gboolean uncounted = l->limit.tres == QBOT_TRES_MEMORY && !l->c->request.settings->counts_memory &&
                         qbot_has_quirk(&l->c->snapshot->settings, QBOT_QUIRK_UNCOUNTED_MEMORY_IS_ZERO);

    if (uncounted ? l->limit.value == 0 : amount >= l->limit.value || slurm_let_it_pass(l->c))
        return;

    QbotFinding *finding = qbot_limit_report(l, QBOT_CAUSE_LIMIT_MINIMUM, QBOT_VERDICT_NEVER);
    const char *resource = l->c->snapshot->tres->pdata[l->limit.tres];

    finding->adjustments = l->limit.tres < QBOT_TRES_FIXED ? adjustments[l->limit.tres] : QBOT_BY(MORE_GRES);
    qbot_limit_fact(l, finding, "asked", l->amount);
    qbot_fact_flag(finding, "uncounted", uncounted);
    if (g_str_has_prefix(resource, "gres/"))
        qbot_fact_text(finding, "gres", resource + strlen("gres/"));
    qbot_fact_flag(finding, "model_unnamed",
                   strchr(resource, ':') != NULL && l->amount == 0 && l->c->job->total_gpus > 0);
}

/* Names the owner's own running jobs that use up the limit. Other people's are never named. */
static void
list_own_running(const QbotLimitCheck *l, QbotFinding *finding)
{
    const QbotRuleContext *c = l->c;
    GString *labels = g_string_new(NULL);
    gint64 count = 0, first_end = QBOT_UNLIMITED;

    for (const QbotJob *job = qbot_snapshot_user(c->snapshot, c->job->uid)->first_job; job != NULL;
         job = job->next_of_user) {
        gboolean holds_none = l->limit.tres >= QBOT_TRES_FIXED && !job->size.exclusive &&
                              !job->size.maybe_exclusive &&
                              job->extras->gres_count + job->extras->licence_count == 0;

        if (job->state != QBOT_JOB_RUNNING || holds_none || !qbot_limit_counts(l, job))
            continue;
        first_end = MIN(first_end, job->end_time);
        if (count++ < MOST_LISTED)
            g_string_append_printf(labels, "%s%s", count > 1 ? ", " : "",
                                   qbot_arena_take(c->details, qbot_job_label(job)));
    }
    qbot_fact_text(finding, "own_jobs", qbot_arena_take(c->details, g_string_free(labels, FALSE)));
    qbot_fact_count(finding, "own", count);
    qbot_fact_count(finding, "more", MAX(count - MOST_LISTED, 0));
    if (count > 0)
        qbot_fact_time(finding, "first_end", first_end);
}

/* Whether Slurm may give the job so many fewer CPUs than it asked for that it passes the limit. */
static gboolean
may_get_fewer_cpus(const QbotLimitCheck *l, gint64 needed)
{
    const QbotJobRequest *request = &l->c->request;
    gboolean of_cpus = l->limit.tres == QBOT_TRES_CPU || l->limit.tres == QBOT_TRES_BILLING;
    gboolean whole_tasks = !qbot_has_quirk(request->settings, QBOT_QUIRK_FEWER_CPUS_THAN_ASKED) ||
                           request->whole_nodes || request->tasks_per_node > 0 ||
                           request->extras->gres_count > 0 ||
                           (request->memory.per_cpu && request->settings->counts_memory);

    if (!of_cpus || whole_tasks || l->c->bound == QBOT_PESSIMISTIC || l->c->job->is_component ||
        l->limit.kind == QBOT_LIMIT_PER_NODE || request->max_nodes == 1 ||
        request->tasks <= MAX(request->min_nodes, 2) || l->c->partition->nodes->nodes->len == 1)
        return FALSE;
    return qbot_multiply(needed, request->cpus - request->cpus_per_task + 1) <=
           qbot_multiply(l->limit.value, request->cpus);
}

/* A warning changes no verdict, so only an explanation needs it, and only once. */
static gboolean
wants_warning(const QbotRuleContext *c)
{
    return c->details != NULL && qbot_findings_find(c->findings, QBOT_CAUSE_LIMIT_ON_SOME_NODES) == NULL;
}

static QbotFinding *
report_excess(const QbotLimitCheck *l, gboolean sure, gint64 asked)
{
    QbotFinding *finding = sure
                               ? qbot_limit_report(l, QBOT_CAUSE_LIMIT_EXCEEDED, QBOT_VERDICT_NEVER)
                               : qbot_limit_report(l, QBOT_CAUSE_LIMIT_ON_SOME_NODES, QBOT_VERDICT_SCHEDULED);

    qbot_limit_fact(l, finding, "asked", asked);
    return finding;
}

/* Handles a job that is within the limit on some nodes and over it on others. If Slurm's reason names such a
 * limit while nodes are free, Slurm has picked the wrong ones and the job is stuck. Otherwise it gets a
 * warning. */
static void
check_doubt(const QbotLimitCheck *l, gboolean by_time, gboolean limit_is_free)
{
    const QbotRuleContext *c = l->c;
    gint64 most = qbot_multiply(l->most_amount, by_time ? l->minutes : 1);
    gboolean range = c->request.wanted_nodes > c->request.min_nodes,
             per_node = l->limit.kind == QBOT_LIMIT_PER_NODE;

    if (most <= l->limit.value ||
        !qbot_has_quirk(&c->snapshot->settings, QBOT_QUIRK_LIMIT_TESTED_ON_FIRST_PICK))
        return;

    gboolean blocked = qbot_verdict_so_far(c) < QBOT_VERDICT_BLOCKED &&
                       qbot_check_limit_needs_reserved_nodes(c, &l->limit, by_time ? l->minutes : 1);
    gboolean refused = !blocked && limit_is_free && qbot_slurm_says(c, qbot_limit_reasons(l)) &&
                       qbot_fits_now(c, QBOT_NEED_ALL);

    if (!refused && !(wants_warning(c) &&
                      (blocked || range || per_node || c->request.whole_nodes || c->request.all_memory)))
        return;

    QbotFinding *finding = report_excess(l, refused, most);

    qbot_fact_flag(finding, "range", range);
    qbot_fact_flag(finding, "as_placed", TRUE);
}

/* Checks an amount against the limit. used is what others have taken of it, or negative for a limit on each
 * job. by_time is set for a limit on TRES-minutes. */
static void
check_total(const QbotLimitCheck *l, gint64 needed, gint64 used, gboolean by_time)
{
    const QbotRuleContext *c = l->c;

    if (needed > l->limit.value) {
        /* Until it has picked nodes, Slurm tests only what the owner typed. So Resources shows an exemption
         * only if the job would be given no more than that. */
        if (slurm_let_it_pass(c) && !c->request.whole_nodes && l->limit.tres == QBOT_TRES_CPU &&
            l->amount == c->job->size.cpus && !by_time)
            return;

        gboolean by_luck = may_get_fewer_cpus(l, needed) && !qbot_slurm_says(c, qbot_limit_reasons(l));

        if (by_luck && !wants_warning(c))
            return;

        QbotFinding *finding = report_excess(l, !by_luck, needed);

        qbot_fact_flag(finding, "by_luck", by_luck);
        qbot_fact_flag(finding, "allows_nothing", l->limit.value == 0);
        qbot_fact_flag(finding, "parts", needed > qbot_multiply(l->amount, by_time ? l->minutes : 1));
        if (by_time)
            qbot_limit_offer_time(l, finding, l->limit.value - (used < 0 ? 0 : l->others_minutes));
        if (l->limit.kind == QBOT_LIMIT_PER_NODE)
            finding->adjustments |= QBOT_BY(MORE_NODES);
        return;
    }
    check_doubt(l, by_time, used <= 0);
    if (needed > 0 && used > l->limit.value - needed) {
        QbotFinding *finding = qbot_limit_report(l, QBOT_CAUSE_LIMIT_IN_USE, QBOT_VERDICT_WAITING);

        qbot_limit_fact(l, finding, "asked", needed);
        qbot_limit_fact(l, finding, "used", used);
        if (by_time)
            qbot_limit_offer_time(l, finding, l->limit.value - used);
        qbot_fact_flag(finding, "counts_jobs", l->limit.tres == QBOT_TRES_NONE);
        if (c->details != NULL)
            list_own_running(l, finding);
    }
}

/* A limit on submitted jobs holds up no job that it counts already. But Slurm refuses a submission, or an
 * update that brings a job under the limit, if that would exceed it. */
static void
check_submitted(const QbotLimitCheck *l)
{
    const QbotRuleContext *c = l->c;

    if (c->action == QBOT_ACTION_QUEUED ||
        l->usage->submitted + c->job->tasks + (c->action == QBOT_ACTION_SUBMIT ? l->others_amount : 0) <=
            l->limit.value)
        return;
    if (c->action == QBOT_ACTION_UPDATE && qbot_limit_counts(l, c->before))
        return;

    QbotFinding *finding = qbot_limit_report(l, QBOT_CAUSE_LIMIT_EXCEEDED, QBOT_VERDICT_NEVER);

    qbot_limit_fact(l, finding, "asked", c->job->tasks + l->others_amount);
    qbot_limit_fact(l, finding, "used", l->usage->submitted);
    qbot_fact_count(finding, "room", l->limit.value - l->usage->submitted);
    qbot_fact_flag(finding, "is_array", c->job->is_array);
}

void
qbot_check_cap(const QbotLimitCheck *l)
{
    switch (l->limit.kind) {
    case QBOT_LIMIT_WALL:
        check_wall(l);
        break;
    case QBOT_LIMIT_LEAST_PER_JOB:
        check_minimum(l);
        break;
    case QBOT_LIMIT_PER_JOB:
    case QBOT_LIMIT_PER_NODE:
        check_total(l, l->amount, -1, FALSE);
        break;
    case QBOT_LIMIT_MINUTES_PER_JOB:
        check_total(l, qbot_multiply(l->amount, l->minutes), -1, TRUE);
        break;
    case QBOT_LIMIT_USER_JOBS:
    case QBOT_LIMIT_ACCOUNT_JOBS:
    case QBOT_LIMIT_GROUP_JOBS:
        check_total(l, 1 + l->others_amount, l->usage->running, FALSE);
        break;
    case QBOT_LIMIT_USER_TRES:
    case QBOT_LIMIT_ACCOUNT_TRES:
    case QBOT_LIMIT_GROUP_TRES:
        check_total(l, qbot_add(l->amount, l->others_amount), qbot_limit_used(l, l->usage->tres), FALSE);
        break;
    case QBOT_LIMIT_USER_RUN_MINUTES:
    case QBOT_LIMIT_ACCOUNT_RUN_MINUTES:
    case QBOT_LIMIT_GROUP_RUN_MINUTES:
        check_total(l, qbot_add(qbot_multiply(l->amount, l->minutes), l->others_minutes),
                    qbot_limit_used(l, l->usage->run_minutes), TRUE);
        break;
    default:
        check_submitted(l);
    }
}
