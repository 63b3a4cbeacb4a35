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
