#include "bot/message/explain_shared.h"

#include <string.h>

/* Joining the lines lets a template give each optional sentence a line of its own. */
static char *
join_lines(char *text)
{
    char *to = text;

    for (const char *from = text; *from != '\0'; from++) {
        gboolean blank = *from == ' ' || *from == '\n';

        if (!blank || (to > text && to[-1] != ' '))
            *to++ = (char)(blank ? ' ' : *from);
    }
    *to = '\0';
    return text;
}

char *
qbot_paragraph_render(const QbotRenderContext *context, const char *name, const json_t *values)
{
    return join_lines(qbot_templates_render(context->templates, name, values));
}

QbotClauseAndText
qbot_clause_render(const QbotRenderContext *context, const char *folder, const char *name,
                   const json_t *values)
{
    g_autofree char *path = g_strconcat(folder, name, NULL);
    char *clause = qbot_templates_render(context->templates, path, values), *rest = strchr(clause, '\n');

    if (rest == NULL)
        return (QbotClauseAndText){.clause = clause, .text = ""};
    *rest = '\0';
    return (QbotClauseAndText){.clause = clause, .text = join_lines(rest + 1)};
}

void
qbot_clause_clear(QbotClauseAndText *words)
{
    g_clear_pointer(&words->clause, g_free);
}

char *
qbot_job_name(const QbotSnapshot *snapshot, const QbotJob *job)
{
    /* Slurm keeps an array's pending tasks in one record until they start, and that record goes by the
     * array's id. */
    if (job->task_list != NULL ||
        (job->is_array && qbot_snapshot_family(snapshot, job->family)->records == 1))
        return g_strdup_printf("%u", job->family);
    return qbot_job_label(job);
}
