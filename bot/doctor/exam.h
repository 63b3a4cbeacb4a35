/* The checks, for the files of bot/doctor/ alone. */
#pragma once

#include "bot/daemon/service.h"

typedef struct {
    const QbotConfig *config;
    const QbotTemplates *templates;
    QbotService *service; /* NULL outside the daemon */
    const char *user;     /* of this process */
    char *job_owner;      /* nullable: someone real, to try address_command on */
    json_t *checks;
} QbotExam;

typedef enum {
    QBOT_HEALTH_OK,
    QBOT_HEALTH_WARNING,
    QBOT_HEALTH_FAILED,
} QbotHealth;

/* Adds a finding. All but a good one need a cure, which follows at once. */
void qbot_exam_note(QbotExam *exam, const char *check, QbotHealth health, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
void qbot_exam_cure(QbotExam *exam, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The configuration file's name, for a cure. */
const char *qbot_exam_file(const QbotExam *exam);

void qbot_exam_slurm(QbotExam *exam);
void qbot_exam_munge(QbotExam *exam);
void qbot_exam_store(QbotExam *exam);
void qbot_exam_staff(QbotExam *exam);
void qbot_exam_addresses(QbotExam *exam);
void qbot_exam_channels(QbotExam *exam);
