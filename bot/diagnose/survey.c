#include "bot/diagnose/survey.h"

#include "bot/diagnose/fix/context.h"
#include "bot/diagnose/fix/harm.h"
#include "bot/diagnose/queue/chains.h"
#include "bot/diagnose/queue/ranking.h"
#include "bot/diagnose/rules/reservations.h"

static void
diagnose(QbotSurvey *survey, GAsyncQueue *caches, const QbotSite *site)
{
    QbotArena *arena = qbot_arena_create();
    QbotQueue *queue = survey->queue = qbot_arena_new(arena, QbotQueue, 1);

    *queue = (QbotQueue){.snapshot = survey->snapshot, .arena = arena, .caches = caches};
    qbot_queue_judge_all(queue);
    qbot_chains_resolve(queue);
    qbot_ranking_build(queue);
    survey->problems = qbot_group_into_problems(queue);
    survey->fix_context = qbot_fix_context_new(queue, site);
}

static void
drop_diagnosis(QbotSurvey *survey)
{
    g_clear_pointer(&survey->queue->caches, g_async_queue_unref);
    qbot_arena_free(survey->queue->arena);
    survey->queue = NULL;
    survey->problems = NULL;
    survey->fix_context = NULL;
}

static QbotSurvey *
survey_with(GAsyncQueue *caches, QbotSnapshot *snapshot, const QbotSite *site)
{
    QbotSurvey *survey = g_new(QbotSurvey, 1);

    *survey = (QbotSurvey){.snapshot = snapshot, .references = 1};
    diagnose(survey, caches, site);
    return survey;
}

QbotSurvey *
qbot_survey_new(QbotSnapshot *snapshot, const QbotSite *site)
{
    return survey_with(qbot_cache_pool_new(), snapshot, site);
}

QbotSurvey *
qbot_survey_new_without_caches(QbotSnapshot *snapshot, const QbotSite *site)
{
    return survey_with(NULL, snapshot, site);
}

void
qbot_survey_pack(QbotSurvey *survey)
{
    const QbotSite *site = survey->fix_context->site;

    survey->packed_site =
        (QbotSite){.never_change = site->never_change, .never_suggest = g_strdupv(site->never_suggest)};
    drop_diagnosis(survey);
    qbot_arena_pack(survey->snapshot->arena);
}

void
qbot_survey_unpack(QbotSurvey *survey)
{
    qbot_arena_unpack(survey->snapshot->arena);
    diagnose(survey, qbot_cache_pool_new(), &survey->packed_site);
    g_strfreev(g_steal_pointer(&survey->packed_site.never_suggest));
}

QbotSurvey *
qbot_survey_ref(QbotSurvey *survey)
{
    g_atomic_int_inc(&survey->references);
    return survey;
}

void
qbot_survey_unref(QbotSurvey *survey)
{
    if (survey == NULL || !g_atomic_int_dec_and_test(&survey->references))
        return;
    if (survey->queue != NULL)
        drop_diagnosis(survey);
    g_strfreev(survey->packed_site.never_suggest);
    qbot_snapshot_free(survey->snapshot);
    g_free(survey);
}

const QbotProblem *
qbot_survey_problem_of(const QbotSurvey *survey, const QbotJob *job)
{
    return qbot_job_status(survey->queue, job)->problem;
}

const QbotJob *
qbot_survey_stuck_behind(const QbotSurvey *survey, const QbotJob *job)
{
    return qbot_job_status(survey->queue, job)->behind;
}

gboolean
qbot_survey_misses(QbotSurvey *survey, const QbotJob *job, const QbotReservation *reservation,
                   gint64 *fitting_time)
{
    const QbotSnapshot *snapshot = survey->snapshot;
    gint64 earliest = MAX(snapshot->now, job->begin_time);
    QbotRuleContext c = {
        .snapshot = snapshot, .job = job, .bound = QBOT_OPTIMISTIC, .action = QBOT_ACTION_QUEUED};
    QbotNodeFilter spared = {.barred = &reservation, .barred_count = 1};
    gboolean runs_at_all = FALSE, runs_anyway = FALSE;

    if (!qbot_reservation_overlaps(reservation, earliest, qbot_least_time(&c)) ||
        qbot_list_has(job->extras->reservation, reservation->name))
        return FALSE;
    c.cache = qbot_cache_borrow(survey->queue->caches);
    QBOT_EACH (const QbotPartition, partition, job->partitions) {
        c.request = qbot_job_request(snapshot, job, partition, job->qos->len > 0 ? job->qos->pdata[0] : NULL,
                                     c.bound);
        runs_anyway |= qbot_rule_place(&c, &spared).fits;
        runs_at_all |= qbot_rule_place(&c, &(QbotNodeFilter){0}).fits;
    }
    qbot_cache_return(survey->queue->caches, c.cache);
    /* A shorter time is no help to a job that something else stops. */
    *fitting_time = job->is_cron || qbot_job_status(survey->queue, job)->verdict == QBOT_VERDICT_NEVER
                        ? 0
                        : qbot_time_within(reservation->start - earliest);
    if (*fitting_time < job->time_min || survey->fix_context->site->never_change & QBOT_CHANGE_TIME ||
        (double)*fitting_time < QBOT_LEAST_KEPT_FOR_SOONER * (double)job->time_limit)
        *fitting_time = 0;
    return runs_at_all && !runs_anyway;
}
