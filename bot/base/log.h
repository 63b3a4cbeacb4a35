/* Code logs with g_info(), g_message(), g_warning() and g_critical(). */
#pragma once

/* From here on each event is one line on stderr, with journald's level prefix when stderr is the journal. */
void qbot_log_start(void);
