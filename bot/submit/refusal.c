/* Ties sbatch's refusal to its cause: one that qbot has found, the site's own rule, or else Slurm's bare
 * word. */
#include "bot/submit/acceptance.h"
#include "bot/submit/check.h"

#include <string.h>

#define PARTITION_LIMITS "partition-*,named-node-unfit"

/* The causes that can lie behind each of Slurm's refusals. */
static const struct {
    const char *refusal, *causes;
} explanations[] = {
    {"partition", "unknown-partition,no-default-partition"},
    {"partition-closed", PARTITION_LIMITS ",no-node-fits,too-few-nodes"},
    {"access", "partition-access"},
    {"node-names", "unknown-node,named-node-unfit,no-node-fits,partition-too-small"},
    {"size", PARTITION_LIMITS ",no-node-fits,too-few-nodes"},
    {"memory", "partition-memory-limit,no-node-fits"},
    {"account", "unknown-account,invalid-account,partition-access"},
    {"qos", "unknown-qos,invalid-qos,partition-access"},
    {"limit", "limit-*,budget-*,submit-limit,no-time-limit"},
    {"time", "partition-time-limit,deadline*"},
    {"time-min", "partition-time-limit,deadline*"},
    {"features", "unknown-feature"},
    {"gres", "unknown-gres,unknown-gpu-model,gres-format,tasks-required"},
    {"licences", "unknown-licence,too-few-licences"},
    {"dependency", "bad-dependency,unknown-dependency"},
    {"array", "bad-array,array-too-large"},
    {"reservation", "unknown-reservation,reservation-unusable"},
    {"no-nodes", "*"},
    {"not-now", "*"},
};

static const char *
possible_causes(const char *refusal)
{
    for (gsize i = 0; refusal != NULL && i < G_N_ELEMENTS(explanations); i++) {
        if (g_str_equal(explanations[i].refusal, refusal))
            return explanations[i].causes;
    }
    return "";
}

/* Moves the first cause that matches to the front. */
static gboolean
bring_forward(GPtrArray *causes, const char *patterns)
{
    for (guint i = 0; i < causes->len; i++) {
        if (qbot_reason_in(((const QbotRemark *)causes->pdata[i])->name, patterns)) {
            g_ptr_array_insert(causes, 0, g_ptr_array_remove_index(causes, i));
            return TRUE;
        }
    }
    return FALSE;
}

/* The rules report on a job's best partition, but Slurm may refuse it for any one of its list. Slurm also
 * holds a job's whole time to the partition's limit, whatever its --time-min. */
static gboolean
blame_one_partition(const QbotCheck *check, const QbotJob *job, const char *patterns)
{
    QBOT_EACH (const QbotPartition, partition, job->partitions) {
        QbotJob there = qbot_job_in(&check->plan, job, partition);
        QbotFindings findings;

        there.time_min = 0;
        qbot_plan_judge(&check->plan, &there, QBOT_OPTIMISTIC, &findings);
        for (const QbotFinding *finding = findings.items; finding < findings.items + findings.count;
             finding++) {
            if (finding->verdict != QBOT_VERDICT_NEVER)
                continue;

            QbotRemark *remark = qbot_check_add_finding(check, check->causes, finding);

            if (qbot_reason_in(remark->name, patterns))
                return bring_forward(check->causes, remark->name);
            g_ptr_array_remove(check->causes, remark);
        }
    }
    return FALSE;
}

static gboolean
find_explanation(QbotCheck *check, const char *patterns)
{
    if (bring_forward(check->causes, patterns))
        return TRUE;
    QBOT_EACH (const QbotJob, job, check->plan.uncorrected) {
        if (blame_one_partition(check, job, patterns))
            return TRUE;
    }
    return FALSE;
}

static QbotRemark *
add_first(QbotCheck *check, const char *name)
{
    QbotRemark *remark = qbot_remark(check->plan.arena, check->causes, name, 0);

    bring_forward(check->causes, name);
    return remark;
}

/* The line that sets the option which sbatch's complaint names, if it names one. */
static guint
line_complained_of(const QbotSubmission *submission, const char *complaint)
{
    QBOT_EACH (const QbotOptionLine, line, submission->directives) {
        QBOT_EACH_OPTION (use, line) {
            g_autofree char *pattern =
                use.option != NULL ? g_strdup_printf("--%s(?![a-z-])", use.option->name) : NULL;

            if (pattern != NULL && g_regex_match_simple(pattern, complaint, G_REGEX_RAW, 0))
                return qbot_submission_line_of(submission, line->component, use.option->name);
        }
    }
    return 0;
}

static void
quote_slurm(QbotCheck *check, const char *refusal)
{
    const QbotTestOnly *test = check->plan.attempt->test;
    QbotRemark *remark = add_first(check, test->asked_controller ? "refused" : "bad-option");

    if (!test->asked_controller)
        remark->line = line_complained_of(check->plan.attempt->tested, test->error);
    qbot_fact_text(remark, "error", test->error);
    qbot_fact_text(remark, "detail", test->detail);
    qbot_fact_flag(remark, "site_rules", check->plan.snapshot->settings.has_submit_plugin);
    qbot_fact_flag(remark, refusal != NULL ? refusal : "other", TRUE);
}

gboolean
qbot_check_explain_refusal(QbotCheck *check)
{
    const QbotTestOnly *test = check->plan.attempt->test;
    const char *refusal = test->error != NULL ? qbot_refusal_name(test->error) : NULL;

    if (check->survey != NULL && find_explanation(check, test->passed ? "*" : possible_causes(refusal)))
        return TRUE;
    /* Two refusals need no more explanation than their own, and the search for fixes knows of both. */
    if (check->survey != NULL && test->site_message == NULL &&
        (g_strcmp0(refusal, "partition-list") == 0 ||
         (g_strcmp0(refusal, "time") == 0 && qbot_option(check->plan.options->pdata[0], "time") == NULL))) {
        add_first(check, g_strcmp0(refusal, "time") == 0 ? "time-required" : "partition-list");
        return TRUE;
    }
    if (test->site_refused || (test->site_message != NULL && test->detail == NULL && !test->passed)) {
        /* The plugin runs first and might have changed the job, so what the rules say of it is not certain.
         */
        g_ptr_array_set_size(check->causes, 0);
        g_ptr_array_set_size(check->notes, 0);
        qbot_fact_text(add_first(check, "site-rule"), "message", test->site_message);
    } else {
        quote_slurm(check, refusal);
    }
    return FALSE;
}
