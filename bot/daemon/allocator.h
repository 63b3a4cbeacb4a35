/* Keeps the memory of one poll for the next, so that a large queue does not need fresh pages each time. */
#pragma once

/* Call this before any thread starts. */
void qbot_allocator_tune(void);

/* Gives back to the system all that is kept and not in use. */
void qbot_allocator_release(void);
