/* The controller's records of one job or of one owner, read in a single RPC. */
#pragma once

#include "bot/cluster/snapshot.h"

typedef struct job_info_msg QbotJobList;

/* All the records of an array or a hetjob. QBOT_ERROR_NOT_FOUND where Slurm shows no such job. */
QbotJobList *qbot_job_list_of_job(guint32 job, GError **error);

/* This makes the controller go through its whole queue, though it sends only the owner's jobs. */
QbotJobList *qbot_job_list_of_owner(guint32 uid, GError **error);

void qbot_job_list_free(QbotJobList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotJobList, qbot_job_list_free)

/* The list must be that of a job. */
guint32 qbot_job_list_owner(const QbotJobList *list);

/* The sum of what QbotJob.checksum would be for each record. */
guint32 qbot_job_list_checksum(const QbotJobList *list);
