/* Warnings that follow from the script's text, the command line and the environment. */
#include "bot/submit/mistakes.h"
#include "bot/submit/warnings.h"

#include <string.h>

enum {
    MOST_LISTED = 8,
    MOST_DOUBTFUL_MEGABYTES = 64
};

typedef struct {
    const QbotSubmission *submission;
    GPtrArray *warnings;
} Warner;

static QbotRemark *
warn(const Warner *warner, const char *name, guint line)
{
    return qbot_remark(warner->submission->arena, warner->warnings, name, line);
}

static const char *
line_text(const Warner *warner, guint number)
{
    const char *text = warner->submission->lines->pdata[number - 1];

    return text != NULL ? text : "";
}

/* One warning covers all of the lines, whose numbers are in order. */
static QbotRemark *
warn_of_several(const Warner *warner, const char *name, const GArray *numbers)
{
    QbotRemark *warning = warn(warner, name, g_array_index(numbers, guint, 0));
    GString *others = g_string_new(NULL);

    for (guint i = 1; i < MIN(numbers->len, (guint)MOST_LISTED); i++)
        g_string_append_printf(others, "%s%u", i > 1 ? ", " : "", g_array_index(numbers, guint, i));
    g_string_append(others, numbers->len > MOST_LISTED ? " …" : "");
    qbot_fact_text(warning, "other_lines",
                   qbot_arena_take(warner->submission->arena, g_string_free(others, FALSE)));
    qbot_fact_count(warning, "others", numbers->len - 1);
    return warning;
}

/* From such a line on, the script may be writing another, whose directives are not for this job. */
static gboolean
may_write_a_script(const char *text)
{
    const char *start = text + strspn(text, " \t");

    return strstr(text, "#!/") != NULL || strstr(text, "#! /") != NULL ||
           (*start != '#' && (strstr(text, "<<") != NULL || strstr(text, "\"\"\"") != NULL ||
                              strstr(text, "\"#SBATCH") != NULL || strstr(text, "'#SBATCH") != NULL)) ||
           g_str_has_prefix(text, "exit");
}

static void
check_late_directives(const Warner *warner)
{
    const QbotSubmission *submission = warner->submission;
    g_autoptr(GArray) late = g_array_new(FALSE, FALSE, sizeof(guint));

    for (guint number = submission->first_command; number > 0 && number <= submission->lines->len; number++) {
        const char *text = line_text(warner, number);

        if (g_str_has_prefix(text, "#SBATCH") && strchr(text, '-') != NULL)
            g_array_append_val(late, number);
        else if (may_write_a_script(text))
            break;
    }
    if (late->len > 0)
        qbot_fact_count(warn_of_several(warner, "late-directive", late), "first_command",
                        submission->first_command);
}

/* People switch a directive off with a space, so "# SBATCH" is suspect only where all are written so. */
static void
check_commented_directives(const Warner *warner)
{
    const QbotSubmission *submission = warner->submission;
    guint last = submission->first_command > 0 ? submission->first_command - 1 : submission->lines->len;
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(guint));

    for (guint number = 1; number <= last; number++) {
        const char *text = line_text(warner, number);

        if (strstr(text, "#SBATCH") != NULL)
            return;
        if (g_str_has_prefix(text, "# SBATCH -"))
            g_array_append_val(numbers, number);
    }
    if (numbers->len > 0)
        warn_of_several(warner, "commented-directive", numbers);
}

static gboolean
has_shell_syntax(const char *value)
{
    const char *dollar = strchr(value, '$');

    return value[0] == '~' || strchr(value, '`') != NULL ||
           (dollar != NULL &&
            (g_ascii_isalnum(dollar[1]) || dollar[1] == '{' || dollar[1] == '(' || dollar[1] == '_'));
}

static void
check_shell_syntax(const Warner *warner, const QbotOptionUse *use)
{
    /* A price in a comment is no variable, and Slurm ignores --wrap in a script anyway. */
    if (!has_shell_syntax(use->value) || qbot_option_is(use, "wrap") ||
        (qbot_option_is(use, "comment") && !g_regex_match_simple("\\$[A-Z{(]", use->value, G_REGEX_RAW, 0)))
        return;

    QbotArena *arena = warner->submission->arena;
    QbotRemark *warning = warn(warner, "shell-variable", use->line->number);
    gboolean is_log = qbot_option_is(use, "output") || qbot_option_is(use, "error");
    g_autofree char *expanded = qbot_expand_variables(use->value);

    qbot_fact_text(warning, "value", use->value);
    /* The variables of --export may hold secrets, and only a log's name can have %j. */
    if (expanded != NULL && !qbot_option_is(use, "export") &&
        (is_log || strstr(use->value, "SLURM_") == NULL))
        qbot_fact_text(
            warning, "corrected",
            qbot_arena_take(arena, g_strconcat("#SBATCH --", use->option->name, "=", expanded, NULL)));
}

static void
check_units(const Warner *warner, const QbotOptionUse *use)
{
    static const char *const whole_days[] = {"24:00", "48:00", "72:00", "96:00", NULL};
    guint64 megabytes = 0;

    if ((qbot_option_is(use, "mem") || qbot_option_is(use, "mem-per-cpu") ||
         qbot_option_is(use, "mem-per-gpu")) &&
        g_ascii_string_to_unsigned(use->value, 10, 2, MOST_DOUBTFUL_MEGABYTES, &megabytes, NULL)) {
        QbotRemark *warning = warn(warner, "memory-unit", use->line->number);

        qbot_fact_text(warning, "option", use->option->name);
        qbot_fact_count(warning, "number", (gint64)megabytes);
    } else if (qbot_option_is(use, "time") && g_strv_contains(whole_days, use->value)) {
        qbot_fact_count(warn(warner, "time-unit", use->line->number), "number",
                        g_ascii_strtoll(use->value, NULL, 10));
    }
}

static void
check_environment(const Warner *warner, const QbotOptionUse *use)
{
    const char *variable = qbot_submission_in_environment(warner->submission, use->option->name);

    if (variable == NULL || g_str_equal(g_getenv(variable), use->value))
        return;

    QbotRemark *warning = warn(warner, "environment-overrides", use->line->number);

    qbot_fact_text(warning, "option", use->option->name);
    qbot_fact_text(warning, "variable", variable);
    qbot_fact_text(warning, "value", g_getenv(variable));
}

/* seen holds the last use of each option in this component, by name. */
static void
check_repetition(const Warner *warner, const QbotOptionUse *use, GHashTable *seen)
{
    const QbotOptionUse *earlier = g_hash_table_lookup(seen, use->option);

    /* These add up. */
    if (earlier != NULL && !g_str_equal(earlier->value, use->value) && !qbot_option_is(use, "mail-type") &&
        !qbot_option_is(use, "gres-flags")) {
        QbotRemark *warning = warn(warner, "repeated-option", earlier->line->number);

        qbot_fact_text(warning, "option", use->option->name);
        qbot_fact_count(warning, "later_line", use->line->number);
        qbot_fact_text(warning, "value", use->value);
    }
    g_hash_table_insert(seen, (gpointer)use->option, g_memdup2(use, sizeof *use));
}

static void
check_directives(const Warner *warner)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    guint component = 0;

    QBOT_EACH (const QbotOptionLine, line, warner->submission->directives) {
        if (line->component != component)
            g_hash_table_remove_all(seen);
        component = line->component;
        QBOT_EACH_OPTION (use, line) {
            if (qbot_option_is(&use, "test-only"))
                warn(warner, "test-only", line->number);
            /* Whoever overrides a line on the command line knows that it is not used. */
            if (use.option == NULL || use.value == NULL ||
                qbot_submission_on_command_line(warner->submission, component, use.option->name).count > 0)
                continue;
            check_shell_syntax(warner, &use);
            check_units(warner, &use);
            check_environment(warner, &use);
            check_repetition(warner, &use, seen);
        }
    }
}

/* "sbatch job.sh --mem=8G" hands the option to the script. */
static void
check_script_arguments(const Warner *warner)
{
    const QbotSubmission *submission = warner->submission;
    QbotOptionLine after = {.words = submission->script_words};
    QbotOptionUse use = qbot_option_at(&after, 1);

    if (use.option == NULL || submission->lines->len == 0 ||
        !g_regex_match_simple("sh( |$)", line_text(warner, 1), G_REGEX_RAW, 0) ||
        g_regex_match_simple("\\$\\{?[1-9@*#]|getopts", submission->bytes, G_REGEX_RAW, 0))
        return;
    qbot_fact_text(warn(warner, "option-after-script", 0), "typed", after.words->pdata[1]);
}

void
qbot_warn_of_lines(const QbotSubmission *submission, GPtrArray *warnings)
{
    const Warner warner = {.submission = submission, .warnings = warnings};

    check_directives(&warner);
    check_late_directives(&warner);
    check_commented_directives(&warner);
    check_script_arguments(&warner);
}
