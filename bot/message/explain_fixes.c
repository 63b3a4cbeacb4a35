/* Puts the fixes of a diagnosis into words, and adds advice for what no command can put right. */
#include "bot/base/cluster_option.h"
#include "bot/base/schedule.h"
#include "bot/diagnose/rules/deadline.h"
#include "bot/message/explain_shared.h"
#include "bot/message/values.h"

#include <string.h>

/* Nobody would paste a longer script, and a chat message would not hold it, so `qbot fix` is offered instead.
 */
enum {
    LONGEST_SCRIPT = 1200,
    MOST_LINES = 12,
    MOST_ADVICE = 3
};

typedef struct {
    const QbotRenderContext *context;
    const QbotSnapshot *snapshot;
    const QbotDiagnosis *diagnosis;
    QbotExplainFlags flags;
    json_t *fixes;
    guint runnable; /* how many of them have commands */
    gboolean advised_rerun;
} Writer;

static void
add_command(json_t *commands, const char *line)
{
    g_autofree char *named = qbot_cluster_option_insert(line);

    json_array_append_new(commands, json_string(named));
}

static json_t *
commands_of(const Writer *writer, const QbotFix *fix)
{
    json_t *commands = json_array();
    gsize length = 0;

    QBOT_EACH (const char, line, fix->commands)
        length += strlen(line);
    if (writer->flags & QBOT_EXPLAIN_NO_SHELL ||
        (length <= LONGEST_SCRIPT && fix->commands->len <= MOST_LINES)) {
        QBOT_EACH (const char, line, fix->commands)
            add_command(commands, line);
        return commands;
    }

    g_autofree char *short_way =
        g_strdup_printf("qbot fix %u%s --pick %u", writer->diagnosis->job->family,
                        writer->flags & QBOT_EXPLAIN_WHOLE_PROBLEM ? " --all" : "", writer->runnable + 1);

    add_command(commands, short_way);
    return commands;
}

/* Takes ownership of text and commands. */
static void
add_entry(Writer *writer, const char *effect, QbotRank rank, char *text, json_t *commands)
{
    json_t *entry = json_object();

    text[0] = g_ascii_toupper(text[0]);
    writer->runnable += json_array_size(commands) > 0;
    json_object_set_new_nocheck(entry, "effect", json_string_nocheck(effect));
    json_object_set_new_nocheck(entry, "rank", json_string_nocheck(qbot_rank_name(rank)));
    qbot_values_take(entry, "text", text);
    json_object_set_new_nocheck(entry, "commands", commands);
    json_array_append_new(writer->fixes, entry);
}

static json_t *
explain_step(const Writer *writer, const QbotFix *fix, guint index)
{
    const QbotStep *step = fix->steps->pdata[index];
    const QbotJob *lead = writer->diagnosis->job;
    g_autoptr(json_t) values = qbot_facts_to_values(&step->facts, writer->context->zone);
    json_t *entry = json_object();

    qbot_values_set_flag(values, "many", fix->several);
    if (index == 0 && (fix->job->family != lead->family || fix->job->is_component))
        qbot_values_take(values, fix->job->is_component ? "part" : "other_job",
                         qbot_job_name(writer->snapshot, fix->job));

    g_auto(QbotClauseAndText) words = qbot_clause_render(writer->context, "fixes/", step->name, values);

    qbot_values_take(entry, "clause", g_strdup(words.clause));
    qbot_values_take(entry, "caveat", g_strdup(words.text));
    qbot_values_set_flag(entry, "comma", index > 0);
    qbot_values_set_flag(entry, "last", index > 0 && index + 1 == fix->steps->len);
    return entry;
}

static void
set_harm(json_t *values, const QbotFix *fix)
{
    qbot_values_set_cost(values, fix->worst.cost);
    qbot_values_set_flag(values, "cost_varies", fix->others.cost > fix->harm.cost);
    qbot_values_set_flag(values, "others_cut", fix->others.kept < 1 && fix->harm.kept >= 1);
    qbot_values_set_flag(values, "others_lose_dependency",
                         fix->others.drops_dependency && !fix->harm.drops_dependency);
}

static json_t *
values_of(const Writer *writer, const QbotFix *fix)
{
    json_t *values = json_object(), *steps = json_array();

    for (guint i = 0; i < fix->steps->len; i++)
        json_array_append_new(steps, explain_step(writer, fix, i));
    json_object_set_new_nocheck(values, "steps", steps);
    qbot_values_set_flag(values, "alternative", json_array_size(writer->fixes) > 0);
    set_harm(values, fix);
    qbot_values_set_flag(values, "varies", fix->varies);
    qbot_values_set_count(values, "left_out", fix->left_out);
    return values;
}

static void
add_change(Writer *writer, const QbotFix *fix)
{
    g_autoptr(json_t) values = values_of(writer, fix);
    gboolean sooner = fix->effect == QBOT_EFFECT_SOONER;

    qbot_values_set_flag(values, "sooner", sooner);
    add_entry(writer, sooner ? "sooner" : "unblocks", fix->rank,
              qbot_paragraph_render(writer->context, "fixes/change", values), commands_of(writer, fix));
}

/* This change leaves the job blocked by something else, so it is offered as advice, with its commands in the
 * text. */
static void
add_partial(Writer *writer, const QbotFix *fix)
{
    g_autoptr(json_t) values = values_of(writer, fix);
    g_autoptr(json_t) commands = commands_of(writer, fix);

    if (json_array_size(commands) != fix->commands->len ||
        g_str_has_prefix(json_string_value(json_array_get(commands, 0)), "qbot"))
        return;
    json_object_set(values, "commands", commands);
    add_entry(writer, "advice", fix->rank,
              qbot_templates_render(writer->context->templates, "fixes/partial", values), json_array());
}

static void
add_cancel(Writer *writer, const QbotFix *fix)
{
    g_autoptr(json_t) values = json_object();
    const QbotDiagnosis *diagnosis = writer->diagnosis;

    qbot_values_set_flag(values, "alternative", writer->runnable > 0);
    qbot_values_set_count(values, "jobs", fix->tasks > 1 ? fix->tasks : 0);
    qbot_values_set_count(values, "followers", fix->dependents);
    qbot_values_set_flag(values, "frees_others", qbot_count_tasks(diagnosis->dependents) > fix->dependents);
    add_entry(writer, "cancels", fix->rank, qbot_paragraph_render(writer->context, "fixes/cancel", values),
              commands_of(writer, fix));
}

static gboolean
has_change(const QbotDiagnosis *diagnosis)
{
    QBOT_EACH (const QbotFix, fix, diagnosis->fixes) {
        if (fix->steps->len > 0)
            return TRUE;
    }
    return FALSE;
}

/* Returns: (transfer full): what a template of fixes/advice/ is given. */
static json_t *
advice_values(const Writer *writer, const QbotJob *job, const json_t *facts)
{
    json_t *values = facts != NULL ? json_copy((json_t *)facts) : json_object();

    qbot_values_set_flag(values, "has_fix", has_change(writer->diagnosis));
    qbot_values_set_text(values, "support", writer->context->config->site.support);
    qbot_values_take(values, "job", qbot_job_name(writer->snapshot, job));
    qbot_values_set_flag(values, "many_alike",
                         writer->diagnosis->similar->len >= 20 && !writer->diagnosis->job->is_array);
    return values;
}

static void
add_advice(Writer *writer, const char *cause, const QbotJob *job, const json_t *facts)
{
    g_autofree char *name = g_strconcat("fixes/advice/", cause, NULL);

    if (!qbot_templates_has(writer->context->templates, name))
        return;

    g_autoptr(json_t) values = advice_values(writer, job, facts);
    char *text = qbot_paragraph_render(writer->context, name, values);

    if (*text != '\0')
        add_entry(writer, "advice", QBOT_RANK_ADVICE, text, json_array());
    else
        g_free(text);
}

/* The owner must fill in an id, so the commands are lines of the text and `qbot fix` never runs them. */
static void
add_rerun(Writer *writer, const QbotFix *fix, const json_t *findings)
{
    const QbotFindings *found = &writer->diagnosis->findings;
    gsize index = (gsize)(qbot_findings_find(found, QBOT_CAUSE_DEPENDENCY_FAILED) - found->items);
    g_autoptr(json_t) values =
        advice_values(writer, fix->job, json_object_get(json_array_get(findings, index), "facts"));

    qbot_values_set_flag(values, "with_command", TRUE);
    qbot_values_set_flag(values, "several_reruns", fix->tasks > 1);

    g_autofree char *words = qbot_paragraph_render(writer->context, "fixes/advice/dependency-failed", values);
    GString *text = g_string_new(words);

    for (guint i = 0; i < MIN(fix->commands->len, MOST_LINES); i++) {
        g_autofree char *line = qbot_cluster_option_insert(fix->commands->pdata[i]);

        g_string_append_printf(text, "\n    %s", line);
    }
    add_entry(writer, "advice", fix->rank, g_string_free(text, FALSE), json_array());
    writer->advised_rerun = TRUE;
}

/* Whether Slurm is likely to have cancelled the job by the time that it could start. */
static gboolean
deadline_comes_first(const QbotDiagnosis *diagnosis, gint64 until)
{
    const QbotJob *job = diagnosis->job;

    if (job->deadline == 0)
        return FALSE;
    if (diagnosis->verdict == QBOT_VERDICT_BLOCKED)
        return until == 0 || until > qbot_latest_start(job);
    return job->start_time > qbot_latest_start(job);
}

/* Waiting is named where it is known to end, or where the best that could replace it has a price. */
static void
add_waiting(Writer *writer)
{
    const QbotDiagnosis *diagnosis = writer->diagnosis;
    const QbotFix *best = diagnosis->fixes->len > 0 ? diagnosis->fixes->pdata[0] : NULL;
    gboolean blocked = diagnosis->verdict == QBOT_VERDICT_BLOCKED;
    gint64 until = blocked ? qbot_blocked_until(&diagnosis->findings) : diagnosis->estimated_start;
    gboolean has_price =
        best != NULL && (diagnosis->verdict == QBOT_VERDICT_SCHEDULED ||
                         (diagnosis->verdict != QBOT_VERDICT_NEVER && best->rank != QBOT_RANK_WHOLE));

    if ((!has_price && (!blocked || until == 0)) || deadline_comes_first(diagnosis, until))
        return;

    g_autoptr(json_t) values = json_object();

    qbot_values_set_flag(values, "many", diagnosis->similar->len > 0);
    if (until > 0)
        qbot_values_take(values, blocked ? "until" : "estimate",
                         qbot_time_format(until, writer->context->zone));
    else if (diagnosis->job->deadline != 0)
        qbot_values_take(values, "latest",
                         qbot_time_format(qbot_latest_start(diagnosis->job), writer->context->zone));
    add_entry(writer, "advice", QBOT_RANK_WAIT, qbot_paragraph_render(writer->context, "fixes/wait", values),
              json_array());
}

static void
add_all_advice(Writer *writer, const json_t *findings)
{
    const QbotDiagnosis *diagnosis = writer->diagnosis;
    const QbotFinding *items = diagnosis->findings.items;
    gsize most = json_array_size(writer->fixes) + MOST_ADVICE;

    if (diagnosis->job->is_cron && diagnosis->verdict >= QBOT_VERDICT_BLOCKED) {
        add_advice(writer, "change-scrontab", diagnosis->job, NULL);
        return;
    }
    for (guint i = 0; i < diagnosis->findings.count && json_array_size(writer->fixes) < most; i++) {
        if (items[i].verdict >= MIN(diagnosis->verdict, QBOT_VERDICT_BLOCKED) &&
            !(writer->advised_rerun && items[i].key.cause == QBOT_CAUSE_DEPENDENCY_FAILED) &&
            (i == 0 || items[i].key.cause != items[i - 1].key.cause))
            add_advice(writer, qbot_cause_name(items[i].key.cause), items[i].job,
                       json_object_get(json_array_get(findings, i), "facts"));
    }
}

static void
add_fix(Writer *writer, const QbotFix *fix, const json_t *findings)
{
    switch (fix->effect) {
    case QBOT_EFFECT_PARTIAL:
        add_partial(writer, fix);
        break;
    case QBOT_EFFECT_RERUN:
        add_rerun(writer, fix, findings);
        break;
    case QBOT_EFFECT_CANCELS:
        add_cancel(writer, fix);
        break;
    default:
        add_change(writer, fix);
    }
}

json_t *
qbot_explain_fixes(const QbotRenderContext *context, const QbotSnapshot *snapshot,
                   const QbotDiagnosis *diagnosis, const json_t *findings, QbotExplainFlags flags)
{
    Writer writer = {.context = context,
                     .snapshot = snapshot,
                     .diagnosis = diagnosis,
                     .flags = flags,
                     .fixes = json_array()};
    gboolean advised = FALSE;

    add_waiting(&writer);
    QBOT_EACH (const QbotFix, fix, diagnosis->fixes) {
        if (fix->rank > QBOT_RANK_ADVICE && !advised) {
            add_all_advice(&writer, findings);
            advised = TRUE;
        }
        add_fix(&writer, fix, findings);
    }
    if (!advised)
        add_all_advice(&writer, findings);
    return writer.fixes;
}
