#include "bot/store/milestones.h"

#include "bot/store/sql.h"

gint64
qbot_milestone_get(QbotTransaction *transaction, const char *name)
{
    g_autoptr(QbotRows) rows =
        qbot_sql_query(transaction, "SELECT time FROM milestone WHERE name = ?", "s", name);

    return qbot_rows_next(rows) ? qbot_rows_int(rows, 0) : 0;
}

void
qbot_milestone_set(QbotTransaction *transaction, const char *name, gint64 time)
{
    qbot_sql_run(transaction, "REPLACE INTO milestone (name, time) VALUES (?, ?)", "si", name, time);
}
