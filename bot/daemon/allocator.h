/* Sets glibc's allocator up for reading a large queue. */
#pragma once

/* glibc takes these settings only as a program starts, so this starts the program again, in the same process
 * and with the same arguments. It returns in the second run, or if the site has settings of its own. */
void qbot_allocator_tune(void);
