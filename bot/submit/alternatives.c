#include "bot/submit/alternatives.h"

#include "bot/diagnose/fix/change.h"
#include "bot/submit/names.h"
#include "bot/submit/option_values.h"

#include <string.h>

/* What a job is taken to keep of its request, so that these rank among the other fixes. */
#define KEPT_WHEN_SPREAD 0.99
#define KEPT_IN_BATCHES 0.95
#define KEPT_WHEN_SHARING 0.8
#define KEPT_ON_OTHER_GPUS 0.7
#define KEPT_AS_TASKS 0.5

enum {
    MOST_MODELS = 8,
    MOST_SPLITS = 8,
    MOST_SHARES = 16
};

typedef struct {
    const QbotPlan *plan;
    guint component;
    const QbotOptions *options;
    const QbotJob *job;
    GPtrArray *all;
} Lister;

/* Frees value, which may be NULL. */
static QbotOptionChange *
also_set(const Lister *lister, const char *name, char *value)
{
    QbotOptionChange *change = qbot_option_change(
        lister->plan->arena, lister->all->pdata[lister->all->len - 1], lister->component, name, value);

    g_free(value);
    return change;
}

/* Begins a new alternative with this change. */
static QbotStep *
propose(const Lister *lister, const char *step, double kept, const char *name, char *value)
{
    g_ptr_array_add(lister->all, qbot_arena_list(lister->plan->arena));

    QbotOptionChange *change = also_set(lister, name, value);

    change->kept = kept;
    return qbot_change_step(lister->plan->arena, change, step);
}

static gboolean
has_too_few_places(const QbotSize *size)
{
    return size->tasks_per_node > 0 && size->max_nodes > 0 &&
           (gint64)size->tasks_per_node * size->max_nodes < size->tasks;
}

static void
propose_count(const Lister *lister, const char *option, gint64 count)
{
    QbotStep *step = propose(lister, "respell", 1, option, g_strdup_printf("%" G_GINT64_FORMAT, count));

    qbot_fact_text(step, "option", option);
    qbot_fact_count(step, "value", count);
}

/* The same tasks on the same nodes, or else on as many as they need. spread_tasks() has the even case. */
static void
make_room_for_tasks(const Lister *lister)
{
    const QbotSize *size = &lister->job->size;

    if (!has_too_few_places(size))
        return;
    propose_count(lister, "ntasks-per-node", qbot_divide_up(size->tasks, size->max_nodes));
    if (size->tasks % size->tasks_per_node != 0)
        propose_count(lister, "nodes", qbot_divide_up(size->tasks, size->tasks_per_node));
}

/* The same tasks, on more nodes. */
static void
spread_tasks(const Lister *lister)
{
    const QbotSize *size = &lister->job->size;

    if (qbot_option(lister->options, "ntasks-per-node") == NULL || lister->job->extras->gres_count > 0)
        return;
    /* Where --nodes leaves no room for all of --ntasks, as many on each node as were asked for come first. */
    for (gint32 parts = has_too_few_places(size) ? 1 : 2, found = 0;
         parts <= MIN(size->tasks_per_node, 1024) && found < MOST_SPLITS; parts++) {
        gint32 each = size->tasks_per_node / parts;

        if (size->tasks_per_node % parts != 0 || size->tasks % each != 0)
            continue;
        found++;

        QbotStep *step =
            propose(lister, "spread-tasks", KEPT_WHEN_SPREAD, "ntasks-per-node", g_strdup_printf("%d", each));

        also_set(lister, "nodes", g_strdup_printf("%d", size->tasks / each));
        qbot_fact_count(step, "tasks", size->tasks);
        qbot_fact_count(step, "each", each);
        qbot_fact_amount(step, "nodes", size->tasks / each, "node");
    }
}

/* People write -c 200 for an MPI program, where they mean -n 200. */
static void
make_cpus_tasks(const Lister *lister)
{
    const QbotSize *size = &lister->job->size;
    gint64 largest = 0;

    QBOT_EACH (const QbotPartition, partition, lister->plan->snapshot->partitions)
        largest = MAX(largest, partition->largest_cpus);
    if (size->tasks > 1 || size->cpus_per_task <= largest || size->tasks_per_node > 0 || size->max_nodes > 0)
        return;
    qbot_fact_count(
        propose(lister, "cpus-as-tasks", KEPT_AS_TASKS, "ntasks", g_strdup_printf("%d", size->cpus_per_task)),
        "tasks", size->cpus_per_task);
    also_set(lister, "cpus-per-task", g_strdup("1"));
}

static void
propose_model(const Lister *lister, const char *option, const char *model)
{
    g_autoptr(GArray) items = qbot_gres_option_read(option, qbot_option(lister->options, option));

    for (guint i = 0; i < items->len; i++) {
        QbotTresItem *item = &g_array_index(items, QbotTresItem, i);

        if (!g_str_equal(item->name, "gpu") || g_str_equal(item->model, model))
            continue;
        g_strlcpy(item->model, model, sizeof item->model);
        qbot_fact_text(
            propose(lister, "gpu-model", KEPT_ON_OTHER_GPUS, option, qbot_gres_option_write(option, items)),
            "model", model);
        return;
    }
}

static void
change_gpu_model(const Lister *lister)
{
    const GPtrArray *models = qbot_gpu_models(lister->plan->arena, lister->plan->snapshot->nodes);
    const char *option = NULL;

    for (const char *const *each = qbot_gres_options; *each != NULL; each++) {
        /* Two options that name a model would have to agree. */
        if (qbot_option(lister->options, *each) != NULL && option != NULL)
            return;
        option = qbot_option(lister->options, *each) != NULL ? *each : option;
    }
    if (option == NULL)
        return;
    propose_model(lister, option, "");
    for (guint i = 0; i < MIN(models->len, (guint)MOST_MODELS); i++)
        propose_model(lister, option, models->pdata[i]);
}

static void
use_fewer_tasks_per_node(const Lister *lister)
{
    const QbotSize *size = &lister->job->size;
    gint64 last = 0;

    if (qbot_option(lister->options, "ntasks-per-node") == NULL || has_too_few_places(size))
        return;
    /* As many as each kind of node holds, from the largest down. */
    for (gint64 below = size->tasks_per_node; below > 1; below = last) {
        last = below / 2;
        QBOT_EACH (const QbotPartition, partition, lister->job->partitions) {
            QBOT_EACH (const QbotNodeGroup, group, partition->groups) {
                gint64 held = MIN(group->sample->cpus, partition->max_cpus_per_node) / size->cpus_per_task;

                last = held < below ? MAX(last, held) : last;
            }
        }
        qbot_fact_count(propose(lister, "tasks-per-node", (double)last / size->tasks_per_node,
                                "ntasks-per-node", g_strdup_printf("%d", (int)last)),
                        "each", last);
        if (qbot_option(lister->options, "ntasks") != NULL)
            also_set(lister, "ntasks", g_strdup_printf("%d", (int)MIN(size->tasks, last * size->min_nodes)));
    }
}

/* The largest whole share of a GPU node's memory or CPUs that is less than below. */
static gint64
next_share(const Lister *lister, gboolean of_memory, gint64 below)
{
    gint64 largest = 0;

    QBOT_EACH (const QbotPartition, partition, lister->job->partitions) {
        QBOT_EACH (const QbotNodeGroup, group, partition->groups) {
            gint64 total = of_memory ? group->sample->memory : group->sample->cpus;

            if (group->sample->gres_count > 0)
                largest = MAX(largest, total / (total / below + 1));
        }
    }
    return largest;
}

/* The search that `why` shares does not lower --mem-per-gpu or --cpus-per-gpu. */
static void
ask_less_for_each_gpu(const Lister *lister, gboolean of_memory)
{
    const QbotGresRequest *gpus = qbot_main_gres(lister->job->extras);
    gint64 asked = gpus == NULL ? 0 : of_memory ? gpus->memory_each : gpus->cpus_each, share = asked;
    const char *option = of_memory ? "mem-per-gpu" : "cpus-per-gpu";

    for (guint i = 0; i < MOST_SHARES && share > 1; i++) {
        share = next_share(lister, of_memory, share);
        if (share > 0)
            qbot_fact_amount(propose(lister, option, (double)share / (double)asked, option,
                                     g_strdup_printf("%" G_GINT64_FORMAT "%s", share, of_memory ? "M" : "")),
                             "each", share, of_memory ? "mem" : "cpu");
    }
}

static void
split_array(const Lister *lister, const QbotFindings *findings)
{
    const char *array = qbot_option(lister->options, "array");
    gint64 room = QBOT_UNLIMITED;
    g_autofree char *rest = NULL;

    for (guint i = 0; i < findings->count; i++) {
        const QbotFact *left = qbot_find_fact(&findings->items[i].facts, "room");

        room = left != NULL ? MIN(room, left->number) : room;
    }
    if (array == NULL || room == QBOT_UNLIMITED || room <= 0)
        return;

    char *kept = qbot_array_split(array, (guint64)room, G_MAXUINT32, &rest);
    const char *tasks = qbot_arena_intern(lister->plan->arena, kept);
    QbotStep *step = propose(lister, "array", KEPT_IN_BATCHES, "array", kept);

    qbot_fact_text(step, "tasks", tasks);
    qbot_fact_text(step, "rest", qbot_arena_intern(lister->plan->arena, rest));
}

GPtrArray *
qbot_list_alternatives(const QbotPlan *plan, guint component, const QbotFindings *findings)
{
    const Lister lister = {.plan = plan,
                           .component = component,
                           .options = plan->options->pdata[component],
                           .job = plan->jobs->pdata[component],
                           .all = qbot_arena_list(plan->arena)};

    split_array(&lister, findings);
    make_room_for_tasks(&lister);
    spread_tasks(&lister);
    make_cpus_tasks(&lister);
    if (lister.job->size.exclusive)
        propose(&lister, "shared-nodes", KEPT_WHEN_SHARING, "exclusive", NULL);
    change_gpu_model(&lister);
    use_fewer_tasks_per_node(&lister);
    ask_less_for_each_gpu(&lister, TRUE);
    ask_less_for_each_gpu(&lister, FALSE);
    return lister.all;
}
