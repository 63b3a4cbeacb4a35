#include "bot/cluster/features.h"

#include <string.h>

#define PUNCTUATION "&|,[]()*"

gboolean
qbot_list_has(const char *list, const char *name)
{
    gsize length = name == NULL ? 0 : strlen(name);

    while (length > 0 && list != NULL && *list != '\0') {
        gsize item = strcspn(list, ",");

        if (item == length && strncmp(list, name, length) == 0)
            return TRUE;
        list += item + (list[item] != '\0');
    }
    return FALSE;
}

typedef struct {
    QbotArena *arena;
    QbotFeatureTerm *terms;
    QbotFeatureName *next_name;
    guint count;
    gboolean in_brackets, in_parentheses, group_begun, or_next;
} Parser;

static void
add_name(Parser *parser, const char *start, gsize length)
{
    if (!parser->in_parentheses || !parser->group_begun) {
        parser->terms[parser->count++] = (QbotFeatureTerm){
            .names = parser->next_name,
            .scope = parser->in_brackets ? QBOT_FEATURE_ONE_OF : QBOT_FEATURE_EVERY,
            .or_previous = parser->or_next,
        };
        parser->or_next = FALSE;
    }
    parser->group_begun = parser->in_parentheses;
    *parser->next_name++ = (QbotFeatureName){
        .name = memcpy(qbot_arena_alloc(parser->arena, length + 1), start, length),
        .or_previous = parser->or_next,
    };
    parser->terms[parser->count - 1].name_count++;
}

/* Returns where the next token starts. */
static const char *
read_mark(Parser *parser, const char *at)
{
    if (*at == '*') {
        if (parser->count > 0) {
            parser->terms[parser->count - 1].scope = QBOT_FEATURE_COUNTED;
            parser->terms[parser->count - 1].nodes = CLAMP(g_ascii_strtoll(at + 1, NULL, 10), 0, G_MAXINT32);
        }
        return at + 1 + strspn(at + 1, "0123456789");
    }
    if (*at == '[' || *at == ']') {
        parser->in_brackets = *at == '[';
    } else if (*at == '(' || *at == ')') {
        parser->in_parentheses = *at == '(';
        parser->group_begun = FALSE;
    } else {
        parser->or_next = *at == '|';
    }
    return at + 1;
}

const QbotFeatures *
qbot_features_parse(QbotArena *arena, const char *text)
{
    gsize most = 1;

    if (text == NULL)
        return NULL;
    for (const char *at = text; (at = strpbrk(at, PUNCTUATION)) != NULL; at++)
        most++;

    Parser parser = {.arena = arena,
                     .terms = qbot_arena_new(arena, QbotFeatureTerm, most),
                     .next_name = qbot_arena_new(arena, QbotFeatureName, most)};

    for (const char *at = text; *at != '\0';) {
        gsize length = strcspn(at, PUNCTUATION);

        if (length > 0)
            add_name(&parser, at, length);
        at = length > 0 ? at + length : read_mark(&parser, at);
    }
    if (parser.count == 0)
        return NULL;

    QbotFeatures *features = qbot_arena_new(arena, QbotFeatures, 1);

    *features = (QbotFeatures){.text = qbot_arena_intern(arena, text), .terms = parser.terms};
    for (; features->count < parser.count; features->count++)
        features->choices += parser.terms[features->count].scope == QBOT_FEATURE_ONE_OF;
    return features;
}

gboolean
qbot_feature_term_met(const QbotFeatureTerm *term, const char *offered)
{
    gboolean met = TRUE;

    for (guint i = 0; i < term->name_count; i++) {
        gboolean has = qbot_list_has(offered, term->names[i].name);

        met = term->names[i].or_previous ? met || has : met && has;
    }
    return met;
}

gboolean
qbot_features_admit(const QbotFeatures *features, const char *offered, guint choice)
{
    gboolean every = TRUE, chosen = TRUE, first = TRUE;
    guint option = 0;

    for (guint i = 0; i < features->count; i++) {
        const QbotFeatureTerm *term = &features->terms[i];

        if (term->scope == QBOT_FEATURE_EVERY) {
            gboolean met = qbot_feature_term_met(term, offered);

            every = term->or_previous && !first ? every || met : every && met;
            first = FALSE;
        } else if (term->scope == QBOT_FEATURE_ONE_OF && option++ == choice) {
            chosen = qbot_feature_term_met(term, offered);
        }
    }
    return every && chosen;
}

gboolean
qbot_features_count_nodes(const QbotFeatures *features)
{
    for (guint i = 0; features != NULL && i < features->count; i++) {
        if (features->terms[i].nodes > 0)
            return TRUE;
    }
    return FALSE;
}
