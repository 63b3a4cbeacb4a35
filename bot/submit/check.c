#include "bot/submit/check.h"

#include "bot/submit/acceptance.h"
#include "bot/submit/names.h"
#include "bot/submit/warnings.h"

#include <string.h>

static GPtrArray *
plan_jobs(const QbotPlan *plan)
{
    GPtrArray *jobs = qbot_arena_list(plan->arena);

    for (guint i = 0; i < plan->options->len; i++)
        g_ptr_array_add(jobs, qbot_plan_job(plan, i, plan->corrections));
    return jobs;
}

/* The tables are the plan's own, since corrections change them. */
static void
copy_options(QbotPlan *plan)
{
    const QbotSubmission *typed = plan->attempt->typed;
    GPtrArray *own = qbot_arena_list(plan->arena);
    g_autofree char *script =
        typed->script_words->len > 0 ? g_path_get_basename(typed->script_words->pdata[0]) : NULL;
    const char *name = script != NULL ? script : typed->source == QBOT_SCRIPT_WRAPPED ? "wrap" : "sbatch";

    plan->options = plan->attempt->test->components;
    for (guint i = 0; i < plan->options->len; i++) {
        QbotOptions *options = qbot_plan_options(plan, i, plan->corrections);

        if (qbot_option(options, "job-name") == NULL)
            g_hash_table_insert(options, "job-name", (gpointer)qbot_arena_intern(plan->arena, name));
        g_ptr_array_add(own, options);
    }
    plan->options = own;
}

/* The test names the partition that the job would run in, which is all that shows of the site's changes. */
static void
follow_routing(QbotCheck *check)
{
    QbotPlan *plan = &check->plan;
    const char *chosen = plan->attempt->test->partition;
    QbotOptions *options = plan->options->pdata[0];
    const char *asked = qbot_option(options, "partition");

    if (chosen == NULL || plan->options->len > 1 || plan->snapshot->hidden & QBOT_HIDDEN_PARTITIONS ||
        qbot_list_has(qbot_plan_job(plan, 0, plan->corrections)->partition, chosen))
        return;
    plan->routed = TRUE;
    plan->overruled = asked != NULL;
    g_hash_table_insert(options, "partition", (gpointer)chosen);

    QbotRemark *note = qbot_remark(plan->arena, check->notes, "routed", 0);

    qbot_fact_text(note, "partition", chosen);
    qbot_fact_text(note, "asked", asked);
}

/* Returns whether one of the names alone makes sbatch refuse the job. An unknown GPU model only leaves it no
 * nodes. */
static gboolean
check_names(QbotCheck *check)
{
    gboolean refused = FALSE;

    if (!check->plan.attempt->test->passed)
        qbot_check_names(&check->plan, check->causes);
    QBOT_EACH (const QbotRemark, cause, check->causes)
        refused |= strcmp(cause->name, "unknown-gpu-model") != 0;
    return refused;
}

static void
warn_of_unknown_parents(const QbotCheck *check, const QbotOptions *options)
{
    const QbotSnapshot *snapshot = check->plan.snapshot;
    QbotDependency terms = qbot_planned_terms(check->plan.arena, qbot_option(options, "dependency"));

    for (guint i = 0; i < terms.count && !(snapshot->hidden & QBOT_HIDDEN_JOBS) && !check->refused; i++) {
        guint32 id = terms.terms[i].job;

        if (id != 0 && qbot_snapshot_job(snapshot, id) == NULL && qbot_snapshot_family(snapshot, id) == NULL)
            qbot_fact_count(
                qbot_remark(check->plan.arena, check->warnings, "unknown-parent",
                            qbot_submission_line_of(check->plan.attempt->tested, 0, "dependency")),
                "parent", id);
    }
}

static void
judge(QbotCheck *check, const QbotSite *site)
{
    QbotPlan *plan = &check->plan;

    qbot_snapshot_add_submitter(plan->snapshot, plan->submitter);
    copy_options(plan);
    follow_routing(check);
    plan->uncorrected = plan_jobs(plan);
    check->refused = check_names(check);
    plan->jobs = plan_jobs(plan);
    QBOT_EACH (QbotJob, job, plan->jobs)
        job->start_time = plan->attempt->test->start;
    qbot_snapshot_add_planned(plan->snapshot, plan->jobs);
    plan->survey = check->survey = qbot_survey_new(plan->snapshot, site);
    check->refused = check->refused || qbot_sbatch_refuses(plan);

    guint named = check->causes->len, noted = check->notes->len;

    qbot_check_diagnose(check);
    /* What the rules say of a partition or an account that qbot has picked would only confuse. A refused job
     * does not wait either. */
    if (plan->guessed || ((check->refused || named > 0) && check->verdict != QBOT_VERDICT_NEVER))
        g_ptr_array_set_size(check->causes, (gint)named);
    if (check->refused || named > 0) {
        g_ptr_array_set_size(check->notes, (gint)noted);
        check->verdict = QBOT_VERDICT_NEVER;
    }
    QBOT_EACH (const QbotOptions, options, plan->options) {
        check->needs_queue |= qbot_option(options, "dependency") != NULL;
        warn_of_unknown_parents(check, options);
    }
}

static gboolean
has_remark(const GPtrArray *remarks, const char *name, guint line)
{
    QBOT_EACH (const QbotRemark, remark, remarks) {
        if (strcmp(remark->name, name) == 0 && (line == G_MAXUINT || remark->line == line))
            return TRUE;
    }
    return FALSE;
}

static void
add_notes(const QbotCheck *check)
{
    const QbotTestOnly *test = check->plan.attempt->test;
    QbotArena *arena = check->plan.arena;

    if (has_remark(check->causes, "site-rule", 0))
        return;
    if (test->site_message != NULL)
        qbot_fact_text(qbot_remark(arena, check->notes, "site-message", 0), "message", test->site_message);
    if (!check->refused && check->verdict >= QBOT_VERDICT_BLOCKED &&
        check->plan.snapshot->settings.has_submit_plugin)
        qbot_remark(arena, check->notes, "site-may-change", 0);
}

static int
compare_lines(gconstpointer a, gconstpointer b)
{
    guint first = (*(const QbotRemark *const *)a)->line, second = (*(const QbotRemark *const *)b)->line;

    return (first > second) - (first < second);
}

/* Returns the folders that the job needs and that can be made. */
static GPtrArray *
add_warnings(const QbotCheck *check)
{
    const QbotAttempt *attempt = check->plan.attempt;
    GPtrArray *more = qbot_arena_list(check->plan.arena), *folders = qbot_arena_list(check->plan.arena);

    qbot_warn_of_lines(attempt->tested, more);
    if (attempt->test->components->len > 0)
        folders =
            qbot_warn_of_files(attempt->tested, attempt->test, check->plan.snapshot->slurm_version, more);
    if (attempt->test->nodes_cut)
        qbot_remark(check->plan.arena, more, "fewer-tasks-than-nodes",
                    qbot_submission_line_of(attempt->tested, 0, "nodes"));
    g_ptr_array_extend(check->warnings, attempt->mistakes, NULL, NULL);
    QBOT_EACH (QbotRemark, warning, more) {
        if (!has_remark(attempt->mistakes, warning->name, warning->line))
            g_ptr_array_add(check->warnings, warning);
    }
    g_ptr_array_sort(check->warnings, compare_lines);
    return folders;
}

/* What sbatch could not read comes before all else. Returns whether there was any such thing. */
static gboolean
add_fatal_mistakes(QbotCheck *check)
{
    const QbotAttempt *attempt = check->plan.attempt;
    gint place = 0;

    for (int pass = 0; pass < 2 && place == 0 && attempt->complaint != NULL; pass++) {
        QBOT_EACH (QbotRemark, mistake, attempt->mistakes) {
            if (mistake->fatal || (pass == 1 && qbot_attempt_has_options(attempt)))
                g_ptr_array_insert(check->causes, place++, mistake);
        }
    }
    return place > 0;
}

/* sbatch reads "-account=x" as an array called "ccount=x". The job that was tested is then not the one meant,
 * unless the name that came of it has been corrected. */
static gboolean
is_misread(const QbotCheck *check)
{
    const QbotAttempt *attempt = check->plan.attempt;

    QBOT_EACH (const QbotRemark, mistake, attempt->mistakes) {
        gboolean corrected = FALSE;

        QBOT_EACH (const QbotRemark, cause, check->causes)
            corrected |= cause->line == mistake->line;
        if (attempt->complaint == NULL && !corrected &&
            qbot_reason_in(mistake->name, "wrong-dashes,missing-value"))
            return TRUE;
    }
    return FALSE;
}

static void
find_fixes(QbotCheck *check, gboolean understood, const GPtrArray *folders)
{
    const QbotPlan *plan = &check->plan;

    if (!understood || is_misread(check) || plan->hopeless ||
        has_remark(check->causes, "dependency-stuck", 0))
        return;
    if (check->verdict >= QBOT_VERDICT_BLOCKED)
        check->fixes = qbot_find_submit_fixes(plan);
    else if (check->verdict == QBOT_VERDICT_WAITING && !check->ready && plan->jobs->len == 1)
        check->fixes = qbot_find_sooner_submit_fixes(plan);
    for (guint i = check->fixes->len; i-- > 0;) {
        QbotSubmitFix *fix = check->fixes->pdata[i];

        fix->line = qbot_sbatch_line(plan->attempt, fix->changes, folders);
        if (fix->steps->len == 0 && plan->attempt->tested == plan->attempt->typed)
            g_ptr_array_remove_index(check->fixes, i);
    }
}

QbotCheck *
qbot_check_new(const QbotAttempt *attempt, const QbotSubmitter *submitter, QbotSnapshot *snapshot,
               const QbotSite *site)
{
    QbotArena *arena = attempt->typed->arena;
    QbotCheck *check = g_new0(QbotCheck, 1);
    gboolean readable = attempt->test->components->len > 0 && qbot_attempt_has_options(attempt),
             understood = readable;

    *check = (QbotCheck){
        .plan = {.arena = arena,
                 .attempt = attempt,
                 .submitter = submitter,
                 .snapshot = snapshot,
                 .corrections = qbot_arena_list(arena)},
        .causes = qbot_arena_list(arena),
        .notes = qbot_arena_list(arena),
        .warnings = qbot_arena_list(arena),
        .fixes = qbot_arena_list(arena),
    };
    if (readable)
        judge(check, site);
    if (check->refused)
        understood = qbot_check_explain_refusal(check);
    if (attempt->complaint != NULL && !check->refused && check->verdict != QBOT_VERDICT_NEVER) {
        g_ptr_array_set_size(check->causes, 0);
        g_ptr_array_set_size(check->notes, 0);
    }
    if (!add_fatal_mistakes(check) && !readable)
        qbot_check_explain_refusal(check);
    if (attempt->complaint != NULL || !readable) {
        check->refused = TRUE;
        check->verdict = QBOT_VERDICT_NEVER;
    }
    if (check->refused) {
        check->ready = FALSE;
        check->estimated_start = check->blocked_until = 0;
    }
    add_notes(check);
    find_fixes(check, understood, add_warnings(check));
    return check;
}

void
qbot_check_free(QbotCheck *check)
{
    if (check == NULL)
        return;
    if (check->survey != NULL)
        qbot_survey_unref(check->survey);
    else
        qbot_snapshot_free(check->plan.snapshot);
    g_free(check);
}
