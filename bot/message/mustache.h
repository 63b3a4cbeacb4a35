/* Mustache, without the optional lambdas and inheritance. A parsed template is read-only. */
#pragma once

#include "bot/base/base.h"

/* These limits stop a faulty template from using unbounded stack, memory or time. */
#define QBOT_MUSTACHE_MAX_DEPTH 64
#define QBOT_MUSTACHE_MAX_OUTPUT ((gsize)4 * 1024 * 1024)
/* A step is one tag or one run of text. Nested partials can multiply the steps without printing anything. */
#define QBOT_MUSTACHE_MAX_STEPS 2000000

typedef struct QbotMustache QbotMustache;

typedef struct {
    /* Returns: (nullable): the partial of that name. A missing one renders as nothing. */
    const QbotMustache *(*find_partial)(const char *name, gconstpointer data);
    gconstpointer data;
    gboolean escape_html;
    /* Drop the final newline of a partial in mid-line, since every editor ends a file with one. */
    gboolean chomp_inline_partials;
} QbotMustacheOptions;

/* Errors are QBOT_ERROR_CONFIG, and start with "file:line: ". */
QbotMustache *qbot_mustache_parse(const char *source, const char *file, GError **error);

void qbot_mustache_free(QbotMustache *template);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotMustache, qbot_mustache_free)

/* Fails at the first partial that cannot be found. */
gboolean qbot_mustache_check_partials(const QbotMustache *template, const QbotMustacheOptions *options,
                                      GError **error);

/* A section is skipped for a missing value, null, false, 0, "" and []. Past a limit this fails, and out
 * holds what was rendered until then. */
gboolean qbot_mustache_render(const QbotMustache *template, const json_t *values,
                              const QbotMustacheOptions *options, GString *out, GError **error);
