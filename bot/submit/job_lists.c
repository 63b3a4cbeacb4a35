/* The two options that list jobs: --array and --dependency. */
#include "bot/submit/names.h"
#include "bot/submit/option_values.h"

#include <string.h>

static void
cut_array(const QbotNameCheck *check, const char *kept, const char *rest, gboolean too_high)
{
    QbotStep *step = qbot_correct_option(check, "array", kept, "array");

    qbot_fact_text(step, "tasks", qbot_option(check->options, "array"));
    qbot_fact_text(step, "rest", qbot_arena_intern(check->plan->arena, rest));
    qbot_fact_flag(step, "too_high", too_high);
}

static gboolean
is_array_list(const char *text)
{
    g_autofree char *rest = NULL, *all = qbot_array_split(text, G_MAXUINT64, G_MAXUINT64, &rest);

    return *all != '\0' && text[strspn(text, "0123456789,:%-[]")] == '\0';
}

static void
check_array(const QbotNameCheck *check)
{
    const QbotSettings *settings = &check->snapshot->settings;
    const char *text = qbot_option(check->options, "array");
    g_autofree char *too_high = NULL, *rest = NULL;

    if (text == NULL || (check->component > 0 && check->plan->hopeless))
        return;

    g_free(qbot_array_split(text, G_MAXUINT64, (guint64)settings->max_array_size, &too_high));

    g_autofree char *kept =
        qbot_array_split(text, (guint64)settings->max_array_tasks, (guint64)settings->max_array_size, &rest);
    gboolean too_large = rest != NULL && check->plan->options->len == 1;

    if (!too_large && !g_str_equal(check->refusal, "array") && check->plan->options->len == 1 &&
        is_array_list(text))
        return;

    QbotRemark *remark =
        qbot_report_name(check, too_large ? "array-too-large" : "bad-array", "array", text, NULL, NULL);

    qbot_fact_flag(remark, "heterogeneous", check->plan->options->len > 1);
    qbot_fact_flag(remark, "disabled", settings->max_array_size == 0);
    qbot_fact_flag(remark, "too_high", too_high != NULL);
    qbot_fact_count(remark, "highest", settings->max_array_size - 1);
    qbot_fact_count(remark, "most_tasks", settings->max_array_tasks);
    if (too_large && *kept != '\0')
        cut_array(check, kept, rest, too_high != NULL);
    else
        check->plan->hopeless = TRUE;
}

/* Returns: (transfer full): the dependency with "after_ok" and "afterok=12" put right. */
static char *
respelt_dependency(const char *text)
{
    g_autoptr(GRegex) apart =
        g_regex_new("after[-_ ]+(not)?[-_ ]*(ok|any|corr)", G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);

    /* Of "-dependency=afterok:12", sbatch takes the d for the option and the rest for its value. */
    if (g_str_has_prefix(text, "ependency="))
        text += strlen("ependency=");
    return g_strdelimit(g_regex_replace(apart, text, -1, 0, "after\\1\\2", 0, NULL), "=", ':');
}

/* From 23.02 Slurm refuses to wait for the outcome of a job that it no longer knows. */
static void
check_unknown_jobs(const QbotNameCheck *check, QbotDependency dependency)
{
    QbotTerm *terms = qbot_arena_new(check->plan->arena, QbotTerm, dependency.count);
    QbotDependency kept = {.terms = terms, .any = dependency.any};

    for (guint i = 0; i < dependency.count; i++) {
        const QbotTerm *term = &dependency.terms[i];
        g_autofree char *id = g_strdup_printf("%u", term->job);

        if ((term->type != QBOT_AFTER_OK && term->type != QBOT_AFTER_NOT_OK) ||
            qbot_snapshot_job(check->snapshot, term->job) != NULL ||
            qbot_snapshot_family(check->snapshot, term->job) != NULL)
            terms[kept.count++] = *term;
        else
            qbot_report_name(check, "unknown-dependency", "dependency", id, NULL, NULL);
    }
    if (kept.count == dependency.count)
        return;

    g_autofree char *value = qbot_dependency_format(&kept);

    qbot_fact_flag(qbot_correct_option(check, "dependency", value, "forgotten-dependency"), "keeps_others",
                   kept.count > 0);
}

static gboolean
is_well_formed(const char *dependency)
{
    return g_regex_match_simple("^((singleton|[0-9]+|(after(ok|notok|any|corr|burstbuffer)?|expand)"
                                "(:[0-9]+(_[0-9*]+)?(\\+[0-9]+)?)+)([,?]|$))+$",
                                dependency, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static void
check_dependency(const QbotNameCheck *check)
{
    const char *text = qbot_option(check->options, "dependency");
    const char *release = check->snapshot->slurm_version;

    if (text == NULL)
        return;
    if (is_well_formed(text)) {
        if (g_str_equal(check->refusal, "dependency") ||
            (release != NULL && g_ascii_strtoll(release, NULL, 10) >= 23 &&
             !(check->snapshot->hidden & QBOT_HIDDEN_JOBS)))
            check_unknown_jobs(check, qbot_planned_terms(check->plan->arena, text));
        return;
    }

    g_autofree char *meant = respelt_dependency(text);
    QbotRemark *remark = qbot_report_name(check, "bad-dependency", "dependency", text, NULL, NULL);

    if (is_well_formed(meant)) {
        qbot_respell_option(check, "dependency", meant);
        qbot_fact_text(remark, "meant", qbot_option(check->options, "dependency"));
    } else {
        check->plan->hopeless = TRUE;
    }
}

void
qbot_check_array_and_dependency(const QbotNameCheck *check)
{
    check_array(check);
    check_dependency(check);
}
