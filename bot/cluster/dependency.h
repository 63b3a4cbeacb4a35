/* The terms of a job's --dependency that have not been met. Slurm leaves out those that have. */
#pragma once

#include "bot/base/arena.h"

#define QBOT_NO_TASK G_MAXUINT32
#define QBOT_EVERY_TASK (G_MAXUINT32 - 1)

typedef enum {
    QBOT_AFTER,
    QBOT_AFTER_ANY,
    QBOT_AFTER_OK,
    QBOT_AFTER_NOT_OK,
    QBOT_AFTER_CORRESPONDING,
    QBOT_AFTER_BURST_BUFFER,
    QBOT_EXPAND,
    QBOT_SINGLETON,
} QbotTermType;

typedef struct {
    QbotTermType type;
    guint32 job, task;
    guint32 delay_minutes;
    gboolean failed;
} QbotTerm;

typedef struct {
    const QbotTerm *terms;
    guint count;
    gboolean any; /* one term is enough */
} QbotDependency;

/* Reads "afterok:12(unfulfilled),after:14_*+30(failed)". A term of a type that qbot does not know is left
 * out. */
QbotDependency qbot_dependency_parse(QbotArena *arena, const char *text);

/* Formats the dependency as scontrol takes it, which is without the states in parentheses. */
char *qbot_dependency_format(const QbotDependency *dependency);

const char *qbot_term_type_name(QbotTermType type);
