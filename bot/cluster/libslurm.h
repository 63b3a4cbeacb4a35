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

/* From 25.11, the bits of SelectTypeParameters have other names. */
#ifndef CR_CPU
#define CR_CPU SELECT_CPU
#define CR_SOCKET SELECT_SOCKET
#define CR_MEMORY SELECT_MEMORY
#define CR_LLN SELECT_LLN
#define CR_ONE_TASK_PER_CORE SELECT_ONE_TASK_PER_CORE
#define MULTIPLE_SHARING_GRES_PJ SELECT_MULTIPLE_SHARING_GRES_PJ
#endif

/* A release that lacks one of these flags never sets it. */
#ifndef MULTIPLE_SHARING_GRES_PJ
#define MULTIPLE_SHARING_GRES_PJ 0
#endif
#ifndef PRIORITY_FLAGS_MAX_TRES_GRES
#define PRIORITY_FLAGS_MAX_TRES_GRES 0
#endif
#ifndef PREEMPT_MODE_WITHIN
#define PREEMPT_MODE_WITHIN 0
#endif
#ifndef NODE_STATE_BLOCKED
#define NODE_STATE_BLOCKED 0
#endif
#ifndef JOB_IMPLICIT_MAX_NODES
#define JOB_IMPLICIT_MAX_NODES 0
#endif

typedef struct listIterator SlurmWalk;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlurmWalk, slurm_list_iterator_destroy)

/* Returns: (transfer container): the items of a list, which may be NULL. */
GPtrArray *qbot_slurm_items(struct xlist *list);

/* Writes a line for each switch. */
void qbot_slurm_print_topology(FILE *stream, topo_info_response_msg_t *reply);

/* Turns Slurm's minutes into seconds. Slurm writes "unset" as NO_VAL and "unlimited" as INFINITE, which is
 * larger. */
static inline gint64
qbot_slurm_minutes(uint32_t minutes)
{
    return minutes >= NO_VAL ? QBOT_UNLIMITED : minutes * QBOT_MINUTE;
}

/* Slurm sets the top bit of an amount of memory to say that it is for each CPU. */
static inline QbotJobState
qbot_slurm_job_state(uint32_t base)
{
    if (base == JOB_PENDING)
        return QBOT_JOB_PENDING;
    return base == JOB_RUNNING || base == JOB_SUSPENDED ? QBOT_JOB_RUNNING : QBOT_JOB_ENDED;
}

static inline QbotMemory
qbot_slurm_memory(uint64_t packed)
{
    if (packed >= NO_VAL64)
        return (QbotMemory){0};
    return (QbotMemory){.size = (gint64)(packed & ~MEM_PER_CPU), .per_cpu = (packed & MEM_PER_CPU) != 0};
}
