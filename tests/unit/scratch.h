/* Files for a test. GLib's G_TEST_OPTION_ISOLATE_DIRS would serve, but it leaks. */
#pragma once

/* The running test's own folder, which is removed when it ends. */
const char *scratch_folder(void);
