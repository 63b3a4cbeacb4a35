/* sbatch prints Slurm's message for an error and not its number, so the messages are looked up in libslurm.
 */
#include "bot/cluster/libslurm.h"
#include "bot/cluster/planned.h"

#include <errno.h>

static const struct {
    int code;
    const char *name;
} refusals[] = {
    {ESLURM_INVALID_PARTITION_NAME, "partition"},
    {ESLURM_DEFAULT_PARTITION_NOT_SET, "partition"},
    {ESLURM_PARTITION_NOT_AVAIL, "partition-closed"},
    {ESLURM_PARTITION_ASSOC, "partition-list"},
    {ESLURM_ACCESS_DENIED, "access"},
    {ESLURM_USER_ID_MISSING, "access"},
    {ESLURM_JOB_MISSING_REQUIRED_PARTITION_GROUP, "access"},
    {ESLURM_REQUESTED_NODES_NOT_IN_PARTITION, "node-names"},
    {ESLURM_INVALID_NODE_NAME, "node-names"},
    {ESLURM_TOO_MANY_REQUESTED_CPUS, "size"},
    {ESLURM_INVALID_NODE_COUNT, "size"},
    {ESLURM_INVALID_CPU_COUNT, "size"},
    {ESLURM_BAD_TASK_COUNT, "size"},
    {ESLURM_INVALID_TASK_MEMORY, "memory"},
    {ESLURM_INVALID_ACCOUNT, "account"},
    {ESLURM_INVALID_QOS, "qos"},
    {ESLURM_ACCOUNTING_POLICY, "limit"},
    {ESLURM_INVALID_TIME_LIMIT, "time"},
    {ESLURM_INVALID_TIME_MIN_LIMIT, "time-min"},
    {ESLURM_INVALID_FEATURE, "features"},
    {ESLURM_INVALID_PREFER, "features"},
    {ESLURM_BATCH_CONSTRAINT, "features"},
    {ESLURM_INVALID_GRES, "gres"},
    {ESLURM_INVALID_GRES_TYPE, "gres"},
    {ESLURM_DUPLICATE_GRES, "gres"},
    {ESLURM_UNSUPPORTED_GRES, "gres"},
    {ESLURM_INVALID_TRES, "gres"},
    {ESLURM_INVALID_LICENSES, "licences"},
    {ESLURM_DEPENDENCY, "dependency"},
    {ESLURM_CIRCULAR_DEPENDENCY, "dependency"},
    {ESLURM_INVALID_ARRAY, "array"},
    {ESLURM_RESERVATION_ACCESS, "reservation"},
    {ESLURM_RESERVATION_INVALID, "reservation"},
    {ESLURM_INVALID_WCKEY, "wckey"},
    {ESLURM_INVALID_MCS_LABEL, "mcs-label"},
    {ESLURM_INVALID_NICE, "nice"},
    {ESLURM_PATHNAME_TOO_LONG, "too-long"},
    {ESLURM_SUBMISSIONS_DISABLED, "submissions-disabled"},
    {EAGAIN, "queue-full"},
#if SLURM_AT_LEAST(26, 5)
    {ESLURM_MAX_JOB_COUNT, "queue-full"},
#else
    {ESLURM_ERROR_ON_DESC_TO_RECORD_COPY, "queue-full"},
#endif
    {ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE, "no-nodes"},
    {ESLURM_REQUESTED_PART_CONFIG_UNAVAILABLE, "no-nodes"},
    /* Only --test-only ends with these. A real submission waits instead. */
    {ESLURM_NODES_BUSY, "not-now"},
    {ESLURM_NODE_NOT_AVAIL, "not-now"},
    {ESLURM_RESERVATION_BUSY, "not-now"},
    {ESLURM_RESERVATION_MAINT, "not-now"},
    {ESLURM_RESERVATION_NOT_USABLE, "not-now"},
    {ESLURM_INVALID_TIME_VALUE, "not-now"},
};

const char *
qbot_refusal_name(const char *message)
{
    for (gsize i = 0; i < G_N_ELEMENTS(refusals); i++) {
        if (g_str_has_suffix(message, slurm_strerror(refusals[i].code)))
            return refusals[i].name;
    }
    return NULL;
}

gboolean
qbot_refusal_is_outage(const char *message)
{
    static const int codes[] = {
        SLURMCTLD_COMMUNICATIONS_CONNECTION_ERROR,
        SLURMCTLD_COMMUNICATIONS_SEND_ERROR,
        SLURMCTLD_COMMUNICATIONS_RECEIVE_ERROR,
        SLURM_PROTOCOL_SOCKET_IMPL_TIMEOUT,
        SLURM_PROTOCOL_SOCKET_ZERO_BYTES_SENT,
        SLURM_PROTOCOL_AUTHENTICATION_ERROR,
        SLURM_PROTOCOL_VERSION_ERROR,
        ESLURM_IN_STANDBY_MODE,
    };

    for (gsize i = 0; i < G_N_ELEMENTS(codes); i++) {
        if (g_str_equal(message, slurm_strerror(codes[i])))
            return TRUE;
    }
    return FALSE;
}
