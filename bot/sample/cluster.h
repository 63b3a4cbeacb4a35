/* A small made-up cluster, for `qbot preview` and for tests of the rules.
 *
 *   c1-c4  16 CPUs, 64000 MB, intel    batch (2 days); c3 and c4 are also long (14 days)
 *   g1     16 CPUs, 4 a100 GPUs        gpu (1 day)
 *   m1     32 CPUs, 512000 MB, amd     bigmem (1 day)
 *
 * One user has the account astro, a child of phys, and the QOS normal and large. There are 2 matlab licences.
 * Change any of it, and then survey it. */
#pragma once

#include "bot/diagnose/survey.h"

enum {
    QBOT_SAMPLE_UID = 1000,
    QBOT_SAMPLE_FIRST_JOB = 4701,
    QBOT_SAMPLE_TRES_GPU = QBOT_TRES_FIXED
};

typedef struct {
    QbotSnapshot *snapshot;
    QbotPartition *batch, *longer, *gpu, *bigmem;
    QbotQos *normal, *large;
    QbotAssociation *own, *account, *parent;
    QbotLicence *matlab;
} QbotSample;

QbotSample qbot_sample_new(gint64 now);

/* Finishes the snapshot and surveys it. The survey then owns everything. */
QbotSurvey *qbot_sample_survey(QbotSample *sample);

/* A pending job of one CPU and an hour, with the next id. */
QbotJob *qbot_sample_job(QbotSample *sample, QbotPartition *partition);

/* A job that has these nodes, a comma list, to itself. */
QbotJob *qbot_sample_running(QbotSample *sample, QbotPartition *partition, const char *nodes);

/* Gives the job extras of its own, which the caller may change. */
QbotExtras *qbot_sample_extras(QbotSample *sample, QbotJob *job);

void qbot_sample_ask_gpus(QbotSample *sample, QbotJob *job, gint64 per_node);
void qbot_sample_ask_licences(QbotSample *sample, QbotJob *job, gint64 count);
void qbot_sample_ask_size(QbotJob *job, gint32 nodes, gint32 tasks, gint32 cpus_per_task);

/* terms is written as Slurm shows a dependency, as in "afterok:4702(unfulfilled)". */
void qbot_sample_depend(QbotSample *sample, QbotJob *job, const char *terms);

QbotNode *qbot_sample_node(QbotSample *sample, const char *name);
const QbotNodeSet *qbot_sample_nodes(QbotSample *sample, const char *names);
QbotReservation *qbot_sample_reserve(QbotSample *sample, const char *name, const char *nodes, gint64 in,
                                     gint64 length);
void qbot_sample_limit(QbotSample *sample, QbotLimits *limits, QbotLimitKind kind, int tres, gint64 value);

/* An array by TRES with this one value, for a QbotUsage. */
const gint64 *qbot_sample_use(QbotSample *sample, int tres, gint64 value);
