/* The built-in templates, with a site's own laid over them. Safe to render from any thread. */
#pragma once

#include "bot/base/base.h"

typedef struct QbotTemplates QbotTemplates;

/* site_folder may be NULL. A broken or unknown template there is QBOT_ERROR_CONFIG, by file and line. */
QbotTemplates *qbot_templates_load(const char *site_folder, GError **error);

void qbot_templates_free(QbotTemplates *templates);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotTemplates, qbot_templates_free)

/* Parses every template and looks for every partial. Loading does this where there is a site folder. */
gboolean qbot_templates_check(const QbotTemplates *templates, GError **error);

/* Of the site's own templates; 0 if it has none. */
guint32 qbot_templates_checksum(const QbotTemplates *templates);

/* A name is the path under templates/ without ".mustache", as in "causes/held-by-owner"; partials use the
 * same names. */
gboolean qbot_templates_has(const QbotTemplates *templates, const char *name);

/* Plain text without surrounding blanks: nothing is escaped, except in templates named "*.html".
 * A section is skipped for a missing value, null, false, 0, "" and []. A partial in mid-line loses its
 * final newline. */
char *qbot_templates_render(const QbotTemplates *templates, const char *name, const json_t *values);
