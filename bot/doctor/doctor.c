#include "bot/doctor/doctor.h"

#include "bot/base/text.h"
#include "bot/doctor/checks.h"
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
qbot_doctor_note(QbotDoctor *doctor, const char *check, QbotCheckState state, const char *format, ...)
{
    static const char *const states[] = {
        [QBOT_CHECK_OK] = "ok", [QBOT_CHECK_WARNING] = "warning", [QBOT_CHECK_FAILED] = "failed"};
    va_list arguments;

    va_start(arguments, format);
    json_array_append_new(doctor->checks, json_pack("{ss ss so sn}", "check", check, "state", states[state],
                                                    "text", format_text(format, arguments), "cure"));
    va_end(arguments);
}

void
qbot_doctor_advise(QbotDoctor *doctor, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    json_object_set_new(json_array_get(doctor->checks, json_array_size(doctor->checks) - 1), "cure",
                        format_text(format, arguments));
    va_end(arguments);
}

const char *
qbot_doctor_config_file(const QbotDoctor *doctor)
{
    return doctor->config->path != NULL ? doctor->config->path : QBOT_CONFIG_DEFAULT_PATH;
}

static QbotDoctor
begin(const QbotConfig *config)
{
    return (QbotDoctor){.config = config, .user = g_get_user_name(), .checks = json_array()};
}

static json_t *
finish(QbotDoctor *doctor)
{
    g_autofree char *user = qbot_text_line(doctor->user, 100);
    gboolean all_passed = TRUE;

    for (gsize i = 0; i < json_array_size(doctor->checks); i++)
        all_passed &=
            g_strcmp0(json_string_value(json_object_get(json_array_get(doctor->checks, i), "state")),
                      "failed") != 0;
    g_free(doctor->job_owner);
    return json_pack("{si sb sb ss so}", "version", 1, "ok", all_passed, "by_daemon", doctor->service != NULL,
                     "user", user, "checks", doctor->checks);
}

static void
note_bad_file(QbotDoctor *doctor, const char *check, const GError *problem)
{
    qbot_doctor_note(doctor, check, QBOT_CHECK_FAILED, "%s", problem->message);
    qbot_doctor_advise(
        doctor, "Mend that file, and let user %s read it. Until then the daemon can neither start nor reload",
        doctor->user);
}

/* The files are read afresh, since what is on disk is what the next start or reload will get. */
static void
check_files(QbotDoctor *doctor)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(QbotConfig) config = qbot_config_load(doctor->config->path, qbot_channels, &error);

    if (config == NULL) {
        note_bad_file(doctor, "configuration", error);
        return;
    }
    qbot_doctor_note(doctor, "configuration", config->path != NULL ? QBOT_CHECK_OK : QBOT_CHECK_WARNING,
                     "%s%s", qbot_doctor_config_file(doctor),
                     config->path != NULL ? "" : " does not exist, so the defaults apply");
    if (config->path == NULL)
        qbot_doctor_advise(doctor, "Write it (see \"man qbot.ini\"), or name another file with -c");

    g_autoptr(QbotTemplates) templates = qbot_templates_load(config->site.templates, &error);

    if (templates == NULL)
        note_bad_file(doctor, "templates", error);
    else
        qbot_doctor_note(doctor, "templates", QBOT_CHECK_OK, "%s",
                         config->site.templates != NULL ? config->site.templates : "built in");
}

static void
check_the_rest(QbotDoctor *doctor)
{
    qbot_doctor_check_slurm(doctor);
    qbot_doctor_check_munge(doctor);
    qbot_doctor_check_store(doctor);
    qbot_doctor_check_staff(doctor);
    qbot_doctor_check_addresses(doctor);
    qbot_doctor_check_channels(doctor);
    qbot_doctor_check_web(doctor);
}

json_t *
qbot_doctor_in_daemon(const QbotService *service, const QbotSetup *setup)
{
    QbotDoctor doctor = begin(setup->config);

    doctor.service = service;
    doctor.templates = setup->templates;
    check_files(&doctor);
    qbot_doctor_note(&doctor, "daemon", geteuid() == 0 ? QBOT_CHECK_WARNING : QBOT_CHECK_OK,
                     "qbot " QBOT_VERSION " runs as user %s, who makes these checks", doctor.user);
    if (geteuid() == 0)
        qbot_doctor_advise(&doctor,
                           "qbot needs no privilege: give it a user of its own, as qbot.service does");
    check_the_rest(&doctor);
    return finish(&doctor);
}

json_t *
qbot_doctor_alone(const QbotConfig *config, const GError *no_daemon)
{
    g_autoptr(QbotTemplates) built_in = qbot_templates_load(NULL, NULL);
    g_autofree char *reason = g_strndup(no_daemon->message, strcspn(no_daemon->message, "\n"));
    QbotDoctor doctor = begin(config);

    doctor.templates = built_in;
    check_files(&doctor);
    /* A login node has no store and no channels of its own. */
    if (config->control.server != NULL && config->control.listen == NULL) {
        qbot_doctor_note(&doctor, "daemon", QBOT_CHECK_FAILED, "%s", reason);
        qbot_doctor_advise(
            &doctor,
            "Run \"qbot doctor\" on the host of %s. The daemon must run there with [control] listen set, "
            "and no firewall in the way",
            config->control.server);
        qbot_doctor_check_munge(&doctor);
        return finish(&doctor);
    }
    qbot_doctor_note(&doctor, "daemon", QBOT_CHECK_WARNING, "%s", reason);
    qbot_doctor_advise(
        &doctor,
        "Run \"systemctl start qbot\", and then \"qbot doctor\" again. These checks were made as user %s; "
        "what counts is what the daemon's user can see and read",
        doctor.user);
    qbot_notifiers_init();
    check_the_rest(&doctor);
    return finish(&doctor);
}

json_t *
qbot_doctor_bad_config(const GError *problem)
{
    QbotDoctor doctor = begin(NULL);

    note_bad_file(&doctor, "configuration", problem);
    return finish(&doctor);
}
