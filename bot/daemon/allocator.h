/* Sets glibc's allocator up for reading a large queue again and again. */
#pragma once

/* Call this before any thread starts. */
void qbot_allocator_tune(void);
