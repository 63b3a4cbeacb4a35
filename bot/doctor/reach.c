/* Whether people can be named and reached. */
#include "bot/base/secret.h"
#include "bot/base/user.h"
#include "bot/daemon/address.h"
#include "bot/doctor/exam.h"
#include "notifiers/notifier.h"

void
qbot_exam_staff(QbotExam *exam)
{
    for (char **entry = exam->config->users.staff; *entry != NULL; entry++) {
        guint32 id = 0;

        if (**entry == '@' ? qbot_group_id(*entry + 1, &id) : qbot_user_id(*entry, &id))
            continue;
        qbot_exam_note(exam, "staff", QBOT_HEALTH_WARNING, "this host has no %s %s",
                       **entry == '@' ? "group" : "user", *entry);
        qbot_exam_cure(exam, "Correct [users] staff in %s; a group is written @name", qbot_exam_file(exam));
    }
}

static void
check_map(QbotExam *exam)
{
    g_autoptr(GError) error = NULL;
    guint count = 0;

    if (qbot_site_address_check_map(exam->config, &count, &error)) {
        qbot_exam_note(exam, "addresses", QBOT_HEALTH_OK, "%u in %s", count, exam->config->users.address_map);
        return;
    }
    qbot_exam_note(exam, "addresses", QBOT_HEALTH_FAILED, "%s", error->message);
    qbot_exam_cure(
        exam,
        "[users] address_map must be a file that user %s can read, with a user's name and one address on "
        "each line",
        exam->user);
}

static void
check_command(QbotExam *exam)
{
    const char *user = exam->job_owner != NULL ? exam->job_owner : exam->user;
    g_autoptr(GError) error = NULL;
    g_autofree char *address = NULL;

    if (qbot_site_address_run_command(exam->config, user, &address, &error)) {
        qbot_exam_note(exam, "addresses", QBOT_HEALTH_OK, "address_command gives %s for %s",
                       address != NULL ? address : "no address", user);
        return;
    }
    qbot_exam_note(exam, "addresses", QBOT_HEALTH_FAILED, "%s", error->message);
    qbot_exam_cure(
        exam,
        "Run the command as user %s, with \"%s\" as its last argument. It must print one address, or "
        "nothing for a user who has none, and exit 0",
        exam->user, user);
}

void
qbot_exam_addresses(QbotExam *exam)
{
    const QbotConfig *config = exam->config;

    if (config->users.address_map != NULL)
        check_map(exam);
    if (config->users.address_command != NULL)
        check_command(exam);
    if (config->users.mail_domain != NULL)
        qbot_exam_note(exam, "addresses", QBOT_HEALTH_OK, "NAME@%s", config->users.mail_domain);
    if (config->users.address_map != NULL || config->users.address_command != NULL ||
        config->users.mail_domain != NULL)
        return;
    qbot_exam_note(exam, "addresses", config->users.opt_out ? QBOT_HEALTH_FAILED : QBOT_HEALTH_WARNING,
                   "users have no site address, so each must give one and confirm it");
    qbot_exam_cure(exam, "Set [users] mail_domain, address_map or address_command in %s",
                   qbot_exam_file(exam));
}

/* FALSE where the secret cannot be had, and a live check would only say so again. */
static gboolean
check_secret(QbotExam *exam, const char *channel, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *secret = qbot_secret_read(path, &error);

    if (secret != NULL && qbot_secret_check_mode(path, &error))
        return TRUE;
    qbot_exam_note(exam, channel, QBOT_HEALTH_FAILED, "%s", error->message);
    qbot_exam_cure(exam,
                   "%s must hold the secret alone, and only root and the daemon's user may read or change it",
                   path);
    return secret != NULL;
}

static void
check_channel(QbotExam *exam, QbotChannel channel)
{
    const QbotConfig *config = exam->config;
    const QbotNotifier *notifier = qbot_notifier_get(channel);
    const char *const secrets[] = {
        [QBOT_CHANNEL_EMAIL] = config->email.password_file,
        [QBOT_CHANNEL_SLACK] = config->slack.token_file,
        [QBOT_CHANNEL_TEAMS] = config->teams.webhook_file,
    };

    if (secrets[channel] != NULL && !check_secret(exam, notifier->name, secrets[channel]))
        return;

    QbotSender *sender = notifier->open(config, exam->templates);
    g_auto(QbotOutcome) outcome = notifier->check(sender);

    notifier->close(sender);
    qbot_exam_note(exam, notifier->name,
                   outcome.result == QBOT_SEND_DELIVERED ? QBOT_HEALTH_OK : QBOT_HEALTH_FAILED, "%s",
                   outcome.answer);
    if (outcome.result == QBOT_SEND_RETRY || outcome.result == QBOT_SEND_RETRY_ONE)
        qbot_exam_cure(exam, "See that the service is up, and that this host reaches it as [%s] in %s says",
                       notifier->name, qbot_exam_file(exam));
    else if (outcome.result != QBOT_SEND_DELIVERED)
        qbot_exam_cure(exam, "Mend [%s] in %s, or what it names, and then run: systemctl reload qbot",
                       notifier->name, qbot_exam_file(exam));
}

void
qbot_exam_channels(QbotExam *exam)
{
    gboolean has_one = FALSE;

    for (QbotChannel channel = 0; channel < QBOT_CHANNEL_COUNT; channel++) {
        if (qbot_notifier_get(channel)->enabled(exam->config)) {
            check_channel(exam, channel);
            has_one = TRUE;
        }
    }
    if (!has_one) {
        qbot_exam_note(exam, "channels", QBOT_HEALTH_FAILED,
                       "none is set up, so nobody can be told anything");
        qbot_exam_cure(exam, "Add an [email], [slack] or [teams] section to %s", qbot_exam_file(exam));
    }
    if (exam->config->trial.to != NULL) {
        qbot_exam_note(exam, "trial", QBOT_HEALTH_WARNING, "every message goes to %s, and none to users",
                       exam->config->trial.to);
        qbot_exam_cure(exam, "To go live, take [trial] out of %s and run: systemctl reload qbot",
                       qbot_exam_file(exam));
    }
}
