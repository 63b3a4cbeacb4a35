/* libslurm's allocator, which it exports but leaves out of its headers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

void *slurm_xcalloc(size_t count, size_t size, bool clear, bool may_fail, const char *file, int line,
                    const char *function);

/* Frees the block, which may be NULL, and clears the pointer. */
void slurm_xfree(void **item);
