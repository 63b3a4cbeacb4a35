/* Loading a large queue is in good part page faults, and an idle processor can take those. */
#pragma once

#include "bot/base/base.h"

/* Makes the main thread's heap grow in large steps. That lasts, so it is not for the daemon. */
void qbot_pages_grow_in_steps(void);

/* For another thread: faults each step in as it comes, until *done, which is atomic. */
void qbot_pages_fault_ahead(const gint *done);
