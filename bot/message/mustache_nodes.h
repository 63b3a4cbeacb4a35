/* What the Mustache parser hands to the renderer: a flat list, in which a section says where it ends. */
#pragma once

#include "bot/message/mustache.h"

typedef enum {
    QBOT_NODE_TEXT,
    QBOT_NODE_VALUE,
    QBOT_NODE_RAW_VALUE,
    QBOT_NODE_SECTION,
    QBOT_NODE_INVERTED,
    QBOT_NODE_PARTIAL,
} QbotNodeKind;

typedef struct {
    QbotNodeKind kind;
    int line;
    /* Text, or the indentation of a partial. It points into the template's source. */
    const char *text;
    gsize length;
    /* Text that starts a line, or a partial with a line to itself. */
    gboolean starts_line;
    char *name;
    GStrv path; /* the name, split at its dots; empty for "." */
    guint next; /* the index of what follows this node and its contents */
} QbotNode;

struct QbotMustache {
    char *source;
    char *file;
    GArray *nodes;
};

/* Sets an error that starts with "file:line: ", and is FALSE. */
gboolean qbot_mustache_fail(const QbotMustache *template, int line, GError **error, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
