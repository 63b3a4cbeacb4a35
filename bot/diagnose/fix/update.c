#include "bot/diagnose/fix/update.h"

#include "bot/diagnose/finding/cause.h"
#include "bot/diagnose/quirks/job_updates.h"

#include "bot/diagnose/rules/dependency_terms.h"

#include <string.h>

typedef struct {
    const QbotSnapshot *snapshot;
    const QbotJob *job, *changed;
    QbotArena *arena;
    GString *keys;
    GPtrArray *steps;
    QbotStep unwanted; /* takes the facts where the caller wants no steps */
} Diff;

void
qbot_append_quoted(GString *text, const char *word)
{
    static const char safe[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-+:,./@=";

    if (word[strspn(word, safe)] == '\0') {
        g_string_append(text, word);
    } else {
        g_autofree char *quoted = g_shell_quote(word);

        g_string_append(text, quoted);
    }
}

static void
set_text(Diff *diff, const char *key, const char *value)
{
    if (diff->keys->len > 0)
        g_string_append_c(diff->keys, ' ');
    g_string_append(diff->keys, key);
    g_string_append_c(diff->keys, '=');
    qbot_append_quoted(diff->keys, value != NULL ? value : "");
}

static void
set_taken(Diff *diff, const char *key, char *value)
{
    set_text(diff, key, value);
    g_free(value);
}

static void
set_number(Diff *diff, const char *key, gint64 value)
{
    set_taken(diff, key, g_strdup_printf("%" G_GINT64_FORMAT, value));
}

static QbotStep *
add_step(Diff *diff, const char *name)
{
    QbotStep *step = diff->steps != NULL ? qbot_arena_new(diff->arena, QbotStep, 1) : &diff->unwanted;

    step->name = name;
    step->facts.count = 0;
    if (diff->steps != NULL)
        g_ptr_array_add(diff->steps, step);
    return step;
}

static void
diff_place(Diff *diff, const QbotChange *change)
{
    const QbotJob *job = diff->job, *changed = diff->changed;
    const QbotPartition *old = job->partitions->len > 0 ? job->partitions->pdata[0] : NULL;

    if (change->partition != NULL) {
        QbotStep *step = add_step(diff, change->keeps_partition ? "add-partition" : "partition");

        set_taken(
            diff, "Partition",
            g_strconcat(changed->partition, change->keeps_partition ? "," : NULL, job->partition, NULL));
        qbot_fact_text(step, "partition", changed->partition);
        if (old != NULL && job->time_limit > old->max_time)
            qbot_fact_duration(step, "allowed", change->partition->max_time);
        qbot_fact_flag(step, "scarce", change->harm.takes_scarce_nodes);
        qbot_fact_flag(step, "billed_differently", change->harm.cost > 1);
    }
    if (change->account != NULL) {
        set_text(diff, "Account", changed->account);
        qbot_fact_text(add_step(diff, "account"), "account", changed->account);
    }
    if (change->qos != NULL) {
        QbotStep *step = add_step(diff, "qos");

        set_text(diff, "QOS", changed->qos_name);
        qbot_fact_text(step, "qos", changed->qos_name);
        qbot_fact_flag(step, "costs_more", change->harm.cost > 1);
    }
    if (changed->extras->reservation != job->extras->reservation) {
        set_text(diff, "ReservationName", changed->extras->reservation);
        qbot_fact_text(add_step(diff, "reservation"), "reservation", changed->extras->reservation);
    }
}

static void
diff_time(Diff *diff)
{
    gboolean shorter = diff->changed->time_limit != diff->job->time_limit;

    if (shorter || diff->changed->time_given)
        set_taken(diff, "TimeLimit", qbot_slurm_time(diff->changed->time_limit));
    if (!shorter)
        return;
    if (diff->changed->time_min != diff->job->time_min)
        set_taken(diff, "TimeMin", qbot_slurm_time(diff->changed->time_min));
    qbot_fact_duration(add_step(diff, "time"), "time", diff->changed->time_limit);
}

/* Slurm stores the numbers of nodes, tasks and CPUs separately, and any one that kept its old value would
 * hold the job at its old size. */
static void
diff_size(Diff *diff)
{
    const QbotSize *old = &diff->job->size, *size = &diff->changed->size;
    gboolean nodes = size->min_nodes != old->min_nodes || size->nodes_lost != old->nodes_lost,
             per_task = size->cpus_per_task != old->cpus_per_task;
    gboolean resets = qbot_has_quirk(&diff->snapshot->settings, QBOT_QUIRK_UPDATE_KEEPS_ADDED_CPUS) &&
                      old->cpus_added && (nodes || size->max_nodes != old->max_nodes);

    if (nodes || size->max_nodes != old->max_nodes) {
        QbotStep *step = add_step(diff, nodes ? "nodes" : "node-range");

        set_taken(diff, "NumNodes", g_strdup_printf("%d-%d", size->min_nodes, size->max_nodes));
        qbot_fact_amount(step, "nodes", nodes ? size->min_nodes : size->max_nodes, "node");
        qbot_fact_flag(step, "more", size->min_nodes > old->min_nodes);
        qbot_fact_flag(step, "lost", old->nodes_lost);
    }
    if (nodes || size->tasks != old->tasks)
        set_number(diff, "NumTasks", size->tasks);
    if (size->tasks != old->tasks && old->tasks_asked)
        qbot_fact_count(add_step(diff, "tasks"), "tasks", size->tasks);
    if (per_task) {
        QbotStep *step = add_step(diff, "cpus");

        qbot_fact_amount(step, "cpus", size->cpus_per_task, "cpu");
        qbot_fact_flag(step, "each_task", size->tasks > 1);
        qbot_fact_flag(step, "more", size->cpus_per_task > old->cpus_per_task);
    }
    if (per_task || resets) {
        set_number(diff, "CPUsPerTask", size->cpus_per_task);
        set_number(diff, "MinCPUsNode", size->cpus_per_node);
    }
    if (nodes || per_task || size->cpus != old->cpus || resets)
        set_number(diff, "NumCPUs", size->cpus);
}

/* Where Slurm would ignore the right value, the command asks for one MB less. */
static gint64
memory_to_set(const Diff *diff)
{
    gint64 wanted = diff->changed->size.memory.size;
    gboolean ignored = wanted == diff->job->size.memory_shown &&
                       qbot_has_quirk(&diff->snapshot->settings, QBOT_QUIRK_UPDATE_IGNORES_SHOWN_MEMORY);

    return ignored ? wanted - 1 : wanted;
}

static void
diff_memory(Diff *diff)
{
    const QbotSize *old = &diff->job->size, *size = &diff->changed->size;
    const QbotPartition *partition = diff->job->partitions->len > 0 ? diff->job->partitions->pdata[0] : NULL;

    if (size->memory.size != old->memory.size || size->memory_asked != old->memory_asked) {
        QbotStep *step = add_step(diff, "memory");

        /* Slurm ignores a value equal to the one that it shows, even where that is not what was asked. */
        set_number(diff, size->memory.per_cpu ? "MinMemoryCPU" : "MinMemoryNode", memory_to_set(diff));
        qbot_fact_amount(step, "memory", size->memory.size, "mem");
        qbot_fact_flag(step, "per_cpu", size->memory.per_cpu);
        qbot_fact_flag(step, "more", old->memory.size > 0 && size->memory.size > old->memory.size);
    } else if (size->cpus_per_task != old->cpus_per_task && size->memory_asked && size->memory.per_cpu &&
               size->memory.size > 1 && partition != NULL && partition->max_memory.per_cpu) {
        /* Slurm may have turned a larger --mem-per-cpu into more CPUs, and would do so again after this
         * update. Only a new value makes it forget the larger one. */
        set_number(diff, "MinMemoryCPU", memory_to_set(diff));
    }
}

static void
set_gres(Diff *diff, const char *key, const char *prefix, gboolean per_job)
{
    const QbotExtras *extras = diff->changed->extras;
    g_autoptr(GString) list = g_string_new(NULL);

    for (guint i = 0; i < extras->gres_count; i++) {
        const QbotGresRequest *gres = &extras->gres[i];
        gint64 count = per_job ? gres->per_job : gres->per_node;

        if (count > 0)
            g_string_append_printf(list, "%s%s%s%s%s:%" G_GINT64_FORMAT, list->len > 0 ? "," : "", prefix,
                                   gres->name, gres->model ? ":" : "", gres->model ? gres->model : "", count);
    }
    if (list->len > 0)
        set_text(diff, key, list->str);
}

static void
diff_gres(Diff *diff)
{
    const QbotGresRequest *old = qbot_main_gres(diff->job->extras),
                          *gres = qbot_main_gres(diff->changed->extras);

    /* Slurm works out the total of the GRES only when an update names them, so they are repeated when the
     * nodes change. */
    if (gres == NULL || (gres == old && diff->changed->size.min_nodes == diff->job->size.min_nodes))
        return;
    set_gres(diff, "Gres", "", FALSE);
    set_gres(diff, "TresPerJob", diff->snapshot->settings.gres_prefix, TRUE);
    if (gres == old)
        return;

    QbotStep *step = add_step(diff, "gres");
    gint64 count = MAX(gres->per_job, gres->per_node);

    qbot_fact_amount(step, "gres", count,
                     qbot_arena_take(diff->arena, g_strconcat("gres/", gres->name, NULL)));
    qbot_fact_flag(step, "per_node", gres->per_job == 0 && diff->changed->size.min_nodes > 1);
    qbot_fact_flag(step, "more", old == NULL || count > MAX(old->per_job, old->per_node));
}

static void
diff_extras(Diff *diff)
{
    const QbotExtras *old = diff->job->extras, *extras = diff->changed->extras;

    if (extras->contiguous != old->contiguous)
        set_text(diff, "Contiguous", "no");
    if (extras->switches != old->switches)
        set_number(diff, "Switches", 0);
    if (extras->contiguous != old->contiguous || extras->switches != old->switches)
        qbot_fact_flag(add_step(diff, "network"), "contiguous", old->contiguous);
    if (extras->named != old->named) {
        set_text(diff, "ReqNodeList", NULL);
        qbot_fact_text(add_step(diff, "named-nodes"), "nodes", old->named->text);
    }
    if (extras->excluded != old->excluded) {
        set_text(diff, "ExcNodeList", NULL);
        qbot_fact_text(add_step(diff, "excluded-nodes"), "nodes", old->excluded->text);
    }
    if (extras->features != old->features) {
        set_text(diff, "Features", NULL);
        qbot_fact_text(add_step(diff, "features"), "features", old->features->text);
    }
    if (extras->disk != old->disk) {
        set_number(diff, "MinTmpDiskNode", extras->disk);
        qbot_fact_amount(add_step(diff, "disk"), "disk", extras->disk, "disk");
    }
    if (extras->licences != old->licences) {
        GString *list = g_string_new(NULL);

        for (guint i = 0; i < extras->licence_count; i++)
            g_string_append_printf(list, "%s%s:%" G_GINT64_FORMAT, i > 0 ? "," : "", extras->licences[i].name,
                                   extras->licences[i].count);
        set_text(diff, "Licenses", list->str);
        qbot_fact_text(add_step(diff, "licences"), "licences",
                       qbot_arena_take(diff->arena, g_string_free(list, FALSE)));
    }
}

static const char *
name_dependency_step(const QbotSnapshot *snapshot, const QbotJob *job)
{
    guint renewed = 0, failed = 0;

    for (guint i = 0; i < job->dependency.count; i++) {
        renewed += qbot_term_has_new_chance(snapshot, job, &job->dependency.terms[i]);
        failed += qbot_term_has_failed(snapshot, job, &job->dependency.terms[i]);
    }
    if (renewed > 0 && (renewed == failed || job->dependency.any))
        return "renew-dependency";
    return job->is_component && job->task > 0 ? "part-dependency" : "dependency";
}

QbotUpdate
qbot_update_between(const QbotSnapshot *snapshot, const QbotChange *change, const QbotJob *job,
                    const QbotJob *changed, QbotArena *arena, GPtrArray *steps)
{
    Diff diff;
    QbotUpdate update = {.one_by_one = changed->size.min_nodes != job->size.min_nodes ||
                                       changed->size.max_nodes != job->size.max_nodes ||
                                       changed->extras->named != job->extras->named};

    diff.snapshot = snapshot;
    diff.job = job;
    diff.changed = changed;
    diff.arena = arena;
    diff.keys = g_string_new(NULL);
    diff.steps = steps;
    diff_place(&diff, change);
    diff_time(&diff);
    diff_size(&diff);
    diff_memory(&diff);
    diff_gres(&diff);
    diff_extras(&diff);
    if (changed->dependency.terms != job->dependency.terms) {
        set_taken(&diff, "Dependency", qbot_dependency_format(&changed->dependency));
        qbot_fact_flag(add_step(&diff, name_dependency_step(snapshot, job)), "keeps_others",
                       changed->dependency.count > 0);
    }
    /* The job's list of partitions is narrowed to the one in which the change works. */
    if (change->partition == NULL && changed->partition != job->partition &&
        (diff.keys->len > 0 || job->is_component || (job->priority == 0 && changed->priority != 0)))
        set_text(&diff, "Partition", changed->partition);
    if ((job->priority == 0 && changed->priority != 0) || changed->reason != job->reason) {
        update.release = qbot_reason_in(job->reason, "JobHeldUser,ReservationDeleted");
        if (update.release || diff.keys->len == 0)
            qbot_fact_flag(add_step(&diff, update.release ? "release" : "nudge"), "own_hold",
                           strcmp(job->reason, "JobHeldUser") == 0 && job->restarts == 0);
        /* Slurm refuses to release a job that it held itself, but any update frees it. */
        if (!update.release && diff.keys->len == 0)
            set_taken(&diff, "TimeLimit", qbot_slurm_time(job->time_limit));
    }
    if (changed->time_given && steps != NULL && steps->len == 0)
        qbot_fact_duration(add_step(&diff, "own-time"), "time", changed->time_limit);
    update.keys = qbot_arena_take(arena, g_string_free(diff.keys, FALSE));
    return update;
}
