#include "bot/doctor/doctor.h"

#include "bot/base/text.h"
#include "bot/doctor/exam.h"
#include "notifiers/notifier.h"

#include <string.h>
#include <unistd.h>

static json_t *format_text(const char *format, va_list arguments) G_GNUC_PRINTF(1, 0);

static json_t *
format_text(const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_autofree char *safe = qbot_text_paragraphs(text, 2000);

    return json_string(safe);
}

void
qbot_exam_note(QbotExam *exam, const char *check, QbotHealth health, const char *format, ...)
{
    static const char *const states[] = {
        [QBOT_HEALTH_OK] = "ok", [QBOT_HEALTH_WARNING] = "warning", [QBOT_HEALTH_FAILED] = "failed"};
    va_list arguments;

    va_start(arguments, format);
    json_array_append_new(exam->checks, json_pack("{ss ss so sn}", "check", check, "state", states[health],
                                                  "text", format_text(format, arguments), "cure"));
    va_end(arguments);
}

void
qbot_exam_cure(QbotExam *exam, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    json_object_set_new(json_array_get(exam->checks, json_array_size(exam->checks) - 1), "cure",
                        format_text(format, arguments));
    va_end(arguments);
}

const char *
qbot_exam_file(const QbotExam *exam)
{
    return exam->config->path != NULL ? exam->config->path : QBOT_CONFIG_DEFAULT_PATH;
}

static QbotExam
begin(const QbotConfig *config)
{
    return (QbotExam){.config = config, .user = g_get_user_name(), .checks = json_array()};
}

static json_t *
finish(QbotExam *exam)
{
    g_autofree char *user = qbot_text_line(exam->user, 100);
    gboolean is_well = TRUE;

    for (gsize i = 0; i < json_array_size(exam->checks); i++)
        is_well &= g_strcmp0(json_string_value(json_object_get(json_array_get(exam->checks, i), "state")),
                             "failed") != 0;
    g_free(exam->job_owner);
    return json_pack("{si sb sb ss so}", "version", 1, "ok", is_well, "by_daemon", exam->service != NULL,
                     "user", user, "checks", exam->checks);
}

static void
note_bad_file(QbotExam *exam, const char *check, const GError *problem)
{
    qbot_exam_note(exam, check, QBOT_HEALTH_FAILED, "%s", problem->message);
    qbot_exam_cure(
        exam, "Mend that file, and let user %s read it. Until then the daemon can neither start nor reload",
        exam->user);
}

/* As they are on disk, which is what the next start will read. */
static void
check_files(QbotExam *exam)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(QbotConfig) config = qbot_config_load(exam->config->path, &error);

    if (config == NULL) {
        note_bad_file(exam, "configuration", error);
        return;
    }
    qbot_exam_note(exam, "configuration", config->path != NULL ? QBOT_HEALTH_OK : QBOT_HEALTH_WARNING, "%s%s",
                   qbot_exam_file(exam),
                   config->path != NULL ? "" : " does not exist, so the defaults apply");
    if (config->path == NULL)
        qbot_exam_cure(exam, "Write it (see \"man qbot.ini\"), or name another file with -c");

    g_autoptr(QbotTemplates) templates = qbot_templates_load(config->site.templates, &error);

    if (templates == NULL)
        note_bad_file(exam, "templates", error);
    else
        qbot_exam_note(exam, "templates", QBOT_HEALTH_OK, "%s",
                       config->site.templates != NULL ? config->site.templates : "built in");
}

static void
check_the_rest(QbotExam *exam)
{
    qbot_exam_slurm(exam);
    qbot_exam_munge(exam);
    qbot_exam_store(exam);
    qbot_exam_staff(exam);
    qbot_exam_addresses(exam);
    qbot_exam_channels(exam);
}

json_t *
qbot_doctor_in_daemon(QbotService *service, const QbotSetup *setup)
{
    QbotExam exam = begin(setup->config);

    exam.service = service;
    exam.templates = setup->templates;
    check_files(&exam);
    qbot_exam_note(&exam, "daemon", geteuid() == 0 ? QBOT_HEALTH_WARNING : QBOT_HEALTH_OK,
                   "qbot " QBOT_VERSION " runs as user %s, who makes these checks", exam.user);
    if (geteuid() == 0)
        qbot_exam_cure(&exam, "qbot needs no privilege: give it a user of its own, as qbot.service does");
    check_the_rest(&exam);
    return finish(&exam);
}

json_t *
qbot_doctor_alone(const QbotConfig *config, const GError *no_daemon)
{
    g_autoptr(QbotTemplates) built_in = qbot_templates_load(NULL, NULL);
    g_autofree char *reason = g_strndup(no_daemon->message, strcspn(no_daemon->message, "\n"));
    QbotExam exam = begin(config);

    exam.templates = built_in;
    check_files(&exam);
    /* A login node has no store and no channels of its own. */
    if (config->control.server != NULL && config->control.listen == NULL) {
        qbot_exam_note(&exam, "daemon", QBOT_HEALTH_FAILED, "%s", reason);
        qbot_exam_cure(
            &exam,
            "Run \"qbot doctor\" on the host of %s. The daemon must run there with [control] listen set, "
            "and no firewall in the way",
            config->control.server);
        qbot_exam_munge(&exam);
        return finish(&exam);
    }
    qbot_exam_note(&exam, "daemon", QBOT_HEALTH_WARNING, "%s", reason);
    qbot_exam_cure(
        &exam,
        "Run \"systemctl start qbot\", and then \"qbot doctor\" again. These checks were made as user %s; "
        "what counts is what the daemon's user can see and read",
        exam.user);
    qbot_notifiers_init();
    check_the_rest(&exam);
    return finish(&exam);
}

json_t *
qbot_doctor_bad_config(const GError *problem)
{
    QbotExam exam = begin(NULL);

    note_bad_file(&exam, "configuration", problem);
    return finish(&exam);
}
