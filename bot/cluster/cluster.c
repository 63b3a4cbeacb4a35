/* The calls to slurmctld. */
#include "bot/cluster/cluster.h"

#include "bot/base/blocked_time.h"
#include "bot/base/parallel.h"
#include "bot/cluster/checksum.h"
#include "bot/cluster/finish.h"
#include "bot/cluster/reader.h"

#include <errno.h>
#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

struct QbotCluster {
    QbotReplies replies;
    guint32 owner;
    QbotHidden hidden;
    gint64 controller_wait;
};

const char *
qbot_cluster_built_for(void)
{
    static char version[16];

    g_snprintf(version, sizeof version, "%d.%02d.%d", SLURM_VERSION_MAJOR(SLURM_VERSION_NUMBER),
               SLURM_VERSION_MINOR(SLURM_VERSION_NUMBER), SLURM_VERSION_MICRO(SLURM_VERSION_NUMBER));
    return version;
}

static gboolean
fail_call(const char *what, GError **error)
{
    return qbot_fail(error, QBOT_ERROR_UNAVAILABLE, "Slurm did not send its %s: %s", what,
                     slurm_strerror(errno));
}

/* A refusal under PrivateData is no failure: it is noted, and the rest goes on. */
static gboolean
check_call(int result, const char *what, QbotHidden part, QbotHidden *hidden, GError **error)
{
    if (result == 0)
        return TRUE;
    if (errno != ESLURM_ACCESS_DENIED && errno != ESLURM_USER_ID_MISSING)
        return fail_call(what, error);
    *hidden |= part;
    return TRUE;
}

static void
add_name(struct xlist *names, guint32 uid)
{
    char buffer[16384];
    struct passwd storage, *entry = NULL;

    if (getpwuid_r(uid, &storage, buffer, sizeof buffer, &entry) == 0 && entry != NULL)
        slurm_list_append(names, g_strdup(entry->pw_name));
}

static int
load_accounting(QbotReplies *replies, guint32 owner)
{
    assoc_mgr_info_request_msg_t request = {.flags = ASSOC_MGR_INFO_FLAG_ASSOC | ASSOC_MGR_INFO_FLAG_QOS};

    /* The caller's own record says whether Slurm counts it as staff. */
    if (owner != QBOT_EVERYONE || replies->conf->private_data != 0)
        request.flags |= ASSOC_MGR_INFO_FLAG_USERS;
    if (owner != QBOT_EVERYONE) {
        request.user_list = slurm_list_create(g_free);
        add_name(request.user_list, owner);
        add_name(request.user_list, geteuid());
    }

    int result = slurm_load_assoc_mgr_info(&request, &replies->accounting), saved = errno;

    if (request.user_list != NULL)
        slurm_list_destroy(request.user_list);
    errno = saved;
    return result;
}

#if SLURM_AT_LEAST(24, 11) && !SLURM_AT_LEAST(25, 5)
/* Slurm's plugin for trees does not load without this variable, which libslurm has but does not export. The
 * Makefile exports this one in its place. Only slurmctld's part of the plugin reads it. */
char *topo_conf;
#endif

/* Only a cluster with a tree of switches pays for this call. If it fails, the rules do without the tree. */
static char *
load_topology(const slurm_conf_t *conf)
{
    topo_info_response_msg_t *reply = NULL;
    char *text = NULL;
    size_t size = 0;

    /* 23.11 and 24.05 need the same plugin, and nobody has tried whether it loads there. */
    if (g_strcmp0(conf->topology_plugin, "topology/tree") != 0 ||
        (SLURM_AT_LEAST(23, 11) && !SLURM_AT_LEAST(24, 11)))
        return NULL;
#if SLURM_AT_LEAST(25, 5)
    int result = slurm_load_topo(&reply, NULL);
#else
    int result = slurm_load_topo(&reply);
#endif
    if (result != 0 || reply == NULL)
        return NULL;

    FILE *stream = open_memstream(&text, &size);

    if (stream != NULL) {
        qbot_slurm_print_topology(stream, reply);
        (void)fclose(stream);
    }
    slurm_free_topo_info_msg(reply);
    return text;
}

static gboolean
load_replies(QbotReplies *replies, guint32 owner, QbotHidden *hidden, GError **error)
{
    if (slurm_load_ctl_conf(0, &replies->conf) != 0)
        return fail_call("configuration", error);
    replies->topology = load_topology(replies->conf);
    /* Without SHOW_DETAIL, Slurm leaves out how many of each node's GPUs are in use. */
    return check_call(slurm_load_node(0, &replies->nodes, SHOW_ALL | SHOW_FUTURE | SHOW_DETAIL), "nodes",
                      QBOT_HIDDEN_NODES, hidden, error) &&
           check_call(slurm_load_partitions(0, &replies->partitions, SHOW_ALL), "partitions",
                      QBOT_HIDDEN_PARTITIONS, hidden, error) &&
           check_call(slurm_load_reservations(0, &replies->reservations), "reservations",
                      QBOT_HIDDEN_RESERVATIONS, hidden, error) &&
           check_call(slurm_load_licenses(0, &replies->licences, 0), "licences", 0, hidden, error) &&
           check_call(load_accounting(replies, owner), "limits", QBOT_HIDDEN_LIMITS, hidden, error);
}

void
qbot_cluster_close(QbotCluster *cluster)
{
    if (cluster == NULL)
        return;
    qbot_replies_clear(&cluster->replies);
    g_free(cluster);
}

static gboolean
caller_is_staff(const QbotReplies *replies)
{
    g_autoptr(GPtrArray) users =
        qbot_slurm_items(replies->accounting ? replies->accounting->user_list : NULL);

    QBOT_EACH (const slurmdb_user_rec_t, user, users) {
        if (user->uid == geteuid() && user->admin_level >= SLURMDB_ADMIN_OPERATOR)
            return TRUE;
    }
    return geteuid() == 0 || geteuid() == replies->conf->slurm_user_id;
}

/* For these values of PrivateData, Slurm leaves records out of its replies and gives no error. */
static QbotHidden
silently_hidden(const slurm_conf_t *conf)
{
    return (conf->private_data & PRIVATE_DATA_JOBS ? QBOT_HIDDEN_JOBS : 0) |
           (conf->private_data & PRIVATE_DATA_USAGE ? QBOT_HIDDEN_LIMITS : 0) |
           (conf->private_data & PRIVATE_DATA_RESERVATIONS ? QBOT_HIDDEN_RESERVATIONS : 0);
}

static QbotChecksums
checksums_of(const QbotReplies *replies)
{
    return (QbotChecksums){
        .nodes = replies->nodes != NULL ? qbot_checksum_nodes(replies->nodes) : 0,
        .partitions = replies->partitions != NULL ? qbot_checksum_partitions(replies->partitions) : 0,
        .reservations = replies->reservations != NULL ? qbot_checksum_reservations(replies->reservations) : 0,
    };
}

static void
read_site(QbotReader *reader)
{
    QbotSnapshot *snapshot = reader->snapshot;
    const slurm_conf_t *conf = reader->replies->conf;

    snapshot->checksums = checksums_of(reader->replies);
    snapshot->hidden_from_users = silently_hidden(conf) |
                                  (conf->private_data & PRIVATE_DATA_NODES ? QBOT_HIDDEN_NODES : 0) |
                                  (conf->private_data & PRIVATE_DATA_PARTITIONS ? QBOT_HIDDEN_PARTITIONS : 0);
    snapshot->caller_is_staff = caller_is_staff(reader->replies);
    if (!snapshot->caller_is_staff)
        snapshot->hidden |= silently_hidden(conf);
    qbot_read_settings(reader);
    if (!snapshot->settings.enforces_limits)
        snapshot->hidden &= ~QBOT_HIDDEN_LIMITS;
    qbot_read_accounting(reader);
    qbot_read_nodes(reader);
    qbot_read_topology(reader);
    qbot_read_partitions(reader);
    qbot_read_preemption(reader);
    qbot_read_reservations(reader);
}

static QbotReader
reader_new(QbotCluster *cluster, gboolean whole_queue)
{
    QbotSnapshot *snapshot = qbot_snapshot_new(g_get_real_time() / G_USEC_PER_SEC);
    QbotArena *scratch = qbot_arena_create();

    snapshot->hidden = cluster->hidden;
    snapshot->one_owner = !whole_queue;
    return (QbotReader){
        .snapshot = snapshot,
        .replies = &cluster->replies,
        .owner = cluster->owner,
        .scratch = scratch,
        .slots = qbot_arena_list(scratch),
        .node_sets = qbot_arena_table(scratch, g_str_hash, g_str_equal),
        .associations = qbot_arena_table(scratch, NULL, NULL),
    };
}

static void
reader_clear(QbotReader *reader)
{
    qbot_snapshot_free(reader->snapshot);
    qbot_arena_free(reader->scratch);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QbotReader, reader_clear)

static QbotSnapshot *
finish_with_jobs(QbotReader *reader, job_info_msg_t *jobs)
{
    /* With the earlier time, a job that was submitted meanwhile would seem to have a begin time in the
     * future. */
    reader->snapshot->now = g_get_real_time() / G_USEC_PER_SEC;
    qbot_read_jobs(reader, jobs);
    qbot_snapshot_finish(reader->snapshot);
    return g_steal_pointer(&reader->snapshot);
}

typedef struct {
    QbotCluster *cluster;
    QbotReader *reader;
    job_info_msg_t *jobs;
    GError **error;
} Loading;

static void
load_queue(Loading *loading)
{
    g_autoptr(job_info_msg_t) jobs = NULL;
    gint64 began = qbot_blocked_time();

    if (slurm_load_jobs(0, &jobs, SHOW_ALL | SHOW_LOCAL) != 0 || jobs == NULL)
        fail_call("jobs", loading->error);
    else
        loading->jobs = g_steal_pointer(&jobs);
    loading->cluster->controller_wait += qbot_blocked_time() - began;
}

/* While the caller's thread waits for the jobs, another reads the replies that have come. */
static void
load_half(guint half, gpointer data)
{
    Loading *loading = data;

    if (half == 0) {
        load_queue(loading);
        return;
    }
    read_site(loading->reader);
    /* A poll takes only one snapshot, so these replies can be freed before the far larger one of jobs
     * arrives. */
    if (loading->cluster->owner == QBOT_EVERYONE)
        qbot_replies_clear(&loading->cluster->replies);
}

QbotCluster *
qbot_cluster_open(guint32 uid, GError **error)
{
    g_autoptr(QbotCluster) cluster = g_new0(QbotCluster, 1);
    gint64 began = qbot_blocked_time();

    cluster->owner = uid;
    if (!load_replies(&cluster->replies, uid, &cluster->hidden, error))
        return NULL;
    cluster->controller_wait = qbot_blocked_time() - began;
    return g_steal_pointer(&cluster);
}

QbotSnapshot *
qbot_cluster_snapshot_of(QbotCluster *cluster, QbotJobList *jobs)
{
    g_auto(QbotReader) reader = reader_new(cluster, FALSE);

    read_site(&reader);
    return finish_with_jobs(&reader, jobs);
}

static QbotSnapshot *
snapshot_queue(QbotCluster *cluster, GError **error)
{
    g_auto(QbotReader) reader = reader_new(cluster, TRUE);
    Loading loading = {.cluster = cluster, .reader = &reader, .error = error};

    qbot_parallel_for(2, 1, load_half, &loading);

    g_autoptr(job_info_msg_t) jobs = loading.jobs;

    reader.snapshot->controller_wait = cluster->controller_wait;
    return jobs != NULL ? finish_with_jobs(&reader, jobs) : NULL;
}

QbotSnapshot *
qbot_cluster_snapshot(QbotCluster *cluster, gboolean whole_queue, GError **error)
{
    if (whole_queue)
        return snapshot_queue(cluster, error);

    g_autoptr(QbotJobList) jobs = qbot_job_list_of_owner(cluster->owner, error);

    return jobs != NULL ? qbot_cluster_snapshot_of(cluster, jobs) : NULL;
}

QbotSnapshot *
qbot_cluster_load(GError **error)
{
    g_autoptr(QbotCluster) cluster = qbot_cluster_open(QBOT_EVERYONE, error);

    return cluster != NULL ? snapshot_queue(cluster, error) : NULL;
}

gboolean
qbot_cluster_still_matches(const QbotChecksums *checksums)
{
    QbotReplies replies = {0};
    gboolean loaded =
        (checksums->nodes == 0 || slurm_load_node(0, &replies.nodes, SHOW_ALL | SHOW_FUTURE) == 0) &&
        (checksums->partitions == 0 || slurm_load_partitions(0, &replies.partitions, SHOW_ALL) == 0) &&
        (checksums->reservations == 0 || slurm_load_reservations(0, &replies.reservations) == 0);
    QbotChecksums fresh = checksums_of(&replies);

    qbot_replies_clear(&replies);
    return loaded && qbot_checksums_agree(checksums, &fresh);
}
