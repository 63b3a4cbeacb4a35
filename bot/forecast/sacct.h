/* Reads what `sacct --parsable2` prints, a line at a time. The first line names the columns. */
#pragma once

#include "bot/forecast/job_log.h"

/* The columns that the reader needs, and after them those that it uses if they are there. */
#define QBOT_SACCT_COLUMNS "JobID,User,Partition,Eligible,Start,End,Timelimit,ReqCPUS,State"
#define QBOT_SACCT_MORE_COLUMNS "JobIDRaw,ReqTRES"

enum {
    QBOT_SACCT_LONGEST_LINE = 1024 * 1024,
    QBOT_SACCT_MOST_JOBS = 50 * 1000 * 1000,
};

typedef struct QbotSacctReader QbotSacctReader;

/* It adds the jobs to the log. Times that name no zone are in this one. Both must outlive the reader. */
QbotSacctReader *qbot_sacct_reader_new(QbotJobLog *log, GTimeZone *zone);
void qbot_sacct_reader_free(QbotSacctReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotSacctReader, qbot_sacct_reader_free)

/* Changes the line. Job steps, and jobs that never became eligible, are passed over. An error gives the
 * number of the line. */
gboolean qbot_sacct_read_line(QbotSacctReader *reader, char *line, GError **error);

/* Fails if there was no heading, or if there were steps and no jobs. */
gboolean qbot_sacct_finish(const QbotSacctReader *reader, GError **error);

/* Reads a whole export, and changes the text. */
gboolean qbot_sacct_read_text(QbotJobLog *log, GTimeZone *zone, char *text, GError **error);
