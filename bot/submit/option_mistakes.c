/* Slips of the hand within a line of options. */
#include "bot/base/duration.h"
#include "bot/cluster/job.h"
#include "bot/submit/mistakes.h"

#include <math.h>
#include <string.h>

typedef struct {
    QbotArena *arena;
    QbotOptionLine *line;
    const char *complaint;
    GPtrArray *mistakes;
    gboolean changed;
} Corrector;

static const char *
word_at(const Corrector *corrector, guint index)
{
    return index < corrector->line->words->len ? corrector->line->words->pdata[index] : NULL;
}

static QbotRemark *
report(const Corrector *corrector, const char *name, const char *typed)
{
    QbotRemark *mistake = qbot_remark(corrector->arena, corrector->mistakes, name, corrector->line->number);

    mistake->fatal = TRUE;
    qbot_fact_text(mistake, "typed", typed);
    return mistake;
}

/* Takes word, and puts it in the place of count words. */
static QbotRemark *
correct(Corrector *corrector, const char *name, guint first, guint count, char *word)
{
    GString *typed = g_string_new(word_at(corrector, first));
    const char *meant = qbot_arena_take(corrector->arena, word);

    for (guint i = 1; i < count; i++)
        g_string_append_printf(typed, " %s", word_at(corrector, first + i));

    QbotRemark *mistake =
        report(corrector, name, qbot_arena_take(corrector->arena, g_string_free(typed, FALSE)));

    qbot_fact_text(mistake, "meant", meant);
    qbot_option_line_replace(corrector->line, first, count, meant);
    corrector->changed = TRUE;
    return mistake;
}

static gboolean
is_whole_name(const char *name)
{
    const QbotOptionName *option = qbot_option_respelt(name);

    return option != NULL && strlen(name) >= 3 &&
           !(g_str_has_prefix(option->name, name) && option->name[strlen(name)]);
}

/* "-time=1:00", "time=1:00", "---time" and "-- time=1:00". */
static void
correct_dashes(Corrector *corrector, guint at)
{
    const char *word = word_at(corrector, at), *next = word_at(corrector, at + 1);
    gsize dashes = strspn(word, "-");
    gboolean apart = word[dashes] == '\0' && next != NULL;
    const char *rest = apart ? next : word + dashes;
    g_autofree char *name = g_strndup(rest, strcspn(rest, "="));

    if (apart && strlen(name) == 1 && qbot_option_lettered(name[0]) != NULL)
        correct(corrector, "wrong-dashes", at, 2, g_strconcat("-", rest, NULL));
    else if ((apart || dashes != 2) && is_whole_name(name) && (dashes > 0 || at == 0))
        correct(corrector, "wrong-dashes", at, 1 + apart, g_strconcat("--", rest, NULL));
}

static void
correct_name(Corrector *corrector, guint at)
{
    QbotOptionUse use = qbot_option_at(corrector->line, at);
    const char *word = word_at(corrector, at), *rest = word + strcspn(word, "=");

    if (!use.is_option || use.option != NULL || corrector->complaint == NULL)
        return;

    const char *typed = qbot_arena_take(corrector->arena, g_strndup(word, (gsize)(rest - word)));
    const QbotOptionName *meant = word[1] == '-' ? qbot_option_respelt(typed + 2) : NULL;
    g_autofree char *quoted =
        word[1] == '-' ? g_strconcat("'", word, "'", NULL) : g_strdup_printf("'%c'", word[1]);
    gboolean refused = strstr(corrector->complaint, quoted) != NULL;

    if (meant == NULL && word[1] == '-')
        meant = qbot_option_near(typed + 2);
    if (meant != NULL) {
        QbotRemark *mistake =
            correct(corrector, "unknown-option", at, 1, g_strconcat("--", meant->name, rest, NULL));

        qbot_fact_text(mistake, "option", typed);
        qbot_fact_text(mistake, "meant_option", meant->name);
    } else if (refused) {
        qbot_fact_text(report(corrector, "unknown-option", word), "option", typed);
    }
}

/* "--mem = 8G", "--mem =8G", "--mem= 8G" and "-p=gpu". */
static void
correct_equals_sign(Corrector *corrector, guint at)
{
    QbotOptionUse use = qbot_option_at(corrector->line, at);

    if (use.option == NULL || use.value == NULL || (use.value[0] != '=' && use.value[0] != '\0'))
        return;

    const char *value = use.value + (use.value[0] == '='), *next = word_at(corrector, at + use.count);
    gboolean apart = *value == '\0';
    gboolean lettered = word_at(corrector, at)[1] != '-';

    if (apart && (next == NULL || next[0] == '-'))
        return;
    qbot_fact_flag(correct(corrector, "equals-sign", at, use.count + apart,
                           g_strconcat("--", use.option->name, "=", apart ? next : value, NULL)),
                   "lettered", lettered);
}

/* Returns: (nullable): "2:00:00" for "2h". */
static char *
time_meant(const char *value)
{
    gint64 seconds = 0;

    if (strpbrk(value, "dhmsDHMS") == NULL || !g_ascii_isdigit(value[0]) ||
        !qbot_duration_parse(value, &seconds, NULL) || seconds <= 0 || seconds > 1000 * QBOT_DAY)
        return NULL;
    return qbot_slurm_time(seconds + QBOT_MINUTE - 1);
}

/* Returns: (nullable): "1536M" for "1.5G", and "8G" for "8GiB". */
static char *
memory_meant(const char *value)
{
    if (!g_ascii_isdigit(value[0]))
        return NULL;

    char *unit = NULL;
    double number = g_ascii_strtod(value, &unit);
    const char *place =
        number > 0 && number < 1e9 && *unit != '\0' ? strchr("MGT", g_ascii_toupper(*unit)) : NULL;
    gboolean whole = strchr(value, '.') == NULL;

    if (place == NULL || (whole && (unit[1] == '\0' || g_ascii_strcasecmp(unit + 1, "b") == 0)))
        return NULL;
    if (whole)
        return g_strdup_printf("%.0f%c", number, *place);
    return g_strdup_printf("%.0fM", ceil(number * (*place == 'M' ? 1 : *place == 'G' ? 1024 : 1024 * 1024)));
}

static gboolean
takes_memory(const QbotOptionUse *use)
{
    return qbot_option_is(use, "mem") || qbot_option_is(use, "mem-per-cpu") ||
           qbot_option_is(use, "mem-per-gpu") || qbot_option_is(use, "tmp");
}

static gboolean
takes_time(const QbotOptionUse *use)
{
    return qbot_option_is(use, "time") || qbot_option_is(use, "time-min");
}

/* "-J my job", "--mem=8 GB", "--array=1-9 %2" and "--mail-type=BEGIN, END". */
static void
correct_split_value(Corrector *corrector, guint at)
{
    QbotOptionUse use = qbot_option_at(corrector->line, at);
    gboolean is_text = qbot_option_is(&use, "job-name") || qbot_option_is(&use, "comment");
    g_autoptr(GString) value = g_string_new(use.value);
    guint count = use.count;

    for (const char *next; use.option != NULL && value->len > 0 &&
                           (next = word_at(corrector, at + count)) != NULL && next[0] != '-';
         count++) {
        gboolean is_unit = (takes_memory(&use) || takes_time(&use)) && count == use.count &&
                           g_ascii_isdigit(value->str[value->len - 1]) && g_ascii_isalpha(next[0]) &&
                           at + count + 1 == corrector->line->words->len;
        gboolean is_throttle = qbot_option_is(&use, "array") && next[0] == '%';

        if (!is_text && !is_unit && !is_throttle && value->str[value->len - 1] != ',')
            break;
        g_string_append_printf(value, "%s%s", is_text ? " " : "", next);
    }
    if (count > use.count)
        qbot_fact_flag(correct(corrector, "space-in-value", at, count,
                               g_strconcat("--", use.option->name, "=", value->str, NULL)),
                       "quoted", is_text);
}

static void
correct_value(Corrector *corrector, guint at)
{
    QbotOptionUse use = qbot_option_at(corrector->line, at);

    if (use.option == NULL || use.value == NULL || corrector->complaint == NULL)
        return;

    g_autofree char *option = g_strconcat("--", use.option->name, NULL);
    gboolean unexpanded = corrector->line->number > 0 && strchr(use.value, '$') != NULL &&
                          strstr(corrector->complaint, option) != NULL;
    g_autofree char *meant = unexpanded           ? qbot_expand_variables(use.value)
                             : takes_time(&use)   ? time_meant(use.value)
                             : takes_memory(&use) ? memory_meant(use.value)
                                                  : NULL;
    const char *name = unexpanded ? "shell-variable" : takes_time(&use) ? "time-format" : "memory-format";

    if (meant != NULL)
        qbot_fact_text(correct(corrector, name, at, use.count, g_strconcat(option, "=", meant, NULL)),
                       "value", use.value);
    else if (unexpanded)
        qbot_fact_text(report(corrector, name, use.value), "value", use.value);
}

/* Returns how many words to go on by. */
static guint
check_leftovers(Corrector *corrector, guint at)
{
    QbotOptionUse use = qbot_option_at(corrector->line, at);
    const char *word = word_at(corrector, at);
    gboolean separator = g_ascii_strcasecmp(word, "hetjob") == 0 || g_ascii_strcasecmp(word, "packjob") == 0;

    /* An option that qbot does not know may take the next word. */
    if (use.is_option && use.option == NULL)
        return word_at(corrector, at + 1) != NULL && word_at(corrector, at + 1)[0] != '-' ? 2 : 1;
    if (corrector->line->number == 0 || separator)
        return use.count;
    if (!use.is_option) {
        if (corrector->complaint != NULL)
            report(corrector, "stray-word", word);
        return corrector->line->words->len;
    }
    if (use.option->value == QBOT_VALUE_REQUIRED && use.value == NULL) {
        report(corrector, "missing-value", word);
        qbot_option_line_replace(corrector->line, at, 1, NULL);
        corrector->changed = TRUE;
    }
    return use.count;
}

gboolean
qbot_correct_options(QbotArena *arena, QbotOptionLine *line, const char *complaint, GPtrArray *mistakes)
{
    Corrector corrector = {.arena = arena, .line = line, .complaint = complaint, .mistakes = mistakes};

    for (guint at = 0; at < line->words->len && mistakes->len < QBOT_REMARKS_MOST;
         at += check_leftovers(&corrector, at)) {
        correct_dashes(&corrector, at);
        correct_name(&corrector, at);
        correct_equals_sign(&corrector, at);
        correct_split_value(&corrector, at);
        correct_value(&corrector, at);
    }
    return corrector.changed;
}

static const char *
variable_value(const char *name)
{
    static const char *const patterns[][2] = {
        {"SLURM_JOB_ID", "%j"},        {"SLURM_JOBID", "%j"},    {"SLURM_ARRAY_JOB_ID", "%A"},
        {"SLURM_ARRAY_TASK_ID", "%a"}, {"SLURM_JOB_NAME", "%x"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(patterns); i++) {
        if (g_str_equal(patterns[i][0], name))
            return patterns[i][1];
    }
    return g_getenv(name);
}

char *
qbot_expand_variables(const char *value)
{
    gboolean at_home = value[0] == '~' && (value[1] == '/' || value[1] == '\0');
    g_autoptr(GString) expanded = g_string_new(at_home ? g_get_home_dir() : NULL);

    if (value[0] == '~' && !at_home)
        return NULL;
    for (const char *at = value + at_home; *at != '\0';) {
        if (*at != '$') {
            g_string_append_c(expanded, *at++);
            continue;
        }

        gboolean braces = *++at == '{';
        g_autofree char *name =
            g_strndup(at + braces, strspn(at + braces, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"));
        const char *found = *name != '\0' ? variable_value(name) : NULL;

        at += braces + strlen(name);
        if (found == NULL || (braces && *at++ != '}'))
            return NULL;
        g_string_append(expanded, found);
    }
    return g_string_free(g_steal_pointer(&expanded), FALSE);
}
