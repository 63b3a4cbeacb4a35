#include "bot/diagnose/diagnosis.h"

#include "bot/diagnose/memo.h"
#include "bot/diagnose/terms.h"

guint64
qbot_count_tasks(const GPtrArray *jobs)
{
    guint64 count = 0;
    guint32 last_whole = 0;

    QBOT_EACH (const QbotJob, job, jobs) {
        if (!job->is_component || job->family != last_whole)
            count += job->tasks;
        last_whole = job->family;
    }
    return count;
}

gboolean
qbot_waits_on_strangers(const QbotSnapshot *snapshot)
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

QbotSight
qbot_sight_needed(const QbotSurvey *survey, const QbotJob *job, gboolean waits_on_strangers)
{
    const QbotStanding *standing = qbot_standing(survey->diagnoser, job);

    if (survey->snapshot->hidden & QBOT_HIDDEN_JOBS)
        return QBOT_SIGHT_OWNER;
    if (standing->verdict == QBOT_VERDICT_WAITING)
        return standing->key.cause == QBOT_CAUSE_QUEUE ? QBOT_SIGHT_QUEUE : QBOT_SIGHT_OWNER;
    /* The chain may leave the owner's jobs anywhere. */
    return waits_on_strangers && (job->dependency.count > 0 || job->is_component) ? QBOT_SIGHT_EVERYTHING
                                                                                  : QBOT_SIGHT_OWNER;
}

static QbotCase
examine(const QbotDiagnoser *diagnoser, QbotArena *arena, const QbotJob *job, QbotFindings *findings)
{
    QbotCase c = {.snapshot = diagnoser->snapshot,
                  .job = job,
                  .details = arena,
                  .memo = qbot_memo_borrow(diagnoser->memos),
                  .findings = findings};

    qbot_judge(&c);
    qbot_memo_return(diagnoser->memos, g_steal_pointer(&c.memo));
    return c;
}

static void
borrow_findings(const QbotDiagnoser *diagnoser, QbotDiagnosis *diagnosis, const QbotJob *from,
                QbotVerdict at_least)
{
    QbotFindings findings;

    examine(diagnoser, diagnosis->arena, from, &findings);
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

/* Says where the chain leads, and then what is wrong at its root. Of someone else's job it says nothing. */
static void
trace_chain(const QbotDiagnoser *diagnoser, QbotDiagnosis *diagnosis, const QbotJob *job)
{
    QbotFindings *findings = &diagnosis->findings;
    const QbotTerm *term = NULL;
    QbotVerdict verdict = diagnosis->verdict;
    const QbotJob *parent =
        verdict >= QBOT_VERDICT_BLOCKED ? qbot_job_stuck_on(diagnoser, job, verdict, &term) : NULL;

    if (parent == NULL)
        return;
    for (guint i = findings->count; i-- > 0;) {
        if (findings->items[i].key.cause == QBOT_CAUSE_DEPENDENCY_ALIVE)
            qbot_findings_remove(findings, i);
    }

    QbotFinding *finding = qbot_findings_add(findings, job, QBOT_CAUSE_DEPENDENCY_STUCK, verdict, NULL);
    const QbotJob *root = qbot_standing(diagnoser, parent)->root;
    const QbotStanding *standing = qbot_standing(diagnoser, root);

    qbot_fact_text(finding, "parent",
                   term->type == QBOT_SINGLETON ? label(diagnosis->arena, parent)
                                                : qbot_term_label(diagnosis->arena, term));
    qbot_fact_flag(finding, "singleton", term->type == QBOT_SINGLETON);
    qbot_fact_flag(finding, "foreign", parent->uid != job->uid);
    if (parent->uid == job->uid) {
        qbot_fact_text(finding, "root",
                       root->family != parent->family ? label(diagnosis->arena, root) : NULL);
        qbot_fact_flag(finding, "root_foreign", standing->own_verdict != standing->verdict);
    }
    qbot_findings_sort(findings);
    if (parent->uid == job->uid)
        borrow_findings(diagnoser, diagnosis, root, verdict);
}

static void
note_hidden(const QbotSnapshot *snapshot, QbotDiagnosis *diagnosis)
{
    /* What cannot be seen cannot make a "never" any better. */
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
gather_findings(const QbotDiagnoser *diagnoser, QbotDiagnosis *diagnosis)
{
    const QbotJob *job = diagnosis->job;
    QbotCase c = examine(diagnoser, diagnosis->arena, job, &diagnosis->findings);

    if (diagnosis->verdict == QBOT_VERDICT_WAITING)
        diagnosis->estimated_start = qbot_describe_wait(diagnoser, &c);
    if (diagnosis->verdict == QBOT_VERDICT_SCHEDULED && job->dependency.count == 0 &&
        c.earliest > c.snapshot->now)
        diagnosis->estimated_start = c.earliest;
    for (const QbotJob *part = job->is_component ? qbot_snapshot_family(c.snapshot, job->family)->first
                                                 : NULL;
         part != NULL; part = part->next_of_family) {
        if (part != job && part->state == QBOT_JOB_PENDING &&
            !qbot_key_equal(&qbot_standing(diagnoser, part)->key, &qbot_standing(diagnoser, job)->key))
            borrow_findings(diagnoser, diagnosis, part, QBOT_VERDICT_BLOCKED);
    }
    /* What is merely busy is beside the point for a job that has worse to get past. */
    for (guint i = diagnosis->findings.count; diagnosis->verdict > QBOT_VERDICT_WAITING && i-- > 0;) {
        if (diagnosis->findings.items[i].verdict == QBOT_VERDICT_WAITING)
            qbot_findings_remove(&diagnosis->findings, i);
    }
    qbot_findings_sort(&diagnosis->findings);
    trace_chain(diagnoser, diagnosis, job);
    note_hidden(c.snapshot, diagnosis);
}

static void
sort_jobs(const QbotDiagnoser *diagnoser, QbotDiagnosis *diagnosis, const GPtrArray *jobs)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) to_visit = g_ptr_array_new();
    gboolean stuck = diagnosis->verdict >= QBOT_VERDICT_BLOCKED;

    QBOT_EACH (QbotJob, job, jobs) {
        gboolean follows = stuck && qbot_standing(diagnoser, job)->root != job;

        g_ptr_array_add(job->family == diagnosis->job->family ? diagnosis->own
                        : follows                             ? diagnosis->followers
                                                              : diagnosis->twins,
                        job);
        if (stuck && g_hash_table_add(seen, job))
            g_ptr_array_add(to_visit, job);
    }
    for (guint i = 0; i < to_visit->len; i++) {
        for (const QbotJob *follower = qbot_standing(diagnoser, to_visit->pdata[i])->first_follower;
             follower != NULL; follower = qbot_standing(diagnoser, follower)->next_follower) {
            if (!g_hash_table_add(seen, (gpointer)follower))
                continue;
            g_ptr_array_add(follower->family == diagnosis->job->family ? diagnosis->own
                                                                       : diagnosis->followers,
                            (gpointer)follower);
            g_ptr_array_add(to_visit, (gpointer)follower);
        }
    }
}

QbotDiagnosis *
qbot_diagnose(const QbotSurvey *survey, const GPtrArray *jobs, gboolean for_shell)
{
    const QbotDiagnoser *diagnoser = survey->diagnoser;
    QbotDiagnosis *diagnosis = g_new(QbotDiagnosis, 1);
    const QbotJob *job = jobs->pdata[0];
    const QbotStanding *standing = qbot_standing(diagnoser, job);

    /* Of a heterogeneous job, the part that holds it up. */
    while (standing->behind != NULL && standing->behind->family == job->family && job->is_component) {
        job = standing->behind;
        standing = qbot_standing(diagnoser, job);
    }
    diagnosis->arena = qbot_arena_create();
    diagnosis->job = job;
    diagnosis->verdict = standing->verdict;
    diagnosis->estimated_start = 0;
    diagnosis->fixes = qbot_arena_list(diagnosis->arena);
    diagnosis->own = qbot_arena_list(diagnosis->arena);
    diagnosis->twins = qbot_arena_list(diagnosis->arena);
    diagnosis->followers = qbot_arena_list(diagnosis->arena);
    sort_jobs(diagnoser, diagnosis, jobs);
    gather_findings(diagnoser, diagnosis);
    qbot_add_fixes(diagnoser, diagnosis, for_shell);
    return diagnosis;
}

void
qbot_diagnosis_free(QbotDiagnosis *diagnosis)
{
    if (diagnosis != NULL)
        qbot_arena_free(diagnosis->arena);
    g_free(diagnosis);
}
