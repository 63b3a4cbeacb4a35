/* mute and unmute. */
#include "bot/alert/mutes.h"
#include "bot/base/duration.h"
#include "bot/control/account.h"
#include "bot/message/explain.h"
#include "bot/store/alert_state.h"

#include <string.h>

/* "all" gives 0. Slurm writes an array's task as 4701_3, a hetjob's component as 4701+1 and a step as 4701.0;
 * each of them stands for its whole job here. */
static gboolean
parse_job(const char *text, GHashTable *own_jobs, guint32 *job, GError **error)
{
    g_autofree char *digits = g_strndup(text, strcspn(text, "_+."));
    guint64 id = 0;

    if (g_ascii_strcasecmp(text, "all") != 0 &&
        !g_ascii_string_to_unsigned(digits, 10, 1, G_MAXUINT32, &id, NULL))
        return qbot_fail(error, QBOT_ERROR_USAGE,
                         "\"%.40s\" is not a job. Give its number, such as 4701, or \"all\"", text);

    guint32 family =
        own_jobs != NULL ? GPOINTER_TO_UINT(g_hash_table_lookup(own_jobs, GUINT_TO_POINTER(id))) : 0;

    *job = family != 0 ? family : (guint32)id;
    return TRUE;
}

/* Returns: (transfer full) (nullable): the guint32 ids of the body's "jobs". */
static GArray *
read_jobs(const QbotRequest *request, GHashTable *own_jobs, GError **error)
{
    const json_t *names = json_object_get(request->body, "jobs");
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(guint32));

    if (json_array_size(names) == 0 || json_array_size(names) > QBOT_MAX_JOBS_TO_MUTE) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE, "name 1 to %d jobs, or \"all\"",
                    QBOT_MAX_JOBS_TO_MUTE);
        return NULL;
    }
    for (gsize i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        guint32 job = 0;

        if (!parse_job(name != NULL ? name : "", own_jobs, &job, error))
            return NULL;
        g_array_append_val(jobs, job);
    }
    return g_steal_pointer(&jobs);
}

static gboolean
read_end(const QbotRequest *request, gint64 *until, GError **error)
{
    const json_t *given = json_object_get(request->body, "for");
    gint64 seconds = 0;

    if (given == NULL || json_is_null(given))
        return TRUE;
    if (!qbot_duration_parse(json_is_string(given) ? json_string_value(given) : "", &seconds, error))
        return FALSE;
    *until = request->now + seconds;
    return seconds > 0 ||
           qbot_fail(error, QBOT_ERROR_USAGE, "a mute must last a while. For example: --for 3d");
}

/* Forgets the mutes of jobs that are gone, and returns how many others there are. */
static guint
sweep(QbotTransaction *transaction, const QbotRequest *request, GHashTable *own_jobs)
{
    g_autoptr(GArray) mutes = qbot_mutes_list(transaction, request->user, request->now);
    guint left = mutes->len;

    for (guint i = 0; i < mutes->len; i++) {
        const QbotMute *mute = &g_array_index(mutes, QbotMute, i);

        if (qbot_mute_is_obsolete(mute, own_jobs, request->now) &&
            !qbot_request_has_muted_problem(request, mute))
            left -= qbot_mutes_remove(transaction, request->user, mute->job, request->now);
    }
    return left;
}

/* Returns: (nullable): the user's own pending job with this id. survey is nullable. */
static const QbotJob *
find_pending(const QbotRequest *request, const QbotSurvey *survey, guint32 id)
{
    const QbotJob *job =
        survey != NULL ? qbot_explain_find(survey, &(QbotJobId){.job = id, .task = QBOT_NO_TASK}) : NULL;

    return job != NULL && job->uid == request->uid && job->state == QBOT_JOB_PENDING ? job : NULL;
}

static void
add_mute(QbotTransaction *transaction, const QbotRequest *request, const QbotSurvey *survey, guint32 id,
         gint64 until)
{
    const QbotJob *job = find_pending(request, survey, id);
    QbotMute mute = {.job = id,
                     .created = request->now,
                     .until = until,
                     .whole_problem =
                         id != 0 && json_is_true(json_object_get(request->body, "whole_problem"))};

    if (job != NULL)
        g_strlcpy(mute.problem, qbot_survey_problem_of(survey, job)->key, sizeof mute.problem);
    qbot_mutes_add(transaction, request->user, &mute);
}

/* Adds how many other jobs have the same problem, and how many of those will still bring messages. */
static void
count_others(json_t *answer, const QbotPerson *person, const QbotProblem *problem, const QbotJob *job,
             gint64 now)
{
    const QbotMute *of_problem = qbot_mute_of_problem(person, problem, now);
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    g_autoptr(GPtrArray) unmuted = g_ptr_array_new();

    QBOT_EACH (QbotJob, other, problem->jobs) {
        if (other->family == job->family)
            continue;
        g_ptr_array_add(others, other);
        if (problem->verdict != QBOT_VERDICT_SCHEDULED &&
            qbot_mute_of_job(person, other, of_problem, 0, now) == NULL)
            g_ptr_array_add(unmuted, other);
    }
    json_object_update_new(answer, json_pack("{sb sI sI}", "array", job->is_array, "others",
                                             (json_int_t)qbot_count_tasks(others), "others_unmuted",
                                             (json_int_t)qbot_count_tasks(unmuted)));
}

static json_t *
describe_mute(const QbotRequest *request, const QbotSurvey *survey, const QbotPerson *person,
              GHashTable *own_jobs, guint32 id)
{
    const QbotJob *job = find_pending(request, survey, id);
    gboolean unseen = id != 0 && own_jobs != NULL && !g_hash_table_contains(own_jobs, GUINT_TO_POINTER(id));
    json_t *answer = json_pack("{so sb}", "job", qbot_json_muted_job(id), "unseen", unseen);

    if (job != NULL)
        count_others(answer, person, qbot_survey_problem_of(survey, job), job, request->now);
    return answer;
}

/* Returns: (nullable): the job whose mute of a whole problem still covers this one. */
static json_t *
find_covering_mute(const QbotRequest *request, const QbotSurvey *survey, const QbotPerson *person, guint32 id)
{
    const QbotJob *job = find_pending(request, survey, id);
    const QbotMute *of_problem =
        job != NULL ? qbot_mute_of_problem(person, qbot_survey_problem_of(survey, job), request->now) : NULL;

    if (of_problem == NULL || qbot_mute_of_job(person, job, of_problem, 0, request->now) != of_problem)
        return NULL;
    return qbot_json_muted_job(of_problem->job);
}

json_t *
qbot_route_mute(const QbotRequest *request, GError **error)
{
    g_autoptr(GHashTable) own_jobs = qbot_request_own_jobs(request);
    g_autoptr(GArray) jobs = read_jobs(request, own_jobs, error);
    gint64 until = QBOT_UNLIMITED;

    if (jobs == NULL || !read_end(request, &until, error))
        return NULL;

    g_autoptr(QbotSurvey) survey = request->service->survey(request->service->daemon);
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);
    guint count = sweep(transaction, request, own_jobs);

    for (guint i = 0; i < jobs->len; i++) {
        guint32 job = g_array_index(jobs, guint32, i);

        if (job != 0 && ++count > QBOT_MAX_MUTES) {
            g_set_error(error, QBOT_ERROR, QBOT_ERROR_DENIED,
                        "at most %d jobs can be muted. Try: qbot mute all --for 1d", QBOT_MAX_MUTES);
            return NULL;
        }
        add_mute(transaction, request, survey, job, until);
    }

    g_autoptr(QbotPeople) people = qbot_people_load_one(transaction, request->setup->config, request->user);
    const QbotPerson *person = qbot_people_get(people, request->user);
    GTimeZone *zone = person->zone;

    qbot_drafts_hold(transaction, request->setup->config, request->user, request->now);
    if (!qbot_transaction_commit(transaction, error))
        return NULL;

    json_t *muted = json_array();

    for (guint i = 0; i < jobs->len; i++)
        json_array_append_new(
            muted, describe_mute(request, survey, person, own_jobs, g_array_index(jobs, guint32, i)));
    return json_pack("{ss so so ss}", "user", request->user, "jobs", muted, "until",
                     qbot_json_time(until, zone), "timezone", g_time_zone_get_identifier(zone));
}

json_t *
qbot_route_unmute(const QbotRequest *request, GError **error)
{
    g_autoptr(GHashTable) own_jobs = qbot_request_own_jobs(request);
    g_autoptr(GArray) jobs = read_jobs(request, own_jobs, error);

    if (jobs == NULL)
        return NULL;

    g_autoptr(QbotTransaction) transaction = qbot_store_begin(request->service->store);
    g_autoptr(json_t) unmuted = json_array();

    for (guint i = 0; i < jobs->len; i++) {
        guint32 job = g_array_index(jobs, guint32, i);
        gboolean was_muted = qbot_mutes_remove(transaction, request->user, job, request->now) > 0;

        json_array_append_new(unmuted,
                              json_pack("{so sb}", "job", qbot_json_muted_job(job), "was_muted", was_muted));
    }

    g_autoptr(QbotPeople) people = qbot_people_load_one(transaction, request->setup->config, request->user);

    if (!qbot_transaction_commit(transaction, error))
        return NULL;

    g_autoptr(QbotSurvey) survey = request->service->survey(request->service->daemon);

    for (guint i = 0; i < jobs->len; i++) {
        json_t *other = find_covering_mute(request, survey, qbot_people_get(people, request->user),
                                           g_array_index(jobs, guint32, i));

        json_object_set_new(json_array_get(unmuted, i), "covered_by", other != NULL ? other : json_null());
    }
    return json_pack("{ss sO sb}", "user", request->user, "jobs", unmuted, "all_muted",
                     qbot_person_mutes(qbot_people_get(people, request->user), 0, request->now));
}
