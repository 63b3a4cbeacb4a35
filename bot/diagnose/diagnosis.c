#include "bot/diagnose/diagnosis.h"

#include "bot/diagnose/queue/chains.h"
#include "bot/diagnose/queue/wait_facts.h"
#include "bot/diagnose/rules/dependency_terms.h"

gboolean
qbot_waits_on_others(const QbotSnapshot *snapshot)
{
    QBOT_EACH (const QbotJob, job, snapshot->jobs) {
        for (guint i = 0; job->state == QBOT_JOB_PENDING && i < job->dependency.count; i++) {
            const QbotTerm *term = &job->dependency.terms[i];

            if (term->type != QBOT_SINGLETON && !term->failed &&
                qbot_snapshot_job(snapshot, term->job) == NULL &&
                qbot_snapshot_family(snapshot, term->job) == NULL)
                return TRUE;
        }
    }
    return FALSE;
}

gboolean
qbot_stands_alone(const QbotSurvey *survey, const QbotJob *job)
{
    const QbotJobStatus *status = qbot_job_status(survey->queue, job);
    const QbotFamily *family = qbot_snapshot_family(survey->snapshot, job->family);

    /* Asked for one task or component by its own id, Slurm sends none of the others. */
    if (family != NULL && qbot_snapshot_job(survey->snapshot, job->family) == NULL)
        return FALSE;
    return job->state != QBOT_JOB_PENDING ||
           (status->verdict == QBOT_VERDICT_WAITING && status->key.cause == QBOT_CAUSE_QUEUE &&
            survey->snapshot->hidden == 0);
}

QbotScope
qbot_scope_needed(const QbotSurvey *survey, const QbotJob *job, gboolean waits_on_others)
{
    const QbotJobStatus *status = qbot_job_status(survey->queue, job);

    if (survey->snapshot->hidden & QBOT_HIDDEN_JOBS)
        return QBOT_SCOPE_OWNER;
    if (status->verdict == QBOT_VERDICT_WAITING)
        return status->key.cause == QBOT_CAUSE_QUEUE ? QBOT_SCOPE_QUEUE : QBOT_SCOPE_OWNER;
    /* Any link of the job's chain of dependencies may lead to someone else's job. */
    return waits_on_others && (job->dependency.count > 0 || job->is_component) ? QBOT_SCOPE_EVERYTHING
                                                                               : QBOT_SCOPE_OWNER;
}

static QbotRuleContext
judge_with_details(const QbotQueue *queue, QbotArena *arena, const QbotJob *job, QbotFindings *findings)
{
    QbotRuleContext c = {.job = job,
                         .bound = QBOT_OPTIMISTIC,
                         .action = qbot_present_action(job),
                         .details = arena,
                         .findings = findings};

    qbot_queue_judge(queue, &c);
    return c;
}

static void
add_findings_of(const QbotQueue *queue, QbotDiagnosis *diagnosis, const QbotJob *from, QbotVerdict at_least)
{
    QbotFindings findings;

    judge_with_details(queue, diagnosis->arena, from, &findings);
    for (guint i = 0; i < findings.count; i++) {
        if (findings.items[i].verdict >= at_least)
            qbot_findings_copy_in(&diagnosis->findings, &findings.items[i]);
    }
}

static const char *
label(QbotArena *arena, const QbotJob *job)
{
    return qbot_arena_take(arena, job->task_list != NULL || job->is_component
                                      ? g_strdup_printf("%u", job->family)
                                      : qbot_job_label(job));
}

/* Adds a finding that says where the job's dependencies lead, and then the findings of the job at their root.
 * It says nothing about what is wrong with someone else's job. */
static void
trace_chain(const QbotQueue *queue, QbotDiagnosis *diagnosis, const QbotJob *job)
{
    QbotFindings *findings = &diagnosis->findings;
    const QbotTerm *term = NULL;
    QbotVerdict verdict = diagnosis->verdict;
    const QbotJob *parent =
        verdict >= QBOT_VERDICT_BLOCKED ? qbot_job_stuck_on(queue, job, verdict, &term) : NULL;

    if (parent == NULL)
        return;
    for (guint i = findings->count; i-- > 0;) {
        if (findings->items[i].key.cause == QBOT_CAUSE_DEPENDENCY_ALIVE)
            qbot_findings_remove(findings, i);
    }

    QbotFinding *finding = qbot_findings_add(findings, job, QBOT_CAUSE_DEPENDENCY_STUCK, verdict, NULL);
    const QbotJob *root = qbot_job_status(queue, parent)->root;
    const QbotJobStatus *status = qbot_job_status(queue, root);

    qbot_fact_text(finding, "parent",
                   term->type == QBOT_SINGLETON ? label(diagnosis->arena, parent)
                                                : qbot_term_label(diagnosis->arena, term));
    qbot_fact_flag(finding, "singleton", term->type == QBOT_SINGLETON);
    qbot_fact_flag(finding, "foreign", parent->uid != job->uid);
    if (parent->uid == job->uid) {
        qbot_fact_text(finding, "root",
                       root->family != parent->family ? label(diagnosis->arena, root) : NULL);
        qbot_fact_flag(finding, "root_foreign", status->own_verdict != status->verdict);
    }
    qbot_findings_sort(findings);
    if (parent->uid == job->uid)
        add_findings_of(queue, diagnosis, root, verdict);
}

static void
note_hidden(const QbotSnapshot *snapshot, QbotDiagnosis *diagnosis)
{
    /* Nothing that PrivateData hides could make a "never" any better, so that verdict needs no caveat. */
    if (snapshot->hidden == 0 || diagnosis->verdict == QBOT_VERDICT_NEVER)
        return;

    QbotFinding *finding =
        qbot_findings_add(&diagnosis->findings, diagnosis->job, QBOT_CAUSE_HIDDEN, diagnosis->verdict, NULL);

    qbot_fact_text(finding, "setting",
                   qbot_arena_take(diagnosis->arena, qbot_hidden_describe(snapshot->hidden)));
    qbot_fact_flag(finding, "jobs", (snapshot->hidden & QBOT_HIDDEN_JOBS) != 0);
    qbot_fact_flag(finding, "limits", (snapshot->hidden & QBOT_HIDDEN_LIMITS) != 0);
    qbot_fact_flag(finding, "reservations", (snapshot->hidden & QBOT_HIDDEN_RESERVATIONS) != 0);
    qbot_fact_flag(finding, "machines",
                   (snapshot->hidden & (QBOT_HIDDEN_NODES | QBOT_HIDDEN_PARTITIONS)) != 0);
}

static void
gather_findings(const QbotQueue *queue, QbotDiagnosis *diagnosis)
{
    const QbotJob *job = diagnosis->job;
    QbotRuleContext c = judge_with_details(queue, diagnosis->arena, job, &diagnosis->findings);

    if (diagnosis->verdict == QBOT_VERDICT_WAITING)
        diagnosis->estimated_start = qbot_describe_wait(queue, &c);
    if (diagnosis->verdict == QBOT_VERDICT_SCHEDULED && job->dependency.count == 0 &&
        c.earliest > c.snapshot->now)
        diagnosis->estimated_start = c.earliest;
    for (const QbotJob *component = job->is_component ? qbot_first_of_family(c.snapshot, job) : NULL;
         component != NULL; component = component->next_of_family) {
        if (component != job && component->state == QBOT_JOB_PENDING &&
            !qbot_key_equal(&qbot_job_status(queue, component)->key, &qbot_job_status(queue, job)->key))
            add_findings_of(queue, diagnosis, component, QBOT_VERDICT_BLOCKED);
    }
    /* That something is busy is beside the point for a job that is stuck. */
    for (guint i = diagnosis->findings.count; diagnosis->verdict > QBOT_VERDICT_WAITING && i-- > 0;) {
        if (diagnosis->findings.items[i].verdict == QBOT_VERDICT_WAITING)
            qbot_findings_remove(&diagnosis->findings, i);
    }
    qbot_findings_sort(&diagnosis->findings);
    trace_chain(queue, diagnosis, job);
    note_hidden(c.snapshot, diagnosis);
}

/* Divides the jobs into own, similar and dependents, and adds every job of the owner's that waits on them. */
static void
sort_jobs(const QbotQueue *queue, QbotDiagnosis *diagnosis, const GPtrArray *jobs)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) to_visit = g_ptr_array_new();
    gboolean stuck = diagnosis->verdict >= QBOT_VERDICT_BLOCKED;

    QBOT_EACH (QbotJob, job, jobs) {
        gboolean follows = stuck && qbot_job_status(queue, job)->root != job;

        g_ptr_array_add(job->family == diagnosis->job->family ? diagnosis->own
                        : follows                             ? diagnosis->dependents
                                                              : diagnosis->similar,
                        job);
        if (stuck && g_hash_table_add(seen, job))
            g_ptr_array_add(to_visit, job);
    }
    for (guint i = 0; i < to_visit->len; i++) {
        for (const QbotJob *dependent = qbot_job_status(queue, to_visit->pdata[i])->first_dependent;
             dependent != NULL; dependent = qbot_job_status(queue, dependent)->next_dependent) {
            if (!g_hash_table_add(seen, (gpointer)dependent))
                continue;
            g_ptr_array_add(dependent->family == diagnosis->job->family ? diagnosis->own
                                                                        : diagnosis->dependents,
                            (gpointer)dependent);
            g_ptr_array_add(to_visit, (gpointer)dependent);
        }
    }
}

QbotDiagnosis *
qbot_diagnose_without_fixes(const QbotSurvey *survey, const GPtrArray *jobs)
{
    const QbotQueue *queue = survey->queue;
    QbotDiagnosis *diagnosis = g_new(QbotDiagnosis, 1);
    const QbotJob *job = jobs->pdata[0];
    const QbotJobStatus *status = qbot_job_status(queue, job);

    /* For a hetjob, the component that holds it up is the one to explain. */
    while (status->behind != NULL && status->behind->family == job->family && job->is_component) {
        job = status->behind;
        status = qbot_job_status(queue, job);
    }
    diagnosis->arena = qbot_arena_create();
    diagnosis->job = job;
    diagnosis->verdict = status->verdict;
    diagnosis->estimated_start = 0;

    diagnosis->own = qbot_arena_list(diagnosis->arena);
    diagnosis->similar = qbot_arena_list(diagnosis->arena);
    diagnosis->dependents = qbot_arena_list(diagnosis->arena);
    sort_jobs(queue, diagnosis, jobs);
    gather_findings(queue, diagnosis);
    diagnosis->fixes = qbot_arena_list(diagnosis->arena);
    return diagnosis;
}

QbotDiagnosis *
qbot_diagnose(const QbotSurvey *survey, const GPtrArray *jobs, gboolean for_shell)
{
    QbotDiagnosis *diagnosis = qbot_diagnose_without_fixes(survey, jobs);
    const QbotFixTarget target = {.arena = diagnosis->arena,
                                  .job = diagnosis->job,
                                  .verdict = diagnosis->verdict,
                                  .findings = &diagnosis->findings,
                                  .own = diagnosis->own,
                                  .similar = diagnosis->similar};

    /* The fixes of a planned job are lines for sbatch, which bot/submit/ writes. */
    diagnosis->fixes = diagnosis->job->is_planned ? qbot_arena_list(diagnosis->arena)
                                                  : qbot_plan_fixes(survey->fix_context, &target, for_shell);
    return diagnosis;
}

void
qbot_diagnosis_free(QbotDiagnosis *diagnosis)
{
    if (diagnosis != NULL)
        qbot_arena_free(diagnosis->arena);
    g_free(diagnosis);
}
