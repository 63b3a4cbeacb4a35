#include "bot/submit/job_options.h"

#include "bot/submit/option_values.h"

#include <string.h>

typedef struct {
    QbotArena *arena;
    const QbotOptions *options;
    const QbotJob *job, *changed;
    GPtrArray *changes;
} Diff;

/* Frees value, which may be NULL. */
static void
set_taken(const Diff *diff, const char *name, char *value)
{
    qbot_option_change(diff->arena, diff->changes, diff->job->is_component ? diff->job->task : 0, name,
                       value);
    g_free(value);
}

static void
set_if(const Diff *diff, gboolean differs, const char *name, const char *value)
{
    if (differs)
        set_taken(diff, name, g_strdup(value));
}

static void
set_number(const Diff *diff, const char *name, gint64 value)
{
    set_taken(diff, name, g_strdup_printf("%" G_GINT64_FORMAT, value));
}

static void
set_megabytes(const Diff *diff, const char *name, gint64 size)
{
    gboolean whole = size > 0 && size % 1024 == 0;

    set_taken(diff, name,
              g_strdup_printf("%" G_GINT64_FORMAT "%s", whole ? size / 1024 : size, whole ? "G" : "M"));
}

static void
diff_place_and_time(const Diff *diff)
{
    const QbotJob *job = diff->job, *changed = diff->changed;

    set_if(diff, strcmp(changed->partition, job->partition) != 0, "partition", changed->partition);
    set_if(diff, changed->account != job->account, "account", changed->account);
    set_if(diff, changed->qos_name != job->qos_name, "qos", changed->qos_name);
    if (changed->time_limit != job->time_limit ||
        (changed->time_given && qbot_option(diff->options, "time") == NULL))
        set_taken(diff, "time", qbot_slurm_time(changed->time_limit));
    if (changed->time_min != job->time_min)
        set_taken(diff, "time-min", qbot_slurm_time(changed->time_min));
    if (changed->dependency.terms != job->dependency.terms)
        set_taken(diff, "dependency", qbot_dependency_format(&changed->dependency));
}

static void
diff_size(const Diff *diff)
{
    const QbotSize *old = &diff->job->size, *size = &diff->changed->size;
    gboolean nodes = size->min_nodes != old->min_nodes || size->max_nodes != old->max_nodes;
    gboolean follows_nodes = size->tasks == size->min_nodes * MAX(size->tasks_per_node, 1);

    if (nodes && size->max_nodes > size->min_nodes)
        set_taken(diff, "nodes", g_strdup_printf("%d-%d", size->min_nodes, size->max_nodes));
    else if (nodes)
        set_number(diff, "nodes", size->min_nodes);
    if (size->tasks != old->tasks && (qbot_option(diff->options, "ntasks") != NULL || !follows_nodes))
        set_number(diff, "ntasks", size->tasks);
    if (size->cpus_per_task != old->cpus_per_task)
        set_number(diff, "cpus-per-task", size->cpus_per_task);
    if (size->cpus_per_node < MIN(old->cpus_per_node, qbot_option_number(diff->options, "mincpus")))
        set_number(diff, "mincpus", size->cpus_per_node);
    /* sbatch refuses --mem beside --mem-per-cpu even where one of them is in the script, so the kind stays.
     */
    if (size->memory.size != old->memory.size || size->memory_asked != old->memory_asked)
        set_megabytes(
            diff,
            size->memory.per_cpu || qbot_option(diff->options, "mem-per-cpu") != NULL ? "mem-per-cpu" : "mem",
            size->memory.size);
}

/* Returns whether the option names that resource. */
static gboolean
set_gres_count(const Diff *diff, const char *option, const QbotGresRequest *gres, gint64 count)
{
    const char *value = qbot_option(diff->options, option);
    g_autoptr(GArray) items = qbot_gres_option_read(option, value != NULL ? value : "");

    for (guint i = 0; i < items->len; i++) {
        QbotTresItem *item = &g_array_index(items, QbotTresItem, i);

        if (g_str_equal(item->name, gres->name) &&
            g_str_equal(item->model, gres->model != NULL ? gres->model : "")) {
            item->count = count;
            set_taken(diff, option, qbot_gres_option_write(option, items));
            return TRUE;
        }
    }
    return FALSE;
}

static void
diff_gres(const Diff *diff)
{
    const QbotExtras *old = diff->job->extras, *extras = diff->changed->extras;

    for (guint i = 0; i < extras->gres_count; i++) {
        const QbotGresRequest *gres = &extras->gres[i], *before = i < old->gres_count ? &old->gres[i] : NULL;

        if (before == NULL) {
            set_taken(diff, "gres", g_strdup_printf("%s:%" G_GINT64_FORMAT, gres->name, gres->per_node));
            continue;
        }
        if (gres->per_job != before->per_job)
            set_gres_count(diff, "gpus", gres, gres->per_job);
        if (gres->per_node != before->per_node && !set_gres_count(diff, "gres", gres, gres->per_node))
            set_gres_count(diff, "gpus-per-node", gres, gres->per_node);
    }
}

static void
diff_extras(const Diff *diff)
{
    const QbotExtras *old = diff->job->extras, *extras = diff->changed->extras;

    set_if(diff, extras->named != old->named, "nodelist", NULL);
    set_if(diff, extras->excluded != old->excluded,
           qbot_option(diff->options, "exclude") != NULL ? "exclude" : "nodelist", NULL);
    set_if(diff, extras->features != old->features, "constraint",
           extras->features != NULL ? extras->features->text : NULL);
    set_if(diff, extras->reservation != old->reservation, "reservation", extras->reservation);
    if (extras->disk != old->disk)
        set_megabytes(diff, "tmp", extras->disk);
    if (extras->licences == old->licences)
        return;

    GString *list = g_string_new(NULL);

    for (guint i = 0; i < extras->licence_count; i++)
        g_string_append_printf(list, "%s%s:%" G_GINT64_FORMAT, i > 0 ? "," : "", extras->licences[i].name,
                               extras->licences[i].count);
    set_taken(diff, "licenses", g_string_free(list, FALSE));
}

void
qbot_options_between(QbotArena *arena, const QbotOptions *options, const QbotJob *job, const QbotJob *changed,
                     GPtrArray *changes)
{
    const Diff diff = {
        .arena = arena, .options = options, .job = job, .changed = changed, .changes = changes};

    diff_place_and_time(&diff);
    diff_size(&diff);
    diff_gres(&diff);
    diff_extras(&diff);
}
