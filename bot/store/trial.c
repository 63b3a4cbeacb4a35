#include "bot/store/trial.h"

#include "bot/store/milestones.h"
#include "bot/store/outbox.h"
#include "bot/store/sql.h"

/* The copies exist only during a trial. A migration that alters one of these tables must alter its copy too.
 */
#define COPY_ASIDE(table) "CREATE TABLE before_trial_" table " AS SELECT * FROM " table
#define PUT_BACK(table)                                                                                      \
    "DELETE FROM " table, "INSERT INTO " table " SELECT * FROM before_trial_" table,                         \
        "DROP TABLE before_trial_" table

/* A letter from before the copy can have gone to the trial's mailbox too, if it was still in the outbox or if
 * release 1.0.0 began the trial. */
#define TRIAL_LETTERS                                                                                        \
    "(SELECT letter FROM delivery GROUP BY letter HAVING max(trial) AND NOT max(state = 'sent' AND NOT "     \
    "trial))"
#define UNTELL                                                                                               \
    "UPDATE before_trial_problem SET told_at = 0, reminders = 0, first_letter = 0, last_letter = 0 WHERE "   \
    "first_letter IN " TRIAL_LETTERS,                                                                        \
        "DELETE FROM before_trial_notice WHERE letter IN " TRIAL_LETTERS

static void
run_all(QbotTransaction *transaction, const char *const *statements)
{
    for (; *statements != NULL; statements++)
        qbot_sql_run(transaction, *statements, "");
}

/* Their problems are about to be untold, so they would be told twice if these were sent. */
static void
withdraw_letters(QbotTransaction *transaction, gint64 now)
{
    g_autoptr(QbotRows) rows = qbot_sql_query(
        transaction, "SELECT letter FROM draft WHERE letter NOT IN (SELECT letter FROM before_trial_draft)",
        "");

    while (qbot_rows_next(rows))
        qbot_outbox_withdraw(transaction, qbot_rows_int(rows, 0), now);
}

void
qbot_trial_update(QbotTransaction *transaction, gboolean in_trial, gint64 now)
{
    // NOLINTBEGIN(*-suspicious-missing-comma): the macros join literals
    static const char *const begin[] = {COPY_ASIDE("recipient"),
                                        COPY_ASIDE("problem"),
                                        COPY_ASIDE("notice"),
                                        COPY_ASIDE("draft"),
                                        UNTELL,
                                        NULL};
    static const char *const end[] = {UNTELL,
                                      PUT_BACK("recipient"),
                                      PUT_BACK("problem"),
                                      PUT_BACK("notice"),
                                      "DROP TABLE before_trial_draft",
                                      "UPDATE recipient SET burst_clock = 0",
                                      NULL};
    // NOLINTEND(*-suspicious-missing-comma)

    if (in_trial == (qbot_milestone_get(transaction, "trial") != 0))
        return;
    if (!in_trial)
        withdraw_letters(transaction, now);
    run_all(transaction, in_trial ? begin : end);
    qbot_milestone_set(transaction, "trial", in_trial ? now : 0);
}
