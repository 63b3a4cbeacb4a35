#include "bot/forecast/sacct.h"

#include "bot/base/text.h"
#include "bot/cluster/job.h"
#include "bot/cluster/tres.h"
#include "bot/forecast/sacct_values.h"

#include <string.h>

#define HOW_TO_EXPORT "Make the file with: sacct -aXP -S START -o " QBOT_SACCT_COLUMNS

typedef enum {
    COLUMN_JOB,
    COLUMN_USER,
    COLUMN_PARTITION,
    COLUMN_ELIGIBLE,
    COLUMN_START,
    COLUMN_END,
    COLUMN_TIME_LIMIT,
    COLUMN_CPUS,
    /* An export may lack the rest. */
    COLUMN_STATE,
    COLUMN_RAW_ID,
    COLUMN_TRES,
    COLUMN_COUNT,
} Column;

/* The usual heading of each column, and then those that can stand in for it, best first. */
static const char *const headings[COLUMN_COUNT][4] = {
    [COLUMN_JOB] = {"JobID", "JobIDRaw"},
    [COLUMN_USER] = {"User", "UID"},
    [COLUMN_PARTITION] = {"Partition"},
    [COLUMN_ELIGIBLE] = {"Eligible"},
    [COLUMN_START] = {"Start"},
    [COLUMN_END] = {"End"},
    [COLUMN_TIME_LIMIT] = {"Timelimit", "TimelimitRaw"},
    [COLUMN_CPUS] = {"ReqCPUS", "NCPUS", "AllocCPUS"},
    [COLUMN_STATE] = {"State"},
    [COLUMN_RAW_ID] = {"JobIDRaw"},
    [COLUMN_TRES] = {"ReqTRES"},
};

/* sacct prints these as they were typed, so they may hold the separator, as in "-C 'intel|amd'". */
static const char *const free_text[] = {"Constraints", "JobName", "SubmitLine", "Comment", "WorkDir", NULL};

enum {
    MOST_TASKS = 4000000, /* the most that Slurm allows in an array */
};

struct QbotSacctReader {
    QbotJobLog *log;
    QbotZoneCache zone;
    guint64 line, steps;
    GPtrArray *fields; /* of the present line */

    /* These come from the heading. */
    guint width; /* 0 until it has been read */
    char separator;
    int places[COLUMN_COUNT];
    int first_free_text, last_free_text;
};

QbotSacctReader *
qbot_sacct_reader_new(QbotJobLog *log, GTimeZone *zone)
{
    QbotSacctReader *reader = g_new(QbotSacctReader, 1);

    *reader = (QbotSacctReader){.log = log,
                                .zone = {.zone = zone},
                                .fields = g_ptr_array_new(),
                                .first_free_text = -1,
                                .last_free_text = -1};
    return reader;
}

void
qbot_sacct_reader_free(QbotSacctReader *reader)
{
    if (reader != NULL)
        g_ptr_array_unref(reader->fields);
    g_free(reader);
}

/* Takes off blanks, and the quotes that a spreadsheet adds. */
static char *
trim(char *start, char *end)
{
    while (start < end && g_ascii_isspace(*start))
        start++;
    while (end > start && g_ascii_isspace(end[-1]))
        end--;
    if (end - start >= 2 && *start == '"' && end[-1] == '"') {
        start++;
        end--;
    }
    *end = '\0';
    return start;
}

/* Returns FALSE if every field is empty. */
static gboolean
split(char *line, char separator, GPtrArray *fields)
{
    gboolean has_text = FALSE;

    g_ptr_array_set_size(fields, 0);
    for (gboolean more = TRUE; more;) {
        char *end = strchrnul(line, separator);

        more = *end != '\0';
        g_ptr_array_add(fields, trim(line, end));
        has_text |= *(char *)fields->pdata[fields->len - 1] != '\0';
        line = end + more;
    }
    return has_text;
}

static int
find_heading(const GPtrArray *fields, const char *const *names)
{
    for (; *names != NULL; names++) {
        for (guint i = 0; i < fields->len; i++) {
            if (g_ascii_strcasecmp(fields->pdata[i], *names) == 0)
                return (int)i;
        }
    }
    return -1;
}

static gboolean
read_heading(QbotSacctReader *reader, GError **error)
{
    if (reader->fields->len == 1)
        return qbot_fail(error, QBOT_ERROR_FAILED, "the headings must be separated by \"|\". " HOW_TO_EXPORT);
    QBOT_EACH (const char, heading, reader->fields) {
        if (strchr(heading, '\r') != NULL)
            return qbot_fail(error, QBOT_ERROR_FAILED,
                             "the lines end in CR alone; save the file with LF or CRLF");
    }
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        reader->places[column] = find_heading(reader->fields, headings[column]);
        if (reader->places[column] < 0 && column < COLUMN_STATE)
            return qbot_fail(error, QBOT_ERROR_FAILED, "no column has the heading %s. " HOW_TO_EXPORT,
                             headings[column][0]);
    }
    for (const char *const *name = free_text; *name != NULL; name++) {
        int place = find_heading(reader->fields, (const char *const[]){*name, NULL});

        if (place >= 0 && (reader->first_free_text < 0 || place < reader->first_free_text))
            reader->first_free_text = place;
        reader->last_free_text = MAX(reader->last_free_text, place);
    }
    reader->width = reader->fields->len;
    return TRUE;
}

/* A line may have more fields than the heading if no column that is read lies between two of free text. */
static gboolean
check_width(const QbotSacctReader *reader, GError **error)
{
    const GPtrArray *fields = reader->fields;
    gboolean can_have_more = reader->first_free_text >= 0;

    if (fields->len == reader->width)
        return TRUE;
    for (Column column = 0; column < COLUMN_COUNT; column++)
        can_have_more &= reader->places[column] < reader->first_free_text ||
                         reader->places[column] > reader->last_free_text;
    if (fields->len > reader->width && can_have_more)
        return TRUE;
    return qbot_fail(error, QBOT_ERROR_FAILED, "it has %u field%s where the heading has %u%s", fields->len,
                     fields->len == 1 ? "" : "s", reader->width,
                     reader->first_free_text >= 0 ? ". Leave out columns of free text, such as JobName" : "");
}

static const char *
field(const QbotSacctReader *reader, Column column)
{
    int place = reader->places[column];
    guint extra = place > reader->last_free_text ? reader->fields->len - reader->width : 0;

    return place >= 0 ? reader->fields->pdata[place + extra] : "";
}

static gboolean
refuse(const QbotSacctReader *reader, Column column, const char *example, GError **error)
{
    g_autofree char *shown = qbot_text_line(field(reader, column), 40);

    return qbot_fail(error, QBOT_ERROR_FAILED, "%s is \"%s\", where sacct prints something like %s",
                     headings[column][0], shown, example);
}

/* "4701_[5-99%4]" stands for the tasks of an array that have not started. */
static gboolean
read_id(const QbotSacctReader *reader, QbotLoggedJob *job, GError **error)
{
    const char *label = field(reader, COLUMN_JOB), *raw = field(reader, COLUMN_RAW_ID);
    const char *list = strchr(label, '[');
    char *rest = NULL;

    if (!g_ascii_isdigit(*label) || label[strspn(label, "0123456789_+[]-,:%.")] != '\0')
        return refuse(reader, COLUMN_JOB, "4701 or 4701_5", error);
    job->label = label;
    job->id = (guint32)g_ascii_strtoull(*raw != '\0' ? raw : label, &rest, 10);
    /* Without JobIDRaw, the tasks of an array or the components of a hetjob still need ids that differ. */
    if (*rest == '_' || *rest == '+')
        job->id += (guint32)g_ascii_strtoull(rest + 1, NULL, 10);
    job->tasks = 1;
    if (list != NULL && job->start == 0) {
        g_autofree char *tasks = g_strndup(list + 1, strcspn(list + 1, "%]"));
        guint32 count = qbot_task_list_count(tasks);

        job->tasks = CLAMP(count, 1, MOST_TASKS);
    }
    return TRUE;
}

static gboolean
is_in_state(const QbotSacctReader *reader, const char *name, const char *code)
{
    const char *state = field(reader, COLUMN_STATE);

    return g_ascii_strncasecmp(state, name, strlen(name)) == 0 || g_ascii_strcasecmp(state, code) == 0;
}

static gboolean
read_times(QbotSacctReader *reader, QbotLoggedJob *job, GError **error)
{
    guint32 *times[] = {&job->eligible, &job->start, &job->end};

    for (Column column = COLUMN_ELIGIBLE; column <= COLUMN_END; column++) {
        if (!qbot_sacct_parse_time(field(reader, column), &reader->zone, times[column - COLUMN_ELIGIBLE]))
            return refuse(reader, column, "2027-01-12T14:10:00", error);
    }
    if (is_in_state(reader, "PENDING", "PD"))
        job->start = job->end = 0;
    /* Older releases give a job that was cancelled while it waited a start, which is the same as its end. */
    if (job->start == job->end &&
        (is_in_state(reader, "CANCELLED", "CA") || is_in_state(reader, "DEADLINE", "DL")))
        job->start = 0;
    /* A job that was cancelled before its begin time never waited. */
    if (job->start == 0 && job->end != 0 && job->end < job->eligible)
        job->eligible = 0;
    /* The hour that repeats when summer time ends can put a start before its eligible time. */
    if (job->start != 0) {
        job->start = MAX(job->start, job->eligible);
        job->end = job->end != 0 ? MAX(job->end, job->start) : 0;
    }
    return TRUE;
}

static gboolean
read_request(const QbotSacctReader *reader, QbotLoggedJob *job, GError **error)
{
    gint64 gpus = qbot_tres_count(field(reader, COLUMN_TRES), "gres/gpu");

    job->user = field(reader, COLUMN_USER);
    job->partition = field(reader, COLUMN_PARTITION);
    job->gpus = (guint32)CLAMP(gpus, 0, G_MAXINT32);
    if (!qbot_sacct_parse_time_limit(field(reader, COLUMN_TIME_LIMIT), &job->time_limit))
        return refuse(reader, COLUMN_TIME_LIMIT, "2-00:00:00", error);
    return qbot_sacct_parse_count(field(reader, COLUMN_CPUS), &job->cpus) ||
           refuse(reader, COLUMN_CPUS, "16", error);
}

static gboolean
is_step(const char *label)
{
    return g_ascii_isdigit(*label) && label[strcspn(label, ".[")] == '.';
}

/* Exports that were joined end to end repeat their heading. */
static gboolean
is_heading_again(const char *label)
{
    return g_ascii_strncasecmp(qbot_text_skip_bom(label), "JobID", strlen("JobID")) == 0;
}

static gboolean
read_job(QbotSacctReader *reader, GError **error)
{
    QbotLoggedJob job = {0};

    if (!check_width(reader, error))
        return FALSE;
    reader->steps += is_step(field(reader, COLUMN_JOB));
    if (is_step(field(reader, COLUMN_JOB)) || is_heading_again(field(reader, COLUMN_JOB)))
        return TRUE;
    if (!read_times(reader, &job, error) || !read_id(reader, &job, error) ||
        !read_request(reader, &job, error))
        return FALSE;
    if (reader->log->jobs->len == QBOT_SACCT_MOST_JOBS)
        return qbot_fail(error, QBOT_ERROR_FAILED, "there are more than %d jobs; export a shorter period",
                         QBOT_SACCT_MOST_JOBS);
    if (job.eligible != 0)
        qbot_job_log_add(reader->log, &job);
    return TRUE;
}

gboolean
qbot_sacct_read_line(QbotSacctReader *reader, char *line, GError **error)
{
    reader->line++;
    /* sacct's --delimiter can choose another separator. */
    if (reader->width == 0) {
        const char *separator = strpbrk(line, strchr(line, '|') != NULL ? "|" : ",;\t");

        reader->separator = *(separator != NULL ? separator : "|");
    }
    if (!split(reader->line == 1 ? (char *)qbot_text_skip_bom(line) : line, reader->separator,
               reader->fields) ||
        (reader->width == 0 ? read_heading(reader, error) : read_job(reader, error)))
        return TRUE;
    g_prefix_error(error, "line %" G_GUINT64_FORMAT ": ", reader->line);
    return FALSE;
}

gboolean
qbot_sacct_finish(const QbotSacctReader *reader, GError **error)
{
    if (reader->steps > 0 && reader->log->jobs->len == 0)
        return qbot_fail(error, QBOT_ERROR_FAILED,
                         "it has job steps, such as 4701.0, but no job that was eligible");
    return reader->width > 0 || qbot_fail(error, QBOT_ERROR_FAILED, "it is empty. " HOW_TO_EXPORT);
}

gboolean
qbot_sacct_read_text(QbotJobLog *log, GTimeZone *zone, char *text, GError **error)
{
    g_autoptr(QbotSacctReader) reader = qbot_sacct_reader_new(log, zone);

    while (text != NULL) {
        if (!qbot_sacct_read_line(reader, strsep(&text, "\n"), error))
            return FALSE;
    }
    return qbot_sacct_finish(reader, error);
}
