/* Whether people can be named and reached. */
#include "bot/base/secret.h"
#include "bot/base/user.h"
#include "bot/config/site_address.h"
#include "bot/doctor/checks.h"
#include "notifiers/notifier.h"

void
qbot_doctor_check_staff(QbotDoctor *doctor)
{
    for (char **entry = doctor->config->users.staff; *entry != NULL; entry++) {
        guint32 id = 0;

        if (**entry == '@' ? qbot_group_id(*entry + 1, &id) : qbot_user_id(*entry, &id))
            continue;
        qbot_doctor_note(doctor, "staff", QBOT_CHECK_WARNING, "this host has no %s %s",
                         **entry == '@' ? "group" : "user", *entry);
        qbot_doctor_advise(doctor, "Correct [users] staff in %s; a group is written @name",
                           qbot_doctor_config_file(doctor));
    }
}

static void
check_map(QbotDoctor *doctor)
{
    g_autoptr(GError) error = NULL;
    guint count = 0;

    if (qbot_site_address_check_map(doctor->config, &count, &error)) {
        qbot_doctor_note(doctor, "addresses", QBOT_CHECK_OK, "%u in %s", count,
                         doctor->config->users.address_map);
        return;
    }
    qbot_doctor_note(doctor, "addresses", QBOT_CHECK_FAILED, "%s", error->message);
    qbot_doctor_advise(
        doctor,
        "[users] address_map must be a file that user %s can read, with a user's name and one address on "
        "each line",
        doctor->user);
}

static void
check_command(QbotDoctor *doctor)
{
    const char *user = doctor->job_owner != NULL ? doctor->job_owner : doctor->user;
    g_autoptr(GError) error = NULL;
    g_autofree char *address = NULL;

    if (qbot_site_address_run_command(doctor->config, user, &address, &error)) {
        qbot_doctor_note(doctor, "addresses", QBOT_CHECK_OK, "address_command gives %s for %s",
                         address != NULL ? address : "no address", user);
        return;
    }
    qbot_doctor_note(doctor, "addresses", QBOT_CHECK_FAILED, "%s", error->message);
    qbot_doctor_advise(
        doctor,
        "Run the command as user %s, with \"%s\" as its last argument. It must print one address, or "
        "nothing for a user who has none, and exit 0",
        doctor->user, user);
}

void
qbot_doctor_check_addresses(QbotDoctor *doctor)
{
    const QbotConfig *config = doctor->config;

    if (config->users.address_map != NULL)
        check_map(doctor);
    if (config->users.address_command != NULL)
        check_command(doctor);
    if (config->users.mail_domain != NULL)
        qbot_doctor_note(doctor, "addresses", QBOT_CHECK_OK, "NAME@%s", config->users.mail_domain);
    if (config->users.address_map != NULL || config->users.address_command != NULL ||
        config->users.mail_domain != NULL)
        return;
    qbot_doctor_note(doctor, "addresses", config->users.opt_out ? QBOT_CHECK_FAILED : QBOT_CHECK_WARNING,
                     "users have no site address, so each must give one and confirm it");
    qbot_doctor_advise(doctor, "Set [users] mail_domain, address_map or address_command in %s",
                       qbot_doctor_config_file(doctor));
}

/* FALSE where the secret cannot be had, and a live check would only say so again. */
static gboolean
check_secret(QbotDoctor *doctor, const char *channel, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *secret = qbot_secret_read(path, &error);

    if (secret != NULL && qbot_secret_check_mode(path, &error))
        return TRUE;
    qbot_doctor_note(doctor, channel, QBOT_CHECK_FAILED, "%s", error->message);
    qbot_doctor_advise(
        doctor, "%s must hold the secret alone, and only root and the daemon's user may read or change it",
        path);
    return secret != NULL;
}

static void
check_channel(QbotDoctor *doctor, const QbotNotifier *notifier)
{
    const QbotConfig *config = doctor->config;

    QBOT_EACH (const QbotField, field, config->fields) {
        if (field->key->kind != &qbot_value_secret_file ||
            !g_str_equal(field->section, notifier->channel.name))
            continue;

        const char *path = *(char **)field->value;

        if (path != NULL && !check_secret(doctor, notifier->channel.name, path))
            return;
    }

    QbotSender *sender = notifier->open(config, doctor->templates);
    g_auto(QbotOutcome) outcome = notifier->check(sender);

    notifier->close(sender);
    qbot_doctor_note(doctor, notifier->channel.name,
                     outcome.result == QBOT_SEND_DELIVERED ? QBOT_CHECK_OK : QBOT_CHECK_FAILED, "%s",
                     outcome.answer);
    if (outcome.result == QBOT_SEND_RETRY || outcome.result == QBOT_SEND_RETRY_ONE)
        qbot_doctor_advise(doctor,
                           "See that the service is up, and that this host reaches it as [%s] in %s says",
                           notifier->channel.name, qbot_doctor_config_file(doctor));
    else if (outcome.result != QBOT_SEND_DELIVERED)
        qbot_doctor_advise(doctor, "Mend [%s] in %s, or what it names, and then run: systemctl reload qbot",
                           notifier->channel.name, qbot_doctor_config_file(doctor));
}

void
qbot_doctor_check_channels(QbotDoctor *doctor)
{
    gboolean has_one = FALSE;

    QBOT_EACH_NOTIFIER (notifier) {
        if (qbot_notifier_is_enabled(notifier, doctor->config)) {
            check_channel(doctor, notifier);
            has_one = TRUE;
        }
    }
    if (!has_one) {
        g_autofree char *sections = qbot_notifiers_list("[{name}]");

        qbot_doctor_note(doctor, "channels", QBOT_CHECK_FAILED,
                         "none is set up, so nobody can be told anything");
        qbot_doctor_advise(doctor, "Add an %s section to %s", sections, qbot_doctor_config_file(doctor));
    }
    if (doctor->config->trial.to != NULL) {
        qbot_doctor_note(doctor, "trial", QBOT_CHECK_WARNING, "every message goes to %s, and none to users",
                         doctor->config->trial.to);
        qbot_doctor_advise(doctor, "To go live, take [trial] out of %s and run: systemctl reload qbot",
                           qbot_doctor_config_file(doctor));
    }
}
