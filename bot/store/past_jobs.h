/* The history that forecasts are learnt from. */
#pragma once

#include "bot/forecast/job_log.h"
#include "bot/store/store.h"

/* The history keeps no more than this many jobs, and none for longer than this. */
#define QBOT_HISTORY_JOBS 200000
#define QBOT_HISTORY_DAYS 90

/* Of a job that is there already, only the end is filled in. Returns how many rows were new or changed. */
gint64 qbot_past_jobs_save(QbotTransaction *transaction, const QbotJobLog *jobs);

/* Returns: (transfer full): the jobs that stopped waiting at or after that time, in that order. */
QbotJobLog *qbot_past_jobs_load(QbotTransaction *transaction, gint64 since);

void qbot_past_jobs_prune(QbotTransaction *transaction, gint64 now);

/* When the first job of the history stopped waiting, or 0 if it has none. */
gint64 qbot_past_jobs_oldest(QbotTransaction *transaction);
