#include "bot/alert/period_report.h"

#include "bot/base/schedule.h"
#include "bot/base/text.h"
#include "bot/store/past_jobs.h"
#include "bot/store/stuck_jobs.h"

#include <string.h>

#define NAME_LENGTH 200

/* A duration that stands for so many jobs. */
typedef struct {
    gint64 seconds, jobs;
} Duration;

/* One line of the report. Each task of an array counts as a job. */
typedef struct {
    char *name, *reason;
    gint64 jobs, told_jobs, mended_after_told, outcomes[QBOT_STUCK_OUTCOME_COUNT];
    GHashTable *users, *told_users, *families;
    GArray *durations; /* from message to mending; for a partition, the waits */

    /* The rows of one job come together, and only the last of them says what became of it. */
    QbotStuckJob last;
} Line;

typedef struct {
    Line *total;
    GHashTable *lines; /* name → Line */
} Lines;

static Line *
line_new(const char *name)
{
    Line *line = g_new0(Line, 1);

    line->name = g_strdup(name);
    line->users = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    line->told_users = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    line->families = g_hash_table_new(NULL, NULL);
    line->durations = g_array_new(FALSE, FALSE, sizeof(Duration));
    return line;
}

static void
line_free(Line *line)
{
    g_hash_table_unref(line->users);
    g_hash_table_unref(line->told_users);
    g_hash_table_unref(line->families);
    g_array_unref(line->durations);
    g_free(line->reason);
    g_free(line->name);
    g_free(line);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Line, line_free)

static GHashTable *
lines_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)line_free);
}

static Line *
line_for(GHashTable *lines, const char *name)
{
    Line *line = g_hash_table_lookup(lines, name);

    if (line == NULL) {
        line = line_new(name);
        g_hash_table_insert(lines, line->name, line);
    }
    return line;
}

static void
count_last_job(Line *line)
{
    const QbotStuckJob *job = &line->last;

    line->jobs += job->tasks;
    line->outcomes[job->outcome] += job->tasks;
    line->told_jobs += job->told != 0 ? job->tasks : 0;
    if (job->told != 0 && job->outcome == QBOT_STUCK_MENDED) {
        Duration duration = {job->ended - job->told, job->tasks};

        line->mended_after_told += job->tasks;
        g_array_append_val(line->durations, duration);
    }
    line->last = (QbotStuckJob){0};
}

static void
count_row(Line *line, const QbotStuckJob *job)
{
    if (line->last.job != job->job)
        count_last_job(line);

    gint64 first_told = line->last.told != 0 ? line->last.told : job->told;

    line->last = *job;
    line->last.told = first_told;
    g_hash_table_add(line->users, g_strdup(job->user));
    if (job->told != 0)
        g_hash_table_add(line->told_users, g_strdup(job->user));
    g_hash_table_add(line->families, GUINT_TO_POINTER(job->family));
}

/* A key is "CAUSE:SUBJECT" or "CAUSE:SUBJECT:NUMBER". For a limit the number says which, and is kept. For a
 * dependency it is a job, which does not deserve a line of its own. */
static void
visit_stuck_job(const QbotStuckJob *job, gpointer data)
{
    const Lines *lines = data;
    gboolean is_dependency = g_str_has_prefix(job->key, "dependency-");
    g_autofree char *name = g_strndup(job->key, is_dependency ? strcspn(job->key, ":") : strlen(job->key));
    Line *line = line_for(lines->lines, name);

    if (line->reason == NULL)
        line->reason = g_strdup(job->reason);
    count_row(line, job);
    count_row(lines->total, job);
}

static int
shortest_first(gconstpointer a, gconstpointer b)
{
    gint64 first = ((const Duration *)a)->seconds, second = ((const Duration *)b)->seconds;

    return (first > second) - (first < second);
}

/* The duration that this many percent of the jobs stayed within, or null. They must be sorted. */
static json_t *
percentile(const GArray *durations, gint64 jobs, gint64 percent)
{
    gint64 seen = 0;

    for (guint i = 0; i < durations->len && jobs > 0; i++) {
        seen += g_array_index(durations, Duration, i).jobs;
        if (seen * 100 >= jobs * percent)
            return json_integer(g_array_index(durations, Duration, i).seconds);
    }
    return json_null();
}

static int
lowest_first(gconstpointer a, gconstpointer b)
{
    return (GPOINTER_TO_UINT(a) > GPOINTER_TO_UINT(b)) - (GPOINTER_TO_UINT(a) < GPOINTER_TO_UINT(b));
}

static json_t *
list_job_ids(const Line *line)
{
    g_autoptr(GList) families = g_list_sort(g_hash_table_get_keys(line->families), lowest_first);
    json_t *ids = json_array();

    for (const GList *link = families; link != NULL; link = link->next)
        json_array_append_new(ids, json_sprintf("%u", GPOINTER_TO_UINT(link->data)));
    return ids;
}

static void
set_number(json_t *row, const char *key, gint64 number)
{
    json_object_set_new(row, key, json_integer(number));
}

static void
set_name(json_t *row, const char *key, const char *name)
{
    g_autofree char *safe = qbot_text_line(name, NAME_LENGTH);

    json_object_set_new(row, key, *safe != '\0' ? json_string(safe) : json_null());
}

static json_t *
with_stuck_numbers(json_t *row, Line *line)
{
    static const char *const outcomes[] = {[QBOT_STUCK_STILL] = "still_stuck",
                                           [QBOT_STUCK_MENDED] = "mended",
                                           [QBOT_STUCK_CLEARED] = "cleared",
                                           [QBOT_STUCK_CANCELLED] = "cancelled",
                                           [QBOT_STUCK_OTHERWISE] = "changed_cause"};

    set_number(row, "jobs", line->jobs);
    set_number(row, "users", g_hash_table_size(line->users));
    set_number(row, "told_jobs", line->told_jobs);
    set_number(row, "told_users", g_hash_table_size(line->told_users));
    for (guint i = 0; i < G_N_ELEMENTS(outcomes); i++)
        set_number(row, outcomes[i], line->outcomes[i]);
    set_number(row, "mended_after_told", line->mended_after_told);
    g_array_sort(line->durations, shortest_first);
    json_object_set_new(row, "median_mend_seconds", percentile(line->durations, line->mended_after_told, 50));
    return row;
}

static json_t *
describe_cause(Line *line)
{
    g_auto(GStrv) parts = g_strsplit(line->name, ":", 3);
    json_t *row = json_object();

    set_name(row, "cause", parts[0]);
    set_name(row, "subject", parts[0] != NULL ? parts[1] : NULL);
    set_name(row, "slurm_reason", line->reason);
    return with_stuck_numbers(row, line);
}

static json_t *
describe_waits(Line *line)
{
    json_t *row = json_object();

    g_array_sort(line->durations, shortest_first);
    set_name(row, "partition", line->name);
    set_number(row, "jobs", line->jobs);
    json_object_set_new(row, "median_wait_seconds", percentile(line->durations, line->jobs, 50));
    json_object_set_new(row, "p90_wait_seconds", percentile(line->durations, line->jobs, 90));
    json_object_set_new(row, "longest_wait_seconds", percentile(line->durations, line->jobs, 100));
    return row;
}

static int
most_jobs_first(gconstpointer a, gconstpointer b)
{
    const Line *first = a, *second = b;

    return first->jobs != second->jobs ? (first->jobs < second->jobs ? 1 : -1)
                                       : strcmp(first->name, second->name);
}

static json_t *
list_lines(GHashTable *lines, json_t *(*describe)(Line *line), gboolean with_job_ids)
{
    g_autoptr(GList) all = g_hash_table_get_values(lines);
    json_t *rows = json_array();

    for (const GList *link = all; link != NULL; link = link->next)
        count_last_job(link->data);
    all = g_list_sort(all, most_jobs_first);
    for (const GList *link = all; link != NULL; link = link->next) {
        json_t *row = describe(link->data);

        if (with_job_ids)
            json_object_set_new(row, "job_ids", list_job_ids(link->data));
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *
list_waits(const QbotJobLog *log, gboolean with_job_ids)
{
    g_autoptr(GHashTable) lines = lines_new();

    for (guint i = 0; i < log->jobs->len; i++) {
        const QbotLoggedJob *job = qbot_job_log_at(log, i);
        Duration wait = {(gint64)job->start - job->eligible, 1};

        if (job->start == 0)
            continue;

        Line *line = line_for(lines, job->partition);

        line->jobs++;
        g_array_append_val(line->durations, wait);
        if (with_job_ids)
            g_hash_table_add(line->families, GUINT_TO_POINTER(job->id));
    }
    return list_lines(lines, describe_waits, with_job_ids);
}

static json_t *
local_time(gint64 time)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    g_autofree char *text = qbot_time_rfc3339(time, zone);

    return json_string(text);
}

json_t *
qbot_period_report_build(QbotTransaction *transaction, gint64 since, gint64 now, gboolean with_job_ids)
{
    g_autoptr(Line) total = line_new("");
    g_autoptr(GHashTable) causes = lines_new();
    g_autoptr(QbotJobLog) log = qbot_past_jobs_load(transaction, since);
    gint64 stuck_since = qbot_stuck_jobs_known_since(transaction);
    gint64 waits_since = qbot_past_jobs_oldest(transaction);

    qbot_stuck_jobs_each(transaction, since, visit_stuck_job, &(Lines){total, causes});
    count_last_job(total);
    return json_pack(
        "{s:i, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "version", 1, "since", local_time(since), "time",
        local_time(now), "stuck_since", local_time(stuck_since != 0 ? MAX(stuck_since, since) : now),
        "waits_since", local_time(waits_since != 0 ? MAX(waits_since, since) : since), "total",
        with_stuck_numbers(json_object(), total), "causes", list_lines(causes, describe_cause, with_job_ids),
        "waits", list_waits(log, with_job_ids));
}
