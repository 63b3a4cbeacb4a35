/* A person's own page. It reads the store and the last poll, and never Slurm itself. */
#include "bot/base/text.h"
#include "bot/message/values.h"
#include "bot/store/subscriptions.h"
#include "bot/web/views.h"
#include "bot/web/visit.h"

/* Wording a problem is the dear part of a page. The rest are counted. */
enum {
    MAX_PROBLEMS = 30,
    MAX_PARTITIONS = 8,
};

static json_t *
count_jobs(const QbotSnapshot *snapshot, const GArray *items, guint32 uid)
{
    const QbotUser *user = qbot_snapshot_user(snapshot, uid);
    guint64 by_verdict[QBOT_VERDICT_NEVER + 1] = {0}, running = 0;
    json_t *counts = json_object();

    for (guint i = 0; i < items->len; i++) {
        const QbotProblem *problem = &g_array_index(items, QbotItem, i).problem;

        by_verdict[problem->verdict] += problem->tasks;
    }
    for (QbotVerdict verdict = QBOT_VERDICT_SCHEDULED; verdict <= QBOT_VERDICT_NEVER; verdict++)
        qbot_values_set_count(counts, qbot_verdict_name(verdict), by_verdict[verdict]);
    for (const QbotJob *job = user != NULL ? user->first_job : NULL; job != NULL; job = job->next_of_user)
        running += job->state == QBOT_JOB_RUNNING && (!job->is_component || job->id == job->family);
    qbot_values_set_count(counts, "running", running);
    return counts;
}

/* Returns: (transfer container): the partitions in which the problems' jobs wait. */
static GPtrArray *
list_partitions(const GArray *items)
{
    GPtrArray *partitions = g_ptr_array_new();

    for (guint i = 0; i < items->len; i++) {
        QBOT_EACH (const QbotJob, job, g_array_index(items, QbotItem, i).problem.jobs)
            QBOT_EACH (QbotPartition, partition, job->partitions)
                if (partitions->len < MAX_PARTITIONS && !g_ptr_array_find(partitions, partition, NULL))
                    g_ptr_array_add(partitions, partition);
    }
    return partitions;
}

static void
add_overview(json_t *values, const QbotComposer *composer, const QbotOverview *overview, guint32 uid)
{
    const QbotSnapshot *snapshot = composer->survey->snapshot;
    const GArray *items = overview->contents.items, *windows = overview->contents.windows;
    g_autoptr(GPtrArray) partitions = list_partitions(items);
    json_t *problems = json_array(), *maintenance = json_array();
    json_t *loads = qbot_view_loads(snapshot, partitions, uid);

    for (guint i = 0; i < MIN(items->len, MAX_PROBLEMS); i++)
        json_array_append_new(problems, qbot_view_problem(composer, &g_array_index(items, QbotItem, i),
                                                          &g_array_index(overview->muting, QbotMuting, i)));
    for (guint i = 0; i < windows->len; i++)
        json_array_append_new(maintenance,
                              qbot_view_maintenance(composer, &g_array_index(windows, QbotWindow, i)));
    qbot_values_set_count(values, "more_problems", items->len - json_array_size(problems));
    qbot_values_set_flag(values, "has_loads", json_array_size(loads) > 0);
    json_object_update_new(values,
                           json_pack("{so so so so}", "counts", count_jobs(snapshot, items, uid), "problems",
                                     problems, "loads", loads, "maintenance", maintenance));
}

static void
add_queue(json_t *values, const QbotVisit *visit, const QbotPerson *person, QbotAlertState *alert_state)
{
    const QbotSetup *setup = visit->setup;
    g_autoptr(QbotSurvey) survey = visit->service->survey(visit->service->daemon);

    if (survey == NULL)
        return;

    const QbotPoll poll = {
        .config = setup->config, .templates = setup->templates, .survey = survey, .now = visit->now};
    const QbotComposer composer = {
        .context = {.config = setup->config, .templates = setup->templates, .zone = person->zone},
        .survey = survey,
        .now = visit->now,
    };
    g_auto(QbotOverview) overview = qbot_overview_build(&poll, person, alert_state);

    json_object_update_new(values, qbot_web_describe_poll(visit, survey, person->zone));
    add_overview(values, &composer, &overview, visit->uid);
}

/* Takes values. The store is let go before any wording is done. */
static QbotWebResponse
show(const QbotVisit *visit, guint status, json_t *values)
{
    const char *user = visit->link.user;
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(visit->service->store);
    g_autoptr(QbotPeople) people = qbot_people_load_one(transaction, visit->setup->config, user);
    g_autoptr(GArray) mutes = qbot_mutes_list(transaction, user, visit->now);
    g_autoptr(GHashTable) alert_states = qbot_alert_states_load_problems_of(transaction, user);
    const QbotPerson *person = qbot_people_get(people, user);

    if (!qbot_transaction_commit(transaction, NULL)) {
        json_decref(values);
        return qbot_web_notice(visit, 503, "unavailable");
    }
    qbot_values_set_text(values, "user", user);
    qbot_values_take(values, "link_expires", qbot_time_format(visit->link.expires, person->zone));
    json_object_update_new(values, qbot_view_settings(person, mutes, visit->now));
    add_queue(values, visit, person, qbot_alert_states_get(alert_states, user));
    return qbot_web_render(visit, status, "jobs", values);
}

QbotWebResponse
qbot_web_show_jobs(const QbotVisit *visit)
{
    const char *done = visit->request->done;

    /* The name is only ever a key. The template has a sentence for each change, and none for anything else.
     */
    if (done != NULL && g_str_is_ascii(done))
        return show(visit, 200, json_pack("{s{sb}}", "done", done, TRUE));
    return show(visit, 200, json_object());
}

QbotWebResponse
qbot_web_show_refusal(const QbotVisit *visit, const GError *refusal)
{
    json_t *values = json_object();

    qbot_values_take(values, "refusal", qbot_text_line(refusal->message, 500));
    return show(visit, 400, values);
}
