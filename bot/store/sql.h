/* Statements, for the files of bot/store/ alone. */
#pragma once

#include "bot/store/store.h"

typedef struct QbotRows QbotRows;

/* sql is a literal: it is prepared once. types has a letter for each "?": i is a gint64 (cast it), s a
 * string or NULL. */
QbotRows *qbot_sql_query(QbotTransaction *transaction, const char *sql, const char *types, ...);

/* Returns how many rows changed. */
gint64 qbot_sql_run(QbotTransaction *transaction, const char *sql, const char *types, ...);

gint64 qbot_sql_last_id(QbotTransaction *transaction);

gboolean qbot_rows_next(QbotRows *rows);
gint64 qbot_rows_int(QbotRows *rows, int column);
const char *qbot_rows_text(QbotRows *rows, int column); /* nullable; good until the next row */

/* The remaining rows as an array of objects, keyed by the columns' names. */
json_t *qbot_rows_to_json(QbotRows *rows);

void qbot_rows_free(QbotRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotRows, qbot_rows_free)
