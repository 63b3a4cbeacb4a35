/* Loading a large queue is in good part page faults, and huge pages spare most of them. */
#pragma once

#include "bot/base/base.h"

/* Asks the kernel for them wherever they fit in the block. */
void qbot_pages_prefer_huge(void *block, gsize size);

/* The same for so much of the heap to come. It stays in the process, so this is not for the daemon. */
void qbot_pages_prefer_huge_heap(int size);
