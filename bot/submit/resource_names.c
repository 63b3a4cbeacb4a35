/* Features, GPUs and other generic resources, licences and nodes. */
#include "bot/cluster/tres.h"
#include "bot/submit/names.h"
#include "bot/submit/option_values.h"

#include <string.h>

#define FEATURE_MARKS "&|,[]()*"

static gboolean
has_name(GPtrArray *names, const char *name)
{
    return g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL);
}

static GPtrArray *
all_features(const QbotNameCheck *check)
{
    QbotArena *arena = check->plan->arena;
    GPtrArray *features = qbot_arena_list(arena);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    QBOT_EACH (const QbotNode, node, check->snapshot->nodes) {
        if (node->features == NULL || !g_hash_table_add(seen, (gpointer)node->features))
            continue;

        g_auto(GStrv) names = g_strsplit(node->features, ",", -1);

        for (char **name = names; *name != NULL; name++)
            qbot_add_name(features, qbot_arena_intern(arena, *name));
    }
    return features;
}

static void
check_features(const QbotNameCheck *check, const char *option)
{
    const char *text = qbot_option(check->options, option);
    GPtrArray *known = text != NULL ? all_features(check) : NULL;
    g_autoptr(GString) corrected = g_string_new(NULL);
    gboolean wrong = FALSE, lost = FALSE;

    for (const char *at = text; at != NULL && *at != '\0';) {
        gsize length = strcspn(at, FEATURE_MARKS);
        g_autofree char *name = g_strndup(at, MAX(length, 1));
        const char *meant = name;

        if (length > 0 && !(at > text && at[-1] == '*') && !has_name(known, name)) {
            qbot_report_name(check, "unknown-feature", option, name, known, &meant);
            wrong = TRUE;
            lost |= meant == NULL;
        }
        g_string_append(corrected, meant != NULL ? meant : "");
        at += MAX(length, 1);
    }
    if (lost)
        qbot_fact_text(qbot_correct_option(check, option, NULL, "features"), "features", text);
    else if (wrong)
        qbot_respell_option(check, option, corrected->str);
}

GPtrArray *
qbot_gpu_models(QbotArena *arena, const GPtrArray *nodes)
{
    GPtrArray *models = qbot_arena_list(arena);

    QBOT_EACH (const QbotNode, node, nodes) {
        for (guint i = 0; i < node->gres_count; i++) {
            if (strcmp(node->gres[i].name, "gpu") == 0)
                qbot_add_name(models, node->gres[i].model);
        }
    }
    return models;
}

/* v100 is one letter from a100 and yet no slip for it, so only case and a longer form of the name count. */
static const char *
model_meant(const char *model, const GPtrArray *known)
{
    const char *found = NULL;

    QBOT_EACH (const char, name, known) {
        if (g_ascii_strcasecmp(name, model) == 0)
            return name;
        if (found == NULL && strlen(model) > 1 &&
            (strcasestr(name, model) != NULL || strcasestr(model, name) != NULL))
            found = name;
    }
    return found;
}

/* Returns whether the name now exists. */
static gboolean
correct_gres_name(const QbotNameCheck *check, const char *option, QbotTresItem *item, const GPtrArray *models)
{
    GPtrArray *known = qbot_arena_list(check->plan->arena);
    const char *meant = NULL, *model = item->model[0] == '\0' ? model_meant(item->name, models) : NULL;

    QBOT_EACH (const QbotNode, node, check->snapshot->nodes) {
        for (guint i = 0; i < node->gres_count; i++)
            qbot_add_name(known, node->gres[i].name);
    }
    if (has_name(known, item->name))
        return TRUE;

    QbotRemark *remark = qbot_report_name(check, "unknown-gres", option, item->name, known, &meant);

    if (meant == NULL && model != NULL) {
        qbot_fact_text(remark, "model", model);
        g_strlcpy(item->model, model, sizeof item->model);
        meant = "gpu";
    }
    if (meant != NULL)
        g_strlcpy(item->name, meant, sizeof item->name);
    return meant != NULL;
}

/* Returns FALSE where the job is left to take any model. */
static gboolean
correct_model(const QbotNameCheck *check, const char *option, QbotTresItem *item, GPtrArray *models)
{
    if (strcmp(item->name, "gpu") != 0 || item->model[0] == '\0' || has_name(models, item->model))
        return TRUE;

    const char *meant = model_meant(item->model, models);
    gboolean no_model = g_ascii_strcasecmp(item->model, "gpu") == 0;

    qbot_fact_text(qbot_report_name(check, "unknown-gpu-model", option, item->model, models, NULL), "meant",
                   meant);
    g_strlcpy(item->model, meant != NULL ? meant : "", sizeof item->model);
    return meant != NULL || no_model;
}

/* "gpu=2", "gpu:2," and "gpu:2:a100" have the right words in the wrong form. */
static const char *
correct_form(const QbotNameCheck *check, const char *option, const char *text)
{
    g_autoptr(GRegex) swapped = g_regex_new("gpu:([0-9]{1,2}):([a-zA-Z][^:,]*)$", G_REGEX_RAW, 0, NULL);
    const char *last = strrchr(text, ',');
    /* sbatch prints its prefix even before an item that is empty. */
    gboolean ends_in_comma = last != NULL && g_regex_match_simple("^,(gres[:/])?$", last, G_REGEX_RAW, 0);
    char *plain =
        g_strdelimit(g_strndup(text, ends_in_comma ? (gsize)(last - text) : strlen(text)), "=", ':');
    const char *corrected =
        qbot_arena_take(check->plan->arena, g_regex_replace(swapped, plain, -1, 0, "gpu:\\2:\\1", 0, NULL));

    g_free(plain);
    if (!g_str_equal(check->refusal, "gres") || g_str_equal(corrected, text))
        return text;
    qbot_report_name(check, "gres-format", option, NULL, NULL, NULL);
    return corrected;
}

static void
check_gres(const QbotNameCheck *check, const char *option)
{
    const char *text = qbot_option(check->options, option);
    guint reported = check->causes->len;
    gboolean same_model = TRUE;

    if (text == NULL || g_ascii_strcasecmp(text, "none") == 0)
        return;

    g_autoptr(GArray) items = qbot_gres_option_read(option, correct_form(check, option, text));
    GPtrArray *models = qbot_gpu_models(check->plan->arena, check->snapshot->nodes);

    for (guint i = 0; i < items->len; i++) {
        check->plan->hopeless |=
            !correct_gres_name(check, option, &g_array_index(items, QbotTresItem, i), models);
        same_model &= correct_model(check, option, &g_array_index(items, QbotTresItem, i), models);
    }
    if (check->causes->len == reported)
        return;

    g_autofree char *corrected = qbot_gres_option_write(option, items);

    if (same_model)
        qbot_respell_option(check, option, corrected);
    else
        qbot_correct_option(check, option, corrected, "gpu-model");
}

/* sbatch works the tasks out from --nodes or --ntasks-per-node, so this job has said nothing of its size. */
static void
check_tasks_for_gpus(const QbotNameCheck *check)
{
    const char *error = check->plan->attempt->test->error;

    if (error == NULL || strstr(error, "used without either --gpus or -n") == NULL ||
        qbot_option(check->options, "gpus-per-task") == NULL || qbot_option(check->options, "ntasks") != NULL)
        return;
    qbot_report_name(check, "tasks-required", "gpus-per-task", NULL, NULL, NULL);
    qbot_respell_option(check, "ntasks", "1");
}

static void
check_licences(const QbotNameCheck *check)
{
    const char *text = qbot_option(check->options, "licenses"), *list = text;
    GPtrArray *known = qbot_arena_list(check->plan->arena);
    g_autoptr(GString) kept = g_string_new(NULL);
    guint reported = check->causes->len;
    gboolean lost = FALSE;
    QbotTresItem item;

    QBOT_EACH (const QbotLicence, licence, check->snapshot->licences)
        qbot_add_name(known, licence->name);
    while (qbot_tres_next(&list, &item)) {
        const char *meant = item.name;

        if (!has_name(known, item.name))
            qbot_report_name(check, "unknown-licence", "licenses", item.name, known, &meant);
        lost |= meant == NULL;
        if (meant != NULL)
            g_string_append_printf(kept, "%s%s:%" G_GINT64_FORMAT,
                                   kept->len == 0      ? ""
                                   : strchr(text, '|') ? "|"
                                                       : ",",
                                   meant, item.count);
    }
    if (lost)
        qbot_correct_option(check, "licenses", kept->str, "no-licence");
    else if (check->causes->len > reported)
        qbot_respell_option(check, "licenses", kept->str);
}

static void
check_nodes(const QbotNameCheck *check, const char *option)
{
    const char *text = qbot_option(check->options, option), *unknown = NULL;
    const GPtrArray *names = qbot_host_names(check->plan->arena, text);
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) kept = g_string_new(NULL);
    gboolean lost = FALSE;

    if (text == NULL)
        return;
    QBOT_EACH (const QbotNode, node, check->snapshot->nodes)
        g_hash_table_add(known, (gpointer)node->name);
    QBOT_EACH (const char, name, names) {
        g_autofree char *lower = g_ascii_strdown(name, -1);
        const char *found = g_hash_table_lookup(known, g_hash_table_contains(known, name) ? name : lower);

        unknown = unknown == NULL && g_strcmp0(found, name) != 0 ? name : unknown;
        lost |= found == NULL;
        if (found != NULL)
            g_string_append_printf(kept, "%s%s", kept->len > 0 ? "," : "", found);
    }
    if (unknown == NULL)
        return;
    qbot_fact_text(qbot_report_name(check, "unknown-node", option, unknown, NULL, NULL), "option", option);
    if (lost && g_str_equal(option, "nodelist"))
        qbot_fact_text(qbot_correct_option(check, option, NULL, "named-nodes"), "nodes", text);
    else if (kept->len == 0)
        qbot_correct_option(check, option, NULL, "no-exclusion");
    else
        qbot_respell_option(check, option, kept->str);
}

void
qbot_check_resource_names(const QbotNameCheck *check)
{
    gboolean all_shown = !(check->snapshot->hidden & QBOT_HIDDEN_NODES);

    if (!check->accepted)
        check_licences(check);
    check_tasks_for_gpus(check);
    if (!all_shown)
        return;
    /* The nodes that Slurm does not show may have what is asked for, unless it says otherwise. */
    QBOT_EACH (const QbotPartition, partition, check->snapshot->partitions)
        all_shown &= partition->nodes->unseen == 0;
    if (!check->accepted && (all_shown || g_str_equal(check->refusal, "node-names"))) {
        check_nodes(check, "nodelist");
        check_nodes(check, "exclude");
    }
    if (!check->accepted && (all_shown || g_str_equal(check->refusal, "features"))) {
        check_features(check, "constraint");
        check_features(check, "prefer");
    }
    for (const char *const *option = qbot_gres_options; *option != NULL; option++) {
        if (all_shown || g_str_equal(check->refusal, "gres"))
            check_gres(check, *option);
    }
}
