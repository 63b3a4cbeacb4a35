#include "bot/store/introductions.h"

#include "bot/store/sql.h"

gboolean
qbot_introductions_has(QbotTransaction *transaction, const char *user)
{
    g_autoptr(QbotRows) rows =
        qbot_sql_query(transaction, "SELECT 1 FROM introduced WHERE user = ?", "s", user);

    return qbot_rows_next(rows);
}

void
qbot_introductions_add(QbotTransaction *transaction, const char *user)
{
    qbot_sql_run(transaction, "INSERT OR IGNORE INTO introduced VALUES (?)", "s", user);
}
