/* Nodes, partitions, reservations and licences. Memory is in MB. */
#pragma once

#include "bot/base/struct_key.h"
#include "bot/cluster/accounting.h"

/* A generic resource (GRES) of a node, such as its GPUs of one model. */
typedef struct QBOT_PACKED {
    const char *name;
    const char *model; /* nullable */
    gint64 count, used;
    guint64 sockets; /* a bit for each socket that gres.conf binds these to; 0 if they are not bound */
    gint64 split;    /* GPUs that are not counted as used, but whose shards are */
    /* For shards and MPS, of which a job must get all on one GPU: the most that one GPU has, and has free. */
    gint64 on_one_gpu, free_on_one_gpu;
    int tres, model_tres;
} QbotGres;

/* The island of the nodes that a tree of switches leaves out. */
enum {
    QBOT_NO_SWITCH = 1
};

/* Why a node that is in service starts no job for the moment. */
typedef enum {
    QBOT_NODE_READY,
    QBOT_NODE_COMPLETING, /* it is cleaning up after a job */
    QBOT_NODE_RESTARTING, /* it is rebooting or powering down */
} QbotNodePause;

/* What keeps a node's free CPUs from some jobs. */
typedef struct QBOT_PACKED {
    QbotNodePause pause;
    gboolean has_owner; /* one user has it to themselves, by --exclusive=user or ExclusiveUser */
    guint32 owner;
    const char *mcs_label; /* nullable: only jobs with this security label may join */
    gboolean walled_off;   /* a job has its whole part of the network, by --exclusive=topo */
} QbotNodeClaims;

/* Nodes are grouped by the bytes of this struct, less the members that node_groups.c clears. Its strings are
 * interned, so that an address stands for the text. */
typedef struct QBOT_PACKED {
    const char *name;
    guint index; /* in the snapshot */
    guint group; /* nodes that no rule can tell apart have the same group */
    gint64 cpus, threads_per_core, sockets, cores_per_socket, memory, disk;
    const char *features; /* nullable comma list */
    const QbotGres *gres;
    guint gres_count;
    gboolean out_of_service;
    const char *state;  /* "drained", "down"; NULL in service */
    const char *reason; /* nullable; any bytes */
    gint64 cpus_used, memory_used;
    QbotNodeClaims claims;
    gboolean failed_to_boot;  /* it is powered up on demand, and is down */
    guint sharing_partitions; /* how many of its partitions let jobs share a CPU */
    guint slot;               /* its place in Slurm's own list, by which --contiguous goes */
    /* These number its leaf switch, and the set of nodes that the switches connect it to. 0 is none. */
    guint leaf, island;
} QbotNode;

/* Nodes that no rule can tell apart. A rule looks at a few groups instead of thousands of nodes. */
typedef struct {
    const QbotNode *sample;
    gint64 count;
} QbotNodeGroup;

typedef struct {
    const char *text;      /* as in "c[1-4]" */
    GPtrArray *nodes;      /* QbotNode */
    const guint8 *members; /* by index; read it through qbot_node_set_has() */
    gint64 *by_group;      /* how many members each node group has */
    gint64 unseen;         /* members that Slurm does not show, such as cloud nodes that are off */
} QbotNodeSet;

/* Memory for each node or for each CPU. A size of 0 means unset in a partition, and all of the node in
 * a job. */
typedef struct QBOT_PACKED {
    gint64 size;
    gboolean per_cpu;
} QbotMemory;

/* How busy a partition is. */
typedef struct {
    gint64 allocated, idle, other; /* nodes, as sinfo counts them */
    GPtrArray *gpus;               /* QbotGres, by model */
    gint64 next_end;               /* when the first running job reaches its time limit; 0 if none runs */
    gint64 typical_wait;           /* the median wait of the jobs that started lately */
    gint64 started;                /* how many those are */
} QbotLoad;

typedef struct {
    const char *name;
    guint index;
    const QbotNodeSet *nodes;
    gboolean accepts, starts; /* whether it accepts new jobs, and starts queued ones */
    gint64 max_time, min_nodes, max_nodes, max_cpus_per_node;
    QbotMemory default_memory, max_memory; /* the partition's own, or else the cluster's */
    gboolean is_default;                   /* for a job that names none */
    gint64 default_time;                   /* with has_default_time */
    const char *alternate;                 /* nullable: takes its jobs while it accepts none */
    gint64 default_cpus_per_gpu, default_memory_per_gpu;
    gboolean has_default_time, whole_nodes, root_only, needs_reservation, hidden, preemptible;
    const char *allow_accounts, *deny_accounts, *allow_qos, *deny_qos; /* nullable comma lists */
    const char *allow_groups, *submit_hosts;                           /* nullable comma lists */
    GHashTable *group_members;     /* nullable: names in allow_groups, and group ids as "#id" */
    const QbotQos *qos;            /* nullable */
    const double *billing_weights; /* nullable; by TRES */
    int tier;                      /* PriorityTier */
    const char *higher_tiers;      /* nullable: the partitions of a higher tier that share nodes with it */
    QbotPreemption preemption;
    gint64 max_cpus_per_socket; /* 0 is no limit */
    /* With OverSubscribe, how many jobs may share a CPU, and whether they do so unasked. */
    gint64 jobs_per_cpu;
    gboolean forces_sharing;
    gboolean one_user_per_node;          /* ExclusiveUser */
    gboolean least_loaded;               /* LLN: jobs go to the least loaded nodes, whatever the switches */
    gboolean own_topology;               /* it has one from topology.yaml, which a poll does not read */
    const struct QbotSettings *settings; /* nullable: the cluster's, with its own SelectTypeParameters */

    /* qbot_snapshot_finish() fills these in. */
    GPtrArray *groups; /* QbotNodeGroup */
    GPtrArray
        *free_groups;   /* QbotNodeGroup: in service, with CPUs free or to share, and alike in what is free */
    GPtrArray *islands; /* the island of each of its nodes, once each, as a number in a pointer */
    gboolean has_owned_nodes;
    gint64 total_cpus, largest_cpus, largest_memory;
    gboolean only_gpu_nodes;
    QbotLoad load;
} QbotPartition;

typedef struct {
    const char *name;
    const char *comment;   /* nullable; any bytes */
    const char *node_list; /* as in "c[1-4]" */
    gint64 start, end;     /* of this occurrence */
    gint64 period;         /* between occurrences; 0 where it does not repeat */
    gint64 longest_gap;    /* between occurrences, or before a floating one; else QBOT_UNLIMITED */
    gboolean maintenance;
    gboolean floating; /* TIME_FLOAT: its start is always ahead, so never announce it */
    gboolean all_nodes;
    guint node_count;
    const QbotNodeSet *nodes; /* nullable */
    gboolean some_cores;      /* it holds only part of each node */
    /* These are the flags FLEX (its jobs may also run outside it), ANY_NODES (they may use any node),
     * MAGNETIC (it takes in jobs that did not ask for it) and OVERLAP (it may share nodes with another). */
    gboolean flexible, any_nodes, magnetic, overlaps;
    /* These are nullable comma lists, where a leading "-" denies. */
    const char *users, *accounts, *groups, *qos, *partitions;
    const char *partition; /* nullable: the one that it was made for */
    const char *licences;  /* nullable */
} QbotReservation;

typedef struct {
    const char *name;
    gint64 total, used;
    gboolean for_some_nodes; /* it is one layer of a hierarchical resource, and others have the same name */
} QbotLicence;

static inline gboolean
qbot_node_set_has(const QbotNodeSet *set, const QbotNode *node)
{
    return set != NULL && (set->members[node->index / 8] & (1U << (node->index % 8))) != 0;
}
