/* A run of sbatch's options as someone wrote them: one #SBATCH line, or part of the command line. */
#pragma once

#include "bot/base/arena.h"
#include "bot/submit/option_names.h"

typedef struct {
    guint number;        /* of the line in the script; 0 on the command line */
    guint component;     /* of a heterogeneous job, counted from 0 */
    GPtrArray *words;    /* const char, with quotes taken off */
    const char *comment; /* nullable: from the # on */
    gboolean open_quote; /* a quote is never closed */
} QbotOptionLine;

/* The words that one option takes up. */
typedef struct {
    const QbotOptionLine *line;
    guint first, count;
    const QbotOptionName *option; /* nullable: qbot does not know it, or it is no option */
    const char *value;            /* nullable */
    gboolean is_option;
} QbotOptionUse;

/* The option that starts at this word. Of letters that are run together, as in -Hp, the last counts. */
QbotOptionUse qbot_option_at(const QbotOptionLine *line, guint first);

#define QBOT_EACH_OPTION(use, from)                                                                          \
    for (QbotOptionUse use = qbot_option_at((from), 0); (use).count > 0;                                     \
         (use) = qbot_option_at((from), (use).first + (use).count))

gboolean qbot_option_is(const QbotOptionUse *use, const char *name);

/* Splits what follows #SBATCH into words, by sbatch's rules for quotes, backslashes and comments. */
QbotOptionLine *qbot_directive_split(QbotArena *arena, const char *text, guint number);

/* The whole #SBATCH line that would be split into these words. */
const char *qbot_directive_format(QbotArena *arena, const QbotOptionLine *line);

QbotOptionLine *qbot_option_line_copy(QbotArena *arena, const QbotOptionLine *line);

/* Puts word, unless it is NULL, in the place of count words. */
void qbot_option_line_replace(QbotOptionLine *line, guint first, guint count, const char *word);
