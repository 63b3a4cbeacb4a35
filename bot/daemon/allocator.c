#include "bot/daemon/allocator.h"

#include "bot/base/base.h"

#include <string.h>
#include <unistd.h>

/* libslurm reads a large queue into millions of small blocks. Huge pages spare a page fault for each few of
 * them, and without fast bins a block is merged as it is freed, while it is still in the processor's cache.
 */
#define TUNABLES "glibc.malloc.hugetlb=1:glibc.malloc.mxfast=0"

void
qbot_allocator_tune(void)
{
    const char *in_force = g_getenv("GLIBC_TUNABLES");
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL), *line = NULL;
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    gsize length = 0;

    if (in_force != NULL || program == NULL ||
        !g_file_get_contents("/proc/self/cmdline", &line, &length, NULL))
        return;
    for (char *word = line; word < line + length; word += strlen(word) + 1)
        g_ptr_array_add(arguments, word);
    g_ptr_array_add(arguments, NULL);
    g_setenv("GLIBC_TUNABLES", TUNABLES, TRUE);
    execv(program, (char **)arguments->pdata);
}
