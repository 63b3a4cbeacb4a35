/* Makes a change where it takes effect. The command line outranks the environment, and that the script. */
#include "bot/submit/sbatch_line.h"

#include <string.h>

/* Returns: (nullable): a value with which the command line undoes the option. */
static const char *
neutral_value(const char *name)
{
    static const char *const emptied[] = {"constraint", "prefer",      "dependency", "exclude",
                                          "licenses",   "reservation", NULL};

    return g_strv_contains(emptied, name) ? "" : NULL;
}

/* Takes out each use of the option, and appends word unless it is NULL. Returns whether there was any. */
static gboolean
replace_all(QbotOptionLine *line, const char *name, const char *word)
{
    gboolean found = FALSE;

    for (QbotOptionUse use = qbot_option_at(line, 0); use.count > 0;
         use = qbot_option_at(line, use.first + use.count)) {
        const char *typed = line->words->pdata[use.first];

        /* In -Hp the H must stay, and then a later word overrides the p. */
        if (!qbot_option_is(&use, name) || (typed[1] != '-' && typed[1] != use.option->letter))
            continue;
        qbot_option_line_replace(line, use.first, use.count, NULL);
        use.count = 0;
        found = TRUE;
    }
    if (word != NULL)
        g_ptr_array_add(line->words, (gpointer)word);
    return found;
}

static void
rewrite(QbotSubmission *copy, const QbotOptionLine *line)
{
    copy->lines->pdata[line->number - 1] =
        line->words->len > 0 ? (gpointer)qbot_directive_format(copy->arena, line) : NULL;
}

static gboolean
edit_script(QbotSubmission *copy, const QbotOptionChange *change, const char *word)
{
    QbotOptionUse use = qbot_submission_in_script(copy, change->component, change->name);
    QbotOptionLine *home = NULL;

    QBOT_EACH (QbotOptionLine, line, copy->directives) {
        if (line->component != change->component)
            continue;
        home = use.count == 0 || line == use.line ? line : home;
        if (replace_all(line, change->name, NULL))
            rewrite(copy, line);
    }
    if (word != NULL && home != NULL) {
        g_ptr_array_add(home->words, (gpointer)word);
        rewrite(copy, home);
    }
    qbot_submission_index(copy);
    return word == NULL || home != NULL;
}

static const char *
word_for(QbotArena *arena, const QbotOptionChange *change)
{
    return change->value != NULL
               ? qbot_arena_take(arena, g_strconcat("--", change->name, "=", change->value, NULL))
               : NULL;
}

QbotChangeMade
qbot_submission_change(QbotSubmission *copy, const QbotOptionChange *change)
{
    const char *variable = qbot_submission_in_environment(copy, change->name);
    const char *word = word_for(copy->arena, change);
    guint last = copy->command_line->len - 1;
    QbotOptionLine *line = copy->command_line->pdata[MIN(change->component, last)];
    gboolean in_script = qbot_submission_in_script(copy, change->component, change->name).count > 0;

    /* The command line and the environment would change every component that the script defines. */
    if (change->component >= last && copy->components > last + 1)
        return variable == NULL &&
                       qbot_submission_on_command_line(copy, change->component, change->name).count == 0 &&
                       edit_script(copy, change, word)
                   ? QBOT_MADE_IN_SCRIPT
                   : QBOT_NOT_MADE;
    if (word == NULL && (in_script || variable != NULL) && neutral_value(change->name) != NULL)
        word = qbot_arena_take(copy->arena, g_strconcat("--", change->name, "=", NULL));
    replace_all(line, change->name, word);
    if (word != NULL)
        return QBOT_MADE_FOR_ONCE;
    if (variable != NULL)
        g_ptr_array_add(copy->unset, (gpointer)variable);
    return in_script && edit_script(copy, change, NULL) ? QBOT_MADE_IN_SCRIPT : QBOT_MADE_FOR_ONCE;
}

static void
describe_line(QbotArena *arena, QbotOptionLine line, GPtrArray *edits)
{
    line.comment = NULL;
    qbot_fact_text(qbot_remark(arena, edits, "edit", line.number), "directive",
                   line.words->len > 0 ? qbot_directive_format(arena, &line) : NULL);
}

void
qbot_describe_edits(const QbotSubmission *submission, const GPtrArray *changes, GPtrArray *edits)
{
    QbotSubmission *copy = qbot_submission_copy(submission);
    QbotOptionLine *added = qbot_directive_split(copy->arena, "", 0);
    g_autoptr(GPtrArray) touched = g_ptr_array_new();

    qbot_submission_index(copy);
    QBOT_EACH (const QbotOptionChange, change, changes) {
        QbotOptionUse use = qbot_submission_in_script(copy, change->component, change->name);
        const char *variable = qbot_submission_in_environment(copy, change->name),
                   *word = word_for(copy->arena, change);

        if (variable != NULL)
            qbot_fact_text(qbot_remark(copy->arena, edits, "edit", 0), "variable", variable);
        if (use.count > 0)
            qbot_option_line_replace((QbotOptionLine *)use.line, use.first, use.count, word);
        if (use.count > 0 && !g_ptr_array_find(touched, use.line, NULL))
            g_ptr_array_add(touched, (gpointer)use.line);
        /* What was only on the command line is changed there. */
        if (use.count == 0 && word != NULL && copy->source != QBOT_SCRIPT_WRAPPED &&
            qbot_submission_on_command_line(copy, change->component, change->name).count == 0 &&
            copy->command_line->len == 1)
            g_ptr_array_add(added->words, (gpointer)word);
    }
    QBOT_EACH (const QbotOptionLine, line, touched)
        describe_line(copy->arena, *line, edits);
    if (added->words->len > 0)
        describe_line(copy->arena, *added, edits);
}
