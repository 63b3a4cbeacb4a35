#include "bot/message/explain_check.h"

#include "bot/base/schedule.h"
#include "bot/base/text.h"
#include "bot/message/explain_forecast.h"
#include "bot/message/explain_shared.h"
#include "bot/message/values.h"

#include <string.h>

enum {
    LONGEST_SITE_MESSAGE = 2000,
    MOST_ADVICE = 3
};

typedef struct {
    const QbotRenderContext *context;
    const QbotCheck *check;
    json_t *fixes;
} Writer;

/* A template of check/ takes the place of one that speaks of a job in the queue. */
static const char *
find_folder(const Writer *writer, const char *const *folders, const char *name)
{
    for (; *folders != NULL; folders++) {
        g_autofree char *path = g_strconcat(*folders, name, NULL);

        if (qbot_templates_has(writer->context->templates, path))
            break;
    }
    return *folders;
}

static json_t *
values_of(const Writer *writer, const QbotRemark *remark)
{
    json_t *values = qbot_facts_to_values(&remark->facts, writer->context->zone);
    const QbotFact *message = qbot_find_fact(&remark->facts, "message");

    if (remark->line > 0)
        json_object_set_new(values, "line", json_integer(remark->line));
    if (message != NULL)
        qbot_values_take(values, "message", qbot_text_line(message->text, LONGEST_SITE_MESSAGE));
    qbot_values_set_text(values, "script", writer->check->plan.attempt->typed->path);
    return values;
}

static QbotClauseAndText
render(const Writer *writer, const QbotRemark *remark, json_t *values)
{
    static const char *const folders[] = {"check/causes/", "check/warnings/", "causes/", NULL};
    const QbotFact *other_cause = qbot_find_fact(&remark->facts, "as");

    /* A note on another of the job's partitions borrows the clause of what rules that one out. */
    if (other_cause != NULL) {
        g_auto(QbotClauseAndText) words = qbot_clause_render(
            writer->context, find_folder(writer, folders, other_cause->text), other_cause->text, values);

        qbot_values_take(values, "because", g_strdup(words.clause));
    }
    return qbot_clause_render(writer->context, find_folder(writer, folders, remark->name), remark->name,
                              values);
}

/* key is what the remark's name is called in the JSON. clauses may be NULL. */
static void
add_remarks(const Writer *writer, const GPtrArray *remarks, const char *key, json_t *entries, json_t *clauses)
{
    QBOT_EACH (const QbotRemark, remark, remarks) {
        json_t *values = values_of(writer, remark);
        g_auto(QbotClauseAndText) words = render(writer, remark, values);
        gboolean is_new = clauses != NULL && json_array_size(clauses) < 3;

        for (gsize i = 0; is_new && i < json_array_size(clauses); i++)
            is_new = strcmp(json_string_value(json_array_get(clauses, i)), words.clause) != 0;
        if (is_new)
            json_array_append_new(clauses, json_string(words.clause));
        json_array_append_new(entries, json_pack("{s:s, s:o, s:s, s:o}", key, remark->name, "line",
                                                 remark->line > 0 ? json_integer(remark->line) : json_null(),
                                                 "text", words.text, "facts", values));
    }
}

static void
add_fix(Writer *writer, const char *effect, QbotRank rank, char *text, json_t *commands)
{
    text[0] = g_ascii_toupper(text[0]);
    json_array_append_new(writer->fixes, json_pack("{s:s, s:s, s:s, s:o}", "effect", effect, "rank",
                                                   qbot_rank_name(rank), "text", text, "commands", commands));
    g_free(text);
}

/* Each item of a list gets the flags that a template needs to join them with commas and "and". */
static json_t *
joined(json_t *items)
{
    json_t *item = NULL;
    gsize i = 0;

    json_array_foreach (items, i, item) {
        json_object_set_new(item, "comma", json_boolean(i > 0));
        json_object_set_new(item, "last", json_boolean(i > 0 && i + 1 == json_array_size(items)));
    }
    return items;
}

static json_t *
step_values(const Writer *writer, const QbotStep *step)
{
    static const char *const folders[] = {"check/steps/", "fixes/", NULL};
    g_autoptr(json_t) values = qbot_facts_to_values(&step->facts, writer->context->zone);
    g_auto(QbotClauseAndText) words =
        qbot_clause_render(writer->context, find_folder(writer, folders, step->name), step->name, values);

    return json_pack("{s:s, s:s}", "clause", words.clause, "caveat", words.text);
}

static json_t *
fix_values(const Writer *writer, const QbotSubmitFix *fix)
{
    const QbotAttempt *attempt = writer->check->plan.attempt;
    json_t *values = json_object(), *steps = json_array(), *edits = json_array();
    QbotStep correction = {.name = "correct"};

    qbot_fact_count(&correction, "mistakes", attempt->mistakes->len);
    qbot_fact_flag(&correction, "only_line_ends", attempt->mistakes->len == 1 && attempt->tested->converted);
    if (attempt->tested != attempt->typed)
        json_array_append_new(steps, step_values(writer, &correction));
    QBOT_EACH (const QbotStep, step, fix->steps)
        json_array_append_new(steps, step_values(writer, step));
    QBOT_EACH (const QbotRemark, edit, fix->line.edits)
        json_array_append_new(edits, values_of(writer, edit));
    json_object_set_new(values, "steps", joined(steps));
    json_object_set_new(values, "edits", joined(edits));
    qbot_values_set_flag(values, "has_edits", fix->line.edits->len > 0);
    qbot_values_set_flag(values, "has_command", fix->line.commands->len > 0);
    qbot_values_set_flag(values, "alternative", json_array_size(writer->fixes) > 0);
    qbot_values_set_flag(values, "sooner", fix->effect == QBOT_EFFECT_SOONER);
    qbot_values_set_flag(values, "partial", fix->effect == QBOT_EFFECT_PARTIAL);
    qbot_values_set_text(values, "edited_file", fix->line.edits_file ? attempt->typed->path : NULL);
    qbot_values_set_count(values, "edited_line", fix->line.edited_line);
    qbot_values_set_cost(values, fix->harm.cost);
    return values;
}

/* A change that leaves the job waiting for something else is advice, with its commands in the text. */
static void
add_change(Writer *writer, const QbotSubmitFix *fix)
{
    g_autoptr(json_t) values = fix_values(writer, fix);
    g_autofree char *words = qbot_paragraph_render(writer->context, "check/fix", values);
    GString *text = g_string_new(g_strstrip(words));
    json_t *commands = json_array();

    QBOT_EACH (const char, command, fix->line.commands) {
        if (fix->effect == QBOT_EFFECT_PARTIAL)
            g_string_append_printf(text, "\n    %s", command);
        else
            json_array_append_new(commands, json_string(command));
    }
    add_fix(writer,
            json_array_size(commands) == 0      ? "advice"
            : fix->effect == QBOT_EFFECT_SOONER ? "sooner"
                                                : "unblocks",
            qbot_harm_rank(&fix->harm), g_string_free(text, FALSE), commands);
}

static void
add_advice(Writer *writer, const QbotRemark *cause)
{
    static const char *const folders[] = {"check/advice/", "fixes/advice/", NULL};
    const char *folder = find_folder(writer, folders, cause->name);

    if (folder == NULL)
        return;

    g_autofree char *name = g_strconcat(folder, cause->name, NULL);
    g_autoptr(json_t) values = values_of(writer, cause);

    qbot_values_set_flag(values, "has_fix", writer->check->fixes->len > 0);
    qbot_values_set_flag(values, "planned", TRUE);
    qbot_values_set_text(values, "support", writer->context->config->site.support);

    char *text = g_strstrip(qbot_paragraph_render(writer->context, name, values));

    if (*text != '\0')
        add_fix(writer, "advice",
                g_str_equal(cause->name, "dependency-failed") ? QBOT_RANK_RERUN : QBOT_RANK_ADVICE, text,
                json_array());
    else
        g_free(text);
}

static void
add_waiting(Writer *writer)
{
    g_autoptr(json_t) values = json_object();

    if (writer->check->blocked_until == 0)
        return;
    qbot_values_take(values, "until", qbot_time_format(writer->check->blocked_until, writer->context->zone));
    add_fix(writer, "advice", QBOT_RANK_WAIT, qbot_paragraph_render(writer->context, "check/wait", values),
            json_array());
}

/* Dropping a dependency runs the job without its input, so it comes after any advice. */
static void
add_fixes(Writer *writer)
{
    const QbotCheck *check = writer->check;
    const char *last = "";

    add_waiting(writer);
    QBOT_EACH (const QbotSubmitFix, fix, check->fixes) {
        if (!fix->harm.drops_dependency)
            add_change(writer, fix);
    }
    for (guint i = 0; i < MIN(check->causes->len, (guint)MOST_ADVICE); i++) {
        const QbotRemark *cause = check->causes->pdata[i];

        if (strcmp(cause->name, last) != 0)
            add_advice(writer, cause);
        last = cause->name;
    }
    QBOT_EACH (const QbotSubmitFix, fix, check->fixes) {
        if (fix->harm.drops_dependency)
            add_change(writer, fix);
    }
}

static void
add_summary(const Writer *writer, json_t *answer, json_t *clauses)
{
    const QbotCheck *check = writer->check;
    const QbotSubmission *typed = check->plan.attempt->typed;
    g_autoptr(json_t) values = json_object();

    qbot_values_set_text(values, "script",
                         typed->source == QBOT_SCRIPT_NAMED ? typed->script_words->pdata[0] : NULL);
    qbot_values_set_count(values, "tasks",
                          check->job != NULL && check->job->tasks > 1 && !check->refused ? check->job->tasks
                                                                                         : 0);
    qbot_values_set_flag(
        values, check->refused ? "refused" : json_string_value(json_object_get(answer, "verdict")), TRUE);
    json_object_set(values, "clause", json_array_get(clauses, 0));
    qbot_values_take(answer, "headline", qbot_paragraph_render(writer->context, "check/headline", values));
    json_array_remove(clauses, 0);
    json_object_set(values, "more_clauses", clauses);
    json_object_set(values, "headline", json_object_get(answer, "headline"));
    qbot_values_take(answer, "summary", qbot_paragraph_render(writer->context, "why/summary", values));
}

json_t *
qbot_explain_check(const QbotRenderContext *context, const QbotCheck *check)
{
    Writer writer = {.context = context, .check = check, .fixes = json_array()};
    json_t *findings = json_array(), *warnings = json_array();
    g_autoptr(json_t) clauses = json_array();
    json_t *answer = json_pack(
        "{s:i, s:s, s:s, s:n, s:n}", "version", 1, "submission", check->refused ? "refused" : "accepted",
        "verdict", check->ready ? "ready" : qbot_verdict_name(check->verdict), "estimated_start", "forecast");

    if (check->estimated_start > 0)
        qbot_values_take(answer, "estimated_start", qbot_time_rfc3339(check->estimated_start, context->zone));
    add_remarks(&writer, check->causes, "cause", findings, clauses);
    add_remarks(&writer, check->notes, "cause", findings, NULL);
    add_remarks(&writer, check->warnings, "kind", warnings, NULL);
    add_fixes(&writer);
    add_summary(&writer, answer, clauses);
    json_object_set_new(answer, "findings", findings);
    json_object_set_new(answer, "warnings", warnings);
    json_object_set_new(answer, "fixes", writer.fixes);

    const QbotStartForecast forecast = qbot_forecast_checked(check);

    qbot_explain_forecast(context, &forecast, check->plan.snapshot->now, answer);
    return answer;
}
