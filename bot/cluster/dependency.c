#include "bot/cluster/dependency.h"

#include <string.h>

static const char *const type_names[] = {
    [QBOT_AFTER] = "after",
    [QBOT_AFTER_ANY] = "afterany",
    [QBOT_AFTER_OK] = "afterok",
    [QBOT_AFTER_NOT_OK] = "afternotok",
    [QBOT_AFTER_CORRESPONDING] = "aftercorr",
    [QBOT_AFTER_BURST_BUFFER] = "afterburstbuffer",
    [QBOT_EXPAND] = "expand",
    [QBOT_SINGLETON] = "singleton",
};

const char *
qbot_term_type_name(QbotTermType type)
{
    return type_names[type];
}

static guint32
read_number(const char **at)
{
    guint32 number = 0;

    for (; g_ascii_isdigit(**at); (*at)++)
        number = number * 10 + (guint32)(**at - '0');
    return number;
}

static gboolean
skip(const char **at, char wanted)
{
    if (**at != wanted)
        return FALSE;
    (*at)++;
    return TRUE;
}

static gboolean
read_term(const char *at, QbotTerm *term)
{
    gsize length = strcspn(at, ":(,?");
    guint type = 0;

    while (type < G_N_ELEMENTS(type_names) &&
           (strlen(type_names[type]) != length || strncmp(at, type_names[type], length) != 0))
        type++;
    if (type == G_N_ELEMENTS(type_names))
        return FALSE;

    at += length;
    *term = (QbotTerm){.type = type, .task = QBOT_NO_TASK};
    if (skip(&at, ':'))
        term->job = read_number(&at);
    if (skip(&at, '_'))
        term->task = skip(&at, '*') ? QBOT_EVERY_TASK : read_number(&at);
    if (skip(&at, '+'))
        term->delay_minutes = read_number(&at);
    term->failed = strncmp(at, "(failed)", strlen("(failed)")) == 0;
    return type == QBOT_SINGLETON || term->job != 0;
}

QbotDependency
qbot_dependency_parse(QbotArena *arena, const char *text)
{
    QbotDependency dependency = {0};
    guint most = 1;

    if (text == NULL || *text == '\0')
        return dependency;
    for (const char *at = text; *at != '\0'; at++)
        most += *at == ',' || *at == '?';

    QbotTerm *terms = qbot_arena_new(arena, QbotTerm, most);

    for (const char *at = text; *at != '\0';) {
        dependency.count += read_term(at, &terms[dependency.count]);
        at += strcspn(at, ",?");
        dependency.any |= *at == '?';
        at += *at != '\0';
    }
    dependency.terms = terms;
    return dependency;
}

char *
qbot_dependency_format(const QbotDependency *dependency)
{
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < dependency->count; i++) {
        const QbotTerm *term = &dependency->terms[i];

        if (i > 0)
            g_string_append_c(text, dependency->any ? '?' : ',');
        g_string_append(text, type_names[term->type]);
        if (term->type == QBOT_SINGLETON)
            continue;
        /* An array's own id stands for every task. */
        g_string_append_printf(text, ":%u", term->job);
        if (term->task < QBOT_EVERY_TASK)
            g_string_append_printf(text, "_%u", term->task);
        if (term->delay_minutes > 0)
            g_string_append_printf(text, "+%u", term->delay_minutes);
    }
    return g_string_free(text, FALSE);
}
