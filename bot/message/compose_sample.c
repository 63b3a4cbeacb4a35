/* The sample digest of `qbot preview`. */
#include "bot/message/compose.h"
#include "bot/sample/cluster.h"

static QbotJob *
add_job(QbotSample *sample, const char *name, gint64 time_limit)
{
    QbotJob *job = qbot_sample_job(sample, sample->batch);

    job->name = name;
    job->time_limit = time_limit;
    return job;
}

static QbotSurvey *
survey_sample(gint64 now)
{
    QbotSample sample = qbot_sample_new(now);

    add_job(&sample, "train", 3 * QBOT_DAY);
    add_job(&sample, "train", 3 * QBOT_DAY);
    add_job(&sample, "tune", 20 * QBOT_DAY);
    qbot_sample_ask_size(add_job(&sample, "simulate", QBOT_DAY), 4, 4, 16);
    qbot_sample_ask_licences(&sample, add_job(&sample, "plot", QBOT_HOUR), 1);
    sample.matlab->used = sample.matlab->total;
    qbot_sample_running(&sample, sample.batch, "c1,c2,c3,c4");
    return qbot_sample_survey(&sample);
}

QbotMessage *
qbot_compose_sample_digest(const QbotRenderContext *context, gint64 now)
{
    g_autoptr(QbotSurvey) survey = survey_sample(now);
    g_auto(QbotContents) contents = qbot_contents_new();
    QbotEnding ending = {.job = QBOT_SAMPLE_FIRST_JOB - 1,
                         .name = "prepare",
                         .tasks = 1,
                         .resolution = QBOT_RESOLUTION_STARTED,
                         .time = now};
    gint64 start = now - now % QBOT_HOUR + 30 * QBOT_DAY;

    QBOT_EACH (const QbotProblem, problem, survey->problems) {
        QbotItem item = {.problem = *problem, .waited = 5 * QBOT_HOUR};

        g_ptr_array_ref(item.problem.jobs);
        g_array_append_val(contents.items, item);
    }
    qbot_contents_add_window(&contents, "firmware", start, start + 4 * QBOT_HOUR);
    g_array_append_val(contents.endings, ending);
    return qbot_compose_digest(&(QbotComposer){.context = *context, .survey = survey, .now = now}, &contents);
}
