/* What the daemon needs of its host: Slurm, MUNGE and a store. */
#include "bot/cluster/cluster.h"
#include "bot/control/credential.h"
#include "bot/doctor/checks.h"
#include "bot/message/quantity.h"
#include "bot/store/outbox_upkeep.h"

#include <errno.h>
#include <stdint.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    FIRST_POLL_TENTHS = 150, /* of a second, to wait for a daemon that has only just started */
    LOW_SPACE_MB = 50,
};

static void
note_slurm_failure(QbotDoctor *doctor, const char *reason)
{
    qbot_doctor_note(doctor, "slurm", QBOT_CHECK_FAILED, "%s", reason);
    qbot_doctor_advise(doctor,
                       "Make \"squeue\" work for user %s on this host: it needs slurm.conf, slurmctld, and "
                       "munged or, with auth/slurm, "
                       "sackd. This qbot was built for Slurm %s; rebuild it after a major upgrade",
                       doctor->user, qbot_cluster_built_for());
}

static void
check_snapshot(QbotDoctor *doctor, const QbotSnapshot *snapshot)
{
    g_autofree char *hidden = qbot_hidden_describe(snapshot->hidden);

    qbot_doctor_note(
        doctor, "slurm", QBOT_CHECK_OK, "cluster %s runs Slurm %s (qbot was built for %s); jobs listed: %u",
        snapshot->cluster_name, snapshot->slurm_version, qbot_cluster_built_for(), snapshot->jobs->len);
    if (snapshot->jobs->len > 0) {
        const QbotJob *newest = g_ptr_array_index(snapshot->jobs, snapshot->jobs->len - 1);

        doctor->job_owner = g_strdup(qbot_snapshot_user_name(snapshot, newest->uid));
    }
    qbot_doctor_check_site(doctor, snapshot);
    if (snapshot->hidden == 0) {
        qbot_doctor_note(doctor, "visibility", QBOT_CHECK_OK, "PrivateData hides nothing from user %s",
                         doctor->user);
        return;
    }
    qbot_doctor_note(
        doctor, "visibility", QBOT_CHECK_FAILED,
        "Slurm's PrivateData hides %s from user %s, so stuck jobs are missed or poorly explained", hidden,
        doctor->user);
    qbot_doctor_advise(doctor,
                       "Run: sacctmgr modify user %s set AdminLevel=Operator\n"
                       "If slurmdbd does not know the user, first run: sacctmgr add user %s Account=root\n"
                       "Without slurmdbd, take those values out of PrivateData in slurm.conf",
                       doctor->user, doctor->user);
}

static void
check_backoff(QbotDoctor *doctor, const QbotSnapshot *snapshot)
{
    gint64 gap = doctor->service->poll_gap(doctor->service->daemon),
           interval = doctor->config->watch.interval;
    double wait = (double)MAX(snapshot->controller_wait, 0) / G_USEC_PER_SEC;
    g_autofree char *apart = qbot_say_duration(gap), *wanted = qbot_say_duration(interval);

    if (gap <= interval) {
        qbot_doctor_note(doctor, "load", QBOT_CHECK_OK,
                         "polls are %s apart; the last took %.2f seconds of slurmctld's time", apart, wait);
        return;
    }
    qbot_doctor_note(
        doctor, "load", QBOT_CHECK_WARNING,
        "qbot backs off: polls are %s apart instead of %s, so that they take at most 2%% of slurmctld's "
        "time. The last took %.2f seconds",
        apart, wanted, wait);
    qbot_doctor_advise(
        doctor,
        "Alerts still leave, but later. If the queue is not large, see with \"sdiag\" why slurmctld is "
        "slow. If it is, raise [watch] interval in %s",
        qbot_doctor_config_file(doctor));
}

/* Only the poller's thread may call libslurm, so inside the daemon this goes by the last poll. */
static void
check_last_poll(QbotDoctor *doctor)
{
    for (int tenths = 0; tenths < FIRST_POLL_TENTHS; tenths++) {
        g_autofree char *failure = doctor->service->poll_error(doctor->service->daemon);
        g_autoptr(QbotSurvey) survey = doctor->service->survey(doctor->service->daemon);

        if (failure != NULL) {
            note_slurm_failure(doctor, failure);
            return;
        }
        if (survey != NULL && doctor->service->knows_queue(doctor->service->daemon)) {
            check_snapshot(doctor, survey->snapshot);
            check_backoff(doctor, survey->snapshot);
            return;
        }
        g_usleep(G_USEC_PER_SEC / 10);
    }
    note_slurm_failure(doctor, "the daemon is still waiting for slurmctld to answer");
}

void
qbot_doctor_check_slurm(QbotDoctor *doctor)
{
    if (doctor->service != NULL) {
        check_last_poll(doctor);
        return;
    }

    g_autoptr(GError) error = NULL;
    g_autoptr(QbotSnapshot) snapshot = qbot_cluster_init(&error) ? qbot_cluster_load(&error) : NULL;

    if (snapshot != NULL)
        check_snapshot(doctor, snapshot);
    else
        note_slurm_failure(doctor, error->message);
}

void
qbot_doctor_check_munge(QbotDoctor *doctor)
{
    const QbotConfig *config = doctor->config;

    /* If Slurm needs MUNGE, the check of Slurm finds that out. */
    if (config->control.listen == NULL && config->control.server == NULL) {
        qbot_doctor_note(doctor, "munge", QBOT_CHECK_OK,
                         "qbot needs none without [control] listen or server");
        return;
    }

    g_autoptr(GError) error = NULL;
    g_autofree char *credential = qbot_credential_encode_request(geteuid(), "doctor", "doctor", "", &error);
    g_auto(QbotPayload) payload = {0};
    guint32 writer = 0;

    if (credential == NULL || !qbot_credential_decode_request(credential, &writer, &payload, &error)) {
        qbot_doctor_note(doctor, "munge", QBOT_CHECK_FAILED, "%s", error->message);
        qbot_doctor_advise(
            doctor,
            "Login nodes prove to the daemon who is calling by MUNGE, even where Slurm uses auth/slurm. "
            "Give them and the daemon's host one key, and on each run: systemctl start munge");
    } else if (config->control.listen != NULL && doctor->service != NULL) {
        qbot_doctor_note(doctor, "munge", QBOT_CHECK_OK, "works; login nodes reach %s with daemon_user = %s",
                         config->control.listen, doctor->user);
    } else {
        qbot_doctor_note(doctor, "munge", QBOT_CHECK_OK, "works");
    }
}

static gboolean
check_folder(QbotDoctor *doctor)
{
    const char *path = doctor->config->store.path;
    g_autofree char *folder = g_path_get_dirname(path);
    const char *closed = access(folder, W_OK | X_OK) != 0 ? folder : NULL;
    struct statvfs disk;

    if (closed == NULL && access(path, R_OK | W_OK) != 0 && errno != ENOENT)
        closed = path;
    if (closed != NULL) {
        qbot_doctor_note(doctor, "store", QBOT_CHECK_FAILED, "user %s cannot write to %s: %s", doctor->user,
                         closed, g_strerror(errno));
        qbot_doctor_advise(
            doctor,
            "Make the folder %s, and give it and its files to the daemon's user; or change [store] path",
            folder);
        return FALSE;
    }
    if (statvfs(folder, &disk) != 0 || disk.f_blocks == 0 ||
        disk.f_bavail * disk.f_frsize >> 20 >= LOW_SPACE_MB)
        return TRUE;
    qbot_doctor_note(doctor, "store", disk.f_bavail == 0 ? QBOT_CHECK_FAILED : QBOT_CHECK_WARNING,
                     "the disk of %s has only %ju kB free", folder,
                     (uintmax_t)(disk.f_bavail * disk.f_frsize >> 10));
    qbot_doctor_advise(doctor, "Free some space: on a full disk qbot can neither record nor send");
    return FALSE;
}

static gboolean
check_outbox(QbotDoctor *doctor, QbotStore *store, GError **error)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(store);
    QbotBacklog all = {0};

    QBOT_EACH_NOTIFIER (notifier) {
        QbotBacklog backlog =
            qbot_outbox_backlog(transaction, notifier->channel.name, g_get_real_time() / G_USEC_PER_SEC);

        all.queued += backlog.queued;
        all.failed += backlog.failed;
    }
    if (!qbot_transaction_commit(transaction, error))
        return FALSE;
    qbot_doctor_note(doctor, "store", all.failed > 0 ? QBOT_CHECK_WARNING : QBOT_CHECK_OK,
                     "%s; in the outbox, %" G_GINT64_FORMAT " waiting and %" G_GINT64_FORMAT " failed",
                     doctor->config->store.path, all.queued, all.failed);
    if (all.failed > 0)
        qbot_doctor_advise(doctor, "\"qbot outbox\" says why, and retries or drops them");
    return TRUE;
}

static gboolean
check_contents(QbotDoctor *doctor, GError **error)
{
    if (doctor->service != NULL)
        return check_outbox(doctor, doctor->service->store, error);

    g_autoptr(QbotStore) copy = qbot_store_open_copy(doctor->config->store.path, error);

    return copy != NULL && check_outbox(doctor, copy, error);
}

void
qbot_doctor_check_store(QbotDoctor *doctor)
{
    g_autoptr(GError) error = NULL;

    if (!check_folder(doctor) || check_contents(doctor, &error))
        return;
    qbot_doctor_note(doctor, "store", QBOT_CHECK_FAILED, "%s", error->message);
    qbot_doctor_advise(doctor, "With the daemon stopped, put back a backup of %s that this release wrote",
                       doctor->config->store.path);
}
