/* The checks, for the files of bot/doctor/ alone. */
#pragma once

#include "bot/control/service.h"

typedef struct {
    const QbotConfig *config;
    const QbotTemplates *templates;
    const QbotService *service; /* NULL outside the daemon */
    const char *user;           /* of this process */
    char *job_owner;            /* nullable: someone real, to try address_command on */
    json_t *checks;
} QbotDoctor;

typedef enum {
    QBOT_CHECK_OK,
    QBOT_CHECK_WARNING,
    QBOT_CHECK_FAILED,
} QbotCheckState;

/* Adds a finding. Any but a good one must be followed at once by qbot_doctor_advise(), which says what to do.
 */
void qbot_doctor_note(QbotDoctor *doctor, const char *check, QbotCheckState state, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
void qbot_doctor_advise(QbotDoctor *doctor, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The configuration file's name, for the advice. */
const char *qbot_doctor_config_file(const QbotDoctor *doctor);

void qbot_doctor_check_slurm(QbotDoctor *doctor);
void qbot_doctor_check_site(QbotDoctor *doctor, const QbotSnapshot *snapshot);
void qbot_doctor_check_munge(QbotDoctor *doctor);
void qbot_doctor_check_store(QbotDoctor *doctor);
void qbot_doctor_check_staff(QbotDoctor *doctor);
void qbot_doctor_check_addresses(QbotDoctor *doctor);
void qbot_doctor_check_channels(QbotDoctor *doctor);
void qbot_doctor_check_web(QbotDoctor *doctor);
