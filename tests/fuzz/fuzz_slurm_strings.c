/* Dependencies, features and TRES lists: strings that come from Slurm, but that users had a hand in. */
#include "bot/cluster/dependency.h"
#include "bot/cluster/features.h"
#include "bot/cluster/tres.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static void
try_dependency(QbotArena *arena, const char *text)
{
    QbotDependency dependency = qbot_dependency_parse(arena, text);
    g_autofree char *written = qbot_dependency_format(&dependency);
    QbotDependency again = qbot_dependency_parse(arena, written);

    /* A fix rewrites the job's dependencies with this text, so it must lose none. */
    g_assert_cmpuint(again.count, ==, dependency.count);
    for (guint i = 0; i < again.count; i++) {
        g_assert_cmpint(again.terms[i].type, ==, dependency.terms[i].type);
        if (again.terms[i].type != QBOT_SINGLETON)
            g_assert_cmpuint(again.terms[i].job, ==, dependency.terms[i].job);
    }
}

static void
try_features(QbotArena *arena, const char *text)
{
    const QbotFeatures *features = qbot_features_parse(arena, text);

    if (features == NULL)
        return;
    g_assert_cmpuint(features->choices, <=, features->count);
    for (guint i = 0; i < features->count; i++)
        qbot_feature_term_met(&features->terms[i], text);
    qbot_features_admit(features, "intel,a", features->choices > 0 ? features->choices - 1 : 0);
    qbot_features_admit(features, NULL, 0);
}

static void
try_tres(const char *text)
{
    QbotTresItem item;

    for (const char *at = text, *before = text; qbot_tres_next(&at, &item); before = at) {
        g_assert_true(at > before);
        g_assert_cmpuint(strlen(item.name), <, sizeof item.name);
        g_assert_cmpuint(strlen(item.model), <, sizeof item.model);
        g_assert_cmpint(item.count, >=, 0);
    }
    g_assert_cmpint(qbot_tres_count(text, "cpu"), >=, 0);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_string(data, size);
    g_autoptr(QbotArena) arena = qbot_arena_create();

    try_dependency(arena, text);
    try_features(arena, text);
    try_tres(text);
    return 0;
}
