/* Pages that one large block has finished with, kept for the next. To get fresh pages from the kernel costs
 * almost as much as to unpack a queue into them. malloc cannot be left to keep them, because a block that has
 * grown a little no longer fits its old place, which then goes to waste. These pages are moved instead. */
#pragma once

#include "bot/base/base.h"

/* Smaller blocks are not worth it. */
#define QBOT_LARGE_BLOCK ((gsize)4 << 20)

/* Until this is called the pool keeps nothing, because pages that libslurm cannot be given would only add to
 * the peak. */
void qbot_page_pool_enable(void);

/* Puts the pool's pages under a new block, as far as they go. With clear, those pages are zeroed. */
void qbot_page_pool_fill(void *block, gsize size, gboolean clear);

/* Moves a block's pages to the pool. It stays mapped, with undefined contents. */
void qbot_page_pool_take(void *block, gsize size);

/* Gives the pool's pages back to the system. */
void qbot_page_pool_empty(void);
