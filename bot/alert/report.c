#include "bot/alert/report.h"

#include "bot/alert/recipient.h"
#include "bot/base/text.h"
#include "bot/forecast/source.h"
#include "bot/store/milestones.h"
#include "notifiers/notifier.h"

#include <string.h>

#define NAME_LENGTH 200

static const gint64 age_limits[] = {0, QBOT_HOUR, 4 * QBOT_HOUR, QBOT_DAY, 7 * QBOT_DAY};

typedef struct {
    const char *name;
    QbotVerdict verdict; /* of a cause */
    gint64 jobs, never, users, cpus, gpus, longest_wait;
    const char *last_user; /* the survey is sorted by owner, so a change of name is one more user */
    GPtrArray *listed;     /* nullable: QbotJob */
} Tally;

typedef struct {
    Tally total, overdue, verdicts[QBOT_VERDICT_NEVER + 1], ages[G_N_ELEMENTS(age_limits)];
    GHashTable *causes, *partitions, *unreachable; /* sets of Tally */
    QbotForecastSource *forecasts;                 /* nullable */
    QbotArena *job_lists;                          /* NULL unless the ids of the jobs are wanted */
} Tallies;

static guint
hash_tally(gconstpointer tally)
{
    return g_str_hash(((const Tally *)tally)->name);
}

static gboolean
same_tally(gconstpointer a, gconstpointer b)
{
    const Tally *left = a;
    const Tally *right = b;

    return left->verdict == right->verdict && strcmp(left->name, right->name) == 0;
}

static Tally *
tally_for(GHashTable *set, const char *name, QbotVerdict verdict)
{
    Tally wanted = {.name = name, .verdict = verdict};
    Tally *tally = g_hash_table_lookup(set, &wanted);

    if (tally == NULL) {
        tally = g_memdup2(&wanted, sizeof wanted);
        g_hash_table_add(set, tally);
    }
    return tally;
}

static void
count(const Tallies *tallies, Tally *tally, const QbotProblem *problem, const QbotJob *job, gint64 waited)
{
    tally->jobs += job->tasks;
    tally->never += problem->verdict == QBOT_VERDICT_NEVER ? job->tasks : 0;
    tally->cpus += job->total_cpus * job->tasks;
    tally->gpus += job->total_gpus * job->tasks;
    tally->longest_wait = MAX(tally->longest_wait, waited);
    tally->users += g_strcmp0(tally->last_user, problem->user) != 0;
    tally->last_user = problem->user;
    if (tallies->job_lists != NULL && tally->listed == NULL)
        tally->listed = qbot_arena_list(tallies->job_lists);
    if (tally->listed != NULL)
        g_ptr_array_add(tally->listed, (gpointer)job);
}

static void
count_problem(Tallies *tallies, const QbotProblem *problem, gboolean reachable, gint64 now)
{
    QBOT_EACH (const QbotJob, job, problem->jobs) {
        gint64 waited = MAX(now - job->waiting_since, 0);
        guint age = G_N_ELEMENTS(age_limits) - 1;

        count(tallies, &tallies->verdicts[problem->verdict], problem, job, waited);
        if (problem->verdict == QBOT_VERDICT_SCHEDULED)
            continue;
        while (waited < age_limits[age])
            age--;
        count(tallies, &tallies->total, problem, job, waited);
        count(tallies, &tallies->ages[age], problem, job, waited);
        count(tallies, tally_for(tallies->causes, problem->cause, problem->verdict), problem, job, waited);
        count(tallies, tally_for(tallies->partitions, job->partition, QBOT_VERDICT_SCHEDULED), problem, job,
              waited);
        if (tallies->forecasts != NULL && tallies->forecasts->is_overdue(tallies->forecasts, job->id, now))
            count(tallies, &tallies->overdue, problem, job, waited);
        if (!reachable)
            count(tallies, tally_for(tallies->unreachable, problem->user, QBOT_VERDICT_SCHEDULED), problem,
                  job, waited);
    }
}

static int
compare_ids(gconstpointer a, gconstpointer b)
{
    guint32 first = (*(const QbotJob *const *)a)->id, second = (*(const QbotJob *const *)b)->id;

    return (first > second) - (first < second);
}

static json_t *
list_job_ids(GPtrArray *jobs)
{
    json_t *ids = json_array();

    g_ptr_array_sort(jobs, compare_ids);
    QBOT_EACH (const QbotJob, job, jobs) {
        g_autofree char *label = qbot_job_label(job);

        json_array_append_new(ids, json_string(label));
    }
    return ids;
}

/* Adds the numbers to the row, and returns it. */
static json_t *
with_numbers(json_t *row, const Tally *tally)
{
    json_object_update_new(row,
                           json_pack("{s:I, s:I, s:I, s:I, s:I, s:I}", "jobs", (json_int_t)tally->jobs,
                                     "never", (json_int_t)tally->never, "users", (json_int_t)tally->users,
                                     "cpus", (json_int_t)tally->cpus, "gpus", (json_int_t)tally->gpus,
                                     "longest_wait_seconds", (json_int_t)tally->longest_wait));
    if (tally->listed != NULL)
        json_object_set_new(row, "job_ids", list_job_ids(tally->listed));
    return row;
}

static int
worst_first(gconstpointer a, gconstpointer b)
{
    const Tally *left = a;
    const Tally *right = b;

    if (left->verdict != right->verdict)
        return (int)right->verdict - (int)left->verdict;
    if (left->jobs != right->jobs)
        return left->jobs < right->jobs ? 1 : -1;
    return strcmp(left->name, right->name);
}

static json_t *
list_set(GHashTable *set, const char *key)
{
    g_autoptr(GList) tallies = g_list_sort(g_hash_table_get_keys(set), worst_first);
    json_t *rows = json_array();

    for (const GList *link = tallies; link != NULL; link = link->next) {
        const Tally *tally = link->data;
        g_autofree char *name = qbot_text_line(tally->name, NAME_LENGTH);
        const char *verdict =
            tally->verdict != QBOT_VERDICT_SCHEDULED ? qbot_verdict_name(tally->verdict) : NULL;

        json_array_append_new(rows,
                              with_numbers(json_pack("{s:s, s:s*}", key, name, "verdict", verdict), tally));
    }
    return rows;
}

static json_t *
list_verdicts(const Tallies *tallies)
{
    json_t *rows = json_array();

    for (int verdict = QBOT_VERDICT_NEVER; verdict >= QBOT_VERDICT_SCHEDULED; verdict--)
        json_array_append_new(
            rows, with_numbers(json_pack("{s:s}", "verdict", qbot_verdict_name((QbotVerdict)verdict)),
                               &tallies->verdicts[verdict]));
    return rows;
}

static json_t *
list_ages(const Tallies *tallies)
{
    json_t *rows = json_array();

    for (guint i = 0; i < G_N_ELEMENTS(age_limits); i++) {
        json_t *under = i + 1 < G_N_ELEMENTS(age_limits) ? json_integer(age_limits[i + 1]) : json_null();
        json_t *row =
            json_pack("{s:I, s:o}", "from_seconds", (json_int_t)age_limits[i], "under_seconds", under);

        json_array_append_new(rows, with_numbers(row, &tallies->ages[i]));
    }
    return rows;
}

static json_t *
list_unreachable(const Tallies *tallies, QbotPeople *people)
{
    json_t *rows = list_set(tallies->unreachable, "user");
    json_t *row = NULL;
    size_t i = 0;

    json_array_foreach (rows, i, row) {
        const QbotPerson *person = qbot_people_get(people, json_string_value(json_object_get(row, "user")));
        const char *why = person->unsubscribed ? "unsubscribed" : "not-subscribed";

        json_object_del(row, "users");
        json_object_set_new(row, "why", json_string(person->refused ? "address-refused" : why));
    }
    return rows;
}

json_t *
qbot_report_build(const QbotSurvey *survey, QbotPeople *people, const GPtrArray *pauses, gint64 now,
                  gboolean with_job_ids)
{
    g_autoptr(GHashTable) causes = g_hash_table_new_full(hash_tally, same_tally, g_free, NULL);
    g_autoptr(GHashTable) partitions = g_hash_table_new_full(hash_tally, same_tally, g_free, NULL);
    g_autoptr(GHashTable) unreachable = g_hash_table_new_full(hash_tally, same_tally, g_free, NULL);
    g_autoptr(QbotArena) job_lists = with_job_ids ? qbot_arena_create() : NULL;
    Tallies tallies = {.causes = causes,
                       .partitions = partitions,
                       .unreachable = unreachable,
                       .forecasts = survey->forecasts,
                       .job_lists = job_lists};
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    g_autofree char *time = qbot_time_rfc3339(now, zone);

    QBOT_EACH (const QbotProblem, problem, survey->problems)
        count_problem(&tallies, problem, qbot_person_is_reachable(qbot_people_get(people, problem->user)),
                      now);
    return json_pack("{s:i, s:s?, s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "version", 1, "cluster",
                     survey->snapshot->cluster_name, "time", time, "total",
                     with_numbers(json_object(), &tallies.total), "overdue",
                     with_numbers(json_object(), &tallies.overdue), "verdicts", list_verdicts(&tallies),
                     "causes", list_set(causes, "cause"), "partitions", list_set(partitions, "partition"),
                     "ages", list_ages(&tallies), "unreachable", list_unreachable(&tallies, people), "pauses",
                     qbot_pauses_to_json(pauses));
}

static gboolean
claim_report_if_due(const QbotPoll *poll, QbotTransaction *transaction)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    gint64 last = qbot_milestone_get(transaction, "report");
    gboolean has_begun = last != 0 && qbot_time_is_plausible(last, poll->now);
    QbotSchedule schedule = {0};

    if (!qbot_schedule_parse(poll->config->report.schedule, &schedule, NULL) ||
        (has_begun && qbot_schedule_next(&schedule, zone, last) > poll->now))
        return FALSE;
    qbot_milestone_set(transaction, "report", poll->now);
    return has_begun;
}

void
qbot_report_mail(const QbotPoll *poll, QbotTransaction *transaction, QbotPeople *people,
                 const GPtrArray *pauses)
{
    GStrv addresses = poll->config->report.to;

    if (addresses[0] == NULL || !claim_report_if_due(poll, transaction))
        return;

    g_autoptr(json_t) report = qbot_report_build(poll->survey, people, pauses, poll->now, FALSE);
    g_autoptr(QbotMessage) message = qbot_compose_report(poll->templates, report);

    for (char **address = addresses; *address != NULL; address++) {
        QbotLetter letter = {.kind = QBOT_LETTER_REPORT,
                             .user = "",
                             .to = (QbotDestination[]){{qbot_mail_notifier->channel.name, *address}, {0}},
                             .message = message};

        qbot_poll_post(poll, transaction, &letter);
    }
}
