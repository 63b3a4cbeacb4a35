#include "bot/diagnose/fix/commands.h"

#include "bot/diagnose/quirks/job_updates.h"

#include <string.h>

/* A run of consecutive ids becomes a $(seq) once it is long enough. Lines are split because Linux allows one
 * argument 128 KiB. */
enum {
    SHORTEST_SEQUENCE = 9,
    MOST_IDS_A_LINE = 2000,
    MOST_LINES_UNLOOPED = 3
};

/* A run of consecutive ids, or one label such as "4701_[3,5-9]". */
typedef struct {
    guint32 first, last;
    const char *label;
} Token;

typedef enum {
    BY_RECORD, /* the components of a hetjob are named one by one */
    BY_JOB,    /* a hetjob is named once */
    BY_TASK,   /* as BY_RECORD, and no label stands for several records */
} Granularity;

static int
compare_records(gconstpointer a, gconstpointer b)
{
    const QbotJob *first = *(const QbotJob *const *)a, *second = *(const QbotJob *const *)b;

    if (first->family != second->family)
        return first->family < second->family ? -1 : 1;
    return (first->task > second->task) - (first->task < second->task);
}

static void
add_id(GArray *tokens, guint32 id)
{
    Token *last = tokens->len > 0 ? &g_array_index(tokens, Token, tokens->len - 1) : NULL;

    if (last != NULL && last->label == NULL && last->last + 1 == id)
        last->last = id;
    else
        g_array_append_vals(tokens, &(Token){.first = id, .last = id}, 1);
}

static const char *
label_tasks(QbotArena *arena, const QbotJob *const *records, guint count)
{
    GString *text = g_string_new(NULL);

    g_string_append_printf(text, "%u_[", records[0]->family);
    for (guint i = 0, last = 0; i < count; i = ++last) {
        while (last + 1 < count && records[last + 1]->task_list == NULL &&
               records[last + 1]->task == records[last]->task + 1)
            last++;
        if (i > 0)
            g_string_append_c(text, ',');
        if (records[i]->task_list != NULL)
            qbot_task_list_append(text, records[i]->task_list);
        else
            g_string_append_printf(text, last > i ? "%u-%u" : "%u", records[i]->task, records[last]->task);
    }
    return qbot_arena_take(arena, g_string_free(g_string_append_c(text, ']'), FALSE));
}

/* Names some records of one array or hetjob. An array's own id is used only if they are all of it, because it
 * would also reach the tasks that run or have ended, and Slurm would complain of those. */
static void
add_family(const QbotSnapshot *snapshot, QbotArena *arena, GArray *tokens, const QbotJob *const *records,
           guint count, Granularity granularity)
{
    const QbotJob *first = records[0];
    const QbotFamily *family =
        first->is_array || first->is_component ? qbot_snapshot_family(snapshot, first->family) : NULL;

    if (family == NULL || (first->is_component ? granularity == BY_JOB
                                               : family->records == (granularity == BY_TASK ? 1 : count))) {
        add_id(tokens, first->family);
    } else if (first->is_array && count > 1 && granularity != BY_TASK) {
        g_array_append_vals(tokens, &(Token){.label = label_tasks(arena, records, count)}, 1);
    } else {
        for (guint i = 0; i < count; i++)
            g_array_append_vals(tokens, &(Token){.label = qbot_arena_take(arena, qbot_job_label(records[i]))},
                                1);
    }
}

static GArray *
tokens_of(const QbotSnapshot *snapshot, QbotArena *arena, GPtrArray *jobs, Granularity granularity)
{
    GArray *tokens = g_array_new(FALSE, FALSE, sizeof(Token));

    g_ptr_array_sort(jobs, compare_records);

    const QbotJob *const *records = (const QbotJob *const *)jobs->pdata;

    for (guint start = 0, end = 0; start < jobs->len; start = end) {
        while (end < jobs->len && records[end]->family == records[start]->family)
            end++;
        add_family(snapshot, arena, tokens, records + start, end - start, granularity);
    }
    return tokens;
}

typedef struct {
    QbotScript *script;
    const char *before, *after;
    char separator;
    guint most_ids;
    GString *line;
    guint ids;
} Writer;

static void
end_line(Writer *writer)
{
    if (writer->ids == 0)
        return;
    g_string_append(writer->line, writer->after);
    g_ptr_array_add(writer->script->lines,
                    qbot_arena_copy(writer->script->arena, writer->line->str, writer->line->len + 1));
    writer->ids = 0;
}

static GString *
next_item(Writer *writer)
{
    if (writer->ids >= writer->most_ids)
        end_line(writer);
    return writer->ids++ == 0 ? g_string_assign(writer->line, writer->before)
                              : g_string_append_c(writer->line, writer->separator);
}

static void
append_id(GString *text, guint32 id)
{
    char digits[16];

    g_string_append_len(text, digits, g_snprintf(digits, sizeof digits, "%u", id));
}

static void
write_lines(Writer *writer, GPtrArray *jobs, Granularity granularity)
{
    g_autoptr(GArray) tokens = tokens_of(writer->script->snapshot, writer->script->arena, jobs, granularity);
    g_autoptr(GString) line = g_string_new(NULL);

    writer->line = line;
    for (guint i = 0; i < tokens->len; i++) {
        const Token *token = &g_array_index(tokens, Token, i);
        guint32 length = token->last - token->first + 1;

        if (token->label != NULL) {
            qbot_append_quoted(next_item(writer), token->label);
        } else if (writer->script->for_shell && writer->most_ids > 1 && length >= SHORTEST_SEQUENCE) {
            /* A long run is split, so that each piece fits into one argument once the shell has
             * expanded it. */
            for (guint32 from = token->first; from <= token->last; from += 5 * MOST_IDS_A_LINE) {
                guint32 to = MIN(token->last, from + 5 * MOST_IDS_A_LINE - 1);

                g_string_append_printf(next_item(writer), "$(seq %s%u %u)",
                                       writer->separator == ',' ? "-s, " : "", from, to);
                writer->ids += to - from;
            }
        } else {
            for (guint32 offset = 0; offset < length; offset++)
                append_id(next_item(writer), token->first + offset);
        }
    }
    end_line(writer);
    writer->line = NULL;
}

void
qbot_script_update(QbotScript *script, GPtrArray *jobs, const QbotUpdate *update)
{
    gboolean loops = update->one_by_one && script->for_shell && jobs->len > MOST_LINES_UNLOOPED;
    g_autofree char *after = g_strconcat(loops ? "; do scontrol update JobId=$job " : " ", update->keys,
                                         loops ? "; done" : NULL, NULL);
    Writer writer = {
        .script = script,
        .before = loops ? "for job in " : "scontrol update JobId=",
        .after = after,
        .separator = loops ? ' ' : ',',
        .most_ids = update->one_by_one && !loops ? 1 : MOST_IDS_A_LINE,
    };

    const QbotSettings *settings = &script->snapshot->settings;
    gboolean sets_gres = strstr(update->keys, "Gres=") != NULL || strstr(update->keys, "TresPer") != NULL;
    /* scontrol sends an update for each id of a list. */
    gboolean each_record =
        (sets_gres && qbot_has_quirk(settings, QBOT_QUIRK_GRES_UPDATE_REACHES_ONE_RECORD)) ||
        (strstr(update->keys, "QOS=") != NULL &&
         qbot_has_quirk(settings, QBOT_QUIRK_QOS_UPDATE_REACHES_ONE_RECORD));

    write_lines(&writer, jobs, update->one_by_one || each_record ? BY_TASK : BY_RECORD);
}

void
qbot_script_release(QbotScript *script, GPtrArray *jobs)
{
    write_lines(&(Writer){.script = script,
                          .before = "scontrol release ",
                          .after = "",
                          .separator = ',',
                          .most_ids = MOST_IDS_A_LINE},
                jobs, BY_JOB);
}

void
qbot_script_cancel(QbotScript *script, GPtrArray *jobs)
{
    write_lines(&(Writer){.script = script,
                          .before = "scancel ",
                          .after = "",
                          .separator = ' ',
                          .most_ids = MOST_IDS_A_LINE},
                jobs, BY_JOB);
}

const char *
qbot_list_jobs(const QbotSnapshot *snapshot, GPtrArray *jobs, guint most, QbotArena *arena)
{
    g_autoptr(GArray) tokens = tokens_of(snapshot, arena, jobs, BY_JOB);
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < tokens->len && i < most; i++) {
        const Token *token = &g_array_index(tokens, Token, i);

        g_string_append(text, i > 0 ? ", " : "");
        if (token->label != NULL) {
            g_string_append(text, token->label);
            continue;
        }
        /* A short run is spelt out, so that a reader who searches for one id finds it. */
        append_id(text, token->first);
        for (guint32 id = token->first + 1; id <= token->last && token->last - token->first < 4; id++)
            append_id(g_string_append(text, ", "), id);
        if (token->last - token->first >= 4)
            append_id(g_string_append(text, " to "), token->last);
    }
    return qbot_arena_take(arena,
                           g_string_free(g_string_append(text, tokens->len > most ? ", …" : ""), FALSE));
}
