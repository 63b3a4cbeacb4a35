#include "bot/diagnose/queue/wait_facts.h"

#include "bot/diagnose/queue/ranking.h"
#include "bot/diagnose/rules/obstacles.h"
#include "bot/diagnose/rules/open_nodes.h"
#include "bot/diagnose/rules/partition.h"
#include "bot/diagnose/rules/preemption.h"
#include "bot/diagnose/rules/size_facts.h"
#include "bot/diagnose/rules/slurm_reason.h"

/* Slurm's estimate assumes that nobody overtakes, which holds only near the head of the queue. */
enum {
    MOST_AHEAD_FOR_ESTIMATE = 20,
    FEWEST_STARTS_FOR_TYPICAL = 3
};

static gboolean
has_note(const QbotRuleContext *c, QbotCause cause)
{
    return qbot_findings_find(c->findings, cause) != NULL;
}

/* Whether a note says that the job may not start at all. */
static gboolean
is_in_doubt(const QbotRuleContext *c)
{
    return has_note(c, QBOT_CAUSE_LIMIT_ON_SOME_NODES) || has_note(c, QBOT_CAUSE_MAYBE_NO_TIME_LIMIT) ||
           qbot_may_be_over_named_limit(c);
}

static gboolean
is_new(const QbotRuleContext *c)
{
    return c->snapshot->now - c->job->waiting_since < 2 * c->snapshot->settings.backfill_interval;
}

/* By qbot's count there is room, and yet the job waits. That it is about to start is the least likely reason:
 * a job with room is pending for only seconds. So this needs evidence, as each explanation does. */
static const char *
why_room_is_unused(const QbotRuleContext *c, guint64 ahead, gboolean sees_others)
{
    gboolean found_no_nodes = c->job->reason_text == NULL && qbot_slurm_says(c, "Resources");

    if (qbot_may_be_over_named_limit(c))
        return "slurm_names_limit";
    if (c->job->is_component)
        return "waits_for_parts";
    if (is_in_doubt(c) || found_no_nodes || qbot_seems_exempt_from_max_time(c))
        return "unexplained";
    if (ahead > 0)
        return "kept_for_others";
    return sees_others && is_new(c) && qbot_slurm_says(c, "None") ? "starts_soon" : "unexplained";
}

static void
describe_room(QbotFinding *finding, const char *why_unused)
{
    qbot_fact_flag(finding, "nodes_free", TRUE);
    qbot_fact_flag(finding, why_unused, TRUE);
}

static const char *
plural_of(const char *gres)
{
    return g_str_equal(gres, "gpu") ? "GPUs" : g_str_equal(gres, "shard") ? "GPU shards" : gres;
}

/* Where no obstacle explains the wait, this names what would be short even with all of them gone. */
static void
describe_shortage(const QbotRuleContext *c, QbotFinding *finding)
{
    const QbotExtras *extras = c->job->extras;
    QbotRuleContext unhindered = *c;

    unhindered.request.waived = QBOT_OBSTACLE_ALL;
    if (qbot_explain_obstacle(c, finding))
        qbot_fact_flag(finding, "obstacle", TRUE);
    else if (qbot_place(
                 &unhindered.request,
                 &(QbotNodeFilter){.in_service = TRUE, .in_use = QBOT_NEED_ALL, .within = c->filter.within})
                 .fits)
        qbot_fact_flag(finding, "free_but_reserved", TRUE);
    else if (!qbot_fits_now(&unhindered, QBOT_NEED_CPUS))
        qbot_fact_flag(finding, c->request.whole_nodes ? "short_of_nodes" : "short_of_cpus", TRUE);
    else if (extras->gres_count > 0 && !qbot_fits_now(&unhindered, QBOT_NEED_CPUS | QBOT_NEED_GRES))
        qbot_fact_text(finding, "short_of_gres", plural_of(extras->gres[0].name));
    else
        qbot_fact_flag(finding, "short_of_memory", TRUE);
    /* What comes with each GPU can be far more than its owner thinks that the job needs. */
    if (extras->gres_count > 0 && qbot_fits_now(c, QBOT_NEED_GRES))
        qbot_describe_per_gpu(c, finding, TRUE, TRUE);
}

static void
describe_load(const QbotRuleContext *c, QbotFinding *finding)
{
    const QbotLoad *load = &c->partition->load;

    if (c->job->extras->named != NULL)
        qbot_fact_text(finding, "named", c->job->extras->named->text);
    if (load->next_end > c->snapshot->now)
        qbot_fact_time(finding, "next_end", load->next_end);
    qbot_fact_flag(finding, "several_partitions", c->job->partitions->len > 1);
    qbot_fact_count(finding, "nodes", c->partition->nodes->nodes->len);
    qbot_fact_count(finding, "allocated", load->allocated);
    qbot_fact_count(finding, "idle", load->idle);
    qbot_fact_count(finding, "other", load->other);
}

static void
describe_gpus(const QbotRuleContext *c, QbotFinding *finding)
{
    const GPtrArray *models = c->partition->load.gpus;

    if (c->job->total_gpus == 0 || models->len == 0)
        return;

    GString *gpus = g_string_new(NULL);
    gint64 used = 0, total = 0;

    QBOT_EACH (const QbotGres, model, models) {
        used += model->used;
        total += model->count;
        g_string_append_printf(gpus, "%s%" G_GINT64_FORMAT "/%" G_GINT64_FORMAT "%s%s",
                               gpus->len > 0 ? ", " : "", model->used, model->count, model->model ? " " : "",
                               model->model ? model->model : "");
    }
    qbot_fact_count(finding, "gpus_used", used);
    qbot_fact_count(finding, "gpus", total);
    qbot_fact_flag(finding, "several_models", models->len > 1);
    qbot_fact_text(finding, "gpus_in_use", qbot_arena_take(c->details, g_string_free(gpus, FALSE)));
}

/* A job's priority is a weighted sum of factors. This names the factor on which the job loses the most
 * points. */
static void
describe_priority(const QbotRuleContext *c)
{
    const QbotSettings *settings = &c->snapshot->settings;
    const QbotJob *job = c->job;
    double share = job->association != NULL ? job->association->fair_share : -1;
    double age = settings->max_age > 0
                     ? (double)(c->snapshot->now - job->waiting_since) / (double)settings->max_age
                     : 1;
    const struct {
        const char *name;
        double missing;
    } factors[] = {
        {"fair_share", share >= 0 ? (double)settings->weight_fair_share * (1 - share) : 0},
        {"by_qos", c->qos != NULL ? (double)settings->weight_qos * (1 - c->qos->priority) : 0},
        {"age", (double)settings->weight_age * (1 - MIN(age, 1))},
    };
    guint weakest = 0;

    for (guint i = 1; i < G_N_ELEMENTS(factors); i++)
        weakest = factors[i].missing > factors[weakest].missing ? i : weakest;
    /* A fair share that Slurm has not yet worked out may cost more than any of these. */
    gint64 unknown = share < 0 && job->association != NULL ? settings->weight_fair_share : 0;

    if (factors[weakest].missing < (double)MAX(unknown, 1))
        return;

    QbotFinding *finding = qbot_report(c, QBOT_CAUSE_LOW_PRIORITY, QBOT_VERDICT_WAITING, NULL);

    qbot_fact_flag(finding, factors[weakest].name, TRUE);
    qbot_fact_text(finding, "qos", job->qos_name);
    if (share >= 0)
        qbot_fact_count(finding, "share_percent", (gint64)(share * 100 + 0.5));
}

static gint64
describe_start(const QbotRuleContext *c, guint64 ahead)
{
    const QbotSnapshot *snapshot = c->snapshot;
    const QbotLoad *load = &c->partition->load;
    QbotFinding *finding = qbot_report(c, QBOT_CAUSE_START_ESTIMATE, QBOT_VERDICT_WAITING, NULL);
    /* Slurm sends an estimate that has passed as "now". One that is a year off rests on a running job with
     * unlimited time. */
    gint64 until = c->job->start_time - snapshot->now;
    gboolean has_estimate = until > QBOT_MINUTE && until < 300 * QBOT_DAY;

    if (load->started >= FEWEST_STARTS_FOR_TYPICAL && !(snapshot->hidden & QBOT_HIDDEN_JOBS)) {
        qbot_fact_duration(finding, "typical", load->typical_wait);
        qbot_fact_count(finding, "started", load->started);
        qbot_fact_text(finding, "partition", c->partition->name);
    }
    if (has_estimate && ahead <= MOST_AHEAD_FOR_ESTIMATE) {
        qbot_fact_time(finding, "estimate", c->job->start_time);
        return c->job->start_time;
    }
    if (!snapshot->settings.backfills)
        qbot_fact_flag(finding, "no_backfill", TRUE);
    else if (ahead > MOST_AHEAD_FOR_ESTIMATE || ahead >= (guint64)snapshot->settings.backfill_depth)
        qbot_fact_flag(finding, "too_far_down", TRUE);
    else if (is_new(c))
        qbot_fact_flag(finding, "too_new", TRUE);
    else
        qbot_fact_duration(finding, "window", snapshot->settings.backfill_window);
    return 0;
}

/* Says which of a support desk's usual tips could help this job. */
static void
describe_tips(const QbotRuleContext *c, QbotFinding *finding)
{
    const QbotJob *job = c->job;

    qbot_fact_duration(finding, "time", job->time_limit);
    qbot_fact_flag(finding, "try_less_time", c->snapshot->settings.backfills && job->time_limit > QBOT_HOUR);
    qbot_fact_flag(finding, "try_smaller",
                   job->size.cpus > 1 || job->size.memory_asked || job->size.exclusive);
}

gint64
qbot_describe_wait(const QbotQueue *queue, QbotRuleContext *c)
{
    qbot_note_named_limit(c);
    for (guint i = 0; i < c->findings->count; i++) {
        if (c->findings->items[i].key.cause == QBOT_CAUSE_LIMIT_IN_USE)
            qbot_fact_flag(&c->findings->items[i], "in_doubt", is_in_doubt(c));
    }

    QbotFinding *finding = (QbotFinding *)qbot_findings_find(c->findings, QBOT_CAUSE_QUEUE);

    if (finding == NULL || c->partition == NULL || c->snapshot->hidden & QBOT_HIDDEN_NODES)
        return 0;

    gboolean sees_others = !(c->snapshot->hidden & QBOT_HIDDEN_JOBS) && !c->snapshot->one_owner;
    guint64 ahead = sees_others ? qbot_count_ahead(queue, c) : 0;

    qbot_fact_count(finding, "ahead", (gint64)ahead);
    qbot_fact_flag(finding, "first_in_line", sees_others && ahead == 0);
    if (qbot_fits_now(c, QBOT_NEED_ALL))
        describe_room(finding, why_room_is_unused(c, ahead, sees_others));
    else
        describe_shortage(c, finding);

    gboolean over_time = qbot_seems_exempt_from_max_time(c);

    if (over_time)
        qbot_fact_duration(finding, "allowed", c->partition->max_time);
    qbot_fact_flag(finding, "in_doubt", is_in_doubt(c) || has_note(c, QBOT_CAUSE_NOT_MODELLED) || over_time);
    describe_load(c, finding);
    describe_gpus(c, finding);
    describe_tips(c, finding);
    qbot_explain_preemption(c, ahead > 0);
    if (ahead > 0)
        describe_priority(c);
    return describe_start(c, ahead);
}
