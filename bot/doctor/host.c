/* What the daemon needs of its host: Slurm, MUNGE and a store. */
#include "bot/cluster/cluster.h"
#include "bot/control/seal.h"
#include "bot/doctor/exam.h"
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
note_slurm_failure(QbotExam *exam, const char *reason)
{
    qbot_exam_note(exam, "slurm", QBOT_HEALTH_FAILED, "%s", reason);
    qbot_exam_cure(
        exam,
        "Make \"squeue\" work for user %s on this host: it needs slurm.conf, munged and slurmctld. This "
        "qbot was built for Slurm %s; rebuild it after a major upgrade",
        exam->user, qbot_cluster_built_for());
}

static void
check_snapshot(QbotExam *exam, const QbotSnapshot *snapshot)
{
    g_autofree char *hidden = qbot_hidden_describe(snapshot->hidden);

    qbot_exam_note(
        exam, "slurm", QBOT_HEALTH_OK, "cluster %s runs Slurm %s (qbot was built for %s); jobs listed: %u",
        snapshot->cluster_name, snapshot->slurm_version, qbot_cluster_built_for(), snapshot->jobs->len);
    if (snapshot->jobs->len > 0) {
        const QbotJob *newest = g_ptr_array_index(snapshot->jobs, snapshot->jobs->len - 1);

        exam->job_owner = g_strdup(qbot_snapshot_user_name(snapshot, newest->uid));
    }
    if (snapshot->hidden == 0) {
        qbot_exam_note(exam, "visibility", QBOT_HEALTH_OK, "PrivateData hides nothing from user %s",
                       exam->user);
        return;
    }
    qbot_exam_note(exam, "visibility", QBOT_HEALTH_FAILED,
                   "Slurm's PrivateData hides %s from user %s, so stuck jobs are missed or poorly explained",
                   hidden, exam->user);
    qbot_exam_cure(exam,
                   "Run: sacctmgr modify user %s set AdminLevel=Operator\n"
                   "If slurmdbd does not know the user, first run: sacctmgr add user %s Account=root\n"
                   "Without slurmdbd, take those values out of PrivateData in slurm.conf",
                   exam->user, exam->user);
}

/* libslurm belongs to the poll's thread, so the daemon goes by its last poll. */
static void
check_last_poll(QbotExam *exam)
{
    for (int tenths = 0; tenths < FIRST_POLL_TENTHS; tenths++) {
        g_autofree char *failure = qbot_service_poll_error(exam->service);
        g_autoptr(QbotSurvey) survey = qbot_service_survey(exam->service);

        if (failure != NULL) {
            note_slurm_failure(exam, failure);
            return;
        }
        if (survey != NULL && qbot_service_knows_queue(exam->service)) {
            check_snapshot(exam, survey->snapshot);
            return;
        }
        g_usleep(G_USEC_PER_SEC / 10);
    }
    note_slurm_failure(exam, "the daemon is still waiting for slurmctld to answer");
}

void
qbot_exam_slurm(QbotExam *exam)
{
    if (exam->service != NULL) {
        check_last_poll(exam);
        return;
    }

    g_autoptr(GError) error = NULL;
    g_autoptr(QbotSnapshot) snapshot = qbot_cluster_init(&error) ? qbot_cluster_load(&error) : NULL;

    if (snapshot != NULL)
        check_snapshot(exam, snapshot);
    else
        note_slurm_failure(exam, error->message);
}

void
qbot_exam_munge(QbotExam *exam)
{
    const QbotConfig *config = exam->config;
    gboolean is_needed = config->control.listen != NULL || config->control.server != NULL;
    g_autoptr(GError) error = NULL;
    g_autofree char *credential = qbot_seal_request(geteuid(), "doctor", "doctor", "", &error);
    g_auto(QbotParcel) parcel = {0};
    guint32 writer = 0;

    if (credential == NULL || !qbot_unseal_request(credential, &writer, &parcel, &error)) {
        qbot_exam_note(exam, "munge", is_needed ? QBOT_HEALTH_FAILED : QBOT_HEALTH_WARNING, "%s",
                       error->message);
        qbot_exam_cure(exam, "Start munged, with the cluster's key: systemctl start munge");
    } else if (config->control.listen != NULL && exam->service != NULL) {
        qbot_exam_note(exam, "munge", QBOT_HEALTH_OK, "works; login nodes reach %s with daemon_user = %s",
                       config->control.listen, exam->user);
    } else {
        qbot_exam_note(exam, "munge", QBOT_HEALTH_OK, "works");
    }
}

static gboolean
check_folder(QbotExam *exam)
{
    const char *path = exam->config->store.path;
    g_autofree char *folder = g_path_get_dirname(path);
    const char *closed = access(folder, W_OK | X_OK) != 0 ? folder : NULL;
    struct statvfs disk;

    if (closed == NULL && access(path, R_OK | W_OK) != 0 && errno != ENOENT)
        closed = path;
    if (closed != NULL) {
        qbot_exam_note(exam, "store", QBOT_HEALTH_FAILED, "user %s cannot write to %s: %s", exam->user,
                       closed, g_strerror(errno));
        qbot_exam_cure(
            exam,
            "Make the folder %s, and give it and its files to the daemon's user; or change [store] path",
            folder);
        return FALSE;
    }
    if (statvfs(folder, &disk) != 0 || disk.f_blocks == 0 ||
        disk.f_bavail * disk.f_frsize >> 20 >= LOW_SPACE_MB)
        return TRUE;
    qbot_exam_note(exam, "store", disk.f_bavail == 0 ? QBOT_HEALTH_FAILED : QBOT_HEALTH_WARNING,
                   "the disk of %s has only %ju kB free", folder,
                   (uintmax_t)(disk.f_bavail * disk.f_frsize >> 10));
    qbot_exam_cure(exam, "Free some space: on a full disk qbot can neither record nor send");
    return FALSE;
}

static gboolean
check_outbox(QbotExam *exam, QbotStore *store, GError **error)
{
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(store);
    QbotBacklog all = {0};

    for (QbotChannel channel = 0; channel < QBOT_CHANNEL_COUNT; channel++) {
        QbotBacklog backlog = qbot_outbox_backlog(transaction, channel, g_get_real_time() / G_USEC_PER_SEC);

        all.queued += backlog.queued;
        all.failed += backlog.failed;
    }
    if (!qbot_transaction_commit(transaction, error))
        return FALSE;
    qbot_exam_note(exam, "store", all.failed > 0 ? QBOT_HEALTH_WARNING : QBOT_HEALTH_OK,
                   "%s; in the outbox, %" G_GINT64_FORMAT " waiting and %" G_GINT64_FORMAT " failed",
                   exam->config->store.path, all.queued, all.failed);
    if (all.failed > 0)
        qbot_exam_cure(exam, "\"qbot outbox\" says why, and retries or drops them");
    return TRUE;
}

static gboolean
check_contents(QbotExam *exam, GError **error)
{
    if (exam->service != NULL)
        return check_outbox(exam, qbot_service_store(exam->service), error);

    g_autoptr(QbotStore) copy = qbot_store_open_copy(exam->config->store.path, error);

    return copy != NULL && check_outbox(exam, copy, error);
}

void
qbot_exam_store(QbotExam *exam)
{
    g_autoptr(GError) error = NULL;

    if (!check_folder(exam) || check_contents(exam, &error))
        return;
    qbot_exam_note(exam, "store", QBOT_HEALTH_FAILED, "%s", error->message);
    qbot_exam_cure(exam, "With the daemon stopped, put back a backup of %s that this release wrote",
                   exam->config->store.path);
}
