#include "bot/cluster/libslurm.h"

GPtrArray *
qbot_slurm_items(struct xlist *list)
{
    GPtrArray *items = g_ptr_array_new();
    g_autoptr(SlurmWalk) walk = list != NULL ? slurm_list_iterator_create(list) : NULL;

    for (void *item; walk != NULL && (item = slurm_list_next(walk)) != NULL;)
        g_ptr_array_add(items, item);
    return items;
}

void
qbot_slurm_print_topology(FILE *stream, topo_info_response_msg_t *reply)
{
#if SLURM_AT_LEAST(25, 5)
    if (reply->topo_info != NULL)
        slurm_print_topo_info_msg(stream, reply, NULL, NULL, 1);
#elif SLURM_AT_LEAST(23, 11)
    if (reply->topo_info != NULL)
        slurm_print_topo_info_msg(stream, reply, NULL, 1);
#else
    slurm_print_topo_info_msg(stream, reply, 1);
#endif
}
