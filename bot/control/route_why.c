/* Explains the caller's jobs from the last poll. That spares the controller, and shows what Slurm's
 * PrivateData setting hides from ordinary users. The caller says what it sees, and gets no answer that
 * differs from that. */
#include "bot/base/schedule.h"
#include "bot/control/last_poll.h"
#include "bot/control/protocol.h"
#include "bot/diagnose/fix/context.h"
#include "bot/diagnose/linked_jobs.h"
#include "bot/diagnose/outdated.h"
#include "bot/message/explain.h"

enum {
    MOST_JOBS = 1000,
    /* To send more nodes than this costs the controller more than the rest of the caller's question. */
    MOST_NODES_TO_COMPARE = 200,
};

typedef struct {
    const QbotRequest *request;
    const QbotSurvey *survey;
    QbotRenderContext context;
    QbotExplainFlags flags;
    json_t *linked; /* receives the other jobs that the caller must compare with what Slurm shows it */
} Question;

static gboolean
matches(const json_t *asked, const char *key, guint32 here)
{
    return json_object_get(asked, key) == NULL || qbot_json_number(asked, key) == here;
}

/* The caller compares these with what Slurm shows it now, unless they are 0. */
static QbotChecksums
checksums_for_caller(const QbotSnapshot *snapshot)
{
    const QbotChecksums *sums = &snapshot->checksums;
    QbotHidden hidden = snapshot->hidden_from_users;
    gboolean without_nodes = hidden & QBOT_HIDDEN_NODES || snapshot->nodes->len > MOST_NODES_TO_COMPARE;

    return (QbotChecksums){.nodes = without_nodes ? 0 : sums->nodes,
                           .partitions = hidden & QBOT_HIDDEN_PARTITIONS ? 0 : sums->partitions,
                           .reservations = hidden & QBOT_HIDDEN_RESERVATIONS ? 0 : sums->reservations};
}

/* Adds up the checksums of a list of records. FALSE means that one of them must be diagnosed afresh. */
static gboolean
sum_checksums(const Question *question, const QbotJob *first, gboolean whole_owner, guint32 *sum)
{
    QbotChecksums compared = checksums_for_caller(question->survey->snapshot);
    QbotUnchanged unchanged = {.partitions = compared.partitions != 0,
                               .nodes = compared.nodes != 0,
                               .reservations = compared.reservations != 0};

    *sum = 0;
    for (const QbotJob *job = first; job != NULL;
         job = whole_owner ? job->next_of_user : job->next_of_family) {
        if (qbot_needs_fresh_diagnosis(question->survey, job, unchanged, question->request->now))
            return FALSE;
        *sum += job->checksum;
    }
    return TRUE;
}

static gboolean
list_linked(const Question *question, const QbotJob *first, gboolean whole_owner)
{
    g_autoptr(GPtrArray) linked = qbot_linked_jobs(question->survey, first, whole_owner);
    guint32 sum = 0;

    if (linked == NULL)
        return FALSE;
    QBOT_EACH (const QbotJob, job, linked) {
        if (!sum_checksums(question, job, FALSE, &sum))
            return FALSE;
        json_array_append_new(question->linked, json_pack("{sI sI}", "job", (json_int_t)job->family,
                                                          "checksum", (json_int_t)sum));
    }
    return TRUE;
}

/* Whether the job's array or hetjob, or else all of its owner's jobs, are as the caller has just read them,
 * and may be explained from the poll. first may be NULL. */
static gboolean
is_current(const Question *question, const QbotJob *first, gboolean whole_owner, const json_t *asked)
{
    guint32 sum = 0;

    if (json_object_get(asked, "checksum") == NULL)
        return TRUE;
    /* The caller may see what the daemon cannot. */
    if (question->survey->snapshot->hidden != 0)
        return FALSE;
    return sum_checksums(question, first, whole_owner, &sum) && matches(asked, "checksum", sum) &&
           list_linked(question, first, whole_owner);
}

static json_t *
explain_asked(const Question *question, const json_t *asked)
{
    const QbotSurvey *survey = question->survey;
    const char *text = json_is_string(asked) ? json_string_value(asked) : qbot_json_text(asked, "job");
    QbotJobId id;
    const QbotJob *job = text != NULL && qbot_job_id_parse(text, &id) ? qbot_explain_find(survey, &id) : NULL;

    if (job == NULL || job->uid != question->request->uid ||
        !matches(asked, "fingerprint", qbot_job_fingerprint(job)) ||
        !is_current(question, qbot_first_of_family(survey->snapshot, job), FALSE, asked))
        return json_null();
    /* How a job ended is read from slurmdbd, by the caller. */
    if (job->state == QBOT_JOB_ENDED && json_object_get(asked, "checksum") != NULL)
        return json_null();
    return qbot_explain_id(&question->context, survey, &id, question->flags);
}

static json_t *
explain(const Question *question)
{
    const QbotRequest *request = question->request;
    const QbotUser *user = qbot_snapshot_user(question->survey->snapshot, request->uid);
    const json_t *asked = json_object_get(request->body, "jobs"), *item = NULL;
    gsize i = 0;

    if (!matches(request->body, "templates", qbot_templates_checksum(question->context.templates)))
        return json_null();
    if (asked == NULL)
        return is_current(question, user != NULL ? user->first_job : NULL, TRUE, request->body)
                   ? qbot_explain_owner(&question->context, question->survey, request->uid, question->flags)
                   : json_null();

    json_t *entries = json_array();

    json_array_foreach (asked, i, item)
        json_array_append_new(entries, explain_asked(question, item));
    return entries;
}

static QbotExplainFlags
flags_of(const json_t *body)
{
    return (json_is_true(json_object_get(body, "all")) ? QBOT_EXPLAIN_WHOLE_PROBLEM : 0) |
           (json_is_true(json_object_get(body, "no_shell")) ? QBOT_EXPLAIN_NO_SHELL : 0) |
           (json_is_true(json_object_get(body, "grouped")) ? QBOT_EXPLAIN_GROUPED : 0);
}

/* The caller's own [site] comes first, and the daemon's fills it in. */
static json_t *
explain_for_caller(const QbotRequest *request, const QbotSurvey *survey, const json_t *daemon_site,
                   json_t *linked)
{
    const char *zone_name = qbot_json_text(request->body, "timezone");
    g_autoptr(GTimeZone) named_zone = zone_name != NULL ? qbot_zone_parse(zone_name, NULL) : NULL;
    g_autoptr(GTimeZone) local_zone = g_time_zone_new_local();
    g_autoptr(QbotArena) arena = qbot_arena_create();
    QbotConfig config = *request->setup->config;
    QbotSurvey own_survey = *survey;
    QbotQueue own_queue = *survey->queue;

    config.site = (QbotSite){.never_suggest = g_new0(char *, 1)};
    qbot_site_fill_in(&config.site, json_object_get(request->body, "site"));
    qbot_site_fill_in(&config.site, daemon_site);
    /* Other threads share the survey, so the rules for fixes go into a copy with an arena of its own. */
    own_queue.arena = arena;
    own_survey.fix_context = qbot_fix_context_new(&own_queue, &config.site);

    json_t *entries = explain(&(Question){
        .request = request,
        .survey = &own_survey,
        .context = {.config = &config,
                    .templates = request->setup->templates,
                    .zone = named_zone != NULL ? named_zone : local_zone},
        .flags = flags_of(request->body),
        .linked = linked,
    });

    g_free(config.site.support);
    g_strfreev(config.site.never_suggest);
    return entries;
}

static json_t *
list_checksums(const QbotSnapshot *snapshot)
{
    QbotChecksums sums = checksums_for_caller(snapshot);

    return json_pack("{sI sI sI}", "nodes", (json_int_t)sums.nodes, "partitions", (json_int_t)sums.partitions,
                     "reservations", (json_int_t)sums.reservations);
}

json_t *
qbot_route_why(const QbotRequest *request, GError **error)
{
    g_autoptr(QbotSurvey) survey = qbot_request_last_poll(request, error);
    const json_t *asked = json_object_get(request->body, "jobs");

    if (survey == NULL)
        return NULL;
    if ((asked != NULL && !json_is_array(asked)) || json_array_size(asked) > MOST_JOBS) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE, "jobs must be a list of at most %d ids", MOST_JOBS);
        return NULL;
    }
    if (json_object_get(request->body, "fingerprint") != NULL &&
        !matches(request->body, "fingerprint", qbot_snapshot_fingerprint(survey->snapshot, request->uid))) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_UNAVAILABLE, "these jobs have changed since the last poll");
        return NULL;
    }

    json_t *site = qbot_site_to_json(&request->setup->config->site), *linked = json_array();

    return json_pack("{si so so sI so so}", "version", 1, "jobs",
                     explain_for_caller(request, survey, site, linked), "linked", linked, "age_seconds",
                     (json_int_t)MAX(request->now - survey->snapshot->now, 0), "checksums",
                     list_checksums(survey->snapshot), "site", site);
}
