/* Slurm's headers, with the differences between its releases smoothed over. For this folder alone. */
#pragma once

#include "bot/cluster/snapshot.h"

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurmdb.h>

#define SLURM_AT_LEAST(year, month) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(year, month, 0))

/* libslurm exports these, but no public header declares them. */
#if SLURM_AT_LEAST(24, 5)
extern const char *slurm_job_state_reason_string(enum job_state_reason reason);
#define slurm_job_reason_string slurm_job_state_reason_string
#else
extern char *slurm_job_reason_string(enum job_state_reason reason);
#endif
extern char *slurm_job_state_string(uint32_t state);
extern int slurm_bit_test(bitstr_t *bits, int64_t bit);
extern int64_t slurm_bit_size(bitstr_t *bits);

#if SLURM_AT_LEAST(26, 5)
#define slurm_free_ctl_conf slurm_free_conf
#endif

typedef struct listIterator SlurmWalk;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlurmWalk, slurm_list_iterator_destroy)

/* Returns: (transfer container): the items of a list, which may be NULL. */
GPtrArray *qbot_slurm_items(struct xlist *list);

/* Slurm's minutes as seconds. */
static inline gint64
qbot_slurm_minutes(uint32_t minutes)
{
    return minutes >= NO_VAL ? QBOT_UNLIMITED : minutes * QBOT_MINUTE;
}

static inline QbotMemory
qbot_slurm_memory(uint64_t packed)
{
    if (packed >= NO_VAL64)
        return (QbotMemory){0};
    return (QbotMemory){.size = (gint64)(packed & ~MEM_PER_CPU), .per_cpu = (packed & MEM_PER_CPU) != 0};
}

#define QBOT_EVERYONE G_MAXUINT32

/* The controller's replies; any but the first may be NULL. */
typedef struct {
    slurm_conf_t *conf;
    assoc_mgr_info_msg_t *accounting;
    node_info_msg_t *nodes;
    partition_info_msg_t *partitions;
    reserve_info_msg_t *reservations;
    license_info_msg_t *licences;
} QbotReplies;

void qbot_replies_clear(QbotReplies *replies);
void qbot_jobs_reply_free(job_info_msg_t *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(job_info_msg_t, qbot_jobs_reply_free)

/* Turns replies into a snapshot. */
typedef struct {
    QbotSnapshot *snapshot;
    const QbotReplies *replies;
    guint32 owner; /* the only user whose name matters, or QBOT_EVERYONE */
    QbotArena *scratch;
    GHashTable *extras; /* what jobs ask for, spelt out in extras_key → QbotExtras */
    GString *extras_key;
    GPtrArray *slots;         /* QbotNode or NULL, in the controller's own order */
    GHashTable *node_sets;    /* text → QbotNodeSet */
    GHashTable *associations; /* id → QbotAssociation */
} QbotReader;

/* In this order. */
void qbot_read_settings(QbotReader *reader);
void qbot_read_accounting(QbotReader *reader);
void qbot_read_nodes(QbotReader *reader);
void qbot_read_partitions(QbotReader *reader);
void qbot_read_reservations(QbotReader *reader);
void qbot_read_jobs(QbotReader *reader, const job_info_msg_t *reply);

/* ranges is a node_inx field, and text the list of names beside it. Both may be NULL. */
const QbotNodeSet *qbot_read_node_set(QbotReader *reader, const char *text, const int32_t *ranges);

/* The job's partitions and state come first. */
void qbot_read_size(QbotJob *job, const slurm_job_info_t *info);

/* What the job asks for beyond its size. */
const QbotExtras *qbot_read_extras(QbotReader *reader, const slurm_job_info_t *info);

/* The number after key in a list such as "bf_interval=30,defer". */
gint64 qbot_read_parameter(const char *list, const char *key, gint64 otherwise);
