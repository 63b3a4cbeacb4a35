/* Turns the controller's replies into a snapshot. Each function has its read_*.c file. */
#pragma once

#include "bot/cluster/cluster.h"
#include "bot/cluster/replies.h"

/* Turns replies into a snapshot. */
typedef struct {
    QbotSnapshot *snapshot;
    const QbotReplies *replies;
    guint32 owner; /* the only user whose name matters, or QBOT_EVERYONE */
    QbotArena *scratch;
    GHashTable *extras;       /* nullable: read_extras.c's cache */
    GPtrArray *slots;         /* QbotNode or NULL, in the controller's own order */
    GHashTable *node_sets;    /* text → QbotNodeSet */
    GHashTable *associations; /* id → QbotAssociation */
} QbotReader;

/* Call these in this order, because each refers to what the earlier ones have read. */
void qbot_read_settings(QbotReader *reader);
void qbot_read_accounting(QbotReader *reader);
void qbot_read_nodes(QbotReader *reader);
void qbot_read_topology(QbotReader *reader);
void qbot_read_partitions(QbotReader *reader);
void qbot_read_preemption(QbotReader *reader);
void qbot_read_reservations(QbotReader *reader);

/* This empties the reply, because a record is freed far quicker while it is still in the processor's cache.
 */
void qbot_read_jobs(QbotReader *reader, job_info_msg_t *reply);

/* ranges is one of Slurm's node_inx fields: pairs of a first and a last index, ended by -1. text is the list
 * of names that goes with it. Both may be NULL. */
const QbotNodeSet *qbot_read_node_set(QbotReader *reader, const char *text, const int32_t *ranges);

/* The node's generic resources, and what is in use of them. */
void qbot_read_node_gres(QbotSnapshot *snapshot, QbotNode *node, const node_info_t *info);

QbotMemory qbot_read_memory(const slurm_job_info_t *info);

/* The job's partitions and state must have been read already. */
void qbot_read_size(QbotJob *job, const slurm_job_info_t *info);

/* What the job asks for beyond its size. */
const QbotExtras *qbot_read_extras(QbotReader *reader, const slurm_job_info_t *info);

/* What SelectTypeParameters, the cluster's or a partition's, makes the smallest part of a node. */
QbotUnit qbot_read_unit(uint16_t parameters);

/* The number after key in a list such as "bf_interval=30,defer". */
gint64 qbot_read_parameter(const char *list, const char *key, gint64 otherwise);
